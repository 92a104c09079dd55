"""The arguments of `ModelCheckpoint`, `EarlyStopping` and `StochasticWeightAveraging`."""

from __future__ import annotations

from compat.releases.signatures.signature import Signature, each

_CHECKPOINT_0_4 = Signature((), {"monitor": "val_loss", "verbose": False, "save_best_only": False}).changed(
    "filepath monitor verbose save_best_only save_weights_only mode period prefix", save_top_k=1, save_last=False
)
_CHECKPOINT_0_6 = _CHECKPOINT_0_4.swapped("save_best_only", "save_top_k", save_best_only=None)
_CHECKPOINT_0_8 = _CHECKPOINT_0_6.swapped("save_top_k", "save_last save_top_k")
_CHECKPOINT_0_10 = _CHECKPOINT_0_8.changed(**each(None, "monitor save_last save_top_k"))
_CHECKPOINT_1_0 = _CHECKPOINT_0_10.swapped("prefix", "prefix dirpath filename")
_CHECKPOINT_1_2 = _CHECKPOINT_1_0.without("dirpath filename").swapped("filepath", "dirpath filename")
_CHECKPOINT_1_3 = _CHECKPOINT_1_2.swapped(
    "period prefix", "auto_insert_metric_name every_n_train_steps every_n_val_epochs period", mode="min"
)
_CHECKPOINT_1_4 = _CHECKPOINT_1_3.swapped(
    "every_n_val_epochs period",
    "train_time_interval every_n_epochs save_on_train_epoch_end period every_n_val_epochs",
    save_top_k=1,
)

_STOPPING_0_4 = Signature((), {"monitor": "val_loss"}).changed("monitor min_delta patience verbose mode", patience=0)
_STOPPING_0_7_1 = _STOPPING_0_4.swapped("mode", "mode strict")
_STOPPING_0_7_5 = _STOPPING_0_7_1.changed(patience=3)
_STOPPING_0_10 = _STOPPING_0_7_5.changed(monitor="early_stop_on")
_STOPPING_1_3 = _STOPPING_0_10.swapped(
    "strict", "strict check_finite stopping_threshold divergence_threshold check_on_train_epoch_end", mode="min"
)


MODEL_CHECKPOINT = {
    "0.4.0": _CHECKPOINT_0_4,
    "0.5.3": _CHECKPOINT_0_4.changed(save_best_only=True),
    "0.5.3.3": _CHECKPOINT_0_6,
    "0.8.0": _CHECKPOINT_0_8,
    "0.10.0": _CHECKPOINT_0_10,
    "1.0.4": _CHECKPOINT_1_0,
    "1.2.0": _CHECKPOINT_1_2,
    "1.3.0": _CHECKPOINT_1_3,
    "1.4.0": _CHECKPOINT_1_4,
    "1.5.0": _CHECKPOINT_1_4.without("period"),
    "1.6.0": _CHECKPOINT_1_4.without("period every_n_val_epochs"),
}
EARLY_STOPPING = {
    "0.4.0": _STOPPING_0_4,
    "0.7.0": _STOPPING_0_7_1,
    "0.7.4": _STOPPING_0_7_5,
    "0.10.0": _STOPPING_0_10,
    "1.3.0": _STOPPING_1_3,
    "1.7.0": _STOPPING_1_3.swapped("check_on_train_epoch_end", "check_on_train_epoch_end log_rank_zero_only"),
}

_AVERAGING = Signature((), {}).changed("swa_epoch_start swa_lrs annealing_epochs annealing_strategy avg_fn device")
WEIGHT_AVERAGING = {
    "0.4.0": _AVERAGING,
    "1.7.0": _AVERAGING.swapped("swa_epoch_start swa_lrs", "swa_lrs swa_epoch_start"),
}
