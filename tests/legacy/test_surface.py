"""Each old name works or says why not, and those that real projects use all work."""

import json
import pydoc
from argparse import ArgumentParser
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from pkgutil import resolve_name

import pytest
from legacy.linear import loader, module_of
from legacy.support import BATCHES, RELEASES, Notebook, Scored, fitted

from compat.errors import is_user_error
from compat.legacy import paths
from compat.releases import active_release, find_release, names

FLAGS = json.loads(Path(__file__).with_name("flags.json").read_text(encoding="utf-8"))
V1_RELEASES = ("1.1.8", "1.2.10", "1.3.8", "1.4.9", "1.5.10", "1.6.5", "1.7.7", "1.8.6", "1.9.5")
# From a survey of 75 code bases, each under a release that had it.
USED_NAMES = {
    "0.4.6": "data_loader models.trainer:Trainer root_module.root_module:LightningModule",
    "0.6.0": "logging:TestTubeLogger logging:LightningLoggerBase logging:rank_zero_only logging:MLFlowLogger",
    "0.7.6": """data_loader seed_everything Callback Trainer.add_argparse_args Trainer.from_argparse_args
        Trainer.default_attributes Trainer.lr_find Trainer.scale_batch_size LightningModule.load_from_metrics
        logging:TensorBoardLogger core.lightning:LightningModule core.memory:ModelSummary callbacks.base:Callback
        profiler:AdvancedProfiler utilities:rank_zero_only utilities:rank_zero_warn
        overrides.data_parallel:LightningDistributedDataParallel""",
    "0.7.1": "loggers:rank_zero_only",
    "0.9.0": """TrainResult EvalResult LightningDataModule callbacks:LearningRateLogger callbacks:ProgressBarBase
        callbacks:ModelCheckpoint callbacks:EarlyStopping loggers:TestTubeLogger loggers:LoggerCollection
        loggers:WandbLogger loggers:MLFlowLogger utilities:rank_zero_info utilities.distributed:rank_zero_only
        metrics:TensorMetric metrics:NumpyMetric metrics:Accuracy metrics:AUROC metrics:BLEUScore
        metrics.functional:accuracy""",
    "0.9.1rc1": "callbacks:GPUStatsMonitor callbacks:LearningRateMonitor callbacks:LearningRateLogger",
    "0.10.0": "callbacks:GPUStatsMonitor",
}


def assert_is_refusal(error, name):
    """It names what was asked for, and a sentence follows that gives the way out."""
    subject, _, way_out = str(error).partition(" is not supported. ")
    assert is_user_error(error), error
    assert subject.endswith(name), error
    assert way_out.endswith("."), error


@pytest.mark.parametrize("release", [*RELEASES, *V1_RELEASES])
def test_each_name_of_the_release_is_served_or_refused_with_a_reason(pl):
    release, served = active_release(), 0
    for path in filter(lambda path: names.has_module(release, path), names._modules().keys() - {names.TRAINER_METHODS}):
        module = import_module(f"pytorch_lightning.{path}".rstrip("."))
        for name in names.names_in(release, path):
            try:
                getattr(module, name)
                served += 1
            except AttributeError as error:
                assert_is_refusal(error, f"{module.__name__}.{name}")
                if not names.has_module(release, f"{path}.{name}".lstrip(".")):
                    with pytest.raises(ImportError) as raised:
                        exec(f"from {module.__name__} import {name}", {})
                    assert_is_refusal(raised.value, name)
    assert served > 20


@pytest.mark.parametrize("release", ["0.5.3.2", "0.6.0", "0.7.6", "0.8.5", "0.9.0", "1.0.8", *V1_RELEASES])
def test_each_attribute_of_a_fitted_trainer_and_its_parts_is_served_or_refused(pl, release):
    trainer = pl.Trainer(max_epochs=1, logger=False)
    if release in V1_RELEASES:
        trainer.fit(module_of(pl), loader())
    else:
        trainer.fit(Scored())
    owners = {
        "trainer": trainer,
        "strategy": trainer.strategy,
        "accelerator": trainer.accelerator_backend,
        "precision_plugin": trainer.precision_plugin,
        "bar": trainer.progress_bar_callback,
    }
    listed = [(key, name) for key in owners for name in names.attributes_of(key)]
    listed = [(key, name) for key, name in listed if names.has_attribute(active_release(), key, name)]
    assert len(listed) > 100
    for key, name in listed:
        try:
            getattr(owners[key], name)
        except AttributeError as error:
            assert_is_refusal(error, name)


