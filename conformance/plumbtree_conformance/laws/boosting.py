"""Laws of AdaBoost, gradient boosting and the second-order method."""

from collections.abc import Iterator
from functools import partial
from math import exp, log
from statistics import fmean

from hypothesis import assume
from hypothesis import strategies as st

from ..definitions import (
    LOSSES,
    answers,
    cost_of,
    downhill,
    halved,
    newton_leaf,
    partitions,
    slope,
    vote,
)
from ..operations import Codes, Numbers, Rows
from ..probe import Probe
from .stating import BIT, CODE, NUMBER, ROW, SCORE, columns, law, varied

NUMERICAL = 1e-7
"""How far a numerical second derivative can be trusted."""
WRONG = st.sampled_from([False, False, False, True])
POSITIVE = st.integers(1, 8).map(lambda quarters: quarters / 4)
PENALTY = st.sampled_from([0.0, 1.0, 2.5])
TARGETS = dict.fromkeys(LOSSES, NUMBER) | {"poisson": CODE, "log_loss": BIT, "exponential": BIT}


def mistaken(labels: Codes, wrong: list[bool]) -> Codes:
    return [y ^ flip for y, flip in zip(labels, wrong, strict=True)]


def error_of(wrong: list[bool], weights: Numbers) -> float:
    return sum(w for flip, w in zip(wrong, weights, strict=True) if flip)


@law("α minimises the exponential loss", "learner_weight", st.integers(1, 49))
def best_vote(call: Probe, percent: int) -> None:
    call.expect(call(percent / 100), vote(percent / 100))


@law(
    "the last learner has error ½ under the new weights",
    "reweight",
    columns(BIT, WRONG, POSITIVE, least=3),
)
def new_weights(call: Probe, labels: Codes, wrong: list[bool], sizes: Numbers) -> None:
    weights = [size / sum(sizes) for size in sizes]
    assume(0 < error_of(wrong, weights) < 0.499)
    call.expect(call(labels, mistaken(labels, wrong), weights), halved(wrong, weights))


def votes_of(mistakes: tuple[list[bool], ...]) -> Numbers:
    """The α of each learner before the first that is worse than chance."""
    weights, alphas = [1 / len(mistakes[0])] * len(mistakes[0]), []
    for wrong in mistakes:
        error = error_of(wrong, weights)
        assume(error > 0 and abs(error - 0.5) > 1e-6)
        if error > 0.5:
            break
        alphas.append(vote(error))
        weights = halved(wrong, weights)
    return alphas


@law(
    "each α follows from the reweighted error",
    "adaboost",
    varied(columns(BIT, WRONG, WRONG, WRONG, least=6), 0),
)
def rounds(call: Probe, labels: Codes, *mistakes: list[bool]) -> None:
    alphas = votes_of(mistakes)
    call.expect(call(labels, [mistaken(labels, wrong) for wrong in mistakes]), alphas)


@law("AdaBoost stops at ε = ½", "adaboost", st.sampled_from([1, 2, 4]))
def stalls(call: Probe, half: int) -> None:
    call.expect(call([0, 1] * half, [[0, 0] * half] * 3), [])


@law("a perfect learner decides alone", "adaboost", st.integers(2, 30))
def perfect(call: Probe, half: int) -> None:
    labels = [0, 1] * half
    alphas = call(labels, [[1, *labels[1:]], labels])
    call.require(len(alphas) == 2 and alphas[1] > alphas[0], "the perfect learner is outvoted")


def derivative(call: Probe, loss: str, y: float, score: float) -> None:
    assume(y != score)
    call.expect(call(loss, y, score), downhill(loss, y, score))


def expect_least(call: Probe, loss: str, targets: Numbers, scores: Numbers, step: float) -> None:
    """The loss is convex, so it is least where it falls in neither direction."""

    def total(step: float) -> float:
        return sum(LOSSES[loss](y, f + step) for y, f in zip(targets, scores, strict=True))

    if loss in ("absolute_error", "quantile"):
        corners = [y - f for y, f in zip(targets, scores, strict=True)]
        best = min(corners, key=total)
        call.require(total(step) <= total(best) + 10 * call.tolerance, f"{best} has a lower loss")
    else:
        rise = slope(total, step) / len(targets)
        call.require(abs(rise) <= 10 * call.tolerance, f"the mean loss has slope {rise:.3g} there")


def start(call: Probe, loss: str, targets: Numbers) -> None:
    expect_least(call, loss, targets, [0.0] * len(targets), call(loss, targets))


def leaf(call: Probe, loss: str, targets: Numbers, scores: Numbers) -> None:
    found = call(loss, targets, scores)
    if loss in ("absolute_error", "quantile"):
        expect_least(call, loss, targets, scores, found)
    else:
        call.expect(found, newton_leaf(loss, targets, scores), precision=NUMERICAL)


