"""The whole suite: the worked examples, the frozen cases and the laws."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

from .checks import Cases, Check
from .laws import LAWS
from .operations import FORMULAS

DATA = files("plumbtree_conformance") / "data"


@cache
def documents() -> dict[str, Any]:
    """Each worked example by name, and last the frozen cases."""
    paths = [*sorted((DATA / "examples").iterdir(), key=str), DATA / "frozen.json"]
    return {p.name.removesuffix(".json"): json.loads(p.read_text(encoding="utf-8")) for p in paths}


def laws() -> list[Check]:
    """The laws, in the order of their operations."""
    return sorted(LAWS, key=lambda law: list(FORMULAS).index(law.operation))


def fixed_cases() -> list[Check]:
    """A check for each operation in each JSON file."""
    return [
        Cases(f"{name}: {operation}", operation, cases)
        for name, document in documents().items()
        for operation in FORMULAS
        if (cases := [case for case in document["cases"] if case["operation"] == operation])
    ]


def checks() -> list[Check]:
    """Every check. Laws come first, as their failures are the smallest."""
    return [*laws(), *fixed_cases()]
