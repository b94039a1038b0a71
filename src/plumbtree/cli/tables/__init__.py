"""Table files as people save them. What cannot be read for certain is refused, with the remedy."""

from pathlib import Path

import polars as pl

from plumbtree.cli.errors import DataError, UsageError
from plumbtree.cli.tables.columns import read_columns
from plumbtree.cli.tables.delimited import read_delimited
from plumbtree.cli.tables.layout import tidy
from plumbtree.cli.tables.types import Cells, Column, Hints, Table, find_name, literal
from plumbtree.cli.tables.workbook import read_workbook

__all__ = ["Column", "Hints", "Table", "read_table"]


def read_cells(path: Path, hints: Hints) -> Cells:
    """Go by the file's first bytes, since names are often wrong."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from error
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return tidy(read_workbook(data, hints))
    if hints.sheet is not None:
        raise UsageError(f"--sheet is for workbooks, and {path} is not one.")
    if not data.startswith(b"PAR1"):
        return tidy(read_delimited(data, hints))
    try:
        frame = pl.read_parquet(data)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise DataError(f"Cannot read {path} as Parquet: {error}") from error
    frame.columns = [literal(name) for name in frame.columns]
    # pandas stores its row labels under these names.
    return Cells(frame.select(pl.exclude(r"^__index_level_\d+__$")), "Parquet", typed=True)


def read_table(path: Path, hints: Hints) -> Table:
    """Read a CSV, TSV, Parquet or xlsx file into columns of numbers, dates and categories."""
    cells = read_cells(path, hints)
    if cells.frame.is_empty():
        raise DataError(f"{path} has no rows of data.")
    for name in hints.expected:
        find_name(name, cells.frame.columns)
    kept = [cells.frame[find_name(name, cells.frame.columns)] for name in hints.keep]
    return Table(f"{path.name} ({cells.format})", read_columns(cells, hints), cells.notes, kept)
