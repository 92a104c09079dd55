"""Calls of the metrics that need no `task`, recorded from the real packages. On Python 3.8 it records them:

DIR/bin/python tests/metrics/taskless_samples.py DIR/releases FOLDER

FOLDER holds each torchmetrics of SOURCES, from `pip install --no-deps --target FOLDER/VERSION`.
"""

import json
import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import torch

RECORDED = Path(__file__).with_name("taskless_recorded.json")
# A release, and the torchmetrics of its time. Without one, the calls go to `pytorch_lightning.metrics`.
SOURCES = ["1.1.8", "1.2.10", "1.3.8", "1.4.9", "1.2.10+0.2.0", "1.4.9+0.5.1", "1.5.10+0.7.3", "1.7.7+0.10.3"]

_AVERAGES = [f"num_classes=4, average='{name}'" for name in ("macro", "weighted", "none")]
_CLASS_OPTIONS = ["", *_AVERAGES, "num_classes=4, average='macro', ignore_index=0", "ignore_index=1", "top_k=2"]
# Each metric as a class and as a function, with its options and the inputs that each is tried on.
_TRIED = [
    ("Accuracy accuracy", [""], "binary logits column labels scores tags maps label_maps"),
    ("Accuracy accuracy", ["subset_accuracy=True", "threshold=0.3"], "binary scores tags maps"),
    ("Accuracy", ["ignore_index=-100"], "padded"),
    ("Accuracy", ["num_classes=3, average='macro'", "average='samples'"], "tags"),
    ("Accuracy Precision Recall F1 F1Score Specificity", _CLASS_OPTIONS, "scores"),
    ("precision recall f1 f1_score", ["", "num_classes=4", _AVERAGES[0]], "labels"),
    ("Precision F1 F1Score", ["", "num_classes=1", "num_classes=2, average='macro', multiclass=True"], "binary"),
    ("Recall F1", ["", "multiclass=False", "num_classes=2"], "bits"),
    ("Precision F1", ["num_classes=3, average='macro'", "num_classes=3, multilabel=True", "average='samples'"], "tags"),
    ("Recall F1Score", [_AVERAGES[0] + f", mdmc_average='{each}'" for each in ("global", "samplewise")], "maps"),
    ("FBeta FBetaScore fbeta", ["num_classes=4, beta=2.0, average='macro'"], "scores"),
    ("precision_recall", ["", _AVERAGES[0]], "scores"),
    ("StatScores stat_scores", ["", "reduce='macro', num_classes=4, ignore_index=1"], "scores"),
    ("HammingDistance hamming_distance", [""], "tags labels"),
    ("ConfusionMatrix confusion_matrix", ["num_classes=4", "num_classes=4, normalize='true'"], "scores"),
    ("ConfusionMatrix", ["num_classes=2", "num_classes=3, multilabel=True"], "tags"),
    ("IoU JaccardIndex iou", ["num_classes=4", "num_classes=4, ignore_index=0", "num_classes=5"], "maps label_maps"),
    ("IoU", ["num_classes=4, reduction='none', absent_score=1.0"], "scores"),
    ("JaccardIndex", [*_AVERAGES, "num_classes=4, average='micro'"], "scores"),
    ("iou jaccard_index", ["", "num_classes=2"], "binary bits"),
    ("CohenKappa", ["num_classes=4", "num_classes=4, weights='quadratic'"], "scores"),
    ("MatthewsCorrcoef MatthewsCorrCoef", ["num_classes=2"], "binary constant"),
    ("matthews_corrcoef", ["num_classes=2"], "binary"),
    ("multiclass_auroc", [""], "three"),
    ("AUROC auroc", ["", "pos_label=0", "max_fpr=0.4", "num_classes=2"], "binary logits"),
    ("AUROC AveragePrecision", ["num_classes=3", "num_classes=3, average='weighted'"], "tags three"),
    ("AUROC AveragePrecision", ["num_classes=3, average='micro'"], "tags"),
    ("AUROC AveragePrecision", ["num_classes=4"], "scores"),
    ("ROC roc PrecisionRecallCurve precision_recall_curve AveragePrecision average_precision", [""], "binary"),
    ("ROC PrecisionRecallCurve", ["num_classes=3"], "three"),
    ("MeanSquaredError MeanAbsoluteError MeanSquaredLogError ExplainedVariance R2Score r2score", [""], "values"),
    ("PSNR psnr", ["", "data_range=1.0", "data_range=1.0, dim=(1, 2, 3)"], "images"),
    ("SSIM ssim", ["", "data_range=1.0"], "images"),
    ("auc", ["reorder=True"], "values"),
]
CALLS = [
    f"{name}({option}) of {batch}"
    for names, options, batches in _TRIED
    for name in names.split()
    for option in options
    for batch in batches.split()
]


