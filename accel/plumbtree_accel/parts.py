"""How much of a tree one call grows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Part(NamedTuple):
    """A whole tree, its trunk, or a bough: a subtree that grows apart and is then grafted on."""

    rows: NDArray[np.int32] | None = None
    """In ascending order; None for all."""
    depth: int = 0
    root_weight: float = 0.0
    """That of the whole tree, to which some limits refer; 0 if it is the part's own."""
    bough_rows: int = 0
    """A node of at most so many rows is left to become a bough."""
    scratch: NDArray[np.float64] | None = None
    """A pair for each row of the table. Boughs have no row in common, and so share one."""


WHOLE = Part()
