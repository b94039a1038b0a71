"""The tests of ID3 and C4.5, which are scored on the rows that have a value."""

from libc.math cimport INFINITY, log, log2
from libc.stdint cimport int32_t

from plumbtree_reference import quinlan, ties

from .buckets cimport Buckets, fill
from .core cimport RIGHT, SPREAD, Bucket, Column, count_at_most, lowered, tie_floor
from .sample cimport Sample, entropy_cost
from .search cimport Offer, Workspace, offer_threshold, threshold_between

cdef double TIE = ties.TIE
cdef double MEAN_GAIN_SLACK = quinlan.MEAN_GAIN_SLACK
cdef double CUT_SHARE = quinlan.CUT_SHARE
cdef double CUT_CAP = quinlan.CUT_CAP


# The weights of a test's outcomes. The heaviest is kept apart, as the commonest class is.
cdef struct Outcomes:
    double heaviest
    double rest
    double size_logs


cdef void offer_test(
    Workspace* work, const Sample* sample, const Column* column, const Quinlan* rules, Offer* offer
) noexcept nogil:
    """From codes that are gathered."""
    cdef Buckets* buckets = &work.buckets
    cdef Sample present = sample[0]
    cdef Bucket total
    cdef double gaps = 0
    cdef int i
    fill(buckets, sample, False)
    for i in range(buckets.n_present, buckets.n):
        gaps += buckets.sums[i].weight
    buckets.n = buckets.n_present
    if buckets.has_gaps:
        i = 0
        while i < buckets.n and buckets.labels[i] == buckets.labels[0]:
            i += 1
        if i == buckets.n and rules.algorithm == ID3:
            return
        present.cost = cost_of(work, 0, buckets.n, &total)
        present.weight = total.weight

    cdef Outcomes outcomes = Outcomes(gaps, 0, 0)
    if column.categorical:
        offer_levels(work, &present, &outcomes, rules, offer)
    else:
        offer_cut(work, &present, &outcomes, column, rules, offer)
    offer.intrinsic_value = (
        entropy_cost(sample.weight, outcomes.rest, outcomes.size_logs) / sample.weight
    )
    offer.missing, offer.parts_gaps = SPREAD, False


cdef inline void add_outcome(Outcomes* outcomes, double weight) noexcept nogil:
    cdef double lighter = min(weight, outcomes.heaviest)
    outcomes.heaviest = max(weight, outcomes.heaviest)
    if lighter > 0:
        outcomes.rest += lighter
        outcomes.size_logs += lighter * log(lighter)


cdef double cost_of(Workspace* work, int first, int end, Bucket* total) noexcept nogil:
    """|D|·Ent(D) over a run of buckets, and their total."""
    cdef const Buckets* buckets = &work.buckets
    cdef double* sizes = work.sweep.label_sizes
    cdef double size_logs = 0
    cdef int i, label
    total[0] = Bucket(0, 0, 0, 0)
    for i in range(first, end):
        sizes[buckets.labels[i]] = 0
    for i in range(first, end):
        sizes[buckets.labels[i]] += buckets.sums[i].sum
        total.weight += buckets.sums[i].weight
        total.sum += buckets.sums[i].sum
        total.count += buckets.sums[i].count
    for i in range(first, end):
        label = buckets.labels[i]
        if sizes[label] > 0:
            size_logs += sizes[label] * log(sizes[label])
            sizes[label] = 0
    return entropy_cost(total.weight, total.sum, size_logs)


cdef void offer_levels(
    Workspace* work, const Sample* present, Outcomes* outcomes, const Quinlan* rules, Offer* offer
) noexcept nogil:
    cdef const Buckets* buckets = &work.buckets
    cdef double gain = present.cost, least = lowered(rules.min_cases, TIE)
    cdef int i, first = 0, n_enough = 0
    cdef Bucket total
    for i in range(1, buckets.n + 1):
        if i == buckets.n or buckets.codes[i] != buckets.codes[first]:
            gain -= cost_of(work, first, i, &total)
            add_outcome(outcomes, total.weight)
            n_enough += (total.count if rules.algorithm == ID3 else total.weight) >= least
            first = i
    if n_enough >= 2:
        offer.best = offer.gain = gain


cdef void offer_cut(
    Workspace* work, const Sample* present, Outcomes* outcomes, const Column* column,
    const Quinlan* rules, Offer* offer,
) noexcept nogil:
    cdef const double* gains = work.sweep.gains[<int>RIGHT]
    cdef double least = rules.min_cases
    cdef int i, n_cuts = 0, chosen = 0
    if rules.algorithm == C45:
        least = max(least, min(CUT_SHARE * present.weight / rules.n_classes, CUT_CAP))
    if rules.algorithm != ID3:
        work.sweep.least_count, work.sweep.least_weight = 0, lowered(least, TIE)
    offer_threshold(work, present, -INFINITY, offer)
    if offer.best == -INFINITY:
        return
    for i in range(work.buckets.n):
        n_cuts += gains[i] > -INFINITY
        chosen = i if work.buckets.codes[i] == offer.lower else chosen
    add_outcome(outcomes, work.sweep.left.weight[chosen])
    add_outcome(outcomes, work.sweep.right.weight[chosen])

    # Pruning may send other rows through the test, so the cut is placed among all the codes.
    offer.threshold = threshold_between(column, present, offer.lower, offer.upper)
    offer.lower = count_at_most(column.lows, column.n_codes, offer.threshold) - 1
    if rules.algorithm == C45:
        while offer.lower + 1 < offer.upper and (
            offer.threshold >= lowered(column.lows[offer.lower + 1], TIE)
        ):
            offer.lower += 1
        offer.threshold = column.lows[offer.lower]
        offer.gain -= log2(n_cuts)
        if offer.gain <= TIE * present.scale:
            offer.gain = -INFINITY
    offer.best = offer.gain


cdef int choose_by_ratio(
    const Sample* sample, const Column* columns, const Quinlan* rules, const Offer* offers,
    const int32_t* features, int n,
) noexcept nogil:
    """The feature of the best gain ratio, or −1. As shipped, it must have the mean gain too."""
    cdef double total = 0, floor = -INFINITY, best = -INFINITY
    cdef int i, feature, n_counted = 0
    if rules.algorithm == C45:
        for i in range(n):
            feature = features[i]
            if offers[feature].best > -INFINITY and not (
                columns[feature].categorical and columns[feature].n_codes >= rules.many_levels
            ):
                total += offers[feature].best
                n_counted += 1
        if n_counted == 0:
            return -1
        floor = total / n_counted - MEAN_GAIN_SLACK * sample.weight
    for i in range(n):
        best = max(best, ratio(offers + features[i], sample, floor))
    if best == -INFINITY:
        return -1
    i = 0
    while ratio(offers + features[i], sample, floor) < tie_floor(best, 1, TIE):
        i += 1
    return features[i]


cdef inline double ratio(const Offer* offer, const Sample* sample, double floor) noexcept nogil:
    if offer.best < floor or offer.best <= TIE * sample.scale:
        return -INFINITY
    return offer.best / sample.weight / offer.intrinsic_value
