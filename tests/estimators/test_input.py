"""Tables, targets and weights as users hold them."""

from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import plumbtree as pt
from plumbtree.inputs.dataset import first_dataset
from plumbtree.inputs.encoding import encode

nan = np.nan
CELLS = {
    "text": ["b", None, "a"],
    "flag": [True, None, False],
    "count": [3, None, 1],
    "money": [Decimal("1.5"), None, Decimal("2.0")],
    "day": [date(1970, 1, 2), None, date(1969, 12, 31)],
    "moment": [datetime(1970, 1, 1, 0, 1, tzinfo=UTC), None, datetime(1970, 1, 1, 1, tzinfo=UTC)],
    "wait": [timedelta(seconds=1.5), None, timedelta(0)],
    "nothing": [None, None, None],
}
ENCODED = [[1, 1, 3, 1.5, 86400, 60, 1.5, nan], [nan] * 8, [0, 0, 1, 2, -86400, 3600, 0, nan]]
TABLES = {
    "pandas": pd.DataFrame,
    "pandas nullable": lambda cells: pd.DataFrame(cells).convert_dtypes(),
    "pandas on arrow": lambda cells: pa.table(cells).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "arrow": pa.table,
    "lists": lambda cells: [list(row) for row in zip(*cells.values(), strict=True)],
}


def learned(X, categorical_features=None):
    return first_dataset(X, None, None, None, categorical_features)


@pytest.mark.parametrize("library", TABLES)
def test_every_library_gives_one_matrix(library):
    data = learned(TABLES[library](CELLS))
    kinds = "category category number number time time duration empty"
    assert data.schema.kinds == tuple(kinds.split())
    assert data.schema.levels == {0: ("a", "b"), 1: (False, True)}
    assert data.schema.gaps == tuple(range(8))
    assert (data.X.dtype, data.X.flags.f_contiguous) == (np.float32, True)
    for table in TABLES.values():
        assert_array_equal(encode(data.schema, table(CELLS)), ENCODED)
        assert np.isnan(encode(data.schema, table({name: [None] for name in CELLS}))).all()


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"x": pd.Categorical(["z", "a", None], ["z", "unused", "a"])}),
        pl.DataFrame({"x": pl.Series(["z", "a", None], dtype=pl.Enum(["z", "unused", "a"]))}),
        pl.DataFrame({"x": pl.Series(["z", "a", None], dtype=pl.Categorical)}),
        pa.table({"x": pa.array(["z", "a", None]).dictionary_encode()}),
    ],
)
def test_only_the_levels_seen_count(table):
    data = learned(table)
    assert data.schema.levels == {0: ("a", "z")}
    assert_array_equal(data.X[:, 0], [1, 0, nan])
    assert_array_equal(encode(data.schema, [["unused"], ["z"], ["zz"]])[:, 0], [nan, 1, nan])


@pytest.mark.parametrize("dtype", ["f4", "f8", "u1", "i2", "i8"])
@pytest.mark.parametrize("order", "CF")
def test_arrays_are_not_copied(dtype, order):
    X = np.ones((4, 3), dtype, order)
    data = learned(X)
    assert data.X is X
    assert encode(data.schema, X) is X


def test_float32_is_used_only_where_it_is_exact():
    assert learned(pl.DataFrame({"x": [0.5] * 99 + [0.1]})).X[-1, 0].item() == 0.1


def test_the_unit_of_time_changes_no_number():
    moments = pd.Series(pd.to_datetime(["2024-03-01 10:00:00.123", "1960-01-01 00:00:00.007"]))
    data = learned(moments.dt.as_unit("ms").to_frame("at"))
    paris = moments.dt.tz_localize("UTC").dt.tz_convert("Europe/Paris")
    for other in moments.dt.as_unit("ns"), moments.dt.as_unit("us"), paris:
        assert_array_equal(encode(data.schema, other.to_frame("at")), data.X)


@pytest.mark.parametrize("wrap", [np.array, sparse.csr_array, pd.DataFrame, list])
@pytest.mark.parametrize("marks", [[1], [False, True]])
def test_marked_columns_are_categories(wrap, marks):
    data = learned(wrap([[1, 70], [2, 0], [3, -5]]), marks)
    assert data.schema.levels == {1: (-5, 0, 70)}
    later = encode(data.schema, wrap([[1.5, 0.0], [2.0, 8.0]]))
    assert sparse.issparse(later) == (wrap is sparse.csr_array)
    assert_array_equal(sparse.csr_array(later).toarray(), [[1.5, 1], [2, nan]])


def test_columns_are_matched_by_name(frame):
    data = learned(frame, ["count"])
    assert_array_equal(encode(data.schema, frame.iloc[:, ::-1].assign(extra="x")), data.X)
    with pytest.raises(ValueError, match=r"lacks .* 'colour'"):
        encode(data.schema, frame.drop(columns="colour"))
    block = pd.DataFrame({"a": [1.0], "b": [2.0]})
    assert_array_equal(encode(learned(block).schema, block[["b", "a"]]), [[1, 2]])


@pytest.mark.parametrize(
    ("column", "value"), [("size", "big"), ("colour", 3), ("count", pd.Timestamp(0))]
)
def test_a_column_may_not_change_its_kind(frame, column, value):
    with pytest.raises(ValueError, match=f"Column '{column}' held .* but now holds"):
        encode(learned(frame).schema, frame.assign(**{column: value}))


