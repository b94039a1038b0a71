"""Weighted sums and exponentials that round exactly as the reference's do."""

from libc.math cimport exp
from libc.stdint cimport uint8_t

import numpy as np

from .core cimport Total, add_to, rounded
from .memory cimport address_of
from .vectors cimport Lanes, Totals, Vectorised, add_lanes, lane, lanes


def total(values):
    """The correctly rounded sum."""
    values = np.ascontiguousarray(values, np.float64)
    cdef const double* x = <double*>address_of(values)
    cdef Py_ssize_t i, n = len(values)
    cdef Total sum = Total(0, 0)
    with nogil:
        add_in_fours(&sum, x, n >> 2)
        for i in range(n & ~3, n):
            add_to(&sum, x[i])
    return rounded(sum)


cdef Vectorised add_in_fours(Total* sum, const double* x, Py_ssize_t n) noexcept nogil:
    cdef Totals sums = Totals(lanes(0, 0, 0, 0), lanes(0, 0, 0, 0))
    cdef Py_ssize_t i
    for i in range(n):
        add_lanes(&sums, <Lanes*>x + i)
    for i in range(4):
        add_to(sum, lane(sums.rough, i))
        sum.error += lane(sums.error, i)


def exponentials(values):
    """e^x from the C library, whose last digit NumPy's own routine does not always match."""
    result = np.array(values, np.float64, order="C")
    cdef double* x = <double*>address_of(result)
    cdef Py_ssize_t i, n = result.size
    with nogil:
        for i in range(n):
            x[i] = exp(x[i])
    return result


def scaled_unless(values, flags, double factor):
    """The values, each times the factor unless it is flagged."""
    values, flags = np.ascontiguousarray(values, np.float64), np.ascontiguousarray(flags, bool)
    result = np.empty(len(values))
    cdef const double* x = <double*>address_of(values)
    cdef const uint8_t* is_flagged = <uint8_t*>address_of(flags)
    cdef double* scaled = <double*>address_of(result)
    cdef double[2] factors = [factor, 1]
    cdef Py_ssize_t i, n = len(values)
    with nogil:
        for i in range(n):
            scaled[i] = x[i] * factors[is_flagged[i]]
    return result
