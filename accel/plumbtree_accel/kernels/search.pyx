"""Finds one feature's best threshold.

A `rival` is a gain that some other split has. An offer that cannot tie with it is left unfinished.
"""

from libc.math cimport INFINITY, NAN, fabs
from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.string cimport memcpy

from plumbtree_reference import ties

from .buckets cimport MOST_COUNTED, Buckets, count_sums, equip_buckets, fill, is_countable
from .core cimport (
    LEFT, NEWTON, RIGHT, SQUARED_ERROR, Bucket, Column, code_at, lowered, raw_at, tie_floor,
)
from .memory cimport Arena
from .sample cimport Sample
from .sorting cimport FEW, sort_codes
from .sweep cimport Sweep, equip_sweep, score
from .vectors cimport Vectorised

cdef double TIE = ties.TIE

cdef enum:
    MOST_COARSE = MOST_COUNTED // 2
    ROWS_IN_COARSE = 4
    HANDFUL = 8


cdef int equip_workspace(
    Workspace* work, Arena arena, Py_ssize_t capacity, int n_classes
) except -1:
    work.spare_sums = <Bucket*>arena.take(capacity, sizeof(Bucket))
    work.spare_codes = <uint32_t*>arena.take(capacity, sizeof(uint32_t))
    work.spare_labels = <int32_t*>arena.take(capacity, sizeof(int32_t))
    work.levels = <Level*>arena.take(capacity, sizeof(Level))
    work.bounds = <double*>arena.take(MOST_COUNTED, sizeof(double))
    work.promising = <uint8_t*>arena.take(MOST_COUNTED, sizeof(uint8_t))
    equip_buckets(&work.buckets, arena, capacity)
    return equip_sweep(&work.sweep, arena, capacity, n_classes)


cdef void begin_offer(Workspace* work, const Limits* limits, Offer* offer) noexcept nogil:
    offer.best = offer.bound = -INFINITY
    offer.threshold, offer.n_levels = NAN, 0
    work.buckets.counts_rows = limits.least_count > 1
    work.sweep.least_count, work.sweep.least_weight = limits.least_count, limits.least_weight
    work.sweep.reg_lambda, work.sweep.reg_alpha = limits.reg_lambda, limits.reg_alpha


cdef int pick(Workspace* work, const Sample* sample, double rival, Offer* offer) noexcept nogil:
    """Sweep the buckets. If a boundary beats the offer so far, enter it and return its number."""
    cdef Sweep* sweep = &work.sweep
    cdef const Buckets* buckets = &work.buckets
    cdef bint has_gaps = buckets.n > buckets.n_present
    cdef double best = score(sweep, buckets, sample, LEFT) if has_gaps else -INFINITY
    best = max(best, score(sweep, buckets, sample, RIGHT))
    cdef double floor = tie_floor(max(best, rival, offer.best), sample.scale, TIE)
    if best == -INFINITY or best < floor:
        return -1
    cdef bint earlier_one_ties = offer.best >= floor
    offer.best = max(offer.best, best)
    if earlier_one_ties:
        return -1

    cdef int i = 0
    while not (sweep.gains[<int>RIGHT][i] >= floor or has_gaps and sweep.gains[0][i] >= floor):
        i += 1
    offer.missing = RIGHT if sweep.gains[<int>RIGHT][i] >= floor else LEFT
    offer.gain = sweep.gains[offer.missing][i]
    offer.parts_gaps = i == buckets.n_present - 1
    if not has_gaps and sweep.left.weight[i] >= lowered(sweep.right.weight[i], TIE):
        offer.missing = LEFT
    return i


cdef void offer_threshold(
    Workspace* work, const Sample* sample, double rival, Offer* offer
) noexcept nogil:
    """From buckets that are filled already."""
    cdef int i = pick(work, sample, rival, offer)
    if i >= 0:
        offer.lower, offer.upper = work.buckets.codes[i], work.buckets.codes[i + 1]


