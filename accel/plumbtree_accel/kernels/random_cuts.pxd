from libc.stdint cimport uint64_t

from .core cimport Column
from .sample cimport Sample
from .search cimport Offer, Workspace


cdef void offer_at_random(
    Workspace* work, const Sample* sample, const Column* column, int feature, uint64_t key,
    Offer* offer,
) noexcept nogil
