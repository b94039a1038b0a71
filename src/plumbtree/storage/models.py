"""Between estimators and the records of `layout.py`."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import groupby
from typing import Any

import numpy as np
from msgspec import convert, structs
from numpy.typing import NDArray

import plumbtree
from plumbtree.estimators.base import Estimator
from plumbtree.estimators.learners import Learner
from plumbtree.estimators.record import Plan, Population, Preparation, Record
from plumbtree.inputs.schema import Schema
from plumbtree_accel.tree import NODE, Tree
from plumbtree_reference import losses
from plumbtree_reference.boosting import Boosting
from plumbtree_reference.rules import Penalty, Rules, Sampling

from . import layout
from .checks import check_model, require

FAMILIES = (
    "DecisionTree",
    "Bagging",
    "RandomForest",
    "ExtraTrees",
    "AdaBoost",
    "GradientBoosting",
    "NewtonBoosting",
)
ESTIMATORS = {"ID3Classifier", "C45Classifier", "IsolationForest"} | {
    family + task for family in FAMILIES for task in ("Classifier", "Regressor")
}
"""The only classes that a file can name."""

LOSSES: dict[str, Any] = {
    "squared_error": losses.SquaredError,
    "absolute_error": losses.AbsoluteError,
    "huber": losses.Huber,
    "quantile": losses.Quantile,
    "poisson": losses.Poisson,
    "binomial": losses.BinomialDeviance,
    "exponential": losses.Exponential,
    "multinomial": losses.MultinomialDeviance,
}
NODE_FIELDS = (
    "threshold",
    "feature",
    "first_child",
    "n_children",
    "missing",
    "first_level",
    "n_levels",
)
NODE_ARRAYS = {
    "values": "values",
    "weight": "weighted_n_node_samples",
    "impurity": "impurity",
    "n_rows": "n_node_samples",
}
"""The file's name for each of a tree's other arrays with an entry for each node."""


@dataclass(frozen=True)
class Joined:
    """Arrays that are written as one, with no copy of the whole in memory."""

    parts: Sequence[NDArray[Any]]


def refusal(what: str) -> TypeError:
    """The error for something that only code could restore."""
    return TypeError(
        f"A model file holds data and plumbtree's own estimators, but this model holds {what}. "
        "Use pickle or joblib for it, and load such files only from sources that you trust."
    )


def stored(model: Estimator) -> layout.Model:
    """An estimator, fitted or not, as the file has it."""
    name = type(model).__name__
    if name not in ESTIMATORS or getattr(plumbtree, name) is not type(model):
        raise refusal(f"the subclass {name}")
    fit = _stored_fit(model) if model.__sklearn_is_fitted__() else None
    return layout.Model(name, model.get_params(deep=False), fit)


def restored(contents: dict[str, Any]) -> Estimator:
    """The estimator that a file describes, checked."""
    saved = convert(contents, layout.Model)
    require(saved.estimator in ESTIMATORS, f"There is no estimator {saved.estimator!r}.")
    model: Estimator = getattr(plumbtree, saved.estimator)(**saved.parameters)
    if fit := saved.fit:
        for name in fit.attributes:
            is_free = _is_attribute(name) and not hasattr(type(model), name)
            require(is_free, f"{name!r} is not a fitted attribute.")
        model.__dict__.update(fit.attributes, schema_=_schema(fit), record_=_record(fit))
        model._check_parameters()
        check_model(model)
    return model


def _is_attribute(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_") and name not in ("schema_", "record_")


def _stored_fit(model: Estimator) -> layout.Fit:
    model._check_parameters()  # Loading does, so a file that would not open is never written.
    schema, record = model.schema_, model.record_
    names, gaps = schema.names or [None] * schema.n_features, set(schema.gaps)
    start = record.start
    return layout.Fit(
        columns=[
            layout.Column(name, kind, schema.levels.get(j), j in gaps, schema.units.get(j, ""))
            for j, (name, kind) in enumerate(zip(names, schema.kinds, strict=True))
        ],
        target=schema.target,
        target_unit=schema.target_unit,
        seed=record.seed,
        class_weight=_plain(record.preparation.class_weight),
        validation_fraction=_plain(record.preparation.validation_fraction),
        plans=[_stored_plan(plan, len(list(run))) for plan, run in groupby(record.plans)],
        trees=_stored_trees(record.trees) if record.trees else None,
        members=[_stored_member(learner) for learner in record.learners],
        scales=_plain(record.scales),
        vote=_plain(record.vote),
        n_groups=record.n_groups,
        start=None if isinstance(start, Learner) else start,
        start_member=_stored_member(start) if isinstance(start, Learner) else None,
        attributes={name: value for name, value in vars(model).items() if _is_attribute(name)},
    )


def _plain(setting: Any) -> Any:
    """A setting without NumPy's scalars, which a parameter from a search grid may have left."""
    if isinstance(setting, dict):
        return {name: _plain(value) for name, value in setting.items()}
    return np.asarray(setting).tolist()


def _schema(fit: layout.Fit) -> Schema:
    columns = fit.columns
    names = tuple(column.name for column in columns if column.name is not None)
    return Schema(
        kinds=tuple(column.kind for column in columns),
        names=names or None,
        levels={j: column.levels for j, column in enumerate(columns) if column.levels is not None},
        gaps=tuple(j for j, column in enumerate(columns) if column.had_gaps),
        target=fit.target,
        units={j: column.unit for j, column in enumerate(columns) if column.unit},
        target_unit=fit.target_unit,
    )


