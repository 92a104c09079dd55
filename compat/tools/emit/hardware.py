"""The Trainer's old arguments for devices and precision, in Lightning 2's words."""

from __future__ import annotations

import ast

from compat.tools.analysis.facts.flags import flag_behind, may_be_none
from compat.tools.analysis.facts.spreads import DEVICE_TRANSLATOR
from compat.tools.analysis.facts.trainers import DEVICE_KINDS, Trainer
from compat.tools.analysis.side_files import values_beside
from compat.tools.analysis.syntax import UNKNOWN, called_in, is_nothing, literal
from compat.tools.editing.job import Job
from compat.tools.emit.device_translator import DEVICE_SETTINGS, device_translator_code
from compat.tools.emit.strategies import NeedsTranslator, require_known_strategy, strategy_arguments
from compat.tools.emit.templates import call_code

_ROUNDING = "16-bit training now uses torch's autocast in place of Apex, so it rounds differently."
_MIXED = {"16": '"16-mixed"', "bf16": '"bf16-mixed"'}


def names_devices_already(trainer: Trainer) -> bool:
    """In Lightning 2's way, which half-migrated code may do although its release could not."""
    if "devices" in trainer.project.release.signatures["Trainer"].names:
        return False
    is_kind = trainer.value("accelerator") in ("auto", "cpu", "gpu", "cuda", "mps")
    return is_kind or bool(trainer.arguments.keys() & {"devices", "strategy"})


def device_arguments(job: Job, trainer: Trainer) -> list[str]:
    """In plain arguments if the text tells enough, and else through a helper that decides as the program runs."""
    require_known_strategy(job, trainer)
    start, first_note = len(job.edit.pending), len(job.notes)
    try:
        nodes = trainer.given("num_nodes")
        kept = [] if nodes is None or is_nothing(nodes) else [f"num_nodes={job.edit.code(nodes)}"]
        strategy = strategy_arguments(job, trainer)
        if any('"ddp_spawn' in each for each in strategy) and _may_be_launched(job):
            raise NeedsTranslator
        return [*_devices(job, trainer), *strategy, *kept]
    except NeedsTranslator:
        del job.edit.pending[start:], job.notes[first_note:]
    function = job.edit.helper(DEVICE_TRANSLATOR, device_translator_code(job.project), trainer.call)
    given = {setting: node for setting in DEVICE_SETTINGS if (node := trainer.given(setting)) and not is_nothing(node)}
    return [f"**{function}{call_code([f'{name}={job.edit.code(node)}' for name, node in given.items()], 30)}"]


def _may_be_launched(job: Job) -> bool:
    """By SLURM or torchrun, under which the old Trainer spawned no processes of its own. Lightning 2 would."""
    sources = job.project.sources
    return values_beside(sources).starts_processes or any("slurm" in each.text.lower() for each in sources)


def _devices(job: Job, trainer: Trainer) -> list[str]:
    kind, gpus = trainer.device_kind, trainer.given("gpus")
    devices = trainer.given("devices") if trainer.may_set("devices") else None
    if gpus is not None and trainer.value("gpus") is not UNKNOWN and not trainer.counted(trainer.value("gpus")):
        gpus = None
    kinds = trainer.known_values("accelerator") if kind else []
    is_kind_open = any(each is not None and each not in DEVICE_KINDS for each in kinds)
    is_auto_open = "auto" in kinds and devices is None and not job.release.auto_accelerator_takes_gpus
    competes = gpus is not None and (
        trainer.may_set("num_processes") or "ddp_cpu" in trainer.known_backends or "cpu" in kinds
    )
    if is_kind_open or is_auto_open or competes or trainer.may_set("tpu_cores"):
        raise NeedsTranslator
    if gpus is None and devices is None and trainer.may_set("num_processes"):
        devices = trainer.given("num_processes")

    if gpus is None:
        # A Trainer that names no devices at all is a construct of its own.
        on_cpu = ['accelerator="cpu"'] * trainer.names_hardware
        hardware = on_cpu if kind is None else [f"accelerator={_or(job, kind, 'cpu')}"]
        return hardware + ([] if devices is None else [f"devices={_or(job, devices, 'auto')}"])
    if trainer.value("gpus") is not UNKNOWN:
        return ['accelerator="gpu"', f"devices={_listed(job, gpus, trainer.value('gpus'))}"]
    if kind or devices or trainer.backend or trainer.given("plugins") or not _is_surely_a_count(job, gpus):
        raise NeedsTranslator
    if isinstance(gpus, ast.IfExp) and literal(gpus.orelse) in (None, 0) and literal(gpus.body) == 1:
        return [f'accelerator="gpu" if {job.edit.operand(gpus.test)} else "cpu"', "devices=1"]
    code = job.edit.operand(gpus)
    return [f'accelerator="gpu" if {code} else "cpu"', f"devices={code} or 1"]


def _or(job: Job, node: ast.expr, default: str) -> str:
    """Lightning 2 refuses None for these."""
    return in_place_of_none(job, node, f'"{default}"') if may_be_none(job.project, node) else job.edit.code(node)


def in_place_of_none(job: Job, node: ast.expr, default: str) -> str:
    """The code of `node`, which gives `default` where it gave None."""
    edit = job.edit
    if isinstance(node, ast.IfExp) and is_nothing(node.orelse) and not may_be_none(job.project, node.body):
        return f"{edit.operand(node.body)} if {edit.code(node.test)} else {default}"
    return f"{edit.operand(node)} or {default}"


def _listed(job: Job, gpus: ast.expr, value: object) -> str:
    is_list = isinstance(value, str) and value != "-1" and ("," in value or not job.release.digit_text_counts_gpus)
    numbers = str(value).strip("[] ").split(",")
    return repr([int(each) for each in numbers if each.strip()]) if is_list else job.edit.code(gpus)


def _is_surely_a_count(job: Job, gpus: ast.expr) -> bool:
    """And it can be asked for twice. Text is another matter: "0" meant the first GPU."""
    project = job.project
    if not called_in(gpus) <= {"is_available", "int"}:
        return False
    flags = {value: flag_behind(project, value) for value in project.values_of(gpus)}
    return all(
        flag.kind == "int" if flag else isinstance(literal(value), int | None) or "is_available" in called_in(value)
        for value, flag in flags.items()
    )


def precision_arguments(job: Job, trainer: Trainer) -> list[str]:
    amp, precision = trainer.given("use_amp"), trainer.given("precision")
    plain = "32" if precision is None else job.edit.code(precision)
    plain = _MIXED.get(str(job.project.constant(precision)), plain)
    is_apex = trainer.value("amp_backend") == "apex" or not job.release.has_native_amp
    if is_apex and trainer.value("amp_level") == "O0":  # which meant 32 bits
        return []
    if is_apex and (trainer.sets("precision") or trainer.sets("use_amp")):
        job.note(_ROUNDING, trainer.call)
    if amp is None or (trainer.value("use_amp") is not UNKNOWN and not trainer.value("use_amp")):
        return [f"precision={plain}"] * (precision is not None)
    if trainer.value("use_amp") is UNKNOWN:
        return [f'precision="16-mixed" if {job.edit.operand(amp)} else {plain}']
    return ['precision="16-mixed"']
