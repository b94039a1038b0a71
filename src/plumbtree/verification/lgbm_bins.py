"""LightGBM's bins, which its models do not keep, and the rules that it applies bin by bin."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import lightgbm
import numpy as np
from scipy import sparse

from plumbtree_accel.arrays import Floats, Indices
from plumbtree_accel.replay import Lesson
from plumbtree_accel.tree import Tree
from plumbtree_reference.rules import Penalty

from .claims import Claim
from .peers import thresholds_of

BINNING = (
    "max_bin",
    "max_bin_by_feature",
    "min_data_in_bin",
    "min_data_in_leaf",
    "bin_construct_sample_cnt",
    "data_random_seed",
    "feature_pre_filter",
    "use_missing",
    "enable_bundle",
    "is_enable_sparse",
)
NARROW = 8
NEAR_ZERO = 2e-35
"""Zero has a bin of its own, whose cuts lie within this of it."""


class Bins:
    """The library bins the table again, and is asked for each row's bin.

    It packs columns that are seldom non-zero together into a bundle. In a row where two are,
    one loses its value. `table` is what training saw, and `n_lost` counts the lost cells.
    """

    def __init__(self, table: Floats, params: dict[str, Any], trees: Sequence[Tree]) -> None:
        self._params, categorical = params, params.get("categorical_feature", [])
        dataset = _dataset(table, params)
        self.n_bins = [dataset.feature_num_bin(j) for j in range(table.shape[1])]
        self.usable = [j for j, size in enumerate(self.n_bins) if size]
        self._numeric = [j for j in self.usable if j not in categorical]
        n_bundles, bundled = _dump(dataset)
        apart = bundled
        if n_bundles < len(self.usable):
            dataset = _dataset(table, params | {"enable_bundle": False})
            _, apart = _dump(dataset)
        table = _without_unseen_gaps(table, dataset, self._numeric)
        self._codes = _codes(apart, self._numeric)
        self._width, self._sizes = max(self.n_bins), np.array(self.n_bins)[self._numeric]
        self._has_gaps: Any = np.isnan(table[:, self._numeric]).any(axis=0)
        is_sampled = len(table) > params["bin_construct_sample_cnt"]
        used = thresholds_of(trees, table.shape[1])
        self.cuts = {
            j: _cuts(table[:, j], self._codes[:, place], used[j], is_sampled)
            for place, j in enumerate(self._numeric)
        }
        rows = [i for i, line in enumerate(bundled) if line != apart[i]]
        self.table, self.n_lost = _as_bundled(table, rows, bundled, apart, self.usable)
        self._codes[rows] = _codes([bundled[i] for i in rows], self._numeric)
        # Gaps have the last bin of their column; here, the one after the last of any.
        self._codes[np.isnan(self.table[:, self._numeric])] = self._width

    def is_beaten(self, claim: Claim, ends: Indices, node: int, offer: np.void, bar: float) -> bool:
        """Whether a split on a number gains more than the bar, by two rules of LightGBM's own.

        It estimates a bin's rows from its Hessians. And a column that had no split to offer at
        a node is not tried again under it.
        """
        tree, columns = claim.tree, np.arange(len(self._numeric))
        if claim.hidden_columns:
            columns = columns[np.array(self._numeric) == offer["feature"]]
        parents = tree.parents.tolist()
        while len(columns) and node >= 0:
            inside = [False] * tree.node_count
            for other in range(node, tree.node_count):
                inside[other] = other == node or inside[parents[other]]
            columns = columns[self._gains(claim.lesson, np.array(inside)[ends], columns) > bar]
            node, bar = parents[node], claim.least_gain
        return len(columns) > 0

    @cached_property
    def _cells(self) -> tuple[Any, Indices]:
        """A 1 for each row's bin in each column, but for the column's commonest; and those."""
        commonest = np.array([np.bincount(codes).argmax() for codes in self._codes.T])
        is_kept, width = self._codes != commonest, self._width + 1
        places = (self._codes + width * np.arange(len(commonest), dtype=np.int32))[is_kept]
        parts = np.ones(len(places)), places, np.append(0, is_kept.sum(axis=1).cumsum())
        return sparse.csr_array(parts, (len(is_kept), width * len(commonest))), commonest

    def _gains(self, lesson: Lesson, at_node: Any, columns: Indices) -> Floats:
        """The best gain of each of these numeric columns."""
        assert lesson.hessians is not None
        rows, penalty = np.flatnonzero(at_node & (lesson.weights > 0)), lesson.rules.penalty
        moments = np.column_stack([lesson.targets[rows], lesson.hessians[rows]])
        total, (cells, commonest) = np.append(moments.sum(axis=0), len(rows)), self._cells
        sums = (cells[rows].T @ moments).reshape(len(commonest), -1, 2)[columns]
        sums[np.arange(len(columns)), commonest[columns]] = total[:2] - sums.sum(axis=1)
        # Columns of few bins go apart, so that their empty places are not swept.
        gains, is_narrow = np.empty(len(columns)), self._sizes[columns] <= NARROW
        for group, size in (is_narrow, min(NARROW, self._width)), (~is_narrow, self._width):
            own = sums[group][:, [*range(size), self._width]]
            bins = np.dstack([own, np.floor(own[..., 1] * (total[2] / total[1]) + 0.5)])
            gains[group] = self._sweep(bins, total, self._has_gaps[columns[group]], penalty)
        return gains

    def _sweep(self, bins: Floats, total: Floats, has_gaps: Any, penalty: Penalty) -> Floats:
        """`bins` holds −G, H and the estimated rows, by column and bin."""

        def score(side: Floats) -> Any:
            size = np.maximum(np.abs(side[..., 0]) - penalty.reg_alpha, 0)
            return size**2 / (side[..., 1] + penalty.reg_lambda)

        def best(side: Floats, counted: Floats) -> Any:
            least = [penalty.min_child_weight, self._params["min_data_in_leaf"]]
            sizes = np.minimum(np.minimum(side, total - side), np.minimum(counted, total - counted))
            gains = score(side) + score(total - side) - score(total)
            allowed = (sizes[..., 1:] >= least).all(axis=-1)
            return np.fmax.reduce(gains, axis=1, initial=-np.inf, where=allowed)

        # One side is added up, and the other, with the gaps, is what remains. Rounded counts do
        # not add up to the total, and with the gaps on the right either side may be the one.
        rights = bins[:, -2:0:-1].cumsum(axis=1)
        lefts, with_gaps = bins[:, :-1].cumsum(axis=1), bins[:, :0:-1].cumsum(axis=1)[:, ::-1]
        gaps_right = np.where(has_gaps, best(lefts, with_gaps), -np.inf)
        gains: Floats = np.maximum(best(rights, rights), gaps_right)
        return gains


def _dataset(table: Floats, params: dict[str, Any]) -> Any:
    binning = {name: params[name] for name in BINNING if name in params} | {"verbose": -1}
    categorical = params.get("categorical_feature", [])
    return lightgbm.Dataset(table, categorical_feature=categorical, params=binning).construct()


def _dump(dataset: Any) -> tuple[int, list[str]]:
    """The number of bundles, and a line of bins for each row. Text is the only view of them."""
    with TemporaryDirectory() as folder:
        dataset._dump_text(path := Path(folder, "bins.txt"))
        lines = path.read_text(encoding="utf-8").splitlines()
    groups = next(line for line in lines if line.startswith("num_groups:"))
    return int(groups.partition(":")[2]), lines[-dataset.num_data() :]


def _codes(lines: list[str], columns: list[int]) -> Any:
    """Each row's bin in these columns."""
    if not (lines and columns):
        return np.empty((len(lines), len(columns)), np.int32)
    return np.loadtxt(lines, np.int32, delimiter=",", usecols=columns, ndmin=2)


