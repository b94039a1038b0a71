"""Find the table among the titles, blank rows and totals that people put around it."""

import re
from collections import Counter
from collections.abc import Sequence

import polars as pl

from plumbtree.cli.errors import DataError
from plumbtree.cli.tables.dates import LOOKS_LIKE
from plumbtree.cli.tables.types import MISSING, Cells, Grid, literal, plain

HEAD = 200
"""The header lies within this many rows of the top."""

NUMBER = re.compile(r"[-+]?\d+([.,]\d+)*")
BLANK = r"^\s*(?:[-=_*]{3,})?\s*$"
UNITS_SHOWN_BY = 10
NO_UNIT = re.compile(r"[-–—]*|\[.*\]|\(.*\)")
UNIT = re.compile(r"\D{1,12}[23]?")
TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|合计|总计):?", re.IGNORECASE)
REMARK = (
    r"(?i)\s*(?:[#*†©]|(?:(?:data )?sources?|notes?|quelle|注|来源) ?[:：]"
    r"|(?:exported|generated|printed)(?::| on | by | at | from ))"
)
FIGURE = rf"{LOOKS_LIKE}|^\W*\d[\W\d]*\S{{0,7}}\s*$"
"""A date, or a number with any unit."""


def filled(row: Sequence[str | None]) -> list[str]:
    return [plain(cell) for cell in row if cell and not re.match(BLANK, cell)]


def names_all(row: Sequence[str], expected: Sequence[str]) -> bool:
    names = {name.casefold() for name in filled(row)}
    return bool(expected) and all(plain(name).casefold() in names for name in expected)


def find_header(head: Sequence[Sequence[str]], expected: Sequence[str]) -> int:
    """The header's place among the first rows. Titles are narrower than the table below them."""
    counts = [len(filled(row)) for row in head]
    if not any(counts):
        raise DataError("The file holds no table.")
    usual = max(
        (count for count in counts if count and counts.count(count) > 1), default=max(counts)
    )
    wide = [i for i, count in enumerate(counts) if count > usual / 2]
    # An empty corner counts, or a row of data that holds the target's name would outdo the header.
    widths = {i: counts[i] + (not filled(head[i][:1])) for i in wide}
    if named := [i for i in wide if names_all(head[i], expected)]:
        return max(named, key=widths.__getitem__)
    # Lines such as "Exported, today" can be nearly as wide as a narrow table.
    full = next(i for i in wide if widths[i] >= usual)
    return wide[0] if any(map(NUMBER.fullmatch, filled(head[full]))) else full


def title_notes(above: Sequence[Sequence[str]]) -> list[str]:
    titles = [", ".join(cells) for cells in map(filled, above) if cells]
    return [skipped("above the header", titles)] if titles else []


def skipped(where: str, texts: Sequence[str]) -> str:
    more = f" and {len(texts) - 1:,} more" if len(texts) > 1 else ""
    return f"Skipped {where}: {texts[0][:60]!r}{more}."


