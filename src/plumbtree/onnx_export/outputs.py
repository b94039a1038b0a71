"""From the trees' sums to what `predict` and its kin return."""

from collections.abc import Sequence
from functools import reduce
from math import log

import numpy as np
from onnx import ModelProto, TensorProto

from plumbtree.estimators.adaboost import AdaBoostClassifier, AdaBoostRegressor
from plumbtree.estimators.base import Estimator
from plumbtree.estimators.boosting import Boosted
from plumbtree.estimators.isolation import IsolationForest
from plumbtree.estimators.learners import Learner
from plumbtree.estimators.voting import votes_of
from plumbtree_reference import losses
from plumbtree_reference.adaboost import LEAST_PROBABILITY
from plumbtree_reference.isolation import average_path_length
from plumbtree_reference.ties import TIE

from .columns import encoded
from .graph import Graph, refusal
from .trees import binary_sum, spreading_tree


def exported(model: Estimator) -> ModelProto:
    """The whole graph, from raw columns to answers."""
    if not isinstance(model, Estimator):
        raise TypeError(f"to_onnx takes a plumbtree estimator, not a {type(model).__name__}.")
    record, graph = model._record, Graph()
    if record.learners or isinstance(record.start, Learner):
        raise refusal("it holds estimators that were fitted on their own, not only trees")
    X = encoded(graph, model.schema_)
    if isinstance(model, AdaBoostRegressor):
        graph.output("prediction", _weighted_median(graph, X, model), np.float64)
    elif isinstance(model, IsolationForest):
        _outliers(graph, _total(graph, X, model), model)
    elif model._task == "classifier":
        _classes(graph, _total(graph, X, model), model)
    else:
        numbers = graph("Squeeze", _response(graph, _total(graph, X, model), model), [1])
        graph.output("prediction", numbers, np.float64)
    return graph.model(type(model).__name__)


def _total(graph: Graph, X: str, model: Estimator) -> str:
    """start + Σ_t scale_t · vote(member t), rows by outputs."""
    record = model.record_
    scales, width = record.scales or [1.0] * len(record.trees), record.trees[0].values.shape[1]
    terms, binary, targets = [], [], []
    for t, (tree, plan, scale) in enumerate(zip(record.trees, record.plans, scales, strict=True)):
        if plan.spreads:
            votes = _votes(graph, spreading_tree(graph, X, tree), record.vote, width)
            terms.append(graph("Mul", votes, float(scale)))
        else:
            values = scale * votes_of(model._engine, tree.values, record.vote)
            binary.append(tree.with_values(values))
            targets.append(t % record.n_groups * width)
    if binary:
        terms.append(binary_sum(graph, X, binary, targets, record.n_groups * width))
    total = reduce(lambda a, b: graph("Add", a, b), terms)
    return total if record.start is None else graph("Add", total, record.start)


def _votes(graph: Graph, outputs: str, vote: str, width: int) -> str:
    if vote == "hard":
        is_best = graph("Equal", _winners(graph, outputs, keepdims=1), np.arange(width))
        return graph("Where", is_best, 1.0, 0.0)
    if vote == "real":
        logs = graph("Log", graph("Max", outputs, LEAST_PROBABILITY))
        return graph("Mul", graph("Sub", logs, graph("ReduceMean", logs, [1])), 0.5)
    return outputs


def _winners(graph: Graph, scores: str, keepdims: int = 0) -> str:
    """The first score in each row that ties with the highest."""
    best = graph("ReduceMax", scores, [1])
    floor = graph("Sub", best, graph("Mul", graph("Abs", best), TIE))
    return _first(graph, graph("GreaterOrEqual", scores, floor), keepdims)


def _first(graph: Graph, flags: str, keepdims: int) -> str:
    return graph("ArgMax", graph("Cast", flags, to=TensorProto.INT32), axis=1, keepdims=keepdims)


def _response(graph: Graph, total: str, model: Estimator) -> str:
    """The probabilities, or the numbers."""
    if isinstance(model, AdaBoostClassifier):
        return graph("Softmax", graph("Mul", total, 2.0), axis=1)
    if not isinstance(model, Boosted):
        return graph("Div", total, float(len(model.record_.trees)))
    if isinstance(model._loss, losses.Poisson):
        return graph("Exp", graph("Min", total, losses.LARGEST_EXPONENT))
    if model._task == "regressor":
        return total
    if len(model.classes_) == 2:
        # The Sigmoid operator is approximate in some runtimes.
        total = graph(
            "Mul", total, [0.0, 2.0 if isinstance(model._loss, losses.Exponential) else 1]
        )
    return graph("Softmax", total, axis=1)


def _classes(graph: Graph, total: str, model: Estimator) -> None:
    classes, probabilities = model.classes_, _response(graph, total, model)
    if classes.dtype.kind in "Mm":
        raise refusal("its classes are dates or durations. Turn them into text")
    if classes.dtype.kind in "OUT":
        if not all(isinstance(label, str) for label in classes):
            raise refusal("its classes are neither text nor numbers")
        classes = classes.astype(object)
    best = _winners(graph, total if isinstance(model, AdaBoostClassifier) else probabilities)
    graph.output("label", graph("Gather", classes, best), classes.dtype)
    graph.output("probabilities", probabilities, np.float64, len(classes))


def _outliers(graph: Graph, total: str, model: IsolationForest) -> None:
    usual = len(model) * average_path_length(model.max_samples_)
    lengths = graph("Squeeze", total, [1])
    # With one row to a tree there is no usual length, and every score is ½.
    ratios = graph("Div", lengths, usual) if usual else graph("Pow", lengths, 0.0)
    scores = graph("Neg", graph("Exp", graph("Mul", ratios, -log(2))))
    is_outlier = graph("Less", graph("Sub", scores, model.offset_), -TIE * abs(model.offset_))
    graph.output("label", graph("Where", is_outlier, -1, 1), np.int64)
    graph.output("score", scores, np.float64)


def _weighted_median(graph: Graph, X: str, model: AdaBoostRegressor) -> str:
    trees = model.record_.trees
    votes: Sequence[float] = model.record_.scales or ()
    n = len(trees)
    each = binary_sum(graph, X, trees, range(n), n)
    ascending, order = graph.several(2, "TopK", each, [n], axis=1, largest=0)
    reached = graph("CumSum", graph("Gather", np.array(votes), order), 1)
    is_past = graph("GreaterOrEqual", reached, 0.5 * sum(votes) * (1 - TIE))
    middle = graph("GatherElements", ascending, _first(graph, is_past, keepdims=1), axis=1)
    return graph("Squeeze", middle, [1])