def _without_unseen_gaps(table: Floats, dataset: Any, columns: list[int]) -> Floats:
    """Bins come from a sample of the rows. If it has no gap in a column, gaps there count as 0."""
    probe = np.full((2, table.shape[1]), [[np.nan], [0.0]])
    binned = lightgbm.Dataset(probe, reference=dataset, params=dataset.params).construct()
    of_gap, of_zero = _codes(_dump(binned)[1], columns)
    is_zero = np.isin(np.arange(table.shape[1]), np.array(columns)[of_gap == of_zero])
    return np.where(np.isnan(table) & is_zero, 0.0, table)


def _as_bundled(
    table: Floats, rows: list[int], bundled: list[str], apart: list[str], columns: list[int]
) -> tuple[Floats, int]:
    """The table with each lost cell of these rows set to a value of the bin that it fell into."""
    if not rows:
        return table, 0
    seen, true = (_codes([lines[i] for i in rows], columns) for lines in (bundled, apart))
    places = np.flatnonzero((seen != true).any(axis=0))
    changed, codes = table.copy(), _codes(apart, [columns[place] for place in places])
    for place, own in zip(places.tolist(), codes.T, strict=True):
        j, lost = columns[place], seen[:, place] != true[:, place]
        # All go to one bin: the commonest, or that of zero, which may be empty.
        alike = table[own == seen[lost, place][0], j]
        changed[np.array(rows)[lost], j] = alike[0] if len(alike) else 0.0
    return changed, int((seen != true).sum())


def _cuts(column: Floats, codes: Any, used: Floats, is_sampled: bool) -> Floats:
    """Midway between neighbouring bins; or the model's own threshold, if that is as good."""
    present = ~np.isnan(column)
    lows, highs = np.full((2, codes.max() + 1), [[np.inf], [-np.inf]])
    np.minimum.at(lows, codes[present], column[present])
    np.maximum.at(highs, codes[present], column[present])
    lows, highs = lows[lows <= highs][1:], highs[lows <= highs][:-1]
    cuts: Floats = (lows + highs) / 2
    if not len(cuts):
        return cuts
    gaps = np.minimum(lows.searchsorted(used, "right"), len(cuts) - 1)
    is_cut = np.isclose(used, cuts[gaps], rtol=1e-15, atol=0) | (np.abs(used) < NEAR_ZERO)
    return np.append(
        cuts, used[(is_cut | is_sampled) & (highs[gaps] <= used) & (used < lows[gaps])]
    )
