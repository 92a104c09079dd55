# releases: 1.0.8 1.1.8 1.6.5 1.7.7
"""Where `lightning_getattr` and `lightning_setattr` find a name that the module, `hparams` or the data module has."""

from types import SimpleNamespace

import probe
from pytorch_lightning.utilities.parsing import lightning_getattr, lightning_hasattr, lightning_setattr

data = SimpleNamespace(size=3, hparams={"rate": 0.5})
trainer = SimpleNamespace(datamodule=data)
model = SimpleNamespace(size=1, hparams={"size": 2}, trainer=trainer, _trainer=trainer)

probe.note("read", lightning_getattr(model, "size"))
lightning_setattr(model, "size", 9)
probe.note("written", [model.size, model.hparams["size"], data.size])
probe.note("in the data module's hparams", lightning_hasattr(model, "rate"))
try:
    lightning_getattr(model, "nowhere")
except (AttributeError, ValueError) as error:
    probe.note("missing", type(error).__name__)
