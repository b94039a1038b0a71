"""Options that commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

Data = Annotated[Path, Argument(metavar="DATA", help="A CSV, TSV, Parquet or xlsx file.")]
Json = Annotated[bool, Option("--json", help="Print JSON, for scripts.")]

Ignore = Annotated[list[str] | None, Option(metavar="COLUMN", help="Leave a column out.")]
Categorical = Annotated[
    list[str] | None, Option(metavar="COLUMN", help="Read a column as categories.")
]
Missing = Annotated[
    list[str] | None, Option(metavar="WORD", help="Read a word as missing, like NA and ?.")
]
NotMissing = Annotated[
    list[str] | None, Option(metavar="WORD", help="Read a word such as NA as a value.")
]
Decimal = Annotated[
    Literal["point", "comma"] | None, Option(help="The decimal mark, where 1,234 is ambiguous.")
]
Dates = Annotated[
    Literal["day-first", "month-first"] | None,
    Option(help="The order in dates, where 01/02/2024 is ambiguous."),
]
Delimiter = Annotated[
    str | None, Option(metavar="CHARACTER", help="What parts the cells, if it is misjudged.")
]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="The text's encoding, if it is misjudged.")
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The workbook's sheet to read.")]
