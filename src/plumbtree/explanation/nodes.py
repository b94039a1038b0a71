"""One tree, node by node: the candidates, the winner, any tie, and why growth stopped."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from plumbtree.exports.conditions import branches
from plumbtree.pictures.cards import MOST_BRANCHES, Path, counted, narrowed, typeset
from plumbtree_reference.ties import TIE, at_least, first_best
from plumbtree_reference.tree import SPREAD, Node, Split
from plumbtree_reference.weighting import mean

from . import criteria
from .document import Block, Cell, Heading, Note, Paragraph, Table
from .notation import Math, denoised, number
from .pruning import pruning
from .replay import Growing, cut_note, figure, is_tied
from .survey import Offer, Place, Survey, competing, places_under, stump_of, survey

MOST_OFFERS = 14
MOST_NODES = 200


def growth(growing: Growing, level: int) -> Iterator[Block]:
    """The nodes down to the fit's `max_depth`, under headings of this level; then any pruning."""
    tree, rows = growing.unpruned, np.flatnonzero(growing.weights)
    max_depth, is_pruned = growing.fit.max_depth, tree.node_count != growing.tree.node_count
    if is_pruned:
        yield Paragraph("Before pruning, the tree grew like this. Node numbers below refer to it.")
        yield figure(growing.fit, tree, growing.plan, max_depth)
    stack, n_shown, is_cut = [Place(0, growing.key, rows, np.ones(len(rows)), 0, {})], 0, False
    n_splits = 0
    while stack:
        place = stack.pop()
        is_inner, is_last = bool(tree.children(place.node)), place.depth >= max_depth
        # An ensemble's trees are many, and their leaves are in the picture.
        if is_last and (is_inner or growing.plan.sampling or growing.fit.model.record_.scales):
            continue
        if (n_shown := n_shown + 1) > MOST_NODES:
            break
        tests = (typeset(growing.words, condition, 4) for condition in place.path.values())
        yield Heading(level, f"Node {place.node}: {'; '.join(tests) or 'all rows'}")
        found = None if _stopped(growing, place) else survey(growing, place)
        is_cut |= found is not None and not found.is_complete
        yield from _node(growing, place, found)
        if is_inner:
            n_splits += 1
            stack.extend(reversed(list(places_under(growing, place))))
    if n_shown > MOST_NODES:
        yield Note(f"Shown: the first {MOST_NODES} of the tree's {tree.node_count:,} nodes.")
    elif n_splits < (total := tree.node_count - tree.n_leaves):
        yield Note(
            f"Shown: {n_splits} of the tree's {counted(total, 'split')}, cut at "
            f"max_depth={max_depth}. The tree is {tree.max_depth} deep."
        )
    if is_cut:
        yield Note("Where the rows are many, only each column's best candidate is worked out.")
    yield from pruning(growing, level)


def split_words(growing: Growing, split: Split, path: Path) -> str:
    """A multiway split by its column, and a binary one by its first branch."""
    if split.levels and split.missing == SPREAD:
        return growing.words.features[split.feature]
    first, _ = branches(stump_of(split), 0, growing.words.schema)
    return typeset(growing.words, narrowed(path, first.condition), 4)


def _node(growing: Growing, place: Place, found: Survey | None) -> Iterator[Block]:
    tree, rules = growing.unpruned, growing.rules
    largest = 0.0 if growing.words.classes else np.abs(growing.targets[place.rows]).mean()
    values = tree.values[place.node].tolist()
    if growing.plan.boosting and rules.criterion == "squared_error":
        # The search saw the mean residual. The loss has since put another value in each leaf.
        own = growing.targets[place.rows].tolist(), growing.weights[place.rows].tolist()
        values = [mean(*own)]
    node = Node(
        tuple(denoised(value, largest) for value in values),
        float(tree.weighted_n_node_samples[place.node]),
        float(tree.impurity[place.node]),
        len(place.rows),
        tree.split(place.node),
    )
    contents, leaf = _contents(growing, place, node), _leaf(growing, node)
    if found is None:
        yield Paragraph(f"{contents} {leaf}, since {_stopped(growing, place)}.")
        return
    if rules.max_features:
        names = [growing.words.features[j] for j in found.features]
        contents += f" Columns drawn: {_listed(names)}."
    if rules.splitter == "random":
        contents += " Each column offers one random split."
    yield Paragraph(contents)
    yield from criteria.impurity_worked(rules, node)
    if found.offers:
        yield from _contest(growing, node, found, place.path)
    if node.split is None:
        yield Paragraph(f"{leaf}, since {_unsplit(growing, node, found)}.")


def _listed(names: list[str], most: int = 8) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")


def _contents(growing: Growing, place: Place, node: Node) -> str:
    text, classes = counted(node.n_rows, "row"), growing.words.classes
    weights = growing.weights[place.rows] * place.fractions
    if growing.rules.criterion != "newton" and (weights != 1).any():
        text += f" of weight {Math(number(node.weight)).text}"
    if classes is None:
        return text + "."
    pairs = [(name, p) for name, p in zip(classes, node.value, strict=True) if p > 0]
    return f"{text}: {_listed([f'{Math(number(p * node.weight)).text} {c}' for c, p in pairs])}."


def _leaf(growing: Growing, node: Node) -> str:
    words = growing.words
    if growing.plan.boosting:
        return "It is a leaf"
    if words.classes is None:
        return f"It is a leaf that answers {words.number(node.value[0])}"
    tie = " (the first of the classes that tie)" * is_tied(node.value)
    return f"It is a leaf that answers {words.classes[first_best(node.value)]}{tie}"


