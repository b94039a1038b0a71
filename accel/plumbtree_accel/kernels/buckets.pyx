"""Fills a node's buckets for one column: by counting where codes are few, else by sorting."""

from libc.math cimport fabs
from libc.stdint cimport UINT32_MAX, int32_t, uint8_t, uint32_t
from libc.string cimport memset

from .core cimport ABSOLUTE_ERROR, GINI, Bucket, Column, Pair, has_classes, mask_of, wide_code
from .memory cimport Arena
from .sample cimport Sample
from .sorting cimport equip_sorter, sort_codes
from .vectors cimport Lanes, Vectorised, across, if_at_least, lanes, lanes_at

cdef enum:
    # Rows in a run often share a code, and each would wait for the last one's store. So they
    # take turns among copies of the histogram.
    COPIES = 4
    MOST_CELLS = 1 << 16
    ROWS_WORTH_VECTORS = 48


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
    cdef uint32_t code, width = column.width, mask = mask_of(width)
    cdef uint32_t lowest = UINT32_MAX, highest = 0
    cdef Py_ssize_t i, n = sample.n
    if n < ROWS_WORTH_VECTORS:
        for i in range(n):
            code = row_codes[i] = wide_code(codes, width, mask, rows[i])
            lowest, highest = min(lowest, code), max(highest, code)
        set_range(buckets, n, lowest, highest, column.n_codes)
        return
    # CART's rows ascend, so these are a whole stretch of the column, as at a root.
    if width == 1 and sample.fractions == NULL and rows[n - 1] - rows[0] == n - 1:
        codes += rows[0]
        for i in range(n):
            row_codes[i] = codes[i]
    elif width == 1:
        for i in range(n):
            row_codes[i] = codes[rows[i]]
    else:
        for i in range(n):
            row_codes[i] = wide_code(codes, width, mask, rows[i])
    scan_range(buckets, n, column.n_codes)


cdef void find_range(Buckets* buckets, int n, uint32_t gap) noexcept nogil:
    scan_range(buckets, n, gap)


cdef Vectorised scan_range(Buckets* buckets, Py_ssize_t n, uint32_t gap) noexcept nogil:
    cdef const uint32_t* row_codes = buckets.row_codes
    cdef uint32_t lowest = UINT32_MAX, highest = 0
    cdef Py_ssize_t i
    for i in range(n):
        lowest, highest = min(lowest, row_codes[i]), max(highest, row_codes[i])
    set_range(buckets, n, lowest, highest, gap)


cdef inline void set_range(
    Buckets* buckets, Py_ssize_t n, uint32_t lowest, uint32_t highest, uint32_t gap
) noexcept nogil:
    cdef const uint32_t* row_codes = buckets.row_codes
    cdef Py_ssize_t i
    buckets.has_gaps, buckets.has_values = highest == gap, lowest != gap
    if buckets.has_gaps:
        highest = 0
        for i in range(n):
            highest = max(highest, row_codes[i] & -<uint32_t>(row_codes[i] != gap))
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


cdef void fill(Buckets* buckets, const Sample* sample, bint whole_codes) noexcept nogil:
    """Fill from the gathered codes, of which some must be values, in the cheapest exact way.

    `whole_codes` says that the buckets go straight to the sweep, which needs no label or magnitude.
    """
    cdef Py_ssize_t n = sample.n, n_codes = buckets.highest - buckets.lowest + 2
    cdef int width = (sample.n_labels + 4) & ~3
    if has_classes(sample.criterion):
        if (
            sample.criterion == GINI
            and whole_codes
            and sample.fractions == NULL
            and n_codes * width <= buckets.most_cells
            and n_codes * (width + 8) <= 24 * n
        ):
            count_sizes(buckets, sample, width)
        elif n_codes * sample.n_labels <= min(2 * n, buckets.most_cells):
            count_cells(buckets, sample)
        else:
            sort_rows(buckets, sample)
    elif sample.criterion == ABSOLUTE_ERROR or not is_countable(buckets, sample):
        sort_rows(buckets, sample)
    elif n_codes == 3 and whole_codes and not buckets.has_gaps:
        add_up_two_codes(buckets, sample)
    else:
        add_up(buckets, sample, 0)


cdef void count_sums(Buckets* buckets, const Sample* sample, int shift) noexcept nogil:
    """A bucket for each run of 2^shift codes that has rows."""
    add_up(buckets, sample, shift)


