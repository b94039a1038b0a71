"""Counts a node's rows into every narrow column at once.

Only the smaller child is counted. The larger is what that leaves of its parent.
"""

from libc.math cimport fabs
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memset

from .bundles cimport MOST_TALLIES, Bundle, Bundles
from .core cimport Bucket, Pair
from .crew cimport Crew, share
from .memory cimport Arena
from .table cimport CodedTable
from .vectors cimport Lanes, Vectorised, lanes, prefetch

cdef enum:
    POOL_BYTES = 64 << 20
    WORKING = 2  # Two are always left free, for the children of the node in hand.
    MOST_KEPT = 256
    LOOK_AHEAD = 16
    CELLS_IN_PART = 4096
    BLOCK = 32  # So many bundles' buckets stay in the second cache while the rows go by.
    MOST_RUNS = 8
    CELLS_FOR_A_CODE = 16


cdef class Histograms:
    def __cinit__(self, CodedTable table, Crew crew):
        if table.bundles is None:
            table.bundles = Bundles(table)
        self.table, self.bundles, self.crew, self.arena = table, table.bundles, crew, Arena()
        self.slot_size = min(self.bundles.bundles[self.bundles.n].first_code, BLOCK * MOST_TALLIES)
        self.tallies = <Bucket*>self.arena.zeros(
            max(runs_for(self.bundles, table.n_rows), crew.size) * self.slot_size, sizeof(Bucket)
        )
        self.n_pool = WORKING + min(POOL_BYTES // (table.n_buckets * sizeof(Bucket)), MOST_KEPT)
        self.pool = <Histogram*>self.arena.take(self.n_pool, sizeof(Histogram))
        cdef Bucket* buckets = <Bucket*>self.arena.take(
            <size_t>self.n_pool * table.n_buckets, sizeof(Bucket)
        )
        for i in range(self.n_pool):
            self.pool[i].buckets = buckets + <size_t>i * table.n_buckets

    cdef void reset(self, const Pair* moments) noexcept nogil:
        """Begin a tree, with a pair for each row of the table."""
        cdef int i
        self.moments, self.free, self.n_free = moments, NULL, 0
        for i in range(self.n_pool - 1, -1, -1):
            self.release(self.pool + i)

    cdef Histogram* count(self, const int32_t* rows, int n, Histogram* whole) noexcept nogil:
        """The histogram of these rows, which is also taken off `whole` unless that is NULL."""
        self.rows, self.n, self.counted, self.remainder = rows, n, self.free, whole
        self.free, self.n_free = self.free.next_free, self.n_free - 1
        self.counted.source_magnitude = -1
        self.n_runs = runs_for(self.bundles, n)
        cdef Py_ssize_t cells = <Py_ssize_t>n * self.bundles.n + self.table.n_buckets
        self.n_parts = min(self.crew.size, self.bundles.n, 1 + cells // CELLS_IN_PART)
        if self.n_runs > 1:
            self.crew.run(tally_run, <void*>self, self.n_runs)
        self.crew.run(count_bundles, <void*>self, self.n_parts)
        if self.bundles.first_entry != NULL:
            count_entries(<void*>self)
        return self.counted

    cdef void tally(self, int slot, int first, int end, int run) noexcept nogil:
        """Add a run of the rows to a slot, for a block of bundles."""
        cdef const Bundle* bundles = self.bundles.bundles
        cdef Lanes* tallies[BLOCK]
        cdef Py_ssize_t j, start = share(self.n, run, self.n_runs)
        for j in range(first, end):
            tallies[j - first] = <Lanes*>self.tallies + (
                slot * self.slot_size + bundles[j].first_code - bundles[first].first_code
            )
        add_rows(
            tallies, end - first, self.bundles.by_row + first, self.bundles.n, self.moments,
            self.rows + start, share(self.n, run + 1, self.n_runs) - start,
        )

    cdef void enter(self, int slot, int base, int first, int end) noexcept nogil:
        """Move some bundles' tallies into the histogram. Their slots begin with bundle `base`."""
        cdef const Bundle* bundles = self.bundles.bundles
        cdef Lanes* tallies = <Lanes*>self.tallies + slot * self.slot_size
        cdef Lanes* whole = <Lanes*>self.remainder.buckets if self.remainder != NULL else NULL
        cdef int j
        for j in range(first, end):
            enter_bundle(
                bundles + j, tallies + (bundles[j].first_code - bundles[base].first_code),
                self.n_runs, self.slot_size, <Lanes*>self.counted.buckets, whole,
            )

    cdef void keep(self, Histogram* histogram, int node, double gain) noexcept nogil:
        """Hold a bud's histogram. Where room runs out, the bud that gains least loses its own."""
        cdef int i
        histogram.holder, histogram.gain = node, gain
        if self.n_free < WORKING:
            for i in range(self.n_pool):
                if self.pool[i].holder >= 0 and self.pool[i].gain < histogram.gain:
                    histogram = self.pool + i
            self.release(histogram)

    cdef Histogram* reclaim(self, Histogram* histogram, int node) noexcept nogil:
        """The histogram that was kept for a bud; NULL if it was lost."""
        if histogram == NULL or histogram.holder != node:
            return NULL
        histogram.holder = -1
        return histogram

    cdef void release(self, Histogram* histogram) noexcept nogil:
        if histogram != NULL:
            histogram.next_free, histogram.holder = self.free, -1
            self.free, self.n_free = histogram, self.n_free + 1

    cdef Bucket total(self, const Histogram* histogram) noexcept nogil:
        cdef Bucket total = Bucket(0, 0, 0, 0)
        cdef const Bucket* bucket
        cdef int i
        for i in range(self.bundles.n_first):
            bucket = histogram.buckets + i
            if bucket.count > 0:
                total.weight += bucket.weight
                total.sum += bucket.sum
                total.magnitude += bucket.magnitude
        return total


cdef int runs_for(Bundles bundles, Py_ssize_t n) noexcept nogil:
    """Many rows are tallied in runs, for threads to share. The runs, and so the order of every
    sum, depend on the rows alone."""
    cdef Py_ssize_t least = CELLS_FOR_A_CODE * bundles.bundles[bundles.n].first_code + CELLS_IN_PART
    cdef int n_runs = 1, most = MOST_RUNS if bundles.n <= BLOCK else 1
    while n_runs < most and n * bundles.n >= 2 * n_runs * n_runs * least:
        n_runs *= 2
    return n_runs


cdef void tally_run(void* job, int run, int worker) noexcept nogil:
    (<Histograms>job).tally(run, 0, (<Histograms>job).bundles.n, run)


cdef void count_bundles(void* job, int part, int worker) noexcept nogil:
    cdef int n = (<Histograms>job).bundles.n, n_parts = (<Histograms>job).n_parts
    cdef int first = share(n, part, n_parts), end = share(n, part + 1, n_parts)
    if (<Histograms>job).n_runs > 1:
        (<Histograms>job).enter(0, 0, first, end)
        return
    while first < end:
        (<Histograms>job).tally(worker, first, min(first + BLOCK, end), 0)
        (<Histograms>job).enter(worker, first, first, min(first + BLOCK, end))
        first += BLOCK


cdef Vectorised add_rows(
    Lanes** tallies, Py_ssize_t n_bundles, const uint8_t* by_row, Py_ssize_t width,
    const Pair* moments, const int32_t* rows, Py_ssize_t n,
) noexcept nogil:
    cdef const uint8_t* codes
    cdef Py_ssize_t i, j, k, row, in_fours = n_bundles & ~3
    cdef Lanes one_row
    cdef Lanes* places[4]
    cdef Lanes totals[4]
    for i in range(n):
        row = rows[min(i + LOOK_AHEAD, n - 1)]
        prefetch(by_row + row * width)
        prefetch(by_row + row * width + n_bundles - 1)
        prefetch(moments + row)
        row = rows[i]
        codes = by_row + row * width
        one_row = lanes(moments[row].weight, moments[row].sum, 1, fabs(moments[row].sum))
        # Four loads, then four stores: a load would wait to learn where an earlier store goes.
        for j in range(0, in_fours, 4):
            for k in range(4):
                places[k] = tallies[j + k] + codes[j + k]
                totals[k] = places[k][0] + one_row
            for k in range(4):
                places[k][0] = totals[k]
        for k in range(3):
            if in_fours + k < n_bundles:
                tallies[in_fours + k][codes[in_fours + k]] += one_row


cdef Vectorised count_entries(void* job) noexcept nogil:
    """The sparse columns, but for their zeros, which `add_zeros` finds from what is left."""
    cdef const Py_ssize_t* starts = (<Histograms>job).bundles.first_entry
    cdef const int32_t* entries = (<Histograms>job).bundles.entries
    cdef const Pair* moments = (<Histograms>job).moments
    cdef Lanes* part = <Lanes*>(<Histograms>job).counted.buckets
    cdef Histogram* whole = (<Histograms>job).remainder
    cdef Py_ssize_t i, j, row, end = (<Histograms>job).table.n_buckets
    cdef Py_ssize_t first = (<Histograms>job).bundles.n_dense
    cdef Lanes one_row
    memset(part + first, 0, (end - first) * sizeof(Bucket))
    for i in range((<Histograms>job).n):
        row = (<Histograms>job).rows[i]
        one_row = lanes(moments[row].weight, moments[row].sum, 1, fabs(moments[row].sum))
        for j in range(starts[row], starts[row + 1]):
            part[entries[j]] += one_row
    for i in range(first, end if whole != NULL else first):
        (<Lanes*>whole.buckets)[i] -= part[i]


cdef Vectorised enter_bundle(
    const Bundle* bundle, Lanes* tallies, int n_runs, Py_ssize_t apart, Lanes* part, Lanes* whole
) noexcept nogil:
    cdef Py_ssize_t i, member, run, size = bundle.size, n_members = bundle.n_members
    cdef Py_ssize_t first = bundle.first_bucket, end = bundle[1].first_bucket
    cdef const int32_t* buckets = bundle.buckets
    cdef Lanes total, zero = lanes(0, 0, 0, 0)
    for run in range(1, n_runs):
        for i in range(size):
            tallies[i] += tallies[run * apart + i]
            tallies[run * apart + i] = zero
    if n_members == 1:
        for i in range(size):
            part[first + i], tallies[i] = tallies[i], zero
    else:
        memset(part + first, 0, (end - first) * sizeof(Bucket))
        for i in range(size):
            total, tallies[i] = tallies[i], zero
            for member in range(n_members):
                part[buckets[i * n_members + member]] += total
    for i in range(first, end if whole != NULL else first):
        whole[i] -= part[i]
