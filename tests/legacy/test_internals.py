"""The private names that scripts use. Their values are in the conformance cases; here are the refusals and the rest."""

import logging
import pickle
import warnings

import pytest
import torch
from legacy.linear import QUIET, loader, module_of

from compat.errors import MisconfigurationException
from compat.launch import python_logger


@pytest.fixture
def release():
    return "1.9.5"


def fit(pl, module, **options):
    trainer = pl.Trainer(max_epochs=2, **QUIET, **options)
    trainer.fit(module, loader())
    return trainer


def test_a_refusal_that_every_fit_would_meet_comes_before_the_first_step(pl):
    def on_train_end(self):
        self.trainer.fit_loop.epoch_loop.teardown()

    module = module_of(pl, on_train_end=on_train_end)
    line = on_train_end.__code__.co_firstlineno + 1
    with pytest.raises(AttributeError, match=rf"fit_loop\.epoch_loop\.teardown is not supported.*line {line}"):
        fit(pl, module)
    assert module.global_step == 0


def test_a_refusal_behind_a_condition_is_announced_at_the_start(pl):
    class Late(pl.Callback):
        def on_train_epoch_end(self, trainer, module):
            with torch.no_grad():
                if trainer.current_epoch == 35:
                    trainer.strategy.teardown()
                    trainer._results.reset()

    with pytest.warns(UserWarning, match="The run will stop if it reaches") as caught:
        assert fit(pl, module_of(pl), callbacks=[Late()]).current_epoch == 2
    said = " ".join(str(each.message) for each in caught)
    assert "trainer.strategy.teardown is not supported" in said
    assert "trainer._results.reset is not supported" in said


def test_code_that_is_ready_for_an_absent_name_is_left_alone(pl):
    class Careful(pl.Callback):
        def on_train_end(self, trainer, module):
            try:
                trainer._results.reset()
            except AttributeError:
                self.has_ended = True

        def on_train_start(self, trainer, module):
            trainer.strategy.mine = trainer.run_stage = 1

        def teardown(self, trainer, module, stage):
            self.sum = trainer.strategy.mine + trainer.run_stage

        def on_fit_end(self, trainer, module):
            if hasattr(trainer, "_signal_connector"):
                trainer._signal_connector.teardown()

    with warnings.catch_warnings():
        warnings.filterwarnings("error", "The run will stop")
        fit(pl, module_of(pl), callbacks=[careful := Careful()])
    assert (careful.has_ended, careful.sum) == (True, 2)


def test_looking_ahead_loads_no_data(pl):
    def on_train_epoch_end(self):
        return self.trainer.estimated_stepping_batches

    events = []
    methods = {"on_train_epoch_end": on_train_epoch_end, "setup": lambda self, stage: events.append("setup")}
    module = module_of(pl, train_dataloader=lambda self: events.append("loader") or loader(), **methods)
    pl.Trainer(max_epochs=1, **QUIET).fit(module)
    assert events == ["setup", "loader"]


def test_what_the_loop_would_not_follow_cannot_be_set(pl):
    trainer = fit(pl, module_of(pl))
    loop = trainer.fit_loop.epoch_loop
    for owner, name in ((loop, "_should_check_val_fx"), (loop.batch_progress.current, "ready"), (trainer.state, "fn")):
        with pytest.raises(MisconfigurationException, match=f"{name} cannot be set"):
            setattr(owner, name, 0)
    assert pickle.loads(pickle.dumps(trainer.state)) == trainer.state


@pytest.mark.parametrize("release", ["1.3.8"])
def test_an_attribute_of_other_releases_says_which(pl):
    with pytest.raises(AttributeError, match=r"It is in Lightning 1\.5\.0"):
        pl.Trainer()._data_connector  # noqa: B018
    assert pl.Trainer().dev_debugger.track_early_stopping_history(None, 0) is None


