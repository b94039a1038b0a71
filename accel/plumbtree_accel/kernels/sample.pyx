"""Loads a node: its rows' weights and targets side by side, and what they come to as a leaf."""

from libc.math cimport INFINITY, M_LN2, fabs, log, log1p
from libc.stdint cimport UINT32_MAX, int32_t, uint32_t
from libc.string cimport memset

from plumbtree_reference import regression, ties

from .core cimport (
    ABSOLUTE_ERROR, ENTROPY, GINI, ISOLATION, NEWTON, POISSON, SQUARED_ERROR, Pair, has_classes,
    lowered, soft_size,
)
from .memory cimport Arena
from .sorting cimport equip_sorter, sort_codes
from .vectors cimport Lanes, Vectorised, across, if_at_least, lane, lanes, lanes_at, magnitudes

cdef double TIE = ties.TIE
cdef double SMALL_MISS = regression.SMALL_MISS


cdef int equip_sample(Sample* sample, Arena arena, Py_ssize_t capacity, int n_classes) except -1:
    sample.weights = <double*>arena.take(capacity + 4, sizeof(double))
    sample.sums = <double*>arena.take(capacity + 4, sizeof(double))
    sample.labels = <int32_t*>arena.take(capacity, sizeof(int32_t))
    sample.ranked = <double*>arena.take(capacity, sizeof(double))
    sample.ranks = <uint32_t*>arena.take(capacity, sizeof(uint32_t))
    sample.labels_by_class = <int32_t*>arena.take(n_classes, sizeof(int32_t))
    sample.label_of_class = <int32_t*>arena.take(n_classes, sizeof(int32_t))
    sample.classes = <int32_t*>arena.take(n_classes + 1, sizeof(int32_t))
    sample.is_rare = <double*>arena.take(n_classes, sizeof(double))
    return equip_sorter(&sample.sorter, arena, capacity)


cdef void load(Sample* sample, const Source* source, double* value) noexcept nogil:
    """Fill in a sample from its rows, and write what it predicts to `value`."""
    sample.criterion, sample.factor, sample.size = source.criterion, 1, sample.n
    if source.criterion == NEWTON:
        load_moments(sample, source)
        score_moments(sample, source)
    else:
        load_targets(sample, source, value)
        sample.scale = sample.cost


cdef Vectorised load_targets(Sample* sample, const Source* source, double* value) noexcept nogil:
    if source.criterion == GINI and source.n_classes == 2:
        load_two_classes(sample, source, value)
    elif has_classes(source.criterion):
        load_classes(sample, source, value)
    else:
        load_numbers(sample, source)
        if source.criterion == ISOLATION:
            value[0], sample.pure, sample.cost = 0, False, 0
        elif sample.pure:
            value[0], sample.cost = sample.sums[0], 0
        elif source.criterion == SQUARED_ERROR:
            value[0] = centre_on_mean(sample, source)
        elif source.criterion == ABSOLUTE_ERROR:
            value[0] = centre_on_median(sample, source)
        elif source.criterion == POISSON:
            value[0] = measure_deviance(sample)


cdef inline void fetch(Sample* sample, const Source* source) noexcept nogil:
    """The rows' weights, and for now their bare targets in place of the sums."""
    cdef const int32_t* rows = sample.rows
    cdef const double* all_weights = source.weights
    cdef const double* all_targets = source.targets
    cdef double* weights = sample.weights
    cdef double* targets = sample.sums
    cdef Py_ssize_t i, row, n = sample.n, stride = source.target_stride
    for i in range(n):
        row = rows[i]
        weights[i], targets[i] = all_weights[row], all_targets[stride * row]
    for i in range(3):
        weights[n + i], targets[n + i] = 0, targets[0]


cdef inline void load_two_classes(
    Sample* sample, const Source* source, double* value
) noexcept nogil:
    cdef Lanes weight, part, firsts = lanes(0, 0, 0, 0), seconds = lanes(0, 0, 0, 0)
    cdef Py_ssize_t i
    fetch(sample, source)
    for i in range(0, sample.n, 4):
        weight = lanes_at(sample.weights + i)
        part = weight * lanes_at(sample.sums + i)
        firsts += weight - part
        seconds += part
    cdef double first = across(&firsts), second = across(&seconds)
    sample.weight, sample.pure = first + second, first == 0 or second == 0
    value[0], value[1] = first / sample.weight, second / sample.weight
    centre_indicator(sample, value[0], value[1])


