import re

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB

import plumbtree as pt
from plumbtree.explanation import boosting, nodes, survey
from plumbtree.explanation.document import Table, plain

CART, REGRESSOR = pt.DecisionTreeClassifier, pt.DecisionTreeRegressor
VARIANTS = [
    CART(),
    CART(criterion="entropy", min_samples_leaf=3, categorical_split="one_vs_rest"),
    CART(max_features=2, class_weight="balanced", min_weight_fraction_leaf=0.1),
    CART(splitter="random"),
    CART(max_bins=4),
    REGRESSOR(),
    REGRESSOR(criterion="absolute_error"),
    REGRESSOR(criterion="poisson"),
    pt.ID3Classifier(),
    pt.C45Classifier(),
    pt.C45Classifier(rule="textbook", confidence=None),
    pt.RandomForestClassifier(2),
    pt.ExtraTreesRegressor(2),
    pt.AdaBoostClassifier(n_estimators=3, algorithm="SAMME.R"),
    pt.GradientBoostingRegressor(n_estimators=2, loss="huber", subsample=0.7),
    pt.NewtonBoostingClassifier(n_estimators=2, min_samples_leaf=3, reg_alpha=0.1, max_bins=8),
]


def prose(explanation):
    return " ".join(str(explanation).split())


def told(model, X, y, **options):
    return prose(pt.explain(model.fit(X, y), X, y, **options))


def tables(explanation, column):
    """Each table that has this column, as a frame of text."""
    frames = [
        pd.DataFrame([map(plain, row) for row in b.rows], columns=list(map(plain, b.header)))
        for b in explanation.blocks
        if isinstance(b, Table)
    ]
    return [frame for frame in frames if column in frame]


def numbers(cells):
    """The last number in each cell."""
    ends = (cell.split()[-1].replace("−", "-").replace("×10^(", "e").rstrip(")") for cell in cells)
    return pytest.approx(list(map(float, ends)), rel=6e-4, abs=1e-12)


def test_every_estimator_is_explained_and_refuses_other_data(any_model, mixed):
    X, y = mixed(any_model)
    assert "36 rows of 4 columns" in told(any_model, X, y)
    wrong = [mixed(any_model, seed=1), (X[:-1], y[:-1]), (X.drop(columns="size"), y)]
    if any_model._task:
        wrong.append((X, y[::-1]))
    for rows in wrong:
        with pytest.raises(ValueError, match="not the data that the model was fitted on"):
            pt.explain(any_model, *rows)


def test_a_row_adds_up_to_the_prediction(any_model, mixed):
    any_model.fit(*mixed(any_model))
    X, _ = mixed(any_model, seed=1)
    for row in 0, int(X["count"].isna().argmax()):
        explanation, one = pt.explain(any_model, X, row=row), X[row : row + 1]
        if any_model._task == "classifier":
            (table,) = tables(explanation, "probability")
            assert list(any_model.predict_proba(one)[0]) == numbers(table["probability"])
            assert prose(explanation).endswith(f"is {any_model.predict(one)[0]}.")
        elif any_model._task == "regressor":
            assert list(any_model.predict(one)) == numbers([prose(explanation)[:-1]])
        else:
            assert f"= {-any_model.score_samples(one)[0]:.4g} " in prose(explanation)


@pytest.mark.parametrize("model", VARIANTS, ids=lambda model: "".join(repr(model).split()))
def test_the_winner_is_best_and_large_nodes_get_the_references_figures(model, mixed, monkeypatch):
    X, y = mixed(model)
    model = clone(model).set_params(random_state=1).fit(X, y)
    monkeypatch.setattr(nodes, "MOST_OFFERS", 10**6)
    searched = tables(pt.explain(model, X, y, max_depth=2), "gain")
    monkeypatch.setattr(survey, "SMALL_NODE", 0)
    found = tables(pt.explain(model, X, y, max_depth=2), "gain")
    assert "best" in list(searched[0][""])
    for every, bests in zip(searched, found, strict=True):
        column = "ratio" if "ratio" in every else "gain"
        scores = pd.Series(numbers(every[column]).expected)
        by_column = scores.groupby(every["split"].str.split().str[0], sort=False).max()
        # The engine offers no second-order split that loses.
        gains = [score for score in numbers(bests[column]).expected if score > 0]
        assert list(by_column[by_column > 0]) == pytest.approx(gains, rel=1e-3)
        assert list(scores[every[""] == "best"]) in ([], [scores[every[""] != "low gain"].max()])


