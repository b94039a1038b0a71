"""An explanation as a whole document for XeLaTeX."""

import re
from collections.abc import Sequence

from wcwidth import wcswidth

from ..document import Block, Figure, Formula, Heading, Inline, Note, Paragraph, Table, plain
from ..notation import TEX

PREAMBLE = r"""% Compile with xelatex.
\documentclass{article}
\usepackage[a4paper,margin=2cm]{geometry}
\usepackage{amsmath,array,booktabs,longtable,parskip,fontspec}
\providecommand{\lt}{<}
\providecommand{\gt}{>}
\renewcommand{\arraystretch}{1.35}
\setlength{\tabcolsep}{4pt}
\raggedright
"""
FONTS = {
    "[\u2e80-\u9fff\uff00-\uffef]": r"\usepackage{xeCJK}",
    "[\u0370-\u052f]": r"\IfFontExistsTF{DejaVu Serif}{\setmainfont{DejaVu Serif}}{}",
}
"""What the characters that Latin Modern lacks call for."""
ESCAPES = str.maketrans(
    {sign: rf"\ensuremath{{\{name}}}" for sign, name in TEX.items() if not sign.isalpha()}
    | {sign: "\\" + sign for sign in "#$%&_{}"}
    # Braces keep these from joining into dashes and quotes, or opening an optional argument.
    | {sign: f"{{{sign}}}" for sign in "[]*"}
    | {"-": "-{}", "'": r"\textquotesingle{}", '"': r"\textquotedbl{}", "`": r"\textasciigrave{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
)
LINE_CHARACTERS = 100
"""About what a table can hold across the page. The columns of a wider one wrap."""


def render(blocks: Sequence[Block]) -> str:
    """LaTeX source. Trees are in outline."""
    body = "\n\n".join(map(_block, blocks))
    fonts = "".join(f"{line}\n" for script, line in FONTS.items() if re.search(script, body))
    return f"{PREAMBLE}{fonts}\\begin{{document}}\n\n{body}\n\n\\end{{document}}\n"


def _inline(part: Inline) -> str:
    return part.translate(ESCAPES) if isinstance(part, str) else f"${part.tex}$"


def _block(block: Block) -> str:
    match block:
        case Heading(level, text):
            return rf"\{'sub' * (min(level, 3) - 1)}section*{{{_inline(text)}}}"
        case Paragraph():
            words = "".join(map(_inline, block.parts))
            return rf"{{\small\itshape {words}\par}}" if isinstance(block, Note) else words
        case Formula(math):
            # Unlike a display, this can break across lines.
            return rf"{{\centering$\displaystyle {math.tex}$\par}}"
        case Table():
            return _table(block)
        case Figure(_, outline):
            return "\\\\\n".join(map(_outline_line, outline.splitlines()))


def _outline_line(line: str) -> str:
    stem, mark, words = line.partition("|--- ")
    return rf"\hspace*{{{1.5 * stem.count('|') + 1}em}}{_inline(words)}" if mark else _inline(line)


def _table(table: Table) -> str:
    rows = [table.header, *table.rows]
    widths = [max(wcswidth(plain(cell)) for cell in column) for column in zip(*rows, strict=True)]
    columns = ["r" if is_numeric else "l" for is_numeric in table.is_numeric]
    if sum(widths) + 2 * len(widths) > LINE_CHARACTERS:
        sizes = [min(width, 45) + 3 for width in widths]
        columns = [
            rf">{{\ragged{'left' if side == 'r' else 'right'}\arraybackslash}}"
            rf"p{{\dimexpr {0.99 * size / sum(sizes):.3f}\linewidth-2\tabcolsep}}"
            for side, size in zip(columns, sizes, strict=True)
        ]
    header, *lines = (" & ".join(map(_inline, row)) + r" \\" for row in rows)
    opening = rf"{{\small\begin{{longtable}}{{{''.join(columns)}}}\toprule"
    return "\n".join([opening, header, r"\midrule\endhead", *lines, r"\bottomrule\end{longtable}}"])
