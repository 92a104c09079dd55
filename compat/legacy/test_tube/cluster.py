"""test-tube's SLURM launcher, which is not served."""

from __future__ import annotations

from typing import Any

from compat.errors import MisconfigurationException


class SlurmCluster:
    """Importable, since scripts import it and use it only on a cluster."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        raise MisconfigurationException(
            "test-tube's SlurmCluster is not served. Submit each trial with an sbatch script of your own that "
            "runs `srun lightning-compat run train.py ...`; `hparams.trials(n)` lists the trials."
        )
