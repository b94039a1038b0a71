"""Predicts with small trees by putting each test to a whole tile of rows, 32 rows an instruction.

`tiling.py` explains the form that the trees take here.
"""

from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memset

from .cells cimport Cells, cell, cells_of
from .memory cimport Arena, address_of
from .vectors cimport Vectorised, prefetch

cdef enum:
    TILE = 256
    COLUMNS_AHEAD = 12


# The layout of tiling.TEST.
cdef struct Test:
    int32_t plane
    uint8_t mask
    uint8_t first
    uint8_t span
    uint8_t slot


cdef struct Feature:
    Py_ssize_t column
    const double* cuts
    int n_cuts
    const uint8_t* tables  # n_cuts + 2 bytes for each of its planes
    int n_planes


cdef struct Program:
    const Test* tests
    int n_tests
    const double* answers  # by slot, scaled; outputs lie `n_answers` apart


cdef class Tiles:
    cdef Arena arena
    cdef object arrays
    cdef Feature* features
    cdef Program* programs
    cdef int n_features, n_planes, n_trees, n_values, n_groups
    cdef Py_ssize_t n_answers

    def __cinit__(self, features, tests, n_tests, answers, int n_groups):
        self.arena, self.arrays, self.n_groups = Arena(), (features, tests, answers), n_groups
        self.n_features, self.n_trees = len(features), len(n_tests)
        self.n_values, self.n_answers = answers.shape
        self.features = <Feature*>self.arena.take(len(features), sizeof(Feature))
        self.programs = <Program*>self.arena.take(len(n_tests), sizeof(Program))
        for j, (column, cuts, tables) in enumerate(features):
            self.features[j] = Feature(
                column=column,
                cuts=<double*>address_of(cuts),
                n_cuts=len(cuts),
                tables=<uint8_t*>address_of(tables),
                n_planes=len(tables),
            )
            self.n_planes += len(tables)
        cdef Program program = Program(<Test*>address_of(tests), 0, <double*>address_of(answers))
        for t, program.n_tests in enumerate(n_tests):
            self.programs[t] = program
            program.tests += program.n_tests
            program.answers += program.n_tests + 1

    def add_to(self, totals, X):
        """Add every tree's scaled answers to `totals`, which is rows by outputs."""
        cdef Cells cells = cells_of(X)
        cdef double* out = <double*>address_of(totals)
        cdef Py_ssize_t i, j, k, t, n, first = 0, n_rows = X.shape[0], width = totals.shape[1]
        cdef Arena arena = Arena()
        cdef uint8_t* planes = <uint8_t*>arena.zeros(self.n_planes, TILE)
        cdef double* sums = <double*>arena.zeros(width * TILE, sizeof(double))
        cdef uint8_t* plane
        with nogil:
            while first < n_rows:
                n, plane = min(n_rows - first, TILE), planes
                for j in range(self.n_features):
                    code_tile(self.features + j, cells, first, n, plane)
                    plane += self.features[j].n_planes * TILE
                for i in range(n):
                    for k in range(width):
                        sums[k * TILE + i] = out[(first + i) * width + k]
                for t in range(self.n_trees):
                    k = t % self.n_groups * self.n_values
                    run(self.programs + t, planes, sums + k * TILE, self.n_values, self.n_answers)
                for i in range(n):
                    for k in range(width):
                        out[(first + i) * width + k] = sums[k * TILE + i]
                first += n


cdef void code_tile(
    const Feature* feature, Cells cells, Py_ssize_t first, Py_ssize_t n, uint8_t* planes
) noexcept nogil:
    """Bisect the cuts for all the rows in step, so that no row waits for its own last load."""
    cdef double x[TILE]
    cdef int32_t ranks[TILE]
    cdef const double* cuts = feature.cuts
    cdef const uint8_t* table = feature.tables
    cdef int half, left = feature.n_cuts + 1
    cdef Py_ssize_t i, ahead = (feature.column + COLUMNS_AHEAD) * cells.column_stride
    for i in range(n):
        x[i], ranks[i] = cell(cells, first + i, feature.column), 0
        prefetch(cells.data + (first + i) * cells.row_stride + ahead)
    while left > 1:
        half = left >> 1
        for i in range(n):
            ranks[i] += half & -<int32_t>(x[i] > cuts[ranks[i] + half - 1])
        left -= half
    for i in range(n):
        ranks[i] = ranks[i] if x[i] == x[i] else feature.n_cuts + 1
    for _ in range(feature.n_planes):
        for i in range(n):
            planes[i] = table[ranks[i]]
        planes, table = planes + TILE, table + feature.n_cuts + 2


cdef Vectorised put_test(
    const Test* test, const uint8_t* plane, uint8_t* slots, uint8_t right
) noexcept nogil:
    """Move on the rows that are at the test's node. Inlined, GCC would not vectorise this."""
    cdef uint8_t mask = test.mask, first = test.first, span = test.span, slot = test.slot
    cdef uint8_t goes_right
    cdef Py_ssize_t i
    for i in range(TILE):
        goes_right = <uint8_t>((plane[i] & mask) - first) < span
        slots[i] += <uint8_t>(right - slot) & -<uint8_t>(goes_right & (slots[i] == slot))


cdef void run(
    const Program* tree, const uint8_t* planes, double* sums, int n_values, Py_ssize_t apart
) noexcept nogil:
    cdef uint8_t slots[TILE]
    cdef const double* answers
    cdef Py_ssize_t i, k
    memset(slots, 0, TILE)
    for k in range(tree.n_tests):
        put_test(tree.tests + k, planes + <Py_ssize_t>tree.tests[k].plane * TILE, slots, k + 1)
    for k in range(n_values):
        answers = tree.answers + k * apart
        for i in range(TILE):
            sums[k * TILE + i] += answers[slots[i]]
