"""`plumbtree fit`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from plumbtree.cli import options
from plumbtree.cli.errors import UsageError
from plumbtree.cli.files import check_output, writing
from plumbtree.cli.models import MODELS, Task, check_model, parse_settings
from plumbtree.cli.terminal import show


def fit(
    data: options.Data,
    target: Annotated[str | None, Option(metavar="COLUMN", help="The column to predict.")] = None,
    model: Annotated[str, Option(metavar="NAME", help=", ".join(MODELS))] = "random-forest",
    output: Annotated[
        Path | None, Option(metavar="FILE", help="Fit again on all the rows, and save that model.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="Set a parameter of the estimator."),
    ] = None,
    task: Annotated[Task | None, Option(help="Override the task that the target implies.")] = None,
    holdout: Annotated[
        float, Option(metavar="SHARE", help="The share of rows kept back to measure quality.")
    ] = 0.25,
    seed: Annotated[
        int, Option(min=0, max=2**32 - 1, metavar="N", help="Seeds the hold-out and the model.")
    ] = 0,
    ignore: options.Ignore = None,
    categorical: options.Categorical = None,
    as_json: options.Json = False,
    *,
    hints: Any,
) -> None:
    """Fit a model to a table, and print its held-out quality and importances.

    \b
    Examples:
      plumbtree fit examples/penguins.csv --target species --output penguins.model
      plumbtree fit wine.csv --target quality --task regression --json
      plumbtree fit sales.xlsx --target price --ignore id --model newton-boosting \\
          --set n_estimators=300 --set learning_rate=0.05
      plumbtree fit payments.parquet --model isolation-forest

    Options that name a column, a word or a parameter can be repeated.
    """
    parameters = parse_settings(settings or [])
    check_model(model, has_target=target is not None)
    check_output(output, data)
    if not 0 <= holdout < 1:
        raise UsageError(f"--holdout must be at least 0 and less than 1, not {holdout}.")

    from plumbtree.cli import report, tables

    expected = [] if target is None else [target]
    hints = replace(hints, expected=expected, ignore=ignore or [], categorical=categorical or [])
    table = tables.read_table(data, hints)

    from plumbtree.cli.training import Plan, train

    column = None if target is None else table.column(target)
    plan = Plan(model, parameters, task, holdout, seed, refits=output is not None)
    estimator, outcome = train(table, column, plan)
    saved = None
    if output is not None:
        with writing(output):
            estimator.save(output)
        saved = {"file": str(output), "rows": outcome.training_rows + outcome.held_out_rows}
    if as_json:
        said = report.as_data(table, outcome) | {"saved": saved}
        show(json.dumps(said, indent=2, allow_nan=False))
    else:
        show("\n".join([*report.table_lines(table), "", *report.outcome_lines(outcome)]))
        if saved:
            show(f"\nSaved {output}, fitted on all {saved['rows']:,} rows")