for name, target in TARGETS.items():
    named, scored = st.just(name), varied(columns(target, SCORE, least=2), 0)
    law(f"the residual is −∂L/∂F: {name}", "residual", named, target, SCORE)(derivative)
    law(f"F_0 minimises the loss: {name}", "initial_score", named, varied(columns(target), 0))(
        start
    )
    if name != "poisson":  # Libraries differ between the exact leaf and Newton's; both are sound.
        law(f"a leaf takes Friedman's step: {name}", "leaf_value", named, scored)(leaf)


@law(
    "K-class leaves are Newton steps times (K − 1)/K",
    "class_leaves",
    columns(st.integers(0, 2), st.lists(SCORE, min_size=3, max_size=3), least=4).filter(
        lambda drawn: len(set(drawn[0])) == 3
    ),
)
def class_leaves(call: Probe, labels: Codes, scores: Rows) -> None:
    def step(k: int) -> float:
        # With the other scores held still, class k against the rest is a two-class log loss.
        odds = [f[k] - log(sum(map(exp, f[:k] + f[k + 1 :]))) for f in scores]
        return newton_leaf("log_loss", [float(y == k) for y in labels], odds)

    call.expect(call(labels, scores), [2 / 3 * step(k) for k in range(3)], precision=NUMERICAL)


def next_scores(
    loss: str, rows: Rows, targets: Numbers, rate: float, scores: Numbers
) -> Iterator[Numbers]:
    """The scores after each stump that fits the residuals best."""
    # Rounded, so that equal residuals stay equal in spite of the numerical derivative.
    residuals = [round(r, 9) for r in map(partial(downhill, loss), targets, scores, strict=True)]

    def value(held: Codes) -> float:
        return newton_leaf(loss, [targets[i] for i in held], [scores[i] for i in held])

    for leaves in partitions(rows, list(range(len(rows))), cost_of("squared_error", residuals), 1):
        yield [f + rate * step for f, step in zip(scores, answers(leaves, value), strict=True)]


def stagewise(
    call: Probe, loss: str, rows: Rows, targets: Numbers, n_rounds: int, rate: float
) -> None:
    centre = fmean(targets)
    allowed = [[log(centre / (1 - centre)) if loss == "log_loss" else centre] * len(rows)]
    for _ in range(n_rounds):
        allowed = [after for f in allowed for after in next_scores(loss, rows, targets, rate, f)]
    call.expect(call(loss, rows, targets, n_rounds, rate, 1), *allowed, precision=NUMERICAL)


for name in ("squared_error", "log_loss"):
    law(
        f"F is F_0 plus shrunk trees fitted to residuals: {name}",
        "boosted_scores",
        st.just(name),
        varied(columns(ROW, TARGETS[name], least=3, most=7), 1),
        st.sampled_from([2, 1]),
        st.sampled_from([0.5, 0.1]),
    )(stagewise)


@law("w* minimises the penalised objective", "leaf_weight", NUMBER, POSITIVE, PENALTY, PENALTY)
def best_weight(call: Probe, g: float, h: float, ridge: float, lasso: float) -> None:
    # The least point is the corner at 0, or the vertex of one of the two parabolas.
    points = [0.0, *(-(g + side) / (h + ridge) for side in (lasso, -lasso))]
    best = min(points, key=lambda w: g * w + (h + ridge) * w**2 / 2 + lasso * abs(w))
    call.expect(call(g, h, ridge, lasso), best)


@law("the score is twice the fall in the objective", "structure_score", NUMBER, POSITIVE, PENALTY)
def score(call: Probe, g: float, h: float, ridge: float) -> None:
    w = -g / (h + ridge)
    call.expect(call(g, h, ridge), -2 * (g * w + (h + ridge) * w**2 / 2))


@law(
    "a second-order split has the highest gain",
    "newton_stump",
    columns(ROW, NUMBER, POSITIVE, least=2).filter(lambda drawn: drawn[0][0] != drawn[0][1]),
    PENALTY,
)
def second_order(
    call: Probe, rows: Rows, gradients: Numbers, hessians: Numbers, ridge: float
) -> None:
    def weight(held: Codes) -> float:
        return -sum(gradients[i] for i in held) / (sum(hessians[i] for i in held) + ridge)

    def cost(held: Codes) -> float:
        return weight(held) * sum(gradients[i] for i in held)

    stumps = list(partitions(rows, list(range(len(rows))), cost, 1))
    assume(len(stumps[0]) == 2)
    call.expect(call(rows, gradients, hessians, ridge), *(answers(s, weight) for s in stumps))
