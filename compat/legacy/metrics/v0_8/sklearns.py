"""scikit-learn's metrics as objects. A row gives the class, scikit-learn's function, the data and the options."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
import torch

from compat.errors import user_error
from compat.legacy.metrics.v0_8.base import NumpyMetric
from compat.legacy.metrics.v0_8.signatures import REQUIRED, SYNC, inputs, method


class SklearnMetric(NumpyMetric):
    """Calls the function `metric_name` of `sklearn.metrics`, with `kwargs` as further arguments."""

    def __init__(self, metric_name: str, reduce_group: Any = None, reduce_op: Any = None, **kwargs: Any) -> None:
        super().__init__(metric_name, reduce_group, reduce_op)
        self.metric_kwargs = kwargs

    @property
    def metric_fn(self) -> Callable[..., Any]:
        try:
            metrics = import_module("sklearn.metrics")
        except ModuleNotFoundError as error:
            message = f"{type(self).__name__} needs scikit-learn. Run: pip install scikit-learn"
            raise user_error(ModuleNotFoundError(message, name=error.name)) from error
        return getattr(metrics, self.name)

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        result = self.metric_fn(*args, **kwargs, **self.metric_kwargs)
        if self.name == "roc_auc_score" and np.isnan(result).any():  # it raised then, and scripts catch that
            raise user_error(ValueError("A ROC curve needs both classes, and the target has one. Use more samples."))
        return np.float64(result) if isinstance(result, float) else result  # a plain float would become float32


def _declare(class_name: str, function: str, data: str, **options: Any) -> None:
    methods = {
        "__init__": method(options | SYNC, lambda self, given: SklearnMetric.__init__(self, function, **given)),
        "forward": method(inputs(data.split()), lambda self, given: SklearnMetric.forward(self, **given)),
    }
    globals()[class_name] = type(class_name, (SklearnMetric,), {"__module__": __name__, **methods})


_PREDICTED = "y_pred y_true sample_weight"
_SCORED = "y_score y_true sample_weight"
_BY_CLASS = {"labels": None, "pos_label": 1, "average": "macro"}

_declare("AUC", "auc", "x y")
_declare("AUROC", "roc_auc_score", _SCORED, average="macro")
_declare("Accuracy", "accuracy_score", _PREDICTED, normalize=True)
_declare("BalancedAccuracy", "balanced_accuracy_score", _PREDICTED, adjusted=False)
_declare("CohenKappaScore", "cohen_kappa_score", "y1 y2 sample_weight", labels=None, weights=None)
_declare("ConfusionMatrix", "confusion_matrix", "y_pred y_true", labels=None)
_declare("DCG", "dcg_score", _SCORED, k=None, log_base=2, ignore_ties=False)
_declare("ExplainedVariance", "explained_variance_score", _PREDICTED, multioutput="variance_weighted")
_declare("F1", "f1_score", _PREDICTED, **_BY_CLASS)
_declare("FBeta", "fbeta_score", _PREDICTED, beta=REQUIRED, **_BY_CLASS)
_declare("Hamming", "hamming_loss", _PREDICTED)
_declare("Hinge", "hinge_loss", "pred_decision y_true sample_weight", labels=None)
_declare("Jaccard", "jaccard_score", _PREDICTED, **_BY_CLASS)
_declare("MeanAbsoluteError", "mean_absolute_error", _PREDICTED, multioutput="uniform_average")
_declare("MeanGammaDeviance", "mean_gamma_deviance", _PREDICTED)
_declare("MeanPoissonDeviance", "mean_poisson_deviance", _PREDICTED)
_declare("MeanSquaredLogError", "mean_squared_log_error", _PREDICTED, multioutput="uniform_average")
_declare("MeanTweedieDeviance", "mean_tweedie_deviance", _PREDICTED, power=0)
_declare("MedianAbsoluteError", "median_absolute_error", "y_pred y_true", multioutput="uniform_average")
_declare("Precision", "precision_score", _PREDICTED, **_BY_CLASS)
_declare("R2Score", "r2_score", _PREDICTED, multioutput="uniform_average")
_declare("Recall", "recall_score", _PREDICTED, **_BY_CLASS)


class MeanSquaredError(SklearnMetric):
    """`squared=True` takes the root: the opposite of what it meant to scikit-learn."""

    def __init__(
        self,
        multioutput: Any = "uniform_average",
        squared: bool = False,
        reduce_group: Any = None,
        reduce_op: Any = None,
    ) -> None:
        super().__init__("mean_squared_error", reduce_group, reduce_op, multioutput=multioutput)
        self.squared = squared

    def forward(self, y_pred: Any, y_true: Any, sample_weight: Any = None) -> Any:
        error = super().forward(y_true, y_pred, sample_weight=sample_weight)
        return np.sqrt(error) if self.squared else error


class AveragePrecision(SklearnMetric):
    """NaN for a target without positives, as in scikit-learn of the time."""

    def __init__(self, average: str | None = "macro", reduce_group: Any = None, reduce_op: Any = None) -> None:
        super().__init__("average_precision_score", reduce_group, reduce_op, average=average)

    def forward(self, y_score: Any, y_true: Any, sample_weight: Any = None) -> Any:
        score = super().forward(y_true, y_score, sample_weight=sample_weight)
        average = self.metric_kwargs["average"] if np.ndim(y_true) > 1 else "micro"
        if average == "weighted":  # such a class has no weight
            return score
        is_known = (np.asarray(y_true) == 1).any({"micro": None, "samples": 1}.get(average, 0))
        return np.where(is_known.all() if average else is_known, score, np.nan)[()]


class _Curve(SklearnMetric):
    def _mean_of(self, results: list[Any]) -> Any:
        return tuple(torch.stack(results).mean(0))


class ROC(_Curve):
    """The false and the true positive rates, as two rows."""

    def __init__(self, pos_label: Any = 1, reduce_group: Any = None, reduce_op: Any = None) -> None:
        super().__init__("roc_curve", reduce_group, reduce_op, pos_label=pos_label)

    def forward(self, y_score: Any, y_true: Any, sample_weight: Any = None) -> Any:
        return np.stack(super().forward(y_true, y_score, sample_weight=sample_weight)[:2])


class PrecisionRecallCurve(_Curve):
    """Precision and recall, as two rows."""

    def __init__(self, pos_label: Any = 1, reduce_group: Any = None, reduce_op: Any = None) -> None:
        super().__init__("precision_recall_curve", reduce_group, reduce_op, pos_label=pos_label)

    def forward(self, probas_pred: Any, y_true: Any, sample_weight: Any = None) -> Any:
        precision, recall, _ = super().forward(y_true, probas_pred, sample_weight=sample_weight)
        start = np.flatnonzero(recall[:-1] == recall[0])[-1]  # scikit-learn of the time kept one point of full recall
        if not (np.asarray(y_true) == self.metric_kwargs["pos_label"]).any():
            recall[start] = np.nan
        return np.stack([precision[start:], recall[start:]])
