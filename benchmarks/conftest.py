"""The benchmark's options, its parameters and its closing tables."""

from pathlib import Path

import msgspec
import pytest
from cases import CASES
from results import Result
from shapes import SHAPES
from summary import tables
from tables import sources

RESULTS = pytest.StashKey[list[Result]]()


def pytest_addoption(parser):
    add = parser.getgroup("plumbtree").addoption
    add("--data", type=Path, metavar="FOLDER", help="Parquet files whose label column is 'target'")
    add("--rows", type=int, default=100_000, help="rows of the generated table")
    add("--memory", action="store_true", help="also measure the peak memory of each fit")
    add("--results", type=Path, metavar="FILE", help="write the figures as JSON")


def pytest_configure(config):
    config.stash[RESULTS] = []
    folder = config.getoption("data")
    if folder and not any(folder.glob("*.parquet")):
        raise pytest.UsageError(f"There is no Parquet file in {folder}.")


def pytest_generate_tests(metafunc):
    if "case" not in metafunc.fixturenames:
        return
    option = metafunc.config.getoption
    runs = [
        (name, case, threads)
        for name in sources(option("data"), option("rows"))
        for case in CASES
        for threads in case.threads
    ] + [(name, case, 1) for name in SHAPES for case in CASES if case.on_shapes]
    ids = [f"{name}-{case.work}-{n}thread{'s' * (n > 1)}" for name, case, n in runs]
    metafunc.parametrize(("name", "case", "threads"), runs, ids=ids)


@pytest.fixture
def results(request):
    return request.config.stash[RESULTS]


def pytest_terminal_summary(terminalreporter, config):
    for table in filter(None, tables(config.stash[RESULTS]).values()):
        terminalreporter.write(f"\n{table}\n")
    if path := config.getoption("results"):
        path.write_bytes(msgspec.json.encode(config.stash[RESULTS]))
