"""Text for a terminal, where a table's names and values must stay text."""

import re
import sys
from collections.abc import Sequence

from wcwidth import wcswidth

CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def tamed(text: str) -> str:
    return CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def show(text: str, *, err: bool = False) -> None:
    """Print, spelling out control characters and any that the terminal cannot encode."""
    stream = sys.stderr if err else sys.stdout
    encoding = stream.encoding or "utf-8"
    print(
        tamed(text).encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True
    )


def width(text: str) -> int:
    """The cells that text takes on a terminal: two for a Chinese character."""
    return wcswidth(tamed(text))


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Indented lines with the rows' cells in columns."""
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    return [
        "".join(
            f"  {cell}{' ' * (room - width(cell))}" for cell, room in zip(row, widths, strict=True)
        ).rstrip()
        for row in rows
    ]
