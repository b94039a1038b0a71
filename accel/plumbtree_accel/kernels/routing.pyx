"""Sends rows down fitted trees of any kind and depth."""

from cython cimport floating
from libc.math cimport INFINITY
from libc.stdint cimport int32_t

import numpy as np

from plumbtree_reference import ties

from .cells cimport Cells, cell, cells_of
from .core cimport SPREAD, STAY, Node, lowered
from .memory cimport Arena, address_of
from .vectors cimport prefetch

cdef extern from "<math.h>" nogil:
    bint is_unordered "isunordered"(double a, double b)

cdef extern from * nogil:
    int RELEASE "__ATOMIC_RELEASE"
    void publish "__atomic_store_n"(void* address, void* value, int order)

cdef double TIE = ties.TIE

cdef enum:
    ABREAST = 256
    FEW_ROWS = 4
    STEPS_BETWEEN_LOOKS = 4
    NODES_FOR_A_ROW = 32
    BLOCK_BYTES = 1 << 19
    LEAST_BLOCK = 64
    ROWS_AHEAD = 8
    CACHE_LINE = 64
    LINES_FOR_A_WALK = 12  # So many lines come in order as quickly as one walk's come at random.


# A node as the walk of many rows wants it, in half the room. A leaf leads to itself.
cdef struct Step:
    double threshold
    int32_t feature
    int32_t first_child


cdef struct Route:
    int n_nodes
    Step* steps  # NULL until there are enough rows to pay for them
    const Node* nodes
    const int32_t* levels
    const double* values
    const double* weights
    double scale
    bint spreads


# Where part of a row has come to.
cdef struct Arrival:
    int node
    bint ends
    double fraction


cdef inline int branch_of(const Route* tree, const Node* node, double x) noexcept nogil:
    if x != x:
        return node.missing
    if node.n_levels == 0:
        return x > node.threshold
    cdef const int32_t* levels = tree.levels + node.first_level
    cdef int half, at = 0, n = node.n_levels
    while n > 1:
        half = n >> 1
        at += half & -<int>(levels[at + half] <= x)
        n -= half
    if node.missing == SPREAD:
        return at if levels[at] == x else STAY
    return node.missing ^ (levels[at] == x)


cdef void walk(
    const Route* tree, Cells cells, Py_ssize_t first, int n, int32_t* ends
) noexcept nogil:
    """The node where each of up to ABREAST rows ends."""
    cdef int row
    if tree.steps == NULL or cells.columns != NULL or n < FEW_ROWS:
        for row in range(n):
            ends[row] = follow_largest_part(tree, cells, first + row)
    elif cells.is_single:
        walk_abreast(tree, <const float*>NULL, cells, first, n, ends)
    else:
        walk_abreast(tree, <const double*>NULL, cells, first, n, ends)


