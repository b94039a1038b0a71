"""Which rows and columns each member of an ensemble sees."""

import numpy as np
from numpy.typing import NDArray

from plumbtree_reference.draws import Purpose
from plumbtree_reference.rules import Sampling

from .arrays import Floats, Indices
from .kernels.draws import derive, with_replacement, without_replacement


def member_key(seed: int, index: int) -> int:
    """The key of all the draws of one member."""
    return derive(seed, Purpose.TREE, index)


def draw_rows(weights: Floats, sampling: Sampling, key: int) -> Floats:
    """Each row's weight in one member's sample; 0 if it is out of the bag."""
    n, key = len(weights), derive(key, Purpose.ROWS, 0)
    if sampling.bootstrap:
        return with_replacement(weights, sampling.n_rows or n, key)
    if sampling.n_rows in (None, n):
        return weights
    return weights * without_replacement(n, sampling.n_rows or n, key)


def drawn_rows(
    weights: Floats, sampling: Sampling, key: int
) -> tuple[Floats, NDArray[np.int32] | None]:
    """The same sample as weights that hold for the listed rows, or for all. It may share them."""
    if sampling.bootstrap or sampling.n_rows is None:
        return draw_rows(weights, sampling, key), None
    chosen = without_replacement(len(weights), sampling.n_rows, derive(key, Purpose.ROWS, 0))
    return weights, np.flatnonzero(chosen).astype(np.int32)


def draw_features(n: int, sampling: Sampling, key: int) -> Indices:
    """One member's columns, in ascending order."""
    k, key = sampling.n_features or n, derive(key, Purpose.COLUMNS, 0)
    if sampling.bootstrap_features:
        return np.repeat(np.arange(n), with_replacement(np.ones(n), k, key).astype(np.intp))
    return np.flatnonzero(without_replacement(n, k, key))


def tree_features(n: int, sampling: Sampling, key: int) -> list[int] | None:
    """The same for a tree, to which a repeated column is no use. None means all."""
    if sampling.n_features in (None, n) and not sampling.bootstrap_features:
        return None
    features: list[int] = np.unique(draw_features(n, sampling, key)).tolist()
    return features


def balanced(labels: Floats, weights: Floats) -> Floats:
    """The weights that give each class an equal total."""
    classes = labels.astype(np.intp)
    sizes = np.bincount(classes, weights)
    share = sizes.sum() / np.count_nonzero(sizes)
    factors = np.divide(share, sizes, out=np.zeros(len(sizes)), where=sizes > 0)
    result: Floats = weights * factors[classes]
    return result
