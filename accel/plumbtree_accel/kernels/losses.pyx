"""The losses of boosting. Scores are outputs by rows, so that each output's are adjacent.

What decides the model rounds exactly as in the reference. What only reports on it uses NumPy.
"""

from libc.math cimport exp, fabs, log

import numpy as np

from plumbtree_reference import losses as reference

from ..averages import line_search, lower_quantile, mean, quantile, softmax
from .sums import exponentials, total

from .core cimport Pair, Total, add_to, rounded
from .crew cimport Crew, share
from .memory cimport address_of

cdef double LEAST_HESSIAN = reference.LEAST_HESSIAN
cdef double LARGEST_EXPONENT = reference.LARGEST_EXPONENT

cdef enum:
    ROWS_IN_PART = 2048


# Each array points at the first of n rows; outputs lie `stride` apart.
cdef struct Batch:
    const double* targets
    const double* scores
    Pair* derivatives  # (h, r)
    Py_ssize_t n
    Py_ssize_t stride


cdef struct Job:
    void* loss
    Batch batch
    const double* weights
    int n_outputs
    int n_parts


cdef class Loss:
    """A subclass gives `derive`, `losses` and `initial_scores`, and the rest where it differs."""

    # None for a Newton step; or else a method from a leaf's targets, scores and weights.
    leaf_value = None

    cdef void derive(self, Batch batch) noexcept nogil:
        pass

    def for_round(self, targets, scores, weights):
        return self

    def response(self, scores):
        return scores.copy()

    def derivatives(self, targets, scores, weights, out, Crew crew):
        """Write each output's (h, r) for each row to `out`, times the weights if any."""
        cdef Py_ssize_t n = len(targets)
        cdef Batch batch = Batch(
            <double*>address_of(targets), <double*>address_of(scores), <Pair*>address_of(out), n, n
        )
        cdef Job job = Job(
            <void*>self, batch, <double*>address_of(weights), len(scores), 1 + n // ROWS_IN_PART
        )
        with nogil:
            crew.run(derive_part, &job, job.n_parts)


cdef void derive_part(void* shared, int part, int worker) noexcept nogil:
    cdef Job* job = <Job*>shared
    cdef Py_ssize_t i, k, first = share(job.batch.n, part, job.n_parts)
    cdef Batch batch = job.batch
    cdef Pair* pairs
    batch.n = share(batch.n, part + 1, job.n_parts) - first
    batch.targets += first
    batch.scores += first
    batch.derivatives += first
    (<Loss>job.loss).derive(batch)
    if job.weights != NULL:
        for k in range(job.n_outputs):
            pairs = batch.derivatives + k * batch.stride
            for i in range(batch.n):
                pairs[i].weight *= job.weights[first + i]
                pairs[i].sum *= job.weights[first + i]


cdef inline Pair floored(double hessian, double residual) noexcept nogil:
    return Pair(max(hessian, LEAST_HESSIAN), residual)


def capped_exp(x):
    return exponentials(np.minimum(x, LARGEST_EXPONENT))


def log_odds(labels, weights):
    return log(total(weights[labels == 1]) / total(weights[labels == 0]))


def both_sigmoids(scores):
    small = np.exp(-np.abs(scores[0]))
    return np.where([scores[0] <= 0, scores[0] >= 0], 1, small) / (1 + small)


cdef class SquaredError(Loss):
    cdef void derive(self, Batch batch) noexcept nogil:
        for i in range(batch.n):
            batch.derivatives[i] = Pair(1, batch.targets[i] - batch.scores[i])

    def losses(self, targets, scores):
        return 0.5 * (targets - scores[0]) ** 2

    def initial_scores(self, targets, weights):
        return [mean(targets, weights)]


cdef class Quantile(Loss):
    """With a steepness of 2 at the median, this is the absolute error."""

    cdef double alpha, above, below

    def __init__(self, double alpha, double steepness=1):
        self.alpha, self.above, self.below = alpha, steepness * alpha, steepness * (alpha - 1)

    cdef void derive(self, Batch batch) noexcept nogil:
        for i in range(batch.n):
            batch.derivatives[i] = Pair(
                1, self.above if batch.targets[i] >= batch.scores[i] else self.below
            )

    def losses(self, targets, scores):
        return np.maximum(self.above * (targets - scores[0]), self.below * (targets - scores[0]))

    def initial_scores(self, targets, weights):
        return [quantile(targets, self.alpha, weights)]

    def leaf_value(self, targets, scores, weights):
        return lower_quantile(targets - scores, self.alpha, weights)


cdef class Huber(Loss):
    cdef double alpha, delta

    def __init__(self, double alpha, double delta):
        self.alpha, self.delta = alpha, delta

    cdef void derive(self, Batch batch) noexcept nogil:
        for i in range(batch.n):
            batch.derivatives[i] = Pair(
                1, max(-self.delta, min(batch.targets[i] - batch.scores[i], self.delta))
            )

    def losses(self, targets, scores):
        clipped = np.clip(targets - scores[0], -self.delta, self.delta)
        return clipped * (targets - scores[0] - clipped / 2)

    def initial_scores(self, targets, weights):
        return [quantile(targets, 0.5, weights)]

    def leaf_value(self, targets, scores, weights):
        median = lower_quantile(targets - scores, 0.5, weights)
        return median + mean(np.clip(targets - scores - median, -self.delta, self.delta), weights)

    def for_round(self, targets, scores, weights):
        return Huber(self.alpha, lower_quantile(np.abs(targets - scores[0]), self.alpha, weights))