cdef void walk_abreast(
    const Route* tree, const floating* kind, Cells cells, Py_ssize_t first, int n, int32_t* ends
) noexcept nogil:
    """A few steps for every row still walking, again and again, in a tree that spreads no row.

    The rows' steps do not wait for each other, and no branch depends on a number.
    """
    cdef const char* starts[ABREAST]
    cdef int32_t rows[ABREAST]
    cdef int32_t at[ABREAST]
    cdef const Step* steps = tree.steps
    cdef const Step* step
    cdef Py_ssize_t i, n_walking = n, stride = cells.column_stride
    cdef int node, n_steps = min(tree.n_nodes // 2, <int>STEPS_BETWEEN_LOOKS)
    cdef double x
    for i in range(n):
        starts[i], rows[i], at[i] = cells.data + (first + i) * cells.row_stride, i, 0
    while n_walking:
        n, n_walking = n_walking, 0
        for _ in range(n_steps):
            for i in range(n):
                step = steps + at[i]
                x = (<const floating*>(starts[i] + step.feature * stride))[0]
                if is_unordered(x, step.threshold):
                    at[i] = step.first_child + branch_of(tree, tree.nodes + at[i], x)
                else:
                    at[i] = step.first_child + (x > step.threshold)
        for i in range(n):
            node = ends[rows[i]] = at[i]
            starts[n_walking], rows[n_walking], at[n_walking] = starts[i], rows[i], node
            n_walking += steps[node].first_child != node


cdef int trace(const Route* tree, Cells cells, Py_ssize_t row, Arrival* path) noexcept nogil:
    """Write every node that a row reaches, with its fraction. Returns how many."""
    cdef const Node* node
    cdef int child, branch, i = 0, n = 1
    path[0] = Arrival(0, False, 1)
    while i < n:
        node = tree.nodes + path[i].node
        branch = branch_of(tree, node, cell(cells, row, node.feature)) if node.n_children else STAY
        path[i].ends = branch == STAY
        if branch == SPREAD:
            for child in range(node.first_child, node.first_child + node.n_children):
                path[n] = Arrival(child, False, tree.weights[child] / tree.weights[path[i].node])
                path[n].fraction *= path[i].fraction
                n += 1
        elif branch != STAY:
            path[n] = Arrival(node.first_child + branch, False, path[i].fraction)
            n += 1
        i += 1
    return n


cdef int follow_largest_part(const Route* tree, Cells cells, Py_ssize_t row) noexcept nogil:
    cdef const Node* node = tree.nodes
    cdef double heaviest
    cdef int i, branch
    while node.n_children:
        branch = branch_of(tree, node, cell(cells, row, node.feature))
        if branch == STAY:
            break
        if branch == SPREAD:
            heaviest = branch = 0
            for i in range(node.n_children):
                heaviest = max(heaviest, tree.weights[node.first_child + i])
            while tree.weights[node.first_child + branch] < lowered(heaviest, TIE):
                branch += 1
        node = tree.nodes + node.first_child + branch
    return node - tree.nodes


cdef void stream(const volatile char* data, Py_ssize_t size) noexcept nogil:
    """Bring memory into the cache. The processor would drop so many mere hints."""
    cdef Py_ssize_t line
    cdef char _byte
    for line in range(size // CACHE_LINE):
        _byte = data[line * CACHE_LINE]


cdef void add_leaves(
    const Route* tree, const int32_t* ends, Py_ssize_t n, Py_ssize_t width, double* totals,
    Py_ssize_t stride,
) noexcept nogil:
    cdef const double* values = tree.values
    cdef double scale = tree.scale
    cdef Py_ssize_t i, k, n_lines = 1 + (width - 1) * sizeof(double) // CACHE_LINE
    for i in range(n):
        for k in range(n_lines if i + ROWS_AHEAD < n else 0):
            prefetch(<char*>(values + ends[i + ROWS_AHEAD] * width) + k * CACHE_LINE)
        for k in range(width):
            totals[i * stride + k] += scale * values[ends[i] * width + k]


cdef class Routes:
    """Trees to send rows down. X is a block from `blocks.as_block`."""

    cdef Arena arena
    cdef list trees
    cdef Route* routes
    cdef int n_trees, n_values, n_groups, most_nodes
    cdef bint has_steps

    def __cinit__(self, trees, scales, int n_groups):
        self.arena, self.trees, self.n_trees = Arena(), list(trees), len(trees)
        self.n_values, self.n_groups = trees[0].values.shape[1], n_groups
        self.routes = <Route*>self.arena.take(len(trees), sizeof(Route))
        cdef Route* route = self.routes
        for tree, scale in zip(trees, scales):
            route.nodes = <Node*>address_of(tree.nodes)
            route.levels = <int32_t*>address_of(tree.levels)
            route.values = <double*>address_of(tree.values)
            route.weights = <double*>address_of(tree.weighted_n_node_samples)
            route.scale, route.spreads = scale, route.nodes.missing == SPREAD
            route.n_nodes, route.steps = len(tree.nodes), NULL
            self.most_nodes = max(self.most_nodes, route.n_nodes)
            route += 1

    cdef int expect(self, Py_ssize_t n_rows) except -1:
        """Lay out the steps if these rows are worth it. The GIL keeps other callers out."""
        cdef Route* tree
        cdef const Node* node
        cdef Step* steps
        cdef int t, i
        if self.has_steps or n_rows < FEW_ROWS or n_rows * NODES_FOR_A_ROW < self.most_nodes:
            return 0
        for t in range(self.n_trees):
            tree = self.routes + t
            if not tree.spreads and tree.steps == NULL:
                steps = <Step*>self.arena.take(tree.n_nodes, sizeof(Step))
                for i in range(tree.n_nodes):
                    node = tree.nodes + i
                    if node.n_children:
                        steps[i] = Step(node.threshold, node.feature, node.first_child)
                    else:
                        steps[i] = Step(INFINITY, 0, i)
                publish(&tree.steps, steps, RELEASE)
        self.has_steps = True
        return 0

    def add_to(self, totals, X):
        """Add every tree's scaled answers to `totals`, which is rows by outputs."""
        cdef Cells cells = cells_of(X)
        cdef double* out = <double*>address_of(totals)
        cdef Py_ssize_t t, end, first = 0, n = X.shape[0]
        # Each tree takes a block of rows in turn, so that they stay in the cache, or if it is
        # large, so that it does.
        cdef Py_ssize_t row_bytes = X.shape[1] * X.dtype.itemsize + totals.strides[0]
        cdef Py_ssize_t block = max(BLOCK_BYTES // row_bytes, LEAST_BLOCK)
        if self.most_nodes * sizeof(Step) > BLOCK_BYTES:
            block = n
        cdef bint streams = (
            block < n
            and CACHE_LINE < cells.row_stride <= self.n_trees * LINES_FOR_A_WALK * CACHE_LINE
            and X.flags.c_contiguous
        )
        self.expect(n)
        cdef Arena arena = Arena()
        cdef Arrival* path = <Arrival*>arena.take(self.most_nodes, sizeof(Arrival))
        with nogil:
            while first < n:
                end = min(first + block, n)
                if streams:
                    stream(cells.data + first * cells.row_stride, (end - first) * cells.row_stride)
                for t in range(self.n_trees):
                    if self.routes[t].spreads:
                        self.add_spread(t, cells, first, end, out, path)
                    else:
                        self.add_whole(t, cells, first, end, out)
                first = end

    cdef void add_whole(
        self, int t, Cells cells, Py_ssize_t first, Py_ssize_t end, double* totals
    ) noexcept nogil:
        cdef int32_t ends[ABREAST]
        cdef const Route* tree = self.routes + t
        cdef Py_ssize_t n, width = self.n_values, stride = self.n_groups * width
        cdef double* out
        while first < end:
            n = min(end - first, ABREAST)
            walk(tree, cells, first, n, ends)
            out = totals + first * stride + t % self.n_groups * width
            add_leaves(tree, ends, n, width, out, stride)
            first += n

    cdef void add_spread(
        self, int t, Cells cells, Py_ssize_t first, Py_ssize_t end, double* totals, Arrival* path
    ) noexcept nogil:
        cdef const Route* tree = self.routes + t
        cdef Py_ssize_t i, k, row, width = self.n_values
        cdef double* out
        for row in range(first, end):
            out = totals + (row * self.n_groups + t % self.n_groups) * width
            for i in range(trace(tree, cells, row, path)):
                for k in range(width if path[i].ends else 0):
                    out[k] += tree.scale * path[i].fraction * tree.values[path[i].node * width + k]

    def ends(self, X):
        """The node where each row ends in the first tree."""
        cdef Cells cells = cells_of(X)
        cdef Py_ssize_t row = 0, n = X.shape[0]
        result = np.empty(n, np.int32)
        cdef int32_t* ends = <int32_t*>address_of(result)
        self.expect(n)
        with nogil:
            while row < n:
                walk(self.routes, cells, row, min(n - row, ABREAST), ends + row)
                row += ABREAST
        return result

    def paths(self, X):
        """How many nodes each row reaches in the first tree; those nodes; and its fractions."""
        cdef Cells cells = cells_of(X)
        cdef Py_ssize_t i, row, at = 0, n = X.shape[0]
        cdef Arena arena = Arena()
        cdef Arrival* path = <Arrival*>arena.take(self.most_nodes, sizeof(Arrival))
        all_lengths = np.empty(n, np.intp)
        cdef Py_ssize_t* lengths = <Py_ssize_t*>address_of(all_lengths)
        with nogil:
            for row in range(n):
                lengths[row] = trace(self.routes, cells, row, path)
        all_nodes = np.empty(all_lengths.sum(), np.int32)
        all_fractions = np.empty(len(all_nodes))
        cdef int32_t* nodes = <int32_t*>address_of(all_nodes)
        cdef double* fractions = <double*>address_of(all_fractions)
        with nogil:
            for row in range(n):
                for i in range(trace(self.routes, cells, row, path)):
                    nodes[at], fractions[at] = path[i].node, path[i].fraction
                    at += 1
        return all_lengths, all_nodes, all_fractions
