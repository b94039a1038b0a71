"""Any estimator's error, taken apart into bias and variance."""

from typing import Any, Literal, NamedTuple

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.utils import _safe_indexing
from sklearn.utils.parallel import Parallel, delayed

from plumbtree_accel.arrays import Floats
from plumbtree_reference.bagging import member_key
from plumbtree_reference.rules import Sampling

from .engines import engine_named
from .estimators.learners import seeds_for
from .estimators.preparation import seed_of
from .estimators.voting import one_hot
from .inputs.sources import source_of
from .inputs.targets import known_labels, read_labels, read_numbers


class BiasVariance(NamedTuple):
    """Means over the test rows. One y for each row cannot tell noise from bias, so `bias` has both.

    Under squared loss, `bias` is the squared bias and error = bias + variance. Under 0-1 loss,
    `bias` is the error of the commonest prediction and `variance` is the chance of another one;
    they do not add up, since straying from a wrong class can mend it.
    """

    error: float
    bias: float
    variance: float


def bias_variance(
    estimator: Any,
    X: Any,
    y: Any,
    X_test: Any,
    y_test: Any,
    *,
    loss: Literal["squared", "0-1"] | None = None,
    n_rounds: int = 50,
    random_state: Any = None,
    n_jobs: int | None = None,
    engine: str = "accel",
) -> BiasVariance:
    """Fit clones of an estimator on `n_rounds` bootstraps, and compare them on a test set.

    `loss` defaults to "0-1" for a classifier and "squared" for a regressor. A classifier's squared
    loss is that of its probabilities, summed over the classes. Each clone gets a seed of its own,
    so the variance includes the estimator's own draws. `n_jobs` is joblib's.
    """
    classifies = is_classifier(estimator)
    allowed = ("0-1", "squared") if classifies else ("squared",)
    if loss is not None and loss not in allowed:
        raise ValueError(f"loss must be one of {allowed} for this estimator. Got {loss!r} instead.")
    if n_rounds < 2:
        raise ValueError(f"n_rounds must be at least 2. Got {n_rounds!r} instead.")
    by_class, draws = classifies and loss != "squared", engine_named(engine)
    n_rows, n_tests = source_of(X).n_rows, source_of(X_test).n_rows
    if classifies:
        classes = np.union1d(read_labels(y, n_rows, None)[0], read_labels(y_test, n_tests, None)[0])
        truth = one_hot(known_labels(y_test, n_tests, None, classes).astype(np.intp), len(classes))
    else:
        classes, truth = None, read_numbers(y_test, n_tests, None)[:, np.newaxis]
        read_numbers(y, n_rows, None)

    def bootstrap(key: int) -> tuple[Any, Any, Any]:
        counts = draws.draw_rows(np.ones(n_rows), Sampling(bootstrap=True), key)
        rows = np.repeat(np.arange(n_rows), counts.astype(np.intp))
        seeded = clone(estimator).set_params(**seeds_for(estimator, key))
        return seeded, _safe_indexing(X, rows), _safe_indexing(y, rows)

    seed = seed_of(random_state)
    fits = Parallel(n_jobs, return_as="generator")(
        delayed(_outputs)(*bootstrap(member_key(seed, index)), X_test, classes, by_class)
        for index in range(n_rounds)
    )
    # Welford's running mean and spread, so that no round's predictions are kept.
    mean, spread = np.zeros_like(truth), np.zeros_like(truth)
    for count, outputs in enumerate(fits, start=1):
        step = outputs - mean
        mean += step / count
        spread += step * (outputs - mean)
    if by_class:
        main = one_hot(draws.winners(mean), truth.shape[1])
        pairs = (mean, truth), (main, truth), (mean, main)
        return BiasVariance(*(1 - float((a * b).sum()) / n_tests for a, b in pairs))
    bias = float(((mean - truth) ** 2).sum()) / n_tests
    variance = float(spread.sum()) / (n_rounds * n_tests)
    return BiasVariance(bias + variance, bias, variance)


def _outputs(estimator: Any, X: Any, y: Any, X_test: Any, classes: Any, by_class: bool) -> Floats:
    """One clone's answers: its number, a 1 for its class, or its probabilities."""
    estimator.fit(X, y)
    if classes is None:
        return np.asarray(estimator.predict(X_test), dtype=np.float64).reshape(-1, 1)
    if by_class:
        return one_hot(np.searchsorted(classes, estimator.predict(X_test)), len(classes))
    probabilities = estimator.predict_proba(X_test)
    outputs = np.zeros((len(probabilities), len(classes)))
    outputs[:, np.searchsorted(classes, estimator.classes_)] = probabilities
    return outputs
