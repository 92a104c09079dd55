# releases: 1.0.8 1.1.8 1.2.10
"""The private functions of `pytorch_lightning.metrics` that people's own metrics import."""

import probe
import torch
from pytorch_lightning.metrics import utils

if probe.at_least("1.2"):
    from pytorch_lightning.metrics.classification.helpers import _input_format_classification
else:
    from pytorch_lightning.metrics.utils import _input_format_classification

labels, scores = torch.tensor([0, 2, 1, 1]), probe.values(4, 3).softmax(1).float()
for preds, target in ((scores, labels), (labels.flip(0), labels), (scores[:, 0], labels % 2)):
    formatted = _input_format_classification(preds, target, 0.3)
    probe.note("formatted", [*formatted[:2], [each == "multi-class" for each in formatted[2:]]])
probe.note("one-hot", utils._input_format_classification_one_hot(3, scores, labels))
probe.note("others", [utils.METRIC_EPS, utils._flatten([[1], [2, 3]]), utils._check_same_shape(labels, labels)])
try:
    utils._check_same_shape(scores, labels)
except RuntimeError:
    probe.note("others", "shapes differ")
