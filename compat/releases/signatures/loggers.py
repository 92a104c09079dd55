"""The arguments of the loggers."""

from __future__ import annotations

from compat.releases.signatures.signature import Signature

_BOARD_0_6 = Signature(("save_dir", "name", "version"), {"log_graph": False, "default_hp_metric": False})
_BOARD_0_9 = _BOARD_0_6.swapped("version", "version log_graph", log_graph=True)
_BOARD_0_10 = _BOARD_0_9.swapped("log_graph", "log_graph default_hp_metric", log_graph=False, default_hp_metric=True)

TENSORBOARD = {"0.4.0": _BOARD_0_6, "0.9.0": _BOARD_0_9, "0.10.0": _BOARD_0_10}