@pytest.mark.parametrize("library", [*TABLES, "array"])
def test_integers_that_float64_would_merge_are_refused(library):
    table = TABLES.get(library, lambda cells: np.array([cells["id"]]).T)
    with pytest.raises(ValueError, match=r"Column ('id'|0) .* 2\^53"):
        learned(table({"id": [2**53, 2**53 + 1]}))
    assert len(np.unique(learned(table({"id": [2**60, 2**61]})).X)) == 2


@pytest.mark.parametrize(
    ("X", "y", "weights", "message"),
    [
        ([[1], ["n/a"]], [0, 1], None, "Column 0 mixes text, such as 'n/a'"),
        ([[1], [1, 2]], [0, 1], None, "differ in length"),
        (np.broadcast_to(np.int8(0), (2**31, 1)), [0], None, "the limit is"),
        ([[1], [2]], [0, nan], None, "y contains NaN"),
        ([[1], [2]], [0, None], None, "y contains NaN"),
        ([[1], [2]], [0, np.inf], None, "y contains infinity"),
        ([[1], [2]], [0, 1e101], None, "Rescale y"),
        ([[1], [2]], [0, 1e-101], None, "Rescale y"),
        ([[1], [2]], ["a", "b"], None, "needs numbers"),
        ([[1], [2]], [0], None, "y has 1"),
        ([[1], [2]], [0, 1], [1, -1], "negative"),
        ([[1], [2]], [0, 1], [1, nan], "NaN"),
        ([[1], [2]], [0, 1], [0, 0], "zero"),
        ([[1], [2]], [0, 1], [1, 1e51], "Rescale the weights"),
        ([[1], [2]], [0, 1], [0, 1e-51], "Rescale the weights"),
    ],
)
def test_bad_input_names_its_cause(X, y, weights, message):
    with pytest.raises(ValueError, match=message):
        pt.DecisionTreeRegressor().fit(X, y, weights)


@pytest.mark.parametrize(
    "wrap",
    [
        list,
        np.array,
        partial(np.array, dtype=object),
        pd.Series,
        pl.Series,
        pa.array,
        pd.Categorical,
    ],
)
@pytest.mark.parametrize("cells", [["b", "好", "a"], [7, -1, 2**60 + 1], [True, False, True]])
def test_labels_come_back_as_they_went_in(make, wrap, cells):
    model = make(pt.DecisionTreeClassifier).fit([[0], [1], [2]], wrap(cells))
    assert repr(model.classes_.tolist()) == repr(sorted(set(cells)))
    assert model.predict([[0], [1], [2]]).tolist() == cells


@pytest.mark.parametrize("y", [["a", nan], pd.Series(["a", None]), pl.Series(["a", None])])
def test_a_missing_label_is_refused(y):
    with pytest.raises(ValueError, match="missing"):
        pt.DecisionTreeClassifier().fit([[0], [1]], y)


def test_an_id_column_fits():
    ids = pl.DataFrame({"id": np.arange(100_000)}).cast(pl.String)
    y = np.arange(100_000) % 2
    assert pt.DecisionTreeClassifier().fit(ids, y).score(ids, y) == 1


@pytest.mark.parametrize("dtype", [float, object])
@pytest.mark.parametrize("labels", [[0, 1, 2], [2, 0, 1], [2020, 2021, 2022]])
def test_columns_labelled_by_numbers_are_matched_by_label(labels, dtype):
    table = pd.DataFrame([[1.0, 2.0, 3.0]], columns=labels, dtype=dtype)
    schema = learned(table).schema
    for X in table.iloc[:, ::-1], table.sort_index(axis=1), table.to_numpy():
        assert_array_equal(encode(schema, X), [[1, 2, 3]])


def test_one_label_that_is_not_text_leaves_columns_matched_by_name():
    table = pd.DataFrame({"a": [1.0], 7: [2.0], "c": [3.0]})
    for X in table, table.astype({"a": int}):
        schema = learned(X).schema
        assert schema.names == ("a", "7", "c")
        assert_array_equal(encode(schema, X.iloc[:, ::-1]), [[1, 2, 3]])
        assert list(X) == ["a", 7, "c"]
    assert_array_equal(encode(learned(table[["c", "a"]]).schema, table), [[3, 1]])


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ({"x": [1, 2]}, [0, 1], "Make a data frame"),
        ([{"x": 1}, {"x": 2}], [0, 1], "Make a data frame"),
        (np.zeros(2, [("x", float)]), [0, 1], "Make a data frame"),
        ("table.csv", [0, 1], "Got a str"),
        (pd.Series([1, 2]), [0, 1], "to_frame"),
        (pl.Series([1, 2]), [0, 1], "to_frame"),
        ([[1], [2]], "species", r"frame\['species'\]"),
        ([[1], [2]], [[0], [0, 1]], "y must hold one value for each row"),
    ],
)
def test_what_is_no_table_or_no_column_is_told_how_to_become_one(X, y, message):
    with pytest.raises(ValueError, match=message):
        pt.DecisionTreeClassifier().fit(X, y)


def test_bad_validation_weights_are_named():
    X, y = [[1], [2]], [0, 1]
    with pytest.raises(ValueError, match="sample_weight_val has the shape"):
        pt.DecisionTreeClassifier(pruning="pre").fit(X, y, X_val=X, y_val=y, sample_weight_val=[1])
