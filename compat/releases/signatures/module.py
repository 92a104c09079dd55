"""The arguments of the module's methods."""

from __future__ import annotations

from compat.releases.signatures.signature import Signature

_STEP_0_4 = Signature(("epoch", "batch_idx", "optimizer", "optimizer_idx"), {})
_STEP_0_5 = _STEP_0_4.swapped("optimizer_idx", "optimizer_idx second_order_closure")
_STEP_0_8 = _STEP_0_5.swapped("second_order_closure", "second_order_closure on_tpu using_native_amp using_lbfgs")

OPTIMIZER_STEP = {
    "0.4.0": _STEP_0_4,
    "0.5.1": _STEP_0_5,
    "0.8.2": _STEP_0_8,
    "1.0.4": _STEP_0_8.swapped("second_order_closure", "optimizer_closure"),
}
BACKWARD = {
    "0.4.0": Signature(("use_amp", "loss", "optimizer"), {}),
    "0.7.0": Signature(("trainer", "loss", "optimizer", "optimizer_idx"), {}),
    "1.0.0": Signature(("loss", "optimizer", "optimizer_idx"), {}),
}
LOAD_FROM_METRICS = {
    "0.4.0": Signature(("weights_path", "tags_csv", "on_gpu"), {}),
    "0.5.3.3": Signature(("weights_path", "tags_csv", "map_location"), {}),
}
LOAD_FROM_CHECKPOINT = {
    "0.4.0": Signature(("checkpoint_path", "map_location", "tags_csv"), {}),
    "0.7.6": Signature(("checkpoint_path",), {}),  # the rest go to the constructor
    "0.10.0": Signature(("checkpoint_path", "map_location", "hparams_file", "strict"), {}),
}
