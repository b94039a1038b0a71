"""Exported graphs, run in onnxruntime against the model's own answers."""

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge

import plumbtree as pt

NAMES = [name for name in pt.__all__ if hasattr(getattr(pt, name), "fit")]
SHALLOW = pt.DecisionTreeClassifier(max_depth=2)
CASES = [(name, {}) for name in NAMES] + [
    ("RandomForestClassifier", {"voting": "hard"}),
    ("BaggingClassifier", {"estimator": pt.ID3Classifier()}),
    ("BaggingClassifier", {"estimator": pt.C45Classifier(), "voting": "hard"}),
    ("AdaBoostClassifier", {"estimator": SHALLOW, "algorithm": "SAMME.R"}),
    ("AdaBoostClassifier", {"estimator": pt.C45Classifier(), "algorithm": "SAMME.R"}),
    ("AdaBoostClassifier", {"estimator": pt.DecisionTreeClassifier()}),
    ("AdaBoostRegressor", {"estimator": pt.DecisionTreeRegressor()}),
    ("NewtonBoostingRegressor", {"loss": "poisson"}),
    ("DecisionTreeRegressor", {"min_samples_split": 1000}),
    ("DecisionTreeRegressor", {"categorical_features": ["count"]}),
    ("IsolationForest", {"contamination": 0.2}),
    ("IsolationForest", {"max_samples": 1}),
]


def table(n, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "size": np.where(rng.random(n) < 0.2, np.nan, rng.normal(size=n).round(1)),
            "label": rng.choice(["it's", "<b>", 'a"b', "50%_$", "好瓜", "None", None], n),
            "count": rng.integers(0, 6, n),
            "ripe": rng.choice([True, False, None], n),
            "moment": pd.to_datetime(1_700_000_000 + rng.integers(0, 30, n), unit="s"),
            "code": rng.choice([f"c{i}" for i in range(80)], n),
        }
    )


def fitted(name, parameters, n_classes=3):
    kind, X = getattr(pt, name), table(200, 0)
    small = {"n_estimators": 4} if "n_estimators" in kind.parameters else {}
    model = kind(random_state=0, **small | parameters)
    y = X["size"].fillna(2).abs() + X["count"] * X["label"].isin(["好瓜", "None"])
    y += X["moment"].dt.second / 10 + X["ripe"].isna() + np.random.default_rng(1).random(len(X))
    if not is_regressor(model):
        y = pd.qcut(y, n_classes, labels=["low", "mid", "高"][:n_classes])
    return model.fit(X, y)


def inputs_of(frame):
    frame = frame.assign(moment=(frame["moment"] - pd.Timestamp(0)).dt.total_seconds())
    return {
        name: column.fillna("").to_numpy(object)
        if name in ("label", "code")
        else column.astype(float).to_numpy()
        for name, column in frame.items()
    }


def run(model, inputs):
    graph = pt.to_onnx(model)
    onnx.checker.check_model(graph, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(graph.SerializeToString(), options).run(None, inputs)


def assert_agrees(model, X, inputs):
    first, *rest = run(model, inputs)
    if is_regressor(model):
        assert_allclose(first, model.predict(X), rtol=1e-12, strict=True)
    else:
        assert_array_equal(first, model.predict(X))
        fine = model.predict_proba if hasattr(model, "predict_proba") else model.score_samples
        assert_allclose(rest[0], fine(X), rtol=1e-12, strict=True)


@pytest.fixture(scope="module")
def rows():
    new = table(300, 2)
    new.loc[0, "label"], new.loc[1, "size"], new.loc[2, "size"] = "new", np.inf, -np.inf
    new.loc[3, "count"], new.loc[4, "moment"] = 17, pd.NaT
    return pd.concat([new, table(200, 0)])


@pytest.mark.parametrize(("name", "parameters"), CASES)
def test_gaps_and_categories_are_routed_as_in_predict(name, parameters, rows):
    assert_agrees(fitted(name, parameters), rows, inputs_of(rows))


@pytest.mark.parametrize("n_classes", [1, 2])
@pytest.mark.parametrize("name", [name for name in NAMES if name.endswith("Classifier")])
def test_one_and_two_classes(name, n_classes, rows):
    assert_agrees(fitted(name, {}, n_classes), rows, inputs_of(rows))


def test_the_exponential_loss_on_one_row(rows):
    model = fitted("GradientBoostingClassifier", {"loss": "exponential"}, 2)
    assert_agrees(model, rows[:1], inputs_of(rows[:1]))


@pytest.mark.parametrize("kind", [pt.DecisionTreeClassifier, pt.ID3Classifier])
@pytest.mark.parametrize(
    "pair",
    [(1.0, np.nextafter(1, 2)), (1e-9, 5e-9), (1e308, 1.7e308), (0, np.inf), (-np.inf, 0)],
)
def test_thresholds_keep_every_bit(kind, pair):
    X = np.array(pair)[:, None]
    assert run(kind().fit(X, [0, 1]), {"X": X})[0].tolist() == [0, 1]


def test_missing_against_present():
    model = pt.DecisionTreeClassifier().fit([[3], [np.nan]], [0, 1])
    assert run(model, {"X": np.array([[3], [np.inf], [np.nan]])})[0].tolist() == [0, 0, 1]


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint64, np.float32, "U1"])
def test_labels_keep_their_type(dtype):
    X, y = np.eye(2), np.array([0, 1]).astype(dtype)
    labels, _ = run(pt.DecisionTreeClassifier().fit(X, y), {"X": X})
    assert [(type(x), x) for x in labels.tolist()] == [(type(x), x) for x in y.tolist()]


def test_deep_trees_over_many_levels():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2000, (5000, 3)).astype(float)
    model = pt.ExtraTreesRegressor(n_estimators=2, categorical_features=[0, 1], random_state=0)
    model.fit(X[:4000], rng.random(4000))
    assert_agrees(model, X, {f"x{j}": X[:, j].copy() for j in range(3)})


def test_depth_up_to_the_limit():
    X = np.arange(10_002.0)[:, None]
    y = np.arange(len(X)) % 2
    assert_agrees(pt.DecisionTreeRegressor().fit(X[1:], y[1:]), X[::99], {"X": X[::99].copy()})
    with pytest.raises(ValueError, match="10,001 deep"):
        pt.to_onnx(pt.DecisionTreeRegressor().fit(X, y))


def test_what_onnx_cannot_express_is_refused():
    X, tree = [[0], [1]], pt.DecisionTreeClassifier
    models = {
        "on their own": pt.BaggingRegressor(Ridge(), n_jobs=1).fit(X, [0, 1]),
        "only trees": pt.GradientBoostingRegressor(init=Ridge(), n_estimators=1).fit(X, [0, 1]),
        "dates": tree().fit(X, np.array([0, 1], "M8[D]")),
        "fit a double": tree(categorical_features=[0]).fit(np.array([[2**60 + 1], [0]]), [0, 1]),
        "name": tree().fit(pd.DataFrame({"": [0, 1]}), [0, 1]),
    }
    for reason, model in models.items():
        with pytest.raises(ValueError, match=reason):
            pt.to_onnx(model)
    with pytest.raises(NotFittedError):
        pt.to_onnx(tree())
    with pytest.raises(TypeError, match="Ridge"):
        pt.to_onnx(Ridge())
