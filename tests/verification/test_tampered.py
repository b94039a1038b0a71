"""Each tampered model is caught, and the first finding names the place."""

import json
import re
from dataclasses import replace

import lightgbm
import numpy as np
import pytest
import xgboost
from sklearn import ensemble as sk
from sklearn import tree as sk_tree
from sklearn.base import clone

import plumbtree as pt

FEW = {"n_estimators": 3, "max_depth": 3, "random_state": 0}
OWN = [
    pt.RandomForestRegressor(**FEW),
    pt.ExtraTreesRegressor(**FEW),
    pt.GradientBoostingRegressor(**FEW),
    pt.NewtonBoostingRegressor(**FEW),
    pt.AdaBoostRegressor(n_estimators=3, random_state=0),
]
SCIKIT = [sk.RandomForestRegressor(max_features=2, **FEW), sk.GradientBoostingRegressor(**FEW)]
BOOSTERS = [
    sk.HistGradientBoostingRegressor(max_iter=3, max_depth=3),
    xgboost.XGBRegressor(**FEW),
    xgboost.XGBRegressor(tree_method="exact", **FEW),
    lightgbm.LGBMRegressor(verbose=-1, **FEW),
]
every_model = pytest.mark.parametrize(
    "model", OWN + SCIKIT + BOOSTERS, ids=lambda m: f"{m.__module__[:5]}.{type(m).__name__}"
)


def tampered(model, field, change):
    """The model with a change to a split or a leaf of tree 1, and that node's number."""
    if hasattr(model, "record_"):
        tree = model.record_.trees[1]
        node = 1 if field == "threshold" else tree.node_count - 1
        array = tree.threshold if field == "threshold" else tree.values
    elif hasattr(model, "estimators_"):
        tree = np.ravel(model.estimators_)[1].tree_
        node = 1 if field == "threshold" else tree.node_count - 1
        array = getattr(tree, field)
    elif hasattr(model, "_predictors"):
        nodes = model._predictors[1][0].nodes
        node = 1 if field == "threshold" else len(nodes) - 1
        array = nodes["num_threshold" if field == "threshold" else field]
    elif hasattr(model, "get_booster"):
        booster = model.get_booster()
        stored, config = json.loads(booster.save_raw("json")), booster.save_config()
        array = stored["learner"]["gradient_booster"]["model"]["trees"][1]["split_conditions"]
        node = 1 if field == "threshold" else len(array) - 1
        array[node] = change(array[node])
        booster.load_model(bytearray(json.dumps(stored), "ascii"))
        booster.load_config(config)
        return model, node
    else:
        head, tail = model.booster_.model_to_string().split("Tree=1\n")
        name = "threshold" if field == "threshold" else "leaf_value"
        tail = re.sub(
            rf"({name}=\S+ )(\S+)", lambda m: f"{m[1]}{change(float(m[2]))}", tail, count=1
        )
        text = re.sub("tree_sizes=.*\n", "", head) + "Tree=1\n" + tail
        return lightgbm.Booster(model_str=text), 1 if field == "threshold" else ~1
    array[node] = change(array[node])
    return model, node


def first_finding(model, X, y, engine="accel"):
    report = pt.verify(model, X, y, engine=engine)
    assert not report.ok
    return report.findings[0]


@every_model
@pytest.mark.parametrize("shift", [1e-5, 0.7, 1e9], ids=["past no row", "past some", "past all"])
def test_a_moved_threshold(model, shift, data):
    X, y = data.full, data.number
    model, node = tampered(clone(model).fit(X, y), "threshold", lambda t: t + shift)
    found = first_finding(model, X, y)
    assert (found.tree, found.node) == (1, node)


@every_model
def test_a_leaf_off_by_a_thousandth(model, data):
    X, y = data.full, data.number
    model, node = tampered(clone(model).fit(X, y), "value", lambda v: v * 1.001)
    found = first_finding(model, X, y)
    assert (found.check, found.tree, found.node) == ("value", 1, node)
    assert found.found / found.expected == pytest.approx(1.001, abs=1e-5)


