"""A grower that searches each node as usual, notes what it found, and follows a given tree."""

from libc.math cimport INFINITY
from libc.stdint cimport UINT32_MAX, int32_t, uint8_t, uint32_t
from libc.string cimport memcpy

import numpy as np

from .core cimport LEFT, SPREAD, Column, Node, code_at
from .frontier cimport Bud
from .grower cimport Grower
from .histograms cimport Histogram
from .memory cimport address_of
from .search cimport threshold_between


# The layout of replay.SIGHTING.
cdef struct Sighting:
    Node offer
    double weight
    double sum
    double cost
    double scale
    double best
    double midpoint
    int32_t n_rows
    int32_t is_due


cdef class Follower(Grower):
    """While a node is a bud, its `first_child` holds its number in the given tree."""

    cdef object given_arrays
    cdef const Node* given
    cdef const int32_t* given_levels
    cdef const int32_t* cuts
    cdef const int32_t* scopes
    cdef Sighting* sightings
    cdef double* values
    cdef int parent
    cdef int given_parent

    def follow(self, nodes, levels, cuts, scopes, sightings, values):
        """Set the tree that `grow` is to follow, and the arrays that it is to fill."""
        self.given_arrays = nodes, levels, cuts, scopes, sightings, values
        self.given = <Node*>address_of(nodes.view(np.uint8))
        self.given_levels = <int32_t*>address_of(levels)
        self.cuts, self.scopes = <int32_t*>address_of(cuts), <int32_t*>address_of(scopes)
        self.sightings = <Sighting*>address_of(sightings.view(np.uint8))
        self.values = <double*>address_of(values)

    def offered_levels(self):
        """The levels that the sightings' offers point into."""
        levels = np.empty(self.sapling.n_levels, np.int32)
        if len(levels):
            memcpy(address_of(levels), self.sapling.levels, self.sapling.n_levels * sizeof(int32_t))
        return levels

    cdef int split(self, Bud bud) except -1 nogil:
        self.parent, self.given_parent = bud.node, self.sapling.nodes[bud.node].first_child
        Grower.split(self, bud)
        # A branch for each level: which levels there are is known only once the rows are parted.
        cdef Node made = self.sapling.nodes[bud.node]
        cdef Node* offer = &self.sightings[self.given_parent].offer
        if made.missing == SPREAD and made.feature == offer.feature:
            offer.first_level, offer.n_levels = made.first_level, made.n_levels
        return 0

    cdef void describe(self, int node, Histogram** histogram, bint searched) noexcept nogil:
        Grower.describe(self, node, histogram, True)

    cdef int consider(self, Bud bud) except -1 nogil:
        cdef int number = self.number_of(bud.node)
        if number >= 0:
            self.sight(bud, number)
        if number >= 0 and self.adopt(bud.node, number):
            if bud.histogram != NULL:
                self.histograms.keep(bud.histogram, bud.node, self.sample.n)
            return self.frontier.add(bud, 0)
        if bud.histogram != NULL:
            self.histograms.release(bud.histogram)
        return 0

    cdef int number_of(self, int node) noexcept nogil:
        """A node's number in the given tree; −1 for a level that has no branch there."""
        if node == 0:
            return 0
        cdef Node own = self.sapling.nodes[self.parent], given = self.given[self.given_parent]
        cdef int middle, low = 0, high = given.n_levels - 1, branch = node - own.first_child
        if given.missing != SPREAD or given.n_levels == 0:
            return given.first_child + branch
        cdef const int32_t* levels = self.given_levels + given.first_level
        cdef int32_t level = self.sapling.levels[own.first_level + branch]
        while low < high:
            middle = (low + high) // 2
            if levels[middle] < level:
                low = middle + 1
            else:
                high = middle
        return given.first_child + low if levels[low] == level else -1

    cdef int sight(self, Bud bud, int number) except -1 nogil:
        """Note what the loaded node comes to, and the best split in its scope."""
        cdef Sighting* seen = self.sightings + number
        cdef Py_ssize_t width = self.source.n_classes
        cdef int scope = self.scopes[number]
        seen.n_rows, seen.weight, seen.sum = self.sample.n, self.sample.weight, self.sample.sum
        seen.cost, seen.scale = self.sample.cost, self.sample.scale
        memcpy(self.values + number * width, self.sapling.values + bud.node * width, 8 * width)
        if scope < -1 or self.must_stop(bud.depth):
            return 0
        cdef int feature = self.search(bud, scope)
        if feature >= 0:
            seen.best = self.splitter.offers[feature].gain
            seen.is_due = self.gains_enough(seen.best)
            self.record(bud.node, feature, self.splitter.offers + feature)
            seen.offer = self.sapling.nodes[bud.node]
        return 0

    cdef int search(self, Bud bud, int scope) noexcept nogil:
        """The best feature among all of the tree's, or else that of the scope alone."""
        cdef int first = self.splitter.features[0]
        cdef int n_features = self.splitter.n_features, n_wanted = self.splitter.n_wanted
        if scope >= 0:
            self.splitter.features[0], self.splitter.n_features = scope, 1
            self.splitter.n_wanted = 1
            self.splitter.constant[scope].first = self.splitter.constant[scope].end = NULL
        cdef int feature = self.splitter.best_split(
            &self.sample,
            bud.histogram.buckets if bud.histogram != NULL else NULL,
            self.sample.centre - self.root_centre,
            bud.key,
        )
        self.splitter.features[0], self.splitter.n_features = first, n_features
        self.splitter.n_wanted = n_wanted
        return feature

    cdef int adopt(self, int node, int number) except -1 nogil:
        """Give the loaded node its given split. False at a leaf, or if a side would be empty."""
        cdef Node given = self.given[number]
        if given.n_children == 0:
            return False
        cdef const Column* column = self.table.columns + given.feature
        if not (
            self.levels_part(column, given)
            if column.categorical
            else self.cut_parts(column, number)
        ):
            return False
        self.sapling.nodes[node] = given
        self.sapling.nodes[node].first_child = number
        self.sapling.growth[node].cut = <uint32_t>self.cuts[number]
        if given.n_levels:
            memcpy(
                self.sapling.add_levels(node, given.n_levels),
                self.given_levels + given.first_level,
                given.n_levels * sizeof(int32_t),
            )
        return True

    cdef bint cut_parts(self, const Column* column, int number) noexcept nogil:
        """Whether a threshold has rows on both sides. The midpoint that it stands for is noted."""
        cdef long long code, cut = self.cuts[number], lower = -1, upper = UINT32_MAX
        cdef long long highest = 0, gap = column.n_codes
        cdef int i, missing = self.given[number].missing
        for i in range(self.sample.n):
            code = code_at(column, self.sample.rows[i])
            lower = max(lower, code - (code + 1) * (code > cut))
            upper = min(upper, code + <long long>UINT32_MAX * (code <= cut))
            highest = max(highest, code)
        if lower >= 0 and upper < gap:
            self.sightings[number].midpoint = threshold_between(column, &self.sample, lower, upper)
            return True
        self.sightings[number].midpoint = INFINITY
        cdef bint faces_gaps = upper < gap if missing == LEFT else lower >= 0
        return missing != SPREAD and highest == gap and faces_gaps

    cdef bint levels_part(self, const Column* column, Node given) noexcept nogil:
        """Whether some rows have a listed level and, in a split in two, some do not."""
        cdef uint8_t* is_listed = self.rows.is_listed
        cdef int i, n_listed = 0
        for i in range(given.n_levels):
            is_listed[self.given_levels[given.first_level + i]] = True
        for i in range(self.sample.n):
            n_listed += is_listed[code_at(column, self.sample.rows[i])]
        for i in range(given.n_levels):
            is_listed[self.given_levels[given.first_level + i]] = False
        return n_listed > 0 and (given.missing == SPREAD or n_listed < self.sample.n)
