"""Where `self.log` puts its values until the loop takes them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

from compat.core.closure_result import is_plain
from compat.core.distributed import floating
from compat.core.reducers import as_tensor
from compat.core.result import Result, logging_options
from compat.core.values import is_metric_object
from compat.diagnostics import warn_user
from compat.errors import MisconfigurationException
from compat.releases import STANDALONE, OutputStyle, Release

Scope = Literal["training", "evaluation", "epoch"]
_ByName = dict[str, tuple[list[Any], dict[str, Any]]]  # each replica's value, and the options
_NEWER_OPTIONS = frozenset({"add_dataloader_idx", "metric_attribute", "rank_zero_only"})
_BACKWARD_HOOKS = ("backward", "on_after_backward", "optimizer_step", "")


class SelfLog:
    def __init__(self, release: Release) -> None:
        # A release that had no self.log has no rules for it either.
        self.style: OutputStyle = release if release.plain_outputs_use_self_log else STANDALONE
        self.scope: Scope = "epoch"
        self.hook = ""  # the one that is running
        self.turn: int | None = None  # the optimizer whose step ran last
        self.steps_run = 0  # each split counts, and each call of a closure
        self.pending: Result | None = None
        self._pending_since = 0  # `steps_run` when it began
        self._habits = release
        self.drops_as_release = release.plain_outputs_use_self_log  # what the release lost is lost here too
        self._from_replicas: _ByName | None = None

    def log(self, name: str, value: Any, positional: Sequence[Any], named: Mapping[str, Any]) -> None:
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
            is_epoch_end = self.hook.endswith("_epoch_end") and not self.hook.startswith("on_")
            return self._habits.only_epoch_ends_log and not is_epoch_end
        return self.scope == "training" and self.hook in self._habits.unheard_hooks

    def averaging(self, step: Callable[..., Any]) -> Callable[..., Any]:
        """`step`, whose replicas' values are averaged. In the old releases their threads raced, and the last won."""

        def averaged(*arguments: Any) -> Any:
            logged: _ByName = {}
            self._from_replicas = logged
            try:
                output = step(*arguments)
            finally:
                self._from_replicas = None
            for name, (values, options) in logged.items():
                self._record(name, _mean(name, values), options)
            return output

        return averaged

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
        warn_user(f"`{name}` gets no value for the epoch: this release reduces only what the step itself logs.")

    def take_for(self, output: Any) -> Result | None:
        """What was logged for the training step that returned `output`."""
        if self.drops_as_release and self._pending_since != self.steps_run:
            self.drop("before the optimizer has run its closure")
        elif self.drops_as_release and self._habits.self_log_needs_plain_output and not is_plain(output):
            if output is None:
                self.pending = None
            self.drop("by a step that returns a Result, `log` or `progress_bar`")
        return self.take()

    def drop(self, when: str) -> None:
        names = [f"`{name}`" for name in self.take() or () if name != "meta"]
        if names:
            warn_user(f"This release drops what self.log is given {when}, so no logger or callback gets {names[0]}.")

    def take(self) -> Result | None:
        pending, self.pending = self.pending, None
        return pending


def note_lost(name: str, hook: str) -> None:
    where = f"in {hook}" if hook else "outside a step or a hook"
    warn_user(
        f"`{name}` reaches no logger and no callback: this release drops what is logged {where}. Log it in a step."
    )


def _without_newer_options(name: str, named: Mapping[str, Any]) -> dict[str, Any]:
    options = {key: value for key, value in named.items() if key not in _NEWER_OPTIONS}
    if named.get("rank_zero_only"):  # the other ranks would never join a reduction
        options["sync_dist"] = False
    if not named.get("add_dataloader_idx", True):
        warn_user(
            f"add_dataloader_idx=False has no effect here: with several loaders, `{name}` still gets their index."
        )
    return options


def _mean(name: str, values: list[Any]) -> Any:
    if is_metric_object(values[0]):
        raise MisconfigurationException(
            f"`{name}` is a metric object, whose state a replica loses. Log it in *_step_end."
        )
    if isinstance(values[0], Mapping):
        return {key: _mean(name, [value[key] for value in values]) for key in values[0]}
    tensors = [floating(as_tensor(name, value)).mean() for value in values]
    return sum(tensor.to(tensors[0].device) for tensor in tensors) / len(tensors)
