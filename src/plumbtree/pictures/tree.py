"""A fitted tree as SVG. It has no style sheet and no ids, so any page can hold several."""

from collections.abc import Iterator, Sequence
from html import escape
from itertools import accumulate
from os import PathLike
from pathlib import Path
from typing import Any

from plumbtree.estimators.allowed import is_integer
from plumbtree.exports.wording import Wording

from .cards import Card, cards_of
from .colours import FAINT, INK, RULE, class_colour
from .layout import centres, text_width, wrapped

FONTS = "system-ui, 'Segoe UI', Helvetica, Arial, 'Noto Sans CJK SC', sans-serif"
TITLE, LABEL, DETAIL = 13, 12, 11
"""Font sizes. These and all lengths are in pixels."""
LINE, PADDING, BAR, GAP, DROP, MARGIN = 16, 9, 7, 14, 46, 16
NARROWEST, WIDEST_EDGE, WRAP_EMS = 76, 20, 15
SMALLEST_SCALE = 0.7
"""A page may shrink the picture this far, and must then scroll."""
BOLD = 1.13
"""How much wider bold text is."""


class Svg(str):
    """SVG source, which a notebook shows as a picture."""

    def save(self, path: str | PathLike[str]) -> None:
        """Write it to a file."""
        Path(path).write_text(self, encoding="utf-8")

    def _repr_svg_(self) -> str:
        return str(self)


def plot_tree(
    decision_tree: Any,
    *,
    max_depth: int | None = 5,
    feature_names: Sequence[str] | None = None,
    class_names: Sequence[str] | None = None,
    node_ids: bool = False,
    precision: int | None = None,
    exact: bool = False,
) -> Svg:
    """A fitted tree as SVG, with class bars in the nodes and edges as wide as their rows.

    Nodes at `max_depth` say if they split further; None draws all. `precision` and `exact` act
    as `decimals` and `exact` do in `export_text`.

    >>> from plumbtree import DecisionTreeClassifier
    >>> "≤ 3" in plot_tree(DecisionTreeClassifier().fit([[1], [2], [4]], ["a", "a", "b"]))
    True
    """
    if max_depth is not None and not (is_integer(max_depth) and max_depth >= 0):
        raise ValueError(
            f"max_depth must be None or an integer from 0 up. Got {max_depth!r} instead."
        )
    words = Wording(decision_tree, feature_names, class_names, precision, exact)
    # A second-order tree's weights are sums of Hessians, and not of rows.
    by_weight = decision_tree.record_.plan.rules.criterion != "newton"
    cards = cards_of(words, max_depth, node_ids, by_weight)
    slots = [max(_width(card), _widest(_lines(card.label), LABEL)) for card in cards]
    xs = centres(slots, [card.children for card in cards], GAP)
    left = min(x - slot / 2 for x, slot in zip(xs, slots, strict=True))
    span = max(x + slot / 2 for x, slot in zip(xs, slots, strict=True)) - left
    keys = [_key_width(name) for name in words.classes or ()]
    width = max(span, min(sum(keys), 480), *keys, 360 if words.notes else 0)
    xs = [x - left + (width - span) / 2 + MARGIN for x in xs]

    tops, bottom = _levels(cards)
    shapes = [shape for place in range(len(cards)) for shape in _edges(cards, place, xs, tops)]
    for card, x in zip(cards, xs, strict=True):
        shapes += _card(card, x, tops[card.depth][1])
    legend, bottom = _legend(words, width, bottom + LINE)
    size = f"{width + 2 * MARGIN:.0f}", f"{bottom + MARGIN:.0f}"
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{size[0]}" height="{size[1]}" '
        f'viewBox="0 0 {size[0]} {size[1]}" font-family="{FONTS}" text-anchor="middle" '
        f'style="min-width:{SMALLEST_SCALE * width:.0f}px" '
        'role="img" aria-label="A decision tree">\n<rect width="100%" height="100%" fill="#fff"/>'
    )
    return Svg("\n".join([head, *shapes, *legend, "</svg>\n"]))


def _lines(text: str) -> list[str]:
    return wrapped(text, WRAP_EMS) if text else []


def _widest(lines: Sequence[str], size: float) -> float:
    return size * max(map(text_width, lines), default=0.0)


def _width(card: Card) -> float:
    text = max(_widest(_lines(card.title), TITLE * BOLD), _widest(card.details, DETAIL))
    return max(text + 2 * PADDING, NARROWEST)


