import pickle
import random
import wave
from argparse import Namespace
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import torch
from matplotlib.figure import Figure
from PIL import Image


@pytest.fixture
def wandb(locally):
    locally()
    return import_module("wandb")


@pytest.mark.parametrize(
    ("release", "options", "checkpoints", "axis"),
    [
        ("1.0.8", {"save_dir": "logs"}, "logs/paper/{id}/checkpoints", None),
        ("1.1.8", {}, "{run}/files/paper/{id}/checkpoints", None),
        ("1.5.10", {}, "paper/{id}/checkpoints", "trainer/global_step"),
        ("1.9.5", {"save_dir": "logs"}, "logs/paper/{id}/checkpoints", "trainer/global_step"),
    ],
)
def test_a_fit_is_written(locally, fit, written, release, options, checkpoints, axis):
    pl = locally(release)
    logger = pl.loggers.WandbLogger(name="first", project="paper", entity="author", tags=["a"], **options)
    folder = fit(pl, logger)
    run = written()
    assert folder == Path(checkpoints.format(id=logger.version, run=run.folder))
    assert run.curves["score"] == [(0, 10), (1, 11), (2, 12)]
    assert axis is None or run.curves[axis] == [(0, 0), (1, 1), (2, 2)]
    assert run.hparams == {"rate": 0.5}
    assert run.run.items() >= {"id": logger.version, "name": "first", "entity": "author", "tags": ["a"]}.items()


def test_a_logged_model_can_be_fetched_again(locally, fit):
    pl = locally("1.9.5")
    logger = pl.loggers.WandbLogger(log_model=True)
    (checkpoint,) = fit(pl, logger).iterdir()
    fetched = logger.download_artifact(f"author/paper/model-{logger.version}:best")
    assert Path(fetched, "model.ckpt").read_bytes() == checkpoint.read_bytes()


def test_settings_are_read_back(wandb, written):
    Path("config-defaults.yaml").write_text("width: {value: 4}\nrate: {value: 1}")
    wandb.config = {"stale": True}
    run = wandb.init(config=Namespace(rate=0.1, net={"depth": 2}, gone=1), config_exclude_keys=["gone"])
    wandb.config.seed = 3
    run.config.update({"rate": 0.2}, allow_val_change=True)
    run.config.setdefaults({"rate": 9, "size": (1, 2), "folder": Path("data")})
    expected = {"width": 4, "rate": 0.2, "net": {"depth": 2}, "seed": 3, "size": [1, 2], "folder": "data"}
    assert dict(wandb.config) == expected
    assert (wandb.config.rate, hasattr(wandb.config, "gone"), wandb.init()) == (0.2, False, run)
    assert written().hparams == expected


def test_steps_and_summary(wandb, written):
    with pytest.raises(wandb.Error, match=r"wandb\.init\(\)"):
        wandb.log({"a": 0})
    with wandb.init(id="same") as run:
        wandb.log({"a": torch.tensor(1.0)}, commit=False)
        wandb.log({"b": {"c": np.float32(2)}})
        wandb.log({"a": 3}, step=7)
        wandb.log({"a": 4})
        wandb.log({"late": True}, step=2)
        wandb.run.summary["best"] = 5
        wandb.run.name = "renamed"
        assert dict(run.summary) == {"a": 4, "b.c": 2, "late": 1, "best": 5}
    assert wandb.run is None
    assert wandb.init(id="same", resume="allow").resumed
    wandb.log({"a": 6})
    assert written().curves == {"a": [(0, 1), (7, 3), (7, 4), (8, 6)], "b.c": [(0, 2)], "late": [(2, 1)]}
    assert (written().summary, written().run["name"]) == ({"best": 5}, "renamed")


def test_a_spawned_rank_writes_to_the_same_run(locally, written):
    logger = locally().loggers.WandbLogger()
    stored, run = pickle.dumps(logger), logger.experiment
    import_module("wandb").run = None
    pickle.loads(stored).log_metrics({"loss": 1})
    logger.log_metrics({"other": 2})
    assert written().curves == {"loss": [(0, 1)], "other": [(1, 2)]}
    assert run.summary["loss"] == 1


