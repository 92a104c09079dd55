"""Comet, Neptune, MLflow and Trains. The arguments, names and versions are from the releases' source."""

import io
import json
import pickle
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from matplotlib.figure import Figure

SCORES = [(0, 10), (1, 11), (2, 12)]


def stored_text():
    return "".join(path.read_text() for path in Path().rglob("*.json*"))


@pytest.mark.parametrize(
    ("release", "arguments", "save_dir", "name"),
    [
        ("0.6.0", ("KEY", "logs", "team", "KEY", "paper"), None, "paper"),
        ("0.8.4", (None, "logs", "team", "paper"), "logs", "paper"),
        ("0.9.0", ("KEY", "logs", "team"), "logs", "None"),
        ("1.0.8", ("KEY", "logs", "paper"), "logs", "paper"),
        ("1.9.5", ("KEY",), None, "comet-default"),
    ],
)
def test_comet_names_the_checkpoints_folder(locally, written, release, arguments, save_dir, name):
    locally(release)
    logger = import_module(f"pytorch_lightning.{'logging' if release == '0.6.0' else 'loggers'}").CometLogger(
        *arguments
    )
    assert (logger.save_dir, logger.name, len(logger.version)) == (save_dir, name, 32)
    assert logger.experiment.get_key() == logger.version == written().folder.name
    assert "KEY" not in stored_text()


def test_comet(locally, fit, written):
    pl = locally()
    logger = pl.loggers.CometLogger(api_key="KEY", save_dir="logs", project_name="paper", experiment_name="first")
    assert fit(pl, logger) == Path("logs", "paper", logger.version, "checkpoints")
    experiment = pickle.loads(pickle.dumps(logger)).experiment
    Path("notes.txt").write_text("notes")
    with experiment.test():
        experiment.log_metric("accuracy", 0.5, step=9)
    experiment.add_tags(["a"])
    experiment.log_image(np.zeros((2, 2, 3)), name="picture")
    experiment.log_figure("curve", Figure(figsize=(1, 1)))
    experiment.log_asset("notes.txt")
    experiment.log_confusion_matrix([0, 1], [1, 1])
    experiment.log_table("rows.csv", pd.DataFrame({"a": [1]}))
    experiment.log_model("best", "notes.txt")
    import_module("comet_ml.integration.pytorch").log_model(experiment, torch.nn.Linear(2, 1), "last")
    run = written()
    assert (run.curves["score"], run.curves["test_accuracy"], run.hparams) == (SCORES, [(9, 0.5)], {"rate": 0.5})
    assert (run.run["name"], run.run["tags"], experiment.get_parameter("rate")) == ("first", ["a"], 0.5)
    assert sorted(path.suffix for path in run.folder.glob("media/*")) == [".csv", ".png", ".png", ".txt"]
    assert {"call": "log_confusion_matrix", "args": [[0, 1], [1, 1]], "kwargs": {}} in run.entries
    assert (run.folder / "files/models/best/notes.txt").read_text() == "notes"
    assert torch.load(run.folder / "files/models/last/model.pth")["weight"].shape == (1, 2)
    assert not hasattr(experiment, "add_image")


@pytest.mark.parametrize(
    ("release", "arguments", "step"),
    [
        ("0.7.1", (False, "first", None, {"size": 1}), 7),
        ("0.9.0", (True, False, "first", None, {"size": 1}), 7),
        ("1.1.6", (True, False, "first", "SAN-1"), 0),
    ],
)
def test_first_neptune_logger(locally, written, release, arguments, step):
    logger = locally(release).loggers.NeptuneLogger("KEY", "author/paper", *arguments)
    neptune = import_module("neptune")
    neptune.log_metric("own", 2)
    neptune.log_metric("own", 3)
    logger.log_hyperparams({"size": 1})
    logger.log_metrics({"loss": torch.tensor(0.5)}, 7)
    logger.log_image("picture", np.zeros((2, 2)))
    logger.experiment.log_artifact(io.StringIO("notes"), "notes.txt")
    import_module("neptunecontrib.api").log_table("rows", pd.DataFrame({"a": [1]}), logger.experiment)
    import_module("neptunecontrib.api").pickle_and_log_artifact({1}, "set.pkl")
    logger.set_property("best", 1)
    logger.append_tags(["a", "b"])
    logger.finalize("success")
    run = written()
    assert (logger.name, logger.version, logger.save_dir) == ("first", run.folder.name, None)
    assert (logger.version == "SAN-1") == ("SAN-1" in arguments)
    assert run.curves == {"own": [(0, 2), (1, 3)], "loss": [(step, 0.5)]}
    assert (run.hparams, run.summary, run.run["tags"]) == ({"size": 1}, {"best": 1}, ["a", "b"])
    assert sorted(path.suffix for path in run.folder.glob("*/*")) == [".csv", ".pkl", ".png", ".txt"]
    assert "KEY" not in stored_text()


@pytest.mark.parametrize(("release", "starts_at_once"), [("1.5.6", True), ("1.9.5", False)])
def test_later_neptune_logger(locally, fit, written, release, starts_at_once):
    pl = locally(release)
    logger = pl.loggers.NeptuneLogger(api_key="KEY", project="author/paper", tags=["a"])
    assert (logger.version is not None) == starts_at_once
    logger.experiment["data"] = {"size": 3}
    assert fit(pl, logger) == Path(".neptune", "Untitled", logger.version, "checkpoints")
    picture = import_module("neptune.new.types").File.as_image(np.zeros((2, 2)))
    logger.experiment["pictures"].log(picture)
    logger.experiment["test"]["matrix"].upload(picture)
    logger.run["sys/tags"].add("b")
    run = written()
    assert (run.curves["training/score"], run.run["tags"]) == (SCORES, ["a", "b"])
    assert run.hparams.items() >= {"training/hyperparams/rate": 0.5, "training/status": "success"}.items()
    assert Path(run.hparams["training/model/best_model_path"]).is_file()
    assert (logger.run["data"].fetch(), logger.run["training/score"].fetch_last()) == ({"size": 3}, 12)
    assert (run.folder / "files/test/matrix.png").read_bytes() == (
        run.folder / run.entries[0]["value"]["file"]
    ).read_bytes()
    assert "KEY" not in stored_text()
    with pytest.raises(RuntimeError, match="--local-loggers"):
        logger.run["of/the/author"].fetch()