def test_adaboost_follows_li_hang(example):
    table, values = example("lihang_adaboost")
    X, y = table[["x"]], table["y"]
    stump = CART(max_depth=1, criterion="misclassification")
    explanation = pt.explain(pt.AdaBoostClassifier(stump, n_estimators=3).fit(X, y), X, y)
    for t, weights in enumerate(tables(explanation, "next weight"), 1):
        assert f"= {values[f'round {t} alpha']:.4g} Z" in prose(explanation)
        assert values[f"weights after round {t}"] == numbers(weights["next weight"])
    assert "ε₂ = 1/14 + 1/14 + 1/14 = 3/14 ≈ 0.2143" in prose(explanation)
    assert "It ties with x ≤ 8.5" in prose(explanation)
    assert "α₂ = 1/2 ln((1 − 3/14)/(3/14)) = 0.6496" in prose(explanation)
    assert "Z₂ = 11/14·exp(−0.6496) + 3/14·exp(0.6496) = 0.8207" in prose(explanation)
    assert "A learner says +1 for 1 and −1 for -1." in prose(explanation)


def test_votes_for_more_classes_are_counted_and_not_added(mixed):
    model = pt.AdaBoostClassifier(n_estimators=2)
    text = told(model, *mixed(model), max_depth=0)
    first, second = model.estimator_weights_
    assert f"F_k(x) = {first:.4g} I(h₁(x) = k) + {second:.4g} I(h₂(x) = k)" in text


def test_a_perfect_learners_vote_is_called_nominal():
    model = pt.AdaBoostClassifier().fit([[0], [1]], [0, 1])
    assert "is perfect. It votes alone, with a nominal" in prose(pt.explain(model, [[0]], row=0))


@pytest.mark.parametrize(
    ("model", "y", "words"),
    [
        (pt.GradientBoostingRegressor(), [1, 2, 9], "Σ w y = 12, Σ w = 3 F₀ = mean(y) = 4"),
        (
            pt.GradientBoostingRegressor(loss="poisson"),
            [1, 2, 9],
            "Σ w = 3 F₀ = ln mean(y) = 1.386",
        ),
        (pt.GradientBoostingRegressor(loss="huber"), [1, 2, 9], "δ = 7"),
        (pt.GradientBoostingClassifier(), ["a", "b", "b"], "|D₁| = 2. F₀ = ln(|D₁|/|D₀|) = 0.6931"),
        # Rows 0 and 1 share a leaf. Its mean residual is 0, and its median miss is not.
        (pt.GradientBoostingRegressor(loss="absolute_error"), [1, 5, 2], "c = 0, C(D) = 2 It is"),
    ],
)
def test_boosting_puts_the_numbers_in(model, y, words):
    assert words in told(clone(model).set_params(n_estimators=1), [[0], [0], [1]], y, max_depth=2)


def test_a_leaf_of_no_pull_is_zero():
    for model in pt.GradientBoostingRegressor(n_estimators=1), pt.NewtonBoostingRegressor():
        assert "×10" not in told(model, [[0]] * 3, [0.1, 0.2, 0.7], max_rounds=1)
    X, y = [[0], [0], [0], [1], [1], [1]], [0.1, 0.2, 0.7] * 2
    explanation = pt.explain(pt.GradientBoostingRegressor(n_estimators=1).fit(X, y), X, y)
    assert list(tables(explanation, "answers")[0]["answers"]) == ["0, 0"]


def test_tied_classes_are_said_to_tie():
    model = CART()
    assert "answers a (the first of the classes that tie)" in told(model, [[0], [0]], ["a", "b"])
    assert "that tie, the first wins" in prose(pt.explain(model, [[0]], row=0))
    assert "tie" not in told(model, [[0]] * 3, ["a", "b", "b"])


def test_the_parts_of_a_row_add_up(example):
    table, _ = example("weather_nominal")
    X = table.drop(columns="play")
    model = pt.C45Classifier().fit(X, table["play"])
    text = prose(pt.explain(model, X.assign(outlook="fog"), row=0))  # Humid, and not windy.
    assert "2/7·1 + 5/14·1 + 5/14·0 = 9/14 ≈ 0.6429" in text
    assert "a new level goes down every branch in part" in text


@pytest.mark.parametrize("weight", [1, 9], ids=["a share of the weight", "the cap"])
def test_large_nodes_keep_to_the_references_least_cut(weight, monkeypatch):
    X, y, weights = np.arange(80.0)[:, None], np.arange(80) < 2, np.full(80, weight)
    model = pt.C45Classifier(confidence=None).fit(X, y, weights)
    found = tables(pt.explain(model, X, y, weights, max_depth=1), "gain")[0]
    monkeypatch.setattr(survey, "SMALL_NODE", 80)
    assert found.equals(tables(pt.explain(model, X, y, weights, max_depth=1), "gain")[0])
    assert found["branches"][0].startswith("2:2," if weight == 1 else "9:18,")


