"""Decide whether each column holds numbers, dates or categories.

A column that is at least half numbers, or half dates, is never taken for categories unasked.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args

import polars as pl

from plumbtree.cli.errors import DataError, UsageError
from plumbtree.cli.tables import dates, numbers
from plumbtree.cli.tables.types import (
    Cells,
    Column,
    Hints,
    Kind,
    Known,
    Mark,
    Order,
    find_name,
    holds_numbers,
)

NO_NUMBER = ["-", "–", "—", "--", ".", "none", "na", "n/a", "n.a.", "nan", "null", "nat"]
"""Also missing, in any case, among numbers and dates. Among words they may be levels."""


@dataclass(frozen=True)
class Text:
    """A column as written, and its distinct values, on which all the slow work is done."""

    cells: pl.Series
    written: pl.Series
    counts: pl.Series
    clean: pl.Series
    """Each written value without stray spaces, or null if it means missing."""

    @classmethod
    def of(cls, cells: pl.Series, missing: list[str]) -> Text:
        written, counts = cells.drop_nulls().alias("written").value_counts().get_columns()
        # Quotes that follow spaces are left on by the parser.
        clean = written.str.replace(r'^ +"(.*)" *$', "$1").str.strip_chars()
        clean = clean.str.replace_all(r"\p{Zs}+", " ").str.normalize("NFC")
        return cls(cells, written, counts, clean.set(clean.is_in(missing), None))

    def spread(self, values: pl.Series) -> pl.Series:
        """The whole column, given the value of each distinct text."""
        return self.cells.replace_strict(self.written, values, return_dtype=values.dtype)

    def rows(self, chosen: pl.Series) -> int:
        return int(self.counts.filter(chosen).sum())

    def first(self, chosen: pl.Series) -> tuple[int, str]:
        """The first row that holds one of the chosen values, and its text."""
        row = self.cells.is_in(self.written.filter(chosen).implode()).arg_true()[0]
        return row + 1, self.cells[row].strip()


@dataclass(frozen=True)
class Doubt:
    """A column that reads two ways, until another column or the user shows which is meant."""

    readings: Mapping[str, Column]
    message: str


type Reading = tuple[Column | Doubt, str | None]
"""A column, and the decimal mark or order of dates that it proves the file to use."""


def categories(text: Text) -> Column:
    levels = text.clean
    if levels.str.to_lowercase().drop_nulls().is_in(["true", "false"]).all():
        levels = levels.str.to_lowercase()
    distinct = levels.drop_nulls().unique()
    details = [f"{len(distinct):,} levels"]
    if distinct.str.to_lowercase().n_unique() < len(distinct):
        details.append("some differ only in case")
    if len(distinct) == len(text.cells) > 20:
        details.append("one for each row (see --ignore)")
    if words := text.written.filter(levels.is_null()).str.strip_chars().replace("", None).max():
        details.append(f"{words!r} is missing")
    values = text.cells if levels.equals(text.written) else text.spread(levels)
    return Column(values, "category", "; ".join(details))


def known_levels(cells: pl.Series, levels: Sequence[Any], missing: list[str]) -> Column:
    """Each cell as the model's level that it spells. Any other stays as it is, or is missing."""
    text = Text.of(cells, [])
    if isinstance(levels[0], bool):
        truths = {"true": True, "1": True, "false": False, "0": False}
        values = text.clean.str.to_lowercase().replace_strict(truths, default=None)
        return Column(text.spread(values), "category")
    known = Text.of(pl.Series(levels, dtype=pl.String).sort(), [])
    spelt: dict[str, str | None] = dict.fromkeys(missing)
    for truth in {"true", "false"}.intersection(levels):
        spelt |= {word: truth for word in text.clean if word.lower() == truth}
    spelt |= dict(sorted(zip(known.clean, known.written, strict=True)))
    values = text.written.zip_with(text.written.is_in(list(levels)), text.clean.replace(spelt))
    return Column(text.spread(values), "category")


def bare_numbers(values: pl.Series) -> Reading:
    if values.dtype.is_integer():
        return Column(values, "number"), None
    return Column(values.fill_nan(None), "number"), "point"


