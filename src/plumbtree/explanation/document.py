"""What an explanation is made of, whatever its format. Every `str` in it is plain text."""

from collections.abc import Sequence
from dataclasses import dataclass

from .notation import Math, number

type Inline = str | Math
type Cell = Inline | float


@dataclass(frozen=True)
class Heading:
    """Level 1 is the title."""

    level: int
    text: str


class Paragraph:
    """Words and formulas, run together."""

    def __init__(self, *parts: Inline) -> None:
        self.parts = parts


class Note(Paragraph):
    """What was left out, or could not be checked."""


@dataclass(frozen=True)
class Formula:
    """A formula on a line of its own."""

    math: Math


class Table:
    """Columns of floats are set flush right. The row at `chosen` stands out."""

    def __init__(
        self, header: Sequence[Inline], rows: Sequence[Sequence[Cell]], chosen: int | None = None
    ) -> None:
        self.header, self.chosen = header, chosen
        self.rows = [[_inline(cell) for cell in row] for row in rows]
        self.is_numeric = [
            any(not isinstance(row[j], str | Math) for row in rows) for j in range(len(header))
        ]


@dataclass(frozen=True)
class Figure:
    """A tree, drawn and in outline."""

    svg: str
    outline: str


type Block = Heading | Paragraph | Formula | Table | Figure


def formula(source: str) -> Formula:
    """A formula on a line of its own, from its source."""
    return Formula(Math(source))


def plain(part: Inline) -> str:
    """Words as they are, and a formula as text."""
    return part if isinstance(part, str) else part.text


def _inline(cell: Cell) -> Inline:
    return cell if isinstance(cell, str | Math) else Math(number(cell))
