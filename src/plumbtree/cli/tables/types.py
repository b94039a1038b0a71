"""A table on its way from a file to a frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal
from unicodedata import normalize

import polars as pl

from plumbtree.cli.errors import unknown

type Mark = Literal["point", "comma"]
type Order = Literal["day-first", "month-first", "year-first"]
type Kind = Literal["number", "date", "category"]
type Known = Literal["number", "date"] | Sequence[Any]
"""What a model says a column holds: numbers, dates, or these levels."""

MISSING = ["", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", r"\N"]


@dataclass(frozen=True)
class Hints:
    """What the user said about a file. Names in `expected` must be columns, and mark the header."""

    expected: Sequence[str] = ()
    ignore: Sequence[str] = ()
    categorical: Sequence[str] = ()
    missing: Sequence[str] = ()
    not_missing: Sequence[str] = ()
    decimal: Mark | None = None
    dates: Order | None = None
    delimiter: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    known: Mapping[str, Known] = field(default_factory=dict)
    """If there are any, only these columns are read."""
    keep: Sequence[str] = ()
    """Columns to hand back as they were written."""

    @property
    def own_words(self) -> list[str]:
        return [word.strip() for word in self.missing]

    @property
    def missing_words(self) -> list[str]:
        return [*(word for word in MISSING if word not in self.not_missing), *self.own_words]

    @cached_property
    def _texts(self) -> set[str]:
        named = [name for name, known in self.known.items() if not holds_numbers(known)]
        return {folded(name) for name in (*self.categorical, *self.keep, *named)}

    def wants_text(self, name: str) -> bool:
        """Whether a column's cells are needed as written, even if they look like numbers."""
        return folded(name) in self._texts


@dataclass(frozen=True)
class Grid:
    """A header, and the cells under it: text, or plain numbers. Empty cells are null."""

    header: list[str]
    body: pl.DataFrame
    format: str
    notes: list[str]
    usual_mark: Mark | None


@dataclass(frozen=True)
class Cells:
    """Named columns: of text or plain numbers, unless the file is `typed`.

    `usual_mark` is the decimal mark that the format implies, if it implies one.
    """

    frame: pl.DataFrame
    format: str
    notes: list[str] = field(default_factory=list)
    usual_mark: Mark | None = None
    typed: bool = False


@dataclass(frozen=True)
class Column:
    """Numbers, dates, or categories as text. Missing values are null."""

    values: pl.Series
    kind: Kind
    detail: str = ""
    unit: str = ""

    @property
    def name(self) -> str:
        return self.values.name

    @property
    def missing(self) -> int:
        return self.values.null_count()


@dataclass(frozen=True)
class Table:
    source: str
    columns: list[Column]
    notes: list[str]
    kept: list[pl.Series]

    @property
    def frame(self) -> pl.DataFrame:
        return pl.DataFrame([column.values for column in self.columns])

    @property
    def n_rows(self) -> int:
        return len(self.columns[0].values)

    def column(self, name: str) -> Column:
        by_name = {column.name: column for column in self.columns}
        return by_name[find_name(name, list(by_name))]


def plain(name: str) -> str:
    """A name without stray spaces, and with its accents composed."""
    return " ".join(normalize("NFC", name).split())


def folded(name: str) -> str:
    return plain(name).casefold()


def holds_numbers(known: Known) -> bool:
    """Whether a column is written as numbers, though a model may take them for levels."""
    return known == "number" or not isinstance(known[0], str | bool)


def literal(name: str) -> str:
    """The name, in quotes if Polars would take it for a pattern that selects other columns."""
    return f"'{name}'" if name == "*" or (name.startswith("^") and name.endswith("$")) else name


def find_name(name: str, names: Sequence[str]) -> str:
    """The column that the user means: the one so named, or the only one that differs by case."""
    if literal(name) in names:
        return literal(name)
    alike = [other for other in names if folded(other) == folded(name)]
    if len(alike) != 1:
        raise unknown("column", name, names)
    return alike[0]
