"""Loads a node: its rows' weights and targets side by side, and what they come to as a leaf."""

from libc.math cimport INFINITY, M_LN2, fabs, log, log1p
from libc.stdint cimport UINT32_MAX, int32_t, uint32_t
from libc.string cimport memset

from plumbtree_reference import ties

from .core cimport (
    ABSOLUTE_ERROR, ENTROPY, GINI, ISOLATION, MISCLASSIFICATION, NEWTON, POISSON, SQUARED_ERROR,
    Pair, lowered, soft_size,
)
from .memory cimport Arena
from .sorting cimport equip_sorter, sort_codes

cdef double TIE = ties.TIE


cdef int equip_sample(Sample* sample, Arena arena, Py_ssize_t capacity, int n_classes) except -1:
    sample.pairs = <Pair*>arena.take(capacity, sizeof(Pair))
    sample.labels = <int32_t*>arena.take(capacity, sizeof(int32_t))
    sample.ranked = <double*>arena.take(capacity, sizeof(double))
    sample.ranks = <uint32_t*>arena.take(capacity, sizeof(uint32_t))
    sample.labels_by_class = <int32_t*>arena.take(n_classes, sizeof(int32_t))
    sample.label_of_class = <int32_t*>arena.take(n_classes, sizeof(int32_t))
    return equip_sorter(&sample.sorter, arena, capacity)


cdef void load(Sample* sample, const Source* source, double* value) noexcept nogil:
    """Fill in a sample from its rows, and write what it predicts to `value`."""
    sample.criterion, sample.factor, sample.size = source.criterion, 1, sample.n
    if source.criterion == GINI and source.n_classes == 2:
        load_two_classes(sample, source, value)
    elif source.criterion in (GINI, ENTROPY, MISCLASSIFICATION):
        load_classes(sample, source, value)
    elif source.criterion == NEWTON:
        load_moments(sample, source)
        score_moments(sample, source)
    elif source.criterion == ISOLATION:
        load_numbers(sample, source)
        value[0], sample.pure, sample.cost = 0, False, 0
    else:
        load_numbers(sample, source)
        if sample.pure:
            value[0], sample.cost = sample.pairs[0].sum, 0
        elif source.criterion == SQUARED_ERROR:
            value[0] = centre_on_mean(sample)
        elif source.criterion == ABSOLUTE_ERROR:
            value[0] = centre_on_median(sample, source)
        elif source.criterion == POISSON:
            value[0] = measure_deviance(sample)
    if source.criterion != NEWTON:
        sample.scale = sample.cost


cdef void load_two_classes(Sample* sample, const Source* source, double* value) noexcept nogil:
    cdef const int32_t* rows = sample.rows
    cdef const double* weights = source.weights
    cdef const double* targets = source.targets
    cdef Pair* pairs = sample.pairs
    cdef double weight, label, first = 0, second = 0
    cdef int i
    for i in range(sample.n):
        weight, label = weights[rows[i]], targets[rows[i]]
        pairs[i] = Pair(weight, label)
        first += weight - weight * label
        second += weight * label
    sample.weight, sample.pure = first + second, first == 0 or second == 0
    value[0], value[1] = first / sample.weight, second / sample.weight
    centre_indicator(sample, value[0], value[1])


cdef void centre_indicator(Sample* sample, double first, double second) noexcept nogil:
    """Two classes with these shares, as numbers: the pairs come with 0 or 1 for their sums."""
    cdef Pair* pairs = sample.pairs
    cdef int i
    sample.criterion, sample.factor = SQUARED_ERROR, 2
    sample.cost = sample.magnitude = 2 * sample.weight * first * second
    sample.centre, sample.sum, sample.spread, sample.reach = second, 0, 1, max(first, second)
    if not sample.pure:
        for i in range(sample.n):
            pairs[i].sum = pairs[i].weight * (pairs[i].sum * first - (1 - pairs[i].sum) * second)


