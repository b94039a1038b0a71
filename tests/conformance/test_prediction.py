"""accel follows one row, walks rows abreast, or tests whole tiles. All must give the same bits."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import plumbtree as pt
import plumbtree_accel as accel
from plumbtree.engines import engine_named
from plumbtree.engines.linked import flattened
from plumbtree_accel.tiling import can_tile, shares_columns
from plumbtree_conformance.agreement import assert_close
from plumbtree_reference.tree import LEFT, RIGHT, Node, Split

N_LEVELS = 300
NUMBERS = [-np.inf, *np.arange(-300, 300) / 2, np.inf]


def tree_of(n_leaves, shape, n_values, rng):
    """Column 2 is a category. A chain sheds a few rows at each node, so some reach its end."""

    def leaf():
        return Node(tuple(rng.normal(size=n_values)), 1.0, 0.0, 1)

    root = leaf()
    buds = [root]
    for depth in range(n_leaves - 1):
        node, feature = buds.pop(rng.integers(len(buds))), int(rng.integers(3))
        node.children = [leaf(), leaf()]
        if shape == "bushy":
            side, n_listed, threshold = int(rng.integers(2)), 100, rng.choice(NUMBERS)
            buds += node.children
        else:
            # Left children inherit their slot, so their chain hangs from one that is not 0.
            side = LEFT if shape == "left" and depth else RIGHT
            n_listed, threshold = 1, NUMBERS[-1 - depth if side == LEFT else depth]
            buds = [node.children[side]]
        if feature == 2:
            levels = np.unique(rng.integers(N_LEVELS, size=n_listed))
            node.split = Split(feature, levels=tuple(levels.tolist()), missing=side)
        else:
            node.split = Split(feature, float(threshold), missing=side)
    return flattened(root)


def rows_of(n, rng):
    X = np.column_stack([rng.choice(NUMBERS, (n, 2)), rng.integers(N_LEVELS + 1, size=n)])
    X[rng.random(X.shape) < 0.1] = np.nan
    X[:3] = [[np.nan] * 3, [np.inf, -np.inf, 0], [-np.inf, np.inf, N_LEVELS]]
    return X


LAYOUTS = {
    "doubles": lambda X: X,
    "floats by column": lambda X: np.asfortranarray(X, np.float32),
    "backward with holes": lambda X: np.repeat(X[::-1, ::-1], 3, axis=1)[::-1, ::-3],
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("sizes", "shape", "n_values", "n_groups"),
    [
        ([256] * 8, "left", 1, 1),
        ([256] * 8, "right", 1, 1),
        ([257] * 8, "left", 1, 1),
        ([1] * 8, "bushy", 2, 1),
        ([1, 256, 2, 1, 40, 255, 9, 256, 1], "bushy", 1, 3),
        ([30] * 8, "bushy", 70, 2),
    ],
    ids=["left chains", "right chains", "a leaf too many", "only roots", "mixed", "many outputs"],
)
def test_any_number_of_rows_at_a_time(sizes, shape, n_values, n_groups, layout):
    rng = np.random.default_rng(0)
    trees, X = [tree_of(n, shape, n_values, rng) for n in sizes], rows_of(300, rng)
    assert can_tile(trees) == (max(sizes) <= 256)
    ensemble, laid_out = (trees, rng.random(len(trees)).tolist(), n_groups), LAYOUTS[layout](X)
    predictor = accel.predictor(*ensemble)
    singly, abreast, tiled = (
        np.vstack([predictor.total(laid_out[first : first + n]) for first in range(0, 300, n)])
        for n in (1, 150, 300)
    )
    np.testing.assert_array_equal(abreast, singly)
    np.testing.assert_array_equal(tiled, singly)
    assert_close(singly[:20], engine_named("reference").predictor(*ensemble).total(X[:20]))


@pytest.mark.parametrize("step", [1, 20], ids=["whole rows", "every twentieth column"])
def test_wide_rows_under_trees_that_share_few_columns(step):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(700, 300 * step))[:, step - 1 :: step]
    forest = pt.ExtraTreesRegressor(8, max_leaf_nodes=60, random_state=0)
    trees = forest.fit(X, rng.normal(size=len(X))).record_.trees
    assert can_tile(trees)
    assert not shares_columns(trees)
    expected = engine_named("reference").predictor(trees).total(X)
    assert_close(accel.predictor(trees).total(X), expected)


@pytest.mark.parametrize("n_leaves", [200, 600], ids=["tiles", "steps"])
def test_threads_may_share_a_predictor_from_its_first_call(n_leaves):
    rng = np.random.default_rng(0)
    trees, X = [tree_of(n_leaves, "bushy", 2, rng) for _ in range(8)], rows_of(3000, rng)
    expected, sizes = accel.predictor(trees).total(X), [30, 3000, 1, 200, 3000, 5]
    with ThreadPoolExecutor(len(sizes)) as pool:
        for _ in range(10):
            for found in pool.map(accel.predictor(trees).total, [X[:n] for n in sizes]):
                np.testing.assert_array_equal(found, expected[: len(found)])
