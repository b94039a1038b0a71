"""Scores the boundary after each bucket. One sweep serves every learner and every fill.

Each side is summed from its own end. The total less the left side would be quicker, but it would
lose a light right side to rounding, and AdaBoost's weights span a hundred powers of ten.
"""

from libc.math cimport INFINITY, log
from libc.string cimport memset

from .buckets cimport Buckets
from .core cimport (
    ABSOLUTE_ERROR, ENTROPY, GINI, LEFT, MISCLASSIFICATION, NEWTON, POISSON, RIGHT, SQUARED_ERROR,
    Bucket, Pair,
)
from .memory cimport Arena
from .sample cimport Sample, entropy_cost, half_deviance
from .vectors cimport Lanes, Vectorised, across, if_at_least, lane, lanes, lanes_at, magnitudes

cdef double[2] SIGNS = [1, -1]  # Looked up, or the compiler would branch.


cdef int equip_sweep(Sweep* sweep, Arena arena, Py_ssize_t capacity, int n_classes) except -1:
    # Arrays a whole number of pages apart would fight for the same places in the cache.
    cdef Py_ssize_t apart = (capacity | 511) + 57
    cdef double* at = <double*>arena.take(9 * apart, sizeof(double))
    sweep.left = Side(at, at + apart, at + 2 * apart)
    sweep.right = Side(at + 3 * apart, at + 4 * apart, at + 5 * apart)
    sweep.left_count, sweep.charge = at + 6 * apart, 0
    sweep.gains[0], sweep.gains[1] = at + 7 * apart, at + 8 * apart
    sweep.label_sizes = <double*>arena.take(8 * n_classes + 8, sizeof(double))
    sweep.label_terms = <double*>arena.take(n_classes, sizeof(double))
    sweep.fenwick = <Pair*>arena.take(capacity + 1, sizeof(Pair))
    return 0


cdef double score(
    Sweep* sweep, const Buckets* buckets, const Sample* sample, int gap_side
) noexcept nogil:
    """Write `sweep.gains[gap_side]`, and return the highest."""
    cdef double best
    score_boundaries(sweep, buckets, sample, gap_side, &best)
    return best


cdef Vectorised score_boundaries(
    Sweep* sweep, const Buckets* buckets, const Sample* sample, int gap_side, double* best
) noexcept nogil:
    accumulate(sweep, buckets, gap_side)
    if sample.criterion in (GINI, ENTROPY, MISCLASSIFICATION, ABSOLUTE_ERROR):
        accumulate_terms(sweep, buckets, sample, sweep.left.term, 1, gap_side == LEFT)
        accumulate_terms(sweep, buckets, sample, sweep.right.term, -1, gap_side != LEFT)
    score_accumulated(sweep, sample, buckets.n_present, sweep.gains[gap_side], best)


cdef void score_sides(Sweep* sweep, const Sample* sample, int n) noexcept nogil:
    """Write `gains[RIGHT]` for n splits whose sides the caller has entered."""
    cdef double best
    score_accumulated(sweep, sample, n, sweep.gains[<int>RIGHT], &best)


cdef Vectorised score_accumulated(
    Sweep* sweep, const Sample* sample, Py_ssize_t n, double* gains, double* best
) noexcept nogil:
    if sample.criterion not in (GINI, SQUARED_ERROR, NEWTON):
        score_one_by_one(sweep, sample, n, gains)
    best[0] = score_in_fours(sweep, sample, n, gains)


cdef inline void accumulate(Sweep* sweep, const Buckets* buckets, int gap_side) noexcept nogil:
    cdef const Bucket* sums = buckets.sums
    cdef const unsigned int* codes = buckets.codes
    cdef Side left = sweep.left, right = sweep.right
    cdef double* left_count = sweep.left_count
    cdef Py_ssize_t i, back, n = buckets.n_present
    cdef Lanes ahead = lanes(0, 0, 0, 0), behind = lanes(0, 0, 0, 0)
    for i in range(n, buckets.n):
        behind += lanes_at(sums + i)
    if gap_side == LEFT:
        ahead, behind = behind, ahead
    sweep.count = lane(behind, 2)
    for i in range(n):
        back = n - 1 - i
        right.weight[back], right.sum[back] = lane(behind, 0), lane(behind, 1)
        behind += lanes_at(sums + back)
        ahead += lanes_at(sums + i)
        left.weight[i], left.sum[i] = lane(ahead, 0), lane(ahead, 1)
        left_count[i] = lane(ahead, 2) * SIGNS[codes[i] == codes[i + 1]]
    left_count[n - 1] = lane(ahead, 2)
    sweep.count += lane(ahead, 2)
    # The last vector overhangs the buckets.
    for i in range(n, n + 3):
        left_count[i] = -1
        left.weight[i] = right.weight[i] = left.sum[i] = right.sum[i] = 1


