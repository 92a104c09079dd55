"""`self.log` up to 1.0: the values wait in a Result, which joins the output of the step or the hook."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from compat.core.closure_result import is_plain
from compat.core.result import Result, logging_options
from compat.diagnostics import warn_user
from compat.errors import MisconfigurationException
from compat.loop.metrics.self_log import SelfLog, note_lost

_NEWER_OPTIONS = frozenset({"add_dataloader_idx", "metric_attribute", "rank_zero_only"})
_BACKWARD_HOOKS = ("backward", "on_after_backward", "optimizer_step", "")


class ResultLog(SelfLog):
    _pending_since = 0  # `steps_run` when `pending` began

    def log(self, name: str, value: Any, positional: Sequence[Any], named: dict[str, Any]) -> None:
        if self.drops_as_release and self._is_unheard():
            note_lost(name, self.hook)
            return
        if not _NEWER_OPTIONS.isdisjoint(named):
            named = _without_newer_options(name, named)
        options = logging_options({"on_step": None, "on_epoch": None}, positional, named)
        if options["logger"] is None:
            options["logger"] = True
        if self.scope == "epoch" and (options["on_step"] or options["on_epoch"] is False):
            raise MisconfigurationException(
                f"self.log({name!r}) was called outside a step, where there is only the epoch's value. "
                "Leave out on_step and on_epoch."
            )
        if options["on_step"] is None:
            options["on_step"] = self.scope == "training"
        if options["on_epoch"] is None:
            options["on_epoch"] = self.scope != "training"
        if self._from_replicas is None:
            self._record(name, value, options)
        else:
            self._from_replicas.setdefault(name, ([], options))[0].append(value)

    def _is_unheard(self) -> bool:
        if self.scope == "epoch":
            return not self.hook.endswith("_epoch_end") or self.hook.startswith("on_")
        return self.scope == "training" and self.hook in self._release.hooks_that_lose_logs

    def _record(self, name: str, value: Any, options: dict[str, Any]) -> None:
        if self.pending is not None and self._pending_since != self.steps_run and self.drops_as_release:
            self.pending = None  # each step began with a clean slate
        if self.pending is None:
            self.pending, self._pending_since = Result._of(), self.steps_run
        self.pending._record(name, value, options, self.style)
        if options["on_epoch"] and self.hook in _BACKWARD_HOOKS and self.scope == "training" and self.drops_as_release:
            self._keep_from_epoch(name)

    def _keep_from_epoch(self, name: str) -> None:
        """The epoch's means were taken from a copy, made as the step returned."""
        assert self.pending is not None
        meta = self.pending["meta"]
        for each in meta.keys() & {name, self.style.fork_names[1].format(name)}:
            meta[each] = meta[each] | {"on_epoch": False}
        warn_user(
            f"`{name}` gets no value for the epoch, because Lightning {self._release.version} reduces only what the "
            "step itself logs. Log it in the step."
        )

    def take_for(self, output: Any) -> Result | None:
        if self.drops_as_release and self._pending_since != self.steps_run:
            self.drop("before the optimizer has run its closure")
        elif self.drops_as_release and self._release.self_log_needs_plain_output and not is_plain(output):
            if output is None:
                self.pending = None
            self.drop("by a step that returns a Result, `log` or `progress_bar`")
        return self.take()


def _without_newer_options(name: str, named: dict[str, Any]) -> dict[str, Any]:
    options = {key: value for key, value in named.items() if key not in _NEWER_OPTIONS}
    if named.get("rank_zero_only"):  # the other ranks would never join a reduction
        options["sync_dist"] = False
    if not named.get("add_dataloader_idx", True):
        warn_user(
            f"add_dataloader_idx=False has no effect here: with several loaders, `{name}` still gets their index."
        )
    return options
