from libc.stdint cimport int32_t, uint8_t, uint32_t

from .buckets cimport Buckets
from .core cimport Bucket, Column
from .memory cimport Arena
from .sample cimport Sample
from .sparse cimport Thinned
from .sweep cimport Sweep


# What the rules ask of every search in one tree.
cdef struct Limits:
    double least_count
    double least_weight
    double reg_lambda
    double reg_alpha
    double category_smoothing
    double level_charge  # what a second-order subset pays for each level that it could choose from
    double category_penalty  # of the other criteria
    bint one_vs_rest


cdef struct Offer:
    # The feature's best gain: −∞ if it has no split, or none that can match its rival.
    double best
    # Above −∞ while only coarse buckets were swept: `best` may yet rise, but not past this.
    double bound

    # Its first candidate that ties with the best.
    double gain
    uint32_t lower  # the codes on either side of the boundary
    uint32_t upper
    bint parts_gaps  # the present against the missing
    int missing
    double threshold  # only where it does not follow from the codes
    int32_t* levels  # of a category: those on the left, then those on the right
    int n_left
    int n_levels
    double intrinsic_value  # for C4.5


cdef struct Level:
    double key
    uint32_t code
    int32_t first  # its buckets
    int32_t last


# One thread's scratch.
cdef struct Workspace:
    Buckets buckets
    Sweep sweep
    Thinned thinned
    # A copy of the buckets, while they are refined or put in another order.
    Bucket* spare_sums
    uint32_t* spare_codes
    int32_t* spare_labels
    Level* levels
    double* bounds
    uint8_t* promising


cdef int equip_workspace(Workspace* work, Arena arena, Py_ssize_t capacity, int n_classes) except -1
cdef void begin_offer(Workspace* work, const Limits* limits, Offer* offer) noexcept nogil
cdef void offer_threshold(
    Workspace* work, const Sample* sample, double rival, Offer* offer
) noexcept nogil
cdef void offer_from_rows(
    Workspace* work, const Sample* sample, double rival, bint roughly, Offer* offer
) noexcept nogil
cdef int pick(Workspace* work, const Sample* sample, double rival, Offer* offer) noexcept nogil
cdef double threshold_between(
    const Column* column, const Sample* sample, uint32_t lower, uint32_t upper
) noexcept nogil
cdef double promising_floor(double rival, const Sample* sample) noexcept nogil
cdef double highest_gain(Workspace* work, const Sample* sample) noexcept nogil
