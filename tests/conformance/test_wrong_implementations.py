"""Each misprint that changes a result, and each common slip, breaks a law."""

from dataclasses import replace
from math import exp, log
from types import SimpleNamespace

import numpy as np
import pytest

from plumbtree_conformance.adapters import implementation_named
from plumbtree_conformance.definitions import answers, best_cuts, cost_of, newton_leaf
from plumbtree_conformance.suite import laws
from plumbtree_reference.regression import root_squared_error

R = implementation_named("reference")


def shares(y):
    return np.unique(y, return_counts=True)[1] / len(y)


def update(factor):
    def reweight(labels, predictions, weights):
        y, h, w = 2 * np.array(labels) - 1, 2 * np.array(predictions) - 1, np.array(weights)
        new = w * factor(R.learner_weight(w[y != h].sum()), y, h)
        return new / new.sum()

    return reweight


def importances(impurity):
    def shares_of(rows, labels):
        falls, held = np.zeros(2), range(len(rows))
        root = best_cuts(rows, held, cost_of("gini", labels))[0]
        below = [c for side in root[2:4] for c in best_cuts(rows, side, cost_of("gini", labels))]
        for cut in [root, *below]:
            parts = (cut.left + cut.right, cut.left, cut.right)
            whole, left, right = (impurity([labels[i] for i in part]) for part in parts)
            falls[cut.feature] += whole - left - right
        return falls / (falls.sum() or 1)

    return shares_of


def split_by(cost):
    def best_split(rows, y, weights, criterion):
        cuts = best_cuts(rows, range(len(y)), lambda held: cost([y[i] for i in held]))
        return cuts[0][:2]

    return best_split


def over_all_rows(rows, y, n_trees):
    bags, predictions, error = R.out_of_bag(rows, y, n_trees)
    return bags, predictions, error * (np.array(bags) == 0).any(axis=0).mean()


def boosted_by_gini(loss, rows, y, n_rounds, rate, depth):
    scores = np.full(len(y), R.initial_score(loss, y))
    cuts = best_cuts(rows, range(len(y)), cost_of("gini", y))
    leaves = cuts[0][2:4] if cuts else [range(len(y))]
    for _ in range(n_rounds):
        steps = answers(leaves, lambda held: newton_leaf(loss, np.take(y, held), scores[held]))
        scores[:] += rate * np.array(steps)
    return scores


def wrong(name, operation, function, law=""):
    return pytest.param(operation, function, law, id=name)


MISPRINTS = [
    wrong("Gini as 1 - sum p(1-p)", "gini", lambda y: 1 - R.gini(y)),
    wrong("Gini over k' >= k", "gini", lambda y: np.triu(np.outer(shares(y), shares(y))).sum()),
    wrong("Gini index as a gain", "best_split", split_by(lambda y: -len(y) * R.gini(y)), "gini"),
    wrong("root sum of squares as variance", "squared_error", lambda y: root_squared_error([y])),
    wrong(
        "a node of 5 stops at 3",
        "regression_tree",
        lambda X, y, d, m: R.regression_tree(X, y, d, 2 * m),
        "min_samples",
    ),
    wrong(
        "an ID column gains 1",
        "information_gain",
        lambda x, y: 1 if len(set(x)) == len(x) else R.information_gain(x, y),
        "ID",
    ),
    wrong("importance by 1 - sum p", "importances", importances(lambda y: 0.0)),
    wrong("importance unweighted", "importances", importances(R.gini)),
    wrong(
        "trains on the one row", "leave_one_out", lambda n: [f[::-1] for f in R.leave_one_out(n)]
    ),
    wrong("out-of-bag over all rows", "out_of_bag", over_all_rows),
    wrong(
        "features drawn for each tree",
        "forest_features",
        lambda *a: [t[:1] for t in R.forest_features(*a)],
    ),
    wrong("update without y", "reweight", update(lambda a, y, h: np.exp(-a * h))),
    wrong("exponential factored", "reweight", update(lambda a, y, h: exp(a) * np.exp(y * h))),
    wrong(
        "goes on at one half", "adaboost", lambda y, h: R.adaboost(y, h) or [0.0] * len(h), "stops"
    ),
    wrong(
        "perfect learner outvoted",
        "adaboost",
        lambda y, h: [0.5 if a > 99 else a for a in R.adaboost(y, h)],
        "perfect",
    ),
    wrong("gradient for residual", "residual", lambda *a: -R.residual(*a), "absolute"),
    wrong(
        "no F_0", "boosted_scores", lambda *a: R.boosted_scores(*a) - R.initial_score(a[0], a[2])
    ),
    wrong("GBDT splits by Gini", "boosted_scores", boosted_by_gini, "log_loss"),
]
SLIPS = [
    wrong("nats", "entropy", lambda y: R.entropy(y) * log(2)),
    wrong("columns independent", "joint_entropy", lambda x, y: R.entropy(x) + R.entropy(y)),
    wrong("condition reversed", "conditional_entropy", lambda x, y: R.conditional_entropy(y, x)),
    wrong(
        "over the labels' entropy",
        "gain_ratio",
        lambda x, y: R.information_gain(x, y) / (R.entropy(y) or 1),
    ),
    wrong("one-pass variance", "squared_error", lambda y: np.dot(y, y) - sum(y) ** 2 / len(y)),
    wrong("mean for median", "absolute_error", lambda y: np.abs(y - np.mean(y)).sum()),
    wrong(
        "weights ignored", "best_split", lambda X, y, w, c: R.best_split(X, y, None, c), "weight"
    ),
    wrong(
        "float32",
        "best_split",
        lambda X, *a: R.best_split(np.float32(X).tolist(), *a),
        "timestamps",
    ),
    wrong(
        "one level too deep",
        "regression_tree",
        lambda X, y, d, m: R.regression_tree(X, y, d + 1, m),
    ),
    wrong("CF 0.1", "estimated_errors", lambda n, e: R.estimated_errors(n, e, 0.1)),
    wrong("alpha without the half", "learner_weight", lambda e: log((1 - e) / e)),
    wrong("F_0 always the mean", "initial_score", lambda loss, y: np.mean(y)),
    wrong("leaf as mean miss", "leaf_value", lambda loss, y, f: np.mean(y) - np.mean(f)),
    wrong("no (K-1)/K", "class_leaves", lambda *a: 1.5 * np.array(R.class_leaves(*a))),
    wrong("no L1", "leaf_weight", lambda g, h, ridge, lasso: -g / (h + ridge)),
    wrong("lambda ignored", "newton_stump", lambda X, g, h, ridge: R.newton_stump(X, g, h, 0.0)),
]


@pytest.mark.parametrize(("operation", "function", "law"), MISPRINTS + SLIPS)
def test_a_law_catches_it(operation, function, law):
    mistaken = SimpleNamespace(**{operation: function})
    # "failed" is a wrong answer. A crash would show only that this file has a mistake.
    named = (replace(check, shrink=False) for check in laws() if law in check.name)
    assert "failed" in (check.run(mistaken).status for check in named)
