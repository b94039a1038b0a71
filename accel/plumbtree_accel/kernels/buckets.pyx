"""Fills a node's buckets for one column: by counting where codes are few, else by sorting."""

from libc.math cimport fabs
from libc.stdint cimport UINT32_MAX, int32_t, uint8_t, uint32_t
from libc.string cimport memset

from .core cimport (
    ABSOLUTE_ERROR, ENTROPY, GINI, MISCLASSIFICATION, Bucket, Column, Pair, mask_of, wide_code,
)
from .memory cimport Arena
from .sample cimport Sample
from .sorting cimport equip_sorter, sort_codes
from .vectors cimport Lanes, Vectorised, lane, lanes, lanes_at

cdef enum:
    # Rows in a run often share a code, and each would wait for the last one's store. So they
    # take turns among copies of the histogram.
    COPY_BITS = 2
    MOST_CELLS = 1 << 16


cdef int equip_buckets(Buckets* buckets, Arena arena, Py_ssize_t capacity) except -1:
    buckets.row_codes = <uint32_t*>arena.take(capacity, sizeof(uint32_t))
    buckets.sums = <Bucket*>arena.take(capacity + 1, sizeof(Bucket))
    buckets.codes = <uint32_t*>arena.take(capacity + 1, sizeof(uint32_t))
    buckets.labels = <int32_t*>arena.take(capacity + 1, sizeof(int32_t))
    buckets.histogram = <Bucket*>arena.zeros(min(4 * capacity + 16, MOST_COUNTED), sizeof(Bucket))
    buckets.most_cells = min(32 * capacity, MOST_CELLS)
    buckets.cells = <Pair*>arena.take(buckets.most_cells, sizeof(Pair))
    buckets.sizes = <double*>buckets.cells
    return equip_sorter(&buckets.sorter, arena, capacity)


cdef void gather(Buckets* buckets, const Column* column, const Sample* sample) noexcept nogil:
    """Read the node's codes in a dense column, and find their range."""
    cdef uint32_t* row_codes = buckets.row_codes
    cdef const int32_t* rows = sample.rows
    cdef const uint8_t* codes = column.codes
    cdef uint32_t width = column.width, mask = mask_of(width)
    cdef Py_ssize_t i
    if width == 1:
        for i in range(sample.n):
            row_codes[i] = codes[rows[i]]
    else:
        for i in range(sample.n):
            row_codes[i] = wide_code(codes, width, mask, rows[i])
    scan_range(buckets, sample.n, column.n_codes)


cdef void find_range(Buckets* buckets, int n, uint32_t gap) noexcept nogil:
    scan_range(buckets, n, gap)


cdef Vectorised scan_range(Buckets* buckets, Py_ssize_t n, uint32_t gap) noexcept nogil:
    cdef uint32_t* row_codes = buckets.row_codes
    cdef uint32_t code, lowest = UINT32_MAX, highest = 0
    cdef Py_ssize_t i
    for i in range(n):
        lowest, highest = min(lowest, row_codes[i]), max(highest, row_codes[i])
    buckets.has_gaps, buckets.has_values = highest == gap, lowest != gap
    if buckets.has_gaps:
        highest = 0
        for i in range(n):
            code = row_codes[i] * (row_codes[i] != gap)
            highest = max(highest, code)
    buckets.lowest, buckets.highest, buckets.gap = lowest, highest, gap


cdef inline void move_gaps(Buckets* buckets, int n, uint32_t code) noexcept nogil:
    """Give the gaps another code, next to the values', so that the range has no hole."""
    cdef uint32_t* row_codes = buckets.row_codes
    cdef uint32_t gap = buckets.gap
    cdef Py_ssize_t i
    if buckets.has_gaps and gap != code:
        for i in range(n):
            row_codes[i] = code if row_codes[i] == gap else row_codes[i]
    buckets.gap = code


cdef bint is_countable(const Buckets* buckets, const Sample* sample) noexcept nogil:
    """Whether a bucket for each code costs less than a sort."""
    cdef Py_ssize_t most = min(4 * <Py_ssize_t>sample.n + 8, MOST_COUNTED)
    return sample.fractions == NULL and buckets.highest - buckets.lowest + 2 <= most


