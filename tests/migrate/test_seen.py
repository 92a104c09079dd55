"""`job.seen`: what a run of the old code showed, asked for in a later version of its file."""

import ast
from dataclasses import replace
from pathlib import Path

import pytest
from migrate.observing import observe

from compat.releases import find_release
from compat.tools.analysis import Project, Source
from compat.tools.analysis.runs import Task, Tensor
from compat.tools.migrate.seen import Seen, Witness

SCRIPT = """\
import argparse
import pytorch_lightning as pl
import torch
import torchmetrics
from torchmetrics.functional import accuracy


class Base(pl.LightningModule):
    def training_step(self, batch, batch_idx, optimizer_idx):
        x, y = batch
        scores = self.layer(x).softmax(-1)
        self.both.update(scores, y)
        self.log("first", accuracy(scores[:, 0], (y == 0).long()) + accuracy(scores.argmax(-1), y))
        if batch_idx > 100:
            print("never")
        return {"loss": scores[:, 0].mean(), "rows": len(y)}


class Model(Base):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(2, 3)
        self.both = torchmetrics.MetricCollection([torchmetrics.Accuracy(), torchmetrics.F1(num_classes=3)]).clone()

    def configure_optimizers(self):
        one, two = (torch.optim.SGD([each], lr=0.5) for each in self.parameters())
        slower = {"scheduler": torch.optim.lr_scheduler.StepLR(two, 1), "interval": "step"}
        return {"optimizer": one, "frequency": 1}, {"optimizer": two, "frequency": 2, "lr_scheduler": slower}


def build(kind, options):
    return kind(**options)


stop = build(pl.callbacks.EarlyStopping, {"monitor": "first", "patience": 7})
flags = argparse.Namespace(max_epochs=1, logger=False, unrelated=3)
trainer = pl.Trainer.from_argparse_args(flags, callbacks=[stop])
rows = [(torch.ones(2) * row, row % 3) for row in range(8)]
trainer.fit(Model(), torch.utils.data.DataLoader(rows, batch_size=2))
"""
LATER = "import os\n\n" + SCRIPT.replace("F1(", "F1Score(").replace(
    "    def __init__", "    size = 3\n\n    def __init__"
)


@pytest.fixture(scope="module")
def witnessed(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("seen"))
        path = Path("model.py").resolve()
        return path, Witness(observe(SCRIPT, "1.4.9"), [Source(path, SCRIPT.encode())])


@pytest.fixture
def asked(witnessed):
    path, witness = witnessed
    project, reports = Project([Source(path, LATER.encode())], find_release("1.4.9")), []
    return project, Seen(witness, project, reports.append), reports


def test_arguments_are_seen_through_flags_and_the_projects_own_factories(asked):
    project, seen, _ = asked
    built = {each.callee: each.arguments for each in seen.calls(*project.calls("from_argparse_args"))}["Trainer"]
    assert built.keys() == {"max_epochs", "logger", "callbacks"}
    assert built["callbacks"][0].arguments == {"monitor": "first", "patience": 7}
    assert [each.callee for each in seen.calls(*project.calls("kind"))] == ["EarlyStopping"]


def test_each_metric_of_a_statement_has_its_own_task_also_after_a_rename(asked):
    project, seen, _ = asked
    assert [seen.task(call) for call in project.calls("accuracy")] == [
        Task("binary", None, 1, True, False),
        Task("multiclass", None, 2, False, False),
    ]
    assert [seen.task(call) for call in project.calls("Accuracy", "F1Score")] == [
        Task("multiclass", 3, 2, True, False)
    ] * 2
    assert seen.calls(*project.calls("F1Score"))[0].arguments == {"num_classes": 3}


def test_a_fit_is_known_by_its_trainer_its_call_and_its_module(asked):
    project, seen, _ = asked
    (fit,) = seen.fits(*project.calls("from_argparse_args"))
    assert [fit] == seen.fits(*project.calls("fit")) == seen.fits_of(project.modules[0])
    assert (fit.module.name, fit.frequencies) == ("Model", [1, 2])
    assert [(each.name, each.attributes["lr"]) for each in fit.optimizers] == [("SGD", 0.5)] * 2
    assert [(each["scheduler"].name, each["interval"]) for each in fit.schedulers] == [("StepLR", "step")]
    assert {"EarlyStopping", "ModelCheckpoint"} <= {each.name for each in fit.callbacks}


def test_what_an_inherited_step_returned(asked):
    project, seen, _ = asked
    assert seen.returned(project.modules[1], "training_step") == [{"loss": Tensor((), True), "rows": 2}]


def test_which_lines_ran(asked):
    project, seen, _ = asked
    added = next(each for each in project.nodes(ast.Import) if each.names[0].name == "os")
    assert [seen.ran(each) for each in (*project.calls("log", "print"), added)] == [True, False, None]


def test_calls_are_found_by_their_lines_where_python_tells_no_columns(asked, witnessed):
    project, (path, witness) = asked[0], witnessed
    run = replace(witness.run, calls=[replace(each, span=None) for each in witness.run.calls])
    seen = Seen(Witness(run, [Source(path, SCRIPT.encode())]), project, [].append)
    assert [each.callee for each in seen.calls(*project.calls("kind"))] == ["EarlyStopping"]
    assert [each.callee for each in seen.calls(*project.calls("F1Score"))] == ["F1"]
    assert not seen.calls(*project.calls("Model"))


def test_only_an_answer_is_reported(asked):
    project, seen, reports = asked
    assert not seen.calls(*project.calls("print"))
    assert not reports
    seen.task(call := project.calls("Accuracy")[0])
    assert [(each.code, each.line) for each in reports] == [("seen", call.lineno)]
