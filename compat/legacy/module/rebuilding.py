"""`load_from_checkpoint`: calling a module's constructor with the hyperparameters that were saved."""

from __future__ import annotations

import inspect
import os
from argparse import Namespace
from collections.abc import Mapping
from inspect import Parameter
from typing import Any

from compat.checkpoints.loading import load_checkpoint
from compat.diagnostics import warn_difference, warn_user
from compat.errors import user_error
from compat.io.paths import is_url
from compat.legacy import hparams_files
from compat.legacy.module.hparams import AS_KEYWORDS, is_config
from compat.legacy.utilities.parsing import AttributeDict
from compat.releases import Release

_SAVED_UNDER = ("hparams", "module_arguments", "hyper_parameters")  # oldest first
Call = tuple[tuple[Any, ...], dict[str, Any]]


def rebuild(
    cls: Any,
    release: Release,
    arguments: tuple[Any, ...],
    /,
    checkpoint_path: Any,
    map_location: Any = None,
    hparams_file: Any = None,
    tags_csv: Any = None,
    hparam_overrides: Mapping[str, Any] | None = None,
    strict: bool = True,
    **keywords: Any,
) -> Any:
    checkpoint = load_checkpoint(checkpoint_path, "cpu" if map_location is None else map_location)
    saved = _saved_hparams(checkpoint, tags_csv or hparams_file, release)
    if hparam_overrides:
        hparams_files.update_hparams(saved, dict(hparam_overrides))
    return rebuild_from(cls, release, checkpoint, arguments, keywords, strict=strict, saved=saved)


def rebuild_from(
    cls: Any,
    release: Release,
    checkpoint: dict[str, Any],
    arguments: tuple[Any, ...],
    keywords: dict[str, Any],
    *,
    strict: bool,
    saved: dict[str, Any] | None = None,
) -> Any:
    """`saved` takes the place of the checkpoint's hyperparameters."""
    saved = _saved_hparams(checkpoint, None, release) if saved is None else saved
    constructor = _Constructor(cls)
    if release.hparams_passed_as == "first_argument":
        holder = saved if str(checkpoint.get("hparams_type")).lower() == "dict" else Namespace(**saved)
        arguments, keywords = _as_first_argument(constructor, saved, holder, (arguments, keywords), release)
    else:
        holder = _holder(saved | keywords, checkpoint)
        arguments, keywords = _by_saved_name(constructor, checkpoint, saved, holder, (arguments, keywords), release)
    if constructor.first_required is not None and not arguments and constructor.first_required not in keywords:
        if not saved:
            warn_user(
                f"The checkpoint holds no hyperparameters, so `{constructor.first_required}` is empty. Pass it "
                f"yourself: load_from_checkpoint(path, {constructor.first_required}=...)."
            )
        arguments = (holder,)
    module = cls(*arguments, **keywords)
    load_weights(module, checkpoint, release, strict=strict)
    return module


def rebuild_datamodule(
    cls: Any, release: Release, checkpoint_path: Any, hparams_file: Any, keywords: dict[str, Any]
) -> Any:
    checkpoint = load_checkpoint(checkpoint_path, "cpu")
    own = {name: checkpoint.get(f"datamodule_{name}") for name in ("hyper_parameters", "hparams_name")}
    saved = _saved_hparams(own, hparams_file, release)
    holder = _holder(saved | keywords, own)
    arguments, keywords = _by_saved_name(_Constructor(cls), own, saved, holder, ((), keywords), release)
    datamodule = cls(*arguments, **keywords)
    if cls.__qualname__ in checkpoint:
        datamodule.load_state_dict(checkpoint[cls.__qualname__])
    return datamodule


def load_weights(module: Any, checkpoint: dict[str, Any], release: Release, *, strict: bool = True) -> None:
    if release.load_hook_precedes_weights:
        module.on_load_checkpoint(checkpoint)
    outcome = module.load_state_dict(weights_of(checkpoint), strict=strict)
    if release.missing_weights_are_reported and getattr(outcome, "missing_keys", None):
        warn_user(
            f"The checkpoint has no weights for {', '.join(outcome.missing_keys)}, which keep their initial values."
        )
    if not release.load_hook_precedes_weights:
        module.on_load_checkpoint(checkpoint)


def weights_of(checkpoint: Mapping[str, Any]) -> Any:
    if "state_dict" not in checkpoint:
        raise user_error(
            KeyError("The file has no `state_dict`, so no Trainer wrote it. Load bare weights with load_state_dict.")
        )
    return checkpoint["state_dict"]


