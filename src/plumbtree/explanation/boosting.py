"""Boosting, round by round: F_0, the residuals, and each leaf's value."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from plumbtree.estimators.boosting import _start
from plumbtree.estimators.learners import Learner
from plumbtree.estimators.record import Plan
from plumbtree.exports.wording import shown
from plumbtree_accel.arrays import Floats
from plumbtree_accel.tree import Tree
from plumbtree_reference import losses
from plumbtree_reference.bagging import member_key
from plumbtree_reference.criteria import criterion_of
from plumbtree_reference.draws import Purpose, derive
from plumbtree_reference.table import Example
from plumbtree_reference.weighting import weighted_sum

from . import criteria
from .document import Block, Cell, Heading, Inline, Note, Paragraph, Table, formula
from .nodes import growth
from .notation import Math, denoised, number, over
from .replay import MOST_ROWS, Fit, Growing, WrongDataError, agree, cut_note, figure, require_same

MOST_RESIDUALS = 100_000
"""In a larger table only the rows shown get their residuals, so no search can be shown."""
MOST_CLASSES = 4
NEWTON_STEP = r"\frac{Σ w r}{Σ w h}"
LOSSES: dict[type, tuple[str, str, str]] = {
    losses.SquaredError: (r"L = \frac{(y − F)^2}{2},  r = y − F,  h = 1", "mean(y)", NEWTON_STEP),
    losses.AbsoluteError: ("L = |y − F|,  r = sign(y − F)", "median(y)", "median(y − F)"),
    losses.Quantile: ("L = r·(y − F),  r = α − I(y < F)", "quantile_α(y)", "quantile_α(y − F)"),
    losses.Huber: (
        r"r = clip(y − F, ±δ),  L = r·(y − F − \frac{r}{2}),  δ = quantile_α |y − F|",
        "median(y)",
        "median(y − F) + mean(clip(y − F − median(y − F), ±δ))",
    ),
    losses.Poisson: (
        "L = e^F − y F,  r = y − e^F,  h = e^F",
        "ln mean(y)",
        r"max(ln \frac{Σ w y}{Σ w e^F}, −1)",
    ),
    losses.BinomialDeviance: (
        r"y = ±1,  L = ln(1 + e^{−y F}),  r = \frac{y}{1 + e^{y F}},  h = |r|(1 − |r|)",
        r"ln \frac{|D_1|}{|D_0|}",
        NEWTON_STEP,
    ),
    losses.Exponential: (
        "y = ±1,  L = h = e^{−y F},  r = y e^{−y F}",
        r"\frac{1}{2} ln \frac{|D_1|}{|D_0|}",
        NEWTON_STEP,
    ),
    losses.MultinomialDeviance: (
        r"p = softmax(F),  L = −ln p_y,  r_k = I(y = k) − p_k,  h_k = \frac{K}{K − 1} p_k(1 − p_k)",
        "ln |D_k| − mean_j ln |D_j|",
        NEWTON_STEP,
    ),
    losses.Custom: (r"r = −\frac{∂L}{∂F}", "argmin_c Σ w L(y, c)", "argmin_γ Σ w L(y, F + γ)"),
}
"""Each loss with its derivatives, its F_0, and its leaves under Friedman's method."""


@dataclass(frozen=True, eq=False)
class Step:
    """One tree of one round, and the scores before and after it."""

    index: int
    k: int
    plan: Plan
    tree: Tree
    bag: Floats
    before: Floats
    after: Floats


