"""Charts of a fit. Each draws on `ax`, or on a new figure, and returns the axes."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from plumbtree.estimators import bags
from plumbtree.estimators.adaboost import AdaBoost, AdaBoostClassifier
from plumbtree.estimators.averaging import Averaged
from plumbtree.estimators.base import training_data
from plumbtree.estimators.boosting import Boosted
from plumbtree.estimators.trees import SingleTree
from plumbtree.estimators.voting import votes_of
from plumbtree.exports.wording import shown
from plumbtree.inputs.dataset import Dataset
from plumbtree_accel.arrays import Floats

from .colours import FAINT, PALETTE, RULE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CJK_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Source Han Sans SC", "WenQuanYi Micro Hei"),
    *("PingFang SC", "Hiragino Sans GB", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic"),
)
"""matplotlib's own font lacks these scripts, and it looks in no other unless told to."""


def plot_importances(
    model: Any, importances: Any = None, *, top: int = 20, ax: "Axes | None" = None
) -> "Axes":
    """Bars for the `top` columns, by `feature_importances_` or by the importances given."""
    values = np.asarray(model.feature_importances_ if importances is None else importances)
    if values.shape != (width := model.n_features_in_,):
        raise ValueError(f"importances must hold one number for each of {width} columns.")
    if top < 1:
        raise ValueError(f"top must be at least 1. Got {top!r} instead.")
    names = getattr(model, "feature_names_in_", [f"feature_{j}" for j in range(width)])
    order = np.argsort(-values, kind="stable")[:top][::-1]
    measure = "share of the fall in impurity" if importances is None else "importance"
    cut = f" (the top {top} of {width} columns)" * (top < width)
    ax = _axes(ax, measure + cut, "", height=1 + 0.32 * len(order))
    ax.barh(range(len(order)), values[order], height=0.65, color=PALETTE[0])
    labels = [shown(names[j]) for j in order]
    ax.set_yticks(range(len(order)), labels, parse_math=False, fontfamily=_fonts())
    for place, value in enumerate(values[order]):
        ax.text(max(value, 0), place, f"  {value:.3g}", va="center", color=FAINT, size="small")
    ax.margins(x=0.14)
    ax.grid(False, axis="y")
    return ax


def plot_staged_loss(
    model: Any, X: Any, y: Any, *, label: str | None = None, ax: "Axes | None" = None
) -> "Axes":
    """A boosted model's mean loss on these rows after each round; for AdaBoost, its error.

    Call it twice with the same `ax` to compare training and test rows.
    """
    _require(model, (Boosted, AdaBoost), "plot_staged_loss", "a boosted model")
    data = model._dataset(X, y, None)
    if isinstance(model, Boosted):
        engine, loss, name = model._engine, model._loss, "mean loss"
        stages = model._staged_scores(data.X)
        losses = [engine.mean_loss(loss, data.targets, f, data.weights) for f in stages]
    else:
        name, truth = _error_name(data), data.targets
        truth = truth if data.classes is None else data.classes[truth.astype(np.intp)]
        losses = [_error(data, truth, answers) for answers in model.staged_predict(X)]
    return _counted_curve(_axes(ax, "round", name), losses, label)


