"""The algebra behind the impurities, in SymPy, and the reference against the same expressions."""

from itertools import product

import pytest
import sympy as sp

from plumbtree_reference.gini import gini, gini_index, misclassification_rate
from plumbtree_reference.information import (
    conditional_entropy,
    entropy,
    gain_ratio,
    information_gain,
    intrinsic_value,
    joint_entropy,
)
from plumbtree_reference.regression import poisson_deviance, squared_error
from plumbtree_reference.weighting import mean

# The weight of each class (columns) in each branch (rows), and one such table as weighted rows.
CELLS = sp.Matrix(2, 3, sp.symbols("n:6", positive=True))
BRANCHES, LABELS = zip(*product(range(2), range(3)), strict=True)
WEIGHTS = [3, 0.5, 2, 1, 7, 4]
TOTAL = sum(CELLS)
BRANCH_SIZES = [sum(CELLS.row(v)) for v in range(2)]
CLASS_SIZES = [sum(CELLS.col(k)) for k in range(3)]


def evaluated(expression):
    return pytest.approx(float(expression.subs(dict(zip(CELLS, WEIGHTS, strict=True)))), rel=1e-12)


def entropy_of(sizes):
    return -sum(n / sum(sizes) * (sp.log(n) - sp.log(sum(sizes))) for n in sizes) / sp.log(2)


def gini_of(sizes):
    return 1 - sum((n / sum(sizes)) ** 2 for n in sizes)


def over_branches(impurity):
    return sum(BRANCH_SIZES[v] / TOTAL * impurity(CELLS.row(v)) for v in range(2))


def test_gain_is_mutual_information():
    joint, left = entropy_of(CELLS), over_branches(entropy_of)
    spread, gain = entropy_of(BRANCH_SIZES), entropy_of(CLASS_SIZES) - left
    difference = spread + entropy_of(CLASS_SIZES) - joint - gain
    logarithms = {term: sp.Dummy() for term in difference.atoms(sp.log)}
    assert sp.together(difference.xreplace(logarithms)).expand() == 0

    assert entropy(LABELS, WEIGHTS) == evaluated(entropy_of(CLASS_SIZES))
    assert joint_entropy(BRANCHES, LABELS, WEIGHTS) == evaluated(joint)
    assert conditional_entropy(BRANCHES, LABELS, WEIGHTS) == evaluated(left)
    assert information_gain(BRANCHES, LABELS, WEIGHTS) == evaluated(gain)
    assert intrinsic_value(BRANCHES, WEIGHTS) == evaluated(spread)
    assert gain_ratio(BRANCHES, LABELS, WEIGHTS) == evaluated(gain / spread)


def test_three_forms_of_gini():
    a, b = sp.symbols("a b")
    p = [a, b, 1 - a - b]
    differ = sum(p[k] * p[j] for k, j in product(range(3), repeat=2) if j != k)
    assert sp.expand(differ - gini_of(p)) == 0
    assert sp.expand(sum(share * (1 - share) for share in p) - gini_of(p)) == 0
    third = sp.Rational(1, 3)
    assert sp.solve([differ.diff(a), differ.diff(b)]) == {a: third, b: third}
    assert gini(LABELS, WEIGHTS) == evaluated(gini_of(CLASS_SIZES))


def test_gini_decrease_is_a_variance():
    q, left, right = sp.symbols("q left right")
    p = q * left + (1 - q) * right
    variance = q * (left - p) ** 2 + (1 - q) * (right - p) ** 2
    assert sp.expand(q * left**2 + (1 - q) * right**2 - p**2 - variance) == 0

    index = gini_index(BRANCHES, LABELS, WEIGHTS)
    assert index == evaluated(over_branches(gini_of))
    assert gini(LABELS, WEIGHTS) - index == evaluated(
        sum(
            size / TOTAL * (CELLS[v, k] / size - CLASS_SIZES[k] / TOTAL) ** 2
            for v, size in enumerate(BRANCH_SIZES)
            for k in range(3)
        )
    )


def test_gini_is_twice_the_squared_error_of_an_indicator():
    zeros, ones = sp.symbols("zeros ones", positive=True)
    p = ones / (zeros + ones)
    error = ones * (1 - p) ** 2 + zeros * p**2
    assert sp.cancel((zeros + ones) * gini_of([zeros, ones]) - 2 * error) == 0
    cost = sum(WEIGHTS) * gini(BRANCHES, WEIGHTS)
    assert cost == pytest.approx(2 * squared_error(BRANCHES, WEIGHTS))


def test_impurity_is_the_loss_of_the_best_constant():
    p, q = sp.symbols("p q", positive=True)
    log_loss = -(p * sp.log(q) + (1 - p) * sp.log(1 - q)) / sp.log(2)
    brier = 2 * (p * (1 - q) ** 2 + (1 - p) * q**2)
    for loss, impurity in [(log_loss, entropy), (brier, gini)]:
        assert sp.solve(loss.diff(q), q) == [p]
        assert impurity("ab", [3, 7]) == pytest.approx(float(loss.subs({p: 0.3, q: 0.3})))
    errors = [sum(WEIGHTS) - size.subs(zip(CELLS, WEIGHTS, strict=True)) for size in CLASS_SIZES]
    assert misclassification_rate(LABELS, WEIGHTS) == evaluated(min(errors) / TOTAL)


@pytest.mark.parametrize(
    ("loss", "least"),
    [
        (lambda y, c: (y - c) ** 2, squared_error),
        (lambda y, c: y * sp.log(y / c) - y + c, poisson_deviance),
    ],
    ids=["squared error", "Poisson deviance"],
)
def test_mean_minimises(loss, least):
    c = sp.Symbol("c", positive=True)
    weights, targets = CELLS.row(0), CELLS.row(1)
    total = sum(w * loss(y, c) for w, y in zip(weights, targets, strict=True))
    (best,) = sp.solve(total.diff(c), c)
    assert sp.cancel(best - weights.dot(targets) / sum(weights)) == 0
    assert total.diff(c, 2).is_positive
    assert mean(WEIGHTS[3:], WEIGHTS[:3]) == evaluated(best)
    assert least(WEIGHTS[3:], WEIGHTS[:3]) == evaluated(total.subs(c, best))


def test_what_a_split_saves():
    w_left, w_right, s_left, s_right = unknowns = sp.symbols("W_L W_R S_L S_R")
    saved = s_left**2 / w_left + s_right**2 / w_right - (s_left + s_right) ** 2 / (w_left + w_right)
    by_means = w_left * w_right / (w_left + w_right) * (s_left / w_left - s_right / w_right) ** 2
    assert sp.cancel(saved - by_means) == 0

    left, right = [12, 18, 21], [26, 47]
    sums = zip(unknowns, [len(left), len(right), sum(left), sum(right)], strict=True)
    measured = squared_error(left + right) - squared_error(left) - squared_error(right)
    assert measured == pytest.approx(float(saved.subs(list(sums))))
