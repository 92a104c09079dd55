"""What the Trainer of 1.1 to 1.9 offers and refuses, beyond what the conformance cases record."""

import warnings

import pytest
import torch
from torch.utils.data import DataLoader, TensorDataset

from compat.errors import MisconfigurationException
from compat.loop.data.combined import CombinedLoader

QUIET = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False, "enable_model_summary": False}


def loader(rows=6):
    return DataLoader(TensorDataset(torch.arange(float(rows))[:, None]), batch_size=2)


def module_of(pl, **methods):
    class Model(pl.LightningModule):
        def __init__(self):
            super().__init__()
            self.net = torch.nn.Linear(1, 1)

        def forward(self, batch):
            return self.net(batch[0])

        def training_step(self, batch, batch_idx):
            return self(batch).square().mean()

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), lr=0.01)

    return type("Custom", (Model,), methods)()


def test_state_follows_the_run(use_release):
    pl, seen = use_release("1.5.10"), []

    def note(self, *_):
        state = self.trainer.state
        seen.append((state.fn, state.stage, self.trainer.training, self.trainer.validating))

    trainer = pl.Trainer(max_epochs=1, num_sanity_val_steps=1, limit_val_batches=1, **QUIET)
    assert trainer.state.status == "initializing"
    trainer.fit(module_of(pl, validation_step=note, on_train_start=note), loader(), loader())
    assert seen == [
        ("fit", "sanity_check", False, False),
        ("fit", "train", True, False),
        ("fit", "validate", False, True),
    ]
    assert (trainer.state.finished, trainer.state.stage) == (True, None)


def test_fit_loop_sets_the_limits_and_refuses_custom_loops(use_release):
    pl = use_release("1.7.7")
    trainer, module = pl.Trainer(max_epochs=1, **QUIET), module_of(pl)
    trainer.fit(module, loader())
    trainer.fit_loop.max_epochs += 2
    trainer.fit(module, loader())
    assert trainer.fit_loop.epoch_progress.current.completed == 3
    assert trainer.fit_loop.epoch_loop._batches_that_stepped == trainer.global_step == 9
    with pytest.raises(MisconfigurationException, match="cannot be customised"):
        trainer.fit_loop = object()
    with pytest.raises(AttributeError, match=r"fit_loop\.connect is not served"):
        trainer.fit_loop.connect()


@pytest.mark.parametrize(
    ("release", "options", "limits"),
    [
        ("1.1.8", {"max_steps": 5}, (1000, 5)),
        ("1.2.10", {"max_steps": 5}, (None, 5)),
        ("1.2.10", {}, (1000, None)),
        ("1.5.10", {"max_steps": 5}, (-1, 5)),
        ("1.9.5", {"max_time": "00:00:01:00"}, (-1, -1)),
        ("1.9.5", {"fast_dev_run": 4}, (1, 4)),
    ],
)
def test_limits_left_unset(use_release, release, options, limits):
    trainer = use_release(release).Trainer(**options)
    assert (trainer.max_epochs, trainer.max_steps) == limits


def test_a_returned_log_is_reported_as_ignored(use_release):
    pl = use_release("1.3.8")
    module = module_of(pl, training_step=lambda self, batch, _: {"loss": self(batch).sum(), "log": {"a": 1}})
    trainer = pl.Trainer(max_epochs=1, **QUIET)
    with pytest.warns(UserWarning, match="`log` dict is ignored"):
        trainer.fit(module, loader())
    assert trainer.callback_metrics == {}


@pytest.mark.parametrize(
    ("methods", "problem"),
    [
        ({"on_train_end": lambda self: self.log("a", 1.0)}, "cannot be called in on_train_end"),
        ({"training_epoch_end": lambda self, _: self.log("a", 1.0, on_step=True)}, "only the epoch's value"),
        ({"training_epoch_end": lambda self, _: {"a": 1}}, "must return None"),
        ({"training_step": lambda self, batch, _: {"a": 1}}, "no `loss`"),
    ],
)
def test_what_the_release_refused(use_release, methods, problem):
    pl = use_release("1.5.10")
    with pytest.raises(MisconfigurationException, match=problem):
        pl.Trainer(max_epochs=1, **QUIET).fit(module_of(pl, **methods), loader())