@every_model
def test_other_training_data(model, data):
    X, y = data.full, data.number
    model = clone(model).fit(X, y)
    assert pt.verify(model, X, y, engine="accel").ok
    assert pt.verify(model, X[1:], y[1:], engine="accel").total.wrong
    assert pt.verify(model, X, y[::-1], engine="accel").total.wrong
    assert pt.verify(model, np.full_like(X, 3.0), y, engine="accel").total.wrong


@pytest.mark.parametrize("engine", [None, "reference"])
@pytest.mark.parametrize("shift", [1e-5, 1e9])
def test_the_reference_catches_it_too(engine, shift, data):
    X, y = data.full[:50], data.number[:50]
    model, node = tampered(clone(OWN[2]).fit(X, y), "threshold", lambda t: t + shift)
    found = first_finding(model, X, y, engine)
    assert (found.tree, found.node) == (1, node)


def test_the_reference_overrules_accel_by_default(data, monkeypatch):
    X, y = data.full[:50], data.two[:50]
    model = pt.DecisionTreeClassifier().fit(X, y)
    monkeypatch.setattr("plumbtree_reference.criteria.gini", lambda labels, weights: 0.125)
    assert pt.verify(model, X, y, engine="accel").ok
    assert first_finding(model, X, y, None).expected == 0.125


@pytest.mark.parametrize(
    ("kind", "factor", "words"),
    [(pt.AdaBoostClassifier, 2, "without the factor ½"), (sk.AdaBoostClassifier, 0.5, "further")],
)
def test_a_wrong_alpha_and_the_convention_behind_it(kind, factor, words, data):
    model = kind(n_estimators=4).fit(data.full, data.two)
    model.estimator_weights_[2] *= factor
    found = first_finding(model, data.full, data.two)
    assert (found.check, found.tree) == ("alpha", 2)
    assert words in found.convention


def test_a_wrong_vote(data):
    model = pt.AdaBoostClassifier(n_estimators=2).fit(data.full, data.two)
    model.record_ = replace(model.record_, scales=(model.record_.scales[0], 1.0))
    found = first_finding(model, data.full, data.two)
    assert (found.check, found.tree) == ("vote", 1)


@pytest.mark.parametrize("model", OWN, ids=lambda model: type(model).__name__)
@pytest.mark.parametrize(("dropped", "place"), [(1, 1), (2, None)])
def test_a_dropped_tree(model, dropped, place, data):
    model = clone(model).fit(data.full, data.number)
    parts = {name: getattr(model.record_, name) for name in ("trees", "plans", "scales")}
    kept = {name: part and part[:dropped] + part[dropped + 1 :] for name, part in parts.items()}
    model.record_ = replace(model.record_, **kept)
    assert first_finding(model, data.full, data.number).tree == place


def test_a_tree_dropped_from_a_peer(data):
    X, y = data.full, data.number
    forest, boosted = (clone(model).fit(X, y) for model in SCIKIT)
    del forest.estimators_[1]
    boosted.estimators_ = boosted.estimators_[::2]
    assert first_finding(forest, X, y).check == "members"
    assert first_finding(boosted, X, y).tree == 1
    assert first_finding(xgboost.train({}, xgboost.DMatrix(X, y), 4)[::2], X, y).tree == 1
    head, _, last = re.split("Tree=[12]\n", clone(BOOSTERS[3]).fit(X, y).booster_.model_to_string())
    text = re.sub("tree_sizes=.*\n", "", head) + "Tree=1\n" + last
    assert first_finding(lightgbm.Booster(model_str=text), X, y).tree == 1


