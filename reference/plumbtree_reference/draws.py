"""Random draws that are a pure function of a key and a counter.

A key is derived from the seed, the purpose, the tree and the node's path. So no draw depends on
threads, on the order of growth, or on any library's generator.
"""

from bisect import bisect_right
from collections.abc import Sequence
from enum import IntEnum
from itertools import accumulate

GOLDEN_GAMMA = 0x9E3779B97F4A7C15
MIXERS = (0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
WORD = 2**64


class Purpose(IntEnum):
    """What a draw is for. Each purpose has a stream of its own."""

    TREE = 0
    ROWS = 1
    COLUMNS = 2
    BRANCH = 3
    FEATURES = 4
    CUT = 5
    LEVELS = 6
    SHUFFLE = 7


def bits(key: int, counter: int) -> int:
    """Output number `counter` of the SplitMix64 generator that starts at `key`.

    >>> hex(bits(0, 0))
    '0xe220a8397b1dcdaf'
    """
    z = (key + (counter + 1) * GOLDEN_GAMMA) % WORD
    z = (z ^ z >> 30) * MIXERS[0] % WORD
    z = (z ^ z >> 27) * MIXERS[1] % WORD
    return z ^ z >> 31


def derive(key: int, purpose: Purpose, index: int = 0) -> int:
    """The key of stream `index` for this purpose."""
    return bits(bits(key, purpose), index)


def uniform(key: int, counter: int) -> float:
    """A number in [0, 1), from the top 53 bits."""
    return (bits(key, counter) >> 11) / 2**53


def below(key: int, counter: int, n: int) -> int:
    """One of 0, …, n − 1."""
    return int(uniform(key, counter) * n)


def shuffled(items: Sequence[int], key: int) -> list[int]:
    """A random order, by Fisher and Yates' swaps from the front."""
    order = list(items)
    for i in range(len(order)):
        j = i + below(key, i, len(order) - i)
        order[i], order[j] = order[j], order[i]
    return order


def without_replacement(n: int, k: int, key: int) -> list[int]:
    """k different numbers under n, in ascending order, by Floyd's method."""
    chosen: set[int] = set()
    for top in range(n - k, n):
        pick = below(key, top, top + 1)
        chosen.add(top if pick in chosen else pick)
    return sorted(chosen)


def with_replacement(weights: Sequence[float], k: int, key: int) -> list[int]:
    """k positions, each drawn with a chance in proportion to its weight."""
    reached = list(accumulate(weights))
    return [bisect_right(reached, uniform(key, i) * reached[-1]) for i in range(k)]
