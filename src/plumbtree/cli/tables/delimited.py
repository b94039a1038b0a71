"""CSV and TSV. chardet names the encoding; DuckDB splits the cells."""

import csv
import io
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import chardet
import duckdb
import polars as pl

from plumbtree.cli.errors import DataError, UsageError
from plumbtree.cli.tables.layout import HEAD, filled, find_header, skipped, title_notes
from plumbtree.cli.tables.types import Grid, Hints

DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
NO_DOWNLOADS = {"autoinstall_known_extensions": "false", "autoload_known_extensions": "false"}

END = "EndOfTheTable"
READ = """
    FROM read_csv(
        $path, auto_detect = false, header = false, columns = $columns, delim = $delimiter,
        quote = '"', escape = '"', new_line = '\\n', store_rejects = true)
"""
REJECTED = "SELECT DISTINCT ON (line) line, csv_line, error_type FROM reject_errors ORDER BY line"
FAULTS = {
    "MISSING COLUMNS": "has fewer cells than the header",
    "TOO MANY COLUMNS": "has more cells than the header",
    "UNQUOTED VALUE": "has a quotation mark that is not closed, or not doubled",
    "LINE SIZE OVER MAXIMUM": "is longer than the limit of 2 MB",
}


def decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, with every line ending in a line feed, and its encoding."""
    encoding = encoding or chardet.detect(data, max_bytes=len(data) or 1).get("encoding")
    if encoding is None:
        raise DataError("The file is not CSV, TSV, Parquet or xlsx. If it is text, see --encoding.")
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding).read().lstrip("\ufeff"), encoding
    except LookupError as error:
        raise UsageError(f"There is no text encoding {encoding!r}.") from error
    except UnicodeError as error:
        raise DataError(f"The file is not {encoding} text ({error}). See --encoding.") from error


def top_lines(text: str) -> list[str]:
    """The first HEAD lines, without copying the rest."""
    lines, start = list[str](), 0
    while len(lines) < HEAD and start < len(text):
        end = text.find("\n", start) + 1 or len(text)
        lines.append(text[start:end])
        start = end
    return lines


def find_delimiter(lines: list[str]) -> str:
    """The delimiter that gives the most rows one width. Commas lose ties, since numbers hold them.

    DuckDB's sniffer takes decimal commas for delimiters once a title stands above the header.
    """

    def rows_alike(delimiter: str) -> int:
        widths = Counter(len(row) for row in csv.reader(lines, delimiter=delimiter) if row[1:])
        return max(widths.values(), default=0)

    return max(DELIMITERS, key=rows_alike)


def check_rejected(rejected: list[tuple[int, str, str]], delimiter: str, above: int) -> list[str]:
    """Notes on the lines that were blank or remarks. Any other misfit is a damaged row."""
    remarks = []
    for line, text, fault in rejected:
        cells = filled(text.split(delimiter))
        remark = cells and (cells[0].startswith("#") or (len(cells) == 1 and " " in cells[0]))
        if fault == "UNQUOTED VALUE" or (cells and not remark):
            raise DataError(
                f"Line {above + line:,} {FAULTS.get(fault, 'cannot be read')}:"
                f" {text.strip()[:120]!r}. Mend it, or if the cells are not parted by"
                f" {delimiter!r}, give --delimiter."
            )
        if cells:
            remarks.append(text.strip())
    return [skipped("as remarks", remarks)] if remarks else []


def read_delimited(data: bytes, hints: Hints) -> Grid:
    text, encoding = decode(data, hints.encoding)
    lines = top_lines(text)
    delimiter = "\t" if hints.delimiter in ("tab", r"\t") else hints.delimiter
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise UsageError(f"--delimiter takes one character, or tab, not {delimiter!r}.")
    if not filled(lines):
        raise DataError("The file holds no table.")
    try:
        with TemporaryDirectory() as folder, duckdb.connect(config={**NO_DOWNLOADS}) as database:
            database.execute("SET enable_progress_bar = false")
            scratch = Path(folder, "table.csv")
            delimiter = delimiter or find_delimiter(lines)

            reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
            head, ends = zip(*((row, reader.line_num) for row in reader), strict=True)
            place = find_header(head, hints.expected)
            header, above = head[place], ends[place]
            while not header[-1].strip():
                header.pop()

            # After a quotation mark that is never closed, DuckDB drops rows without a word.
            # A last row of our own shows whether it reached the end.
            with scratch.open("wb") as file:
                file.write(text[sum(map(len, lines[:above])) :].encode())
                file.write(f"\n{END}{delimiter * (len(header) - 1)}\n".encode())
            columns = {f"c{j}": "VARCHAR" for j in range(len(header))}
            values = {"path": str(scratch), "columns": columns, "delimiter": delimiter}
            body = pl.DataFrame(database.sql(READ, params=values))
            remarks = check_rejected(database.execute(REJECTED).fetchall(), delimiter, above)
    except duckdb.OutOfMemoryException as error:
        raise MemoryError from error
    except (duckdb.Error, csv.Error, OSError) as error:
        raise DataError(f"Cannot split the file into cells: {error}".splitlines()[0]) from error
    if body.is_empty() or body.item(-1, 0) != END:
        raise DataError(f"Data row {max(body.height, 1):,} {FAULTS['UNQUOTED VALUE']}.")
    return Grid(
        header,
        body.head(-1),
        f"{encoding} text, parted by {DELIMITERS.get(delimiter, repr(delimiter))}",
        [*title_notes(head[:place]), *remarks],
        usual_mark=None if delimiter == ";" else "point",
    )