def settle[Way: (Mark, Order)](
    text: Text,
    present: pl.Series,
    ways: Mapping[Way, pl.Series],
    kind: Kind,
    details: list[str],
    is_known: bool,
    unit: str = "",
) -> Reading | None:
    """Keep the ways of reading that read the most rows.

    None if they read under half of the rows, unless the kind is known.
    """
    read = {way: text.rows(values.is_not_null()) for way, values in ways.items()}
    most = max(read.values())
    if not is_known and (most == 0 or 2 * most < text.rows(present)):
        return None
    best = {way: values for way, values in ways.items() if read[way] == most}
    (way, values), *others = best.items()
    name = text.cells.name
    if (stray := present & values.is_null()).any():
        row, word = text.first(stray)
        held = " ".join(["numbers", *details]) if kind == "number" else "dates"
        remedies = "" if is_known else f", --categorical {name!r} or --ignore {name!r}"
        raise DataError(
            f"Column {name!r} holds {held}, but data row {row:,} has {word[:60]!r}"
            f" (such cells: {text.rows(stray):,}). Mend the cell, or give --missing {word[:60]!r}"
            f"{remedies}."
        )

    def column(way: Way) -> Column:
        said = [*details, *{"point": [], "comma": ["decimal comma"]}.get(way, [way])]
        return Column(text.spread(best[way]), kind, "; ".join(said), unit)

    if not others:
        return column(way), way
    differs = pl.select(pl.any_horizontal(values.ne_missing(v) for _, v in others)).to_series()
    if not differs.any():
        return Column(text.spread(values), kind, "; ".join(details), unit), None
    row, word = text.first(differs)
    option = "--decimal" if kind == "number" else "--dates"
    choices = " or ".join(f"{option} {way}" for way in best)
    message = f"Column {name!r} can be read two ways: data row {row:,} has {word!r}."
    return Doubt({way: column(way) for way in best}, f"{message} Give {choices}."), None


def are_versions(text: Text, words: pl.Series, hints: Hints) -> bool:
    """Whether what looks like dates is version numbers. 2.1.20 alone could be either."""
    dotted = words.str.contains(dates.VERSION)
    if (words.str.contains(dates.LOOKS_LIKE) & ~dotted).any():
        return False
    if (dotted & ~words.str.contains(dates.DOTTED_DAY)).any():
        return True
    if not hints.dates and (short := dotted & (words.str.len_chars() < len("31.12.99"))).any():
        (row, word), name = text.first(short), text.cells.name
        raise DataError(
            f"Column {name!r} may hold dates or version numbers: data row {row:,} has {word!r}."
            f" Give --dates day-first or --categorical {name!r}."
        )
    return False


def read_text(cells: pl.Series, missing: list[str], hints: Hints, kind: Kind | None) -> Reading:
    """Read a column as the kind that it is known to be, or else as the kind that it looks."""
    quick = None if kind == "date" else numbers.plain_numbers(cells, missing, hints.decimal)
    if quick is not None:
        return bare_numbers(quick)
    text = Text.of(cells, missing)
    # Compatibility forms include full-width digits and the no-break spaces between thousands.
    words = text.clean.str.normalize("NFKC")
    absent = words.str.to_lowercase().is_in(NO_NUMBER) & ~words.is_in(list(hints.not_missing))
    words = words.set(absent.fill_null(False), None)
    present, reading = words.is_not_null(), None
    has_dates = 2 * text.rows(words.str.contains(dates.LOOKS_LIKE)) >= text.rows(present) > 0
    if kind == "date" or (has_dates and kind is None and not are_versions(text, words, hints)):
        orders = [hints.dates] if hints.dates else dates.orders(words)
        days = {order: dates.parse(words, order) for order in orders}
        reading = settle(text, present, days, "date", dates.assumptions(words), bool(kind))
    if reading is None and (kind or words.str.contains(r"\d").any()):
        bare, unit = numbers.without_unit(words)
        marks: tuple[Mark, ...] = get_args(Mark.__value__)
        ways = {mark: numbers.to_numbers(numbers.parse(bare, mark)) for mark in marks}
        details = [f"in {unit}"] if unit else []
        reading = settle(text, present, ways, "number", details, bool(kind), unit)
    return reading or (categories(text), None)


def is_identifier(cells: pl.Series, values: pl.Series) -> bool:
    """Whether these are whole numbers too long for 64 bits, which floats would merge."""
    if not values.dtype.is_float() or not (values.abs() >= 2.0**63).any():
        return False
    return bool(cells.filter(values.is_not_null()).str.contains(r"^\s*[-+]?\d+\s*$").all())


