"""Reads plumbtree's models. Their records hold every setting, and every draw can be made again."""

from dataclasses import replace
from functools import partial
from math import inf
from typing import Any

import numpy as np

import plumbtree_accel as accel
from plumbtree.engines import Engine
from plumbtree.estimators.adaboost import FAINT_VOTE, AdaBoost
from plumbtree.estimators.base import Estimator, training_data
from plumbtree.estimators.boosting import Boosted
from plumbtree.estimators.growth import cost_pruned
from plumbtree.estimators.learners import Learner, fit_learner
from plumbtree.estimators.losses import scores_for
from plumbtree.estimators.record import Plan
from plumbtree.inputs.dataset import Dataset
from plumbtree_accel.arrays import Floats
from plumbtree_accel.replay import Lesson, Replay
from plumbtree_accel.tree import Tree
from plumbtree_reference.adaboost import LEAST_PROBABILITY, LEAST_WEIGHT, learner_weight
from plumbtree_reference.bagging import member_key
from plumbtree_reference.isolation import average_path_length

from .audit import Audit, CannotReplay
from .checker import check, require_sound
from .claims import Claim, leaves_set_by, step_errors
from .sample import ReferenceSample

ROWS_TO_REGROW = 200
"""By default the reference grows a pruned tree afresh only on so few rows, and alone."""


def read(audit: Audit, model: Any, X: Any, y: Any, sample_weight: Any) -> None:
    """Check any of plumbtree's estimators."""
    if not isinstance(model, Estimator):
        raise TypeError(f"verify takes a fitted estimator. Got {type(model).__name__} instead.")
    data, held = training_data(model, X, y, sample_weight)
    record = model.record_
    audit.set_table(data.X, data.schema.n_levels, data.schema.names, data.weights)
    if audit.asked is None:
        audit.sample = ReferenceSample(data.X, len(record.plans), record.n_groups**2)
    reader = Reader(audit, model, data, held)
    if isinstance(model, Boosted):
        reader.boosted(model)
    elif isinstance(model, AdaBoost):
        reader.adaboost(model)
    else:
        reader.apart()


