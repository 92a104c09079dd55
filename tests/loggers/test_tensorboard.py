import os
import pickle
import subprocess
import sys
import threading
from argparse import Namespace
from pathlib import Path

import fsspec
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader
from torch.utils.tensorboard import SummaryWriter

from compat.errors import MisconfigurationException
from compat.legacy.loggers.tensorboard import TensorBoardLogger
from compat.legacy.trainer import Trainer

RUN = Path("logs/default/version_0")


def saved(params, **options):
    logger = TensorBoardLogger("logs", **options)
    logger.log_hyperparams(params)
    logger.save()
    return logger


def test_the_next_version_passes_over_strangers():
    for name in "version_2", "version_10_best", "version_old", "other_99":
        Path("logs/default", name).mkdir(parents=True)
    Path("logs/default/version_50").touch()
    assert TensorBoardLogger(Path("logs")).version == 11


@pytest.mark.parametrize(("release", "folder"), [("0.6.0", "logs/version_first"), ("0.7.1", "logs/first")])
def test_a_version_that_is_text(use_release, release, folder):
    use_release(release)
    assert TensorBoardLogger("logs", None, "first").log_dir == folder


@pytest.mark.parametrize(
    ("release", "name", "text"),
    [
        ("0.7.1", "meta_tags.csv", "key,value\nrate,0.1\nnet,{'width': 4}\n"),
        ("0.7.5", "meta_tags.csv", "key,value\nrate,0.1\nnet/width,4\n"),
        ("0.7.6", "hparams.yaml", "net:\n  width: 4\nrate: 0.1\n"),
    ],
)
def test_the_hyperparameter_file_of_each_release(use_release, release, name, text):
    use_release(release)
    saved(Namespace(rate=0.1, net={"width": 4}))
    assert {path.name: path.read_text() for path in RUN.glob("[!e]*")} == {name: text}


def test_the_file_is_written_only_after_a_change():
    logger = saved({"weights": torch.ones(2)})
    (RUN / "hparams.yaml").write_text("untouched")
    logger.save()
    assert (RUN / "hparams.yaml").read_text() == "untouched"
    logger.hparams["weights"] = 2
    logger.save()
    assert (RUN / "hparams.yaml").read_text() == "weights: 2\n"


@pytest.mark.parametrize(
    ("release", "second", "kept"), [("0.9.0", {"a": 2}, 2), ("0.9.0", {}, 1), ("1.0.8", {"a": 2}, 1)]
)
def test_the_file_of_an_earlier_run(use_release, release, second, kept):
    use_release(release)
    saved({"a": 1})
    saved(second, version=0)
    assert (RUN / "hparams.yaml").read_text() == f"a: {kept}\n"


@pytest.mark.parametrize(
    ("release", "options", "curves", "has_table"),
    [
        ("0.9.0", {}, {}, True),
        ("0.10.0", {}, {"hp_metric": [(0, -1)]}, True),
        ("0.10.0", {"default_hp_metric": False}, {}, False),
    ],
)
def test_hp_metric(use_release, scalars, release, options, curves, has_table):
    use_release(release)
    saved({"a": 1}, **options)
    assert scalars(RUN) == curves
    assert ("_hparams_/experiment" in EventAccumulator(str(RUN)).Reload().summary_metadata) == has_table


def test_numbers_tensors_and_dicts_are_charted(scalars):
    logger = TensorBoardLogger("logs")
    logger.log_metrics({"a": 1, "b": torch.tensor([0.5], requires_grad=True), "c": {"d": torch.tensor(2)}}, 3)
    logger.save()
    assert (scalars(RUN), scalars(RUN / "c_d")) == ({"a": [(3, 1)], "b": [(3, 0.5)]}, {"c": [(3, 2)]})


@pytest.mark.parametrize("value", ["text", None, [1, 2], torch.ones(2)])
def test_what_cannot_be_charted_is_named(value):
    with pytest.raises(MisconfigurationException, match="The metric 'odd'"):
        TensorBoardLogger("logs").log_metrics({"odd": value}, 0)


def test_a_pickled_copy_logs_to_the_same_run(scalars):
    twin = pickle.loads(pickle.dumps(saved({"a": 1})))
    twin.agg_and_log_metrics({"x": 1}, step=2)
    twin.finalize("success")
    assert scalars(RUN)["x"] == [(2, 1)]


def test_other_ranks_write_nothing(rank_one):
    saved({"a": 1}).experiment.add_scalar("x", 1, 0)
    assert os.listdir() == []


