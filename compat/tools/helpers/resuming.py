"""Resuming a fit as the Trainer's `resume_from_checkpoint` did."""

import copy
import os
from typing import Any

import lightning.pytorch as pl
import torch


class ResumeFrom(pl.Callback):
    """Has the Trainer's `fit` resume from `path`, unless that call names a `ckpt_path` of its own.

    With `once`, a later fit goes on from where the first ended. With `in_tests`, a test runs on the file's weights.
    With `if_exists`, a missing file starts a new run.
    """

    def __init__(self, path: Any, once: bool = False, in_tests: bool = False, if_exists: bool = False) -> None:
        self.path, self.once, self.in_tests, self.if_exists = path, once, in_tests, if_exists

    def _has_file(self) -> bool:
        return bool(self.path) and (not self.if_exists or "://" in str(self.path) or os.path.exists(self.path))

    def setup(self, trainer: pl.Trainer, pl_module: pl.LightningModule, stage: str) -> None:
        if stage == "fit" and self._has_file() and not trainer.strategy.restore_checkpoint_after_setup:
            trainer._checkpoint_connector.resume_start(self.path)

    def on_fit_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if self._has_file() and trainer.strategy.restore_checkpoint_after_setup:
            trainer._checkpoint_connector.resume_start(self.path)

    def on_load_checkpoint(self, trainer: pl.Trainer, pl_module: pl.LightningModule, checkpoint: Any) -> None:
        trainer._checkpoint_connector._ckpt_path = trainer.ckpt_path or self.path

    def on_fit_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if self.once:
            self.path = None

    def on_test_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if self.in_tests and self._has_file():
            checkpoint = trainer.strategy.load_checkpoint(self.path)
            pl_module.on_load_checkpoint(checkpoint)
            trainer.strategy.load_model_state_dict(checkpoint)


def resume_file(trainer: pl.Trainer) -> Any:
    """What `trainer.resume_from_checkpoint` held: the path in the Trainer's `ResumeFrom`, or None."""
    return next((each.path for each in vars(trainer)["callbacks"] if isinstance(each, ResumeFrom)), None)


def set_resume_file(trainer: pl.Trainer, path: Any, **options: bool) -> None:
    """What assigning `trainer.resume_from_checkpoint` did. `options` are those of `ResumeFrom`."""
    others = [each for each in vars(trainer)["callbacks"] if not isinstance(each, ResumeFrom)]
    vars(trainer)["callbacks"] = [ResumeFrom(path, **options), *others]


def _has_ended_epoch(loop: dict[str, Any]) -> bool:
    counts = loop["epoch_progress"]["current"]
    return bool(counts["processed"] == counts["started"])


def _close_epoch(loop: dict[str, Any]) -> None:
    """Change the saved state of a fit's loop to that between two epochs."""
    epochs, batches = loop["epoch_progress"], loop["epoch_loop.batch_progress"]
    for counts in epochs["total"], epochs["current"]:
        counts.update(dict.fromkeys(counts, counts["started"]))
    batches["total"].update(dict.fromkeys(batches["total"], batches["total"]["ready"]))
    batches.update(current=dict.fromkeys(batches["current"], 0), is_last_batch=False)


def _add(amount: int, *counters: dict[str, int]) -> None:
    for counts in counters:
        counts.update({stage: max(count + amount, 0) for stage, count in counts.items()})


def _start_afresh(trainer: pl.Trainer) -> None:
    """With `max_steps`, Lightning would take up an epoch that has no batch left, and count it again."""
    if trainer.fit_loop.epoch_loop.batch_progress.current.ready == 0:
        trainer.fit_loop._restarting = trainer.fit_loop.epoch_loop.restarting = False


