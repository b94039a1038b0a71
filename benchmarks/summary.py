"""The table of results, and each work's geometric mean against its target."""

import os
import platform
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import packages_distributions, version
from itertools import groupby
from statistics import fmean, geometric_mean

TOLERANCE = 0.01
"""How much worse than the peer's our held-out quality may be."""


@dataclass(frozen=True)
class Row:
    """Us beside the fastest peer. `peers` has every peer's seconds."""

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
    megabytes: float | None = None
    peer_megabytes: float | None = None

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
        return (self.megabytes or 0) > (self.peer_megabytes or 0)


def markdown(header: str, rows: Sequence[Sequence[object]]) -> str:
    """A table that also lines up as plain text."""
    cells = [header.split("|"), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)


def details(rows: Sequence[Row]) -> str:
    return markdown(
        "work|data|threads|rows|rounds|ours, s|peer|peer, s|ratio"
        "|measure|ours|peer's|MB, ours / peer",
        [
            [
                *(row.work, row.data, row.threads, row.rows, row.trees or ""),
                *(f"{row.seconds:.3g}", row.peer, f"{row.peers[row.peer]:.3g}", f"{row.ratio:.2f}"),
                *(row.measure, f"{row.quality:.5g}", f"{row.peer_quality:.5g}"),
                "" if row.megabytes is None else f"{row.megabytes:.1f} / {row.peer_megabytes:.1f}",
            ]
            for row in rows
        ],
    )


def verdict(rows: Sequence[Row]) -> list[object]:
    """One work at one thread count. A work with no target for speed must win on mean quality."""
    first, mean = rows[0], geometric_mean(row.ratio for row in rows)
    advantage = fmean(row.advantage for row in rows)
    faults = {
        "slower": [row.data for row in rows if first.reach and row.ratio < 1],
        "worse quality": [row.data for row in rows if row.advantage < -TOLERANCE],
        "more memory": [row.data for row in rows if first.reach and row.uses_more_memory],
    }
    misses = [f"{fault} on {', '.join(names)}" for fault, names in faults.items() if names]
    if first.reach and mean < first.reach:
        misses.insert(0, "mean under target")
    if not first.reach and advantage <= 0:
        misses.insert(0, "no better on average")
    least = min(row.ratio for row in rows)
    return [
        *(first.work, first.threads, len(rows), f"{mean:.2f}", f"{least:.2f}", first.reach or ""),
        *(f"{advantage:+.2%}", "; ".join(misses) or "met"),
    ]


def machine() -> str:
    owners = packages_distributions()
    libraries = [owners[name][0] for name in ("sklearn", "lightgbm", "xgboost")]
    versions = ", ".join(f"{name} {version(name)}" for name in libraries)
    system = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    return f"{system}; Python {platform.python_version()}, {versions}."


def report(rows: Sequence[Row], works: Sequence[str]) -> str:
    rows = sorted(rows, key=lambda row: (works.index(row.work), row.threads))
    groups = groupby(rows, key=lambda row: (row.work, row.threads))
    means = markdown(
        "work|threads|tables|mean ratio|least|target|quality|verdict",
        [verdict(list(group)) for _, group in groups],
    )
    return f"{details(rows)}\n\n{means}\n\n{machine()}\n"
