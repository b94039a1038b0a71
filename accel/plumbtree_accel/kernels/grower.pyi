from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from plumbtree_reference.rules import Rules

from ..arrays import Floats, Indices
from ..parts import Part
from ..tree import Tree
from .crew import Crew
from .sapling import Sapling
from .table import CodedTable

class Grower:
    rules: Rules
    sapling: Sapling
    cancelled: bool
    last_tree: Tree | None
    boughs: list[tuple[int, int, Part]]
    def __init__(self, table: CodedTable, rules: Rules, crew: Crew) -> None: ...
    def grow(
        self,
        targets: Floats,
        weights: Floats | None,
        key: int,
        features: Sequence[int] | None = None,
        target_ranks: NDArray[np.uint32] | None = None,
        part: Part = ...,
    ) -> None: ...
    def label_rows(self, labels: list[int], sizes: list[int]) -> Indices: ...
    def take_sapling(self) -> Sapling: ...
