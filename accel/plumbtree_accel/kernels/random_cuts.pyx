"""The random splitter: draws one split, and has it scored as a column of two codes."""

from libc.math cimport INFINITY, nextafter
from libc.stdint cimport int32_t, uint32_t, uint64_t

from plumbtree_reference.draws import Purpose

from .buckets cimport Buckets, count_sides, fill
from .core cimport ABSOLUTE_ERROR, LEFT, RIGHT, Column, count_at_most, has_classes
from .draws cimport key_for, uniform
from .sample cimport Sample
from .search cimport Level, Offer, Workspace, pick
from .sorting cimport FEW
from .vectors cimport Vectorised

cdef int CUT = Purpose.CUT
cdef int LEVELS = Purpose.LEVELS

cdef enum:
    CACHED_CODES = 512


cdef void offer_at_random(
    Workspace* work, const Sample* sample, const Column* column, int feature, uint64_t key,
    Offer* offer,
) noexcept nogil:
    """From codes that are gathered, and not all the same."""
    cdef Buckets* buckets = &work.buckets
    cdef uint64_t cut_key = key_for(key, CUT, feature)
    cdef bint has_gaps = buckets.has_gaps, one_value = buckets.lowest == buckets.highest
    cdef int missing = LEFT if has_gaps and not one_value and uniform(cut_key, 1) >= 0.5 else RIGHT
    cdef uint32_t cut = LEFT
    if column.categorical:
        draw_subset(work, sample, key_for(key, LEVELS, feature), uniform(cut_key, 0), missing, offer)
    else:
        offer.threshold, offer.lower = INFINITY, buckets.highest
        if not one_value:
            draw_threshold(buckets, sample.n, column.lows, uniform(cut_key, 0), offer)
        if has_gaps or not has_plain_sums(sample):
            code_by_side(buckets.row_codes, sample.n, offer.lower, buckets.gap, missing)
        else:
            cut = offer.lower
    buckets.lowest, buckets.highest, buckets.has_gaps = LEFT, RIGHT, False
    if has_plain_sums(sample):
        count_sides(buckets, sample, cut)
    else:
        fill(buckets, sample, True)
    pick(work, sample, -INFINITY, offer)
    offer.parts_gaps = one_value
    if has_gaps:
        offer.missing = missing


cdef inline double between(double lowest, double highest, double u) noexcept nogil:
    cdef double threshold = (1 - u) * lowest + u * highest
    return max(threshold, lowest) if threshold < highest else nextafter(highest, -INFINITY)


cdef inline bint has_plain_sums(const Sample* sample) noexcept nogil:
    return not (
        has_classes(sample.criterion) or sample.criterion == ABSOLUTE_ERROR or sample.fractions
    )


cdef void draw_threshold(
    const Buckets* buckets, int n, const double* values, double u, Offer* offer
) noexcept nogil:
    cdef uint32_t code, lowest = buckets.lowest, highest = buckets.highest, lower = lowest
    cdef double threshold = between(values[lowest], values[highest], u)
    cdef int i
    if highest - lowest < CACHED_CODES or n > FEW:
        lower += count_at_most(values + lowest, highest - lowest, threshold) - 1
    else:
        # A bisection would miss the cache step after step; these reads miss it all at once.
        for i in range(n):
            code = min(buckets.row_codes[i], highest)
            lower = max(lower, code & -<uint32_t>(values[code] <= threshold))
    offer.threshold, offer.lower = threshold, lower


cdef Vectorised code_by_side(
    uint32_t* codes, int n, uint32_t lower, uint32_t gap, uint32_t missing
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        codes[i] = missing if codes[i] == gap else <uint32_t>(codes[i] > lower)


cdef void draw_subset(
    Workspace* work, const Sample* sample, uint64_t key, double u, int missing, Offer* offer
) noexcept nogil:
    """Each level stands for a random number, so that a threshold draws a subset."""
    cdef Buckets* buckets = &work.buckets
    cdef uint32_t* codes = buckets.row_codes
    cdef double lowest = INFINITY, highest = -INFINITY
    cdef int i, n = 0, n_left = 0
    fill(buckets, sample, True)
    for i in range(buckets.n_present):
        if i == 0 or buckets.codes[i] != buckets.codes[i - 1]:
            work.levels[n] = Level(uniform(key, buckets.codes[i]), buckets.codes[i], 0, 0)
            lowest, highest = min(lowest, work.levels[n].key), max(highest, work.levels[n].key)
            n += 1
    cdef double threshold = between(lowest, highest, u) if n > 1 else INFINITY
    for i in range(n):
        if work.levels[i].key <= threshold:
            offer.levels[n_left] = <int32_t>work.levels[i].code
            n_left += 1
        else:
            offer.levels[n - 1 - (i - n_left)] = <int32_t>work.levels[i].code
    offer.n_levels, offer.n_left = n, n_left
    for i in range(sample.n):
        codes[i] = missing if codes[i] == buckets.gap else uniform(key, codes[i]) > threshold
