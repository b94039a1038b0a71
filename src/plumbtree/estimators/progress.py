"""The progress bar that `verbose` turns on."""

from collections.abc import Iterable


def progress[Step](steps: Iterable[Step], total: int, verbose: int, unit: str) -> Iterable[Step]:
    """The same steps, counted on standard error if `verbose`."""
    if not verbose:
        return steps
    from tqdm.auto import tqdm

    return tqdm(steps, total=total, unit=unit, desc="Fitting")
