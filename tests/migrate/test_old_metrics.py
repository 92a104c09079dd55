"""Migrated metrics give, on today's torchmetrics, the values that were recorded from the real old packages."""

import json
import re
import runpy
import sys
from pathlib import Path
from unittest import mock

import pytest
import torch
from drift import call_records
from drift.metrics import metric_calls
from metrics import metric_samples, taskless_samples
from migrate.observing import observe
from migrate.rewriting import leaves_todo, migrate, program, rewrites

import compat
from compat.cli import main

pytestmark = pytest.mark.filterwarnings("ignore")


def near(parts):
    return [pytest.approx(x, rel=1e-4, abs=1e-5, nan_ok=True) if isinstance(x, float) else x for x in parts]


def carried_over(expressions, release, package):
    """For each expression that needs no person, its new code; and the names that those need."""
    lines = [f"cases[{number}] = lambda: {code}\n" for number, code in enumerate(expressions)]
    head = f"import pytorch_lightning as pl\n{package}\npl.Callback\ncases = {{}}\n"
    _, after = migrate(head + "".join(lines), release, force_switch=True)
    after = re.sub(r"(?m)^(# TODO.*\n)+cases.*\n", "", after)
    after = re.sub(r"(?m)^# TODO.*\n(from|import) .*\n", "", after)
    exec(after, names := {"__name__": __name__})
    return {expressions[number]: case for number, case in names["cases"].items()}, names


@pytest.mark.parametrize("source", taskless_samples.SOURCES)
def test_a_metric_without_a_task_keeps_its_value(source):
    rows = json.loads(taskless_samples.RECORDED.read_text())
    package = "torchmetrics" if "+" in source else "pl.metrics"
    expected = {}
    for call, sources, values in rows:
        name, options, batch = re.fullmatch(r"(\w+)\((.*)\) of (\w+)", call).groups()
        as_function = f"{package}.functional.{name}(inputs('{batch}')[0], inputs('{batch}')[1], {options})"
        if source in sources.split():
            expected[as_function if name.islower() else f"run({package}.{name}({options}), *inputs('{batch}'))"] = (
                values
            )
    cases, names = carried_over(list(expected), source.partition("+")[0], "import torchmetrics")
    names.update(inputs=taskless_samples._inputs, run=metric_calls.run)
    assert len(cases) > 0.75 * len(expected)
    close = {code: pytest.approx(values, rel=1e-5, abs=3e-6, nan_ok=True) for code, values in expected.items()}
    assert [code for code, case in cases.items() if taskless_samples._flat(case()) != close[code]] == []


@pytest.mark.parametrize("release", [each for each in metric_samples.RELEASES if "rc" not in each])
def test_a_metric_of_lightning_keeps_its_value(release):
    rows = [row for row in json.loads(metric_samples.RECORDED.read_text()) if release in row[1].split()]
    rows = [row for row in rows if not re.search(r"state_dict|SK\.", row[0])]
    spelled = {
        re.sub(r"\bM\.", "pl.metrics.", re.sub(r"\bF\.", "pl.metrics.functional.", call)): v for call, _, v in rows
    }
    cases, names = carried_over(list(spelled), release, "")
    assert len(cases) > 0.5 * len(spelled)
    for code, case in cases.items():
        assert metric_samples.evaluate("share(globals()) or case()", share=names.update, case=case) == near(
            spelled[code]
        ), code


@pytest.mark.parametrize("version", ["0.2.0", "0.4.1", "0.6.2", "0.8.2", "0.10.3"])
def test_the_pin_of_torchmetrics_decides(version):
    Path("requirements.txt").write_text(f"torchmetrics=={version}\n")
    wanted = (
        r"[MF]\.(Dice|Accuracy|Precision|Recall|F1|Specif|IoU|Jaccard|Confusion|Matthews|Aver|ROC|AUROC|S[ItN]|P[Se])"
    )
    spelled = {
        re.sub(r"\*(\w+)(?=[,)])", r"\1[0], \1[1]", call): value
        for call, versions, value in json.loads(metric_calls.RECORDED.read_text())
        if version in versions.split()
        and re.search(wanted, call, re.IGNORECASE)
        and not re.search(r"task=|get|PIT|'none'\), \*binary", call)  # the last has a result of one element
    }
    cases, names = carried_over(
        list(spelled), "1.5.10", "import torchmetrics as M\nimport torchmetrics.functional as F"
    )
    names.update({name: value for name, value in metric_calls.names().items() if name not in ("M", "F")})
    assert len(cases) > 0.6 * len(spelled) > 10
    assert [code for code, case in cases.items() if call_records.summary(case()) != near(spelled[code])] == []


