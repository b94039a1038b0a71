"""C4.5's pruning, on the tree that a grower has just grown."""

from statistics import NormalDist

from libc.math cimport INFINITY, pow, sqrt
from libc.stdlib cimport free

from plumbtree_reference import pessimistic, ties

from .core cimport Node, lowered
from .grower cimport Grower
from .histograms cimport Histogram
from .memory cimport Arena, resize
from .sapling cimport Sapling

cdef double TIE = ties.TIE
cdef double COLLAPSE_SLACK = pessimistic.COLLAPSE_SLACK
cdef double PRUNING_SLACK = pessimistic.PRUNING_SLACK


cdef double training_errors(Sapling tree, int node) noexcept nogil:
    cdef const double* shares = tree.values + <Py_ssize_t>node * tree.n_values
    cdef double most = 0
    cdef int k
    for k in range(tree.n_values):
        most = max(most, shares[k])
    return tree.weights[node] * (1 - most)


def collapse(Sapling tree):
    """Make a leaf of each subtree that gets no more training rows right than a leaf would."""
    cdef Arena arena = Arena()
    cdef double* below = <double*>arena.zeros(tree.n_nodes, sizeof(double))
    cdef Node* node
    cdef int i, child
    for i in range(tree.n_nodes - 1, -1, -1):
        node = tree.nodes + i
        for child in range(node.first_child, node.first_child + node.n_children):
            below[i] += below[child]
        if node.n_children == 0:
            below[i] = training_errors(tree, i)
        elif below[i] + COLLAPSE_SLACK >= lowered(training_errors(tree, i), TIE):
            node.n_children = 0


def prune_pessimistically(Grower grower):
    """From the bottom up, a leaf or the largest branch replaces a subtree that is no better."""
    cdef Pruner pruner = Pruner(grower)
    with nogil:
        pruner.prune()


# A node that waits to take the tests of `model`, or to be judged once its children have been.
cdef struct Visit:
    int node
    int model
    bint children_done


cdef class Pruner:
    cdef Grower grower
    cdef Sapling tree
    cdef double confidence, z
    cdef bint raises
    cdef Visit* stack
    cdef int depth, capacity

    def __cinit__(self, Grower grower):
        self.grower, self.tree = grower, grower.sapling
        self.confidence, self.raises = grower.rules.confidence, grower.rules.subtree_raising
        self.z = NormalDist().inv_cdf(1 - self.confidence)

    def __dealloc__(self):
        free(self.stack)

    cdef int push(self, int node, int model, bint children_done) except -1 nogil:
        if self.depth == self.capacity:
            resize(&self.stack, 2 * <size_t>self.capacity + 64, sizeof(Visit))
            self.capacity = 2 * self.capacity + 64
        self.stack[self.depth] = Visit(node, model, children_done)
        self.depth += 1
        return 0

    cdef int prune(self) except -1 nogil:
        cdef Visit visit
        self.grower.rows.begin_tree(self.grower.source.weights)
        self.push(0, 0, False)
        while self.depth:
            self.depth -= 1
            visit = self.stack[self.depth]
            if visit.children_done:
                self.judge(visit.node)
            elif self.tree.nodes[visit.model].n_children:
                self.push(visit.node, visit.node, True)
                self.take_test(visit.node, visit.model)
        return 0

    cdef int take_test(self, int node, int model) except -1 nogil:
        """Part a node's rows by the model's test, among new children. Its own rows stay."""
        cdef Node old = self.tree.nodes[model]
        cdef Histogram* none = NULL
        cdef int i, child, twin = old.n_children - 1
        self.tree.nodes[node], self.tree.growth[node].cut = old, self.tree.growth[model].cut
        self.grower.rows.spread(
            self.tree, node, <Py_ssize_t>self.tree.growth[node].start + self.tree.n_rows[node]
        )
        cdef Node new = self.tree.nodes[node]
        for i in range(new.n_children - 1, -1, -1):
            child = new.first_child + i
            self.grower.describe(child, &none, False)
            # The rows include the model's, so the levels do too. A new level stays a leaf.
            if twin >= 0 and (
                old.n_levels == 0
                or self.tree.levels[old.first_level + twin] == self.tree.levels[new.first_level + i]
            ):
                self.push(child, old.first_child + twin, False)
                twin -= 1
        return self.grower.check_for_interrupt(8 * <Py_ssize_t>self.tree.n_rows[node])

    cdef int judge(self, int node) except -1 nogil:
        cdef int largest = self.largest_branch(node)
        cdef double as_leaf = self.estimate(node), as_subtree = self.subtree_estimate(node)
        cdef double as_branch = self.raised_estimate(node, largest) if self.raises else INFINITY
        if lowered(as_leaf, TIE) <= min(as_subtree, as_branch) + PRUNING_SLACK:
            self.tree.nodes[node].n_children = 0
        elif self.raises and lowered(as_branch, TIE) <= as_subtree + PRUNING_SLACK:
            self.push(node, largest, False)
        return 0

    cdef int largest_branch(self, int node) noexcept nogil:
        cdef int child, first = self.tree.nodes[node].first_child
        cdef int last = first + self.tree.nodes[node].n_children - 1
        cdef double heaviest = 0
        for child in range(first, last + 1):
            heaviest = max(heaviest, self.tree.weights[child])
        while self.tree.weights[last] < lowered(heaviest, TIE):
            last -= 1
        return last

    cdef double raised_estimate(self, int node, int branch) except -1 nogil:
        """The estimate with all the node's rows sent through one branch's tests, on trial."""
        if self.tree.nodes[branch].n_children == 0:
            return self.estimate(node)
        cdef Py_ssize_t n_levels = self.tree.n_levels
        cdef int bottom = self.depth, trial = self.tree.add_nodes(1)
        cdef Visit visit
        self.tree.growth[trial] = self.tree.growth[node]
        self.tree.n_rows[trial] = self.tree.n_rows[node]
        self.push(trial, branch, False)
        while self.depth > bottom:
            self.depth -= 1
            visit = self.stack[self.depth]
            if self.tree.nodes[visit.model].n_children:
                self.take_test(visit.node, visit.model)
        cdef double errors = self.subtree_estimate(trial)
        self.tree.n_nodes, self.tree.n_levels = trial, n_levels
        return errors

    cdef double subtree_estimate(self, int root) except -1 nogil:
        cdef int node, child, bottom = self.depth
        cdef double errors = 0
        self.push(root, root, False)
        while self.depth > bottom:
            self.depth -= 1
            node = self.stack[self.depth].node
            if self.tree.nodes[node].n_children == 0:
                errors += self.estimate(node)
            for child in range(self.tree.nodes[node].n_children):
                self.push(self.tree.nodes[node].first_child + child, 0, False)
        return errors

    cdef double estimate(self, int node) noexcept nogil:
        return self.estimated_errors(self.tree.weights[node], training_errors(self.tree, node))

    cdef double estimated_errors(self, double cases, double errors) noexcept nogil:
        cdef double flawless, rate, margin, z = self.z
        if errors < 1:
            flawless = cases * (1 - pow(self.confidence, 1 / cases))
            return flawless + errors * (self.estimated_errors(cases, 1) - flawless)
        if errors + 0.5 >= cases:
            return max(cases, errors)
        rate = (errors + 0.5) / cases
        margin = z * sqrt(rate * (1 - rate) / cases + z * z / (4 * cases * cases))
        return cases * (rate + z * z / (2 * cases) + margin) / (1 + z * z / cases)
