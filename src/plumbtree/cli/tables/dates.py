"""Dates and times, as days since 1970. Times with an offset are moved to UTC."""

import polars as pl

from plumbtree.cli.tables.types import Order

LOOKS_LIKE = r"^(?:\d{1,4}[-/.]\d{1,2}[-/.]\d|\d{1,2}[- ]\p{L}{3,9}[- ]\d|\p{L}{3,9} \d{1,2},? \d)"
DAYS: dict[Order | None, list[str]] = {
    None: ["%Y-%m-%d", "%d %B %Y", "%d-%B-%y", "%d-%B-%Y", "%B %d %Y"],
    "day-first": ["%d-%m-%y", "%d-%m-%Y"],
    "month-first": ["%m-%d-%y", "%m-%d-%Y"],
}
TIMES = ["", " %H:%M:%S%.f", " %H:%M", " %H:%M:%S%.f%#z", " %H:%M%#z", " %I:%M:%S %p", " %I:%M %p"]
MICROSECONDS_A_DAY = 86_400_000_000


def days_since_1970(moments: pl.Series) -> pl.Series:
    # Polars multiplies by the reciprocal, which would put midnight off a whole number.
    days = moments.dt.epoch("us").to_numpy() / MICROSECONDS_A_DAY
    return pl.Series(moments.name, days, nan_to_null=True)


def parse(texts: pl.Series, order: Order) -> pl.Series:
    """Each text's date, or null. Dots between the numbers always mean that the day is first."""
    dotted = texts.str.contains(r"^\d{1,2}\.").any()
    uniform = (
        texts.str.replace(r"^(\d+)[/.](\d+)[/.]", "$1-$2-")
        .str.replace(r"(\d)T(\d)", "$1 $2")
        .str.replace(r" ?(?:Z|UTC|GMT)$", "+00:00")
        .str.replace(",", "", literal=True)
    )
    year_first = uniform.str.contains(r"^\d{4}-")
    days = pl.repeat(None, len(texts), dtype=pl.Float64, eager=True)
    for day in DAYS[None] + DAYS["day-first" if dotted else order]:
        # %Y would also take the 01 of 01-02-03 for a year.
        unread = (days.is_null() & (year_first == day.startswith("%Y"))).arg_true()
        for time in TIMES:
            moments = uniform.gather(unread).str.to_datetime(day + time, strict=False, cache=False)
            days = days.scatter(unread, days_since_1970(moments))
            unread = unread.filter(moments.is_null())
    return days
