"""SymPy differentiates each loss, and the reference must match what it finds."""

from itertools import product

import pytest
import sympy as sp

from plumbtree_reference import losses
from plumbtree_reference.newton import leaf_weight, structure_score
from plumbtree_reference.regression import absolute_error
from plumbtree_reference.weighting import quantile

y, F, step = sp.symbols("y F step", real=True)
MISS, SIGN = y - F, 2 * y - 1
NUMBERS, CLASSES = [0, 1, 4, 9], [0, 1, 1, 0]
SCORES, WEIGHTS = [0.25, -1.5, 2.0, 0.75], [1, 3, 0.5, 2]


def pinball(level):
    return sp.Piecewise((level * MISS, MISS >= 0), ((level - 1) * MISS, True))


HUBER = sp.Piecewise((-2 * MISS - 2, MISS < -2), (MISS**2 / 2, MISS <= 2), (2 * MISS - 2, True))
NEWTON = {
    "squared": (losses.SquaredError(), MISS**2 / 2, NUMBERS),
    "binomial": (losses.BinomialDeviance(), sp.log(1 + sp.exp(-SIGN * F)), CLASSES),
    "exponential": (losses.Exponential(), sp.exp(-SIGN * F), CLASSES),
}
SMOOTH = NEWTON | {"poisson": (losses.Poisson(), sp.exp(F) - y * F, NUMBERS)}
EVERY = SMOOTH | {
    "absolute": (losses.AbsoluteError(), abs(MISS), NUMBERS),
    "quantile": (losses.Quantile(0.8), pinball(0.8), NUMBERS),
    "huber": (losses.Huber(delta=2), HUBER, NUMBERS),
}


def close(expression):
    return pytest.approx(float(expression), rel=1e-12, abs=1e-14)


def leaf_loss(formula, targets, scores=SCORES):
    """φ(step) = Σ w · L(y, F + step)."""
    rows = zip(targets, scores, WEIGHTS, strict=True)
    return sum(w * formula.subs({y: target, F: score + step}) for target, score, w in rows)


def leaf_value(loss, targets):
    return loss.leaf_value(targets, [[score] for score in SCORES], WEIGHTS, 0)


@pytest.mark.parametrize("name", EVERY)
def test_residual_is_the_negative_gradient(name):
    loss, formula, targets = EVERY[name]
    for target, score in product(set(targets), [*SCORES, 6.5]):
        point = {y: target, F: score}
        assert loss.loss(target, [score]) == close(formula.subs(point))
        assert loss.residual(target, [score], 0) == close(-formula.diff(F).subs(point))
        if name in SMOOTH:
            assert loss.hessian(target, [score], 0) == close(formula.diff(F, 2).subs(point))


@pytest.mark.parametrize("name", SMOOTH)
def test_start_is_the_best_constant(name):
    loss, formula, targets = SMOOTH[name]
    total = leaf_loss(formula, targets, [0] * 4)
    (start,) = loss.initial_scores(targets, WEIGHTS)
    assert float(total.diff(step).subs(step, start)) == close(0)
    assert total.diff(step, 2).subs(step, start) > 0


@pytest.mark.parametrize("name", NEWTON)
def test_leaf_is_one_newton_step(name):
    loss, formula, targets = NEWTON[name]
    total = leaf_loss(formula, targets)
    parabola = sum(total.diff(step, n).subs(step, 0) * step**n / sp.factorial(n) for n in range(3))
    (bottom,) = sp.solve(parabola.diff(step), step)
    assert leaf_value(loss, targets) == close(bottom)


@pytest.mark.parametrize("sign", [-1, 1])
def test_two_class_derivatives_in_friedmans_form(sign):
    formula, residual = sp.log(1 + sp.exp(-sign * F)), sign / (1 + sp.exp(sign * F))
    assert sp.simplify(formula.diff(F) + residual) == 0
    assert sp.simplify(formula.diff(F, 2) - abs(residual) * (1 - abs(residual))) == 0


def softmax_loss(n_classes, label):
    scores = sp.symbols(f"F:{n_classes}", real=True)
    return scores, sp.log(sum(map(sp.exp, scores))) - scores[label]


def test_softmax_derivatives():
    loss, (scores, formula) = losses.MultinomialDeviance(4), softmax_loss(4, label=1)
    p = [sp.exp(score) / sum(map(sp.exp, scores)) for score in scores]
    point = dict(zip(scores, SCORES, strict=True))
    assert loss.loss(1, SCORES) == close(formula.subs(point))
    for k, score in enumerate(scores):
        assert sp.cancel(-formula.diff(score) - (int(k == 1) - p[k])) == 0
        assert sp.cancel(formula.diff(score, scores[0]) - p[k] * (int(k == 0) - p[0])) == 0
        assert loss.residual(1, SCORES, k) == close(-formula.diff(score).subs(point))
        assert loss.hessian(1, SCORES, k) == close(formula.diff(score, 2).subs(point) * 4 / 3)
    start = loss.initial_scores(range(4), WEIGHTS)
    assert loss.response(start) == pytest.approx([w / sum(WEIGHTS) for w in WEIGHTS])
    assert sum(start) == close(0)


