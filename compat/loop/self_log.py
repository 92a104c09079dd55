"""Where `self.log` puts its values until the loop takes them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from compat.core.result import Result, logging_options
from compat.errors import MisconfigurationException
from compat.releases import STANDALONE, OutputStyle, Release

Scope = Literal["training", "evaluation", "epoch"]


class SelfLog:
    def __init__(self, release: Release) -> None:
        # A release that had no self.log has no rules for it either.
        self.style: OutputStyle = release if release.plain_outputs_use_self_log else STANDALONE
        self.scope: Scope = "epoch"
        self.pending: Result | None = None

    def log(self, name: str, value: Any, positional: Sequence[Any], named: Mapping[str, Any]) -> None:
        options = logging_options({"on_step": None, "on_epoch": None}, positional, named)
        if self.scope == "epoch" and (options["on_step"] or options["on_epoch"] is False):
            raise MisconfigurationException(
                f"self.log({name!r}) was called outside a step, where there is only the epoch's value. "
                "Leave out on_step and on_epoch."
            )
        if options["on_step"] is None:
            options["on_step"] = self.scope == "training"
        if options["on_epoch"] is None:
            options["on_epoch"] = self.scope != "training"
        if self.pending is None:
            self.pending = Result._of()
        self.pending._record(name, value, options, self.style)

    def take(self) -> Result | None:
        pending, self.pending = self.pending, None
        return pending
