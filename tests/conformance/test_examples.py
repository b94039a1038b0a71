"""The worked examples' trees, and every figure that is stored with them, on both engines."""

import re
from dataclasses import replace
from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013

import plumbtree as pt
from plumbtree.engines import engine_named
from plumbtree_conformance.agreement import ENGINES, boosted, grown
from plumbtree_conformance.strategies import Problem
from plumbtree_conformance.suite import documents
from plumbtree_reference.boosting import Boosting
from plumbtree_reference.information import entropy
from plumbtree_reference.losses import BinomialDeviance, SquaredError
from plumbtree_reference.pessimistic import estimated_errors
from plumbtree_reference.rules import Penalty, Rules

pytestmark = pytest.mark.parametrize("engine", ENGINES)
ID3 = Rules(algorithm="id3", criterion="entropy")
STUMP = replace(ID3, max_depth=1)
C45 = Rules(algorithm="c45", criterion="entropy", min_samples_leaf=2, confidence=0.25)


class Example:
    """Levels and classes are coded in the order in which the book's table first shows them."""

    def __init__(self, name, columns=None):
        self.name, self.document = name, (document := documents()[name])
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

    def column(self, name, path="root"):
        """One column, on the training rows that meet a path such as `a=x/b=y`."""
        rows = self.frame.drop(self.document.get("validation_rows", []))
        for column, level in re.findall(r"(\w+)=(\w+)", path):
            rows = rows[rows[column] == level]
        p, j = self.problem.take(rows.index.to_numpy()), self.frame.columns.get_loc(name)
        return Problem(p.X[:, [j]], {0: p.n_levels[j]} if j in p.n_levels else {}, p.y, p.weights)

    def node(self, tree, *branches):
        """The node that these branches lead to."""
        node = 0
        for branch in branches:
            node = tree.children(node)[self.branches(tree.split(node)).index(branch)]
        return node

    def branches(self, split):
        return [self.levels[self.frame.columns[split.feature]][k] for k in split.levels] or [
            "<=",
            ">",
        ]

    def assert_tree(self, tree, name="tree"):
        classes, stack = self.levels[self.frame.columns[-1]], [(0, self.document["trees"][name])]
        while stack:
            node, book = stack.pop()
            split, label = tree.split(node), classes[tree.values[node].argmax()]
            if split is None:
                assert label == book
                continue
            assert self.frame.columns[split.feature] == book["split"]
            assert label == book.get("majority", label)
            assert split.threshold == approx(book.get("threshold", np.nan), nan_ok=True)
            names = self.branches(split)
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


def test_cart_grows_the_loan_tree_too(engine):
    example = Example("lihang_loan")
    tree = grown(engine, example.problem, Rules())
    assert list(example.frame.columns[tree.feature[~tree.is_leaf]]) == ["owns_house", "has_job"]


def stump(engine, problem, least=1):
    """The threshold, gain, split information and gain ratio of one column."""
    tree = grown(engine, problem, replace(STUMP, min_samples_leaf=least))
    gain = tree.gains[0] / len(problem.y)
    spread = entropy(tree.children(0), tree.weighted_n_node_samples[1:].tolist())
    return tree.threshold[0], gain, spread, gain / spread


def thresholds(engine, problem):
    """A tree that learns a column's own values uses every threshold."""
    copying = Problem(problem.X, {}, problem.X[:, 0].copy(), problem.weights)
    tree = grown(engine, copying, Rules(criterion="squared_error"))
    return sorted(tree.threshold[~tree.is_leaf])


def gain_with_gaps(engine, problem):
    """The highest floor on gain at which the engine still splits."""
    low, high = 0.0, 1.0
    while high - low > 1e-11:
        floor = (low + high) / 2
        splits = grown(engine, problem, replace(STUMP, min_impurity_decrease=floor)).n_leaves > 1
        low, high = (floor, high) if splits else (low, floor)
    return low


def ties(engine, example):
    for what in example.document["figures"]:
        if tie := re.fullmatch("gain on which (.*) tie at (.*)", what):
            for column in tie[1].split(" and "):
                yield what, stump(engine, example.column(column, tie[2]))[1]


