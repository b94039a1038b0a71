from libc.stdint cimport int32_t, uint32_t, uint64_t

from .memory cimport Arena

cdef enum:
    FEW = 64  # Up to this many rows, comparing all pairs beats any other sort.


cdef struct Sorter:
    int32_t* order
    uint64_t* keys
    uint64_t* spare


cdef int equip_sorter(Sorter* sorter, Arena arena, Py_ssize_t capacity) except -1
cdef void sort_codes(
    Sorter* sorter, const uint32_t* codes, int n, uint32_t lowest, uint32_t highest
) noexcept nogil