def _values(*shape):
    count = torch.Size(shape).numel()
    return (torch.arange(count, dtype=torch.float64) ** 2 * 0.37 + count).sin().div(2.1).add(0.5).float().reshape(shape)


def _inputs(name):
    bits, labels = (_values(13)[1:] > 0.5).long(), (_values(14)[2:] * 3).long()  # the last of four classes is absent
    scores = torch.cat([_values(12, 3), torch.zeros(12, 1)], 1).softmax(1)
    label_maps = (_values(12, 2, 3) * 4).long()
    return {
        "binary": (_values(12), bits),
        "logits": (_values(12).logit(), bits),
        "column": (_values(12)[:, None], bits[:, None]),
        "constant": (_values(12) / 4, bits),
        "bits": (_values(12).round().long(), bits),
        "labels": (scores.argmax(1), labels),
        "scores": (scores, labels),
        "padded": (scores, labels.masked_fill(bits == 0, -100)),
        "three": (_values(12, 3).softmax(1), labels),
        "tags": (_values(12, 3), _values(13, 3)[1:].round().long()),
        "maps": (_values(12, 4, 2, 3).softmax(1), label_maps),
        "label_maps": (_values(12, 4, 2, 3).argmax(1), label_maps),
        "values": (_values(12), _values(13)[1:]),
        "images": (_values(12, 1, 12, 13), _values(13, 1, 12, 13)[1:]),
    }[name]


def _flat(value):
    if isinstance(value, (list, tuple)):
        return [number for part in value for number in _flat(part)]
    return [value.is_floating_point(), *(round(float(number), 6) for number in value.flatten())]


def evaluate(call, package):
    """A function's value; or an object's for a batch, and then for that and a further one."""
    name, _, rest = call.partition("(")
    options, _, batch = rest.rpartition(") of ")
    options, (preds, target) = eval(f"dict({options})"), _inputs(batch)
    if name[0].islower():
        return _flat(getattr(import_module(package + ".functional"), name)(preds, target, **options))
    metric = getattr(import_module(package), name)(**options)
    first = metric(preds[:9], target[:9])
    metric.update(preds[9:], target[9:])
    return _flat([first, metric.compute()])


def package_of(source):
    return "torchmetrics" if "+" in source else "pytorch_lightning.metrics"


def _record(releases, folder):
    rows = {}
    for source in SOURCES:
        release, _, version = source.partition("+")
        path = os.path.join(folder, version) if version else os.path.join(releases, release)
        command = [sys.executable, "-W", "ignore", __file__, package_of(source)]
        printed = subprocess.check_output(command, env={**os.environ, "PYTHONPATH": path}, stderr=subprocess.DEVNULL)
        for call, value in json.loads(printed).items():
            rows.setdefault(call, {}).setdefault(json.dumps(value), []).append(source)
    lines = [
        "[{}, {}, {}]".format(json.dumps(call), json.dumps(" ".join(sources)), value)
        for call in CALLS
        for value, sources in rows.get(call, {}).items()
    ]
    RECORDED.write_text("[\n{}\n]\n".format(",\n".join(lines)))


def _evaluate_all(package):
    values = {}
    for call in CALLS:
        try:
            values[call] = evaluate(call, package)
        except Exception:
            continue
    print(json.dumps(values))


if __name__ == "__main__":
    (_record if len(sys.argv) == 3 else _evaluate_all)(*sys.argv[1:])
