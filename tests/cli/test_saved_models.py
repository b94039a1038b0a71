"""`predict`, `evaluate`, `explain` and `verify`, as a user runs them."""

import csv
import datetime as dt
import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from typer.testing import CliRunner

import plumbtree as pt
from plumbtree.cli import app
from plumbtree.cli.models import MODELS

PENGUINS = Path(__file__).parents[2] / "examples" / "penguins.csv"
TREE = "--model decision-tree --output m"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(PENGUINS, "penguins.csv")


def run(words, code=0):
    result = CliRunner().invoke(app, words.split(), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")


def predicted(text, options=""):
    write("new.csv", text)
    rows = json.loads(run(f"predict m new.csv --json {options}").stdout)
    return [row["prediction"] for row in rows]


@pytest.mark.parametrize(("model", "task"), [(m, task) for m in MODELS for task in MODELS[m]])
def test_what_fit_saves_serves_every_command(model, task):
    target = {"classification": "--target sex", "regression": "--target body_mass_g"}.get(task, "")
    few = "" if model in ("decision-tree", "id3", "c45") else "--set n_estimators=2"
    write("t.csv", "\n".join(PENGUINS.read_text().splitlines()[::12]))
    assert "NA" in Path("t.csv").read_text()
    run(f"fit t.csv {target} --model {model} {few} --output m")
    assert json.loads(run("verify m t.csv --json").stdout)["ok"]
    assert len(run("predict m t.csv").stdout.splitlines()) == 1 + 28
    assert json.loads(run("evaluate m t.csv --json").stdout)["task"] == task
    assert run("explain m t.csv --row 0").stdout.strip()


def test_the_saved_model_has_all_rows_and_the_quality_has_not():
    write("noise.csv", "x,y\n" + "".join(f"{i},{'ab'[i % 2]}\n" for i in range(200)))
    said = json.loads(run(f"fit noise.csv --target y {TREE} --json").stdout)
    assert said["quality"]["accuracy"]["value"] < 0.5
    assert said["saved"] == {"file": "m", "rows": 200}
    found = json.loads(run("evaluate m noise.csv --json").stdout)
    assert found["quality"]["accuracy"] == {"value": 1, "baseline": 0.5}


def test_other_data_do_not_verify():
    run(f"fit penguins.csv --target species {TREE} --set max_depth=2")
    write("other.csv", PENGUINS.read_text().replace("Gentoo", "Adelie", 30))
    assert not json.loads(run("verify m other.csv --json", 1).stdout)["ok"]


def test_predictions_are_those_of_the_library():
    run("fit penguins.csv --target species --set n_estimators=5 --output m")
    run("predict m penguins.csv --probabilities --keep island --output out.csv")
    out, table = pl.read_csv("out.csv"), pl.read_csv(PENGUINS, null_values="NA")
    assert out.columns[:3] == ["island", "prediction", "probability_Adelie"]
    assert out["prediction"].to_list() == pt.load("m").predict(table).tolist()
    assert out[:, 2:].to_numpy().tolist() == pt.load("m").predict_proba(table).tolist()


@pytest.mark.parametrize(
    ("levels", "options"),
    [
        (["007", "7", "A", "B", "C"], ""),
        (["True", "true", "maybe"], ""),
        (["2024-01-01", "soon", "late"], ""),
        (["1.50", "1.5"], "--categorical x"),
        (["NA", "EU"], "--not-missing NA"),
        (["TRUE", "FALSE"], ""),
    ],
)
def test_a_level_is_read_alone_as_it_was_among_the_others(levels, options):
    rows = [f"{level},c{i}\n" for i, level in enumerate(levels)]
    write("t.csv", "x,y\n" + "".join(rows) + ",gap\n,gap\n")
    run(f"fit t.csv --target y {TREE} {options}")
    for i, level in enumerate(levels):
        assert predicted(f"junk,X\n1x,{level}\n") == [f"c{i}"]


def test_numbers_and_dates_stay_numbers_and_dates():
    write("t.csv", "n,day,y\n1,2024-03-01,1\n1,2024-03-03,2\n5,2024-03-01,3\n5,2024-03-03,3\n")
    run(f"fit t.csv --target y {TREE}")
    assert pt.load("m").schema_.kinds == ("number", "time")
    assert predicted("day;n\n4 Mar 2024;0,5\n45352;1\nNA;9\n") == [2, 1, 3]
    assert len(predicted("day,n,id\n,,a\n")) == 1
    for text, message in [("2024-03-01,few", "'n' holds numbers"), ("7,1", "'day' holds dates")]:
        write("new.csv", f"day,n\n{text}\n")
        assert message in run("predict m new.csv", 3).stderr


def test_a_model_from_python_reads_a_file():
    days = [dt.date(2024, 3, 1)] * 2
    X = pl.DataFrame({"flag": [True, False], "code": [7, 8], "padded ": [" a", "b "], "day": days})
    for name in X.columns[:3]:
        model = pt.DecisionTreeClassifier(categorical_features=["code"] * (name == "code"))
        model.fit(X[[name, "day"]], [True, False]).save("m")
        text = "flag,code,padded,day,y\nFALSE,8,b,2024-03-01,false\nTrue,7,a,2024-03-01,true\n"
        assert predicted(text) == [False, True]
    assert "--target" in run("evaluate m new.csv", 2).stderr
    assert json.loads(run("evaluate m new.csv --target y --json").stdout)["rows"] == 2


def test_a_class_that_the_model_never_saw_counts_as_wrong():
    write("t.csv", "x,y\n1,a\n2,b\n")
    run(f"fit t.csv --target y {TREE}")
    write("t.csv", "x,y\n1,a\n2,c\n")
    found = json.loads(run("evaluate m t.csv --json").stdout)["quality"]
    assert found["accuracy"]["value"] == 0.5
    assert "log_loss" not in found


def test_new_levels_and_units_are_pointed_out():
    write("t.csv", "size,city,code,blank,y\n5 kg,Bern,1,,a\n9 kg,Rome,2,,b\n")
    run(f"fit t.csv --target y {TREE} --set categorical_features=['code']")
    write("new.csv", "size,city,code,blank,y\n0.9 kg,BERN,3,x,A\n5 kg,,2.0,x,b\n")
    assert run("evaluate m new.csv").stderr.splitlines() == [
        "Read 'size' as numbers: in kg.",
        "Values of 'city' that the model never saw: 1, such as 'BERN'.",
        "Values of 'code' that the model never saw: 1, such as 3.0.",
        "Values of 'y' that the model never saw: 1, such as 'A'.",
    ]
    run(f"fit penguins.csv --target species {TREE}")
    assert not run("evaluate m penguins.csv").stderr


@pytest.mark.parametrize(
    ("fitted", "given", "message"),
    [
        ("{} kg", "900 g", "numbers in g, but the model was fitted on numbers in kg"),
        ("{}%", "0.05", "bare numbers, but the model was fitted on numbers in %"),
        ("{}", "5%", "numbers in %, but the model was fitted on bare numbers"),
        ("${}", "€5", "numbers in €, but the model was fitted on numbers in $"),
    ],
)
def test_another_unit_is_refused(fitted, given, message):
    low, high = fitted.format(1), fitted.format(9)
    write("t.csv", f"y,id,x\n{low},a,{low}\n{high},a,{high}\n")
    for task in "classification", "regression":
        run(f"fit t.csv --target y --task {task} {TREE}")
        assert predicted(f"id,x\na,{high}\na,{low}\n") == [9, 1]
        assert predicted("id,x\na,0\n") == [1]
        assert len(predicted("id,x\na,\n")) == 1
        write("new.csv", f"id,x,y\na,{given},{low}\n")
        assert f"'x' holds {message}" in run("predict m new.csv", 3).stderr
        assert predicted(f"id,x,y\na,{low},{given}\n") == [1]
        assert f"'y' holds {message}" in run("evaluate m new.csv", 3).stderr


def test_a_bare_number_is_in_the_models_unit():
    write("t.csv", "x,y\n1 kg,a\n9 kg,b\n")
    run(f"fit t.csv --target y {TREE}")
    assert pt.load("m").schema_.units == {0: "kg"}
    assert predicted("x\n8\n2\n") == ["b", "a"]


def test_a_last_row_with_only_a_name_gets_a_prediction():
    write("t.csv", "a,b,y\n1,1,p\n9,9,q\n")
    run(f"fit t.csv --target y {TREE}")
    assert len(predicted("name,a,b\nAnn Lee,1,1\nBo Li,9,9\nCy Ng,,\n", "--keep name")) == 3


def test_classes_that_are_dates_are_read_as_dates():
    days = pl.Series("y", [dt.datetime(2024, 3, 1), dt.datetime(2024, 3, 2)])
    pt.DecisionTreeClassifier().fit(pl.DataFrame({"x": [1, 2]}), days).save("m")
    write("t.csv", "x,y\n1,2024-03-01\n2,2024-03-01\n")
    found = json.loads(run("evaluate m t.csv --json").stdout)
    assert found["quality"]["accuracy"]["value"] == 0.5


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("command", ["predict", "evaluate"])
def test_a_full_standard_output_exits_with_3(command):
    run(f"fit penguins.csv --target species {TREE}")
    words = [sys.executable, "-m", "plumbtree", command, "m", "penguins.csv"]
    with open("/dev/full", "w") as full:
        done = subprocess.run(words, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (3, "Error: [Errno 28] No space left on device\n")


def test_a_closed_pipe_is_not_a_failed_verification():
    run(f"fit penguins.csv --target species {TREE} --set max_depth=1")
    reader, writer = os.pipe()
    os.close(reader)
    words = [sys.executable, "-m", "plumbtree", "verify", "m", "penguins.csv"]
    done = subprocess.run(words, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_written_cells_cannot_run_as_formulas():
    labels = ["=1+1", "@SUM(A1)", "+A1", "-2+3", "a;=1", "-1", "好"]
    write("t.csv", "x,=id,y\n" + "".join(f"{i},{y},{y}\n" for i, y in enumerate(labels)))
    run(f"fit t.csv --target y --ignore =id {TREE}")
    header, *rows = csv.reader(io.StringIO(run("predict m t.csv --keep =id").stdout))
    safe = ["'=1+1", "'@SUM(A1)", "'+A1", "'-2+3", "a;'=1", "-1", "好"]
    assert (header, rows) == (["'=id", "prediction"], [[cell, cell] for cell in safe])
    assert predicted(Path("t.csv").read_text(encoding="utf-8")) == labels


@pytest.mark.parametrize("output", ["penguins.csv", "link", "absent/out", "."])
def test_no_output_overwrites_an_input(output):
    run(f"fit penguins.csv --target species {TREE}")
    Path("link").symlink_to("penguins.csv")
    for command in "fit --target species", "predict m", "explain m":
        assert "--output" in run(f"{command} penguins.csv --output {output}", 2).stderr
    run("predict m penguins.csv --output m", 2)
    assert Path("penguins.csv").read_bytes() == PENGUINS.read_bytes()


def test_a_failed_write_leaves_the_old_file(monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    run(f"fit penguins.csv --target species {TREE}")
    write("out", "old")
    monkeypatch.setattr(os, "fsync", full)
    for command in "predict m", "fit --target species --model decision-tree":
        assert "No space" in run(f"{command} penguins.csv --output out", 3).stderr
    assert (Path("out").read_text(), sorted(os.listdir())) == ("old", ["m", "out", "penguins.csv"])


def test_the_suffix_chooses_the_format():
    run(f"fit penguins.csv --target species {TREE}")
    run("explain m penguins.csv --max-depth 1 --output steps.html")
    assert "</html>" in Path("steps.html").read_text(encoding="utf-8")
    assert "\\begin{" in run("explain m penguins.csv --max-depth 1 --format latex").stdout


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        ("predict absent penguins.csv", 3, "Cannot read absent"),
        ("predict penguins.csv m", 3, "not a plumbtree model"),
        pytest.param(f"predict m few.csv --output {'x' * 300}", 3, "Cannot write", id="long name"),
        ("predict m few.csv", 2, "no column 'island'"),
        ("predict m penguins.csv --probabilities", 2, "for classification"),
        ("evaluate m penguins.csv --target year", 2, "not its target"),
        ("explain m penguins.csv --row 344", 2, "has 344"),
    ],
)
def test_mistakes_are_named(words, code, message):
    run(f"fit penguins.csv --target body_mass_g {TREE}")
    write("few.csv", "species,year\nAdelie,2007\n")
    result = run(words, code)
    assert (message in result.stderr, result.stdout) == (True, "")


def test_only_a_terminal_gets_a_progress_bar():
    termios = pytest.importorskip("termios")
    words = "fit penguins.csv --target species --set n_estimators=3 --output m"
    assert not run(words).stderr
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    subprocess.run([sys.executable, "-m", "plumbtree", *words.split()], stderr=terminal, check=True)
    os.write(terminal, b"\n")  # So that there is always something to read.
    assert b"3/3" in os.read(screen, 10_000)
    assert pt.load("m").verbose == 0
    os.close(screen)
    os.close(terminal)
