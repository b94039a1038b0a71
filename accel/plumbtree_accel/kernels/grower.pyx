"""The one grower: it splits bud after bud, under any rules."""

from concurrent.futures import CancelledError

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, M_2_PI, fabs
from libc.stdint cimport INT32_MAX, int32_t, uint32_t, uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy

import numpy as np

from plumbtree_reference import quinlan, ties
from plumbtree_reference.draws import Purpose

from ..parts import WHOLE, Part

from .core cimport (
    ABSOLUTE_ERROR, ENTROPY, GINI, ISOLATION, MISCLASSIFICATION, NEWTON, POISSON, RIGHT,
    SQUARED_ERROR, Bucket, Column, Node, Pair, lowered,
)
from .crew cimport Crew
from .draws cimport key_for
from .frontier cimport Bud, Frontier
from .histograms cimport Histogram, Histograms
from .memory cimport Arena, address_of
from .partition cimport Rows
from .quinlan cimport CART
from .sample cimport Sample, Source, equip_sample, load, score_moments
from .sapling cimport Sapling
from .search cimport Offer, threshold_between
from .splitter cimport Splitter
from .table cimport CodedTable

cdef double TIE = ties.TIE
cdef double MANY_LEVELS = quinlan.MANY_LEVELS
cdef int BRANCH = Purpose.BRANCH

# A histogram is trusted while its rounding errors stay well under a tie: while it comes from
# sums at most this many times the node's own, and weights at most this many times the lightest.
cdef double MOST_CANCELLATION = 1e4
cdef double MOST_WEIGHT_RATIO = 1e7

cdef enum:
    CELLS_BETWEEN_CHECKS = 1 << 23
    LEAST_BOUGH = 256

CRITERIA = {
    "gini": GINI,
    "entropy": ENTROPY,
    "misclassification": MISCLASSIFICATION,
    "squared_error": SQUARED_ERROR,
    "absolute_error": ABSOLUTE_ERROR,
    "poisson": POISSON,
    "newton": NEWTON,
    "isolation": ISOLATION,
}