def weather_cuts(engine, example):
    for column in ("temperature", "humidity"):
        p, at = example.column(column), f"of {column} at the root"
        cut, gain, _, ratio = stump(engine, p)
        yield f"best midpoint {at}, no minimum size", cut
        yield f"information gain {at}, no minimum size", gain
        yield f"gain ratio {at}, no minimum size", ratio
        cut, gain, spread, ratio = stump(engine, p, 2)
        sides = (Problem(1.0 * (t < p.X), {}, p.y, p.weights) for t in thresholds(engine, p))
        cuts = sum(grown(engine, s, replace(STUMP, min_samples_leaf=2)).n_leaves - 1 for s in sides)
        at += ", at least 2 rows a side"
        yield f"best midpoint {at}", cut
        yield f"information gain {at}", gain
        yield f"split information {at}", spread
        yield f"gain ratio {at}", ratio
        yield f"number of admissible cuts {at}", cuts
        yield f"gain less the release-8 penalty {at}", gain - np.log2(cuts) / len(p.y)
        assert grown(engine, p, C45).n_leaves == 1
    midpoint = stump(engine, example.column("humidity", "outlook=sunny"))[0]
    assert midpoint == example.document["trees"]["tree"]["children"]["sunny"]["midpoint"]
    yield "midpoint of humidity under outlook=sunny", midpoint
    tree = grown(engine, example.problem, C45)
    yield (
        "C4.5 threshold of humidity under outlook=sunny",
        tree.threshold[example.node(tree, "sunny")],
    )


def weather_gaps(engine, example):
    tree, outlook = grown(engine, example.problem, C45), example.frame.outlook
    gain, weights = gain_with_gaps(engine, example.column("outlook")), tree.weighted_n_node_samples
    yield "information gain of outlook, scaled by 13/14", gain
    yield "gain ratio of outlook", gain / entropy(list(outlook.fillna("unknown")))
    for level, known in outlook.value_counts().items():
        yield f"weight of row 12 in branch {level}", weights[example.node(tree, level)] - known
    yield "weight of leaf overcast", weights[example.node(tree, "overcast")]
    for words, path in [("humidity > 75", ("sunny", ">")), ("windy=true", ("rainy", "true"))]:
        leaf = example.node(tree, *path)
        yield f"weight of leaf {path[0]}, {words}", weights[leaf]
        yield f"errors of leaf {path[0]}, {words}", weights[leaf] * tree.values[leaf].min()
    shares = engine_named(engine).predictor([tree]).total(np.array([[0, 70, np.nan, 0]]))
    yield "P(yes) for outlook=sunny, humidity unknown", shares[0, 1]


def watermelon_cuts(engine, example):
    for column, expected in example.document["thresholds"].items():
        cut, gain, _, ratio = stump(engine, p := example.column(column))
        found = thresholds(engine, p)
        assert found == approx(expected)
        yield f"number of candidate thresholds of {column}", len(found)
        yield f"best threshold of {column} at the root", cut
        yield f"information gain of {column} at the root", gain
        yield f"gain ratio of {column} at its best-gain threshold", ratio
    tree = grown(engine, example.problem, ID3)
    yield "threshold of density under texture=clear", tree.threshold[example.node(tree, "clear")]


def watermelon_gaps(engine, example):
    for column in example.frame.columns[:-1]:
        gain = gain_with_gaps(engine, example.column(column))
        yield f"information gain of {column} at the root, scaled by the known fraction", gain
    tree = grown(engine, example.problem, ID3)
    for level, known in example.frame.texture.value_counts().items():
        weight = tree.weighted_n_node_samples[example.node(tree, level)]
        yield f"weight of rows 8 and 10 in branch texture={level}", (weight - known) / 2


