"""`trainer.tuner`: the two searches, and acting on `auto_scale_batch_size` and `auto_lr_find`."""

from __future__ import annotations

from typing import Any

from compat.errors import MisconfigurationException, refusal
from compat.legacy.tuning.batch_size import scale_batch_size
from compat.legacy.tuning.lr_finder import LRFinder, lr_find
from compat.legacy.tuning.settings import find_setting
from compat.legacy.tuning.trial import attach
from compat.legacy.utilities.distributed import rank_zero_info
from compat.releases import active_release
from compat.releases.toolbox import toolbox_of
from compat.rules import notify

__all__ = ["Tuner"]


class Tuner:
    def __init__(self, trainer: Any) -> None:
        self.trainer = trainer
        self.is_running = False  # true during a trial fit

    def lr_find(self, model: Any, *args: Any, **kwargs: Any) -> LRFinder:
        """Sweep the learning rate. Arguments by position are in the order of the active release."""
        names = toolbox_of(active_release()).sweep_parameters
        if len(args) > len(names):
            raise refusal(TypeError(f"lr_find got too many arguments. After the model it takes {', '.join(names)}."))
        return lr_find(self.trainer, model, **dict(zip(names, args, strict=False)), **kwargs)

    def scale_batch_size(self, model: Any, *args: Any, **kwargs: Any) -> int:
        return scale_batch_size(self.trainer, model, *args, **kwargs)

    def tune(
        self, model: Any, train_dataloader: Any = None, val_dataloaders: Any = None, datamodule: Any = None
    ) -> None:
        """Set the batch size and then the learning rate, as far as the Trainer's `auto_*` arguments ask."""
        if self.trainer._active_run is None:  # a fit that tunes has seen to the data
            attach(self.trainer, model, train_dataloader, val_dataloaders, datamodule)
            self._prepare_data()
        if mode := self.trainer.auto_scale_batch_size:
            self.scale_batch_size(model, mode=mode if isinstance(mode, str) else "power")
        if self.trainer.auto_lr_find:
            self._set_learning_rate(model)

    def _prepare_data(self) -> None:
        from compat.legacy.trainer.routine import Routine  # the Trainer imports this module

        with self.trainer._joining_run() as run:
            Routine(run).go(["prepare_data"])

    def _set_learning_rate(self, model: Any) -> None:
        wanted = self.trainer.auto_lr_find
        names = [wanted] if isinstance(wanted, str) else ["lr", "learning_rate"]
        rate = self.lr_find(model).suggestion()
        setting = find_setting(model, names)  # only now, as `setup` may have made it
        if setting is None:
            raise MisconfigurationException(
                f"auto_lr_find sets {' or '.join(f'`{name}`' for name in names)}, which neither the module nor its "
                "hparams has. Add it, or give auto_lr_find the name that the module uses."
            )
        if rate is None:
            notify(f"auto_lr_find found no learning rate, so it stays {setting.value}.")
        else:
            setting.write(rate)
            rank_zero_info(f"The sweep has set the learning rate to {rate}.")
