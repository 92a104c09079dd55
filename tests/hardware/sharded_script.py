"""Scenes for test_sharding.py. Each rank is a fork, which finds its place in variables such as torchrun sets."""

import os
import signal
import sys
import warnings
from functools import partial
from pathlib import Path

import pytest
import pytorch_lightning as pl
import torch
import torch.distributed.optim  # once, and not in each rank
from torch import nn
from torch.optim.optimizer import register_optimizer_step_post_hook
from torch.utils.data import DataLoader

sys.path.insert(0, str(Path(os.environ["TESTS"])))
from conformance import jobs

ROWS = torch.linspace(-1, 1, 16, dtype=torch.float64).reshape(4, 4).sin()
assert_same = partial(torch.testing.assert_close, rtol=1e-12, atol=1e-12)


def on_ranks(count, work):
    group = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": jobs.free_port(), "GROUP_RANK": 0}
    group |= {"WORLD_SIZE": count, "LOCAL_WORLD_SIZE": count}
    jobs.run(work, *[group | {"RANK": rank, "LOCAL_RANK": rank} for rank in range(count)])


def network():
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(4, 5), nn.Tanh(), nn.Linear(5, 3), nn.Tanh(), nn.Linear(3, 1)).double()


class Model(pl.LightningModule):
    """Every rank has the same batches, so any number of ranks gives the same weights."""

    def __init__(self, kind=torch.optim.Adam):
        super().__init__()
        self.net, self.kind = network(), kind

    def training_step(self, batch, batch_idx):
        return (self.net(batch) - 1).square().mean()

    def configure_optimizers(self):
        optimizer = self.kind([{"params": self.net[4].parameters()}, {"params": self.net[0].parameters()}], lr=0.1)
        return [optimizer], [torch.optim.lr_scheduler.LambdaLR(optimizer, lambda epoch: 0.5**epoch)]


def fit(model, strategy, count, *, epochs=2, resume=None, **options):
    options = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False} | options
    trainer = pl.Trainer(strategy=strategy, devices=count, max_epochs=epochs, replace_sampler_ddp=False, **options)
    trainer.fit(model, DataLoader(ROWS, batch_size=2), ckpt_path=resume)
    return trainer


def assert_same_files(first, second):
    first, second = (torch.load(each, weights_only=False) for each in (first, second))
    assert_same(first["state_dict"], second["state_dict"])
    for ours, theirs in zip(first["optimizer_states"], second["optimizer_states"], strict=True):
        assert sorted(ours["state"]) == sorted(theirs["state"]) != []
        assert_same(ours["state"], theirs["state"])
        assert ours["param_groups"] == theirs["param_groups"]


class SavingAlone(pl.Callback):
    """Between the backward pass and the step, where the other ranks are furthest ahead."""

    def __init__(self, name, rank=0):
        self.name, self.rank = name, rank

    def on_before_optimizer_step(self, trainer, module, optimizer, index):
        if trainer.global_step == 3 and trainer.global_rank == self.rank:
            torch.save(trainer._checkpoint_connector.dump_checkpoint(), f"{self.name}-alone{self.rank}.ckpt")

    def on_train_batch_end(self, trainer, module, *_):
        if trainer.global_step == 3 and trainer.is_global_zero:
            trainer.save_checkpoint(f"{self.name}-batch.ckpt")


def saving_and_resuming():
    def run(name, strategy, count, **options):
        saver = pl.callbacks.ModelCheckpoint(".", name + "-{epoch}")
        callbacks = [saver, SavingAlone(name), SavingAlone(name, 1)]
        trainer = fit(Model(), strategy, count, callbacks=callbacks, enable_checkpointing=True, **options)
        if trainer.is_global_zero:  # while the other ranks exit
            trainer.save_checkpoint(f"{name}-after.ckpt")

    run("one", None, 1)
    sys.modules["compat.runtime.state_exchange"]._CHUNK_BYTES = 1000
    on_ranks(2, partial(run, "two", "ddp_sharded", 2))
    for moment in ("alone0", "batch", "epoch=1", "after"):
        assert_same_files(f"two-{moment}.ckpt", f"one-{moment}.ckpt")
    assert_same_files("two-alone1.ckpt", "one-alone0.ckpt")

    run("straight", None, 1, epochs=3)
    run("on-one", None, 1, epochs=3, resume="two-after.ckpt")
    on_ranks(3, partial(run, "on-three", "ddp_sharded", 3, epochs=3, resume="two-after.ckpt"))
    for name in ("on-one", "on-three"):
        assert_same_files(f"{name}-after.ckpt", "straight-after.ckpt")


class FineTuned(Model):
    def __init__(self, kind, is_automatic):
        super().__init__(kind)
        self.automatic_optimization, self.held = is_automatic, []

    def training_step(self, batch, batch_idx):
        loss = super().training_step(batch * (self.global_rank + 1), batch_idx)
        if not self.automatic_optimization:
            self.optimizers().zero_grad()
            self.manual_backward(loss)
            self.optimizers().step()
        return loss

    def on_train_epoch_start(self):
        if self.current_epoch == 1:  # which moves other parameters to another rank
            self.net[2].zero_grad()
            self.trainer.optimizers[0].param_groups[0]["params"] += self.net[2].parameters()

    def on_train_epoch_end(self):
        self.held.append(self.all_gather(len(self.trainer.optimizers[0].state)).tolist())


