"""The expectations and limits behind resampling, bagging, isolation and pessimistic pruning."""

from itertools import product
from statistics import NormalDist, pvariance

import pytest
import sympy as sp

from plumbtree_reference import resampling
from plumbtree_reference.bagging import soft_vote
from plumbtree_reference.isolation import average_path_length
from plumbtree_reference.pessimistic import estimated_errors


def test_out_of_bag_chance_tends_to_one_over_e():
    n, rate = sp.symbols("n rate", positive=True)
    assert sp.limit((1 - 1 / n) ** (rate * n), n, sp.oo) == sp.exp(-rate)
    missed = sum(0 not in draws for draws in product(range(4), repeat=4))
    assert resampling.out_of_bag_chance(4) == pytest.approx(missed / 4**4)
    assert len(resampling.bootstrap(5000, key=0).test) / 5000 == pytest.approx(0.368, abs=0.015)


def test_folds_share_out_rows_and_classes():
    labels = "a" * 7 + "b" * 11 + "c" * 2
    folds = resampling.stratified_k_fold(labels, 3, key=0)
    assert sorted(i for fold in folds for i in fold.test) == list(range(20))
    for fold, label in product(folds, "abc"):
        assert abs(sum(labels[i] == label for i in fold.test) - labels.count(label) / 3) < 1
    held = resampling.hold_out(20, 6, key=0)
    assert len(held.test) == 6
    for train, test in [held, *folds, *resampling.leave_one_out(20)]:
        assert sorted(train + test) == list(range(20))


def test_error_is_bias_variance_and_noise():
    def average(terms):
        return sum(terms) / len(terms)

    fs, ys = sp.symbols("f:3"), sp.symbols("y:2")
    error = average([(f - y) ** 2 for f in fs for y in ys])
    parts = [
        (average(fs) - average(ys)) ** 2,
        average([(f - average(fs)) ** 2 for f in fs]),
        average([(y - average(ys)) ** 2 for y in ys]),
    ]
    assert sp.expand(error - sum(parts)) == 0
    point = dict(zip(fs + ys, [1, 2, 6, 4, 9], strict=True))
    expected = [float(term.subs(point)) for term in [error, *parts]]
    assert resampling.bias_variance([1, 2, 6], [4, 9]) == pytest.approx(expected)


def test_variance_of_a_mean():
    size, rho, variance = sp.symbols("T rho variance", positive=True)
    of_mean = rho * variance + (1 - rho) * variance / size
    assert (
        sp.cancel((size * variance + size * (size - 1) * rho * variance) / size**2 - of_mean) == 0
    )
    # Each member is a shared toss of ±2 plus its own of ±1: variance 5, of which 4 is shared.
    tosses = product([-1, 1], repeat=4)
    means = [soft_vote([[2 * shared + toss] for toss in own])[0] for shared, *own in tosses]
    assert pvariance(means) == pytest.approx(float(of_mean.subs({size: 3, rho: 0.8, variance: 5})))


def test_mean_depth_of_a_random_tree():
    depths = [sp.Integer(0)]
    for n in range(2, 60):
        depths.append(n + 2 * sum(depths) / (n - 1))
        exact = 2 * sp.harmonic(n - 1) - sp.Rational(2 * (n - 1), n)
        assert depths[-1] / n == exact
        assert 0 <= float(exact) - average_path_length(n) < 1 / (n - 1)


@pytest.mark.parametrize(("cases", "errors", "confidence"), [(16, 1, 0.25), (40, 7.5, 0.1)])
def test_pessimistic_estimate_solves_its_equation(cases, errors, confidence):
    limit = sp.Symbol("U")
    z, rate = NormalDist().inv_cdf(1 - confidence), (errors + 0.5) / cases
    roots = sp.solve((limit - rate) ** 2 - z**2 * limit * (1 - limit) / cases, limit)
    assert estimated_errors(cases, errors, confidence) == pytest.approx(float(cases * max(roots)))
    flawless = estimated_errors(cases, 0, confidence) / cases
    assert (1 - flawless) ** cases == pytest.approx(confidence)
