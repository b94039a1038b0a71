from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from ..arrays import Floats, Indices

class Tiles:
    def __init__(
        self,
        features: Sequence[tuple[int, Floats, NDArray[Any]]],
        tests: NDArray[Any],
        n_tests: Indices,
        answers: Floats,
        n_groups: int,
    ) -> None: ...
    def add_to(self, totals: Floats, X: NDArray[Any]) -> None: ...
