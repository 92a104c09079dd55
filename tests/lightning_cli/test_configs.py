"""What the conformance cases `v1_cli_*` leave out: every class in a config, bad input, and what the releases lost."""

import inspect
import os
import pickle
import re
import sys
from importlib import import_module
from pathlib import Path

import jsonargparse
import pytest
import torch
import yaml

from compat.errors import MisconfigurationException
from compat.legacy.cli import parser as parser_module
from compat.legacy.cli.class_paths import served_classes
from compat.legacy.cli.shown_signatures import signature_for
from compat.releases import active_release

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(autouse=True)
def _restored(monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.setattr(sys, "argv", ["train.py"])


@pytest.fixture
def build(use_release):
    def build(release, *flags, **options):
        pl = use_release(release)
        cli = import_module("pytorch_lightning.utilities.cli")

        class Model(pl.LightningModule):
            def __init__(self):
                super().__init__()
                self.layer = torch.nn.Linear(1, 1)

            def training_step(self, batch, batch_idx):
                return self.layer(batch).mean()

            def test_step(self, batch, batch_idx):
                pass

            def configure_optimizers(self):
                return torch.optim.SGD(self.parameters(), lr=0.1)

            def train_dataloader(self):
                return torch.utils.data.DataLoader(torch.ones(2, 1))

            test_dataloader = train_dataloader

        class CLI(cli.LightningCLI):
            subcommands = staticmethod(lambda: {"fit": cli.LightningCLI.subcommands()["fit"]})

        sys.argv[1:] = flags
        defaults = {"max_epochs": 1, "logger": False, "enable_checkpointing": False}
        return CLI(Model, **{"run": False, "trainer_defaults": defaults} | options)

    return build


REQUIRED = {
    "save_dir": "logs",
    "monitor": "loss",
    "scheduling": {1: 2},
    "swa_lrs": 0.1,
    "pruning_fn": "l1_unstructured",
}
NOT_BUILT = """Trainer CometLogger NeptuneLogger MLFlowLogger WandbLogger GPUStatsMonitor QuantizationAwareTraining
    XLAStatsMonitor LoggerCollection PassThroughProfiler XLAProfiler"""


@pytest.mark.parametrize("release", ["1.3.8", "1.4.9", "1.5.10", "1.6.5", "1.7.7", "1.8.6", "1.9.5"])
def test_each_class_takes_all_the_defaults_of_its_release(use_release, release):
    """A saved config spells out every one of them."""
    use_release(release)
    built = set()
    for listed, kind in served_classes(active_release()):
        parameters = list(inspect.signature(signature_for(kind).__init__).parameters.values())[1:]
        is_wanted = not listed.package.startswith(("plugins", "strategies", "accelerators")) or re.fullmatch(
            "DDP(Spawn)?(Plugin|Strategy)", listed.name
        )
        if is_wanted and listed.name not in NOT_BUILT.split() and not inspect.isabstract(kind):
            options = {each.name: each.default for each in parameters}
            kind(**options | {name: value for name, value in REQUIRED.items() if name in options})
            built.add(listed.name)
    assert built >= {"ModelCheckpoint", "ModelPruning", "TensorBoardLogger", "SimpleProfiler", "DDPPlugin"}


def test_arguments_that_a_class_hands_to_another_library_are_taken(build):
    strategy = {"class_path": "DDPStrategy", "init_args": {"find_unused_parameters": False, "process_group": None}}
    Path("given.yaml").write_text(yaml.safe_dump({"trainer": {"strategy": strategy}}))
    flags = ["--trainer.strategy.init_args.bucket_cap_mb=5", "--trainer.strategy.process_group_backend=gloo"]
    cli = build("1.8.6", "-c", "given.yaml", *flags)
    assert cli.trainer.strategy._ddp_kwargs == {"find_unused_parameters": False, "bucket_cap_mb": 5}


def test_a_lazy_default_may_have_such_arguments(build, use_release):
    strategy = jsonargparse.lazy_instance(use_release("1.8.6").strategies.DDPStrategy, find_unused_parameters=False)
    cli = build("1.8.6", "--trainer.strategy.process_group_backend=gloo", trainer_defaults={"strategy": strategy})
    assert cli.trainer.strategy._ddp_kwargs == {"find_unused_parameters": False}


def test_a_function_may_build_the_trainer(build, use_release):
    pl = use_release("1.6.5")

    def trainer(epochs: int = 1) -> pl.Trainer:
        return pl.Trainer(max_epochs=2 * epochs)

    assert build("1.6.5", "--trainer.epochs=3", trainer_class=trainer, trainer_defaults={}).trainer.max_epochs == 6


def test_a_spawned_rank_saves_the_config(build):
    cli = build("1.9.5", "--trainer.max_epochs=7")
    (saver,) = (each for each in cli.trainer.callbacks if hasattr(each, "parser"))
    pickle.loads(pickle.dumps(saver)).setup(cli.trainer, cli.model, "fit")
    assert yaml.safe_load(Path("config.yaml").read_text())["trainer"]["max_epochs"] == 7


def test_a_projects_class_wins_over_one_that_torch_added_later(build, monkeypatch):
    own = type("Adafactor", (torch.optim.SGD,), {"__module__": __name__})
    monkeypatch.setitem(globals(), "Adafactor", own)
    assert type(build("1.7.7", "--optimizer=Adafactor").model.configure_optimizers()) is own


def test_a_test_may_follow_a_fit_and_the_picked_seed_is_saved(build):
    cli = build("1.7.7", "fit", run=True)
    cli.trainer.test(cli.model)
    assert yaml.safe_load(Path("config.yaml").read_text())["seed_everything"] == int(os.environ["PL_GLOBAL_SEED"])


def test_an_earlier_runs_config_is_kept(build):
    Path("config.yaml").write_text("mine")
    with pytest.raises(RuntimeError, match=r"--trainer\.default_root_dir.*save_config_overwrite=True"):
        build("1.5.10", "fit", run=True)
    assert Path("config.yaml").read_text() == "mine"


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--trainer.callbacks=LearningRateMonitor", "LearningRateMonitor is left out"),
        ('--lr_scheduler={"class_path": "torch.optim.lr_scheduler.LinearLR"}', "ignores the scheduler"),
        ("--optimizer=Adam", "takes the place of Model.configure_optimizers"),
    ],
)
def test_what_the_release_passed_over_is_reported(build, flag, message):
    with pytest.warns(UserWarning, match=message):
        build("1.6.5", flag)


