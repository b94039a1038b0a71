cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t

from .core cimport Column
from .crew cimport Crew
from .memory cimport Arena
from .sample cimport Sample
from .sapling cimport Sapling
from .sorting cimport Sorter
from .table cimport CodedTable


# Which codes go right: those from `first` on, short of first + span; or by a table, for levels.
cdef struct Parting:
    const Column* column
    uint32_t first
    uint32_t span
    double threshold  # for a bare column
    const uint8_t* is_listed
    uint8_t missing
    int32_t* rows
    int32_t* spare
    int n
    int entry  # the first of a sparse column that the rows have not passed
    int n_parts
    int32_t* n_left  # for each part


@cython.final
cdef class Rows:
    cdef CodedTable table
    cdef Crew crew
    cdef Arena arena
    cdef const double* weights
    cdef const int32_t* chosen  # the next tree's rows; NULL for all
    cdef int n_chosen
    cdef int32_t* rows
    cdef double* fractions
    cdef Py_ssize_t capacity
    cdef Py_ssize_t end  # of the entries that were last written

    # Scratch.
    cdef int32_t* spare
    cdef double* spare_fractions
    cdef int32_t* n_left
    cdef uint8_t* is_listed
    cdef uint32_t* branches
    cdef Sorter sorter

    cdef int begin_tree(self, const double* weights) noexcept nogil
    cdef void point(self, Sample* sample, Sapling tree, int node) noexcept nogil
    cdef int part_in_two(self, Sapling tree, int node) except -1 nogil
    cdef int spread(self, Sapling tree, int node, Py_ssize_t start) except -1 nogil
    cdef int sort_by_branch(self, Sapling tree, int node) noexcept nogil
    cdef int reserve(self, Py_ssize_t n) except -1 nogil
