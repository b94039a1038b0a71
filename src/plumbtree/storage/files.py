"""A model file: a ZIP archive of `format.json`, `model.json` and `arrays.bin`."""

import json
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from plumbtree.estimators.base import Estimator

from .checks import require
from .layout import FORMAT, VERSION
from .values import Packer, Unpacker, read_bytes

HEAD, DESCRIPTION, ARRAYS = "format.json", "model.json", "arrays.bin"
MAX_BYTES = 2**34
MAX_DESCRIPTION = 2**28
"""JSON takes many times its size once it is parsed, so it has a limit of its own."""
MAX_HEAD = 2**12
BEST_DEFLATION = 1032

DAMAGE = (
    ArithmeticError,
    AttributeError,
    BadZipFile,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
    zlib.error,
)
"""What zipfile, json, NumPy and the constructors raise when they are given nonsense."""


class ModelFileError(ValueError):
    """A file is not a model, or is damaged, too large, or of a later version."""


def save(model: Estimator, path: str | os.PathLike[str]) -> None:
    """Write a fitted model. A file that is there already stays whole until the new one is."""
    _ = model._record
    packer = Packer()
    description = json.dumps(packer.packed(model), allow_nan=False, separators=(",", ":"))
    if len(description) > MAX_DESCRIPTION:
        raise ValueError(
            f"This model's names, levels and settings take over {MAX_DESCRIPTION:,} bytes, which "
            "is a model file's limit. Use pickle or joblib for it."
        )
    texts = {HEAD: json.dumps({"format": FORMAT, "version": VERSION}), DESCRIPTION: description}
    with replacing(path) as file, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in texts.items():
            with archive.open(name, "w") as stream:
                stream.write(text.encode())
        with archive.open(ARRAYS, "w", force_zip64=True) as stream:
            for array in packer.arrays:
                stream.write(array.tobytes())


def load(path: str | os.PathLike[str], *, max_bytes: int = MAX_BYTES) -> Any:
    """The model that `model.save` wrote. No code in the file runs, and every index is checked.

    A file that would unpack to more than `max_bytes` is refused unread. That, and any damage,
    raises `ModelFileError`, which is a ValueError.
    """
    with open(path, "rb") as file:
        try:
            with ZipFile(file) as archive:
                return _read(archive, os.fstat(file.fileno()).st_size, max_bytes)
        except ModelFileError as error:
            raise ModelFileError(f"Cannot load {path}: {error}") from None
        except DAMAGE as error:
            raise ModelFileError(
                f"Cannot load {path}: it is damaged, or is not a plumbtree model file. {error}"
            ) from error


def _read(archive: ZipFile, file_size: int, max_bytes: int) -> Estimator:
    head = json.loads(_text(archive, _entry(archive, HEAD, file_size), MAX_HEAD))
    require(head["format"] == FORMAT and head["version"] >= 1, "Its format is unknown.")
    if head["version"] > VERSION:
        raise ModelFileError(
            f"its format is version {head['version']}, and this plumbtree reads up to {VERSION}. "
            "Upgrade plumbtree."
        )
    description, arrays = (_entry(archive, name, file_size) for name in (DESCRIPTION, ARRAYS))
    if (size := description.file_size + arrays.file_size) > max_bytes:
        raise ModelFileError(
            f"it unpacks to {size:,} bytes, and the limit is {max_bytes:,}. "
            "If you expect that, pass a larger max_bytes."
        )
    with archive.open(arrays) as stream:
        unpacker = Unpacker(stream, arrays.file_size)
        text = _text(archive, description, MAX_DESCRIPTION)
        model: Estimator = json.loads(text, object_hook=unpacker.unpacked)
        # The checksum is compared when the last byte is read.
        require(not stream.read(1), "It has arrays that nothing uses.")
    require(isinstance(model, Estimator) and model.__sklearn_is_fitted__(), "It holds no model.")
    return model


def _entry(archive: ZipFile, name: str, file_size: int) -> ZipInfo:
    entry = archive.getinfo(name)
    require(entry.compress_type in (ZIP_STORED, ZIP_DEFLATED), "Its compression is unknown.")
    require(entry.file_size <= BEST_DEFLATION * file_size, "It declares an impossible size.")
    return entry


def _text(archive: ZipFile, entry: ZipInfo, limit: int) -> bytes:
    if entry.file_size > limit:
        raise ModelFileError(f"its {entry.filename} is over the limit of {limit:,} bytes.")
    with archive.open(entry) as stream:
        return read_bytes(stream, entry.file_size).tobytes()


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """A new file beside the path, which takes its place once it is safely on disk."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise OSError(f"Cannot save to {path}: it is not a regular file.")
    draft = target.with_name(f".{token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        error.filename = os.fspath(path)  # The draft's name would mean nothing to the caller.
        raise
    finally:
        if draft.exists():
            draft.unlink()
