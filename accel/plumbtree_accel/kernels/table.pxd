from .core cimport Column
from .memory cimport Arena


cdef class CodedTable:
    cdef Arena arena
    cdef readonly list coded
    cdef Column* columns
    cdef readonly int n_rows
    cdef readonly int n_features
    cdef bint has_sparse

    cdef int n_narrow
    cdef int n_buckets  # in a histogram of all the narrow columns
    cdef object bundles  # made by the first grower that counts histograms
