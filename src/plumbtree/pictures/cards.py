"""What a picture of a tree says at each node."""

from dataclasses import dataclass, field, replace

import numpy as np

from plumbtree.exports.conditions import Condition
from plumbtree.exports.wording import Wording

from .colours import PALETTE, class_colour

MOST_CARDS = 5000
MOST_BRANCHES = 12
MOST_LEVELS = 12
MOST_COUNTS = 4
"""With more classes than this, the bar alone gives their shares."""

type Path = dict[int, Condition]
"""What the splits above a node ask of each column."""


@dataclass
class Card:
    """A node, and the label of the edge that leads to it."""

    depth: int
    label: str
    title: str
    details: list[str]
    share: float = 0.0
    """Its part of all the rows."""
    bar: list[tuple[float, str]] = field(default_factory=list)
    """The length and colour of each piece, where 1 is the whole bar."""
    colour: str | None = None
    is_leaf: bool = True
    children: list[int] = field(default_factory=list)


def typeset(words: Wording, condition: Condition, most_levels: int = MOST_LEVELS) -> str:
    """A condition, with ≤ and ≠ as its signs.

    It names the levels that a branch takes, and not those that it refuses, where they are few.
    """
    name = words.features[condition.feature]
    n_levels = words.schema.n_levels.get(condition.feature, 0)
    if condition.excluded and 0 < n_levels - len(condition.excluded) <= most_levels:
        taken = frozenset(range(n_levels)) - condition.excluded
        condition = replace(condition, levels=taken, excluded=frozenset())
    test = words.condition(condition, most_levels)
    if condition.high is not None and " <= " in test:
        return " ≤ ".join(test.rsplit(" <= ", 1))
    return test.replace(f"{name} != ", f"{name} ≠ ", 1)


def narrowed(path: Path, condition: Condition) -> Condition:
    """A condition on a category, less the levels that the path above it has ruled out."""
    above = path.get(condition.feature)
    return above & condition if above and (condition.levels or condition.excluded) else condition


def counted(n: float, noun: str, plural: str = "") -> str:
    """'1 row', or '1,200 rows'."""
    return f"{n:,.0f} {noun if n == 1 else plural or noun + 's'}"


def cards_of(words: Wording, max_depth: int | None, node_ids: bool, by_weight: bool) -> list[Card]:
    """The cards, level by level."""
    tree = words.tree
    sizes = tree.weighted_n_node_samples if by_weight else tree.n_node_samples
    least, spread = tree.values.min(), np.ptp(tree.values)

    def card_of(node: int, depth: int, label: str) -> Card:
        rows, values = tree.n_node_samples[node], tree.values[node]
        is_plain = np.isclose(sizes[node], rows, rtol=1e-9, atol=0)
        size = counted(rows, "row") if is_plain else f"weight {_short(sizes[node])}"
        card = Card(depth, label, words.answer(node), [f"#{node} · " * node_ids + size])
        card.share = sizes[node] / sizes[0]
        if words.classes is None:
            card.bar = [((values[0] - least) / spread if spread else 1.0, PALETTE[0])]
            card.colour = PALETTE[0]
        else:
            card.bar = [(share, class_colour(k)) for k, share in enumerate(values) if share > 0]
            card.colour = class_colour(int(words.winners[node]))
            if len(values) <= MOST_COUNTS:
                card.details.append(" : ".join(map(_short, values * sizes[node])))
        return card

    def label_of(condition: Condition) -> str:
        name = words.features[condition.feature]
        test = typeset(words, condition).removeprefix(name + " ")
        if test.startswith("in {"):
            return "".join(test.removeprefix("in {").rsplit("}", 1))
        return test.removeprefix("= ")

    cards = [card_of(0, 0, "")]
    queue: list[tuple[int, int, Path]] = [(0, 0, {})]
    for node, place, path in queue:
        card, below = cards[place], words.branches(node)
        if not below:
            continue
        if card.depth == max_depth:
            card.details.append("splits further…")
            continue
        card.title, card.is_leaf, first = words.features[tree.feature[node]], False, len(cards)
        kept = below if len(below) <= MOST_BRANCHES + 1 else below[:MOST_BRANCHES]
        for branch in kept:
            condition = narrowed(path, branch.condition)
            if branch.is_empty:
                cards.append(
                    Card(card.depth + 1, label_of(condition), words.answer(node), ["no rows"])
                )
            else:
                queue.append((branch.node, len(cards), path | {condition.feature: condition}))
                cards.append(card_of(branch.node, card.depth + 1, label_of(condition)))
        if rest := len(below) - len(kept):
            cards.append(Card(card.depth + 1, "…", f"{rest:,} more", ["branches"]))
        card.children = list(range(first, len(cards)))
        if len(cards) > MOST_CARDS:
            raise ValueError(
                f"A picture holds at most {MOST_CARDS:,} nodes. Set max_depth={card.depth} or less."
            )
    return cards


def _short(x: float) -> str:
    return f"{x:,.0f}" if x >= 1000 else f"{x:.4g}"
