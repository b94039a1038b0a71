"""TreeSHAP by quadrature, in time nodes × points for a row. See docs/derivations/shapley.md.

Down a path, a feature's factor is q(t) = t·a + (1 − t)·b. Its cover b is the product of the
shares of its branches so far; a is 1 while the row has taken them all, and then 0. At each branch
a row is hot (a stays 1), cold (a falls to 0), or idle (a was 0, or the row is spread as the weight
is, so that knowing the feature changes nothing).
"""

from libc.math cimport NAN
from libc.stdint cimport int32_t
from libc.string cimport memset

import numpy as np

from .core cimport SPREAD, STAY, Node, count_at_most
from .memory cimport Arena, address_of
from .vectors cimport Lanes, Vectorised, if_at_least, lanes

cdef enum:
    LANES = 4
    MOST_GROUPS = 16
    STACK_BYTES = 1 << 19


# A branch, in depth-first order. A multiway node has one more, of share 0, for rows that stay.
cdef struct Step:
    int32_t parent
    int32_t node  # whose value a row gets if its way ends here
    int32_t branch
    int32_t depth
    int32_t earlier  # the depth of the path's last step on the same feature; 0 if there is none
    bint ends
    double share


# One step of the open path, for a tile of rows in groups of four.
cdef struct Frame:
    const Step* step
    double cover
    Lanes* branches  # the branch that each row takes next
    Lanes* hot
    Lanes* cold
    Lanes* products  # groups by points: the product of every feature's factor
    Lanes* sums  # groups by outputs by points: Σ value · product, over the leaves below
    double* if_hot  # by points: what this step adds to weight · (a − b) / q
    double* if_cold


cdef struct Tile:
    Frame* frames
    const Node* nodes
    const double* levels
    const double* values
    const double* centre
    const double* points
    const double* weights
    double* hot_ratios
    double* cold_ratios
    const double* X  # columns by rows
    double* phi  # columns by outputs by rows
    Py_ssize_t n_rows, n_outputs, n_groups, n_points, n_values


