"""Formulas, written once and set as plain text, TeX or MathML.

The source is Unicode with TeX's `_`, `^`, braces and `\\frac`. A word of several letters is a
function's name. A formula holds only symbols and numbers, never a user's text.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from html import escape
from math import inf, isclose, isfinite

from plumbtree_reference.ties import TIE

LARGEST_DENOMINATOR = 200
TOKEN = re.compile(r"\\frac|\d+(?:\.\d+)?|[A-Za-z]+| +|.")
# fmt: off
TEX = {
    "α": "alpha", "γ": "gamma", "δ": "delta", "ε": "varepsilon", "λ": "lambda", "ν": "nu",
    "ψ": "psi", "Σ": "sum", "Π": "prod", "∂": "partial", "∞": "infty", "·": "cdot", "×": "times",
    "≈": "approx", "≤": "le", "≠": "ne", "…": "dots", "|": "vert", "<": "lt", ">": "gt",
    "∝": "propto", "±": "pm",
}
# fmt: on
WIDE_SPACE = "  "
"""What parts two formulas on one line."""
SCRIPTS = {
    "_": str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"),
    "^": str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"),
}

type Term = str | list[Term] | tuple[str, Term, Term]
"""A token, a group, or a fraction or script with its two parts."""


@dataclass(frozen=True)
class Math:
    r"""A formula.

    >>> Math(r"α_1 = \frac{1}{2} ln \frac{1 − ε}{ε}").text
    'α₁ = 1/2 ln((1 − ε)/ε)'
    """

    source: str

    @property
    def text(self) -> str:
        """For a terminal."""
        return _text(self._terms)

    @property
    def tex(self) -> str:
        """For LaTeX, MathJax and KaTeX."""
        return _tex(self._terms).strip()

    @property
    def mathml(self) -> str:
        """The content of a `math` element."""
        return _mathml(self._terms)

    @property
    def _terms(self) -> list[Term]:
        return _group(iter(TOKEN.findall(self.source)))


def number(x: float, digits: int = 4) -> str:
    """Four significant digits, and no less than whole units.

    >>> number(0.246749), number(-123456.7), number(2e-9)
    ('0.2467', '−123457', '2×10^{−9}')
    """
    if abs(x) == inf:
        return "∞" if x > 0 else "−∞"
    text = f"{x:.0f}" if 10**digits - 1 <= abs(x) < 1e15 else f"{x + 0.0:.{digits}g}"
    mantissa, _, exponent = text.partition("e")
    return (f"{mantissa}×10^{{{int(exponent)}}}" if exponent else text).replace("-", "−")


def denoised(x: float, scale: float) -> float:
    """0 for what is only a trace of rounding among numbers of this size."""
    return x if abs(x) > TIE * abs(scale) else 0.0


def factor(x: float) -> str:
    """A number that may follow an operator or take a power."""
    return f"({number(x)})" if x < 0 or "×" in number(x) else number(x)


def over(top: float, bottom: float) -> str:
    """A fraction as it stands, not reduced."""
    return rf"\frac{{{number(top)}}}{{{number(bottom)}}}"


def exact(x: float) -> str:
    """A small fraction where a decimal would be rounded and the fraction is not."""
    if isfinite(x) and 0 < x < 1 and not isclose(float(f"{x:.4g}"), x, rel_tol=1e-12):
        small = Fraction(x).limit_denominator(LARGEST_DENOMINATOR)
        if isclose(small, x, rel_tol=1e-12):
            return over(small.numerator, small.denominator)
    return number(x)


def result(x: float) -> str:
    """The end of a calculation: its fraction, if it has a small one, and its decimal."""
    return number(x) if exact(x) == number(x) else f"{exact(x)} ≈ {number(x)}"


def added(terms: list[str], most: int = 6) -> str:
    """A sum, with dots for the middle of a long one."""
    return " + ".join(terms if len(terms) <= most else [*terms[: most - 2], "…", terms[-1]])


def _group(tokens: Iterator[str]) -> list[Term]:
    terms: list[Term] = []

    def argument() -> Term:
        token = next(tokens)
        return _group(tokens) if token == "{" else token

    for token in tokens:
        if token == "}":
            break
        if token == r"\frac":
            terms.append(("/", argument(), argument()))
        elif token in SCRIPTS:
            terms.append((token, terms.pop(), argument()))
        else:
            terms.append(_group(tokens) if token == "{" else token)
    return terms


def _is_word(term: Term) -> bool:
    if isinstance(term, tuple):
        return term[0] != "/" and _is_word(term[1])
    return isinstance(term, str) and term.isalpha() and len(term) > 1


def _spaced(terms: list[Term]) -> list[Term]:
    """Only the spaces that typesetting would not put back: beside a name, and after a comma."""

    def is_kept(before: Term, after: Term) -> bool:
        has_sign = any(term in tuple("=+−·≈≤≠<>∝") for term in (before, after))
        return before == "," or (not has_sign and (_is_word(before) or _is_word(after)))

    return [t for i, t in enumerate(terms) if t != " " or is_kept(terms[i - 1], terms[i + 1])]


def _text(term: Term) -> str:
    if isinstance(term, str):
        return term
    if isinstance(term, list):
        parts = list(map(_text, term))
        for i in range(2, len(term)):
            # On one line, ln a/b could be read as (ln a)/b.
            if term[i - 2 : i] == ["ln", " "] and isinstance(term[i], tuple) and term[i][0] == "/":
                parts[i - 1 : i + 1] = "", f"({parts[i]})"
        return "".join(parts)
    sign, first, second = term[0], _text(term[1]), _text(term[2])
    if sign == "/":
        return "/".join(f"({part})" if set(part) & set(" ×/") else part for part in (first, second))
    if second.isdigit():
        return first + second.translate(SCRIPTS[sign])
    return first + sign + (second if second.isalnum() else f"({second})")


def _is_bracketed(group: list[Term]) -> bool:
    """Whether a group is one term in brackets, which must then grow to its height."""
    return group[::2] == ["(", ")"] and len(group) == 3


def _tex(term: Term) -> str:
    if isinstance(term, list) and _is_bracketed(term):
        return rf"\left({_tex(term[1])}\right)"
    if isinstance(term, list):
        return "".join(map(_tex, _spaced(term)))
    if isinstance(term, tuple):
        sign, first, second = term[0], _tex(term[1]), _tex(term[2])
        return rf"\frac{{{first}}}{{{second}}}" if sign == "/" else f"{first}{sign}{{{second}}}"
    if _is_word(term):
        return rf"\mathrm{{{term}}}"
    others = {"−": "-", " ": r"\thinspace ", WIDE_SPACE: r"\qquad "}
    return rf"\{TEX[term]} " if term in TEX else others.get(term, term)


def _mathml(term: Term) -> str:
    if isinstance(term, list) and _is_bracketed(term):
        return f"<mrow><mo>(</mo>{_mathml(term[1])}<mo>)</mo></mrow>"
    if isinstance(term, list):
        terms = _spaced(term)
        # A minus that follows nothing, or another operator, is a sign and takes no room.
        signs = [
            t == "−" and (i == 0 or terms[i - 1] in tuple("(=≈ ")) for i, t in enumerate(terms)
        ]
        parts = zip(terms, signs, strict=True)
        return f"<mrow>{''.join('<mn>−</mn>' if s else _mathml(t) for t, s in parts)}</mrow>"
    if isinstance(term, tuple):
        if term[0] == "^" and isinstance(base := term[1], tuple) and base[0] == "_":
            return f"<msubsup>{''.join(map(_mathml, (*base[1:], term[2])))}</msubsup>"
        tag = {"/": "mfrac", "_": "msub", "^": "msup"}[term[0]]
        return f"<{tag}>{_mathml(term[1])}{_mathml(term[2])}</{tag}>"
    if term.isspace():
        return f'<mspace width="{1.5 if term == WIDE_SPACE else 0.2}em"></mspace>'
    if term in "()|/":
        return f'<mo stretchy="false" lspace="0" rspace="0">{term}</mo>'
    if term in "ΣΠ":
        return f"<mo>{'∑' if term == 'Σ' else '∏'}</mo>"
    tag = "mn" if term[0].isdigit() or term == "∞" else "mi" if term.isalpha() else "mo"
    return f"<{tag}>{escape(term)}</{tag}>"
