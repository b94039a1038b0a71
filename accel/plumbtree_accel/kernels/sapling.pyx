"""A tree that is being grown or pruned. A node is a leaf if it has no children, whatever else."""

from cpython.buffer cimport PyBuffer_FillInfo
from libc.math cimport NAN
from libc.stdint cimport INT32_MAX, int32_t
from libc.stdlib cimport free
from libc.string cimport memcpy

import numpy as np

from ..tree import NODE, Tree

from .core cimport Node
from .memory cimport Arena, address_of, resize

cdef enum:
    MOST_EXPECTED = 1 << 23  # doubles
    WORTH_KEEPING = 1 << 17  # bytes

cdef Node NO_SPLIT = Node(NAN, -1, -1, 0, 0, 0, 0)


cdef class Block:
    """Memory that a NumPy array has taken over."""

    cdef void* data
    cdef Py_ssize_t size

    def __getbuffer__(self, Py_buffer* view, int flags):
        PyBuffer_FillInfo(view, self, self.data, self.size, False, flags)

    def __dealloc__(self):
        free(self.data)


cdef class Sapling:
    def __cinit__(self, int n_values):
        self.n_values = n_values
        resize(&self.levels, 0, sizeof(int32_t))  # Even an empty copy may not start from NULL.

    def __dealloc__(self):
        free(self.nodes)
        free(self.values)
        free(self.weights)
        free(self.impurities)
        free(self.n_rows)
        free(self.growth)
        free(self.levels)

    @staticmethod
    def of(tree):
        """A copy of a fitted tree, to be pruned."""
        cdef Sapling copy = Sapling(tree.values.shape[1])
        copy.add_nodes(tree.node_count)
        copy_from(tree.levels, np.int32, copy.add_levels(0, len(tree.levels)))
        copy_from(tree.nodes, NODE, copy.nodes)
        copy_from(tree.values, np.float64, copy.values)
        copy_from(tree.weighted_n_node_samples, np.float64, copy.weights)
        copy_from(tree.impurity, np.float64, copy.impurities)
        copy_from(tree.n_node_samples, np.int32, copy.n_rows)
        return copy

    def graft(self, int node, Sapling bough):
        """Put a bough's root in place of a leaf, which has its values already.

        Threads graft as they finish. The GIL keeps them apart, and `harvest` undoes their order.
        """
        cdef int i, n = bough.n_nodes - 1, first = self.add_nodes(n)
        cdef Py_ssize_t first_level = self.n_levels, width = self.n_values
        cdef int32_t* levels = self.add_levels(node, bough.n_levels)
        memcpy(levels, bough.levels, bough.n_levels * sizeof(int32_t))
        for i in range(bough.n_nodes):
            bough.nodes[i].first_child += first - 1
            bough.nodes[i].first_level += first_level
        self.nodes[node] = bough.nodes[0]
        memcpy(self.nodes + first, bough.nodes + 1, n * sizeof(Node))
        memcpy(self.values + first * width, bough.values + width, n * width * sizeof(double))
        memcpy(self.weights + first, bough.weights + 1, n * sizeof(double))
        memcpy(self.impurities + first, bough.impurities + 1, n * sizeof(double))
        memcpy(self.n_rows + first, bough.n_rows + 1, n * sizeof(int32_t))
        bough.n_nodes = 0

    cdef int expect(self, size_t n_nodes) except -1 nogil:
        """Make room now. Pages that no node reaches cost nothing, and growing would copy."""
        n_nodes = min(n_nodes, <size_t>MOST_EXPECTED // (self.n_values + 8))
        return self.reserve(n_nodes) if n_nodes > <size_t>self.capacity else 0

    cdef int reserve(self, size_t n_nodes) except -1 nogil:
        resize(&self.nodes, n_nodes, sizeof(Node))
        resize(&self.values, n_nodes * self.n_values, sizeof(double))
        resize(&self.weights, n_nodes, sizeof(double))
        resize(&self.impurities, n_nodes, sizeof(double))
        resize(&self.n_rows, n_nodes, sizeof(int32_t))
        resize(&self.growth, n_nodes, sizeof(Growth))
        self.capacity = min(n_nodes, <size_t>INT32_MAX)
        return 0

    cdef int add_nodes(self, int n) except -1 nogil:
        """Append n leaves, and return the number of the first."""
        cdef size_t wanted = <size_t>self.n_nodes + n
        cdef int node, first = self.n_nodes
        if wanted > <size_t>self.capacity:
            if wanted > INT32_MAX // 2:
                with gil:
                    raise MemoryError("A tree may have at most 2³⁰ nodes.")
            self.reserve(2 * wanted + 62)
        self.n_nodes += n
        for node in range(first, self.n_nodes):
            self.nodes[node] = NO_SPLIT
        return first

    cdef int32_t* add_levels(self, int node, int n) except NULL nogil:
        """Room for a node's n levels."""
        if self.n_levels + n >= self.level_capacity:
            if self.n_levels + n > INT32_MAX:
                with gil:
                    raise MemoryError("A tree's splits may list at most 2³¹ levels.")
            resize(&self.levels, 2 * (self.n_levels + n) + 64, sizeof(int32_t))
            self.level_capacity = 2 * (self.n_levels + n) + 64
        self.nodes[node].first_level, self.nodes[node].n_levels = self.n_levels, n
        self.n_levels += n
        return self.levels + self.n_levels - n

    cdef int list_nodes(self, int32_t* order) except -1 nogil:
        """Write the nodes that hang from the root in the flat form's order. Returns how many."""
        cdef int32_t* stack = NULL
        cdef int i, n = 1, depth = 1
        cdef Node node
        resize(&stack, self.n_nodes, sizeof(int32_t))
        order[0] = stack[0] = 0
        while depth:
            depth -= 1
            node = self.nodes[stack[depth]]
            for i in range(node.n_children):
                order[n + i] = node.first_child + i
                stack[depth + i] = node.first_child + node.n_children - 1 - i
            n, depth = n + node.n_children, depth + node.n_children
        free(stack)
        return n

    def harvest(self):
        """The flat form. It takes over the sapling's memory, and leaves the sapling empty."""
        free(self.growth)
        self.growth = NULL
        cdef Arena arena = Arena()
        cdef int32_t* order = <int32_t*>arena.take(self.n_nodes, sizeof(int32_t))
        cdef int32_t* parents = <int32_t*>arena.take(self.n_nodes, sizeof(int32_t))
        cdef int32_t* levels = <int32_t*>arena.take(self.n_levels, sizeof(int32_t))
        cdef int n
        with nogil:
            n = self.list_nodes(order)
            self.n_levels = relink(self, order, n, parents, levels)
            memcpy(self.levels, levels, self.n_levels * sizeof(int32_t))
        self.n_nodes = self.capacity = self.level_capacity = 0
        tree = Tree(
            give_up(&self.nodes, NODE, 1, order, n),
            give_up(&self.levels, np.int32, 1, NULL, self.n_levels),
            give_up(&self.values, np.float64, self.n_values, order, n).reshape(n, -1),
            give_up(&self.weights, np.float64, 1, order, n),
            give_up(&self.impurities, np.float64, 1, order, n),
            give_up(&self.n_rows, np.int32, 1, order, n),
        )
        self.n_levels = 0
        resize(&self.levels, 0, sizeof(int32_t))
        return tree


cdef Py_ssize_t relink(
    Sapling tree, const int32_t* order, int n, int32_t* parents, int32_t* levels
) noexcept nogil:
    """Point each node at its children's new places, and list the levels in the same order."""
    cdef Py_ssize_t n_levels = 0
    cdef Node* node
    cdef int i
    for i in range(tree.n_nodes):
        parents[i] = -1
    for i in range(n):
        node = tree.nodes + order[i]
        if node.n_children == 0:
            node[0] = NO_SPLIT
        else:
            parents[node.first_child] = order[i]
    for i in range(1, n):
        if parents[order[i]] >= 0:
            node = tree.nodes + parents[order[i]]
            memcpy(levels + n_levels, tree.levels + node.first_level, node.n_levels * 4)
            node.first_child, node.first_level = i, n_levels if node.n_levels else 0
            n_levels += node.n_levels
    return n_levels


cdef give_up(void* pointer, dtype, Py_ssize_t width, const int32_t* order, Py_ssize_t n):
    """The n records at `pointer` as an array. Many that are in order are not copied.

    A few are, since a large reservation that has shrunk still holds one of the process's mappings.
    """
    dtype = np.dtype(dtype)
    cdef Py_ssize_t i = 0, size = dtype.itemsize * width
    cdef char** data = <char**>pointer
    cdef Block block = Block()
    while order != NULL and i < n and order[i] == i:
        i += 1
    if order == NULL or i == n and n * size >= WORTH_KEEPING:
        resize(data, n, size)
        block.data = data[0]
    else:
        resize(&block.data, n, size)
        for i in range(n):
            memcpy(<char*>block.data + i * size, data[0] + order[i] * size, size)
        free(data[0])
    data[0], block.size = NULL, n * size
    return np.frombuffer(block, dtype)


cdef int copy_from(array, dtype, void* destination) except -1:
    array = np.ascontiguousarray(array, dtype)
    memcpy(destination, address_of(array), array.nbytes)
    return 0
