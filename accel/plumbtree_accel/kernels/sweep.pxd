from .buckets cimport Buckets
from .core cimport Pair
from .memory cimport Arena
from .sample cimport Sample


# The sums on one side of each boundary. Boundary i lies after bucket i.
cdef struct Side:
    double* weight
    double* sum
    double* term  # what else the criterion needs, such as Σ size² over the labels


cdef struct Sweep:
    # What each child must have, and the penalties on its score.
    double least_count
    double least_weight
    double reg_lambda
    double reg_alpha
    double charge  # off every gain

    Side left
    Side right
    double* left_count  # negative at a boundary within one code, which is no candidate
    double count
    double* gains[2]  # by the side that has the gaps; −∞ where there is no candidate

    # Scratch.
    double* label_sizes
    double* label_terms
    Pair* fenwick


cdef int equip_sweep(Sweep* sweep, Arena arena, Py_ssize_t capacity, int n_classes) except -1
cdef void score_sides(Sweep* sweep, const Sample* sample, int n) noexcept nogil
cdef double score(
    Sweep* sweep, const Buckets* buckets, const Sample* sample, int gap_side
) noexcept nogil
