"""How long `lightning-compat check` takes, start-up included: python benchmarks/check.py

The targets are under a second for 20,000 lines, and no more than ten times as long for ten times as many.
Each project is made of old modules that subclass a base in another file, beside plain torch code.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LINES = 20_000
TARGET_SECONDS = 1.0
REPEATS = 3
NOISE = 1.2  # what two timings of the same work may differ by

BASE = """\
import pytorch_lightning as pl


class Base(pl.LightningModule):
    def validation_epoch_end(self, outputs):
        return {"val_loss": sum(output["val_loss"] for output in outputs) / len(outputs)}
"""
IMPORTS = """\
from base import Base

import pytorch_lightning as pl
import numpy as np
import torch
import torch.nn as nn
"""
MODULE = """

class Model{number}(Base):
    def __init__(self, options):
        super().__init__()
        self.net = Block{number}(options.width)
        self.hparams = options

    def training_step(self, batch, batch_idx):
        images, labels = batch
        loss = nn.functional.cross_entropy(self.net(images), labels)
        return {{"loss": loss, "log": {{"train_loss": loss}}}}

    def configure_optimizers(self):
        weights = self.net.parameters()
        return torch.optim.SGD(weights, self.hparams.rate)


def train{number}(hparams):
    trainer = pl.Trainer(gpus=hparams.gpus, max_epochs=10)
    trainer.fit(Model{number}(hparams))
"""
BLOCK = '''

class Block{number}(nn.Module):
    """Two convolutions with a shortcut."""

    def __init__(self, width, stride=1):
        super().__init__()
        self.first = nn.Conv2d(width, width, kernel_size=3, stride=stride, padding=1)
        self.second = nn.Conv2d(width, width, kernel_size=3, padding=1)
        self.scale = np.sqrt(2.0 / width)

    def forward(self, x):
        # The shortcut is added before the last activation.
        hidden = torch.relu(self.first(x))
        if self.training:
            hidden = hidden * self.scale
        return torch.relu(self.second(hidden) + x)
'''


def write_project(folder, lines, *, pinned):
    """Returns how many modules it holds."""
    (folder / ".git").mkdir()
    (folder / ".gitignore").write_text("*.ckpt\nlogs/\n")
    (folder / "base.py").write_text(BASE)
    if pinned:
        (folder / "requirements.txt").write_text("pytorch-lightning==0.9.0\n")
    text = IMPORTS + MODULE.format(number=0) + "".join(BLOCK.format(number=number) for number in range(10))
    files = -(-lines // text.count("\n"))
    for number in range(files):
        (folder / f"model_{number}.py").write_text(text)
    return files


def seconds(lines, *, pinned):
    with tempfile.TemporaryDirectory() as folder:
        modules = write_project(Path(folder), lines, pinned=pinned)
        times = []
        # An installed package has its bytecode, so the first run may write it.
        environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": f"{folder}/.bytecode"}
        for _ in range(REPEATS):
            start = time.perf_counter()
            command = [sys.executable, "-m", "compat", "check", "--format", "json"]
            result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=False)
            times.append(time.perf_counter() - start)
        found = sum(finding["code"] == "LC101" for finding in json.loads(result.stdout)["findings"])
        assert found == modules, f"{found} log dicts were found in {modules} modules"
        return min(times)


def main():
    is_met = True
    for pinned in True, False:
        small, large = seconds(LINES, pinned=pinned), seconds(10 * LINES, pinned=pinned)
        kind = "release pinned " if pinned else "release guessed"
        print(f"{kind}: {LINES:,} lines {small:.2f} s; {10 * LINES:,} lines {large:.2f} s ({large / small:.1f} times)")
        is_met &= small < TARGET_SECONDS and large < 10 * small * NOISE
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
