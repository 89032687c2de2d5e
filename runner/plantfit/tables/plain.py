"""The quick way through lines of numbers as programs export them: no quotes, and the same cells in each.

Arrow converts such cells where they lie, already in rows. Its CSV reader has the same converter, but copies the cells
first and then visits them column by column, which takes half as long again.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from plantfit.contract import Floats, Ints
from plantfit.tables.arrays import Arrow, take
from plantfit.tables.cells import Cells

PIECE_CELLS = 100_000  # stays in the processor's cache, and a bad cell wastes little work
_GLANCE = 64


@dataclass(frozen=True)
class PlainReader:
    delimiter: str
    numeric: np.ndarray  # for each column, whether it is made numbers
    shared: Ints  # those of them that go into the matrix

    def read(self, data: bytes, matrix: Floats) -> dict[int, Cells] | None:
        """Fills `matrix`, a row for each line, and returns the other columns. None if any line is not plain."""
        width, texts = len(self.numeric), np.flatnonzero(~self.numeric)
        # With one column, an empty cell would be a blank line.
        if width < 2 or 2 * len(texts) > width or not data.endswith(b"\n") or (len(texts) and b'"' in data):
            return None
        apart = np.setdiff1d(np.flatnonzero(self.numeric), self.shared, assume_unique=True)
        others = np.empty((len(apart), len(matrix)))
        words: list[list[Arrow]] = [[] for _ in texts]
        start = row = 0
        step = len(data) * PIECE_CELLS // (len(matrix) * width)
        while start < len(data):
            end = data.find(b"\n", start + step) + 1 or len(data)
            lines = _Lines.split(np.frombuffer(data, np.uint8, end - start, start), self.delimiter, width)
            values = None if lines is None else lines.numbers(self.numeric)
            if lines is None or values is None:
                return None
            rows = slice(row, row + len(values))
            values.take(2 * self.shared, axis=1, out=matrix[rows], mode="clip")
            others[:, rows] = values[:, 2 * apart].T
            for column, part in zip(words, lines.texts(texts), strict=True):
                column.append(part)
            start, row = end, rows.stop
        if row != len(matrix):
            return None
        columns = {j: Cells(row, numbers) for j, numbers in zip(apart.tolist(), others, strict=True)}
        return columns | {j: Cells(row, texts=pa.chunked_array(w)) for j, w in zip(texts.tolist(), words, strict=True)}


@dataclass(frozen=True)
class _Lines:
    """Arrow's strings leave no room between them, so each cell is followed by a null one that holds its separator."""

    codes: np.ndarray
    bounds: np.ndarray
    filled: np.ndarray  # lines × columns

    @classmethod
    def split(cls, codes: np.ndarray, delimiter: str, width: int) -> _Lines | None:
        breaks = codes == ord("\n")
        breaks |= codes == ord(delimiter)
        ends = _positions(breaks)
        line_ends = ends[width - 1 :: width]
        if len(ends) % width or (codes[line_ends] != ord("\n")).any():
            return None
        bounds = np.empty(2 * len(ends) + 1, np.int32)
        bounds[0], bounds[1::2] = 0, ends
        np.add(bounds[1::2], 1, out=bounds[2::2])
        bounds[2 * width - 1 :: 2 * width] -= codes[line_ends - 1] == ord("\r")
        return cls(codes, bounds, (bounds[1::2] > bounds[:-1:2]).reshape(-1, width))

    def numbers(self, wanted: np.ndarray) -> Floats | None:
        """Column j is at 2j. None if a cell in a `wanted` column is neither empty nor a finite number."""
        strings = self._strings(self.filled & wanted)
        try:
            # Arrow goes on to the end after a failure, and failures are slow.
            strings[:_GLANCE].cast(pa.float64())
            floats = strings.cast(pa.float64())
        except pa.ArrowInvalid:
            return None
        values = np.frombuffer(floats.buffers()[1], np.float64, len(floats))
        if not np.isfinite(values).all():
            return None
        values[2 * np.flatnonzero(~self.filled)] = np.nan
        return values.reshape(len(self.filled), -1)

    def texts(self, columns: Ints) -> list[Arrow]:
        if not len(columns):
            return []
        count, width = self.filled.shape
        cells = take(self._strings(self.filled), 2 * (columns[:, None] + width * np.arange(count)).ravel())
        return [cells[start : start + count] for start in range(0, len(cells), count)]

    def _strings(self, shown: np.ndarray) -> Arrow:
        valid = np.packbits(shown.astype("<u2").view(np.uint8), bitorder="little")
        buffers = [pa.py_buffer(buffer) for buffer in (valid, self.bounds, self.codes)]
        return pa.Array.from_buffers(pa.string(), 2 * shown.size, buffers)


def _positions(mask: np.ndarray) -> Ints:
    """What `np.flatnonzero` gives. Between long cells that is slow, and eight places can be searched at a step."""
    eights = np.packbits(mask, bitorder="little")
    below = eights - 1
    if (eights & below).any():
        return np.flatnonzero(mask)
    found = np.flatnonzero(eights != 0)
    return 8 * found + np.bitwise_count(below.take(found))
