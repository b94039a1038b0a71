from libc.stdint cimport int32_t, uint8_t

from .memory cimport Arena

cdef enum:
    # Between bundles, or the commonest codes of full columns would share one set of the cache.
    SPARE_CODES = 2
    MOST_TALLIES = 257 + SPARE_CODES  # in one bundle: a byte's codes, and the gap


cdef struct Bundle:
    const uint8_t* codes  # by row, until `by_row` is laid out
    bint owns_codes  # or else they are still its first member's
    int size  # how many codes
    int first_code  # where its tallies begin
    int n_members
    int32_t* buckets  # for each code and member: the member's bucket in a histogram
    int first_bucket  # its members' buckets are adjacent


cdef class Bundles:
    cdef Arena arena
    cdef Bundle* bundles  # and one more, to mark the ends
    cdef int n
    cdef int32_t* first_bucket  # by feature
    cdef int n_first  # how many buckets the first column has
    cdef uint8_t* by_row

    # The sparse columns' buckets come last. Each row lists those that its entries fall in.
    cdef int n_dense  # how many buckets come before them
    cdef Py_ssize_t* first_entry  # by row; NULL if there are no such columns
    cdef int32_t* entries
