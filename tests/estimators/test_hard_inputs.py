"""Small inputs that tree libraries are known to get wrong, on both engines."""

from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import plumbtree as pt

RNG = np.random.default_rng(0)
X = RNG.integers(0, 9, (40, 3)).astype(float)
Y = RNG.integers(0, 64, 40) / 8
NEW = RNG.uniform(-1, 9, (50, 3))
UNSEEDED = pytest.mark.parametrize(
    "kind", [pt.DecisionTreeRegressor, pt.GradientBoostingRegressor, pt.NewtonBoostingRegressor]
)


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e9, 0), (1, 1e8)])
def test_the_scale_and_origin_of_y_change_no_tree(make, scale, shift):
    plain, moved = (make(pt.DecisionTreeRegressor).fit(X, y) for y in (Y, Y * scale + shift))
    assert plain.get_n_leaves() > 30
    assert_array_equal(moved.apply(NEW), plain.apply(NEW))


def test_a_constant_y_makes_one_leaf(make):
    model = make(pt.DecisionTreeRegressor).fit(X, np.full(40, 99.9), RNG.random(40))
    assert model.get_n_leaves() == 1


def test_a_value_just_past_the_printed_threshold_goes_right(make):
    model = make(pt.DecisionTreeClassifier).fit([[0], [1]], [0, 1])
    assert model.predict([[0.5], [0.5 + 1e-9]]).tolist() == [0, 1]


@UNSEEDED
def test_weights_equal_repeats_and_row_order_is_nothing(new):
    weights = np.arange(40) % 3
    rows = np.random.default_rng(1).permutation(np.repeat(np.arange(40), weights))
    weighted, repeated = new(min_samples_leaf=1), new(min_samples_leaf=1)
    expected = weighted.fit(X, Y, weights).predict(NEW)
    assert_allclose(repeated.fit(X[rows], Y[rows]).predict(NEW), expected, 1e-9)


def test_infinities_are_ordered_like_any_number(make):
    column = [[-np.inf], [-1e308], [1e308], [np.inf]]
    model = make(pt.DecisionTreeClassifier).fit(column, [0, 1, 2, 3])
    assert model.predict([*column, [-1.0], [1.0]]).tolist() == [0, 1, 2, 3, 1, 2]


def test_a_column_of_gaps_is_ignored_and_a_gap_can_be_the_rule(make):
    rows = [[np.nan, 3], [np.nan, np.nan]]
    model = make(pt.DecisionTreeClassifier).fit(rows, [0, 1])
    assert model.predict([[5, 3], [5, np.nan]]).tolist() == [0, 1]
    assert "is missing" in pt.export_text(model)


def test_a_new_level_goes_with_the_gaps_and_columns_go_by_name(new, frame, y, answers):
    model = new().fit(frame, y)
    expected = answers(model, frame.assign(colour=None))
    assert_array_equal(answers(model, frame.assign(colour="pink").iloc[:, ::-1]), expected)


def test_a_first_gap_takes_the_heavier_child(make):
    for column, expected in ([[0], [1], [1]], 1), ([[0], [0], [1]], 0):
        model = make(pt.DecisionTreeClassifier).fit(column, np.ravel(column))
        assert model.predict([[np.nan]]) == expected


def test_an_id_column_fits(make):
    ids, y = [[f"id{i}"] for i in range(200)], np.arange(200) % 2
    assert make(pt.DecisionTreeClassifier).fit(ids, y).score(ids, y) == 1


def test_binned_boosting_keeps_its_least_leaf(make):
    rng = np.random.default_rng(0)
    table = rng.normal(size=(150, 2))
    model = make(pt.NewtonBoostingClassifier, min_samples_leaf=20, max_bins=16, learning_rate=1)
    leaves = model.fit(table, table[:, 0] + rng.normal(size=150) > 0).apply(table)[:, :, 0]
    sizes = [np.unique(column, return_counts=True)[1] for column in leaves.T]
    assert min(map(len, sizes)) > 2
    assert min(map(min, sizes)) >= 20


def test_predictions_from_many_threads_at_once_agree(new, engine, frame, y, answers):
    table = pd.concat([frame] * (300 if engine == "accel" else 1))
    expected, model = answers(new(n_jobs=1).fit(frame, y), table), new(n_jobs=2).fit(frame, y)
    with ThreadPoolExecutor(5) as pool:  # The first calls also race to build the predictor.
        for found in pool.map(lambda _: answers(model, table), range(10)):
            assert_array_equal(found, expected)


@pytest.mark.parametrize(
    ("table", "y", "weights", "message"),
    [
        ([[10**400], [1]], [0, 1], None, "Column 0 .* too large"),
        ([[10**400], [None]], [0, 1], None, "Column 0 .* too large"),
        ([[2**70], [2**70 + 1]], [0, 1], None, r"Column 0 .* 2\^53"),
        ([[Decimal(2**70)], [Decimal(2**70 + 1)]], [0, 1], None, r"Column 0 .* 2\^53"),
        (pl.DataFrame({"a": [2**70, 2**70 + 1]}, {"a": pl.Int128}), [0, 1], None, r"'a' .* 2\^53"),
        (pa.table({"a": [Decimal(2**70), Decimal(2**70 + 1)]}), [0, 1], None, r"'a' .* 2\^53"),
        ([[0], [1]], [0, 10**400], None, "y .* too large"),
        ([[0], [1]], [0, 2**70], None, "y .* too large"),
        ([[0], [1]], [-1, 2**63 + 1], None, "y .* too large"),
        ([[0], [1]], [0, 1], [1, 10**400], "sample_weight .* too large"),
    ],
)
def test_huge_integers_name_their_place(table, y, weights, message):
    with pytest.raises(ValueError, match=message):
        pt.DecisionTreeClassifier().fit(table, y, weights)


@pytest.mark.parametrize("name", ["learning_rate", "ccp_alpha", "max_depth", "min_samples_leaf"])
def test_a_huge_parameter_is_named(name):
    with pytest.raises(ValueError, match=name):
        pt.GradientBoostingRegressor(**{name: 10**400}).fit(X, Y)


def test_integers_beyond_int64_are_numbers_or_levels(make):
    rows = [[2**70], [2**71]]
    for marks in None, [0]:
        model = make(pt.DecisionTreeRegressor, categorical_features=marks).fit(rows, [2**70, 0])
        assert model.predict(rows).tolist() == [2**70, 0]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda times: times[:, np.newaxis],
        lambda times: [[time] for time in times],
        lambda times: [[time] for time in pd.Series(times)],
        lambda times: pd.DataFrame({"at": times}),
        lambda times: pl.DataFrame({"at": times}),
        lambda times: pa.table({"at": times}),
    ],
)
@pytest.mark.parametrize("kind", ["M8[ns]", "m8[ns]"])
def test_times_are_parted_or_refused(wrap, kind):
    start = 1_700_000_000 * 10**9
    apart, close = (wrap(np.array([start, start + step]).view(kind)) for step in (500, 1))
    assert pt.DecisionTreeClassifier().fit(apart, [0, 1]).predict(apart).tolist() == [0, 1]
    with pytest.raises(ValueError, match=r"Column ('at'|0) holds distinct times"):
        pt.DecisionTreeClassifier().fit(close, [0, 1])
