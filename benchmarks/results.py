"""What the benchmarks measure, and its form as JSON."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

QUALITY_TOLERANCE = 0.01
"""How much worse than the peer's our held-out quality may be."""
MEMORY_RESOLUTION = 1.0
"""Megabytes. The allocator takes pages from the system in steps of about this size."""


class Row(msgspec.Struct, frozen=True, tag=True):
    """A fit or a prediction beside the fastest peer. `peers` has every peer's seconds."""

    work: str
    data: str
    threads: int
    rows: int
    trees: int | None
    reach: float | None
    seconds: float
    peer: str
    peers: dict[str, float]
    measure: str
    quality: float
    peer_quality: float
    is_shape: bool
    megabytes: float | None = None
    peer_megabytes: float | None = None

    @property
    def key(self) -> object:
        return self.work, self.data, self.threads

    @property
    def ratio(self) -> float:
        return self.peers[self.peer] / self.seconds

    @property
    def advantage(self) -> float:
        """How much better our quality is, as a share of the peer's."""
        sign = 1 if self.measure in ("accuracy", "AUC") else -1
        return sign * (self.quality - self.peer_quality) / max(self.peer_quality, 1e-12)

    @property
    def uses_more_memory(self) -> bool:
        return (self.megabytes or 0) > (self.peer_megabytes or 0) + MEMORY_RESOLUTION


class Operation(msgspec.Struct, frozen=True, tag=True):
    work: str
    seconds: float
    peer: str | None
    peer_seconds: float | None
    reach: float | None

    @property
    def key(self) -> object:
        return self.work


class Scaling(msgspec.Struct, frozen=True, tag=True):
    work: str
    rows: int
    columns: int
    seconds: float
    two_thread_seconds: float
    megabytes: float

    @property
    def key(self) -> object:
        return self.work, self.rows, self.columns

    @property
    def serial_share(self) -> float:
        """s in Amdahl's T₂ = T₁ · (s + (1 − s) / 2)."""
        return min(max(2 * self.two_thread_seconds / self.seconds - 1, 0), 1)


type Result = Row | Operation | Scaling


def read_results(paths: Iterable[Path]) -> list[Result]:
    """A later file's figure replaces an earlier one's for the same case."""
    files = (msgspec.json.decode(path.read_bytes(), type=list[Result]) for path in paths)
    return list({result.key: result for file in files for result in file}.values())