class _Constructor:
    def __init__(self, cls: Any) -> None:
        parameters = list(inspect.signature(cls.__init__).parameters.values())[1:]
        named = [each for each in parameters if each.kind not in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)]
        positional = [each for each in parameters if each.kind not in (Parameter.KEYWORD_ONLY, Parameter.VAR_KEYWORD)]
        self.names = [each.name for each in named]
        self.is_open = any(each.kind is Parameter.VAR_KEYWORD for each in parameters)
        self.first = positional[0].name if positional else None
        is_required = self.first in self.names and positional[0].default is Parameter.empty
        self.first_required = self.first if is_required else None

    def accepted(self, keywords: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in keywords.items() if self.is_open or name in self.names}


def _saved_hparams(checkpoint: dict[str, Any], file: Any, release: Release) -> dict[str, Any]:
    if file is not None:
        is_old = release.hparams_passed_as == "first_argument"
        added = {"on_gpu": False} if release.hparams_file_adds_on_gpu else {}
        checkpoint[_SAVED_UNDER[0 if is_old else -1]] = {**_read(os.fspath(file)), **added}
        if is_old:
            return dict(checkpoint[_SAVED_UNDER[0]])
    saved: dict[str, Any] = {}
    for key in _SAVED_UNDER:
        saved.update(_as_mapping(checkpoint.get(key) or {}))
    return saved


def _as_mapping(values: Any) -> Any:
    return vars(values) if isinstance(values, Namespace) else values


def _read(file: str) -> Any:
    suffix = os.path.splitext(file)[1].lower()
    if suffix not in (".csv", ".yml", ".yaml"):
        raise user_error(ValueError(f"Hyperparameters are read from a .csv, .yml or .yaml file, not from {file!r}."))
    if not os.path.exists(file) and not is_url(file):
        raise user_error(
            FileNotFoundError(f"There is no hyperparameter file {file!r}. Check the path, or leave it out.")
        )
    read = hparams_files.load_hparams_from_tags_csv if suffix == ".csv" else hparams_files.load_hparams_from_yaml
    return _as_mapping(read(file))


def _holder(values: dict[str, Any], checkpoint: Mapping[str, Any]) -> Any:
    """`values` in the kind of object that was saved."""
    original: Any = checkpoint.get("hyper_parameters")
    return type(original)(values) if is_config(original) else AttributeDict(values)


def _as_first_argument(
    constructor: _Constructor, saved: dict[str, Any], holder: Any, call: Call, release: Release
) -> Call:
    arguments, given = call
    if not saved:
        return call
    if "hparams" in constructor.names:
        if "hparams" in given:
            _tell_ignored("hparams", release)
        return arguments, given | {"hparams": holder}
    if arguments or constructor.first is None or constructor.first in given:
        return call
    if constructor.first in saved:  # it takes them one by one, as later releases have it
        return arguments, constructor.accepted(saved) | given
    return (holder,), given


def _tell_ignored(name: str, release: Release) -> None:
    warn_user(
        f"In Lightning {release.version}, load_from_checkpoint ignores `{name}=` for this checkpoint, and so does "
        "this run. The module is built from the saved hyperparameters."
    )


def _tell_of_lost(names: set[str], release: Release) -> None:
    if listed := ", ".join(sorted(map(str, names))):
        warn_difference(
            f"In load_from_checkpoint, Lightning {release.version} dropped the saved {listed}, which only `**kwargs` "
            "takes. This run passes them to the constructor, so the module may differ from the original run's."
        )


def _by_saved_name(
    constructor: _Constructor,
    checkpoint: Mapping[str, Any],
    saved: dict[str, Any],
    holder: Any,
    call: Call,
    release: Release,
) -> Call:
    arguments, given = call
    name = checkpoint.get("hparams_name")
    if name is None and saved and "hparams" in checkpoint and "hparams" in constructor.names:
        name = "hparams"  # a file from before names were saved, when there was only this one
    if name != AS_KEYWORDS and name in constructor.names:
        if name in given and release.hparams_passed_as == "saved_name":
            _tell_ignored(name, release)
            return arguments, constructor.accepted(given | {name: holder})
        return arguments, constructor.accepted({name: holder} | given)

    is_unnamed = name is None and release.hparams_passed_as == "saved_name" and constructor.first not in saved
    if is_unnamed and saved and constructor.first is not None and constructor.first not in given:
        return (holder, *arguments), constructor.accepted(given)
    unused = given.keys() - constructor.accepted(given).keys()
    if unused and (constructor.first_required is None or constructor.first_required in saved | given):
        warn_user(
            f"The module's constructor takes no {', '.join(sorted(unused))}, so load_from_checkpoint does not pass "
            "that on."
        )
    losing = release.loading_lost_kwargs
    if constructor.is_open and (
        losing == "all" or (losing != "none" and constructor.first is None and not constructor.names)
    ):
        _tell_of_lost(saved.keys() - constructor.names - given.keys(), release)
    by_position = constructor.names[: len(arguments)]
    return arguments, constructor.accepted({k: v for k, v in saved.items() if k not in by_position} | given)
