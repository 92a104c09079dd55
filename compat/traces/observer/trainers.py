"""Where each kind of Trainer keeps what a trace needs: ours, Lightning 2's, and those of the real old releases."""

from __future__ import annotations

import dataclasses
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, Protocol

from ...drift.patching import Changes
from .intercept import intercept

_LIBRARIES = ("lightning.", "pytorch_lightning.", "compat.", "_lightning_compat.")
_MONITOR = re.compile(r".*\.callbacks\.(lr_(logger|monitor)|\w+_stats(_monitor)?|gpu_usage_logger|throughput_monitor)")
_COUNT_EPOCHS_FROM_ONE = ("Lightning 0.8.0", "Lightning 0.8.1")  # the real ones, beside which our releases cannot load

SPAWNS_PROCESSES = (
    "the Trainer spawns processes to work in, which cannot be recorded. Use one device: --devices 1 does that, and "
    "under --python the script has to ask for it, without a strategy that spawns."
)


class AnyTrainer(Protocol):
    """All that the Trainers of every release have in common. The rest is looked for under each of its names."""

    optimizers: Any

    @property
    def current_epoch(self) -> int: ...
    @property
    def global_step(self) -> int: ...
    def save_checkpoint(self, filepath: str, /) -> None: ...


def describe(trainer: AnyTrainer) -> str:
    release = vars(trainer).get("_release")
    if release is not None:
        return f"Lightning {release.version} through lightning-compat"
    packages = [kind.__module__.partition(".")[0] for kind in type(trainer).__mro__]
    package = sys.modules["pytorch_lightning" if "pytorch_lightning" in packages else "lightning"]
    return f"Lightning {getattr(package, '__version__', 'of unknown release')}"


def module_of(trainer: AnyTrainer) -> Any:
    module = _first(trainer, "lightning_module", "model")
    return module if hasattr(module, "training_step") else getattr(module, "module", None)


def epoch_of(trainer: AnyTrainer) -> int:
    """From 0, also where the Trainer counts from 1."""
    release = vars(trainer).get("_release")
    first = int(describe(trainer) in _COUNT_EPOCHS_FROM_ONE) if release is None else release.first_epoch
    return max(int(trainer.current_epoch) - first, 0)


def batch_index(trainer: AnyTrainer) -> int:
    loop = getattr(getattr(trainer, "fit_loop", None), "epoch_loop", trainer)
    return int(_first(loop, "batch_idx", "batch_nb"))


def is_sanity_checking(trainer: AnyTrainer) -> bool:
    return bool(_first(trainer, "sanity_checking", "running_sanity_check"))


def process_count(trainer: AnyTrainer) -> int:
    return int(_first(trainer, "world_size") or 1)


def keep_in_process(changes: Changes, trainer: AnyTrainer, refuse: Callable[[str], None]) -> None:
    """Our Trainer's only rank works here instead of being spawned. Any other spawning is refused as it begins."""

    def spawning(spawn: Any, work: Any = None, /, *args: Any, **kwargs: Any) -> Any:
        if str(getattr(work, "__module__", "")).startswith(_LIBRARIES):
            refuse(SPAWNS_PROCESSES)
        return spawn(*([] if work is None else [work]), *args, **kwargs)

    if "_release" not in vars(trainer):
        for name in "spawn", "start_processes":
            intercept(changes, sys.modules["torch.multiprocessing"], name, spawning)
        return
    hardware = _first(trainer, "_hardware")
    plan = hardware.plan
    if plan.spawns and hardware.rank.started_by is None:
        if plan.processes * plan.nodes > 1:
            refuse(SPAWNS_PROCESSES)
        changes.replace(hardware, "plan", dataclasses.replace(plan, spawns=False))


def _loggers(trainer: AnyTrainer) -> Any:
    return _first(trainer, "loggers") or [_first(trainer, "logger")]


def flush_loggers(trainer: AnyTrainer) -> None:
    """Or the rows of a call that was cut short would be written later, into the files that were put back."""
    for logger in _loggers(trainer):
        with suppress(Exception):  # the reason why the call ended matters more
            logger.save()


def remote_log_folders(trainer: AnyTrainer) -> list[str]:
    return _remote(_first(each, "log_dir") for each in _loggers(trainer) if _remote([_first(each, "save_dir")]))


def remote_checkpoint_folders(trainer: AnyTrainer) -> list[str]:
    return _remote(_first(saver, "dirpath") for saver in _savers(trainer))


def _remote(folders: Iterable[Any]) -> list[str]:
    return [each for each in map(str, folders) if "://" in each and not each.startswith("file://")]


def _savers(trainer: AnyTrainer) -> Any:
    return _first(trainer, "checkpoint_callbacks") or [_first(trainer, "checkpoint_callback")]


def scheduler_counts(trainer: AnyTrainer) -> list[int]:
    """How often each scheduler has been stepped."""
    entries = _first(trainer, "lr_scheduler_configs", "lr_schedulers") or ()
    schedulers = [e["scheduler"] if isinstance(e, Mapping) else getattr(e, "scheduler", e) for e in entries]
    return [int(getattr(scheduler, "last_epoch", 0)) for scheduler in schedulers]


def optimizers_in(configured: Any) -> Iterator[Any]:
    if hasattr(configured, "param_groups"):
        yield getattr(configured, "_optimizer", configured)  # from inside Lightning's wrapper
    elif isinstance(configured, (Mapping, list, tuple)):
        for each in configured.values() if isinstance(configured, Mapping) else configured:
            yield from optimizers_in(each)


