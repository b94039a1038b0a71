"""An explanation for a terminal."""

from collections.abc import Sequence
from textwrap import fill, indent

from wcwidth import wcswidth

from ..document import Block, Figure, Formula, Heading, Paragraph, Table, plain

WIDTH = 88


def render(blocks: Sequence[Block]) -> str:
    """Plain text, with tables that line up in any script."""
    return "\n\n".join(map(_block, blocks)) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(level, text):
            return f"{text}\n{'=-.'[min(level, 3) - 1] * min(wcswidth(text), WIDTH)}"
        case Paragraph():
            words = "".join(map(plain, block.parts))
            return fill(words, WIDTH, break_long_words=False, break_on_hyphens=False)
        case Formula(math):
            return f"    {math.text}"
        case Table():
            return indent(_table(block), "  ")
        case Figure(_, outline):
            return indent(outline.rstrip(), "  ")


def _table(table: Table) -> str:
    rows = [[plain(cell) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(map(wcswidth, column)) for column in zip(*rows, strict=True)]
    rows.insert(
        1, ["-" * width if name else "" for name, width in zip(rows[0], widths, strict=True)]
    )

    def padded(cell: str, width: int, is_numeric: bool) -> str:
        room = " " * (width - wcswidth(cell))
        return room + cell if is_numeric else cell + room

    lines = ("  ".join(map(padded, row, widths, table.is_numeric, strict=True)) for row in rows)
    return "\n".join(line.rstrip() for line in lines)
