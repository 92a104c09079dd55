"""What is passed to Lightning's classes and methods."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from compat.diagnostics import Rule, codes
from compat.releases import Release
from compat.releases.signatures import arguments_of_any_release
from compat.tools.check import modern
from compat.tools.check.dicts import Entry, entries
from compat.tools.check.findings import Sighting
from compat.tools.check.project import Kind, Project, base_name, role
from compat.tools.check.syntax import last_name, text_of
from compat.tools.classes import OLD_PACKAGE, Class, Role, lightning_path
from compat.tools.outline import Scope, parameters
from compat.tools.sources import Source


def _gone_from(name: str) -> frozenset[str]:
    return arguments_of_any_release(name) - modern.KEYWORDS[name]


TRAINER_ARGUMENTS = _gone_from("Trainer")
_SHARDED = ("ddp_sharded", "ddp_sharded_spawn", "ddp_fully_sharded", "fsdp_native")
_GONE_STRATEGIES = ("dp", "ddp2", "ddp_cpu", "horovod", "bagua", "colossalai", "tpu_spawn", *_SHARDED)
GONE_VALUES: dict[str, tuple[object, ...]] = {
    "accelerator": (None, "ddp", "ddp_spawn", "ipu", "hpu", *_GONE_STRATEGIES),
    "strategy": (None, *_GONE_STRATEGIES),
    "plugins": (*_SHARDED, "deepspeed", *(f"deepspeed_stage_{each}" for each in (1, 2, "2_offload", 3, "3_offload"))),
    "devices": (None,),
    "max_steps": (None,),
    "accumulate_grad_batches": (None,),
    "profiler": (True,),
}
_AGGREGATION = frozenset({"agg_key_funcs", "agg_default_func"})
# For a class: its rule, the keywords that are gone, and how many arguments have kept their position.
CONSTRUCTORS: dict[str, tuple[Rule, frozenset[str], int]] = {
    "Trainer": (codes.TRAINER_ARGUMENT, TRAINER_ARGUMENTS, 0),
    "ModelCheckpoint": (codes.CHECKPOINT_ARGUMENT, _gone_from("ModelCheckpoint"), 0),
    "EarlyStopping": (codes.CALLBACK_ARGUMENT, frozenset(), 6),
    "ProgressBar": (codes.CALLBACK_ARGUMENT, frozenset({"refresh_rate", "process_position"}), 0),
    "LightningLoggerBase": (codes.LOGGER_ARGUMENT, _AGGREGATION, 0),
    "TensorBoardLogger": (codes.LOGGER_ARGUMENT, _AGGREGATION, 7),
    "RichProgressBar": (codes.CALLBACK_ARGUMENT, frozenset({"refresh_rate_per_second"}), 4),
    "BackboneFinetuning": (codes.CALLBACK_ARGUMENT, frozenset({"round"}), 9),
    "StochasticWeightAveraging": (codes.CALLBACK_ARGUMENT, frozenset(), 6),
    "LightningDataModule": (
        codes.MODULE_ATTRIBUTE,
        frozenset({"train_transforms", "val_transforms", "test_transforms", "dims"}),
        4,
    ),
    "MLFlowLogger": (codes.LOGGER_ARGUMENT, frozenset(), 1),
    "WandbLogger": (codes.LOGGER_ARGUMENT, _AGGREGATION | {"sync_step"}, 2),
    "CometLogger": (codes.LOGGER_ARGUMENT, frozenset({"rest_api_key"}), 1),
}
_INDIRECT = ("__init__", "from_argparse_args", "partial")
_LOG_KEYWORDS = ("tbptt_reduce_fx", "tbptt_pad_token", "sync_dist_op")
METHODS = {
    "fit": (Role.TRAINER, ("train_dataloader", "test_dataloaders")),
    "test": (Role.TRAINER, ("test_dataloaders",)),
    "validate": (Role.TRAINER, ("val_dataloaders",)),
    "toggle_optimizer": (Role.MODULE, ("optimizer_idx",)),
    "log": (Role.MODULE, _LOG_KEYWORDS),
    "log_dict": (Role.MODULE, _LOG_KEYWORDS),
    "manual_backward": (Role.MODULE, ("optimizer",)),
    "load_from_checkpoint": (Role.MODULE, ("tags_csv", "hparam_overrides")),
    "load_from_metrics": (Role.MODULE, ()),
}


@dataclass(frozen=True)
class _Construction:
    call: ast.Call
    name: str  # of the Lightning class
    positional: list[ast.expr]
    named: dict[str, Entry]
    is_whole: bool  # nothing comes from a place that cannot be read
    release: Release | None  # None where it is not known, or the class is the new package's

    @property
    def rule(self) -> Rule:
        return CONSTRUCTORS[self.name][0]


def detect(source: Source, project: Project) -> Iterator[Sighting]:
    for scope in project.index.scopes(source):
        for call, called in project.calls(scope):
            name = last_name(call.func)
            if name in METHODS and isinstance(call.func, ast.Attribute):
                yield from _method(call, call.func, scope, project)
            elif name == "seed_everything" and not (call.args or call.keywords) and lightning_path(str(called)):
                message = "Lightning 2's `seed_everything` takes 0 for a missing seed, where it drew one at random"
                yield Sighting(codes.FIT_ARGUMENT, call, name, message, silent=True, fixable=False, only_if_old=True)
            elif (name in _INDIRECT or role(called)) and (made := _construction(call, scope, project)):
                yield from _removed(made, project)
                if made.name == "Trainer":
                    yield from _trainer_values(made)
                    yield from _flags(call, source, project)
                elif made.name in ("ModelCheckpoint", "EarlyStopping"):
                    yield from _monitoring(made, project)
                elif made.name == "StochasticWeightAveraging" and made.is_whole:
                    if not made.positional and "swa_lrs" not in made.named:
                        yield Sighting(made.rule, call, "swa_lrs", f"Lightning 2's {made.name} needs `swa_lrs`")
                elif made.name == "ProgressBar" and made.release and not (call.args or call.keywords):
                    message = "Lightning 2's ProgressBar is a base class, and draws nothing"
                    yield Sighting(made.rule, call, made.name, message, "`TQDMProgressBar`", True, only_if_old=True)


def _keywords(call: ast.Call, scope: Scope, project: Project) -> Iterator[Entry]:
    for each in call.keywords:
        yield from [Entry(each.arg, each, each.value)] if each.arg else entries(each.value, scope, project.index)


def _construction(call: ast.Call, scope: Scope, project: Project) -> _Construction | None:
    kind, positional, holders = _called_class(call, scope, project)
    if kind is None or role(kind) is None or base_name(kind) not in CONSTRUCTORS:
        return None
    named = {entry.key: entry for entry in _keywords(call, scope, project)}
    is_whole = all(each.arg for each in call.keywords) and not any(isinstance(each, ast.Starred) for each in call.args)
    for constructor in (each.methods["__init__"] for each in holders if "__init__" in each.methods):
        own = {each.arg for each in (*parameters(constructor), *constructor.args.kwonlyargs)}
        named = {key: entry for key, entry in named.items() if key not in own and constructor.args.kwarg}
        positional, is_whole = [], False
    package = (kind.lightning_base if isinstance(kind, Class) else kind).partition(".")[0]
    positional = [each for each in positional if not isinstance(each, ast.Starred)]
    return _Construction(
        call, base_name(kind), positional, named, is_whole, project.release if package == OLD_PACKAGE else None
    )


def _called_class(call: ast.Call, scope: Scope, project: Project) -> tuple[Kind | None, list[ast.expr], list[Class]]:
    """With the positional arguments, and the project's classes whose constructors see the arguments first."""
    function, positional = call.func, call.args
    if isinstance(function, ast.Attribute) and function.attr in ("__init__", "from_argparse_args"):
        function, positional = function.value, positional[1:]
        if isinstance(function, ast.Call) and last_name(function.func) == "super":
            cls = project.index.class_around(scope)
            return cls, call.args, cls.lineage()[1:] if cls else []
    elif last_name(function) == "partial" and positional:
        function, positional = positional[0], positional[1:]
    kind = project.index.meaning(function, scope)
    return kind if isinstance(kind, Kind) else None, positional, kind.lineage() if isinstance(kind, Class) else []


