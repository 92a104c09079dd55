"""With the real client, in a local folder."""

import os
import pickle
from argparse import Namespace
from unittest import mock

import pytest
import torch

from compat.legacy.loggers.base import LightningLoggerBase
from compat.legacy.loggers.mlflow import MLFlowLogger


@pytest.fixture(autouse=True)
def mlflow():
    kept = {name: value for name, value in os.environ.items() if not name.startswith("MLFLOW_")}
    with mock.patch.dict(os.environ, kept, clear=True, MLFLOW_DISABLE_TELEMETRY="true", DO_NOT_TRACK="true"):
        client = pytest.importorskip("mlflow")
        yield client
        client.set_tracking_uri(None)


def test_a_run_is_recorded(use_release, tmp_path):
    use_release("0.9.0")
    logger = MLFlowLogger("mine", None, {"fold": 1}, tmp_path / "runs")
    logger.log_hyperparams(Namespace(rate=0.1, net={"width": 4}))
    logger.agg_and_log_metrics({"loss": torch.tensor(0.5)}, step=3)
    logger.save()
    twin = pickle.loads(pickle.dumps(logger))
    twin.agg_and_log_metrics({"loss": 0.25}, step=4)
    twin.finalize("success")
    run = logger.experiment.get_run(logger.run_id)
    history = logger.experiment.get_metric_history(logger.run_id, "loss")
    assert [(point.step, point.value) for point in history] == [(3, 0.5), (4, 0.25)]
    assert run.data.params == {"rate": "0.1", "net/width": "4"}
    assert (run.data.tags["fold"], run.info.status) == ("1", "FINISHED")
    assert os.path.isdir(os.path.join(logger.save_dir, logger.name, logger.version))
    assert isinstance(logger, LightningLoggerBase)


@pytest.mark.parametrize(("release", "folder", "is_named"), [("0.7.6", "global", True), ("0.8.5", "mlruns", False)])
def test_where_runs_go_by_default(use_release, mlflow, tmp_path, release, folder, is_named):
    use_release(release)
    mlflow.set_tracking_uri(f"file:{tmp_path}/global")
    logger = MLFlowLogger()
    assert (tmp_path / folder / logger.experiment_id / logger.run_id).is_dir()
    assert logger.name == ("default" if is_named else logger.experiment_id)
