"""The arguments of `ModelCheckpoint` and `EarlyStopping`."""

from __future__ import annotations

from compat.releases.signatures.signature import Signature, each

_CHECKPOINT_0_4 = Signature((), {"monitor": "val_loss", "verbose": False, "save_best_only": False}).changed(
    "filepath monitor verbose save_best_only save_weights_only mode period prefix", save_top_k=1, save_last=False
)
_CHECKPOINT_0_6 = _CHECKPOINT_0_4.swapped("save_best_only", "save_top_k", save_best_only=None)
_CHECKPOINT_0_8 = _CHECKPOINT_0_6.swapped("save_top_k", "save_last save_top_k")
_CHECKPOINT_0_10 = _CHECKPOINT_0_8.changed(**each(None, "monitor save_last save_top_k"))

_STOPPING_0_4 = Signature((), {"monitor": "val_loss"}).changed("monitor min_delta patience verbose mode", patience=0)
_STOPPING_0_7_1 = _STOPPING_0_4.swapped("mode", "mode strict")
_STOPPING_0_7_5 = _STOPPING_0_7_1.changed(patience=3)


MODEL_CHECKPOINT = {
    "0.4.0": _CHECKPOINT_0_4,
    "0.5.3": _CHECKPOINT_0_4.changed(save_best_only=True),
    "0.6.0": _CHECKPOINT_0_6,
    "0.8.1": _CHECKPOINT_0_8,
    "0.10.0": _CHECKPOINT_0_10,
    "1.0.4": _CHECKPOINT_0_10.swapped("prefix", "prefix dirpath filename"),
}
EARLY_STOPPING = {
    "0.4.0": _STOPPING_0_4,
    "0.7.1": _STOPPING_0_7_1,
    "0.7.5": _STOPPING_0_7_5,
    "0.10.0": _STOPPING_0_7_5.changed(monitor="early_stop_on"),
}
