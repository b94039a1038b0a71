"""AdaBoost and its kin, against the forms in the papers of Freund, Zhu and Drucker."""

from math import exp, inf, log, sqrt

from pytest import approx, raises  # noqa: PT013

from plumbtree_reference import adaboost, adaboost_r2

WEIGHTS = [0.1, 0.2, 0.3, 0.4]


def shares(terms):
    return [term / sum(terms) for term in terms]


def test_a_round_of_samme():
    wrong = [True, False, True, False]
    assert adaboost.weighted_error(wrong, [1, 2, 3, 4]) == approx(0.4)
    assert adaboost.learner_weight(0.2) == approx(log(2))
    assert adaboost.learner_weight(0) == inf
    for settings, odds in [((), 1.5), ((3,), 3), ((5, 0.5), sqrt(6))]:
        found = adaboost.adaboost_round(wrong, WEIGHTS, *settings)
        terms = [w * odds**miss / sqrt(odds) for w, miss in zip(WEIGHTS, wrong, strict=True)]
        assert found[:3] == approx((0.4, log(odds) / 2, sum(terms)))
        assert found.weights == approx(shares(terms))
    assert adaboost.training_error_bound([0.1, 0.2]) == approx(0.48)


def test_the_rounds_that_end_boosting():
    assert adaboost.adaboost_round([False] * 4, WEIGHTS) == (0, inf, 0, WEIGHTS)
    assert adaboost.adaboost_round([True, False], [1, 1]) == (0.5, 0, 1, [1, 1])
    assert adaboost.adaboost_round([True, False], [3, 1], 4) == (0.75, 0, 1, [3, 1])
    assert adaboost.adaboost_round([True, False], [2.9, 1], 4).alpha > 0
    assert adaboost_r2.r2_round([0] * 4, WEIGHTS, "linear") == (0, inf, 0, WEIGHTS)
    assert adaboost_r2.r2_round([0, 3], [1, 1], "linear") == (0.5, 0, 1, [1, 1])


def test_huge_votes_neither_overflow_nor_lose_a_row():
    normaliser, weights = adaboost.rescaled([0.5, 0.5], [1e4, -1e4])
    assert normaliser == approx(exp(700) / 2)
    assert weights == [1, adaboost.LEAST_WEIGHT]
    assert adaboost.real_votes([1, 0]) == approx([13 * log(2), -13 * log(2)])


def test_boosting_a_script():
    def run(script, *rate):
        seen, learners = [], [lambda x, h=h: h[x[0]] for h in script]

        def learn(weights):
            seen.append(weights)
            return learners[len(seen) - 1]

        found = adaboost.adaboost(learn, [[0], [1], [2], [3]], [0, 1, 2, 2], len(script), *rate)
        assert [h for _, h in found] == learners[: len(found)]
        return [alpha for alpha, _ in found], seen

    fair, other, perfect, useless = [1, 1, 2, 2], [0, 0, 2, 2], [0, 1, 2, 2], [1, 0, 0, 0]
    alphas, seen = run([fair, other, perfect, fair])
    assert alphas == approx([log(6) / 2, log(16) / 2, inf])
    assert seen[0] + seen[1] == approx([1 / 4] * 4 + [6 / 9] + [1 / 9] * 3)
    assert run([fair, useless, other], 0.5)[0] == approx([log(6) / 4])
    with raises(ValueError, match="shorter"):
        adaboost.adaboost(lambda weights: len, [[0], [1]], [0], 1)


def test_votes_and_margins():
    assert adaboost.votes([0.5, 0.25, 2], [0, 2, 0], 3) == [2.5, 0, 0.25]
    assert adaboost.vote_probabilities([0, log(3)]) == approx([0.1, 0.9])
    assert [adaboost.margin([5, 1, 2], k) for k in range(3)] == [3 / 8, -4 / 8, -3 / 8]


def test_a_round_of_samme_r():
    rows, labels = (
        [[0.2, 0.7, 0.1], [0.5, 0.3, 0.2], [0.1, 0.1, 0.8], [0.3, 0.3, 0.4]],
        [1, 2, 2, 0],
    )
    for rate in [(), (0.3,)]:
        coded = [
            sum((1 if k == y else -1 / 2) * log(p) for k, p in enumerate(row))
            for row, y in zip(rows, labels, strict=True)
        ]
        size = 2 / 3 * (*rate, 1)[0]
        terms = [w * exp(-size * c) for w, c in zip(WEIGHTS, coded, strict=True)]
        normaliser, weights = adaboost.real_round(rows, labels, WEIGHTS, *rate)
        assert (normaliser, weights) == (approx(sum(terms)), approx(shares(terms)))


def test_a_round_of_r2():
    misses, relative = [-8, 4, 2, 0], [1, 0.5, 0.25, 0]
    shapes = {"linear": lambda e: e, "square": lambda e: e**2, "exponential": lambda e: 1 - exp(-e)}
    for shape, form in shapes.items():
        rows = list(zip(WEIGHTS, map(form, relative), strict=True))
        error = sum(w * loss for w, loss in rows)
        for rate in [(), (0.3,)]:
            beta = (error / (1 - error)) ** (*rate, 1)[0]
            terms = [w * beta ** (1 - loss) for w, loss in rows]
            found = adaboost_r2.r2_round(misses, WEIGHTS, shape, *rate)
            assert found[:3] == approx((error, -log(beta) / 2, sum(terms)))
            assert found.weights == approx(shares(terms))
    assert adaboost_r2.weighted_median([1, 5, 9], [0.2, 0.2, 0.7]) == 9
    assert adaboost_r2.weighted_median([1, 5, 9], [2, 1, 1]) == 1


def test_duels():
    def winner(*scores):
        return adaboost.one_vs_one(dict(zip([(0, 1), (0, 2), (1, 2)], scores, strict=True)), 3)

    assert adaboost.one_vs_rest([-1, 3, 2]) == 1
    assert winner(0.1, 9, -0.1) == 1  # Wins come before scores.
    assert winner(0, 0, 5) == 0  # A draw goes to the first.
    # Each class wins once, so the scores decide.
    assert [winner(1, -3, 1), winner(3, -1, 1), winner(1, -1, 3)] == [0, 1, 2]


def test_columns_of_unequal_length_are_refused():
    for call in (
        lambda: adaboost.weighted_error([True, False], [1]),
        lambda: adaboost.rescaled([1, 1], [1]),
        lambda: adaboost.votes([1, 1], [0], 2),
        lambda: adaboost.real_round([[0.5, 0.5]] * 2, [0], [1]),
    ):
        with raises(ValueError, match="shorter"):
            call()
