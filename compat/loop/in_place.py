"""Noticing a parameter or buffer among the values of an epoch's mean.

The releases up to 1.3 kept a reference to it for each batch, and so averaged its last value.
"""

from __future__ import annotations

from torch import Tensor

from compat.core.dict_result import MONITORS
from compat.core.result import Result
from compat.rules import Place, notify


class InPlaceWatch:
    def __init__(self) -> None:
        self._last: dict[str, tuple[Tensor, int]] = {}

    def note(self, name: str, value: Tensor, place: Place | None = None) -> None:
        if value.is_inference():
            return
        earlier, version = self._last.get(name, (None, 0))
        self._last[name] = value.detach() if value.requires_grad else value, value._version
        if earlier is not None and version != value._version and earlier.is_set_to(value):
            notify(
                f"`{name}` is one tensor that changes in place. This release took its last value for each batch's, "
                "and this run does not. Log a clone to get the values as they were logged in both.",
                place=place,
            )

    def note_result(self, result: Result, place: Place | None) -> None:
        meta = result["meta"]
        for name, value in result.items():
            if (meta[name].get("on_epoch") if name in meta else name in MONITORS) and isinstance(value, Tensor):
                self.note(name, value, place)