cdef class Poisson(Loss):
    cdef void derive(self, Batch batch) noexcept nogil:
        cdef double expected
        for i in range(batch.n):
            expected = exp(min(batch.scores[i], LARGEST_EXPONENT))
            batch.derivatives[i] = floored(expected, batch.targets[i] - expected)

    def losses(self, targets, scores):
        return capped_exp(scores[0]) - targets * scores[0]

    def initial_scores(self, targets, weights):
        return [log(mean(targets, weights))]

    def leaf_value(self, targets, scores, weights):
        expected = np.maximum(capped_exp(scores), LEAST_HESSIAN)
        return max(log(total(weights * targets) / total(weights * expected)), -1.0)

    def response(self, scores):
        return capped_exp(scores)


cdef class BinomialDeviance(Loss):
    cdef void derive(self, Batch batch) noexcept nogil:
        cdef double sign, near, far
        cdef Pair* out = batch.derivatives
        # Two loops, so that the calls to exp do not keep the rest from being vectorised.
        for i in range(batch.n):
            out[i].sum = exp(-fabs(batch.scores[i]))
        for i in range(batch.n):
            sign = 2 * batch.targets[i] - 1
            near, far = 1 / (1 + out[i].sum), out[i].sum / (1 + out[i].sum)
            out[i] = floored(near * far, sign * (near if sign * batch.scores[i] <= 0 else far))

    def losses(self, targets, scores):
        margins = (2 * targets - 1) * scores[0]
        return np.log1p(np.exp(-np.abs(margins))) - np.minimum(margins, 0)

    def initial_scores(self, targets, weights):
        return [log_odds(targets, weights)]

    def response(self, scores):
        return both_sigmoids(scores)


cdef class Exponential(Loss):
    cdef void derive(self, Batch batch) noexcept nogil:
        cdef double sign, loss
        for i in range(batch.n):
            sign = 2 * batch.targets[i] - 1
            loss = exp(min(-sign * batch.scores[i], LARGEST_EXPONENT))
            batch.derivatives[i] = floored(loss, sign * loss)

    def losses(self, targets, scores):
        return capped_exp((1 - 2 * targets) * scores[0])

    def initial_scores(self, targets, weights):
        return [log_odds(targets, weights) / 2]

    def response(self, scores):
        return both_sigmoids(2 * scores)


cdef class MultinomialDeviance(Loss):
    cdef int n_classes

    def __init__(self, int n_classes):
        self.n_classes = n_classes

    cdef void derive(self, Batch batch) noexcept nogil:
        cdef double p, top, factor = self.n_classes / (self.n_classes - 1.0)
        cdef Py_ssize_t i, k, stride = batch.stride
        cdef Pair* out
        cdef Total terms
        for i in range(batch.n):
            out, top, terms = batch.derivatives + i, batch.scores[i], Total(0, 0)
            for k in range(self.n_classes):
                top = max(top, batch.scores[k * stride + i])
            for k in range(self.n_classes):
                out[k * stride].sum = exp(batch.scores[k * stride + i] - top)
                add_to(&terms, out[k * stride].sum)
            for k in range(self.n_classes):
                p = out[k * stride].sum / rounded(terms)
                out[k * stride] = floored(factor * (p * (1 - p)), (batch.targets[i] == k) - p)

    def losses(self, targets, scores):
        scores = scores - scores.max(axis=0)
        own = scores[targets.astype(np.intp), np.arange(len(targets))]
        return np.log(np.exp(scores).sum(axis=0)) - own

    def initial_scores(self, targets, weights):
        logs = np.array([log(total(weights[targets == k])) for k in range(self.n_classes)])
        return logs - mean(logs, np.ones(self.n_classes))

    def response(self, scores):
        return softmax(scores, axis=0)


class Custom(Loss):
    """A user's functions, called on whole arrays."""

    def __init__(self, functions):
        self.functions = functions
        if functions.second_derivative is None:
            self.leaf_value = self.best_step

    def derivatives(self, targets, scores, weights, out, crew):
        hessian = self.functions.second_derivative
        out[0, :, 0] = np.maximum(hessian(targets, scores[0]), LEAST_HESSIAN) if hessian else 1
        out[0, :, 1] = self.functions.negative_gradient(targets, scores[0])
        if not np.isfinite(out).all():
            raise ValueError("The loss gave a gradient or a Hessian that is not finite.")
        if weights is not None:
            out *= weights[:, np.newaxis]

    def losses(self, targets, scores):
        return self.functions.function(targets, scores[0])

    def best_step(self, targets, scores, weights):
        downhill = self.functions.negative_gradient
        return line_search(lambda step: total(weights * downhill(targets, scores + step)))

    def initial_scores(self, targets, weights):
        return [self.best_step(targets, np.zeros(len(targets)), weights)]


def twin_of(loss):
    """This engine's form of one of the reference's losses."""
    return {
        reference.SquaredError: SquaredError,
        reference.AbsoluteError: lambda: Quantile(0.5, steepness=2),
        reference.Quantile: lambda: Quantile(loss.alpha),
        reference.Huber: lambda: Huber(loss.alpha, loss.delta),
        reference.Poisson: Poisson,
        reference.BinomialDeviance: BinomialDeviance,
        reference.Exponential: Exponential,
        reference.MultinomialDeviance: lambda: MultinomialDeviance(loss.n_classes),
        reference.Custom: lambda: Custom(loss),
    }[type(loss)]()
