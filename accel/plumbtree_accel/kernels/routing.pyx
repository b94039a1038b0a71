"""Sends rows down fitted trees of any kind and depth."""

from libc.stdint cimport int32_t

import numpy as np

from plumbtree_reference import ties

from .cells cimport Cells, cell, cells_of
from .core cimport SPREAD, STAY, Node, lowered
from .memory cimport Arena, address_of

cdef extern from "<math.h>" nogil:
    bint is_unordered "isunordered"(double a, double b)

cdef double TIE = ties.TIE

cdef enum:
    ABREAST = 256
    BLOCK_BYTES = 1 << 19


cdef struct Route:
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


cdef void walk_abreast(
    const Route* tree, Cells cells, Py_ssize_t first, int n, int32_t* ends
) noexcept nogil:
    """One step for every row still walking, again and again, in a tree that spreads no row.

    The rows' steps do not wait for each other, and no branch depends on a number.
    """
    cdef int32_t walking[ABREAST]
    cdef const Node* nodes = tree.nodes
    cdef const Node* node
    cdef int i, row, child, n_walking = n if nodes.n_children else 0
    cdef double x
    for row in range(n):
        walking[row], ends[row] = row, 0
    while n_walking:
        n, n_walking = n_walking, 0
        for i in range(n):
            row = walking[i]
            node = nodes + ends[row]
            x = cell(cells, first + row, node.feature)
            if is_unordered(x, node.threshold):
                child = node.first_child + branch_of(tree, node, x)
            else:
                child = node.first_child + (x > node.threshold)
            ends[row], walking[n_walking] = child, row
            n_walking += nodes[child].n_children != 0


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


cdef class Routes:
    """Trees to send rows down. X is a block from `prediction.as_block`."""

    cdef Arena arena
    cdef list trees
    cdef Route* routes
    cdef int n_trees, n_values, n_groups, most_nodes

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
            self.most_nodes = max(self.most_nodes, len(tree.nodes))
            route += 1

    def add_to(self, totals, X):
        """Add every tree's scaled answers to `totals`, which is rows by outputs."""
        cdef Cells cells = cells_of(X)
        cdef double* out = <double*>address_of(totals)
        cdef Py_ssize_t t, end, first = 0, n = X.shape[0]
        # Each tree takes a block of rows in turn, so that both it and they stay in the cache.
        cdef Py_ssize_t block = max(BLOCK_BYTES // (X.shape[1] * X.dtype.itemsize), ABREAST)
        cdef Arena arena = Arena()
        cdef Arrival* path = <Arrival*>arena.take(self.most_nodes, sizeof(Arrival))
        with nogil:
            while first < n:
                end = min(first + block, n)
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
        cdef Py_ssize_t i, k, n, width = self.n_values, stride = self.n_groups * width
        cdef double scale = tree.scale
        cdef const double* values = tree.values
        cdef double* out
        while first < end:
            n = min(end - first, ABREAST)
            walk_abreast(tree, cells, first, n, ends)
            out = totals + first * stride + t % self.n_groups * width
            for i in range(n):
                for k in range(width):
                    out[i * stride + k] += scale * values[ends[i] * width + k]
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
        with nogil:
            while row < n:
                if self.routes.spreads:
                    ends[row] = follow_largest_part(self.routes, cells, row)
                    row += 1
                else:
                    walk_abreast(self.routes, cells, row, min(n - row, ABREAST), ends + row)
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
