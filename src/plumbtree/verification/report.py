"""What `verify` found, for a terminal, a notebook or a program."""

import json
from dataclasses import asdict, dataclass
from html import escape
from textwrap import fill

SHOWN = 5
STATUSES = "verified", "tied", "unverifiable", "wrong"


@dataclass(frozen=True)
class Tally:
    """How often one check ended in each way."""

    verified: int = 0
    tied: int = 0
    """The model took another split than the engine would, and it gains as much."""
    unverifiable: int = 0
    wrong: int = 0


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong."""

    check: str
    tree: int | None
    """The member's place in the model, from 0. Boosting counts round by round."""
    node: int | None
    """In the library's own numbering. LightGBM's leaf k is −k − 1, as in its model files."""
    formula: str
    expected: float | str
    found: float | str
    convention: str | None = None
    """One that would explain the difference."""

    def __str__(self) -> str:
        places = [] if self.tree is None else [f"tree {self.tree}"]
        if self.node is not None:
            places.append(f"node {self.node}" if self.node >= 0 else f"leaf {~self.node}")
        expected, found = (
            x if isinstance(x, str) else f"{x:.10g}" for x in (self.expected, self.found)
        )
        text = f"{', '.join([*places, self.check])}: expected {expected}; found {found}."
        text += f" Rule: {self.formula}."
        return f"{text} It would fit {self.convention}." if self.convention else text


@dataclass(frozen=True, repr=False)
class Report:
    """The outcome of every check."""

    model: str
    library: str
    checks: dict[str, Tally]
    findings: tuple[Finding, ...]
    """The first of the wrong, by tree and then from the root down. Later ones often follow."""
    unverifiable: dict[str, int]
    """Each reason, with the number of checks that it prevented."""
    notes: tuple[str, ...]

    @property
    def total(self) -> Tally:
        """All the checks together."""
        return Tally(*(sum(getattr(t, s) for t in self.checks.values()) for s in STATUSES))

    @property
    def ok(self) -> bool:
        """Whether nothing is wrong and something was verified."""
        return self.total.wrong == 0 and self.total.verified > 0

    def __bool__(self) -> bool:
        return self.ok

    @property
    def summary(self) -> str:
        """The verdict on one line."""
        total = self.total
        verdict = "OK" if self.ok else "WRONG" if total.wrong else "NOT VERIFIED"
        counts = ", ".join(f"{getattr(total, status):,} {status}" for status in STATUSES)
        return f"{verdict}: {self.library} {self.model}. {counts}."

    def to_json(self) -> str:
        """The whole report."""
        head = {"ok": self.ok, "summary": self.summary, "total": asdict(self.total)}
        return json.dumps(head | asdict(self), indent=1, allow_nan=False)

    def __repr__(self) -> str:
        lines = [self.summary, ""]
        lines += [f"{name:<11}" + "".join(f"{c:>14}" for c in row) for name, *row in self._table()]
        for title, items in self._sections():
            lines += ["", f"{title}:"]
            lines += [fill(i, 96, initial_indent="- ", subsequent_indent="  ") for i in items]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        rows = "".join(
            "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in row) + "</tr>"
            for place, row in enumerate(self._table())
            for tag in ["td" if place else "th"]
        )
        lists = "".join(
            f"<p><b>{title}</b></p><ul>{''.join(f'<li>{escape(i)}</li>' for i in items)}</ul>"
            for title, items in self._sections()
        )
        return f"<div><p><b>{escape(self.summary)}</b></p><table>{rows}</table>{lists}</div>"

    def _table(self) -> list[list[str]]:
        rows = [[n, *(f"{c:,}" for c in asdict(t).values())] for n, t in self.checks.items()]
        return [["check", *STATUSES], *rows]

    def _sections(self) -> list[tuple[str, list[str]]]:
        wrong = [str(finding) for finding in self.findings[:SHOWN]]
        if (more := self.total.wrong - len(wrong)) > 0:
            wrong.append(f"And {more:,} more.")
        reasons = [f"{reason} ({count:,})" for reason, count in self.unverifiable.items()]
        sections = ("Wrong", wrong), ("Unverifiable", reasons), ("Notes", list(self.notes))
        return [(title, items) for title, items in sections if items]
