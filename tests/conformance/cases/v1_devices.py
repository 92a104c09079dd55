# releases: 1.2.10 1.4.9 1.5.10 1.6.5 1.8.6
"""How the hardware arguments are read, and what is put back of a GPU's random state. Mocks stand in for the GPUs."""

from unittest import mock

import probe
import pytorch_lightning as pl
import torch

trainer = pl.Trainer(logger=False, num_processes=2, **{"strategy" if probe.at_least("1.5") else "accelerator": "ddp"})
strategy = trainer.strategy if probe.at_least("1.6") else trainer.training_type_plugin
probe.note("ddp on the CPU spawns", "Spawn" in type(strategy).__name__)

if probe.at_least("1.5"):
    for options in {"accelerator": "cpu", "devices": 2}, {"num_processes": 2}:
        probe.note("ranks of dp on the CPU", pl.Trainer(logger=False, strategy="dp", **options).world_size)

if not probe.at_least("1.7"):  # which counted the GPUs in a process of its own
    with mock.patch("torch.cuda.device_count", lambda: 4):
        probe.note("gpus as text", pl.utilities.device_parser.parse_gpu_ids("2"))

if probe.at_least("1.6"):
    restored = []
    gpu = {"is_initialized": lambda: True, "get_rng_state_all": lambda: ["state"], "set_rng_state_all": restored.extend}
    with mock.patch.multiple(torch.cuda, **gpu), pl.utilities.seed.isolate_rng():
        pass
    probe.note("restored on the GPUs", restored)
