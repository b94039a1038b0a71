"""Laws of resampling, bagging and forests."""

from itertools import product
from statistics import fmean, pvariance

from hypothesis import assume
from hypothesis import strategies as st

from ..operations import Numbers, Rows
from ..probe import Probe
from .stating import NUMBER, ROW, columns, law


@law("leave-one-out tests on each row once", "leave_one_out", st.integers(2, 7))
def each_row_once(call: Probe, n: int) -> None:
    folds = sorted(([sorted(train), test] for train, test in call(n)), key=lambda fold: fold[1])
    call.expect(folds, [[[j for j in range(n) if j != i], [i]] for i in range(n)])


@law(
    "out-of-bag error is over the rows that some tree left out",
    "out_of_bag",
    columns(ROW, NUMBER, least=5),
    st.integers(2, 4),
)
def left_out(call: Probe, rows: Rows, targets: Numbers, n_trees: int) -> None:
    bags, predictions, error = call(rows, targets, n_trees)
    call.expect([sum(bag) for bag in bags], [len(rows)] * n_trees)
    trees = list(zip(bags, predictions, strict=True))
    votes = [(y, [p[i] for bag, p in trees if not bag[i]]) for i, y in enumerate(targets)]
    misses = [(y - fmean(unseen)) ** 2 for y, unseen in votes if unseen]
    assume(misses)
    call.expect(error, fmean(misses))


@law("a forest draws its features at each node", "forest_features", st.integers(3, 4))
def at_each_node(call: Probe, width: int) -> None:
    # No one column tells anything of a parity, so every tree has to go on to others.
    rows = [list(row) for row in product([0.0, 1.0], repeat=width)] * 2
    used = call(rows, [int(sum(row)) % 2 for row in rows], 8)
    call.require(any(len(set(tree)) > 1 for tree in used), "each tree keeps to one column")


@law("error = bias² + variance + noise", "bias_variance", columns(NUMBER), columns(NUMBER))
def decomposition(call: Probe, predictions: Numbers, observations: Numbers) -> None:
    bias = fmean(predictions) - fmean(observations)
    parts = [bias**2, pvariance(predictions), pvariance(observations)]
    call.expect(call(predictions, observations), [sum(parts), *parts])
