"""The metrics that need no `task`: Lightning's own from 1.1 to 1.4, and torchmetrics' up to 0.10."""

import copy
import json
import pickle

import pytest
import torch
import torchmetrics
from metrics.taskless_samples import RECORDED, SOURCES, evaluate, package_of

import compat

ROWS = json.loads(RECORDED.read_text())
SCORES, LABELS = torch.tensor([[0.9, 0.1], [0.2, 0.8], [0.6, 0.4], [0.3, 0.7]]), torch.tensor([0, 1, 1, 1])


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("source", SOURCES)
def test_each_call_gives_what_the_real_package_gave(use_release, source):
    use_release(source.partition("+")[0])
    expected = {call: values for call, sources, values in ROWS if source in sources.split()}
    assert len(expected) > 50
    close = {call: pytest.approx(values, rel=1e-5, abs=3e-6, nan_ok=True) for call, values in expected.items()}
    assert [call for call in expected if evaluate(call, package_of(source)) != close[call]] == []


def test_a_call_with_a_task_gets_todays_metric(use_release):
    todays = type(torchmetrics.Accuracy(task="multiclass", num_classes=2))
    use_release("1.9.5")
    assert type(torchmetrics.Accuracy(task="multiclass", num_classes=2)) is todays
    assert type(torchmetrics.classification.Accuracy("multiclass", num_classes=2)) is todays
    assert torchmetrics.functional.accuracy(SCORES, LABELS, "multiclass", num_classes=2) == 0.75


def test_uninstalling_and_early_releases_leave_torchmetrics_alone(use_release):
    before = torchmetrics.Accuracy, torchmetrics.functional.accuracy, torchmetrics.Metric.forward
    use_release("1.5.10")
    assert torchmetrics.Accuracy is not before[0]
    compat.uninstall()
    use_release("0.9.0")
    assert (torchmetrics.Accuracy, torchmetrics.functional.accuracy, torchmetrics.Metric.forward) == before
    assert not hasattr(torchmetrics, "IoU")


def test_old_metrics_work_in_collections_subclasses_and_copies(use_release):
    use_release("1.5.10")
    from torchmetrics import F1, Accuracy, MetricCollection, Recall
    from torchmetrics.classification.iou import IoU

    class Errors(Accuracy):
        def __init__(self):
            super().__init__(compute_on_step=False)

        def compute(self):
            return 1 - super().compute()

    metrics = MetricCollection([Accuracy(), F1(2, average="macro"), Recall(2, average="macro"), IoU(num_classes=2)])
    for rows in (slice(2), slice(2, 4)):
        metrics.update(SCORES[rows], LABELS[rows])
    expected = pytest.approx([3 / 4, 11 / 15, 5 / 6, 7 / 12])
    for each in (metrics, copy.deepcopy(metrics), pickle.loads(pickle.dumps(metrics))):
        assert [float(each.compute()[name]) for name in ("Accuracy", "F1", "Recall", "IoU")] == expected
    errors = Errors()
    assert (errors(SCORES, LABELS), errors.compute()) == (None, 0.25)


@pytest.mark.parametrize(("release", "on_step"), [("1.4.9", None), ("1.7.7", 3)])
def test_a_metric_of_ones_own_takes_compute_on_step(use_release, release, on_step):
    use_release(release)

    class Total(torchmetrics.Metric):
        def __init__(self):
            super().__init__(False, dist_sync_on_step=False)
            self.add_state("total", torch.tensor(0), "sum")

        def update(self, values):
            self.total += values.sum()

        def compute(self):
            return self.total

    total = Total()
    assert (total(LABELS), total.compute()) == (on_step, 3)


@pytest.mark.parametrize(("release", "second"), [("1.1.8", 2), ("1.2.10", 6)])
def test_compute_starts_afresh_only_in_1_1(use_release, release, second):
    matrix = use_release(release).metrics.ConfusionMatrix(2)
    matrix(SCORES, LABELS)
    assert matrix.compute().sum() == matrix.compute().sum() == 4
    matrix(SCORES[:2], LABELS[:2])
    assert matrix.compute().sum() == second


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: torchmetrics.Accuracy()(SCORES, LABELS.float()), "target.long"),
        (lambda: torchmetrics.Accuracy()(SCORES, LABELS + 1), "classes are 0 to 1"),
        (lambda: torchmetrics.Accuracy()(SCORES[:3], LABELS), "do not fit"),
        (lambda: torchmetrics.Precision(average="macro"), "needs num_classes"),
        (lambda: torchmetrics.functional.accuracy(SCORES, LABELS, treshold=0.1), "`treshold`"),
    ],
)
def test_refusals(use_release, call, message):
    use_release("1.5.10")
    with pytest.raises((TypeError, ValueError), match=message):
        call()
