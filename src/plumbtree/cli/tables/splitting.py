"""The lines under a header, as columns.

Polars parses a regular table in one pass, straight into numbers where the first rows hold plain
numbers. It cannot say which line is damaged, so any other table is walked row by row.
"""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import batched, islice
from typing import Any

import polars as pl

from plumbtree.cli.errors import DataError
from plumbtree.cli.tables.layout import REMARK, filled, skipped
from plumbtree.cli.tables.numbers import SAMPLE, beyond_exact, plain_numbers
from plumbtree.cli.tables.types import Hints, plain

LONGEST_CELL = 2_000_000
BATCH = 20_000


@dataclass(frozen=True)
class Body:
    """UTF-8 text whose rows start under the first `above` lines."""

    text: bytes
    above: int
    delimiter: str
    header: list[str]

    @property
    def as_text(self) -> dict[str, Any]:
        return {f"c{j}": pl.String for j in range(len(self.header))}

    def lines(self) -> Iterator[bytes]:
        return islice(io.BytesIO(self.text), self.above, None)

    def parsed(self, schema: dict[str, Any], **options: Any) -> pl.DataFrame:
        options |= {"has_header": False, "separator": self.delimiter, "skip_lines": self.above}
        return pl.read_csv(self.text, schema=schema, **options)


def split(body: Body, hints: Hints) -> tuple[pl.DataFrame, list[str]]:
    """A column for each cell of the header, and notes on the lines that were skipped."""
    if body.delimiter.isascii():
        with suppress(pl.exceptions.PolarsError):
            cells = parse_typed(body, hints)
            if is_regular(body, cells):
                return cells, []
    remarks: list[str] = []
    rows = checked_rows(body, remarks)
    batches = [pl.DataFrame(schema=body.as_text)]
    for batch in batched(rows, BATCH, strict=False):
        batches.append(pl.DataFrame(list(zip(*batch, strict=True)), body.as_text, orient="col"))
    cells = pl.concat(batches).select(pl.all().replace("", None))
    return cells, [skipped("as remarks", remarks)] if remarks else []


def parse_typed(body: Body, hints: Hints) -> pl.DataFrame:
    """Numbers where the first rows promise them; text throughout if a later row breaks that."""
    schema, gaps = body.as_text, {}
    # A word such as -999 must be seen as text to be known for missing.
    if not hints.missing:
        for name, cells in zip(body.header, body.parsed(schema, n_rows=SAMPLE), strict=True):
            values = plain_numbers(cells, hints.missing_words, hints.decimal)
            if values is not None and plain(name) and not hints.wants_text(name):
                schema[cells.name] = values.dtype
                if word := cells.filter(values.is_null()).max():
                    gaps[cells.name] = word
    try:
        frame = body.parsed(schema, null_values=gaps or None)
    except pl.exceptions.ComputeError:
        return body.parsed(body.as_text)
    # Only their text shows whether floats have merged such numbers.
    large = {column.name: pl.String for column in frame if beyond_exact(column).any()}
    return body.parsed(schema | large, null_values=gaps or None) if large else frame


def is_regular(body: Body, cells: pl.DataFrame) -> bool:
    """Whether no row is short. Polars refuses a long row, but fills a short one with nulls."""
    if not cells.to_series(-1).has_nulls():
        return True
    mark, texts = body.delimiter, cells.select(pl.col(pl.String))
    quoted = sum(column.str.count_matches(mark, literal=True).sum() for column in texts)
    start = sum(map(len, islice(io.BytesIO(body.text), body.above)))
    n_rows = cells.height - body.text.endswith(b"\n\n")
    return body.text.count(mark.encode(), start) - quoted == n_rows * (cells.width - 1)


def is_remark(cells: list[str], width: int, last_row: list[str]) -> bool:
    """A comment or a lone phrase, unless it looks like a row that was damaged."""
    if cells[0].startswith("#"):
        return not last_row[0].startswith("#")
    is_row = any(cells[0].count(other) == width - 1 > 1 for other in ";|")
    is_alike = len(cells[0].split()) == len(last_row[0].split()) and not re.match(REMARK, cells[0])
    return len(cells) == 1 and " " in cells[0] and not is_row and not is_alike


def checked_rows(body: Body, remarks: list[str]) -> Iterator[list[str]]:
    """Rows as wide as the header. Remarks are set aside; any other misfit is a damaged row."""
    delimiter, width = body.delimiter, len(body.header)
    least = max(j for j, name in enumerate(body.header, 1) if name.strip())
    # Strict parsing finds unclosed quotes, but would also refuse spaces after a closing one.
    padding = re.compile(rf'(?<!")("(?:"")*) +(?={re.escape(delimiter)}|$)')
    lines = (padding.sub(r"\1", s) if '" ' in s else s for s in map(bytes.decode, body.lines()))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    done, last_row = 0, [""]

    def damage(fault: str) -> DataError:
        text = next(islice(body.lines(), done, None)).decode().strip()
        return DataError(
            f"Line {body.above + done + 1:,} {fault}: {text[:120]!r}. Mend it, or if the cells"
            f" are not parted by {delimiter!r}, give --delimiter."
        )

    try:
        for row in reader:
            if len(row) == width:
                yield (last_row := row)
            elif len(row) >= least and not any(row[width:]):
                yield [*row, *[""] * width][:width]
            elif cells := filled(row):
                if not is_remark(cells, width, last_row):
                    raise damage(
                        f"has {'fewer' if len(row) < width else 'more'} cells than the header"
                    )
                remarks.append(delimiter.join(row).strip())
            done = reader.line_num
    except csv.Error as error:
        raise damage(
            "has a quotation mark that is not closed or not doubled, or a cell of over"
            f" {LONGEST_CELL:,} characters"
        ) from error
