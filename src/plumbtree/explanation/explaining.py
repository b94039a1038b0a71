"""`explain`, and the explanation that it returns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from plumbtree.estimators.adaboost import AdaBoost
from plumbtree.estimators.allowed import is_integer
from plumbtree.estimators.base import Estimator, training_data
from plumbtree.estimators.boosting import Boosted
from plumbtree.estimators.isolation import IsolationForest
from plumbtree.estimators.trees import SingleTree
from plumbtree.exports.wording import shown
from plumbtree.pictures.cards import counted
from plumbtree_reference.bagging import member_key

from . import adaboost, boosting, criteria, forests, rows
from .document import Block, Heading, Paragraph
from .formats import latex, markdown, page, text
from .nodes import growth
from .replay import Fit, Growing, WrongDataError, figure

TREE_DEPTH, MEMBER_DEPTH, ROUNDS = 4, 1, 3


@dataclass(frozen=True, repr=False)
class Explanation:
    """A fit, or one prediction, written out. `str` gives text, and a notebook shows the page."""

    blocks: Sequence[Block]

    def to_markdown(self) -> str:
        """Markdown, with formulas that GitHub and Jupyter typeset."""
        return markdown.render(self.blocks)

    def to_latex(self) -> str:
        """A whole document, for XeLaTeX."""
        return latex.render(self.blocks)

    def to_html(self) -> str:
        """One page that needs no network and runs no script."""
        return page.render(self.blocks)

    def __repr__(self) -> str:
        return text.render(self.blocks)

    def _repr_html_(self) -> str:
        return page.fragment(self.blocks)


def explain(
    model: Any,
    X: Any,
    y: Any = None,
    sample_weight: Any = None,
    *,
    row: int | None = None,
    max_depth: int | None = None,
    max_rounds: int | None = None,
    exact: bool = False,
    X_val: Any = None,
    y_val: Any = None,
    sample_weight_val: Any = None,
) -> Explanation:
    """Write out a fit, with the table's own numbers in each formula.

    Pass the data that `fit` was given; other data raise a ValueError. `max_depth` levels of splits
    are worked out (by default 4 in a tree, 1 in an ensemble's trees), in the first `max_rounds`
    rounds or members (by default 3). `exact` prints thresholds in full.

    With `row`, explain instead the prediction for the row at that position of any table X.

    >>> from plumbtree import DecisionTreeClassifier
    >>> X, y = [[1], [2], [4]], ["a", "a", "b"]
    >>> tree = DecisionTreeClassifier().fit(X, y)
    >>> "Gini(D) = 1 − (2/3)² − (1/3)² = 4/9" in str(explain(tree, X, y))
    True
    """
    if not isinstance(model, Estimator):
        raise TypeError(f"explain takes one of plumbtree's estimators, not {type(model).__name__}.")
    record, name = model._record, type(model).__name__
    limits = ("row", row, 0), ("max_depth", max_depth, 0), ("max_rounds", max_rounds, 1)
    for option, value, least in limits:
        if value is not None and not (is_integer(value) and value >= least):
            raise ValueError(f"{option} must be an integer from {least} up. Got {value!r} instead.")
    if row is not None:
        matrix = model._encode(X)
        if row >= matrix.shape[0]:
            raise ValueError(f"row={row} is past the end: X has {counted(matrix.shape[0], 'row')}.")
        story = rows.chapters(model, matrix[row : row + 1], max_rounds or ROUNDS, exact)
        return Explanation([Heading(1, f"What {name} makes of row {row}"), *story])

    if y is None and model._task:
        raise ValueError("explain needs the y that fit was given, unless row is set.")
    try:
        data, held = training_data(model, X, y, sample_weight)
    except ValueError as error:
        raise WrongDataError(str(error).rstrip(".")) from None
    if X_val is not None or y_val is not None:
        given = model._dataset(X, y, sample_weight)
        held = model._validation_set(given, record.preparation, X_val, y_val, sample_weight_val)
    if max_depth is None:
        max_depth = TREE_DEPTH if isinstance(model, SingleTree) else MEMBER_DEPTH
    with model._training(data, record.plans[0].max_bins) as training:
        fit = Fit(model, data, held, training, max_depth, max_rounds or ROUNDS, exact)
        return Explanation([Heading(1, f"How {name} was fitted"), _data(fit), *_chapters(fit)])


def _data(fit: Fit) -> Paragraph:
    data = fit.data
    words = f"It grew on {counted(data.n_rows, 'row')} of {counted(data.X.shape[1], 'column')}."
    if fit.held:
        words += f" The validation set has {counted(fit.held.n_rows, 'row')}."
    if data.classes is not None and len(data.classes) <= 4:
        words += f" Classes are counted in the order {' : '.join(map(shown, data.classes))}."
    return Paragraph(words)


def _chapters(fit: Fit) -> Iterator[Block]:
    if isinstance(fit.model, SingleTree):
        return _single_tree(fit)
    if isinstance(fit.model, AdaBoost):
        return adaboost.chapters(fit)
    if isinstance(fit.model, Boosted):
        return boosting.chapters(fit)
    if isinstance(fit.model, IsolationForest):
        return forests.isolation_chapters(fit)
    return forests.chapters(fit)


def _single_tree(fit: Fit) -> Iterator[Block]:
    data, record, tree = fit.data, fit.model.record_, fit.model.tree_
    if record.plan.sampling:
        raise ValueError("This tree grew on its ensemble's draws. Explain the ensemble instead.")
    key, features = member_key(record.seed, 0), list(range(data.schema.n_features))
    growing = Growing(fit, record.plan, tree, data.targets, data.weights, key, features)
    growing.check("the tree")
    yield figure(fit, tree, record.plan, fit.max_depth)
    yield Heading(2, "The method")
    yield from criteria.method(growing.rules)
    yield Heading(2, "Node by node")
    yield from growth(growing, 3)
