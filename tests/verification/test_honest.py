"""No false alarms, and no more left unverified than the docs say."""

import json

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy import sparse
from scipy.special import softmax
from sklearn import ensemble as sk
from sklearn import tree as sk_tree
from sklearn.base import clone
from sklearn.linear_model import Ridge

import plumbtree as pt

FEW = {"n_estimators": 4, "random_state": 0}
LIGHT = {"n_estimators": 25, "verbose": -1, "n_jobs": 1}
LEVELS = {"categorical_features": [3, 4]}
X_BOOST = {"n_estimators": 15, "n_jobs": 1}

OWN = [
    (pt.DecisionTreeClassifier(), "three"),
    (pt.DecisionTreeClassifier(max_leaf_nodes=6, max_bins=8, class_weight="balanced"), "two"),
    (pt.DecisionTreeClassifier(pruning="post", criterion="entropy", random_state=0), "two"),
    (pt.DecisionTreeRegressor(ccp_alpha=0.02, criterion="absolute_error"), "number"),
    (pt.DecisionTreeRegressor(criterion="poisson", min_impurity_decrease=0.01), "counts"),
    (pt.ID3Classifier(), "three"),
    (pt.C45Classifier(), "three"),
    (pt.C45Classifier(rule="textbook", confidence=None), "two"),
    (pt.RandomForestClassifier(class_weight="balanced_subsample", **FEW), "three"),
    (pt.ExtraTreesRegressor(**FEW), "number"),
    (pt.BaggingClassifier(pt.C45Classifier(), max_features=3, **FEW), "two"),
    (pt.AdaBoostClassifier(**FEW), "three"),
    (pt.AdaBoostClassifier(algorithm="SAMME.R", **FEW), "two"),
    (pt.AdaBoostClassifier(sk_tree.DecisionTreeClassifier(max_depth=1), **FEW), "two"),
    (pt.AdaBoostRegressor(**FEW), "number"),
    (pt.GradientBoostingClassifier(max_depth=2, ccp_alpha=0.002, **FEW), "three"),
    (pt.GradientBoostingRegressor(loss="huber", subsample=0.7, **FEW), "number"),
    (pt.NewtonBoostingClassifier(min_samples_leaf=3, gamma=0.5, subsample=0.8, **FEW), "two"),
    (pt.NewtonBoostingRegressor(min_samples_leaf=3, colsample_bynode=0.5, **FEW), "number"),
    (pt.IsolationForest(**FEW), "two"),
]

PEERS = [
    (sk_tree.DecisionTreeClassifier(random_state=0), "gappy", "three"),
    (sk_tree.DecisionTreeRegressor(max_leaf_nodes=20, random_state=0), "gappy", "number"),
    (sk_tree.DecisionTreeClassifier(random_state=0, **LEVELS), "frame", "two"),
    (sk_tree.DecisionTreeRegressor(criterion="poisson", **LEVELS), "gappy", "counts"),
    (sk.RandomForestRegressor(max_samples=0.5, **FEW), "gappy", "number"),
    (sk.RandomForestRegressor(**LEVELS, **FEW), "frame", "number"),
    (sk.AdaBoostClassifier(sk_tree.DecisionTreeClassifier(max_depth=2, **LEVELS)), "full", "two"),
    (sk.AdaBoostRegressor(sk_tree.DecisionTreeRegressor(**LEVELS), **FEW), "full", "number"),
    (sk.AdaBoostClassifier(learning_rate=0.5, **FEW), "full", "three"),
    (sk.AdaBoostRegressor(loss="square", **FEW), "full", "number"),
    (sk.GradientBoostingClassifier(subsample=0.6, **FEW), "full", "three"),
    (sk.GradientBoostingClassifier(loss="exponential", n_iter_no_change=9, **FEW), "full", "two"),
    (sk.GradientBoostingRegressor(loss="huber", **FEW), "full", "number"),
    (sk.GradientBoostingRegressor(loss="quantile", **FEW), "full", "number"),
    (sk.HistGradientBoostingClassifier(max_iter=5, max_bins=30), "gappy", "three"),
    (sk.HistGradientBoostingRegressor(max_iter=3, early_stopping=True), "gappy", "number"),
    (sk.HistGradientBoostingRegressor(max_iter=3, loss="absolute_error"), "gappy", "number"),
    (xgboost.XGBClassifier(**X_BOOST), "gappy", "three"),
    (xgboost.XGBClassifier(tree_method="exact", **X_BOOST), "gappy", "two"),
    (xgboost.XGBRegressor(reg_alpha=1, gamma=1, max_leaves=7, **X_BOOST), "gappy", "number"),
    (lightgbm.LGBMClassifier(**LIGHT), "gappy", "three"),
    (lightgbm.LGBMClassifier(subsample=0.7, subsample_freq=2, **LIGHT), "gappy", "two"),
    (lightgbm.LGBMRegressor(objective="poisson", num_leaves=5, **LIGHT), "gappy", "counts"),
]

