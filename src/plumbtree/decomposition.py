"""Any estimator's error, taken apart into bias and variance."""

from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.utils import _safe_indexing
from sklearn.utils.parallel import Parallel, delayed

from plumbtree_accel.arrays import Floats
from plumbtree_reference.bagging import member_key
from plumbtree_reference.rules import Sampling

from .engines import engine_named
from .estimators.allowed import ESTIMATOR, NONE, Allowed, integer, one_of
from .estimators.learners import seeds_for
from .estimators.parameters import PARAMETERS
from .estimators.preparation import seed_of
from .estimators.voting import one_hot
from .inputs.sources import source_of
from .inputs.targets import known_labels, read_labels, read_numbers

SUPERVISED = Allowed(
    "a classifier or a regressor",
    lambda x: ESTIMATOR.admits(x) and (is_classifier(x) or is_regressor(x)),
)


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
    SUPERVISED.require(estimator, "estimator")
    integer(2).require(n_rounds, "n_rounds")
    for name, value in ("random_state", random_state), ("n_jobs", n_jobs), ("engine", engine):
        PARAMETERS[name].allowed.require(value, name)
    classifies = is_classifier(estimator)
    (NONE | (one_of("0-1", "squared") if classifies else one_of("squared"))).require(loss, "loss")
    by_class, draws = classifies and loss != "squared", engine_named(engine)
    if classifies and not by_class and not hasattr(estimator, "predict_proba"):
        raise ValueError(f"loss='squared' needs predict_proba, which {estimator!r} does not have.")
    n_rows = source_of(X).n_rows
    X = X.tocsr() if sparse.issparse(X) else X  # Not every format can give up rows.
    classes = read_labels(y, n_rows, None)[0] if classifies else None
    if not classifies:
        read_numbers(y, n_rows, None)
    try:
        classes, truth = _truth(y_test, source_of(X_test).n_rows, classes)
    except ValueError as error:
        raise ValueError(f"In the test set (X_test, y_test): {error}") from None
    n_tests = len(truth)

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


def _truth(y_test: Any, n_tests: int, classes: Any) -> tuple[Any, Floats]:
    """The classes of both sets, if any, and the right answers in the form of `_outputs`."""
    if classes is None:
        return None, read_numbers(y_test, n_tests, None)[:, np.newaxis]
    tested = read_labels(y_test, n_tests, None)[0]
    if isinstance(tested[0], str) != isinstance(classes[0], str):
        raise ValueError("Its classes must be text if those of y are, and numbers if not.")
    classes = np.union1d(classes, tested)
    labels = known_labels(y_test, n_tests, None, classes).astype(np.intp)
    return classes, one_hot(labels, len(classes))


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