cdef inline void centre_indicator(Sample* sample, double first, double second) noexcept nogil:
    """Two classes with these shares, as numbers: the sums come as 0 or 1."""
    cdef const Lanes* weights = <Lanes*>sample.weights
    cdef Lanes* sums = <Lanes*>sample.sums
    cdef Lanes ones = lanes(1, 1, 1, 1), above = ones * first, below = ones * -second
    cdef Py_ssize_t i
    sample.criterion, sample.factor = SQUARED_ERROR, 2
    sample.cost = sample.magnitude = 2 * sample.weight * first * second
    sample.centre, sample.sum, sample.spread, sample.reach = second, 0, 1, max(first, second)
    for i in range(0 if sample.pure else (sample.n + 3) >> 2):
        sums[i] = weights[i] * if_at_least(sums[i], ones, above, below)


cdef inline void load_classes(Sample* sample, const Source* source, double* value) noexcept nogil:
    cdef double* weights = sample.weights
    cdef double* sums = sample.sums
    cdef int32_t* labels = sample.labels
    cdef const int32_t* label_of_class = sample.label_of_class
    cdef const double* is_rare = sample.is_rare
    cdef Py_ssize_t i, k, n = sample.n
    fetch(sample, source)
    if sample.fractions != NULL:
        sample.size = 0
        for i in range(n):
            weights[i] *= sample.fractions[i]
            sample.size += sample.fractions[i]
    memset(value, 0, source.n_classes * sizeof(double))
    for i in range(n):
        value[<int32_t>sums[i]] += weights[i]
    measure_classes(sample, value, source.n_classes)
    if sample.criterion == GINI and sample.n_labels == 2:
        k = sample.classes[1]
        for i in range(n):
            sums[i] += 1 - k  # The later class comes to 1, and the earlier to less.
        centre_indicator(sample, value[sample.classes[0]], value[k])
    elif not sample.pure:
        for i in range(n):
            k = <int32_t>sums[i]
            labels[i], sums[i] = label_of_class[k], weights[i] * is_rare[k]


cdef inline void measure_classes(Sample* sample, double* sizes, int n_classes) noexcept nogil:
    """Number the classes that are present, find the cost, and turn the sizes into shares.

    The commonest class is kept apart from the rest, here and in the sweep. Then no formula
    subtracts near-equal numbers at a nearly pure node.
    """
    cdef int32_t* classes = sample.classes
    cdef int i, k, commonest = 0, n_labels = 0
    cdef double size, rest = 0, squares = 0, size_logs = 0
    for k in range(n_classes):
        classes[n_labels] = k
        n_labels += sizes[k] > 0
    for i in range(n_labels):
        commonest += (i - commonest) & -<int>(sizes[classes[i]] > sizes[classes[commonest]])
    for i in range(n_labels):
        k = classes[i]
        sample.label_of_class[k] = sample.labels_by_class[i] = i + (i < commonest)
        sample.is_rare[k] = 1
    k = classes[commonest]
    sample.label_of_class[k] = sample.labels_by_class[commonest] = 0
    sample.is_rare[k] = 0
    for i in range(n_labels):
        size = sizes[classes[i]] * sample.is_rare[classes[i]]
        rest += size
        squares += size * size
        if sample.criterion == ENTROPY and size > 0:
            size_logs += size * log(size)
    sample.weight, sample.sum, sample.spread = sizes[k] + rest, rest, 1
    sample.n_labels, sample.pure = n_labels, n_labels == 1
    if sample.criterion == GINI:
        sample.cost = rest + (sizes[k] * rest - squares) / sample.weight
    elif sample.criterion == ENTROPY:
        sample.cost = entropy_cost(sample.weight, rest, size_logs)
    else:
        sample.cost = rest
    for i in range(n_labels):
        sizes[classes[i]] /= sample.weight


cdef double entropy_cost(double weight, double rest, double size_logs) noexcept nogil:
    """|D|·Ent(D), from the weight outside label 0 and its Σ size·ln(size) over those labels."""
    cdef double common = weight - rest
    if rest == 0:
        return 0
    cdef double cost = rest * log(weight) - size_logs
    return (cost + common * log1p(rest / common) if common > 0 else cost) / M_LN2


cdef inline void load_numbers(Sample* sample, const Source* source) noexcept nogil:
    """The sums are left as the bare targets."""
    fetch(sample, source)
    cdef double pivot = sample.sums[0]
    cdef Lanes y, w, weight = lanes(0, 0, 0, 0), sum = weight
    cdef Lanes pivots = lanes(pivot, pivot, pivot, pivot), low = pivots, high = pivots
    cdef Py_ssize_t i
    for i in range(0, sample.n, 4):
        w, y = lanes_at(sample.weights + i), lanes_at(sample.sums + i)
        weight += w
        sum += w * (y - pivots)
        low, high = if_at_least(y, low, low, y), if_at_least(y, high, y, high)
    cdef double least = min(lane(low, 0), lane(low, 1), lane(low, 2), lane(low, 3))
    cdef double greatest = max(lane(high, 0), lane(high, 1), lane(high, 2), lane(high, 3))
    sample.weight, sample.pure, sample.spread = across(&weight), least == greatest, greatest - least
    sample.least = least
    sample.centre = pivot + across(&sum) / sample.weight
    sample.reach = max(greatest - sample.centre, sample.centre - least)


