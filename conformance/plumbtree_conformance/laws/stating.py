"""How a law is stated, and the small tables that laws are tried on."""

from collections.abc import Callable
from typing import Any

from hypothesis import strategies as st
from hypothesis.strategies import SearchStrategy

from ..checks import Law

type Claim = Callable[..., None]
Inputs = SearchStrategy[tuple[Any, ...]]

LAWS: list[Law] = []


def law(name: str, operation: str, *inputs: SearchStrategy[Any]) -> Callable[[Claim], Claim]:
    """State a law. Its claim takes the probe and the inputs, with each tuple among them spread."""

    def spread(drawn: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(x for part in drawn for x in (part if isinstance(part, tuple) else [part]))

    def state(claim: Claim) -> Claim:
        LAWS.append(Law(name, operation, st.tuples(*inputs).map(spread), claim))
        return claim

    return state


def columns(*cells: SearchStrategy[Any], least: int = 1, most: int = 9) -> Inputs:
    """Lists of one length, one for each kind of cell."""
    records = st.lists(st.tuples(*cells), min_size=least, max_size=most)
    return records.map(lambda rows: tuple(map(list, zip(*rows, strict=True))))


def varied(inputs: Inputs, position: int) -> Inputs:
    """Only those inputs whose column at this position has two values or more."""
    return inputs.filter(lambda drawn: len(set(drawn[position])) > 1)


BIT, CODE = st.integers(0, 1), st.integers(0, 3)
NUMBER = st.integers(-6, 12).map(lambda halves: halves / 2)
SCORE = st.integers(-8, 8).map(lambda quarters: quarters / 4)
ROW = st.lists(st.integers(1, 5).map(float), min_size=2, max_size=2)
