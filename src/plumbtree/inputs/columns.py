"""One column of any source, read as numbers or as codes into its distinct values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from plumbtree_accel.arrays import Indices

from .schema import Kind, Level

GAP = -1
EXACT_INTEGERS = 2**53
GAP_TYPES = ("NoneType", "NAType", "NaTType")
"""By name, because pandas may not be installed."""


@dataclass(frozen=True)
class Column:
    """Numbers with NaN for a gap; or, for a category, positions in `labels` with −1 for a gap."""

    kind: Kind
    values: NDArray[Any]
    labels: Sequence[Level] = ()

    def take(self, rows: Indices | None) -> Column:
        """These rows, or all."""
        return self if rows is None else replace(self, values=self.values[rows])

    @property
    def is_empty(self) -> bool:
        """Whether it holds only gaps."""
        if self.kind == "category":
            return bool(self.values.max() == GAP)
        return self.values[0] != self.values[0] and bool(np.isnan(self.values).all())

    def as_category(self) -> Column:
        """The column with each distinct number as a level."""
        if self.kind == "category":
            return self
        distinct, codes = np.unique(self.values, return_inverse=True)
        known = distinct[distinct == distinct].tolist()
        labels = [int(x) if float(x).is_integer() else float(x) for x in known]
        return Column("category", np.where(codes < len(labels), codes, GAP), labels)


def require_distinct(integers: NDArray[Any], name: str) -> None:
    """Refuse integers that float64 would merge: no threshold could part them."""
    if len(integers) and max(-int(integers.min()), int(integers.max())) > EXACT_INTEGERS:
        distinct = np.unique(integers)
        if (np.diff(as_floats(distinct, name)) == 0).any():
            raise ValueError(
                f"{name} holds distinct integers above 2^53 that round to one float64. Subtract "
                "an offset, drop the column, or turn it into text if the integers are labels."
            )


def as_floats(numbers: Any, name: str) -> NDArray[np.float64]:
    """Python's integers and fractions have no bound, and float64 has."""
    try:
        return np.array(numbers, dtype=np.float64)
    except OverflowError:
        raise ValueError(f"{name} holds a number too large for float64. Rescale it.") from None


def from_array(values: NDArray[Any], name: str, exact: bool = False) -> Column:
    """Read a 1-D array. With `exact`, integers that must become floats may not merge."""
    match values.dtype.kind:
        case "i" | "u" | "f":
            return Column("number", values)
        case "b":
            return Column("category", values.view(np.int8), (False, True))
        case "M":
            return Column("time", _seconds(values - np.datetime64(0, "s"), name, exact))
        case "m":
            return Column("duration", _seconds(values, name, exact))
        case "c":
            raise ValueError(f"Complex data not supported, but {name} is complex.")
        case "S":
            return _from_objects(values.astype(str).tolist(), name, exact)
    return _from_objects(values.tolist(), name, exact)


def from_series(series: nw.Series[Any], name: str, exact: bool = False) -> Column:
    """Read a pandas, Polars or Arrow column."""
    dtype = series.dtype
    if dtype.is_numeric():
        return Column("number", _numbers(series, name, exact))
    if dtype in (nw.String, nw.Categorical, nw.Enum, nw.Boolean):
        return _categories(series, name)
    if dtype == nw.Date:
        series = series.cast(nw.Datetime("ms"))
    elif isinstance(dtype, nw.Datetime) and dtype.time_zone:
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    elif series.null_count() == len(series):
        return Column("number", np.full(len(series), np.nan))
    elif dtype.is_nested():
        raise TypeError(f"{name} has the type {dtype}; a cell must hold one value.")
    return from_array(series.to_numpy(), name, exact)


def factorized(cells: list[Any]) -> tuple[Indices, list[Any]]:
    """Each cell's position among the distinct cells, and those. It hashes, and sorts nothing."""
    distinct = list(dict.fromkeys(cells))
    positions = dict(zip(distinct, range(len(distinct)), strict=True))
    return np.fromiter(map(positions.__getitem__, cells), np.int32, len(cells)), distinct


def is_gap(cell: Any) -> bool:
    """Whether a cell is None, NaN or one of pandas' missing values."""
    return type(cell).__name__ in GAP_TYPES or bool(cell != cell)


def _seconds(spans: NDArray[Any], name: str, exact: bool) -> NDArray[np.float64]:
    # Whole seconds and the rest apart, so that one instant gives one number in every unit.
    second = np.timedelta64(1, "s")
    whole = spans.astype("m8[s]")
    seconds: NDArray[np.float64] = whole / second + (spans - whole) / second
    if exact and (spans > whole).any() and _merges(spans, seconds):
        raise ValueError(
            f"{name} holds distinct times that round to one float64 of seconds. Round them, say "
            "to microseconds, or subtract the earliest to make them durations."
        )
    return seconds


