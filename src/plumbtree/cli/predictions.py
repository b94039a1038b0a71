"""A model's answers as a table, and that table as text."""

from typing import Any

import polars as pl

from plumbtree.cli.applying import Rows, task_of
from plumbtree.cli.errors import UsageError
from plumbtree.cli.models import ANOMALIES

FORMULA = r"(^|[;\t\r\n])([\s\"]*[-=+@])"
"""A spreadsheet set to another language also starts a cell after a semicolon, tab or line end."""
NUMBER = r"^[-+]?[0-9]+(\.[0-9]+)?$"


def answers(model: Any, rows: Rows, probabilities: bool) -> pl.DataFrame:
    """The kept columns, the prediction, and any probabilities or anomaly score."""
    task, predicted = task_of(model), model.predict(rows.X)
    if probabilities and task != "classification":
        raise UsageError(f"--probabilities is for classification, and this model does {task}.")
    if task == ANOMALIES:
        made = {"is_anomaly": predicted == -1, "anomaly_score": -model.score_samples(rows.X)}
    else:
        made = {"prediction": predicted.tolist() if predicted.dtype == object else predicted}
    if probabilities:
        names = (f"probability_{label}" for label in model.classes_.tolist())
        made |= zip(names, model.predict_proba(rows.X).T, strict=True)
    kept = {column.name: column for column in rows.kept}
    for name, column in kept.items():
        if name in made:
            raise UsageError(f"--keep {name} would give two columns that name.")
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration):
            raise UsageError(f"--keep {name}: a cell cannot hold {column.dtype}.")
    return pl.DataFrame(kept | made)


def inert(texts: pl.Series) -> pl.Series:
    """An apostrophe before whatever a spreadsheet would run as a formula."""
    return texts.zip_with(texts.str.contains(NUMBER), texts.str.replace_all(FORMULA, "$1'$2"))


def as_csv(table: pl.DataFrame) -> str:
    header = pl.DataFrame([inert(pl.Series(table.columns))]).transpose()
    texts = (pl.String, pl.Categorical, pl.Enum)
    cells = pl.DataFrame([inert(c.cast(pl.String)) if c.dtype in texts else c for c in table])
    return header.write_csv(include_header=False) + cells.write_csv(include_header=False)