class ResumeAtSameBatch(pl.Callback):
    """Has a fit resume as in Lightning 1.6 to 1.9, where an epoch that had ended was not counted a second time.

    With `steps_twice`, the epoch that is taken up steps its schedulers once more as it ends, as it did from 1.8.
    """

    def __init__(self, steps_twice: bool = False) -> None:
        self.steps_twice = steps_twice
        self._extra_step_at: str | None = None

    def on_load_checkpoint(self, trainer: pl.Trainer, pl_module: pl.LightningModule, checkpoint: Any) -> None:
        if trainer.state.fn != "fit" or "loops" not in checkpoint:
            return
        loop = checkpoint["loops"]["fit_loop"]
        batches = loop["epoch_loop.batch_progress"]
        if not _has_ended_epoch(loop):
            self._extra_step_at = "end"
        elif trainer.max_steps != -1 and batches["is_last_batch"]:
            _close_epoch(loop)
            self._extra_step_at = "start"

    def on_train_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        _start_afresh(trainer)
        self._step_again(trainer, "start")

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if trainer.fit_loop.epoch_loop._num_ready_batches_reached():
            self._step_again(trainer, "end")

    def _step_again(self, trainer: pl.Trainer, moment: str) -> None:
        if not self.steps_twice or self._extra_step_at != moment:
            return
        self._extra_step_at = None
        module: Any = trainer.lightning_module
        epoch = trainer.current_epoch - (moment == "start")
        if any(base.__name__.startswith("OptimizerLoop") for base in type(module).__mro__):
            module.step_schedulers("epoch", epoch, on_plateau=False)
            return
        for config in trainer.lr_scheduler_configs:
            is_plateau = isinstance(config.scheduler, torch.optim.lr_scheduler.ReduceLROnPlateau)
            if config.interval == "epoch" and (epoch + 1) % config.frequency == 0 and not is_plateau:
                module.lr_scheduler_step(config.scheduler, None)


class ResumeAtNextEpoch(pl.Callback):
    """Writes checkpoints from which a fit goes on with the first batch of the next epoch, as before Lightning 1.6.

    `lagging` names the schedulers that used to step only after a checkpoint was saved, so that a resumed fit lost
    that step: those of each "epoch", and those of each "step" or only of a step "within" an epoch that a validation
    followed. With `plateau_first`, ReduceLROnPlateau had seen the epoch's score by then. With `repeats_epoch`, the
    fit goes on with the saved epoch and the saved step themselves, as before Lightning 0.7.

    A file that is saved after the fit counts one step more than was taken, as it used to. With `repeats_cut_epoch`,
    such a file of a fit that reached `max_steps` leads back into that fit's last epoch.
    """

    def __init__(
        self,
        lagging: tuple[str, ...] = (),
        plateau_first: bool = False,
        repeats_epoch: bool = False,
        repeats_cut_epoch: bool = False,
    ) -> None:
        self.lagging, self.plateau_first = lagging, plateau_first
        self.repeats_epoch, self.repeats_cut_epoch = repeats_epoch, repeats_cut_epoch
        self._is_fit_over = False
        self._before_batch: list[tuple[dict[str, Any], list[dict[str, Any]]]] = []
        self._has_validated = False
        self._scores: dict[int, float] = {}

    def on_train_batch_start(self, trainer: pl.Trainer, *_: Any, **__: Any) -> None:
        self._has_validated = self._is_fit_over = False
        self._before_batch = [
            (copy.copy(each.scheduler.state_dict()), [dict(group) for group in each.scheduler.optimizer.param_groups])
            for each in trainer.lr_scheduler_configs
            if self.lagging or self.plateau_first
        ]

    def on_validation_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        self._has_validated = True

    def on_fit_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        self._before_batch, self._is_fit_over = [], True

    def on_save_checkpoint(self, trainer: pl.Trainer, pl_module: pl.LightningModule, checkpoint: Any) -> None:
        loop = checkpoint["loops"]["fit_loop"]
        loop["epoch_loop.state_dict"]["_batches_that_stepped"] += not _has_ended_epoch(loop)
        _close_epoch(loop)
        is_cut = self._is_fit_over and 0 < trainer.max_steps <= trainer.global_step
        if self.repeats_epoch or (self.repeats_cut_epoch and is_cut):
            _add(-1, *loop["epoch_progress"].values())
        steps = self._is_fit_over - self.repeats_epoch
        automatic = loop["epoch_loop.automatic_optimization.optim_progress"]["optimizer"]["step"]["total"]
        _add(steps, automatic, loop["epoch_loop.batch_progress"]["total"])
        counts_batches = any(base.__name__.startswith("OptimizerLoop") for base in type(pl_module).__mro__)
        manual = loop["epoch_loop.manual_optimization.optim_step_progress"]["total"]
        _add(steps * (1 if counts_batches else len(trainer.optimizers)), manual)
        loop["epoch_loop.state_dict"]["_batches_that_stepped"] += self._is_fit_over
        if "lr_schedulers" in checkpoint:
            self._rewind_schedulers(trainer, checkpoint)

    def _rewind_schedulers(self, trainer: pl.Trainer, checkpoint: Any) -> None:
        configs, ends_epoch = trainer.lr_scheduler_configs, trainer.fit_loop.epoch_loop._num_ready_batches_reached()
        steps_lag = self._has_validated and ("step" in self.lagging or ("within" in self.lagging and not ends_epoch))
        lags = {"step": steps_lag, "epoch": "epoch" in self.lagging}
        for place, (config, (state, groups)) in enumerate(zip(configs, self._before_batch, strict=False)):
            optimizer: Any = config.scheduler.optimizer
            if lags[config.interval]:
                checkpoint["lr_schedulers"][place] = state
                saved = checkpoint["optimizer_states"][trainer.optimizers.index(optimizer)]["param_groups"]
                others = [x for x in configs if x.scheduler.optimizer is optimizer and x.interval == "step"]
                ahead = [] if steps_lag else [x.scheduler for x in others]  # these have taken their step
                for number, (group, earlier) in enumerate(zip(saved, groups, strict=False)):
                    group["lr"] = ahead[-1].get_last_lr()[number] if ahead else earlier["lr"]
                    group.update({key: earlier[key] for key in ("momentum", "betas") if key in group and not ahead})
            elif self.plateau_first and config.reduce_on_plateau and config.interval == "epoch" and ends_epoch:
                is_pending = config.scheduler.last_epoch == state["last_epoch"]
                if is_pending and self._has_validated and config.monitor in trainer.callback_metrics:
                    checkpoint.setdefault("plateau_scores", {})[place] = float(trainer.callback_metrics[config.monitor])

    def on_load_checkpoint(self, trainer: pl.Trainer, pl_module: pl.LightningModule, checkpoint: Any) -> None:
        self._scores = checkpoint.get("plateau_scores", {}) if trainer.state.fn == "fit" else {}

    def on_train_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        _start_afresh(trainer)
        while self._scores:
            place, score = self._scores.popitem()
            plateau: Any = trainer.lr_scheduler_configs[place].scheduler
            plateau.step(score)


