"""Pruning that reads only the tree. Children have higher numbers than their parents."""

from heapq import heapify, heappop, heappush

from libc.stdint cimport int32_t, uint8_t

from plumbtree_reference import ties

from .core cimport Node, lowered
from .memory cimport Arena, address_of
from .sapling cimport Sapling, cost_of

cdef double TIE = ties.TIE


cdef struct Subtree:
    double loss
    double n_leaves


cdef inline Subtree subtree_at(Sapling tree, const Subtree* subtrees, int node) noexcept nogil:
    cdef Subtree total = Subtree(0, 0)
    cdef int child, first = tree.nodes[node].first_child
    for child in range(first, first + tree.nodes[node].n_children):
        total.loss += subtrees[child].loss
        total.n_leaves += subtrees[child].n_leaves
    return total if total.n_leaves else Subtree(cost_of(tree, node), 1)


cdef inline double link_strength(Sapling tree, const Subtree* subtrees, int node) noexcept nogil:
    return (cost_of(tree, node) - subtrees[node].loss) / (subtrees[node].n_leaves - 1)


cdef inline bint is_weak(Sapling tree, const Subtree* subtrees, int node, double alpha) noexcept:
    return link_strength(tree, subtrees, node) <= alpha + TIE * cost_of(tree, node)


def prune_by_cost_complexity(Sapling tree, double ccp_alpha):
    """Leave the smallest subtree that minimises C_α."""
    cdef Arena arena = Arena()
    cdef Subtree* subtrees = <Subtree*>arena.take(tree.n_nodes, sizeof(Subtree))
    cdef double alpha = ccp_alpha * tree.weights[0]
    cdef int node
    for node in range(tree.n_nodes - 1, -1, -1):
        subtrees[node] = subtree_at(tree, subtrees, node)
        if tree.nodes[node].n_children and is_weak(tree, subtrees, node, alpha):
            tree.nodes[node].n_children = 0
            subtrees[node] = subtree_at(tree, subtrees, node)


def cost_complexity_path(Sapling tree, parent_of):
    """Each α at which the tree shrinks, and its loss then; neither yet divided by the weight."""
    cdef Arena arena = Arena()
    cdef Subtree* subtrees = <Subtree*>arena.take(tree.n_nodes, sizeof(Subtree))
    cdef const Py_ssize_t* parents = <Py_ssize_t*>address_of(parent_of)
    cdef int node, above
    cdef double strength, alpha
    links = []
    for node in range(tree.n_nodes - 1, -1, -1):
        subtrees[node] = subtree_at(tree, subtrees, node)
        if tree.nodes[node].n_children:
            links.append((link_strength(tree, subtrees, node), node))
    heapify(links)
    alphas, losses = [0.0], [subtrees[0].loss]
    while tree.nodes[0].n_children:
        strength, node = heappop(links)
        above = node
        while above >= 0 and tree.nodes[above].n_children:
            above = parents[above]
        if above >= 0:
            continue  # It went with an ancestor.
        # Pruning below a link only strengthens it, so a stale entry can wait for its turn.
        if link_strength(tree, subtrees, node) != strength:
            heappush(links, (link_strength(tree, subtrees, node), node))
            continue
        # An ancestor's wider tolerance may have let it go already, and this link with it.
        above, alpha = node, alphas[len(alphas) - 1]
        while above >= 0 and not is_weak(tree, subtrees, above, alpha):
            above = parents[above]
        if above >= 0:
            node = above
        else:
            alphas.append(strength)
            losses.append(0.0)
        tree.nodes[node].n_children = 0
        while node >= 0:
            subtrees[node] = subtree_at(tree, subtrees, node)
            node = parents[node]
        losses[len(losses) - 1] = subtrees[0].loss
    return alphas, losses


def prune_by_gamma(Sapling tree, double gamma):
    """From the bottom up, undo each last split that gains under γ."""
    cdef int node, left
    cdef double gain
    for node in range(tree.n_nodes - 1, -1, -1):
        left = tree.nodes[node].first_child
        if tree.nodes[node].n_children == 0:
            continue
        if tree.nodes[left].n_children == tree.nodes[left + 1].n_children == 0:
            gain = cost_of(tree, node) - (cost_of(tree, left) + cost_of(tree, left + 1))
            if gain < lowered(gamma, TIE):
                tree.nodes[node].n_children = 0


def prune_where(Sapling tree, flags):
    """Make a leaf of each node that is flagged."""
    cdef const uint8_t* flagged = <uint8_t*>address_of(flags)
    cdef int node
    for node in range(tree.n_nodes):
        if flagged[node]:
            tree.nodes[node].n_children = 0


def post_prune(Sapling tree, errors_as_leaves, stranded_errors):
    """From the bottom up, make a leaf where that has less error. `stranded_errors` is used up."""
    cdef const double* as_leaf = <double*>address_of(errors_as_leaves)
    cdef double* errors = <double*>address_of(stranded_errors)
    cdef Node* node
    cdef int32_t i, child
    for i in range(tree.n_nodes - 1, -1, -1):
        node = tree.nodes + i
        for child in range(node.first_child, node.first_child + node.n_children):
            errors[i] += errors[child]
        if as_leaf[i] < lowered(errors[i], TIE):
            node.n_children, errors[i] = 0, as_leaf[i]
