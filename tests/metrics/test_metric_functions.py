"""What no recording shows: refusals, warnings, and old faults that are gone."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import tensor

from compat.errors import is_user_error
from compat.legacy.metrics import resolve
from compat.legacy.metrics.functional import tie_order

LABELS = tensor([0, 1, 1, 0])
CHANCES = tensor([0.2, 0.9, 0.4, 0.6])
IMAGES = torch.ones(1, 1, 12, 12)


@pytest.mark.parametrize(
    ("release", "call", "error", "words"),
    [
        ("0.9.0", lambda m: m.F.accuracy(LABELS, LABELS * 0), RuntimeError, "Pass num_classes"),
        ("0.9.0", lambda m: m.F.precision(LABELS, LABELS, reduction="mean"), ValueError, "elementwise_mean"),
        ("0.9.0", lambda m: m.F.precision(LABELS, LABELS - 1), RuntimeError, "negative"),
        ("0.9.0", lambda m: m.F.recall(LABELS, LABELS[:3]), RuntimeError, "4 predictions"),
        ("0.9.0", lambda m: m.F.roc(CHANCES, LABELS * 0), ValueError, "no positive sample"),
        ("0.9.0", lambda m: m.F.roc(CHANCES, LABELS[:3]), ValueError, "one score for each sample"),
        ("0.9.0", lambda m: m.F.auc(CHANCES, CHANCES, reorder=False), ValueError, "rises and falls"),
        ("0.9.0", lambda m: m.F.ssim(IMAGES, IMAGES.double()), TypeError, "one dtype"),
        ("0.9.0", lambda m: m.F.ssim(IMAGES[0], IMAGES[0]), ValueError, "batch, channels"),
        ("0.9.0", lambda m: m.F.ssim(IMAGES, IMAGES, (4, 4)), ValueError, "odd"),
        ("0.9.0", lambda m: m.F.ssim(IMAGES, IMAGES, sigma=(0, 1)), ValueError, "sigma"),
        ("0.9.0", lambda m: m.F.bleu_score(["ab"], []), AssertionError, "1 translations"),
        ("0.9.0", lambda m: m.M.FBeta(), TypeError, "FBeta takes .*beta"),
        ("0.10.0", lambda m: m.F.auroc(CHANCES, LABELS * 2), ValueError, "multiclass_roc"),
        ("0.10.0", lambda m: m.M.MeanSquaredError()(CHANCES, CHANCES[:3]), AssertionError, r"\(4,\).*\(3,\)"),
        ("1.0.8", lambda m: m.M.MeanSquaredError()(CHANCES, CHANCES[:3]), RuntimeError, r"\(4,\).*\(3,\)"),
        ("1.0.8", lambda m: m.F.iou(CHANCES, LABELS), ValueError, "Threshold"),
        ("1.0.8", lambda m: m.M.Accuracy()(IMAGES, LABELS), ValueError, "dimension 1"),
        ("1.0.8", lambda m: m.M.Precision(average="weighted"), AssertionError, "'macro'"),
        ("1.0.8", lambda m: m.M.Accuracy().add_state("seen", [1]), ValueError, "'seen'"),
    ],
)
def test_bad_input_is_refused_with_its_cause(metrics_of, release, call, error, words):
    with pytest.raises(error, match=words) as caught:
        call(metrics_of(release))
    assert is_user_error(caught.value)


@pytest.mark.parametrize(
    ("release", "call", "words"),
    [
        ("0.8.1", lambda m: m.F.average_precision(CHANCES, LABELS), "faulty formula"),
        ("0.8.4", lambda m: m.M.MSE("sum")(CHANCES, CHANCES), "MSE ignores `reduction`"),
        ("0.9.0", lambda m: m.M.IoU()(LABELS, LABELS, CHANCES), "ignores `sample_weight`"),
        ("0.9.0", lambda m: m.F.recall(LABELS, LABELS, 5), "num_classes=5"),
        ("0.9.0", lambda m: m.F.confusion_matrix(CHANCES, LABELS), "fractions"),
        ("0.9.0", lambda m: m.F.confusion_matrix(LABELS, LABELS, True), "divides each column"),
        ("1.0.8", lambda m: m.M.Accuracy()(CHANCES.double(), LABELS), "only float32"),
        ("1.0.8", lambda m: m.M.F1(beta=2), "ignores `beta`"),
        ("1.0.8", lambda m: m.M.F1(2, multilabel=True)(LABELS, LABELS), "ignores `multilabel`"),
        ("1.0.8", lambda m: m.F.psnr(CHANCES, CHANCES, reduction="sum"), "ignores `reduction`"),
    ],
)
def test_a_misleading_number_comes_with_a_warning_at_the_callers_line(metrics_of, release, call, words):
    with pytest.warns(UserWarning, match=words) as caught:
        call(metrics_of(release))
    assert caught[0].filename == __file__


def test_a_name_that_is_not_served_is_a_lookup_error(metrics_of):
    metrics_of("1.0.8")
    with pytest.raises(LookupError, match="TensorMetric"):
        resolve("metrics", "TensorMetric")


def test_a_falling_curve_has_a_positive_area(metrics_of):
    assert metrics_of("0.9.0").F.auc(tensor([2.0, 1, 0]), torch.ones(3), reorder=False) == 2


def test_the_decorators_turn_curves_into_areas(metrics_of):
    functional = metrics_of("0.9.0").F
    assert functional.auc_decorator()(functional.roc)(CHANCES, LABELS) == 0.75
    areas = functional.multiclass_auc_decorator()(functional.multiclass_roc)
    assert areas(torch.stack([1 - CHANCES, CHANCES], 1), LABELS).tolist() == [0.75, 0.75]


@given(st.lists(st.integers(0, 9) | st.floats(0, 9, width=32), max_size=200))
def test_the_old_sort_sorts(numbers):
    values = tensor(numbers)
    order = tie_order.old_argsort(values)
    assert sorted(order.tolist()) == list(range(len(numbers)))
    assert values[order].tolist() == sorted(numbers)


def test_past_its_limit_the_old_sort_is_stable_and_says_so():
    values = torch.zeros(tie_order.MAX_POINTS + 1)
    with pytest.warns(UserWarning, match="may differ"):
        assert torch.equal(tie_order.old_argsort(values), torch.arange(len(values)))
