from libc.stdint cimport uint64_t

from .core cimport Pair
from .crew cimport Crew
from .frontier cimport Bud, Frontier
from .histograms cimport Histogram, Histograms
from .memory cimport Arena
from .partition cimport Rows
from .sample cimport Sample, Source
from .sapling cimport Sapling
from .search cimport Offer
from .splitter cimport Splitter
from .table cimport CodedTable


cdef class Grower:
    cdef readonly object rules
    cdef readonly Sapling sapling
    cdef public bint cancelled
    cdef public object last_tree  # what a caller harvested, until the next tree begins
    cdef CodedTable table
    cdef Crew crew
    cdef Arena arena
    cdef Splitter splitter
    cdef Rows rows
    cdef Frontier frontier
    cdef Histograms histograms  # None where they would not pay
    cdef Source source
    cdef Sample sample
    cdef object scratch
    cdef Pair* moments  # in the scratch of this grower, or of its trunk's

    # The rules, as numbers.
    cdef int max_depth
    cdef int max_leaves
    cdef bint depth_wise
    cdef double least_to_split
    cdef double least_fraction
    cdef double least_hessian
    cdef double impurity_floor
    cdef double gain_floor
    cdef double category_penalty

    # The tree in hand.
    cdef object arrays  # kept alive for `source` and `rows`, which point into them
    cdef int bough_rows
    cdef readonly list boughs
    cdef int n_leaves
    cdef double root_weight
    cdef double root_scale
    cdef double root_centre
    cdef double lightest
    cdef Py_ssize_t work_since_check

    cdef int grow_all(self, uint64_t key, int depth) except -1 nogil
    cdef int sprout_root(self, uint64_t key, int depth) except -1 nogil
    cdef void find_lightest(self, const Pair* moments, int n, Histogram* root) noexcept nogil
    cdef int split(self, Bud bud) except -1 nogil
    cdef void describe(self, int node, Histogram** histogram, bint searched) noexcept nogil
    cdef bint is_precise(self, Histogram* histogram) noexcept nogil
    cdef int consider(self, Bud bud) except -1 nogil
    cdef int put_off(self, Bud bud) except -1
    cdef bint must_stop(self, int depth) noexcept nogil
    cdef bint may_split(self, int n, int depth) noexcept nogil
    cdef bint is_worth_counting(self, int n) noexcept nogil
    cdef bint gains_enough(self, double gain) noexcept nogil
    cdef int record(self, int node, int feature, const Offer* offer) except -1 nogil
    cdef int check_for_interrupt(self, Py_ssize_t work) except -1 nogil