def test_text_cannot_be_logged(use_release):
    pl = use_release("1.9.5")
    with pytest.raises(ValueError, match="`a` must be a number"):
        pl.Trainer(max_epochs=1, **QUIET).fit(module_of(pl, on_train_start=lambda self: self.log("a", "b")), loader())


def test_an_epochs_value_is_computed_once_however_often_it_is_read(use_release):
    """Under DDP each computation is an exchange, and the bar reads on the first rank alone."""
    pl = use_release("1.5.10")

    class Counting(torch.nn.Module):
        computed, _forward_cache = 0, None

        def compute(self):
            self.computed += 1
            return torch.tensor(1.0)

        def reset(self):
            pass

    metric = Counting()
    module = module_of(
        pl,
        on_train_batch_start=lambda self, *_: self.log("a", metric, on_step=False, on_epoch=True),
        on_train_epoch_end=lambda self: [self.trainer.callback_metrics["a"] for _ in range(3)],
    )
    pl.Trainer(max_epochs=2, **QUIET).fit(module, loader())
    assert metric.computed == 2


def test_predict_came_with_1_2(use_release):
    pl = use_release("1.1.8")
    with pytest.raises(MisconfigurationException, match=r"came with 1\.2"):
        pl.Trainer(**QUIET).predict(module_of(pl), loader())


def test_predict_needs_a_loader_and_may_keep_nothing(use_release):
    pl = use_release("1.9.5")
    trainer, module = pl.Trainer(limit_predict_batches=2, **QUIET), module_of(pl)
    with pytest.raises(MisconfigurationException, match="no predict_dataloader"):
        trainer.predict(module)
    assert len(trainer.predict(module, loader())) == 2
    assert trainer.predict(module, loader(), return_predictions=False) is None


def test_toggle_model_freezes_the_other_optimizers_parameters_for_a_while(use_release):
    pl, seen = use_release("1.6.5"), []

    def training_step(self, batch, batch_idx):
        optimizer = self.optimizers()[0]
        with optimizer.toggle_model():
            seen.append([each.requires_grad for each in self.parameters()])
        seen.append([each.requires_grad for each in self.parameters()])
        assert isinstance(optimizer, torch.optim.SGD)

    module = module_of(
        pl,
        training_step=training_step,
        configure_optimizers=lambda self: [torch.optim.SGD([each], lr=0.1) for each in self.parameters()],
    )
    module.automatic_optimization = False
    pl.Trainer(max_epochs=1, limit_train_batches=1, **QUIET).fit(module, loader())
    assert seen == [[True, False], [True, True]]


class Stream:
    def __init__(self, count):
        self.count = count

    def __iter__(self):
        return iter(range(self.count))


@pytest.mark.parametrize(
    ("mode", "batches"),
    [
        ("min_size", [{"a": 0, "b": [0]}, {"a": 1, "b": [1]}]),
        ("max_size_cycle", [{"a": 0, "b": [0]}, {"a": 1, "b": [1]}, {"a": 0, "b": [2]}]),
    ],
)
def test_combined_loaders_without_a_length(mode, batches):
    assert [*iter(CombinedLoader({"a": Stream(2), "b": [Stream(3)]}, mode))] == batches


def test_combined_loaders_show_their_parts():
    short, long = loader(2), loader(6)
    combined = CombinedLoader([short, long], "max_size_cycle")
    assert (len(combined), len(combined.dataset)) == (3, 6)
    assert combined.dataset.datasets == [short.dataset, long.dataset]
    assert combined.sampler == [short.sampler, long.sampler]
    with pytest.raises(MisconfigurationException, match="min_size or max_size_cycle"):
        CombinedLoader([short], "longest")


@pytest.mark.parametrize(
    ("methods", "is_old"),
    [
        ({"on_before_optimizer_step": lambda self, optimizer, opt_idx: None}, True),
        ({"on_before_optimizer_step": lambda self, optimizer: None}, False),
        ({"on_validation_batch_end": lambda self, out, b, i, dataloader_idx=0: None}, False),
    ],
)
def test_a_signature_that_lightning_2_cannot_call_is_reported(use_release, methods, is_old):
    pl = use_release("1.7.7")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        pl.Trainer(max_epochs=1, **QUIET).fit(module_of(pl, **methods), loader())
    assert any("LC205" in str(each.message) for each in caught) == is_old
