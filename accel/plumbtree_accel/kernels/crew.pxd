cimport cython

ctypedef void (*Task)(void* job, int part, int worker) noexcept nogil


@cython.final
cdef class Crew:
    cdef readonly int size
    cdef Task task
    cdef void* job
    cdef int n_parts
    cdef int unclaimed
    cdef int n_by_caller
    cdef int n_by_helpers  # counted downward
    cdef int unfinished
    cdef int dismissed

    cdef void run(self, Task task, void* job, int n_parts) noexcept nogil
    cdef bint help(self, int worker) noexcept nogil


cdef inline Py_ssize_t share(Py_ssize_t n, int part, int n_parts) noexcept nogil:
    """Where a part begins, when n things are shared out evenly."""
    return n * part // n_parts
