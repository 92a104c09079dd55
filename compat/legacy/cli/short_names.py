"""How 1.5 and 1.6 read `--optimizer=Adam --optimizer.lr=0.1`, before jsonargparse could.

All the flags of one key become one flag with a `class_path`. It goes last, so it wins over any config file.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import yaml

from compat.diagnostics import warn_user
from compat.legacy.cli.class_paths import class_path
from compat.releases import active_release


class Choices(NamedTuple):
    classes: Mapping[str, type]
    is_list: bool


_Flags = list[tuple[str, str]]  # what follows the key in a flag's name, and its value


def expand(args: Sequence[str], key: str, choices: Choices) -> list[str]:
    """Anything that is not in one of the old forms is left to jsonargparse."""
    flags, others = _split(args, f"--{key}")
    paths = {name: class_path(kind) for name, kind in choices.classes.items()}
    if (asked := dict(flags).get(".help")) is not None:
        return [*others, f"--{key}.help", paths.get(asked, asked)]
    value = _as_list(flags, paths) if choices.is_list else _as_one(dict(flags), paths)
    if value is None:
        return list(args)
    return [*others, f"--{key}", value] if value else others


def _split(args: Sequence[str], flag: str) -> tuple[_Flags, list[str]]:
    flags, others = [], []
    remaining = list(args)
    while remaining:
        name, has_value, value = (text := remaining.pop(0)).partition("=")
        if f"{name}.".startswith(f"{flag}.") and (has_value or remaining):
            flags.append((name.removeprefix(flag), value if has_value else remaining.pop(0)))
        else:
            others.append(text)
    return flags, others


def _as_one(flags: dict[str, str], paths: Mapping[str, str]) -> str | None:
    name = flags.pop("", "")
    if not flags and (name.startswith("{") or name in ("None", "True", "False")):
        return name
    path = paths.get(name) if name else flags.pop(".class_path", None)
    arguments = {flag.removeprefix(".init_args")[1:]: value for flag, value in flags.items()}
    return json.dumps({"class_path": path, "init_args": arguments}) if path else None


def _as_list(flags: _Flags, paths: Mapping[str, str]) -> str | None:
    written_out = {flag: value for flag, value in flags if "class_path" in value}
    short = [(flag, value) for flag, value in flags if "class_path" not in value]
    if not flags or (short and short[0][0]) or any(value not in paths for flag, value in short if not flag):
        return None
    if short and not short[-1][0]:
        warn_user(
            f"Lightning {active_release().version} dropped a last callback that had no argument on the command line, "
            f"so {short.pop()[1]} is left out of this run too. To use it, follow it with one of its arguments, as "
            "`--trainer.callbacks.NAME=VALUE`."
        )
    entries: list[Any] = []
    for flag, value in short:
        if flag:
            entries[-1]["init_args"][flag.rpartition(".")[2]] = value
        else:
            entries.append({"class_path": paths[value], "init_args": {}})
    for loaded in map(yaml.safe_load, written_out.values()):
        entries += loaded if isinstance(loaded, list) else [loaded]
    return json.dumps(entries) if entries else ""
