"""The metric functions as objects. A row gives the base, the class, its `name` and its function."""

from __future__ import annotations

from collections.abc import Callable
from inspect import signature
from typing import Any

from torch import Tensor

from compat.legacy.metrics.checks import report_ignored
from compat.legacy.metrics.functional import classification_v0_8, counts, curves, images, regression, similarity
from compat.legacy.metrics.functional.reduction import MEAN
from compat.legacy.metrics.v0_8.base import Metric, TensorCollectionMetric, TensorMetric
from compat.legacy.metrics.v0_8.signatures import SYNC, inputs, method
from compat.releases import active_release

_DATA = ("pred", "target", "y_pred", "y_true", "sample_weight")


def object_of(parent: Any, class_name: str, name: str, function: Callable[..., Any], /, **options: Any) -> type:
    """`forward` takes the function's data. `options`, by default its other parameters, become attributes."""
    sync = {} if parent is Metric else SYNC
    parameters = signature(function).parameters
    data = [part for part in parameters if part in _DATA]
    options = options or {key: each.default for key, each in parameters.items() if key not in (*data, "return_state")}

    def initialize(self: Any, given: dict[str, Any]) -> None:
        parent.__init__(self, name, **{key: given.pop(key) for key in sync})
        for key, value in given.items():
            setattr(self, key, value)

    def forward(self: Any, given: dict[str, Any]) -> Any:
        return function(**given, **{key: getattr(self, key) for key in options})

    methods = {"__init__": method(options | sync, initialize), "forward": method(inputs(data), forward)}
    return type(class_name, (parent,), {"__module__": __name__, **methods})


def _declare(parent: Any, class_name: str, name: str, function: Callable[..., Any], /, **options: Any) -> None:
    globals()[class_name] = object_of(parent, class_name, name, function, **options)


def _dice(pred: Tensor, target: Tensor, include_background: bool, **options: Any) -> Tensor:
    return counts.dice_score(pred, target, include_background, **options)


def _iou(y_pred: Tensor, y_true: Tensor, sample_weight: Tensor | None, **options: Any) -> Tensor:
    if sample_weight is not None:
        report_ignored("IoU", "sample_weight")
    return classification_v0_8.iou(y_pred, y_true, **options)


def _error(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def error(pred: Tensor, target: Tensor, reduction: str = MEAN) -> Tensor:
        if active_release().error_metrics_always_average and reduction != MEAN:
            if reduction != "mean":
                report_ignored(function.__name__.upper(), "reduction")
            reduction = MEAN
        return function(pred, target, reduction)

    return error


_declare(TensorMetric, "Accuracy", "accuracy", classification_v0_8.accuracy)
_declare(TensorMetric, "Precision", "precision", classification_v0_8.precision)
_declare(TensorMetric, "Recall", "recall", classification_v0_8.recall)
_declare(TensorMetric, "F1", "f1", classification_v0_8.f1_score)
_declare(TensorMetric, "FBeta", "fbeta", classification_v0_8.fbeta_score)
_declare(TensorMetric, "ConfusionMatrix", "confusion_matrix", counts.confusion_matrix, normalize=False)
_declare(TensorMetric, "AveragePrecision", "AP", curves.average_precision)
_declare(TensorMetric, "AUROC", "auroc", curves.auroc)
_declare(TensorMetric, "IoU", "iou", _iou, remove_bg=False, reduction=MEAN)
_declare(
    TensorMetric,
    "DiceCoefficient",
    "dice",
    _dice,
    include_background=False,
    nan_score=0.0,
    no_fg_score=0.0,
    reduction=MEAN,
)

_declare(TensorCollectionMetric, "ROC", "roc", curves.roc)
_declare(TensorCollectionMetric, "MulticlassROC", "multiclass_roc", curves.multiclass_roc)
_declare(TensorCollectionMetric, "PrecisionRecall", "precision_recall_curve", curves.precision_recall_curve)
_declare(
    TensorCollectionMetric,
    "MulticlassPrecisionRecall",
    "multiclass_precision_recall_curve",
    curves.multiclass_precision_recall_curve,
)

_declare(Metric, "MSE", "mse", _error(regression.mse))
_declare(Metric, "RMSE", "rmse", _error(regression.rmse))
_declare(Metric, "MAE", "mae", _error(regression.mae))
_declare(Metric, "RMSLE", "rmsle", _error(regression.rmsle))
_declare(Metric, "PSNR", "psnr", images.psnr)
_declare(Metric, "SSIM", "ssim", images.ssim)


class BLEUScore(Metric):
    def __init__(self, n_gram: int = 4, smooth: bool = False) -> None:
        super().__init__("bleu")
        self.n_gram, self.smooth = n_gram, smooth

    def forward(self, translate_corpus: Any, reference_corpus: Any) -> Tensor:
        score = similarity.bleu_score(translate_corpus, reference_corpus, self.n_gram, self.smooth)
        return score.to(self.device, self.dtype)
