"""Between the reference's linked nodes and the flat form."""

import numpy as np

from plumbtree_accel.tree import NO_SPLIT, NODE, Tree
from plumbtree_reference.tree import Node, walk


def numbered(root: Node) -> list[Node]:
    """The nodes in the flat form's order."""
    return [root, *(child for node in walk(root) for child in node.children)]


def flattened(root: Node) -> Tree:
    """The flat form of a reference tree."""
    nodes = numbered(root)
    numbers = {node: number for number, node in enumerate(nodes)}
    records = np.array([NO_SPLIT] * len(nodes), dtype=NODE)
    levels: list[int] = []
    for node in walk(root):
        if split := node.split:
            records[numbers[node]] = (
                split.threshold,
                split.feature,
                numbers[node.children[0]],
                len(node.children),
                split.missing,
                len(levels) if split.levels else 0,
                len(split.levels),
            )
            levels += split.levels
    return Tree(
        nodes=records,
        levels=np.array(levels, dtype=np.int32),
        values=np.array([node.value for node in nodes], dtype=np.float64),
        weighted_n_node_samples=np.array([node.weight for node in nodes], dtype=np.float64),
        impurity=np.array([node.impurity for node in nodes], dtype=np.float64),
        n_node_samples=np.array([node.n_rows for node in nodes], dtype=np.int32),
    )


def linked(tree: Tree) -> list[Node]:
    """A flat tree as reference nodes, in the same order: the first is the root."""
    columns = tree.values, tree.weighted_n_node_samples, tree.impurity, tree.n_node_samples
    nodes = [
        Node(tuple(value), weight, impurity, n_rows)
        for value, weight, impurity, n_rows in zip(*(c.tolist() for c in columns), strict=True)
    ]
    for number, node in enumerate(nodes):
        node.split = tree.split(number)
        node.children = [nodes[child] for child in tree.children(number)]
    return nodes