PARTLY_HIDDEN = [
    (sk.RandomForestClassifier(**FEW), "gappy", "three"),
    (sk.ExtraTreesRegressor(**FEW), "gappy", "number"),
    (sk.ExtraTreesClassifier(**LEVELS, **FEW), "frame", "three"),
    (sk_tree.DecisionTreeClassifier(ccp_alpha=0.01, random_state=0), "full", "two"),
    (sk.HistGradientBoostingRegressor(max_iter=9, max_features=0.5), "frame", "number"),
    (xgboost.XGBRegressor(colsample_bynode=0.5, **X_BOOST), "gappy", "number"),
    (xgboost.XGBClassifier(tree_method="approx", **X_BOOST), "gappy", "two"),
    (lightgbm.LGBMRegressor(min_data_per_group=5, **LIGHT), "frame", "number"),
]


def name_of(value):
    return value if isinstance(value, str) else type(value).__name__


def verified(model, X, y, weights=None, **options):
    report = pt.verify(clone(model).fit(X, y, sample_weight=weights), X, y, weights, **options)
    assert report.ok, report
    return report


@pytest.mark.parametrize(("model", "target"), OWN, ids=name_of)
def test_own_models_are_verified_whole_by_both_engines(model, target, data):
    y = getattr(data, target)
    small = data.frame[:50], y[:50], data.weights[:50]
    by_reference = verified(model, *small, engine="reference")
    assert by_reference.checks == verified(model, *small, engine="accel").checks
    assert by_reference.total.unverifiable == by_reference.total.tied == 0
    assert verified(model, data.frame, y, engine="accel").total.unverifiable == 0


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(("model", "form", "target"), PEERS, ids=name_of)
def test_peers_are_verified_whole(model, form, target, is_weighted, data):
    rows = getattr(data, form), getattr(data, target), data.weights if is_weighted else None
    assert verified(model, *rows).total.unverifiable == 0


@pytest.mark.parametrize(("model", "form", "target"), PARTLY_HIDDEN, ids=name_of)
def test_what_is_hidden_is_counted_with_its_reason(model, form, target, data):
    report = verified(model, getattr(data, form), getattr(data, target))
    assert sum(report.unverifiable.values()) == report.total.unverifiable > 0
    assert report.checks["value"].verified > 0 == report.checks["value"].unverifiable


@pytest.mark.parametrize(
    "model",
    [
        sk_tree.DecisionTreeRegressor(max_depth=3),
        xgboost.XGBRegressor(n_estimators=2, max_depth=2, enable_categorical=True),
        lightgbm.LGBMRegressor(n_estimators=2, min_child_samples=5, verbose=-1),
    ],
    ids=name_of,
)
def test_the_reference_judges_peers_as_accel_does(model, data):
    rows = (data.frame if "Decision" not in name_of(model) else data.gappy)[:60], data.number[:60]
    assert verified(model, *rows, engine="reference").checks == verified(model, *rows).checks


def test_boosters_and_sparse_tables(data):
    X, y = sparse.csr_matrix(np.maximum(data.full, 0)), data.two
    for model in (
        xgboost.train({"objective": "binary:logistic"}, xgboost.DMatrix(X, y), 5),
        lightgbm.train({"objective": "binary", "verbose": -1}, lightgbm.Dataset(X, y), 5),
        pt.DecisionTreeClassifier(max_depth=2, max_bins=4).fit(X, y),
    ):
        report = pt.verify(model, X, y)
        assert report.ok, report
        assert report.total.unverifiable == 0


@pytest.mark.filterwarnings("error")
def test_adaboost_on_a_frame_gives_no_warning(data):
    verified(sk.AdaBoostClassifier(**FEW), pd.DataFrame(data.full).add_prefix("x"), data.two)


def test_thin_sparse_columns(data):
    X = sparse.random(len(data.two), 30, density=0.02, format="csr", random_state=0)
    for model in (
        pt.RandomForestClassifier(**FEW),
        pt.NewtonBoostingClassifier(min_samples_leaf=2, **FEW),
    ):
        assert verified(model, X, data.two, engine="accel").checks["split"].verified > 4


