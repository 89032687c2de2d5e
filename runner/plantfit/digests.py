"""The one content hash, for cache keys, receipts and provenance.

It is SHA-256, which Windows and Linux can check with their own tools. On large content that would add a third to the
time of reading it, so there it is BLAKE3, and says so.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

LARGE_BYTES = 64 * 10**6
_CHUNK_BYTES = 1 << 18


class Hasher:
    """For bytes that arrive in pieces, `size` in all."""

    def __init__(self, size: int) -> None:
        self._state: Any = hashlib.sha256()
        self._prefix = ""
        if size >= LARGE_BYTES:
            from blake3 import blake3

            self._state, self._prefix = blake3(), "blake3-"

    def update(self, part: Any) -> None:
        if (view := memoryview(part)).nbytes:
            self._state.update(view.cast("B"))

    def digest(self) -> str:
        return self._prefix + self._state.hexdigest()


def digest(*parts: Any) -> str:
    """Of bytes, or anything else that offers a contiguous buffer."""
    state = Hasher(sum(memoryview(part).nbytes for part in parts))
    for part in parts:
        state.update(part)
    return state.digest()


def digest_file(path: Path) -> str:
    state = Hasher(path.stat().st_size)
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            state.update(chunk)
    return state.digest()


def digest_json(value: Any) -> str:
    return digest(json.dumps(value, sort_keys=True).encode())
