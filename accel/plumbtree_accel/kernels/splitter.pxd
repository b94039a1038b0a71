cimport cython
from libc.stdint cimport int32_t, uint64_t

from .core cimport Bucket
from .crew cimport Crew
from .memory cimport Arena
from .quinlan cimport Quinlan
from .sample cimport Sample
from .search cimport Limits, Offer, Workspace
from .sparse cimport Census
from .table cimport CodedTable


cdef struct Span:
    const int32_t* first
    const int32_t* end


@cython.final
cdef class Splitter:
    cdef CodedTable table
    cdef Crew crew
    cdef Arena arena
    cdef Workspace** workspaces
    cdef Limits limits
    cdef Quinlan quinlan
    cdef bint at_random
    cdef bint shuffles
    cdef int n_drawn
    cdef int max_features

    cdef int32_t* features  # those that this tree may use, and then in the order drawn
    cdef int32_t* swaps
    cdef int n_features
    cdef int n_wanted
    cdef Offer* offers  # by feature
    cdef Span* constant  # by feature: rows among which it has been found to have no split

    # The node in hand.
    cdef const Sample* sample
    cdef Bucket* histogram
    cdef double centre
    cdef uint64_t key
    cdef Census census
    cdef int n_parts
    cdef int32_t* unsure  # the features that a rough search could not rule out
    cdef double rival

    cdef int begin_tree(self, features) except -1
    cdef int best_split(
        self, const Sample* sample, Bucket* histogram, double centre, uint64_t key
    ) noexcept nogil
    cdef void draw(self, int end) noexcept nogil
    cdef bint is_constant(self, int feature) noexcept nogil
    cdef double offer_some(self, int first, int end, int worker, bint roughly) noexcept nogil
    cdef double offer_bare(self, const int32_t* features, int n, int worker) noexcept nogil
    cdef double offer(self, int feature, int worker, double rival, bint roughly) noexcept nogil
    cdef int search_in_turn(self) noexcept nogil
    cdef int search_wanted(self) noexcept nogil
    cdef double best_among(self, int n) noexcept nogil
    cdef int first_best(self, double best) noexcept nogil
