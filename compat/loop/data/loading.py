"""Asking the module for its loaders, and counting the batches to take from them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, Literal, cast

from torch.utils.data import DataLoader

from compat.diagnostics import warn_difference, warn_user
from compat.errors import MisconfigurationException, user_error
from compat.loop.context import RunContext
from compat.loop.data.combined import CombinedLoader, each_loader, length_of
from compat.loop.data.loader_copies import copied, for_prediction, unshuffled
from compat.loop.hooks.dispatch import defines
from compat.loop.hooks.names import Hook
from compat.loop.state import LoopState

Split = Literal["val", "test", "predict"]
ROLES = {"train": "training", "val": "validation", "test": "test", "predict": "prediction"}


def loader_method(run: RunContext, split: str) -> str | None:
    """The name under which the module offers the loader of `split`."""
    names = [f"{split}_dataloader"]
    if split == "train":
        names.insert(0 if run.release.data_loader_decorator == "property" else 1, "tng_dataloader")
    return next((name for name in names if defines(run.module, name)), None)


def has_loader(run: RunContext, split: str) -> bool:
    return split in run.trainer._loader_sources or loader_method(run, split) is not None


def request(run: RunContext, split: str) -> Any:
    run.hooks[cast(Hook, f"on_{split}_dataloader")]()
    with run.runtime.building_loaders():
        if split in run.trainer._loader_sources:
            return run.trainer._loader_sources[split]()
        name = loader_method(run, split)
        source = None if name is None else getattr(run.module, name)
        return source() if callable(source) else source  # in 0.4 it is a property


def is_stale(run: RunContext, split: str) -> bool:
    """Whether the current epoch asks for its loaders of `split` again."""
    trainer, rule = run.trainer, run.release.reloads_in
    period = trainer.reload_dataloaders_every_n_epochs or int(trainer.reload_dataloaders_every_epoch)
    if period and rule == "elapsed":
        return trainer.current_epoch - trainer._loaded_in_epoch.get(split, -math.inf) >= period
    if period and split == "train" and run.release.loads_training_up_front:
        loaded_for = 0 if run.release.resumed_epoch_reloads else trainer._loaded_in_epoch.get(split)
        if trainer.current_epoch == loaded_for:
            return False
    return bool(period) and (rule == "each" or trainer.current_epoch % period == 0)


def set_epoch(run: RunContext, loader: Any) -> None:
    for name in ("sampler", "batch_sampler") if run.release.sets_every_sampler_epoch else ("sampler",):
        with suppress(AttributeError):
            getattr(loader, name).set_epoch(run.trainer.current_epoch)


def _shared_out(run: RunContext, loader: Any, *, training: bool) -> Any:
    if isinstance(loader, CombinedLoader):
        shared = CombinedLoader(each_loader(loader.loaders, partial(_shared_out, run, training=training)), loader.mode)
        shared._cycles_for_ever = run.release.cycled_streams_end == "never"
        return shared
    return run.runtime.share_out(loader, training=training)


def warn_of_spent_loaders(run: RunContext, loader: Any) -> None:
    """Warn, as an epoch starts, if the release would have got no more batches from its combined loaders."""
    is_spent = isinstance(loader, CombinedLoader) and loader._has_read_a_stream
    if is_spent and run.release.cycled_streams_end == "for_good":
        warn_difference(
            f"One of the training loaders has no length. Once Lightning {run.release.version} had read the loaders to "
            "their end, later epochs got no more batches unless the loaders were reloaded. In this run each epoch "
            "gets its batches, so the numbers differ."
        )


def load_everything(run: RunContext) -> None:
    """The start of a run up to 0.6, which may ask several times for a loader. The last answer counts."""
    requests = run.release.opening_requests
    for index, split in enumerate(requests):
        if split in requests[index + 1 :]:
            request(run, split)
        elif split != "train":
            load_evaluation(run, "val" if split == "val" else "test")
        elif loader_method(run, "train") is not None:
            load_training(run)


def load_training(run: RunContext) -> None:
    trainer, release = run.trainer, run.release
    loader = request(run, "train")
    if loader is None:
        raise MisconfigurationException("train_dataloader returned None. Return a DataLoader, or pass one to fit.")
    if trainer.overfit_batches > 0 and release.overfit_copies_unshuffled_loader:
        loader = unshuffled(run, loader, "trains on the training")
    if release.combines_training_loaders and not isinstance(loader, CombinedLoader):
        loader = CombinedLoader(loader, trainer.multiple_trainloader_mode)
    trainer.train_dataloader = loader = _shared_out(run, loader, training=True)
    trainer._loaded_in_epoch["train"] = trainer.current_epoch
    length = _length(run, loader, "train")
    limit = _heeded(run, trainer.limit_train_batches, length, "limit_train_batches")
    batches = _limited(length, limit, "limit_train_batches")
    if release.training_limit_may_exceed_loader and isinstance(limit, int) and limit > length:
        batches = limit
        warn_user(
            f"limit_train_batches is {limit}, and the loader has only {length} batches. Lightning {release.version} "
            "counts val_check_interval against the limit, as does this run, so validation may never come. Lower "
            f"limit_train_batches to {length}."
        )
    if length and limit > 0 and not batches and release.refuses_empty_training_share:
        raise _share_leaves_none("limit_train_batches", limit, length)
    trainer.num_training_batches = batches

    interval = trainer.val_check_interval
    if trainer.fast_dev_run and not release.fast_dev_run_only_sets_limits:
        trainer.val_check_batch = 1
        if release.fast_dev_run_shortens_training:
            trainer.num_training_batches = 1
    elif trainer.fast_dev_run and batches == 1 and (isinstance(interval, int) or interval != 1):
        trainer.val_check_batch = 1  # where the release refused a longer interval
    elif isinstance(interval, int) and release.validation_interval_may_be_count:
        is_per_epoch = trainer.check_val_every_n_epoch is not None
        if interval > batches and release.refuses_long_validation_interval and is_per_epoch:
            raise user_error(
                ValueError(
                    f"val_check_interval is {interval}, but an epoch has only {batches} training batches. "
                    "Lower it, or validate less often with check_val_every_n_epoch."
                )
            )
        trainer.val_check_batch = interval
    elif length < math.inf:
        trainer.val_check_batch = max(1, int(batches * interval))
    elif interval == 1.0:
        trainer.val_check_batch = math.inf
    else:
        raise MisconfigurationException(
            f"val_check_interval is the fraction {interval}, but the training loader has no length. Give a count of "
            "batches, or 1.0."
        )


def load_evaluation(run: RunContext, split: Split) -> None:
    trainer, release = run.trainer, run.release
    has_step = split == "predict" or defines(run.module, f"{ROLES[split]}_step")
    sources = ("train", split if release.overfit_needs_own_loader else "train") if _overfits(run) else (split,)
    if not (all(has_loader(run, each) for each in sources) and (has_step or release.opening_requests)):
        return
    argument = f"limit_{split}_batches"
    if release.zero_limit_skips_request and getattr(trainer, argument) == 0:
        return
    loaders = [each for each in _evaluation_loaders(run, split) if each is not None]
    if split == "predict":
        loaders = [for_prediction(run, each) for each in loaders]
    loaders = [_shared_out(run, each, training=False) for each in loaders]

    limit = getattr(trainer, argument) if release.evaluation_takes_share else 1.0
    lengths = [_length(run, loader, split) for loader in loaders]
    counts: Any
    if release.evaluation_share_is_pooled:
        counts = max(release.least_evaluation_batches, _limited(sum(lengths), limit, argument)) if loaders else 0
    else:
        # Any other count was refused for a loader without a length, so none but 1 went unheeded.
        counts = [_limited(n, _heeded(run, limit, n, argument) if limit == 1 else limit, argument) for n in lengths]
        length = next((length for length, count in zip(lengths, counts, strict=True) if length and not count), None)
        if length and limit > 0 and release.refuses_empty_evaluation_share and not trainer.fast_dev_run:
            raise _share_leaves_none(argument, limit, length)
    if trainer.fast_dev_run and not release.fast_dev_run_only_sets_limits:
        counts = 1 if release.evaluation_share_is_pooled else [1] * len(loaders)
    setattr(trainer, f"{split}_dataloaders", loaders)
    setattr(trainer, f"num_{split}_batches", counts)
    if not trainer.running_sanity_check or release.loads_validation_up_front != "if_due" or is_validation_epoch(run):
        trainer._loaded_in_epoch[split] = trainer.current_epoch
    if release.evaluation_rows_count == "each_loader":
        trainer._evaluation_rows = {key: rows for key, rows in trainer._evaluation_rows.items() if key[0] != split}


def prepare_evaluation(run: RunContext, split: Split) -> list[float]:
    """Ask for the loaders of `split` where the release did. Returns the most batches to take from each."""
    release = run.release
    if split == "test" and release.test_asks_for_validation_loader:
        request(run, "val")
    if split == "test" and release.test_asks_for_loader_twice:
        request(run, "test")
    if (
        getattr(run.trainer, f"{split}_dataloaders") is None
        or release.loader_requests == "up_front"
        or (release.reloads_before_evaluation and is_stale(run, split))
        or (split != "val" and not release.keeps_test_loaders)
    ):
        load_evaluation(run, split)
    if getattr(run.trainer, f"{split}_dataloaders") is None:  # The numbers of batches may be an earlier call's.
        return []
    return evaluation_limits(run.trainer, split)


def evaluates(run: RunContext, limits: list[float]) -> bool:
    """Whether an evaluation goes ahead with these numbers of batches."""
    return sum(limits) > 0 or (bool(limits) and run.release.evaluates_without_batches)


def is_validation_epoch(run: RunContext) -> bool:
    period = run.trainer.check_val_every_n_epoch
    return period is None or (run.trainer.current_epoch + 1 - run.release.first_epoch) % period == 0


def _overfits(run: RunContext) -> bool:
    return run.trainer.overfit_batches > 0 and run.release.overfit_validates_on_training_data


def _evaluation_loaders(run: RunContext, split: Split) -> list[Any]:
    if run.trainer.overfit_batches > 0 and run.release.overfit_unshuffles_own_loaders:
        return [unshuffled(run, loader, f"uses the {ROLES[split]}") for loader in _listed(request(run, split))]
    if not _overfits(run):
        return _listed(request(run, split))
    makes_copies = run.release.overfit_copies_unshuffled_loader
    count = len(_listed(request(run, split))) if makes_copies else 1
    loaders = _listed(request(run, "train"))
    if makes_copies:
        loaders = [copied(run, loader) for _ in range(count) for loader in loaders]
    if split == "predict":  # which stayed shuffled [v1_evaluation_loaders]
        warn_user(
            f"With overfit_batches, Lightning {run.release.version} predicts on the training loader, and so does this "
            "run. To predict on your own data, use a Trainer without overfit_batches."
        )
        return loaders
    return [unshuffled(run, loader, "evaluates on the training") for loader in loaders]


def _listed(given: Any) -> list[Any]:
    is_several = isinstance(given, list) or (isinstance(given, tuple) and all(isinstance(x, DataLoader) for x in given))
    return list(given) if is_several else [given]


def evaluation_limits(trainer: LoopState, split: Split) -> list[float]:
    """The most batches to take from each loader."""
    counts = getattr(trainer, f"num_{split}_batches")
    return counts if isinstance(counts, list) else [counts] * len(getattr(trainer, f"{split}_dataloaders") or ())


def _length(run: RunContext, loader: Any, split: str) -> float:
    length = length_of(loader)
    if length == 0:
        problem = f"The {ROLES[split]} loader has no batches. Check its data set, batch_size and drop_last."
        if not run.release.allows_empty_loaders:
            raise user_error(ValueError(problem))
        warn_user(problem)
    return length


def _heeded(run: RunContext, limit: float, length: float, argument: str) -> float:
    """`limit`, or the whole loader where the release ignored it."""
    is_count = isinstance(limit, int) and limit > 0
    is_ignored_share = isinstance(limit, float) and 0 < limit < 1 and run.release.training_stream_ignores_share
    if length < math.inf or not (is_ignored_share or (is_count and not run.release.limits_loaders_without_length)):
        return limit
    if not run.trainer.fast_dev_run:
        warn_user(
            f"Lightning {run.release.version} ignores {argument}={limit} for a loader without a length, and runs to "
            "that loader's end. To cut it short, give the data set a __len__."
        )
    return 1.0


def _share_leaves_none(argument: str, limit: float, length: float) -> MisconfigurationException:
    return MisconfigurationException(
        f"{argument} is {limit}, and that fraction of {length} batches is less than one batch. Use at least "
        f"{1 / length}, or a whole count of batches."
    )


def _limited(length: float, limit: float, argument: str) -> float:
    if isinstance(limit, int) or limit == 0:
        return min(length, int(limit))
    if length < math.inf:
        return int(length * limit)
    if limit != 1.0:
        raise MisconfigurationException(
            f"{argument} is the fraction {limit}, but its loader has no length. Give a count of batches, 0.0 or 1.0."
        )
    return length


def flagged_batches(loader: Iterable[Any], ahead: bool) -> Iterator[tuple[Any, bool]]:
    """Each batch, and whether it is known to be the last. Knowing that means fetching one `ahead`."""
    batches = iter(loader)
    if not ahead:
        for batch in batches:
            yield batch, False
        return
    for current in batches:
        for following in batches:
            yield current, False
            current = following
        yield current, True
        return
