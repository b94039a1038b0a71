"""What was read and what was fitted, for people and for scripts."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from plumbtree.cli.terminal import aligned

if TYPE_CHECKING:
    from plumbtree.cli.quality import Score
    from plumbtree.cli.tables import Table
    from plumbtree.cli.training import Outcome

MOST_LINES = 50


def as_data(table: Table, outcome: Outcome) -> dict[str, Any]:
    columns = [
        {"name": each.name, "kind": each.kind, "missing": each.missing, "detail": each.detail}
        for each in table.columns
    ]
    read = {"source": table.source, "rows": table.n_rows, "columns": columns, "notes": table.notes}
    return {"table": read, **asdict(outcome)}


def listing(rows: list[list[str]]) -> list[str]:
    hidden = len(rows) - MOST_LINES
    more = [f"  and {hidden:,} more (--json lists them all)"] if hidden > 0 else []
    return [*aligned(rows[:MOST_LINES]), *more]


def table_lines(table: Table) -> list[str]:
    rows = [
        [each.name, each.kind, f"{each.missing:,} missing" if each.missing else "", each.detail]
        for each in table.columns
    ]
    return [
        f"Read {table.n_rows:,} rows and {len(rows):,} columns from {table.source}",
        *listing(rows),
        *table.notes,
    ]


def score_lines(scores: dict[str, Score]) -> list[str]:
    rows = [
        [
            name.replace("_", " "),
            f"{score.value:.5g}",
            "" if score.baseline is None else f"(baseline {score.baseline:.5g})",
        ]
        for name, score in scores.items()
    ]
    return aligned(rows)


def outcome_lines(outcome: Outcome) -> list[str]:
    subject = "" if outcome.target is None else f" of {outcome.target}"
    lines = [
        f"Task: {outcome.task}{subject}, {outcome.reason}",
        f"Model: {outcome.estimator}, fitted on {outcome.training_rows:,} rows",
        *outcome.notes,
    ]
    if outcome.quality:
        title = f"Quality on {outcome.held_out_rows:,} held-out rows"
        lines += ["", title, *score_lines(outcome.quality)]
    if outcome.importances:
        rows = [[name, f"{value:.3f}"] for name, value in outcome.importances.items()]
        lines += ["", "Importances", *listing(rows)]
    return lines