@pytest.mark.parametrize(
    ("uri", "runs", "checkpoints"), [("http://127.0.0.1:9", "local_logs/mlflow", "."), (None, "mlruns", "mlruns")]
)
def test_mlflow_logger(locally, fit, written, uri, runs, checkpoints):
    pl = locally()
    logger = pl.loggers.MLFlowLogger("paper", "first", uri, {"fold": 1})
    assert fit(pl, logger) == Path(checkpoints, logger.name, logger.version, "checkpoints")
    logger.experiment.log_dict(logger.run_id, {"a": 1}, "out/notes.json")
    run = written()
    assert run.folder == Path(runs, logger.name, logger.version)
    assert (run.curves["score"], run.hparams, run.run["status"]) == (SCORES, {"rate": "0.5"}, "FINISHED")
    assert run.run["tags"] == {"fold": "1", "mlflow.runName": "first"}
    assert json.loads((run.folder / "artifacts/out/notes.json").read_text()) == {"a": 1}


def test_mlflows_own_functions(locally, written):
    locally()
    mlflow, layer = import_module("mlflow"), torch.nn.Linear(1, 1)
    mlflow.set_tracking_uri("databricks")
    experiment = mlflow.set_experiment("paper")
    with pytest.warns(UserWarning, match="autolog records nothing"):
        mlflow.pytorch.autolog()
    with mlflow.start_run() as active:
        mlflow.log_params({"rate": 0.5})
        mlflow.log_metric("loss", 1, step=4)
        mlflow.pytorch.log_model(layer, "model")
    run = written()
    assert run.folder == Path("local_logs/mlflow", experiment.experiment_id, active.info.run_id)
    assert (run.curves, run.hparams, mlflow.active_run()) == ({"loss": [(4, 1)]}, {"rate": 0.5}, None)
    assert torch.load(run.folder / "artifacts/model/model.pth")["weight"] == layer.weight


def test_trains(locally, written):
    logger = locally("0.7.6").loggers.TrainsLogger("paper", "first")
    task, settings = import_module("clearml").Task.current_task(), {"net": {"width": 4}}
    assert task.connect(settings) is settings
    logger.log_hyperparams({"rate": 0.5})
    logger.log_metrics({"val/loss": 1}, 4)
    task.get_logger().report_scalar("a", "b", 2, iteration=5)
    task.get_logger().report_histogram("h", "s", values=[1, 2])
    logger.log_image("picture", "s", torch.zeros(3, 2, 2))
    logger.log_artifact("weights", np.ones(2))
    logger.finalize("success")
    run = written()
    assert (logger.name, logger.version, logger.experiment) == ("first", run.folder.name, task)
    assert (run.curves, run.hparams) == ({"val/loss": [(4, 1)], "a/b": [(5, 2)]}, {"net/width": 4, "rate": 0.5})
    assert run.entries[0]["kwargs"] == {"values": [1, 2]}
    assert sorted(path.suffix for path in run.folder.glob("media/*")) == [".npy", ".png"]


def test_comet_keeps_steps_and_options(locally, written):
    """In comet_ml 3.31 each of these calls sets the step of the later ones."""
    locally()
    experiment = import_module("comet_ml").Experiment()
    for call in (
        lambda: experiment.log_parameter("rate", 0.5, step=3),
        lambda: experiment.log_parameters({"rate": 0.25}, step=4),
        lambda: experiment.log_image(np.zeros((2, 2)), "picture", step=2, image_colormap="gray"),
        lambda: experiment.log_asset_data("notes", step=7),
    ):
        call()
        experiment.log_metric("loss", 1)
    run = written()
    assert [step for step, _ in run.curves["loss"]] == [3, 4, 2, 7]
    assert run.entries[0] == {"call": "log_parameters", "args": [[{"rate": 0.5}]], "kwargs": {"step": 3}}
    assert {"call": "log_image", "args": [["picture"]], "kwargs": {"image_colormap": "gray"}} in run.entries


def test_neptune_keeps_timestamps(locally, written):
    locally()
    run = import_module("neptune.new").init_run()
    run["loss"].log(1, 5, 100.5)
    run["loss"].extend([2], steps=[6], timestamps=[101])
    assert (written().folder / "timestamps.csv").read_text() == "step,name,timestamp\n5,loss,100.5\n6,loss,101\n"


def test_mlflow_invents_no_run_and_no_experiment(locally):
    pl, mlflow = locally("1.9.5"), import_module("mlflow")
    client = mlflow.MlflowClient()
    for read in (client.get_run, client.get_experiment, lambda run_id: client.get_metric_history(run_id, "loss")):
        with pytest.raises(RuntimeError, match="typo, which is not in"):
            read("typo")
    assert client.get_experiment_by_name("never") is None
    assert not Path("mlruns").exists()
    with pytest.warns(UserWarning, match="run theirs is not in .* afresh"):
        logger = pl.loggers.MLFlowLogger(run_id="theirs")
    logger.experiment.log_metric("theirs", "loss", 1, timestamp=1000, step=2)
    assert client.get_metric_history("theirs", "loss") == [("loss", 1, 1000, 2)]
