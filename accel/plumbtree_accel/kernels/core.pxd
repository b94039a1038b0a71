# The words that all the kernels use.
#
#   code     a value's rank in its column, or its bin's, or a category's level. A gap has the
#            highest code, n_codes.
#   bare     a column of numbers with no codes. The random splitter compares the numbers.
#   narrow   a column whose codes are bytes. Only these are in a node's histogram.
#   sample   the rows at one node, with their weights and targets loaded side by side.
#   bucket   the sums over some of a node's rows that share a code, or a range of codes.
#   fill     sorting or counting a node's rows into buckets, in the order of their codes.
#   sweep    scoring the boundary after each bucket.
#   offer    the best split that one feature has for a node.
#   bud      a leaf with a split to make.  sapling: a tree that is still growing.
#   bough    a subtree that one thread grows apart from the trunk.
#   crew     the threads that share one node's work.

from libc.math cimport fabs
from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.string cimport memcpy


cdef enum Criterion:
    GINI
    ENTROPY
    MISCLASSIFICATION
    SQUARED_ERROR
    ABSOLUTE_ERROR
    POISSON
    NEWTON
    ISOLATION


cdef enum Branch:
    STAY = -2
    SPREAD = -1
    LEFT = 0
    RIGHT = 1


# One row's weight w, and w times its target. Under NEWTON these are w·h and −w·g.
cdef struct Pair:
    double weight
    double sum


# Four lanes, so that adding a row to a bucket is one vector instruction.
cdef struct Bucket:
    double weight
    double sum
    double count
    double magnitude  # Σ|sum| over the rows


cdef struct Column:
    const uint8_t* codes  # `width` bytes for each row, the lowest first; NULL if bare
    uint32_t width
    uint32_t n_codes
    bint categorical
    # The least and greatest value with each code. NULL where nearly every row has a value of its
    # own: a table would double the memory, and `raw` has the few that thresholds need.
    const double* lows
    const double* highs
    const char* raw
    Py_ssize_t raw_stride
    bint raw_is_single
    # A sparse column has codes only for these rows, and last the code of all the others.
    const int32_t* entries
    int n_entries
    uint32_t zero


# The layout of tree.NODE.
cdef struct Node:
    double threshold
    int32_t feature
    int32_t first_child
    int32_t n_children
    int32_t missing
    int32_t first_level
    int32_t n_levels


# A sum with its rounding errors, which together round as math.fsum does. So boosting's state is
# the reference's to the last bit, in any order of rows, and errors cannot grow round by round.
cdef struct Total:
    double rough
    double error


cdef inline bint has_classes(Criterion criterion) noexcept nogil:
    return criterion in (GINI, ENTROPY, MISCLASSIFICATION)


cdef inline void add_to(Total* total, double term) noexcept nogil:
    cdef double rough = total.rough + term
    cdef double taken = rough - total.rough
    total.error += (total.rough - (rough - taken)) + (term - taken)
    total.rough = rough


cdef inline double rounded(Total total) noexcept nogil:
    return total.rough + total.error


cdef inline uint32_t mask_of(uint32_t width) noexcept nogil:
    return <uint32_t>0xFFFFFFFFU >> (32 - 8 * width)


cdef inline uint32_t wide_code(
    const uint8_t* codes, size_t width, uint32_t mask, size_t row
) noexcept nogil:
    """Reads four bytes and masks, so that codes of any width take one path. Columns are padded."""
    cdef uint32_t word
    memcpy(&word, codes + width * row, 4)
    return word & mask


cdef inline bint is_narrow(const Column* column) noexcept nogil:
    """Whether a column's codes are bytes, so that it has a run of buckets in a node's histogram."""
    return column.width == 1


cdef inline Py_ssize_t place_of(
    const int32_t* ascending, Py_ssize_t n, int32_t item
) noexcept nogil:
    """Where an item is in a list; n if it is not there."""
    cdef Py_ssize_t half, at = 0, left = n
    while left > 1:
        half = left >> 1
        at += half & -<Py_ssize_t>(ascending[at + half] <= item)
        left -= half
    return at if n and ascending[at] == item else n


cdef inline Py_ssize_t entry_of(const Column* column, int32_t row) noexcept nogil:
    return row if column.entries == NULL else place_of(column.entries, column.n_entries, row)


cdef inline uint32_t code_at(const Column* column, int32_t row) noexcept nogil:
    return wide_code(column.codes, column.width, mask_of(column.width), entry_of(column, row))


cdef inline double raw_at(const Column* column, int32_t row) noexcept nogil:
    cdef const char* cell = column.raw + column.raw_stride * row
    return (<const float*>cell)[0] if column.raw_is_single else (<const double*>cell)[0]


cdef inline double lowered(double bound, double tie) noexcept nogil:
    """The least value that counts as reaching the bound."""
    return bound - tie * fabs(bound)


cdef inline double tie_floor(double best, double scale, double tie) noexcept nogil:
    """The least score that ties with the best."""
    return best - tie * max(scale, fabs(best))


cdef inline double soft_size(double sum, double reg_alpha) noexcept nogil:
    """|T(G)|: what an L1 penalty leaves of a sum's size."""
    return max(fabs(sum) - reg_alpha, 0.0)


cdef inline Py_ssize_t count_at_most(
    const double* ascending, Py_ssize_t n, double x
) noexcept nogil:
    """How many of n ≥ 1 values are ≤ x: a bisection with no branch to mispredict."""
    cdef Py_ssize_t half, first = 0
    while n > 1:
        half = n >> 1
        first += half & -<Py_ssize_t>(ascending[first + half - 1] <= x)
        n -= half
    return first + (ascending[first] <= x)
