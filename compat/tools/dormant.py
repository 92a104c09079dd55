"""Methods that the release never called, and that Lightning 2 would."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from compat.releases import Release
from compat.releases.hook_likeness import CALLED_BY_NAME, NEW_ONLY_HOOKS
from compat.tools.check import modern
from compat.tools.classes import OLD_PACKAGE, Class, Role, lightning_path
from compat.tools.index import Index
from compat.tools.outline import Function, Imported
from compat.tools.sources import Source

_MODERN = {Role.MODULE: modern.HOOKS["LightningModule"], Role.CALLBACK: modern.HOOKS["Callback"]}
_OTHER_HOOKS = ("setup", "teardown", "prepare_data", "optimizer_zero_grad")


def dormant_hooks(sources: Sequence[Source], index: Index, release: Release) -> list[tuple[Class, Function]]:
    """There are none in code that shows a sign of Lightning 2, since a run of such code calls them too."""
    classes = [cls for source in sources for cls in index.classes_in(source) if cls.role in _MODERN]
    lacking = [(cls, method) for cls in classes for method in _hooks_it_lacks(cls, release)]
    if not lacking or any(method.name in NEW_ONLY_HOOKS for _, method in lacking):
        return []
    is_half_migrated = any(_is_new(source, index, release) for source in sources) or (
        not release.plain_outputs_use_self_log and any(_logs(cls, index) for cls in classes)
    )
    return [] if is_half_migrated else lacking


def _hooks_it_lacks(cls: Class, release: Release) -> Iterator[Function]:
    called = release.callback_hooks if cls.role is Role.CALLBACK else release.module_hooks
    for name, method in cls.methods.items():
        is_event = name.startswith("on_") or name in (*_OTHER_HOOKS, *NEW_ONLY_HOOKS)
        if is_event and name in _MODERN[cls.role or Role.MODULE] and name not in (*called, *CALLED_BY_NAME):
            yield method


def _logs(cls: Class, index: Index) -> bool:
    if cls.role is not Role.MODULE or cls.method("log") or "log" in index.own_attributes(cls):
        return False
    calls = (call for method in cls.methods.values() for call in index.scope_of(method).nodes(ast.Call))
    return any(ast.unparse(call.func) in ("self.log", "self.log_dict") for call in calls)


def _is_new(source: Source, index: Index, release: Release) -> bool:
    """It imports Lightning 2, or gives the Trainer an argument that only Lightning 2 has."""
    new_arguments = modern.KEYWORDS["Trainer"].difference(release.signatures["Trainer"].names)
    for scope in index.scopes(source):
        imported = (each for bindings in scope.bindings.values() for each in bindings if isinstance(each, Imported))
        if any(
            lightning_path(each.dotted) is not None and not each.dotted.startswith(OLD_PACKAGE) for each in imported
        ):
            return True
        for call in scope.nodes(ast.Call):
            has_new_argument = any(keyword.arg in new_arguments for keyword in call.keywords)
            if has_new_argument and (lightning_path(index.dotted(call.func, scope)) or "").endswith("Trainer"):
                return True
    return False
