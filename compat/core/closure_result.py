"""The one door from any old training output to a loss and a collection of metrics."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Number
from typing import Any

from torch import Tensor

from compat.core.collection import ResultCollection
from compat.core.dict_result import MONITORS, apply_aliases, replicas, take_apart
from compat.core.distributed import reduce_distributed_output
from compat.core.result import EvalResult, Result, for_reading, logging_options
from compat.core.routing import Metrics, step_metrics, unlogged_monitors
from compat.core.values import detached, detached_items
from compat.diagnostics import Place, codes, warn_deprecated, warn_user
from compat.errors import MisconfigurationException, user_error
from compat.releases import STANDALONE, OutputStyle
from compat.releases.behaviour.outputs import Aliases

FX = "training_step"
_READABLE = (dict, Tensor, Mapping)  # the quickest to test for comes first
_NOT_EXTRA = frozenset({"minimize", "hiddens", "meta", *MONITORS})


@dataclass(eq=False)
class ClosureResult:
    """What one training step gave.

    `closure_loss` is the loss to back-propagate, already divided for accumulation. `loss` is a detached copy
    that loss scaling cannot touch. Both are None for a skipped step. `extra` holds the output's remaining keys.
    """

    closure_loss: Tensor | None
    loss: Tensor | None = None
    result_collection: ResultCollection | None = None
    hiddens: Any = None
    extra: dict[str, Any] = field(default_factory=dict)
    # The output's entries that have logging options, for a loop that counts them towards the epoch itself.
    logged: Result | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.loss is None and self.closure_loss is not None:
            self.loss = self.closure_loss.detach().clone()

    @classmethod
    def from_training_step_output(
        cls,
        output: Any,
        normalize: float | None = 1,
        *,
        results: ResultCollection | None = None,
        batch_size: int | None = None,
        distributed: str | None = None,
        num_devices: int = 1,
        aliases: Aliases = "add",
        style: OutputStyle = STANDALONE,
        origin: Place | None = None,
        over_epoch: bool = True,
        needs_loss: bool = True,
    ) -> ClosureResult:
        """Adapt a tensor, a dict, a TrainResult, a list of (name, loss) pairs, or None, which skips the step.

        With `normalize=None`, nothing is copied, for a caller that will not change `closure_loss` in place.
        The step's metrics are logged into `results`, or a new collection, under "training_step".
        The last four parameters are the legacy loop's. `style` is its release, and `origin` the function to name
        in warnings. Without `over_epoch` the loop counts the step towards the epoch itself, as it may be one of
        several for a batch. Under manual optimization nothing `needs_loss`.
        """
        if normalize is not None and normalize <= 0:
            raise user_error(ValueError(f"normalize is the number of accumulated batches, and cannot be {normalize}."))
        if results is None:
            results = ResultCollection(training=True)
        if output is None:
            results.show(FX, {"callback": {}, "log": {}, "pbar": {}})
            return cls(None, None, results)

        count = 1 if distributed is None else replicas(distributed, num_devices)
        if not isinstance(output, _READABLE):
            if not isinstance(output, (list, tuple)):
                raise user_error(
                    TypeError(
                        f"training_step returned {type(output).__name__}. Return the loss as a tensor, a dict with "
                        "a `loss` key, a TrainResult, a list of (name, loss) pairs, or None to skip the batch."
                    )
                )
            output = _from_named_losses(output, count, style, origin)
        logged = None
        if not style.reads_logging_keys:
            loss, hiddens, extra = _unread_parts(output, count, needs_loss, origin)
            shown: Metrics = {"callback": {}, "log": {}, "pbar": {}}
        elif isinstance(output, Result):
            logged = output if count == 1 else _averaged(output)
            loss, hiddens, shown, extra = _result_parts(logged, aliases, style, origin)
        else:
            needs_loss = needs_loss or isinstance(output, Tensor) or isinstance(output.get("loss"), Tensor)
            loss, bar, log, callback, hiddens, extra = take_apart(
                output, needs_loss, count, aliases, style.bar_key, origin
            )
            if style.has_self_log and is_plain(output):
                callback = {}
            shown = {"callback": callback, "log": log, "pbar": bar}
        if needs_loss and not isinstance(loss, Tensor):
            raise user_error(
                TypeError(
                    f"The loss from training_step must be a tensor, not {type(loss).__name__}. Leave out .item()."
                )
            )

        results.show(FX, shown)
        if over_epoch and logged is not None:
            results.add_to_epoch(FX, logged, batch_size, style=style)
            results.add_monitors(FX, unlogged_monitors(shown["callback"], logged))
        elif over_epoch:
            results.add_monitors(FX, shown["callback"])
        closure_loss = loss if loss is None or normalize is None else loss / normalize
        hiddens = None if hiddens is None else detached(hiddens)
        same_loss = loss.detach() if normalize is None and loss is not None else None
        return cls(closure_loss, same_loss, results, hiddens, extra, logged)


def is_plain(output: Any) -> bool:
    """True for an output that says nothing about logging: a tensor, or a dict without `log` and `progress_bar`."""
    if isinstance(output, Tensor):
        return True
    return isinstance(output, Mapping) and not (
        isinstance(output, Result) or "log" in output or "progress_bar" in output
    )


def _unread_parts(output: Any, count: int, needs_loss: bool, origin: Place | None) -> tuple[Any, Any, dict[str, Any]]:
    """The loss, the hidden state and the rest, where no key of an output is for logging."""
    if isinstance(output, Tensor):
        return output if count == 1 else reduce_distributed_output(output, count), None, {}
    extra = dict(output)
    loss, hiddens = extra.pop("loss", None), extra.pop("hiddens", None)
    if loss is None and needs_loss:
        raise MisconfigurationException(
            f"training_step returned a dict with no `loss`; its keys are {list(output)}. "
            "Put the tensor to minimise under `loss`, or return None to skip the batch."
        )
    warn_of_unread_keys(extra, origin)
    if not isinstance(loss, Tensor) and not needs_loss:
        loss = None
    return loss if count == 1 else reduce_distributed_output(loss, count), hiddens, detached_items(extra)


def warn_of_unread_keys(output: Mapping[str, Any], origin: Place | None) -> None:
    for key in ("log", "progress_bar"):
        if isinstance(output.get(key), Mapping):
            warn_user(
                f"A returned `{key}` dict is ignored, as it was in the Lightning release that this run imitates. Use "
                "self.log to log its values.",
                place=origin,
            )


def _averaged(result: Result) -> Result:
    result = result._shallow_copy()
    result.dp_reduce()
    return result


def _result_parts(
    result: Result, aliases: Aliases, style: OutputStyle, origin: Place | None
) -> tuple[Any, Any, Metrics, dict[str, Any]]:
    """The loss, the hidden state, the metrics and the rest."""
    if isinstance(result, EvalResult):
        raise MisconfigurationException(
            "training_step returned an EvalResult, which holds no loss. Return TrainResult(minimize=loss) or a dict."
        )
    values = for_reading(result)
    if values.get("minimize") is None:
        raise user_error(
            RuntimeError(f"training_step returned a {type(result).__name__} with no loss. Pass it as `minimize`.")
        )
    loss, meta = values["minimize"], values["meta"]
    if "hiddens" in values:
        warn_deprecated(codes.HIDDENS, "hiddens", origin)
    shown = step_metrics(values, style)
    if aliases is not None and style.callbacks_see != "monitors":
        aliased = {"loss": loss.detach(), "val_loss": detached(result.get("val_loss"))}
        apply_aliases(aliased, aliases)
        for name in MONITORS:
            shown["callback"].setdefault(name, aliased[name])
    extra = {}
    for key in values:
        if key not in meta and key not in _NOT_EXTRA:
            extra[key] = detached(values[key])
    return loss, values.get("hiddens"), shown, extra


def _is_named_loss(item: Any) -> bool:
    is_pair = isinstance(item, (list, tuple)) and len(item) == 2
    return is_pair and isinstance(item[0], str) and isinstance(item[1], (Tensor, Number))


def _from_named_losses(pairs: Any, count: int, style: OutputStyle, origin: Place | None) -> Result:
    if not pairs or not all(map(_is_named_loss, pairs)):
        kinds = ", ".join(type(item).__name__ for item in pairs[:8])
        raise user_error(
            TypeError(
                f"training_step returned a {type(pairs).__name__} of ({kinds}). A sequence must hold (name, loss) "
                "pairs; return anything else beside the loss in a dict: {'loss': loss, ...}."
            )
        )
    warn_deprecated(codes.NAMED_LOSSES, "a list of named losses", origin)
    losses: dict[str, Any] = {}
    for name, loss in pairs:
        if name in ("minimize", "hiddens"):
            raise user_error(
                ValueError(f"`{name}` is a reserved name in the output of training_step. Rename that loss.")
            )
        loss = reduce_distributed_output(loss, count)
        losses[name] = losses[name] + loss if name in losses else loss
    result = Result._of()
    for name, loss in losses.items():
        result._record(name, loss, logging_options({"on_step": True, "prog_bar": True}, (), {}), style)
    result["minimize"] = sum(losses.values())
    return result
