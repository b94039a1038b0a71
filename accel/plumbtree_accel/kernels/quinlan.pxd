from libc.stdint cimport int32_t

from .core cimport Column
from .sample cimport Sample
from .search cimport Offer, Workspace

cdef enum Algorithm:
    CART
    ID3
    C45
    C45_TEXTBOOK


cdef struct Quinlan:
    Algorithm algorithm
    double min_cases
    int n_classes
    double many_levels  # A column with this many stays out of C4.5's mean gain.


cdef void offer_test(
    Workspace* work, const Sample* sample, const Column* column, const Quinlan* rules, Offer* offer
) noexcept nogil
cdef int choose_by_ratio(
    const Sample* sample, const Column* columns, const Quinlan* rules, const Offer* offers,
    const int32_t* features, int n,
) noexcept nogil
