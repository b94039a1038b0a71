"""What ten times the rows, and a second thread, do to our own time and memory."""

from functools import cache, partial

import pytest
from cases import CASES
from measure import best_time, make, settings_of
from memory import peak_of_fit
from results import Scaling
from shapes import classes
from tables import split

WORKS = ["cart", "forest", "adaboost", "exact_sklearn", "newton_array"]
SIZES = [
    *((work, rows, 20) for rows in (100_000, 1_000_000) for work in WORKS),
    *(("newton_array", rows, 5) for rows in (1_000_000, 10_000_000)),
]


@cache
def table(rows, columns):
    return split(classes(rows + rows // 4, columns))


@pytest.mark.parametrize(("work", "rows", "columns"), SIZES)
def test_scaling(work, rows, columns, benchmark, results):
    case, data = next(case for case in CASES if case.work == work), table(rows, columns)
    alone, both = (make(case.ours, data, threads, settings_of(case, data)) for threads in (1, 2))
    X, y = data.X["array"], data.y
    megabytes = peak_of_fit(alone, X, y, 1)
    seconds = best_time(partial(alone.fit, X, y), benchmark), best_time(partial(both.fit, X, y))
    results.append(Scaling(work, rows, columns, *seconds, megabytes))