cdef class Grower:
    """Grows one tree at a time into `sapling`, and keeps its scratch memory for the next."""

    def __cinit__(self, CodedTable table, rules, Crew crew):
        self.table, self.rules, self.crew, self.arena = table, rules, crew, Arena()
        self.source.criterion = CRITERIA[rules.criterion]
        has_classes = self.source.criterion in (GINI, ENTROPY, MISCLASSIFICATION)
        self.source.n_classes = rules.n_classes if has_classes else 1
        self.source.reg_lambda = rules.penalty.reg_lambda
        self.source.reg_alpha = rules.penalty.reg_alpha

        self.max_depth = INT32_MAX if rules.max_depth is None else min(rules.max_depth, INT32_MAX)
        self.max_leaves = min(rules.max_leaf_nodes or INT32_MAX, INT32_MAX)
        self.depth_wise = rules.depth_wise
        counts_rows = rules.algorithm in ("cart", "id3")
        self.least_to_split = lowered(rules.min_samples_split, TIE) if counts_rows else 0
        self.least_fraction = rules.min_weight_fraction_leaf
        self.least_hessian = rules.penalty.min_child_weight if rules.criterion == "newton" else 0
        self.impurity_floor, self.gain_floor = rules.min_impurity_split, rules.min_impurity_decrease
        if rules.criterion == "newton" and any([column.categorical for column in table.coded]):
            self.category_penalty = rules.penalty.category_penalty

        self.sapling = Sapling(self.source.n_classes)
        self.splitter = Splitter(table, rules, crew)
        self.rows = Rows(table, crew, rules.algorithm != "cart")
        self.frontier = Frontier(rules.max_leaf_nodes and min(self.max_leaves, table.n_rows))
        equip_sample(&self.sample, self.arena, table.n_rows, self.source.n_classes)
        has_sums = self.source.criterion in (SQUARED_ERROR, NEWTON) or (
            self.source.criterion == GINI and rules.n_classes == 2
        )
        # Counting takes every narrow column, so it pays only if a good part of them is searched.
        searches_many = 3 * self.splitter.max_features > table.n_features + 1
        if has_sums and searches_many and table.n_narrow and rules.splitter == "best":
            self.histograms = Histograms(table, crew)
            self.scratch = np.empty((table.n_rows, 2))

    def grow(self, targets, weights, uint64_t key, features=None, target_ranks=None, part=WHOLE):
        """Under "newton", `targets` holds each row's (w·h, −w·g), and `weights` may be None."""
        self.arrays = targets, weights, target_ranks, part
        self.rows.chosen = <int32_t*>address_of(part.rows)
        self.rows.n_chosen = 0 if part.rows is None else len(part.rows)
        self.root_weight, self.bough_rows = part.root_weight, part.bough_rows
        self.moments = <Pair*>address_of(self.scratch if part.scratch is None else part.scratch)
        self.boughs, self.last_tree = [], None
        cdef int depth = part.depth
        self.source.targets = <double*>address_of(targets)
        self.source.target_stride = targets.strides[0] // sizeof(double)
        self.source.moments = <Pair*>self.source.targets
        self.source.weights = <double*>address_of(weights)
        self.source.target_ranks = <uint32_t*>address_of(target_ranks)
        self.splitter.begin_tree(features)
        with nogil:
            self.grow_all(key, depth)

    def label_rows(self, labels, sizes):
        """For each row, the label of its run in the list. The runs must cover the table."""
        result = np.empty(self.table.n_rows, np.intp)
        cdef Py_ssize_t* by_row = <Py_ssize_t*>address_of(result)
        cdef const int32_t* rows = self.rows.rows
        cdef Py_ssize_t i, label, size
        for label, size in zip(labels, sizes):
            for i in range(size):
                by_row[rows[i]] = label
            rows += size
        return result

    def take_sapling(self):
        """The sapling, which the next tree will then leave alone."""
        sapling, self.sapling = self.sapling, Sapling(self.source.n_classes)
        return sapling

    cdef int grow_all(self, uint64_t key, int depth) except -1 nogil:
        self.sapling.n_nodes = self.sapling.n_levels = 0
        self.frontier.clear()
        self.n_leaves = 1
        self.sprout_root(key, depth)
        while self.frontier.n and self.n_leaves < self.max_leaves:
            self.split(self.frontier.take(self.root_scale))
        return 0

    cdef int sprout_root(self, uint64_t key, int depth) except -1 nogil:
        cdef Sample* sample = &self.sample
        cdef Bud bud = Bud(self.sapling.add_nodes(1), depth, key, NULL)
        cdef int i, n = self.rows.begin_tree(self.source.weights)
        cdef bint counts = self.is_worth_counting(n) and self.may_split(n, depth)
        cdef const Pair* moments = self.moments
        self.lightest = 0
        self.sapling.expect(2 * <size_t>min(n, self.max_leaves, 1 << min(self.max_depth, 30)))
        self.sapling.growth[0].start, self.sapling.n_rows[0] = 0, n
        if self.source.criterion == NEWTON:
            moments = self.source.moments
        else:
            self.describe(0, &bud.histogram, True)
            # The root's centred sums serve every histogram of the tree.
            for i in range(n if counts else 0):
                self.moments[sample.rows[i]] = Pair(sample.weights[i], sample.sums[i])
            self.root_centre = sample.centre
        if counts:
            self.histograms.reset(moments)
            bud.histogram = self.histograms.count(self.rows.rows, n, NULL)
            self.find_lightest(moments, n, bud.histogram)
        if self.source.criterion == NEWTON:
            self.describe(0, &bud.histogram, True)
        elif counts and not self.is_precise(bud.histogram):
            self.histograms.release(bud.histogram)
            bud.histogram = NULL

        self.root_weight, self.root_scale = self.root_weight or sample.weight, sample.scale
        self.splitter.limits.least_weight = lowered(
            max(self.least_fraction * self.root_weight, self.least_hessian), TIE
        )
        self.splitter.quinlan.many_levels = many_levels(self.table, sample.weight)
        if self.category_penalty:
            self.splitter.limits.level_charge = self.category_penalty * M_2_PI * (
                squared_gradients(&self.source, self.rows.rows, n) / sample.weight
            )
        self.consider(bud)
        return 0

    cdef void find_lightest(self, const Pair* moments, int n, Histogram* root) noexcept nogil:
        """The least that any side can weigh with its λ, or else a bound that is good enough."""
        self.lightest = self.splitter.limits.reg_lambda
        cdef double weight = self.histograms.total(root).weight
        if not 0 < weight <= MOST_WEIGHT_RATIO * self.lightest:
            self.lightest += least_weight(moments, self.rows.rows, n)

    cdef int split(self, Bud bud) except -1 nogil:
        cdef Histogram* histograms[2]
        cdef Bud child
        cdef int i, branch
        if self.splitter.quinlan.algorithm == CART:
            self.rows.part_in_two(self.sapling, bud.node)
        elif self.frontier.is_stack:
            self.rows.spread(self.sapling, bud.node, self.sapling.growth[bud.node].start)
        else:
            # The children may need more room than their parent, whose neighbours still wait.
            self.rows.spread(self.sapling, bud.node, self.rows.end)
        cdef Node node = self.sapling.nodes[bud.node]
        self.n_leaves += node.n_children - 1
        histograms[0] = histograms[1] = NULL
        if self.histograms is not None:
            count_children(self, bud, histograms)
        for i in range(node.n_children):
            # A stack gives back the first child first if it is added last.
            branch = node.n_children - 1 - i if self.frontier.is_stack else i
            child = Bud(
                node.first_child + branch,
                bud.depth + 1,
                key_for(bud.key, BRANCH, branch),
                histograms[branch & 1],
            )
            self.describe(
                child.node,
                &child.histogram,
                self.may_split(self.sapling.n_rows[child.node], child.depth),
            )
            self.consider(child)
        return self.check_for_interrupt(
            <Py_ssize_t>self.sapling.n_rows[bud.node] * self.splitter.n_wanted
        )

    cdef void describe(self, int node, Histogram** histogram, bint searched) noexcept nogil:
        """Load a node and enter what it comes to. An imprecise histogram is dropped."""
        cdef Sample* sample = &self.sample
        cdef Bucket total
        self.rows.point(sample, self.sapling, node)
        cdef double* value = self.sapling.values + <Py_ssize_t>node * self.source.n_classes
        # A second-order tree has its values set when it is grown, so its rows may not be needed.
        if self.source.criterion == NEWTON and not searched:
            return
        cdef bint all_counted = histogram[0] and self.table.n_narrow == self.table.n_features
        cdef bint needs_rows = (
            self.source.criterion != NEWTON or not all_counted or not self.histograms.bundles.n
        )
        if needs_rows:
            load(sample, &self.source, value)
        else:
            total = self.histograms.total(histogram[0])
            sample.weight, sample.sum, sample.magnitude = total.weight, total.sum, total.magnitude
            score_moments(sample, &self.source)
        if histogram[0] != NULL and not self.is_precise(histogram[0]):
            self.histograms.release(histogram[0])
            histogram[0] = NULL
            if not needs_rows:
                load(sample, &self.source, value)
        self.sapling.weights[node] = sample.weight
        self.sapling.impurities[node] = sample.cost / sample.weight

    cdef bint is_precise(self, Histogram* histogram) noexcept nogil:
        cdef const Sample* sample = &self.sample
        if histogram.source_magnitude < 0:
            histogram.source_weight = sample.weight
            histogram.source_magnitude = (
                sample.magnitude + fabs(sample.centre - self.root_centre) * sample.weight
            )
        # A sparse column's zeros come from a subtraction even where the rows were counted.
        if self.table.has_sparse and histogram.source_weight > MOST_WEIGHT_RATIO * self.lightest:
            return False
        if self.source.criterion == NEWTON:
            return histogram.source_magnitude <= MOST_CANCELLATION * sample.magnitude
        return histogram.source_magnitude * sample.reach <= MOST_CANCELLATION * sample.cost

    cdef int consider(self, Bud bud) except -1 nogil:
        """Search the node that is loaded, and make it a bud if it has a split worth making."""
        cdef const Sample* sample = &self.sample
        cdef int feature = -1
        cdef bint stops = self.must_stop(bud.depth)
        if not stops and LEAST_BOUGH <= sample.n <= self.bough_rows:
            with gil:
                self.put_off(bud)
        elif not stops:
            feature = self.splitter.best_split(
                sample,
                bud.histogram.buckets if bud.histogram != NULL else NULL,
                sample.centre - self.root_centre,
                bud.key,
            )
        cdef const Offer* offer = self.splitter.offers + feature
        if feature < 0 or not self.gains_enough(offer.gain):
            if bud.histogram != NULL:
                self.histograms.release(bud.histogram)
            return 0
        self.record(bud.node, feature, offer)
        if bud.histogram != NULL:
            self.histograms.keep(bud.histogram, bud.node, offer.gain)
        return self.frontier.add(bud, 0 if self.depth_wise else offer.gain)

    cdef int put_off(self, Bud bud) except -1:
        """List the node that is loaded as a bough, and leave it a leaf for now."""
        rows = np.empty(self.sample.n, np.int32)
        memcpy(address_of(rows), self.sample.rows, rows.nbytes)
        part = Part(rows, bud.depth, self.root_weight, scratch=self.scratch)
        self.boughs.append((bud.node, bud.key, part))
        return 0

    cdef bint must_stop(self, int depth) noexcept nogil:
        """Whether the node that is loaded stays a leaf, whatever splits it has."""
        cdef const Sample* sample = &self.sample
        return (
            sample.pure
            or not self.may_split(sample.n, depth)
            or sample.size < self.least_to_split
            or 0 < self.impurity_floor * sample.weight >= lowered(sample.cost, TIE)
        )

    cdef bint may_split(self, int n, int depth) noexcept nogil:
        """The reasons to stop that need no look at the rows."""
        cdef bint counts_rows = self.least_to_split > 0
        return (
            depth < self.max_depth
            and self.n_leaves < self.max_leaves
            and n >= 2 * (self.splitter.limits.least_count if counts_rows else 1)
        )

    cdef bint is_worth_counting(self, int n) noexcept nogil:
        """Few rows are searched sooner than a histogram is cleared and read."""
        return self.histograms is not None and (
            <Py_ssize_t>n * self.table.n_narrow >= self.table.n_buckets
        )

    cdef bint gains_enough(self, double gain) noexcept nogil:
        cdef double rounding = TIE * self.sample.scale
        if self.source.criterion == NEWTON:
            return gain > rounding
        return self.gain_floor == 0 or gain >= self.gain_floor * self.root_weight - rounding

    cdef int record(self, int node, int feature, const Offer* offer) except -1 nogil:
        """Write a split into its node. The node stays a leaf until its rows are parted."""
        cdef const Column* column = self.table.columns + feature
        cdef Node* split = self.sapling.nodes + node
        cdef int first, n
        split.feature, split.missing, split.threshold = feature, offer.missing, offer.threshold
        self.sapling.growth[node].cut = offer.lower
        if column.categorical:
            if offer.n_levels:
                first = 0 if offer.missing == RIGHT else offer.n_left
                n = offer.n_left if offer.missing == RIGHT else offer.n_levels - offer.n_left
                qsort(offer.levels + first, n, sizeof(int32_t), by_number)
                memcpy(self.sapling.add_levels(node, n), offer.levels + first, n * sizeof(int32_t))
        elif offer.parts_gaps:
            split.threshold = INFINITY
        elif offer.threshold != offer.threshold:
            split.threshold = threshold_between(column, &self.sample, offer.lower, offer.upper)
        return 0

    cdef int check_for_interrupt(self, Py_ssize_t work) except -1 nogil:
        self.work_since_check += work
        if self.work_since_check > CELLS_BETWEEN_CHECKS:
            self.work_since_check = 0
            with gil:
                PyErr_CheckSignals()
                if self.cancelled:
                    raise CancelledError
        return 0


