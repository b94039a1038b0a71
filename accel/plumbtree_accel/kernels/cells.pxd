from .memory cimport address_of


# Rows of doubles or floats, in any order in memory.
cdef struct Cells:
    const char* data
    Py_ssize_t row_stride
    Py_ssize_t column_stride
    bint is_single


cdef inline Cells cells_of(X) except *:
    return Cells(<char*>address_of(X), X.strides[0], X.strides[1], X.itemsize == 4)


cdef inline double cell(Cells cells, Py_ssize_t row, Py_ssize_t column) noexcept nogil:
    cdef const char* address = cells.data + row * cells.row_stride + column * cells.column_stride
    return (<const float*>address)[0] if cells.is_single else (<const double*>address)[0]
