"""The rows that `EvalResult.write` and `write_prediction` collect during a test."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

import torch

from compat.errors import user_error
from compat.io.files import replacing


class Predictions:
    def __init__(self) -> None:
        self._files: dict[str, dict[str, list[Any]]] = {}

    def add(self, files: Mapping[str, Mapping[str, Any]]) -> None:
        for filename, columns in files.items():
            for name, values in columns.items():
                rows = values.tolist() if hasattr(values, "tolist") else values
                self._files.setdefault(filename, {}).setdefault(name, []).extend(rows)

    def write(self, rank: int | None) -> None:
        """Write the predictions. If there are several ranks, each writes files of its own."""
        files, self._files = self._files, {}
        for filename, columns in files.items():
            lengths = {name: len(values) for name, values in columns.items()}
            if len(set(lengths.values())) > 1:
                raise user_error(
                    ValueError(
                        f"The columns written to {filename} differ in length: {lengths}. Write every column for every "
                        "sample, or write the columns to separate files."
                    )
                )
            stem, extension = os.path.splitext(filename)
            with replacing(filename if rank is None else f"{stem}_rank_{rank}{extension}") as file:
                torch.save([dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)], file)