cdef inline double score_in_fours(
    Sweep* sweep, const Sample* sample, Py_ssize_t n, double* gains
) noexcept nogil:
    """The criteria that are plain arithmetic, and for all criteria the limits on children."""
    cdef Lanes zero = lanes(0, 0, 0, 0), ones = lanes(1, 1, 1, 1), none = ones * -INFINITY
    cdef Lanes least_count = ones * sweep.least_count, least_weight = ones * sweep.least_weight
    cdef Lanes reg_lambda = ones * sweep.reg_lambda, reg_alpha = ones * sweep.reg_alpha
    cdef Lanes count = ones * sweep.count, best = none, parent = ones * sample.cost
    cdef Lanes left_weight, right_weight, left, right, gain, left_count, a, b
    # Weights are taken relative to the node's, so that their products cannot underflow.
    cdef double unit = 1 / (sample.weight + sweep.reg_lambda)
    cdef Lanes units = ones * unit, factor = ones * (sample.factor * unit)
    cdef Side left_side = sweep.left, right_side = sweep.right
    cdef const double* left_counts = sweep.left_count
    cdef int criterion = sample.criterion
    cdef Py_ssize_t i
    if criterion == SQUARED_ERROR:
        parent = ones * (-sample.sum * sample.sum * unit)
    parent -= ones * sweep.charge
    for i in range(0, n, 4):
        left_weight, right_weight = lanes_at(left_side.weight + i), lanes_at(right_side.weight + i)
        left, right = lanes_at(left_side.sum + i), lanes_at(right_side.sum + i)
        a, b = (left_weight + reg_lambda) * units, (right_weight + reg_lambda) * units
        if criterion == SQUARED_ERROR or criterion == NEWTON:
            # Σ T(S)² / (W + λ), over one denominator to save a division.
            left, right = magnitudes(left) - reg_alpha, magnitudes(right) - reg_alpha
            left = if_at_least(left, zero, left, zero)
            right = if_at_least(right, zero, right, zero)
            gain = parent + factor * ((left * left * b + right * right * a) / (a * b))
        elif criterion == GINI:
            # |D|·Gini = rest + (common · rest − Σ size²) / |D|
            gain = parent - (left + right)
            left = (left_weight - left) * left - lanes_at(left_side.term + i)
            right = (right_weight - right) * right - lanes_at(right_side.term + i)
            gain -= units * ((left * b + right * a) / (a * b))
        else:
            gain = lanes_at(gains + i)
        left_count = lanes_at(left_counts + i)
        gain = if_at_least(left_count, least_count, gain, none)
        gain = if_at_least(count - left_count, least_count, gain, none)
        gain = if_at_least(left_weight, least_weight, gain, none)
        gain = if_at_least(right_weight, least_weight, gain, none)
        (<Lanes*>(gains + i))[0] = gain
        best = if_at_least(gain, best, gain, best)
    return max(lane(best, 0), lane(best, 1), lane(best, 2), lane(best, 3))


cdef void score_one_by_one(
    Sweep* sweep, const Sample* sample, Py_ssize_t n, double* gains
) noexcept nogil:
    cdef double parent = (0 if sample.criterion == POISSON else sample.cost) - sweep.charge
    cdef Py_ssize_t i
    for i in range(n):
        if sweep.left_count[i] > 0 and sweep.right.weight[i] > 0:
            gains[i] = parent - cost(&sweep.left, i, sample) - cost(&sweep.right, i, sample)
        else:
            gains[i] = -INFINITY


