"""Codes each column once, as ranks, so that no search ever compares numbers."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plumbtree_reference.rules import Rules

from .arrays import THIN, Floats, Matrix
from .kernels import coding

MOST_HASHED = 2**16 - 2
SMALL_CELLS = 2**18


@dataclass(frozen=True)
class CodedColumn:
    """What the kernels' `Column` points into. A gap has the code `n_codes`."""

    codes: NDArray[np.uint8] | None
    width: int
    n_codes: int
    categorical: bool = False
    lows: Floats | None = None
    highs: Floats | None = None
    raw: NDArray[Any] | None = None
    entries: NDArray[np.int32] | None = None


def code_columns(
    X: Matrix,
    n_levels: Mapping[int, int],
    max_bins: int | None,
    weights: Floats | None,
    pool: Executor | None,
) -> list[CodedColumn]:
    """Every column of X, on the pool's threads if there is one."""
    if not isinstance(X, np.ndarray):
        return list(code_sparse(X, n_levels, max_bins, weights))
    keeps_raw = X.dtype in (np.float32, np.float64)
    # Neighbouring columns of a row-major array share cache lines, so they are read together.
    # But the copies stay a small part of the table.
    step = min(max(X.shape[1] // (6 if X.size < SMALL_CELLS else 16), 1), 8)

    def code_from(first: int) -> Iterator[CodedColumn]:
        block = X[:, first : first + step]
        columns = coding.transposed(block if keeps_raw else block.astype(np.float64))
        for j, values in enumerate(columns, start=first):
            if j in n_levels:
                yield code_levels(values, n_levels[j])
            else:
                yield code_numbers(values, max_bins, weights, X[:, j] if keeps_raw else None)

    blocks = (pool.map if pool else map)(lambda j: list(code_from(j)), range(0, X.shape[1], step))
    return [column for block in blocks for column in block]


def bare_columns(X: Matrix, n_levels: Mapping[int, int]) -> list[CodedColumn]:
    """Every column for the random splitter, which reads an array's numbers where they are."""
    if not isinstance(X, np.ndarray):
        return list(code_sparse(X, n_levels, None, None))
    if X.dtype not in (np.float32, np.float64):
        X = X.astype(np.float32 if np.can_cast(X.dtype, np.float32) else np.float64)
    return [
        code_levels(values, n_levels[j]) if j in n_levels else CodedColumn(None, 0, 0, raw=values)
        for j, values in enumerate(X.T)
    ]


def code_sparse(
    X: Matrix, n_levels: Mapping[int, int], max_bins: int | None, weights: Floats | None
) -> Iterator[CodedColumn]:
    """A thin column keeps only its entries, and one more value that stands for all its zeros."""
    X, n = X.tocsc().astype(np.float64), X.shape[0]
    X.sum_duplicates()
    each = np.ones(n) if weights is None else weights
    total = each.sum()
    for j, (first, end) in enumerate(pairwise(X.indptr.tolist())):
        rows, stored = X.indices[first:end].astype(np.int32), X.data[first:end]
        sizes = None
        if max_bins is not None:
            sizes = np.append(each[rows], total - each[rows].sum())
        # Where the zeros weigh next to nothing, the subtraction above has lost their weight.
        is_precise = sizes is None or sizes[-1] > total / THIN
        if len(rows) * THIN < n and j not in n_levels and is_precise:
            yield replace(code_numbers(np.append(stored, 0), max_bins, sizes, None), entries=rows)
            continue
        values = np.zeros(n)
        values[rows] = stored
        if j in n_levels:
            yield code_levels(values, n_levels[j])
        else:
            yield code_numbers(values, max_bins, weights, None)


def width_for(highest_code: int) -> int:
    """The bytes that hold every code."""
    return max((highest_code.bit_length() + 7) // 8, 1)


def code_levels(values: Floats, n_levels: int) -> CodedColumn:
    """A category's levels are their own codes."""
    places = np.fmin(values, n_levels).astype(np.uint32)
    codes = coding.pack(places, np.arange(n_levels + 1, dtype=np.uint32), width_for(n_levels))
    return CodedColumn(codes, width_for(n_levels), n_levels, categorical=True)


def code_numbers(
    values: Floats, max_bins: int | None, weights: Floats | None, raw: NDArray[Any] | None
) -> CodedColumn:
    """A number's code is its rank, or its bin's."""
    order: Any = slice(1, None)
    if hashed := coding.number_by_hashing(values, min(len(values) // 4 + 256, MOST_HASHED)):
        distinct, places = hashed
        order, raw = np.argsort(distinct[1:]) + 1, None
    else:
        distinct, places = coding.number_in_order(values, ascending_rows(values))
    lows = highs = distinct[order]
    ranks: NDArray[Any] = np.arange(len(lows), dtype=np.uint32)

    if max_bins is not None and (len(lows) > max_bins or weights is not None):
        sizes = coding.weigh(places, weights, len(distinct))[order]
        if not sizes.all():
            ranks, sizes = ranks[sizes > 0], sizes[sizes > 0]
        if len(sizes):
            firsts = coding.bin_starts(sizes, max_bins)
            starts, ends = ranks[firsts], ranks[np.append(firsts[1:], 0) - 1]
            lengths = np.diff(starts[1:], prepend=0, append=len(lows))
            ranks = np.repeat(np.arange(len(starts), dtype=np.uint32), lengths)
            lows, highs, raw = lows[starts], lows[ends], None
        else:
            ranks, lows, highs = np.zeros(len(lows), np.uint32), lows[:0], lows[:0]

    code_of_place = np.full(len(distinct), len(lows), np.uint32)
    code_of_place[order] = ranks
    # With no gaps, the 256 values of a byte of data still fit in a byte.
    width = 1 if len(lows) == 256 and places.all() else width_for(len(lows))
    codes = coding.pack(places, code_of_place, width)
    if raw is not None:
        return CodedColumn(codes, width, len(lows), raw=raw)
    return CodedColumn(codes, width, len(lows), lows=lows, highs=highs)


def ascending_rows(values: Floats) -> NDArray[np.intp]:
    """The rows that have a value, in its order. NumPy's vectorised sort does not take NaN."""
    gaps = np.isnan(values)
    if not gaps.any():
        return np.argsort(values)
    rows = np.flatnonzero(~gaps)
    return rows[np.argsort(values[rows])]


def with_values(column: CodedColumn) -> CodedColumn:
    """The column with its table of values, for learners that look up a code by its value."""
    if column.raw is None or column.codes is None:
        return column
    words = np.ndarray(len(column.raw), "<u4", column.codes.data, strides=(column.width,))
    values = np.empty(column.n_codes + 1)
    values[words & np.uint32(2 ** (8 * column.width) - 1)] = column.raw
    return replace(column, lows=values, highs=values, raw=None)


def target_ranks(targets: Floats, rules: Rules) -> NDArray[np.uint32] | None:
    """The targets as codes, for the one criterion that needs medians."""
    if rules.criterion != "absolute_error":
        return None
    return np.unique(targets, return_inverse=True)[1].astype(np.uint32)
