"""What XGBoost and LightGBM share: with no penalty, under squared error, their trees are CART's."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from ..operations import Numbers, Rows


class Plan(NamedTuple):
    """The settings that the operations vary."""

    weights: Numbers | None = None
    depth: int = 1
    n_rounds: int = 1
    rate: float = 1.0
    ridge: float = 0.0
    from_zero: bool = False


class Fit(NamedTuple):
    """The scores of the training rows, and the first tree's root test if it has one."""

    scores: Any
    root: tuple[int, float] | None


class SecondOrder(ABC):
    """Both libraries keep gradients in single precision."""

    tolerance = 1e-5

    @abstractmethod
    def fit(self, rows: Rows, targets: Any, plan: Plan) -> Fit:
        """Boost under squared error, with every limit and penalty off but the plan's."""

    def best_split(self, rows: Rows, targets: Numbers, weights: Numbers, criterion: str) -> Any:
        if criterion != "squared_error":
            raise NotImplementedError
        return self.fit(rows, targets, Plan(weights)).root

    def regression_tree(self, rows: Rows, targets: Numbers, depth: int, least: int) -> Any:
        if least != 2:
            raise NotImplementedError
        return self.fit(rows, targets, Plan(depth=depth)).scores

    def boosted_scores(
        self, loss: str, rows: Rows, targets: Numbers, n_rounds: int, rate: float, depth: int
    ) -> Any:
        if loss != "squared_error":  # Under other losses their splits are not Friedman's.
            raise NotImplementedError
        return self.fit(rows, targets, Plan(depth=depth, n_rounds=n_rounds, rate=rate)).scores

    def newton_stump(self, rows: Rows, gradients: Numbers, hessians: Numbers, ridge: float) -> Any:
        targets = -np.divide(gradients, hessians)
        return self.fit(rows, targets, Plan(hessians, ridge=ridge, from_zero=True)).scores