@pytest.mark.parametrize("release", FLAGS)
def test_the_flags_are_the_releases_own(pl, release):
    """One more would clash with a flag that the script adds itself."""
    flags = vars(pl.Trainer.add_argparse_args(ArgumentParser()).parse_args([]))
    assert sorted(flags) == FLAGS[release].split()


@pytest.mark.parametrize("release", USED_NAMES)
def test_the_names_that_projects_use(pl, release):
    for entry in USED_NAMES[release].split():
        assert callable(resolve_name(f"pytorch_lightning{'.' if ':' in entry else ':'}{entry}")), entry


@pytest.mark.parametrize(("release", "name", "span"), [("1.0.8", "TrainResult", "0.9.0 to 0.10.0")])
def test_a_name_of_other_releases_says_which(pl, name, span):
    assert not hasattr(pl, name)
    with pytest.raises(AttributeError, match=span):
        getattr(pl, name)


def test_the_attributes_that_projects_read(pl, tmp_path):
    expected = {
        **dict.fromkeys(("use_dp", "use_ddp", "use_ddp2", "use_tpu", "interrupted", "show_progress_bar"), False),
        **dict.fromkeys(("gpus", "max_steps", "early_stop_callback", "checkpoint_callback"), None),
        **dict.fromkeys(("proc_rank", "global_rank", "num_gpus", "model.on_gpu", "model.use_ddp"), 0),
        **dict.fromkeys(("world_size", "current_epoch", "model.current_epoch"), 1),
        "max_epochs": 2,
        "batch_idx": BATCHES - 1,
        "total_batches": 2 * BATCHES,
        "add_log_row_interval": 3,
        "lr_schedulers": [],
        "default_save_path": str(tmp_path),
        "model.device.type": "cpu",
    }
    logger = Notebook()
    module = fitted(Scored(), max_epochs=2, row_log_interval=3, logger=logger)
    trainer = module.trainer
    assert {name: attrgetter(name)(trainer) for name in expected} == expected
    assert (trainer.get_model(), trainer.logger, module.logger) == (module, logger, logger)
    assert (trainer.global_step, len(trainer.optimizers)) == (2 * BATCHES, 1)
    assert trainer.get_train_dataloader() is trainer.train_dataloader
    assert trainer.is_overridden("validation_step")
    assert not trainer.is_overridden("test_epoch_end")
    assert (trainer.progress_bar_dict | trainer.callback_metrics)["val_loss"] == 1
    assert trainer.progress_bar_dict["loss"] == f"{trainer.avg_loss:.3f}" == "-0.438"
    losses = trainer.running_loss
    assert (sum(losses) / len(losses) if isinstance(losses, list) else losses.mean()) == trainer.avg_loss


@pytest.mark.parametrize("release", ["0.7.6", "0.9.0", "1.0.8"])
def test_the_attributes_that_projects_write(pl):
    trainer = fitted(Scored()).trainer
    trainer.save_checkpoint("one.ckpt")
    trainer.resume_from_checkpoint, trainer.check_val_every_n_epoch = "one.ckpt", 2
    trainer.max_epochs, trainer.min_epochs, trainer.min_steps = 9, 1, 1
    trainer.max_steps, trainer.mine = 4 * BATCHES + 1, "kept"
    trainer.fit(module := Scored())
    assert (set(module.seen["train"]), set(module.seen["val"]), trainer.mine) == ({1, 2, 3}, {1, 3}, "kept")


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


@pytest.mark.parametrize(("release", "is_enum"), [("1.2.10", True), ("1.3.0", False)])
def test_trainer_state_is_an_enum_until_it_has_parts(use_release, release, is_enum):
    pl = use_release(release)
    from pytorch_lightning.trainer.states import TrainerState

    assert isinstance(pl.Trainer().state, TrainerState)
    assert hasattr(TrainerState, "FINISHED") == is_enum


def test_a_dotted_name_is_found_by_trying_it_as_a_module_first(use_release):
    pl = use_release("1.5.10")
    assert pydoc.locate("pytorch_lightning.callbacks.ModelCheckpoint") is pl.callbacks.ModelCheckpoint
    assert pydoc.locate("pytorch_lightning.strategies.DDPStrategy") is None  # It came with 1.6.
    with pytest.raises(ModuleNotFoundError, match=r"No module named 'pytorch_lightning\.Trainer'"):
        __import__("pytorch_lightning.Trainer")
