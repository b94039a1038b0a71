from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from ..arrays import Floats

class Tiles:
    def __init__(
        self,
        features: Sequence[tuple[int, Floats, NDArray[Any]]],
        programs: Sequence[tuple[NDArray[Any], Floats]],
        n_groups: int,
    ) -> None: ...
    def add_to(self, totals: Floats, X: NDArray[Any]) -> None: ...