class Reader:
    """Turns a record into claims."""

    def __init__(self, audit: Audit, model: Any, data: Dataset, held: Dataset | None) -> None:
        self.audit, self.model, self.data, self.held = audit, model, data, held
        self.record = model.record_

    def apart(self) -> None:
        """A single tree, or members that do not depend on each other."""
        audit, data, record = self.audit, self.data, self.record
        members = record.trees or record.learners
        for index, (member, plan) in enumerate(zip(members, record.plans, strict=False)):
            engine, key = audit.engine(index), member_key(record.seed, index)
            if self.model.get_params().get("warm_start") and plan.population.n_rows != data.n_rows:
                audit.unverifiable("model", 1, "A warm start grew some members on other rows.")
                continue
            bag, features = data.weights, None
            if sampling := plan.sampling:
                bag = engine.draw_rows(bag, sampling, key)
                bag = engine.balanced(data.targets, bag) if sampling.balance_classes else bag
                features = engine.draw_features(data.schema.n_features, sampling, key)
            self._member(index, member, plan, bag, features, by_probability=True)
        audit.members(getattr(self.model, "n_estimators", 1), len(members))

    def adaboost(self, model: AdaBoost) -> None:
        """Each learner under the weights that those before it leave, and then its vote."""
        audit, data, record = self.audit, self.data, self.record
        members, total = record.trees or record.learners, data.weights.sum()
        weights, alphas = np.maximum(data.weights / total, LEAST_WEIGHT), []
        stated = model.estimator_errors_, model.estimator_weights_, model.normalisers_
        if min(map(len, stated)) < len(members):
            audit.wrong("members", None, min(map(len, stated)), len(members))
            return
        # The estimator's own round, over the engine that judges here.
        judge = object.__new__(type(model))
        is_real = getattr(model, "algorithm", None) == "SAMME.R"
        for index, (member, plan) in enumerate(zip(members, record.plans, strict=False)):
            engine, key = audit.engine(index), member_key(record.seed, index)
            name = "accel" if engine is accel else "reference"
            judge.__dict__ = vars(model) | {"engine": name}
            bag = weights * total
            bag = engine.draw_rows(weights, plan.sampling, key) if plan.sampling else bag
            self._member(index, member, plan, bag, None, by_probability=is_real)
            error, alpha, normaliser, weights = judge._round(member, plan, data, weights)
            alphas.append(alpha)
            checks = ("error", error), ("alpha", alpha), ("normaliser", normaliser)
            for (name, expected), found in zip(checks, stated, strict=True):
                # Near chance, α is the logarithm of a number near 1.
                scale = model.learning_rate * (name == "alpha")
                audit.compare(name, index, expected, found[index], scale)
        if alphas[-1] == inf:
            sure = learner_weight(LEAST_PROBABILITY, max(data.n_outputs, 2))
            alphas = [0.0] * (len(alphas) - 1) + [sure]
        elif alphas == [0]:
            alphas = [FAINT_VOTE]
        for index, pair in enumerate(zip(alphas, record.scales, strict=False)):
            audit.compare("vote", index, pair[0], pair[1], model.learning_rate)
        asked = model.n_estimators
        if len(members) < asked and (alpha in (0, inf) or self._stalls(judge, weights)):
            asked = len(members)
        audit.members(asked, len(members))

    def _stalls(self, judge: AdaBoost, weights: Floats) -> bool:
        """Whether AdaBoost's next learner is no better than chance."""
        data, record, plan = self.data, self.record, self.record.plan
        key = member_key(record.seed, len(record.trees or record.learners))
        bag = weights * data.weights.sum()
        bag = accel.draw_rows(weights, plan.sampling, key) if plan.sampling else bag
        member: Tree | Learner
        if plan.rules:
            member = self._grown(plan, Lesson(data.targets, bag, plan.rules, key))
        else:
            member = self._refitted(plan, bag, key, None, record.vote == "real")
        return judge._round(member, plan, data, weights)[1] == 0

    def boosted(self, model: Boosted) -> None:
        """Each round from the scores that the model's own earlier trees give."""
        audit, data, record = self.audit, self.data, self.record
        size, loss = record.n_groups, record.plan.boosting.loss
        if isinstance(start := record.start, Learner):
            start = scores_for(loss, start.total(data.X))
            audit.unverifiable("start", 1, "The estimator that gives F₀ is taken as it is.")
        elif model.init is None:
            expected = audit.engine().initial_scores(loss, data.targets, data.weights)
            audit.compare("start", None, expected, start, float(data.targets.std()))
        else:
            constant = 0.0 if model.init == "zero" else model.init
            audit.compare("start", None, np.full(size, constant), start)
        scores = np.broadcast_to(start, (data.n_rows, size)).copy()
        for first in range(0, len(record.trees), size):
            scores = self._round(first, scores)
        asked, rounds = model.n_estimators, len(record.trees) / size
        audit.members(asked, int(rounds), may_stop=model.n_iter_no_change is not None)

    def _round(self, first: int, scores: Floats) -> Floats:
        audit, data, record = self.audit, self.data, self.record
        size, plan, after = record.n_groups, record.plans[first], scores.copy()
        boosting, round_key = plan.boosting, member_key(record.seed, first // size)
        rules, is_newton = plan.rules, plan.rules.criterion == "newton"
        engines = [audit.engine(first + k) for k in range(size)]
        bag = engines[0].draw_rows(data.weights, plan.sampling, round_key)
        descents = {e: e.descent(boosting.loss, data.targets, scores, bag) for e in set(engines)}
        regrown: list[Tree] = []

        def regrow(k: int) -> Tree:
            if not regrown:
                training = audit.training(self._regrower(), plan.max_bins)
                booster = training.booster(data.targets, data.weights, boosting, scores)
                regrown.extend(booster.round(first // size))
            return regrown[k]

        for k, tree in enumerate(record.trees[first : first + size]):
            descent, key = descents[engines[k]], member_key(round_key, k)
            features = engines[k].draw_features(data.schema.n_features, plan.sampling, key).tolist()
            hessians = descent.hessians[k] if is_newton else None
            lesson = Lesson(descent.residuals[k], bag, rules, key, features, hessians)
            claim = Claim(index=first + k, tree=tree, lesson=lesson, max_bins=plan.max_bins)
            require_sound(audit, claim)
            ends = accel.apply(tree, data.X)
            if is_newton:
                by_level = (tree.nodes["n_levels"] > 0)[tree.parents]
                claim = replace(claim, ridges=by_level * rules.penalty.category_smoothing)
            else:
                step = partial(lambda d, k, rows: d.leaf_value(rows, bag[rows], k), descent, k)
                errors = step_errors(claim, descent.hessians[k], ends, audit.conventions.tolerance)
                claim = replace(claim, values=leaves_set_by(step, ends, bag), value_errors=errors)
            if plan.ccp_alpha or rules.penalty.gamma:
                claim = replace(claim, pruned_under=inf, regrow=partial(regrow, k))
            check(audit, replace(claim, rate=boosting.learning_rate))
            audit.compare("vote", first + k, boosting.learning_rate, record.scales[first + k])
            after[:, k] += boosting.learning_rate * tree.values[ends, 0]
        return after

    def _member(
        self, index: int, member: Any, plan: Plan, bag: Floats, features: Any, by_probability: bool
    ) -> None:
        audit, data, key = self.audit, self.data, member_key(self.record.seed, index)
        if plan.rules is None:
            expected = self._refitted(plan, bag, key, features, by_probability).total(data.X)
            miss = float(np.abs(member.total(data.X) - expected).max())
            if miss <= 1e-6 * np.abs(expected).max():
                audit.count("learner", "verified", 1)
            else:
                audit.wrong("learner", index, "the same answers", f"some that differ by {miss:.3g}")
            return
        columns = None if features is None else np.unique(features).tolist()
        lesson = Lesson(data.targets, bag, plan.rules, key, columns)
        claim = Claim(index=index, tree=member, lesson=lesson, max_bins=plan.max_bins)
        if plan.rules.criterion == "isolation":
            claim = replace(claim, values=partial(_path_lengths, member))
        if plan.pruning or plan.ccp_alpha or plan.rules.algorithm == "c45" or plan.rules.confidence:
            is_known = self.held is not None or not plan.pruning
            regrow = partial(self._grown, plan, lesson) if is_known else None
            claim = replace(claim, pruned_under=inf, regrow=regrow)
        try:
            check(audit, claim)
        except CannotReplay:
            if isinstance(self.model, AdaBoost):
                raise

    def _refitted(
        self, plan: Plan, bag: Floats, key: int, features: Any, by_probability: bool
    ) -> Learner:
        return fit_learner(
            self.model.estimator_,
            self.data,
            bag,
            key,
            features=features,
            are_counts=bool(plan.sampling and plan.sampling.bootstrap),
            by_probability=by_probability,
        )

    def _regrower(self) -> Engine:
        is_small = self.data.n_rows * len(self.record.plans) <= ROWS_TO_REGROW
        if self.audit.asked or is_small:
            return self.audit.engine()
        self.audit.note("accel grew the pruned trees afresh.")
        return accel

    def _grown(self, plan: Plan, lesson: Lesson) -> Tree:
        engine, held = self._regrower(), self.held
        training = self.audit.training(engine, plan.max_bins)
        tree = training.tree(
            lesson.targets, lesson.weights, lesson.rules, lesson.key, lesson.features
        )
        tree = cost_pruned(engine, tree, plan)
        if held and plan.pruning:
            rows, classes = (held.X, held.targets, held.weights), held.classes is not None
            tree = engine.prune_on_validation(tree, *rows, when=plan.pruning, classes=classes)
        return tree


def _path_lengths(tree: Tree, replay: Replay) -> Floats:
    sizes, places = np.unique(replay.seen["n_rows"], return_inverse=True)
    rest = np.array([average_path_length(size) for size in sizes.tolist()])
    lengths: Floats = (tree.depths + rest[places])[:, np.newaxis]
    return lengths
