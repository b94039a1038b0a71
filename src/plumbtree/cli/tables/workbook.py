"""Excel workbooks, read by calamine. Cells become text, since a column may mix types."""

import io
import re
import zlib
from zipfile import BadZipFile, ZipFile

import polars as pl

from plumbtree.cli.errors import DataError, unknown
from plumbtree.cli.tables.layout import HEAD, filled, find_header, names_all, title_notes
from plumbtree.cli.tables.types import Grid, Hints

MOST_BYTES = 2**30
MOST_CELLS = 50_000_000
FILLED_CELL = re.compile(rb"""\br=["']([A-Z]{1,3})(\d{1,10})["'][^<>/]*>""")


def check_size(data: bytes) -> None:
    """Refuse what calamine would end the process on: it lays a sheet out as one dense block."""
    remedy = "Delete any stray cells far from the table, or save it as CSV."
    with ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise BadZipFile("It is an archive, but not xlsx.")
        if (size := sum(entry.file_size for entry in archive.infolist())) > MOST_BYTES:
            raise DataError(
                f"The workbook unpacks to {size:,} bytes; the limit is {MOST_BYTES:,}. {remedy}"
            )
        for entry in archive.infolist():
            letters, height = set(), 0
            with archive.open(entry) as part:
                for cell in FILLED_CELL.finditer(part.read(entry.file_size)):
                    letters.add(cell[1])
                    height = max(height, int(cell[2]))
            width = max(map(column_number, letters), default=0)
            if height * width > MOST_CELLS:
                raise DataError(
                    f"A sheet spans {height:,} rows and {width:,} columns; the limit is"
                    f" {MOST_CELLS:,} cells. {remedy}"
                )


def column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**i for i, letter in enumerate(reversed(letters)))


def as_text(cell: object) -> str:
    """Text that reads back as the same value. Excel keeps whole numbers as floats."""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def read_sheet(data: bytes, hints: Hints) -> tuple[str, list[list[str]], list[str]]:
    """A sheet's name and rows, and the other sheets' names.

    It is the sheet asked for, or the first with the expected columns, or the first with any cell.
    """
    try:
        from python_calamine import CalamineError, CalamineWorkbook
    except ImportError as error:
        raise DataError(
            "Workbooks need plumbtree's xlsx extra: pip install python-calamine"
        ) from error
    try:
        if data.startswith(b"PK"):  # The older format holds at most 2²⁴ cells a sheet.
            check_size(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if hints.sheet is not None and hints.sheet not in book.sheet_names:
            raise unknown("sheet", hints.sheet, book.sheet_names)
        found: tuple[str, list[list[str]]] | None = None
        for name in book.sheet_names if hints.sheet is None else [hints.sheet]:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            rows = [list(map(as_text, row)) for row in sheet.to_python()]
            if any(names_all(row, hints.expected) and filled(row)[1:] for row in rows[:HEAD]):
                found = name, rows
                break
            if found is None and rows:
                found = name, rows
    except (CalamineError, BadZipFile, EOFError, RuntimeError, zlib.error) as error:
        raise DataError(f"Cannot read the file as a workbook: {error}") from error
    if found is None:
        raise DataError("The file holds no table.")
    return *found, [name for name in book.sheet_names if name != found[0]]


def read_workbook(data: bytes, hints: Hints) -> Grid:
    name, rows, others = read_sheet(data, hints)
    place = find_header(rows[:HEAD], hints.expected)
    schema = {f"c{j}": pl.String for j in range(len(rows[place]))}
    body = pl.DataFrame(rows[place + 1 :], schema, orient="row").select(pl.all().replace("", None))
    notes = title_notes(rows[:place])
    if others and hints.sheet is None:
        notes.append(f"Sheets not read (see --sheet): {', '.join(others)}.")
    return Grid(rows[place], body, f"sheet {name!r}", notes, usual_mark="point")
