"""Which definition of a hook a class gets, and how its overrides reach one another."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence

from compat.tools.analysis import Class, Function, Project, body_of, lightning_path
from compat.tools.analysis.classes import role_of
from compat.tools.analysis.index import PLAIN_BASES
from compat.tools.analysis.syntax import is_name, is_on_self, last_name, receiver_of, returns_of

_LIGHTNING = "Lightning's own class"


def method_order(cls: Class) -> list[Class]:
    """The project's classes in which Python looks for a hook of `cls`. Those behind Lightning's class never count."""
    order = _linearized(cls, ())
    return [each for each in order[: [*order, _LIGHTNING].index(_LIGHTNING)] if isinstance(each, Class)]


def _linearized(kind: Class | str, below: tuple[Class, ...]) -> list[Class | str]:
    """Python's C3 order."""
    if not isinstance(kind, Class):
        return [_LIGHTNING] if role_of(kind) else []
    lines = [line for base in kind.bases if base not in below and (line := _linearized(base, (*below, kind)))]
    order: list[Class | str] = [kind]
    lines.append([line[0] for line in lines])
    while lines := [line for line in lines if line]:
        free = (line[0] for line in lines if not any(line[0] in other[1:] for other in lines))
        order.append(next(free, lines[0][0]))
        lines = [[each for each in line if each != order[-1]] for line in lines]
    return order


def owner_of(cls: Class, *names: str) -> Class | None:
    """The class whose definition of one of those hooks `cls` gets."""
    return next((each for each in method_order(cls) if not each.methods.keys().isdisjoint(names)), None)


def bases_first(classes: Iterable[Class]) -> list[Class]:
    return sorted(dict.fromkeys(classes), key=lambda cls: len(cls.lineage()))


def with_heirs(cls: Class) -> list[Class]:
    return bases_first([cls, *cls.descendants()])


def definers(cls: Class, name: str) -> list[Class]:
    """`cls`, and each class whose method `name` overrides, or is overridden by, one of these. Bases come first."""
    found = [cls]
    for each in found:  # which grows
        found += [other for other in each.family if name in other.methods and other not in found]
    return bases_first(each for each in found if name in each.methods)


def is_first_definer(cls: Class, name: str) -> bool:
    return not any(name in each.methods for each in method_order(cls)[1:])


def has_unread_base(cls: Class) -> bool:
    """A base in another package may have hooks of its own."""
    return any(lightning_path(base) is None and not base.startswith(PLAIN_BASES) for base in cls.foreign_bases())


def onward_calls(method: Function) -> list[ast.Call]:
    """Those of the method that it overrides: `super().name(...)` and `Base.name(self, ...)`."""
    calls = [call for call in body_of(method).nodes(ast.Call) if last_name(call) == method.name]
    return [call for call in calls if last_name(receiver_of(call)) == "super" or _is_handed_self(call)]


def _is_handed_self(call: ast.Call) -> bool:
    return bool(call.args) and is_name(call.args[0], "self") and last_name(receiver_of(call))[:1].isupper()


def onward_statement(method: Function) -> ast.stmt | None:
    """The statement by which `method` hands on to its base exactly once, whatever path it takes."""
    calls = onward_calls(method)
    statement = next((each for each in method.body if [getattr(each, "value", None)] == calls), None)
    if statement is None or any(each.lineno < statement.lineno for each in returns_of(method)):
        return None
    return statement


def uses_of_method(project: Project, classes: Sequence[Class], name: str) -> tuple[list[ast.Attribute], bool]:
    """Each `.name` that may stand for the method of those classes, and whether all of them surely do."""
    family = {each for cls in classes for each in cls.family}
    is_unique = not any(name in cls.methods for cls in project.classes if cls not in family)
    uses, is_sure = [], True
    for node in project.attributes(name):
        is_inside = project.class_of(node) in family
        if is_on_self(node) or last_name(node.value) == "super":
            uses += [node] * is_inside
            continue
        meaning = project.meaning(node.value)
        kind = meaning if isinstance(meaning, Class) else project.instance_of(node.value)
        if kind in family:
            uses.append(node)
        elif meaning is None:  # inside the module, that would be another object, such as a module that it wraps
            uses.append(node)
            is_sure = is_sure and is_unique and not is_inside
    return uses, is_sure


def unused_member(classes: Iterable[Class], wanted: str) -> str:
    """A name for a new method or attribute of those classes."""
    family = {each for cls in classes for each in cls.family}
    taken = {name for cls in family for name in (*cls.scope.bindings, *cls.own_assignments)}
    return next(name for count in range(1, len(taken) + 2) if (name := wanted + f"_{count}" * (count > 1)) not in taken)
