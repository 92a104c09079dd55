"""Reading the hyperparameters that a logger wrote."""

import argparse
from typing import Any

import lightning.pytorch as pl


def read_hyperparameters(path: Any) -> argparse.Namespace:
    """Those of a hparams.yaml, or of the meta_tags.csv of an old run."""
    if str(path).endswith(".csv"):
        return argparse.Namespace(**pl.core.saving.load_hparams_from_tags_csv(path))
    return argparse.Namespace(**pl.core.saving.load_hparams_from_yaml(path))
