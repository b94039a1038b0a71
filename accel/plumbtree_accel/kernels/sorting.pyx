"""Stable sorts of a node's codes."""

from libc.stdint cimport INT32_MAX, int32_t, uint32_t, uint64_t
from libc.string cimport memset

from .memory cimport Arena
from .vectors cimport Vectorised

cdef enum:
    FEW_BITS = 6
    DIGIT_BITS = 11


cdef int equip_sorter(Sorter* sorter, Arena arena, Py_ssize_t capacity) except -1:
    sorter.order = <int32_t*>arena.take(capacity, sizeof(int32_t))
    sorter.keys = <uint64_t*>arena.take(capacity, sizeof(uint64_t))
    sorter.spare = <uint64_t*>arena.take(capacity, sizeof(uint64_t))
    return 0


cdef void sort_codes(
    Sorter* sorter, const uint32_t* codes, int n, uint32_t lowest, uint32_t highest
) noexcept nogil:
    """Leave in `sorter.order` the positions 0, …, n − 1, in the order of their codes."""
    if n <= FEW and highest - lowest < INT32_MAX >> FEW_BITS:
        rank_sort(sorter.order, codes, n, lowest)
    else:
        radix_sort(sorter, codes, n, lowest, highest - lowest)


cdef inline void place(int32_t* order, const int32_t* keys, int n, int width) noexcept nogil:
    cdef int i, j
    cdef int32_t ranks[FEW]
    for i in range(width):
        ranks[i] = 0
    for j in range(n):
        for i in range(width):
            ranks[i] += keys[j] < keys[i]
    for i in range(n):
        order[ranks[i]] = i


cdef Vectorised rank_sort(
    int32_t* order, const uint32_t* codes, int n, uint32_t lowest
) noexcept nogil:
    """A key's place is the number of smaller keys: n² comparisons, eight at a time, no branches."""
    cdef int i
    cdef int32_t keys[FEW]
    memset(keys, 0, sizeof(keys))
    for i in range(n):
        keys[i] = (codes[i] - lowest) << FEW_BITS | i
    # A constant width keeps all the ranks in registers.
    if n <= 8:
        place(order, keys, n, 8)
    elif n <= 16:
        place(order, keys, n, 16)
    elif n <= 32:
        place(order, keys, n, 32)
    else:
        place(order, keys, n, FEW)


cdef void radix_sort(
    Sorter* sorter, const uint32_t* codes, int n, uint32_t lowest, uint32_t span
) noexcept nogil:
    cdef int32_t starts[1 << DIGIT_BITS]
    cdef uint64_t* keys = sorter.keys
    cdef uint64_t* spare = sorter.spare
    cdef int32_t* order = sorter.order
    cdef int i, count, passed, n_bits = 1, shift = 32
    while n_bits < 32 and span >> n_bits:
        n_bits += 1
    # Few rows cannot pay for wide digits.
    cdef int widest = DIGIT_BITS if n > 1024 else 8
    cdef int passes = (n_bits + widest - 1) // widest
    cdef int digit_bits = (n_bits + passes - 1) // passes
    cdef uint64_t mask = (1 << digit_bits) - 1

    for i in range(n):
        keys[i] = <uint64_t>(codes[i] - lowest) << 32 | <uint64_t>i
    while True:
        memset(starts, 0, (mask + 1) * sizeof(int32_t))
        for i in range(n):
            starts[keys[i] >> shift & mask] += 1
        passed = 0
        for i in range(1 << digit_bits):
            count = starts[i]
            starts[i] = passed
            passed += count
        passes -= 1
        if passes == 0:
            break
        for i in range(n):
            spare[next_place(starts, keys[i] >> shift & mask)] = keys[i]
        keys, spare = spare, keys
        shift += digit_bits
    for i in range(n):
        order[next_place(starts, keys[i] >> shift & mask)] = <int32_t>keys[i]


cdef inline int32_t next_place(int32_t* starts, uint64_t digit) noexcept nogil:
    cdef int32_t place = starts[digit]
    starts[digit] = place + 1
    return place
