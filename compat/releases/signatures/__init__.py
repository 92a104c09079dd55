"""The order and defaults of parameters, for the public functions in which releases differ."""

from __future__ import annotations

from compat.releases.signatures import loggers, module, monitors, trainer
from compat.releases.signatures.signature import Signature

__all__ = ["SIGNATURES", "Signature", "arguments_of_any_release"]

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

# The same by version, as a timeline takes it.
SIGNATURES = {
    version: {name: history[version] for name, history in _HISTORIES.items() if version in history}
    for version in set().union(*_HISTORIES.values())
}


def arguments_of_any_release(function: str) -> frozenset[str]:
    return frozenset(name for signature in _HISTORIES[function].values() for name in signature.names)