def _removed(made: _Construction, project: Project) -> Iterator[Sighting]:
    rule, gone, kept = CONSTRUCTORS[made.name]
    kept = project.release.kept_positions.get(made.name, kept) if project.release else kept
    for key, entry in made.named.items():
        if key in gone or (made.name == "Trainer" and key not in modern.KEYWORDS["Trainer"]):
            yield Sighting(
                rule, entry.node, key, f"Lightning 2's {made.name} does not take `{key}`", fixable=key in gone
            )
    if len(made.positional) > kept:
        is_refused = made.name in ("Trainer", "ProgressBar", "LightningLoggerBase")
        if is_refused or made.release:
            verb = "takes no argument by position" if is_refused else "reads this position as another argument"
            message, remedy = f"Lightning 2's {made.name} {verb}", "the arguments by name, as in the guide's table"
            node = made.positional[kept]
            yield Sighting(rule, node, "position", message, remedy, silent=not is_refused, only_if_old=not is_refused)


def _trainer_values(made: _Construction) -> Iterator[Sighting]:
    for key, entry in made.named.items():
        match key, entry.value:
            case _, ast.Constant(value=value) if value in GONE_VALUES.get(key, ()):
                what = f'{key}="{value}"' if isinstance(value, str) else f"{key}={value!r}"
            case "plugins", ast.expr() as value if strategy := _strategy_among(value):
                what = f"plugins={strategy}(...)"
            case "accumulate_grad_batches", ast.Dict() | ast.DictComp():
                what = f"{key}={{...}}"
            case _:
                continue
        yield Sighting(made.rule, entry.node, key, made.rule.finding.format(f"`{what}`"))


