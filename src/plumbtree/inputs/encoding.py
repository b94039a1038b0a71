"""Learning a schema from a training table, and encoding any table under it."""

from bisect import bisect_left
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from plumbtree_accel.arrays import Indices, Matrix

from .columns import EXACT_INTEGERS, Column, require_distinct
from .schema import Kind, Level, Schema
from .sources import Source, column_of, is_plain, rows_of, source_of, with_sparse_columns

MAX_LEVELS = 2**24
"""So float32 holds every code."""
HOLDS = {"number": "numbers", "category": "categories", "time": "dates", "duration": "durations"}


def learn(source: Source, rows: Indices | None, categorical_features: Any) -> tuple[Schema, Matrix]:
    """The schema of these rows of a training table, and their matrix."""
    marked = _marked(source, categorical_features)
    kinds: list[Kind] = ["number"] * source.n_features
    levels: dict[int, tuple[Level, ...]] = {}
    encoded = {}
    for feature in _to_read(source, marked):
        column = source.column(feature, exact=True).take(rows)
        if column.is_empty:
            column = Column("empty", np.full(len(column.values), np.nan, dtype=np.float32))
        elif feature in marked or column.kind == "category":
            column = column.as_category()
            seen = np.flatnonzero(np.bincount(column.values + 1)[1:])
            if len(seen) > MAX_LEVELS:
                raise ValueError(
                    f"{source.title(feature)} has {len(seen):,} levels; the limit is "
                    f"{MAX_LEVELS:,}. If it is an identifier, drop it."
                )
            levels[feature] = tuple(sorted(column.labels[code] for code in seen.tolist()))
        elif column.values.dtype.kind in "iu":
            require_distinct(column.values, source.title(feature))
        kinds[feature] = column.kind
        encoded[feature] = _codes(column, levels[feature]) if feature in levels else column.values
    matrix = _assembled(source, rows, encoded)
    _require_distinct_integers(matrix, source)
    gaps = _columns_with_gaps(matrix)
    if isinstance(matrix, np.ndarray):
        for feature in gaps:
            if Column("number", matrix[:, feature]).is_empty:
                kinds[feature] = "empty"
    return Schema(tuple(kinds), source.names, levels, gaps), matrix


def encode(schema: Schema, X: Any, owner: str = "the model") -> Matrix:
    """A table as the matrix that a fitted model's trees read."""
    if (
        type(X) is np.ndarray
        and X.shape[1:] == (len(schema.kinds),)
        and len(X)
        and is_plain(X)
        and schema.is_numeric
    ):
        return X
    return encode_rows(schema, source_of(X), None, owner)


def encode_rows(schema: Schema, source: Source, rows: Indices | None, owner: str) -> Matrix:
    """These rows of a table under a schema. A level that the schema lacks becomes a gap."""
    source = source.matched(schema.names)
    if source.n_features != schema.n_features:
        raise ValueError(
            f"X has {source.n_features} features, but {owner} is expecting "
            f"{schema.n_features} features as input."
        )
    special = {j for j, kind in enumerate(schema.kinds) if kind not in ("number", "empty")}
    encoded = {
        j: _conformed(source.column(j).take(rows), schema, j, source.title(j))
        for j in _to_read(source, special)
    }
    return _assembled(source, rows, encoded)


def _to_read(source: Source, special: set[int]) -> Sequence[int]:
    """The columns that cannot stay where they are."""
    stays = source.is_matrix and (not special or sparse.issparse(source.data))
    return sorted(special) if stays else range(source.n_features)


def _conformed(column: Column, schema: Schema, feature: int, title: str) -> NDArray[Any]:
    kind, levels = schema.kinds[feature], schema.levels.get(feature)
    if column.is_empty or (kind == "empty" and column.kind != "number"):
        return np.full(len(column.values), np.nan, dtype=np.float32)
    if levels is None:
        if kind in (column.kind, "empty"):
            return column.values
    elif column.kind in ("number", "category"):
        column = column.as_category()
        if isinstance(column.labels[0], str) == isinstance(levels[0], str):
            return _codes(column, levels)
    before, now = _contents(kind, levels or ()), _contents(column.kind, column.labels)
    raise ValueError(f"{title} held {before} when the model was fitted, but now holds {now}.")


def _contents(kind: Kind, labels: Sequence[Level]) -> str:
    if not labels:
        return HOLDS[kind]
    return f"{'text' if isinstance(labels[0], str) else 'values'} such as {labels[0]!r}"


def _codes(column: Column, levels: Sequence[Any]) -> NDArray[Any]:
    """Each row's position among the sorted levels; NaN for a gap or an unknown label."""
    places = [(bisect_left(levels, label), label) for label in column.labels]
    codes = [i if i < len(levels) and levels[i] == label else np.nan for i, label in places]
    # A gap's −1 reads the last entry.
    table = np.array([*codes, np.nan], dtype=np.float32)
    return np.asarray(table.take(column.values))


def _assembled(source: Source, rows: Indices | None, columns: dict[int, NDArray[Any]]) -> Matrix:
    if not columns:
        return rows_of(source.data, rows)
    if sparse.issparse(source.data):
        return with_sparse_columns(rows_of(source.data, rows), columns)
    # A few rows first: most float64 columns show at once that they are not narrow.
    narrow = all(_is_narrow(c[:stop]) for stop in (64, None) for c in columns.values())
    shape = len(columns[0]), len(columns)
    matrix = np.empty(shape, dtype=np.float32 if narrow else np.float64, order="F")
    for feature, values in columns.items():
        matrix[:, feature] = values
    return matrix


def _is_narrow(values: NDArray[Any]) -> bool:
    """Whether float32 holds every value exactly."""
    if np.can_cast(values.dtype, np.float32):
        return True
    with np.errstate(over="ignore"):
        return bool(((values.astype(np.float32) == values) | (values != values)).all())


def _require_distinct_integers(matrix: Matrix, source: Source) -> None:
    if matrix.dtype.kind in "iu" and matrix.dtype.itemsize == 8:
        if max(-int(matrix.min()), int(matrix.max())) <= EXACT_INTEGERS:
            return
        for feature in range(matrix.shape[1]):
            require_distinct(column_of(matrix, feature), source.title(feature))


def _columns_with_gaps(matrix: Matrix) -> tuple[int, ...]:
    # A minimum is NaN if any value is, and needs no array of flags.
    cells = matrix.data if sparse.issparse(matrix) else matrix
    if cells.dtype.kind != "f" or not np.isnan(cells.min(initial=0)):
        return ()
    if sparse.issparse(matrix):
        return tuple(np.unique(matrix.tocoo().col[np.isnan(cells)]).tolist())
    return tuple(np.flatnonzero(np.isnan(matrix.min(axis=0))).tolist())


def _marked(source: Source, categorical_features: Any) -> set[int]:
    """The positions of the columns given by name, by position, or by a mask."""
    marks = [] if categorical_features is None else list(categorical_features)
    if marks and all(isinstance(mark, bool | np.bool_) for mark in marks):
        if len(marks) != source.n_features:
            raise ValueError(
                f"categorical_features has {len(marks)} flags for {source.n_features} columns."
            )
        return set(np.flatnonzero(marks).tolist())
    positions = {name: position for position, name in enumerate(source.names or ())}
    for mark in marks:
        is_position = isinstance(mark, Integral) and 0 <= int(mark) < source.n_features
        if not is_position and not (isinstance(mark, str) and mark in positions):
            raise ValueError(f"categorical_features holds {mark!r}, which is not a column of X.")
    return {positions[mark] if isinstance(mark, str) else int(mark) for mark in marks}
