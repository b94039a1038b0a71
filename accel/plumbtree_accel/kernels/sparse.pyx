"""Searches a sparse column in time that follows its stored entries, not the node's rows.

The zeros are what the entries leave of the node's totals. In a histogram they fill one bucket;
otherwise they are lumped into one row for each label. The search is then the usual one.
"""

from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memset

from .buckets cimport Buckets, find_range
from .core cimport (
    ABSOLUTE_ERROR, NEWTON, Bucket, Column, code_at, entry_of, has_classes, mask_of, wide_code,
)
from .memory cimport Arena
from .sample cimport Sample

# A lump is a total less the entries, which leaves it too few digits if it is lighter than this.
cdef double LEAST_SHARE = 1e-4

cdef enum:
    STEPS_IN_BISECTION = 16


cdef int equip_census(Census* census, Arena arena, Py_ssize_t n_rows, int n_classes) except -1:
    census.positions = <uint32_t*>arena.zeros(n_rows, sizeof(uint32_t))
    census.totals = <Bucket*>arena.take(n_classes, sizeof(Bucket))
    return 0


cdef int equip_thinned(Thinned* thinned, Arena arena, Py_ssize_t n_rows, int n_classes) except -1:
    thinned.own.weights = <double*>arena.take(n_rows, sizeof(double))
    thinned.own.sums = <double*>arena.take(n_rows, sizeof(double))
    thinned.own.labels = <int32_t*>arena.take(n_rows, sizeof(int32_t))
    thinned.own.fractions = <double*>arena.take(n_rows, sizeof(double))
    thinned.positions = <int32_t*>arena.take(n_rows + 1, sizeof(int32_t))
    thinned.zeros = <Bucket*>arena.take(n_classes, sizeof(Bucket))
    return 0


cdef inline void tally(Bucket* total, const Sample* sample, int i, double sign) noexcept nogil:
    total.weight += sign * sample.weights[i]
    total.sum += sign * sample.sums[i]
    total.count += sign


cdef void take_census(Census* census, const Sample* sample) noexcept nogil:
    cdef int i
    census.n_labels = sample.n_labels if has_classes(sample.criterion) else 1
    memset(census.totals, 0, census.n_labels * sizeof(Bucket))
    for i in range(sample.n):
        census.positions[sample.rows[i]] = i
        tally(census.totals + (sample.labels[i] if census.n_labels > 1 else 0), sample, i, 1)


cdef double add_zeros(
    Bucket* counted, const Column* column, const Sample* sample, double centre
) noexcept nogil:
    """Give the zeros' bucket of a histogram what the others leave. Returns how many they hold."""
    cdef Bucket zeros = Bucket(sample.weight, sample.sum + centre * sample.weight, sample.n, 0)
    cdef uint32_t code
    for code in range(column.n_codes + 1):
        if code != column.zero:
            zeros.weight -= counted[code].weight
            zeros.sum -= counted[code].sum
            zeros.count -= counted[code].count
    counted[column.zero] = zeros
    return sample.n - zeros.count


cdef double gain_if_all_parted(
    const Bucket* counted, const Column* column, const Sample* sample, double centre
) noexcept nogil:
    """The gain of a branch for each bucket, with no penalty. No split in two has more."""
    cdef double sum, total = 0
    cdef uint32_t code
    for code in range(column.n_codes + 1):
        sum = (counted[code].sum - centre * counted[code].weight) * (counted[code].count > 0)
        total += sum * (sum / max(counted[code].weight, 1e-300))
    return sample.factor * total + (sample.cost if sample.criterion == NEWTON else 0)


cdef const Sample* gather_sparse(
    Buckets* buckets, Thinned* thinned, const Column* column, const Sample* sample,
    const Census* census,
) noexcept nogil:
    """Gather codes, and return the sample that they belong to: a thinned one, where possible."""
    cdef int i
    if sample.fractions == NULL and sample.criterion != ABSOLUTE_ERROR:
        i = find_entries(buckets.row_codes, thinned.positions, column, sample, census)
        if i == 0:
            buckets.has_values = False
            return sample
        if thin(buckets.row_codes, thinned, i, column.zero, sample, census):
            find_range(buckets, thinned.sample.n, column.n_codes)
            return &thinned.sample
    for i in range(sample.n):
        buckets.row_codes[i] = code_at(column, sample.rows[i])
    find_range(buckets, sample.n, column.n_codes)
    return sample


cdef int find_entries(
    uint32_t* codes, int32_t* positions, const Column* column, const Sample* sample,
    const Census* census,
) noexcept nogil:
    """The codes and positions of the node's rows that have an entry. Returns how many."""
    cdef uint32_t position, mask = mask_of(column.width)
    cdef int i, entry, n = 0
    if <Py_ssize_t>sample.n * STEPS_IN_BISECTION < column.n_entries:
        for i in range(sample.n):
            entry = entry_of(column, sample.rows[i])
            codes[n], positions[n] = wide_code(column.codes, column.width, mask, entry), i
            n += entry < column.n_entries
        return n
    for entry in range(column.n_entries):
        # A position may be left over from another node, so it is checked.
        position = census.positions[column.entries[entry]]
        if position < <uint32_t>sample.n and sample.rows[position] == column.entries[entry]:
            codes[n], positions[n] = wide_code(column.codes, column.width, mask, entry), position
            n += 1
    return n


cdef bint thin(
    uint32_t* codes, Thinned* thinned, int n, uint32_t zero, const Sample* sample,
    const Census* census,
) noexcept nogil:
    """Make a sample of the n rows found and the lumps. False if a lump would be imprecise."""
    cdef Sample* own = &thinned.own
    cdef Bucket* zeros = thinned.zeros
    cdef int i, at, label
    for label in range(census.n_labels):
        zeros[label] = census.totals[label]
    for i in range(n):
        at = thinned.positions[i]
        own.labels[i] = sample.labels[at] if census.n_labels > 1 else 0
        own.weights[i], own.sums[i], own.fractions[i] = sample.weights[at], sample.sums[at], 1
        tally(zeros + own.labels[i], own, i, -1)
    for label in range(census.n_labels):
        if zeros[label].count:
            if zeros[label].weight < LEAST_SHARE * census.totals[label].weight:
                return False
            own.weights[n], own.sums[n] = zeros[label].weight, zeros[label].sum
            codes[n], own.labels[n], own.fractions[n] = zero, label, zeros[label].count
            n += 1
    thinned.sample = sample[0]
    thinned.sample.n, thinned.sample.fractions, thinned.sample.labels = n, own.fractions, own.labels
    thinned.sample.weights, thinned.sample.sums = own.weights, own.sums
    return True
