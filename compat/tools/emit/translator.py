"""The helper `trainer_arguments`, which turns the release's arguments into Lightning 2's as the program runs.

It has only the parts that the release and the project need, and raises on a setting that it cannot keep.
"""

from __future__ import annotations

import textwrap
from collections.abc import Sequence

from compat.tools.analysis import Project, lightning2
from compat.tools.analysis.facts.spreads import DEVICE_TRANSLATOR, REFUSALS, TRANSLATOR
from compat.tools.analysis.facts.trainers import RENAMED, Trainer
from compat.tools.analysis.facts.unsupported import needs_gradients_in_evaluation, unsupported, without_effect
from compat.tools.analysis.syntax import quoted
from compat.tools.editing.helpers import stock
from compat.tools.editing.job import Job
from compat.tools.emit.callback_options import callback_options_code
from compat.tools.emit.device_translator import device_parameters, device_translator_code
from compat.tools.emit.flags import defaults_code
from compat.tools.emit.setting_callbacks import always_stops_on_nan, stand_ins
from compat.tools.emit.templates import bracketed, rendered, table_code, tuple_code

NEW_DEFAULTS = {"log_every_n_steps": 50, "num_sanity_val_steps": 2, "max_epochs": None, "val_check_interval": 1.0}
_NONE_IS_A_CHOICE = (
    "logger",
    "checkpoint_callback",
    "early_stop_callback",
    "weights_summary",
    "check_val_every_n_epoch",
)
# The helper has code for one of these only if the project uses it. Otherwise it raises with this advice.
OPTIONAL_SETTINGS = {
    "terminate_on_nan": "Lightning 2 has no such switch. Pass detect_anomaly=True, or check the loss in a callback",
    "track_grad_norm": "Lightning 2 has no such switch. Log grad_norm(self, 2) in on_before_optimizer_step",
    "multiple_trainloader_mode": "Lightning 2 has no such switch. Train on CombinedLoader(loaders, mode=...)",
    "overfit_batches": "Lightning 2 would evaluate on other data than before. Limit the batches instead",
    "tpu_cores": "This project was migrated for CPUs and GPUs. Build a Trainer with accelerator='tpu'",
}
_TEMPLATE = '''
# The settings that cannot be carried over: the values that leave each off, and what to do instead.
$refusals = $refused


#if has_flags
def $function(flags=None, /, **options):
    """Lightning 2's arguments for a Trainer, from the arguments and the defaults of Lightning $version.

    `flags` is a parsed command line, over which the keywords win.
    """
    known = {name: value for name, value in (vars(flags) if flags else {}).items() if name in TRAINER_DEFAULTS}
    options = {name: value for name, value in known.items() if repr(value) != repr(TRAINER_DEFAULTS[name])} | options
#end
#if not has_flags
def $function(**options):
    """Lightning 2's arguments for a Trainer, from the arguments and the defaults of Lightning $version."""
#end
#if ignores_unknown
    options = {name: value for name, value in options.items() if name in TRAINER_DEFAULTS}  # the others were ignored
#end
    may_be_none = $may_be_none
    options = {name: value for name, value in options.items() if value is not None or name in may_be_none}
#if has_shares
    shares = $shares
    options |= {name: float(options[name]) for name in shares if name in options}  # 1 meant all, not one batch
#end
    new_names = $renamed
    options |= {new: options.pop(old) for old, new in new_names.items() if old in options}
    for name, (off, advice) in $refusals.items():
        if options.get(name) not in off:
            raise ValueError(f"The Trainer was given {name}={options[name]!r}. {advice}.")

#if has_defaults
    options = $defaults | options
#end
#if zero_is_no_limit
    options["max_steps"] = options.get("max_steps") or -1
#end
#if bounds_sanity
    if options.setdefault("num_sanity_val_steps", 2) > 0:  # a share of the validation set counted as one batch
        limit = math.ceil(options.get("limit_val_batches", 1))
        options["num_sanity_val_steps"] = min(options["num_sanity_val_steps"], limit)
#end
#if ignores_evaluation_shares
    options |= {"limit_val_batches": 1.0, "limit_test_batches": 1.0}  # these had no effect
#end
    options["logger"] = options.get("logger", $logger) or False
    precision = str($precision)
#if may_ask_apex
    precision = "32" if options.get("amp_level") == "O0" and $is_apex else precision
#end
    options["precision"] = {"16": "16-mixed", "bf16": "bf16-mixed"}.get(precision, precision)
#if only_cudnn
    if options.pop("deterministic", False):
        torch.backends.cudnn.deterministic = True  # Lightning 2's argument would also refuse some operations
#end
#if has_profiler_switch
    if isinstance(options.get("profiler"), bool):
        options["profiler"] = "simple" if options.get("profiler") else None
#end
#if reloads
    if options.pop("reload_dataloaders_every_epoch", False):
        options["reload_dataloaders_every_n_epochs"] = 1
#end

    move_callback_options(options)
#if takes_schedule
    if hasattr(options.get("accumulate_grad_batches"), "items"):
        schedule = {int(epoch)$shift: factor for epoch, factor in options.pop("accumulate_grad_batches").items()}
        options["callbacks"].append(pl.callbacks.GradientAccumulationScheduler(schedule))
#end
#if stand_ins
$stand_ins
#end

    hardware = $hardware
    devices = $device_function(**{name: options.pop(name) for name in hardware if name in options})
    gone = $gone
    return {name: value for name, value in options.items() if name not in gone} | devices
'''


