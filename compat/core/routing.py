"""Which of a Result's entries reach callbacks, the logger and the bar."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from torch import Tensor

from compat.core.dict_result import MONITORS
from compat.core.entry import Options
from compat.core.reducers import canonical
from compat.core.result import EvalResult, Result
from compat.core.values import detached, step_value
from compat.errors import MisconfigurationException
from compat.releases import OutputStyle

Metrics = dict[str, dict[str, Any]]  # "callback", "log" and "pbar"


def unlogged_monitors(values: Mapping[str, Any], result: Result) -> dict[str, Any]:
    """The monitors among `values`, less those that `result` logs by that name and so reduces itself."""
    return {name: values.get(name) for name in MONITORS if not result["meta"].get(name, {}).get("on_epoch")}


def _reaches_callbacks(logged: Mapping[str, Any], style: OutputStyle) -> bool:
    shown = logged["logger"] or logged["prog_bar"] or "forked" in logged
    return style.callbacks_see == "all" or (style.callbacks_see == "shown" and shown)


def epoch_options(logged: Mapping[str, Any], dataloader_idx: int | None, style: OutputStyle) -> Options:
    keeps_last = "forked" in logged and style.forked_name_holds == "last_step"
    return Options(
        prog_bar=logged["prog_bar"],
        logger=logged["logger"],
        reduce_fx="last" if keeps_last else canonical(logged["reduce_fx"]),
        dataloader_idx=dataloader_idx,
        callbacks=_reaches_callbacks(logged, style),
    )


def step_metrics(result: Mapping[str, Any], style: OutputStyle, *, with_bare_names: bool = True) -> Metrics:
    """Where the `on_step` entries of a Result go. A forked metric's bare name is left out of an evaluation's steps."""
    callback, log, pbar = {}, {}, {}
    tells_callbacks = style.callbacks_see != "monitors"
    if tells_callbacks:
        for name in MONITORS:
            if result.get(name) is not None:
                callback[name] = detached(result[name])
    for name, logged in result["meta"].items():
        if not logged.get("on_step") or name not in result or ("forked" in logged and not with_bare_names):
            continue
        value = result[name]
        if not isinstance(value, Tensor):
            value = step_value(value)
        if logged["logger"]:
            log[name] = value
        if logged["prog_bar"]:
            pbar[name] = value
        if tells_callbacks and _reaches_callbacks(logged, style):
            callback[name] = value
    return {"callback": callback, "log": log, "pbar": pbar}


def require_eval_result(fx: str, output: Result) -> None:
    if not isinstance(output, EvalResult):
        raise MisconfigurationException(
            f"{fx} returned a {type(output).__name__}, which belongs to training. Return an EvalResult or a dict."
        )
