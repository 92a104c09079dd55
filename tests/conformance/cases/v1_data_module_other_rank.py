# releases: 1.2.10 1.3.8
"""Up to 1.2, even the script's own call of `prepare_data` does nothing on a rank that is not its machine's first."""

import os

os.environ["LOCAL_RANK"] = "1"  # which Lightning reads as it is imported

import probe
import pytorch_lightning as pl


class Data(pl.LightningDataModule):
    is_prepared = False

    def prepare_data(self):
        self.is_prepared = True


data = Data()
data.prepare_data()
probe.note("is prepared", data.is_prepared)
