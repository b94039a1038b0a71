from libc.stdint cimport uint64_t


cpdef uint64_t derive(uint64_t key, int purpose, uint64_t index) noexcept nogil
cdef double uniform(uint64_t key, uint64_t counter) noexcept nogil
cdef Py_ssize_t below(uint64_t key, uint64_t counter, Py_ssize_t n) noexcept nogil
