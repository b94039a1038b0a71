"""Counts a node's rows into every narrow column at once.

Only the smaller child is counted. The larger is what that leaves of its parent.
"""

from libc.math cimport fabs
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memset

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


cdef class Histograms:
    def __cinit__(self, CodedTable table, Crew crew):
        table.lay_out_by_row()
        self.table, self.crew, self.arena = table, crew, Arena()
        self.offsets = <int32_t*>self.arena.take(table.n_narrow + 1, sizeof(int32_t))
        for j in range(table.n_narrow):
            self.offsets[j] = table.first_bucket[table.narrow[j]]
        self.offsets[table.n_narrow] = table.n_buckets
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
        # Threads share out the columns, so each bucket is summed in the order of the rows.
        cdef Py_ssize_t cells = <Py_ssize_t>n * self.table.n_narrow + self.table.n_buckets
        self.n_parts = min(self.crew.size, self.table.n_narrow, 1 + cells // CELLS_IN_PART)
        self.crew.run(count_part, <void*>self, self.n_parts)
        return self.counted

    cdef Histogram* keep(self, Histogram* histogram) noexcept nogil:
        """Hold a histogram until its node is split, if there is room; or else return NULL."""
        if self.n_free >= WORKING:
            return histogram
        self.release(histogram)
        return NULL

    cdef void release(self, Histogram* histogram) noexcept nogil:
        if histogram != NULL:
            histogram.next_free = self.free
            self.free, self.n_free = histogram, self.n_free + 1

    cdef Bucket total(self, const Histogram* histogram) noexcept nogil:
        cdef Bucket total = Bucket(0, 0, 0, 0)
        cdef const Bucket* bucket
        cdef int i
        for i in range(self.offsets[1]):
            bucket = histogram.buckets + i
            if bucket.count > 0:
                total.weight += bucket.weight
                total.sum += bucket.sum
                total.magnitude += bucket.magnitude
        return total


cdef void count_part(void* job, int part, int worker) noexcept nogil:
    cdef int width = (<Histograms>job).table.n_narrow, n_parts = (<Histograms>job).n_parts
    cdef int first = share(width, part, n_parts), end = share(width, part + 1, n_parts)
    cdef const int32_t* offsets = (<Histograms>job).offsets
    cdef Bucket* buckets = (<Histograms>job).counted.buckets
    cdef Histogram* remainder = (<Histograms>job).remainder
    memset(buckets + offsets[first], 0, (offsets[end] - offsets[first]) * sizeof(Bucket))
    add_rows(
        <Lanes*>buckets, offsets + first, end - first, (<Histograms>job).table.by_row + first,
        width, (<Histograms>job).moments, (<Histograms>job).rows, (<Histograms>job).n,
    )
    if remainder != NULL:
        subtract(<Lanes*>remainder.buckets, <Lanes*>buckets, offsets[first], offsets[end])


cdef Vectorised add_rows(
    Lanes* buckets, const int32_t* offsets, Py_ssize_t n_columns, const uint8_t* by_row,
    Py_ssize_t width, const Pair* moments, const int32_t* rows, Py_ssize_t n,
) noexcept nogil:
    cdef const uint8_t* codes
    cdef Py_ssize_t i, j, row
    cdef Lanes one_row
    for i in range(n):
        row = rows[min(i + LOOK_AHEAD, n - 1)]
        prefetch(by_row + row * width)
        prefetch(by_row + row * width + n_columns - 1)
        prefetch(moments + row)
        row = rows[i]
        codes = by_row + row * width
        one_row = lanes(moments[row].weight, moments[row].sum, 1, fabs(moments[row].sum))
        for j in range(n_columns):
            buckets[offsets[j] + codes[j]] += one_row


cdef Vectorised subtract(Lanes* whole, const Lanes* part, int first, int end) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(first, end):
        whole[i] -= part[i]