class ResumeMonitors(pl.Callback):
    """Has a resumed fit's checkpoint and early stop remember only what they did before Lightning 1.6.

    A checkpoint ranks the resumed fit's own epochs, so the best of those is the best. With `keeps_ranking`, it goes
    on with the earlier ranking, even in another folder. An early stop goes on from its "saved" state, from that of
    the check "before", or "afresh".
    """

    def __init__(self, keeps_ranking: bool = False, stopping: str = "saved") -> None:
        self.keeps_ranking, self.stopping = keeps_ranking, stopping
        self._before_check: dict[str, Any] = {}

    def on_validation_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if self.stopping == "before":
            self._before_check = {each.state_key: each.state_dict() for each in trainer.early_stopping_callbacks}

    def on_train_batch_start(self, trainer: pl.Trainer, *_: Any, **__: Any) -> None:
        self._before_check = {}

    def on_fit_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        self._before_check = {}

    def on_save_checkpoint(self, trainer: pl.Trainer, pl_module: pl.LightningModule, checkpoint: Any) -> None:
        checkpoint.get("callbacks", {}).update(self._before_check)

    def on_load_checkpoint(self, trainer: pl.Trainer, pl_module: pl.LightningModule, checkpoint: Any) -> None:
        states = checkpoint.get("callbacks", {}) if trainer.state.fn == "fit" else {}
        for saver in trainer.checkpoint_callbacks:
            if isinstance(saver, pl.callbacks.ModelCheckpoint) and (state := states.get(saver.state_key)):
                state["dirpath"] = saver.dirpath  # in another folder, Lightning would forget the best score
                for name in () if self.keeps_ranking else ("best_k_models", "kth_best_model_path", "kth_value"):
                    state.pop(name, None)
        for stopper in trainer.early_stopping_callbacks if self.stopping == "afresh" else ():
            if state := states.get(stopper.state_key):
                state.update(stopper.state_dict(), patience=state["patience"])


def resuming_callbacks(trainer: pl.Trainer) -> list[pl.Callback]:
    """Those that do what was the Trainer's own work, and so have to stay when its list is replaced."""
    names = ("ResumeFrom", "ResumeAt", "ResumeMonitors")
    return [each for each in vars(trainer)["callbacks"] if type(each).__name__.startswith(names)]
