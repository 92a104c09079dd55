"""What detectors ask about the code as a whole."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from compat.releases import Release
from compat.tools.check.syntax import last_name, text_of
from compat.tools.check.uses import Use, uses_in
from compat.tools.classes import OLD_PACKAGE, Class, Role, lightning_path, role_of
from compat.tools.dormant import dormant_hooks
from compat.tools.index import Index, Instance, Meaning
from compat.tools.outline import Function, Imported, Scope, parameters
from compat.tools.sources import Source

# What Lightning's own objects hold, and what a callback's hooks are given.
_HELD = {
    "trainer": "Trainer",
    "lightning_module": "LightningModule",
    "logger": "loggers.Logger",
    "checkpoint_callback": "callbacks.ModelCheckpoint",
    "early_stop_callback": "callbacks.EarlyStopping",
}
_GIVEN_TO_CALLBACKS = {1: "Trainer", 2: "LightningModule"}
_USUAL_NAMES = {"trainer": "Trainer", "pl_module": "LightningModule"}
_MOST_HOLDERS = 5
_SEVERAL_PROCESSES = re.compile(r"ddp|DDP|\b(?:gpus|devices|num_processes|num_nodes) ?[=:] ?(?:-1|[2-9]|\[\d+, ?\d)")

Kind = Class | str  # a class of the project's, or the dotted name of another


def role(kind: object) -> Role | None:
    return kind.role if isinstance(kind, Class) else role_of(kind) if isinstance(kind, str) else None


def base_name(kind: Kind) -> str:
    """The name of the Lightning class that `kind` is, or derives from."""
    return (kind.lightning_base if isinstance(kind, Class) else kind).rpartition(".")[2]


def looks_distributed(sources: Sequence[Source]) -> bool:
    return any(_SEVERAL_PROCESSES.search(source.text) for source in sources)


def looks_like_configured_trainer(name: str, scope: Scope) -> bool:
    """`trainer = instantiate(config.trainer)`."""
    holder = scope.holder_of(name) if name == "trainer" else None
    calls = [each for each in holder.bindings[name] if isinstance(each, ast.Call) and each.args] if holder else []
    return any(name in (last_name(call.args[0]), text_of(getattr(call.args[0], "slice", None))) for call in calls)


class Project:
    def __init__(self, sources: Sequence[Source], release: Release | None, index: Index, *, is_guess: bool) -> None:
        self.sources = sources
        self.release = release
        self.sure_release = None if is_guess else release  # only this one may excuse a construct
        self.index = index
        self._imports: dict[Source, set[str]] = {}
        self._uses: dict[Scope, list[Use]] = {}
        self._calls: dict[Scope, list[tuple[ast.Call, Meaning]]] = {}
        self._families: dict[Class, list[Class]] = {}

    def uses(self, scope: Scope) -> list[Use]:
        if scope not in self._uses:
            self._uses[scope] = uses_in(scope, self.index)
        return self._uses[scope]

    def calls(self, scope: Scope) -> list[tuple[ast.Call, Meaning]]:
        """Each with what it calls."""
        if scope not in self._calls:
            self._calls[scope] = [(call, self.index.meaning(call.func, scope)) for call in scope.nodes(ast.Call)]
        return self._calls[scope]

    def imports(self, source: Source) -> set[str]:
        """As they are written."""
        if source not in self._imports:
            scopes = self.index.scopes(source)
            bound = (binding for scope in scopes for bindings in scope.bindings.values() for binding in bindings)
            every = [*bound, *(star for scope in scopes for star in scope.starred)]
            self._imports[source] = {each.dotted for each in every if isinstance(each, Imported) and not each.level}
        return self._imports[source]

    def imports_lightning(self, source: Source) -> bool:
        return any(name == "lightning" or lightning_path(name) is not None for name in self.imports(source))

    @cached_property
    def uses_lightning(self) -> bool:
        return any(map(self.imports_lightning, self.sources))

    @cached_property
    def has_switched(self) -> bool:
        """It imports Lightning by the new name alone."""
        tops = {name.partition(".")[0] for source in self.sources for name in self.imports(source)}
        return self.uses_lightning and OLD_PACKAGE not in tops

    @cached_property
    def dormant_hooks(self) -> set[Function]:
        if self.sure_release is None or self.has_switched:
            return set()
        return {method for _, method in dormant_hooks(self.sources, self.index, self.sure_release)}

    @cached_property
    def looks_distributed(self) -> bool:
        return looks_distributed(self.sources)

    @cached_property
    def monitors(self) -> dict[str | None, set[Source]]:
        """Each name that is given as a `monitor`, with the files in which it is."""
        found: dict[str | None, set[Source]] = {}
        for source in self.sources:
            names = [item.value for section in source.sections for item in section.items if item.key == "monitor"]
            for scope in self.index.scopes(source) if "monitor" in source.text else ():
                names += [text_of(each.value) for each in scope.nodes(ast.keyword) if each.arg == "monitor"]
                for node in scope.nodes(ast.Dict):
                    pairs = zip(node.keys, node.values, strict=True)
                    names += [text_of(value) for key, value in pairs if text_of(key) == "monitor"]
            for name in names:
                found.setdefault(name, set()).add(source)
        return found

    def family(self, cls: Class) -> list[Class]:
        if cls not in self._families:
            self._families[cls] = cls.family()
        return self._families[cls]

    def method_scopes(self, cls: Class) -> Iterator[Scope]:
        """Of every method that can run on an instance of `cls`."""
        return (self.index.scope_of(method) for each in self.family(cls) for method in each.methods.values())

    def declares(self, kind: Kind, name: str) -> bool:
        """Whether a class of the project's has `name` in its body, with more than an annotation."""
        return isinstance(kind, Class) and any(any(each.scope.bindings.get(name, ())) for each in self.family(kind))

    def assigns(self, kind: Kind, name: str) -> bool:
        return isinstance(kind, Class) and any(name in self.index.own_attributes(each) for each in self.family(kind))

    def class_of(self, node: ast.expr, scope: Scope, depth: int = 0) -> Kind | None:
        """The class of the value of `node`, if it plays a part in Lightning."""
        meaning = self.index.meaning(node, scope)
        if meaning is not None:
            return meaning.of if isinstance(meaning, Instance) and role(meaning.of) else None
        name = None
        if isinstance(node, ast.Name):
            name = "Trainer" if looks_like_configured_trainer(node.id, scope) and self.uses_lightning else None
            name = name or self._looks_like_parameter_of(node.id, scope)
        elif isinstance(node, ast.Attribute) and node.attr in _HELD and depth < _MOST_HOLDERS:
            holder = self.class_of(node.value, scope, depth + 1)
            name = _HELD[node.attr] if holder and not self.assigns(holder, node.attr) else None
        return None if name is None else f"{OLD_PACKAGE}.{name}"

    def _looks_like_parameter_of(self, name: str, scope: Scope) -> str | None:
        holder = scope.holder_of(name)
        if holder is None or not isinstance(holder.node, Function) or not isinstance(holder.bindings[name][0], ast.arg):
            return None
        cls, names = self.index.class_around(holder), [each.arg for each in parameters(holder.node)]
        is_hook = cls is not None and cls.role is Role.CALLBACK and holder.node.name.startswith("on_")
        if is_hook and name in names and "logs" not in names:  # up to 0.6, callbacks were given `epoch, logs`
            return _GIVEN_TO_CALLBACKS.get(names.index(name))
        has_other_trainer = any(
            each.endswith("Trainer") and lightning_path(each) is None for each in self.imports(scope.source)
        )
        if (cls is not None and cls.role) or (self.imports_lightning(scope.source) and not has_other_trainer):
            return _USUAL_NAMES.get(name)
        return None
