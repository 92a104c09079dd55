"""The order and defaults of parameters, for the public functions in which releases differ."""

from __future__ import annotations

from compat.releases.signatures import callbacks, module, trainer
from compat.releases.signatures.signature import Signature, history

__all__ = ["SIGNATURES", "Signature", "arguments_of_any_release"]

_HISTORIES = {
    "Trainer": history(trainer.TRAINER),
    "ModelCheckpoint": history(callbacks.MODEL_CHECKPOINT),
    "EarlyStopping": history(callbacks.EARLY_STOPPING),
    "StochasticWeightAveraging": history(callbacks.WEIGHT_AVERAGING),
    "TensorBoardLogger": history(callbacks.TENSORBOARD),
    "optimizer_step": history(module.OPTIMIZER_STEP),
    "backward": history(module.BACKWARD),
    "load_from_metrics": history(module.LOAD_FROM_METRICS),
    "load_from_checkpoint": history(module.LOAD_FROM_CHECKPOINT),
}

# For each version, the functions whose signatures it revised.
SIGNATURES = {
    version: {name: history[version] for name, history in _HISTORIES.items() if version in history}
    for version in set().union(*_HISTORIES.values())
}


def arguments_of_any_release(function: str) -> frozenset[str]:
    return frozenset(name for signature in _HISTORIES[function].values() for name in signature.names)
