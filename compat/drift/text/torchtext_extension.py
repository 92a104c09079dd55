"""torchtext without its compiled part, which cannot load beside today's torch. The rest of it runs as it is.

torchtext loads that part while it is being imported, and after it has imported torch. So this patch waits for torch.
"""

from __future__ import annotations

from importlib.machinery import ModuleSpec
from pathlib import PurePath
from types import ModuleType
from typing import Any

from compat.drift.patching import Changes
from compat.drift.text import compiled_part

_MODULE = "torchtext._torchtext"
_LIBRARIES = ("_torchtext", "libtorchtext")
_CLASSES = (compiled_part.Vocab, compiled_part.RegexTokenizer)
_OPERATORS = (compiled_part.load_sp_model, compiled_part.load_sp_model_string, compiled_part.generate_sp_model)


def apply(torch: ModuleType, changes: Changes) -> None:
    load = torch.ops.load_library

    def load_library(path: Any) -> None:
        if PurePath(path).name.partition(".")[0] not in _LIBRARIES:
            load(path)
            return
        for namespace, members in ((torch.classes.torchtext, _CLASSES), (torch.ops.torchtext, _OPERATORS)):
            for member in members:
                setattr(namespace, member.__name__, member)  # for good, since torchtext stays imported

    changes.replace(torch.ops, "load_library", load_library)
    changes.add_finder(_StandIn())


class _StandIn:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name == _MODULE else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update({each.__name__: each for each in _CLASSES}, __getattr__=compiled_part.unserved)
