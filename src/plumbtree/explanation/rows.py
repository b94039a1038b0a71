"""One row: its path through each tree, and how its prediction adds up."""

from collections.abc import Generator, Iterator
from math import fsum, inf, isnan
from typing import Any

import numpy as np

from plumbtree.engines.reference import rows_of
from plumbtree.estimators.adaboost import AdaBoost
from plumbtree.estimators.boosting import Boosted, _start
from plumbtree.estimators.isolation import IsolationForest
from plumbtree.estimators.trees import SingleTree
from plumbtree.estimators.voting import member_predictor
from plumbtree.exports.wording import Wording, shown
from plumbtree.pictures.cards import typeset
from plumbtree_accel.arrays import Matrix
from plumbtree_accel.tree import Tree
from plumbtree_reference import adaboost, losses
from plumbtree_reference.adaboost_r2 import weighted_median
from plumbtree_reference.bagging import hard_vote, soft_vote
from plumbtree_reference.isolation import anomaly_score, average_path_length
from plumbtree_reference.ties import at_least, first_best
from plumbtree_reference.weighting import mean

from .document import Block, Cell, Heading, Note, Paragraph, Table, formula
from .forests import ANOMALY_SCORE
from .notation import Math, added, exact, factor, number, result
from .replay import MOST_ROWS, as_estimator, cut_note, is_tied, trace_of

type Outputs = list[list[float]]
LINKS: dict[type, str] = {
    losses.BinomialDeviance: r"p = \frac{1}{1 + e^{−F}}",
    losses.Exponential: r"p = \frac{1}{1 + e^{−2F}}",
    losses.MultinomialDeviance: "p = softmax(F)",
    losses.Poisson: "mean = e^F",
}


def chapters(model: Any, matrix: Matrix, max_rounds: int, in_full: bool) -> Iterator[Block]:
    """For the one row of an encoded matrix."""
    record, size = model.record_, model.record_.n_groups
    n_members = len(record.plans)
    for t in range(min(max_rounds * size, len(record.trees))):
        name = f"tree {t // size + 1}" if n_members > 1 else "the tree"
        whose = f", class {shown(model.classes_[t % size])}" if size > 1 else ""
        yield Heading(2, f"Its path through {name}{whose}")
        yield from _path(model, t, matrix, in_full)
    yield from cut_note(max_rounds * size, len(record.trees), "paths", "max_rounds")
    members = (member_predictor(model._engine, record, t) for t in range(n_members))
    outputs = [member.total(matrix)[0].tolist() for member in members]
    yield Heading(2, "How the prediction adds up")
    if isinstance(model, Boosted):
        answer = yield from _boosted(model, matrix, outputs)
    elif isinstance(model, AdaBoost):
        answer = yield from _voted(model, outputs)
    elif isinstance(model, IsolationForest):
        yield from _isolated(model, outputs)
        return
    elif isinstance(model, SingleTree):
        answer = outputs[0]
        yield from _ended(model, matrix, answer)
    else:
        answer = yield from _averaged(model, outputs)
    if not hasattr(model, "classes_"):
        yield Paragraph("The prediction is ", Math(number(answer[0], 6)), ".")
        return
    names, best = list(map(shown, model.classes_)), first_best(answer)
    likeliest = sorted(np.argsort(-np.array(answer), kind="stable")[:MOST_ROWS].tolist())
    rows: list[list[Cell]] = [[names[k], answer[k]] for k in likeliest]
    yield Table(["class", "probability"], rows, likeliest.index(best))
    if len(likeliest) < len(names):
        yield Note(f"Shown: the likeliest {len(likeliest)} of {len(names):,} classes.")
    tie = "Of the classes that tie, the first wins. " * is_tied(answer)
    yield Paragraph(f"{tie}The prediction is {names[best]}.")


def _reached(model: Any, tree: Tree, matrix: Matrix) -> dict[int, float]:
    """The part of the row that comes to each node on its path."""
    path = model._engine.decision_path(tree, matrix)
    return dict(zip(path.indices.tolist(), path.data.tolist(), strict=True))


def _path(model: Any, t: int, matrix: Matrix, in_full: bool) -> Iterator[Block]:
    tree, (row,) = model.record_.trees[t], rows_of(matrix)
    words = Wording(as_estimator(model, tree, model.record_.plans[t]), exact=in_full)
    reached = _reached(model, tree, matrix)
    steps: list[list[Cell]] = []
    for node in sorted(reached):
        for branch in words.branches(node):
            j, levels = branch.condition.feature, branch.condition.levels or ()
            if row[j] in levels if branch.is_empty else branch.node in reached:
                test = typeset(words, branch.condition, 4)
                end = "no further" if branch.is_empty else branch.node
                steps.append([node, _value(words, j, row[j]), test, end, words.answer(branch.node)])
                if min(reached.values()) < 1:
                    steps[-1].append(Math(exact(reached[branch.node])))
    if not steps:
        yield Paragraph(f"The root answers {words.answer(0)}.")
        return
    header = ["node", "the row has", "so it takes", "to node", "answer there", "part of the row"]
    yield Table(header[: len(steps[0])], steps[: 5 * MOST_ROWS])
    yield from cut_note(5 * MOST_ROWS, len(steps), "steps")
    yield from map(Note, words.notes)
    tested = {int(tree.feature[node]) for node in reached if tree.children(node)}
    if any(isnan(row[j]) for j in tested - set(words.schema.gaps)):
        is_spread = min(reached.values()) < 1
        way = "goes down every branch in part" if is_spread else "takes the heavier branch"
        yield Note(f"Where training met no gap, a row with a gap or a new level {way}.")


