"""Bagging and forests: what each member drew, and the votes of those that left a row out."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from plumbtree.estimators import bags
from plumbtree.estimators.voting import member_predictor
from plumbtree.exports.wording import shown
from plumbtree.pictures.cards import counted
from plumbtree_reference.bagging import hard_vote, member_key, soft_vote
from plumbtree_reference.isolation import EULER_GAMMA, anomaly_score, average_path_length
from plumbtree_reference.ties import first_best

from . import criteria
from .document import Block, Cell, Heading, Inline, Note, Paragraph, Table, formula
from .nodes import growth
from .notation import Math, number
from .replay import MOST_ROWS, Fit, Growing, WrongDataError, cut_note, figure, is_tied, require_same

ANOMALY_SCORE = r"s(x) = 2^{−mean(h)/c(ψ)}"


def chapters(fit: Fit) -> Iterator[Block]:
    """The draws, the first trees, and the out-of-bag votes."""
    data, record = fit.data, fit.model.record_
    yield from _draws(fit)
    if record.learners:
        yield Note(
            f"The members are {type(record.learners[0].estimator).__name__} models. Their fits are "
            "not shown, and only the number of rows was checked against the training data."
        )
    else:
        yield Heading(2, "The method of each tree")
        yield from criteria.method(record.plan.rules)
    for t, tree in enumerate(record.trees[: fit.max_rounds]):
        plan, key = record.plans[t], member_key(record.seed, t)
        bag = fit.engine.draw_rows(data.weights, plan.sampling, key)
        bag = fit.engine.balanced(data.targets, bag) if plan.sampling.balance_classes else bag
        features = np.unique(fit.engine.draw_features(data.schema.n_features, plan.sampling, key))
        growing = Growing(fit, plan, tree, data.targets, bag, key, features.tolist())
        growing.check(f"tree {t + 1}")
        yield Heading(2, f"Tree {t + 1}")
        yield figure(fit, tree, plan, max(fit.max_depth, 2))
        yield from growth(growing, 3)
    yield from _out_of_bag(fit)


def _first(values: list[str], most: int = MOST_ROWS) -> str:
    return ", ".join(values[:most]) + f", … ({len(values):,} in all)" * (len(values) > most)


def _draws(fit: Fit) -> Iterator[Block]:
    data, record = fit.data, fit.model.record_
    plans, width = record.plans[: fit.max_rounds], data.schema.n_features
    for plan in plans:
        if plan.population.n_rows != data.n_rows:
            had = counted(plan.population.n_rows, "row")
            raise WrongDataError(f"it drew from {had}, but these are {data.n_rows:,}")
    sampling = plans[0].sampling
    yield Heading(2, "The draws")
    yield Paragraph(
        f"Each of {counted(len(record.plans), 'member')} draws "
        f"{counted(sampling.n_rows or data.n_rows, 'row')} "
        f"{'with' if sampling.bootstrap else 'without'} replacement."
    )
    names = list(map(shown, data.schema.names or [f"feature_{j}" for j in range(width)]))
    draws = bags.drawn_rows(fit.engine, record), bags.drawn_features(fit.engine, record, width)
    rows: list[list[Cell]] = []
    for t, (drawn, features) in enumerate(islice(zip(*draws, strict=True), len(plans)), 1):
        is_all = np.array_equal(features, np.arange(width))
        columns = "all" if is_all else _first([names[j] for j in features], 6)
        left_out = data.n_rows - len(np.unique(drawn))
        rows.append([t, _first(list(map(str, drawn.tolist()))), left_out, columns])
    yield Table(["member", "rows drawn", "left out", "columns"], rows)
    yield from cut_note(len(plans), len(record.plans), "members", "max_rounds")


def _out_of_bag(fit: Fit) -> Iterator[Block]:
    data, record = fit.data, fit.model.record_
    listed = np.array(fit.listed)
    heard: dict[int, dict[int, list[float]]] = {i: {} for i in fit.listed}
    for t in range(len(record.plans)):
        bag = bags.bag_of(fit.engine, record, t)
        if len(bag) != data.n_rows:
            raise WrongDataError(f"member {t + 1} drew from {counted(len(bag), 'row')}")
        left_out = listed[bag[listed] == 0]
        if len(left_out):
            outputs = member_predictor(fit.engine, record, t).total(data.X, rows=left_out)
            for i, output in zip(left_out.tolist(), outputs.tolist(), strict=True):
                heard[i][t + 1] = output
    yield Heading(2, "Out-of-bag votes")
    if not any(heard.values()):
        yield Paragraph(f"No member left out any of the {counted(len(heard), 'row')} looked at.")
        return
    yield Paragraph(
        "Only the members that did not draw a row vote on it, as they would on a new one."
    )
    vote = hard_vote if record.vote == "hard" else soft_vote
    rows: list[list[Cell]] = []
    for i, own in heard.items():
        cells: list[Cell] = ["", "", ""]
        if own and data.classes is None:
            (mean,) = vote(list(own.values()))
            cells = [mean, data.targets[i] - mean, ""]
        elif own:
            shares = vote(list(own.values()))
            best = first_best(shares)
            marks = ["tie"] * is_tied(shares) + ["wrong"] * bool(best != data.targets[i])
            cells = [fit.target(best), shares[best], ", ".join(marks)]
        rows.append([*fit.row_cells(i), _first(list(map(str, own)), 5) or "none", *cells])
    last = ["mean", "miss"] if data.classes is None else ["answer", "its share of the vote"]
    yield Table(["row", Math("y"), "left out by", *last, ""], rows)
    yield from fit.rows_cut()
    if np.isfinite(score := getattr(fit.model, "oob_score_", np.nan)):
        yield Paragraph("Over all rows, the out-of-bag score is ", Math(number(score)), ".")


def isolation_chapters(fit: Fit) -> Iterator[Block]:
    """The draws, the first trees, and the rows that stand out most."""
    model, data, record = fit.model, fit.data, fit.model.record_
    size = model.max_samples_
    yield Heading(2, "The method")
    words: list[Inline] = ["Random cuts isolate an odd row in few steps. A row's path length "]
    words += [Math("h"), " is the depth of its leaf, plus ", Math("c(n)"), " for the ", Math("n")]
    words += [" rows still together there. Each tree takes ", Math("ψ"), " rows."]
    yield Paragraph(*words, " A score near 1 marks an outlier.")
    ends = ",  ".join(f"c({n}) = {number(average_path_length(n))}" for n in (1, 2))
    yield formula(rf"{ends},  c(n) = 2(ln(n − 1) + {number(EULER_GAMMA)}) − \frac{{2(n − 1)}}{{n}}")
    yield formula(ANOMALY_SCORE)
    yield formula(f"ψ = {size},  c(ψ) = {number(average_path_length(size))}")
    yield from _draws(fit)
    for t, tree in enumerate(record.trees[: fit.max_rounds]):
        table, plan = (data.X, data.schema.n_levels, data.weights), record.plans[t]
        (again,) = fit.engine.isolation_forest(*table, plan.sampling, record.seed, range(t, t + 1))
        require_same(tree, again, f"tree {t + 1}")
        yield Heading(2, f"Tree {t + 1}")
        yield figure(fit, tree, plan, max(fit.max_depth, 2))
    lengths = model._total(data.X)[:, 0] / len(record.trees)
    oddest = np.argsort(lengths, kind="stable")[: MOST_ROWS // 2].tolist()
    yield Heading(2, "The oddest rows")
    rows = [[fit.position(i), lengths[i], anomaly_score([lengths[i]], size)] for i in oddest]
    yield Table(["row", Math("mean(h)"), Math("s(x)")], rows)
    yield Paragraph("A row is an outlier if its score is over ", Math(number(-model.offset_)), ".")