def translator_code(job: Job, trainers: Sequence[Trainer]) -> str:
    """One text serves all the Trainers that need it."""
    project, release, first = job.project, job.release, trainers[0]
    names = accepted_names(project, trainers)
    settings = {RENAMED.get(name, name) for name in names}
    served = {key: each for key, each in stand_ins(release).items() if any(x.sets(key) for x in trainers)}
    refused = refused_settings(project, trainers)
    moved = _moved(trainers)
    hardware = device_parameters(project)
    defaults = _old_defaults(project, first)
    gone = [name for name in (*without_effect(project), *refused, *moved, "use_amp") if name in settings]
    shares = [
        name for name in names if name.endswith(("_percent_check", "_pct")) and release.evaluation_share_is_pooled
    ]
    stand_in_lines = [
        f"    if {quoted(key)} in options:\n"
        f'        options["callbacks"].append('
        f"{each.name}({each.arguments(f'options.pop({quoted(key)})')}))"
        for key, each in served.items()
    ]
    trained = next((each for each in trainers if not each.only_tests), first)
    stand_in_lines += ['    options["callbacks"].append(StopOnNaN())'] * always_stops_on_nan(job, trained)
    precision = 'options.get("precision", 32)'
    own = rendered(
        _TEMPLATE,
        function=TRANSLATOR,
        refusals=REFUSALS,
        device_function=DEVICE_TRANSLATOR,
        version=release.version,
        refused=table_code({key: _refusal(first, key, reason) for key, reason in refused.items()}),
        has_flags=any(each.spread and {"flags", "cli"} & each.spread.parts.keys() for each in trainers),
        ignores_unknown=release.ignores_unknown_trainer_arguments,
        may_be_none=tuple_code(x for x in _NONE_IS_A_CHOICE if x in names and x not in release.none_means_default),
        has_shares=shares,
        shares=tuple_code(shares),
        renamed=table_code({name: quoted(RENAMED[name]) for name in names if name in RENAMED}, "    ", is_packed=True),
        has_defaults=defaults,
        defaults=table_code(defaults, "    ", is_packed=True),
        zero_is_no_limit="max_steps" in names and not release.max_steps_skips_fit,
        bounds_sanity=release.sanity_is_bounded_by_limit_value,
        ignores_evaluation_shares=not release.evaluation_takes_share,
        logger=bool(first.default("logger")),
        precision=f'16 if options.get("use_amp") else {precision}' if "use_amp" in names else precision,
        may_ask_apex=any("O0" in each.known_values("amp_level") for each in trainers),
        is_apex='options.get("amp_backend") == "apex"' if release.has_native_amp else 'precision == "16"',
        only_cudnn="deterministic" in names and not release.sets_deterministic_algorithms,
        has_profiler_switch="profiler" in names and release.takes_profiler_switch,
        reloads="reload_dataloaders_every_epoch" in names and "reload_dataloaders_every_epoch" not in refused,
        takes_schedule=not release.first_epoch,
        shift=f" - {release.first_accumulation_epoch}" * bool(release.first_accumulation_epoch),
        stand_ins="\n".join(stand_in_lines),
        hardware=bracketed("()", [quoted(name) for name in hardware], "    "),
        gone=bracketed(
            "()", [quoted(x) for x in dict.fromkeys(gone) if x not in lightning2.KEYWORDS["Trainer"]], "    "
        ),
    )
    others = device_translator_code(project), stock("trainer_settings"), callback_options_code(job, trained.call)
    return "\n\n".join(["import math", defaults_code(release), *others, own])


def accepted_names(project: Project, trainers: Sequence[Trainer]) -> list[str]:
    """The release's, and those of earlier ones that the project uses."""
    signature = project.release.signatures["Trainer"]
    used = {name for each in trainers for name in (*each.arguments, *(each.spread.values if each.spread else ()))}
    return [*signature.names, *(name for name in signature.defaults if name in used and name not in signature.names)]


def refused_settings(project: Project, trainers: Sequence[Trainer]) -> dict[str, str]:
    """With the reason for each. A setting that the project turns on is served, or else it has a TODO."""
    settings = {RENAMED.get(name, name) for name in accepted_names(project, trainers)}
    optional = (*stand_ins(project.release), *{"tpu_cores"}.difference(device_parameters(project)))
    reasons = {setting: OPTIONAL_SETTINGS[setting] for setting in optional} | unsupported(project)
    for trainer in trainers:
        reasons |= trainer.spread.refused if trainer.spread else {}
    moved = _moved(trainers)
    return {
        setting: reason
        for setting, reason in reasons.items()
        if setting in settings
        and setting not in moved
        and (setting in unsupported(project) or not any(each.sets(setting) for each in trainers))
    }


def _moved(trainers: Sequence[Trainer]) -> list[str]:
    """The settings that another rule has taken out of the call, because it keeps their effect elsewhere."""
    return [name for each in trainers if each.spread for name in each.spread.values if name not in each.arguments]


def _refusal(trainer: Trainer, setting: str, reason: str) -> str:
    flat = f"({tuple_code(trainer.off_values(setting))}, {quoted(reason)})"
    if len(setting) + len(flat) <= 110:
        return flat
    lines = textwrap.wrap(reason, 108, drop_whitespace=False)
    inner = [f"{tuple_code(trainer.off_values(setting))},", *map(quoted, lines[:-1]), f"{quoted(lines[-1])},"]
    return "\n".join(["(", *(f"        {line}" for line in inner), "    )"])


def is_changed(setting: str, default: object) -> bool:
    """Lightning 2 has another default for it. None leaves the choice to Lightning."""
    return default not in (None, NEW_DEFAULTS[setting])


def _old_defaults(project: Project, trainer: Trainer) -> dict[str, str]:
    old = {name: trainer.default(name) for name in NEW_DEFAULTS}
    changed = {name: quoted(value) for name, value in old.items() if is_changed(name, value)}
    return changed | ({"inference_mode": "False"} if needs_gradients_in_evaluation(project) else {})