cdef void load_classes(Sample* sample, const Source* source, double* value) noexcept nogil:
    cdef const int32_t* rows = sample.rows
    cdef const double* weights = source.weights
    cdef const double* targets = source.targets
    cdef Pair* pairs = sample.pairs
    cdef int32_t* labels = sample.labels
    cdef int32_t* label_of_class = sample.label_of_class
    cdef int i, k
    for i in range(sample.n):
        pairs[i].weight, labels[i] = weights[rows[i]], <int32_t>targets[rows[i]]
    if sample.fractions != NULL:
        sample.size = 0
        for i in range(sample.n):
            pairs[i].weight *= sample.fractions[i]
            sample.size += sample.fractions[i]
    memset(value, 0, source.n_classes * sizeof(double))
    for i in range(sample.n):
        value[labels[i]] += pairs[i].weight
    measure_classes(sample, value, source.n_classes)
    if sample.pure:
        return

    if sample.criterion == GINI and sample.n_labels == 2:
        k = source.n_classes - 1
        while value[k] == 0:
            k -= 1
        for i in range(sample.n):
            pairs[i].sum = labels[i] == k
        i = 0
        while value[i] == 0:
            i += 1
        centre_indicator(sample, value[i], value[k])
        return
    for i in range(sample.n):
        labels[i] = label_of_class[labels[i]]
        pairs[i].sum = pairs[i].weight * (labels[i] != 0)


cdef void measure_classes(Sample* sample, double* sizes, int n_classes) noexcept nogil:
    """Number the classes that are present, find the cost, and turn the sizes into shares.

    The commonest class is kept apart from the rest, here and in the sweep. Then no formula
    subtracts near-equal numbers at a nearly pure node.
    """
    cdef int k, commonest = 0, n_labels = 0, n_rare = 0
    cdef double rest = 0, squares = 0, size_logs = 0
    for k in range(n_classes):
        commonest = k if sizes[k] > sizes[commonest] else commonest
    for k in range(n_classes):
        if sizes[k] == 0:
            continue
        if k != commonest:
            n_rare += 1
            rest += sizes[k]
            squares += sizes[k] * sizes[k]
            if sample.criterion == ENTROPY:
                size_logs += sizes[k] * log(sizes[k])
        sample.label_of_class[k] = sample.labels_by_class[n_labels] = n_rare * (k != commonest)
        n_labels += 1
    sample.weight, sample.sum, sample.spread = sizes[commonest] + rest, rest, 1
    sample.n_labels, sample.pure = n_labels, n_labels == 1
    if sample.criterion == GINI:
        sample.cost = rest + (sizes[commonest] * rest - squares) / sample.weight
    elif sample.criterion == ENTROPY:
        sample.cost = entropy_cost(sample.weight, rest, size_logs)
    else:
        sample.cost = rest
    for k in range(n_classes):
        sizes[k] /= sample.weight


cdef double entropy_cost(double weight, double rest, double size_logs) noexcept nogil:
    """|D|·Ent(D), from the weight outside label 0 and its Σ size·ln(size) over those labels."""
    cdef double common = weight - rest
    if rest == 0:
        return 0
    cdef double cost = rest * log(weight) - size_logs
    return (cost + common * log1p(rest / common) if common > 0 else cost) / M_LN2


cdef void load_numbers(Sample* sample, const Source* source) noexcept nogil:
    """The pairs are left with the bare targets for their sums."""
    cdef const int32_t* rows = sample.rows
    cdef const double* weights = source.weights
    cdef const double* targets = source.targets
    cdef Py_ssize_t stride = source.target_stride
    cdef Pair* pairs = sample.pairs
    cdef double y, w, weight = 0, sum = 0, least = INFINITY, greatest = -INFINITY
    cdef double pivot = targets[stride * rows[0]]
    cdef int i
    for i in range(sample.n):
        w, y = weights[rows[i]], targets[stride * rows[i]]
        pairs[i] = Pair(w, y)
        weight += w
        sum += w * (y - pivot)
        least, greatest = min(least, y), max(greatest, y)
    sample.weight, sample.pure, sample.centre = weight, least == greatest, pivot + sum / weight
    sample.spread = greatest - least
    sample.reach = max(greatest - sample.centre, sample.centre - least)


