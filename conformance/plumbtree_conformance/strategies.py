"""Hard tables, and every setting that an engine takes, as Hypothesis strategies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf, nan
from typing import Any, Literal

import numpy as np
from hypothesis import strategies as st
from hypothesis.strategies import DrawFn, SearchStrategy

from plumbtree_accel.arrays import Floats
from plumbtree_reference import losses
from plumbtree_reference.boosting import Boosting
from plumbtree_reference.cart import FEW_LEVELS
from plumbtree_reference.rules import Algorithm, CriterionName, Penalty, Rules, Sampling

type Target = Literal["classes", "two classes", "numbers", "counts"]


@dataclass(frozen=True)
class Problem:
    """A training table in the form that engines take. `n_classes` is 0 for a numeric target."""

    X: Floats
    n_levels: dict[int, int]
    y: Floats
    weights: Floats
    n_classes: int = 0

    def take(self, rows: Any) -> Problem:
        """The problem on these rows, in this order."""
        return replace(self, X=self.X[rows], y=self.y[rows], weights=self.weights[rows])


def one_of[T](*values: T) -> SearchStrategy[T]:
    """One of the values. Failures shrink toward the first."""
    return st.sampled_from(values)


def mostly[T](default: T, *others: T) -> SearchStrategy[T]:
    """Usually the default: with many limits on at once, hardly any tree would grow."""
    return one_of(*[default] * (3 * len(others)), *others)


def column_of[T](cells: SearchStrategy[T], n: int) -> SearchStrategy[list[T]]:
    """n cells."""
    return st.lists(cells, min_size=n, max_size=n)


KEYS = st.integers(0, 2**64 - 1)
GRIDS = [
    (0.0, 1.0),
    (0.0, 1.0, 2.0, 3.0),
    tuple(step / 10 for step in range(-8, 12)),
    (0.0, -0.0, -inf, inf, 1.0, -1.7e308, 1e308, 1.7e308),
    (1.0, 1 + 2**-52, 1 + 2**-51, 5e-324, 1e-9, 1700000000.0, 1700000030.0),
    (3.0,),
]
WEIGHTS = [
    (1.0,),
    (1.0, 2.0, 3.0),
    (1.0, 0.0, 2.0),
    (0.1, 0.2, 0.3, 1 / 3, 2.5),
    (1.0, 2.0**-40, 3e-7, 7e5, 2.0**30),
]
NUMBERS = [
    (0.0, 1.0, 2.0, 5.0),
    tuple(step / 10 for step in range(-15, 25)),
    (0.0, 1e-9, 3e-9),
    (1e8, 1e8 + 1, 1e8 + 2, 1e8 + 7),
]
# Squares of targets, times weights, must stay within a double's range.
WILD_NUMBERS = st.floats(-1e60, 1e60).map(lambda y: y if abs(y) > 1e-60 else 0.0)


@st.composite
def problems(draw: DrawFn, target: Target, max_rows: int = 24, wild: bool = False) -> Problem:
    """A table of ties, duplicates, gaps, categories and infinities; or, if wild, of any floats."""
    n = draw(st.sampled_from(range(1, max_rows + 1)))
    columns: list[list[float]] = []
    n_levels = {}
    for feature in range(draw(st.integers(1, 4))):
        grid: Sequence[float] = draw(one_of(*GRIDS))
        if draw(mostly(False, True)):
            n_levels[feature] = draw(one_of(*range(1, 8), FEW_LEVELS, FEW_LEVELS + 1, 20))
            grid = range(n_levels[feature])
        cells = one_of(*grid, *[nan] * draw(mostly(0, 1, len(grid))))
        columns.append(
            draw(column_of(st.floats() if wild and feature not in n_levels else cells, n))
        )

    weight = st.floats(1e-12, 1e12) if wild else one_of(*draw(one_of(*WEIGHTS)))
    weights = np.array(draw(column_of(weight, n)))
    weights[0] = weights[0] or 1.0

    n_classes = {"classes": draw(st.integers(2, 5)), "two classes": 2}.get(target, 0)
    numbers = WILD_NUMBERS if wild else one_of(*draw(one_of(*NUMBERS)))
    y = np.array(draw(column_of(one_of(*range(n_classes)) if n_classes else numbers, n)), float)
    if target == "counts":
        y = np.abs(y)
        y[0] = y[0] or 1.0
    return Problem(np.array(columns, float).T.copy(), n_levels, y, weights, n_classes)


def with_every_class(problem: Problem) -> Problem:
    """The problem with one more row for each class that has no weight, as boosting needs."""
    lacking = sorted(set(range(problem.n_classes)) - set(problem.y[problem.weights > 0]))
    n = len(problem.y)
    longer = problem.take([*range(n), *[0] * len(lacking)])
    longer.y[n:] = lacking
    return longer


@st.composite
def queries(draw: DrawFn, problem: Problem) -> Floats:
    """The training rows, then mixes of their cells with gaps, unseen levels and new numbers."""
    columns = []
    for feature, seen in enumerate(problem.X.T.tolist()):
        new = (
            range(problem.n_levels[feature] + 1)
            if feature in problem.n_levels
            else (0.5, -inf, inf)
        )
        columns.append(draw(column_of(one_of(*seen, *new, nan), 6)))
    return np.vstack([problem.X, np.array(columns, float).T])


TARGETS: dict[CriterionName, Target] = {
    "gini": "classes",
    "entropy": "classes",
    "misclassification": "classes",
    "squared_error": "numbers",
    "absolute_error": "numbers",
    "poisson": "counts",
}
FAMILIES: list[tuple[Algorithm, CriterionName]] = [
    *(("cart", criterion) for criterion in TARGETS),
    ("id3", "entropy"),
    ("c45", "entropy"),
    ("c45_textbook", "entropy"),
]
PENALTIES = st.builds(
    Penalty,
    reg_lambda=one_of(0.0, 1.0, 0.3),
    reg_alpha=mostly(0.0, 0.1, 1.0),
    gamma=mostly(0.0, 0.05, 1.0),
    min_child_weight=mostly(0.0, 1e-3, 1.0),
    category_smoothing=one_of(0.0, 0.5, 10.0),
    category_penalty=one_of(0.0, 0.25, 1.5),
    max_step=mostly(inf, 0.5, 2.0),
)


def rules(algorithm: Algorithm, criterion: CriterionName, n_classes: int) -> SearchStrategy[Rules]:
    """Every field of `Rules` that the algorithm reads."""
    fields: dict[str, SearchStrategy[Any]] = {
        "max_features": mostly(None, 1, 2, 9),
        "max_depth": mostly(None, 1, 2, 3),
        "max_leaf_nodes": mostly(None, 2, 3, 5),
        "depth_wise": st.booleans(),
        "min_samples_split": mostly(2, 3, 6),
        "min_samples_leaf": mostly(1, 2, 3),
    }
    if criterion == "newton":
        fields["penalty"] = PENALTIES
    else:
        fields["penalty"] = st.builds(Penalty, category_penalty=one_of(0.0, 1.0, 0.3))
        fields["min_impurity_split"] = mostly(0.0, 0.25)
        fields["min_impurity_decrease"] = mostly(0.0, 0.01, 0.125)
    if algorithm == "cart":
        fields["splitter"] = mostly("best", "random")
        fields["categorical_split"] = one_of("subset", "one_vs_rest")
        fields["min_weight_fraction_leaf"] = mostly(0.0, 0.1, 0.25)
    elif algorithm != "id3":
        fields["confidence"] = one_of(None, 0.25, 0.05, 0.5)
        fields["subtree_raising"] = st.booleans()
    base = Rules(algorithm=algorithm, criterion=criterion, n_classes=n_classes or 2)
    return st.fixed_dictionaries(fields).map(lambda drawn: replace(base, **drawn))


@st.composite
def samplings(draw: DrawFn, problem: Problem) -> Sampling:
    """Every field of `Sampling`. No sample can be all rows of weight 0."""
    n, n_features = problem.X.shape
    bootstrap = draw(st.booleans())
    least, most = (1, 2 * n) if bootstrap else (int(np.sum(problem.weights == 0)) + 1, n)
    return Sampling(
        n_rows=draw(st.none() | st.sampled_from(range(most, least - 1, -1))),
        bootstrap=bootstrap,
        balance_classes=problem.n_classes > 0 and draw(st.booleans()),
        n_features=draw(st.none() | st.integers(1, n_features)),
        bootstrap_features=draw(st.booleans()),
    )


def bin_limits(drawn: Rules) -> SearchStrategy[int | None]:
    """`max_bins`, where the rules can use it."""
    usable = drawn.algorithm == "cart" and drawn.splitter == "best"
    return one_of(None, None, 2, 3, 5, 255) if usable else st.none()


SMOOTH = losses.Custom(
    lambda y, f: (1 + (y - f) ** 2) ** 0.5 + (y - f) ** 2 / 2,
    lambda y, f: (y - f) / (1 + (y - f) ** 2) ** 0.5 + (y - f),
)
LOSSES: dict[str, tuple[losses.Loss, Target]] = {
    "squared": (losses.SquaredError(), "numbers"),
    "absolute": (losses.AbsoluteError(), "numbers"),
    "quantile": (losses.Quantile(0.75), "numbers"),
    "huber": (losses.Huber(0.75), "numbers"),
    "poisson": (losses.Poisson(), "counts"),
    "binomial": (losses.BinomialDeviance(), "two classes"),
    "exponential": (losses.Exponential(), "two classes"),
    "multinomial": (losses.MultinomialDeviance(3), "classes"),
    "line search": (SMOOTH, "numbers"),
    "own hessian": (
        replace(SMOOTH, second_derivative=lambda y, f: (1 + (y - f) ** 2) ** -1.5 + 1),
        "numbers",
    ),
}


@st.composite
def boosting_plans(draw: DrawFn, name: str, criterion: CriterionName) -> tuple[Problem, Boosting]:
    """A problem for the named loss, and every field of `Boosting`."""
    loss, target = LOSSES[name]
    problem = with_every_class(draw(problems(target, max_rows=16)))
    if target == "classes":
        loss = losses.MultinomialDeviance(problem.n_classes)
    return problem, Boosting(
        loss=loss,
        rules=draw(rules("cart", criterion, 0)),
        sampling=draw(st.just(Sampling()) | samplings(problem)),
        learning_rate=draw(one_of(0.1, 0.5, 1.0)),
        ccp_alpha=draw(mostly(0.0, 0.01)),
        seed=draw(KEYS),
    )
