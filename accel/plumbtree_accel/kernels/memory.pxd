cdef class Arena:
    cdef list blocks

    cdef void* take(self, size_t count, size_t size) except NULL
    cdef void* zeros(self, size_t count, size_t size) except NULL


cdef int resize(void* pointer, size_t count, size_t size) except -1 nogil
cdef void* address_of(object array) except? NULL
