"""Where the boxes of a tree go, and how much room text needs when no font is at hand."""

from collections.abc import Sequence
from unicodedata import category, east_asian_width

NARROW, BROAD = frozenset(" .,:;!|'ijlI()[]ftr-/·"), frozenset("mwMW%@&<>=≤≠+#~^…")


def text_width(text: str) -> float:
    """A generous width in ems: what DejaVu Sans, the widest common font, would need."""
    return sum(map(_character_width, text))


def _character_width(character: str) -> float:
    if category(character) in ("Mn", "Me", "Cf"):
        return 0.0
    if east_asian_width(character) in "WF":
        return 1.3 if category(character) == "So" else 1.0
    if character in NARROW:
        return 0.4
    if character in BROAD:
        return 0.98
    if character > "\u024f":
        return 0.95
    return 0.76 if character.isupper() else 0.63


def wrapped(text: str, ems: float) -> list[str]:
    """Lines of at most this width, broken at spaces where there are any."""
    lines, line = [], ""
    for character in text:
        if text_width(line + character) > ems:
            head, _, tail = line.rpartition(" ") if " " in line else (line, "", "")
            lines.append(head)
            line = tail
        line += character
    return [*lines, line]


def centres(widths: Sequence[float], children: Sequence[Sequence[int]], gap: float) -> list[float]:
    """Each box's centre, with the root's at 0. Children must be numbered after their parent.

    As in Reingold and Tilford's method, subtrees are pushed together until their outlines meet.
    """
    offsets = [0.0] * len(widths)
    outlines: dict[int, list[tuple[float, float]]] = {}
    for box in reversed(range(len(widths))):
        below: list[tuple[float, float]] = []
        for child in children[box]:
            outline = outlines.pop(child)
            pairs = zip(below, outline, strict=False)
            shift = max((right - left + gap for (_, right), (left, _) in pairs), default=0.0)
            offsets[child] = shift
            for depth, (left, right) in enumerate(outline):
                start = below[depth][0] if depth < len(below) else left + shift
                below[depth : depth + 1] = [(start, right + shift)]
        middle = offsets[children[box][-1]] / 2 if children[box] else 0.0
        for child in children[box]:
            offsets[child] -= middle
        own = -widths[box] / 2, widths[box] / 2
        outlines[box] = [own, *((left - middle, right - middle) for left, right in below)]
    for box, own_children in enumerate(children):
        for child in own_children:
            offsets[child] += offsets[box]
    return offsets
