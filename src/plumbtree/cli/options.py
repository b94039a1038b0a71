"""Options that commands share."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from plumbtree.cli.errors import without_traceback

Model = Annotated[Path, Argument(metavar="MODEL", help="A file from fit --output or model.save.")]
Output = Annotated[Path | None, Option(metavar="FILE", help="Write here, not to standard output.")]
Target = Annotated[
    str | None, Option(metavar="COLUMN", help="The right answers, if not named as in fitting.")
]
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
    Literal["day-first", "month-first", "year-first"] | None,
    Option(help="The order in dates, where 01/02/2024 is ambiguous."),
]
Delimiter = Annotated[
    str | None, Option(metavar="CHARACTER", help="What parts the cells, if it is misjudged.")
]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="The text's encoding, if it is misjudged.")
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The workbook's sheet to read.")]

READING = {
    "missing": Missing,
    "not_missing": NotMissing,
    "decimal": Decimal,
    "dates": Dates,
    "delimiter": Delimiter,
    "encoding": Encoding,
    "sheet": Sheet,
}


def command(work: Callable[..., None]) -> Callable[..., None]:
    """Offer the options for reading a table, which `work` gets as `hints`, and catch mistakes."""

    @wraps(work)
    def run(**given: Any) -> None:
        from plumbtree.cli.tables import Hints

        hints = {name: value for name in READING if (value := given.pop(name)) is not None}
        with without_traceback():
            work(**given, hints=Hints(**hints))

    own = [each for each in signature(work).parameters.values() if each.name != "hints"]
    shared = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in READING.items()
    ]
    run.__signature__ = signature(work).replace(parameters=own + shared)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in own + shared}
    return run
