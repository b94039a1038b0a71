"""What a fitted model remembers of its training table's columns."""

from dataclasses import dataclass, field
from typing import Any, Literal

import narwhals as nw

type Kind = Literal["number", "category", "time", "duration", "empty"]
"""Times are seconds since 1970 (UTC) and durations are seconds. An empty column has only gaps."""
type Level = str | bool | int | float


@dataclass(frozen=True)
class Schema:
    """Plain data that fixes how any later table is encoded."""

    kinds: tuple[Kind, ...]
    names: tuple[str, ...] | None
    levels: dict[int, tuple[Level, ...]]
    """The sorted levels of each categorical column. A level's code is its position."""
    gaps: tuple[int, ...]
    """The columns that had gaps in training."""
    target: str | None = field(default=None, compare=False)
    """The name of y, if it had one. It plays no part in encoding."""
    units: dict[int, str] = field(default_factory=dict, compare=False)
    """The unit, such as kg or %, of each column whose numbers had one in a table file."""
    target_unit: str = field(default="", compare=False)

    @property
    def n_features(self) -> int:
        """The number of columns."""
        return len(self.kinds)

    @property
    def n_levels(self) -> dict[int, int]:
        """The number of levels of each categorical column."""
        return {feature: len(levels) for feature, levels in self.levels.items()}

    @property
    def is_numeric(self) -> bool:
        """Whether an array of numbers needs no encoding."""
        return not self.levels and "time" not in self.kinds and "duration" not in self.kinds


def target_name(y: Any) -> str | None:
    """The name of a series, or of a table's only column."""
    y = nw.from_native(y, allow_series=True, pass_through=True)
    name = y.columns[0] if isinstance(y, nw.DataFrame) else getattr(y, "name", None)
    return str(name) if isinstance(name, str) and name else None
