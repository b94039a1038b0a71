"""An explanation in GitHub's Markdown."""

import re
from collections.abc import Sequence
from textwrap import indent

from ..document import Block, Figure, Formula, Heading, Inline, Note, Paragraph, Table
from ..notation import Math

MARKUP = re.compile(r"[\\`*_\[\]<>|$&~#@]|:(?=\S)|(?<=www)\.")
"""What could begin emphasis, a tag, a formula, an emoji or a link."""


def render(blocks: Sequence[Block]) -> str:
    """Markdown with pipe tables, and TeX between dollar signs."""
    return "\n\n".join(map(_block, blocks)) + "\n"


def _inline(part: Inline) -> str:
    if isinstance(part, Math):
        return f"${_tex(part)}$"
    # GitHub looks for formulas after it has removed backslashes, but never across a tag.
    return MARKUP.sub(r"\\\g<0>", part).replace(r"\$", r"<span>\$</span>")


def _tex(math: Math) -> str:
    """GitHub reads emphasis before formulas. An underscore before a space opens none."""
    return math.tex.replace("_", "_ ")


def _block(block: Block) -> str:
    match block:
        case Heading(level, text):
            return f"{'#' * level} {_inline(text)}"
        case Paragraph():
            return "> " * isinstance(block, Note) + "".join(map(_inline, block.parts))
        case Formula(math):
            return f"$$\n{_tex(math)}\n$$"
        case Table():
            rows = [list(map(_inline, row)) for row in (block.header, *block.rows)]
            rows.insert(1, ["--:" if is_numeric else "---" for is_numeric in block.is_numeric])
            return "\n".join(f"| {' | '.join(row)} |" for row in rows)
        case Figure(_, outline):
            return indent(outline.rstrip(), "    ")