def check_names(names: Sequence[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise DataError(
            f"The header names two columns {repeated[0]!r}. Give each a name of its own."
        )


def without_blank_rows(frame: pl.DataFrame) -> pl.DataFrame:
    """Also without ruled lines. Each column looks only at the rows that are still in doubt."""
    blank = pl.int_range(frame.height, eager=True)
    for column in sorted(frame, key=lambda column: column.dtype == pl.String):
        cells = column.gather(blank)
        is_blank = cells.str.contains(BLANK) if cells.dtype == pl.String else cells.is_null()
        blank = blank.filter(is_blank.fill_null(True))
        if blank.is_empty():
            return frame
    return frame.filter(~pl.int_range(pl.len()).is_in(blank.implode()))


def is_remark(label: str, above: pl.DataFrame) -> bool:
    """Whether a phrase alone in the first column is no row of data. If it may be either, stop."""
    rows = above.filter(pl.any_horizontal(pl.nth(range(1, above.width)).is_not_null()))
    cells = pl.Series(
        filled(rows.to_series().tail(HEAD).cast(pl.String).to_list()), dtype=pl.String
    )
    if re.match(REMARK, label) and not cells.str.contains(f"^{REMARK}").any():
        return True
    if cells.is_empty():
        return False
    has_figures = 2 * cells.str.contains(FIGURE).sum() > len(cells)
    if has_figures and not pl.Series([label]).str.contains(FIGURE).item():
        return True
    most = max(len(cell.split()) for cell in cells)
    if len(label.split()) > most + (most > 1):
        raise DataError(
            f"Below the table, {label[:60]!r} may be a remark, or a row with only"
            f" {above.columns[0]!r} filled. Put # before a remark, or move a row above a full one."
        )
    return False


def is_footer(row: Sequence[str | None], above: pl.DataFrame) -> bool:
    """A total, or a lone remark, whose label is no value of its column elsewhere."""
    place, label = next((i, cell) for i, cell in enumerate(row) if cell and filled([cell]))
    others = filled(row[place + 1 :])
    total = TOTAL.fullmatch(plain(label)) and not any(map(str.isalpha, others))
    remark = place == 0 and len(row) > 2 and not others and " " in plain(label)
    if not (total or remark) or label in above.to_series(place):
        return False
    return bool(total) or is_remark(plain(label), above)


def is_units(top: pl.DataFrame) -> bool:
    """Whether the first row has a unit or a dash over all numbers, and a dash over all words."""
    over_numbers, over_words = list[str](), list[str]()
    for first, *rest in top:
        below = [cell for cell in filled(rest) if cell not in MISSING]
        has_numbers = below and all(map(NUMBER.fullmatch, below))
        (over_numbers if has_numbers else over_words).append(plain(first or ""))
    units = [cell for cell in over_numbers if cell not in MISSING and UNIT.fullmatch(cell)]
    return (
        len(units) >= 2
        and len(units) == len(filled(over_numbers))
        and all(map(NO_UNIT.fullmatch, over_words))
    )


def tidy(grid: Grid) -> Cells:
    """Name the columns, and keep only the rows of data."""
    notes, kept, written = list(grid.notes), [], []
    for place, (name, column) in enumerate(zip(grid.header, grid.body, strict=True), 1):
        if plain(name):
            kept.append(column.alias(literal(plain(name))))
            written.append(column == name if column.dtype == pl.String else pl.lit(False))
        elif not column.str.contains(BLANK).all():
            if not filled(grid.header[place:]):
                raise DataError(
                    f"Column {place} has values but no name in the header. Name it, or mend the"
                    " rows that have too many cells."
                )
            notes.append(f"Left out column {place}, which has no name.")
    check_names([column.name for column in kept])
    frame = pl.DataFrame(kept)
    if 2 * sum(bool(NUMBER.fullmatch(name)) for name in frame.columns) >= frame.width:
        notes.append("Took a row of numbers for the header. If it is data, put names above it.")

    # Files that were joined end to end repeat their header.
    repeats = pl.select(pl.all_horizontal(written).fill_null(False)).to_series()
    if repeats.any() and frame.width > 1:
        frame = frame.filter(~repeats)
        notes.append(f"Skipped repeats of the header: {repeats.sum():,}.")

    frame, footers = without_blank_rows(frame), list[str]()
    top = frame.head(UNITS_SHOWN_BY).cast(pl.String)
    if top.height > 1 and is_units(top):
        notes.append(skipped("as units", [", ".join(filled(top.row(0)))]))
        frame = frame.slice(1)
    while frame.height > 1 and len(footers) < HEAD:
        last = frame.tail(1).cast(pl.String).row(0)
        if not is_footer(last, frame.head(-1)):
            break
        footers.insert(0, ", ".join(filled(last)))
        frame = frame.head(-1)
    if footers:
        notes.append(skipped("below the table", footers))
    return Cells(frame, grid.format, notes, grid.usual_mark)
