from .core cimport Column
from .sample cimport Sample
from .search cimport Limits, Offer, Workspace


cdef void offer_subset(
    Workspace* work, const Sample* sample, const Column* column, const Limits* limits, double rival,
    Offer* offer,
) noexcept nogil
