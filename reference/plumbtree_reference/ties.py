"""How computed numbers are compared, so that rounding never decides a model.

Every tolerance is TIE times a scale that the caller names. None is absolute.
"""

from collections.abc import Mapping, Sequence

TIE = 1e-10


def at_least(value: float, bound: float) -> bool:
    """Whether value ≥ bound, or falls short of it only by rounding.

    >>> at_least(0.3, 0.1 + 0.2)
    True
    """
    return value >= bound - TIE * abs(bound)


def first_best(scores: Sequence[float], scale: float = 0.0) -> int:
    """The position of the first score that ties with the highest.

    The highest is found first: "beats the best so far" is not transitive under a tolerance.

    >>> first_best([0.2, 0.3, 0.1 + 0.2])
    1
    """
    best = max(scores)
    floor = best - TIE * max(scale, abs(best))
    return next(i for i, score in enumerate(scores) if score >= floor)


def ascending(keys: Mapping[int, float], scale: float) -> list[int]:
    """Levels in the order of their keys; a run of tied keys is in the order of its levels.

    >>> ascending({0: 0.1 + 0.2, 1: 0.3, 2: 0.1}, scale=1.0)
    [2, 0, 1]
    """
    runs: list[list[int]] = []
    for level in sorted(keys, key=keys.__getitem__):
        if runs and keys[level] - keys[runs[-1][-1]] <= TIE * scale:
            runs[-1].append(level)
        else:
            runs.append([level])
    return [level for run in runs for level in sorted(run)]
