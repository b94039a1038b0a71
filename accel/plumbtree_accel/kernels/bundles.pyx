"""The narrow columns row by row, with those that have few codes bundled into one byte.

A row is then counted once for a whole bundle, and is read from one or two cache lines.
"""

from libc.stdint cimport int32_t, uint8_t, uint16_t
from libc.string cimport memset

from .core cimport Column, is_narrow
from .memory cimport Arena
from .table cimport CodedTable

cdef enum:
    TILE = 256
    ROWS_FOR_A_CODE = 64  # With fewer, taking bundles apart again costs more than they save.
    BUNDLES_TRIED = 8


cdef class Bundles:
    def __cinit__(self, CodedTable table):
        cdef Arena scratch = Arena()
        cdef int j
        self.arena = Arena()
        self.bundles = <Bundle*>self.arena.zeros(table.n_narrow + 1, sizeof(Bundle))
        self.first_bucket = <int32_t*>self.arena.take(table.n_features, sizeof(int32_t))
        narrow = [j for j in range(table.n_features) if is_narrow(table.columns + j)]
        dense = [j for j in narrow if table.columns[j].entries == NULL]
        members = bundle_up(self, dense, table, scratch)
        for j in range(self.n):
            place(self, j, members[j], table)
        if members:
            self.n_first = table.columns[<int>next(iter(members[0]))].n_codes + 1
        self.by_row = <uint8_t*>self.arena.take(table.n_rows, self.n)
        with nogil:
            lay_out_by_row(self.by_row, self.bundles, self.n, table.n_rows)
        if len(dense) < len(narrow):
            list_entries(self, [j for j in narrow if table.columns[j].entries != NULL], table)


cdef list bundle_up(Bundles owner, list features, CodedTable table, Arena scratch):
    """For each bundle, each member with its own code for each of the bundle's."""
    cdef int j, first, feature, most = min(table.n_rows // ROWS_FOR_A_CODE, 256)
    cdef uint16_t* pairs = <uint16_t*>scratch.take(256 * 257, sizeof(uint16_t))
    cdef const Column* column
    members = []
    for _, feature in sorted([(table.columns[j].n_codes, j) for j in features]):
        column = table.columns + feature
        first = max(owner.n - BUNDLES_TRIED, 0) if column.n_codes < most else owner.n
        for j in range(first, owner.n):
            if joined := join(owner.bundles + j, column, table.n_rows, most, pairs, scratch):
                members[j] = {f: [was[old] for old, _ in joined] for f, was in members[j].items()}
                members[j][feature] = [code for _, code in joined]
                break
        else:
            owner.bundles[owner.n].codes = column.codes
            owner.bundles[owner.n].size = column.n_codes + 1
            members.append({feature: range(column.n_codes + 1)})
            owner.n += 1
    return members


cdef int list_entries(Bundles owner, list features, CodedTable table) except -1:
    """Turn the sparse columns' entries into each row's list of buckets."""
    cdef Py_ssize_t* starts = <Py_ssize_t*>owner.arena.zeros(table.n_rows + 2, sizeof(Py_ssize_t))
    cdef const Column* column
    cdef int i, feature, bucket = owner.bundles[owner.n].first_bucket
    owner.n_dense = bucket
    for feature in features:
        for i in range(table.columns[feature].n_entries):
            starts[table.columns[feature].entries[i] + 2] += 1
    for i in range(table.n_rows):
        starts[i + 2] += starts[i + 1]
    owner.entries = <int32_t*>owner.arena.take(starts[table.n_rows + 1], sizeof(int32_t))
    for feature in features:
        column, owner.first_bucket[feature] = table.columns + feature, bucket
        for i in range(column.n_entries):
            owner.entries[starts[column.entries[i] + 1]] = bucket + column.codes[i]
            starts[column.entries[i] + 1] += 1
        bucket += column.n_codes + 1
    owner.first_entry = starts
    return 0


cdef list join(
    Bundle* bundle, const Column* column, Py_ssize_t n, int most, uint16_t* pairs, Arena scratch
):
    """Add a column to a bundle, if the pairs of their codes that occur are few, and list those."""
    cdef const uint8_t* olds = bundle.codes
    cdef const uint8_t* news = column.codes
    cdef Py_ssize_t row, pair, size = 0, n_codes = column.n_codes + 1
    cdef Py_ssize_t found[256]
    memset(pairs, 0, bundle.size * n_codes * sizeof(uint16_t))
    for row in range(n):
        pair = olds[row] * n_codes + news[row]
        if pairs[pair] == 0:
            if size == most:
                return None
            found[size], pairs[pair] = pair, size + 1
            size += 1
    cdef uint8_t* codes = <uint8_t*>olds if bundle.owns_codes else <uint8_t*>scratch.take(n, 1)
    for row in range(n):
        codes[row] = pairs[olds[row] * n_codes + news[row]] - 1
    bundle.codes, bundle.size, bundle.owns_codes = codes, size, True
    return [(found[pair] // n_codes, found[pair] % n_codes) for pair in range(size)]


cdef int place(Bundles owner, int j, dict members, CodedTable table) except -1:
    """Give a bundle's members the next buckets of the histogram."""
    cdef Bundle* bundle = owner.bundles + j
    cdef int code, feature, member = 0, bucket = bundle.first_bucket
    bundle.n_members = len(members)
    bundle.buckets = <int32_t*>owner.arena.take(bundle.size * len(members), sizeof(int32_t))
    for feature, codes in members.items():
        for code in range(bundle.size if len(members) > 1 else 0):
            bundle.buckets[code * bundle.n_members + member] = bucket + <int>codes[code]
        owner.first_bucket[feature] = bucket
        member, bucket = member + 1, bucket + table.columns[feature].n_codes + 1
    bundle[1].first_code = bundle.first_code + bundle.size + SPARE_CODES
    bundle[1].first_bucket = bucket
    return 0


cdef void lay_out_by_row(
    uint8_t* by_row, const Bundle* bundles, Py_ssize_t width, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t j, row, first = 0
    cdef const uint8_t* codes
    while first < n:
        for j in range(width):
            codes = bundles[j].codes
            for row in range(first, min(first + TILE, n)):
                by_row[row * width + j] = codes[row]
        first += TILE
