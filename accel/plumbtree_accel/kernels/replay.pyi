import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from .grower import Grower

class Follower(Grower):
    def follow(
        self,
        nodes: NDArray[np.void],
        levels: NDArray[np.int32],
        cuts: NDArray[np.int32],
        scopes: NDArray[np.int32],
        sightings: NDArray[np.void],
        values: Floats,
    ) -> None: ...
    def offered_levels(self) -> NDArray[np.int32]: ...