def test_a_tree_of_too_many_nodes_says_where_it_was_cut(monkeypatch):
    X, y = [[0], [1], [2]], [0, 1, 2]
    monkeypatch.setattr(nodes, "MOST_NODES", 4)
    assert "Shown: the first 4 of the tree's 5 nodes." in told(CART(), X, y)
    monkeypatch.setattr(nodes, "MOST_NODES", 5)
    assert "Shown" not in told(CART(), X, y)


def test_a_second_pruning_draws_the_tree_that_it_numbers(mixed):
    model = CART(ccp_alpha=0.02, pruning="post", random_state=0)
    text = told(model, *mixed(model, 80), max_depth=1)
    assert text.index("Post-pruning") < text.index("Node numbers in this section refer to it")
    assert "Subtrees from depth 1 on are left out" in text


def test_second_order_boosting_follows_the_dosage_example(example):
    table, _ = example("xgboost_dosage")
    settings = {"init": 0.5, "reg_lambda": 0, "min_samples_leaf": 1, "max_depth": 2, "gamma": 150}
    model = pt.NewtonBoostingRegressor(n_estimators=1, **settings)
    text = told(model, table[["dosage"]], table["effect"], max_depth=2)
    assert "dosage ≤ 15 10.5²/(1 + 0) + (−6.5)²/(3 + 0) − 4²/(4 + 0) 120.3 best" in text
    assert "0 dosage 120.3 pruned" in text


@pytest.mark.parametrize(
    "model",
    [
        *(
            pt.GradientBoostingRegressor(loss=loss, subsample=0.8)
            for loss in ("squared_error", "absolute_error", "huber", "quantile", "poisson")
        ),
        pt.GradientBoostingRegressor(ccp_alpha=0.05),
        pt.GradientBoostingClassifier(loss="exponential"),
        pt.GradientBoostingClassifier(),
        pt.NewtonBoostingRegressor(loss="poisson", min_samples_leaf=2, reg_alpha=0.2, gamma=0.5),
    ],
)
def test_each_leaf_is_worked_out_to_the_models_value(model, mixed):
    X, y = mixed(model, n_classes=2)
    model = clone(model).set_params(n_estimators=2, random_state=0).fit(X, y)
    for table, tree in zip(tables(pt.explain(model, X, y), "γ"), model.record_.trees, strict=True):
        assert list(tree.values[tree.is_leaf, 0]) == numbers(table["γ"])


def test_a_large_boosted_table_shows_the_same_residuals(mixed, monkeypatch):
    model = pt.GradientBoostingRegressor(n_estimators=2, loss="huber")
    X, y = mixed(model)
    whole = pt.explain(model.fit(X, y), X, y)
    monkeypatch.setattr(boosting, "MOST_RESIDUALS", 10)
    cut = pt.explain(model, X, y)
    assert tables(cut, "r")[1].equals(tables(whole, "r")[1])
    assert "splits and leaves are not worked out" in prose(cut)


def test_out_of_bag_votes_are_the_models(mixed):
    model = pt.RandomForestRegressor(20, oob_score=True, random_state=0)
    X, y = mixed(model, n_rows=15)
    explanation = pt.explain(model.fit(X, y), X, y)
    assert list(model.oob_prediction_) == numbers(tables(explanation, "left out by")[0]["mean"])
    drawn = tables(explanation, "rows drawn")[0]["rows drawn"][2]
    assert drawn == ", ".join(map(str, model.estimators_samples_[2]))
    assert "the first 3 of 20 members" in prose(explanation)


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (CART(), "since it is pure"),
        (CART(max_depth=1), "at the model's max_depth of 1"),
        (CART(min_samples_split=30), "fewer rows than min_samples_split=30"),
        (CART(min_samples_leaf=12), "no column can part its rows under min_samples_leaf=12"),
        (CART(min_impurity_split=0.6), "not over min_impurity_split=0.6"),
        (CART(min_impurity_decrease=0.3), "under min_impurity_decrease=0.3"),
        (CART(max_leaf_nodes=2), "used up max_leaf_nodes=2"),
    ],
)
def test_why_growth_stopped(model, reason, mixed):
    assert reason in told(model, *mixed(model))


@pytest.mark.parametrize("when", ["pre", "post"])
def test_validation_errors_bear_out_each_verdict(when, mixed):
    model = CART(pruning=when)
    (X, y), (X_val, y_val) = mixed(model, 80), mixed(model, 80, seed=1)
    model.fit(X, y, X_val=X_val, y_val=y_val)
    assert "Pass X_val and y_val" in prose(pt.explain(model, X, y, max_depth=1))
    (table,) = tables(pt.explain(model, X, y, X_val=X_val, y_val=y_val, max_depth=9), "test")
    leaf, split = (table[f"error {how}"].astype(float) for how in ("as a leaf", "with the split"))
    assert set(table[""]) == {"kept", "pruned"}
    assert (leaf <= split if when == "pre" else leaf < split).equals(table[""] == "pruned")