def chapters(fit: Fit) -> Iterator[Block]:
    """The method, the start, and the first rounds."""
    model, data, record = fit.model, fit.data, fit.model.record_
    size, loss = record.n_groups, model._loss
    scores = np.broadcast_to(_start(record, loss, data.X), (data.n_rows, size)).copy()
    yield Heading(2, "The method")
    yield from _method(fit)
    yield Heading(2, "The start")
    yield from _beginning(fit)
    for index in range(min(fit.max_rounds, model.n_estimators_)):
        plan, trees = record.plans[index * size], record.trees[index * size : (index + 1) * size]
        booster = fit.training.booster(data.targets, data.weights, plan.boosting, scores)
        for own, again in zip(trees, booster.round(index), strict=True):
            require_same(own, again, f"the tree of round {index + 1}")
        bag = fit.engine.draw_rows(data.weights, plan.sampling, member_key(record.seed, index))
        after = booster.scores.copy()
        for k, tree in enumerate(trees[:MOST_CLASSES]):
            whose = f", class {shown(model.classes_[k])}" if size > 1 else ""
            yield Heading(2, f"Round {index + 1}{whose}")
            yield from _tree(fit, Step(index, k, plan, tree, bag, scores, after))
        yield from cut_note(MOST_CLASSES, size, "trees of this round")
        scores = after
    yield from cut_note(fit.max_rounds, model.n_estimators_, "rounds", "max_rounds")
    if model.n_estimators_ < model.n_estimators and model.n_iter_no_change:
        yield Paragraph(
            f"Early stopping kept {model.n_estimators_} of {model.n_estimators} rounds."
        )


def _leaf_formula(plan: Plan) -> str:
    assert plan.boosting
    loss = plan.boosting.loss
    if plan.boosting.rules.criterion == "newton":
        return r"−\frac{G}{H + λ}"
    return NEWTON_STEP if getattr(loss, "second_derivative", None) else LOSSES[type(loss)][2]


def _method(fit: Fit) -> Iterator[Block]:
    plan, loss = fit.model.record_.plans[0], fit.model._loss
    words: list[Inline] = ["Each round fits a tree to the residuals ", Math("r")]
    words += [", the negative gradient of the loss ", Math("L"), " at the scores ", Math("F")]
    words += [". A row's score then moves by a part of its leaf's value ", Math("γ"), "."]
    words += [" Its weight is ", Math("w"), "."]
    if isinstance(loss, losses.Huber | losses.Quantile) and type(loss) is not losses.AbsoluteError:
        words += [" Here ", Math(f"α = {number(loss.alpha)}"), "."]
    if fit.data.n_outputs == 2:
        words.append(f" A positive score stands for {fit.target(1)}.")
    yield Paragraph(*words)
    yield formula(LOSSES[type(loss)][0])
    yield formula(
        f"γ = {_leaf_formula(plan)},  F_m = F_{{m−1}} + {number(plan.boosting.learning_rate)}·γ"
    )
    if (cap := plan.rules.penalty.max_step) < np.inf:
        yield Paragraph("A leaf is held to ", Math(f"±{number(cap)}"), ".")
    yield from criteria.method(plan.rules)


def _beginning(fit: Fit) -> Iterator[Block]:
    model, data, start = fit.model, fit.data, fit.model.record_.start
    if isinstance(start, Learner):
        yield Paragraph(f"Each row's first score comes from {type(start.estimator).__name__}.")
    elif model.init is not None:
        yield Paragraph("Every score starts at init: ", Math(f"F_0 = {number(start[0])}"), ".")
    else:
        own = model._loss.initial_scores(data.targets.tolist(), data.weights.tolist())
        again = fit.engine.initial_scores(model._loss, data.targets, data.weights)
        if not agree(start, again):
            raise WrongDataError(f"it started at {start[0]:.6g}, but these give {again[0]:.6g}")
        values = ", ".join([*map(number, own[:6]), *"…" * (len(own) > 6)])
        if isinstance(model._loss, losses.Huber):
            yield Paragraph("The first score is the median, as in Friedman's paper.")
        else:
            yield Paragraph("The first score is the one constant with the least loss.")
        source = LOSSES[type(model._loss)][1]
        yield from _totals(fit, source)
        yield formula(f"F_0 = {source} = {values}")


def _totals(fit: Fit, source: str) -> Iterator[Block]:
    """The table's totals that a formula for F_0 calls for."""
    data = fit.data
    if "mean(y)" in source:
        total = number(weighted_sum(data.targets.tolist(), data.weights.tolist()))
        yield formula(f"Σ w y = {total},  Σ w = {number(data.weights.sum())}")
    elif "|D_" in source:
        sizes = np.bincount(data.targets.astype(np.intp), data.weights)[:6]
        terms = ",  ".join(f"|D_{k}| = {number(size)}" for k, size in enumerate(sizes))
        yield Paragraph("The classes, counted from 0, weigh ", Math(terms), ".")


