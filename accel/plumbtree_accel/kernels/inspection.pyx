"""Walks a flat tree: to check all that the other kernels take on trust, or to find parents."""

from libc.math cimport isfinite, isnan
from libc.stdint cimport int32_t

import numpy as np

from .core cimport LEFT, RIGHT, SPREAD, Node
from .memory cimport Arena, address_of


def ancestry(records):
    """Each node's parent, and its depth."""
    records = np.ascontiguousarray(records)
    cdef const Node* nodes = <Node*>address_of(records)
    cdef Py_ssize_t at, child, n = len(records)
    result = np.zeros((2, n), np.intp)
    cdef Py_ssize_t* parents = <Py_ssize_t*>address_of(result)
    cdef Py_ssize_t* depths = parents + n
    parents[0] = -1
    for at in range(n):
        for child in range(nodes[at].first_child, nodes[at].first_child + nodes[at].n_children):
            require(at < child < n, at, "child index")
            parents[child], depths[child] = at, depths[at] + 1
    return result[0], result[1]


def paths_to(ends, records):
    """How many nodes lie on the way to each of these, and those nodes, from the root down."""
    all_parents, depths = ancestry(records)
    ends = np.ascontiguousarray(ends, np.intp)
    lengths = depths[ends] + 1
    result = np.empty(lengths.sum(), np.int32)
    cdef const Py_ssize_t* parents = <Py_ssize_t*>address_of(all_parents)
    cdef const Py_ssize_t* lasts = <Py_ssize_t*>address_of(ends)
    cdef int32_t* nodes = <int32_t*>address_of(result)
    cdef Py_ssize_t row, node, at = len(result), n = len(ends)
    with nogil:
        for row in range(n - 1, -1, -1):
            node = lasts[row]
            while node >= 0:
                at -= 1
                nodes[at], node = node, parents[node]
    return lengths, result


def check_nodes(tree):
    """Raise ValueError unless the nodes are in the flat form. The arrays' types are trusted."""
    cdef const Node* nodes = <Node*>address_of(tree.nodes)
    cdef const int32_t* levels = <int32_t*>address_of(tree.levels)
    cdef const double* weights = <double*>address_of(tree.weighted_n_node_samples)
    cdef Py_ssize_t n_nodes = len(tree.nodes), n_levels = len(tree.levels)
    cdef Py_ssize_t i, at, next_node = 1, next_level = 0, depth = 1
    cdef bint spreads = nodes.missing == SPREAD
    cdef const Node* node
    cdef Arena arena = Arena()
    cdef int32_t* stack = <int32_t*>arena.zeros(n_nodes, sizeof(int32_t))
    while depth:
        depth -= 1
        at = stack[depth]
        node = nodes + at
        require(isfinite(weights[at]) and (weights[at] > 0 or not spreads), at, "weight")
        if node.n_children == 0:
            require(is_blank(node), at, "split for a leaf")
            continue
        require(node.feature >= 0, at, "feature")
        require(node.missing == SPREAD if spreads else node.missing in (LEFT, RIGHT), at, "route")
        require(0 <= node.n_levels <= n_levels - next_level, at, "number of levels")
        require(node.first_level == (next_level if node.n_levels else 0), at, "first level")
        require((node.n_levels > 0) == (isnan(node.threshold) != 0), at, "threshold")
        for i in range(next_level, next_level + node.n_levels):
            require(levels[i] > (levels[i - 1] if i > next_level else -1), at, "run of levels")
        next_level += node.n_levels
        require(node.n_children == n_branches(node), at, "number of children")
        require(node.first_child == next_node <= n_nodes - node.n_children, at, "child index")
        next_node += node.n_children
        for i in range(node.n_children):
            stack[depth + i] = next_node - 1 - i
        depth += node.n_children
    if next_node != n_nodes or next_level != n_levels:
        raise ValueError("A tree has nodes or levels that do not hang from its root.")


cdef inline int n_branches(const Node* node) noexcept:
    return node.n_levels if node.n_levels and node.missing == SPREAD else 2


cdef inline bint is_blank(const Node* node) noexcept:
    return (
        isnan(node.threshold)
        and node.feature == node.first_child == -1
        and node.missing == node.first_level == node.n_levels == 0
    )


cdef inline int require(bint holds, Py_ssize_t node, str part) except -1:
    if not holds:
        raise ValueError(f"Node {node} of a tree has an impossible {part}.")
    return 0
