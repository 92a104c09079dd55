"""Imports, and names and attributes that have moved or gone."""

import pytest
from migrate.rewriting import (
    fitting,
    leaves_todo,
    migrate,
    program,
    rewrites,
)


def test_attributes_get_their_new_names():
    method = """
    def report(self, other):
        if self.trainer.use_dp or self.trainer.use_ddp2:
            mean()
        print(self.trainer.proc_rank, not self.use_ddp, self.trainer.get_model(), other.proc_rank)
    """
    wanted = "other): print(self.trainer.global_rank, not (self.trainer.world_size > 1), self.trainer.lightning_module"
    rewrites(program(method), wanted, "other.proc_rank")
    leaves_todo(program("def report(self):\n    print(self.trainer.avg_loss)"), "LC305", "avg_loss")


@pytest.mark.parametrize(
    ("methods", "code", "about"),
    [
        ("def on_validation_end(self):\n    self.reset()", "LC210", "never called"),
        ("def report(self):\n    if self.trainer is None:\n        work()", "LC208", "RuntimeError"),
        ("def report(self):\n    self.logger.experiment[0].add_text()", "LC306", "`loggers`"),
        (
            'def log(self):\n    pass\n\ndef training_step(self, b, i):\n    return {"loss": b, "log": i}',
            "LC101",
            "hides",
        ),
    ],
)
def test_a_name_that_means_something_else_now_gets_a_todo(methods, code, about):
    leaves_todo(program(methods), code, about)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "from pytorch_lightning import (\n    Trainer,  # ours\n)\n",
            "from lightning.pytorch import (\n    Trainer,  # ours\n)\n",
        ),
        (
            "from pytorch_lightning.core.lightning import LightningModule\n",
            "from lightning.pytorch import LightningModule\n",
        ),
        ("from pytorch_lightning import Callback, TrainResult\n", "from lightning.pytorch import Callback\n"),
        (
            "from pytorch_lightning.callbacks import LearningRateLogger\nLearningRateLogger()\n",
            "from lightning.pytorch.callbacks import LearningRateMonitor\nLearningRateMonitor()\n",
        ),
        (
            "import pytorch_lightning as p\np.logging.WandbLogger\n",
            "import lightning.pytorch as p\np.loggers.WandbLogger\n",
        ),
        ("from pytorch_lightning import logging\n", "from lightning.pytorch import loggers as logging\n"),
        ("import pytorch_lightning_extras\n", "import pytorch_lightning_extras\n"),
    ],
)
def test_imports(old, new):
    assert migrate(old)[1] == new


def test_what_is_written_for_lightning_2_already_stays():
    rewrites(fitting('accelerator="gpu", devices=2'), 'accelerator="gpu", devices=2', without=['"cpu"'])
    rewrites(program(script="import lightning.pytorch as new\nnew.Trainer()"), "new.Trainer()")


def test_a_removed_library_name_becomes_its_twin():
    script = "import collections\nimport numpy as np\nprint(np.int, np.NaN, collections.Mapping, torch.int)"
    rewrites(program(script=script), "import collections.abc", "print(int, np.nan, collections.abc.Mapping, torch.int)")
    leaves_todo(program(script=f"{script}\nint = 3"), "LC501", "numpy.int")


def test_a_list_of_loaders_that_is_now_one_loader_gets_a_todo():
    leaves_todo(fitting("", after="print(trainer.val_dataloaders[0])"), "LC305", "not a list", "1.7.7")


@pytest.mark.parametrize(
    ("release", "old", "new"),
    [
        ("1.5.10", "plugins import DDPPlugin as name", "lightning.pytorch.strategies import DDPStrategy as name"),
        ("1.7.7", "utilities.seed import seed_everything as name", "lightning.pytorch import seed_everything as name"),
        ("1.7.7", "profiler import Profiler as name", "lightning.pytorch.profilers import Profiler as name"),
        ("1.7.7", "utilities.apply_func import apply_to_collection as name", "lightning_utilities.core.apply_func"),
        ("1.2.10", "metrics import Metric as name", "from torchmetrics import Metric as name"),
    ],
)
def test_a_moved_name_is_found(release, old, new):
    rewrites(f"from pytorch_lightning.{old}\n\nprint(name)\n", new, release=release)


@pytest.mark.parametrize(
    ("release", "line", "code", "about"),
    [
        ("1.1.8", "print(pl.metrics.Metric)", "LC403", "torchmetrics"),
        ("1.5.10", "import torchmetrics; torchmetrics.Accuracy()", "LC503", "task"),
        ("1.5.10", "from pl_bolts.datamodules import CIFAR10DataModule", "LC402", "pl_bolts"),
        ("1.7.7", "pl.cli.LightningCLI(Model)", "LC301", "flags and files"),
    ],
)
def test_what_today_s_packages_lack_gets_a_todo(release, line, code, about):
    leaves_todo(program(script=line), code, about, release)
