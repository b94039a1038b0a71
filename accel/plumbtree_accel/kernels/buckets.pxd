from libc.stdint cimport int32_t, uint32_t

from .core cimport Bucket, Column, Pair
from .memory cimport Arena
from .sample cimport Sample
from .sorting cimport Sorter

cdef enum:
    MOST_COUNTED = 2048  # A histogram with more buckets would fall out of the first cache.


cdef struct Buckets:
    # The node's codes in one column, by position. The lowest and highest leave out the gaps.
    uint32_t* row_codes
    uint32_t lowest
    uint32_t highest
    uint32_t gap
    bint has_gaps
    bint has_values

    # The buckets in the order of their codes, and then those of the gaps. Codes may repeat.
    Bucket* sums
    uint32_t* codes
    int32_t* labels  # the one label of a bucket's rows; or, if width > 0, its row in `sizes`
    int n_present
    int n
    double* sizes  # for each code, `width` numbers: the weight of each label
    int width
    bint counts_rows  # False if a child of one row will do, and any bucket may count as one

    # Scratch.
    Bucket* histogram
    Pair* cells
    Py_ssize_t most_cells
    Sorter sorter


cdef int equip_buckets(Buckets* buckets, Arena arena, Py_ssize_t capacity) except -1
cdef void gather(Buckets* buckets, const Column* column, const Sample* sample) noexcept nogil
cdef void find_range(Buckets* buckets, int n, uint32_t gap) noexcept nogil
cdef void fill(Buckets* buckets, const Sample* sample, bint whole_codes) noexcept nogil
cdef bint is_countable(const Buckets* buckets, const Sample* sample) noexcept nogil
cdef void count_sums(Buckets* buckets, const Sample* sample, int shift) noexcept nogil
cdef void read_histogram(
    Buckets* buckets, const Bucket* histogram, int n_codes, double centre
) noexcept nogil
