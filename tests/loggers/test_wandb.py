"""With the real client, offline."""

import os
import pickle
from argparse import Namespace
from pathlib import Path
from unittest import mock

import pytest
import torch

from compat.legacy.loggers.wandb import WandbLogger

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def wandb(tmp_path):
    kept = {name: value for name, value in os.environ.items() if not name.startswith("WANDB_")}
    folders = {f"WANDB_{kind}_DIR": str(tmp_path / "home") for kind in ("CONFIG", "CACHE", "DATA")}
    quiet = {"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false", "DO_NOT_TRACK": "true"}
    local = {"WANDB_CONSOLE": "off", "WANDB_X_DISABLE_STATS": "true", "WANDB_X_DISABLE_META": "true"}
    with mock.patch.dict(os.environ, {**kept, **folders, **quiet, **local}, clear=True):
        client = pytest.importorskip("wandb")
        yield client
        client.finish()
        client.teardown()


def test_old_arguments_reach_the_run(use_release):
    use_release("0.9.0")
    logger = WandbLogger("mine", "logs", True, None, False, "v1", "project", ["tag"], True, group="group")
    assert (logger.name, logger.version) == ("mine", "v1")
    logger.log_hyperparams(Namespace(net={"width": 4}, layer=torch.nn.ReLU))
    logger.watch(torch.nn.Linear(1, 1))
    logger.log_metrics({"loss": 0.5}, 7)
    Path(logger.save_dir, "epoch=0.ckpt").touch()
    logger.finalize("success")
    run = logger.experiment
    assert (run.name, run.id, run.tags, run.group, logger.name) == ("mine", "v1", ("tag",), "group", "project")
    assert dict(run.config) == {"net/width": 4, "layer": "ReLU"}
    assert (run.summary["loss"], run.summary["global_step"], run.summary["_step"]) == (0.5, 7, 0)
    assert logger.save_dir == run.dir
    assert Path(run.dir).resolve().is_relative_to(Path("logs").resolve())
    assert pickle.loads(pickle.dumps(logger)).version == "v1"
    assert WandbLogger(offline=True).experiment.id != "v1"


def fit_twice():
    logger = WandbLogger(offline=True)
    logger.log_metrics({"loss": 0.5}, 7)
    logger.finalize("success")
    logger.log_metrics({"loss": 0.25}, 2)
    return logger.experiment


def test_a_row_for_a_passed_step_gets_a_step_of_its_own(use_release):
    use_release("0.7.6")
    with pytest.warns(UserWarning, match="a step that it has passed"):
        summary = fit_twice().summary
    assert (summary["loss"], summary["global_step"], summary["_step"]) == (0.25, 2, 8)


def test_a_second_fit_counts_on(use_release):
    use_release("1.0.8")
    assert fit_twice().step == 9


def test_early_releases_join_a_run_and_end_it(use_release, wandb):
    use_release("0.7.1")
    run = wandb.init()
    logger = WandbLogger()
    assert logger.experiment is run
    logger.finalize()
    assert (wandb.run, logger.version) == (None, run.id)


def test_a_second_logger_ends_the_first_run_without_an_option_that_old_clients_refuse(use_release, wandb):
    use_release("0.9.0")
    first = WandbLogger().experiment
    with (
        mock.patch.object(wandb, "init", wraps=wandb.init) as init,
        mock.patch.object(first, "finish", wraps=first.finish) as finish,
    ):
        second = WandbLogger().experiment
    assert (finish.call_count, wandb.run) == (1, second)
    assert second.id != first.id
    assert "reinit" not in init.call_args.kwargs


def test_too_many_arguments_are_refused(use_release):
    use_release("1.0.8")
    with pytest.raises(TypeError, match="log_model, experiment"):
        WandbLogger(*[None] * 10)


@pytest.mark.parametrize(("release", "starts_at_once", "save_dir"), [("1.5.10", False, None), ("1.7.7", True, ".")])
def test_from_1_2_rows_are_charted_by_an_entry_of_their_own(use_release, wandb, release, starts_at_once, save_dir):
    logger = use_release(release).loggers.WandbLogger("mine", project="project", offline=True, prefix="fold")
    assert (wandb.run is not None, logger.save_dir) == (starts_at_once, save_dir)
    assert logger.name == ("project" if starts_at_once else "mine")
    logger.log_hyperparams(Namespace(net={"width": 4}))
    logger.agg_and_log_metrics({"loss": 0.5}, 7)
    logger.save()
    logger.log_text("words", columns=["word"], data=[["one"]])
    logger.finalize("success")
    run = logger.experiment
    assert (run.summary["fold-loss"], run.summary["trainer/global_step"], run.config["net/width"]) == (0.5, 7, 4)
    assert logger.name == "project"


def test_anonymous_reaches_the_client_only_if_the_script_asks(use_release, wandb):
    use_release("1.6.5")
    from pytorch_lightning.loggers import WandbLogger

    with mock.patch.object(wandb, "init") as init:
        WandbLogger()
        assert "anonymous" not in init.call_args.kwargs
        WandbLogger(anonymous=True)
        assert init.call_args.kwargs["anonymous"] == "allow"