def _before_gamma(fit: Fit, step: Step) -> Tree | None:
    boosting = step.plan.boosting
    if boosting is None or not (rules := boosting.rules).penalty.gamma:
        return None
    boosting = replace(boosting, rules=replace(rules, penalty=replace(rules.penalty, gamma=0.0)))
    booster = fit.training.booster(fit.data.targets, fit.data.weights, boosting, step.before)
    return booster.round(step.index)[step.k]


def _tree(fit: Fit, step: Step) -> Iterator[Block]:
    data, plan, k = fit.data, step.plan, step.k
    assert plan.boosting
    is_whole = step.before.size <= MOST_RESIDUALS
    part = np.arange(data.n_rows) if is_whole else np.array(fit.listed)
    loss = plan.boosting.loss
    if isinstance(loss, losses.Huber):
        loss = loss.for_round(data.targets.tolist(), step.before.tolist(), step.bag.tolist())
        assert isinstance(loss, losses.Huber)
        yield formula(f"δ = {number(loss.delta)}")
    pairs = list(zip(data.targets[part].tolist(), step.before[part].tolist(), strict=True))
    residuals = np.array([loss.residual(y, f, k) for y, f in pairs])
    hessians = np.array([max(loss.hessian(y, f, k), losses.LEAST_HESSIAN) for y, f in pairs])
    ends = fit.engine.apply(step.tree, data.X)

    old, new = Math(f"F_{{{step.index}}}"), Math(f"F_{{{step.index + 1}}}")
    rows: list[list[Cell]] = [
        [*fit.row_cells(i), step.before[i, k], residuals[j], hessians[j], ends[i], step.after[i, k]]
        for i, j in zip(fit.listed, np.searchsorted(part, fit.listed), strict=True)
    ]
    header: list[Inline] = ["row", Math("y"), old, Math("r"), Math("h"), "leaf", new]
    if (hessians == 1).all():
        del header[4]
        rows = [row[:4] + row[5:] for row in rows]
    if not step.bag.all():
        header.append("")
        rows = [
            [*row, "" if step.bag[i] else "not drawn"]
            for i, row in zip(fit.listed, rows, strict=True)
        ]
    yield Table(header, rows)
    yield from fit.rows_cut()
    yield figure(fit, step.tree, plan)
    if not is_whole:
        yield Note(f"With over {MOST_RESIDUALS:,} residuals, splits and leaves are not worked out.")
        return
    key = derive(member_key(plan.boosting.seed, step.index), Purpose.TREE, k)
    features = fit.engine.draw_features(
        data.schema.n_features, plan.boosting.sampling, key
    ).tolist()
    h = hessians if plan.boosting.rules.criterion == "newton" else np.ones(data.n_rows)
    targets, grown = residuals / h, _before_gamma(fit, step)
    growing = Growing(fit, plan, step.tree, targets, step.bag * h, key, features, h, grown)
    yield from growth(growing, 3)

    yield Heading(3, "The leaves")
    rows, is_step = [], _leaf_formula(plan) == NEWTON_STEP
    for leaf in np.flatnonzero(step.tree.is_leaf)[:MOST_ROWS].tolist():
        own = np.flatnonzero((ends == leaf) & (step.bag > 0))
        weights = step.bag[own].tolist()
        pull, curve = (weighted_sum(v[own].tolist(), weights) for v in (residuals, hessians))
        pull = denoised(pull, weighted_sum(np.abs(residuals[own]).tolist(), weights))
        if (rules := growing.rules).criterion == "newton":
            bottom = f"{number(curve)} + {number(rules.penalty.reg_lambda)}"
            worked = rf"−\frac{{{criteria.shrunk(-pull, rules)}}}{{{bottom}}}"
            (value,) = criterion_of(rules).value([Example((), pull / curve, curve)])
            worked = f"clip({worked})" if abs(value) == rules.penalty.max_step else worked
        else:
            worked = over(pull, curve) if is_step else _leaf_formula(plan)
            value = loss.leaf_value(
                data.targets[own].tolist(), step.before[own].tolist(), weights, k
            )
            value = 0.0 if is_step and not pull else value
        rows.append([leaf, len(own), Math(f"{worked} = {number(value)}")])
    yield Table(["leaf", "rows", Math("γ")], rows)
    yield from cut_note(MOST_ROWS, step.tree.n_leaves, "leaves")
