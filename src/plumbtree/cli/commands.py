"""The commands that take a saved model: `predict`, `evaluate`, `explain` and `verify`."""

import json
from dataclasses import asdict, replace
from typing import Annotated, Any, Literal

from typer import Exit, Option

import plumbtree
from plumbtree.cli import options
from plumbtree.cli.errors import NOT_VERIFIED, UsageError, blaming_data
from plumbtree.cli.files import check_output, deliver, load_model
from plumbtree.cli.terminal import show

# Not a `type` statement, for which typer's help would show the name and not the choices.
Format = Literal["text", "markdown", "latex", "html"]
SUFFIXES = {".md": "markdown", ".tex": "latex", ".html": "html"}


def predict(
    model: options.Model,
    data: options.Data,
    output: options.Output = None,
    probabilities: Annotated[
        bool, Option("--probabilities", help="Add a column for each class.")
    ] = False,
    keep: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Copy a column, such as an ID, across.")
    ] = None,
    as_json: options.Json = False,
    *,
    hints: Any,
) -> None:
    """Write a prediction for each row of a table, as CSV.

    \b
    Examples:
      plumbtree predict penguins.model examples/penguins.csv
      plumbtree predict churn.model new.xlsx --keep id --probabilities --output scores.csv
    """
    check_output(output, model, data)
    from plumbtree.cli.applying import read_rows
    from plumbtree.cli.predictions import answers, as_csv

    fitted = load_model(model)
    rows = read_rows(fitted, data, replace(hints, keep=keep or []))
    with blaming_data():
        table = answers(fitted, rows, probabilities)
    deliver(f"{table.write_json()}\n" if as_json else as_csv(table), output)


def evaluate(
    model: options.Model,
    data: options.Data,
    target: options.Target = None,
    as_json: options.Json = False,
    *,
    hints: Any,
) -> None:
    """Measure a model on a table that has the right answers.

    \b
    Example:
      plumbtree evaluate churn.model last-month.csv --json
    """
    from plumbtree.cli.applying import read_rows, target_of, task_of
    from plumbtree.cli.quality import quality
    from plumbtree.cli.report import score_lines

    fitted = load_model(model)
    target, task = target_of(fitted, target), task_of(fitted)
    rows = read_rows(fitted, data, hints, target)
    with blaming_data():
        scores = quality(fitted, task, rows.X, rows.y, rows.y)
    if as_json:
        found = {name: asdict(score) for name, score in scores.items()}
        said = {"target": target, "task": task, "rows": rows.X.height, "quality": found}
        show(json.dumps(said, indent=2, allow_nan=False))
    else:
        show("\n".join([f"Quality on {rows.X.height:,} rows", *score_lines(scores)]))


def explain(
    model: options.Model,
    data: options.Data,
    target: options.Target = None,
    row: Annotated[
        int | None,
        Option(min=0, metavar="N", help="Explain the prediction for row N of any table, from 0."),
    ] = None,
    max_depth: Annotated[
        int | None, Option(min=0, metavar="N", help="The levels of splits to work out.")
    ] = None,
    max_rounds: Annotated[
        int | None, Option(min=1, metavar="N", help="The rounds or members to work out.")
    ] = None,
    form: Annotated[
        Format | None, Option("--format", help="By default, what the output's suffix implies.")
    ] = None,
    output: options.Output = None,
    as_json: options.Json = False,
    *,
    hints: Any,
) -> None:
    """Work out a fit step by step from its training table, or one row's prediction.

    \b
    Examples:
      plumbtree explain penguins.model examples/penguins.csv --output steps.html
      plumbtree explain penguins.model examples/penguins.csv --row 7
    """
    check_output(output, model, data)
    from plumbtree.cli.applying import read_rows, target_of

    fitted = load_model(model)
    rows = read_rows(fitted, data, hints, target_of(fitted, target) if row is None else None)
    if row is not None and row >= rows.X.height:
        raise UsageError(f"There is no row {row:,}: the table has {rows.X.height:,}, from 0.")
    chosen = form or SUFFIXES.get(output.suffix.lower() if output else "", "text")
    with blaming_data():
        steps = plumbtree.explain(
            fitted, rows.X, rows.y, row=row, max_depth=max_depth, max_rounds=max_rounds
        )
        text = str(steps) if chosen == "text" else getattr(steps, f"to_{chosen}")()
    if as_json:
        text = json.dumps({"format": chosen, "explanation": text}, indent=2)
    deliver(text.rstrip("\n") + "\n", output)


def verify(
    model: options.Model,
    data: options.Data,
    target: options.Target = None,
    as_json: options.Json = False,
    *,
    hints: Any,
) -> None:
    """Derive a model again from its training table, and exit with 1 unless it checks out.

    \b
    Example:
      plumbtree verify penguins.model examples/penguins.csv
    """
    from plumbtree.cli.applying import read_rows, target_of

    fitted = load_model(model)
    rows = read_rows(fitted, data, hints, target_of(fitted, target))
    with blaming_data():
        report = plumbtree.verify(fitted, rows.X, rows.y)
    show(report.to_json() if as_json else str(report))
    if not report.ok:
        raise Exit(NOT_VERIFIED)