def _merges(exact: NDArray[Any], rounded: NDArray[np.float64]) -> bool:
    present = ~np.isnan(rounded)
    # Sorting, since np.unique hashes, which is slower where most values differ.
    steps = [np.count_nonzero(np.diff(np.sort(v[present]))) for v in (exact.view("i8"), rounded)]
    return bool(steps[0] > steps[1])


def _numbers(series: nw.Series[Any], name: str, exact: bool) -> NDArray[Any]:
    is_wide = series.dtype in (nw.Decimal, nw.Int128, nw.UInt128)
    if not is_wide and not (series.dtype.is_integer() and series.null_count()):
        return series.to_numpy()
    floats = series.cast(nw.Float64).to_numpy()
    if exact and (large := np.flatnonzero(np.abs(floats) >= EXACT_INTEGERS)).size:
        require_distinct(np.array(list(map(int, series[large].to_list())), object), name)
    return floats


def _categories(series: nw.Series[Any], name: str) -> Column:
    if series.implementation.is_pandas():
        codes, distinct = series.to_native().factorize()
        if series.dtype == nw.String:
            return _labelled(codes, distinct.tolist(), name)
        return _labelled(codes, [_plain(label) for label in distinct.tolist()], name)
    if series.dtype == nw.Boolean:
        return Column("category", series.cast(nw.Int8).fill_null(GAP).to_numpy(), (False, True))
    series = series.cast(nw.String)
    labels = series.unique().drop_nulls().to_list()
    if not labels:
        return Column("category", np.full(len(series), GAP))
    coded = series.replace_strict(labels, list(range(len(labels))), return_dtype=nw.Int32)
    return Column("category", coded.fill_null(GAP).to_numpy(), labels)


def _plain(label: Any) -> Level:
    """A declared category as plain data. Intervals and the like stand by their text."""
    label = label.item() if isinstance(label, np.generic) else label
    return label if isinstance(label, str | int | float) else str(label)


def _labelled(codes: Indices, labels: list[Any], name: str) -> Column:
    is_text = [isinstance(label, str) for label in labels]
    if any(is_text) and not all(is_text):
        text, other = labels[is_text.index(True)], labels[is_text.index(False)]
        raise ValueError(
            f"{name} mixes text, such as {text!r}, with other values, such as {other!r}. "
            "Make it all text or all numbers, with None or NaN for a gap."
        )
    return Column("category", codes, labels)


def _from_objects(cells: list[Any], name: str, exact: bool) -> Column:
    types = set(map(type, cells))
    if types <= {float, type(None)}:
        return Column("number", np.array(cells, dtype=np.float64))
    known = str | Real | Decimal | date | timedelta | np.bool_ | np.datetime64
    for cell_type in types:
        if not issubclass(cell_type, known) and cell_type.__name__ not in GAP_TYPES:
            raise TypeError(
                f"{name} holds a {cell_type.__name__}, but each cell of the argument must be "
                "a string, a number, a boolean, a date or a duration."
            )
    codes, distinct = factorized(cells)
    present = np.array([not is_gap(cell) for cell in distinct])
    codes = np.where(present, np.cumsum(present) - 1, GAP)[codes]
    labels = [cell for cell, is_present in zip(distinct, present, strict=True) if is_present]
    if any(isinstance(x, str) for x in labels) or all(
        isinstance(x, bool | np.bool_) for x in labels
    ):
        return _labelled(
            codes, [x.item() if isinstance(x, np.generic) else x for x in labels], name
        )
    values = _measured(labels, name, exact)
    return Column(values.kind, np.append(values.values, np.nan)[codes])


def _measured(cells: list[Any], name: str, exact: bool) -> Column:
    """Python numbers, dates or durations, none of them a gap."""
    if all(isinstance(x, date | np.datetime64) for x in cells):
        return from_array(_finest([_in_utc(x) for x in cells], "M8"), name, exact)
    if all(isinstance(x, timedelta | np.timedelta64) for x in cells):
        return from_array(_finest(cells, "m8"), name, exact)
    if not all(isinstance(x, Real | Decimal | np.bool_) for x in cells):
        raise ValueError(f"{name} mixes dates or durations with other values.")
    if exact:
        require_distinct(np.array([int(x) for x in cells if _is_whole(x)], object), name)
    return Column("number", as_floats(cells, name))


def _finest(cells: list[Any], kind: str) -> NDArray[Any]:
    """Times or durations, with any nanoseconds that pandas' or NumPy's own types hold."""
    return np.array([x.to_numpy() if hasattr(x, "to_numpy") else x for x in cells], dtype=kind)


def _is_whole(number: Any) -> bool:
    is_decimal = isinstance(number, Decimal) and number.is_finite() and number.adjusted() < 309
    return isinstance(number, Integral) or (is_decimal and number == int(number))


def _in_utc(moment: Any) -> Any:
    is_aware = isinstance(moment, datetime) and moment.tzinfo is not None
    return moment.astimezone(UTC).replace(tzinfo=None) if is_aware else moment
