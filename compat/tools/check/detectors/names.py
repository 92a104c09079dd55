"""Lightning's modules and names that have moved or gone."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import cache

from compat.diagnostics import codes
from compat.releases import names as old_names
from compat.tools.check import guide, modern
from compat.tools.check.findings import Node, Sighting
from compat.tools.check.project import Project
from compat.tools.check.uses import missing
from compat.tools.classes import NEW_PACKAGE, OLD_PACKAGE, lightning_path
from compat.tools.sources import Source
from compat.tools.yaml_files import Item

_OWN_RULES = {
    "TrainResult": codes.TRAIN_RESULT,
    "Result": codes.TRAIN_RESULT,
    "EvalResult": codes.EVAL_RESULT,
    "data_loader": codes.DATA_LOADER,
    "TestTubeLogger": codes.TEST_TUBE,
}
_OWN_ENDS = tuple(f".{name}" for name in _OWN_RULES)
_QUOTED_NAME = re.compile(rf"""["']{OLD_PACKAGE}\.""")


def detect(source: Source, project: Project) -> Iterator[Sighting]:
    index = project.index
    for scope in index.scopes(source):
        uses = project.uses(scope)
        yield from (gone_name(use.dotted, use.node) for use in missing(uses, scope, is_gone))
        old = {use.node for use in uses if not use.root and use.dotted.partition(".")[0] == OLD_PACKAGE}
        statements: list[ast.Import | ast.ImportFrom] = [*scope.nodes(ast.Import), *scope.nodes(ast.ImportFrom)]
        for statement in statements:
            if not old.isdisjoint(statement.names):
                yield Sighting(codes.OLD_PACKAGE, statement, OLD_PACKAGE, only_if_old=True)
        # These need rewriting where they are used, and not only where they are imported.
        applied = [(call.func, called) for call, called in project.calls(scope)]
        for function in scope.nodes(ast.FunctionDef):
            applied += [(each, index.meaning(each, scope)) for each in function.decorator_list]
        for node, dotted in applied:
            if isinstance(dotted, str) and dotted.endswith(_OWN_ENDS) and is_gone(dotted):
                yield gone_name(dotted, node)
    for text in ast.walk(source.tree) if _QUOTED_NAME.search(source.text) else ():
        if isinstance(text, ast.Constant) and isinstance(text.value, str) and is_old_name(text.value):
            yield name_in_text(text.value, text, project)


def is_old_name(text: str) -> bool:
    """It spells a class or a function of the old package, as configurations do to have it imported."""
    top, *parts = text.split(".")
    if top != OLD_PACKAGE or not all(part.isidentifier() for part in parts):
        return False
    place = next((n for n in range(len(parts)) if old_names.span_of(".".join(parts[: n + 1])) is None), None)
    return place is not None and old_names.span_of(".".join(parts[:place]), parts[place]) is not None


def name_in_text(dotted: str, node: Node | Item, project: Project) -> Sighting:
    """Lightning 2 installs a second copy of itself under the old name, whose classes do not mix with the first's."""
    if is_gone(dotted):
        return gone_name(dotted, node)
    return Sighting(codes.OLD_PACKAGE, node, dotted, only_if_old=not project.has_switched)


@cache
def is_gone(dotted: str) -> bool:
    path = lightning_path(dotted)
    return modern.is_gone(path) if path else dotted.partition(".")[0] == "test_tube"


def gone_name(dotted: str, node: Node | Item) -> Sighting:
    parts = (lightning_path(dotted) or dotted).split(".")
    if own := next((part for part in parts if part in _OWN_RULES), None):
        return Sighting(_OWN_RULES[own], node, "@data_loader" if own == "data_loader" else own)
    if "test_tube" in parts or "test_tube_logger" in parts:
        return Sighting(codes.TEST_TUBE, node, dotted)
    if parts[0] == "metrics":
        return Sighting(codes.OLD_METRICS, node, dotted)
    rule, listed = codes.REMOVED_IMPORT, guide.remedies(codes.REMOVED_IMPORT.code)
    for part in reversed(parts):
        if part in listed:
            return Sighting(rule, node, dotted, remedy=listed[part])
        if part in modern.HOMES:
            home = ".".join(filter(None, [NEW_PACKAGE, modern.HOMES[part], part]))
            return Sighting(rule, node, dotted, remedy=f"`{home}`")
    return Sighting(rule, node, dotted, remedy="code of your own: it was a detail of Lightning's", fixable=False)