cdef double centre_on_mean(Sample* sample) noexcept nogil:
    cdef Pair* pairs = sample.pairs
    cdef double slip = sample.centre, squares, sum, magnitude, miss
    cdef int i
    for i in range(sample.n):
        pairs[i].sum -= slip
    slip = 0
    # A rounded centre is off by more than the spread of the targets only under wild weights.
    for _ in range(4):
        squares = sum = magnitude = 0
        for i in range(sample.n):
            miss = pairs[i].sum = pairs[i].sum - slip
            sum += pairs[i].weight * miss
            squares += pairs[i].weight * miss * miss
            magnitude += pairs[i].weight * fabs(miss)
        sample.centre += slip
        sample.reach += fabs(slip)
        slip = sum / sample.weight
        if sum * slip <= 1e-3 * squares:
            break
    for i in range(sample.n):
        pairs[i].sum *= pairs[i].weight
    sample.sum, sample.magnitude, sample.cost = sum, magnitude, squares - sum * slip
    return sample.centre + slip


cdef double centre_on_median(Sample* sample, const Source* source) noexcept nogil:
    cdef Pair* pairs = sample.pairs
    cdef const int32_t* order = sample.sorter.order
    cdef uint32_t lowest = UINT32_MAX, highest = 0
    cdef int i, lower = -1, upper = sample.n
    for i in range(sample.n):
        sample.ranks[i] = source.target_ranks[sample.rows[i]]
        lowest, highest = min(lowest, sample.ranks[i]), max(highest, sample.ranks[i])
    sort_codes(&sample.sorter, sample.ranks, sample.n, lowest, highest)

    cdef double half = lowered(sample.weight / 2, TIE), below = 0, above = 0
    while below < half:
        lower += 1
        below += pairs[order[lower]].weight
    while above < half:
        upper -= 1
        above += pairs[order[upper]].weight
    sample.centre = (pairs[order[lower]].sum + pairs[order[upper]].sum) / 2

    sample.cost = 0
    for i in range(sample.n):
        sample.labels[order[i]] = i
        sample.ranked[i] = pairs[order[i]].sum - sample.centre
        pairs[order[i]].sum = pairs[order[i]].weight * sample.ranked[i]
        sample.cost += fabs(pairs[order[i]].sum)
    return sample.centre


cdef double measure_deviance(Sample* sample) noexcept nogil:
    cdef Pair* pairs = sample.pairs
    cdef int i
    sample.sum = sample.cost = 0
    for i in range(sample.n):
        sample.sum += pairs[i].weight * pairs[i].sum
    sample.centre = sample.sum / sample.weight
    for i in range(sample.n):
        sample.cost += pairs[i].weight * half_deviance(pairs[i].sum, sample.centre)
        pairs[i].sum *= pairs[i].weight
    return sample.centre


cdef double half_deviance(double y, double centre) noexcept nogil:
    cdef double miss = y - centre
    return y * log1p(miss / centre) - miss if miss > -centre else centre


cdef void load_moments(Sample* sample, const Source* source) noexcept nogil:
    cdef const int32_t* rows = sample.rows
    cdef Pair* pairs = sample.pairs
    cdef double weight = 0, sum = 0, magnitude = 0
    cdef Pair pair
    cdef int i
    for i in range(sample.n):
        pair = source.moments[rows[i]]
        pairs[i] = pair
        weight += pair.weight
        sum += pair.sum
        magnitude += fabs(pair.sum)
    sample.weight, sample.sum, sample.magnitude = weight, sum, magnitude


cdef void score_moments(Sample* sample, const Source* source) noexcept nogil:
    """The rest of a second-order sample, from its weight, sum and magnitude."""
    cdef double size = soft_size(sample.sum, source.reg_alpha)
    cdef double ridged = sample.weight + source.reg_lambda
    sample.criterion, sample.factor, sample.size, sample.pure = NEWTON, 1, sample.n, False
    sample.cost = -(size * size) / ridged
    sample.scale = sample.magnitude * sample.magnitude / ridged
    sample.centre, sample.reach = 0, INFINITY