def test_link_strengths_bear_out_each_verdict(mixed):
    model = CART(ccp_alpha=0.03)
    X, y = mixed(model, 80)
    (table,) = tables(pt.explain(model.fit(X, y), X, y), "g(t)")
    assert set(table[""]) == {"kept", "pruned"}
    assert (table["g(t)"].astype(float) <= 0.03 * 80).equals(table[""] == "pruned")


def test_pessimistic_pruning_follows_quinlan():
    X, y = [["n"]] * 6 + [["y"]] * 9 + [["u"]], ["democrat"] * 15 + ["republican"]
    assert "0 feature_0 16 1 2.476 3.273 pruned" in told(pt.C45Classifier(), X, y)


def test_a_path_names_only_the_levels_that_reach_it(example):
    table, _ = example("occupation")
    model = CART(categorical_split="one_vs_rest")
    assert "Node 3: occupation = student ." in told(model, table[["occupation"]], table["married"])
    assert ">student<" in pt.plot_tree(model)


def test_a_gain_is_scaled_for_gaps(example):
    table, _ = example("weather_nominal")
    table.loc[11, "outlook"] = None
    text = told(pt.C45Classifier(), table.drop(columns="play"), table["play"])
    assert "outlook 13/14·(0.9612 − 0.7469) = 0.199" in text  # As in Quinlan's book.


def test_weights_are_part_of_the_data():
    X, y, weights = [[1], [2], [3], [4]], [0, 1, 0, 1], [1, 2, 0, 3]
    model = CART().fit(X, y, weights)
    assert "3 rows of weight 6" in prose(pt.explain(model, X, y, weights))
    with pytest.raises(ValueError, match="other figures in its nodes"):
        pt.explain(model, X, y, [1, 2, 0, 4])


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (pt.BaggingClassifier(GaussianNB(), 3), "only the number of rows was checked"),
        (pt.AdaBoostClassifier(LogisticRegression(), n_estimators=2), "α₁ = 1/2 ln"),
        (pt.GradientBoostingRegressor(init=Ridge(), n_estimators=2), "comes from Ridge"),
    ],
)
def test_other_libraries_estimators_as_members(model, words):
    X = np.random.default_rng(0).normal(size=(30, 2))
    assert words in told(model, X, np.arange(30) % 2)
    assert "The prediction is" in prose(pt.explain(model, X, row=1))


def test_a_large_sparse_table_is_cut_and_says_so():
    X = sparse.random(20_000, 4, density=0.3, format="csr", random_state=0)
    text = told(CART(), X, np.arange(20_000) % 2, max_depth=2)
    assert re.search(r"Shown: [23] of the tree's [\d,]+ splits, cut at max_depth=2", text)
    assert "only each column's best candidate" in text


def test_a_column_of_many_levels():
    X, y = [[f"id{i // 2}"] for i in range(512)], np.arange(512) // 2 % 2
    explanation = pt.explain(pt.C45Classifier(rule="textbook").fit(X, y), X, y)
    assert list(tables(explanation, "IV")[0].loc[0, ["branches", "IV"]]) == ["256 branches", "8"]
    assert "the first 12 of 256 branches" in prose(explanation)


def test_bad_arguments_are_named():
    X, y = [[1], [2]], [0, 1]
    model = CART().fit(X, y)
    for options, words in [
        ({"y": y, "row": 2}, "X has 2 rows"),
        ({"y": y, "max_rounds": 0}, "max_rounds must be"),
        ({"y": y, "max_depth": 1.5}, "max_depth must be"),
        ({}, "needs the y"),
    ]:
        with pytest.raises(ValueError, match=words):
            pt.explain(model, X, **options)
    with pytest.raises(NotFittedError):
        pt.explain(CART(), X, y)
    with pytest.raises(TypeError, match="not Ridge"):
        pt.explain(Ridge().fit(X, y), X, y)


@pytest.mark.parametrize("kind", [pt.NewtonBoostingRegressor, pt.GradientBoostingRegressor])
def test_an_unsplit_tree_shows_no_trace_of_rounding(kind):
    X, y = np.zeros((6, 1)), np.array([0.1, 0.2, 0.3, 0.7, 0.9, 0.35])
    model = kind(n_estimators=2).fit(X, y)
    text = str(pt.explain(model, X, row=0))
    assert "The root answers 0." in text
    assert "F = 0.425 + 0.1·0 + 0.1·0 = 0.425" in text
    assert "value: 0\n" in str(pt.explain(model, X, y))
    small = kind(n_estimators=1, min_samples_leaf=1).fit(y[:, None], 1e-20 * y)
    assert "0.1·0 " not in str(pt.explain(small, y[:, None], row=0))
