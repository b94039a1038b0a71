# SplitMix64, as a pure function of a key and a counter.

from libc.stdint cimport int64_t, uint64_t


cdef inline uint64_t bits(uint64_t key, uint64_t counter) noexcept nogil:
    cdef uint64_t z = key + (counter + 1) * 0x9E3779B97F4A7C15ULL
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9ULL
    z = (z ^ z >> 27) * 0x94D049BB133111EBULL
    return z ^ z >> 31


cdef inline uint64_t key_for(uint64_t key, int purpose, uint64_t index) noexcept nogil:
    return bits(bits(key, purpose), index)


cdef inline double uniform(uint64_t key, uint64_t counter) noexcept nogil:
    return <int64_t>(bits(key, counter) >> 11) / 9007199254740992.0


cdef inline Py_ssize_t below(uint64_t key, uint64_t counter, Py_ssize_t n) noexcept nogil:
    return <Py_ssize_t>(uniform(key, counter) * n)
