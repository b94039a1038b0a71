"""What the readers of other libraries share: their input, their bins, and second-order rounds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.class_weight import compute_sample_weight

import plumbtree_accel as accel
from plumbtree.inputs.targets import known_labels, read_numbers
from plumbtree_accel.arrays import Floats
from plumbtree_accel.replay import Descent, Lesson
from plumbtree_accel.tree import Tree
from plumbtree_reference import losses
from plumbtree_reference.rules import Rules

from .audit import Audit, CannotReplay, finding
from .claims import Claim

HIDDEN_COLUMNS = "The library drew or limited each node's columns in a way that is not replayed."
MOST_STRAYS = 0.02
"""If more of a model's thresholds than this are not among the cuts, the cuts are not its own."""


def dense(X: Any, dtype: Any = np.float64) -> Floats:
    """A table as doubles, after the rounding that the library applies."""
    table = X.toarray() if sparse.issparse(X) else X
    return np.asarray(table, dtype).astype(np.float64)


def require_kind(model: Any, *kinds: type) -> None:
    """Refuse anything but the models that a reader knows."""
    if not isinstance(model, kinds):
        raise TypeError(
            "verify takes plumbtree's models, scikit-learn's trees, forests and boosting, and "
            f"XGBoost's and LightGBM's models. Got {type(model).__name__} instead. Of a pipeline "
            "or a search, pass the fitted model itself, with the data as it saw them."
        )


def require_columns(X: Any, n_features: int, names: Sequence[str] | None) -> None:
    """Refuse a table that cannot be the one that the model was fitted to."""
    if not (shape := np.shape(X)):
        raise TypeError(f"X must be an array, a frame or a sparse matrix. Got {type(X).__name__}.")
    if len(shape) != 2 or shape[1] != n_features:
        raise ValueError(f"The model was fitted on {n_features} columns, but X has shape {shape}.")
    if names is not None and hasattr(X, "columns") and list(map(str, X.columns)) != list(names):
        raise ValueError(f"X must have the model's columns, in this order: {list(names)}.")


def targets_of(y: Any, n_rows: int, classes: Any = None) -> Floats:
    """Numbers, or each class's place among the model's."""
    if y is None:
        raise ValueError("verify needs y, the targets that the model was fitted to.")
    if np.ndim(y) == 2 and np.shape(y)[1] > 1:
        raise CannotReplay("Models of several targets are not replayed.")
    if classes is None:
        return read_numbers(y, n_rows, None)
    return known_labels(y, n_rows, None, np.asarray(classes))


def weights_of(sample_weight: Any, n_rows: int, class_weight: Any = None, y: Any = None) -> Floats:
    """Each row's weight, with its class's factor. Rows of weight 0 stay: some count as rows."""
    weights = np.ones(n_rows) if sample_weight is None else np.array(sample_weight, np.float64)
    weights = np.full(n_rows, weights) if weights.ndim == 0 else weights
    if weights.shape != (n_rows,) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError(f"sample_weight must be {n_rows} finite numbers, none of them negative.")
    if not weights.any():
        raise ValueError("sample_weight is 0 for every row.")
    return weights if class_weight is None else weights * compute_sample_weight(class_weight, y)


def log_loss(targets: Floats, weights: Floats, n_outputs: int) -> losses.Loss:
    """The loss of a classifier with this many scores."""
    n_classes = max(n_outputs, 2)
    if not np.array_equal(np.unique(targets[weights > 0]), np.arange(n_classes)):
        raise CannotReplay(f"The targets are not the classes 0 to {n_classes - 1}, all present.")
    return losses.BinomialDeviance() if n_outputs == 1 else losses.MultinomialDeviance(n_classes)


def scikit_quantile(values: Floats, weights: Floats | None, share: float) -> float:
    """Interpolated without weights. With them, the lower quantile, with ties left to rounding."""
    if weights is None:
        return float(np.quantile(values, share))
    order = np.argsort(values)
    sizes = weights[order].cumsum()
    place = int(sizes.searchsorted(100 * share / 100 * sizes[-1]))
    return float(values[order[min(place, len(order) - 1)]])


def thresholds_of(trees: Sequence[Tree], n_features: int) -> list[Floats]:
    """Every threshold on each column, as often as it is used."""
    nodes = np.concatenate([tree.nodes for tree in trees])
    nodes = nodes[~np.isnan(nodes["threshold"])]
    return [nodes["threshold"][nodes["feature"] == j] for j in range(n_features)]


