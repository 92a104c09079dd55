import json
import os
import pickle
import subprocess
from argparse import Namespace
from pathlib import Path

import pytest
import torch

from compat.errors import MisconfigurationException
from compat.legacy.loggers.test_tube import TestTubeLogger
from compat.legacy.test_tube import Experiment, SlurmCluster

RUN = Path("logs/default/version_0")


def test_the_files_are_those_of_test_tube(scalars):
    logger = TestTubeLogger("logs", description="first")
    assert logger.version is None
    logger.log_hyperparams(Namespace(b=(1, 2), a=None, n=Namespace(x=1), c=torch.nn.ReLU))
    logger.log_metrics({"loss": torch.tensor(0.5), "created_at": "then"}, step_num=0)
    logger.agg_and_log_metrics({"v": 0.25, "created_at": "now"}, step=3)
    logger.finalize("success")
    assert sorted(os.listdir(RUN)) == ["media", "meta.experiment", "meta_tags.csv", "metrics.csv", "tf"]
    assert (RUN / "meta_tags.csv").read_bytes() == b'key,value\nb,"(1, 2)"\na,None\nn/x,1\n'
    assert (RUN / "metrics.csv").read_bytes() == b"loss,created_at,v\n0.5,then,\n,now,0.25\n"
    assert json.loads((RUN / "meta.experiment").read_text()).items() >= {
        ("exp_hash", "default_v0"),
        ("description", "first"),
    }
    assert scalars(RUN / "tf") == {"loss": [(0, 0.5)], "v": [(3, 0.25)]}
    assert (logger.version, TestTubeLogger("logs").experiment.version) == (0, 1)


def test_a_version_is_continued(scalars):
    first = Experiment("logs", autosave=True)
    first.tag({"rate": 0.1, "padded": "007"})
    first.log({"loss": "0.500", "gpu": "none", "v_nb": None})
    again = Experiment("logs", version=0)
    again.log({"pair": {"loss": 2}})
    assert (again.tags, again.created_at) == (first.tags, first.created_at)
    assert [line.split(",")[0] for line in (RUN / "metrics.csv").read_text().splitlines()] == ["loss", "0.500", "2"]
    assert (scalars(RUN / "tf"), scalars(RUN / "tf/pair_loss")) == ({"loss": [(0, 0.5)]}, {"pair": [(1, 2)]})


def test_a_damaged_run_is_refused_and_left_alone():
    RUN.mkdir(parents=True)
    (RUN / "meta.experiment").write_text("{")
    with pytest.raises(ValueError, match=r"meta\.experiment is damaged"):
        Experiment("logs", version=0)
    assert (RUN / "meta.experiment").read_text() == "{"


def test_two_experiments_keep_their_own_folders():
    Experiment("logs")
    assert Experiment().get_data_path("default", 0) == "test_tube_data/default/version_0"
    assert sorted(os.listdir()) == ["logs", "test_tube_data"]


@pytest.mark.parametrize("options", [{"debug": True}, {"rank": 1}])
def test_a_silent_experiment_writes_nothing(options):
    experiment = Experiment("logs", autosave=True, **options)
    experiment.tag({"a": 1})
    experiment.log({"x": 1})
    experiment.add_histogram("h", torch.ones(3))
    experiment.add_scalars("s", {"a": 1})
    experiment.add_hparams({"a": 1}, {})
    experiment.add_embedding(torch.ones(2, 2))
    experiment.close()
    assert os.listdir() == []


def test_copies_share_one_version(scalars):
    twin = pickle.loads(pickle.dumps(TestTubeLogger("logs")))
    twin.experiment.get_meta_copy().get_non_ddp_exp().add_scalar("y", 1, 0)
    twin.log_metrics({"x": 1}, 2)
    twin.close()
    assert (os.listdir(RUN.parent), scalars(RUN / "tf")["x"]) == (["version_0"], [(2, 1)])


@pytest.mark.slow
def test_a_git_tag(monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    with pytest.warns(UserWarning, match="tt_default_v0 was not created"):
        Experiment("logs", create_git_tag=True)
    for command in "init -q", "config user.name A", "config user.email a@example.org", "commit -qm a --allow-empty":
        subprocess.run(["git", *command.split()], check=True)
    Experiment("logs", create_git_tag=True, description='a "quoted" word')
    listed = subprocess.check_output(["git", "tag", "-n"], text=True)
    assert listed.split(maxsplit=1) == ["tt_default_v1", 'Experiment default: a "quoted" word\n']


def test_the_cluster_launcher_refuses_with_a_way_out():
    with pytest.raises(MisconfigurationException, match="sbatch"):
        SlurmCluster(log_path="logs")
