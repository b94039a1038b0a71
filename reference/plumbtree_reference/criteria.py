"""Criteria: what a node predicts, what that costs, and in which order to try a column's levels."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import fsum

from .gini import gini, misclassification_rate
from .information import entropy
from .newton import leaf_weight, noise_gain, structure_score
from .regression import absolute_error, poisson_deviance, squared_error
from .rules import Penalty, Rules
from .table import Sample, targets_and_weights, weight_of
from .ties import ascending, at_least
from .tree import Node
from .weighting import mean, quantile, tally

type Formula = Callable[[Sequence[float], Sequence[float]], float]
type Levels = Mapping[int, Sample]


class Criterion(ABC):
    """A split's gain is the node's cost less the costs of its children."""

    @abstractmethod
    def value(self, sample: Sample) -> tuple[float, ...]:
        """What a leaf with these rows predicts."""

    @abstractmethod
    def cost(self, sample: Sample) -> float:
        """|D| · impurity(D)."""

    def weight(self, sample: Sample) -> float:
        """|D|."""
        return weight_of(sample)

    def leaf(self, sample: Sample) -> Node:
        """A node that answers for these rows."""
        weight = self.weight(sample)
        return Node(self.value(sample), weight, self.cost(sample) / weight, len(sample))

    def gain(self, sample: Sample, parts: Sequence[Sample]) -> float:
        """What parting the rows saves."""
        return self.cost(sample) - fsum(self.cost(part) for part in parts)

    def category_gain(self, sample: Sample, parts: Sequence[Sample]) -> float:
        """The gain by which a split on a categorical column competes."""
        return self.gain(sample, parts)

    def subset_charge(self, root: Sample, levels: Levels) -> float:
        """What a subset of these levels pays, off its gain, for being the best of so many."""
        return 0.0

    def scale(self, sample: Sample) -> float:
        """The size against which two gains at this node count as tied."""
        return self.cost(sample)

    def is_pure(self, sample: Sample) -> bool:
        """Whether no split could help. The test is exact."""
        return len({e.y for e in sample}) == 1

    def allows(self, child: Sample) -> bool:
        """Whether these rows may be a child."""
        return True

    def orders(self, sample: Sample, levels: Levels) -> list[list[int]]:
        """Orders of the levels whose prefixes are tried as subsets: here, by mean target."""
        targets = [e.y for e in sample]
        least = min(targets)
        keys = {
            level: mean([e.y - least for e in rows], [e.weight for e in rows])
            for level, rows in levels.items()
        }
        return [ascending(keys, max(targets) - least)]


@dataclass(frozen=True)
class Classes(Criterion):
    """Gini, entropy or the misclassification rate. Leaves hold the share of each class."""

    impurity: Formula
    n_classes: int

    def value(self, sample: Sample) -> tuple[float, ...]:
        sizes = tally(*targets_and_weights(sample))
        return tuple(sizes.get(k, 0.0) / weight_of(sample) for k in range(self.n_classes))

    def cost(self, sample: Sample) -> float:
        return weight_of(sample) * self.impurity(*targets_and_weights(sample))

    def orders(self, sample: Sample, levels: Levels) -> list[list[int]]:
        """By the share of each class in turn. With two classes, one order finds the best subset."""
        classes = sorted({int(e.y) for e in sample})
        shares = {level: self.value(rows) for level, rows in levels.items()}
        return [
            ascending({level: share[k] for level, share in shares.items()}, 1.0)
            for k in (classes[1:] if len(classes) == 2 else classes)
        ]


class SquaredError(Criterion):
    """Least squares. Leaves hold the mean."""

    def value(self, sample: Sample) -> tuple[float, ...]:
        return (mean(*targets_and_weights(sample)),)

    def cost(self, sample: Sample) -> float:
        return squared_error(*targets_and_weights(sample))


class AbsoluteError(Criterion):
    """Least absolute deviations. Leaves hold the median."""

    def value(self, sample: Sample) -> tuple[float, ...]:
        targets, weights = targets_and_weights(sample)
        return (quantile(targets, 0.5, weights),)

    def cost(self, sample: Sample) -> float:
        return absolute_error(*targets_and_weights(sample))


class Poisson(SquaredError):
    """Poisson deviance. Leaves hold the mean, which must be positive."""

    def cost(self, sample: Sample) -> float:
        return poisson_deviance(*targets_and_weights(sample))

    def allows(self, child: Sample) -> bool:
        return any(e.y > 0 for e in child)


@dataclass(frozen=True)
class Newton(Criterion):
    """The second-order objective. A row's y is its residual −g, and a node's weight is H."""

    penalty: Penalty

    def gradient(self, sample: Sample) -> float:
        """G = Σ w·g."""
        return -fsum(e.weight * e.y for e in sample)

    def weight(self, sample: Sample) -> float:
        return fsum(e.weight * e.hessian for e in sample)

    def value(self, sample: Sample) -> tuple[float, ...]:
        g, h = self.gradient(sample), self.weight(sample)
        step = leaf_weight(g, h, self.penalty.reg_lambda, self.penalty.reg_alpha)
        return (max(-self.penalty.max_step, min(step, self.penalty.max_step)),)

    def cost(self, sample: Sample, smoothing: float = 0.0) -> float:
        g, h = self.gradient(sample), self.weight(sample)
        return -structure_score(g, h, self.penalty.reg_lambda + smoothing, self.penalty.reg_alpha)

    def category_gain(self, sample: Sample, parts: Sequence[Sample]) -> float:
        """The children pay a larger λ, so that a few rare levels cannot carry a split."""
        smoothing = self.penalty.category_smoothing
        return self.cost(sample) - fsum(self.cost(part, smoothing) for part in parts)

    def subset_charge(self, root: Sample, levels: Levels) -> float:
        dispersion = fsum(e.weight * e.y**2 for e in root) / self.weight(root)
        hessians = [self.weight(rows) for rows in levels.values()]
        return self.penalty.category_penalty * noise_gain(hessians, dispersion)

    def magnitude(self, sample: Sample) -> float:
        """Σ w·|g|."""
        return fsum(abs(e.weight * e.y) for e in sample)

    def scale(self, sample: Sample) -> float:
        """The score that the node would have if all its gradients had one sign."""
        return structure_score(self.magnitude(sample), self.weight(sample), self.penalty.reg_lambda)

    def is_pure(self, sample: Sample) -> bool:
        return False

    def allows(self, child: Sample) -> bool:
        return at_least(self.weight(child), self.penalty.min_child_weight)

    def orders(self, sample: Sample, levels: Levels) -> list[list[int]]:
        """By the smoothed leaf weight of each level."""
        ridge = self.penalty.reg_lambda + self.penalty.category_smoothing
        keys = {
            level: leaf_weight(self.gradient(rows), self.weight(rows), ridge)
            for level, rows in levels.items()
        }
        scale = max(self.magnitude(rows) / (self.weight(rows) + ridge) for rows in levels.values())
        return [ascending(keys, scale)]


class Isolation(Criterion):
    """No targets: every split is as good as any other, and rows are parted until each is alone."""

    def value(self, sample: Sample) -> tuple[float, ...]:
        return (0.0,)

    def cost(self, sample: Sample) -> float:
        return 0.0

    def is_pure(self, sample: Sample) -> bool:
        return False


def criterion_of(rules: Rules) -> Criterion:
    """The criterion that the rules name."""
    return {
        "gini": Classes(gini, rules.n_classes),
        "entropy": Classes(entropy, rules.n_classes),
        "misclassification": Classes(misclassification_rate, rules.n_classes),
        "squared_error": SquaredError(),
        "absolute_error": AbsoluteError(),
        "poisson": Poisson(),
        "newton": Newton(rules.penalty),
        "isolation": Isolation(),
    }[rules.criterion]
