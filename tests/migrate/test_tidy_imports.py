"""An import goes with its last use, and only then."""

import pytest
from migrate.rewriting import program, rewrites

STEP = """
def training_step(self, batch, batch_idx):
    loss = self.loss(batch)
    return OrderedDict({"loss": loss, "log": {"a": loss}})
"""


def test_only_the_name_that_a_rewrite_left_unused_goes():
    rewrites("from collections import OrderedDict, deque\n" + program(STEP), "from collections import deque\n")


@pytest.mark.parametrize("use", ["OrderedDict()", '__all__ = ["OrderedDict"]', 'x: "OrderedDict[str, int]"'])
def test_a_name_that_is_still_needed_stays(use):
    rewrites("from collections import OrderedDict\n" + program(STEP, use), "import OrderedDict")


def test_names_that_now_come_from_one_module_share_a_line():
    old = "from pytorch_lightning import Trainer\nfrom pytorch_lightning.utilities.seed import seed_everything\n"
    text = old + program(script="seed_everything(1)\nTrainer()")
    rewrites(text, "from lightning.pytorch import Trainer, seed_everything", release="1.5.10")
