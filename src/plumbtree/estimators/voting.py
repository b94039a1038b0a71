"""Members' outputs turned into votes, and added up."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from plumbtree.engines import Engine, Predictor
from plumbtree_accel.arrays import Floats, Indices, Matrix

from .record import Record


def one_hot(labels: Indices, n_classes: int) -> Floats:
    """A row for each label, with a 1 in its column."""
    votes = np.zeros((len(labels), n_classes))
    votes[np.arange(len(labels)), labels] = 1.0
    return votes


def votes_of(engine: Engine, outputs: Floats, vote: str) -> Floats:
    """Outputs, rows by classes, as votes of the kind that `Record.vote` names."""
    if vote == "hard":
        return one_hot(engine.winners(outputs), outputs.shape[1])
    return engine.real_votes(outputs) if vote == "real" else outputs


@dataclass(frozen=True)
class Poll:
    """A predictor that asks its members one by one, where votes cannot be put in the leaves."""

    engine: Engine
    members: Sequence[Predictor]
    scales: Sequence[float]
    vote: str

    def total(
        self, X: Matrix, start: Floats | None = None, rows: Indices | None = None, threads: int = 1
    ) -> Floats:
        """start + Σ_t scale_t · vote(member t)."""
        totals = np.zeros(1) if start is None else start
        for member, scale in zip(self.members, self.scales, strict=True):
            outputs = member.total(X, rows=rows, threads=threads)
            totals = totals + scale * votes_of(self.engine, outputs, self.vote)
        return totals


def member_predictor(engine: Engine, record: Record, index: int) -> Predictor:
    """One member's own outputs: its probabilities, or its number."""
    return record.learners[index] if record.learners else engine.predictor([record.trees[index]])


def ensemble_predictor(engine: Engine, record: Record) -> Predictor:
    """The scaled votes of all the members, added up."""
    trees, size = record.trees, len(record.plans)
    if record.learners or (record.vote != "soft" and any(plan.spreads for plan in record.plans)):
        members = [member_predictor(engine, record, index) for index in range(size)]
        return Poll(engine, members, record.scales or [1.0] * size, record.vote)
    if record.vote != "soft":
        trees = tuple(t.with_values(votes_of(engine, t.values, record.vote)) for t in trees)
    return engine.predictor(trees, record.scales, record.n_groups)