def test_media_is_kept_as_it_was_when_it_was_wrapped(locally, wandb, written):
    logger = locally().loggers.WandbLogger()
    figure = Figure(figsize=(1, 1))
    figure.set_facecolor("red")
    drawn = wandb.Image(figure)
    figure.set_facecolor("blue")
    logger.log_image("digits", [torch.tensor([[[0.0, 1.0]]], requires_grad=True)], caption=["one"])
    logger.log_text("words", columns=["word"], data=[["é"]])
    table = wandb.Table(columns=["figure"])
    table.add_data(drawn)
    chart = wandb.plot.confusion_matrix(y_true=[0, 1], preds=[1, 1])
    logger.experiment.log({"table": table, "sound": wandb.Audio(np.zeros(80), 8000), "chart": chart})
    run = written()
    values = {entry["name"]: entry["value"] for entry in run.entries if "name" in entry}
    assert np.array(Image.open(run.folder / values["digits"][0]["file"])).tolist() == [[0, 255]]
    assert (values["digits"][0]["caption"], values["words"]) == ("one", {"columns": ["word"], "data": [["é"]]})
    assert Image.open(run.folder / values["table"]["data"][0][0]["file"]).getpixel((0, 0))[:3] == (255, 0, 0)
    assert values["chart"]["kwargs"] == {"y_true": [0, 1], "preds": [1, 1]}
    with wave.open(str(run.folder / values["sound"]["file"])) as sound:
        assert (sound.getframerate(), sound.getnframes()) == (8000, 80)


def test_a_value_without_a_format_is_named(wandb):
    with pytest.warns(UserWarning, match="no file format for a object"):
        wandb.init().log({"thing": object()})


def test_watching_logs_histograms_and_moves_nothing(locally, written):
    logger = locally("1.5.10").loggers.WandbLogger()
    layer = torch.nn.Linear(3, 1, bias=False)
    before = random.getstate(), torch.get_rng_state().tolist()
    logger.watch(layer, log="all", log_freq=2)
    for _ in range(3):
        layer(torch.tensor([1.0, 2.0, 3.0])).backward()
    histograms = {entry["name"]: entry["value"] for entry in written().entries if "name" in entry}
    assert list(histograms) == ["gradients/weight", "parameters/weight"]
    assert histograms["gradients/weight"]["bins"][::64] == [1, 3]
    assert (layer.weight.grad.tolist(), logger.experiment.step) == ([[3, 6, 9]], 0)
    assert (random.getstate(), torch.get_rng_state().tolist()) == before


@pytest.mark.parametrize("values", [[1e20, 1e20], [1, 1 + 2e-16], [float("nan")]])
def test_any_values_make_a_histogram(wandb, values):
    assert sum(wandb.Histogram(values).histogram) == np.isfinite(values).sum()


def test_files_are_copied(wandb):
    Path("train.py").write_text("code")
    run = wandb.init()
    wandb.save("*.txt")
    Path("later.txt").write_text("result")
    run.log_code()
    artifact = wandb.Artifact("all", type="code")
    artifact.add_dir(".")
    artifact.add_file("train.py", name="../../../../../../kept.py")
    run.log_artifact(artifact)
    wandb.finish()
    kept = {path.relative_to(run.dir).as_posix() for path in Path(run.dir).rglob("*.*")}
    in_artifact = {f"artifacts/all/v0/{name}" for name in ("later.txt", "train.py", "kept.py")}
    assert kept == {"later.txt", "code/train.py", *in_artifact}


@pytest.mark.parametrize(
    "call", ["Api().runs('a/b')", "sweep({})", "use_artifact('a/b/c:v1')", "restore('a.pt', run_path='a/b/c')"]
)
def test_what_only_the_service_knows_is_refused(wandb, call):
    wandb.init()
    with pytest.raises(RuntimeError, match="needs an answer from the service, and --local-loggers"):
        eval(f"wandb.{call}")


def test_a_run_does_not_pass_for_another_loggers(wandb):
    assert not any(hasattr(wandb.init(), name) for name in ("add_image", "log_image", "log_dir"))


def test_the_summary_on_disk_follows_the_one_in_memory(wandb, written):
    run = wandb.init(id="a")
    run.define_metric("val/*", summary="max,mean")
    run.define_metric("loss", summary="best", goal="minimize")
    run.summary["best"] = 1
    run.log({"best": 2, "val/score": 0.75, "loss": 1})
    run.finish()
    run = wandb.init(id="a", resume="must")
    run.log({"val/score": 0.25, "loss": 3})
    assert written().summary == {"val/score": {"max": 0.75, "mean": 0.5}, "loss": {"best": 1}}
    assert dict(run.summary) == written().summary | {"best": 2}


def test_the_later_of_two_saved_files_of_one_name_is_kept_with_a_warning(wandb, written):
    for name in "pq":
        Path(name).mkdir()
        Path(name, "m.pt").write_text(name)
    wandb.init().save(str(Path("p/m.pt").absolute()))
    with pytest.warns(UserWarning, match="overwrites its copy of .*p/m.pt"):
        wandb.save(str(Path("q/m.pt").absolute()))
    wandb.finish()
    assert (written().folder / "files/m.pt").read_text() == "q"


def test_a_run_that_the_environment_must_resume_is_missed(wandb, monkeypatch):
    monkeypatch.setenv("WANDB_RESUME", "must")
    with pytest.warns(UserWarning, match="run theirs is not in .* starts it afresh"):
        wandb.init(id="theirs")
