"""A tree as an indented outline."""

from collections.abc import Sequence
from typing import Any

from plumbtree.estimators.allowed import integer

from .conditions import Branch
from .wording import DECIMALS, DEPTH, Wording

DEEPEST_INDENT = 40
"""Deeper lines state their depth, so that the text grows no faster than the tree."""


def export_text(
    decision_tree: Any,
    *,
    feature_names: Sequence[str] | None = None,
    class_names: Sequence[str] | None = None,
    max_depth: int | None = 10,
    spacing: int = 3,
    decimals: int | None = None,
    exact: bool = False,
    show_weights: bool = False,
) -> str:
    """A fitted tree as an outline of its branches, in the names of the training table.

    Splits below `max_depth` are cut, and say so; None shows all. Numbers have six significant
    digits, or `decimals` places. A last line says if a threshold was rounded, and `exact` prints
    thresholds in full. `show_weights` adds the weight of each class to the leaves.

    >>> from plumbtree import DecisionTreeClassifier
    >>> tree = DecisionTreeClassifier().fit([[1], [2], [4]], ["a", "a", "b"])
    >>> print(export_text(tree, feature_names=["x"]), end="")
    |--- x <= 3
    |   |--- class: a
    |--- x > 3
    |   |--- class: b
    """
    DEPTH.require(max_depth, "max_depth")
    integer(1).require(spacing, "spacing")
    DECIMALS.require(decimals, "decimals")
    words = Wording(decision_tree, feature_names, class_names, decimals, exact)
    lines = []
    stack: list[tuple[Branch, int]] = []

    def write(depth: int, text: str) -> None:
        indent = ("|" + " " * spacing) * min(depth, DEEPEST_INDENT)
        mark = f"[depth {depth}] " if depth > DEEPEST_INDENT else ""
        lines.append(f"{indent}|{'-' * spacing} {mark}{text}")

    def answer(node: int) -> str:
        return f"{'value' if words.classes is None else 'class'}: {words.answer(node)}"

    def enter(node: int, depth: int) -> None:
        below = words.branches(node)
        if not below:
            has_weights = show_weights and words.classes is not None
            write(depth, (f"weights: {words.weights(node)} " if has_weights else "") + answer(node))
        elif max_depth is not None and depth > max_depth:
            write(depth, f"truncated branch, {answer(node)}")
        else:
            stack.extend((branch, depth) for branch in reversed(below))

    enter(0, 0)
    while stack:
        branch, depth = stack.pop()
        write(depth, words.condition(branch.condition))
        if branch.is_empty:
            write(depth + 1, f"{answer(branch.node)} (no training rows)")
        else:
            enter(branch.node, depth + 1)
    return "\n".join([*lines, *words.notes, ""])