def watermelon_pruning(engine, example):
    module, held = engine_named(engine), example.document["validation_rows"]

    def grow(example):
        train = example.problem.take(np.delete(np.arange(17), held))
        return grown(engine, train, ID3), example.problem.take(held)

    def accuracy(tree, *cut_at):
        """On the validation rows, if the nodes at the ends of these paths were leaves."""
        ends = {example.node(tree, *path.split()) for path in cut_at}
        paths = map(np.flatnonzero, module.decision_path(tree, test.X).toarray())
        nodes = [min({*ends.intersection(path), path[-1]}) for path in paths]
        return np.mean(module.winners(tree.values[nodes]) == test.y)

    tree, test = grow(example)
    yield "validation accuracy, unpruned tree with first-column ties (root color)", accuracy(tree)
    yield "validation accuracy, stump on color", accuracy(tree, *example.levels["color"])
    # Colour and navel tie at the root. The book takes navel, so here it comes first.
    example = Example(example.name, ["navel", "color", "root", "sound", "texture", "touch"])
    tree, test = grow(example)
    example.assert_tree(tree)
    root = "slightly_hollow"
    color, texture = f"{root} slightly_curly", f"{root} slightly_curly dark"
    for what, cut_at in {
        "root as a leaf labelled yes": [""],
        "stump on navel": ["hollow", root],
        "unpruned tree": [],
    }.items():
        yield f"validation accuracy, {what}", accuracy(tree, *cut_at)
    yield "validation accuracy, root as a leaf labelled no", 1 - accuracy(tree, "")
    yield "pre-pruning: accuracy if navel=hollow splits on color", accuracy(tree, root)
    yield f"pre-pruning: accuracy if navel={root} splits on root", accuracy(tree, "hollow", color)
    for what, cut_at in {
        "after removing the texture node": [texture],
        "if the color node under slightly_curly is also removed (kept)": [color],
        (final := "after removing the color node under hollow (final)"): [texture, "hollow"],
        "if the root-attribute node is also removed (kept)": [root, "hollow"],
    }.items():
        yield f"post-pruning: accuracy {what}", accuracy(tree, *cut_at)
    for when, what in [
        ("pre", "validation accuracy, stump on navel"),
        ("post", f"post-pruning: accuracy {final}"),
    ]:
        pruned = module.prune_on_validation(
            tree, test.X, test.y, test.weights, when=when, classes=True
        )
        example.assert_tree(pruned, f"{when}_pruned_tree")
        yield what, accuracy(pruned)


def pessimistic_pruning(engine, example):
    def leaves(confidence):
        rules = Rules(algorithm="c45", criterion="entropy", confidence=confidence)
        tree = grown(engine, example.problem, rules)
        cases = tree.weighted_n_node_samples[tree.is_leaf]
        return list(zip(cases, cases * (1 - tree.values[tree.is_leaf].max(axis=1)), strict=True))

    three, ((n, e),) = leaves(None), leaves(0.25)
    for cases, errors in three:
        yield (
            f"upper error rate U({errors:g},{cases:g}) at CF 0.25",
            estimated_errors(cases, errors) / cases,
        )
    yield "estimated errors of the three leaves", sum(estimated_errors(*leaf) for leaf in three)
    # Quinlan's program reads z from a coarse table, which amounts to another confidence.
    for program, cf in [
        ("J48, z=0.67449", 0.25),
        ("release 8, z=0.6925", NormalDist().cdf(-0.6925)),
    ]:
        yield f"U({e:g},{n:g}) at CF 0.25, {program}", estimated_errors(n, e, cf) / n
        yield f"estimated errors of one leaf, {program}", estimated_errors(n, e, cf)


def occupations(engine, example):
    for level in example.levels["occupation"]:
        X = example.frame[["occupation"]] == level
        costs = pt.DecisionTreeRegressor(engine=engine).fit(X, example.frame.age).tree_.costs[1:]
        yield f"squared error of age, {level} against the rest", costs.sum()
        yield (
            f"sum of root squared deviations of age, {level} against the rest",
            np.sqrt(costs).sum(),
        )


def adaboost_rounds(engine, example):
    X, y, weights = example.problem.X, example.problem.y, np.full(10, 0.1)
    least_error = pt.DecisionTreeClassifier(criterion="misclassification", max_depth=1)
    model = pt.AdaBoostClassifier(least_error, n_estimators=3, engine=engine).fit(X, y)
    rounds = zip(model.estimators_, model.staged_predict(X), strict=True)
    for t, (member, stage) in enumerate(rounds, 1):
        answers = member.predict(X)
        weights = engine_named(engine).adaboost_round(answers != y, weights, 2, 1.0)[3]
        yield f"round {t} threshold", member.tree_.threshold[0]
        yield f"round {t} class on the left", answers[0]
        yield f"round {t} class on the right", answers[-1]
        yield f"round {t} weighted error", model.estimator_errors_[t - 1]
        yield f"round {t} alpha", model.estimator_weights_[t - 1]
        yield f"training errors after round {t}", np.sum(stage != y)
        yield from ((f"weight of x={x} after round {t}", w) for x, w in enumerate(weights))


def five_rounds(engine, problem, loss):
    """The trees, the scores after each round, and each row's leaf value in each round."""
    plan = Boosting(
        loss=loss, rules=Rules(criterion="squared_error", max_depth=2), learning_rate=0.1
    )
    trees, scores = boosted(engine, problem, plan, 5)
    return trees, scores[..., 0], np.diff(scores[..., 0], axis=0) / plan.learning_rate


