"""plumbtree's two engines. An engine has no loose formulas, so each is read off a small model."""

from typing import Any

import numpy as np

import plumbtree
from plumbtree.engines import engine_named
from plumbtree_accel.tree import Tree
from plumbtree_reference import (
    adaboost,
    bagging,
    gini,
    information,
    losses,
    newton,
    regression,
    resampling,
)
from plumbtree_reference.boosting import Boosting
from plumbtree_reference.pessimistic import estimated_errors
from plumbtree_reference.rules import Penalty, Rules, Sampling
from plumbtree_reference.table import Table
from plumbtree_reference.tree import predict

from ..agreement import boosted, grown
from ..operations import FORMULAS, Codes, Numbers, Rows
from ..strategies import Problem
from .scikit_learn import out_of_bag_of, votes_of

LOSSES: dict[str, losses.Loss] = {
    "squared_error": losses.SquaredError(),
    "absolute_error": losses.AbsoluteError(),
    "quantile": losses.Quantile(0.9),
    "poisson": losses.Poisson(),
    "log_loss": losses.BinomialDeviance(),
    "exponential": losses.Exponential(),
}


def problem_of(rows: Any, targets: Any, weights: Any = None) -> Problem:
    """Lists as an engine takes them. Without rows, the table is one constant column."""
    y = np.array(targets, float)
    X = np.array(rows or [0] * len(y), float).reshape(len(y), -1)
    return Problem(X, {}, y, np.ones(len(y)) if weights is None else np.array(weights, float))


class OnEngine:
    """Every operation that an engine can do."""

    def __init__(self, name: str) -> None:
        self.name, self.engine = name, engine_named(name)

    def _tree(self, problem: Problem, criterion: Any, **limits: Any) -> Tree:
        n_classes = 0 if criterion.endswith("error") else max(int(problem.y.max()) + 1, 2)
        return grown(self.name, problem, Rules(criterion=criterion, n_classes=n_classes, **limits))

    def _impurity(self, targets: Any, criterion: str) -> float:
        return float(self._tree(problem_of(None, targets), criterion).impurity[0])

    def _impurity_left(self, values: Codes, labels: Codes, criterion: str) -> float:
        """A full tree on one column parts its values wherever that changes the impurity."""
        tree = self._tree(problem_of(values, labels), criterion)
        return float(tree.costs[tree.is_leaf].sum()) / len(labels)

    def _round(self, problem: Problem, loss: losses.Loss, scores: Any, **rules: Any) -> list[Tree]:
        start = np.array(scores, float).reshape(len(problem.y), -1)
        plan = Boosting(loss=loss, rules=Rules(**rules))
        with self.engine.training(problem.X, {}) as training:
            return training.booster(problem.y, problem.weights, plan, start).round(0)

    def _newton(self, rows: Any, gradients: Numbers, hessians: Numbers, **penalty: float) -> Tree:
        """Under squared error at F = 0, a row with y = −g/h and weight h has those derivatives."""
        problem = problem_of(rows, -np.divide(gradients, hessians), hessians)
        rules = {"criterion": "newton", "max_depth": 1, "penalty": Penalty(**penalty)}
        return self._round(problem, losses.SquaredError(), [0] * len(hessians), **rules)[0]

    def _predictions(self, tree: Tree, rows: Rows) -> Any:
        return self.engine.predictor([tree]).total(np.array(rows, float))[:, 0]

    def entropy(self, labels: Codes) -> float:
        return self._impurity(labels, "entropy")

    intrinsic_value = entropy

    def joint_entropy(self, values: Codes, labels: Codes) -> float:
        return self.entropy(values) + self.conditional_entropy(values, labels)

    def conditional_entropy(self, values: Codes, labels: Codes) -> float:
        return self._impurity_left(values, labels, "entropy")

    def information_gain(self, values: Codes, labels: Codes) -> float:
        problem = problem_of(values, labels)
        problem.n_levels[0] = max(values) + 1
        return float(self._tree(problem, "entropy", algorithm="id3").gains[0]) / len(labels)

    def gain_ratio(self, values: Codes, labels: Codes) -> float:
        return self.information_gain(values, labels) / self.entropy(values)

    def gini(self, labels: Codes) -> float:
        return self._impurity(labels, "gini")

    def gini_index(self, values: Codes, labels: Codes) -> float:
        return self._impurity_left(values, labels, "gini")

    def misclassification_rate(self, labels: Codes) -> float:
        return self._impurity(labels, "misclassification")

    def squared_error(self, targets: Numbers) -> float:
        return self._impurity(targets, "squared_error") * len(targets)

    def absolute_error(self, targets: Numbers) -> float:
        return self._impurity(targets, "absolute_error") * len(targets)

    def best_split(self, rows: Rows, targets: Numbers, weights: Numbers, criterion: str) -> Any:
        split = self._tree(problem_of(rows, targets, weights), criterion, max_depth=1).split(0)
        return split and (split.feature, split.threshold)

    def regression_tree(self, rows: Rows, targets: Numbers, depth: int, least: int) -> Any:
        problem = problem_of(rows, targets)
        tree = self._tree(problem, "squared_error", max_depth=depth, min_samples_split=least)
        return self._predictions(tree, rows)

    def importances(self, rows: Rows, labels: Codes) -> Any:
        gains = self._tree(problem_of(rows, labels), "gini").gain_by_feature(len(rows[0]))
        return gains / gains.sum()

    def forest_features(self, rows: Rows, labels: Codes, n_trees: int) -> Any:
        problem = problem_of(rows, labels)
        plan = Rules(max_features=1), Sampling(bootstrap=True), 0, range(n_trees)
        with self.engine.training(problem.X, {}) as training:
            return [
                t.feature[~t.is_leaf] for t in training.forest(problem.y, problem.weights, *plan)
            ]

    def learner_weight(self, error: float) -> float:
        wrong, weights = np.array([True, False]), np.array([error, 1 - error])
        return self.engine.adaboost_round(wrong, weights, 2, 1.0)[1]

    def reweight(self, labels: Codes, predictions: Codes, weights: Numbers) -> Any:
        wrong = np.not_equal(labels, predictions)
        return self.engine.adaboost_round(wrong, np.array(weights), 2, 1.0)[3]

    def residual(self, loss: str, y: float, score: float) -> float:
        (tree,) = self._round(problem_of(None, [y]), LOSSES[loss], [score], criterion="newton")
        return float(tree.values[0, 0] * tree.weighted_n_node_samples[0])

    def initial_score(self, loss: str, targets: Numbers) -> float:
        problem = problem_of(None, targets)
        return float(self.engine.initial_scores(LOSSES[loss], problem.y, problem.weights)[0])

    def leaf_value(self, loss: str, targets: Numbers, scores: Numbers) -> float:
        (tree,) = self._round(
            problem_of(None, targets), LOSSES[loss], scores, criterion="squared_error"
        )
        return float(tree.values[0, 0])

    def class_leaves(self, labels: Codes, scores: Rows) -> Any:
        loss = losses.MultinomialDeviance(len(scores[0]))
        trees = self._round(problem_of(None, labels), loss, scores, criterion="squared_error")
        return [tree.values[0, 0] for tree in trees]

    def boosted_scores(
        self, loss: str, rows: Rows, targets: Numbers, n_rounds: int, rate: float, depth: int
    ) -> Any:
        rules = Rules(criterion="squared_error", max_depth=depth)
        plan = Boosting(loss=LOSSES[loss], rules=rules, learning_rate=rate)
        return boosted(self.name, problem_of(rows, targets), plan, n_rounds)[1][-1, :, 0]

    def leaf_weight(self, g: float, h: float, ridge: float, lasso: float) -> float:
        return float(self._newton(None, [g], [h], reg_lambda=ridge, reg_alpha=lasso).values[0, 0])

    def structure_score(self, g: float, h: float, ridge: float) -> float:
        return -float(self._newton(None, [g], [h], reg_lambda=ridge).costs[0])

    def newton_stump(self, rows: Rows, gradients: Numbers, hessians: Numbers, ridge: float) -> Any:
        return self._predictions(self._newton(rows, gradients, hessians, reg_lambda=ridge), rows)