def _height(card: Card) -> float:
    return LINE * (len(_lines(card.title)) + len(card.details)) + BAR + 2 * PADDING


def _levels(cards: Sequence[Card]) -> tuple[list[tuple[float, float]], float]:
    """Where each level's labels and cards begin, and where the last ends.

    Edges bend only between these bands, so none crosses a card or a label.
    """
    levels: list[list[Card]] = [[] for _ in range(cards[-1].depth + 1)]
    for card in cards:
        levels[card.depth].append(card)
    tops, y = [], float(MARGIN)
    for level in levels:
        labels = LINE * max(len(_lines(card.label)) for card in level)
        tops.append((y, y + labels + (7 if labels else 0)))
        y = tops[-1][1] + max(map(_height, level)) + DROP
    return tops, y - DROP


def _edges(
    cards: Sequence[Card], place: int, xs: Sequence[float], tops: Sequence[tuple[float, float]]
) -> Iterator[str]:
    """Ribbons that leave a card side by side, each in the colour of its child's answer."""
    parent = cards[place]
    widths = [max(WIDEST_EDGE * cards[child].share, 1.2) for child in parent.children]
    for child, width, reached in zip(parent.children, widths, accumulate(widths), strict=True):
        card = cards[child]
        x, y = xs[place] - sum(widths) / 2 + reached - width / 2, tops[card.depth][0] - DROP
        start, middle = tops[parent.depth][1] + _height(parent), y + DROP / 2
        end = tops[card.depth][1] - 7 - LINE * len(_lines(card.label))
        dashes = "" if card.colour else ' stroke-dasharray="3 3"'
        yield (
            f'<path d="M{x:.1f} {start:.1f}V{y:.1f}C{x:.1f} {middle:.1f} {xs[child]:.1f} '
            f'{middle:.1f} {xs[child]:.1f} {y + DROP:.1f}V{end:.1f}" fill="none" stroke-opacity='
            f'".4" stroke="{card.colour or FAINT}" stroke-width="{width:.1f}"{dashes}/>'
        )


def _card(card: Card, x: float, top: float) -> Iterator[str]:
    for i, line in enumerate(reversed(_lines(card.label))):
        yield _text(line, x, top - 9 - LINE * i, LABEL, INK)
    width, height = _width(card), _height(card)
    if card.colour is None:
        paint = f'fill="#fff" stroke="{RULE}" stroke-dasharray="4 3"'
    elif card.is_leaf:
        paint = f'fill="{card.colour}" fill-opacity=".1" stroke="{card.colour}"'
    else:
        paint = 'fill="#fff" stroke="#9aa5b1"'
    yield "<g>" + _rect(x - width / 2, top, width, height, f'rx="7" {paint}')
    y = top + PADDING - 5
    for line in _lines(card.title):
        yield _text(line, x, y := y + LINE, TITLE, INK, ' font-weight="600"')
    for line in card.details:
        yield _text(line, x, y := y + LINE, DETAIL, FAINT)
    start, length = x - width / 2 + PADDING, width - 2 * PADDING
    if card.bar:
        yield _rect(start, y + 6, length, BAR, 'fill="#dfe3e8"')
    for share, colour in card.bar:
        yield _rect(start, y + 6, share * length, BAR, f'fill="{colour}"')
        start += share * length
    yield "</g>"


def _key_width(name: str) -> float:
    return 30 + LABEL * text_width(name)


def _legend(words: Wording, width: float, y: float) -> tuple[list[str], float]:
    """The classes' colours and the wording's notes, and where they end."""
    shapes, x, at_start = [], 0.0, ' text-anchor="start"'
    for k, name in enumerate(words.classes or ()):
        if x == 0 or x + _key_width(name) > width + 1:
            x, y = 0.0, y + LINE + 3
        shapes.append(_rect(MARGIN + x, y - 10, 11, 11, f'rx="2" fill="{class_colour(k)}"'))
        shapes.append(_text(name, MARGIN + x + 16, y, LABEL, INK, at_start))
        x += _key_width(name)
    for note in words.notes:
        for line in wrapped(note, width / DETAIL):
            shapes.append(_text(line, MARGIN, y := y + LINE + 3, DETAIL, FAINT, at_start))
    return shapes, y


def _rect(x: float, y: float, width: float, height: float, paint: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" {paint}/>'


def _text(text: str, x: float, y: float, size: int, colour: str, more: str = "") -> str:
    place = f'x="{x:.1f}" y="{y:.1f}"'
    return f'<text {place} font-size="{size}" fill="{colour}"{more}>{escape(text)}</text>'
