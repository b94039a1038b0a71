"""Turns one column of numbers into ranks, and ranks into bins."""

from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

import numpy as np

from plumbtree_reference import draws, ties

from .cells cimport Cells, cell, cells_of
from .core cimport Total, add_to, lowered, rounded
from .memory cimport address_of
from .vectors cimport prefetch

cdef double TIE = ties.TIE
cdef uint64_t GOLDEN_GAMMA = draws.GOLDEN_GAMMA

cdef enum:
    LOOK_AHEAD = 24


def transposed(block):
    """A few columns of doubles or floats, as rows of doubles."""
    cdef Cells cells = cells_of(block)
    cdef Py_ssize_t i, j, n = block.shape[0], width = block.shape[1]
    if block.itemsize == 8 and block.flags.f_contiguous:
        return block.T
    result = np.empty((width, n))
    cdef double* columns = <double*>address_of(result)
    cdef const char* ahead
    with nogil:
        for i in range(n):
            ahead = cells.data + min(i + LOOK_AHEAD, n - 1) * cells.row_stride
            prefetch(ahead)
            prefetch(ahead + (width - 1) * cells.column_stride)
            for j in range(width):
                columns[j * n + i] = cell(cells, i, j)
    return result


def number_by_hashing(values, int most):
    """The distinct values in the order met, NaN first, and each row's place among them.

    None if there seem to be more than `most`, which is under 2¹⁶. Most real columns have few
    values, and this takes a tenth of the time of a sort.
    """
    cdef int bits = (2 * most).bit_length(), n_found = 1
    found, places = np.empty(most + 2), np.empty(len(values), np.uint32)
    table = np.zeros(1 << bits, np.uint16)
    cdef const double* x = <double*>address_of(values)
    cdef double* distinct = <double*>address_of(found)
    cdef uint32_t* place = <uint32_t*>address_of(places)
    cdef uint16_t* slots = <uint16_t*>address_of(table)
    cdef uint64_t word, slot, mask = (1 << bits) - 1
    cdef Py_ssize_t i, n = len(values)
    # If there were as few as `most`, so many values would almost surely hold a repeat.
    cdef Py_ssize_t telling = int(4 * most**0.5)
    cdef double value
    found[0] = np.nan
    with nogil:
        for i in range(n):
            value = x[i] + 0.0  # −0 becomes 0
            if value != value:
                place[i] = 0
                continue
            memcpy(&word, &value, 8)
            slot = (word ^ word >> 32) * GOLDEN_GAMMA >> (64 - bits)
            while distinct[slots[slot]] != value:
                if slots[slot] == 0:
                    distinct[n_found], slots[slot] = value, n_found
                    n_found += 1
                else:
                    slot = (slot + 1) & mask
            place[i] = slots[slot]
            if n_found > most or n_found - 2 == i == telling:
                n_found = 0
                break
    return None if n_found == 0 else (found[:n_found], places)


def number_in_order(values, order):
    """The same, ascending, from the order of the rows that have a value."""
    found, places = np.empty(len(order) + 1), np.zeros(len(values), np.uint32)
    cdef const double* x = <double*>address_of(values)
    cdef const Py_ssize_t* rows = <Py_ssize_t*>address_of(order)
    cdef double* distinct = <double*>address_of(found)
    cdef uint32_t* place = <uint32_t*>address_of(places)
    cdef Py_ssize_t i, last = 0, n = len(order)
    found[0] = np.nan
    cdef double value, previous = distinct[0]
    with nogil:
        for i in range(n):
            value = x[rows[i]] + 0.0
            last += value != previous
            distinct[last] = previous = value
            place[rows[i]] = last
    return found[: last + 1], places


def weigh(places, weights, Py_ssize_t n_places):
    """The weight at each place. None gives each row the weight 1."""
    result = np.zeros(n_places)
    cdef const uint32_t* place = <uint32_t*>address_of(places)
    cdef const double* weight = <double*>address_of(weights)
    cdef double* sizes = <double*>address_of(result)
    cdef Py_ssize_t i, n = len(places)
    with nogil:
        for i in range(n):
            sizes[place[i]] += weight[i] if weight else 1
    return result


def bin_starts(sizes, int max_bins):
    """Where each bin starts, among ascending values of these positive weights."""
    cdef const double* weights = <double*>address_of(sizes)
    cdef Py_ssize_t i, n_bins = 0, n = len(sizes)
    result = np.empty(min(max_bins, n), np.intp)
    cdef Py_ssize_t* starts = <Py_ssize_t*>address_of(result)
    cdef Total total = Total(0, 0), capped = Total(0, 0)
    cdef double cap, left, size, share = 0, filled = 0
    with nogil:
        for i in range(n):
            add_to(&total, weights[i])
        cap = rounded(total) / max_bins
        for i in range(n):
            add_to(&capped, min(weights[i], cap))
        left = rounded(capped)
        for i in range(n):
            size = min(weights[i], cap)
            if n_bins < max_bins and (filled + size / 2 >= share or n - i <= max_bins - n_bins):
                left, filled = left - filled, 0
                share = lowered(left / (max_bins - n_bins), TIE)
                starts[n_bins] = i
                n_bins += 1
            filled += size
    return result[:n_bins]


def pack(places, codes, Py_ssize_t width):
    """The code of each row's place, in `width` bytes."""
    cdef Py_ssize_t i, n = len(places)
    result = np.empty(n * width + 4, np.uint8)
    cdef const uint32_t* place = <uint32_t*>address_of(places)
    cdef const uint32_t* code = <uint32_t*>address_of(codes)
    cdef uint8_t* packed = <uint8_t*>address_of(result)
    with nogil:
        for i in range(n):
            memcpy(packed + i * width, code + place[i], 4)
    return result
