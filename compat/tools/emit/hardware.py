"""The Trainer's old arguments for devices and precision, in Lightning 2's words."""

from __future__ import annotations

import ast

from compat.tools.analysis.facts.flags import flag_behind, may_be_none
from compat.tools.analysis.facts.trainers import Trainer
from compat.tools.analysis.syntax import UNKNOWN, CannotRewrite, called_in, is_plain, within
from compat.tools.editing.job import Job
from compat.tools.emit.strategies import strategy_arguments

_ROUNDING = "Half precision is now torch's own, not Apex's, so it rounds differently."
_MIXED = {"16": '"16-mixed"', "bf16": '"bf16-mixed"'}


def names_devices_already(trainer: Trainer) -> bool:
    """In Lightning 2's way, which half-migrated code may do although its release could not."""
    if "devices" in trainer.project.release.signatures["Trainer"].names:
        return False
    is_kind = trainer.value("accelerator") in ("auto", "cpu", "gpu", "cuda", "mps")
    return is_kind or bool(trainer.arguments.keys() & {"devices", "strategy"})


def device_arguments(job: Job, trainer: Trainer) -> list[str]:
    kind, gpus = trainer.device_kind, trainer.given("gpus")
    devices = trainer.given("devices") if trainer.may_set("devices") else None
    if gpus is not None and trainer.value("gpus") is not UNKNOWN and not trainer.counted(trainer.value("gpus")):
        gpus = None
    if gpus is not None and (trainer.sets("num_processes") or job.project.constant(trainer.backend) == "ddp_cpu"):
        raise CannotRewrite("Choose between processes on the CPU and GPUs with `accelerator` and `devices`")
    if gpus is None and devices is None and trainer.may_set("num_processes"):
        devices = trainer.given("num_processes")

    if gpus is None:
        # A Trainer that names no devices at all is a construct of its own.
        on_cpu = ['accelerator="cpu"'] * trainer.names_hardware
        hardware = on_cpu if kind is None else [f"accelerator={_or(job, kind, 'cpu')}"]
        hardware += [] if devices is None else [f"devices={_or(job, devices, 'auto')}"]
    elif trainer.value("gpus") is not UNKNOWN:
        hardware = ['accelerator="gpu"', f"devices={_listed(job, gpus, trainer.value('gpus'))}"]
    else:
        hardware = _if_any_gpu(job, gpus, kind, devices)
    return [*hardware, *strategy_arguments(job, trainer)]


def _or(job: Job, node: ast.expr, default: str) -> str:
    """Lightning 2 refuses None for these."""
    return f'{job.edit.operand(node)} or "{default}"' if may_be_none(job.project, node) else job.edit.code(node)


def _listed(job: Job, gpus: ast.expr, value: object) -> str:
    is_list = isinstance(value, str) and value != "-1" and ("," in value or not job.release.digit_text_counts_gpus)
    return repr([int(each) for each in str(value).split(",") if each.strip()]) if is_list else job.edit.code(gpus)


def _if_any_gpu(job: Job, gpus: ast.expr, kind: ast.expr | None, devices: ast.expr | None) -> list[str]:
    code, flag = job.edit.operand(gpus), flag_behind(job.project, gpus)
    if not called_in(gpus) <= {"is_available", "device_count", "len", "int", "min", "max", "get"}:
        raise CannotRewrite("Give this a name, and pass `accelerator` and `devices`")
    inner = [flag_behind(job.project, each) for each in within(gpus, ast.Attribute) if each is not gpus]
    if any(each and each.kind != "int" for each in inner):
        raise CannotRewrite('Pass `accelerator` and `devices`. The text "0" meant GPU number 0, which is now [0]')
    is_text = flag is not None and (flag.kind == "str" or (not flag.kind and not isinstance(flag.default, int | list)))
    is_text = is_text and is_plain(gpus) and '"' not in code
    has_any = f'{code} not in (None, "0")' if is_text and job.release.digit_text_counts_gpus else code
    without = '"cpu"' if kind is None else _or(job, kind, "cpu")
    rest = _or(job, devices, "auto") if devices is not None else "1" if kind is None else '"auto"'
    if is_text and not job.release.digit_text_counts_gpus:
        # The text "0" meant GPU number 0. Lightning 2 reads it as a count, unless it has a comma.
        count = f'({code} if {code} == "-1" else f"{{{code}}},") if {code} else {rest}'
    else:
        count = f"{code} or {rest}" if has_any == code else f"{code} if {has_any} else {rest}"
    return [f'accelerator="gpu" if {has_any} else {without}', f"devices={count}"]


def precision_arguments(job: Job, trainer: Trainer) -> list[str]:
    amp, precision = trainer.given("use_amp"), trainer.given("precision")
    plain = "32" if precision is None else job.edit.code(precision)
    plain = _MIXED.get(str(job.project.constant(precision)), plain)
    if trainer.value("amp_backend") == "apex":
        job.note(_ROUNDING)
    if amp is None or (trainer.value("use_amp") is not UNKNOWN and not trainer.value("use_amp")):
        return [f"precision={plain}"] * (precision is not None)
    job.note(_ROUNDING)
    if trainer.value("use_amp") is UNKNOWN:
        return [f'precision="16-mixed" if {job.edit.operand(amp)} else {plain}']
    return ['precision="16-mixed"']
