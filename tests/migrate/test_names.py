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


@pytest.mark.parametrize(
    ("methods", "code", "about"),
    [
        (
            'def log(self):\n    pass\n\ndef training_step(self, b, i):\n    return {"loss": b.log(), "log": i}',
            "LC101",
            "of its own",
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
        ("1.5.10", "pl.loggers.neptune.NeptuneLogger()", "LC401", "Neptune has closed"),
        ("0.8.5", "pl.metrics.Fbeta(3)", "LC403", "--release"),
        ("1.5.10", "from pl_bolts.models import VAE\nVAE()", "LC402", "pl_bolts"),
    ],
)
def test_what_today_s_packages_lack_gets_a_todo(release, line, code, about):
    leaves_todo(program(script=line), code, about, release)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("from numpy import Inf, pi\nprint(Inf, pi)", "from numpy import pi, inf\nprint(inf, pi)"),
        ("import numpy as np\nint = 3\nnp.int", "import builtins\nint = 3\nbuiltins.int"),
        ("from fractions import gcd as g\ng(1, 2)", "from math import gcd as g\ng(1, 2)"),
        ("import fractions\nfractions.gcd(1, 2)", "import math\nmath.gcd(1, 2)"),
        ("from torch._six import inf, nan\nprint(inf)", "from math import inf\nprint(inf)"),
        ("from torch._six import container_abcs as c\nc.Set", "from collections import abc as c\nc.Set"),
        ("from torch import _six\n_six.int_classes", "int"),
        (
            "if old:\n    from torch._six import int_classes\nelse:\n    int_classes = int\nint_classes",
            "if old:\n    int_classes = int\nelse:\n    int_classes = int\nint_classes",
        ),
        ("from torch._six import inf\n__all__ = ['inf']", "from math import inf\n__all__ = ['inf']"),
        ("try:\n    from torch._six import inf\nexcept ImportError:\n    from math import inf\ninf", None),
        ("import numpy as np\nnp.int  # compat: ignore[LC501]", None),
        (
            "import torchaudio\ntorchaudio.set_audio_backend('sox')\ntorchaudio.save",
            "import torchaudio\ntorchaudio.save",
        ),
        ("from test_tube import Experiment\nfrom pl_bolts.models import VAE\npass", "pass"),
    ],
)
def test_a_name_changes_with_its_import(old, new):
    start = "import pytorch_lightning as pl\npl.Callback\n"
    assert rewrites(f"{start}{old}\n").partition("pl.Callback\n")[2].split() == (new or old).split()


@pytest.mark.parametrize(
    ("release", "old", "new"),
    [
        ("1.5.10", "utilities.types import EPOCH_OUTPUT\nx: EPOCH_OUTPUT", "x: list"),
        ("1.5.10", "utilities import _TORCH_GREATER_EQUAL_1_8 as new\nprint(new)", "print(True)"),
        ("1.5.10", "utilities import _HYDRA_AVAILABLE as has\nhas", 'module_available("hydra")'),
        ("1.5.10", "utilities.xla_device import XLADeviceUtils as X\nX.tpu_device_exists()", ".is_available()"),
        ("1.4.9", "core.saving import ModelIO\nModelIO.CHECKPOINT_HYPER_PARAMS_KEY", "LightningModule.CHECKPOINT"),
        ("1.4.9", "core.memory import ModelSummary\nModelSummary(LightningModule(), mode='full')", "max_depth=-1"),
        ("1.4.9", "callbacks import GPUStatsMonitor\nGPUStatsMonitor(temperature=True)", "DeviceStatsMonitor()"),
        ("1.4.9", "utilities.parsing import str_to_bool\nassert str_to_bool('Yes') > str_to_bool('off')", "def str_"),
        ("1.4.9", "utilities.distributed import sync_ddp_if_available as f\nassert f(3) == 3", "sync_ddp_if_"),
        ("1.4.9", "utilities.distributed import all_gather_ddp_if_available as f\nf", "lightning.fabric"),
        ("1.4.9", "utilities import cloud_io as io\nio.atomic_save({1: 2}, 'f')\nassert io.load('f') == {1: 2}", "def"),
        (
            "1.4.9",
            "callbacks import Callback\nimport pytorch_lightning as p\np.plugins.environments.SLURMEnvironment",
            "environments import SLURM",
        ),
        ("1.4.9", "plugins import Plugin\ndef f(x: Plugin) -> list[Plugin]: ...", "f(x: Any) -> list[Any]"),
        ("1.4.9", "utilities import apply_func\napply_func.apply_to_collection(1, int, str)", "lightning_utilities"),
    ],
)
def test_a_removed_utility_has_a_successor_that_runs(release, old, new):
    text = f"from pytorch_lightning import LightningModule\nfrom pytorch_lightning.{old}\n"
    exec(rewrites(text, new, release=release), {})