def test_a_folder_behind_a_url(tmp_path):
    root = f"memory://{tmp_path.name}"
    logger = TensorBoardLogger(root)
    logger.log_hyperparams({"a": 1})
    logger.finalize("success")
    assert fsspec.filesystem("memory").cat(f"{logger.log_dir}/hparams.yaml") == b"a: 1\n"
    assert (TensorBoardLogger(root).version, os.listdir()) == (1, [])


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(("release", "has_graph"), [("0.9.0", True), ("0.10.0", False)])
def test_the_graph_is_logged_by_default_in_one_release(use_release, release, has_graph):
    use_release(release)
    logger = saved({})
    logger.log_graph(torch.nn.Linear(2, 1), torch.ones(1, 2))
    logger.save()
    assert EventAccumulator(str(RUN)).Reload().Tags()["graph"] == has_graph


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(("example", "cause"), [(None, "example_input_array"), (torch.ones(3), "cannot trace")])
def test_a_graph_that_cannot_be_had_is_a_warning(example, cause):
    with pytest.warns(UserWarning, match=cause):
        TensorBoardLogger("logs", log_graph=True).log_graph(torch.nn.Linear(2, 1), example)


@pytest.mark.slow
def test_nothing_is_lost_when_a_script_ends_without_saving(scalars):
    script = """
from compat.legacy.loggers.tensorboard import TensorBoardLogger
from compat.legacy.test_tube import Experiment
writer, experiment = TensorBoardLogger("logs", max_queue=9999).experiment, Experiment("tube")
for step in range(300):
    experiment.log({"x": step})
for step in range(300):
    writer.add_scalar("x", step, step)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert len(scalars(RUN)["x"]) == len(scalars("tube/default/version_0/tf")["x"]) == 300
    assert len(Path("tube/default/version_0/metrics.csv").read_text().splitlines()) == 301


def test_an_event_is_on_disk_when_the_call_returns(scalars):
    threads = set(threading.enumerate())
    writer = TensorBoardLogger("logs").experiment
    for step in range(3):
        writer.add_scalar("x", step / 2, step)
    assert set(threading.enumerate()) <= threads
    assert scalars(RUN) == {"x": [(0, 0.0), (1, 0.5), (2, 1.0)]}


def test_the_events_are_those_of_the_stock_writer():
    def events(writer):
        writer.add_scalar("x", 0.25, 3, walltime=1)
        writer.add_text("note", "café", 4, walltime=2)
        writer.add_histogram("weights", torch.arange(5.0), 5, walltime=3)
        writer.close()
        (path,) = Path(writer.get_logdir()).glob("events.out.tfevents.*")
        header, *rest = LegacyEventFileLoader(str(path)).Load()
        return header.file_version, rest

    version, ours = events(TensorBoardLogger("logs").experiment)
    assert len(ours) == 3
    assert (version, ours) == events(SummaryWriter("stock"))


def test_a_closed_writer_and_a_stock_one_go_on_in_the_same_folder(scalars):
    logger = TensorBoardLogger("logs")
    logger.log_metrics({"before": 1}, 0)
    logger.experiment.close()
    with SummaryWriter(logger.log_dir) as stock:
        stock.add_scalar("beside", 2, 0)
    logger.log_metrics({"after": 3}, 0)
    assert scalars(RUN) == {"before": [(0, 1)], "beside": [(0, 2)], "after": [(0, 3)]}


def test_the_options_of_the_writer_take_effect():
    TensorBoardLogger("logs", filename_suffix=".mine").experiment.close()
    assert [path.suffix for path in RUN.glob("events.*")] == [".mine"]


@pytest.mark.parametrize(("release", "curve"), [("0.7.3", [(1, 2.0), (2, 5.0)]), ("0.9.0", [(1, 1), (1, 3), (2, 5)])])
@pytest.mark.parametrize("seconds_between", [0, 60])
def test_the_rows_of_one_step_do_not_depend_on_the_clock(use_release, scalars, release, curve, seconds_between):
    use_release(release)
    trainer = Trainer(logger=TensorBoardLogger("logs"))
    trainer.log_metrics({"first": 0}, {}, 0)
    for step, value in (1, 1.0), (1, 3.0), (2, 5.0):
        trainer._logging._saved_at -= seconds_between
        trainer.log_metrics({"x": value}, {}, step)
    trainer.logger.finalize("success")
    assert scalars(RUN)["x"] == curve