@pytest.mark.parametrize("flag", ["--trainer.max_epochs=many", "--trainer.inference_mode=true", "--optimizer=Adum"])
def test_a_wrong_flag_is_named(build, capsys, flag):
    with pytest.raises(SystemExit):
        build("1.6.5", flag)
    assert flag[2:].partition("=")[0] in capsys.readouterr().err.rpartition("error")[2]


def test_wrong_arguments_are_named(build):
    with pytest.raises(TypeError, match="unexpected keyword argument 'sed'"):
        build("1.9.5", sed=1)
    with pytest.raises(MisconfigurationException, match="Cannot add arguments from <class 'int'>"):
        build("1.9.5", datamodule_class=int)


def test_the_help_names_the_releases_classes(build, capsys):
    with pytest.raises(SystemExit):
        build("1.9.5", "--help")
    text = capsys.readouterr().out
    assert "pytorch_lightning.callbacks.TQDMProgressBar" in text
    assert "compat.legacy" not in text


def test_a_missing_or_unknown_jsonargparse_names_the_way_out(build, monkeypatch):
    monkeypatch.setattr(jsonargparse, "__version__", "5.0.0")
    with pytest.raises(ImportError, match=r"5\.0\.0 is installed\. Run `lightning-compat setup`"):
        build("1.9.5")
    monkeypatch.setattr(parser_module, "jsonargparse", None)
    with pytest.raises(ModuleNotFoundError, match=r"lightning-compat\[cli\]"):
        build("1.9.5")


def test_keywords_of_later_releases_are_honoured(build):
    cli = build("1.6.5", save_config_kwargs={"overwrite": True, "config_filename": "mine.yaml"})
    (saver,) = (each for each in cli.trainer.callbacks if hasattr(each, "config_filename"))
    assert (saver.overwrite, saver.config_filename) == (True, "mine.yaml")
