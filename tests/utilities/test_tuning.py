import pickle
import sys
from argparse import Namespace
from pathlib import Path

import pytest
import torch
from callbacks.support import fit, model_of
from torch.utils.data import DataLoader

from compat.errors import MisconfigurationException
from compat.legacy.datamodule import LightningDataModule
from compat.legacy.module import LightningModule
from compat.legacy.tuning.lr_finder import LRFinder

RELEASES = pytest.mark.parametrize("release", ["0.7.6", "0.8.5", "0.9.0", "0.10.0", "1.0.8"])


@pytest.fixture(autouse=True)
def _skip_garbage_collection(monkeypatch):
    monkeypatch.setattr("gc.collect", lambda: 0)  # with torch loaded, it takes longer than a trial


class Model(LightningModule):
    def __init__(self, memory=1000, **hparams):
        super().__init__()
        self.hparams = Namespace(**{"lr": 0.01, "batch_size": 4} | hparams)
        self.weight = torch.nn.Parameter(torch.tensor(2.0))
        self.memory = memory
        self.sizes = []

    def training_step(self, batch, batch_idx):
        self.sizes.append(len(batch))
        if len(batch) > self.memory:
            raise RuntimeError("CUDA out of memory.")
        return {"loss": (self.weight * batch.mean()) ** 2 + 1}

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=self.hparams.lr)

    def train_dataloader(self):
        return DataLoader(torch.ones(50), batch_size=self.hparams.batch_size)


@pytest.fixture
def make_trainer(use_release):
    def make(release="0.9.0", **options):
        quiet = {"logger": False, "checkpoint_callback": False, "progress_bar_refresh_rate": 0, "weights_summary": None}
        return use_release(release).Trainer(**quiet | options)

    return make


@RELEASES
def test_a_sweep_stops_when_the_loss_runs_away(make_trainer, release):
    """The numbers are those of the real 0.9.0."""
    finder = make_trainer(release).lr_find(Model(), min_lr=1e-3, max_lr=100, num_training=40)
    rates, losses = finder.results["lr"], finder.results["loss"]
    assert len(rates) == len(losses) == 32
    assert rates[:3] == pytest.approx([0.001, 0.00177828, 0.00237137], rel=1e-5)
    assert losses[:3] == pytest.approx([5.0, 4.991927, 4.979616], rel=1e-5)
    assert finder.suggestion() == pytest.approx(0.177828, rel=1e-5)


def test_a_linear_sweep_has_one_point_for_each_optimizer_step(make_trainer):
    model = Model()
    finder = make_trainer(accumulate_grad_batches=2).lr_find(model, None, None, 0.0, 0.4, 4, "linear")
    assert finder.results["lr"] == pytest.approx([0.0, 0.2, 0.3, 0.4])
    assert len(model.sizes) == 8


def test_the_first_finder_took_its_rates_earlier_and_skipped_no_points(make_trainer):
    finder = make_trainer("0.7.5").lr_find(Model(), None, 0.01, 0.1, 5)
    assert finder.suggestion() == finder.results["lr"][-1] == pytest.approx(0.1)


@RELEASES
@pytest.mark.parametrize("search", ["lr_find", "scale_batch_size"])
@pytest.mark.parametrize("fails", [False, True])
def test_a_search_leaves_no_trace_but_in_the_counters(use_release, release, search, fails):
    class Counting(Model):
        steps = 0

        def on_after_backward(self):
            self.steps += 1
            if fails and self.steps == 5:
                raise RuntimeError("a bug")

        def on_save_checkpoint(self, checkpoint):
            checkpoint["steps"] = self.steps

        def on_load_checkpoint(self, checkpoint):
            self.steps = checkpoint["steps"]

    trainer, model = use_release(release).Trainer(max_epochs=2, max_steps=70), Counting(memory=9).eval()
    tuner = trainer.tuner
    before = vars(trainer) | vars(trainer._counters) | {"_module": model}
    if fails:
        with pytest.raises(RuntimeError, match="a bug"):
            getattr(tuner, search)(model)
        assert model.hparams.batch_size == 4
    else:
        getattr(tuner, search)(model)
        epoch = int(search == "lr_find" or release in ("0.7.6", "0.8.5", "0.9.0"))
        before.update(global_step=1, _accumulated_steps=1, current_epoch=epoch)
    after = vars(trainer) | vars(trainer._counters)
    assert {name: after[name] for name in before} == before
    assert (model.weight.item(), model.weight.grad, model.training, model.steps) == (2, None, False, 0)
    assert trainer.callback_metrics == {}
    assert model.configure_optimizers().defaults["lr"] == 0.01
    assert not list(Path().iterdir())


