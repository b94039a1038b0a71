"""CSV and TSV: the encoding, the delimiter and the header."""

import csv
import io
from collections import Counter
from itertools import islice

import chardet

from plumbtree.cli.errors import DataError, UsageError
from plumbtree.cli.tables.layout import HEAD, filled, find_header, title_notes
from plumbtree.cli.tables.splitting import LONGEST_CELL, Body, split
from plumbtree.cli.tables.types import Grid, Hints

DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}


def as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text in UTF-8, with every line ending in a line feed, and the encoding that it had."""
    is_ascii = data.isascii()  # Then the rest of the file can tell no more than its start.
    encoding = encoding or chardet.detect(data, max_bytes=2**16 if is_ascii else len(data)).get(
        "encoding"
    )
    if encoding is None:
        raise DataError("The file is not CSV, TSV, Parquet or xlsx. If it is text, see --encoding.")
    if encoding == "ascii" and is_ascii:
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        return data, encoding
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding).read()
        return text.lstrip("\ufeff").encode(), encoding
    except LookupError as error:
        raise UsageError(f"There is no text encoding {encoding!r}.") from error
    except UnicodeError as error:
        raise DataError(f"The file is not {encoding} text ({error}). See --encoding.") from error


def find_delimiter(lines: list[str]) -> str:
    """The delimiter that gives the most rows one width. Commas lose ties, since numbers hold them.

    Sniffers take decimal commas for delimiters once a title stands above the header.
    """

    def rows_alike(delimiter: str) -> int:
        widths = Counter(len(row) for row in csv.reader(lines, delimiter=delimiter) if row[1:])
        return max(widths.values(), default=0)

    return max(DELIMITERS, key=rows_alike)


def read_delimited(data: bytes, hints: Hints) -> Grid:
    text, encoding = as_utf8(data, hints.encoding)
    lines = [line.decode() for line in islice(io.BytesIO(text), HEAD)]
    delimiter = "\t" if hints.delimiter in ("tab", r"\t") else hints.delimiter
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise UsageError(f"--delimiter takes one character, or tab, not {delimiter!r}.")
    if not filled(lines):
        raise DataError("The file holds no table.")
    csv.field_size_limit(LONGEST_CELL)
    try:
        delimiter = delimiter or find_delimiter(lines)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        head, ends = zip(*((row, reader.line_num) for row in reader), strict=True)
    except csv.Error as error:
        raise DataError(f"Cannot split the file into cells: {error}") from error
    place = find_header(head, hints.expected)
    header = head[place]
    cells, remarks = split(Body(text, ends[place], delimiter, header), hints)
    return Grid(
        header,
        cells,
        f"{encoding} text, parted by {DELIMITERS.get(delimiter, repr(delimiter))}",
        [*title_notes(head[:place]), *remarks],
        usual_mark=None if delimiter == ";" else "point",
    )
