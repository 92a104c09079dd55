"""OmegaConf's configurations, from what its versions 1.4 to 2.3 pickled.

Only the values and flags are read. Today's OmegaConf builds a new configuration from them; without
it they become an AttributeDict.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from compat.checkpoints.errors import NeedsTrust
from compat.checkpoints.lightning_names import attribute_dict
from compat.checkpoints.stand_ins import Call
from compat.diagnostics import warn_user

CONTAINERS = ("omegaconf.dictconfig.DictConfig", "omegaconf.listconfig.ListConfig")
MAX_VALUES = 1_000_000

_KEPT_FLAGS = ("struct", "readonly")
_REFERENCE = re.compile(r"\$\{([\w.\-]+)\}")


def is_installed() -> bool:
    return find_spec("omegaconf") is not None


def can_unpickle(names: set[str]) -> bool:
    """Whether OmegaConf itself reads a file with these names. It reads its own pickles from 2.0 on."""
    return is_installed() and "omegaconf.nodes.UntypedNode" not in names  # only OmegaConf 1.4 used it


def container_class(name: str) -> type:
    module, _, last = name.rpartition(".")
    if is_installed():
        return getattr(import_module(module), last)
    return attribute_dict() if last == "DictConfig" else list


class Configurations:
    """Builds the configurations of one file. `rebuild` makes any value that is not OmegaConf's."""

    def __init__(self, rebuild: Callable[[Any], Any]) -> None:
        self._rebuild = rebuild
        self._roots: dict[Call, Any] = {}
        self._values_left = MAX_VALUES

    def build(self, node: Call) -> Any:
        # A part, such as `cfg.model`, is pickled with the whole, which its interpolations refer to.
        parent = _field(node, "parent")
        if isinstance(parent, Call):
            for key, child in _children(parent):
                if child is node:
                    return self.build(parent)[key]
        if node not in self._roots:
            self._roots[node] = self._build_root(node)
        return self._roots[node]

    def _build_root(self, root: Call) -> Any:
        plain = self._plain(root)
        if not is_installed():
            warn_user(
                "This checkpoint holds an OmegaConf configuration, but omegaconf is not installed. The configuration "
                "is read as an AttributeDict, in which interpolations other than ${a.b} stay as text. "
                "Install omegaconf to get a DictConfig."
            )
            return self._resolved(plain, plain)
        from omegaconf import OmegaConf

        config = OmegaConf.create(plain, flags={"allow_objects": True})
        metadata = _field(root, "metadata")
        flags = _field(metadata if isinstance(metadata, Call) else root, "flags") or {}
        for flag in _KEPT_FLAGS:
            if flags.get(flag) is not None:
                getattr(OmegaConf, f"set_{flag}")(config, bool(flags[flag]))
        return config

    def _plain(self, node: Any) -> Any:
        self._count()
        if isinstance(node, str):
            return node.replace("${env:", "${oc.env:")  # OmegaConf 2.1 renamed this resolver
        if not (isinstance(node, Call) and node.name.startswith("omegaconf.")):
            return self._rebuild(node)
        content = _field(node, "content" if node.name.endswith(("Config", "UnionNode")) else "val")
        if isinstance(content, dict):
            return {self._rebuild(key): self._plain(child) for key, child in content.items()}
        if isinstance(content, list):
            return [self._plain(child) for child in content]
        return self._plain(content)

    def _resolved(self, value: Any, root: Any) -> Any:
        """`value` with its `${a.b}` filled in. What only OmegaConf can work out stays as text."""
        self._count()
        if isinstance(value, dict):
            return attribute_dict()({key: self._resolved(child, root) for key, child in value.items()})
        if isinstance(value, list):
            return [self._resolved(child, root) for child in value]
        if not isinstance(value, str):
            return value
        try:
            if whole := _REFERENCE.fullmatch(value):
                return self._resolved(_select(root, whole[1]), root)
            return _REFERENCE.sub(lambda part: self._text(_select(root, part[1]), root), value)
        except (LookupError, TypeError):
            return value

    def _text(self, value: Any, root: Any) -> str:
        text = str(self._resolved(value, root))
        self._count(len(text) // 100)
        return text

    def _count(self, values: int = 1) -> None:
        self._values_left -= values
        if self._values_left < 0:
            raise NeedsTrust(f"holds a configuration of more than {MAX_VALUES:,} values, the limit of the safe reader")


def _field(node: Call, name: str) -> Any:
    """OmegaConf 2.0 put an underscore before the names that 1.4 used."""
    return node.state.get(f"_{name}", node.state.get(name))


def _children(node: Call) -> list[tuple[Any, Any]]:
    content = _field(node, "content")
    if isinstance(content, dict):
        return list(content.items())
    return list(enumerate(content)) if isinstance(content, list) else []


def _select(root: Any, path: str) -> Any:
    for key in path.split("."):
        root = root[int(key) if isinstance(root, list) and key.isdigit() else key]
    return root
