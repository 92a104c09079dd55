"""The order and defaults of parameters, for the public functions in which releases differ."""

from __future__ import annotations

from packaging.version import Version

from compat.releases.signatures import loggers, module, monitors, trainer
from compat.releases.signatures.signature import Signature

__all__ = ["Signature", "signatures_of"]

# Each function's signatures, under the first release that had each, oldest first.
_HISTORIES = {
    "Trainer": trainer.TRAINER,
    "ModelCheckpoint": monitors.MODEL_CHECKPOINT,
    "EarlyStopping": monitors.EARLY_STOPPING,
    "StochasticWeightAveraging": monitors.WEIGHT_AVERAGING,
    "TensorBoardLogger": loggers.TENSORBOARD,
    "optimizer_step": module.OPTIMIZER_STEP,
    "backward": module.BACKWARD,
    "load_from_metrics": module.LOAD_FROM_METRICS,
    "load_from_checkpoint": module.LOAD_FROM_CHECKPOINT,
}


def signatures_of(version: str) -> dict[str, Signature]:
    wanted = Version(version)
    return {
        name: next(history[since] for since in reversed(history) if Version(since) <= wanted)
        for name, history in _HISTORIES.items()
    }
