"""Each loss against its plain form, and all that boosting asks of it against numerical slopes."""

from math import exp, isfinite, log

from pytest import approx, mark, raises  # noqa: PT013

from plumbtree_reference import losses

NUMBERS, BITS, WEIGHTS = [0, 3, 7, 2, 12], [0, 1, 1, 0, 1], [0.5, 2, 1, 0.25, 4]
SCORES = [[0.4], [-1.3], [2.2], [0.9], [1.5]]


def slope(function, x=0.0):
    return (function(x + 1e-4) - function(x - 1e-4)) / 2e-4


def total(form, targets, scores):
    rows = list(zip(targets, scores, WEIGHTS, strict=True))
    return lambda step: sum(w * form(y, f + step) for y, (f,), w in rows)


def poisson(y, f):
    return exp(f) - y * f


def pinball(y, f):
    return max(0.3 * (y - f), 0.7 * (f - y))


def huber(y, f):
    return (y - f) ** 2 / 2 if abs(y - f) <= 3 else 3 * (abs(y - f) - 1.5)


OWN = {"function": poisson, "negative_gradient": lambda y, f: y - exp(f)}
# Each has its plain form, targets, and whether its leaf is one Newton step or the exact minimum.
SMOOTH = [
    (losses.SquaredError(), lambda y, f: (y - f) ** 2 / 2, NUMBERS, True),
    (losses.BinomialDeviance(), lambda y, f: log(1 + exp(f)) - y * f, BITS, True),
    (losses.Exponential(), lambda y, f: exp(-f if y else f), BITS, True),
    (losses.Poisson(), poisson, NUMBERS, False),
    (losses.Custom(**OWN, second_derivative=lambda y, f: exp(f) + 0 * y), poisson, NUMBERS, True),
    (losses.Custom(**OWN), poisson, NUMBERS, False),
]
CORNERED = [(losses.Quantile(0.3), pinball), (losses.AbsoluteError(), lambda y, f: abs(y - f))]


def assert_derivative(loss, form, targets):
    for y, (f,) in zip(targets, SCORES, strict=True):
        assert loss.loss(y, [f]) == approx(form(y, f))
        assert loss.residual(y, [f], 0) == approx(-slope(lambda x, y=y: form(y, x), f))


@mark.parametrize(("loss", "form", "targets", "newton"), SMOOTH)
def test_smooth_losses(loss, form, targets, newton):
    assert_derivative(loss, form, targets)
    (start,) = loss.initial_scores(targets, WEIGHTS)
    assert slope(total(form, targets, [[0]] * 5), start) == approx(0, abs=1e-6)
    leaf, along = loss.leaf_value(targets, SCORES, WEIGHTS, 0), total(form, targets, SCORES)
    if newton:
        assert leaf == approx(-slope(along) / slope(lambda x: slope(along, x)), rel=1e-5)
    else:
        assert slope(along, leaf) == approx(0, abs=1e-6)
    assert loss.for_round(targets, SCORES, WEIGHTS) is loss
    with raises(ValueError, match="shorter"):
        loss.leaf_value(targets, SCORES[1:], WEIGHTS[1:], 0)


@mark.parametrize(("loss", "form"), CORNERED)
def test_losses_with_a_corner(loss, form):
    assert_derivative(loss, form, NUMBERS)
    assert loss.initial_scores(NUMBERS, WEIGHTS) == [
        min(NUMBERS, key=total(form, NUMBERS, [[0]] * 5))
    ]
    corners = [y - f for y, (f,) in zip(NUMBERS, SCORES, strict=True)]
    best = min(corners, key=total(form, NUMBERS, SCORES))
    assert loss.leaf_value(NUMBERS, SCORES, WEIGHTS, 0) == best
    assert loss.residual(2, [2], 0) == loss.residual(3, [2], 0)
    with raises(ValueError, match="shorter"):
        loss.leaf_value(NUMBERS, SCORES[1:], WEIGHTS[1:], 0)


def test_huber():
    loss = losses.Huber(0.3, delta=3)
    assert_derivative(loss, huber, NUMBERS)
    assert loss.residual(-9, [0], 0) == -3
    assert loss.initial_scores([0, 3, 7, 20], [1, 1, 5, 1]) == [7]
    # The misses are −9, 1, 2 and 10. From their median, 2, they lie −3, −1, 0 and 3, once clipped.
    targets, scores, weights = [-8, 2, 3, 11], [[1]] * 4, [1, 1, 4, 2]
    assert loss.leaf_value(targets, scores, weights, 0) == approx(2 + 2 / 8)
    assert loss.for_round(targets, scores, [1, 9, 1, 1]) == losses.Huber(0.3, delta=1)


def test_softmax_loss():
    loss, scores = losses.MultinomialDeviance(3), [0.3, -1.1, 2.0]

    def form(y, k, step):
        moved = [f + step * (j == k) for j, f in enumerate(scores)]
        return log(sum(map(exp, moved))) - moved[y]

    for k in range(3):
        assert loss.loss(k, scores) == approx(form(k, k, 0))

        def along(step, k=k):
            return form(0, k, step) + 3 * form(1, k, step)

        newton = -slope(along) / slope(lambda x, along=along: slope(along, x))
        assert loss.leaf_value([0, 1], [scores] * 2, [1, 3], k) == approx(2 / 3 * newton, rel=1e-5)
    start = loss.initial_scores([0, 1, 2, 1], [1, 2, 4, 3])
    assert loss.response(start) == approx([0.1, 0.5, 0.4])
    assert sum(start) == approx(0)


def test_responses_and_hessians():
    assert losses.SquaredError().response([2.5]) == [2.5]
    assert losses.Poisson().response([log(3)]) == approx([3])
    assert losses.BinomialDeviance().response([log(3)]) == approx([0.25, 0.75])
    assert losses.Exponential().response([log(3)]) == approx([0.1, 0.9])
    assert losses.Poisson().hessian(5, [log(3)], 0) == approx(3)
    assert losses.Custom(**OWN).hessian(5, [2], 0) == 1


def test_extreme_scores_stay_finite():
    assert (losses.sigmoid(-1e4), losses.sigmoid(1e4)) == (0, 1)
    assert losses.softmax([1e4, 0]) == [1, 0]
    assert isfinite(losses.capped_exp(1e4))
    assert losses.newton_step([1], [0], [1]) == approx(1e16)
    for count in (0, 0.01):
        assert losses.Poisson().leaf_value([count], [[0]], [1], 0) == -1


def test_line_search():
    for best in (-37.3, -0.2, 0, 0.2, 1, 37.3):
        assert losses.line_search(lambda step, best=best: best - step) == best
    # Where the loss is flat from some point on, the search stops at that point.
    assert losses.line_search(lambda step: max(2.5 - step, 0)) == 2.5
    message = r"^The loss falls for ever along a line, so it has no best value\.$"
    with raises(ValueError, match=message):
        losses.line_search(lambda step: 1)
