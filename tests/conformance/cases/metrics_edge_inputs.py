# releases: 0.9.0 1.0.3 1.0.8 1.1.8
"""What the metrics make of odd inputs: scores for labels, unsorted points, nothing to count, and other dtypes."""

import probe
import torch
from pytorch_lightning import metrics
from pytorch_lightning.metrics.functional import auc, auroc, iou, psnr

T = torch.tensor


def attempt(channel, function, *given, **named):
    try:
        probe.note(channel, function(*given, **named))
    except (TypeError, ValueError) as error:
        probe.note(channel, type(error).__name__)


attempt("auroc of three classes", auroc, T([0.1, 0.9, 0.4, 0.6]), T([0, 1, 2, 1]))
attempt("iou of scores", iou, T([[0.8, 0.2], [0.3, 0.7], [0.6, 0.4]]), T([0, 1, 1]))
attempt("auc of unsorted points", auc, T([0.0, 3.0, 2.0]), T([1.0, 2.0, 4.0]))
attempt("psnr of a wider prediction", psnr, T([0.0, 4.0]), T([1.0, 2.0]))
attempt("psnr of preds", psnr, preds=T([1.0, 3.0]), target=T([1.0, 4.0]))

if probe.at_least("0.10"):
    from pytorch_lightning.metrics.functional.classification import class_reduce

    attempt("micro average of nothing", class_reduce, T([0.0]), T([0.0]), T([0.0]), "micro")
    attempt("accuracy of float64", metrics.Accuracy(), T([0.9, 0.2, 0.7], dtype=torch.float64), T([1, 0, 0]))
    error = metrics.MeanSquaredError()
    error(T([1.0], requires_grad=True), T([0.0]))
    probe.note("state has a graph", error.sum_squared_error.requires_grad)
else:

    class Kinds(metrics.metric.TensorMetric):
        def forward(self, pred, target):
            probe.note("dtypes given to forward", [str(pred.dtype), str(target.dtype)])
            return pred.sum()

    Kinds("kinds")(T([1.0], dtype=torch.float64), T([1]))
