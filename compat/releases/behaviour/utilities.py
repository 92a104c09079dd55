"""The helpers beside the loop: seeding, moving batches, and the package's names."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal

from compat.releases.timeline import behaviours, changes, layered, since, words


def _names(text: str) -> dict[str, None]:
    return dict.fromkeys(words(text))


@behaviours
class Utilities:
    """Seeding and other utilities."""

    #: `seed_everything` stores its seed in the environment variable:
    #: - "PYTHONHASHSEED": PYTHONHASHSEED, and does not read it back.
    #: - "PL_GLOBAL_SEED": PL_GLOBAL_SEED, and reads it back when it is given no seed.
    seed_variable: Literal["PYTHONHASHSEED", "PL_GLOBAL_SEED"] = changes(
        "PYTHONHASHSEED", {"0.9.1": "PL_GLOBAL_SEED"}, case="every_generator_is_seeded"
    )
    #: `reset_seed`:
    #: - None: leaves the seeding of dataloaders' workers as it is.
    #: - False: turns the seeding of dataloaders' workers off, whatever `seed_everything` was given.
    #: - True: turns the seeding of dataloaders' workers on, whatever `seed_everything` was given.
    reseeding_seeds_workers: bool | None = changes(
        None, {"1.3.0": False, "1.3.6": True, "1.5.0": None}, case="reseeding_forgets_workers"
    )
    #: `isolate_rng` restores the GPUs' random generators too.
    isolates_gpu_rng: bool = since("1.8.0", case="v1_devices")
    #: `apply_to_collection` looks into dataclasses, so a batch that is a dataclass is moved to the device.
    apply_func_opens_dataclasses: bool = since("1.4.0", case="dataclass_is_opened_from_1", harmless=True)
    #: Lightning writes its messages to the logger of Python's `logging` that has this name.
    python_logger_name: str = changes(
        "lightning",
        {"1.1.6": "pytorch_lightning", "1.2.0": "lightning", "1.2.5": "pytorch_lightning"},
        case="v1_checkpoint_lines",
        harmless=True,
    )
    #: These names refer to a redesigned class or function, instead of the one that first had the name.
    redefined_names: Mapping[str, None] = layered(
        {
            "1.1.0": _names("AMPType apply_to_collection Accelerator CPUAccelerator GPUAccelerator DDPPlugin"),
            "1.2.0": _names("WandbLogger"),
            "1.3.0": _names("TrainerState"),
            "1.5.0": _names("NeptuneLogger"),
            "1.6.0": _names("Profiler"),
            "1.7.0": _names("gather_all_tensors"),
        },
        case="enum_until_it_has_parts",
        harmless=True,
    )

    @property
    def profiler_is_a_base_class(self) -> bool:
        """`Profiler` names the profilers' base class, and not the simple profiler."""
        return "Profiler" in self.redefined_names
