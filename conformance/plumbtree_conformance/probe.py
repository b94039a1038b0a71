"""Calling an implementation, and comparing what it returns."""

from collections.abc import Sequence
from math import isclose
from typing import Any

import numpy as np


class Broken(AssertionError):
    """The implementation gave a wrong answer."""


def plain(value: Any) -> Any:
    """Arrays, tuples and NumPy's numbers as lists and Python's numbers."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


def matches(found: Any, expected: Any, tolerance: float) -> bool:
    """Whether nested lists of numbers are equal. The suite's numbers are of the order of 1."""
    if isinstance(expected, list):
        same_shape = isinstance(found, list) and len(found) == len(expected)
        return same_shape and all(
            map(matches, found, expected, [tolerance] * len(found), strict=True)
        )
    is_number = isinstance(found, int | float)
    return is_number and isclose(found, expected, rel_tol=tolerance, abs_tol=tolerance)


class Probe:
    """One operation of an implementation. It keeps its last call, to show with a failure."""

    def __init__(self, implementation: object, operation: str) -> None:
        self.operation, self.function = operation, getattr(implementation, operation)
        self.tolerance: float = getattr(implementation, "tolerance", 1e-9)
        self.last_call = ""

    def __call__(self, *arguments: Any) -> Any:
        """Call the function on copies, so that it cannot change what it is judged by."""
        self.last_call = f"{self.operation}({', '.join(map(repr, arguments))})"
        result = plain(self.function(*plain(arguments)))
        self.last_call += f" = {result!r}"
        return result

    def require(self, holds: bool, otherwise: str) -> None:
        """Fail with this reason unless the condition holds."""
        if not holds:
            raise Broken(otherwise)

    def expect(self, found: Any, *allowed: Any, precision: float = 0.0) -> None:
        """Fail unless `found` is one of the allowed answers, which are good to `precision`."""
        options: Sequence[Any] = plain(allowed)
        if not any(matches(found, one, max(self.tolerance, precision)) for one in options):
            shown = " or ".join(list(dict.fromkeys(map(repr, options)))[:4])
            raise Broken(f"expected {shown}, found {found!r}")