def plot_oob_curve(
    model: Any,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    label: str | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """The out-of-bag error of a forest's first 1, 2, … members. Pass the data that `fit` had.

    Each point covers the rows that some member has left out by then.
    """
    _require(model, (Averaged,), "plot_oob_curve", "a forest or a bagged model")
    (data, _), engine, record = (
        training_data(model, X, y, sample_weight),
        model._engine,
        model.record_,
    )
    totals, counts = np.zeros((data.n_rows, data.n_outputs)), np.zeros((data.n_rows, 1))
    errors = np.full(len(record.plans), np.nan)
    for index, member, rows in bags._left_out(engine, record, data):
        totals[rows] += votes_of(engine, member.total(data.X, rows=rows), record.vote)
        counts[rows] += 1
        covered = np.flatnonzero(counts)
        means = totals[covered] / counts[covered]
        answers = means[:, 0] if data.classes is None else engine.winners(means)
        errors[index:] = _error(data, data.targets[covered], answers)
    if not counts.any():
        raise ValueError("No member left any row out of its bag. Fit with bootstrap=True.")
    return _counted_curve(_axes(ax, "members", f"out-of-bag {_error_name(data)}"), errors, label)


def plot_pruning_path(
    model: Any,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    label: str | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """The impurity of a tree's leaves as `ccp_alpha` grows. The tree need not be fitted."""
    _require(model, (SingleTree,), "plot_pruning_path", "a single tree")
    path = model.cost_complexity_pruning_path(X, y, sample_weight)
    ax = _axes(ax, "ccp_alpha", "impurity of the leaves")
    colour = _next_colour(ax)
    ax.step(path.ccp_alphas, path.impurities, ".-", where="post", color=colour, label=label)
    alphas = np.concatenate([line.get_xdata() for line in ax.lines])
    if (positive := alphas[alphas > 0]).size:
        ax.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(positive.min())), linscale=0.4)
        ax.set_xlim(0, 1.5 * positive.max())
    return _with_legend(ax, label)


def plot_margins(
    model: Any, X: Any, y: Any, *, label: str | None = None, ax: "Axes | None" = None
) -> "Axes":
    """The cumulative distribution of AdaBoost's margins. Rows left of 0 are misclassified."""
    _require(model, (AdaBoostClassifier,), "plot_margins", "an AdaBoostClassifier")
    margins = model.margins(X, y)
    ax = _axes(ax, "margin", "share of rows at or under it")
    ax.ecdf(margins, color=_next_colour(ax), label=label)
    ax.set_xlim(-1.02, 1.02)
    return _with_legend(ax, label)


def _require(model: Any, kinds: tuple[type, ...], chart: str, words: str) -> None:
    if not isinstance(model, kinds):
        raise TypeError(f"{chart} takes {words} of plumbtree's, not {type(model).__name__}.")


def _error_name(data: Dataset) -> str:
    return "mean squared error" if data.classes is None else "error rate"


def _error(data: Dataset, truth: Any, answers: Any) -> float:
    return float(np.mean((truth - answers) ** 2 if data.classes is None else truth != answers))


def _axes(ax: "Axes | None", xlabel: str, ylabel: str, height: float = 3.6) -> "Axes":
    if ax is None:
        try:
            from matplotlib import pyplot
        except ModuleNotFoundError:
            raise ModuleNotFoundError("Charts need matplotlib: pip install matplotlib") from None
        _, ax = pyplot.subplots(figsize=(6.4, height), layout="constrained")
    ax.set(xlabel=xlabel, ylabel=ylabel, axisbelow=True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color=RULE, linewidth=0.5)
    return ax


def _fonts() -> Sequence[str]:
    from matplotlib import font_manager, rcParams

    installed = set(font_manager.get_font_names())
    return [*rcParams["font.family"], *(name for name in CJK_FONTS if name in installed)]


def _next_colour(ax: "Axes") -> str:
    return PALETTE[len(ax.lines) % len(PALETTE)]


def _counted_curve(ax: "Axes", values: Iterable[float] | Floats, label: str | None) -> "Axes":
    heights = list(values)
    marker = "." if len(heights) <= 30 else ""
    ax.plot(range(1, len(heights) + 1), heights, marker=marker, color=_next_colour(ax), label=label)
    ax.locator_params(axis="x", integer=True)
    return _with_legend(ax, label)


def _with_legend(ax: "Axes", label: str | None) -> "Axes":
    if label is not None:
        if str(label).startswith("_"):  # matplotlib leaves such a label out of the legend.
            ax.lines[-1].set_label(f"\N{ZERO WIDTH SPACE}{label}")
        for text in ax.legend(frameon=False, prop={"family": _fonts()}).get_texts():
            text.set_parse_math(False)
    return ax