def _value(words: Wording, feature: int, x: float) -> str:
    if isnan(x):
        return "no known value"
    levels = words.schema.levels.get(feature)
    return shown(levels[int(x)]) if levels else words._threshold(x, feature)


def _ended(model: Any, matrix: Matrix, answer: list[float]) -> Iterator[Block]:
    """One tree's answer, which is a sum where a gap has sent the row down several branches."""
    tree, reached = model.tree_, _reached(model, model.tree_, matrix)
    ends = [node for node in sorted(reached) if reached.keys().isdisjoint(tree.children(node))]
    if len(ends) == 1:
        yield Paragraph(f"The row ends at node {ends[0]}, which answers for it.")
        return
    k = first_best(answer)
    terms = [f"{exact(reached[node])}·{exact(tree.values[node, k])}" for node in ends]
    name = shown(model.classes_[k])
    yield Paragraph(
        f"Weigh the share of {name} in each node by the part of the row that ends there."
    )
    yield formula(f"{added(terms)} = {result(answer[k])}")


def _averaged(model: Any, outputs: Outputs) -> Generator[Block, None, list[float]]:
    is_hard = model.record_.vote == "hard"
    answer = (hard_vote if is_hard else soft_vote)(outputs)
    k = first_best(answer)
    terms = [factor(float(first_best(output) == k) if is_hard else output[k]) for output in outputs]
    what = f"votes for {shown(model.classes_[k])}" if hasattr(model, "classes_") else "answers"
    yield Paragraph(f"Take the mean of the members' {what}.")
    yield formula(rf"\frac{{{added(terms)}}}{{{len(terms)}}} = {number(answer[k])}")
    return answer


def _boosted(model: Any, matrix: Matrix, outputs: Outputs) -> Generator[Block, None, list[float]]:
    record, loss, size = model.record_, model._loss, model.record_.n_groups
    starts, scores = np.ravel(_start(record, loss, matrix)).tolist(), []
    yield Paragraph("A score is its start, plus each tree's leaf times the learning rate.")
    for k, start in enumerate(starts):
        steps = list(zip(record.scales[k::size], outputs[k::size], strict=True))
        scores.append(fsum([start, *(rate * leaf for rate, (leaf,) in steps)]))
        terms = [number(start)]
        for (rate, (leaf,)), tree in zip(steps, record.trees[k::size], strict=True):
            terms.append(f"{number(rate)}·{factor(leaf * (abs(leaf) > trace_of(model, tree)))}")
        whose = f"For {shown(model.classes_[k])}: " if size > 1 else ""
        yield Paragraph(whose, Math(f"F = {added(terms)} = {number(scores[-1])}"))
    if isinstance(loss, losses.Custom) and hasattr(model, "classes_"):
        loss = losses.BinomialDeviance()
    if link := LINKS.get(type(loss)):
        yield formula(link)
    return [1.0] if len(getattr(model, "classes_", ())) == 1 else list(loss.response(scores))


def _voted(model: Any, outputs: Outputs) -> Generator[Block, None, list[float]]:
    record = model.record_
    alphas = list(record.scales)
    if (last := model.estimator_weights_[-1]) in (0, inf):
        reason = "is perfect" if last else "is no better than chance"
        vote = Math(number(alphas[-1]))
        yield Paragraph(
            f"Learner {len(alphas)} {reason}. It votes alone, with a nominal ", vote, "."
        )
    if not hasattr(model, "classes_"):
        answers = [answer for (answer,) in outputs]
        yield Paragraph("Take the least answer that has half of the votes at or under it.")
        rows = [[t, *pair] for t, pair in enumerate(zip(answers, alphas, strict=True), 1)]
        yield Table(["learner", "answer", Math("α")], rows[:MOST_ROWS])
        yield from cut_note(MOST_ROWS, len(rows), "learners")
        return [weighted_median(answers, alphas)]
    is_real, n_classes = record.vote == "real", len(model.classes_)
    cast = [adaboost.real_votes(output) if is_real else hard_vote([output]) for output in outputs]
    yield Paragraph("Add up the votes for each class.")
    totals = []
    for k in range(n_classes):
        own = [alpha * votes[k] for alpha, votes in zip(alphas, cast, strict=True)]
        own = list(filter(None, own))
        totals.append(fsum(own))
        worked = f"{added(list(map(factor, own)))} = " * (len(own) > 1) + number(totals[-1])
        yield Paragraph(f"For {shown(model.classes_[k])}: ", Math(f"F = {worked}"))
    yield formula("p_k ∝ exp(2F_k)")
    return adaboost.vote_probabilities(totals)


def _isolated(model: Any, outputs: Outputs) -> Iterator[Block]:
    lengths, size = [length for (length,) in outputs], model.max_samples_
    total, score = added(list(map(number, lengths))), anomaly_score(lengths, size)
    yield formula(rf"mean(h) = \frac{{{total}}}{{{len(lengths)}}} = {number(mean(lengths))}")
    power = f"−{number(mean(lengths))}/{number(average_path_length(size))}"
    yield formula(f"{ANOMALY_SCORE} = 2^{{{power}}} = {number(score)}")
    is_ordinary = at_least(-model.offset_, score)
    verdict = "is not over" if is_ordinary else "is over"
    ending = f", so the row is {'not ' * is_ordinary}an outlier."
    yield Paragraph(f"That {verdict} ", Math(number(-model.offset_)), ending)
