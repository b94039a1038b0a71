"""Coded columns, as the kernels see them."""

from libc.stdint cimport int32_t, uint8_t

from .core cimport Column, code_at
from .memory cimport Arena, address_of

cdef enum:
    TILE = 256


cdef class CodedTable:
    def __cinit__(self, list coded, int n_rows):
        self.arena, self.coded, self.n_rows, self.n_features = Arena(), coded, n_rows, len(coded)
        self.columns = <Column*>self.arena.take(len(coded), sizeof(Column))
        self.narrow = <int32_t*>self.arena.take(len(coded), sizeof(int32_t))
        self.first_bucket = <int32_t*>self.arena.take(len(coded), sizeof(int32_t))
        cdef int feature
        for feature, column in enumerate(coded):
            self.columns[feature] = Column(
                codes=<uint8_t*>address_of(column.codes),
                width=column.width,
                n_codes=column.n_codes,
                categorical=column.categorical,
                lows=<double*>address_of(column.lows),
                highs=<double*>address_of(column.highs),
                raw=<char*>address_of(column.raw),
                raw_stride=0 if column.raw is None else column.raw.strides[0],
                raw_is_single=column.raw is not None and column.raw.itemsize == 4,
                entries=<int32_t*>address_of(column.entries),
                n_entries=0 if column.entries is None else len(column.entries),
                zero=0,
            )
            self.first_bucket[feature] = -1
            if column.entries is not None:
                self.has_sparse = True
                self.columns[feature].zero = code_at(self.columns + feature, -1)
            elif column.width == 1:
                self.first_bucket[feature] = self.n_buckets
                self.narrow[self.n_narrow] = feature
                self.n_narrow += 1
                self.n_buckets += column.n_codes + 1

    cdef int lay_out_by_row(self) except -1:
        """A deep node's rows are far apart, and this way each is in one or two cache lines."""
        if self.by_row != NULL:
            return 0
        cdef Py_ssize_t j, row, first = 0, width = self.n_narrow, n = self.n_rows
        cdef uint8_t* by_row = <uint8_t*>self.arena.take(n, width)
        cdef const uint8_t* codes
        # The GIL is kept, so that a second thread that asks finds the copy whole.
        while first < n:
            for j in range(width):
                codes = self.columns[self.narrow[j]].codes
                for row in range(first, min(first + TILE, n)):
                    by_row[row * width + j] = codes[row]
            first += TILE
        self.by_row = by_row
        return 0
