"""Both engines pass the suite, and its files and command are what the docs say."""

import json

import jsonschema
import pytest
from typer.testing import CliRunner

from plumbtree_conformance.adapters import implementation_named
from plumbtree_conformance.cli import app
from plumbtree_conformance.freeze import frozen_cases
from plumbtree_conformance.operations import FORMULAS
from plumbtree_conformance.probe import matches
from plumbtree_conformance.suite import DATA, documents, laws
from plumbtree_conformance.testing import suite_for

test_reference = suite_for("reference")
test_accel = suite_for("accel")


def test_the_files_fit_the_schema_and_each_operation_has_a_law():
    schema = json.loads((DATA / "schema.json").read_text())
    for document in documents().values():
        jsonschema.validate(document, schema)
    assert schema["$defs"]["case"]["properties"]["operation"]["enum"] == list(FORMULAS)
    assert {law.operation for law in laws()} == set(FORMULAS)


def test_the_frozen_cases_are_current():
    for stored, fresh in zip(documents()["frozen"]["cases"], frozen_cases(), strict=True):
        assert stored["arguments"] == fresh["arguments"]
        assert matches(stored["any_of"], fresh["any_of"], 1e-12)


@pytest.mark.parametrize(
    ("body", "code", "words"),
    [
        ("1 - sum((y.count(k) / len(y)) ** 2 for k in set(y))", 0, "not offered entropy"),
        ("0.0", 1, "Σ p_k²\n              gini([0, 1]) = 0.0"),
        ("y[99]", 1, "IndexError"),
    ],
)
def test_the_command_on_one_function(body, code, words, tmp_path, monkeypatch):
    (tmp_path / f"student{len(body)}.py").write_text(f"def gini(y): return {body}")
    monkeypatch.syspath_prepend(tmp_path)
    result = CliRunner().invoke(app, [f"student{len(body)}:gini"])
    assert result.exit_code == code
    assert words in result.output


@pytest.mark.parametrize("target", ["no_such_module:x", "math:nothing", "math:sqrt"])
def test_a_target_that_offers_nothing_is_refused(target):
    assert CliRunner().invoke(app, [target]).exit_code == 2


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ("sklern", "built-in targets are reference"),
        ("work/mine.py", "not a file: mine,"),
        ("mine.py:gini", "not a file: mine,"),
        ("argparse:Action", "takes arguments"),
        ("math:sqrt", "one of their names: entropy"),
    ],
)
def test_a_mistaken_target_is_told_what_to_do(target, words):
    with pytest.raises(ValueError, match=words):
        implementation_named(target)


def test_a_known_failure_must_name_a_check():
    with pytest.raises(ValueError, match="no such law"):
        suite_for("reference", known_failures=["no such law"])
