"""Write the frozen cases, which are the reference's answers on seeded inputs."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from plumbtree_reference.draws import below, bits

from .adapters.engines import LOSSES, Reference
from .definitions import COSTS, best_cuts, cost_of
from .probe import plain

N_TABLES, N_ROWS = 4, 16


def calls(seed: int) -> Iterator[tuple[Any, ...]]:
    """Operations with their arguments, on one table. Its numbers are exact in single precision."""

    def column(stream: int, n: int) -> list[int]:
        return [below(bits(seed, stream), i, n) for i in range(N_ROWS)]

    values, labels, signs = column(0, 4), column(1, 3), column(2, 2)
    numbers, scores = [k / 64 for k in column(3, 640)], [k / 64 - 1 for k in column(4, 128)]
    rows = [[a + 1, b + 1] for a, b in zip(column(5, 9), column(6, 5), strict=True)]
    hessians = [(k + 1) / 8 for k in column(7, 8)]
    for name in ("entropy", "intrinsic_value", "gini", "misclassification_rate"):
        yield name, labels
    for name in (
        "joint_entropy",
        "conditional_entropy",
        "information_gain",
        "gain_ratio",
        "gini_index",
    ):
        yield name, values, labels
    yield "squared_error", numbers
    yield "absolute_error", numbers
    for name in COSTS:
        yield "best_split", rows, numbers if name.endswith("error") else labels, [1] * N_ROWS, name
    yield "regression_tree", rows, numbers, 2, 2
    yield "estimated_errors", 7 + 5 * seed, seed * 0.75
    yield "bias_variance", numbers[:5], scores[:3]
    guesses = [[y ^ (i % step == 0) for i, y in enumerate(signs)] for step in (4 + seed, 3, 11)]
    yield "learner_weight", (seed + 1) / 11
    yield "reweight", signs, guesses[0], [h / sum(hessians) for h in hessians]
    yield "adaboost", signs, guesses
    for loss in LOSSES:
        targets = signs if loss in ("log_loss", "exponential") else numbers
        yield "residual", loss, targets[0], scores[0]
        if loss in ("squared_error", "log_loss", "exponential"):  # The others have many answers.
            yield "initial_score", loss, targets
            yield "leaf_value", loss, targets, scores
    yield "class_leaves", labels, [[f, -f / 2, h] for f, h in zip(scores, hessians, strict=True)]
    yield "boosted_scores", "squared_error", rows, numbers, 4, 0.5, 1
    yield "leaf_weight", scores[0], hessians[0], seed, seed / 16
    yield "structure_score", scores[0], hessians[0], seed
    yield "newton_stump", rows, scores, hessians, seed


def frozen_cases() -> Iterator[dict[str, Any]]:
    """Each call with its answer. A split lists all that tie with it."""
    reference = Reference()
    for seed in range(N_TABLES):
        for operation, *arguments in calls(seed):
            allowed = [plain(getattr(reference, operation)(*arguments))]
            if operation == "best_split":
                rows, targets, _, criterion = arguments
                ties = best_cuts(rows, list(range(N_ROWS)), cost_of(criterion, targets))
                allowed += [list(cut[:2]) for cut in ties if list(cut[:2]) not in allowed]
            about = f"table {seed}"
            yield {
                "about": about,
                "operation": operation,
                "arguments": arguments,
                "any_of": allowed,
            }


def write(path: Path) -> None:
    """Write the cases, one to a line."""
    cases = ",\n".join(map(json.dumps, frozen_cases()))
    source = "The answers of plumbtree's reference on seeded tables."
    path.write_text(f'{{"source": "{source}",\n"cases": [\n{cases}\n]}}\n', encoding="utf-8")


if __name__ == "__main__":
    typer.run(write)
