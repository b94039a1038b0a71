"""Reading a CSV file for `plumbtree fit`, beside pandas."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from measure import best_time

from plumbtree.cli.tables import Hints, read_table

WRITERS = {"plain": {}, "windows": {"line_terminator": "\r\n"}, "gaps": {"null_value": "NA"}}


@pytest.mark.parametrize("writer", WRITERS)
def test_reading(writer, benchmark, pytestconfig, tmp_path, capsys):
    n_rows, rng = pytestconfig.getoption("rows") or 1_000_000, np.random.default_rng(0)
    table = pl.DataFrame(
        {f"x{j}": rng.normal(size=n_rows).round(4) for j in range(12)}
        | {f"n{j}": rng.integers(0, 1000, n_rows) for j in range(4)}
        | {f"c{j}": rng.choice(["red", "green", "blue"], n_rows) for j in range(3)}
    )
    if writer == "gaps":
        table = table.select(pl.when(pl.Series(rng.random(n_rows) > 0.05)).then(c) for c in table)
    path = tmp_path / "table.csv"
    table.write_csv(path, **WRITERS[writer])
    assert read_table(path, Hints()).frame.equals(table)

    ours = best_time(lambda: read_table(path, Hints()), benchmark)
    theirs = best_time(lambda: pd.read_csv(path))
    benchmark.extra_info.update(rows=n_rows, seconds=ours, pandas=theirs)
    with capsys.disabled():
        print(f"\n{writer}, {n_rows:,} rows: {ours:.2f} s; pandas {theirs:.2f} s")
