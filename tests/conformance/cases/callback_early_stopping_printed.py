# releases: 0.5.2.1 0.5.3.2
"""Up to 0.5.2 a verbose EarlyStopping prints its last line, and later it logs it."""

from contextlib import redirect_stdout
from io import StringIO

import probe
from pytorch_lightning.callbacks import EarlyStopping

stopper = EarlyStopping(patience=1, verbose=True, mode="min")
with redirect_stdout(StringIO()) as printed:
    probe.note("stops", [stopper.on_epoch_end(epoch, {"val_loss": 1.0}) for epoch in range(2)])
probe.note("printed", printed.getvalue())
