"""The random splitter. Each feature has one split to score, so four features share a vector."""

from libc.math cimport INFINITY, NAN, nextafter
from libc.stdint cimport int32_t, uint32_t, uint64_t

from plumbtree_reference import ties
from plumbtree_reference.draws import Purpose

from .buckets cimport Buckets, fill
from .core cimport ABSOLUTE_ERROR, GINI, LEFT, RIGHT, Column, count_at_most, has_classes, lowered
from .draws cimport key_for, uniform
from .sample cimport Sample
from .search cimport Level, Offer, Workspace, pick
from .sweep cimport Sweep, score_sides
from .vectors cimport Lanes, Vectorised, greater, if_at_least, lane, lanes, lesser

cdef double TIE = ties.TIE
cdef int CUT = Purpose.CUT
cdef int LEVELS = Purpose.LEVELS


# Up to four features at one node, each in a lane.
cdef struct Cuts:
    Lanes* values  # for each row; NaN at a gap
    const int32_t* features
    int n
    Lanes lowest
    Lanes highest
    Lanes n_present
    int constant  # a bit for each feature that has no split


cdef int offer_bare_at_random(
    Workspace* work, const Sample* sample, const Column* columns, const int32_t* features, int n,
    uint64_t key, Offer* offers,
) noexcept nogil:
    """The offers of up to four bare columns. Returns a bit for each that is constant."""
    cdef Cuts cuts
    cuts.values, cuts.features, cuts.n = <Lanes*>work.spare_sums, features, n
    read_and_cut(work, sample, columns, &cuts, key, offers)
    return cuts.constant


cdef Vectorised read_and_cut(
    Workspace* work, const Sample* sample, const Column* columns, Cuts* cuts, uint64_t key,
    Offer* offers,
) noexcept nogil:
    cdef const Column* first = columns + cuts.features[0]
    cdef const char* cells[4]
    cdef Lanes* values = cuts.values
    cdef const int32_t* rows = sample.rows
    cdef Py_ssize_t i, at, stride = first.raw_stride, n = sample.n
    for i in range(4):
        cells[i] = columns[cuts.features[min(i, cuts.n - 1)]].raw
    if first.raw_is_single:
        for i in range(n):
            at = stride * rows[i]
            values[i] = lanes(
                (<float*>(cells[0] + at))[0], (<float*>(cells[1] + at))[0],
                (<float*>(cells[2] + at))[0], (<float*>(cells[3] + at))[0],
            )
    else:
        for i in range(n):
            at = stride * rows[i]
            values[i] = lanes(
                (<double*>(cells[0] + at))[0], (<double*>(cells[1] + at))[0],
                (<double*>(cells[2] + at))[0], (<double*>(cells[3] + at))[0],
            )
    cut(work, sample, cuts, key, offers)


cdef void offer_coded_at_random(
    Workspace* work, const Sample* sample, const Column* column, int32_t feature, uint64_t key,
    Offer* offers,
) noexcept nogil:
    """A category's or a sparse column's offer, from codes that are gathered and not all alike."""
    cdef Offer* offer = offers + feature
    cdef uint64_t levels_key = key_for(key, LEVELS, feature)
    cdef int n_levels = list_levels(work, sample, levels_key) if column.categorical else 0
    cdef Cuts cuts
    cuts.values, cuts.features, cuts.n = <Lanes*>work.spare_sums, &feature, 1
    look_up_and_cut(work, sample, column, levels_key, &cuts, key, offers)
    if column.categorical:
        part_levels(work.levels, n_levels, offer)
    else:
        offer.lower = count_at_most(column.lows, column.n_codes, offer.threshold) - 1


cdef Vectorised look_up_and_cut(
    Workspace* work, const Sample* sample, const Column* column, uint64_t levels_key, Cuts* cuts,
    uint64_t key, Offer* offers,
) noexcept nogil:
    cdef uint32_t code
    cdef double x
    cdef Py_ssize_t i
    for i in range(sample.n):
        code, x = work.buckets.row_codes[i], NAN
        if code != work.buckets.gap:
            x = uniform(levels_key, code) if column.categorical else column.lows[code]
        cuts.values[i] = lanes(x, x, x, x)
    cut(work, sample, cuts, key, offers)


cdef int list_levels(Workspace* work, const Sample* sample, uint64_t key) noexcept nogil:
    """Each level stands for a random number, so that a threshold draws a subset."""
    cdef Buckets* buckets = &work.buckets
    cdef int i, n = 0
    fill(buckets, sample, True)
    for i in range(buckets.n_present):
        if i == 0 or buckets.codes[i] != buckets.codes[i - 1]:
            work.levels[n] = Level(uniform(key, buckets.codes[i]), buckets.codes[i], 0, 0)
            n += 1
    return n


cdef void part_levels(const Level* levels, int n, Offer* offer) noexcept nogil:
    cdef int i, n_left = 0
    for i in range(n):
        if levels[i].key <= offer.threshold:
            offer.levels[n_left] = <int32_t>levels[i].code
            n_left += 1
        else:
            offer.levels[n - 1 - (i - n_left)] = <int32_t>levels[i].code
    offer.n_levels, offer.n_left, offer.threshold = n, n_left, NAN


