"""Finds a categorical feature's best subset, by putting its levels in order and sweeping them."""

from libc.math cimport M_2_PI, fabs, sqrt
from libc.stdint cimport int32_t, uint32_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy

from plumbtree_reference import cart, ties

from .buckets cimport Buckets
from .core cimport ENTROPY, GINI, MISCLASSIFICATION, NEWTON, Bucket, Column
from .sample cimport Sample
from .search cimport Level, Limits, Offer, Workspace, pick

cdef double TIE = ties.TIE
cdef uint32_t FEW_LEVELS = cart.FEW_LEVELS

cdef enum:
    BY_MEAN = -1
    MOST_INSERTED = 128  # Up to here, insertion beats qsort's calls.


cdef void offer_subset(
    Workspace* work, const Sample* sample, const Column* column, const Limits* limits, double rival,
    Offer* offer,
) noexcept nogil:
    """From buckets that are filled already, one label to a bucket."""
    cdef Level* levels = work.levels
    cdef int i, n_levels = group(work)
    work.sweep.reg_lambda += limits.category_smoothing
    if limits.level_charge and not limits.one_vs_rest:
        work.sweep.charge = limits.level_charge * (effective_levels(work, n_levels) - 1)
    elif column.n_codes > FEW_LEVELS and not limits.one_vs_rest:
        work.sweep.charge = limits.category_penalty * noise_share(n_levels, sample.n) * sample.cost
    if limits.one_vs_rest:
        for i in range(n_levels):
            levels[0], levels[i] = levels[i], levels[0]
            try_order(work, sample, n_levels, True, rival, offer)
    elif sample.criterion in (GINI, ENTROPY, MISCLASSIFICATION):
        for i in range(sample.n_labels == 2, sample.n_labels):
            put_in_order(work, sample, n_levels, sample.labels_by_class[i])
            try_order(work, sample, n_levels, False, rival, offer)
    else:
        put_in_order(work, sample, n_levels, BY_MEAN)
        try_order(work, sample, n_levels, False, rival, offer)
    work.sweep.charge = 0


cdef inline double noise_share(int n_levels, int n_rows) noexcept nogil:
    cdef double s = (n_levels - 1.0) / (n_rows - 1)
    return s * (M_2_PI + (1 - M_2_PI) * s)


cdef double effective_levels(const Workspace* work, int n) noexcept nogil:
    """(Σ √H)² / Σ H over the levels."""
    cdef double weight, roots = 0, total = 0
    cdef int i, at
    for i in range(n):
        weight = 0
        for at in range(work.levels[i].first, work.levels[i].last + 1):
            weight += work.spare_sums[at].weight
        roots += sqrt(fabs(weight))
        total += fabs(weight)
    return roots * roots / total if total else 1


cdef int group(Workspace* work) noexcept nogil:
    """List the levels that have rows, and set their buckets aside."""
    cdef const Buckets* buckets = &work.buckets
    cdef int i, n_levels = 0
    for i in range(buckets.n_present):
        if i == 0 or buckets.codes[i] != buckets.codes[i - 1]:
            work.levels[n_levels] = Level(0, buckets.codes[i], i, i)
            n_levels += 1
        work.levels[n_levels - 1].last = i
    memcpy(work.spare_sums, buckets.sums, buckets.n_present * sizeof(Bucket))
    memcpy(work.spare_labels, buckets.labels, buckets.n_present * sizeof(int32_t))
    return n_levels


cdef void put_in_order(Workspace* work, const Sample* sample, int n, int label) noexcept nogil:
    """By one label's share, or by the mean. A run of tied levels is in the order of their codes."""
    cdef Level* levels = work.levels
    cdef const Bucket* sums = work.spare_sums
    cdef double weight, sum, magnitude, scale = 0
    cdef int i, at, first = 0
    for i in range(n):
        weight, sum, magnitude = work.sweep.reg_lambda, 0, 0
        for at in range(levels[i].first, levels[i].last + 1):
            weight += sums[at].weight
            magnitude += sums[at].magnitude
            if label == BY_MEAN:
                sum += sums[at].sum
            elif work.spare_labels[at] == label:
                sum += sums[at].weight
        levels[i].key = sum / weight
        scale = max(scale, magnitude / weight)
    sort_levels(levels, n)

    cdef double tolerance = TIE * (scale if sample.criterion == NEWTON else sample.spread)
    for i in range(1, n + 1):
        if i == n or levels[i].key - levels[i - 1].key > tolerance:
            if i - first > 1:
                for at in range(first, i):
                    levels[at].key = levels[at].code
                sort_levels(levels + first, i - first)
            first = i


cdef void sort_levels(Level* levels, int n) noexcept nogil:
    cdef Level level
    cdef int i, at
    if n > MOST_INSERTED:
        qsort(levels, n, sizeof(Level), by_key)
        return
    for i in range(1, n):
        level, at = levels[i], i
        while at > 0 and levels[at - 1].key > level.key:
            levels[at] = levels[at - 1]
            at -= 1
        levels[at] = level


cdef int by_key(const void* a, const void* b) noexcept nogil:
    return ((<Level*>a).key > (<Level*>b).key) - ((<Level*>a).key < (<Level*>b).key)


cdef void try_order(
    Workspace* work, const Sample* sample, int n, bint first_alone, double rival, Offer* offer
) noexcept nogil:
    """Lay the buckets out in the levels' order, with places for codes, and sweep them."""
    cdef Buckets* buckets = &work.buckets
    cdef int i, at, m = 0
    for i in range(n):
        for at in range(work.levels[i].first, work.levels[i].last + 1):
            buckets.sums[m], buckets.labels[m] = work.spare_sums[at], work.spare_labels[at]
            buckets.codes[m] = <uint32_t>(min(i, 1) if first_alone else i)
            m += 1
    at = pick(work, sample, rival, offer)
    if at >= 0:
        offer.n_levels, offer.n_left = n, n if offer.parts_gaps else buckets.codes[at] + 1
        for i in range(n):
            offer.levels[i] = work.levels[i].code
