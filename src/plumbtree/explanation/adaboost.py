"""AdaBoost, round by round: ε, α, Z and the weights."""

from collections.abc import Iterator
from math import inf
from typing import Any

import numpy as np

from plumbtree.engines import reference
from plumbtree.engines.interface import Round
from plumbtree.estimators.voting import member_predictor
from plumbtree_accel.arrays import Floats
from plumbtree_reference.adaboost import LEAST_WEIGHT, training_error_bound
from plumbtree_reference.adaboost_r2 import relative_losses
from plumbtree_reference.bagging import member_key

from . import criteria
from .document import Block, Cell, Heading, Inline, Paragraph, Table, formula
from .nodes import growth
from .notation import Math, added, exact, number, result
from .replay import Fit, Growing, WrongDataError, agree, cut_note, figure

R2_LOSSES = {"linear": "e_i", "square": "e_i^2", "exponential": "1 − exp(−e_i)"}


def chapters(fit: Fit) -> Iterator[Block]:
    """The method, the first rounds, and their sum."""
    model, data, record = fit.model, fit.data, fit.model.record_
    yield Heading(2, "The method")
    yield from _method(fit)
    if record.plan.rules:
        yield from criteria.method(record.plan.rules)
    total = data.weights.sum()
    weights, n_rounds = np.maximum(data.weights / total, LEAST_WEIGHT), len(record.plans)
    for t, plan in enumerate(record.plans[: fit.max_rounds]):
        yield Heading(2, f"Round {t + 1}")
        if record.trees:
            key, features = member_key(record.seed, t), list(range(data.schema.n_features))
            bag = weights * total
            bag = fit.engine.draw_rows(weights, plan.sampling, key) if plan.sampling else bag
            growing = Growing(fit, plan, record.trees[t], data.targets, bag, key, features)
            growing.check(f"the tree of round {t + 1}")
            yield figure(fit, record.trees[t], plan)
            yield from growth(growing, 3)
            yield Heading(3, "Its vote, and the next weights")
        outputs = member_predictor(fit.engine, record, t).total(data.X)
        step = _round(fit, outputs, weights)
        if not agree(model.estimator_errors_[t], step[0]):
            raise WrongDataError(
                f"round {t + 1} had the error {model.estimator_errors_[t]:.6g}, "
                f"but these give {step[0]:.6g}"
            )
        yield from _worked(fit, t, outputs, weights, step)
        # The fit's own weights, to the last digit, so that the next tree grows again as it did.
        weights = model._round((record.trees or record.learners)[t], plan, data, weights)[3]
    yield from cut_note(fit.max_rounds, n_rounds, "rounds", "max_rounds")
    yield Heading(2, "The ensemble")
    yield from _ensemble(fit)


def _is_real(model: Any) -> bool:
    return getattr(model, "algorithm", "") == "SAMME.R"


def _method(fit: Fit) -> Iterator[Block]:
    model, n_classes = fit.model, fit.data.n_outputs
    has_k = n_classes > 2 or _is_real(model)
    yield Paragraph(
        "Each round fits a learner ",
        Math("h_t"),
        " under weights ",
        Math("w_i"),
        " that add up to 1, and then moves weight to the rows that it missed. ",
        Math("Z_t"),
        " makes the new weights add up to 1 again. The learning rate is ",
        Math(f"ν = {number(model.learning_rate)}"),
        *([", and there are ", Math(f"K = {n_classes}"), " classes."] if has_k else ["."]),
    )
    vote = r"α_t = \frac{ν}{2} ln \frac{1 − ε_t}{ε_t}"
    if fit.data.classes is None:
        yield Paragraph(
            "The weights are the chances of a bootstrap, on which the learner is fitted."
        )
        miss = r"\frac{|y_i − h_t(x_i)|}{max_j |y_j − h_t(x_j)|}"
        yield formula(f"e_i = {miss},  L_i = {R2_LOSSES[model.loss]}")
        yield formula(
            rf"ε_t = Σ_i w_i L_i,  {vote},  w_i^{{new}} = \frac{{w_i exp(−2α_t(1 − L_i))}}{{Z_t}}"
        )
    elif _is_real(model):
        yield Paragraph("In SAMME.R a learner votes for each class by its probability.")
        vote = r"h_k = \frac{1}{2}(ln p_k − \frac{1}{K} Σ_j ln p_j)"
        yield formula(vote + r",  w_i^{new} = \frac{w_i exp(−2ν h_y)}{Z_t}")
    else:
        vote += r" + \frac{ν}{2} ln(K − 1)" * (n_classes > 2)
        yield formula(f"ε_t = Σ_i w_i I(h_t(x_i) ≠ y_i),  {vote}")
        yield formula(r"w_i^{new} = \frac{w_i exp(±α_t)}{Z_t}")
        yield Paragraph("The sign is plus for a row that the learner got wrong.")


