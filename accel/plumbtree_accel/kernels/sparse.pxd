from libc.stdint cimport int32_t, uint32_t

from .buckets cimport Buckets
from .core cimport Bucket, Column
from .memory cimport Arena
from .sample cimport Sample


# What the searches of sparse columns need to know of the node in hand.
cdef struct Census:
    uint32_t* positions  # by row: its place in the sample, if it is there
    Bucket* totals  # by label
    int n_labels


# One thread's stand-in for the sample.
cdef struct Thinned:
    Sample sample
    Sample own
    int32_t* positions
    Bucket* zeros


cdef int equip_census(Census* census, Arena arena, Py_ssize_t n_rows, int n_classes) except -1
cdef int equip_thinned(Thinned* thinned, Arena arena, Py_ssize_t n_rows, int n_classes) except -1
cdef void take_census(Census* census, const Sample* sample) noexcept nogil
cdef double gain_if_all_parted(
    const Bucket* counted, const Column* column, const Sample* sample, double centre
) noexcept nogil
cdef double add_zeros(
    Bucket* counted, const Column* column, const Sample* sample, double centre
) noexcept nogil
cdef const Sample* gather_sparse(
    Buckets* buckets, Thinned* thinned, const Column* column, const Sample* sample,
    const Census* census,
) noexcept nogil
