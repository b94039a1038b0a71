"""AdaBoost's votes and weights, against the minimisers that SymPy finds."""

from math import exp, prod
from random import Random

import pytest
import sympy as sp

from plumbtree_reference import adaboost
from plumbtree_reference.adaboost_r2 import r2_round, weighted_median

error, odds, alpha = sp.symbols("epsilon odds alpha", positive=True)


@pytest.mark.parametrize("n_classes", [2, 3, 7])
def test_alpha_minimises_the_exponential_loss(n_classes):
    right = sp.exp(-2 * alpha * (n_classes - 1) / n_classes)
    wrong = sp.exp(2 * alpha / n_classes)
    loss = (1 - error) * right + error * wrong
    slope = sp.expand(loss.diff(alpha) / right).subs(alpha, sp.log(odds) / 2)
    (best_odds,) = sp.solve(slope, odds)
    assert sp.cancel(best_odds - (n_classes - 1) * (1 - error) / error) == 0

    best = (sp.log(best_odds) / 2).subs(error, 0.3)
    assert adaboost.learner_weight(0.3, n_classes) == pytest.approx(float(best))
    found = adaboost.adaboost_round([True, False], [0.3, 0.7], n_classes)
    share = (error * wrong / loss).subs({alpha: best, error: 0.3})
    assert found.weights[0] == pytest.approx(float(share)) == pytest.approx(1 - 1 / n_classes)


def test_least_normaliser():
    normaliser = (1 - error) * sp.exp(-alpha) + error * sp.exp(alpha)
    least = normaliser.subs(alpha, sp.log(odds) / 2)
    assert (
        sp.cancel(sp.expand(least**2).subs(odds, (1 - error) / error) - 4 * error * (1 - error))
        == 0
    )


@pytest.mark.parametrize("learning_rate", [1.0, 0.5])
def test_mean_loss_is_the_product_of_normalisers(learning_rate):
    random, n = Random(0), 30
    weights, margins, rounds = [1 / n] * n, [0.0] * n, []
    for _ in range(8):
        wrong = [random.random() < 0.25 for _ in range(n)]
        rounds.append(found := adaboost.adaboost_round(wrong, weights, 2, learning_rate))
        weights = found.weights
        margins = [m + found.alpha * (1 - 2 * w) for m, w in zip(margins, wrong, strict=True)]
    bound = prod(found.normaliser for found in rounds)
    assert sum(exp(-m) for m in margins) / n == pytest.approx(bound)
    assert sum(m <= 0 for m in margins) / n <= bound < 1
    if learning_rate == 1:
        errors = [found.error for found in rounds if found.alpha]
        assert adaboost.training_error_bound(errors) == pytest.approx(bound)


def test_real_votes_minimise_the_expected_loss():
    p, scores = sp.symbols("p:3", positive=True), sp.symbols("F:3", real=True)
    losses = [sp.exp(-2 * (score - sum(scores) / 3)) for score in scores]
    expected = sp.Matrix(p).dot(losses)
    best = {f: (sp.log(q) - sum(map(sp.log, p)) / 3) / 2 for f, q in zip(scores, p, strict=True)}
    assert all(sp.simplify(expected.diff(score).subs(best)) == 0 for score in scores)

    shares = [0.2, 0.7, 0.1]
    point = dict(zip(p, shares, strict=True))
    votes = adaboost.real_votes(shares)
    assert votes == pytest.approx([float(vote.subs(point)) for vote in best.values()])
    assert adaboost.vote_probabilities(votes) == pytest.approx(shares)
    factors = [float(loss.subs(best).subs(point)) for loss in losses]
    _, weights = adaboost.real_round([shares] * 3, [0, 1, 2], [1 / 3] * 3)
    assert weights == pytest.approx([factor / sum(factors) for factor in factors])


@pytest.mark.parametrize("shape", ["linear", "square", "exponential"])
def test_r2_vote_minimises_the_chord_bound(shape):
    misses, weights = [0, -1, 2, 8], [0.4, 0.3, 0.2, 0.1]
    relative = [sp.Rational(abs(miss), 8) for miss in misses]
    losses = [{"linear": e, "square": e**2, "exponential": 1 - sp.exp(-e)}[shape] for e in relative]
    rows = list(zip(weights, losses, strict=True))
    terms = [w * sp.exp(-alpha * (1 - 2 * loss)) for w, loss in rows]
    chord = sum(w * ((1 - loss) * sp.exp(-alpha) + loss * sp.exp(alpha)) for w, loss in rows)
    best = {alpha: sp.nsolve(chord.diff(alpha), alpha, 1)}

    found = r2_round(misses, weights, shape)
    assert found.alpha == pytest.approx(float(best[alpha]))
    assert found.weights == pytest.approx([float((t / sum(terms)).subs(best)) for t in terms])
    assert sum(terms).subs(best) < chord.subs(best)


def test_half_of_the_vote_lies_on_each_side_of_the_median():
    random = Random(0)
    for _ in range(50):
        votes = {random.random(): random.randint(1, 4) for _ in range(5)}
        median = weighted_median(list(votes), list(votes.values()))
        assert 2 * sum(vote for h, vote in votes.items() if h >= median) >= sum(votes.values())
        assert 2 * sum(vote for h, vote in votes.items() if h <= median) >= sum(votes.values())