STEP = """
def __init__(self):
    super().__init__()
    self.metric = torchmetrics.{}

def validation_step(self, batch, batch_idx):
    x, y = batch
    logits = self(x)
    loss = torch.nn.functional.cross_entropy(logits, y)
    preds = torch.argmax(logits, dim=1)
    self.log("score", self.metric({}, y))
"""


@pytest.mark.parametrize(
    ("old", "preds", "new"),
    [
        ("Accuracy()", "preds", 'MulticlassAccuracy(average="micro")'),
        ("Recall(num_classes=n, average='macro')", "logits.softmax(1)", "average='macro', task=\"multiclass\")"),
        ("Accuracy()", "logits[:, 1]", "class Accuracy(LegacyMetric)"),
        ("Accuracy()", "logits.argmax(0)", "class Accuracy(LegacyMetric)"),
        ("Recall(num_classes=n, ignore_index=0)", "preds", "class Recall(_Counting)"),
    ],
)
def test_todays_metric_is_called_only_where_the_text_shows_classes(old, preds, new):
    rewrites("import torchmetrics\n" + program(STEP.format(old, preds)), new, release="1.5.10")


def test_a_run_can_tell_the_task():
    text = program(script="import torchmetrics\ntorchmetrics.F1Score(num_classes=3)(torch.eye(3), torch.arange(3))")
    assert 'F1Score(num_classes=3, task="multiclass")' in migrate(text, "1.5.10", run=observe(text, "1.5.10"))[1]


OWN = """
import torch
from pytorch_lightning.metrics import Metric

class Total(Metric):
    def __init__(self, on_step):
        super().__init__({})
        self.add_state("total", torch.tensor(0.0), "sum")

    def update(self, value):
        self.total += value

    def compute(self):
        return self.total

total = Total(False)
result = [total(1.0), total(2.0), total.compute(), total.compute(), total(4.0), total.compute()]
"""


@pytest.mark.parametrize("arguments", ["", "compute_on_step=on_step", "on_step", "compute_on_step=True"])
@pytest.mark.parametrize("release", ["1.0.8", "1.2.10"])
def test_a_metric_of_ones_own_keeps_its_habits(release, arguments):
    after = rewrites(OWN.format(arguments), release=release)
    exec(after, new := {})
    with compat.installed(release):
        exec(OWN.format(arguments), old := {})
    assert new["result"] == old["result"]
    assert ("LegacyMetric" in after) == (release == "1.0.8" or arguments.endswith("on_step"))


def test_an_accuracy_with_no_options_is_a_short_helper():
    after = rewrites(program(script="from torchmetrics import Accuracy\nmetric = Accuracy()"), release="1.6.5")
    exec(after, names := {})
    assert "_Counting" not in after
    expected = {row[0]: row[2] for row in json.loads(taskless_samples.RECORDED.read_text()) if "0.10.3" in row[1]}
    for call in (each for each in expected if each.startswith("Accuracy() of")):
        values = metric_calls.run(names["Accuracy"](), *taskless_samples._inputs(call.split()[-1]))
        assert taskless_samples._flat(values) == pytest.approx(expected[call], abs=2e-6), call


def test_a_metric_that_computed_nothing_on_a_call_is_only_updated():
    script = "from torchmetrics import R2Score\nr2 = R2Score(num_outputs=2, compute_on_step=False)\nr2(a, b)"
    rewrites(program(script=script), "r2 = R2Score() r2.update(a, b)", release="1.5.10")


def test_in_1_0_the_sanity_check_stays_in_a_logged_metric():
    text = program(
        """
        def __init__(self):
            super().__init__()
            self.weight, self.error = torch.nn.Parameter(torch.ones(())), pl.metrics.MeanAbsoluteError()

        def training_step(self, batch, batch_idx):
            return self.weight.square()

        def validation_step(self, batch, batch_idx):
            self.error(self.weight * batch, 0 * batch)
            self.log("error", self.error)
        """,
        """
        rows = torch.utils.data.DataLoader(torch.arange(4.0))
        trainer = pl.Trainer(max_epochs=1, logger=False, checkpoint_callback=False)
        trainer.fit(Model(), rows, rows)
        """,
    )
    exec(rewrites(text, release="1.0.8"), new := {})
    with compat.installed("1.0.8"):
        exec(text, old := {})
    torch.testing.assert_close(*(each["trainer"].callback_metrics["error"] for each in (new, old)))


