"""Python values as strict JSON. What JSON lacks becomes an object with the key "$"."""

import re
from collections.abc import Callable, KeysView, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from decimal import Decimal
from math import isfinite, prod
from sys import maxunicode
from typing import IO, Any

import numpy as np
from msgspec import Struct, structs
from numpy.typing import NDArray

from plumbtree.estimators.base import Estimator

from . import models

CHUNK = 2**22
PLAIN_TYPES = re.compile(r"[<|][biufSU][1-9]\d*|<[Mm]8\[\w+\]")
COLLECTIONS: dict[str, Callable[[Any], Any]] = {
    kind.__name__: kind for kind in (tuple, set, frozenset)
}
BIT_GENERATORS = "MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64"


@dataclass
class Packer:
    """Turns values into JSON's types, and sets aside the arrays' contents."""

    arrays: list[NDArray[Any]] = field(default_factory=list)
    n_bytes: int = 0

    def packed(self, value: Any) -> Any:
        """The value, in types that `json` writes."""
        match value:
            case np.generic():
                return {"$": "scalar", "value": self.packed(np.asarray(value))}
            case float() if not isfinite(value):
                return {"$": "float", "value": repr(value)}
            case None | str() | int() | float():
                return value
            case list() | KeysView():
                return [self.packed(item) for item in value]
            case dict() if all(type(key) is str and key != "$" for key in value):
                return {key: self.packed(item) for key, item in value.items()}
            case Struct():
                # Only a user's own tuples need to come back as tuples.
                parts = structs.asdict(value).items()
                return {k: self.packed(list(v) if type(v) is tuple else v) for k, v in parts}
            case models.Joined(parts):
                return self._array(parts, [sum(map(len, parts)), *parts[0].shape[1:]])
            case np.ndarray() if value.dtype.kind not in "OT":
                return self._array([value], list(value.shape))
        kind, contents = _tagged(value)
        return {"$": kind, "value": self.packed(contents)}

    def _array(self, parts: Sequence[NDArray[Any]], shape: list[int]) -> dict[str, Any]:
        dtype = parts[0].dtype.newbyteorder("<")
        if not PLAIN_TYPES.fullmatch(dtype.str):
            raise models.refusal(f"an array of {dtype}")
        entry = {"$": "array", "type": dtype.str, "shape": shape, "offset": self.n_bytes}
        self.arrays += [part.astype(dtype, copy=False) for part in parts]
        self.n_bytes += prod(shape) * dtype.itemsize
        return entry


def _tagged(value: Any) -> tuple[str, Any]:
    match value:
        case Estimator():
            return "model", models.stored(value)
        case dict():
            return "dict", [list(pair) for pair in value.items()]
        case tuple():
            return "tuple", list(value)
        case set() | frozenset():
            return "set" if isinstance(value, set) else "frozenset", sorted(value, key=repr)
        case range():
            return "range", [value.start, value.stop, value.step]
        case bytes():
            return "bytes", value.hex()
        case Decimal():
            return "decimal", str(value)
        case date():
            return "datetime" if isinstance(value, datetime) else "date", value.isoformat()
        case timedelta():
            return "timedelta", [value.days, value.seconds, value.microseconds]
        case np.random.RandomState():
            return "random_state", value.get_state(legacy=False)
        case np.random.Generator() if type(value.bit_generator).__name__ in BIT_GENERATORS:
            return "generator", value.bit_generator.state
    if hasattr(value, "__array__") and np.ndim(value) == 1:  # Also a table's column names.
        return "objects", np.asarray(value).tolist()
    kind = type(value)
    raise models.refusal(getattr(value, "__qualname__", f"{kind.__module__}.{kind.__qualname__}"))


@dataclass
class Unpacker:
    """Turns tagged objects back into values. Arrays are read in the order of their mention."""

    stream: IO[bytes]
    n_bytes: int

    def unpacked(self, entry: dict[str, Any]) -> Any:
        """The value of a JSON object whose parts are unpacked already."""
        match entry:
            case {"$": "array", "type": str(dtype), "shape": [*shape], "offset": int(offset)}:
                return self._array(dtype, shape, offset)
            case {"$": str(kind), "value": contents}:
                return _untagged(kind, contents)
            case {"$": _}:
                raise ValueError("A tagged value is incomplete.")
        return entry

    def _array(self, code: str, shape: list[Any], offset: int) -> NDArray[Any]:
        is_shape = len(shape) <= 2 and all(type(n) is int and n >= 0 for n in shape)
        if not PLAIN_TYPES.fullmatch(code) or not is_shape:
            raise ValueError("An array has an impossible type or shape.")
        dtype = np.dtype(code)
        size = prod(shape) * dtype.itemsize
        if offset != self.stream.tell() or size > self.n_bytes - offset:
            raise ValueError("An array lies outside its place.")
        raw = read_bytes(self.stream, size)
        if dtype.kind == "U" and raw.view("<u4").max(initial=0) > maxunicode:
            raise ValueError("An array of text is not Unicode.")
        return raw.view(dtype).reshape(shape).astype(dtype.newbyteorder("="), copy=False)


def read_bytes(stream: IO[bytes], size: int) -> NDArray[np.uint8]:
    """Exactly `size` bytes. Small reads keep a stream from inflating beyond its declared size."""
    raw = np.empty(size, np.uint8)
    for first in range(0, size, CHUNK):
        wanted = min(CHUNK, size - first)
        raw[first : first + wanted] = np.frombuffer(stream.read(wanted), np.uint8, wanted)
    return raw


def _untagged(kind: str, contents: Any) -> Any:
    match kind, contents:
        case "model", dict():
            return models.restored(contents)
        case "scalar", np.ndarray(shape=()):
            return contents[()]
        case "float", "inf" | "-inf" | "nan":
            return float(contents)
        case "dict", list():
            return dict(contents)
        case _, list() if kind in COLLECTIONS:
            return COLLECTIONS[kind](contents)
        case "objects", list():
            return np.fromiter(contents, object, len(contents))
        case "range", [int(), int(), int()]:
            return range(*contents)
        case "bytes", str():
            return bytes.fromhex(contents)
        case "decimal", str():
            return Decimal(contents)
        case "date", str():
            return date.fromisoformat(contents)
        case "datetime", str():
            return datetime.fromisoformat(contents)
        case "timedelta", [int(), int(), int()]:
            return timedelta(*contents)
        case "generator", dict():
            return np.random.Generator(_bit_generator(contents))
        case "random_state", dict():
            generator = np.random.RandomState(_bit_generator(contents))
            generator.set_state(contents)
            return generator
    raise ValueError(f"A value tagged {kind!r} is unknown or malformed.")


def _bit_generator(state: dict[str, Any]) -> Any:
    # NumPy reads its buffers at these positions without checking them.
    fits = 0 <= state["state"].get("pos", 0) <= 624 and 0 <= state.get("buffer_pos", 0) <= 4
    if state["bit_generator"] not in BIT_GENERATORS or not fits:
        raise ValueError("A random generator has an impossible state.")
    generator = getattr(np.random, state["bit_generator"])(0)
    generator.state = state
    return generator
