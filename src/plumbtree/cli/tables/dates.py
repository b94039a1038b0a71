"""Dates and times. Those with an offset are moved to UTC."""

import re

import polars as pl

from plumbtree.cli.tables.types import Order

LOOKS_LIKE = r"^(?:\d{1,4}[-/.]\d{1,2}[-/.]\d|\d{1,2}[- ]\p{L}{3,9}[- ]\d|\p{L}{3,9} \d{1,2},? \d)"
DAYS: dict[Order | None, list[str]] = {
    None: ["%Y-%m-%d", "%d %B %y", "%d %B %Y", "%d-%B-%y", "%d-%B-%Y", "%B %d %Y"],
    "day-first": ["%d-%m-%y", "%d-%m-%Y"],
    "month-first": ["%m-%d-%y", "%m-%d-%Y"],
    "year-first": ["%y-%m-%d"],
}
TIMES = ["", " %H:%M:%S%.f", " %H:%M", " %H:%M:%S%.f%#z", " %H:%M%#z", " %I:%M:%S %p", " %I:%M %p"]
MOMENT = pl.Datetime("us")
FIELDS = {"%Y": r"\d{4}", "%y": r"\d\d", "%m": r"\d\d?", "%d": r"\d\d?", "%B": r"\p{L}+", " ": " ?"}

VERSION = r"^[1-9]?\d\.[1-9]?\d\.(?:0|[1-9]\d{0,2})(?:$|[-+.a-z])"
"""Three numbers with no leading zero, no full year and no time."""
DOTTED_DAY = r"^[1-9]\d?\.[1-9]\d?\.\d\d$"

SHORT_YEAR = r"^\d{1,2}[-/. ](?:\d{1,2}|\p{L}+)[-/. ]\d\d\b"
MAY_LEAD_WITH_YEAR = r"^\d\d-\d\d-\d\d\b"

SERIAL = r"^[1-6]\d{4}(?:\.\d+)?$"
"""A date from 1927 to 2091 whose cell lost its format: a spreadsheet's count of days."""
SERIAL_OF_1970 = 25_569


def orders(texts: pl.Series) -> list[Order]:
    """The orders that people write such dates in."""
    usual: list[Order] = ["day-first", "month-first"]
    return [*usual, "year-first"] if texts.str.contains(MAY_LEAD_WITH_YEAR).any() else usual


def assumptions(texts: pl.Series) -> list[str]:
    """What reading these dates takes for granted."""
    said = {
        SERIAL: "some as a spreadsheet's day numbers",
        SHORT_YEAR: "two-digit years as 1970 to 2069",
    }
    return [words for pattern, words in said.items() if texts.str.contains(pattern).any()]


def from_serials(texts: pl.Series) -> pl.Series:
    days = texts.str.extract(SERIAL, 0).cast(pl.Float64, strict=False) - SERIAL_OF_1970
    return ((days * 86_400).round().cast(pl.Int64) * 1_000_000).cast(MOMENT)


def parse(texts: pl.Series, order: Order) -> pl.Series:
    """Each text's date, or null. With dots between the numbers, the month is never first."""
    if order == "month-first" and texts.str.contains(r"^\d{1,2}\.").any():
        order = "day-first"
    uniform = (
        texts.str.replace(r"^(\d+)[/.](\d+)[/.]", "$1-$2-")
        .str.replace(r"(\d)T(\d)", "$1 $2")
        .str.replace(r" ?(?:Z|UTC|GMT)$", "+00:00")
        .str.replace(",", "", literal=True)
    )
    days = from_serials(texts)
    for day in DAYS[None] + DAYS[order]:
        # The parser would take any number of digits for a year.
        shape = re.sub("%.| ", lambda field: FIELDS[field[0]], day)
        unread = (days.is_null() & uniform.str.contains(rf"^{shape}\b")).arg_true()
        for time in TIMES:
            moments = uniform.gather(unread).str.to_datetime(day + time, strict=False, cache=False)
            days = days.scatter(unread, moments.dt.replace_time_zone(None).cast(MOMENT))
            unread = unread.filter(moments.is_null())
    return days
