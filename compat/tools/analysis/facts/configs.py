"""What YAML files say about Lightning's classes."""

from __future__ import annotations

from functools import lru_cache

from compat.tools.analysis import Project, Source, lightning_path
from compat.tools.analysis.yaml_files import Item, Section

_CLASS_KEYS = ("_target_", "target", "class_path", "class_name", "cls", "class", "type")
_ARGUMENT_KEYS = ("params", "init_args", "args", "kwargs")


def yaml_items(project: Project) -> list[Item]:
    return [item for source in project.sources for section in source.sections for item in section.items]


def configured_arguments(project: Project, name: str) -> list[Item]:
    """Those of each mapping that describes the Lightning class `name`."""
    return [item for described, section in _described(project) if described == name for item in section.items]


@lru_cache(maxsize=1)
def _described(project: Project) -> list[tuple[str, Section]]:
    found = []
    for source in project.sources:
        classes: dict[tuple[str, ...], str] = {}  # sections come in the order of the text, so the latest is the parent
        for section in source.sections:
            values = (item.value or "" for item in section.items if item.key in _CLASS_KEYS)
            named = classes[section.keys] = next((value for value in values if "." in value), "")
            keys = section.keys[:-1] if section.keys and section.keys[-1] in _ARGUMENT_KEYS else section.keys
            named = named or classes.get(keys, "")
            if lightning_path(named):
                found.append((named.rpartition(".")[2], section))
            elif not named and _looks_like_trainer(keys, source, project):
                found.append(("Trainer", section))
    return found


def _looks_like_trainer(keys: tuple[str, ...], source: Source, project: Project) -> bool:
    """By its key, or at the top by the file's name or folder. Not beside code that has no Lightning in it."""
    names = keys[-1:] or source.path.parts[-2:]
    is_elsewhere = not project.uses_lightning and not all(each.is_yaml for each in project.sources)
    return not is_elsewhere and any("trainer" in name.lower() for name in names)
