"""Before and after in plain sight. Each helper also checks that a second run changes nothing."""

import textwrap
from math import inf
from pathlib import Path
from unittest.mock import patch

from compat.diagnostics import RULES
from compat.releases import find_release
from compat.tools.analysis.sources import Source
from compat.tools.migrate import helper_module, plan

HEAD = "import pytorch_lightning as pl\nimport torch\n\n\n"
_METHODS = {
    "training_step": 'def training_step(self, batch, batch_idx):\n    return {"loss": self.loss(batch)}',
    "configure_optimizers": "def configure_optimizers(self):\n    return torch.optim.Adam(self.parameters())",
}
VALIDATES = """
def validation_step(self, batch, batch_idx):
    self.log("val_loss", self.loss(batch))
    self.log("val_acc", self.accuracy(batch))
"""
SCHEDULED = "def configure_optimizers(self):\n    optimizer = Adam(self.parameters())\n    return [optimizer], [{}]\n\n"
GAN = """
def training_step(self, batch, batch_idx, optimizer_idx):
    return self.losses[optimizer_idx](batch).mean()

def configure_optimizers(self):
    return [Adam(self.g.parameters()), Adam(self.d.parameters())], [{}]
"""
OPTIMIZER_STEP = "def optimizer_step(self, epoch, batch_nb, opt, index, second_order_closure=None):\n    "
FIT = "pl.Trainer({}).fit(Model())"
EPOCH_MEAN = """
def training_epoch_end(self, outputs):
    self.log("mean", sum(each["loss"] for each in outputs))
"""
TWO_OPTIMIZERS = """
def training_step(self, batch, batch_idx, optimizer_idx):
    if optimizer_idx == 0:
        return self.generator_loss(batch) * min(1, self.global_step / 100)
    if optimizer_idx == 1{}:
        return self.critic_loss(batch)

def configure_optimizers(self):
    return [torch.optim.Adam(self.generator.parameters()), torch.optim.Adam(self.critic.parameters())]
"""
STEP_LR = """
def configure_optimizers(self):
    optimizer = torch.optim.Adam(self.parameters())
    return [optimizer], [torch.optim.lr_scheduler.StepLR(optimizer, 1)]
"""
DATA = """
class Data(pl.LightningDataModule):
    def __init__(self, hparams, rows: int = 12, shuffle: bool = False):
        super().__init__()
        {}

    def setup(self, stage=None):
        self.train, self.val = random_split(load(), [8, 4])
"""
MANUAL = """
def __init__(self):
    super().__init__()
    self.automatic_optimization = False

def training_step(self, batch, batch_idx):
    optimizer = self.optimizers()
    self.toggle_optimizer(optimizer, 0)
    self.manual_backward(self.loss(batch), optimizer)
    optimizer.step()
    self.untoggle_optimizer(0)
"""


def program(methods="", script=""):
    """A module with `methods` and whatever else it needs, followed by `script`."""
    methods = textwrap.dedent(methods).strip("\n")
    parts = [methods, *(code for name, code in _METHODS.items() if f"def {name}(" not in methods)]
    body = textwrap.indent("\n\n".join(filter(None, parts)), "    ")
    return f"{HEAD}class Model(pl.LightningModule):\n{body}\n\n\n{textwrap.dedent(script).strip()}\n"


def fitting(arguments, before="", after=""):
    return program(
        VALIDATES, f"{before}\nmodel = Model()\ntrainer = pl.Trainer({arguments})\ntrainer.fit(model)\n{after}"
    )


def migrate(text, release="0.9.0", codes=RULES, **options):
    def once(text):
        source = Source(Path("model.py"), text.encode())
        with patch.object(helper_module, "_MOST_LINES_IN_PLACE", inf):  # so that the one text holds all the new code
            result = plan([source], find_release(release), set(codes), **options)
        assert not result.problems
        return result, result.changes.get(source, source).text

    result, after = once(text)
    assert once(after)[1] == after
    return result, after


def squeezed(text):
    return " ".join(text.split())


def rewrites(text, *wanted, without=(), release="0.9.0"):
    """No person is needed, and the result holds each of `wanted`, however it is indented."""
    result, after = migrate(text, release)
    assert result.is_switched, after
    assert not result.left, after
    for code in wanted:
        assert squeezed(code) in squeezed(after), after
    for code in ("pytorch_lightning.", *without):
        assert code not in after, after
    return after


def leaves_todo(text, code, about, release="0.9.0"):
    """A TODO with `code` speaks of `about`, and the code stays on the old package."""
    result, after = migrate(text, release)
    assert any(each.code == code and about in each.message for each in result.left), after
    assert f"# TODO(compat {code}): " in after
    assert not result.is_switched
    assert "lightning.pytorch as" not in after
    return after
