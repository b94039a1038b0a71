"""How hard Hypothesis tries. `PLUMBTREE_PROFILE=thorough` tries many more inputs, and new ones."""

import os

from hypothesis import HealthCheck, Phase, settings

MULTIPLES = {"default": 1, "thorough": 25}


def effort(examples: int, shrink: bool = True) -> settings:
    """The settings of a property that tries this many inputs under the default profile."""
    profile = os.environ.get("PLUMBTREE_PROFILE", "default")
    if profile not in MULTIPLES:
        raise ValueError(f"PLUMBTREE_PROFILE is {profile!r}; it must be one of {list(MULTIPLES)}.")
    return settings(
        max_examples=examples * MULTIPLES[profile],
        derandomize=profile == "default",
        phases=[Phase.generate, Phase.shrink] if shrink else [Phase.generate],
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
