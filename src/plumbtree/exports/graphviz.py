"""A tree in Graphviz's DOT language."""

from collections.abc import Sequence
from colorsys import hls_to_rgb
from os import PathLike
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from plumbtree.estimators.allowed import NONE, Allowed, having
from plumbtree_accel.arrays import Floats

from .wording import DECIMALS, DEPTH, Wording

MOST_LEVELS = 12
"""An edge names this many levels, and counts the rest."""
ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": "\\n"})
"""Graphviz reads both backslashes and HTML entities inside a quoted label."""
PATH = Allowed("a path", lambda x: isinstance(x, str | PathLike))
OUT_FILE = NONE | PATH | having("an open text file", "write")


def export_graphviz(
    decision_tree: Any,
    out_file: str | PathLike[str] | TextIO | None = None,
    *,
    max_depth: int | None = None,
    feature_names: Sequence[str] | None = None,
    class_names: Sequence[str] | bool | None = None,
    filled: bool = False,
    impurity: bool = True,
    node_ids: bool = False,
    rotate: bool = False,
    rounded: bool = False,
    precision: int | None = None,
    exact: bool = False,
    fontname: str = "helvetica",
) -> str | None:
    """A fitted tree as DOT source, with each branch's condition on its edge.

    It is returned, or written to `out_file` in UTF-8. `filled` colours the nodes by class or by
    value, `rotate` grows the tree to the right, and `rounded` rounds the boxes. `precision` and
    `exact` act as `decimals` and `exact` do in `export_text`.
    """
    DEPTH.require(max_depth, "max_depth")
    DECIMALS.require(precision, "precision")
    OUT_FILE.require(out_file, "out_file")
    words = Wording(decision_tree, feature_names, class_names, precision, exact)
    style = ", ".join(["filled"] * bool(filled) + ["rounded"] * bool(rounded))
    lines = [
        f"graph [rankdir={'LR' if rotate else 'TB'}, fontname={_quoted(fontname)}];",
        f"node [shape=box, style={_quoted(style)}, fillcolor=white, fontname={_quoted(fontname)}];",
        f"edge [fontname={_quoted(fontname)}];",
    ]
    criterion = decision_tree.record_.plan.rules.criterion
    if not impurity or criterion in ("newton", "isolation"):  # Neither has an impurity.
        criterion = None
    hues, strengths = _colours(words)
    stack = [(0, 0)]
    while stack:
        node, depth = stack.pop()
        below = words.branches(node)
        label = [f"node #{node}"] * bool(node_ids) + _summary(words, node, criterion)
        if below and depth == max_depth:
            label, below = [*label, "(truncated)"], []
        fill = f', fillcolor="{_tint(hues[node], strengths[node])}"' if filled else ""
        lines.append(f"{node} [label={_quoted(*label)}{fill}];")
        for branch in below:
            end = f"empty{node}" if branch.is_empty else str(branch.node)
            if branch.is_empty:
                label = ["no training rows", f"class = {words.answer(node)}"]
                lines.append(f"{end} [label={_quoted(*label)}, style=dashed];")
            test = words.condition(branch.condition, MOST_LEVELS)
            lines.append(f"{node} -> {end} [label={_quoted(test)}];")
        stack.extend((b.node, depth + 1) for b in reversed(below) if not b.is_empty)
    if notes := words.notes:
        lines.append(f"label={_quoted(*notes)};")
    source = "digraph Tree {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"
    if out_file is None:
        return source
    if isinstance(out_file, str | PathLike):
        Path(out_file).write_text(source, encoding="utf-8")
    else:
        out_file.write(source)
    return None


def _quoted(*lines: str) -> str:
    return '"' + "\n".join(lines).translate(ESCAPES) + '"'


def _summary(words: Wording, node: int, criterion: str | None) -> list[str]:
    tree = words.tree
    lines = [f"{criterion} = {words.number(tree.impurity[node])}"] if criterion else []
    lines.append(f"samples = {tree.n_node_samples[node]}")
    if words.classes is None:
        return [*lines, f"value = {words.answer(node)}"]
    return [*lines, f"value = {words.weights(node)}", f"class = {words.answer(node)}"]


def _colours(words: Wording) -> tuple[Floats, Floats]:
    """Each node's hue and its strength, both from 0 to 1: by class and purity, or by value."""
    values = words.tree.values
    if words.classes is None:
        return np.zeros(len(values)), (values[:, 0] - values.min()) / (np.ptp(values) or 1.0)
    even = 1 / len(words.classes)
    return words.winners.astype(np.float64) * even, (values.max(axis=1) - even) / (1 - even or 1.0)


def _tint(hue: float, strength: float) -> str:
    """A colour light enough for black text."""
    channels = hls_to_rgb(hue + 0.08, 1 - 0.3 * max(strength, 0.0), 0.7)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)
