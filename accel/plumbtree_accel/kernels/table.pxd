from libc.stdint cimport int32_t, uint8_t

from .core cimport Column
from .memory cimport Arena


cdef class CodedTable:
    cdef Arena arena
    cdef readonly list coded
    cdef Column* columns
    cdef readonly int n_rows
    cdef readonly int n_features
    cdef bint has_sparse

    # Narrow columns have one-byte codes, and a run of buckets each in a node's histogram.
    cdef int n_narrow
    cdef int32_t* narrow
    cdef int32_t* first_bucket  # by feature; −1 if it is not narrow
    cdef int n_buckets
    cdef uint8_t* by_row  # the narrow columns again, row by row; NULL until it is needed

    cdef int lay_out_by_row(self) except -1