@pytest.mark.parametrize(
    ("script", "about"),
    [
        ("Accuracy(subset_accuracy=True)", "`subset_accuracy`"),
        ("Accuracy(average='samples')", "`average`"),
        ("Accuracy(0.5, 3)", "by name"),
        (
            "from torchmetrics import Metric\nclass Mine(Metric):\n    def to(self, x):\n        self.device = x",
            "`device`",
        ),
        ("class Mine(Accuracy):\n    def compute(self):\n        return self.mode", "`mode`"),
    ],
)
def test_what_the_helper_cannot_do_gets_a_todo(script, about):
    leaves_todo(program(script=f"from torchmetrics import Accuracy\n{script}"), "LC503", about, "1.5.10")


def test_the_first_auroc_needs_leave_to_become_the_true_area():
    text = program(
        script="area = pl.metrics.functional.auroc(torch.tensor([-3, 2, 2, 5.0]), torch.tensor([0, 1, 0, 1]))"
    )
    leaves_todo(text, "LC403", "--idiomatic")
    exec(migrate(text, is_idiomatic=True)[1], names := {})
    assert names["area"] == 0.875


def test_other_files_and_configurations_still_reach_their_metrics(monkeypatch):
    files = {
        "shared.py": "from pytorch_lightning.metrics.functional import accuracy\nfrom torchmetrics import Metric\n",
        "metric.yaml": "_target_: torchmetrics.F1\nnum_classes: 2\n",
        "main.py": """\
import pkgutil, torch, yaml
import shared
from shared import Metric

options = yaml.safe_load(open("metric.yaml"))
instantiate = pkgutil.resolve_name(options.pop("_target_"))
metric = instantiate(**options)
labels = torch.tensor([0, 1, 1, 1])
result = isinstance(metric, Metric), metric(labels, labels.flip(0)), shared.accuracy(labels, labels)
""",
    }
    for name, text in files.items():
        Path(name).write_text(text)
    assert main(["migrate", "--write", "--release", "1.3.8"]) == 0
    monkeypatch.syspath_prepend(".")
    with mock.patch.dict(sys.modules):
        assert runpy.run_path("main.py")["result"] == (True, 0.5, 1)


@pytest.mark.parametrize(
    ("release", "package"), [("1.1.8", "pl.metrics"), ("1.2.10", "pl.metrics"), ("1.5.10", "torchmetrics")]
)
def test_objects_that_are_logged_give_each_epoch_its_old_value(release, package):
    text = "import torchmetrics\n" + program(
        f"""
        def __init__(self):
            super().__init__()
            self.layer = torch.nn.Linear(2, 3)
            self.shared = {package}.Accuracy()
            self.recall = {package}.Recall(3, average="macro")

        def training_step(self, batch, batch_idx):
            scores = self.layer(batch[0]).softmax(1)
            self.log("train", self.shared(scores, batch[1]))
            return -scores[range(len(scores)), batch[1]].mean()

        def validation_step(self, batch, batch_idx):
            scores = self.layer(batch[0]).softmax(1)
            self.log("batches", self.shared(scores, batch[1]))
            self.recall.update(scores, batch[1])
            self.log("recall", self.recall)

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 2.0)
        """,
        """
        class Watcher(pl.Callback):
            def on_validation_end(self, trainer, module):
                if trainer.global_step:
                    seen.append([float(trainer.callback_metrics[name]) for name in ("batches", "recall")])

        torch.manual_seed(0)
        x, seen = torch.randn(24, 2), []
        rows = torch.utils.data.DataLoader(list(zip(x, (x > 0).sum(1))), 8)
        trainer = pl.Trainer(max_epochs=3, logger=False, checkpoint_callback=False, callbacks=[Watcher()])
        trainer.fit(Model(), rows, rows)
        """,
    )
    exec(rewrites(text, release=release), new := {})
    with compat.installed(release):
        exec(text, old := {})
    assert len({tuple(each) for each in old["seen"]}) > 1
    torch.testing.assert_close(new["seen"], old["seen"], rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize(("base", "kind"), [("TensorMetric", "Tensor"), ("NumpyMetric", "ndarray")])
def test_a_stateless_metric_of_ones_own_still_gets_its_conversions(base, kind):
    text = f"""
import numpy as np, torch
from pytorch_lightning.metrics.metric import {base}

class Count({base}):
    def forward(self, labels, weight):
        assert type(labels).__name__ == type(weight).__name__ == "{kind}"
        return {{"sum": (labels * weight).sum(), "rows": len(labels)}}

result = torch.nn.Sequential(Count("count")).double()[0](np.arange(3), weight=2)
"""
    exec(rewrites(text), new := {})
    with compat.installed("0.9.0"):
        exec(text, old := {})
    torch.testing.assert_close(new["result"], old["result"])
