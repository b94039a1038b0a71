"""Write the page that shows each library against each law: `python -m … PATH`."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

import typer

from .adapters import BUILT_IN, implementation_named
from .checks import Outcome
from .suite import checks, laws

MARKS = {"passed": "✓", "failed": "**✗**", "crashed": "**✗**", "not offered": ""}
INTRODUCTION = """\
# Libraries against the laws

`nox -s libraries` writes this page by running the [conformance suite](conformance.md).
✓ means that the law held on every table tried, ✗ that a table broke it, and a blank that the
adapter does not offer the operation. A ✗ is not always a bug: single precision, for one, is a
choice that these libraries document.
"""


def page(results: Mapping[str, Mapping[str, Outcome]]) -> str:
    """The table, then each failure with its smallest input. Results are by target, then check."""
    names = [law.name for law in laws()]
    table = [["law", *results], ["---"] * (len(results) + 1)]
    table += [[name, *(MARKS[found[name].status] for found in results.values())] for name in names]
    fixed = [
        [outcome.status for name, outcome in found.items() if name not in names]
        for found in results.values()
    ]
    counts = [f"{s.count('passed')} of {len(s) - s.count('not offered')}" for s in fixed]
    table.append(["worked examples and frozen cases", *counts])
    lines = [INTRODUCTION, *(f"| {' | '.join(row)} |" for row in table)]
    for target, found in results.items():
        if failures := {name: detail for name, (_, detail) in found.items() if detail}:
            lines += ["", f"## Where {target} differs"]
            for name, detail in failures.items():
                lines += ["", f"**{name}**", "", "```text", detail, "```"]
    return "\n".join(lines) + "\n"


def write(path: Path) -> None:
    """Run every check on every built-in target, and write the page."""
    results = {}
    for target in BUILT_IN:
        implementation = implementation_named(target)
        ours = target in ("reference", "accel")
        title = target if ours else f"{target} {import_module(target).__version__}"
        results[title] = {check.name: check.run(implementation) for check in checks()}
    path.write_text(page(results), encoding="utf-8")


if __name__ == "__main__":
    typer.run(write)