def test_a_module_is_rebuilt_from_a_dumped_checkpoint(pl):
    from pytorch_lightning.core.saving import _load_state
    from pytorch_lightning.utilities.deepspeed import convert_zero_checkpoint_to_fp32_state_dict

    trainer = fit(pl, module := module_of(pl))
    rebuilt = _load_state(type(module), trainer._checkpoint_connector.dump_checkpoint(), strict=True)
    torch.testing.assert_close(rebuilt.state_dict(), module.state_dict())
    trainer.save_checkpoint("whole.ckpt")
    convert_zero_checkpoint_to_fp32_state_dict("whole.ckpt", "copy.ckpt")
    torch.testing.assert_close(type(module).load_from_checkpoint("copy.ckpt").state_dict(), module.state_dict())
    with pytest.raises(MisconfigurationException, match="zero_to_fp32"):
        convert_zero_checkpoint_to_fp32_state_dict(".", "copy.ckpt")


def test_the_precision_plugin_clips_and_casts(pl):
    plugin = pl.Trainer(precision="bf16", **QUIET).precision_plugin
    assert isinstance(plugin, pl.plugins.MixedPrecisionPlugin)
    assert not isinstance(pl.Trainer(**QUIET).precision_plugin, pl.plugins.MixedPrecisionPlugin)
    weight = torch.nn.Parameter(torch.ones(2, 2))
    optimizer, weight.grad = torch.optim.SGD([weight], lr=1), torch.full((2, 2), 2.0)
    plugin.clip_grad_by_norm(optimizer, 2)
    assert weight.grad[0, 0] == pytest.approx(1)
    plugin.clip_grad_by_value(optimizer, 0.5)
    assert weight.grad[0, 0] == 0.5
    with plugin.forward_context():
        assert (weight @ weight).dtype == torch.bfloat16


@pytest.mark.parametrize(("release", "holder"), [("1.5.10", "training_type_plugin"), ("1.9.5", "strategy")])
def test_a_connected_module_is_saved_without_a_run(pl, holder, tmp_path):
    trainer, module = pl.Trainer(**QUIET), module_of(pl)
    getattr(trainer, holder).connect(module)
    trainer.save_checkpoint(tmp_path / "untrained.ckpt")
    saved = torch.load(tmp_path / "untrained.ckpt", weights_only=False)
    torch.testing.assert_close(saved["state_dict"], module.state_dict())


def test_a_bar_can_follow_the_loaders(pl):
    totals = []

    class Following(pl.callbacks.TQDMProgressBar):
        def on_validation_batch_start(self, trainer, module, batch, batch_idx, dataloader_idx):
            if self.has_dataloader_changed(dataloader_idx):
                totals.append(self.total_val_batches_current_dataloader)

    module = module_of(pl, validation_step=lambda self, *_: None)
    trainer = pl.Trainer(max_epochs=1, logger=False, callbacks=[bar := Following(2)])
    trainer.fit(module, loader(), [loader(), torch.utils.data.DataLoader(range(5))])
    assert totals == [2, 2, 3, 5]
    assert [bar._should_update(count, 3) for count in (1, 2, 3)] == [False, True, True]


@pytest.mark.parametrize(
    ("release", "name"), [("1.1.8", "pytorch_lightning"), ("1.2.3", "lightning"), ("1.3.1", "pytorch_lightning")]
)
def test_the_packages_logger_has_its_handler_from_the_import_on(use_release, monkeypatch, release, name):
    python_logger._configured.cache_clear()
    with monkeypatch.context() as patch:
        patch.setattr(logging.root, "handlers", [])
        patch.setattr(logging.getLogger("pytorch_lightning"), "handlers", [])
        patch.setattr(logging.getLogger("pytorch_lightning"), "propagate", True)
        pl = use_release(release)
        logging.root.addHandler(logging.NullHandler())
        assert (pl._logger.name, len(pl._logger.handlers)) == (name, 1)


def test_a_view_refuses_a_write_that_the_loop_would_not_follow(pl):
    trainer = pl.Trainer(**QUIET)
    for view, name, value in (
        (trainer.precision_plugin, "precision", 16),
        (trainer.precision_plugin, "scaler", torch.amp.GradScaler("cpu")),
        (trainer.fit_loop, "split_idx", 1),
        (trainer.fit_loop, "restarting", True),
    ):
        with pytest.raises(MisconfigurationException, match=name):
            setattr(view, name, value)
    trainer.fit_loop.restarting, trainer.fit_loop.max_epochs = False, 7
    assert (trainer.precision, trainer.max_epochs) == ("32", 7)
