"""Whether the parts of a loaded or unpickled model fit together. Each tree has checked itself.

The kernels read through raw pointers, so what they take on trust is established here.
"""

from operator import lt
from typing import Any, get_args

import numpy as np

from plumbtree.estimators.adaboost import AdaBoost
from plumbtree.estimators.averaging import Sampled
from plumbtree.estimators.base import Estimator
from plumbtree.estimators.boosting import Boosted
from plumbtree.estimators.isolation import IsolationForest
from plumbtree.estimators.learners import Learner
from plumbtree.estimators.record import Plan, Population
from plumbtree.inputs.schema import Kind, Schema
from plumbtree_accel.tree import Tree
from plumbtree_reference import losses
from plumbtree_reference.tree import SPREAD

CLASS_CRITERIA = "gini", "entropy", "misclassification"
TWO_CLASS_LOSSES = losses.BinomialDeviance, losses.Exponential


def require(holds: Any, fault: str) -> None:
    """Raise ValueError with the fault, unless the condition holds."""
    if not holds:
        raise ValueError(fault)


def check_model(model: Estimator) -> None:
    """Raise ValueError unless a fitted model is safe to use."""
    schema, record = model.schema_, model.record_
    _check_schema(schema)
    n_classes = _checked_classes(model)
    _check_record(model, n_classes)
    for plan in set(record.plans):
        _check_plan(plan, model, n_classes)
    n_levels = np.zeros(schema.n_features, np.intp)
    n_levels[list(schema.levels)] = list(schema.n_levels.values())
    width = 1 if isinstance(model, Boosted) else n_classes or 1
    for tree, plan in zip(record.trees, record.plans, strict=False):
        _check_tree(tree, plan, n_levels, width)
    for learner in (*record.learners, record.start):
        if isinstance(learner, Learner):
            _check_learner(learner, schema, n_classes)
    if isinstance(model, AdaBoost):
        votes = model.estimator_weights_
        require(_is_vector(votes, "f", len(record.plans)), "The votes do not match the members.")
    if isinstance(model, IsolationForest):
        size, offset = model.max_samples_, model.offset_
        require(0 < size < 2**63 and -1 <= offset <= 0, "The sample size or offset is impossible.")


def _is_vector(array: Any, kind: str, length: int | None = None) -> bool:
    """Whether it is a contiguous vector of native doubles ("f") or of integers ("i")."""
    return (
        isinstance(array, np.ndarray)
        and (array.dtype == np.float64 if kind == "f" else array.dtype.kind == kind)
        and array.ndim == 1
        and array.flags.c_contiguous
        and length in (None, len(array))
    )


def _check_schema(schema: Schema) -> None:
    kinds, names = schema.kinds, schema.names
    require(
        kinds and set(kinds) <= set(get_args(Kind.__value__)), "The columns' kinds are impossible."
    )
    require(names is None or len(names) == len(kinds), "The names do not match the columns.")
    require(names is None or len(set(names)) == len(names), "Two columns have the same name.")
    categories = {j for j, kind in enumerate(kinds) if kind == "category"}
    require(set(schema.levels) == categories, "The levels do not match the columns.")
    for levels in schema.levels.values():
        is_sorted = levels and all(map(lt, levels, levels[1:], strict=False))
        require(is_sorted, "A column's levels are not in order.")


def _checked_classes(model: Estimator) -> int | None:
    classes = vars(model).get("classes_")
    if model._task != "classifier":
        require(classes is None, "Only a classifier has classes.")
        return None
    fits = isinstance(classes, np.ndarray) and classes.ndim == 1 and len(classes)
    require(fits, "The classifier has no classes.")
    return len(model.classes_)


def _check_record(model: Estimator, n_classes: int | None) -> None:
    record = model.record_
    size, scales, start = len(record.plans), record.scales, record.start
    counts = sorted([len(record.trees), len(record.learners)])
    require(size and counts == [0, size], "The plans do not match the members.")
    require(0 <= record.seed < 2**64, "The seed is out of range.")
    if isinstance(model, AdaBoost | Boosted):
        fits: Any = scales and len(scales) == size and np.isfinite(scales).all()
        require(fits, "The scales do not match the members.")
    else:
        require(scales is None, "Only boosting scales its members.")
    if not isinstance(model, AdaBoost | Sampled):
        require(record.trees and record.vote == "soft", "This model's members must be trees.")
        require(isinstance(model, Boosted) or size == 1, "A single tree has several members.")
    require(n_classes or record.vote == "soft", "Only classifiers vote.")
    if isinstance(model, Boosted):
        n_groups = n_classes if n_classes and n_classes > 2 else 1
        fits = isinstance(start, Learner) or _is_vector(start, "f", n_groups)
        require(fits, "The starting scores do not match the classes.")
    else:
        n_groups = 1
        require(start is None, "Only gradient boosting has starting scores.")
    require(record.n_groups == n_groups and size % n_groups == 0, "The rounds are incomplete.")
    factors = record.preparation.class_weight
    if factors is not None:
        fits = n_classes and (factors == "balanced" or len(factors) == n_classes)
        require(fits, "The class weights do not match the classes.")


