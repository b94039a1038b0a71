"""scikit-learn, through its public estimators."""

import warnings
from typing import Any, Self

import numpy as np
from scipy.special import expit, softmax
from sklearn import ensemble
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import LeaveOneOut
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from ..operations import Codes, Numbers, Rows

LOG_ODDS = {"log_loss": 1.0, "exponential": 2.0}
"""The log-odds that a score of 1 stands for, under each loss for classes."""


def votes_of(booster: Any, labels: Codes, predictions: list[Codes]) -> Any:
    """The `estimator_weights_` of an AdaBoost class whose learners follow a script."""
    script = iter(predictions)

    class Scripted(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
        def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
            self.classes_, self.answers_ = np.unique(y), np.array(next(script))
            return self

        def predict(self, X: Any) -> Any:
            return self.answers_

    model = booster(Scripted(), n_estimators=len(predictions))
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # Poor learners.
            model.fit(np.zeros((len(labels), 1)), labels)
    except ValueError:
        if np.mean(np.not_equal(labels, predictions[0])) < 0.5:
            raise
        return np.array([])  # To refuse a first learner that is no better than chance is to stop.
    return model.estimator_weights_[: len(model.estimators_)]


def out_of_bag_of(forest: Any, rows: Rows, targets: Numbers, n_trees: int) -> Any:
    """The `out_of_bag` operation for a forest class. A NaN prediction marks a row as not scored."""
    X = np.array(rows)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # Too few trees.
        model = forest(n_trees, oob_score=True, random_state=0).fit(X, targets)
    bags = [np.bincount(drawn, minlength=len(X)) for drawn in model.estimators_samples_]
    error = np.nanmean((model.oob_prediction_ - targets) ** 2)
    return bags, [tree.predict(X) for tree in model.estimators_], error


class Start:
    """An `init` estimator with given answers."""

    def __init__(self, answers: Any) -> None:
        self.predict = self.predict_proba = lambda X: np.array(answers)
        self.fit = lambda X, y: self


def fitted_tree(rows: Any, targets: Any, criterion: str, weights: Any = None, **limits: Any) -> Any:
    kind = DecisionTreeRegressor if criterion.endswith("error") else DecisionTreeClassifier
    X = np.array(rows or [0] * len(targets)).reshape(len(targets), -1)
    return kind(criterion=criterion, random_state=0, **limits).fit(X, targets, weights)


def impurity_left(values: Codes | None, targets: Any, criterion: str) -> float:
    """The mean impurity in the leaves of a full tree on one column, or on none."""
    tree = fitted_tree(values, targets, criterion).tree_
    return float((tree.impurity * tree.n_node_samples)[tree.feature < 0].sum() / len(targets))


def fitted_booster(loss: str, rows: Any, targets: Any, **settings: Any) -> Any:
    if loss == "poisson":
        raise NotImplementedError
    classes = loss in LOG_ODDS
    kind = ensemble.GradientBoostingClassifier if classes else ensemble.GradientBoostingRegressor
    model = kind(loss=loss, random_state=0, **{"n_estimators": 1, **settings})
    return model.fit(rows or [[0]] * len(targets), targets)


class ScikitLearn:
    """Its AdaBoost weights are twice α by convention, so they are halved here."""

    def entropy(self, labels: Codes) -> float:
        return impurity_left(None, labels, "entropy")

    def conditional_entropy(self, values: Codes, labels: Codes) -> float:
        return impurity_left(values, labels, "entropy")

    def information_gain(self, values: Codes, labels: Codes) -> float:
        return self.entropy(labels) - self.conditional_entropy(values, labels)

    def gini(self, labels: Codes) -> float:
        return impurity_left(None, labels, "gini")

    def gini_index(self, values: Codes, labels: Codes) -> float:
        return impurity_left(values, labels, "gini")

    def squared_error(self, targets: Numbers) -> float:
        return impurity_left(None, targets, "squared_error") * len(targets)

    def absolute_error(self, targets: Numbers) -> float:
        return impurity_left(None, targets, "absolute_error") * len(targets)

    def best_split(self, rows: Rows, targets: Numbers, weights: Numbers, criterion: str) -> Any:
        tree = fitted_tree(rows, targets, criterion, weights, max_depth=1).tree_
        return (tree.feature[0], tree.threshold[0]) if tree.node_count > 1 else None

    def regression_tree(self, rows: Rows, targets: Numbers, depth: int, least: int) -> Any:
        model = fitted_tree(
            rows, targets, "squared_error", max_depth=depth, min_samples_split=least
        )
        return model.predict(rows)

    def importances(self, rows: Rows, labels: Codes) -> Any:
        return fitted_tree(rows, labels, "gini").feature_importances_

    def leave_one_out(self, n: int) -> Any:
        return list(LeaveOneOut().split(range(n)))

    def out_of_bag(self, rows: Rows, targets: Numbers, n_trees: int) -> Any:
        return out_of_bag_of(ensemble.RandomForestRegressor, rows, targets, n_trees)

    def forest_features(self, rows: Rows, labels: Codes, n_trees: int) -> Any:
        forest = ensemble.RandomForestClassifier(n_trees, max_features=1, random_state=0)
        return [t.tree_.feature[t.tree_.feature >= 0] for t in forest.fit(rows, labels)]

    def adaboost(self, labels: Codes, predictions: list[Codes]) -> Any:
        return votes_of(ensemble.AdaBoostClassifier, labels, predictions) / 2

    def initial_score(self, loss: str, targets: Numbers) -> Any:
        model = fitted_booster(loss, None, targets, learning_rate=0.0)
        return (model.decision_function if loss in LOG_ODDS else model.predict)([[0]])[0]

    def leaf_value(self, loss: str, targets: Numbers, scores: Numbers) -> Any:
        both = np.outer(scores, [-1, 1])
        start = Start(expit(LOG_ODDS[loss] * both) if loss in LOG_ODDS else scores)
        return fitted_booster(loss, None, targets, init=start).estimators_[0, 0].tree_.value.item()

    def class_leaves(self, labels: Codes, scores: Rows) -> Any:
        model = fitted_booster("log_loss", None, labels, init=Start(softmax(scores, axis=1)))
        return [tree.tree_.value.item() for tree in model.estimators_[0]]

    def boosted_scores(
        self, loss: str, rows: Rows, targets: Numbers, n_rounds: int, rate: float, depth: int
    ) -> Any:
        settings = {"n_estimators": n_rounds, "learning_rate": rate, "max_depth": depth}
        model = fitted_booster(loss, rows, targets, **settings)
        return (model.decision_function if loss in LOG_ODDS else model.predict)(rows)
