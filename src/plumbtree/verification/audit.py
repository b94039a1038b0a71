"""One run of `verify`: the table that it replays on, and the count of what it has found."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from math import isfinite
from typing import Any

import numpy as np

from plumbtree.engines import Engine, Training, engine_named
from plumbtree_accel.arrays import Floats, Matrix

from .conventions import FORMULAS, PLUMBTREE, explanation
from .report import STATUSES, Finding, Report, Tally
from .sample import ReferenceSample

MOST_FINDINGS = 1000


class CannotReplay(Exception):
    """The model was trained in a way that leaves nothing more to check."""


class Audit:
    """A reader sets the conventions and the table, and then hands over claims."""

    def __init__(self, model: str, engine: str | None) -> None:
        self.model, self.asked, self.conventions = model, engine, PLUMBTREE
        self.sample: ReferenceSample | None = None
        self.notes: dict[str, None] = {}
        self.cuts: Mapping[int, Floats] = {}
        """Where a column holds each value's next cut in place of the value."""
        self._counts: Counter[tuple[str, str]] = Counter()
        self._reasons: Counter[str] = Counter()
        self._findings: list[Finding] = []
        self._trainings: dict[tuple[Engine, int | None], Training] = {}
        self._stack = ExitStack()

    def set_table(
        self,
        X: Matrix,
        n_levels: Mapping[int, int],
        names: Sequence[Any] | None,
        weights: Floats | None = None,
    ) -> None:
        """The rows as the library saw them. The weights place plumbtree's bins."""
        self.close()
        self.X, self.n_levels, self._weights = X, n_levels, weights
        self.names = [f"x{j}" for j in range(X.shape[1])] if names is None else list(names)

    def engine(self, tree: int | None = None) -> Engine:
        """The engine that judges a tree, or else the model as a whole."""
        if self.sample and self.sample.takes(tree):
            return engine_named("reference")
        return engine_named(self.asked or "accel")

    def training(self, engine: Engine, max_bins: int | None = None) -> Training:
        """The table, prepared once for each engine and number of bins."""
        if (key := (engine, max_bins)) not in self._trainings:
            table = engine.training(self.X, self.n_levels, max_bins=max_bins, weights=self._weights)
            self._trainings[key] = self._stack.enter_context(table)
        return self._trainings[key]

    def close(self) -> None:
        """Let go of the prepared tables."""
        self._trainings.clear()
        self._stack.close()

    def note(self, words: str) -> None:
        """Say something once, under the report."""
        self.notes[words] = None

    def count(self, check: str, status: str, n: int) -> None:
        """So many checks ended in this way."""
        self._counts[check, status] += int(n)

    def unverifiable(self, check: str, n: int, reason: str) -> None:
        """So many checks could not be made."""
        if n:
            self.count(check, "unverifiable", n)
            self._reasons[reason] += int(n)

    @property
    def room(self) -> int:
        """How many more findings the report will hold."""
        return MOST_FINDINGS - len(self._findings)

    def keep(self, findings: Sequence[Finding]) -> None:
        """Keep findings that have been counted."""
        self._findings += findings[: self.room]

    def wrong(self, check: str, tree: int | None, expected: Any, found: Any) -> None:
        """One check, of a tree or of the model, failed."""
        self.count(check, "wrong", 1)
        self.keep([finding(check, tree, None, expected, found)])

    def compare(
        self, check: str, tree: int | None, expected: Any, found: Any, scale: float = 0.0
    ) -> None:
        """Check numbers that belong to no node. `scale` is the size of what they were made from."""
        tolerance = self.conventions.tolerance
        for a, b in zip(np.ravel(expected), np.ravel(found), strict=True):
            if np.isclose(b, a, rtol=tolerance, atol=tolerance * scale):
                self.count(check, "verified", 1)
            else:
                self.wrong(check, tree, a, b)

    def members(
        self, asked: int, found: int, may_stop: bool = False, may_go_on: bool = False
    ) -> None:
        """Check the number of members or rounds. A right number is no proof of anything."""
        if found < asked and may_stop:
            self.unverifiable("members", 1, "The round at which boosting stopped is not replayed.")
        elif found > asked and may_go_on:
            self.unverifiable("members", 1, "Training went on from rounds that were there before.")
        elif found != asked:
            self.wrong("members", None, asked, found)
        elif any(n and status == "verified" for (_, status), n in self._counts.items()):
            self.count("members", "verified", 1)

    def hint_at_start(self, n_trees_in_round: int, unrecorded: str) -> None:
        """If the first round is already wrong, name what the model may have been given besides."""
        if any(f.tree is not None and f.tree < n_trees_in_round for f in self._findings):
            self.note(
                "The first round is already wrong. An honest model looks so if it was fitted with "
                f"{unrecorded}, which it does not record, or on other rows or weights."
            )

    def report(self) -> Report:
        """What has been found so far."""
        tallies = {name: Tally(*(self._counts[name, s] for s in STATUSES)) for name in FORMULAS}
        checks = {name: tally for name, tally in tallies.items() if tally != Tally()}
        by = self.sample.words() if self.sample else f"Replayed by {self.asked or 'accel'}."
        library, notes = self.conventions.library, (by, *self.notes)
        return Report(self.model, library, checks, (*self._findings,), dict(self._reasons), notes)


def finding(
    check: str,
    tree: int | None,
    node: int | None,
    expected: Any,
    found: Any,
    rate: float = 1.0,
    n_classes: int = 0,
) -> Finding:
    """A finding in plain Python values, with the convention that would explain it."""
    a, b = (
        x if isinstance(x, str) else float(x) if isfinite(x) else str(x) for x in (expected, found)
    )
    convention = None
    if isinstance(a, float) and isinstance(b, float) and a:
        convention = explanation(check, b / a, rate, n_classes)
    return Finding(check, tree, node, FORMULAS[check], a, b, convention)
