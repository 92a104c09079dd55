"""The arguments of the module's methods."""

from __future__ import annotations

from compat.releases.signatures.signature import revised

OPTIMIZER_STEP = {
    "0.4.0": revised("epoch batch_idx optimizer optimizer_idx"),
    "0.5.1": revised({"optimizer_idx": "optimizer_idx second_order_closure"}),
    "0.8.2": revised({"second_order_closure": "second_order_closure on_tpu using_native_amp using_lbfgs"}),
    "1.0.4": revised({"second_order_closure": "optimizer_closure"}),
}
BACKWARD = {
    "0.4.0": revised("use_amp loss optimizer"),
    "0.7.0": revised("trainer loss optimizer optimizer_idx"),
    "1.0.0": revised(without="trainer"),
}
LOAD_FROM_METRICS = {
    "0.4.0": revised("weights_path tags_csv on_gpu"),
    "0.5.3.3": revised({"on_gpu": "map_location"}),
}
LOAD_FROM_CHECKPOINT = {
    "0.4.0": revised("checkpoint_path map_location tags_csv"),
    "0.7.6": revised("checkpoint_path"),  # the rest go to the constructor
    "0.10.0": revised("checkpoint_path map_location hparams_file strict"),
}
