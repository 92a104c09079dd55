"""Where a W&B logger without a `save_dir` has the default checkpoints go. The values are from the releases' source."""

import pytest
from loggers.test_wandb import wandb  # noqa: F401 (the offline client)


@pytest.mark.slow
@pytest.mark.parametrize(("release", "is_in_run"), [("1.3.8", True), ("1.4.9", False)])
def test_wandb_saves_in_the_runs_folder_up_to_1_3(use_release, release, is_in_run):
    logger = use_release(release).loggers.WandbLogger(offline=True)
    run = logger.experiment
    assert logger.save_dir == (run.dir if is_in_run else None)
