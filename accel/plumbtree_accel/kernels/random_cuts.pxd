from libc.stdint cimport int32_t, uint64_t

from .core cimport Column
from .sample cimport Sample
from .search cimport Offer, Workspace


cdef int offer_bare_at_random(
    Workspace* work, const Sample* sample, const Column* columns, const int32_t* features, int n,
    uint64_t key, Offer* offers,
) noexcept nogil
cdef void offer_coded_at_random(
    Workspace* work, const Sample* sample, const Column* column, int32_t feature, uint64_t key,
    Offer* offers,
) noexcept nogil
