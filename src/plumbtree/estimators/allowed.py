"""The sets of values that a parameter may take, each with its description in words."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from numbers import Integral
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Allowed:
    """A test of a value. `a | b` allows what either does."""

    words: str
    admits: Callable[[Any], bool]

    def __or__(self, other: Allowed) -> Allowed:
        return Allowed(
            f"{self.words} or {other.words}", lambda x: self.admits(x) or other.admits(x)
        )

    def require(self, value: Any, name: str, owner: str | None = None) -> None:
        """Refuse any other value of the parameter `name`."""
        if not self.admits(value):
            parameter = f"The {name!r} parameter" + (f" of {owner}" if owner else "")
            raise ValueError(f"{parameter} must be {self.words}. Got {value!r} instead.")


def is_integer(value: Any) -> bool:
    """Whether a value is a Python or NumPy integer, and not a boolean."""
    return type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))


def integer(least: int, most: int = 2**31 - 1) -> Allowed:
    """Integers in a range. By default it ends where the kernels' counters do."""
    words = f"an integer from {least} to {most:,}"
    return Allowed(words, lambda x: is_integer(x) and least <= x <= most)


def number(low: float, high: float = inf, ends: str = "[)") -> Allowed:
    """Numbers in an interval, with each end closed or open as in `ends`."""

    def admits(x: Any) -> bool:
        if isinstance(x, bool) or not isinstance(x, int | float | np.integer | np.floating):
            return False
        if isinstance(x, int) and abs(x) > sys.float_info.max:
            return False
        return bool(low < x < high or (x, ends[0]) == (low, "[") or (x, ends[1]) == (high, "]"))

    return Allowed(f"a number in {ends[0]}{low:g}, {high:g}{ends[1]}", admits)


def one_of(*options: str) -> Allowed:
    """Some strings."""
    return Allowed(" or ".join(map(repr, options)), lambda x: isinstance(x, str) and x in options)


def having(words: str, *methods: str) -> Allowed:
    """Objects with these methods."""
    return Allowed(
        words,
        lambda x: not isinstance(x, type) and all(callable(getattr(x, m, None)) for m in methods),
    )


NONE = Allowed("None", lambda x: x is None)
FLAG = Allowed("a boolean", lambda x: isinstance(x, bool | np.bool_))
SHARE = Allowed(
    "a float in (0, 1]", lambda x: isinstance(x, float | np.floating) and bool(0 < x <= 1)
)
ESTIMATOR = having("an estimator", "fit", "predict", "get_params")
