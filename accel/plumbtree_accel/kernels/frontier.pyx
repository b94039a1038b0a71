"""The buds that wait to be split."""

from libc.math cimport INFINITY
from libc.stdlib cimport free

from plumbtree_reference import ties

from .core cimport tie_floor
from .memory cimport resize

cdef double TIE = ties.TIE


cdef class Frontier:
    """With no limit on leaves the order changes nothing, and a stack keeps rows in the cache.

    Under a limit, the oldest bud that ties with the best comes first. A heap cannot find that one;
    a tournament tree over the buds in order of age can. `highest` is that tree.
    """

    def __cinit__(self, most_leaves):
        self.is_stack = most_leaves is None
        if not self.is_stack:
            self.capacity = 1 << (2 * most_leaves).bit_length()
            resize(&self.buds, self.capacity, sizeof(Bud))
            resize(&self.highest, 2 * <size_t>self.capacity, sizeof(double))

    def __dealloc__(self):
        free(self.buds)
        free(self.highest)

    cdef void clear(self) noexcept nogil:
        cdef Py_ssize_t i
        self.n = self.n_added = 0
        for i in range(0 if self.is_stack else 2 * <Py_ssize_t>self.capacity):
            self.highest[i] = -INFINITY

    cdef int add(self, Bud bud, double priority) except -1 nogil:
        if self.is_stack:
            if self.n == self.capacity:
                resize(&self.buds, 2 * <size_t>self.capacity + 64, sizeof(Bud))
                self.capacity = 2 * self.capacity + 64
            self.buds[self.n] = bud
        else:
            self.buds[self.n_added] = bud
            self.put(self.n_added, priority)
            self.n_added += 1
        self.n += 1
        return 0

    cdef Bud take(self, double scale) noexcept nogil:
        self.n -= 1
        if self.is_stack:
            return self.buds[self.n]
        cdef double floor = tie_floor(self.highest[1], scale, TIE)
        cdef Py_ssize_t at = 1
        while at < self.capacity:
            at = 2 * at + (self.highest[2 * at] < floor)
        self.put(at - self.capacity, -INFINITY)
        return self.buds[at - self.capacity]

    cdef void put(self, Py_ssize_t place, double priority) noexcept nogil:
        cdef Py_ssize_t at = place + self.capacity
        self.highest[at] = priority
        while at > 1:
            at >>= 1
            self.highest[at] = max(self.highest[2 * at], self.highest[2 * at + 1])