def _ranking_saver(trainer: AnyTrainer) -> Any:
    savers = _savers(trainer)
    return next((each for each in savers if getattr(each, "monitor", None)), savers[0])


def checkpoint_mode(trainer: AnyTrainer) -> str | None:
    mode = getattr(_ranking_saver(trainer), "mode", None)
    return mode if mode in ("min", "max") else None


def checkpoint_state(trainer: AnyTrainer) -> tuple[Any, tuple[str, float | None] | None, list[str]]:
    """What the checkpoint callback monitors, the path and score of its best file, and the files that it keeps."""
    saver = _ranking_saver(trainer)
    ranked = getattr(saver, "best_k_models", None) or {}
    path, score = getattr(saver, "best_model_path", None), _first(saver, "best_model_score", "best")
    if path is None:  # before 0.8 only the score was kept
        path = next((name for name, value in ranked.items() if value == score), "")
    has_score = score is not None and abs(float(score)) != float("inf") and bool(ranked or float(score))
    best = (str(path), float(score) if has_score else None) if path or has_score else None
    return getattr(saver, "monitor", None), best, [str(name) for name in ranked or filter(None, [path])]


def watch_logging(changes: Changes, trainer: AnyTrainer, report: Callable[[Any], None]) -> None:
    """Report what the Trainer has for its loggers, even if it has none, and what the user hands them directly."""
    depth = 0

    @contextmanager
    def passing_on(row: Any) -> Iterator[None]:
        """Only the first to be handed a row reports it."""
        nonlocal depth
        if not depth and row is not None:
            report(row)
        depth += 1
        try:
            yield
        finally:
            depth -= 1

    def quietly(original: Any, *args: Any, **kwargs: Any) -> Any:
        with passing_on(None):
            return original(*args, **kwargs)

    def logging(original: Any, owner: Any, *args: Any, **kwargs: Any) -> Any:
        with passing_on(args[0] if args else kwargs.get("metrics")):
            return original(owner, *args, **kwargs)

    is_ours = "_release" in vars(trainer)
    sender = type(trainer if is_ours else _first(trainer, "_logger_connector", "logger_connector") or trainer)
    for name in "log_metrics", "_Trainer__log_metrics":
        intercept(changes, sender, name, logging)
    intercept(changes, type(vars(trainer).get("experiment")), "log", logging)  # 0.4 had no loggers
    _observe_our_loop(changes, "on_row", passing_on)
    for kind in {type(logger) for logger in _loggers(trainer)}:
        intercept(changes, kind, "log_metrics", logging)
        intercept(changes, kind, "agg_and_log_metrics", logging)
        intercept(changes, kind, "_finalize_agg_metrics", quietly)  # it passes on rows that were reported already


def is_monitor_logging() -> bool:
    """Whether the row that is being logged comes from a callback of Lightning's, such as the one for learning rates."""
    modules = (str(frame.f_globals.get("__name__")) for frame, _ in traceback.walk_stack(sys._getframe()))
    return any(name.startswith(_LIBRARIES) and _MONITOR.fullmatch(name) for name in modules)


def watch_step_metrics(changes: Changes, trainer: AnyTrainer, report: Callable[[Any], None]) -> None:
    """Report each training step's metrics. Loggers get only every so many, and each release picks other ones."""

    def modern(original: Any, connector: Any) -> Any:
        report(connector.metrics["log"])
        return original(connector)

    def cached(original: Any, connector: Any, *args: Any) -> Any:
        """From 1.1 to 1.3."""
        report(connector.cached_results.get_latest_batch_log_metrics())
        return original(connector, *args)

    def old(original: Any, *args: Any, **kwargs: Any) -> Any:
        answer = original(*args, **kwargs)
        row = answer[2] if isinstance(answer, tuple) and len(answer) > 2 else _first(answer, "batch_log_metrics")
        if row is not None:
            report(row)
        return answer

    _observe_our_loop(changes, "on_batch", report)
    if "_release" in vars(trainer):
        return
    connector = _first(trainer, "_logger_connector", "logger_connector")
    if hasattr(trainer, "fit_loop"):
        intercept(changes, type(connector), "update_train_step_metrics", modern)
    elif hasattr(type(connector), "cached_results"):
        intercept(changes, type(connector), "log_train_step_metrics", cached)
    else:
        intercept(changes, type(_first(trainer, "train_loop") or trainer), "run_training_batch", old)


def _observe_our_loop(changes: Changes, event: str, observer: Callable[[Any], Any]) -> None:
    """The loop is loaded only if it serves the Trainer or an adapted module, and cannot load beside a real release."""
    observers = sys.modules.get("compat.loop.observers")
    if observers is not None:
        changes.replace(observers, event, [*getattr(observers, event), observer])


def watch_global_step(changes: Changes, trainer: AnyTrainer, report: Callable[[], None]) -> None:
    """Report when the run depends on Lightning 2's `global_step`: by `max_steps`, or as the user's code reads it."""
    counter = getattr(type(trainer), "global_step", None)
    if not isinstance(counter, property) or counter.fset is not None:
        return

    def read(this: Any) -> int:
        value, caller = counter.__get__(this), sys._getframe(1)
        if caller.f_code.co_name == "global_step":  # the module's property
            caller = sys._getframe(2)
        if not str(caller.f_globals.get("__name__")).startswith(_LIBRARIES) or 0 < (this.max_steps or 0) <= value:
            report()
        return value

    changes.replace(type(trainer), "global_step", property(read))


def _first(owner: Any, *names: str) -> Any:
    return next((value for value in (getattr(owner, name, None) for name in names) if value is not None), None)
