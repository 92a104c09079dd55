"""`torchdata.datapipes` for a torchdata that has dropped them: the ones that came from torch are still in torch."""

from __future__ import annotations

from functools import partial
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from compat.drift.patching import Changes


def apply(torchdata: ModuleType, changes: Changes) -> None:
    if hasattr(torchdata, "datapipes") or find_spec("torchdata.datapipes") is not None:
        return
    data = import_module("torch.utils.data")
    shared = {"functional_datapipe": data.functional_datapipe, "DataChunk": data.DataChunk}
    changes.add_module("torchdata.datapipes", __path__=[], **shared)
    for kind, base in (("iter", data.IterDataPipe), ("map", data.MapDataPipe)):
        own = import_module(f"torch.utils.data.datapipes.{kind}")
        pipes = {name: getattr(own, name) for name in own.__all__} | {base.__name__: base}
        changes.add_module(f"torchdata.datapipes.{kind}", __getattr__=partial(_missing, kind), **pipes)


def _missing(kind: str, name: str) -> Any:
    """An ImportError, because `from ... import` would put its own words in place of an AttributeError's."""
    raise (AttributeError if name.startswith("_") or name.islower() else ImportError)(
        f"Today's torchdata has no datapipes.{kind}.{name}. Run `lightning-compat setup`, which installs an older "
        "torchdata that still has datapipes."
    )