cdef void offer_from_rows(
    Workspace* work, const Sample* sample, double rival, bint roughly, Offer* offer
) noexcept nogil:
    """From codes that are gathered. `roughly` allows an offer that has only a `bound`."""
    cdef bint has_bound = sample.criterion == SQUARED_ERROR or sample.criterion == NEWTON
    if not has_bound or sample.fractions or sample.n <= FEW or is_countable(&work.buckets, sample):
        fill(&work.buckets, sample, True)
        offer_threshold(work, sample, rival, offer)
    else:
        screen(work, sample, rival, roughly, offer)


cdef void screen(
    Workspace* work, const Sample* sample, double rival, bint roughly, Offer* offer
) noexcept nogil:
    """Count the rows into coarse buckets, and sort only those in which the best might lie.

    That is a few in a hundred, and the search stays exact: see docs/derivations/screening.md.
    """
    cdef Buckets* buckets = &work.buckets
    cdef uint32_t n_coarse = min(sample.n // ROWS_IN_COARSE, <int>MOST_COARSE)
    cdef double best = -INFINITY, bound = -INFINITY
    cdef int i, side, shift = 0
    while (buckets.highest - buckets.lowest) >> shift >= n_coarse:
        shift += 1
    count_sums(buckets, sample, shift)

    for i in range(buckets.n_present):
        work.bounds[i] = -INFINITY
    for side in range(LEFT if buckets.has_gaps else RIGHT, RIGHT + 1):
        best = max(best, score(&work.sweep, buckets, sample, side))
        raise_bounds(work, sample, side)
    for i in range(buckets.n_present):
        bound = max(bound, work.bounds[i])
    cdef double floor = promising_floor(max(best, rival), sample)
    if roughly:
        offer.best, offer.bound = best, bound
    elif bound >= floor:
        for i in range(buckets.n_present):
            work.promising[(buckets.codes[i] - buckets.lowest) >> shift] = work.bounds[i] >= floor
        work.promising[(buckets.gap - buckets.lowest) >> shift] = False
        refine(work, sample, shift)
        offer_threshold(work, sample, rival, offer)


cdef double highest_gain(Workspace* work, const Sample* sample) noexcept nogil:
    """No split gains more. For a handful of numbers, this is the best cut of the targets."""
    cdef Buckets* buckets = &work.buckets
    cdef const double* weights = sample.weights
    cdef const double* sums = sample.sums
    cdef int i, j, rank, n = sample.n
    cdef double targets[HANDFUL]
    if sample.criterion != SQUARED_ERROR or sample.factor != 1 or not 2 < n <= HANDFUL:
        return sample.cost
    for i in range(n):
        targets[i] = sums[i] / weights[i]
    for i in range(n):
        rank = 0
        for j in range(n):
            rank += (targets[j] < targets[i]) | (targets[j] == targets[i]) & (j < i)
        buckets.sums[rank], buckets.codes[rank] = Bucket(weights[i], sums[i], 1, 0), rank
    buckets.n = buckets.n_present = n
    work.sweep.least_count, work.sweep.least_weight = 1, 0
    work.sweep.reg_lambda = work.sweep.reg_alpha = 0
    return score(&work.sweep, buckets, sample, RIGHT)


cdef double promising_floor(double rival, const Sample* sample) noexcept nogil:
    """The least bound worth a closer look. Bounds are rounded too, hence twice the tolerance."""
    return tie_floor(rival, sample.scale, 2 * TIE)


cdef Vectorised raise_bounds(Workspace* work, const Sample* sample, int gap_side) noexcept nogil:
    """No threshold within a bucket gains more than if its sums all fell on the worse side."""
    cdef Sweep* sweep = &work.sweep
    cdef const Bucket* sums = work.buckets.sums
    cdef double* bounds = work.bounds
    # The left side before each bucket: the sweep's arrays have a spare place in front.
    cdef double* left_weight = sweep.left.weight - 1
    cdef double* left_sum = sweep.left.sum - 1
    cdef const double* right_weight = sweep.right.weight
    cdef const double* right_sum = sweep.right.sum
    cdef Py_ssize_t i, n = work.buckets.n_present
    cdef double left, right, half, slack, ridge = sweep.reg_lambda, reach = sample.reach
    cdef double factor = sample.factor, parent = sample.cost if sample.criterion == NEWTON else 0
    left_weight[0] = sums[n].weight if gap_side == LEFT else 0
    left_sum[0] = sums[n].sum if gap_side == LEFT else 0
    for i in range(n):
        # A side with no weight would give 0/0; the least double makes that ∞, which `reach` caps.
        half, slack = sums[i].sum / 2, sums[i].magnitude / 2 + 1e-300
        left, right = fabs(left_sum[i] + half) + slack, fabs(right_sum[i] + half) + slack
        left *= min(left / (left_weight[i] + ridge), reach)
        right *= min(right / (right_weight[i] + ridge), reach)
        bounds[i] = max(bounds[i], parent + factor * (left + right))


cdef void refine(Workspace* work, const Sample* sample, int shift) noexcept nogil:
    """Put a bucket for each row in place of each promising one, and merge the runs between."""
    cdef Buckets* buckets = &work.buckets
    cdef uint32_t* row_codes = buckets.row_codes
    cdef int32_t* positions = work.spare_labels
    cdef const uint8_t* promising = work.promising
    cdef const int32_t* order = buckets.sorter.order
    cdef uint32_t code, lowest = buckets.lowest
    cdef Py_ssize_t i, at, n_kept = 0, taken = 0, m = 0
    cdef bint merging = False
    cdef Bucket* last
    for i in range(sample.n):
        positions[n_kept] = i
        n_kept += promising[(row_codes[i] - lowest) >> shift]
    for i in range(n_kept):
        row_codes[i] = row_codes[positions[i]]
    sort_codes(&buckets.sorter, row_codes, n_kept, lowest, buckets.highest)

    memcpy(work.spare_sums, buckets.sums, buckets.n * sizeof(Bucket))
    memcpy(work.spare_codes, buckets.codes, buckets.n * sizeof(uint32_t))
    for i in range(buckets.n):
        code = work.spare_codes[i]
        if promising[(code - lowest) >> shift]:
            merging = False
            for _ in range(<int>work.spare_sums[i].count):
                at = positions[order[taken]]
                buckets.sums[m] = Bucket(sample.weights[at], sample.sums[at], 1, 0)
                buckets.codes[m] = row_codes[order[taken]]
                m, taken = m + 1, taken + 1
        elif merging and i < buckets.n_present:
            last = buckets.sums + m - 1
            last.weight += work.spare_sums[i].weight
            last.sum += work.spare_sums[i].sum
            last.count += work.spare_sums[i].count
        else:
            buckets.sums[m], buckets.codes[m] = work.spare_sums[i], code
            m, merging = m + 1, True
    buckets.n, buckets.n_present = m, m - buckets.has_gaps


cdef double threshold_between(
    const Column* column, const Sample* sample, uint32_t lower, uint32_t upper
) noexcept nogil:
    """The midpoint, or the lower value where that overflows or rounds up."""
    cdef double low = column.highs[lower] if column.highs else raw_value(column, sample, lower)
    cdef double high = column.lows[upper] if column.lows else raw_value(column, sample, upper)
    cdef double middle = (low + high) / 2
    return middle if low <= middle < high else low


cdef double raw_value(const Column* column, const Sample* sample, uint32_t code) noexcept nogil:
    """The value of a row at the node that has this code."""
    cdef const int32_t* row = sample.rows
    while code_at(column, row[0]) != code:
        row += 1
    return raw_at(column, row[0])