def _record(fit: layout.Fit) -> Record:
    trees = _trees(fit.trees) if fit.trees else ()
    n_planned = sum(plan.n_members for plan in fit.plans)
    require(n_planned == len(trees) + len(fit.members), "The plans do not match the members.")
    return Record(
        preparation=Preparation(
            seed=fit.seed,
            class_weight=fit.class_weight,
            validation_fraction=fit.validation_fraction,
        ),
        plans=tuple(plan for run in fit.plans for plan in [_plan(run, fit)] * run.n_members),
        trees=trees,
        learners=tuple(map(_member, fit.members)),
        scales=fit.scales,
        vote=fit.vote,
        n_groups=fit.n_groups,
        start=_member(fit.start_member) if fit.start_member else fit.start,
    )


def _stored_plan(plan: Plan, n_members: int) -> layout.Plan:
    rows = plan.population
    settings = {
        "n_members": n_members,
        "rules": plan.rules and asdict(plan.rules),
        "sampling": plan.sampling and asdict(plan.sampling),
        "boosting": plan.boosting and _stored_boosting(plan.boosting),
        "max_bins": plan.max_bins,
        "ccp_alpha": plan.ccp_alpha,
        "pruning": plan.pruning,
    }
    population = rows and {"n_rows": rows.n_rows, "rows": rows.rows, "weights": rows.weights}
    return convert(_plain(settings) | {"population": population}, layout.Plan)


def _stored_boosting(boosting: Boosting) -> dict[str, Any]:
    loss, names = boosting.loss, {kind: name for name, kind in LOSSES.items()}
    if type(loss) not in names:
        raise refusal("a loss of your own")
    name = names[type(loss)]
    alpha = vars(loss)["alpha"] if name in ("huber", "quantile") else None
    return {"loss": name, "alpha": alpha, "learning_rate": boosting.learning_rate}


def _plan(saved: layout.Plan, fit: layout.Fit) -> Plan:
    rules = sampling = boosting = population = None
    if saved.rules:
        settings = structs.asdict(saved.rules)
        settings["penalty"] = Penalty(**structs.asdict(saved.rules.penalty))
        rules = Rules(**settings)
    if saved.sampling:
        sampling = Sampling(**structs.asdict(saved.sampling))
    if saved.boosting and rules and sampling:
        name, alpha = saved.boosting.loss, saved.boosting.alpha
        arguments = [fit.n_groups] if name == "multinomial" else [] if alpha is None else [alpha]
        boosting = Boosting(
            loss=LOSSES[name](*arguments),
            rules=rules,
            sampling=sampling,
            learning_rate=saved.boosting.learning_rate,
            ccp_alpha=saved.ccp_alpha,
            seed=fit.seed,
        )
    if rows := saved.population:
        population = Population(rows.n_rows, rows.rows, rows.weights)
    return Plan(
        rules=rules,
        sampling=sampling,
        boosting=boosting,
        max_bins=saved.max_bins,
        ccp_alpha=saved.ccp_alpha,
        pruning=saved.pruning,
        population=population,
    )


def _stored_member(learner: Learner) -> layout.Member:
    parts = learner.features, learner.n_classes, learner.by_probability
    return layout.Member(learner.estimator, *parts)


def _member(saved: layout.Member) -> Learner:
    require(isinstance(saved.model, Estimator), "A member is not an estimator.")
    return Learner(saved.model, saved.features, {}, saved.n_classes, saved.by_probability)


def _stored_trees(trees: Sequence[Tree]) -> layout.Trees:
    # Field by field, since like values side by side compress best.
    arrays: dict[str, Any] = {
        name: Joined([tree.nodes[name] for tree in trees]) for name in NODE_FIELDS
    }
    for name, own in (NODE_ARRAYS | {"levels": "levels"}).items():
        arrays[name] = Joined([getattr(tree, own) for tree in trees])
    return layout.Trees(
        node_counts=np.array([tree.node_count for tree in trees], np.int32),
        level_counts=np.array([len(tree.levels) for tree in trees], np.int32),
        **arrays,
    )


def _trees(saved: layout.Trees) -> tuple[Tree, ...]:
    nodes = np.empty(len(saved.feature), NODE)
    for name in NODE_FIELDS:
        column = getattr(saved, name)
        fits = (column.shape, column.dtype) == (nodes.shape, NODE[name])
        require(fits, f"The trees' {name} has the wrong type or shape.")
        nodes[name] = column
    sizes = saved.node_counts
    require(sizes.shape == saved.level_counts.shape and sizes.min() > 0, "A tree has no nodes.")
    parts = {own: _runs(getattr(saved, name), sizes) for name, own in NODE_ARRAYS.items()}
    parts |= {"nodes": _runs(nodes, sizes), "levels": _runs(saved.levels, saved.level_counts)}
    return tuple(
        Tree.checked(**dict(zip(parts, arrays, strict=True)))
        for arrays in zip(*parts.values(), strict=True)
    )


def _runs(array: NDArray[Any], counts: NDArray[Any]) -> Iterator[NDArray[Any]]:
    fits = counts.dtype == np.int32 and counts.ndim == 1 and counts.min() >= 0
    require(fits and counts.sum() == len(array), "The trees' sizes do not match their arrays.")
    return (array[end - n : end] for n, end in zip(counts, counts.cumsum(), strict=True))