cdef inline double cost(const Side* side, Py_ssize_t i, const Sample* sample) noexcept nogil:
    cdef double weight = side.weight[i], sum = side.sum[i]
    if sample.criterion == ENTROPY:
        return entropy_cost(weight, sum, side.term[i])
    if sample.criterion == MISCLASSIFICATION:
        return min(sum, weight - side.term[i])
    if sample.criterion == ABSOLUTE_ERROR:
        return side.term[i]
    if sample.criterion == POISSON:
        # Counted from the parent's: a side saves the deviance of its mean from the node's.
        if not (sum > 0 or sample.least > 0):
            return INFINITY
        return -weight * half_deviance(sum / weight - sample.sum / sample.weight, sample.centre)
    return 0


cdef inline void accumulate_terms(
    Sweep* sweep, const Buckets* buckets, const Sample* sample, double* terms, int step, bint gaps
) noexcept nogil:
    """One side's `term` at each boundary: from the left if step is 1, from the right if −1."""
    cdef Py_ssize_t i, n = buckets.n_present
    cdef double term = 0
    if sample.criterion == ABSOLUTE_ERROR:
        memset(sweep.fenwick, 0, (sample.n + 1) * sizeof(Pair))
    else:
        memset(sweep.label_sizes, 0, (sample.n_labels + 4) * sizeof(double))
        if sample.criterion == ENTROPY:
            memset(sweep.label_terms, 0, sample.n_labels * sizeof(double))
    for i in range(n, buckets.n if gaps else n):
        term = with_bucket(sweep, buckets, sample, i, term)
    if step == 1:
        for i in range(n):
            term = terms[i] = with_bucket(sweep, buckets, sample, i, term)
    else:
        terms[n - 1] = term
        for i in range(n - 1, 0, -1):
            term = terms[i - 1] = with_bucket(sweep, buckets, sample, i, term)
    terms[n] = terms[n + 1] = terms[n + 2] = 0


cdef inline double with_bucket(
    Sweep* sweep, const Buckets* buckets, const Sample* sample, Py_ssize_t i, double term
) noexcept nogil:
    """A side's term once bucket i has joined it. Label 0 takes no part: its buckets' sums are 0."""
    cdef int label = buckets.labels[i], width = buckets.width
    if width:
        return sum_of_squares(sweep.label_sizes, buckets.sizes + label * width, width)
    if sample.criterion == ABSOLUTE_ERROR:
        return absolute_error(sweep.fenwick, sample, label, buckets.sums + i)
    cdef double old = sweep.label_sizes[label], size = old + buckets.sums[i].sum
    sweep.label_sizes[label] = size
    if sample.criterion == GINI:
        return term + buckets.sums[i].sum * (old + size)
    if sample.criterion == MISCLASSIFICATION:
        return max(term, size)
    if label == 0:
        return term
    old, sweep.label_terms[label] = sweep.label_terms[label], size * log(size)
    return (term - old) + sweep.label_terms[label]


cdef inline double sum_of_squares(double* sizes, const double* more, int width) noexcept nogil:
    cdef Lanes size, squares = lanes(0, 0, 0, 0)
    cdef Py_ssize_t k
    for k in range(0, width, 4):
        size = lanes_at(sizes + k) + lanes_at(more + k)
        (<Lanes*>(sizes + k))[0] = size
        squares += size * size
    return across(&squares)


cdef double absolute_error(
    Pair* fenwick, const Sample* sample, Py_ssize_t rank, const Bucket* row
) noexcept nogil:
    """Add a row to a Fenwick tree over the targets' ranks, and walk down it to the new median.

    Entry 0, which such a tree leaves free, holds the totals.
    """
    cdef Py_ssize_t n = sample.n, at = rank + 1, step = 1
    cdef Pair below = Pair(0, 0)
    fenwick[0] = Pair(fenwick[0].weight + row.weight, fenwick[0].sum + row.sum)
    while at <= n:
        fenwick[at] = Pair(fenwick[at].weight + row.weight, fenwick[at].sum + row.sum)
        at += at & -at
    while 2 * step < n:
        step *= 2
    at = 0
    while step:
        if at + step < n and below.weight + fenwick[at + step].weight < fenwick[0].weight / 2:
            at += step
            below = Pair(below.weight + fenwick[at].weight, below.sum + fenwick[at].sum)
        step >>= 1
    cdef Pair above = Pair(fenwick[0].weight - below.weight, fenwick[0].sum - below.sum)
    cdef double median = sample.ranked[at]
    return (median * below.weight - below.sum) + (above.sum - median * above.weight)
