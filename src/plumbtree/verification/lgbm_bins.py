"""LightGBM's bins, which its models do not keep, and the rules that it applies bin by bin."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import lightgbm
import numpy as np

from plumbtree_accel.arrays import Floats, Indices
from plumbtree_accel.replay import Lesson
from plumbtree_accel.tree import Tree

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
)
NEAR_ZERO = 2e-35
"""Zero has a bin of its own, whose cuts lie within this of it."""


class Bins:
    """The library bins the table again, and is asked for each row's bin."""

    def __init__(self, table: Floats, params: dict[str, Any], trees: Sequence[Tree]) -> None:
        self._params, categorical = params, params.get("categorical_feature", [])
        binning = {name: params[name] for name in BINNING if name in params}
        dataset = lightgbm.Dataset(
            table,
            categorical_feature=categorical,
            params=binning | {"verbose": -1, "enable_bundle": False},
        ).construct()
        self.n_bins = [dataset.feature_num_bin(j) for j in range(table.shape[1])]
        self.usable = [j for j, size in enumerate(self.n_bins) if size]
        self._numeric = [j for j in self.usable if j not in categorical]
        self._codes = _codes(dataset, self._numeric, len(table))
        self._width = max(self.n_bins)
        self._has_gaps = np.isnan(table[:, self._numeric]).any(axis=0)
        is_sampled = len(table) > params["bin_construct_sample_cnt"]
        used = thresholds_of(trees, table.shape[1])
        self.cuts = {
            j: _cuts(table[:, j], self._codes[:, place], used[j], is_sampled)
            for place, j in enumerate(self._numeric)
        }
        # Gaps have the last bin of their column; here, the one after the last of any.
        self._codes[np.isnan(table[:, self._numeric])] = self._width

    def best_gain(
        self, tree: Tree, lesson: Lesson, ends: Indices, own_column: bool, node: int, offer: np.void
    ) -> float:
        """A node's best gain on a number, by two rules of LightGBM's own.

        It estimates a bin's rows from its Hessians. And a column that had no split to offer at
        a node is not tried again under it.
        """
        parents, inside = tree.parents, np.arange(tree.node_count) == node
        for child in range(node + 1, tree.node_count):
            inside[child] = inside[parents[child]]
        gains = self._gains(lesson, inside[ends])
        if own_column:
            gains[np.array(self._numeric) != offer["feature"]] = -np.inf
        own = self._numeric.index(offer["feature"]) if offer["feature"] in self._numeric else None
        # Only the offer's column is followed up the tree, and only if its offer still stands.
        while own is not None and gains[own] == gains.max() > -np.inf and node:
            node = int(parents[node])
            inside[node] = True
            for child in range(node + 1, tree.node_count):
                inside[child] |= inside[parents[child]]
            above = self._gains(lesson, inside[ends], slice(own, own + 1))
            if above[0] <= self._params["min_gain_to_split"]:
                return np.nan
        return float(gains.max(initial=-np.inf))

    def _gains(self, lesson: Lesson, at_node: Any, columns: slice = slice(None)) -> Floats:
        """The best gain of each numeric column."""
        assert lesson.hessians is not None
        rows, penalty = np.flatnonzero(at_node & (lesson.weights > 0)), lesson.rules.penalty
        codes, width = self._codes[rows, columns], self._width + 1
        n_columns = codes.shape[1]
        cells = (codes + width * np.arange(n_columns)).ravel()
        sums, hessians = (
            np.bincount(cells, np.repeat(x[rows], n_columns), width * n_columns).reshape(-1, width)
            for x in (lesson.targets, lesson.hessians)
        )
        total = np.array([lesson.targets[rows].sum(), lesson.hessians[rows].sum(), len(rows)])
        bins = np.stack([sums, hessians, np.floor(hessians * (total[2] / total[1]) + 0.5)], axis=-1)

        def score(side: Floats) -> Any:
            size = np.maximum(np.abs(side[..., 0]) - penalty.reg_alpha, 0)
            return size**2 / (side[..., 1] + penalty.reg_lambda)

        # One side is added up, and the other, with the gaps, is what remains.
        best = np.full(n_columns, -np.inf)
        for step, is_tried in (-1, True), (1, self._has_gaps[columns]):
            side = bins[:, :-1][:, ::step].cumsum(axis=1)
            rest, least = total - side, [penalty.min_child_weight, self._params["min_data_in_leaf"]]
            allowed = (np.minimum(side, rest)[..., 1:] >= least).all(axis=-1)
            gains = np.where(allowed, score(side) + score(rest) - score(total), -np.inf)
            best = np.where(is_tried, np.fmax(best, np.fmax.reduce(gains, axis=1)), best)
        return best


def _codes(dataset: Any, columns: list[int], n_rows: int) -> Any:
    """Each row's bin in these columns. A dump as text is the only view of them."""
    if not columns:
        return np.empty((n_rows, 0), np.int32)
    with TemporaryDirectory() as folder:
        dataset._dump_text(path := Path(folder, "bins.txt"))
        lines = path.read_text(encoding="utf-8").splitlines()[-n_rows:]
    return np.loadtxt(lines, np.int32, delimiter=",", usecols=columns, ndmin=2)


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
