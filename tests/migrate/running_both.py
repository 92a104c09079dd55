"""A small program, run as its release ran it and then, migrated, on stock Lightning 2."""

import json
import textwrap

from compat.diagnostics import RULES
from compat.releases import find_release
from compat.tools.analysis.sources import Source
from compat.tools.migrate import plan

# The score of each validation is read from a list, so a test decides which checkpoint is the best.
PROGRAM = """
import argparse, glob, json, os
import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import EarlyStopping, ModelCheckpoint
from torch.optim.lr_scheduler import ReduceLROnPlateau, StepLR

SCORES = [5, 3, 4, 2, 6, 7, 8, 9] + [10] * 40
seen = []


def note(*values):
    seen.append(values)
    with open("seen.json", "w") as file:
        json.dump(seen, file)


def saved(folder="out"):
    files = glob.glob(folder + "/**/*.ckpt", recursive=True)
    return sorted(round(torch.load(x, weights_only=False)["state_dict"]["weight"].item(), 5) for x in files)


def read(value):
    return json.loads(json.dumps(value))


def loader(rows):
    return torch.utils.data.DataLoader(torch.arange(1.0, rows + 1))


class Model(pl.LightningModule):
    def __init__(self, hparams=None):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.zeros(1))
        self.validations = 0
        {init}

    def forward(self, batch):
        return batch

    def training_step(self, batch, batch_idx):
        return {{"loss": -(self.weight * batch).sum()}}

    def validation_step(self, batch, batch_idx):
        score = torch.tensor(float(SCORES[self.validations]))
        self.validations += 1
{validation}

    def test_step(self, batch, batch_idx):
        note("tested", round(self.weight.item(), 5))

    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters(), lr=1.0)
        return [optimizer], [{schedulers}]

    def train_dataloader(self):
        return loader(4)

    def val_dataloader(self):
        return loader(1)

    def test_dataloader(self):
        return loader(1)

{methods}

model = Model()
{script}
note("weight", round(model.weight.item(), 5))
"""
_LOGGED = '        self.log("val_loss", score)\n        self.log("val_acc", score)'
_RETURNED = """        return {"score": score}

    def validation_epoch_end(self, outputs):
        return {"log": {"val_loss": outputs[0]["score"], "val_acc": outputs[0]["score"]}}"""


def toy(release, script, *, schedulers="", methods="", init=""):
    """In `script`, `TRAINER(` opens a Trainer without a sanity check."""
    return PROGRAM.format(
        init=init,
        validation=_LOGGED if release.startswith("1.") else _RETURNED,
        schedulers=schedulers,
        methods=textwrap.indent(textwrap.dedent(methods), "    "),
        script=textwrap.dedent(script).replace("TRAINER(", "pl.Trainer(num_sanity_val_steps=0, "),
    )


def notes_of_both(forks, folder, release, text, others=()):
    """What the old program noted, what the migrated one did, and its text. `others` has the text of further files."""
    old, new = folder / "old", folder / "new"
    files = {"train.py": text, **dict(others)}
    for side in old, new:
        side.mkdir()
        for name, content in files.items():
            (side / name).write_text(content)
    sources = [Source(new / name, content.encode()) for name, content in files.items()]
    result = plan(sources, find_release(release), set(RULES))
    assert result.is_switched, [each.message for each in result.left]
    for source in (*result.changes.values(), *result.created):
        source.path.write_bytes(source.data)
    forks.run(old / "train.py", release=release)
    forks.run(new / "train.py")
    return *(json.loads((side / "seen.json").read_text()) for side in (old, new)), (new / "train.py").read_text()


def assert_same(forks, folder, release, text, others=()):
    before, after, migrated = notes_of_both(forks, folder, release, text, others)
    assert after == before
    return migrated