cdef inline void cut(
    Workspace* work, const Sample* sample, Cuts* cuts, uint64_t key, Offer* offers
) noexcept nogil:
    """Draw each feature's split from its values, and score it."""
    cdef Sweep* sweep = &work.sweep
    cdef double thresholds[4]
    cdef Offer* offer
    cdef int k, drawn
    find_ranges(cuts, sample.n)
    cuts.constant = 0
    for k in range(4):
        thresholds[k] = INFINITY
    for k in range(cuts.n):
        offer = offers + cuts.features[k]
        draw(cuts, k, sample.n, key_for(key, CUT, cuts.features[k]), offer)
        thresholds[k] = offer.threshold
    if cuts.constant == (1 << cuts.n) - 1:
        return

    cdef bint in_lanes = sample.fractions == NULL and (
        sample.criterion == GINI
        or not (has_classes(sample.criterion) or sample.criterion == ABSOLUTE_ERROR)
    )
    if in_lanes:
        add_up_sides(sweep, sample, cuts.values, <Lanes*>thresholds)
        score_sides(sweep, sample, 4)
    for k in range(cuts.n):
        offer = offers + cuts.features[k]
        drawn = offer.missing
        if in_lanes:
            offer.best = offer.gain = sweep.gains[<int>RIGHT][k]
            offer.missing = sweep.left.weight[k] < lowered(sweep.right.weight[k], TIE)
        elif not cuts.constant >> k & 1:
            score_as_two_codes(work, sample, cuts.values, k, offer)
        offer.parts_gaps = False  # The threshold says so itself.
        if lane(cuts.n_present, k) < sample.n:
            offer.missing = drawn


cdef inline void find_ranges(Cuts* cuts, Py_ssize_t n) noexcept nogil:
    cdef Lanes x, zero = lanes(0, 0, 0, 0), ones = lanes(1, 1, 1, 1), n_present = zero
    cdef Lanes lowest = ones * INFINITY, highest = -lowest
    cdef const Lanes* values = cuts.values
    cdef Py_ssize_t i
    for i in range(n):
        x = values[i]
        lowest, highest = lesser(x, lowest), greater(x, highest)
        n_present += if_at_least(x, x, ones, zero)
    cuts.lowest, cuts.highest, cuts.n_present = lowest, highest, n_present


cdef inline void draw(Cuts* cuts, int k, int n, uint64_t key, Offer* offer) noexcept nogil:
    """A threshold, and a side for the gaps. Those that go left become −∞."""
    cdef double lowest = lane(cuts.lowest, k), highest = lane(cuts.highest, k), u = uniform(key, 0)
    cdef double threshold = max((1 - u) * lowest + u * highest, lowest)
    cdef bint has_gaps = lane(cuts.n_present, k) < n
    cdef double* values = <double*>cuts.values + k
    cdef Py_ssize_t i
    offer.missing = RIGHT
    if not lowest < highest:
        threshold = INFINITY
        cuts.constant |= (not has_gaps or lane(cuts.n_present, k) == 0) << k
    else:
        if not threshold < highest:
            threshold = nextafter(highest, -INFINITY)
        if has_gaps and uniform(key, 1) >= 0.5:
            offer.missing = LEFT
            for i in range(0, 4 * <Py_ssize_t>n, 4):
                values[i] = values[i] if values[i] == values[i] else -INFINITY
    offer.threshold = threshold


cdef inline void add_up_sides(
    Sweep* sweep, const Sample* sample, const Lanes* values, const Lanes* thresholds
) noexcept nogil:
    """Enter each lane's two sides in the sweep, as if at a boundary of its own."""
    cdef Lanes is_left, is_right, zero = lanes(0, 0, 0, 0), ones = lanes(1, 1, 1, 1)
    cdef Lanes left_weight = zero, left_sum = zero, left_term = zero, left_count = zero
    cdef Lanes right_weight = zero, right_sum = zero, right_term = zero, cuts = thresholds[0]
    cdef Lanes* sizes = <Lanes*>sweep.label_sizes
    cdef Py_ssize_t i, label
    if sample.criterion == GINI:
        for label in range(sample.n_labels):
            sizes[2 * label] = sizes[2 * label + 1] = zero
        for i in range(sample.n):
            is_left, label = if_at_least(cuts, values[i], ones, zero), sample.labels[i]
            left_count += is_left
            sizes[2 * label] += is_left * sample.weights[i]
            sizes[2 * label + 1] += (ones - is_left) * sample.weights[i]
        for label in range(1, sample.n_labels):
            left_sum += sizes[2 * label]
            left_term += sizes[2 * label] * sizes[2 * label]
            right_sum += sizes[2 * label + 1]
            right_term += sizes[2 * label + 1] * sizes[2 * label + 1]
        left_weight, right_weight = sizes[0] + left_sum, sizes[1] + right_sum
    else:
        for i in range(sample.n):
            is_left = if_at_least(cuts, values[i], ones, zero)
            is_right = ones - is_left
            left_count += is_left
            left_weight += is_left * sample.weights[i]
            left_sum += is_left * sample.sums[i]
            right_weight += is_right * sample.weights[i]
            right_sum += is_right * sample.sums[i]
    (<Lanes*>sweep.left.weight)[0], (<Lanes*>sweep.right.weight)[0] = left_weight, right_weight
    (<Lanes*>sweep.left.sum)[0], (<Lanes*>sweep.right.sum)[0] = left_sum, right_sum
    (<Lanes*>sweep.left.term)[0], (<Lanes*>sweep.right.term)[0] = left_term, right_term
    (<Lanes*>sweep.left_count)[0], sweep.count = left_count, sample.n


cdef void score_as_two_codes(
    Workspace* work, const Sample* sample, const Lanes* values, int k, Offer* offer
) noexcept nogil:
    """For the criteria that need more than sums."""
    cdef Buckets* buckets = &work.buckets
    cdef Py_ssize_t i
    for i in range(sample.n):
        buckets.row_codes[i] = not lane(values[i], k) <= offer.threshold
    buckets.lowest, buckets.highest, buckets.has_gaps = LEFT, RIGHT, False
    fill(buckets, sample, True)
    pick(work, sample, -INFINITY, offer)
