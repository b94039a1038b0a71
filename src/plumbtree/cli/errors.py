"""A user's mistakes, and the exit code of each kind."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from difflib import get_close_matches

import typer

from plumbtree.cli.terminal import show

NOT_VERIFIED = 1
OUT_OF_MEMORY = 4
PIPE_CLOSED = 141
MOST_NAMES_LISTED = 30


class Mistake(Exception):
    """Something the user can mend. The message names the cause and the remedy."""

    exit_code: int


class UsageError(Mistake):
    """A wrong option, parameter or column name. The code is typer's own for a wrong option."""

    exit_code = 2


class DataError(Mistake):
    """A file that cannot be read or written, or data that cannot be used."""

    exit_code = 3


def unknown(kind: str, name: str, names: Iterable[str]) -> UsageError:
    """The error for a name that is not among `names`, with the nearest that is."""
    known = list(names)
    folded = {other.casefold(): other for other in known}
    nearest = get_close_matches(name.casefold(), folded, n=1)
    hint = f" Did you mean {folded[nearest[0]]!r}?" if nearest else ""
    listed = ", ".join(known[:MOST_NAMES_LISTED]) + (", …" if known[MOST_NAMES_LISTED:] else "")
    return UsageError(f"There is no {kind} {name!r}.{hint} The {kind}s are: {listed}")


@contextmanager
def blaming_data() -> Iterator[None]:
    """Pass on the library's refusal of some input as the user's mistake."""
    try:
        yield
    except (ValueError, TypeError) as error:
        raise DataError(str(error)) from error


@contextmanager
def without_traceback() -> Iterator[None]:
    """Turn a mistake into a message on standard error and an exit code."""
    try:
        yield
    except Mistake as mistake:
        show(f"Error: {mistake}", err=True)
        raise typer.Exit(mistake.exit_code) from None
    except OSError as error:
        # If standard output is what failed, Python would try it again on the way out.
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):  # A reader such as `head` has had enough.
            raise typer.Exit(PIPE_CLOSED) from None
        show(f"Error: {error}", err=True)
        raise typer.Exit(DataError.exit_code) from None
    except MemoryError:
        show("Error: Out of memory. Try fewer rows or a smaller model.", err=True)
        raise typer.Exit(OUT_OF_MEMORY) from None
