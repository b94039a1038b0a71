"""The isolation forest."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import OutlierMixin

from plumbtree_accel.arrays import Floats, Indices, Matrix
from plumbtree_accel.tree import Tree
from plumbtree_reference.isolation import isolation_rules
from plumbtree_reference.rules import Sampling
from plumbtree_reference.ties import TIE

from .allowed import SHARE, integer, one_of
from .averaging import Sampled, sample_size
from .base import Job, with_parameters
from .growth import count_of
from .parameters import MEMBER_FEATURES, Parameter
from .progress import progress
from .record import Plan, Record

AUTO_SAMPLES = 256


@with_parameters
class IsolationForest(OutlierMixin, Sampled):  # type: ignore[misc]
    """Outliers as the rows that random cuts isolate in few steps (Liu, Ting and Zhou)."""

    bootstrap: bool = False
    max_features: int | float = 1.0
    contamination: float | str = "auto"
    max_samples: int | float | str = "auto"
    n_estimators: int = 100

    _own_parameters: ClassVar[dict[str, Parameter]] = {
        "max_features": MEMBER_FEATURES,
        "max_samples": Parameter(
            one_of("auto") | integer(1) | SHARE,
            "The number or share of rows for each tree, up to all of them. 'auto' is 256.",
        ),
    }

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Grow the trees on a table, with text and gaps as they are. y is ignored."""
        return self._fit(X, None, sample_weight)

    def score_samples(self, X: Any) -> Floats:
        """The anomaly score with its sign turned: near −1 for an outlier, above −½ for most."""
        return self._scores(self._encode(X))

    def decision_function(self, X: Any) -> Floats:
        """`score_samples` less `offset_`: negative for an outlier."""
        leads = self.score_samples(X) - self.offset_
        # Rows that are all alike score ½, and rounding must not make outliers of them.
        return np.where(np.abs(leads) <= TIE * abs(self.offset_), 0.0, leads)

    def predict(self, X: Any) -> Indices:
        """−1 for an outlier, and 1 for any other row."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def _scores(self, matrix: Matrix) -> Floats:
        lengths = self._total(matrix)[:, 0] / len(self)
        return -self._engine.anomaly_scores(lengths, self.max_samples_)

    def _learn(self, job: Job) -> Record:
        data, members, seed = job.data, job.members(self.n_estimators), job.preparation.seed
        wanted = AUTO_SAMPLES if self.max_samples == "auto" else self.max_samples
        size = min(count_of(wanted, data.n_rows), data.n_rows)
        if job.earlier and size != self.max_samples_:
            raise ValueError(
                f"A warm start must keep max_samples at {self.max_samples_} rows, not {size}: "
                "path lengths on samples of different sizes do not compare."
            )
        self.max_samples_: int = size
        width = sample_size(self.max_features, data.schema.n_features, False, "max_features")
        # Random cuts take no notice of weights, so these can only count as the chances of a draw.
        bootstrap = bool(self.bootstrap or np.ptp(data.weights))
        sampling = Sampling(n_rows=size, bootstrap=bootstrap, n_features=width)
        table = data.X, data.schema.n_levels, data.weights
        # One call is the fastest; a progress bar needs one for each tree.
        parts = [range(i, i + 1) for i in members] if self.verbose else [members]
        trees: list[Tree] = []
        for part in progress(parts, len(parts), self.verbose, "tree"):
            trees += self._engine.isolation_forest(*table, sampling, seed, part, self._threads)
        plan = Plan(rules=isolation_rules(size), sampling=sampling)
        self.record_ = self._extended(job, plan, trees)
        self.offset_ = -0.5
        if not isinstance(self.contamination, str):
            self.offset_ = float(np.quantile(self._scores(data.X), self.contamination))
        return self.record_