cdef Vectorised add_up_two_codes(Buckets* buckets, const Sample* sample) noexcept nogil:
    cdef uint32_t cut = buckets.lowest
    cdef int32_t* codes = <int32_t*>buckets.row_codes
    cdef Lanes weight, sum, code, zero = lanes(0, 0, 0, 0), ones = lanes(1, 1, 1, 1)
    cdef Lanes left_weight = zero, left_sum = zero, right_weight = zero, right_sum = zero
    cdef Lanes left_count = zero, cuts = ones * <double>cut, is_left
    cdef Py_ssize_t i, n = sample.n
    codes[n] = codes[n + 1] = codes[n + 2] = cut + 1
    for i in range(0, n, 4):
        code = lanes(codes[i], codes[i + 1], codes[i + 2], codes[i + 3])
        weight, sum = lanes_at(sample.weights + i), lanes_at(sample.sums + i)
        is_left = if_at_least(cuts, code, ones, zero)
        left_count += is_left
        left_weight += weight * is_left
        left_sum += sum * is_left
        right_weight += weight * (ones - is_left)
        right_sum += sum * (ones - is_left)
    cdef double n_left = across(&left_count)
    (<Lanes*>buckets.sums)[0] = lanes(across(&left_weight), across(&left_sum), n_left, 0)
    (<Lanes*>buckets.sums)[1] = lanes(across(&right_weight), across(&right_sum), n - n_left, 0)
    buckets.codes[0], buckets.codes[1] = cut, cut + 1
    buckets.n, buckets.n_present, buckets.width = 2, 2, 0


cdef Vectorised add_up(Buckets* buckets, const Sample* sample, int shift) noexcept nogil:
    cdef Lanes* histogram = <Lanes*>buckets.histogram
    cdef Lanes* sums = <Lanes*>buckets.sums
    cdef const double* row_weights = sample.weights
    cdef const double* row_sums = sample.sums
    cdef const uint32_t* row_codes = buckets.row_codes
    cdef uint32_t* codes = buckets.codes
    cdef uint32_t lowest = buckets.lowest, n_runs = ((buckets.highest - lowest) >> shift) + 1
    cdef size_t i, k, at, m = 0, n = sample.n, done = 0
    cdef size_t places[COPIES]
    cdef Lanes totals[COPIES]
    cdef Lanes row, zero = lanes(0, 0, 0, 0)
    move_gaps(buckets, n, lowest + (n_runs << shift))

    if shift == 0 and n >= 16 * n_runs and (n_runs + 1) * COPIES <= MOST_COUNTED:
        while done + COPIES <= n:
            for k in range(COPIES):
                i = done + k
                places[k] = <size_t>(row_codes[i] - lowest) * COPIES + k
                row = lanes(row_weights[i], row_sums[i], 1, fabs(row_sums[i]))
                totals[k] = histogram[places[k]] + row
            for k in range(COPIES):
                histogram[places[k]] = totals[k]
            done += COPIES
        for i in range(n_runs + 1):
            totals[0] = zero
            for k in range(COPIES):
                totals[0] += histogram[i * COPIES + k]
                histogram[i * COPIES + k] = zero
            histogram[i] = totals[0]
    for i in range(done, n):
        at = (row_codes[i] - lowest) >> shift
        histogram[at] += lanes(row_weights[i], row_sums[i], 1, fabs(row_sums[i]))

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
    cdef const double* weights = sample.weights
    cdef uint32_t lowest = buckets.lowest
    cdef Py_ssize_t i, k, m = 0, n_codes = buckets.highest - lowest + 2, last = width - 1
    cdef Py_ssize_t n = sample.n
    cdef double* sizes = buckets.sizes
    cdef double* row
    cdef double common, count, rest
    cdef Lanes total
    move_gaps(buckets, sample.n, buckets.highest + 1)
    memset(buckets.sizes, 0, n_codes * width * sizeof(double))
    for i in range(n):
        sizes[(row_codes[i] - lowest) * width + labels[i]] += weights[i]
    for i in range(n if buckets.counts_rows else 0):
        sizes[(row_codes[i] - lowest) * width + last] += 1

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
        rest = across(&total)
        (<Lanes*>buckets.sums)[m] = lanes(common + rest, rest, max(count, 1), 0)
        buckets.codes[m], buckets.labels[m] = lowest + i, i
        m += common + rest > 0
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
        cell.weight += sample.weights[i]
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
    cdef const double* row_weights = sample.weights
    cdef const double* row_sums = sample.sums
    cdef Lanes* sums = <Lanes*>buckets.sums
    cdef uint32_t* codes = buckets.codes
    cdef Py_ssize_t i, at, n = sample.n
    move_gaps(buckets, n, buckets.highest + 1)
    sort_codes(&buckets.sorter, row_codes, n, buckets.lowest, buckets.highest + buckets.has_gaps)
    for i in range(n):
        at = order[i]
        sums[i] = lanes(row_weights[at], row_sums[at], 1, fabs(row_sums[at]))
        codes[i] = row_codes[at]
    if has_classes(sample.criterion) or sample.criterion == ABSOLUTE_ERROR:
        for i in range(n):
            buckets.labels[i] = sample.labels[order[i]]
    if sample.fractions != NULL:
        for i in range(n):
            buckets.sums[i].count = sample.fractions[order[i]]
    buckets.n, buckets.width = n, 0
    while codes[n - 1] == buckets.gap:
        n -= 1
    buckets.n_present = n
