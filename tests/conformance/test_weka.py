"""C4.5 against Weka's J48, line for line, on the data sets of Debian's `weka` package."""

import csv
import re
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest

import plumbtree as pt
from plumbtree.engines import engine_named
from plumbtree_reference.rules import Rules
from plumbtree_reference.ties import first_best

pytestmark = pytest.mark.weka

FOLDER = Path("/usr/share/doc/weka/examples")
J48 = ["java", "-cp", "/usr/share/java/weka.jar", "weka.classifiers.trees.J48", "-no-cv"]
SMALL = [
    *("weather.nominal", "weather.numeric", "contact-lenses", "iris", "iris.2D", "labor", "vote"),
    *("breast-cancer", "soybean", "credit-g", "glass", "supermarket"),
]
# The reference is quadratic in a node's distinct values, so these are left to accel.
LARGE = ["diabetes", "ionosphere", "segment-challenge", "segment-test", "unbalanced"]
BRANCH = re.compile(r"((?:\|   )*)(.+?) (<=|>|=) (.+?)(:.*)?")
LEAF = re.compile(r": (.+) \(([\d.]+)(?:/([\d.]+))?\)")
each_pruning = pytest.mark.parametrize("pruned", [True, False], ids=["pruned", "unpruned"])


def cells(line):
    line = re.sub(r"\s*,\s*", ",", line.strip())
    return next(csv.reader([line], quotechar="'", escapechar="\\"))


def arff_text(name):
    """J48 has absolute tolerances, and we have none. Tables that meet them are scaled by 1000."""
    text = (FOLDER / f"{name}.arff").read_text("latin-1")
    fine = name in ("glass", "segment-challenge")
    return re.sub(r"(?<=[,\n])-?[\d.]+(?=,)", r"\g<0>e3", text) if fine else text


@cache
def read_arff(name):
    """A frame whose categories are in the file's order. scipy's reader refuses several of these."""
    lines = (line.strip() for line in arff_text(name).splitlines())
    kinds, rows = {}, []
    for line in lines:
        if match := re.match(r"(?i)@attribute\s+(?:'(.+?)'|(\S+))\s*(?:\{(.*)\})?", line):
            kinds[match[1] or match[2]] = match[3] and pd.CategoricalDtype(cells(match[3]))
        elif line and line[0] not in "%@":
            rows.append([None if cell == "?" else cell for cell in cells(line)])
    return pd.DataFrame(rows, columns=list(kinds)).astype({c: k or float for c, k in kinds.items()})


@cache
def weka_lines(name, pruned):
    """J48's tree as one flat list of words and numbers."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "table.arff")
        path.write_text(arff_text(name), "latin-1")
        command = [*J48, "-t", path, *([] if pruned else ["-U"])]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    text = output.split("------------------")[1].split("Number of Leaves")[0]
    lines = []
    for line in text.strip().splitlines():
        if branch := BRANCH.fullmatch(line):
            bars, column, sign, value, line = branch.groups()
            lines.append((len(bars) // 4, column, sign, value if sign == "=" else float(value)))
        if line:
            label, weight, errors = LEAF.fullmatch(line).groups()
            lines.append((label, float(weight), float(errors or 0)))
    return lines


def our_lines(tree, frame):
    """Our tree in J48's form, where a level without rows is a leaf with its parent's class."""
    classes = frame.iloc[:, -1].cat.categories

    def below(node, depth):
        split, shares = tree.split(node), tree.values[node]
        label, weight = classes[first_best(shares.tolist())], tree.weighted_n_node_samples[node]
        if split is None:
            yield (
                label,
                *(pytest.approx(x, abs=0.00501) for x in (weight, weight * (1 - max(shares)))),
            )
            return
        column = frame.columns[split.feature]
        children = dict(zip(split.levels or range(2), tree.children(node), strict=True))
        if split.levels:
            tests = [("=", level) for level in frame[column].cat.categories]
        else:
            tests = [(sign, pytest.approx(split.threshold, abs=5.01e-7)) for sign in ("<=", ">")]
        for outcome, test in enumerate(tests):
            yield depth, column, *test
            yield from (
                below(children[outcome], depth + 1) if outcome in children else [(label, 0, 0)]
            )

    return list(below(0, 0))


@each_pruning
@pytest.mark.parametrize(
    ("engine", "name"),
    [*(("reference", name) for name in SMALL), *(("accel", name) for name in SMALL + LARGE)],
)
def test_the_engine_grows_the_tree_of_j48(engine, name, pruned):
    frame = read_arff(name)
    columns = [frame[column] for column in frame]
    n_levels = {j: len(c.cat.categories) for j, c in enumerate(columns) if c.dtype == "category"}
    *features, y = (
        (c.cat.codes.replace(-1, np.nan) if j in n_levels else c).to_numpy(float)
        for j, c in enumerate(columns)
    )
    rules = Rules(
        algorithm="c45",
        criterion="entropy",
        n_classes=n_levels.pop(len(features)),
        min_samples_leaf=2,
        confidence=0.25 if pruned else None,
    )
    with engine_named(engine).training(np.column_stack(features), n_levels) as training:
        tree = training.tree(y, np.ones(len(y)), rules)
    assert our_lines(tree, frame) == weka_lines(name, pruned)


@each_pruning
@pytest.mark.parametrize("name", SMALL + LARGE)
def test_the_estimator_makes_the_tests_of_j48(name, pruned):
    frame = read_arff(name)
    model = pt.C45Classifier() if pruned else pt.C45Classifier(confidence=None)
    tree = model.fit(frame.iloc[:, :-1], frame.iloc[:, -1]).tree_
    lines = weka_lines(name, pruned)
    tests = {line[:2] for line in lines if len(line) == 4}
    inner = ~tree.is_leaf
    assert set(zip(tree.depths[inner], frame.columns[tree.feature[inner]], strict=True)) == tests
    weights = sorted(line[1] for line in lines if len(line) == 3 and line[1])
    assert sorted(tree.weighted_n_node_samples[~inner]) == pytest.approx(weights, abs=0.00501)