class Accel(OnEngine):
    """The Cython engine, and the estimators where they own the logic."""

    def __init__(self) -> None:
        super().__init__("accel")

    def adaboost(self, labels: Codes, predictions: list[Codes]) -> Any:
        alphas = votes_of(plumbtree.AdaBoostClassifier, labels, predictions).tolist()
        # A model needs a member, so a first learner that ends the boosting stays, with no vote.
        return [] if alphas == [0.0] else alphas

    def out_of_bag(self, rows: Rows, targets: Numbers, n_trees: int) -> Any:
        return out_of_bag_of(plumbtree.RandomForestRegressor, rows, targets, n_trees)


class Reference(OnEngine):
    """The reference, with its formulas called by name."""

    def __init__(self) -> None:
        super().__init__("reference")
        for module in (information, gini, regression, newton, resampling):
            vars(self).update({name: f for name, f in vars(module).items() if name in FORMULAS})
        vars(self).update(learner_weight=adaboost.learner_weight, estimated_errors=estimated_errors)

    def adaboost(self, labels: Codes, predictions: list[Codes]) -> Numbers:
        script = iter(predictions)

        def learn(weights: Numbers) -> adaboost.Classifier:
            answers = next(script)
            return lambda row: answers[int(row[0])]

        rows = [[i] for i in range(len(labels))]
        return [alpha for alpha, _ in adaboost.adaboost(learn, rows, labels, len(predictions))]

    def out_of_bag(self, rows: Rows, targets: Numbers, n_trees: int) -> Any:
        ones, sampling, members = [1.0] * len(rows), Sampling(bootstrap=True), range(n_trees)
        rules = Rules(criterion="squared_error")
        trees = bagging.forest(Table(rows), targets, ones, rules, sampling, 0, members)
        bags = [bagging.draw_rows(ones, sampling, bagging.member_key(0, t)) for t in members]
        error = bagging.out_of_bag_error(trees, bags, rows, targets, lambda f, y: (f[0] - y) ** 2)
        return bags, [[predict(tree, row)[0] for row in rows] for tree in trees], error
