"""The command `plumbtree-conform`."""

import sys
from collections import Counter
from textwrap import indent
from typing import Annotated

import typer

app = typer.Typer(add_completion=False)


@app.command()
def conform(
    target: Annotated[
        str, typer.Argument(help="reference, accel, sklearn, xgboost, lightgbm or module:object.")
    ],
    match: Annotated[
        str, typer.Option("--match", "-k", help="Run the checks whose name or operation has this.")
    ] = "",
) -> None:
    """Hold an implementation to the worked examples and the laws of trees and ensembles."""
    try:
        from .adapters import implementation_named
        from .suite import checks
    except ModuleNotFoundError as error:
        sys.exit(f"{error}. The suite needs: pip install 'plumbtree[conformance]'")

    sys.path.insert(0, "")  # A user's module may lie in the current folder, as with `python -m`.
    try:
        implementation = implementation_named(target)
    except (ImportError, AttributeError, SyntaxError, ValueError) as error:
        raise typer.BadParameter(str(error), param_hint="TARGET") from error

    counts: Counter[str] = Counter()
    lacking: dict[str, None] = {}
    for check in checks():
        if match not in check.name and match not in check.operation:
            continue
        status, detail = check.run(implementation)
        counts[status] += 1
        if not hasattr(implementation, check.operation):
            lacking[check.operation] = None
            continue
        colour = {"passed": "green", "not offered": None}.get(status, "red")
        typer.echo(f"{typer.style(status.ljust(11), colour)} {check.name}")
        if detail:
            typer.echo(indent(detail, " " * 14))
    if lacking:
        typer.echo(f"not offered {', '.join(lacking)}")
    summary = ", ".join(f"{count} {status}" for status, count in sorted(counts.items()))
    typer.echo(f"\n{target}: {summary or 'no check matches'}")
    if counts["failed"] or counts["crashed"] or not counts["passed"]:
        raise typer.Exit(1)


def main() -> None:
    """Run the command."""
    app()
