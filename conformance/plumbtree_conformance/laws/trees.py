"""Laws of splits and whole trees. Any of several tied splits passes."""

from math import sqrt
from statistics import NormalDist, fmean

from hypothesis import assume
from hypothesis import strategies as st

from ..definitions import COSTS, Cut, answers, best_cuts, cost_of, partitions
from ..operations import Codes, Numbers, Rows
from ..probe import Probe
from .stating import BIT, CODE, NUMBER, ROW, columns, law, varied

TABLES = varied(columns(ROW, NUMBER, least=2), 1)


def gaining_cuts(rows: Rows, targets: Numbers, criterion: str, held: Codes) -> list[Cut]:
    """The best cuts. A table where none gains is passed over: to split it or not are both right."""
    cuts = best_cuts(rows, held, cost_of(criterion, targets))
    assume(cuts and cuts[0].gain > 1e-6)
    return cuts


def expect_cut(call: Probe, found: Numbers | None, cuts: list[Cut]) -> None:
    call.expect(found, *([cut.feature, cut.threshold] for cut in cuts))


def best_split(call: Probe, rows: Rows, targets: Numbers, criterion: str) -> None:
    cuts = gaining_cuts(rows, targets, criterion, list(range(len(rows))))
    expect_cut(call, call(rows, targets, [1.0] * len(rows), criterion), cuts)


for name in COSTS:
    tables = TABLES if name.endswith("error") else varied(columns(ROW, CODE, least=2), 1)
    law(f"the split is a best midpoint: {name}", "best_split", tables, st.just(name))(best_split)


@law(
    "a whole weight repeats the row", "best_split", columns(ROW, NUMBER, st.integers(1, 4), least=3)
)
@law(
    "a row of weight 0 is absent",
    "best_split",
    columns(ROW, NUMBER, st.sampled_from([1, 1, 0]), least=3),
)
def weights(call: Probe, rows: Rows, targets: Numbers, counts: Codes) -> None:
    repeated = [i for i, count in enumerate(counts) for _ in range(count)]
    assume(repeated)
    cuts = gaining_cuts(rows, targets, "squared_error", repeated)
    expect_cut(call, call(rows, targets, list(map(float, counts)), "squared_error"), cuts)


@law("timestamps split like small numbers", "best_split", TABLES, st.just((1.0, 1.7e9)))
@law("the scale of a column changes no split", "best_split", TABLES, st.just((2.0**-30, 0.0)))
def moved_columns(call: Probe, rows: Rows, targets: Numbers, scale: float, shift: float) -> None:
    cuts = gaining_cuts(rows, targets, "squared_error", list(range(len(rows))))
    moved = [[x * scale + shift for x in row] for row in rows]
    found = call(moved, targets, [1.0] * len(rows), "squared_error")
    expect_cut(call, found and [found[0], (found[1] - shift) / scale], cuts)


@law("adding 1e8 to the targets changes no split", "best_split", TABLES, st.just((1.0, 1e8)))
@law("the scale of the targets changes no split", "best_split", TABLES, st.just((2.0**-30, 0.0)))
def moved_targets(call: Probe, rows: Rows, targets: Numbers, scale: float, shift: float) -> None:
    cuts = gaining_cuts(rows, targets, "squared_error", list(range(len(rows))))
    moved = [y * scale + shift for y in targets]
    expect_cut(call, call(rows, moved, [1.0] * len(rows), "squared_error"), cuts)


@law(
    "a tree is greedy, and its leaves are means",
    "regression_tree",
    TABLES,
    st.integers(1, 3),
    st.just(2),
)
@law(
    "a node of min_samples_split rows may split",
    "regression_tree",
    TABLES,
    st.just(3),
    st.integers(3, 5),
)
def greedy(call: Probe, rows: Rows, targets: Numbers, depth: int, least: int) -> None:
    trees = partitions(
        rows, list(range(len(rows))), cost_of("squared_error", targets), depth, least
    )
    allowed = (answers(tree, lambda leaf: fmean(targets[i] for i in leaf)) for tree in trees)
    call.expect(call(rows, targets, depth, least), *allowed)


SWITCHES = st.lists(BIT.map(float), min_size=2, max_size=2)


@law("importance is the weighted fall in Gini", "importances", columns(SWITCHES, CODE, least=4))
def importance(call: Probe, rows: Rows, labels: Numbers) -> None:
    # With two columns of two values, the root takes one and its children the other.
    cost, allowed = cost_of("gini", labels), []
    for root in gaining_cuts(rows, labels, "gini", list(range(len(rows)))):
        below = sum(cut.gain for side in root[2:4] for cut in best_cuts(rows, side, cost))
        share = root.gain / (root.gain + below)
        allowed.append([1 - share, share] if root.feature else [share, 1 - share])
    call.expect(call(rows, labels), *allowed)


@law("the pessimistic error is an upper 75% limit", "estimated_errors", st.integers(1, 30), CODE)
def upper_limit(call: Probe, right: int, errors: int) -> None:
    cases = right + errors
    rate = call(cases, errors) / cases
    call.require(errors / cases < rate < 1, "the limit must lie between the observed rate and 1")
    if errors == 0:
        call.expect((1 - rate) ** cases, 0.25)
    else:
        chance = NormalDist(cases * rate, sqrt(cases * rate * (1 - rate))).cdf(errors + 0.5)
        call.expect(chance, 0.25)
