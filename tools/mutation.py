"""Mutate the reference's formulas with mutmut, on a copy, and hold the survivors to a list.

Arguments, such as `gini.*`, take the place of the patterns in FORMULAS.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from contextlib import chdir
from fnmatch import fnmatch
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = "plumbtree_reference"
WHOLE = (
    "information gini regression newton weighting adaboost adaboost_r2 losses isolation resampling"
)
PARTS = {
    "bagging": "balanced *_vote out_of_bag_* permutation_importance forest_importances",
    "pessimistic": "estimated_errors training_errors",
    "pruning": "tree_loss link_strength prune_by_* cost_* accuracy wrong_class squared_miss",
}
FORMULAS = [
    *(f"{module}.*" for module in WHOLE.split()),
    *(f"{module}.x_{name}__*" for module, names in PARTS.items() for name in names.split()),
]
SETTINGS = f"""
[tool.mutmut]
source_paths = ["{PACKAGE}"]
only_mutate = {[f"{PACKAGE}/{module}.py" for module in (*WHOLE.split(), *PARTS)]}
pytest_add_cli_args = ["--assert=plain", "--tb=no", "-p", "no:cacheprovider"]
pytest_add_cli_args_test_selection = ["tests"]
timeout_multiplier = 3.0
"""


def verdicts(patterns: list[str]) -> dict[str, str]:
    """Run the mutants in the current folder, and return what became of each."""
    mutmut, names = [sys.executable, "-m", "mutmut"], [f"{PACKAGE}.{p}" for p in patterns]
    lean = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    subprocess.run([*mutmut, "run", "--max-children=1", *names], env=lean, check=True)
    report = subprocess.check_output([*mutmut, "results", "--all=true"], text=True)
    found = dict(line.strip().split(": ") for line in report.splitlines())
    return {name: found[name] for name in found if any(fnmatch(name, p) for p in names)}


def change_of(mutant: str) -> str:
    """The function and its new text, which outlast the numbers that mutmut gives."""
    from mutmut.mutation.diff_apply import get_diff_for_mutant

    lines = get_diff_for_mutant(mutant).splitlines()[2:]
    added = " ".join(line[1:].strip() for line in lines if line.startswith("+"))
    removed = " ".join(line[1:].strip() for line in lines if line.startswith("-"))
    function = mutant.removeprefix(f"{PACKAGE}.").partition("__mutmut")[0]
    function = function.replace(".x_", ".").replace(".xǁ", ".").replace("ǁ", ".")
    return f"{function}: {added or f'without {removed}'}"


def main(patterns: list[str]) -> int:
    """Fail on a survivor that is not listed, and on a listed one that is gone."""
    with tempfile.TemporaryDirectory() as copy, chdir(copy):
        shutil.copytree(ROOT / "reference" / PACKAGE, PACKAGE)
        shutil.copytree(ROOT / "tests" / "formulas", "tests")
        Path("pyproject.toml").write_text(SETTINGS, encoding="utf-8")
        found = verdicts(patterns or FORMULAS)
        alive = {change_of(name) for name in found if found[name] not in ("killed", "timeout")}
    groups = tomllib.loads((ROOT / "tools" / "equivalent_mutants.toml").read_text(encoding="utf-8"))
    listed = {change for group in groups["equivalent"] for change in group["changes"]}
    faults = [f"survived  {change}" for change in sorted(alive - listed)]
    if not patterns:
        faults += [f"gone      {change}" for change in sorted(listed - alive)]
    print(*faults, f"{len(found)} mutants: {dict(Counter(found.values()))}", sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