@RELEASES
def test_the_fit_after_tuning_is_the_fit_with_the_tuned_values(make_trainer, release):
    trainer = make_trainer(release, auto_lr_find=True, auto_scale_batch_size=True, max_epochs=20)
    tuned = Model(memory=9)
    if release in ("0.10.0", "1.0.8"):
        trainer.tune(tuned)
    trainer.fit(tuned)
    assert tuned.hparams.batch_size == 8
    assert tuned.hparams.lr != 0.01
    epochs = 19 if release in ("0.10.0", "1.0.8") else 18  # a search counted as an epoch, and each as a step
    by_hand, plain_trainer = Model(lr=tuned.hparams.lr, batch_size=8), make_trainer(release, max_epochs=epochs)
    plain_trainer.fit(by_hand)
    assert (tuned.weight, trainer.global_step) == (by_hand.weight, plain_trainer.global_step + 2)
    assert pickle.loads(pickle.dumps(tuned)).weight == tuned.weight


@pytest.mark.parametrize(
    ("release", "changed"), [("0.7.6", "hparams"), ("0.8.5", "module"), ("0.9.0", "hparams"), ("1.0.8", "hparams")]
)
def test_each_release_looks_for_the_rate_in_its_own_order(make_trainer, release, changed):
    model = Model()
    model.learning_rate = 0.01
    make_trainer(release, auto_lr_find=True).tune(model)
    assert (model.hparams.lr != 0.01, model.learning_rate != 0.01) == (changed == "hparams", changed == "module")


def test_a_dotted_name_reaches_into_hparams(make_trainer):
    model = Model(optimizer={"rate": None})
    make_trainer("0.7.6", auto_lr_find="optimizer.rate").tune(model)
    assert 0 < model.hparams.optimizer["rate"] <= 1


def test_a_sweep_too_short_to_suggest_keeps_the_rate(make_trainer):
    model = Model(batch_size=25)
    with pytest.warns(UserWarning, match="too few|stays 0.01"):
        make_trainer(auto_lr_find=True, max_epochs=1).fit(model)
    assert model.hparams.lr == 0.01


def test_a_sweep_ignores_the_files_that_a_fit_would_resume_from(make_trainer):
    first = make_trainer(max_epochs=1)
    first.fit(Model())
    path = first.hpc_save(".")
    with pytest.warns(UserWarning, match="present weights"):
        finder = make_trainer(resume_from_checkpoint=path).lr_find(Model(), num_training=3)
    assert finder.results["loss"][0] == pytest.approx(5)


@pytest.mark.parametrize(
    ("release", "mode", "memory", "max_trials", "size"),
    [
        ("0.9.0", "power", 11, 25, 8),
        ("0.9.0", "power", 1, 25, 1),
        ("0.9.0", "binsearch", 11, 25, 11),
        ("0.9.0", "binsearch", 1, 25, 1),
        ("0.9.0", "power", 1000, 3, 16),
        ("0.9.0", "binsearch", 1000, 3, 16),
        ("0.9.0", "power", 1000, 8, 512),
        ("1.0.8", "power", 1000, 8, 50),
        ("1.0.8", "binsearch", 1000, 8, 50),
        ("1.0.8", "power", 40, 25, 25),
        ("1.0.8", "binsearch", 40, 25, 40),
    ],
)
def test_the_batch_size_found(make_trainer, release, mode, memory, max_trials, size):
    model = Model(memory)
    assert make_trainer(release).scale_batch_size(model, mode, max_trials=max_trials) == size
    assert model.hparams.batch_size == size


def test_memory_too_small_for_one_sample_is_the_users_to_see(make_trainer):
    with pytest.raises(RuntimeError, match="out of memory"):
        make_trainer().scale_batch_size(Model(memory=0), "binsearch")


def test_a_datamodule_is_scaled_and_stays_attached(make_trainer):
    class Data(LightningDataModule):
        rows = 1

        def train_dataloader(self):
            return DataLoader(torch.ones(32), batch_size=self.rows)

    trainer, model, data = make_trainer("1.0.8", max_epochs=1), Model(memory=20), Data()
    assert trainer.tuner.scale_batch_size(model, batch_arg_name="rows", datamodule=data) == data.rows == 16
    model.sizes.clear()
    trainer.fit(model)
    assert model.sizes == [16, 16]


