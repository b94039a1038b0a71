"""The rows that each member of a bagged model drew, and what the rows it left out can tell."""

import warnings
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from plumbtree.engines import Engine, Predictor
from plumbtree.inputs.dataset import Dataset
from plumbtree.inputs.sources import column_of, with_sparse_columns
from plumbtree_accel.arrays import Floats, Indices, Matrix
from plumbtree_reference.bagging import member_key
from plumbtree_reference.draws import Purpose, derive

from .record import Population, Record
from .voting import member_predictor, votes_of

TREES_COMPARED = 5


def population_of(data: Dataset) -> Population:
    """What must be kept of the training rows to draw their bags again."""
    return Population(data.n_rows, data.rows, None if (data.weights == 1).all() else data.weights)


def bag_of(engine: Engine, record: Record, index: int) -> Floats:
    """Each training row's weight in one member's sample."""
    plan = record.plans[index]
    assert plan.population
    assert plan.sampling
    n_rows, weights = plan.population.n_rows, plan.population.weights
    key = member_key(record.seed, index)
    return engine.draw_rows(np.ones(n_rows) if weights is None else weights, plan.sampling, key)


def drawn_rows(engine: Engine, record: Record) -> Iterator[Indices]:
    """For each member, the caller's rows that it drew, each as often as it came."""
    for index, plan in enumerate(record.plans):
        assert plan.population
        assert plan.sampling
        bag = bag_of(engine, record, index)
        counts = bag if plan.sampling.bootstrap else bag > 0
        rows = np.arange(len(bag)) if plan.population.rows is None else plan.population.rows
        yield np.repeat(rows, counts.astype(np.intp))


def drawn_features(engine: Engine, record: Record, n_features: int) -> Iterator[Indices]:
    """For each member, the columns that it drew."""
    for index, plan in enumerate(record.plans):
        assert plan.sampling
        yield engine.draw_features(n_features, plan.sampling, member_key(record.seed, index))


def out_of_bag_outputs(engine: Engine, record: Record, data: Dataset, threads: int) -> Floats:
    """Each row's mean vote among the members that left it out; NaN if none did."""
    totals, counts = np.zeros((data.n_rows, data.n_outputs)), np.zeros((data.n_rows, 1))
    for _, member, rows in _left_out(engine, record, data):
        totals[rows] += votes_of(engine, member.total(data.X, None, rows, threads), record.vote)
        counts[rows] += 1
    if uncovered := np.count_nonzero(counts == 0):
        warnings.warn(
            f"{uncovered} of {data.n_rows} rows were in every bag. Their out-of-bag predictions "
            "are NaN, and the score covers the others. More estimators would cover them.",
            stacklevel=2,
        )
    return totals / np.where(counts, counts, np.nan)


def permutation_importances(engine: Engine, record: Record, data: Dataset, threads: int) -> Floats:
    """`bagging.permutation_importance` of every column, by wrong classes or squared error."""

    def error(member: Predictor, X: Matrix, targets: Floats) -> float:
        outputs = member.total(X, threads=threads)
        if data.classes is None:
            return float(np.mean((outputs[:, 0] - targets) ** 2))
        return float(np.mean(engine.winners(outputs) != targets))

    _require_same_rows(engine, record, data)
    rises, n_features = [], data.schema.n_features
    for index, member, rows in _left_out(engine, record, data):
        X, targets, key = data.X[rows], data.targets[rows], member_key(record.seed, index)
        before, rise = error(member, X, targets), np.zeros(n_features)
        used = np.unique(record.trees[index].feature) if record.trees else np.arange(n_features)
        for feature in used[used >= 0].tolist():
            donors = engine.shuffled(np.arange(len(rows)), derive(key, Purpose.SHUFFLE, feature))
            column = column_of(X, feature).copy()
            if sparse.issparse(X):
                after = error(member, with_sparse_columns(X, {feature: column[donors]}), targets)
            else:
                X[:, feature] = column[donors]
                after = error(member, X, targets)
                X[:, feature] = column
            rise[feature] = after - before
        rises.append(rise)
    if not rises:
        raise ValueError("No member left any row out of its bag. Fit with bootstrap=True.")
    importances: Floats = np.mean(rises, axis=0)
    return importances


def _require_same_rows(engine: Engine, record: Record, data: Dataset) -> None:
    """Bags are drawn by position, so each must fill its tree's leaves as it did in the fit."""
    for index, tree in enumerate(record.trees[:TREES_COMPARED]):
        bag = bag_of(engine, record, index)
        if len(bag) == data.n_rows and not tree.spreads:
            sizes = np.bincount(engine.apply(tree, data.X)[bag > 0], minlength=tree.node_count)
            if (sizes != tree.n_node_samples)[tree.is_leaf].any():
                raise ValueError(
                    "Out-of-bag figures need the training rows, in the order that fit was given. "
                    f"These are not the rows that member {index} grew on."
                )


def _left_out(
    engine: Engine, record: Record, data: Dataset
) -> Iterator[tuple[int, Predictor, Indices]]:
    """Each member that left some rows out, with those rows."""
    for index in range(len(record.plans)):
        bag = bag_of(engine, record, index)
        if len(bag) != data.n_rows:
            raise ValueError(
                f"Out-of-bag figures need the training rows: member {index} drew from {len(bag)} "
                f"rows of positive weight, but these data have {data.n_rows}."
            )
        if len(rows := np.flatnonzero(bag == 0)):
            yield index, member_predictor(engine, record, index), rows