def test_a_collection_of_loggers_becomes_the_list():
    script = """
    from pytorch_lightning.loggers import LoggerCollection

    def find(trainer):
        if isinstance(trainer.logger, LoggerCollection):
            return [each for each in trainer.logger]
    """
    rewrites(program(script=script), "if len(trainer.loggers) > 1:", "each in trainer.loggers]", release="1.5.10")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("if parse(pl.__version__) < parse('1.4'):\n    old()\nelse:\n    # why\n    new()", "# why\nnew()"),
        (
            "major = int(pl.__version__[0])\nx = 1 if major < 2 else 2",
            "major = int(pl.__version__[0])\nx = 1 if True else 2",
        ),
        ("assert pl.__version__.startswith('1.5')\nprint(pl.__version__)", "print(pl.__version__)"),
    ],
)
def test_a_test_of_the_version_keeps_its_answer(old, new):
    assert rewrites(program(script=old), release="1.5.10").endswith(f"\n\n{new}\n")


def test_a_test_of_the_version_that_cannot_be_worked_out_gets_a_todo():
    leaves_todo(program(script="print(pl.__version__ > wanted())"), "LC402", "tests Lightning's version")


def test_test_tubes_parser_is_a_plain_one_without_a_search():
    script = """
    from test_tube import HyperOptArgumentParser
    parser = HyperOptArgumentParser(strategy="random_search")
    parser.opt_list("--lr", default=0.1, type=float, options=[0.1, 0.2], tunable=True)
    flags = parser.parse_args(["--lr", "3"])
    """
    exec(rewrites(program(script=script)), names := {})
    assert names["flags"].lr == 3
    leaves_todo(program(script=f"{script}flags.trials(3)"), "LC404", "HyperOptArgumentParser")


@pytest.mark.parametrize(
    ("options", "rates"),
    [
        ("3, 6, 0.1, 0.2", [0.1, 0.55, 1.0, 1.0, 0.8, 0.4, 0.2, 0.4, 0.8]),
        ("0, 4, 0.5", [0.5, 0.426777, 0.25, 0.073223, 0.0, 0.146447, 0.5, 0.853553, 1.0]),
    ],
)
def test_the_schedule_of_pl_bolts_keeps_its_rates(options, rates):
    """They are those of lightning-bolts 0.5.0."""
    script = f"""
    from pl_bolts.optimizers.lr_scheduler import LinearWarmupCosineAnnealingLR
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=1.0)
    schedule, rates = LinearWarmupCosineAnnealingLR(optimizer, {options}), []
    for _ in range(9):
        rates += schedule.get_last_lr()
        optimizer.step(), schedule.step()
    """
    exec(rewrites(program(script=script), release="1.5.10"), names := {})
    assert names["rates"] == pytest.approx(rates, abs=1e-6)


def test_lars_and_the_top_k_of_pl_bolts_keep_their_values():
    """They are those of lightning-bolts 0.5.0."""
    script = """
    from pl_bolts.metrics import precision_at_k
    from pl_bolts.optimizers import LARS
    weight = torch.nn.Parameter(torch.tensor([1.0, -2.0]))
    optimizer = LARS([weight], 0.5, momentum=0.9, weight_decay=0.1, nesterov=True, trust_coefficient=0.2)
    for _ in range(3):
        optimizer.zero_grad()
        optimizer.step(lambda: (weight - 3).square().sum().backward())
    shares = precision_at_k(torch.eye(3) + torch.arange(3) / 9, torch.tensor([0, 2, 0]), (1, 2))
    result = [*weight.tolist(), *map(float, shares)]
    """
    exec(rewrites(program(script=script), release="1.5.10"), names := {})
    assert names["result"] == pytest.approx([1.578344, -0.487409, 33.333332, 66.666664], abs=1e-5)


def test_a_figure_still_becomes_an_array():
    script = """
    import numpy as np
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    canvas = FigureCanvasAgg(Figure((1, 2), dpi=4, facecolor="red"))
    canvas.draw()
    pixels = np.fromstring(canvas.tostring_rgb(), dtype=np.uint8, sep="").reshape(8, 4, 3)
    """
    exec(rewrites(program(script=script)), names := {})
    assert names["pixels"][4, 2].tolist() == [255, 0, 0]
    assert names["pixels"].flags.writeable
