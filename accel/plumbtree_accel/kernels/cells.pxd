from libc.stdint cimport int32_t

from .core cimport place_of
from .memory cimport address_of


# Rows of doubles or floats: an array in any order, or the three arrays of a CSR matrix.
cdef struct Cells:
    const char* data
    Py_ssize_t row_stride
    Py_ssize_t column_stride
    bint is_single
    const int32_t* columns  # NULL for an array
    const int32_t* starts


cdef inline Cells cells_of(X) except *:
    if hasattr(X, "strides"):
        return Cells(<char*>address_of(X), X.strides[0], X.strides[1], X.itemsize == 4, NULL, NULL)
    cdef const int32_t* columns = <int32_t*>address_of(X.indices)
    return Cells(<char*>address_of(X.data), 0, 8, False, columns, <int32_t*>address_of(X.indptr))


cdef inline double cell(Cells cells, Py_ssize_t row, Py_ssize_t column) noexcept nogil:
    cdef Py_ssize_t first, n
    if cells.columns != NULL:
        first, n = cells.starts[row], cells.starts[row + 1] - cells.starts[row]
        column = first + place_of(cells.columns + first, n, column)
        if column == first + n:
            return 0
    cdef const char* address = cells.data + row * cells.row_stride + column * cells.column_stride
    return (<const float*>address)[0] if cells.is_single else (<const double*>address)[0]
