"""Removed Trainer arguments, and classes of the old package, in YAML."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from compat.diagnostics import codes
from compat.tools.check.detectors.arguments import CONSTRUCTORS, GONE_VALUES
from compat.tools.check.detectors.names import gone_name, is_gone, is_old_name, name_in_text
from compat.tools.check.findings import Sighting
from compat.tools.check.project import Project
from compat.tools.classes import lightning_path
from compat.tools.sources import Source
from compat.tools.yaml_files import Section

_CLASS_KEYS = ("_target_", "target", "class_path", "class_name", "cls", "class", "type")
_ARGUMENT_KEYS = ("params", "init_args", "args", "kwargs")


def detect(source: Source, project: Project) -> Iterator[Sighting]:
    classes: dict[tuple[str, ...], str] = {}  # sections come in the order of the text, so the latest is the parent
    for section in source.sections:
        named = (
            next((item.value for item in section.items if item.key in _CLASS_KEYS and "." in (item.value or "")), None)
            or ""
        )
        classes[section.keys] = named
        keys = section.keys[:-1] if section.keys and section.keys[-1] in _ARGUMENT_KEYS else section.keys
        named = named or classes.get(keys, "")
        if lightning_path(named):
            yield from _arguments(section, named.rpartition(".")[2])
        elif not named and _looks_like_trainer(keys, source, project):
            yield from _arguments(section, "Trainer")
        for item in section.items:
            if item.value and is_old_name(item.value):
                yield name_in_text(item.value, item, project)
            elif item.value and lightning_path(item.value) and is_gone(item.value):
                yield replace(gone_name(item.value, item), fixable=False)


def _looks_like_trainer(keys: tuple[str, ...], source: Source, project: Project) -> bool:
    """By its key, or at the top by the file's name or folder. Not beside code that has no Lightning in it."""
    names = keys[-1:] or source.path.parts[-2:]
    is_elsewhere = not project.uses_lightning and not all(each.is_yaml for each in project.sources)
    return not is_elsewhere and any("trainer" in name.lower() for name in names)


def _arguments(section: Section, name: str) -> Iterator[Sighting]:
    rule, gone, _ = CONSTRUCTORS.get(name, (codes.TRAINER_ARGUMENT, (), 0))
    for item in section.items:
        if item.key in gone:
            yield Sighting(rule, item, item.key, f"Lightning 2's {name} does not take `{item.key}`", fixable=False)
        elif name == "Trainer" and item.value and item.value in GONE_VALUES.get(item.key, ()):
            message = f"Lightning 2's Trainer does not take `{item.key}: {item.value}`"
            yield Sighting(rule, item, item.key, message, fixable=False)