@pytest.mark.parametrize("at", [[0, 0], [0.5, -1.25], [0, 0, 0], [1, 1, 1, 1]])
def test_friedmans_factor_gives_the_full_newton_step(at):
    """For two classes anywhere, and for more at equal probabilities."""
    n_classes = len(at)
    labels = [i % n_classes for i in range(4)]
    scores, _ = softmax_loss(n_classes, 0)
    total = sum(w * softmax_loss(n_classes, k)[1] for k, w in zip(labels, WEIGHTS, strict=True))
    loss = losses.MultinomialDeviance(n_classes)
    steps = sp.Matrix([loss.leaf_value(labels, [at] * 4, WEIGHTS, k) for k in range(n_classes)])
    equations = sp.hessian(total, scores) * steps + sp.Matrix([total.diff(f) for f in scores])
    for equation in equations.subs(dict(zip(scores, at, strict=True))):
        assert float(equation) == close(0)


@pytest.mark.parametrize("level", [0.1, 0.5, 0.8, 4 / 6.5])
def test_quantile_minimises_the_pinball_loss(level):
    """A convex broken line is least at one of its corners. The last level makes two corners tie."""
    loss = losses.Quantile(level)
    (start,) = loss.initial_scores(NUMBERS, WEIGHTS)
    for scores, found in [([0] * 4, start), (SCORES, leaf_value(loss, NUMBERS))]:
        total = leaf_loss(pinball(level), NUMBERS, scores)
        corners = [target - score for target, score in zip(NUMBERS, scores, strict=True)]
        assert float(total.subs(step, found)) == close(min(total.subs(step, c) for c in corners))


def test_median_minimises_absolute_error():
    total = leaf_loss(abs(MISS), NUMBERS, [0] * 4)
    least = close(min(total.subs(step, corner) for corner in NUMBERS))
    assert absolute_error(NUMBERS, WEIGHTS) == least
    assert float(total.subs(step, quantile(NUMBERS, 0.5, WEIGHTS))) == least


def test_hubers_leaf_minimises_a_parabola_over_the_loss():
    total, median = leaf_loss(HUBER, NUMBERS), leaf_value(losses.AbsoluteError(), NUMBERS)
    tangent = total.subs(step, median) + total.diff(step).subs(step, median) * (step - median)
    parabola = tangent + sum(WEIGHTS) / 2 * (step - median) ** 2
    assert all((parabola - total).subs(step, u) >= 0 for u in range(-6, 12))
    (bottom,) = sp.solve(parabola.diff(step), step)
    assert leaf_value(losses.Huber(delta=2), NUMBERS) == close(bottom)


def test_poisson_leaf_is_exact():
    loss, formula, targets = SMOOTH["poisson"]
    best = sp.nsolve(leaf_loss(formula, targets).diff(step), step, 0)
    assert leaf_value(loss, targets) == close(best)
    zeros = leaf_loss(formula, [0] * 4)
    assert leaf_value(loss, [0] * 4) == close(
        (-zeros.diff(step) / zeros.diff(step, 2)).subs(step, 0)
    )


def test_line_search_finds_the_minimum():
    formula = sp.cosh(MISS)
    loss = losses.Custom(sp.lambdify((y, F), formula), sp.lambdify((y, F), -formula.diff(F)))
    best = sp.nsolve(leaf_loss(formula, NUMBERS).diff(step), step, 4)
    assert leaf_value(loss, NUMBERS) == close(best)


@pytest.mark.parametrize(("gradient", "reg_alpha"), list(product([-5, -1, 0, 1, 5], [0, 2])))
def test_second_order_leaf_and_score(gradient, reg_alpha):
    hessian, reg_lambda = 3, 4
    smooth = gradient * step + sp.Rational(hessian + reg_lambda, 2) * step**2
    objective = smooth + reg_alpha * abs(step)
    # The minimum is at the corner, or at the bottom of one of the two parabolas.
    places = [0, *(sp.solve(smooth.diff(step) + side * reg_alpha)[0] for side in (-1, 1))]
    best = min(places, key=lambda place: objective.subs(step, place))
    node = gradient, hessian, reg_lambda, reg_alpha
    assert leaf_weight(*node) == close(best)
    assert structure_score(*node) == close(-2 * objective.subs(step, best))