class Normalized(torch.optim.SGD):
    """Its update depends on all gradients at once."""

    def step(self, closure):
        closure()
        nn.utils.clip_grad_norm_([each for group in self.param_groups for each in group["params"]], 0.01)
        super().step()


def numbers_of_ddp():
    def compare():
        momentum = partial(torch.optim.SGD, momentum=0.9)
        kinds = [(torch.optim.AdamW, True), (momentum, False), (partial(Normalized, momentum=0.9), True)]
        for kind, is_automatic in kinds:
            plain, sharded = FineTuned(kind, is_automatic), FineTuned(kind, is_automatic)
            options = {"gradient_clip_val": 0.5} if is_automatic else {}
            fit(plain, "ddp", 2, **options)
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                fit(sharded, "ddp_sharded", 2, **options)
            said = " ".join(str(each.message) for each in caught)
            assert_same(sharded.state_dict(), plain.state_dict())
            assert "lr_scheduler.step()" not in said
            if kind is kinds[-1][0]:
                assert "Normalized is not sharded" in said or os.environ["RANK"] == "1"
            else:
                assert plain.held == [[4, 4], [6, 6]]
                assert [sum(held) for held in sharded.held] == [4, 6]
                assert min(map(min, sharded.held)) > 0

    on_ranks(2, compare)


def requeueing():
    def signal_within_update(optimizer, *_):
        is_share = (
            type(optimizer) is torch.optim.Adam
            and "step" in vars(optimizer)
            and not optimizer._optimizer_step_pre_hooks
        )
        if is_share and any(state["step"] == 3 for state in optimizer.state.values()):
            signal.raise_signal(signal.SIGUSR1)

    class Marked(Model):
        def on_train_start(self):
            self.trainer.optimizers[0].register_step_pre_hook(lambda *_: None)  # which a rank's share of it lacks

    def task():
        register_optimizer_step_post_hook(signal_within_update)
        fit(Marked(), "ddp_sharded", 2)

    calls, port = jobs.stub_scontrol(), {"MASTER_PORT": jobs.free_port()}
    jobs.run(task, *[jobs.slurm(rank, 2) | port for rank in range(2)])
    assert calls.read_text() == "requeue 4711\n"
    os.rename("hpc_ckpt_1.ckpt", "requeued.ckpt")
    fit(Model(), None, 1, callbacks=[SavingAlone("one")])
    assert_same_files("requeued.ckpt", "one-batch.ckpt")


def failing():
    class Failing(pl.Callback):
        def __init__(self, how):
            self.how = how

        def on_train_batch_end(self, trainer, *_):
            if trainer.global_step == 3 and trainer.global_rank == 1:
                if self.how == "killed":
                    os._exit(0)
                raise RuntimeError("A bad batch.")

        def on_exception(self, trainer, *_):
            if trainer.is_global_zero:
                trainer.save_checkpoint(f"{self.how}.ckpt")

    def task(how):
        sys.modules["compat.runtime.sharded_optimizers"]._SECONDS_AFTER_FAILURE = 0.5 if how == "killed" else 60
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            with pytest.raises(RuntimeError):
                fit(Model(), "ddp_sharded", 2, callbacks=[Failing(how)])
        assert any("a fit cannot resume from it" in str(each.message) for each in caught) == (how == "killed")

    for how in ("raised", "killed"):
        on_ranks(2, partial(task, how))
    fit(Model(), None, 1, callbacks=[SavingAlone("one")])
    assert_same_files("raised.ckpt", "one-batch.ckpt")
    killed = torch.load("killed.ckpt", weights_only=False)
    assert "optimizer_states" not in killed
    assert_same(killed["state_dict"], torch.load("one-batch.ckpt", weights_only=False)["state_dict"])


def lite():
    from pytorch_lightning.lite import LightningLite

    class Training(LightningLite):
        def run(self, factors):
            net = network().float()
            net[0].requires_grad_(False)
            model, optimizer = self.setup(net, torch.optim.Adam(net.parameters(), lr=0.1))
            net.requires_grad_(True)
            for _ in range(3):
                optimizer.zero_grad()
                with self.no_backward_sync(model):
                    self.backward(model(ROWS).mean())
                self.backward(sum(model(ROWS * factor).square().mean() for factor in factors) / len(factors))
                nn.utils.clip_grad_norm_(net.parameters(), 0.1)
                optimizer.step()
            assert (len(optimizer.state) < 6) == (self.world_size > 1)
            saved = {"state_dict": net.state_dict(), "moments": optimizer.state_dict()["state"]}
            torch.save(saved, f"{self.global_rank}-of-{self.world_size}.pt")

    Training().run([1, 2])
    on_ranks(2, lambda: Training(strategy="ddp_sharded", devices=2).run([int(os.environ["RANK"]) + 1]))
    for rank in range(2):
        torch.testing.assert_close(torch.load(f"{rank}-of-2.pt"), torch.load("0-of-1.pt"))


globals()[sys.argv[1]]()
