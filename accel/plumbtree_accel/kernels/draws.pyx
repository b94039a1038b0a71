"""Random orders and samples."""

from libc.stdint cimport uint8_t, uint64_t

import numpy as np

from .core cimport count_at_most
from .memory cimport address_of


def derive(uint64_t key, int purpose, uint64_t index):
    """The key of stream `index` for this purpose."""
    return key_for(key, purpose, index)


def shuffled(items, uint64_t key):
    """The items in a random order."""
    result = np.array(items, dtype=np.intp)
    cdef Py_ssize_t* order = <Py_ssize_t*>address_of(result)
    cdef Py_ssize_t i, j, n = len(result)
    with nogil:
        for i in range(n):
            j = i + below(key, i, n - i)
            order[i], order[j] = order[j], order[i]
    return result


def without_replacement(Py_ssize_t n, Py_ssize_t k, uint64_t key):
    """Flags on k of n positions."""
    result = np.zeros(n, dtype=bool)
    cdef uint8_t* chosen = <uint8_t*>address_of(result)
    cdef Py_ssize_t top, pick
    with nogil:
        for top in range(n - k, n):
            pick = below(key, top, top + 1)
            chosen[top if chosen[pick] else pick] = True
    return result


def with_replacement(weights, Py_ssize_t k, uint64_t key):
    """How often each position comes in k draws, with chances in proportion to the weights."""
    cdef Py_ssize_t i, n = len(weights)
    result = np.zeros(n)
    cdef double* counts = <double*>address_of(result)
    if (weights == 1).all():
        with nogil:
            for i in range(k):
                counts[below(key, i, n)] += 1
        return result
    running = np.cumsum(weights, dtype=np.float64)
    cdef const double* reached = <double*>address_of(running)
    with nogil:
        for i in range(k):
            counts[count_at_most(reached, n, uniform(key, i) * reached[n - 1])] += 1
    return result
