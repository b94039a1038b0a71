"""`plumbtree fit`, as a user runs it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from sklearn.base import BaseEstimator
from typer.testing import CliRunner

import plumbtree as pt
from plumbtree.cli import app
from plumbtree.cli.models import MODELS

PENGUINS = Path(__file__).parents[2] / "examples" / "penguins.csv"
FEW = "--set n_estimators=10"


def fit(options, data=PENGUINS):
    return CliRunner().invoke(app, ["fit", str(data), *options.split()], catch_exceptions=False)


def outcome(options, data=PENGUINS):
    result = fit(f"{options} --json", data)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


@pytest.fixture
def file(tmp_path):
    def file(text):
        path = tmp_path / "table.csv"
        path.write_text(text, encoding="utf-8")
        return path

    return file


def test_the_first_command_says_what_it_did_and_repeats_itself():
    printed = fit("--target species").stdout
    for part in ["344 rows", "11 missing", "classification of species", "accuracy", "Importances"]:
        assert part in printed
    assert fit("--target species").stdout == printed


def test_quality_and_importances():
    found = outcome(f"--target species {FEW}")
    assert (found["training_rows"], found["held_out_rows"]) == (258, 86)
    assert found["quality"]["accuracy"]["value"] > 0.9
    assert found["quality"]["accuracy"]["baseline"] == 38 / 86
    assert sum(found["importances"].values()) == pytest.approx(1)
    assert "species" not in found["importances"]


def test_held_out_rows_are_not_fitted(file):
    noise = file("x,y\n" + "".join(f"{i},{'ab'[i % 2]}\n" for i in range(200)))
    assert outcome("--target y --model decision-tree", noise)["quality"]["accuracy"]["value"] < 0.5


def test_every_estimator_has_a_name():
    public = {name: getattr(pt, name) for name in pt.__all__}
    classes = {name: each for name, each in public.items() if isinstance(each, type)}
    estimators = {name for name, each in classes.items() if issubclass(each, BaseEstimator)}
    assert {name for tasks in MODELS.values() for name in tasks.values()} == estimators


@pytest.mark.parametrize(("model", "task"), [(m, task) for m in MODELS for task in MODELS[m]])
def test_every_estimator_fits(model, task):
    target, measure, least = {
        "classification": ("--target species", "accuracy", 0.8),
        "regression": ("--target body_mass_g", "r2", 0.5),
        "anomaly detection": ("", "share_of_anomalies", 0),
    }[task]
    found = outcome(f"--model {model} {target}")
    assert found["task"] == task
    assert found["estimator"].startswith(MODELS[model][task])
    assert found["quality"][measure]["value"] > least


def test_the_task_can_be_overridden():
    assert outcome(f"--target year {FEW}")["task"] == "classification"
    assert outcome(f"--target year {FEW} --task regression")["task"] == "regression"


def test_an_inner_estimator_takes_parameters():
    options = "--model bagging --set estimator__max_depth=1 --set estimator=decision-tree"
    assert "DecisionTreeClassifier(max_depth=1" in outcome(f"--target sex {options}")["estimator"]


def test_rows_without_a_target_are_counted():
    found = outcome(f"--target sex {FEW} --holdout 0")
    assert (found["training_rows"], found["quality"]) == (333, {})
    assert "target is missing: 11" in found["notes"][0]


@pytest.mark.parametrize("labels", ["a", "aaaaaaaa", "aaaaaaaabc"])
def test_few_rows_and_rare_classes(file, labels):
    table = file("x,y\n" + "".join(f"{i},{label}\n" for i, label in enumerate(labels)))
    assert outcome(f"--target y {FEW}", table)["held_out_rows"] == labels.count("a") // 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "--target"),
        ("--target specie", "Did you mean 'species'"),
        ("--target species --model forest", "Did you mean 'random-forest'"),
        ("--target species --set depth", "NAME=VALUE"),
        ("--target species --set max_dept=3", "Did you mean 'max_depth'"),
        ("--target species --set max_depth=-3", "max_depth"),
        ("--target species --set max_depth=deep", "max_depth"),
        ("--target species --task regression", "needs numbers"),
        ("--target species --ignore species", "cannot be ignored"),
        ("--target species --holdout 1", "--holdout"),
        ("--target species --encoding klingon", "klingon"),
        ("--target species --model isolation-forest", "no --target"),
        ("--target body_mass_g --model c45", "--task classification"),
    ],
)
def test_a_wrong_request_exits_with_2(options, message):
    result = fit(options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y\na\nb\n", "no column to learn from"),
        ("x,y\n1,\n2,\n", "no values"),
        ("x,y\n1,0.5\n2,inf\n", "infinit"),
        ("x,y\n" + "".join(f"{i},id{i}\n" for i in range(1001)), "1,000 classes"),
    ],
    ids=["one column", "no target", "infinite target", "identifiers"],
)
def test_unfit_data_exits_with_3(file, text, message):
    result = fit("--target y", file(text))
    assert (result.exit_code, result.stdout) == (3, "")
    assert message in result.stderr


def test_a_missing_file_exits_with_3(tmp_path):
    assert fit("--target y", tmp_path / "absent.csv").exit_code == 3


def test_names_cannot_steer_the_terminal(file):
    assert (
        "x\\x1b[2J"
        in fit(f"--target y {FEW} --encoding utf-8", file("x\x1b[2J,y\n1,a\n2,b\n")).stdout
    )


@pytest.mark.parametrize(("command", "choice"), [("fit", "|regression"), ("explain", "|latex")])
def test_help_lists_the_choices(command, choice):
    words = [sys.executable, "-m", "plumbtree", command, "--help"]
    assert choice in subprocess.check_output(words, text=True, env=os.environ | {"COLUMNS": "200"})


def test_help_has_examples_and_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "plumbtree", "fit", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "plumbtree fit examples/penguins.csv --target species" in done.stdout
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "sklearn", "polars", "chardet"}
