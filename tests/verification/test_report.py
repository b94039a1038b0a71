"""The report's forms, and the errors for bad input."""

import json

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeRegressor

import plumbtree as pt


def test_every_form_tells_the_same_and_names_stay_text():
    X, y = pd.DataFrame({"<b>x</b>": [1, 2, 4, 5]}), [0, 0, 1, 1]
    model = pt.DecisionTreeClassifier().fit(X, y)
    model.tree_.threshold[0], model.tree_.values[1] = 2.5, np.nan
    report = pt.verify(model, X, y)
    parsed = json.loads(report.to_json())
    assert not report
    assert (parsed["ok"], parsed["total"]["wrong"]) == (False, 3)
    assert [(f["check"], f["expected"], f["found"]) for f in parsed["findings"][::2]] == [
        ("threshold", 3.0, 2.5),
        ("value", 1.0, "nan"),
    ]
    assert "tree 0, node 0, threshold: expected 3; found 2.5." in str(report)
    assert "&lt;b&gt;x&lt;/b&gt;" in report._repr_html_()
    assert "<b>x" not in report._repr_html_()


def test_an_equally_good_split_is_tied():
    X, y = [[0, 0], [1, 1]], [0, 1]
    model = pt.DecisionTreeClassifier().fit(X, y)
    model.tree_.feature[0] = 1
    report = pt.verify(model, X, y)
    assert (report.ok, report.checks["split"].tied) == (True, 1)


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (xgboost.XGBRegressor(n_estimators=2, subsample=0.5), "subsample"),
        (xgboost.XGBRegressor(n_estimators=2, objective=lambda y, f: (f - y, y * 0 + 2)), "custom"),
        (lightgbm.LGBMRegressor(n_estimators=2, boosting_type="dart", verbose=-1), "boosting"),
        (lightgbm.LGBMRegressor(n_estimators=2, objective="fair", verbose=-1), "'fair'"),
    ],
)
def test_a_model_of_which_nothing_was_verified_is_not_ok(model, reason, data):
    report = pt.verify(model.fit(data.full, data.number), data.full, data.number)
    assert (report.ok, report.total.wrong) == (False, 0)
    assert report.summary.startswith("NOT VERIFIED")
    assert reason in next(iter(report.unverifiable))


def test_bad_input_is_named(data):
    X, y = data.full, data.number
    model = DecisionTreeRegressor(max_depth=1).fit(X, y)
    with pytest.raises(TypeError, match="Got Ridge"):
        pt.verify(Ridge().fit(X, y), X, y)
    for unfitted in pt.DecisionTreeRegressor(), DecisionTreeRegressor(), xgboost.XGBRegressor():
        with pytest.raises(NotFittedError):
            pt.verify(unfitted, X, y)
    for words, arguments, options in [
        ("5 columns", (X[:, 1:], y), {}),
        ("needs y", (X,), {}),
        ("399", (X, y[1:]), {}),
        ("sample_weight", (X, y, -np.ones(len(y))), {}),
        ("engine must be", (X, y), {"engine": "fast"}),
        ("for XGBoost", (X, y), {"settings": {}}),
    ]:
        with pytest.raises(ValueError, match=words):
            pt.verify(model, *arguments, **options)


@pytest.mark.parametrize(
    ("model", "start"),
    [
        (xgboost.XGBRegressor(n_estimators=2), "base_margin"),
        (lightgbm.LGBMRegressor(n_estimators=2, verbose=-1), "init_score"),
    ],
)
def test_a_start_that_the_model_does_not_record_is_named(model, start, data):
    X, y = data.full, data.number
    assert start in str(pt.verify(model.fit(X, y, **{start: X[:, 0].copy()}), X, y))
    assert start not in str(pt.verify(model.fit(X, y), X, y))


@pytest.mark.parametrize(
    ("model", "container"),
    [
        (xgboost.XGBRegressor(n_estimators=1), xgboost.DMatrix),
        (lightgbm.LGBMRegressor(n_estimators=1, verbose=-1), lightgbm.Dataset),
    ],
)
def test_bad_input_to_a_booster_is_named(model, container, data):
    X, y = pd.DataFrame(data.full).add_prefix("column "), data.number
    assert pt.verify(model.fit(X, y), X, y).ok
    with pytest.raises(ValueError, match=r"in this order: \['column 0'"):
        pt.verify(model, X.iloc[:, ::-1], y)
    with pytest.raises(TypeError, match=f"X must be an array.* Got {container.__name__}"):
        pt.verify(model, container(X, y), y)
    with pytest.raises(TypeError, match=f"verify takes.* Got {container.__name__}"):
        pt.verify(container(X, y), X, y)
