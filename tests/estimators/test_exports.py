"""Trees as text, as rules and as DOT."""

import pickle

import numpy as np
import pandas as pd
import pytest

import plumbtree as pt

EXPORTS = [pt.export_text, pt.export_rules, pt.export_graphviz]


def premises(model, **options):
    lines = pt.export_rules(model, **options).splitlines()
    return [line.removeprefix("if ").partition(" then")[0] for line in lines]


@pytest.mark.parametrize(
    ("column", "y", "expected"),
    [
        ([3, None], [0, 1], ["x is present", "x is missing"]),
        (["a", None], [0, 1], ["x is present", "x is missing"]),
        ([1, 3, None], [0, 1, 0], ["x <= 2 or missing", "x > 2"]),
        ([1, 3, None], [0, 1, 2], ["x <= 2", "x > 2", "x is missing"]),
        (["a", "b", None], [0, 1, 1], ["x = a", "x != a or missing"]),
        (list("abccd"), [0, 0, 1, 1, 1], ["x in {a, b}", "x not in {a, b}"]),
        (
            pd.to_datetime(["2024-01-01", "2024-01-03"]),
            [0, 1],
            ["x <= 2024-01-02", "x > 2024-01-02"],
        ),
        ([1700000000, 1700000030], [0, 1], ["x <= 1700000015", "x > 1700000015"]),
    ],
)
def test_conditions(make, column, y, expected):
    model = make(pt.DecisionTreeClassifier).fit(pd.DataFrame({"x": column}), y)
    assert premises(model) == expected


def test_rounding_is_owned_up_to(make):
    model = make(pt.DecisionTreeClassifier).fit([[1.0], [1 + 2**-51]], [0, 1])
    for export in EXPORTS:
        assert "rounded" in export(model)
        assert "rounded" not in export(model, exact=True)
        assert f"<= {1 + 2**-52!r}" in export(model, exact=True)


def test_empty_branches_take_the_parents_majority(make):
    rows = ["pa0", "pa0", "pb1", "qa2", "qa2", "qb2", "qc2", "qd2", "qd2", "pb1", "pb1"]
    X = pd.DataFrame([list(row[:2]) for row in rows], columns=["u", "v"])
    model = make(pt.ID3Classifier).fit(X, [row[2] for row in rows])
    assert "if u = p and v in {c, d} then 1  (no training rows)" in pt.export_rules(model)
    assert "v in {c, d}\n|   |   |--- class: 1 (no training rows)" in pt.export_text(model)
    assert '-> empty1 [label="v in {c, d}"]' in pt.export_graphviz(model)
    assert model.predict([["p", "d"]]) == "1"


def test_spread_rows_are_mentioned(make):
    model = make(pt.ID3Classifier).fit(pd.DataFrame({"x": ["a", "b", None]}), [0, 1, 1])
    assert all("every branch, in part, where it is missing x" in f(model) for f in EXPORTS)


def test_hostile_text_stays_text(make, tmp_path):
    levels = ["it's", "<b>", 'a"b', "50%_$", "好瓜", "a\nb\x1b", "a, b", "\\N&lt;"]
    model = make(pt.ID3Classifier).fit(pd.DataFrame({"x": levels}), range(8))
    expected = [*levels[:5], r"'a\nb\x1b'", "'a, b'", "\\N&lt;"]
    assert sorted(premises(model)) == sorted(f"x = {level}" for level in expected)
    pt.export_graphviz(model, tmp_path / "tree.dot", filled=True)
    source = (tmp_path / "tree.dot").read_text(encoding="utf-8")
    for label in r"a\"b", "好瓜", r"\\N&amp;lt;", r"'a\\nb\\x1b'":
        assert f'[label="x = {label}"]' in source


def test_a_tree_ten_thousand_deep():
    X, y = np.arange(10_001)[:, np.newaxis], np.arange(10_001) % 2
    model = pickle.loads(pickle.dumps(pt.DecisionTreeClassifier().fit(X, y)))
    assert (model.get_depth(), model.score(X, y)) == (10_000, 1)
    text = pt.export_text(model, max_depth=None)
    assert text.count("class:") == pt.export_rules(model).count("\n") == 10_001
    assert len(text) < 10**7
    assert pt.export_graphviz(model).count("->") == 20_000
    assert "truncated" in pt.export_text(model)


def test_ensembles_export_member_by_member(make, frame, numbers):
    model = make(pt.GradientBoostingRegressor, max_depth=1).fit(frame, numbers)
    with pytest.raises(TypeError, match="estimators_"):
        pt.export_text(model)
    assert pt.export_text(model.estimators_[0, 0]).startswith("|--- count <= ")
    assert pt.export_graphviz(model.estimators_[0, 0], filled=True).count('fillcolor="#') == 3


@pytest.mark.parametrize(
    ("export", "name", "value"),
    [
        (pt.export_text, "max_depth", -1),
        (pt.export_text, "spacing", 0),
        (pt.export_text, "decimals", 1.5),
        (pt.export_rules, "decimals", -1),
        (pt.export_rules, "feature_names", "x"),
        (pt.export_rules, "class_names", 2),
        (pt.export_graphviz, "max_depth", -1),
        (pt.export_graphviz, "precision", -1),
        (pt.export_graphviz, "out_file", 3),
    ],
)
def test_a_bad_option_is_named(export, name, value):
    model = pt.DecisionTreeClassifier().fit([[0], [1]], ["a", "b"])
    with pytest.raises(ValueError, match=f"{name}.* must be"):
        export(model, **{name: value})


def test_graphviz_takes_scikit_learns_flags():
    model = pt.DecisionTreeClassifier().fit([[0], [1]], ["a", "b"])
    assert pt.export_graphviz(model, class_names=True, filled=None) == pt.export_graphviz(model)


@pytest.mark.parametrize("kind", [pt.NewtonBoostingRegressor, pt.IsolationForest])
def test_a_tree_without_an_impurity_shows_none(new, frame, numbers):
    member = np.ravel(new().fit(frame, numbers).estimators_)[0]
    assert pt.export_graphviz(member) == pt.export_graphviz(member, impurity=False)


def test_zero_has_no_sign():
    model = pt.DecisionTreeRegressor().fit([[0]], [-0.001])
    assert pt.export_text(model, decimals=1) == "|--- value: 0.0\n"
