"""The Trainer's old arguments for devices and precision, in Lightning 2's words."""

from __future__ import annotations

import ast

from compat.tools.migrate.facts.flags import flag_behind
from compat.tools.migrate.facts.trainers import Trainer, gpu_count
from compat.tools.migrate.job import Job
from compat.tools.migrate.syntax import UNKNOWN, Unsure, is_plain, last_name, literal, quoted, within

# The old DDP allowed parameters that a step does not use.
_STRATEGIES = {
    None: "auto",
    "ddp": "ddp_find_unused_parameters_true",
    "ddp_spawn": "ddp_spawn_find_unused_parameters_true",
    "ddp_cpu": "ddp_spawn_find_unused_parameters_true",
}


def names_devices_already(trainer: Trainer) -> bool:
    """In Lightning 2's way, as half-migrated code may."""
    is_kind = trainer.value("accelerator") in ("auto", "cpu", "gpu", "cuda", "mps")
    return is_kind or bool(trainer.arguments.keys() & {"devices", "strategy"})


def device_arguments(job: Job, trainer: Trainer) -> list[str]:
    gpus, count = trainer.given("gpus"), trainer.value("gpus")
    backend = trainer.given("distributed_backend") or trainer.given("accelerator")
    processes = trainer.given("num_processes")
    if gpus is None or (count is not UNKNOWN and not gpu_count(count)):
        if processes is None or not trainer.may_set("num_processes"):
            return ['accelerator="cpu"']  # Lightning 2 would take any GPU that it finds
        return ['accelerator="cpu"', f"devices={job.edit.code(processes)}", *_strategy(job, backend, several=True)]
    if trainer.sets("num_processes") or job.project.constant(backend) == "ddp_cpu":
        raise Unsure("Choose between processes on the CPU and GPUs with `accelerator` and `devices`")
    if count is not UNKNOWN:
        listed = (
            [int(each) for each in count.split(",") if each.strip()]
            if isinstance(count, str) and count != "-1"
            else None
        )
        devices = repr(listed) if listed else job.edit.code(gpus)
        is_single = gpu_count(count) == 1 and not trainer.may_set("num_nodes")
        strategy = [] if is_single and job.project.constant(backend) != "ddp" else _strategy(job, backend, several=True)
        return ['accelerator="gpu"', f"devices={devices}", *strategy]

    code, flag = job.edit.operand(gpus), flag_behind(job.project, gpus)
    if not is_plain(gpus) and not all(
        last_name(call) in ("is_available", "device_count", "len", "int", "min")
        for call in ast.walk(gpus)
        if isinstance(call, ast.Call)
    ):
        raise Unsure("Give this a name, and pass `accelerator` and `devices`")
    inner = [flag_behind(job.project, each) for each in within(gpus, ast.Attribute) if each is not gpus]
    if any(each and each.kind != "int" for each in inner):
        raise Unsure('Pass `accelerator` and `devices`. The text "0" meant GPU number 0, which is now [0]')
    # The text "0" meant GPU number 0. Lightning 2 reads it as a count, unless it has a comma.
    is_text = flag is not None and (flag.kind == "str" or (not flag.kind and not isinstance(flag.default, int | list)))
    devices = (
        f'({code} if {code} == "-1" else f"{{{code}}},") if {code} else 1'
        if is_text and is_plain(gpus) and '"' not in code
        else f"{code} or 1"
    )
    return [f'accelerator="gpu" if {code} else "cpu"', f"devices={devices}", *_strategy(job, backend, several=False)]


def _strategy(job: Job, backend: ast.expr | None, several: bool) -> list[str]:
    if backend is not None and job.project.constant(backend) is not None:
        return [f"strategy={_backend(job, job.project.value_of(backend))}"]
    default = job.release.backend_for_several_gpus
    if several and default == "dp":
        raise Unsure(
            "Several GPUs meant dp, which Lightning 2 lacks. DDP gives each GPU a whole batch, so divide its size"
        )
    if not several:
        job.note(
            f"With several GPUs, this release used {default}. Lightning 2 uses DDP, and refuses unused parameters."
        )
    return [f"strategy={quoted(_STRATEGIES[default])}"] if several else []


def _backend(job: Job, node: ast.expr) -> str:
    if isinstance(node, ast.IfExp):
        return f"{_backend(job, node.body)} if {job.edit.code(node.test)} else {_backend(job, node.orelse)}"
    value = literal(node)
    if value in ("dp", "ddp2"):
        raise Unsure(
            f"Lightning 2 has no {value}. DDP gives each GPU a whole batch, so divide its size, and set `strategy`"
        )
    if value is UNKNOWN or value not in _STRATEGIES:
        raise Unsure(
            'Pass this backend as `strategy`: the old "ddp" is "ddp_find_unused_parameters_true", and dp is gone'
        )
    return quoted(_STRATEGIES[value])


def precision_arguments(job: Job, trainer: Trainer) -> list[str]:
    amp, precision = trainer.given("use_amp"), trainer.given("precision")
    plain = "32" if precision is None else job.edit.code(precision)
    plain = '"16-mixed"' if job.project.constant(precision) == 16 else plain
    if amp is None or (trainer.value("use_amp") is not UNKNOWN and not trainer.value("use_amp")):
        return [f"precision={plain}"] * (precision is not None)
    job.note("Half precision is now torch's own, not Apex's, so it rounds differently.")
    if trainer.value("use_amp") is UNKNOWN:
        return [f'precision="16-mixed" if {job.edit.operand(amp)} else {plain}']
    return ['precision="16-mixed"']