def strays(X: Floats, tree: Tree, cuts: Mapping[int, Floats]) -> Any:
    """The nodes whose threshold has values on both sides, and is none of the cuts."""
    found = np.zeros(tree.node_count, bool)
    for j in np.unique(tree.feature[~np.isnan(tree.threshold)]).tolist():
        nodes = tree.feature == j
        found[nodes] = ~np.isin(tree.threshold[nodes], cuts.get(j, ()))
    for node in np.flatnonzero(found):
        column, threshold = X[:, tree.feature[node]], tree.threshold[node]
        found[node] = (column <= threshold).any() and (column > threshold).any()
    return found


class Binned:
    """A table in which each number is the next cut above it, so that only cuts can part rows."""

    def __init__(
        self,
        audit: Audit,
        X: Floats,
        categorical: Sequence[int],
        names: Any,
        trees: Sequence[Tree],
        cuts: Mapping[int, Floats] | None,
    ) -> None:
        self.audit, self.strays = audit, None
        used = thresholds_of(trees, X.shape[1])
        if cuts is not None:
            ends = np.vstack([np.fmin.reduce(X), np.fmax.reduce(X)])
            self.strays = [strays(ends, tree, cuts) for tree in trees]
            if sum(map(np.sum, self.strays)) > max(MOST_STRAYS * sum(map(len, used)), 1):
                self.strays = None
        self.is_known, coded = self.strays is not None, np.array(X, order="F")
        audit.cuts = {
            j: np.unique([*(cuts.get(j, ()) if cuts and self.is_known else ()), *used[j], np.inf])
            for j in range(X.shape[1])
            if j not in categorical
        }
        for j, own in audit.cuts.items():
            coded[:, j] = np.append(own, np.nan)[own.searchsorted(coded[:, j])]
        audit.set_table(coded, levels_of(X, categorical, trees), names)

    def check_thresholds(self, claim: Claim) -> None:
        """Each threshold must be one of the cuts."""
        audit, tree = self.audit, claim.tree
        n_splits = int(np.count_nonzero(~np.isnan(tree.threshold)))
        if self.strays is None:
            audit.unverifiable(
                "threshold",
                n_splits,
                "The library's bins could not be made again from these data, so splits were "
                "compared only with the other thresholds that the model uses.",
            )
            return
        assert claim.names is not None
        wrong = np.flatnonzero(self.strays[claim.index])
        audit.count("threshold", "verified", n_splits - len(wrong))
        audit.count("threshold", "wrong", len(wrong))
        places = zip(claim.names[wrong].tolist(), tree.threshold[wrong], strict=True)
        audit.keep([finding("threshold", claim.index, n, "a cut", t) for n, t in places])


def levels_of(X: Floats, categorical: Sequence[int], trees: Sequence[Tree]) -> dict[int, int]:
    """Enough levels for each categorical column, whose values are their own codes."""
    listed = max((int(tree.levels.max(initial=0)) for tree in trees), default=0)
    return {j: int(np.fmax.reduce(X[:, j], initial=listed)) + 1 for j in categorical}


def second_order_lesson(
    residuals: Floats, hessians: Floats, weights: Floats, rules: Rules, bag: Floats | None = None
) -> Lesson:
    """The weights go into the derivatives, so that a row of weight 0 still counts as a row."""
    hessians = np.maximum(weights * hessians, losses.LEAST_HESSIAN)
    rows = np.ones(len(weights)) if bag is None else bag
    return Lesson(weights * residuals, rows, rules, hessians=hessians)


def shrunk(claim: Claim, rate: float) -> Claim:
    """The claim of a tree whose leaves hold the learning rate."""
    return replace(claim, rate=rate, values=lambda replay: rate * claim.values(replay))


def boost(
    audit: Audit,
    loss: losses.Loss,
    targets: Floats,
    scores: Floats,
    trees: Sequence[Tree],
    judge: Callable[[int, Descent, Any], None],
    rate: float = 1.0,
    for_delta: Callable[[], Floats] | None = None,
) -> None:
    """judge(index, descent, ends) for each tree. The scores advance in place, in their own type."""
    size = scores.shape[1]
    for first in range(0, len(trees), size):
        weights = for_delta() if for_delta else np.ones(len(targets))  # Only Huber's δ needs any.
        descent = audit.engine().descent(loss, targets, scores.astype(np.float64), weights)
        for k, tree in enumerate(trees[first : first + size]):
            if tree.feature.max() >= audit.X.shape[1]:
                raise ValueError("The model is damaged: a tree tests a column that it lacks.")
            ends = accel.apply(tree, audit.X)
            judge(first + k, descent, ends)
            scores[:, k] += (rate * tree.values[:, 0]).astype(scores.dtype)[ends]
