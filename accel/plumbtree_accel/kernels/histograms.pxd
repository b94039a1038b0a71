cimport cython
from libc.stdint cimport int32_t

from .bundles cimport Bundles
from .core cimport Bucket, Pair
from .crew cimport Crew
from .memory cimport Arena
from .table cimport CodedTable


# A node's buckets in all the narrow columns.
cdef struct Histogram:
    Bucket* buckets
    # Rounding errors are in proportion to these, of the last ancestor that was counted directly.
    # A magnitude of −1 stands for this node itself.
    double source_weight
    double source_magnitude
    Histogram* next_free
    int holder  # the bud that it is kept for; −1 while it is free or in use
    double gain  # that bud's


@cython.final
cdef class Histograms:
    cdef CodedTable table
    cdef Crew crew
    cdef Arena arena
    cdef Bundles bundles
    cdef Bucket* tallies  # zeroed slots, each with a bucket for every code of a block of bundles
    cdef int slot_size
    cdef Histogram* pool
    cdef int n_pool
    cdef Histogram* free
    cdef int n_free
    cdef const Pair* moments

    # The job in hand.
    cdef const int32_t* rows
    cdef int n
    cdef int n_parts
    cdef int n_runs
    cdef Histogram* counted
    cdef Histogram* remainder

    cdef void reset(self, const Pair* moments) noexcept nogil
    cdef Histogram* count(self, const int32_t* rows, int n, Histogram* whole) noexcept nogil
    cdef void keep(self, Histogram* histogram, int node, double gain) noexcept nogil
    cdef Histogram* reclaim(self, Histogram* histogram, int node) noexcept nogil
    cdef void release(self, Histogram* histogram) noexcept nogil
    cdef void tally(self, int slot, int first, int end, int run) noexcept nogil
    cdef void enter(self, int slot, int base, int first, int end) noexcept nogil
    cdef Bucket total(self, const Histogram* histogram) noexcept nogil