cdef inline double centre_on_mean(Sample* sample, const Source* source) noexcept nogil:
    cdef const Lanes* weights = <Lanes*>sample.weights
    cdef Lanes* sums = <Lanes*>sample.sums
    cdef Lanes miss, sum, squares, magnitude, ones = lanes(1, 1, 1, 1)
    cdef Lanes centre = ones * sample.centre
    cdef double slip = 0, more
    cdef Py_ssize_t i
    for again in range(4):
        if again:
            fetch(sample, source)
        sum = squares = magnitude = lanes(0, 0, 0, 0)
        for i in range((sample.n + 3) >> 2):
            miss = (sums[i] - centre) - ones * slip
            sums[i] = weights[i] * miss
            sum += sums[i]
            squares += sums[i] * miss
            magnitude += magnitudes(sums[i])
        sample.sum, sample.magnitude = across(&sum), across(&magnitude)
        more = sample.sum / sample.weight
        sample.cost = across(&squares) - sample.sum * more
        # A rounded centre is off by as much as the targets vary only under wild weights.
        if sample.sum * more <= 1e-3 * sample.cost or again == 3:
            break
        slip += more
    sample.centre += slip
    sample.reach += fabs(slip)
    return sample.centre + more


cdef double centre_on_median(Sample* sample, const Source* source) noexcept nogil:
    cdef double* weights = sample.weights
    cdef double* sums = sample.sums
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
        below += weights[order[lower]]
    while above < half:
        upper -= 1
        above += weights[order[upper]]
    sample.centre = (sums[order[lower]] + sums[order[upper]]) / 2

    sample.cost = 0
    for i in range(sample.n):
        sample.labels[order[i]] = i
        sample.ranked[i] = sums[order[i]] - sample.centre
        sums[order[i]] = weights[order[i]] * sample.ranked[i]
        sample.cost += fabs(sums[order[i]])
    return sample.centre


cdef double measure_deviance(Sample* sample) noexcept nogil:
    """Sums count from the least target: a shared offset costs no digits, and zeros stay exact."""
    cdef double* weights = sample.weights
    cdef double* sums = sample.sums
    cdef int i
    sample.sum = sample.cost = 0
    for i in range(sample.n):
        sums[i] -= sample.least
        sample.sum += weights[i] * sums[i]
    cdef double rise = sample.sum / sample.weight
    sample.centre = sample.least + rise
    for i in range(sample.n + 3):
        sample.cost += weights[i] * half_deviance(sums[i] - rise, sample.centre)
        sums[i] *= weights[i]
    return sample.centre


cdef double half_deviance(double miss, double centre) noexcept nogil:
    cdef double u = miss / centre
    if fabs(u) < SMALL_MISS:
        return miss * u * (1 / 2.0 - u * (1 / 6.0 - u * (1 / 12.0 - u * (1 / 20.0 - u / 30))))
    return (centre + miss) * log1p(u) - miss if u > -1 else centre


cdef void load_moments(Sample* sample, const Source* source) noexcept nogil:
    cdef const int32_t* rows = sample.rows
    cdef double* weights = sample.weights
    cdef double* sums = sample.sums
    cdef double weight = 0, sum = 0, magnitude = 0
    cdef Pair pair
    cdef int i
    for i in range(sample.n):
        pair = source.moments[rows[i]]
        weights[i], sums[i] = pair.weight, pair.sum
        weight += pair.weight
        sum += pair.sum
        magnitude += fabs(pair.sum)
    for i in range(sample.n, sample.n + 3):
        weights[i] = sums[i] = 0
    sample.weight, sample.sum, sample.magnitude = weight, sum, magnitude


cdef void score_moments(Sample* sample, const Source* source) noexcept nogil:
    """The rest of a second-order sample, from its weight, sum and magnitude."""
    cdef double size = soft_size(sample.sum, source.reg_alpha)
    cdef double ridged = sample.weight + source.reg_lambda
    sample.criterion, sample.factor, sample.size, sample.pure = NEWTON, 1, sample.n, False
    sample.cost = -(size * size) / ridged
    sample.scale = sample.magnitude * sample.magnitude / ridged
    sample.centre, sample.reach = 0, INFINITY
