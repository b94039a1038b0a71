"""The two kinds of check, laws and fixed cases, and how one is run."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from hypothesis import given
from hypothesis.strategies import SearchStrategy

from .effort import effort
from .operations import FORMULAS
from .probe import Broken, Probe

type Status = Literal["passed", "failed", "crashed", "not offered"]


class Outcome(NamedTuple):
    """How a check ended. A failure's detail has the formula, the call and the right answer."""

    status: Status
    detail: str = ""


@dataclass(frozen=True)
class Check(ABC):
    """A claim about one operation."""

    name: str
    operation: str

    @abstractmethod
    def apply(self, probe: Probe) -> bool:
        """Raise if the claim fails, and return whether it could be tried."""

    def run(self, implementation: object) -> Outcome:
        """Try the claim on an implementation."""
        if not hasattr(implementation, self.operation):
            return Outcome("not offered")
        probe = Probe(implementation, self.operation)
        try:
            return Outcome("passed" if self.apply(probe) else "not offered")
        except Exception as error:
            wrong = isinstance(error, Broken)
            reason = str(error) if wrong else f"{type(error).__name__}: {error}"
            detail = f"formula: {FORMULAS[self.operation]}\n{probe.last_call}\n{reason}"
            return Outcome("failed" if wrong else "crashed", detail)


@dataclass(frozen=True)
class Law(Check):
    """A claim about all inputs. Hypothesis looks for one that breaks it, and shrinks that."""

    inputs: SearchStrategy[tuple[Any, ...]]
    claim: Callable[..., None]
    shrink: bool = True

    def apply(self, probe: Probe) -> bool:
        offered = True

        @effort(40, self.shrink)
        @given(self.inputs)
        def attempt(arguments: tuple[Any, ...]) -> None:
            nonlocal offered
            try:
                self.claim(probe, *arguments)
            except NotImplementedError:
                offered = False

        attempt()
        return offered


@dataclass(frozen=True)
class Cases(Check):
    """Calls with known answers, from one JSON file."""

    cases: list[dict[str, Any]]

    def apply(self, probe: Probe) -> bool:
        offered = False
        for case in self.cases:
            try:
                probe.expect(probe(*case["arguments"]), *case["any_of"])
            except NotImplementedError:
                continue
            except Broken as error:
                raise Broken(f"{case['about']}: {error}") from None
            offered = True
        return offered
