"""What 1.1 to 1.9 added beside the loop, where no conformance case holds it."""

import logging
import random
from argparse import ArgumentParser
from dataclasses import dataclass
from importlib import import_module
from pkgutil import resolve_name

import numpy as np
import pytest
import torch
from bridge.parts import loader

from compat import MisconfigurationException
from compat.legacy import paths
from compat.legacy.module.hparams import to_log
from compat.releases import find_release, names

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


def linear(pl):
    class Linear(pl.LightningModule):
        def __init__(self, rate=0.1):
            super().__init__()
            self.save_hyperparameters()
            self.net = torch.nn.LazyLinear(1)

        def training_step(self, batch, batch_idx):
            return self.net(batch[0].float()).square().mean()

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), self.hparams.rate)

    return Linear


def test_each_row_of_the_table_of_names_leads_somewhere():
    for module, name in (*paths._HOMES.values(), *paths._REDEFINED_HOMES.values()):
        assert hasattr(import_module(module), name)


def test_a_name_can_go_and_come_back():
    span = names.span_of("metrics", "Precision")
    assert [find_release(each) in span for each in ("0.9.0", "0.10.0", "1.0.0")] == [True, False, True]
    assert str(span) == "0.8.0 to 0.9.1 and 1.0.0 to 1.4.9"


def test_one_name_means_two_things(use_release):
    pl = use_release("1.5.10")
    assert issubclass(pl.callbacks.ModelSummary, pl.Callback)
    assert not issubclass(resolve_name("pytorch_lightning.utilities.model_summary:ModelSummary"), pl.Callback)


def test_flags_tell_of_this_machine_and_of_what_the_trainer_can_use(use_release):
    flags = use_release("1.5.10").utilities
    assert (flags._TORCH_GREATER_EQUAL_1_10, flags._DEEPSPEED_AVAILABLE, flags._TPU_AVAILABLE) == (True, False, False)
    assert bool(pytest.importorskip("omegaconf")) == flags._OMEGACONF_AVAILABLE
    assert flags.AMPType.NATIVE == "native"


def test_isolate_rng_takes_draws_back(use_release):
    seed = use_release("1.6.5").utilities.seed
    with seed.isolate_rng():
        inside = random.random(), np.random.rand(), torch.rand(())  # noqa: NPY002
    assert (random.random(), np.random.rand(), torch.rand(())) == inside  # noqa: NPY002


@pytest.mark.parametrize(("release", "dtype"), [("1.3.8", torch.float32), ("1.4.9", torch.float64)])
def test_a_dataclass_is_opened_from_1_4(use_release, release, dtype):
    batch = dataclass(frozen=True)(type("Batch", (), {"__annotations__": {"x": torch.Tensor}}))(torch.ones(1))
    assert use_release(release).utilities.move_data_to_device(batch, torch.float64).x.dtype == dtype


@pytest.mark.parametrize(("release", "name"), [("1.0.8", "lightning"), ("1.5.10", "pytorch_lightning")])
def test_messages_go_to_the_releases_logger(use_release, monkeypatch, release, name):
    said = []
    monkeypatch.setattr(logging.getLogger(name), "info", said.append)
    use_release(release).utilities.rank_zero_info("hello")
    assert said == ["hello"]


@pytest.mark.parametrize(("release", "in_place"), [("1.2.10", False), ("1.3.8", True)])
def test_flags_join_the_given_parser_from_1_3(use_release, release, in_place):
    parser = ArgumentParser()
    assert (use_release(release).Trainer.add_argparse_args(parser) is parser) == in_place


def test_later_flags_take_words(use_release):
    parser = use_release("1.5.10").Trainer.add_argparse_args(ArgumentParser())
    args = parser.parse_args(["--fast_dev_run", "true", "--precision", "bf16", "--devices", "2"])
    assert (args.fast_dev_run, args.precision, args.devices) == (True, "bf16", "2")
    assert parser.parse_args(["--precision", "16"]).precision == 16


def test_a_data_module_comes_back_from_a_checkpoint(use_release):
    class Data(use_release("1.7.7").LightningDataModule):
        def __init__(self, rows, size=1):
            super().__init__()
            self.save_hyperparameters()

        def load_state_dict(self, state):
            self.state = state

    torch.save({"datamodule_hyper_parameters": {"rows": 3, "size": 2}, Data.__qualname__: {"at": 5}}, "one.ckpt")
    data = Data.load_from_checkpoint("one.ckpt", size=4)
    assert (dict(data.hparams), data.state) == ({"rows": 3, "size": 4}, {"at": 5})


def test_hyperparameters_that_clash_are_refused_unless_one_side_is_not_logged(use_release):
    pl = use_release("1.6.5")

    class Data(pl.LightningDataModule):
        def __init__(self, rate, logger):
            super().__init__()
            self.save_hyperparameters("rate", logger=logger)

    assert to_log(linear(pl)(), Data(0.1, True)) == to_log(linear(pl)(), Data(5, False)) == {"rate": 0.1}
    assert to_log(pl.LightningModule(), None) is None
    with pytest.raises(MisconfigurationException, match="different values as rate"):
        to_log(linear(pl)(), Data(5, True))


def test_the_summarys_example_passes_the_hooks_of_a_batch(use_release):
    pl = use_release("1.6.5")

    class Hooked(linear(pl)):
        def transfer_batch_to_device(self, batch, device, dataloader_idx):
            return batch["x"].to(device)

        def on_after_batch_transfer(self, batch, dataloader_idx):
            return batch.repeat(2, 1)

        def forward(self, x):
            return self.net(x)

    module = Hooked()
    module.example_input_array = {"x": torch.ones(3, 4)}
    assert pl.utilities.model_summary.summarize(module).out_sizes == [[6, 1]]


@pytest.mark.parametrize(("release", "logged"), [("1.5.6", {}), ("1.5.7", None)])
def test_a_module_that_saved_no_hparams_logged_an_empty_set_at_first(use_release, release, logged):
    assert to_log(use_release(release).LightningModule(), None) == logged


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_rich_bar_without_options_is_no_cause_for_a_warning(use_release):
    assert use_release("1.6.5").callbacks.RichProgressBar(refresh_rate=5).refresh_rate == 5


def test_the_rich_callbacks_draw_plainly(use_release, capsys):
    pl = use_release("1.8.6")
    with pytest.warns(UserWarning, match="plain bar"):
        callbacks = [pl.callbacks.RichProgressBar(leave=True), pl.callbacks.RichModelSummary()]
    pl.Trainer(max_epochs=1, callbacks=callbacks, logger=False).fit(linear(pl)(), loader())
    assert "Epoch 0: 100%" in capsys.readouterr().out


def test_the_torch_profiler_reports_operators(use_release, tmp_path):
    pl = use_release("1.7.7")
    profiler = pl.profilers.PyTorchProfiler(dirpath="profiles", filename="operators", schedule=None)
    pl.Trainer(max_epochs=1, profiler=profiler, logger=False).fit(linear(pl)(), loader())
    assert "aten::" in (tmp_path / "profiles" / "fit-operators.txt").read_text()
