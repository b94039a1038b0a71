from ..arrays import Floats, Indices
from ..tree import Tree

class Game:
    expected: Floats
    most_features: int
    def __init__(self, tree: Tree, slots: Indices) -> None: ...
    def add_to(
        self, phi: Floats, first_output: int, X: Floats, points: Floats, weights: Floats
    ) -> None: ...