def _strategy_among(plugins: ast.expr) -> str:
    names = (last_name(each.func) for each in ast.walk(plugins) if isinstance(each, ast.Call))
    return next((name for name in names if name.startswith(("DDP", "DeepSpeedPlugin", "DeepSpeedStrategy"))), "")


def _flags(call: ast.Call, source: Source, project: Project) -> Iterator[Sighting]:
    """In `Trainer(**vars(args))`, this file's flags are the arguments."""
    for keyword in call.keywords:
        value = keyword.value
        if keyword.arg is None and last_name(value.func if isinstance(value, ast.Call) else value) in (
            "vars",
            "__dict__",
        ):
            calls = (each for scope in project.index.scopes(source) for each in scope.nodes(ast.Call))
            flags = (
                text_of(flag) or "" for each in calls if last_name(each.func) == "add_argument" for flag in each.args
            )
            for name in dict.fromkeys(flag[2:].replace("-", "_") for flag in flags if flag.startswith("--")):
                if name in TRAINER_ARGUMENTS:
                    message = f"Lightning 2's Trainer does not take `{name}`, which is one of this file's flags"
                    yield Sighting(codes.TRAINER_ARGUMENT, keyword, name, message, fixable=False)


def _monitoring(made: _Construction, project: Project) -> Iterator[Sighting]:
    """Defaults that have changed: what is monitored, and which way is better."""
    stops = made.name == "EarlyStopping"
    order: Sequence[str] = ("monitor", "min_delta", "patience", "verbose", "mode") if stops else ("filepath", "monitor")
    if made.release and "filepath" not in made.release.signatures[made.name].names and not stops:
        order = made.release.signatures[made.name].names
    given = dict(zip(order, made.positional, strict=False)) | {key: entry.value for key, entry in made.named.items()}
    if text_of(given.get("mode")) == "auto":
        node = made.named["mode"].node if "mode" in made.named else given["mode"]
        yield Sighting(made.rule, node, "mode", f'Lightning 2\'s {made.name} does not take `mode="auto"`')
    if not made.is_whole or last_name(made.call.func) == "partial":
        return
    if stops and "monitor" not in given:
        yield Sighting(made.rule, made.call, "monitor", "Lightning 2's EarlyStopping has no default `monitor`")
    if made.release is None or len(made.positional) > len(order):
        return
    defaults = made.release.signatures[made.name].defaults
    monitor, changes = text_of(given.get("monitor")) or "", {}
    if "mode" not in given and "acc" in monitor and defaults.get("mode") != "min":
        changes["mode"] = f"minimises `{monitor}`, which may have been maximised for its name"
    falls_back = project.release and project.release.checkpoint_falls_back_to_val_loss
    had_monitor = defaults["monitor"] or (falls_back and any("val_loss" in each.text for each in project.sources))
    if not stops and "monitor" not in given and had_monitor and not _ranks_nothing(given):
        changes["monitor"] = "keeps the last epoch, where it kept the best `val_loss`"
    if stops and "patience" not in given and defaults.get("patience") == 0:
        changes["patience"] = "has a default `patience` of 3, where it was 0"
    for subject, change in changes.items():
        yield Sighting(
            made.rule, made.call, subject, f"Lightning 2's {made.name} {change}", silent=True, only_if_old=True
        )


def _ranks_nothing(given: dict[str, ast.expr]) -> bool:
    """It keeps every checkpoint, or none."""
    kept = given.get("save_top_k") or given.get("save_best_only")
    return isinstance(kept, ast.UnaryOp) or (isinstance(kept, ast.Constant) and kept.value == 0)


def _method(call: ast.Call, function: ast.Attribute, scope: Scope, project: Project) -> Iterator[Sighting]:
    name, rule = function.attr, codes.FIT_ARGUMENT
    owner_role, gone = METHODS[name]
    instance = project.class_of(function.value, scope)
    kind = instance or project.index.meaning(function.value, scope)
    if not isinstance(kind, Kind) or role(kind) is not owner_role or project.declares(kind, name):
        return
    for entry in _keywords(call, scope, project):
        if entry.key in gone:
            yield Sighting(rule, entry.node, entry.key, f"Lightning 2's `{name}` does not take `{entry.key}`")
    if name == "load_from_metrics":
        yield Sighting(rule, function, name, f"Lightning 2 has no `{name}`")
    elif name == "load_from_checkpoint" and instance:
        yield Sighting(rule, function, name, f"Lightning 2 refuses `{name}` on an instance")
    elif name == "toggle_optimizer" and len(call.args) > 1:
        yield Sighting(rule, call.args[1], "optimizer_idx", f"Lightning 2's `{name}` takes no index")
    elif name == "log" and len(call.args) > 1 and isinstance(call.args[1], ast.Dict):
        yield Sighting(rule, call.args[1], "log", f"Lightning 2's `{name}` does not take a dict", fixable=False)
    elif name == "manual_backward" and len(call.args) > 1:
        yield Sighting(rule, call.args[1], "optimizer", f"Lightning 2's `{name}` takes no optimizer", only_if_old=True)
