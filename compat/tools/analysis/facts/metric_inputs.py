"""What the text shows of the inputs of a classification metric."""

from __future__ import annotations

import ast

from compat.tools.analysis import Project, scope_of
from compat.tools.analysis.syntax import is_on_self, is_set, last_name, literal, receiver_of, same

_LOSSES = ("cross_entropy", "nll_loss", "CrossEntropyLoss", "NLLLoss")
_KEEP_THE_CLASSES = ("argmax", "softmax", "log_softmax", "exp", "detach")


def gets_classes(project: Project, call: ast.Call) -> bool:
    """Each batch that this function or this new object gets is what a cross-entropy gets: one class for each row."""
    feeds = [call] if last_name(call).islower() else feeds_of(project, call)
    return bool(feeds) and all(_goes_with_a_loss(project, each) for each in feeds or ())


def feeds_of(project: Project, construction: ast.Call) -> list[ast.Call] | None:
    """The calls that give a batch to an object which is kept on `self`. None if it may get others."""
    statement = project.parent(construction)
    if not (isinstance(statement, ast.Assign) and len(statement.targets) == 1 and is_on_self(statement.targets[0])):
        return None
    name, feeds = statement.targets[0].attr, []
    for use in project.attributes(name):
        parent = project.parent(use)
        user = project.parent(parent) if isinstance(parent, ast.Attribute) else parent
        if isinstance(user, ast.Call) and (user.func is use or last_name(user) == "update"):
            feeds.append(user)
        elif not (is_set(use) or last_name(user) in ("compute", "reset", "log")):
            return None
    return None if project.calls("getattr") and not feeds else feeds


def _goes_with_a_loss(project: Project, feed: ast.Call) -> bool:
    if len(feed.args) != 2:
        return False
    forms, target = _earlier_forms(project, feed.args[0]), feed.args[1]
    losses = (call for call in scope_of(feed).nodes(ast.Call) if len(call.args) >= 2 and _is_loss(project, call))
    is_bound_once = isinstance(target, ast.Name) and len(scope_of(feed).bindings.get(target.id, ())) == 1
    return is_bound_once and any(
        same(loss.args[1], target) and any(same(loss.args[0], each) for each in forms) for loss in losses
    )


def _is_loss(project: Project, call: ast.Call) -> bool:
    makers = project.values_of(call.func)
    return all(last_name(each) in _LOSSES for each in makers) and not any(map(_ignores_labels, (call, *makers)))


def _ignores_labels(node: ast.expr) -> bool:
    return any(each.arg == "ignore_index" for each in getattr(node, "keywords", ()))


def _earlier_forms(project: Project, preds: ast.expr) -> list[ast.expr]:
    """The names of the scores from which `preds` was made."""
    forms: list[ast.expr] = []
    while True:
        if isinstance(preds, ast.Name):
            if len(scope_of(preds).bindings.get(preds.id, ())) != 1 or any(same(preds, each) for each in forms):
                return forms
            forms.append(preds)
            bound = scope_of(preds).bindings[preds.id][0]
            preds = bound if isinstance(bound, ast.expr) else preds
        elif isinstance(preds, ast.Call) and last_name(preds) in _KEEP_THE_CLASSES:
            operands = preds.args if project.dotted(preds.func) else [receiver_of(preds), *preds.args]
            options = [literal(each) for each in (*operands[1:], *(each.value for each in preds.keywords))]
            if not operands or (last_name(preds) == "argmax" and options not in ([1], [-1])):
                return forms
            preds = operands[0]
        else:
            return forms
