"""A user's table of any type behind one face: its shape, its names and its columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from plumbtree_accel.arrays import Indices, Matrix

from .columns import Column, from_array, from_series

MAX_ROWS = 2**31 - 1
MAX_COLUMNS = 2**24


@dataclass(frozen=True)
class Source:
    """A narwhals frame, a 2-D array or a sparse matrix."""

    data: Any
    names: tuple[str, ...] | None = None
    is_numbered: bool = False
    """Whether its columns are labelled 0, 1, 2, …, as pandas labels those that have no names."""

    @property
    def n_rows(self) -> int:
        """The number of rows."""
        return int(self.data.shape[0])

    @property
    def n_features(self) -> int:
        """The number of columns."""
        return int(self.data.shape[1])

    @property
    def is_matrix(self) -> bool:
        """Whether an engine can read the data as it is."""
        return not isinstance(self.data, nw.DataFrame) and self.data.dtype.kind in "iuf"

    def title(self, feature: int) -> str:
        """How a message names a column."""
        return f"Column {self.names[feature]!r}" if self.names else f"Column {feature}"

    def column(self, feature: int, exact: bool = False) -> Column:
        """Read one column. With `exact`, integers that must become floats may not merge."""
        if isinstance(self.data, nw.DataFrame):
            name = self.names[feature] if self.names else self.data.columns[feature]
            return from_series(self.data.get_column(name), self.title(feature), exact)
        return from_array(column_of(self.data, feature), self.title(feature), exact)

    def matched(self, names: tuple[str, ...] | None) -> Source:
        """The columns with these names, in this order, where both sides have names.

        The labels 0, 1, 2, … are positions, unless the other side has them in another order.
        """
        own = self.names
        if (own is None) != (names is None) and (own or self.is_numbered):
            numerals = _numerals(self.n_features)
            if set(own or names or ()) == set(numerals):
                own, names = own or numerals, names or numerals
        if names is None or own is None or names == own:
            return self
        positions = {name: position for position, name in enumerate(own)}
        if lacking := [name for name in names if name not in positions]:
            more = f" and {len(lacking) - 10} more" if len(lacking) > 10 else ""
            listed = ", ".join(map(repr, lacking[:10]))
            raise ValueError(f"X lacks columns that the model was fitted on: {listed}{more}.")
        return Source(self.data[:, [positions[name] for name in names]], names)


def source_of(X: Any) -> Source:
    """Check a table's shape, and copy nothing that an engine could read in place."""
    if sparse.issparse(X):
        _require_table(X.shape)
        return Source(_canonical(X))
    if not isinstance(X, np.ndarray | list | tuple):
        frame = nw.from_native(X, pass_through=True)
        if isinstance(frame, nw.LazyFrame):
            raise TypeError("X is a lazy frame. Collect it first.")
        if isinstance(frame, nw.DataFrame):
            return _from_frame(frame)
    array = _as_array(X)
    _refuse_near_tables(X, array)
    _require_table(array.shape)
    return Source(array)


def column_of(X: Matrix, feature: int) -> NDArray[Any]:
    """One column as a 1-D array."""
    column: NDArray[Any] = X[:, [feature]].toarray()[:, 0] if sparse.issparse(X) else X[:, feature]
    return column


def rows_of(X: Matrix, rows: Indices | None) -> Matrix:
    """These rows, or the matrix itself."""
    return X if rows is None else X[rows]


def with_sparse_columns(X: Matrix, columns: Mapping[int, NDArray[Any]]) -> Matrix:
    """A sparse matrix with some of its columns replaced."""
    order = np.arange(X.shape[1])
    order[list(columns)] = X.shape[1] + np.arange(len(columns))
    new = [sparse.csc_array(values[:, np.newaxis]) for values in columns.values()]
    return sparse.hstack([X, *new], format="csc")[:, order]


def _from_frame(frame: nw.DataFrame[Any]) -> Source:
    _require_table(frame.shape)
    labels = tuple(map(str, frame.columns))
    if list(labels) != frame.columns:  # Only pandas allows labels that are not text.
        native = frame.to_native().set_axis(list(labels), axis=1)
        frame, is_numbered = nw.from_native(native), labels == _numerals(len(labels))
    else:
        is_numbered = False
    names = None if is_numbered else labels
    if frame.implementation.is_pandas():
        # pandas keeps columns of one type as one block, which needs no copy.
        dtype, *others = set(frame.to_native().dtypes)
        if not others and isinstance(dtype, np.dtype) and dtype.kind in "iuf":
            return Source(_as_array(frame.to_native().to_numpy()), names, is_numbered)
    return Source(frame, names, is_numbered)


def _numerals(n: int) -> tuple[str, ...]:
    return tuple(map(str, range(n)))


def _as_array(X: Any) -> NDArray[Any]:
    if isinstance(X, np.ma.MaskedArray):
        return np.where(X.mask, np.nan if X.dtype.kind in "biuf" else None, X.data)  # type: ignore[arg-type]
    if isinstance(X, list | tuple):
        # As objects, since NumPy would turn the numbers beside a word into text.
        array = np.array(X, dtype=object)
        if array.ndim == 1 and len(array) and isinstance(array[0], list | tuple | np.ndarray):
            raise ValueError("The rows of X differ in length.")
        return array
    array = np.asarray(X)
    if array.dtype.kind in "iuf" and not is_plain(array):
        return array.astype(np.float64 if array.dtype.kind == "f" else array.dtype.type)
    return array


def is_plain(array: NDArray[Any]) -> bool:
    """Whether an array holds integers, float32 or float64, laid out as C code expects."""
    dtype = array.dtype
    return (dtype.char in "fd" or dtype.kind in "iu") and dtype.isnative and array.flags.aligned


def _canonical(X: Any) -> Any:
    """CSR or CSC of real numbers, with sorted indices and no cell twice. X is left as it was."""
    if X.dtype.kind == "c":
        raise ValueError("Complex data not supported, but X is complex.")
    X = X if X.format in ("csr", "csc") else X.tocsr()
    if not is_plain(X.data):
        X = X.astype(np.float64)
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def _refuse_near_tables(X: Any, array: NDArray[Any]) -> None:
    """Say what is wrong with the things that no reshaping would make a table of."""
    has_records = array.ndim == 1 and len(array) and isinstance(array[0], Mapping)
    if isinstance(X, Mapping) or has_records or array.dtype.names:
        raise ValueError("X holds dicts or records. Make a data frame of it: pandas.DataFrame(X).")
    if array.ndim == 0:
        raise ValueError(f"X must be a table of rows by columns. Got a {type(X).__name__} instead.")
    if array.ndim == 1 and hasattr(X, "to_frame"):
        raise ValueError(
            "X must be a table of rows by columns, but it is a series. Reshape your data: "
            "X.to_frame() if it is one column, or select a row as frame.iloc[[i]]."
        )


def _require_table(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise ValueError(
            f"X must be a table of rows by columns, but its shape is {shape}. Reshape your data: "
            "X.reshape(-1, 1) if it is one column, or X.reshape(1, -1) if it is one row."
        )
    for size, unit in zip(shape, ("sample", "feature"), strict=True):
        if size == 0:
            raise ValueError(f"X has 0 {unit}(s) (shape={shape}) while a minimum of 1 is required.")
    for size, unit, limit in zip(shape, ("rows", "columns"), (MAX_ROWS, MAX_COLUMNS), strict=True):
        if size > limit:
            raise ValueError(f"X has {size:,} {unit}; the limit is {limit:,}.")
