"""What scripts used to read from a Trainer, or ask of it."""

from typing import Any

import lightning.pytorch as pl


def loader_list(loaders: Any) -> Any:
    """A Trainer's evaluation loaders as a list. Lightning 2 keeps a single loader bare."""
    return loaders if loaders is None or isinstance(loaders, (list, tuple)) else [loaders]


def given_train_loader(trainer: pl.Trainer) -> Any:
    """The training loader that `fit` was given, or else a new one from the data module or the module."""
    return trainer.fit_loop._data_source.dataloader()


def given_val_loader(trainer: pl.Trainer) -> Any:
    """The validation loader that `fit` was given, or else a new one from the data module or the module."""
    return trainer.fit_loop.epoch_loop.val_loop._data_source.dataloader()


def reload_train_loader(trainer: pl.Trainer) -> None:
    """Ask for the training loader now, and train on that from here on."""
    trainer.fit_loop._combined_loader = None
    trainer.fit_loop.setup_data()


class _NextLoader(pl.Callback):
    """Hands the loop a loader that was held back, as the epoch ends."""

    def __init__(self, fetcher: Any) -> None:
        self.fetcher = fetcher

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if self.fetcher is not None:
            trainer.fit_loop._data_fetcher, self.fetcher = self.fetcher, None


def reload_train_loader_for_next_epoch(trainer: pl.Trainer) -> None:
    """Ask for the training loader now, but train the epoch that is starting on the one before."""
    current = trainer.fit_loop._data_fetcher
    reload_train_loader(trainer)
    vars(trainer)["callbacks"].append(_NextLoader(trainer.fit_loop._data_fetcher))
    trainer.fit_loop._data_fetcher = current


def reload_val_loader(trainer: pl.Trainer) -> None:
    """Ask for the validation loader now, and validate on that from here on."""
    trainer.fit_loop.epoch_loop.val_loop._combined_loader = None
    trainer.fit_loop.epoch_loop.val_loop.setup_data()


def plain_precision(trainer: pl.Trainer) -> int | str:
    """16, 32, 64 or "bf16", where `trainer.precision` is now a string such as "16-mixed"."""
    name = trainer.precision.partition("-")[0]
    return int(name) if name.isdigit() else name


def set_epoch(trainer: pl.Trainer, epoch: int) -> None:
    """Have the next fit start at `epoch`. `trainer.current_epoch` can no longer be assigned."""
    progress = trainer.fit_loop.epoch_progress
    progress.reset()
    progress.increment_by(epoch)


def repeat_last_epoch(trainer: pl.Trainer) -> None:
    """Have a Trainer that has fitted before start its next fit at the last epoch that it trained."""
    set_epoch(trainer, max(trainer.current_epoch - 1, 0))


def save_without_waiting(
    trainer: pl.Trainer, filepath: Any, weights_only: bool = False, storage_options: Any = None
) -> None:
    """For code that only one process runs. `trainer.save_checkpoint` now waits for all the others to call it too."""
    checkpoint = trainer._checkpoint_connector.dump_checkpoint(weights_only)
    trainer.strategy.save_checkpoint(checkpoint, filepath, storage_options)
