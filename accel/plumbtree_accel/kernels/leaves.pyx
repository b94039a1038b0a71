"""Boosting's work on the leaves of the tree that a grower has just grown."""

from libc.math cimport copysign
from libc.stdint cimport int32_t
from libc.string cimport memcpy

import numpy as np

from .core cimport Pair, Total, add_to, rounded, soft_size
from .crew cimport Crew, share
from .grower cimport Grower
from .memory cimport Arena, address_of
from .sapling cimport Sapling

cdef enum:
    ROWS_IN_PART = 8192
    LEAST_STRETCH = 64


cdef struct Stretch:
    const int32_t* rows
    int n


cdef class Leaves:
    """The leaves as they are now; pruning outdates them."""

    cdef Arena arena
    cdef Sapling tree
    cdef Crew crew
    cdef const int32_t* rows
    cdef int32_t* leaves
    cdef int n
    cdef int n_parts  # It depends on the tree alone, and so does the order of every sum.

    # The job in hand.
    cdef const Pair* moments
    cdef const double* weights
    cdef Total* totals  # by part and leaf: the weight's, and the sum's
    cdef Pair* sums
    cdef double* scores
    cdef double learning_rate

    def __cinit__(self, Grower grower):
        self.arena, self.tree, self.rows = Arena(), grower.sapling, grower.rows.rows
        self.crew = grower.crew
        self.leaves = <int32_t*>self.arena.take(self.tree.n_nodes, sizeof(int32_t))
        self.sums = <Pair*>self.arena.take(self.tree.n_nodes, sizeof(Pair))
        cdef int i
        for i in range(self.tree.list_nodes(self.leaves)):
            self.leaves[self.n] = self.leaves[i]
            self.n += self.tree.nodes[self.leaves[i]].n_children == 0
        self.n_parts = 1 + self.tree.n_rows[0] // max(ROWS_IN_PART, LEAST_STRETCH * <long>self.n)
        self.totals = <Total*>self.arena.take(2 * <size_t>self.n_parts * self.n, sizeof(Total))

    cdef int add_up(self, moments, weights) except -1:
        self.moments, self.weights = <Pair*>address_of(moments), <double*>address_of(weights)
        cdef int i
        with nogil:
            self.crew.run(add_up_part, <void*>self, self.n_parts)
            for i in range(self.n):
                self.sums[self.leaves[i]] = Pair(
                    merged(self.totals + 2 * i, self.n_parts, 2 * self.n),
                    merged(self.totals + 2 * i + 1, self.n_parts, 2 * self.n),
                )
        return 0

    def take_newton_steps(self, derivatives, weights):
        """Friedman's leaves, Σ w·r / Σ w·h, from each row's (h, r)."""
        cdef int i, leaf
        self.add_up(derivatives, weights)
        for i in range(self.n):
            leaf = self.leaves[i]
            self.tree.values[leaf] = self.sums[leaf].sum / self.sums[leaf].weight

    def settle_second_order(self, moments, penalty):
        """Every node's H, value and cost, from each row's (w·h, −w·g). Nothing is pruned yet."""
        cdef double reg_lambda = penalty.reg_lambda, reg_alpha = penalty.reg_alpha
        cdef double size, max_step = penalty.max_step
        cdef Pair* sums = self.sums
        cdef int node, left
        self.add_up(moments, None)
        for node in range(self.tree.n_nodes - 1, -1, -1):
            if self.tree.nodes[node].n_children:
                left = self.tree.nodes[node].first_child
                sums[node].weight = sums[left].weight + sums[left + 1].weight
                sums[node].sum = sums[left].sum + sums[left + 1].sum
            size = soft_size(sums[node].sum, reg_alpha)
            self.tree.weights[node] = sums[node].weight
            self.tree.impurities[node] = (
                -(size * size) / (sums[node].weight + reg_lambda) / sums[node].weight
            )
            self.tree.values[node] = copysign(
                min(size / (sums[node].weight + reg_lambda), max_step), sums[node].sum
            )

    def set_values(self, value_for):
        """Set each leaf to what a function makes of its rows."""
        cdef int i, leaf
        for i in range(self.n):
            leaf = self.leaves[i]
            rows = np.empty(self.tree.n_rows[leaf], np.int32)
            memcpy(address_of(rows), self.rows + self.tree.growth[leaf].start, rows.nbytes)
            self.tree.values[leaf] = value_for(rows)

    def advance(self, scores, double learning_rate):
        """Add each leaf's shrunk value to the scores of its rows."""
        self.scores, self.learning_rate = <double*>address_of(scores), learning_rate
        with nogil:
            self.crew.run(advance_part, <void*>self, self.n_parts)


# A part is the same share of every leaf's rows. So a thread keeps to one stretch of the table,
# which its own cache holds, and no two write to one line.
cdef inline Stretch stretch_of(void* job, int i, int part) noexcept nogil:
    cdef int leaf = (<Leaves>job).leaves[i], n = (<Leaves>job).tree.n_rows[leaf]
    cdef const int32_t* rows = (<Leaves>job).rows + (<Leaves>job).tree.growth[leaf].start
    cdef int n_parts = (<Leaves>job).n_parts, first = share(n, part, n_parts)
    return Stretch(rows + first, share(n, part + 1, n_parts) - first)


cdef void add_up_part(void* job, int part, int worker) noexcept nogil:
    cdef const Pair* moments = (<Leaves>job).moments
    cdef const double* weights = (<Leaves>job).weights
    cdef Total* totals = (<Leaves>job).totals + 2 * <Py_ssize_t>part * (<Leaves>job).n
    cdef Total weight, sum
    cdef Stretch some
    cdef double w
    cdef int i, j
    for i in range((<Leaves>job).n):
        some, weight, sum = stretch_of(job, i, part), Total(0, 0), Total(0, 0)
        for j in range(some.n):
            w = weights[some.rows[j]] if weights else 1
            add_to(&weight, w * moments[some.rows[j]].weight)
            add_to(&sum, w * moments[some.rows[j]].sum)
        totals[2 * i], totals[2 * i + 1] = weight, sum


cdef double merged(const Total* totals, int n, Py_ssize_t apart) noexcept nogil:
    cdef Total total = Total(0, 0)
    cdef Py_ssize_t i
    for i in range(n):
        add_to(&total, totals[i * apart].rough)
        total.error += totals[i * apart].error
    return rounded(total)


cdef void advance_part(void* job, int part, int worker) noexcept nogil:
    cdef double* scores = (<Leaves>job).scores
    cdef Stretch some
    cdef double step
    cdef int i, j
    for i in range((<Leaves>job).n):
        some = stretch_of(job, i, part)
        step = (<Leaves>job).learning_rate * (<Leaves>job).tree.values[(<Leaves>job).leaves[i]]
        for j in range(some.n):
            scores[some.rows[j]] += step