cdef void count_children(Grower grower, Bud bud, Histogram** histograms) noexcept nogil:
    """Histograms for the children that they would help. The parent's is used up."""
    cdef int first = grower.sapling.nodes[bud.node].first_child, branch
    cdef const int32_t* n = grower.sapling.n_rows + first
    cdef int smaller = n[1] < n[0], larger = 1 - smaller
    cdef Histogram* whole = grower.histograms.reclaim(bud.histogram, bud.node)
    cdef bint wanted[2]
    cdef const int32_t* rows[2]
    for branch in range(2):
        rows[branch] = grower.rows.rows + grower.sapling.growth[first + branch].start
        wanted[branch] = grower.may_split(n[branch], bud.depth + 1)
        wanted[branch] &= grower.is_worth_counting(n[branch])
    if whole and wanted[larger] and whole.source_weight <= MOST_WEIGHT_RATIO * grower.lightest:
        histograms[larger] = whole
        histograms[smaller] = grower.histograms.count(rows[smaller], n[smaller], whole)
        return
    grower.histograms.release(whole)
    for branch in range(2):
        if wanted[branch]:
            histograms[branch] = grower.histograms.count(rows[branch], n[branch], NULL)


cdef double least_weight(const Pair* moments, const int32_t* rows, int n) noexcept nogil:
    cdef double least = INFINITY
    cdef int i
    for i in range(n):
        least = min(least, moments[rows[i]].weight)
    return least


cdef double squared_gradients(const Source* source, const int32_t* rows, int n) noexcept nogil:
    """Σ w·g²."""
    cdef double term, total = 0
    cdef int i
    for i in range(n):
        term = source.moments[rows[i]].sum
        total += term * (term / source.weights[rows[i]] if source.weights else term)
    return total


cdef double many_levels(CodedTable table, double weight) noexcept nogil:
    """How many levels keep a column out of C4.5's mean gain: no number does if all have as many."""
    cdef double many = lowered(MANY_LEVELS * weight, TIE)
    cdef int feature
    for feature in range(table.n_features):
        if not table.columns[feature].categorical or table.columns[feature].n_codes < many:
            return many
    return INFINITY


cdef int by_number(const void* a, const void* b) noexcept nogil:
    return (<int32_t*>a)[0] - (<int32_t*>b)[0]
