"""What YAML files say about Lightning's classes."""

from __future__ import annotations

import ast
from functools import lru_cache

from compat.tools.analysis import NEW_PACKAGE, Project, Source, lightning_path
from compat.tools.analysis.facts.flags import key_of
from compat.tools.analysis.facts.spreads import CLI_CLASS, DEVICE_TRANSLATOR, TRAINER_CLASS, TRANSLATOR, all_entries
from compat.tools.analysis.syntax import arguments_of, last_name, text_of, words_in
from compat.tools.analysis.yaml_files import Item, Section

_CLASS_KEYS = ("_target_", "target", "class_path", "class_name", "cls", "class", "type")
_ARGUMENT_KEYS = ("params", "init_args", "args", "kwargs")


def yaml_items(project: Project) -> list[Item]:
    return [item for source in project.sources for section in source.sections for item in section.items]


def configured_arguments(project: Project, name: str) -> list[Item]:
    """Those of each mapping that describes the Lightning class `name`."""
    sections = [section for described, section in _described(project) if described == name]
    if name == "Trainer" and sections and not _reaches_trainer_as_it_is(project):
        return []
    return [item for section in sections for item in section.items]


def trainer_targets(project: Project) -> list[tuple[Item, Section]]:
    """The keys such as `_target_` that name Lightning's Trainer, each with its mapping."""
    sections = [section for described, section in _described(project) if described == "Trainer"]
    return [(item, each) for each in sections for item in each.items if _names_trainer(item)]


def _names_trainer(item: Item) -> bool:
    return item.key in _CLASS_KEYS and (lightning_path(item.value or "") or "").endswith("Trainer")


def hydra_trainers(project: Project) -> list[ast.Call]:
    """The calls of Hydra's `instantiate` that build Lightning's own Trainer, whichever configuration is chosen."""
    calls = [
        call
        for call in project.calls("instantiate", "call")
        if project.dotted(call.func).startswith("hydra.") and call.args and "_target_" not in arguments_of(call)
    ]
    if not calls:
        return []
    groups = {_group_of(section, item.source) for item, section in trainer_targets(project)}
    if any((lightning_path(text_of(node) or "") or "").endswith("Trainer") for node in project.nodes(ast.Constant)):
        groups.add("trainer")  # as in a structured configuration
    for source in project.sources:
        for section in source.sections:
            if any(_builds_another_thing(item) for item in section.items):
                groups.discard(_group_of(section, source))

    def builds_trainer(call: ast.Call) -> bool:
        holder, config = project.parent(call), project.value_of(call.args[0])
        is_declared = isinstance(holder, ast.AnnAssign) and project.lightning_name(holder.annotation) == "Trainer"
        names = {key_of(config) or last_name(config), *map(last_name, getattr(holder, "targets", ()))}
        return bool(groups) and (is_declared or not groups.isdisjoint(names))

    return [call for call in calls if builds_trainer(call)]


def has_parameters_of_old_hydra(project: Project) -> bool:
    """A Trainer's arguments are below `params`, which today's Hydra would pass on as one argument."""
    is_hydras = any(project.dotted(call.func).startswith("hydra.") for call in project.calls("instantiate", "call"))
    return is_hydras and any(item.key == "params" for _, section in trainer_targets(project) for item in section.items)


def _builds_another_thing(item: Item) -> bool:
    is_partial = item.key == "_partial_" and (item.value or "").lower() == "true"
    is_of_old_hydra = item.key in ("params", "target", "cls", "class")  # today's would pass these on as arguments
    return is_partial or is_of_old_hydra or (item.key == "_target_" and not _names_trainer(item))


def _group_of(section: Section, source: Source) -> str:
    """The key under which a program finds that mapping. For a whole file, Hydra takes the folder's name."""
    if section.keys:
        return section.keys[-1]
    return "trainer" if "trainer" in source.path.stem.lower() else source.path.parent.name


def _reaches_trainer_as_it_is(project: Project) -> bool:
    """After the switch, it may have been read entry by entry, or be translated by the helper that `migrate` adds."""
    if not any(name.startswith(NEW_PACKAGE) for name in project.imports):
        return True
    calls = project.lightning_calls("Trainer")
    spread = [each.value for call in calls for each in call.keywords if each.arg is None]
    untranslated = [
        each
        for each in spread
        if not any(word.startswith((TRANSLATOR, DEVICE_TRANSLATOR)) for word in words_in(each))
        and all_entries(project, each) is None
    ]
    is_built_elsewhere = bool(trainer_targets(project)) and not any(TRANSLATOR in words_in(each) for each in spread)
    has_class = any(name in source.text for source in project.sources for name in (CLI_CLASS, TRAINER_CLASS))
    return bool(untranslated or is_built_elsewhere or project.lightning_calls("LightningCLI")) or not (
        calls or has_class
    )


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