def _stopped(growing: Growing, place: Place) -> str | None:
    """Which of `grow.must_stop`'s reasons made a leaf, if any did."""
    rules, tree = growing.rules, growing.unpruned
    if tree.children(place.node):
        return None
    if rules.criterion != "newton" and np.ptp(growing.targets[place.rows]) == 0:
        return "it is pure"
    if place.depth == rules.max_depth:
        return f"it is at the model's max_depth of {rules.max_depth}"
    if not criteria.by_ratio(rules) and not at_least(
        place.fractions.sum(), rules.min_samples_split
    ):
        return f"it has fewer rows than min_samples_split={rules.min_samples_split}"
    if rules.min_impurity_split and at_least(rules.min_impurity_split, tree.impurity[place.node]):
        return f"its impurity is not over min_impurity_split={rules.min_impurity_split:g}"
    return None


def _unsplit(growing: Growing, node: Node, found: Survey) -> str:
    """Why a node that was searched is a leaf all the same."""
    rules, rounding = growing.rules, TIE * found.scale
    if not found.offers:
        limits = {"min_samples_leaf": rules.min_samples_leaf} if rules.min_samples_leaf > 1 else {}
        weights = {
            "min_weight_fraction_leaf": rules.min_weight_fraction_leaf,
            "min_child_weight": rules.penalty.min_child_weight,
        }
        named = [f"{name}={value:g}" for name, value in (limits | weights).items() if value]
        worth = " for a gain" * (rules.criterion == "newton" or rules.algorithm == "c45")
        return f"no column can part its rows{worth}" + (f" under {_listed(named)}" if named else "")
    rivals = competing(growing, found.offers, node.weight)
    best = max(rivals, key=lambda offer: criteria.score(rules, offer, node.weight), default=None)
    must_gain = criteria.by_ratio(rules) or rules.criterion == "newton"
    if best is None or (must_gain and best.gain <= rounding):
        return "no candidate that may compete gains anything"
    total, floor = float(growing.weights.sum()), rules.min_impurity_decrease
    if floor and best.gain < floor * total - rounding:
        return (
            f"the best gain, weighted by the node's share of all rows, is {best.gain / total:.4g}, "
            f"under min_impurity_decrease={floor:g}"
        )
    if rules.max_leaf_nodes:
        return f"other nodes used up max_leaf_nodes={rules.max_leaf_nodes} first"
    return "C4.5 collapsed the subtree that grew here: it got no more training rows right"


def _contest(growing: Growing, node: Node, found: Survey, path: Path) -> Iterator[Block]:
    rules = growing.rules

    def score(offer: Offer) -> float:
        return criteria.score(rules, offer, node.weight)

    # A gain is cost itself, or cost for each unit of weight. A ratio is on a scale of 1.
    per_weight = node.weight if rules.criterion in criteria.IMPURITIES else 1.0
    scale = 1.0 if criteria.by_ratio(rules) else found.scale / per_weight
    by_column: dict[int, list[Offer]] = {}
    for offer in found.offers:
        by_column.setdefault(offer.split.feature, []).append(offer)
    bests = {j: own[first_best(list(map(score, own)), scale)] for j, own in by_column.items()}
    winner = bests.get(node.split.feature) if node.split else None
    allowed = {id(offer) for offer in competing(growing, found.offers, node.weight)}
    ties = [
        offer
        for offer in found.offers
        if winner and offer is not winner and id(offer) in allowed
        if first_best([score(offer), score(winner)], scale) == 0
    ]
    offers = found.offers if len(found.offers) <= MOST_OFFERS else list(bests.values())
    if len(offers) > MOST_OFFERS:
        offers = sorted(offers, key=lambda offer: (offer is not winner, -score(offer)))[
            :MOST_OFFERS
        ]

    def name(offer: Offer) -> str:
        if offer is winner and node.split and not offer.split.levels:
            return split_words(growing, replace(offer.split, threshold=node.split.threshold), path)
        return split_words(growing, offer.split, path)

    def verdict(offer: Offer) -> str:
        if id(offer) not in allowed:
            return "low gain"
        return "best" if offer is winner else "tie" if any(offer is tie for tie in ties) else ""

    rows = [[name(o), *criteria.worked(rules, o, node.weight), verdict(o)] for o in offers]
    chosen = next((i for i, offer in enumerate(offers) if offer is winner), None)
    yield Table(["split", *criteria.header(rules), ""], rows, chosen)
    lowered: list[list[Cell]] = [
        [name(o), m] for o in offers if (m := criteria.adjusted(rules, o, node.weight))
    ]
    if lowered:
        heading = "gain on the rows with a value, less any charge"
        if rules.algorithm == "cart":
            heading = "gain, less what noise would gain from so many levels"
        yield Table(["split", heading], lowered)
    if any(id(offer) not in allowed for offer in offers):
        yield Note("Low gain: under the mean of the gains, so its ratio does not compete.")
    if len(offers) < len(bests):
        yield Note(f"Shown: the best {len(offers)} of {len(bests):,} columns.")
    elif len(offers) < len(found.offers):
        yield Note(f"Shown: each column's best, of {len(found.offers):,} candidates.")
    if winner and node.split:
        tied = f" It ties with {_listed(list(map(name, ties)), 4)}, and comes first." * bool(ties)
        yield Paragraph(f"Split on {name(winner)}.{tied}")
        yield from cut_note(MOST_BRANCHES, node.split.n_branches, "branches")
        yield from _unseen(growing, node.split, node)


def _unseen(growing: Growing, split: Split, node: Node) -> Iterator[Block]:
    last, words = branches(stump_of(split), 0, growing.words.schema)[-1], growing.words
    if last.is_empty and words.classes:
        yield Paragraph(
            f"No row here has {typeset(words, last.condition, 4)}, so that branch takes this "
            f"node's majority, {words.classes[first_best(node.value)]}."
        )
