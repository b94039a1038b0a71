"""The worked examples' trees, and their figures that need a fitted model, on both engines."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013

import plumbtree as pt
from plumbtree.engines import engine_named
from plumbtree_conformance.agreement import ENGINES, grown
from plumbtree_conformance.strategies import Problem
from plumbtree_conformance.suite import documents
from plumbtree_reference.information import entropy
from plumbtree_reference.rules import Rules

pytestmark = pytest.mark.parametrize("engine", ENGINES)
ID3 = Rules(algorithm="id3", criterion="entropy")
C45 = Rules(algorithm="c45", criterion="entropy", min_samples_leaf=2, confidence=0.25)


class Example:
    """Levels and classes are coded in the order in which the book's table first shows them."""

    def __init__(self, name, columns=None):
        self.document = document = documents()[name]
        self.figures = document["figures"]
        frame = pd.DataFrame(document["rows"], columns=document["columns"])
        self.frame = frame = frame[[*columns, frame.columns[-1]]] if columns else frame
        text = frame.select_dtypes(exclude="number")
        self.levels = {c: list(text[c].dropna().unique()) for c in text}
        codes = {c: frame[c].map({v: k for k, v in enumerate(self.levels[c])}) for c in text}
        data = frame.assign(**codes).to_numpy(float)
        n_levels = {j: len(self.levels[c]) for j, c in enumerate(frame.columns[:-1]) if c in text}
        self.problem = Problem(
            data[:, :-1].copy(), n_levels, data[:, -1].copy(), np.ones(len(data))
        )

    def assert_tree(self, tree, name="tree"):
        classes, stack = self.levels[self.frame.columns[-1]], [(0, self.document["trees"][name])]
        while stack:
            node, book = stack.pop()
            split, label = tree.split(node), classes[tree.values[node].argmax()]
            if split is None:
                assert label == book
                continue
            assert self.frame.columns[split.feature] == book["split"]
            assert split.threshold == approx(book.get("threshold", np.nan), nan_ok=True)
            names = [self.levels[book["split"]][k] for k in split.levels] or ["<=", ">"]
            assert all(
                book["children"][empty] == label for empty in book["children"].keys() - names
            )
            stack += zip(tree.children(node), map(book["children"].get, names), strict=True)


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        *((n, ID3) for n in ("weather_nominal", "lihang_loan", "watermelon_2", "watermelon_3")),
        *(
            (f"weather_{n}", C45)
            for n in ("nominal", "numeric_quinlan", "numeric_weka", "unknown_outlook")
        ),
    ],
)
def test_the_books_tree(engine, name, rules):
    example = Example(name)
    example.assert_tree(grown(engine, example.problem, rules))


def test_pruning_the_watermelons(engine):
    # Colour and navel tie at the root. The book takes navel, so here it comes first.
    example = Example(
        "watermelon_2_pruning", ["navel", "color", "root", "sound", "texture", "touch"]
    )
    held = example.document["validation_rows"]
    tree = grown(engine, example.problem.take(np.delete(np.arange(17), held)), ID3)
    test, module = example.problem.take(held), engine_named(engine)
    for when in ("pre", "post"):
        pruned = module.prune_on_validation(
            tree, test.X, test.y, test.weights, when=when, classes=True
        )
        example.assert_tree(pruned, f"{when}_pruned_tree")
        right = module.winners(module.predictor([pruned]).total(test.X)) == test.y
        assert right.mean() == approx(example.figures["validation accuracy, stump on navel"])
    example.assert_tree(tree)


def test_pessimistic_pruning_takes_the_three_leaves(engine):
    problem = Example("c45_pessimistic_pruning").problem
    trees = (Rules(algorithm="c45", criterion="entropy", confidence=cf) for cf in (None, 0.25))
    assert [grown(engine, problem, rules).n_leaves for rules in trees] == [3, 1]


def stump(engine, name, column, least=1):
    """The threshold, gain, split information and gain ratio of one column."""
    problem = Example(name, [column]).problem
    rules = Rules(algorithm="id3", criterion="entropy", max_depth=1, min_samples_leaf=least)
    tree = grown(engine, problem, rules)
    gain = tree.gains[0] / len(problem.y)
    spread = entropy(tree.children(0), tree.weighted_n_node_samples[1:].tolist())
    return tree.threshold[0], gain, spread, gain / spread


