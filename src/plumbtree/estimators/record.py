"""`model.record_`: the trees of any fitted model, and the settings that made each."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal
from weakref import WeakKeyDictionary

from plumbtree_accel.arrays import Floats, Indices
from plumbtree_accel.tree import Tree
from plumbtree_reference.boosting import Boosting
from plumbtree_reference.rules import Rules, Sampling

if TYPE_CHECKING:
    from .learners import Learner


@dataclass(frozen=True, kw_only=True)
class Preparation:
    """What happens to the caller's rows between encoding and growing."""

    seed: int
    class_weight: tuple[float, ...] | Literal["balanced"] | None = None
    validation_fraction: float | None = None
    """The share of the rows that was split off, if any was."""


@dataclass(frozen=True, eq=False)
class Population:
    """The rows that bags were drawn from, so that any bag can be drawn again."""

    n_rows: int
    rows: Indices | None
    """Their positions in the caller's table; None if no row was left out."""
    weights: Floats | None
    """None if all are 1."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Plan:
    """How a member was grown. Member t draws under `bagging.member_key(seed, t)`."""

    rules: Rules | None = None
    """None for a member that is an estimator of its own."""
    sampling: Sampling | None = None
    boosting: Boosting | None = None
    max_bins: int | None = None
    ccp_alpha: float = 0.0
    pruning: Literal["pre", "post"] | None = None
    population: Population | None = None

    @property
    def spreads(self) -> bool:
        """Whether a row's answer may blend several leaves, or come from no tree of ours."""
        return self.rules is None or self.rules.algorithm != "cart"


@dataclass(frozen=True, kw_only=True, eq=False)
class Record:
    """A model answers with  start + Σ_t scale_t · vote(member t),  then a link of its own."""

    preparation: Preparation
    plans: tuple[Plan, ...]
    """One for each member. They differ only if settings changed between warm starts."""
    trees: tuple[Tree, ...] = ()
    learners: tuple["Learner", ...] = ()
    """The members, in place of `trees`, where they are estimators of their own."""
    scales: tuple[float, ...] | None = None
    """AdaBoost's votes or boosting's learning rates. None is 1 for each."""
    vote: Literal["soft", "hard", "real"] = "soft"
    """A member's own output, a 1 for its best class, or SAMME.R's `real_votes`."""
    n_groups: int = 1
    """The trees in a boosting round. Tree t adds to score t mod `n_groups`."""
    start: "Floats | Learner | None" = None
    """Boosting's F_0, or the estimator that gives it."""

    @property
    def seed(self) -> int:
        """The integer that `random_state` came to."""
        return self.preparation.seed

    @property
    def plan(self) -> Plan:
        """The plan of the last member."""
        return self.plans[-1]

    def derived[Derived](self, key: Hashable, make: Callable[[], Derived]) -> Derived:
        """What `make` returns, kept while the record lives but never pickled with it."""
        kept = _DERIVED.setdefault(self, {})
        if key not in kept:
            kept[key] = make()
        value: Derived = kept[key]
        return value


_DERIVED: WeakKeyDictionary[Record, dict[Hashable, Any]] = WeakKeyDictionary()
