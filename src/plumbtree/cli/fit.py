"""`plumbtree fit`."""

import json
from typing import Annotated

from typer import Option

from plumbtree.cli import options
from plumbtree.cli.errors import UsageError, without_traceback
from plumbtree.cli.models import MODELS, Task, check_model, parse_settings
from plumbtree.cli.terminal import show


def fit(
    data: options.Data,
    target: Annotated[str | None, Option(metavar="COLUMN", help="The column to predict.")] = None,
    model: Annotated[str, Option(metavar="NAME", help=", ".join(MODELS))] = "random-forest",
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
    missing: options.Missing = None,
    not_missing: options.NotMissing = None,
    decimal: options.Decimal = None,
    dates: options.Dates = None,
    delimiter: options.Delimiter = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    as_json: options.Json = False,
) -> None:
    """Fit a model to a table, and print its held-out quality and importances.

    \b
    Examples:
      plumbtree fit examples/penguins.csv --target species
      plumbtree fit wine.csv --target quality --task regression --json
      plumbtree fit sales.xlsx --target price --ignore id --model newton-boosting \\
          --set n_estimators=300 --set learning_rate=0.05
      plumbtree fit payments.parquet --model isolation-forest

    Options that name a column, a word or a parameter can be repeated.
    """
    with without_traceback():
        parameters = parse_settings(settings or [])
        check_model(model, has_target=target is not None)
        if not 0 <= holdout < 1:
            raise UsageError(f"--holdout must be at least 0 and less than 1, not {holdout}.")

        from plumbtree.cli import report, tables

        hints = tables.Hints(
            expected=[] if target is None else [target],
            ignore=ignore or [],
            categorical=categorical or [],
            missing=missing or [],
            not_missing=not_missing or [],
            decimal=decimal,
            dates=dates,
            delimiter=delimiter,
            encoding=encoding,
            sheet=sheet,
        )
        table = tables.read_table(data, hints)

        from plumbtree.cli.training import Plan, train

        column = None if target is None else table.column(target)
        _, outcome = train(table, column, Plan(model, parameters, task, holdout, seed))
        if as_json:
            show(json.dumps(report.as_data(table, outcome), indent=2, allow_nan=False))
        else:
            show("\n".join([*report.table_lines(table), "", *report.outcome_lines(outcome)]))
