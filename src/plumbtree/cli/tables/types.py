"""A table on its way from a file to a frame."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal
from unicodedata import normalize

import polars as pl

from plumbtree.cli.errors import unknown

Mark = Literal["point", "comma"]
Order = Literal["day-first", "month-first"]
Kind = Literal["number", "date", "category"]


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


@dataclass(frozen=True)
class Grid:
    """A header, and the text of the cells under it. Empty cells are null."""

    header: list[str]
    body: pl.DataFrame
    format: str
    notes: list[str]
    usual_mark: Mark | None


@dataclass(frozen=True)
class Cells:
    """Named columns: of text, unless the file is `typed`.

    `usual_mark` is the decimal mark that the format implies, if it implies one.
    """

    frame: pl.DataFrame
    format: str
    notes: list[str] = field(default_factory=list)
    usual_mark: Mark | None = None
    typed: bool = False


@dataclass(frozen=True)
class Column:
    """Numbers, dates as days since 1970, or categories as text. Missing values are null."""

    values: pl.Series
    kind: Kind
    detail: str = ""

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


def literal(name: str) -> str:
    """The name, in quotes if Polars would take it for a pattern that selects other columns."""
    return f"'{name}'" if name == "*" or (name.startswith("^") and name.endswith("$")) else name


def find_name(name: str, names: Sequence[str]) -> str:
    """The column that the user means: the one so named, or the only one that differs by case."""
    if literal(name) in names:
        return literal(name)
    alike = [other for other in names if plain(other).casefold() == plain(name).casefold()]
    if len(alike) != 1:
        raise unknown("column", name, names)
    return alike[0]