def heights(engine, example):
    p = example.problem
    trees, scores, leaves = five_rounds(engine, p, SquaredError())
    yield "initial value", scores[0, 0]
    under_7 = pt.DecisionTreeRegressor(engine=engine).fit(p.X[:, :1] < 7, p.y)
    yield "squared error of the split age<7", under_7.tree_.costs[1:].sum()
    yield "squared error of the best root split", trees[0].costs[trees[0].children(0)].sum()
    yield from ((f"round 1 leaf of row {i}", leaf) for i, leaf in enumerate(leaves[0], 1))
    yield from ((f"round {t} leaf of row 3", leaf) for t, leaf in enumerate(leaves[:, 2], 1))
    yield "prediction for row 3 after 5 rounds", scores[-1, 2]


def tall_or_not(engine, example):
    p = example.problem
    _, scores, leaves = five_rounds(engine, p, BinomialDeviance())
    yield "initial log-odds", scores[0, 0]
    yield from (
        (f"round {t + 1} leaf of rows 3 and 4", leaves[t, i]) for t in range(5) for i in (2, 3)
    )
    model = pt.GradientBoostingClassifier(n_estimators=5, engine=engine).fit(p.X, p.y)
    yield "log-odds for (25, 65)", model.decision_function([[25, 65]])[0]
    yield "probability for (25, 65)", model.predict_proba([[25, 65]])[0, 1]


def dosages(engine, example):
    X, y = example.problem.X, example.problem.y - 0.5  # The example starts from 0.5.

    def score(ridge, low, high):
        rules = Rules(criterion="newton", penalty=Penalty(reg_lambda=ridge))
        weights = 1.0 * ((low <= X[:, 0]) & (X[:, 0] < high))
        with engine_named(engine).training(X, {}) as training:
            plan = Boosting(loss=SquaredError(), rules=rules)
            return -training.booster(y, weights, plan, np.zeros((4, 1))).round(0)[0].costs[0]

    def fit(learning_rate=1.0, **penalty):
        settings = {"n_estimators": 1, "max_depth": 2, "min_samples_leaf": 1, "init": "zero"}
        model = pt.NewtonBoostingRegressor(learning_rate=learning_rate, engine=engine, **settings)
        return model.set_params(**penalty).fit(X, y)

    nodes = {"at the root": (0, 99), "under dosage>=15": (15, 99), "under 15<=dosage<30": (15, 30)}
    for ridge, gamma in [(0, 130), (1, 0)]:
        for node, (low, high) in nodes.items():
            for cut in (t for t in thresholds(engine, example.problem) if low < t < high):
                gain = score(ridge, low, cut) + score(ridge, cut, high) - score(ridge, low, high)
                yield f"lambda={ridge}: gain {node}, threshold {cut:g}", gain
        model = fit(reg_lambda=ridge, gamma=gamma)
        tree = np.ravel(model.estimators_)[0].tree_
        for node, i in zip(nodes, np.flatnonzero(~tree.is_leaf), strict=False):
            yield f"lambda={ridge}: gain {node}, threshold {tree.threshold[i]:g}", tree.gains[i]
        leaves = "dosage<15", "15<=dosage<30", "15<=dosage<30", "dosage>=30"
        yield from zip((f"lambda={ridge}: leaf {x}" for x in leaves), model.predict(X), strict=True)
        assert np.ptp(fit(reg_lambda=ridge, gamma=150).predict(X)) == 0
    shrunk = 0.5 + fit(0.3, reg_lambda=0).predict(X)[0]
    yield "lambda=0: prediction at dosage 10 after one tree, rate 0.3", shrunk


WORKINGS = {
    "c45_pessimistic_pruning": pessimistic_pruning,
    "gbdt_binary_height": tall_or_not,
    "gbdt_regression_height": heights,
    "lihang_adaboost": adaboost_rounds,
    "occupation": occupations,
    "watermelon_2_alpha": watermelon_gaps,
    "watermelon_2_pruning": watermelon_pruning,
    "watermelon_3": watermelon_cuts,
    "weather_numeric_quinlan": weather_cuts,
    "weather_numeric_weka": weather_cuts,
    "weather_unknown_outlook": weather_gaps,
    "xgboost_dosage": dosages,
}


@pytest.mark.parametrize("name", [name for name in documents() if documents()[name].get("figures")])
def test_every_stored_figure(engine, name):
    example = Example(name)
    found = [*ties(engine, example), *(WORKINGS[name](engine, example) if name in WORKINGS else ())]
    stored = example.document["figures"]
    assert {what for what, _ in found} == set(stored)
    for what, value in found:
        assert value == approx(stored[what], rel=1e-9, abs=1e-9), what
