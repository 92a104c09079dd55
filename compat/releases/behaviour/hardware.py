"""How the arguments that choose devices, strategies and precision are read."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import behaviours, between, changes, since


@behaviours
class Hardware:
    """Choosing devices, strategy and precision."""

    #: The Trainer takes strategy objects, at first called plugins, and the package has classes for strategies and
    #: accelerators.
    has_strategies: bool = since("1.1.0", case="v1_devices")
    #: `gpus="2"` asks for two GPUs instead of the GPU with index 2.
    digit_text_counts_gpus: bool = since("1.5.0", case="v1_devices")
    #: `accelerator="auto"` takes the machine's GPUs even without `devices`.
    auto_accelerator_takes_gpus: bool = since("1.6.0", case="what_the_arguments_choose")
    #: Unless a backend is named, several GPUs run under:
    #: - "dp": `dp`.
    #: - "ddp": `ddp`.
    #: - "ddp_spawn": `ddp_spawn`.
    backend_for_several_gpus: Literal["dp", "ddp", "ddp_spawn"] = changes(
        "dp", {"0.7.6": "ddp", "0.8.0": "ddp_spawn"}, case="flags_tell_the_truth", headline=True
    )
    #: A script that `horovodrun` started uses Horovod unless a backend is named.
    detects_horovod: bool = since("0.7.4", case="horovodrun_is_noticed")
    #: On the CPU, `strategy="dp"` together with an `accelerator` runs one process instead of falling back to "ddp".
    cpu_dp_runs_alone: bool = between("1.5.0", "1.6.0", case="v1_devices")
    #: "ddp" with one process on the CPU is still distributed, so a DistributedSampler orders the samples.
    lone_cpu_rank_is_distributed: bool = since("1.6.0", case="v1_lone_rank")
    #: A DDP plugin object with one process is still distributed, so a DistributedSampler orders the samples.
    lone_plugin_is_distributed: bool = since("1.3.0", case="v1_lone_rank_seeds")

    #: Importing the package makes torch look for GPUs through NVML, which lets the process fork its ranks afterwards.
    checks_gpus_through_nvml: bool = since("1.8.0", case="v1_import_sets_variable", harmless=True)

    #: - True: 16-bit precision uses torch's own AMP unless apex is asked for.
    #: - False: 16-bit precision uses apex, where `amp_level="O0"` means 32 bits.
    has_native_amp: bool = since("0.7.4", case="level_zero_is_full_precision")
    #: `precision=16` on the CPU means bfloat16.
    cpu_half_is_bfloat: bool = since("1.5.0", case="half_precision_on_the_cpu")
    #: With `precision=64`, each step ends by setting torch's default dtype to float32, whatever the default was before.
    double_steps_leave_float32: bool = since("1.3.0", case="v1_lone_rank_seeds")
    #: `trainer.precision` is a string, such as "16", instead of a number.
    precision_is_text: bool = since("1.9.0", case="callback_trainer_attributes")
    #: `Trainer(deterministic=...)` turns all of torch's deterministic algorithms on or off, instead of only cuDNN's.
    sets_deterministic_algorithms: bool = since("1.5.0", case="deterministic_switches_torch")
