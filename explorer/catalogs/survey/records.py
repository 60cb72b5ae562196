"""Tasks and their results as JSON, which unlike a pickle is safe to read back."""

import base64
import hashlib
import json
import os
from dataclasses import is_dataclass
from typing import Any

import numpy as np

from explorer.core.data.bands import Axes
from explorer.core.data.cmd import Entry, Provenance

_TAG = "\0"
_CLASSES: dict[str, type] = {kind.__name__: kind for kind in (Axes, Entry, Provenance)}


def record[Class: type](kind: Class) -> Class:
    """Allow a dataclass to be read back. Its sequences return as tuples."""
    _CLASSES[kind.__name__] = kind
    return kind


def dumps(value: Any) -> str:
    return json.dumps(value, default=_plain)


def loads(text: str) -> Any:
    return json.loads(text, object_hook=_restored)


def fingerprint(*values: Any) -> str:
    return hashlib.sha256(dumps(values).encode()).hexdigest()[:32]


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        content = base64.b64encode(value.tobytes()).decode()
        return {_TAG: "array", "dtype": value.dtype.str, "shape": value.shape, "bytes": content}
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, frozenset):
        return sorted(value)
    if is_dataclass(value):
        return {_TAG: type(value).__name__} | vars(value)
    raise TypeError(f"A {type(value).__name__} cannot be stored.")


def _restored(plain: dict[str, Any]) -> Any:
    kind = plain.pop(_TAG, None)
    if kind == "array":
        content = base64.b64decode(plain["bytes"])
        return np.frombuffer(content, plain["dtype"]).reshape(plain["shape"])
    if kind is None:
        return plain
    return _CLASSES[kind](**{k: tuple(v) if isinstance(v, list) else v for k, v in plain.items()})
