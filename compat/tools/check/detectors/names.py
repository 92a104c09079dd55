"""Lightning's modules and names that have moved or gone."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.rules import table
from compat.tools.check import guide, modern
from compat.tools.check.findings import Node, Sighting
from compat.tools.check.project import Project
from compat.tools.check.uses import imports_in, missing_names
from compat.tools.classes import NEW_PACKAGE, OLD_PACKAGE, lightning_path
from compat.tools.sources import Source
from compat.tools.yaml_files import Item

_OWN_RULES = {
    "TrainResult": table.TRAIN_RESULT,
    "Result": table.TRAIN_RESULT,
    "EvalResult": table.EVAL_RESULT,
    "data_loader": table.DATA_LOADER,
    "TestTubeLogger": table.TEST_TUBE,
}


def detect(source: Source, project: Project) -> Iterator[Sighting]:
    index = project.index
    for use in missing_names(source, index, is_gone):
        yield gone_name(use.dotted, use.node)
    for scope in index.scopes(source):
        old = [use.node for use in imports_in(scope, index) if use.dotted.partition(".")[0] == OLD_PACKAGE]
        for statement in (*scope.nodes(ast.Import), *scope.nodes(ast.ImportFrom)) if old else ():
            if any(alias in old for alias in statement.names):
                yield Sighting(table.OLD_PACKAGE, statement, OLD_PACKAGE, only_if_old=True)
        # These need rewriting where they are used, and not only where they are imported.
        decorators = [each for function in scope.nodes(ast.FunctionDef) for each in function.decorator_list]
        for node in (*decorators, *(call.func for call in scope.nodes(ast.Call))):
            dotted = index.dotted(node, scope) if isinstance(node, ast.Name | ast.Attribute) else ""
            if dotted.rpartition(".")[2] in _OWN_RULES and is_gone(dotted):
                yield gone_name(dotted, node)


def is_gone(dotted: str) -> bool:
    path = lightning_path(dotted)
    return modern.is_gone(path) if path else dotted.partition(".")[0] == "test_tube"


def gone_name(dotted: str, node: Node | Item) -> Sighting:
    parts = (lightning_path(dotted) or dotted).split(".")
    if own := next((part for part in parts if part in _OWN_RULES), None):
        return Sighting(_OWN_RULES[own], node, "@data_loader" if own == "data_loader" else own)
    if "test_tube" in parts or "test_tube_logger" in parts:
        return Sighting(table.TEST_TUBE, node, dotted)
    if parts[0] == "metrics":
        return Sighting(table.OLD_METRICS, node, dotted)
    rule, listed = table.REMOVED_IMPORT, guide.remedies(table.REMOVED_IMPORT.code)
    for part in reversed(parts):
        if part in listed:
            return Sighting(rule, node, dotted, remedy=listed[part])
        if part in modern.HOMES:
            home = ".".join(filter(None, [NEW_PACKAGE, modern.HOMES[part], part]))
            return Sighting(rule, node, dotted, remedy=f"`{home}`")
    return Sighting(rule, node, dotted, remedy="code of your own: it was a detail of Lightning's", fixable=False)
