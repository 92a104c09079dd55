# releases: 0.7.5 1.0.8 1.4.9
"""TensorBoardLogger: a folder with a variable in it, and nested hyperparameters that come without metrics."""

import glob
import os
from argparse import Namespace

import probe
from pytorch_lightning.loggers import TensorBoardLogger

os.environ["RUNS"] = "expanded"
logger = TensorBoardLogger("$RUNS", "run", 0, **{"default_hp_metric": False} if probe.at_least("0.10") else {})
probe.note("folder", logger.log_dir)

writer = logger.experiment
logger.log_hyperparams(Namespace(net={"width": 4}))
logger.save()
writer.close()
folder = glob.escape(logger.log_dir)
for path in glob.glob(os.path.join(folder, "meta_tags.csv")):
    with open(path) as tags:
        probe.note("tags", [line.partition(",")[0] for line in tags])
for path in glob.glob(os.path.join(folder, "events.*")):
    with open(path, "rb") as events:
        probe.note("has a summary of hyperparameters", b"_hparams_" in events.read())
