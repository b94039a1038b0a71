cimport cython
from libc.stdint cimport uint64_t

from .histograms cimport Histogram


cdef struct Bud:
    int node
    int depth
    uint64_t key
    Histogram* histogram


@cython.final
cdef class Frontier:
    cdef Bud* buds
    cdef int n_added
    cdef int n
    cdef int capacity
    cdef bint is_stack
    cdef double* highest

    cdef void clear(self) noexcept nogil
    cdef int add(self, Bud bud, double priority) except -1 nogil
    cdef Bud take(self, double scale) noexcept nogil
    cdef void put(self, Py_ssize_t place, double priority) noexcept nogil
