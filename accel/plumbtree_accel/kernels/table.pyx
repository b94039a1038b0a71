"""Coded columns, as the kernels see them."""

from libc.stdint cimport int32_t, uint8_t

from .core cimport Column, code_at, is_narrow
from .memory cimport Arena, address_of


cdef class CodedTable:
    def __cinit__(self, list coded, int n_rows):
        self.arena, self.coded, self.n_rows, self.n_features = Arena(), coded, n_rows, len(coded)
        self.columns = <Column*>self.arena.take(len(coded), sizeof(Column))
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
            if column.entries is not None:
                self.has_sparse = True
                self.columns[feature].zero = code_at(self.columns + feature, -1)
            if is_narrow(self.columns + feature):
                self.n_narrow += 1
                self.n_buckets += column.n_codes + 1
