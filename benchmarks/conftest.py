"""The benchmark's options, its parameters and its closing table."""

import json
from dataclasses import asdict
from pathlib import Path

import pytest
from cases import CASES
from summary import Row, report
from tables import sources

ROWS = pytest.StashKey[list[Row]]()


def pytest_addoption(parser):
    add = parser.getgroup("plumbtree").addoption
    add("--data", type=Path, metavar="FOLDER", help="Parquet files whose label column is 'target'")
    add("--rows", type=int, default=100_000, help="rows of the generated table")
    add("--memory", action="store_true", help="also measure the peak memory of each fit")
    add("--table", type=Path, action="append", default=[], help="write a .md or .json file")


def pytest_configure(config):
    config.stash[ROWS] = []
    folder = config.getoption("data")
    if folder and not any(folder.glob("*.parquet")):
        raise pytest.UsageError(f"There is no Parquet file in {folder}.")


def pytest_generate_tests(metafunc):
    if "case" not in metafunc.fixturenames:
        return
    option = metafunc.config.getoption
    metafunc.parametrize("name", sources(option("data"), option("rows")))
    metafunc.parametrize("case", CASES, ids=lambda case: case.work)
    metafunc.parametrize("threads", [1, 2], ids=["1thread", "2threads"])


@pytest.fixture
def rows(request):
    return request.config.stash[ROWS]


def pytest_terminal_summary(terminalreporter, config):
    if not (rows := config.stash[ROWS]):
        return
    text = report(rows, [case.work for case in CASES])
    terminalreporter.write(f"\n{text}")
    records = json.dumps([{**asdict(row), "ratio": row.ratio} for row in rows], indent=1)
    for path in config.getoption("table"):
        path.write_text(records if path.suffix == ".json" else text, encoding="utf-8")
