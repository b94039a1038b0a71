"""The files that commands read a model from, and write their results to."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import plumbtree
from plumbtree.cli.errors import DataError, UsageError
from plumbtree.cli.terminal import show


def check_output(output: Path | None, *inputs: Path) -> None:
    """Refuse, before any work is done, a path that cannot be written or is one of the inputs."""
    if output is None:
        return
    with writing(output):
        if not output.parent.is_dir():
            raise UsageError(f"--output names the folder {output.parent}, which does not exist.")
        try:
            output.stat()  # `exists` would hide a name that is too long, or a closed folder.
        except FileNotFoundError:
            return
    if not output.is_file():
        raise UsageError(f"--output names {output}, which is not a regular file.")
    if any(os.path.exists(path) and output.samefile(path) for path in inputs):
        raise UsageError(f"--output would overwrite {output}, which is an input.")


def load_model(path: Path) -> Any:
    try:
        return plumbtree.load(path)
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from error
    except plumbtree.ModelFileError as error:
        raise DataError(str(error)) from error


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror or error}.") from error


def deliver(text: str, output: Path | None) -> None:
    """Write UTF-8 to a file, all or nothing, or to standard output. A terminal gets it tamed."""
    if output is not None:
        from plumbtree.storage.files import replacing

        with writing(output), replacing(output) as file:
            file.write(text.encode())
    elif sys.stdout.isatty():
        show(text.removesuffix("\n"))
    else:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()
