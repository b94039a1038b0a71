"""An explanation as HTML with MathML and SVG. It has no script and fetches nothing."""

from collections.abc import Sequence
from html import escape

from plumbtree.pictures.colours import FAINT, INK, PALETTE, RULE
from plumbtree.pictures.tree import FONTS

from ..document import Block, Figure, Formula, Heading, Inline, Note, Paragraph, Table

SCOPE = "plumbtree-explanation"
RULES = {
    "": f"color:{INK};background:#fff;font:16px/1.55 {FONTS};max-width:62rem;margin:0 auto;"
    "padding:1.5rem;overflow-wrap:break-word",
    "h1": "font-size:1.9em;line-height:1.2;margin:.4em 0 .6em",
    "h2": f"font-size:1.35em;margin:1.8em 0 .6em;line-height:1.9;border-bottom:1px solid {RULE}",
    ":is(h3,h4)": f"font-size:1.05em;margin:1.8em 0 .4em;color:{PALETTE[0]}",
    "p": "margin:.6em 0",
    ".note": f"color:{FAINT};font-size:.9em;border-left:3px solid {RULE};padding-left:.8em",
    "math": "font-family:'Latin Modern Math','STIX Two Math','Cambria Math',math;font-size:1.1em",
    # Without a font for mathematics, a subscript drops only as far as its base reaches.
    ":is(msub,msubsup) > :first-child": "padding-bottom:.2em",
    ".wide > math": "width:max-content;margin-left:1.5em",
    ".wide": "overflow-x:auto;overflow-y:hidden;margin:.8em 0;padding:.2em 0",
    "svg": "display:block;margin:0 auto;max-width:100%;height:auto",
    "table": "border-collapse:collapse;font-size:.92em;margin:0;width:auto;color:inherit",
    "tr": "background:none",
    ":is(th,td)": "padding:.4em .55em;text-align:left;border-bottom:1px solid #e9ecef",
    "td": "overflow-wrap:normal",
    "td math": "math-style:normal;font-size:1.05em",
    "th": f"color:{FAINT};font-weight:600;border-bottom:2px solid {RULE}",
    ".number": "text-align:right",
    ".chosen": "background:#e8f3fa;font-weight:600",
}
"""Each holds only inside the explanation, so a notebook around it keeps its own look."""


def fragment(blocks: Sequence[Block]) -> str:
    """One element, to go inside another page."""
    style = "\n".join(f".{SCOPE} {selector}{{{rule}}}" for selector, rule in RULES.items())
    body = "\n".join(map(_block, blocks))
    # These two classes stop a notebook's MathJax from reading a name's dollar signs as TeX.
    classes = f"{SCOPE} tex2jax_ignore mathjax_ignore"
    return f'<div class="{classes}">\n<style>\n{style}\n</style>\n{body}\n</div>'


def render(blocks: Sequence[Block]) -> str:
    """A whole page."""
    title = next(block.text for block in blocks if isinstance(block, Heading))
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<link rel="icon" href="data:,">\n<title>{escape(title)}</title>\n</head>\n'
        f"<body>\n{fragment(blocks)}\n</body>\n</html>\n"
    )


def _inline(part: Inline) -> str:
    return escape(part) if isinstance(part, str) else f"<math>{part.mathml}</math>"


def _block(block: Block) -> str:
    match block:
        case Heading(level, text):
            return f"<h{level}>{escape(text)}</h{level}>"
        case Paragraph():
            kind = ' class="note"' if isinstance(block, Note) else ""
            return f"<p{kind}>{''.join(map(_inline, block.parts))}</p>"
        case Formula(math):
            return f'<div class="wide"><math display="block">{math.mathml}</math></div>'
        case Table():
            rows = [_row(block, row, "td", i == block.chosen) for i, row in enumerate(block.rows)]
            head = f"<thead>{_row(block, block.header, 'th', False)}</thead>"
            return f'<div class="wide"><table>{head}<tbody>{"".join(rows)}</tbody></table></div>'
        case Figure(svg, _):
            return f'<div class="wide">{svg}</div>'


def _row(table: Table, cells: Sequence[Inline], tag: str, is_chosen: bool) -> str:
    kinds = [' class="number"' if is_numeric else "" for is_numeric in table.is_numeric]
    parts = (f"<{tag}{k}>{_inline(cell)}</{tag}>" for cell, k in zip(cells, kinds, strict=True))
    return ('<tr class="chosen">' if is_chosen else "<tr>") + "".join(parts) + "</tr>\n"