def _check_plan(plan: Plan, model: Estimator, n_classes: int | None) -> None:
    rules, sampling, n_features = plan.rules, plan.sampling, model.n_features_in_
    require((rules is None) == bool(model.record_.learners), "A plan does not suit its members.")
    if rules:
        by_class = rules.criterion in CLASS_CRITERIA
        fits = by_class == bool(n_classes and not isinstance(model, Boosted))
        fits &= rules.n_classes == n_classes if by_class else rules.algorithm == "cart"
        require(fits, "The criterion does not suit the targets.")
    if isinstance(model, Boosted):
        fits = plan.boosting is not None and _suits(plan.boosting.loss, n_classes or 1)
        require(fits, "The loss does not suit the targets.")
    if isinstance(model, Sampled):
        require(sampling and plan.population, "A member lacks its sample.")
    if sampling and not sampling.bootstrap_features:
        require(0 <= (sampling.n_features or 0) <= n_features, "A sample has too many columns.")
    if plan.population:
        _check_population(plan.population)
        if sampling and not sampling.bootstrap:
            fits = 0 <= (sampling.n_rows or 0) <= plan.population.n_rows
            require(fits, "A sample has too many rows.")


def _suits(loss: losses.Loss, n_outputs: int) -> bool:
    if isinstance(loss, losses.MultinomialDeviance):
        return loss.n_classes == n_outputs > 2
    if isinstance(loss, losses.Custom):
        return n_outputs <= 2
    return n_outputs == (2 if isinstance(loss, TWO_CLASS_LOSSES) else 1)


def _check_population(population: Population) -> None:
    n, rows, weights = population.n_rows, population.rows, population.weights
    fits: Any = n > 0 and (rows is None or _is_vector(rows, "i", n))
    if weights is not None:
        fits = fits and _is_vector(weights, "f", n) and 0 < weights.min() <= weights.max() < np.inf
    require(fits, "The rows that the samples were drawn from are impossible.")


def _check_tree(tree: Tree, plan: Plan, n_levels: Any, width: int) -> None:
    require(isinstance(tree, Tree), "A member is not a tree.")
    require(tree.values.shape[1] == width, "A tree's values do not match the classes.")
    require(plan.spreads or tree.nodes["missing"][0] != SPREAD, "A CART tree spreads rows.")
    inner = ~tree.is_leaf
    features, counts = tree.feature[inner], tree.nodes["n_levels"][inner]
    require(features.max(initial=0) < len(n_levels), "A split's feature is out of range.")
    sizes = n_levels[features]
    require(np.array_equal(counts > 0, sizes > 0), "A split does not suit its column's kind.")
    lasts = (tree.nodes["first_level"][inner] + counts - 1)[counts > 0]
    require((tree.levels[lasts] < sizes[counts > 0]).all(), "A split's level is out of range.")


def _check_learner(learner: Learner, schema: Schema, n_classes: int | None) -> None:
    features, member, width = learner.features, learner.estimator, schema.n_features
    require(learner.n_classes == n_classes, "A member does not match the classes.")
    if features is not None:
        fits: Any = _is_vector(features, "i") and 0 <= features.min() <= features.max() < width
        require(fits, "A member's feature is out of range.")
        width = len(features)
    if isinstance(member, Estimator):
        fits = member.__sklearn_is_fitted__() and member.n_features_in_ == width
        require(fits, "A member does not match the columns.")
        require(
            member._task == ("classifier" if n_classes else "regressor"), "A member's task differs."
        )
        if n_classes:
            codes = member.classes_
            fits = _is_vector(codes, "i") and 0 <= codes.min() <= codes.max() < n_classes
            require(fits, "A member's class is out of range.")
