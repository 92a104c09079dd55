"""The arguments of the callbacks and the default logger."""

from __future__ import annotations

from compat.releases.signatures.signature import each, revised

MODEL_CHECKPOINT = {
    "0.4.0": revised(
        "filepath monitor verbose save_best_only save_weights_only mode period prefix",
        monitor="val_loss",
        save_top_k=1,
        **each(False, "verbose save_best_only save_last"),
    ),
    "0.5.3": revised(save_best_only=True),
    "0.5.3.3": revised({"save_best_only": "save_top_k"}, save_best_only=None),
    "0.8.0": revised({"save_top_k": "save_last save_top_k"}),
    "0.10.0": revised(**each(None, "monitor save_last save_top_k")),
    "1.0.4": revised({"prefix": "prefix dirpath filename"}),
    "1.2.0": revised({"prefix dirpath filename": "prefix", "filepath": "dirpath filename"}),
    "1.3.0": revised(
        {"period prefix": "auto_insert_metric_name every_n_train_steps every_n_val_epochs period"}, mode="min"
    ),
    "1.4.0": revised(
        {
            "every_n_val_epochs": "train_time_interval every_n_epochs save_on_train_epoch_end",
            "period": "period every_n_val_epochs",
        },
        save_top_k=1,
    ),
    "1.5.0": revised(without="period"),
    "1.6.0": revised(without="every_n_val_epochs"),
}
EARLY_STOPPING = {
    "0.4.0": revised("monitor min_delta patience verbose mode", monitor="val_loss", patience=0),
    "0.7.0": revised({"mode": "mode strict"}),
    "0.7.4": revised(patience=3),
    "0.10.0": revised(monitor="early_stop_on"),
    "1.3.0": revised(
        {"strict": "strict check_finite stopping_threshold divergence_threshold check_on_train_epoch_end"}, mode="min"
    ),
    "1.7.0": revised({"check_on_train_epoch_end": "check_on_train_epoch_end log_rank_zero_only"}),
}
WEIGHT_AVERAGING = {
    "0.4.0": revised("swa_epoch_start swa_lrs annealing_epochs annealing_strategy avg_fn device"),
    "1.7.0": revised({"swa_epoch_start swa_lrs": "swa_lrs swa_epoch_start"}),
}
TENSORBOARD = {
    "0.4.0": revised("save_dir name version", log_graph=False, default_hp_metric=False),
    "0.9.0": revised({"version": "version log_graph"}, log_graph=True),
    "0.10.0": revised({"log_graph": "log_graph default_hp_metric"}, log_graph=False, default_hp_metric=True),
}
