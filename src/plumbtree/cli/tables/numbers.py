"""Numbers as people write them: 1,234.5 and 1.234,5, (12) and −12, $5, 5% and 5 kg."""

import polars as pl

from plumbtree.cli.tables.types import Mark

MARKS: dict[Mark, tuple[str, str]] = {"point": (".", ","), "comma": (",", ".")}
"""Each notation's decimal mark, and the mark that it puts between thousands."""

EITHER = r"^[^\d]*[1-9]\d{0,2}[.,]\d{3}[^\d]*$"
"""A number that both notations read, a thousandfold apart."""

SAMPLE = 1000
UNIT = r"\p{Sc}|\s?%$|\s?°?\p{L}[\p{L}/]{0,5}[23]?$"


def without_unit(texts: pl.Series) -> tuple[pl.Series, str]:
    """The texts without the commonest unit. A number in any other unit stays unreadable."""
    units = texts.filter(texts.str.contains(r"^[-−+(\p{Sc}\s]*\d[\d.,'’\s]*\D*[23]?$"))
    units = units.str.extract(UNIT, 0).drop_nulls()
    # One "12x" among plain numbers is a slip, not a unit.
    if 2 * len(units) <= texts.str.contains(r"\d").sum():
        return texts, ""
    unit = units.mode().sort()[0]
    bare = texts.str.replace(unit, "", literal=True).str.strip_chars()
    if "%" in unit:  # Beside 5%, a bare 0.07 may well be 7%.
        bare = bare.set((bare == texts).fill_null(False) & texts.str.contains("[1-9]"), None)
    return bare, unit.strip()


def without_codes(values: pl.Series, words: list[str]) -> pl.Series:
    """Null where a number is one of the words that mean missing: -999 also stands for -999.0."""
    texts = pl.Series(words, dtype=pl.String).str.replace(r"\.0+$", "")
    codes = texts.cast(values.dtype, strict=False).drop_nulls()
    return values.set(values.is_in(codes.implode()).fill_null(False), None)


def parse(texts: pl.Series, mark: Mark) -> pl.Series:
    """Each text as a program would write that number, or null if it is none in this notation."""
    decimal, thousands = MARKS[mark]
    apart = f"[{thousands} '’]"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{apart}\d{{2,3}})*{apart}\d{{3}})"
    digits = rf"(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)"
    number = rf"(?i)^[-+]?(?:{digits}(?:e[-+]?\d+)?|inf(?:inity)?)$"
    signed = texts.str.replace_all("[−–]", "-").str.replace(r"^\((.+)\)$|^(.*\d)-$", "-$1$2")
    bare = signed.str.replace_all(apart, "").str.replace(decimal, ".", literal=True)
    return bare.set(~signed.str.contains(number.replace(r"\d", "[0-9]")).fill_null(False), None)


def to_numbers(texts: pl.Series) -> pl.Series:
    """Integers where all are whole, since floats would merge those above 2⁵³; otherwise floats."""
    if texts.head(100).cast(pl.Int64, strict=False).null_count() == texts.head(100).null_count():
        integers = texts.cast(pl.Int64, strict=False)
        if integers.null_count() == texts.null_count():
            return integers
    return texts.cast(pl.Float64, strict=False)


def beyond_exact(values: pl.Series) -> pl.Series:
    """Which are floats so large that each stands for several whole numbers."""
    if not values.dtype.is_float():
        return pl.Series([False])
    return values.abs().is_between(2.0**53, float("inf"), closed="left")


def plain_numbers(cells: pl.Series, missing: list[str], decimal: Mark | None) -> pl.Series | None:
    """The quick way, for a column that a program wrote: bare numbers that read only one way."""
    sample = cells.head(SAMPLE).drop_nulls()
    sample = sample.filter(~sample.is_in(missing))
    if sample.is_empty() or sample.cast(pl.Float64, strict=False).has_nulls():
        return None
    gaps = cells.is_in(missing).fill_null(False)
    present = cells.set(gaps, None) if gaps.any() else cells
    values = to_numbers(present)
    if values.null_count() > present.null_count():
        return None
    if values.dtype.is_integer():
        return values
    proof = sample.str.contains(".", literal=True) & ~sample.str.contains(EITHER)
    return values if proof.any() and decimal != "comma" else None