def check_apart(cells: pl.Series, values: pl.Series) -> None:
    """Refuse different numbers that became one float. The estimator could no longer tell."""
    if cells.dtype.is_float() or not (large := numbers.beyond_exact(values)).any():
        return
    written = cells.filter(large).cast(pl.String)
    # Among numbers so close, the significant digits tell, whatever the notation.
    digits = written.str.normalize("NFKC").str.replace_all(r"[eE].*|\D", "").str.strip_chars("0")
    found = pl.DataFrame({"cell": written, "digits": digits, "value": values.filter(large)})
    found = found.unique(["value", "digits"], keep="first", maintain_order=True)
    merged = found.filter(pl.col("value").is_duplicated()).sort("value", maintain_order=True)
    if merged.height:
        first, second = merged["cell"].head(2)
        raise DataError(
            f"Column {cells.name!r} holds {first!r} and {second!r}, which 64-bit floats cannot tell"
            f" apart. Subtract an offset, or give --categorical {cells.name!r} or --ignore"
            f" {cells.name!r}."
        )


def read_typed(values: pl.Series, missing: list[str]) -> Column:
    """A column of a file that records its types. Only the user's own words mean missing."""
    dtype = values.dtype
    if dtype.is_nested() or dtype in (pl.Binary, pl.Object):
        raise DataError(
            f"Column {values.name!r} holds {dtype}, not numbers, dates or categories."
            f" Give --ignore {values.name!r}."
        )
    if dtype in (pl.Date, pl.Datetime):
        return Column(values, "date")
    if dtype in (pl.Duration, pl.Time):
        return Column(values.cast(pl.Duration("us")), "number", "a duration")
    if not dtype.is_numeric():
        return categories(Text.of(values.cast(pl.String), missing))
    values = values if dtype.is_integer() else values.cast(pl.Float64).fill_nan(None)
    return Column(numbers.without_codes(values, missing), "number")


def resolve(doubt: Doubt, *clues: set[str | None]) -> Column:
    """Follow the first set of clues that bears on the column, if it points one way only."""
    for clue in clues:
        fitting = [column for way, column in doubt.readings.items() if way in clue]
        if len(fitting) == 1:
            return fitting[0]
        if fitting:
            break
    raise DataError(doubt.message)


def read_columns(cells: Cells, hints: Hints) -> list[Column]:
    names = cells.frame.columns
    ignored = {find_name(name, names) for name in hints.ignore}
    categorical = {find_name(name, names) for name in hints.categorical}
    if both := ignored & {find_name(name, names) for name in hints.expected}:
        raise UsageError(f"Column {min(both)!r} is needed, so it cannot be ignored.")
    if len(ignored) == len(names):
        raise UsageError("Every column is ignored.")
    missing = hints.own_words if cells.typed else hints.missing_words

    def guess(named: pl.Series) -> Reading:
        if cells.typed:
            column = read_typed(named, missing)
            if named.name not in categorical:
                return column, None
            named = column.values.cast(pl.String)
        if named.name in categorical:
            return categories(Text.of(named, missing)), None
        if named.dtype != pl.String:
            return bare_numbers(named)
        reading = read_text(named, missing, hints, None)
        if isinstance(reading[0], Column) and is_identifier(named, reading[0].values):
            return categories(Text.of(named, missing)), None
        return reading

    def read(name: str, known: Known) -> Reading:
        named = cells.frame[find_name(name, names)].alias(name)
        if not isinstance(known, str) and not holds_numbers(known):
            written = named if named.dtype == pl.String else read_typed(named, missing).values
            return known_levels(written.cast(pl.String), known, missing), None
        if named.dtype != pl.String:
            return guess(named)
        return read_text(named, missing, hints, "date" if known == "date" else "number")

    if hints.known:
        readings = [read(name, known) for name, known in hints.known.items()]
    else:
        readings = [guess(column) for column in cells.frame if column.name not in ignored]
    proofs = {proof for _, proof in readings}
    columns = []
    for reading, _ in readings:
        if isinstance(reading, Doubt):
            # The format vouches for 1.234, but 1,234 could as well be a decimal comma.
            vouched = cells.usual_mark == "point" and "point" in reading.readings
            vouched = vouched and reading.readings["point"].values.dtype.is_float()
            reading = resolve(
                reading, {hints.decimal, hints.dates}, proofs, {"point" if vouched else None}
            )
        if hints.missing and not cells.typed and reading.values.dtype.is_numeric():
            certain = [word for word in hints.own_words if not re.match(numbers.EITHER, word)]
            reading = replace(reading, values=numbers.without_codes(reading.values, certain))
        if not hints.known:
            check_apart(cells.frame[reading.name], reading.values)
        columns.append(reading)
    return columns
