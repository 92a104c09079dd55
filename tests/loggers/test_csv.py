import os
import pickle
from pathlib import Path

import pytest
import torch

from compat.legacy.loggers.csv import CSVLogger

METRICS = Path("logs/default/version_0/metrics.csv")


def log(logger, metrics, step=None):
    logger.log_metrics(metrics, step)
    logger.save()
    return logger


def test_the_files_are_those_of_0_9_0():
    logger = CSVLogger("logs")
    logger.log_hyperparams({"b": (1,), "a": None})
    for step, row in (0, {"loss": torch.tensor(0.5)}), (3, {"v": 0.25, "loss": 0.1}), (None, {"loss": 0.125}):
        log(logger, row, step)
    assert METRICS.read_bytes() == b"loss,step,v\r\n0.5,0,\r\n0.1,3,0.25\r\n0.125,2,\r\n"
    assert METRICS.with_name("hparams.yaml").read_text() == "a: null\nb: !!python/tuple\n- 1\n"


def test_a_row_without_a_new_column_is_appended():
    logger = log(CSVLogger("logs"), {"a": 1})
    with METRICS.open() as watcher:
        log(logger, {"a": 2})
        assert watcher.read() == "a,step\n1,0\n2,1\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_earlier_runs_rows_are_kept(encoding):
    METRICS.parent.mkdir(parents=True)
    METRICS.write_text("a,step\n1,0", encoding=encoding)
    with pytest.warns(UserWarning, match="holds an earlier run"):
        log(CSVLogger("logs", version=0), {"b": 2}, 1)
    assert METRICS.read_text() == "a,step,b\n1,0,\n,1,2\n"


def test_a_copy_in_another_process_loses_and_repeats_nothing():
    logger = CSVLogger("logs")
    logger.log_metrics({"a": 1}, 0)
    log(pickle.loads(pickle.dumps(logger)), {"b": 2}, 1)
    log(logger, {"a": 3}, 2)
    assert METRICS.read_text() == "a,step,b\n1,0,\n,1,2\n3,2,\n"


def test_other_ranks_write_nothing(rank_one):
    log(CSVLogger("logs"), {"a": 1}).experiment.save()
    assert os.listdir() == []


def test_a_url_is_refused():
    with pytest.raises(ValueError, match="not a local file"):
        log(CSVLogger("memory://logs"), {"a": 1})