cdef void fill(Buckets* buckets, const Sample* sample, bint all_labels_at_once) noexcept nogil:
    """Fill from the gathered codes, of which some must be values, in the cheapest exact way."""
    cdef Py_ssize_t n = sample.n, n_codes = buckets.highest - buckets.lowest + 2
    cdef int width = (sample.n_labels + 4) & ~3
    if sample.criterion in (GINI, ENTROPY, MISCLASSIFICATION):
        if (
            sample.criterion == GINI
            and all_labels_at_once
            and sample.fractions == NULL
            and n_codes * width <= buckets.most_cells
            and n_codes * (width + 8) <= 24 * n
        ):
            count_sizes(buckets, sample, width)
        elif n_codes * sample.n_labels <= min(2 * n, buckets.most_cells):
            count_cells(buckets, sample)
        else:
            sort_rows(buckets, sample)
    elif sample.criterion != ABSOLUTE_ERROR and is_countable(buckets, sample):
        count_sums(buckets, sample, 0)
    else:
        sort_rows(buckets, sample)


cdef void count_sums(Buckets* buckets, const Sample* sample, int shift) noexcept nogil:
    """A bucket for each run of 2^shift codes that has rows."""
    add_up(buckets, sample.pairs, sample.n, shift)


cdef Vectorised add_up(Buckets* buckets, const Pair* pairs, int n, int shift) noexcept nogil:
    cdef Lanes* histogram = <Lanes*>buckets.histogram
    cdef Lanes* sums = <Lanes*>buckets.sums
    cdef const uint32_t* row_codes = buckets.row_codes
    cdef uint32_t* codes = buckets.codes
    cdef uint32_t lowest = buckets.lowest, n_runs = ((buckets.highest - lowest) >> shift) + 1
    cdef size_t i, at, m = 0
    cdef Lanes total, zero = lanes(0, 0, 0, 0)
    move_gaps(buckets, n, lowest + (n_runs << shift))

    if shift == 0 and n >= 16 * n_runs and (n_runs + 1) << COPY_BITS <= MOST_COUNTED:
        for i in range(<size_t>n):
            at = (row_codes[i] - lowest) << COPY_BITS | i & ((1 << COPY_BITS) - 1)
            histogram[at] += lanes(pairs[i].weight, pairs[i].sum, 1, fabs(pairs[i].sum))
        for i in range(n_runs + 1):
            at = i << COPY_BITS
            total = (histogram[at] + histogram[at + 1]) + (histogram[at + 2] + histogram[at + 3])
            memset(histogram + at, 0, sizeof(Bucket) << COPY_BITS)
            histogram[i] = total
    else:
        for i in range(<size_t>n):
            at = (row_codes[i] - lowest) >> shift
            histogram[at] += lanes(pairs[i].weight, pairs[i].sum, 1, fabs(pairs[i].sum))

    # Every bucket is written, and only those with rows are kept: there is no branch.
    for i in range(n_runs + 1):
        sums[m], codes[m] = histogram[i], lowest + (i << shift)
        m += (<Bucket*>histogram)[i].count > 0
        histogram[i] = zero
    buckets.n, buckets.n_present, buckets.width = m, m - buckets.has_gaps, 0


cdef void read_histogram(
    Buckets* buckets, const Bucket* histogram, int n_codes, double centre
) noexcept nogil:
    """Take the buckets from a ready histogram, whose sums are still to be centred."""
    copy_occupied(buckets, histogram, n_codes, centre)


cdef Vectorised copy_occupied(
    Buckets* buckets, const Bucket* histogram, int n_codes, double centre
) noexcept nogil:
    cdef Bucket* sums = buckets.sums
    cdef uint32_t* codes = buckets.codes
    cdef Py_ssize_t code, m = 0
    for code in range(n_codes + 1):
        (<Lanes*>sums)[m], codes[m] = lanes_at(histogram + code), code
        m += histogram[code].count > 0
    if centre != 0:
        for code in range(m):
            sums[code].sum -= centre * sums[code].weight
    buckets.has_gaps = histogram[n_codes].count > 0
    buckets.n, buckets.n_present, buckets.width = m, m - buckets.has_gaps, 0
    buckets.has_values = buckets.n_present > 0
    if buckets.has_values:
        buckets.lowest, buckets.highest = codes[0], codes[buckets.n_present - 1]


