"""Run a small program on its old release, migrate it, run that on Lightning 2, and compare. All in this process."""

import runpy
import textwrap
from pathlib import Path

from migrate.rewriting import migrate

import compat
from compat.traces import compare, recording

_START = """import pytorch_lightning as pl
import torch
from torch.utils.data import DataLoader

seen = []


def note(*values):
    seen.append(values)


def data(rows=7, shift=0):
    return DataLoader(torch.arange(rows, dtype=torch.float32).view(-1, 1) / 4 + shift, batch_size=3)


def mean(outputs, key):
    return torch.stack([output[key] for output in outputs]).mean()


class Base(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.a, self.b = torch.nn.Parameter(torch.ones(1)), torch.nn.Parameter(torch.ones(1))

    def loss(self, batch):
        return (self.a * batch + self.b - 3).pow(2).mean()
"""
_OPTIMIZER = "\n    def configure_optimizers(self):\n        return torch.optim.SGD(self.parameters(), lr=0.05)\n"
_LOADERS = {"training": ("train", ""), "validation": ("val", "5, 1"), "test": ("test", "4, 2")}
TRAINS = 'def training_step(self, batch, batch_idx):\n    return {"loss": self.loss(batch)}\n'


def module(*methods, name="Model", bases="Base"):
    body = "\n\n".join(textwrap.dedent(each).strip("\n") for each in methods) or "pass"
    return f"class {name}({bases}):\n{textwrap.indent(body, '    ')}\n"


def fit(*models, options="", tests=False):
    trainer = f"trainer = pl.Trainer(max_epochs=2{', ' * bool(options)}{options})"
    lines = [trainer, "model = {}()", "trainer.fit(model)", *["trainer.test(model)"] * tests]
    return "\n".join("\n".join(lines).replace("{}()", f"{each}()") for each in models or ["Model"])


def _plain(value):
    """Nested lists and dicts, with floats cut to five digits."""
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if hasattr(value, "tolist"):
        assert not getattr(value, "requires_grad", False)
        return _plain(value.tolist())
    return float(f"{value:.5g}") if isinstance(value, float) else value


def _run(name, text):
    Path(f"{name}.py").write_text(text)
    with recording(f"{name}.trace"):
        return _plain(runpy.run_path(f"{name}.py")["seen"])


def trains_alike(release, *parts, notes=True):
    """No person is needed. The traces match, and so do the values that the program passes to `note`."""
    own = "\n\n".join(textwrap.dedent(each).strip("\n") + "\n" for each in parts)
    loaders = [
        f"\n    def {split}_dataloader(self):\n        return data({rows})\n"
        for stage, (split, rows) in _LOADERS.items()
        if f"{stage}_step" in own
    ]
    text = "".join([_START, _OPTIMIZER * ("configure_optimizers" not in own), *loaders, "\n\n", own])
    result, after = migrate(text, release)
    assert result.is_switched, after
    assert not result.left, after
    with compat.installed(release):
        before = _run("before", text)
    assert bool(before) == notes
    noted = _run("after", after)
    assert noted == before, f"{before}\nbecame\n{noted}\n{after}"
    verdict = compare("before.trace", "after.trace")
    assert verdict.matches, f"{verdict}\n{after}"
    return after
