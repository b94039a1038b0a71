import numpy as np
from numpy.typing import NDArray

from ..arrays import Indices
from ..tree import Tree

def ancestry(records: NDArray[np.void]) -> tuple[Indices, Indices]: ...
def check_nodes(tree: Tree) -> None: ...
