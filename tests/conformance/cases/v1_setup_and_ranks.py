# releases: 1.2.0 1.2.10 1.3.8 1.4.9 1.5.10 1.6.5
"""Which process runs the hooks ahead of the loop, and what each of them then draws, with and without spawning."""

import multiprocessing
import os
import random
import sys

import jobs
import probe
import pytorch_lightning as pl
import torch

os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
QUIET = {"logger": False, "checkpoint_callback": False, "max_epochs": 1}
context = multiprocessing.get_context
multiprocessing.get_context = lambda method=None: context("fork")  # A new interpreter would take seconds to start.
PARENT = os.getpid()


class Model(pl.LightningModule):
    def __init__(self, channel):
        super().__init__()
        self.net, self.channel, self.drawn = probe.init(torch.nn.Linear(4, 1)), channel, []

    def draw(self, hook):
        self.drawn.append([hook, os.getpid() == PARENT, random.random()])

    def setup(self, stage=None):
        self.draw("setup")

    def on_fit_start(self):
        self.draw("on_fit_start")

    def configure_optimizers(self):
        self.draw("configure_optimizers")
        return torch.optim.SGD(self.parameters(), lr=0)

    def on_pretrain_routine_start(self):
        self.draw("on_pretrain_routine_start")

    def training_step(self, batch, batch_idx):
        self.draw("training_step")
        probe.note("%s, rank %d" % (self.channel, self.global_rank), self.drawn)
        return self.net(batch[0]).mean()

    def test_step(self, batch, batch_idx):
        self.draw("test_step")
        probe.note("%s, rank %d" % (self.channel, self.global_rank), self.drawn)


def seeded(channel):
    pl.seed_everything(3)
    random.random()
    return Model(channel)


def as_task():
    plugin = pl.plugins.DDPPlugin()
    pl.Trainer(accelerator="ddp_cpu", plugins=[plugin], num_processes=2, **QUIET).fit(seeded("task"), probe.loader(8))


if not probe.at_least("1.4"):
    group = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": jobs.free_port(), "WORLD_SIZE": 2, "LOCAL_WORLD_SIZE": 2}
    jobs.run(as_task, *[dict(group, GROUP_RANK=0, NODE_RANK=0, LOCAL_RANK=rank, RANK=rank) for rank in range(2)])

for call in ("fit", "test"):
    os.environ.update(MASTER_ADDR="127.0.0.1", MASTER_PORT=str(jobs.free_port()))
    model = seeded(call)
    getattr(pl.Trainer(accelerator="ddp_cpu", num_processes=2, **QUIET), call)(model, probe.loader(8))
    probe.note("parent", [model.drawn, random.random()])
