"""The reference's side of `Training.replay` and `descent`."""

from dataclasses import replace
from math import inf, nan

import numpy as np

from plumbtree_accel.arrays import Floats, Indices
from plumbtree_accel.replay import ALL, NONE, SKIP, Descent, Lesson, Replay
from plumbtree_accel.tree import LEAF, NO_SPLIT, Tree
from plumbtree_reference.criteria import Newton
from plumbtree_reference.draws import Purpose, derive
from plumbtree_reference.grow import best_split, gains_enough, must_stop
from plumbtree_reference.losses import LEAST_HESSIAN, Loss
from plumbtree_reference.search import Search, partition
from plumbtree_reference.table import Example, Sample, Table, known
from plumbtree_reference.tree import Split


def replay(table: Table, tree: Tree, lesson: Lesson, scopes: Indices) -> Replay:
    """Only the paths to nodes that are not skipped are walked."""
    hessians = np.ones(len(table.rows)) if lesson.hessians is None else lesson.hessians
    columns = lesson.targets.tolist(), lesson.weights.tolist(), hessians.tolist()
    root = [Example(*row) for row in zip(table.rows, *columns, strict=True) if row[2] > 0]
    search = Search(table, lesson.rules, root)
    criterion, result = search.criterion, Replay.blank(tree)
    allowed = range(table.n_features) if lesson.features is None else lesson.features
    levels: list[int] = []

    def sight(node: int, sample: Sample, depth: int, key: int) -> None:
        scope, best = int(scopes[node]), None
        if scope != NONE and not must_stop(search, sample, depth):
            best = best_split(search, sample, allowed if scope == ALL else [scope], key)
        offer = NO_SPLIT
        if best:
            s = best.split
            offer = s.threshold, s.feature, LEAF, 0, s.missing, len(levels), len(s.levels)
            levels.extend(s.levels)
        result.values[node] = criterion.value(sample)
        result.seen[node] = (
            offer,
            criterion.weight(sample),
            -criterion.gradient(sample) if isinstance(criterion, Newton) else 0,
            criterion.cost(sample),
            criterion.scale(sample),
            best.gain if best else -inf,
            _midpoint(table, sample, tree.split(node)),
            len(sample),
            bool(best and gains_enough(search, sample, best.gain)),
        )

    on_path, parents = scopes != SKIP, tree.parents
    for node in range(tree.node_count - 1, 0, -1):
        on_path[parents[node]] |= on_path[node]
    stack = [(0, root, 0, lesson.key)]
    while stack:
        node, sample, depth, key = stack.pop()
        if scopes[node] != SKIP:
            sight(node, sample, depth, key)
        split = tree.split(node)
        if split and known(sample, split.feature) and all(parts := partition(sample, split)):
            stack += [
                (child, parts[branch], depth + 1, derive(key, Purpose.BRANCH, branch))
                for branch, child in enumerate(tree.children(node))
                if on_path[child]
            ]
    return replace(result, levels=np.array(levels, np.int32))


def _midpoint(table: Table, sample: Sample, split: Split | None) -> float:
    if split is None or split.levels:
        return nan
    values = [e.x[split.feature] for e in known(sample, split.feature)]
    left = [x for x in values if x <= split.threshold]
    right = [x for x in values if x > split.threshold]
    if not left or not right:
        return inf
    return min(table.thresholds(split.feature, [max(left), min(right)]), default=nan)


def descent(loss: Loss, targets: Floats, scores: Floats, weights: Floats) -> Descent:
    ys, fs, outputs = targets.tolist(), scores.tolist(), range(scores.shape[1])
    loss, rows = loss.for_round(ys, fs, weights.tolist()), list(zip(ys, fs, strict=True))
    return Descent(
        np.array([[loss.residual(y, f, k) for y, f in rows] for k in outputs]),
        np.array([[max(loss.hessian(y, f, k), LEAST_HESSIAN) for y, f in rows] for k in outputs]),
        lambda at, w, k: loss.leaf_value(targets[at].tolist(), scores[at].tolist(), w.tolist(), k),
    )
