"""Impurities, averages and second-order scores, against their plain forms under uneven weights."""

from collections import Counter
from decimal import Decimal
from math import log, log2, pi, sqrt

from pytest import approx, mark, raises  # noqa: PT013

from plumbtree_reference import gini, information, newton, regression, weighting

VALUES, LABELS, TARGETS = "aabbbcc", "xyxxzyx", [3, 0, 0.5, 8, 1, 2.5, 40]
COPIES = [1, 3, 2, 1, 4, 2, 0]
WEIGHTS = [n / 4 for n in COPIES]


def repeated(column):
    return [x for x, n in zip(column, COPIES, strict=True) for _ in range(n)]


def shares(*columns):
    return [n / sum(COPIES) for n in Counter(zip(*map(repeated, columns), strict=True)).values()]


def bits(*columns):
    return -sum(p * log2(p) for p in shares(*columns))


def test_information():
    x, y, both = bits(VALUES), bits(LABELS), bits(VALUES, LABELS)
    assert information.entropy(LABELS, WEIGHTS) == approx(y)
    assert information.intrinsic_value(VALUES, WEIGHTS) == approx(x)
    assert information.joint_entropy(VALUES, LABELS, WEIGHTS) == approx(both)
    assert information.conditional_entropy(VALUES, LABELS, WEIGHTS) == approx(both - x)
    assert information.information_gain(VALUES, LABELS, WEIGHTS) == approx(x + y - both)
    assert information.gain_ratio(VALUES, LABELS, WEIGHTS) == approx((x + y - both) / x)
    assert information.gain_ratio("aa", "xy") == 0


def test_gini():
    assert gini.gini(LABELS, WEIGHTS) == approx(1 - sum(p * p for p in shares(LABELS)))
    assert gini.misclassification_rate(LABELS, WEIGHTS) == approx(1 - max(shares(LABELS)))
    # The branches hold (1, 3), (3, 4) and (2) of the 13 copies.
    assert gini.gini_index(VALUES, LABELS, WEIGHTS) == approx((2 * 3 / 4 + 2 * 12 / 7) / 13)


def test_the_errors_of_a_constant():
    ys = repeated(TARGETS)
    c = sum(ys) / len(ys)
    assert weighting.mean(TARGETS, WEIGHTS) == approx(c)
    assert regression.squared_error(TARGETS, WEIGHTS) == approx(sum((y - c) ** 2 for y in ys) / 4)
    least = min(sum(abs(y - centre) for y in ys) for centre in ys)
    assert regression.absolute_error(TARGETS, WEIGHTS) == approx(least / 4)
    deviance = sum(y * log(y / c) for y in ys if y)
    assert regression.poisson_deviance(TARGETS, WEIGHTS) == approx(deviance / 4)
    assert regression.root_squared_error([[1, 1, 3, 3], [0, 6]]) == approx(2 + sqrt(18))


@mark.parametrize("miss", [1, 999, 49_000, 101_000, 30_000_000])
def test_poisson_deviance_keeps_its_digits_near_the_mean(miss):
    c = 100_000_000
    targets = [c - miss, c - miss, c + 2 * miss]
    exact = sum(y * (Decimal(y) / c).ln() for y in targets)
    assert regression.poisson_deviance(targets) == approx(float(exact), rel=1e-12, abs=0)
    assert regression.poisson_deviance([0, 0]) == 0


def test_rounding_is_made_good():
    for n in range(1, 30):
        assert weighting.mean([99.9] * n, [0.3] * n) == 99.9
    # The mean of these two lies between neighbouring doubles.
    assert regression.squared_error([2.0**52, 2.0**52 + 1], [3, 3]) == 1.5
    assert regression.squared_error([1, 3, 1e30], [1, 1, 0]) == 2


def test_the_least_squares_split():
    rows = [[1, 4], [2, 1], [3, 3], [4, 2], [5, 5]]
    assert regression.least_squares_split(rows, [9, 0, 8, 1, 7]) == (1, 2.5)
    assert regression.least_squares_split(rows, [0, 1, 2, 3, 9]) == (0, 4.5)
    # The midpoint of neighbouring doubles is the lower, and its row goes left.
    assert regression.least_squares_split([[0], [1], [1 + 2**-52]], [0, 0, 5]) == (0, 1)
    assert regression.least_squares_split([[0], [1], [1 + 2**-52]], [0, 9, 10]) == (0, 0.5)
    # Errors tie within 1e-10 of the targets' own squared error, 2, and then the first cut wins.
    near = [[0, 0], [1, 0], [0, 1], [1, 1]]
    assert regression.least_squares_split(near, [0, 1, 1 + 1e-6, 2]) == (1, 0.5)
    assert regression.least_squares_split(near, [0, 1, 1 + 0.75e-10, 2]) == (0, 0.5)


def test_quantiles():
    for rank, y in enumerate(sorted(repeated(TARGETS))):
        assert weighting.lower_quantile(TARGETS, (rank + 1) / 13, WEIGHTS) == y
        assert weighting.quantile(TARGETS, (rank + 0.5) / 13, WEIGHTS) == y
    assert weighting.quantile([1, 2, 4, 8], 0.75) == 6


def test_weights():
    assert weighting.tally("aab") == {"a": 2, "b": 1}
    assert weighting.tally("aabc", [0.5, 2, 1, 0]) == {"a": 2.5, "b": 1}
    assert weighting.weighted_sum([2, 3], [0.5, 4]) == 13


def test_columns_of_unequal_length_are_refused():
    for formula in (weighting.mean, information.joint_entropy, gini.gini_index):
        with raises(ValueError, match="shorter"):
            formula([1, 2, 3], [1, 2])
    with raises(ValueError, match="shorter"):
        regression.least_squares_split([[1], [2], [3]], [1, 2])
    with raises(ValueError, match="shorter"):
        regression.least_squares_split([[1, 1], [2]], [1, 2])


def test_the_second_order_leaf():
    steps = [k / 8 for k in range(-40, 41)]
    for g in (-7, -0.5, 0, 0.5, 5):
        least, best = min((g * w + (1.5 + 2.5) * w * w / 2 + abs(w), w) for w in steps)
        assert newton.leaf_weight(g, 1.5, 2.5, 1) == approx(best)
        assert newton.structure_score(g, 1.5, 2.5, 1) == approx(-2 * least)
    assert (newton.leaf_weight(6, 4), newton.structure_score(6, 4)) == (-1.5, 9)
    assert newton.noise_gain([1, 4, 16], 3) == approx(2 / pi * 3 * (49 / 21 - 1))