@pytest.mark.parametrize("name", ["weather_numeric_quinlan", "weather_numeric_weka"])
@pytest.mark.parametrize("column", ["temperature", "humidity"])
def test_cuts_of_the_weather(engine, name, column):
    figures = Example(name).figures
    for least, words in ((1, "no minimum size"), (2, "at least 2 rows a side")):
        cut, gain, _, ratio = stump(engine, name, column, least)
        kinds = "best midpoint", "information gain", "gain ratio"
        assert [cut, gain, ratio] == approx(
            [figures[f"{k} of {column} at the root, {words}"] for k in kinds]
        )
    assert figures[f"gain less the release-8 penalty of {column} at the root, {words}"] < 0
    assert grown(engine, Example(name, [column]).problem, C45).n_leaves == 1


@pytest.mark.parametrize("column", ["density", "sugar"])
def test_cuts_of_the_watermelons(engine, column):
    figures, (cut, gain, _, ratio) = (
        Example("watermelon_3").figures,
        stump(engine, "watermelon_3", column),
    )
    assert cut == approx(figures[f"best threshold of {column} at the root"])
    assert gain == approx(figures[f"information gain of {column} at the root"])
    assert ratio == approx(figures[f"gain ratio of {column} at its best-gain threshold"])


def test_rows_with_gaps_are_shared_out(engine):
    example = Example("weather_unknown_outlook")
    tree = grown(engine, example.problem, C45)
    weights = tree.weighted_n_node_samples[tree.is_leaf].tolist()
    for leaf in ("overcast", "sunny, humidity > 75", "rainy, windy=true"):
        assert approx(example.figures[f"weight of leaf {leaf}"]) in weights
    shares = engine_named(engine).predictor([tree]).total(np.array([[0, 70, np.nan, 0]]))
    assert shares[0, 1] == approx(example.figures["P(yes) for outlook=sunny, humidity unknown"])
    melons = Example("watermelon_2_alpha")
    tree = grown(engine, melons.problem, ID3)
    assert melons.frame.columns[tree.feature[0]] == "texture"
    parts = [value for what, value in melons.figures.items() if what.startswith("weight of rows")]
    assert tree.weighted_n_node_samples[1:4] / 17 == approx(parts)


@pytest.mark.parametrize("level", ["student", "teacher", "office worker"])
def test_the_squared_error_of_each_occupation(engine, level):
    example = Example("occupation")
    X = example.frame[["occupation"]] == level
    tree = pt.DecisionTreeRegressor(engine=engine).fit(X, example.frame.age).tree_
    words, costs = f"of age, {level} against the rest", tree.costs[1:]
    assert costs.sum() == approx(example.figures[f"squared error {words}"])
    assert np.sqrt(costs).sum() == approx(
        example.figures[f"sum of root squared deviations {words}"]
    )


def test_adaboost_finds_the_books_stumps(engine):
    example, rounds = Example("lihang_adaboost"), (1, 2, 3)
    least_error = pt.DecisionTreeClassifier(criterion="misclassification", max_depth=1)
    model = pt.AdaBoostClassifier(least_error, n_estimators=3, engine=engine)
    model.fit(example.problem.X, example.problem.y)
    cuts = [member.tree_.threshold[0] for member in model.estimators_]
    assert cuts == [example.figures[f"round {t} threshold"] for t in rounds]
    assert model.estimator_weights_ == approx([example.figures[f"round {t} alpha"] for t in rounds])


@pytest.mark.parametrize(("ridge", "gamma"), [(0, 130), (1, 0)])
def test_the_second_order_tree(engine, ridge, gamma):
    example = Example("xgboost_dosage")
    settings = {"max_depth": 2, "min_samples_leaf": 1, "init": "zero", "learning_rate": 1.0}
    model = pt.NewtonBoostingRegressor(
        n_estimators=1, reg_lambda=ridge, gamma=gamma, engine=engine, **settings
    )
    X, y = example.problem.X, example.problem.y - 0.5
    leaves = "dosage<15", "15<=dosage<30", "15<=dosage<30", "dosage>=30"
    assert model.fit(X, y).predict(X) == approx(
        [example.figures[f"lambda={ridge}: leaf {x}"] for x in leaves]
    )
    assert np.ptp(model.set_params(gamma=150).fit(X, y).predict(X)) == 0


def test_rounding_does_not_move_a_c45_threshold(engine):
    # Under level 0 the cut lies between 0.1 and 0.7, whose midpoint rounds to just under 0.4.
    X = np.repeat([[0, 0.1], [0, 0.7], [1, 0.1], [1, 0.4], [1, 0.7]], 6, axis=0)
    problem = Problem(X, {0: 2}, np.repeat([0.0, 1, 2, 2, 2], 6), np.ones(30))
    tree = grown(engine, problem, Rules(algorithm="c45", criterion="entropy", n_classes=3))
    assert tree.threshold[1] == 0.4
