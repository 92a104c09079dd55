"""Before and after in plain sight. Each helper also checks that a second run changes nothing."""

import textwrap
from pathlib import Path

from compat.diagnostics import RULES
from compat.releases import find_release
from compat.tools.migrate import plan
from compat.tools.sources import Source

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


def doubts(text, code, about, release="0.9.0"):
    """A TODO with `code` speaks of `about`, and the code stays on the old package."""
    result, after = migrate(text, release)
    assert any(each.code == code and about in each.message for each in result.left), after
    assert f"# TODO(compat {code}): " in after
    assert not result.is_switched
    assert "lightning.pytorch as" not in after
    return after