cdef class Game:
    """One tree, laid out to be explained. `expected` is its answer when nothing is known."""

    cdef Arena arena
    cdef object tree, levels
    cdef Step* steps
    cdef Py_ssize_t n_steps, depth
    cdef Tile blank  # the tree's own part of a tile
    cdef readonly object expected
    cdef readonly int most_features

    def __cinit__(self, tree, int32_t[::1] slots):
        """`slots` numbers the features that the tree tests from 0, and has an entry per node."""
        cdef const Node* nodes = <Node*>address_of(tree.nodes)
        cdef const double* weights = <double*>address_of(tree.weighted_n_node_samples)
        cdef Py_ssize_t i, top = 0, n = len(tree.nodes), most = 2 * n
        self.arena, self.tree, self.levels = Arena(), tree, tree.levels.astype(np.float64)
        self.steps = <Step*>self.arena.take(most, sizeof(Step))
        cdef Arena scratch = Arena()
        cdef Step* stack = <Step*>scratch.take(most, sizeof(Step))
        cdef Step* path = <Step*>scratch.take(n + 1, sizeof(Step))
        cdef int32_t* latest = <int32_t*>scratch.zeros(n, sizeof(int32_t))
        cdef Step step = Step(-1, 0, 0, 0, 0, nodes.n_children == 0, 1)
        cdef const Node* node
        cdef int child, depth = 0, n_features = 0
        while True:
            node = nodes + step.node
            for i in range(0 if step.ends else node.n_children):
                child = node.first_child + i
                stack[top] = Step(
                    step.node, child, i, depth + 1, 0, nodes[child].n_children == 0,
                    weights[child] / weights[step.node] if weights[step.node] else 0,
                )
                top += 1
            if not step.ends and node.n_levels and node.missing == SPREAD:
                stack[top] = Step(step.node, step.node, STAY, depth + 1, 0, True, 0)
                top += 1
            if top == 0:
                break
            top -= 1
            step = stack[top]
            while depth >= step.depth:
                latest[slots[path[depth].parent]] = path[depth].earlier
                n_features -= path[depth].earlier == 0
                depth -= 1
            depth, step.earlier = step.depth, latest[slots[step.parent]]
            latest[slots[step.parent]] = depth
            n_features += step.earlier == 0
            path[depth] = self.steps[self.n_steps] = step
            self.n_steps += 1
            self.depth = max(self.depth, depth)
            self.most_features = max(self.most_features, n_features)
        leaves = tree.is_leaf
        self.expected = np.average(
            tree.values[leaves], axis=0, weights=tree.weighted_n_node_samples[leaves]
        )
        self.blank.nodes, self.blank.n_values = nodes, len(self.expected)
        self.blank.levels = <double*>address_of(self.levels)
        self.blank.values = <double*>address_of(tree.values)
        self.blank.centre = <double*>address_of(self.expected)

    def add_to(self, phi, int first_output, X, points, weights):
        """Add the Shapley values under this rule of quadrature, whose weights carry any scale.

        X is columns by rows, and phi columns by outputs by rows. The rows are a multiple of four.
        """
        cdef Py_ssize_t n_points = len(points), n_values = self.blank.n_values
        cdef Py_ssize_t per_group = 3 + n_points * (1 + n_values), n_frames = self.depth + 1
        cdef Py_ssize_t groups = STACK_BYTES // (n_frames * per_group * sizeof(Lanes))
        cdef Py_ssize_t depth, first = 0, n_rows = X.shape[1]
        groups = max(min(groups, MOST_GROUPS, n_rows // LANES), 1)
        cdef Arena arena = Arena()
        cdef Lanes* room = <Lanes*>arena.take(n_frames * groups * per_group, sizeof(Lanes))
        cdef double* tables = <double*>arena.take(2 * (n_frames + 1) * n_points, sizeof(double))
        cdef Tile tile = self.blank
        tile.frames = <Frame*>arena.take(n_frames, sizeof(Frame))
        tile.points, tile.weights = <double*>address_of(points), <double*>address_of(weights)
        tile.hot_ratios, tile.cold_ratios = tables, tables + n_points
        tile.X, tile.phi = <double*>address_of(X), <double*>address_of(phi) + first_output * n_rows
        tile.n_rows, tile.n_outputs, tile.n_points = n_rows, phi.shape[1], n_points
        with nogil:
            for depth in range(n_frames):
                tables += 2 * n_points
                tile.frames[depth] = Frame(
                    NULL, 1, room, room + groups, room + 2 * groups, room + 3 * groups,
                    room + (3 + n_points) * groups, tables, tables + n_points,
                )
                room += groups * per_group
            while first < n_rows and self.n_steps:
                tile.n_groups = min(groups, (n_rows - first) // LANES)
                explain(&tile, self.steps, self.n_steps)
                first += groups * LANES
                tile.X += groups * LANES
                tile.phi += groups * LANES


cdef Vectorised explain(const Tile* tile, const Step* steps, Py_ssize_t n_steps) noexcept nogil:
    cdef Frame* frames = tile.frames
    cdef Py_ssize_t i, depth = 0
    for i in range(tile.n_groups):
        frames.hot[i] = lanes(1, 1, 1, 1)
    for i in range(tile.n_groups * tile.n_points):
        frames.products[i] = lanes(1, 1, 1, 1)
    open_split(tile, frames, tile.nodes)
    for i in range(n_steps + 1):
        while depth >= (steps[i].depth if i < n_steps else 1):
            ascend(tile, frames + depth)
            depth -= 1
        if i < n_steps:
            depth += 1
            descend(tile, frames + depth, steps + i)


cdef inline void open_split(const Tile* tile, Frame* frame, const Node* node) noexcept nogil:
    """Find each row's branch, which is NaN for a row that is spread, and empty the sums."""
    cdef const double* x = tile.X + node.feature * tile.n_rows
    cdef const double* levels = tile.levels + node.first_level
    cdef double* branches = <double*>frame.branches
    cdef double threshold = node.threshold, gap = NAN if node.missing == SPREAD else node.missing
    cdef Py_ssize_t i, at, n = tile.n_groups * LANES
    cdef bint is_listed
    if node.n_levels == 0:
        for i in range(n):
            branches[i] = gap if x[i] != x[i] else 1.0 if x[i] > threshold else 0.0
    else:
        for i in range(n):
            at = max(count_at_most(levels, node.n_levels, x[i]) - 1, 0)
            is_listed = levels[at] == x[i]
            if node.missing == SPREAD:
                branches[i] = gap if x[i] != x[i] else at if is_listed else <Py_ssize_t>STAY
            else:
                branches[i] = node.missing ^ is_listed
    memset(frame.sums, 0, tile.n_groups * tile.n_values * tile.n_points * sizeof(Lanes))


cdef inline void descend(const Tile* tile, Frame* frame, const Step* step) noexcept nogil:
    """Replace the feature's factor in the products by the one that holds below this step."""
    cdef const Frame* above = frame - 1
    cdef const Frame* earlier = tile.frames + step.earlier
    cdef double t, factor, inverse, before, share = step.share, cover = earlier.cover
    cdef double* hot_ratios = tile.hot_ratios
    cdef double* cold_ratios = tile.cold_ratios
    cdef Py_ssize_t g, p, n = tile.n_points
    frame.step, frame.cover = step, cover * share
    for p in range(n):
        t = tile.points[p]
        factor, inverse = t + (1 - t) * cover * share, 1 / (t + (1 - t) * cover)
        hot_ratios[p], cold_ratios[p] = factor * inverse, (1 - t) * cover * share * inverse
        before = (1 - cover) * inverse
        frame.if_hot[p] = tile.weights[p] * ((1 - cover * share) / factor - before)
        frame.if_cold[p] = tile.weights[p] * (-1 / (1 - t) - before)

    cdef Lanes hot, cold, idle, distance, zero = lanes(0, 0, 0, 0), one = lanes(1, 1, 1, 1)
    cdef const Lanes* products = above.products
    cdef Lanes* below = frame.products
    for g in range(tile.n_groups):
        # A NaN passes neither comparison, so a spread row is idle.
        distance = above.branches[g] - <double>step.branch
        frame.hot[g] = hot = if_at_least(zero, distance * distance, earlier.hot[g], zero)
        frame.cold[g] = cold = if_at_least(distance * distance, one, earlier.hot[g], zero)
        idle = (one - hot - cold) * share
        for p in range(n):
            below[p] = products[p] * (hot * hot_ratios[p] + cold * cold_ratios[p] + idle)
        products, below = products + n, below + n
    if not step.ends:
        open_split(tile, frame, tile.nodes + step.node)


cdef inline void ascend(const Tile* tile, const Frame* frame) noexcept nogil:
    """Credit the step's feature for all the leaves below it, and hand their sums up."""
    cdef const Step* step = frame.step
    cdef double* phi = tile.phi + tile.nodes[step.parent].feature * tile.n_outputs * tile.n_rows
    cdef const double* values = tile.values + step.node * tile.n_values
    cdef const Lanes* sums = frame.sums
    cdef const Lanes* products = frame.products
    cdef Lanes* above = (frame - 1).sums
    cdef Py_ssize_t g, k, p, n = tile.n_points
    cdef Lanes credit
    cdef double value
    for g in range(tile.n_groups):
        if step.ends:
            credit = integral(frame, g, products, n)
            for k in range(tile.n_values):
                # Centred, so that a large offset in y costs no digits.
                value = values[k] - tile.centre[k]
                (<Lanes*>(phi + k * tile.n_rows))[g] += credit * value
                for p in range(n):
                    above[p] += products[p] * value
                above += n
            products += n
        else:
            for k in range(tile.n_values):
                (<Lanes*>(phi + k * tile.n_rows))[g] += integral(frame, g, sums, n)
                for p in range(n):
                    above[p] += sums[p]
                above, sums = above + n, sums + n


cdef inline Lanes integral(
    const Frame* frame, Py_ssize_t group, const Lanes* terms, Py_ssize_t n
) noexcept nogil:
    cdef Lanes if_hot = lanes(0, 0, 0, 0), if_cold = if_hot
    cdef Py_ssize_t p
    for p in range(n):
        if_hot += terms[p] * frame.if_hot[p]
        if_cold += terms[p] * frame.if_cold[p]
    return frame.hot[group] * if_hot + frame.cold[group] * if_cold