@pytest.mark.parametrize(
    ("grown", "claimed", "check"),
    [
        ({"max_depth": 2}, {"max_depth": 3}, "stop"),
        ({"max_depth": 3}, {"max_depth": 2}, "limits"),
        ({"max_depth": 3}, {"max_leaf_nodes": 8, "max_depth": None}, "stop"),
        ({"max_depth": 3, "min_samples_leaf": 90}, {"min_samples_leaf": 1}, "split"),
    ],
)
def test_a_consistent_tree_grown_under_other_rules(grown, claimed, check, data):
    X, y = data.full, data.counts
    peer = sk_tree.DecisionTreeRegressor(**grown).fit(X, y).set_params(**claimed)
    own = pt.DecisionTreeRegressor(**grown).fit(X, y)
    plan = own.record_.plan
    own.record_ = replace(own.record_, plans=(replace(plan, rules=replace(plan.rules, **claimed)),))
    for model in peer, own:
        checks = pt.verify(model, X, y, engine="accel").checks
        assert checks[check].wrong > 0 == checks["value"].wrong


@pytest.mark.parametrize("left", [0b0001, 0b0000, 0b1111], ids=["a level moved", "none", "all"])
def test_another_subset_of_levels_in_scikit_learns_tree(left):
    X, y = np.arange(40.0)[:, np.newaxis] % 4, np.arange(40) % 2
    model = sk_tree.DecisionTreeRegressor(categorical_features=[0]).fit(X, y)
    assert pt.verify(model, X, y).ok
    model.tree_._left_cat_bitset[0, 0] = left
    report = pt.verify(model, X, y)
    assert (report.findings[0].node, report.ok) == (0, False)
    assert report.checks["split" if left == 1 else "limits"].wrong == 1


def test_lightgbm_is_not_excused_a_worse_split(data):
    X, y = data.full, data.counts
    model = lightgbm.LGBMRegressor(min_child_samples=80, verbose=-1, **FEW).fit(X, y)
    text = model.booster_.model_to_string().replace("data_in_leaf: 80", "data_in_leaf: 5")
    checks = pt.verify(lightgbm.Booster(model_str=text), X, y).checks
    assert checks["split"].wrong > 0 == checks["value"].wrong


def test_pruning_that_went_too_far(data):
    X, y = data.frame, data.three
    model, other = (pt.C45Classifier(confidence=c).fit(X, y) for c in (0.25, 0.01))
    model.record_ = replace(model.record_, trees=other.record_.trees)
    assert first_finding(model, X, y).check == "pruning"


@pytest.mark.parametrize("field", ["feature", "first_child", "n_children", "missing", "n_levels"])
def test_a_damaged_tree_is_never_followed(field, data):
    model = pt.DecisionTreeRegressor(max_depth=2).fit(data.frame, data.number)
    model.tree_.nodes[field][0] = 10**6
    assert first_finding(model, data.frame, data.number).check == "structure"


def test_a_level_that_histogram_boosting_stores_wrongly_is_reported():
    lone = np.tile([0, 0, np.nan, np.nan], 40)
    other = np.tile([0, 1, 0, 1], 40)
    for sign in 1, -1:
        X, y = np.column_stack([other, lone]), sign * 10 * other + np.isnan(lone)
        settings = {"max_iter": 1, "learning_rate": 1, "categorical_features": [0, 1]}
        model = sk.HistGradientBoostingRegressor(**settings).fit(X, y)
        assert pt.verify(model, X, y).ok == np.allclose(model.predict(X), y)


@pytest.mark.parametrize("model", BOOSTERS, ids=lambda model: type(model).__name__)
def test_a_thousandth_of_a_leaf_whose_terms_all_but_cancel(model):
    X = np.repeat([[0.0], [1.0], [2.0], [3.0]], 40, axis=0)
    y = np.repeat([-3.0, 1, 1, 1], 40) + np.tile([-200, 200], 80) * (X[:, 0] > 0)
    y += np.repeat([0, 0.5, -1.5, 1], 40)
    model = clone(model).fit(X, y)
    assert pt.verify(model, X, y).ok
    model, node = tampered(model, "value", lambda v: v * 1.001)
    found = first_finding(model, X, y)
    assert (found.check, found.tree, found.node) == ("value", 1, node)