def test_best_first_order_counts_the_charge_for_a_subset(data):
    X = data.frame.assign(d=pd.Categorical(np.arange(len(data.two)) % 12))
    y = data.number + X["d"].cat.codes % 2
    verified(pt.NewtonBoostingRegressor(n_estimators=30, min_samples_leaf=3), X, y, engine="accel")


@pytest.mark.parametrize(
    "model",
    [
        # At 0, version 3.5 makes empty leaves, which docs/verify.md lists as its fault.
        xgboost.XGBClassifier(min_child_weight=1e-10, reg_lambda=0, n_estimators=60, n_jobs=1),
        sk.GradientBoostingClassifier(learning_rate=1, random_state=0),
    ],
    ids=name_of,
)
def test_probabilities_that_have_lost_their_digits(model, data):
    verified(model, data.full, data.full[:, 0] + data.number / 9 > 0)


def test_leaves_whose_hessians_are_lost_in_rounding():
    X, y = np.arange(40.0)[:, np.newaxis], np.arange(40) % 20 // 10
    model = sk.GradientBoostingClassifier(learning_rate=20, n_estimators=2, max_depth=2)
    assert verified(model, X, y).checks["value"].unverifiable > 0


@pytest.mark.parametrize(
    ("curvature", "is_known"),
    [
        (lambda p, gradient: 2 * p * (1 - p), True),
        (lambda p, gradient: np.abs(gradient), True),
        (lambda p, gradient: p * (1 - p), False),
    ],
    ids=["up to 3.4", "since 3.5", "neither"],
)
def test_xgboosts_two_hessians_for_many_classes(curvature, is_known, data):
    def derivatives(scores, _):
        p = softmax(scores, axis=1)
        gradient = p - np.eye(3)[data.three]
        return gradient, curvature(p, gradient)

    settings, X = {"objective": "multi:softprob", "num_class": 3, "base_score": 0}, data.full
    model = xgboost.train(settings, xgboost.DMatrix(X, data.three), 4, obj=derivatives)
    assert pt.verify(model, X, data.three).ok == is_known


def test_xgboost_with_and_without_its_floor_on_gains(data):
    X, y, settings, scale = data.full, data.number, {"max_depth": 3, "base_score": 0}, 2.0**-20
    verified(xgboost.XGBRegressor(**X_BOOST), X, y / 1000)
    # Shrunk by hand, so that any version gives the model that 3.5 would grow.
    stored = json.loads(xgboost.train(settings, xgboost.DMatrix(X, y), 1).save_raw("json"))
    tree = stored["learner"]["gradient_booster"]["model"]["trees"][0]
    factors = np.where(np.array(tree["left_children"]) < 0, scale, 1)
    tree["split_conditions"] = (factors * tree["split_conditions"]).tolist()
    tree["loss_changes"] = [gain * scale**2 for gain in tree["loss_changes"]]
    shrunk = xgboost.Booster(model_file=bytearray(json.dumps(stored), "ascii"))
    assert pt.verify(shrunk, X, y * scale, settings=settings).ok


@pytest.mark.parametrize("seed", range(4))
def test_poisson_trees_on_counts_with_zeros(seed):
    rng = np.random.default_rng(seed)
    X, y, weights = rng.integers(0, 30, (500, 2)), rng.poisson(0.7, 500), rng.random(500) + 0.1
    model = sk_tree.DecisionTreeRegressor(criterion="poisson", random_state=0)
    assert verified(model, X, y).total.unverifiable == 0
    assert verified(model, X, y, weights).checks["split"].unverifiable == 0
    verified(model.set_params(categorical_features=[0, 1]), X, y)


def test_a_pruned_leaf_whose_best_split_was_at_a_limit():
    # The best split leaves a child of exactly the least weight, and the next would be pruned.
    X, y = np.arange(8.0)[:, np.newaxis], np.array([9.0, 9, 0, 0, 0, 0, 0, 0])
    settings = {"min_weight_fraction_leaf": 0.25, "ccp_alpha": 10}
    model = sk_tree.DecisionTreeRegressor(**settings | {"min_weight_fraction_leaf": 0.25 + 1e-12})
    report = pt.verify(model.fit(X, y).set_params(**settings), X, y)
    assert (model.get_n_leaves(), report.total.wrong, report.total.unverifiable) == (1, 0, 1)


