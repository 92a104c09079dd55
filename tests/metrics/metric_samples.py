"""Calls whose results are recorded from the real releases. Run as a script, on Python 3.8, it records them:

DIR/bin/python tests/metrics/metric_samples.py DIR/releases
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import torch

RECORDED = Path(__file__).with_name("recorded.json")
CANDIDATES = ["0.9.1rc1", "0.9.1rc2", "0.9.1rc4"]  # from the commits that set these versions
RELEASES = ["0.8.1", "0.8.4", "0.8.5", "0.9.0", *CANDIDATES, "0.10.0", "1.0.3", "1.0.4", "1.0.7", "1.0.8"]

# F is `metrics.functional`, M is `metrics` and SK is `metrics.sklearns`. A call is recorded for each release it ran on.
CALLS = """
F.accuracy(pred, target)
F.accuracy(logits, target)
F.accuracy(pred, target, reduction="none")
F.accuracy(pred, target, num_classes=2)
F.accuracy(pred, target, class_reduction="macro")
F.accuracy(pred, target, return_state=True)
F.accuracy(chance, label)
F.accuracy(logits * 0, target)
F.precision(logits, target)
F.recall(pred, target, class_reduction="weighted")
F.precision_recall(pred, target, return_support=True)
F.f1_score(pred, target)
F.f1_score(1 - label, label)
F.fbeta_score(pred, target, 2, class_reduction="macro")
F.fbeta(logits, target, 3, 2, average="weighted")
F.f1(chance, label, 1)
F.stat_scores(logits, target, 1)
F.stat_scores_multiple_classes(pred, target)
F.stat_scores_multiple_classes(pred, target, 2, reduction="elementwise_mean")
F.confusion_matrix(pred, target)
F.confusion_matrix(pred, target, True, 4)
F.confusion_matrix(pred, target, True)
F.confusion_matrix(pred, target.clamp(max=1), True)
F.iou(pred, target, num_classes=4)
F.iou(pred, target, remove_bg=True)
F.iou(pred, target, ignore_index=0, absent_score=1.0, num_classes=4)
F.dice_score(logits, target.clamp(max=1), no_fg_score=0.5, reduction="none")
F.to_onehot(target[:3])
F.roc(chance[:6], label[:6], [1, 2, 3, 1, 2, 3])
F.precision_recall_curve(chance[:6], label[:6])
F.multiclass_roc(logits[:5].softmax(1), torch.tensor([0, 1, 2, 1, 0]))[2]
F.multiclass_precision_recall_curve(logits[:5].softmax(1), torch.tensor([0, 1, 2, 1, 0]))[1]
F.auroc(chance, label)
F.auroc(image.flatten(), (other.flatten() > 0.6).long())
F.auc(pred.float(), chance)
F.average_precision(chance, label)
[f(chance, truth) for f in (F.mse, F.rmse, F.mae, F.rmsle)]
F.rmse(chance, truth, return_state=True)
[f(chance, truth) for f in (F.mean_squared_error, F.mean_absolute_error, F.mean_squared_log_error)]
F.explained_variance(logits, logits.abs(), "variance_weighted")
F.psnr(image, other / 2)
F.ssim(image, other, (5, 3), (1.0, 2.0))
F.bleu_score(["abcabcd"], [["abcdab", "cabcabcaa"]], smooth=True)
F.embedding_similarity(logits[:3], reduction="mean")
epoch(M.Accuracy(), pred, target)
epoch(M.Accuracy(), chance, label)
epoch(M.Accuracy(), chance.double(), label)
epoch(M.Precision(3), logits, target)
epoch(M.Recall(3, average="macro"), pred, target)
epoch(M.Fbeta(4, 2, average="macro"), pred, target)
epoch(M.FBeta(3), logits, target)
epoch(M.F1(3, multilabel=True), (logits > 0).long(), (logits.abs() > 1).long())
epoch(M.MeanSquaredError(), chance, truth)
epoch(M.MeanAbsoluteError(), chance, truth)
epoch(M.MeanSquaredLogError(), chance, truth)
epoch(M.ExplainedVariance(), chance, truth)
epoch(M.PSNR(), image, other + 1)
epoch(M.PSNR(2), image, other)
epoch(M.SSIM((3, 3)), image, other)
sorted(torch.nn.Sequential(M.Accuracy(), M.PSNR(2)).state_dict())
sorted(torch.nn.Sequential(persistent(M.Accuracy())).state_dict())
sorted(persistent(M.Accuracy()).state_dict())
M.MSE("sum")(chance, truth)
M.MSE("none")(logits[:2], logits[2:4])
M.F1()(pred, target)
M.Recall(class_reduction="none")(pred, target)
M.ConfusionMatrix(normalize=True)(pred, target)
M.IoU(ignore_index=0)(pred, target)
aggregated(M.Precision(), pred, target)
M.IoU(True)(pred, target)
M.DiceCoefficient(True)(logits, target)
M.ROC()(chance[:4].numpy(), label[:4])
M.BLEUScore(2)(["abcabcd"], [["abcdab"]])
SK.F1()(pred, target)
SK.Accuracy().double()(pred, target)
SK.AUROC()(chance, label, truth)
SK.AveragePrecision()(chance, label)
SK.AveragePrecision()(chance, label * 0)
[SK.AveragePrecision(mean)(logits, (logits > 0) * torch.tensor([1, 1, 0])) for mean in (None, "macro", "weighted")]
[SK.AveragePrecision(mean)(logits, (logits > 0).long()) for mean in ("micro", "samples")]
SK.PrecisionRecallCurve()(chance[:8], label[:8] * 0)
SK.ROC()(chance[:8], label[:8])
SK.PrecisionRecallCurve()(chance[:8], (chance[:8] > 0.5).long())
SK.MeanSquaredError(squared=True)(chance, truth)
SK.SklearnMetric("matthews_corrcoef")(target, pred)
""".strip().splitlines()


def epoch(metric, pred, target):
    """Two unequal batches; for a stateful metric also their total, twice, and a next epoch."""
    values = [metric(pred[:3], target[:3]), metric(pred[3:], target[3:])]
    if hasattr(metric, "update"):
        values += [metric.compute(), metric.compute(), metric(pred[1:], target[1:]), metric.compute()]
    return values


def aggregated(metric, pred, target):
    epoch(metric, pred, target)
    return metric.aggregated


def persistent(metric):
    metric.persistent(True)
    return metric


def evaluate(call, **modules):
    random = np.random.RandomState(7)
    data = {name: torch.tensor(random.randint(0, 3, 40)) for name in ("pred", "target")}
    data["label"] = torch.tensor(random.randint(0, 2, 40))
    shapes = {"chance": (40,), "truth": (40,), "logits": (40, 3), "image": (4, 2, 8, 9), "other": (4, 2, 8, 9)}
    data.update({name: torch.tensor(random.rand(*shape)).float() for name, shape in shapes.items()})
    data["logits"] = data["logits"] * 9 - 4
    helpers = {each.__name__: each for each in (epoch, aggregated, persistent)}
    return described(eval(call, {"torch": torch, **helpers, **data, **modules}))


def described(value):
    """A flat list of the numbers, and of words for the types and shapes that hold them."""
    if isinstance(value, torch.Tensor):
        return [f"{value.dtype}{list(value.shape)}"[6:], *(round(number, 7) for number in value.flatten().tolist())]
    if isinstance(value, (dict, list, tuple)):
        parts = value.items() if isinstance(value, dict) else value
        return [type(value).__name__, *(word for part in parts for word in described(part))]
    return [value]


def results_of_this_release():
    from pytorch_lightning import metrics
    from pytorch_lightning.metrics import functional

    results = {}
    for call in CALLS:
        try:
            results[call] = evaluate(call, F=functional, M=metrics, SK=getattr(metrics, "sklearns", None))
        except (AttributeError, TypeError):  # the release lacks the name or the argument
            continue
    return results


def record(folder):
    releases_by_result = {call: {} for call in CALLS}
    for release in RELEASES:
        environment = {**os.environ, "PYTHONPATH": str(Path(folder, release))}
        for call, result in json.loads(subprocess.check_output([sys.executable, __file__], env=environment)).items():
            releases_by_result[call].setdefault(json.dumps(result), []).append(release)
    rows = [
        json.dumps([call, " ".join(releases), json.loads(result)])
        for call in CALLS
        for result, releases in releases_by_result[call].items()
    ]
    RECORDED.write_text("[\n" + ",\n".join(rows) + "\n]\n")


if __name__ == "__main__":
    if sys.argv[1:]:
        record(sys.argv[1])
    else:
        print(json.dumps(results_of_this_release()))
