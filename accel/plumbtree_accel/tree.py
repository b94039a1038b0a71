"""The flat form of a fitted tree, whichever engine grew it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import isnan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plumbtree_reference.tree import SPREAD, Split

from .arrays import Flags, Floats, Indices
from .kernels.inspection import ancestry, check_nodes

LEAF = -1
"""The feature and first child of a node without a split."""

NODE = np.dtype(
    [
        ("threshold", np.float64),
        ("feature", np.int32),
        ("first_child", np.int32),
        ("n_children", np.int32),
        ("missing", np.int32),
        ("first_level", np.int32),
        ("n_levels", np.int32),
    ]
)
"""All that routing a row needs, in half a cache line. The kernels' `Node` has this layout."""

NO_SPLIT = (np.nan, LEAF, LEAF, 0, 0, 0, 0)

TYPES: dict[str, Any] = {
    "nodes": NODE,
    "levels": np.int32,
    "values": np.float64,
    "weighted_n_node_samples": np.float64,
    "impurity": np.float64,
    "n_node_samples": np.int32,
}
MOST_NODES = 2**30


@dataclass(frozen=True, eq=False)
class Tree:
    """Arrays with an entry for each node. The root is node 0.

    Siblings are adjacent, and are numbered when a depth-first walk reaches their parent. So a
    child's number is above its parent's, and equal trees have equal arrays.
    Where scikit-learn's `tree_` has the same thing, it has the same name here.
    """

    nodes: NDArray[np.void]
    levels: NDArray[np.int32]
    """The levels of every categorical split, one ascending run after another."""
    values: Floats
    """A row for each node: the share of each class, or one number."""
    weighted_n_node_samples: Floats
    impurity: Floats
    n_node_samples: NDArray[np.int32]

    @classmethod
    def checked(cls, **arrays: Any) -> Tree:
        """A tree from arrays of unknown origin. Raises ValueError unless they are a flat form."""
        tree = cls(**{name: _native(arrays.get(name), name) for name in TYPES})
        n = tree.node_count
        others = tree.values, tree.weighted_n_node_samples, tree.impurity, tree.n_node_samples
        if not 0 < n <= MOST_NODES or any(len(array) != n for array in others):
            raise ValueError("A tree's arrays do not have one entry for each node.")
        if not tree.values.size or not np.isfinite(tree.values).all():
            raise ValueError("A tree's values are not finite numbers.")
        check_nodes(tree)
        return tree

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(vars(self.checked(**state)))

    @property
    def node_count(self) -> int:
        """The number of nodes, leaves included."""
        return len(self.nodes)

    @property
    def feature(self) -> Indices:
        """The column that each node tests; −1 at a leaf."""
        return self.nodes["feature"]

    @property
    def threshold(self) -> Floats:
        """Rows go left if x ≤ threshold. It is NaN at leaves and categorical splits."""
        return self.nodes["threshold"]

    @property
    def children_left(self) -> Indices:
        """Each node's first child; −1 at a leaf."""
        return self.nodes["first_child"]

    @property
    def children_right(self) -> Indices:
        """Each node's last child; −1 at a leaf."""
        last: Indices = self.children_left + self.nodes["n_children"] - 1
        last[self.is_leaf] = LEAF
        return last

    @property
    def value(self) -> Floats:
        """`values` in scikit-learn's shape: nodes by 1 by classes."""
        return self.values[:, np.newaxis, :]

    @property
    def is_leaf(self) -> Flags:
        """Whether each node is a leaf."""
        return self.feature < 0

    @property
    def spreads(self) -> bool:
        """Whether a row with a gap is spread over the branches, as in ID3 and C4.5."""
        return bool(self.nodes["missing"][0] == SPREAD)

    @property
    def n_leaves(self) -> int:
        """The number of leaves."""
        return int(np.count_nonzero(self.is_leaf))

    @property
    def parents(self) -> Indices:
        """Each node's parent; −1 for the root."""
        return ancestry(self.nodes)[0]

    @property
    def depths(self) -> Indices:
        """Each node's distance from the root."""
        return ancestry(self.nodes)[1]

    @property
    def max_depth(self) -> int:
        """The depth of the deepest leaf."""
        return int(self.depths.max())

    @property
    def costs(self) -> Floats:
        """N_t · H(t) for each node."""
        return self.weighted_n_node_samples * self.impurity

    @property
    def gains(self) -> Floats:
        """What each node's split took off its cost; 0 at a leaf."""
        costs = self.costs
        below = np.bincount(self.parents[1:], costs[1:], self.node_count)
        return np.where(self.is_leaf, 0.0, costs - below)

    def gain_by_feature(self, n_features: int) -> Floats:
        """The gains of all the splits on each feature, added up: unscaled Gini importance."""
        gains = np.bincount(self.feature + 1, np.maximum(self.gains, 0), n_features + 1)
        return gains[1:].astype(np.float64)

    def children(self, node: int) -> range:
        """A node's children, in the order of its branches."""
        first = int(self.children_left[node])
        return range(first, first + int(self.nodes["n_children"][node]))

    def split(self, node: int) -> Split | None:
        """A node's test; None at a leaf."""
        threshold, feature, _, n_children, missing, first, n_levels = self.nodes[node].item()
        if n_children == 0:
            return None
        if isnan(threshold):
            levels = tuple(self.levels[first : first + n_levels].tolist())
            return Split(feature, levels=levels, missing=missing)
        return Split(feature, threshold, missing=missing)

    def walk(self) -> Iterator[int]:
        """Every node, depth first, parents before children."""
        stack = [0]
        while stack:
            node = stack.pop()
            yield node
            stack.extend(reversed(self.children(node)))

    def with_values(self, values: NDArray[Any]) -> Tree:
        """The same splits with other answers, a row for each node."""
        return replace(self, values=np.ascontiguousarray(values, dtype=np.float64))


def _native(array: Any, name: str) -> NDArray[Any]:
    """An array as the kernels read it. One that is so already, even if read-only, is not copied."""
    if not (
        isinstance(array, np.ndarray)
        and array.ndim == (2 if name == "values" else 1)
        and array.dtype.newbyteorder("=") == TYPES[name]
    ):
        raise ValueError(f"A tree's array {name!r} has the wrong type or shape.")
    native = np.ascontiguousarray(array, TYPES[name])
    return native.copy() if native.ctypes.data % min(native.itemsize, 8) else native
