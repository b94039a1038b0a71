cimport cython
from libc.stdint cimport int32_t, uint32_t

from .core cimport Node


cdef struct Growth:
    uint32_t start  # where the node's rows begin in the grower's list
    uint32_t cut  # the highest code that goes left


@cython.final
cdef class Sapling:
    cdef int n_values
    cdef int n_nodes
    cdef int capacity
    cdef Node* nodes
    cdef double* values
    cdef double* weights
    cdef double* impurities
    cdef int32_t* n_rows
    cdef Growth* growth
    cdef int32_t* levels
    cdef Py_ssize_t n_levels
    cdef Py_ssize_t level_capacity

    cdef int expect(self, size_t n_nodes) except -1 nogil
    cdef int reserve(self, size_t n_nodes) except -1 nogil
    cdef int add_nodes(self, int n) except -1 nogil
    cdef int32_t* add_levels(self, int node, int n) except NULL nogil
    cdef int list_nodes(self, int32_t* order) except -1 nogil


cdef inline double cost_of(Sapling tree, int node) noexcept nogil:
    return tree.weights[node] * tree.impurities[node]
