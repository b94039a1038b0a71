from libc.stdint cimport int32_t, uint32_t

from .core cimport Criterion, Pair
from .memory cimport Arena
from .sorting cimport Sorter


# What one tree is fitted to, by row number.
cdef struct Source:
    Criterion criterion
    int n_classes
    double reg_lambda
    double reg_alpha
    const double* weights
    const double* targets
    Py_ssize_t target_stride
    const uint32_t* target_ranks  # for ABSOLUTE_ERROR
    const Pair* moments  # for NEWTON, in place of weights and targets


cdef struct Sample:
    int32_t* rows
    double* fractions  # how many rows each counts for; NULL for one each
    int n

    # How the node is swept. Gini on two classes is twice the squared error of an indicator.
    Criterion criterion
    double factor

    # By position in `rows`. Sums are centred, or for classes hold the weight unless the label is 0.
    # Both run on with zeros to a whole number of vectors.
    double* weights
    double* sums
    int32_t* labels  # classes, renumbered with the commonest as 0; or ranks of the targets
    int n_labels
    int32_t* labels_by_class
    double* ranked  # the centred targets in ascending order, for ABSOLUTE_ERROR

    bint pure
    double weight
    double size
    double sum
    double magnitude
    double cost
    double scale  # of ties between gains
    double centre
    double least  # of the targets
    double spread  # the greatest target less the least
    double reach  # how far a target can be from the centre

    # Scratch.
    int32_t* label_of_class
    int32_t* classes
    double* is_rare
    uint32_t* ranks
    Sorter sorter


cdef int equip_sample(Sample* sample, Arena arena, Py_ssize_t capacity, int n_classes) except -1
cdef void load(Sample* sample, const Source* source, double* value) noexcept nogil
cdef void load_moments(Sample* sample, const Source* source) noexcept nogil
cdef void score_moments(Sample* sample, const Source* source) noexcept nogil
cdef double half_deviance(double miss, double centre) noexcept nogil
cdef double entropy_cost(double weight, double rest, double size_logs) noexcept nogil
