"""metrics.csv, which grows by a row at a time."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from compat.errors import user_error
from compat.io.files import PathLike, naming, write_text
from compat.io.paths import is_url
from compat.legacy.hparams_files import csv_text, read_csv
from compat.legacy.loggers import storage


class MetricsFile:
    """Appends rows, and rewrites the file only for a new column. Rows that others wrote there stay."""

    def __init__(self, path: PathLike, *, line_end: str = "\r\n") -> None:
        if is_url(path):
            raise user_error(
                ValueError(f"{path} is not a local file. Log to a local folder, or use TensorBoardLogger.")
            )
        self.path = os.path.abspath(path)
        self._line_end = line_end
        self._waiting: list[dict[str, Any]] = []
        self._columns: list[str] = []
        self._size: int | None = None  # as we left the file; any other size means that `_columns` may be stale
        self._is_flushed_at_exit = False

    def add(self, row: Mapping[Any, Any]) -> None:
        self._waiting.append({str(name): value for name, value in row.items()})
        if not self._is_flushed_at_exit:
            storage.at_exit(self._flush_unless_deleted)
            self._is_flushed_at_exit = True

    def read(self) -> list[dict[str, str]]:
        """The rows on disk, without their empty cells."""
        return [{name: cell for name, cell in row.items() if cell} for row in self._read()[1]]

    def flush(self) -> None:
        if not self._waiting:
            return
        names = list(dict.fromkeys(name for row in self._waiting for name in row))
        if self._is_as_we_left_it() and set(names) <= set(self._columns):
            with naming(self.path), open(self.path, "a", encoding="utf-8", newline="") as file:
                file.write(self._text(self._waiting))
        else:
            columns, rows = self._read()
            self._columns = list(dict.fromkeys([*columns, *names]))
            write_text(self.path, csv_text([self._columns], self._line_end) + self._text([*rows, *self._waiting]))
        self._waiting, self._size = [], os.path.getsize(self.path)

    def __getstate__(self) -> dict[str, Any]:
        self.flush()  # or both copies would write these rows
        return {**vars(self), "_waiting": [], "_is_flushed_at_exit": False}

    def _is_as_we_left_it(self) -> bool:
        return os.path.isfile(self.path) and os.path.getsize(self.path) == self._size

    def _read(self) -> tuple[list[str], list[dict[str, Any]]]:
        columns, *rows = (read_csv(self.path) if os.path.isfile(self.path) else None) or [[]]
        return columns, [dict(zip(columns, row, strict=False)) for row in rows]

    def _text(self, rows: list[dict[str, Any]]) -> str:
        return csv_text(([row.get(name) for name in self._columns] for row in rows), self._line_end)

    def _flush_unless_deleted(self) -> None:
        if os.path.isdir(os.path.dirname(self.path)):
            self.flush()
