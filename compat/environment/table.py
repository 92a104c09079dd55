"""The table of what was asked for, what was chosen, and why."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from compat.environment import catalogue
from compat.environment.needs import Library, is_todays
from compat.environment.plan import Plan

_HEADINGS = ("library", "asked for", "chosen", "why")
_WIDEST = 36  # the width of any column but the last
NONE = "none"
_OWN = "from your own environment"


def rows_of(plan: Plan, release: str, torch: str, has_wheel: Callable[[str], bool]) -> list[list[str]]:
    """One row for each library that the project names, with those that are missing last."""
    needs, host, stand_ins = plan.needs, plan.host, plan.stand_ins
    asked = {name: each.asked or str(each.specifier) or "any" for name, each in needs.libraries.items()}
    asked |= {entry.name or str(entry.location): str(entry.location) for entry in needs.located}
    rows = []
    for name in {*asked, *plan.borrowed, *plan.missing, *plan.for_torch, "numpy"}:
        if name in plan.missing:
            chosen, why = str(plan.versions.get(name, NONE)), f"NOT READY: {plan.missing[name]}"
        elif name in catalogue.SERVED:
            chosen, why = "" if name == "test-tube" else release, "imitated by lightning-compat"
        elif name in host.todays:
            imitated = f"imitating {torch}" if name == "torch" else "with its old behaviour restored"
            chosen, why = host.installed[name].version, f"{_OWN}, {imitated}" if is_todays(name) else _OWN
        elif name in plan.borrowed:
            chosen, why = host.installed[name].version, f"{_OWN}: {plan.borrowed[name]}"
        elif name in plan.for_torch:
            chosen = str(plan.for_torch[name])
            why = "used without its compiled part" if name == "torchtext" else "the version that matches your torch"
        elif name in plan.forgone:
            chosen, why = NONE, f"the project runs without it: {plan.forgone[name]}"
        elif name in plan.unused:
            chosen, why = NONE, "no code imports it, and its URL is followed only with --trust-project"
        elif name in stand_ins:
            other, _, chosen = stand_ins[name].partition("==")
            why = f"installed as {other}, which provides the same module"
        elif name in plan.versions:
            chosen, why = str(plan.versions[name]), _why(needs.libraries.get(name, Library(name)), plan, has_wheel)
            if name in plan.exceeded:
                why += f", although it asks for something older than {' and '.join(plan.exceeded[name])}"
        else:
            chosen, why = "as asked", "from its URL, since you trust the project"
        place = needs.imports.places.get(name.replace("-", "_"))
        rows.append([name, asked.get(name, f"imported in {place}" if place else "indirectly"), chosen, why])
    rows.sort(key=lambda row: (row[0] in plan.missing, row[0].lower()))
    return [list(map(masked, row)) for row in rows]


def masked(text: str) -> str:
    """Without the passwords and tokens in its URLs."""
    return re.sub(r"(?<=://)[^/\s]+(?=@)|(?<=[?&])\w+=[^\s&#]+", "***", text)


def formatted(rows: Sequence[Sequence[str]]) -> str:
    cells = [
        ["".join(char if char.isprintable() else " " for char in cell) for cell in row] for row in (_HEADINGS, *rows)
    ]
    cells = [[row[0], *map(_shortened, row[1:-1]), row[-1]] for row in cells]
    widths = [max(len(row[column]) for row in cells) for column in range(len(_HEADINGS))]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def _shortened(cell: str) -> str:
    """A path or a URL keeps its last part."""
    cell = cell if len(cell) <= _WIDEST else re.sub(r"\S+/(?=[^/])", ".../", cell)
    return cell if len(cell) <= _WIDEST else f"{cell[: _WIDEST - 3]}..."


def _why(library: Library, plan: Plan, has_wheel: Callable[[str], bool]) -> str:
    name = library.name
    chosen, then = plan.versions[name], plan.past.versions.get(name)
    if library.stands_for_url:
        return "from the package index, because its URL is followed only with --trust-project"
    if name in plan.reasons:
        return plan.reasons[name]
    if chosen == library.exact:
        return "the pin" if library.file in ("", "requirements.txt") else f"the pin in {library.file}"
    if then is None:
        return "needed by torch or Lightning"
    if chosen == then:
        return "the lock" if plan.lock else f"the newest allowed version on {plan.past.day}"
    start = "the pin" if then == library.exact else f"{then} ({'the lock' if plan.lock else f'as of {plan.past.day}'})"
    if refuser := plan.host.refuser_of(name, then):
        return f"{start} is too old for {refuser}"
    if not has_wheel(f"{name}=={then}") and name not in plan.solution.sources:
        return f"{start} has no wheel for this Python"
    return f"{start} conflicts with the other libraries that install on this Python"
