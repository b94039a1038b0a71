"""The suite as a pytest test: `test_mine = suite_for("my_module:MyTrees")`."""

from collections.abc import Callable, Collection

import pytest

from .adapters import implementation_named
from .checks import Check
from .suite import checks


def suite_for(target: str, known_failures: Collection[str] = ()) -> Callable[[Check], None]:
    """A test with a case for each check. What the target does not offer is skipped.

    The checks named in `known_failures` must fail, so that the list cannot go stale.
    """
    if unknown := set(known_failures) - {check.name for check in checks()}:
        raise ValueError(f"known_failures names checks that do not exist: {sorted(unknown)}.")
    known = pytest.mark.xfail(strict=True, reason="a known failure")
    cases = [
        pytest.param(check, id=check.name, marks=[known] * (check.name in known_failures))
        for check in checks()
    ]

    @pytest.mark.parametrize("check", cases)
    def test(check: Check) -> None:
        status, detail = check.run(implementation_named(target))
        if status == "not offered":
            pytest.skip(f"{target} does not offer it")
        if status != "passed":
            pytest.fail(detail, pytrace=False)

    return test