def _round(fit: Fit, outputs: Floats, weights: Floats) -> Round:
    model, targets, rate = fit.model, fit.data.targets, float(fit.model.learning_rate)
    if fit.data.classes is None:
        return reference.r2_round(targets - outputs[:, 0], weights, model.loss, rate)
    wrong = fit.engine.winners(outputs) != targets
    step = reference.adaboost_round(wrong, weights, fit.data.n_outputs, rate)
    if model.algorithm == "SAMME" or step[1] in (0, inf):
        return step
    return step[0], rate, *reference.real_round(outputs, targets.astype(int), weights, rate)


def _worked(fit: Fit, t: int, outputs: Floats, weights: Floats, step: Round) -> Iterator[Block]:
    model, data, (error, alpha, normaliser, after) = fit.model, fit.data, step
    index, is_real = f"_{{{t + 1}}}", _is_real(model)
    marks: dict[int, Cell]
    if data.classes is None:
        answers = outputs[:, 0]
        losses = relative_losses((data.targets - answers).tolist(), model.loss)
        terms = [f"{exact(weights[i])}·{number(losses[i])}" for i in range(data.n_rows)[:6]]
        terms[4:] = ["…"] if data.n_rows > 6 else terms[4:]
        marks = {i: losses[i] for i in fit.listed}
    else:
        answers = fit.engine.winners(outputs).astype(np.float64)
        missed = weights[answers != data.targets]
        terms = list(map(exact, missed if len(missed) <= 7 else [*missed[:6], missed[-1]]))
        marks = {i: "wrong" * bool(answers[i] != data.targets[i]) for i in fit.listed}
    yield formula(f"ε{index} = " + f"{added(terms)} = " * (len(terms) > 1) + result(error))
    if alpha == inf:
        yield Paragraph("This learner is perfect, so it decides alone and boosting ends.")
        return
    if alpha == 0:
        yield Paragraph("This learner is no better than chance, so boosting ends.")
        return
    if is_real:
        yield formula(f"Z{index} = {number(model.normalisers_[t])}")
    else:
        half = (
            r"\frac{1}{2}"
            if model.learning_rate == 1
            else rf"\frac{{{number(model.learning_rate)}}}{{2}}"
        )
        odds = rf"{half} ln \frac{{1 − {exact(error)}}}{{{exact(error)}}}"
        odds += f" + {half} ln {data.n_outputs - 1}" * (data.n_outputs > 2)
        total = number(normaliser)
        if data.classes is not None:
            right, wrong, vote = exact(1 - error), exact(error), number(alpha)
            total = f"{right}·exp(−{vote}) + {wrong}·exp({vote}) = {total}"
        yield formula(f"α{index} = {odds} = {number(alpha)}")
        yield formula(f"Z{index} = {total}")
    header: list[Inline] = ["row", Math("y"), Math(f"h{index}(x)")]
    header += [Math("L") if data.classes is None else "", "weight", "next weight"]
    rows = [
        [
            *fit.row_cells(i),
            fit.target(answers[i]),
            marks[i],
            *(Math(result(w[i])) for w in (weights, after)),
        ]
        for i in fit.listed
    ]
    yield Table(header, rows)
    yield from fit.rows_cut()


def _votes(alphas: list[float], vote: str) -> str:
    """Σ α_t · vote, with each round's number for t."""
    return added([f"{number(a)} {vote.replace('t', str(t))}" for t, a in enumerate(alphas, 1)])


def _ensemble(fit: Fit) -> Iterator[Block]:
    model = fit.model
    alphas, errors = model.estimator_weights_.tolist(), model.estimator_errors_.tolist()
    if alphas[-1] == inf:
        yield Paragraph(f"The learner of round {len(alphas)} is perfect, and decides alone.")
        return
    if alphas[-1] == 0:
        yield Paragraph("Nothing was boosted, so the first learner answers alone.")
        return
    if fit.data.classes is None:
        yield Paragraph("The answer is the learners' median, under the weights ", Math("α_t"), ".")
    elif fit.data.n_outputs == 2 and not _is_real(model):
        signs = f" for {fit.target(1)} and ", Math("−1"), f" for {fit.target(0)}"
        yield Paragraph("A learner says ", Math("+1"), *signs, ". The sign of the sum decides.")
        yield formula(f"F(x) = {_votes(alphas, 'h_{t}(x)')}")
    else:
        yield Paragraph("The answer is the class ", Math("k"), " with most votes.")
        vote = "h_{t,k}(x)" if _is_real(model) else "I(h_{t}(x) = k)"
        yield formula(f"F_k(x) = {_votes(alphas, vote)}")
    if len(alphas) < model.n_estimators:
        yield Paragraph(f"Round {len(alphas) + 1} was no better than chance, so boosting ended.")
    if fit.data.n_outputs == 2 and model.algorithm == "SAMME" and model.learning_rate == 1:
        bound = Math(f"Π_t Z_t = {number(training_error_bound(errors))}")
        yield Paragraph("The weighted training error is at most ", bound, ".")