cdef Vectorised count_sizes(Buckets* buckets, const Sample* sample, int width) noexcept nogil:
    """A bucket for each code, with a row of label sizes that the sweep takes four at a time."""
    cdef const uint32_t* row_codes = buckets.row_codes
    cdef const int32_t* labels = sample.labels
    cdef const Pair* pairs = sample.pairs
    cdef uint32_t lowest = buckets.lowest
    cdef Py_ssize_t i, k, m = 0, n_codes = buckets.highest - lowest + 2, last = width - 1
    cdef double* row
    cdef double common, count, rest
    cdef Lanes total
    move_gaps(buckets, sample.n, buckets.highest + 1)
    memset(buckets.sizes, 0, n_codes * width * sizeof(double))
    for i in range(sample.n):
        row = buckets.sizes + (row_codes[i] - lowest) * width
        row[labels[i]] += pairs[i].weight
        row[last] += 1

    for i in range(n_codes):
        row = buckets.sizes + i * width
        common, count = row[0], row[last]
        # Only the rarer labels stay in the row.
        total = lanes_at(row) * lanes(0, 1, 1, width > 4)
        (<Lanes*>row)[0] = total
        if width > 4:
            (<Lanes*>(row + width - 4))[0] *= lanes(1, 1, 1, 0)
            for k in range(4, width, 4):
                total += lanes_at(row + k)
        rest = (lane(total, 0) + lane(total, 1)) + (lane(total, 2) + lane(total, 3))
        buckets.sums[m] = Bucket(common + rest, rest, count, 0)
        buckets.codes[m], buckets.labels[m] = lowest + i, i
        m += count > 0
    buckets.n, buckets.n_present, buckets.width = m, m - buckets.has_gaps, width


cdef void count_cells(Buckets* buckets, const Sample* sample) noexcept nogil:
    """A bucket for each code and label that has rows."""
    cdef const uint32_t* row_codes = buckets.row_codes
    cdef uint32_t lowest = buckets.lowest
    cdef Py_ssize_t i, label, m = 0, n_labels = sample.n_labels
    cdef Py_ssize_t n_codes = buckets.highest - lowest + 2
    cdef Pair* cell
    move_gaps(buckets, sample.n, buckets.highest + 1)
    memset(buckets.cells, 0, n_codes * n_labels * sizeof(Pair))
    for i in range(sample.n):
        cell = buckets.cells + (row_codes[i] - lowest) * n_labels + sample.labels[i]
        cell.weight += sample.pairs[i].weight
        cell.sum += 1 if sample.fractions == NULL else sample.fractions[i]

    cell = buckets.cells
    for i in range(n_codes):
        buckets.n_present = m
        for label in range(n_labels):
            buckets.sums[m] = Bucket(cell.weight, cell.weight * (label != 0), cell.sum, 0)
            buckets.codes[m], buckets.labels[m] = lowest + i, label
            m += cell.sum > 0
            cell += 1
    buckets.n, buckets.width = m, 0


cdef Vectorised sort_rows(Buckets* buckets, const Sample* sample) noexcept nogil:
    """A bucket for each row."""
    cdef const int32_t* order = buckets.sorter.order
    cdef const uint32_t* row_codes = buckets.row_codes
    cdef const Pair* pairs = sample.pairs
    cdef Lanes* sums = <Lanes*>buckets.sums
    cdef uint32_t* codes = buckets.codes
    cdef Py_ssize_t i, at, n = sample.n
    move_gaps(buckets, n, buckets.highest + 1)
    sort_codes(&buckets.sorter, row_codes, n, buckets.lowest, buckets.highest + buckets.has_gaps)
    for i in range(n):
        at = order[i]
        sums[i] = lanes(pairs[at].weight, pairs[at].sum, 1, fabs(pairs[at].sum))
        codes[i] = row_codes[at]
    if sample.criterion in (GINI, ENTROPY, MISCLASSIFICATION, ABSOLUTE_ERROR):
        for i in range(n):
            buckets.labels[i] = sample.labels[order[i]]
    if sample.fractions != NULL:
        for i in range(n):
            buckets.sums[i].count = sample.fractions[order[i]]
    buckets.n, buckets.width = n, 0
    while codes[n - 1] == buckets.gap:
        n -= 1
    buckets.n_present = n