def test_a_threshold_of_exactly_zero():
    X, y = np.tile([[-1.0], [1.0]], (9, 1)), np.tile([0.0, 1.0], 9)
    verified(xgboost.XGBRegressor(tree_method="exact", **X_BOOST), X, y)


def test_warm_starts_with_new_settings(data):
    X, y = data.frame, data.number
    for model in (
        pt.RandomForestRegressor(2, warm_start=True),
        pt.NewtonBoostingRegressor(n_estimators=2, warm_start=True),
    ):
        model.fit(X, y).set_params(n_estimators=4, max_depth=2, max_bins=9).fit(X, y)
        assert pt.verify(model, X, y, engine="accel").ok


def test_early_stopping_and_other_learners(data):
    X, y = data.full, data.number
    stopped = pt.NewtonBoostingRegressor(n_iter_no_change=2, learning_rate=1.0, random_state=0)
    assert verified(stopped, X, y, engine="accel").checks["members"].unverifiable == 1
    assert verified(pt.BaggingRegressor(Ridge(), 3), X, y).checks["learner"].verified == 3


def test_adaboost_that_ends_by_itself():
    perfect = verified(pt.AdaBoostClassifier(), [[0], [1]], [0, 1])
    stalled = verified(pt.AdaBoostClassifier(), [[0], [0], [0]], [0, 1, 1])
    assert perfect.checks["members"].verified == stalled.checks["members"].verified == 1


def test_a_large_model_is_sampled_and_says_so(data, monkeypatch):
    monkeypatch.setattr("plumbtree.verification.sample.BUDGET", 40_000)
    report = verified(pt.RandomForestRegressor(8, random_state=0), data.frame, data.number)
    assert "The reference judged a sample" in report.notes[0]
    assert "in 5 tree(s)" in report.notes[0]


def test_a_loaded_xgboost_model_needs_its_settings(data, tmp_path):
    X, y, settings = data.full, data.number, {"eta": 0.05, "lambda": 7, "max_depth": 3}
    xgboost.train(settings, xgboost.DMatrix(X, y), 3).save_model(tmp_path / "model.json")
    loaded = xgboost.Booster(model_file=tmp_path / "model.json")
    report = pt.verify(loaded, X, y)
    assert (report.ok, report.total.wrong) == (False, 0)
    assert "settings=" in str(report)
    assert pt.verify(loaded, X, y, settings=settings).ok


@pytest.mark.parametrize("sign", [1, -1])
def test_lightgbm_takes_gaps_as_zero_if_its_sample_for_bins_had_none(sign, data):
    X, y = sign * (np.abs(data.full) + 1), data.number.copy()
    X[:3, :3] = np.where(np.eye(3), np.nan, X[:3, :3])
    y[:3] += 20 * sign
    for lift in 1, -1:
        model = lightgbm.LGBMRegressor(subsample_for_bin=60, min_child_samples=3, **LIGHT)
        assert verified(model, X, lift * y).total.unverifiable == 0


@pytest.mark.parametrize(("n_rows", "sample"), [(20_000, 200_000), (2_000, 100)])
def test_cells_that_lightgbm_loses_by_bundling_columns(n_rows, sample):
    rng = np.random.default_rng(0)
    X = np.eye(6)[rng.integers(0, 6, n_rows)]
    X[7, :2] = 1
    y = X @ np.arange(6) + rng.normal(size=n_rows)
    model = lightgbm.LGBMRegressor(n_estimators=2, subsample_for_bin=sample, verbose=-1)
    assert "hid 1 cell(s)" in verified(model, X, y).notes[1]
    assert len(verified(model.set_params(enable_bundle=False), X, y).notes) == 1


def test_training_that_went_on_from_an_earlier_model(data):
    X, y = data.full, data.number
    for model, earlier in (
        (xgboost.XGBRegressor(**X_BOOST), "xgb_model"),
        (lightgbm.LGBMRegressor(**LIGHT), "init_model"),
    ):
        report = pt.verify(model.fit(X, y, **{earlier: clone(model).fit(X, y)}), X, y)
        assert report.ok, report
        assert report.total.unverifiable == report.checks["members"].unverifiable == 1


@pytest.mark.parametrize("from_average", [True, False])
@pytest.mark.parametrize("target", ["number", "two", "three"])
def test_lightgbm_with_no_split_to_make(target, from_average, data):
    kind = lightgbm.LGBMRegressor if target == "number" else lightgbm.LGBMClassifier
    model = kind(min_split_gain=1e9, boost_from_average=from_average, **LIGHT)
    verified(model, data.full, getattr(data, target))
