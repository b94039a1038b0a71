"""A tree as a list of rules."""

from collections.abc import Sequence
from typing import Any

from .conditions import Condition
from .wording import DECIMALS, Wording


def export_rules(
    decision_tree: Any,
    *,
    feature_names: Sequence[str] | None = None,
    class_names: Sequence[str] | None = None,
    decimals: int | None = None,
    exact: bool = False,
) -> str:
    """A line for each leaf, with the conditions on each column merged into one.

    Each rule ends with its training weight and, for classes, the share of it that the rule gets
    right. The options are those of `export_text`.

    >>> from plumbtree import DecisionTreeClassifier
    >>> tree = DecisionTreeClassifier().fit([[1], [3], [5]], ["a", "b", "a"])
    >>> print(export_rules(tree, feature_names=["x"]), end="")
    if x <= 2 then a  (weight 1, 100.0%)
    if 2 < x <= 4 then b  (weight 1, 100.0%)
    if x > 4 then a  (weight 1, 100.0%)
    """
    DECIMALS.require(decimals, "decimals")
    words = Wording(decision_tree, feature_names, class_names, decimals, exact)
    lines = []
    stack: list[tuple[int, dict[int, Condition], bool]] = [(0, {}, False)]
    while stack:
        node, path, is_empty = stack.pop()
        below = [] if is_empty else words.branches(node)
        for branch in reversed(below):
            new = branch.condition
            merged = path[new.feature] & new if new.feature in path else new
            stack.append((branch.node, path | {new.feature: merged}, branch.is_empty))
        if not below:
            support = "no training rows" if is_empty else _support(words, node)
            lines.append(f"{_premise(words, path)} {words.answer(node)}  ({support})")
    return "\n".join([*lines, *words.notes, ""])


def _premise(words: Wording, path: dict[int, Condition]) -> str:
    tests = [words.condition(condition) for condition in path.values()]
    if len(tests) > 1:
        tests = [f"({test})" if test.endswith(" or missing") else test for test in tests]
    return f"if {' and '.join(tests)} then" if tests else "always"


def _support(words: Wording, node: int) -> str:
    weight = f"weight {words.number(words.tree.weighted_n_node_samples[node])}"
    return weight if words.classes is None else f"{weight}, {words.tree.values[node].max():.1%}"
