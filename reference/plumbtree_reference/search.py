"""What the searches for a split share: their setting, their result, and the parting of rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from .criteria import Criterion, criterion_of
from .rules import Rules
from .table import Example, Sample, Table, known, weight_of
from .tree import SPREAD, Split


@dataclass(frozen=True)
class Search:
    """What stays the same at every node of one tree."""

    table: Table
    rules: Rules
    root: Sample

    @cached_property
    def criterion(self) -> Criterion:
        """The criterion that the rules name."""
        return criterion_of(self.rules)

    @cached_property
    def root_weight(self) -> float:
        """The weight of all the rows."""
        return self.criterion.weight(self.root)


class Candidate(NamedTuple):
    """A split, and the cost that it saves: |D| times the fall in impurity."""

    split: Split
    gain: float


def levels_of(sample: Sample, feature: int) -> dict[int, list[Example]]:
    """The rows that have each level of a categorical feature, in the order of the levels."""
    levels: dict[int, list[Example]] = {}
    for e in known(sample, feature):
        levels.setdefault(int(e.x[feature]), []).append(e)
    return dict(sorted(levels.items()))


def partition(sample: Sample, split: Split) -> list[list[Example]]:
    """The rows of each branch. A row that is spread joins each, in proportion to their weights."""
    parts: list[list[Example]] = [[] for _ in range(split.n_branches)]
    spread: list[Example] = []
    for e in sample:
        branch = split.branch(e.x)
        (spread if branch == SPREAD else parts[branch]).append(e)
    if spread:
        total = weight_of(known(sample, split.feature))
        for part in parts:
            share = weight_of(part) / total
            part += [
                e._replace(weight=e.weight * share, fraction=e.fraction * share) for e in spread
            ]
    return parts
