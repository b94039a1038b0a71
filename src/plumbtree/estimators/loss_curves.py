"""The losses that boosting measures after each round: in the bag, out of it, and on validation."""

from dataclasses import dataclass, field
from math import inf, isclose
from typing import Any

import numpy as np

from plumbtree.engines import Booster, Engine
from plumbtree.inputs.dataset import Dataset
from plumbtree_accel.arrays import Floats
from plumbtree_accel.tree import Tree
from plumbtree_reference.bagging import member_key
from plumbtree_reference.boosting import Boosting

ATTRIBUTES = "train_score_", "oob_scores_", "oob_improvement_", "validation_score_"


@dataclass
class LossCurves:
    """A curve has an entry for each round, and ∞ for a round in which it was not measured."""

    engine: Engine
    boosting: Boosting
    data: Dataset
    held: Dataset | None
    threads: int
    on_training: bool
    factor: float = 1.0
    """What each mean loss is multiplied by."""
    curves: dict[str, list[float]] = field(default_factory=dict)

    @property
    def validation(self) -> list[float]:
        """The validation loss after each round."""
        return self.curves["validation_score_"]

    @property
    def best_round(self) -> int:
        """The first round with the least validation loss."""
        return int(np.argmin(self.validation))

    def begin(
        self, attributes: dict[str, Any], done: int, booster: Booster, held_scores: Floats | None
    ) -> None:
        """Take up from a model's curves after `done` rounds, and from the scores then."""
        has_bags = self.on_training and self.boosting.sampling.n_rows is not None
        wanted = self.on_training, has_bags, has_bags, self.held is not None
        attributes.pop("oob_score_", None)
        for name, is_wanted in zip(ATTRIBUTES, wanted, strict=True):
            earlier = attributes.pop(name, [inf] * done)
            if is_wanted:
                self.curves[name] = list(earlier[:done])
        self._held_scores = held_scores
        if done and self.held and held_scores is not None:
            now = self._loss(self.held, held_scores, self.held.weights)
            # Losses on other rows, or none, say nothing of which round is best on these.
            if not isclose(self.validation[-1], now):
                self.validation[:] = [inf] * (done - 1) + [now]
        if has_bags:
            last = self.curves["oob_scores_"][-1] if done else inf
            left_out = self.data.weights - self._bag(done)
            self._oob = last if last < inf else self._loss(self.data, booster.scores, left_out)

    def measure(self, index: int, booster: Booster, trees: list[Tree]) -> None:
        """Add the losses after round `index`, which grew these trees."""
        data, curves = self.data, self.curves
        if "oob_scores_" in curves:
            bag = self._bag(index)
            curves["train_score_"].append(self._loss(data, booster.scores, bag))
            before, self._oob = self._oob, self._loss(data, booster.scores, data.weights - bag)
            curves["oob_scores_"].append(self._oob)
            curves["oob_improvement_"].append(before - self._oob)
        elif self.on_training:
            curves["train_score_"].append(self._loss(data, booster.scores, data.weights))
        if held := self.held:
            rates = [self.boosting.learning_rate] * len(trees)
            step = self.engine.predictor(trees, rates, len(trees))
            self._held_scores = step.total(held.X, self._held_scores, threads=self.threads)
            curves["validation_score_"].append(self._loss(held, self._held_scores, held.weights))

    def store(self, attributes: dict[str, Any]) -> None:
        """Put the curves among a model's attributes."""
        attributes.update((name, np.array(curve)) for name, curve in self.curves.items())
        if "oob_scores_" in self.curves:
            attributes["oob_score_"] = self.curves["oob_scores_"][-1]

    def _bag(self, index: int) -> Floats:
        key = member_key(self.boosting.seed, index)
        return self.engine.draw_rows(self.data.weights, self.boosting.sampling, key)

    def _loss(self, rows: Dataset, scores: Floats, weights: Floats) -> float:
        return self.factor * self.engine.mean_loss(
            self.boosting.loss, rows.targets, scores, weights
        )
