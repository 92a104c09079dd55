"""Where the module, its batches and the logged values live in a run on a GPU.

A mode is "single", "dp", "ddp" or "horovod". `ddp2` and spawned ranks count as "ddp".
"""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, since, words


@behaviours
class ModulePlacement:
    """Moving the module to and from a GPU."""

    #: The Trainer moves the module by calling:
    #: - "cuda": `module.cuda`.
    #: - "to": `module.to`, even in a run on the CPU.
    moves_module_with: Literal["cuda", "to"] = changes("cuda", {"1.2.0": "to"}, case="gpu_calls", harmless=True)
    #: In these modes ("single" is one GPU), the module is moved to its GPU only after `configure_optimizers` and
    #: `on_fit_start`.
    modes_that_move_late: tuple[str, ...] = changes(
        words("single dp ddp"),
        {"0.5.3.3": words("dp ddp"), "0.8.5": ("ddp",), "0.9.0": (), "1.2.0": ("ddp",), "1.6.0": ()},
        case="gpu_hooks",
    )
    #: Under `ddp`, `on_fit_start` is called before the ranks start, and so before `setup`, the move to the GPU and
    #: `configure_optimizers`.
    ranks_follow_fit_start: bool = between("0.10.0", "1.2.0", case="gpu_wrappers")
    #: In these modes ("single" is one GPU), the Trainer makes its GPU the current CUDA device, which is where a plain
    #: `.cuda()` then goes.
    modes_that_select_gpu: tuple[str, ...] = changes(
        ("ddp",),
        {"0.7.2": words("dp ddp horovod"), "0.9.0": words("single dp ddp horovod")},
        case="gpu_calls",
        harmless=True,
    )
    #: The Trainer's GPU is already the current CUDA device in `setup`.
    selects_gpu_before_setup: bool = since("1.4.0", case="gpu_calls", harmless=True)
    #: CUDA_DEVICE_ORDER is set as the Trainer is built instead of as it moves the module.
    orders_gpus_when_built: bool = before("1.2.0", case="gpu_calls", harmless=True)
    #: The Trainer overwrites whatever the module has assigned to `on_gpu`.
    overwrites_on_gpu: bool = before("0.8.0", case="gpu_calls", harmless=True)
    #: Resuming from a checkpoint, which also ends a tuner's search, moves the module to the GPU together with any
    #: layers that it has gained.
    restoring_moves_module: bool = before("1.4.0", case="gpu_calls", harmless=True)
    #: The module is:
    #: - "nothing": left on its GPU after the Trainer has run.
    #: - "first_fit": moved back to the CPU after a Trainer's first fit, which may be a search of its tuner.
    #: - "each_call": moved back to the CPU after each fit, evaluation or prediction.
    offloads_after: Literal["nothing", "first_fit", "each_call"] = changes(
        "nothing", {"0.8.5": "first_fit", "1.3.0": "each_call"}, case="gpu_calls", harmless=True
    )
    #: After an error, the module is:
    #: - "nothing": left on its GPU.
    #: - "epochs": moved back to the CPU if the error came during the training epochs.
    #: - "call": moved back to the CPU, wherever in the Trainer's call the error came.
    offloads_after_error_in: Literal["nothing", "epochs", "call"] = changes(
        "nothing", {"1.1.0": "epochs", "1.3.0": "nothing", "1.6.0": "call"}, case="gpu_calls", harmless=True
    )
    #: The optimizers' state and the Trainer's metrics go back to the CPU with the module.
    offloads_state: bool = since("1.4.0", case="gpu_hooks", harmless=True)


@behaviours
class BatchPlacement:
    """Moving batches to and from a GPU."""

    #: The Trainer moves a batch to the GPU in place, within its lists and dicts, and there is no
    #: `transfer_batch_to_device`.
    moves_batches_in_place: bool = before("0.8.0", case="gpu_batches")
    #: Each training step gets a shallow copy of the batch, though batches are moved in place.
    copies_training_batch: bool = between("0.5.3.3", "0.7.4", case="gpu_batches")
    #: An object in a batch that is not a tensor is moved to the GPU by the first of these methods that it has.
    moves_objects_with: tuple[str, ...] = changes(
        (), {"0.4.9": ("cuda", "to"), "0.8.0": (), "0.8.2": ("to",)}, case="gpu_batches", harmless=True
    )
    #: An object in a batch that is not a tensor is moved to the GPU with `non_blocking=True`.
    moves_objects_without_blocking: bool = between("0.7.6", "0.9.0", case="gpu_batches", harmless=True)
    #: `transfer_batch_to_device` is given the GPU's number instead of a device.
    transfer_gets_gpu_number: bool = between("0.10.0", "1.2.0", case="gpu_batches", harmless=True)
    #: `predict` moves each batch's predictions to the CPU.
    offloads_predictions: bool = since("1.5.0", case="gpu_hooks", harmless=True)


@behaviours
class MetricPlacement:
    """Moving logged values to and from a GPU."""

    #: `self.log` puts:
    #: - "nothing": no value on the module's GPU.
    #: - "unreduced_numbers": a Python number on the module's GPU, unless that number is then reduced.
    #: - "everything": every value on the module's GPU.
    logs_to_gpu: Literal["nothing", "unreduced_numbers", "everything"] = changes(
        "nothing", {"1.2.0": "unreduced_numbers", "1.4.0": "everything"}, case="gpu_hooks", harmless=True
    )
    #: Once metrics have gone to the logger, `logged_metrics` holds them as:
    #: - "numbers": Python numbers.
    #: - "new_tensors": new tensors on the module's device.
    #: - "logged_values": the values that were logged, unconverted.
    written_row_holds: Literal["numbers", "new_tensors", "logged_values"] = changes(
        "numbers",
        {"1.2.0": "new_tensors", "1.4.0": "numbers", "1.6.0": "logged_values"},
        case="gpu_hooks",
        harmless=True,
    )
    #: `move_metrics_to_cpu` moves what is logged in an evaluation, as well as what is logged in training.
    offloads_evaluation_logs: bool = changes(True, {"1.4.0": False, "1.5.3": True}, case="gpu_hooks", harmless=True)
    #: `move_metrics_to_cpu` moves:
    #: - "loss": only the loss in a training step's output.
    #: - "all": the whole of a training step's output.
    #: - "nothing": nothing of a training step's output.
    offloads_of_training_output: Literal["loss", "all", "nothing"] = changes(
        "loss", {"1.4.0": "all", "1.5.0": "nothing"}, case="gpu_hooks", harmless=True
    )
    #: `move_metrics_to_cpu` moves:
    #: - "unlisted": the tensors of an evaluation step's output that are not in a list or a tuple.
    #: - "all": the whole of an evaluation step's output.
    #: - "nothing": nothing of an evaluation step's output.
    offloads_of_evaluation_output: Literal["unlisted", "all", "nothing"] = changes(
        "unlisted", {"1.4.6": "all", "1.5.3": "nothing"}, case="gpu_hooks", harmless=True
    )
