"""A table read for a fitted model: each column as the model's schema says it is."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl
from numpy.typing import NDArray
from sklearn.base import is_classifier, is_regressor

from plumbtree.cli.errors import DataError, UsageError
from plumbtree.cli.models import ANOMALIES
from plumbtree.cli.tables import Column, Hints, read_table
from plumbtree.cli.tables.types import Known
from plumbtree.cli.terminal import show

ANY_TEXT = [""]
"""The levels of a column that was empty in training. It is never split on, so any text will do."""


@dataclass(frozen=True)
class Rows:
    X: pl.DataFrame
    y: NDArray[Any] | None
    kept: list[pl.Series]


def task_of(model: Any) -> str:
    if is_classifier(model):
        return "classification"
    return "regression" if is_regressor(model) else ANOMALIES


def target_of(model: Any, named: str | None) -> str | None:
    """The column that the user named, or else the one that the model was fitted to."""
    if task_of(model) == ANOMALIES:
        if named is not None:
            raise UsageError(f"{type(model).__name__} takes no --target.")
        return None
    target: str | None = named or model.schema_.target
    if target is None:
        raise UsageError("The model does not know its target's name. Give --target COLUMN.")
    if target in (model.schema_.names or ()):
        raise UsageError(f"The model learns from {target!r}, so that is not its target.")
    return target


def kind_of_target(model: Any) -> Known:
    if not is_classifier(model):
        return "number"
    return "date" if model.classes_.dtype.kind == "M" else list(model.classes_.tolist())


def surprises(columns: list[Column], known: Mapping[str, Known]) -> Iterator[str]:
    """What would change the answers without an error: a notation, or a new level."""
    for column, levels in zip(columns, known.values(), strict=True):
        if isinstance(levels, str):
            if column.detail:
                yield f"Read {column.name!r} as {column.kind}s: {column.detail}."
        elif levels is not ANY_TEXT and (new := set(column.values.unique()) - {None, *levels}):
            yield (
                f"Values of {column.name!r} that the model never saw: {len(new):,},"
                f" such as {min(new)!r}."
            )


def check_unit(column: Column, fitted: str) -> None:
    """A bare number is in the model's unit, as it is in training. But 0.05 may well be 5%."""
    is_share = "%" in fitted and column.values.dtype.is_numeric() and (column.values != 0).any()
    if column.unit != fitted and (column.unit or is_share):
        has, had = (f"numbers in {u}" if u else "bare numbers" for u in (column.unit, fitted))
        raise DataError(
            f"Column {column.name!r} holds {has}, but the model was fitted on {had}."
            f" Convert the column to {had}."
        )


def read_rows(model: Any, path: Path, hints: Hints, target: str | None = None) -> Rows:
    """The model's columns. With a target, only the rows that have one, as in fitting."""
    schema = model.schema_
    if schema.names is None:
        raise DataError(
            "The model was fitted on a table without column names, so a file's columns cannot"
            " be matched to it. Fit it on a data frame."
        )
    known: dict[str, Known] = {}
    for feature, (name, kind) in enumerate(zip(schema.names, schema.kinds, strict=True)):
        by_kind = {"time": "date", "empty": ANY_TEXT}.get(kind, "number")
        known[name] = schema.levels.get(feature, by_kind)
    if target is not None:
        known[target] = kind_of_target(model)
    table = read_table(path, replace(hints, expected=list(known), known=known))
    units = schema.units | {schema.n_features: schema.target_unit}
    for place, column in enumerate(table.columns):
        check_unit(column, units.get(place, ""))
    for note in [*table.notes, *surprises(table.columns, known)]:
        show(note, err=True)
    X = pl.DataFrame([column.values for column in table.columns[: schema.n_features]])
    if target is None:
        return Rows(X, None, table.kept)
    labels = table.columns[-1].values
    if labels.is_null().all():
        raise DataError(f"The target {target!r} has no values.")
    if labels.has_nulls():
        show(f"Rows left out because the target is missing: {labels.null_count():,}.", err=True)
    return Rows(X.filter(labels.is_not_null()), labels.drop_nulls().to_numpy(), [])
