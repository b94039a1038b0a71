"""AdaBoost, Friedman's boosting and Newton's."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

import plumbtree as pt

LINE = np.arange(10.0)[:, np.newaxis]
SIGNS = np.array([1, 1, 1, -1, -1, -1, 1, 1, 1, -1])


class Squared:
    def loss(self, y, score):
        return (y - score) ** 2 / 2

    def negative_gradient(self, y, score):
        y -= score
        return y


class Logistic:
    def loss(self, y, score):
        return np.logaddexp(0, score) - y * score

    def negative_gradient(self, y, score):
        return y - 1 / (1 + np.exp(-score))

    def hessian(self, y, score):
        return 0.25 / np.cosh(score / 2) ** 2


def test_adaboost_keeps_the_books_figures(make):
    stump = pt.DecisionTreeClassifier(max_depth=1, criterion="misclassification")
    model = make(pt.AdaBoostClassifier, estimator=stump, n_estimators=3).fit(LINE, SIGNS)
    errors = np.array([3 / 10, 3 / 14, 2 / 11])
    assert_allclose(model.estimator_errors_, errors)
    assert_allclose(model.estimator_weights_, np.log((1 - errors) / errors) / 2)
    assert_allclose(model.normalisers_, 2 * np.sqrt(errors * (1 - errors)))
    assert all(1 - np.array([*model.staged_score(LINE, SIGNS)]) <= np.cumprod(model.normalisers_))
    leads = SIGNS * model.decision_function(LINE) / model.estimator_weights_.sum()
    assert_allclose(model.margins(LINE, SIGNS), leads)
    assert_allclose([tree.tree_.weighted_n_node_samples[0] for tree in model.estimators_], 10)


def test_samme_r_normalisers_multiply_to_the_exponential_loss(make):
    model = make(pt.AdaBoostClassifier, algorithm="SAMME.R", learning_rate=0.3).fit(LINE, SIGNS)
    loss = np.exp(-SIGNS * model.decision_function(LINE)).mean()
    assert model.normalisers_.prod() == pytest.approx(loss)


@pytest.mark.parametrize("algorithm", ["SAMME", "SAMME.R"])
def test_a_perfect_learner_decides_alone(make, algorithm):
    y = np.array([0, 0, 0, 0, 1, 1, 1, 0])
    X = np.c_[LINE[:8], y]
    # Each stump draws one column. Under this seed the first misses the perfect one.
    base = pt.DecisionTreeClassifier(max_depth=1, max_features=1)
    model = make(pt.AdaBoostClassifier, estimator=base, algorithm=algorithm).fit(X, y)
    assert len(model.estimators_) > 1
    assert model.estimator_weights_[-1] == np.inf
    assert np.isfinite(model.decision_function(X)).all()
    assert_allclose(model.predict_proba(X)[:, 1], y, atol=1e-15)
    assert_array_equal(model.margins(X, y), 1)
    assert next(model.staged_score(X, y)) == 7 / 8


def test_a_first_learner_no_better_than_chance_stands_alone(make):
    base = DummyClassifier(strategy="constant", constant=1)
    with pytest.warns(UserWarning, match="no better than chance"):
        model = make(pt.AdaBoostClassifier, estimator=base).fit(LINE, [0] * 7 + [1] * 3)
    assert model.estimator_weights_.tolist() == [0]
    assert model.predict(LINE).tolist() == [1] * 10
    assert_allclose(model.predict_proba(LINE), 0.5)


def test_a_later_learner_no_better_than_chance_is_dropped(make):
    model = make(pt.AdaBoostClassifier).fit(np.zeros((10, 1)), [0] * 7 + [1] * 3)
    assert model.estimator_errors_ == pytest.approx([0.3])


def test_adaboost_is_sure_of_separable_classes():
    y = np.repeat(np.arange(10), 5)
    model = pt.AdaBoostClassifier(pt.DecisionTreeClassifier(max_depth=3)).fit(y[:, np.newaxis], y)
    assert model.predict_proba(y[:, np.newaxis])[np.arange(50), y].min() > 0.99


def test_adaboost_needs_weights(make):
    with pytest.raises(ValueError, match="KNeighborsClassifier does not take"):
        make(pt.AdaBoostClassifier, estimator=KNeighborsClassifier()).fit(LINE, SIGNS)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (pt.AdaBoostClassifier, {"estimator": pt.C45Classifier(max_depth=1)}),
        (pt.AdaBoostClassifier, {"estimator": LogisticRegression(), "algorithm": "SAMME.R"}),
        (pt.AdaBoostRegressor, {"loss": "square"}),
        (pt.AdaBoostRegressor, {"estimator": LinearRegression(), "loss": "exponential"}),
        (pt.GradientBoostingClassifier, {"init": LogisticRegression(), "max_bins": 3}),
        (pt.GradientBoostingRegressor, {"loss": "huber", "subsample": 0.6, "init": "zero"}),
        (pt.NewtonBoostingClassifier, {"colsample_bytree": 0.5, "grow_policy": "depthwise"}),
        (pt.NewtonBoostingRegressor, {"loss": "poisson", "init": 0.5}),
    ],
)
def test_each_stage_is_the_shorter_model(make, kind, settings, frame, y, answers):
    X = frame[["colour", "count"]]
    model = make(kind, n_estimators=3, **settings).fit(X, y)
    stages = list(getattr(model, "staged_predict_proba", model.staged_predict)(X))
    assert len(stages) == 3
    assert_allclose(stages[2], answers(model, X))
    assert_allclose(stages[1], answers(model.set_params(n_estimators=2).fit(X, y), X))


@pytest.mark.parametrize(
    ("kind", "loss"),
    [
        (pt.GradientBoostingRegressor, Squared()),
        (pt.GradientBoostingClassifier, Logistic()),
        (pt.NewtonBoostingClassifier, Logistic()),
    ],
)
def test_a_users_loss_equals_the_built_in_one(make, kind, loss, answers):
    own = pickle.loads(pickle.dumps(make(kind, loss=loss, max_depth=1).fit(LINE, SIGNS)))
    assert_allclose(answers(own, LINE), answers(make(kind, max_depth=1).fit(LINE, SIGNS), LINE))


def test_unfit_losses_are_refused(make, frame, labels):
    with pytest.raises(ValueError, match="hessian"):
        make(pt.NewtonBoostingRegressor, loss=Squared()).fit(LINE, SIGNS)
    with pytest.raises(ValueError, match="two classes"):
        make(pt.GradientBoostingClassifier, loss="exponential").fit(frame, labels)
    with pytest.raises(ValueError, match="diverged"):
        make(pt.GradientBoostingRegressor, learning_rate=1e40).fit(LINE, SIGNS)


@pytest.mark.parametrize(
    ("loss", "size"), [("log_loss", 2), ("log_loss", 3), ("exponential", 2), ("poisson", 3)]
)
def test_a_constant_init_estimator_equals_the_default(make, loss, size, answers):
    kind, init = pt.GradientBoostingClassifier, DummyClassifier()
    if loss == "poisson":
        kind, init = pt.GradientBoostingRegressor, DummyRegressor()
    y = np.minimum(np.arange(10) // 3, size - 1)
    given, default = (make(kind, loss=loss, init=i).fit(LINE, y) for i in (init, None))
    assert_allclose(answers(given, LINE), answers(default, LINE))


def test_newton_keeps_the_best_round(make):
    y = LINE[:, 0]
    model = make(pt.NewtonBoostingRegressor, n_estimators=50, n_iter_no_change=3)
    model.fit(LINE, y, X_val=LINE, y_val=4.5 + (y - 4.5) / 3)
    curve = model.validation_score_
    assert 1 < model.n_estimators_ == curve.argmin() + 1 == len(curve) - 3
    assert curve.min() == pytest.approx(np.mean((model.predict(LINE) - 3 - y / 3) ** 2) / 2)
    assert not hasattr(model, "train_score_")


def test_friedman_stops_on_a_split_off_set(make, frame, labels):
    model = make(pt.GradientBoostingClassifier, n_estimators=9, n_iter_no_change=2, tol=10.0)
    model.fit(frame, labels)
    assert model.estimators_.shape == model.apply(frame).shape[1:] == (3, 3)
    assert model.estimators_[0, 0].tree_.n_node_samples[0] == 27


def test_newton_is_stable_with_very_rare_classes():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(20_000, 3)), np.r_[np.repeat([1, 2], 5), np.zeros(19_990, int)]
    p = (
        pt.NewtonBoostingClassifier(n_estimators=30)
        .fit(X, y)
        .predict_proba(rng.normal(size=X.shape))
    )
    assert -np.log(p[np.arange(len(y)), y]).mean() < 0.01


@pytest.mark.parametrize("first", [{}, {"X_val": LINE, "y_val": LINE[:, 0]}])
@pytest.mark.parametrize(("slope", "kept"), [(3, 8), (0, 4)])
def test_a_warm_start_judges_rounds_by_the_present_validation_set(make, first, slope, kept):
    y = LINE[:, 0]
    model = make(pt.NewtonBoostingRegressor, warm_start=True).fit(LINE, y, **first)
    held = 4.5 + slope * (y - 4.5)  # Every further round helps under 3, and harms under 0.
    before = np.mean((model.predict(LINE) - held) ** 2) / 2
    model.set_params(n_estimators=8, n_iter_no_change=2).fit(LINE, y, X_val=LINE, y_val=held)
    assert model.n_estimators_ == kept
    assert_allclose(model.validation_score_[:4], [np.inf] * 3 + [before])


def test_a_warm_start_on_the_same_validation_set_keeps_its_curve(make, frame, labels):
    settings = {"n_iter_no_change": 9, "validation_fraction": 0.3, "warm_start": True}
    whole = make(pt.GradientBoostingClassifier, **settings).fit(frame, labels)
    parts = make(pt.GradientBoostingClassifier, n_estimators=2, **settings).fit(frame, labels)
    parts.set_params(n_estimators=4).fit(frame, labels)
    assert_allclose(parts.validation_score_, whole.validation_score_)


def test_stages_follow_the_fit_and_not_a_later_parameter(make):
    model = make(pt.AdaBoostClassifier).fit(LINE, SIGNS)
    stages = list(model.staged_decision_function(LINE))
    model.set_params(algorithm="SAMME.R")
    assert_array_equal(list(model.staged_decision_function(LINE)), stages)
