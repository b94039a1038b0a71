"""Scratch memory. It is reserved for the worst case; only the pages that are touched cost any."""

cimport cython
from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from libc.stdlib cimport free, malloc, realloc
from libc.string cimport memset

cdef enum:
    CACHE_LINE = 64


@cython.no_gc_clear
cdef class Arena:
    """Blocks that last as long as the arena. No two share a cache line, so threads do not clash."""

    def __cinit__(self):
        self.blocks = []

    def __dealloc__(self):
        for block in self.blocks or ():
            free(<void*><size_t>block)

    cdef void* take(self, size_t count, size_t size) except NULL:
        cdef size_t block = <size_t>malloc(count * size + 4 * CACHE_LINE)
        if block == 0:
            raise MemoryError(f"Could not reserve {count * size:,} bytes.")
        self.blocks.append(block)
        # A spare line lies on either side, so that a vector may overhang the ends.
        return <void*>(block - block % CACHE_LINE + 2 * CACHE_LINE)

    cdef void* zeros(self, size_t count, size_t size) except NULL:
        return memset(self.take(count, size), 0, count * size)


cdef int resize(void* pointer, size_t count, size_t size) except -1 nogil:
    """Reallocate the array whose address is stored at `pointer`."""
    cdef void* moved = realloc((<void**>pointer)[0], count * size + 1)
    if moved == NULL:
        with gil:
            raise MemoryError(f"Could not reserve {count * size:,} bytes.")
    (<void**>pointer)[0] = moved
    return 0


cdef void* address_of(object array) except? NULL:
    """Where an array's first element is; NULL for None. The caller keeps the array alive."""
    cdef Py_buffer view
    if array is None:
        return NULL
    PyObject_GetBuffer(array, &view, PyBUF_STRIDES)
    cdef void* address = view.buf
    PyBuffer_Release(&view)
    return address