def test_tune_prepares_the_data_even_with_nothing_to_tune(make_trainer):
    data = LightningDataModule()
    make_trainer("1.0.8").tune(Model(), data)
    assert data.has_prepared_data


class TwoOptimizers(Model):
    def training_step(self, batch, batch_idx, optimizer_idx): ...

    def configure_optimizers(self):
        return [Model.configure_optimizers(self) for _ in range(2)]


@pytest.mark.parametrize(
    ("options", "use", "error", "advice"),
    [
        ({}, lambda t: t.lr_find(TwoOptimizers()), MisconfigurationException, "returned 2"),
        ({}, lambda t: t.lr_find(Model(), mode="cosine"), AssertionError, "'cosine'"),
        ({}, lambda t: t.lr_find(Model(), min_lr=0), ValueError, "above 0"),
        ({}, lambda t: t.lr_find(Model(), num_training=0), ValueError, "at least one step"),
        ({}, lambda t: t.scale_batch_size(Model(), "guess"), ValueError, "'guess'"),
        ({}, lambda t: t.scale_batch_size(Model(), steps_per_trial=0), ValueError, "at least 1"),
        ({}, lambda t: t.scale_batch_size(Model(), batch_arg_name="rows"), MisconfigurationException, "`rows`"),
        ({"auto_lr_find": "rate"}, lambda t: t.fit(Model()), MisconfigurationException, "`rate`"),
        ({"auto_scale_batch_size": True}, lambda t: t.fit(Model(), [1]), MisconfigurationException, "passed in"),
    ],
)
def test_refusals(make_trainer, options, use, error, advice):
    with pytest.raises(error, match=advice):
        use(make_trainer(**options))


def test_several_processes_cannot_tune(make_trainer):
    trainer = make_trainer()
    trainer.world_size = 2
    with pytest.raises(MisconfigurationException, match="one process"):
        trainer.lr_find(Model())


def finder_of(losses):
    finder = LRFinder("exponential", 1, len(losses), len(losses))
    finder.results = {"lr": list(range(1, len(losses) + 1)), "loss": losses}
    return finder


@pytest.mark.parametrize(("release", "rate"), [("0.7.6", 5), ("0.8.5", 3)])
def test_suggestions_came_to_pass_over_losses_that_are_no_number(use_release, release, rate):
    use_release(release)
    assert finder_of([9, 8, 5, 1, 1, float("nan")]).suggestion(0, 0) == rate


def test_the_plot_marks_the_suggestion(monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    pyplot = pytest.importorskip("matplotlib.pyplot")
    figure = finder_of([9] * 11 + [8, 5, 1, 1, 1]).plot(suggest=True)
    curve, mark = figure.axes[0].lines
    assert (len(curve.get_xdata()), mark.get_xydata().tolist(), figure.axes[0].get_xscale()) == (16, [[13, 5]], "log")
    pyplot.close(figure)


def test_plotting_names_the_missing_library(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match="pip install matplotlib"):
        finder_of([1]).plot()


def test_the_sweep_that_1_6_leaves_behind_is_told_and_spares_a_new_trainer(use_release):
    pl = use_release("1.6.5")
    model, trainer = model_of(pl), pl.Trainer(max_epochs=2, logger=False)
    trainer.tuner.lr_find(model, num_training=3)
    with pytest.warns(RuntimeWarning, match="new Trainer"):
        trainer.fit(model)
    assert fit(pl, model=model).optimizers[0].param_groups[0]["lr"] == 0.1


def test_a_tuner_of_the_scripts_own_and_the_finder_scale_alike(use_release):
    pl = use_release("1.9.5")
    tuner = pl.tuner.tuning.Tuner(pl.Trainer(max_epochs=2, logger=False))
    assert tuner.scale_batch_size(model_of(pl), max_trials=2) == 8
    trainer = fit(pl, finder := pl.callbacks.BatchSizeFinder(max_trials=2))
    assert (finder.optimal_batch_size, trainer.global_step) == (8, 2)
    with pytest.raises(MisconfigurationException, match='method="fit"'):
        tuner.lr_find(model_of(pl), method="test")
