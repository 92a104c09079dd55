"""Calls of torchmetrics, recorded on its real old versions. To record them again:

PYTHONPATH=tests python tests/drift/metrics/metric_calls.py PYTHON FOLDER

PYTHON has torch 1.12, torchvision, SciPy, tqdm, pyDeprecate, pycocotools and lightning-utilities.
FOLDER holds each of VERSIONS, from `pip install --no-deps --target FOLDER/VERSION`.
"""

import os
import sys
from importlib import import_module
from pathlib import Path

import torch
from drift import call_records

RECORDED = Path(__file__).with_name("metric_calls.json")
VERSIONS = ["0.2.0", "0.3.2", "0.4.1", "0.5.1", "0.6.2", "0.7.3", "0.8.2", "0.9.3", "0.10.3", "0.11.4", "1.2.1"]

CALLS = """
F.dice_score(*maps)
F.dice_score(*scores, True, 0.0, 0.5, 'none')
F.dice_score(*scores, bg=True)
F.dice(*maps, average='macro', num_classes=4, ignore_index=0)
F.dice(*binary)
run(M.Dice(), *label_maps)
run(M.Dice(num_classes=4, average='macro', zero_division=1), *scores)
run(M.Dice(num_classes=4, average='none'), *scores)
run(M.Dice(num_classes=4, average='macro', mdmc_average='samplewise'), *maps)
run(M.CalibrationError(), *scores)
run(M.CalibrationError(5, 'l2'), *binary)
run(M.CalibrationError(norm='max'), *maps)
F.calibration_error(scores[0] * 2 - 0.01, scores[1], n_bins=4)
run(M.Hinge(), *logits)
run(M.HingeLoss(squared=True), *scores)
F.hinge(*scores, multiclass_mode='one-vs-all')
F.hinge_loss(*logits)
run(M.BinnedPrecisionRecallCurve(1, 5), *binary)
run(M.BinnedAveragePrecision(num_classes=4, thresholds=[0.1, 0.3, 0.5]), *scores)
run(M.BinnedAveragePrecision(num_classes=3, num_thresholds=7), *tags)
run(M.BinnedRecallAtFixedPrecision(3, 0.6, 10), *tags)
run(M.CoverageError(), *tags)
run(M.LabelRankingAveragePrecision(), *tags)
F.label_ranking_loss(*tags)
run(M.Accuracy(), *logits)
run(M.Accuracy(num_classes=4, average='macro'), *scores)
run(M.Accuracy(num_classes=4, average='none'), *scores)
run(M.Accuracy(num_classes=4, average='macro', ignore_index=0), *scores)
run(M.Precision(num_classes=4, average='macro'), *scores)
run(M.Recall(num_classes=4, average='none'), *scores)
run(M.Precision(4, average='samples', mdmc_average='samplewise', ignore_index=1), *maps)
run(M.F1(4, 0.5, 'macro'), *scores)
run(M.F1(num_classes=3, average='macro'), *tags)
run(M.F1(num_classes=1), *binary)
run(M.F1Score(num_classes=4, average='macro'), *scores)
run(M.Specificity(num_classes=4, average='macro'), *scores)
F.f1(*scores, 4)
F.f1(*scores, num_classes=4, average='macro')
F.accuracy(*binary, 0.3)
run(M.IoU(4, 0), *maps)
run(M.JaccardIndex(4, 0), *maps)
run(M.JaccardIndex(4, 'none'), *maps)
run(M.JaccardIndex(4, ignore_index=0), *maps)
F.jaccard_index(*maps, 4)
run(M.ConfusionMatrix(4), *scores)
F.confusion_matrix(*scores, 4)
run(M.MatthewsCorrcoef(2), binary[0] / 4, binary[1])
run(M.AveragePrecision(num_classes=3), *tags)
run(M.AveragePrecision(num_classes=3), *three)
run(M.ROC(num_classes=3), *tags)
run(M.AUROC(num_classes=3), *three)
run(M.AUROC(), *logits)
run(M.Accuracy(task='multiclass', num_classes=4), *scores)
run(M.Accuracy(task='multiclass', num_classes=4, top_k=2), *scores)
run(M.Accuracy(task='multiclass', num_classes=4, average='macro'), *scores)
run(M.Accuracy(task='binary'), *logits)
run(M.F1Score(task='multiclass', num_classes=4, average='macro'), *scores)
run(M.F1Score(task='multiclass', num_classes=4, average='macro', ignore_index=0), *scores)
run(M.F1Score(task='multilabel', num_labels=3, average='macro'), *tags)
run(M.Precision(task='multiclass', num_classes=4, top_k=2), *scores)
run(M.classification.MulticlassRecall(4), *scores)
run(M.classification.MulticlassPrecision(4), *scores)
run(M.classification.MulticlassSpecificity(4), *scores)
run(M.classification.MulticlassHammingDistance(4), *scores)
run(M.classification.MulticlassJaccardIndex(4), *scores)
run(M.classification.MulticlassJaccardIndex(4, ignore_index=0), *maps)
run(M.classification.MulticlassAUROC(4), *scores)
run(M.classification.MulticlassAveragePrecision(4), *scores)
run(M.classification.BinaryAUROC(), *logits)
run(M.classification.BinaryMatthewsCorrCoef(), binary[0] / 4, binary[1])
run(M.classification.BinaryPrecisionRecallCurve(), *binary)
run(M.classification.BinaryCalibrationError(), *binary)
run(M.classification.BinaryMatthewsCorrCoef(), *binary)
run(M.classification.BinaryROC(), *binary)
run(M.classification.BinaryAUROC(), binary[0], binary[1] * 0)
run(M.classification.BinaryAveragePrecision(), binary[0], binary[1] * 0)
run(M.classification.BinaryAveragePrecision(thresholds=5), *binary)
run(M.classification.BinaryPrecisionRecallCurve(5), binary[0] / 2, binary[1])
run(M.classification.BinaryF1Score(), binary[0] / 4, binary[1] * 0)
run(M.classification.BinaryJaccardIndex(), *binary)
run(M.classification.BinaryAccuracy(num_classes=2), *binary)
run(M.classification.MultilabelAveragePrecision(3), tags[0], tags[1] * tags[1].new_tensor([1, 1, 0]))
run(M.classification.MultilabelPrecisionRecallCurve(3, 4), tags[0] / 2, tags[1])
run(M.classification.MultilabelJaccardIndex(3), *tags)
run(M.classification.MulticlassF1Score(4, top_k=2), *scores)
run(M.classification.MulticlassAccuracy(4, top_k=2), *scores)
run(M.classification.MulticlassAccuracy(4, average=None, ignore_index=1), *maps)
run(M.classification.MulticlassCalibrationError(4), *scores)
run(M.classification.MulticlassCohenKappa(4), *scores)
run(M.classification.MulticlassJaccardIndex(4, 'weighted'), *maps)
F.f1_score(*scores, task='multiclass', num_classes=4, average='macro')
F.jaccard_index(*scores, task='multiclass', num_classes=4)
run(M.SSIM(), *images)
run(M.StructuralSimilarityIndexMeasure(), *images)
run(M.StructuralSimilarityIndexMeasure(kernel_size=(5, 5), data_range=1.0, reduction='sum'), *images)
run(M.StructuralSimilarityIndexMeasure(data_range=(0.2, 0.8)), *images)
F.structural_similarity_index_measure(*images, reduction='none')
F.structural_similarity_index_measure(*images, (3, 3), (1.0, 1.0))
F.structural_similarity_index_measure(*images, False, kernel_size=5)
F.structural_similarity_index_measure(*images, return_full_image=True)
F.structural_similarity_index_measure(*images, sigma=0.8, return_contrast_sensitivity=True)
F.structural_similarity_index_measure(*(each.view(1, 1, 12, 24, 26) for each in images))
run(M.MultiScaleStructuralSimilarityIndexMeasure(betas=(0.4, 0.6)), *images)
F.multiscale_structural_similarity_index_measure(*images, betas=(0.4, 0.6), normalize='simple', data_range=1.0)
run(M.PeakSignalNoiseRatio(), *images)
run(M.PeakSignalNoiseRatio((0.2, 0.8)), *images)
run(get('image.psnr', 'PSNR')(1.0), *images)
F.peak_signal_noise_ratio(*images)
run(M.UniversalImageQualityIndex(data_range=255), images[0] * 255, images[1] * 255)
run(M.UniversalImageQualityIndex(), images[0] / 20, images[1] / 20)
F.universal_image_quality_index(images[0] * 0, images[1] * 0)
F.spectral_distortion_index(*(each.view(4, 3, 24, 26) / 20 for each in images))
run(M.JaccardIndex(3, average='none', multilabel=True), *tags)
run(own_sum(), values[0])
run(M.IoU(2, ignore_index=0, reduction='none'), *binary)
run(M.Recall(num_classes=1, average='none'), *binary)
run(M.R2Score(multioutput='raw_values'), values[0][:, None], values[1][:, None])
distance(get('image.fid', 'FID')(Features()))
distance(get('image.fid', 'FrechetInceptionDistance')(Features()))
distance(get('image.fid', 'FrechetInceptionDistance')(Features(), reset_real_features=False))
distance(get('image.kid', 'KID')(Features(), 3, 4))
distance(get('image.kid', 'KernelInceptionDistance')(Features(), subsets=3, subset_size=4))
run(get('image.inception', 'IS')(Features(), 2), images[0])
run(get('image.inception', 'InceptionScore')(Features(), splits=2), images[0])
dict(run(get('detection.map', 'MAP')(), *boxes)[1])
run(get('detection.map', 'MeanAveragePrecision')(class_metrics=True), *boxes)
run(get('detection.mean_ap', 'MeanAveragePrecision')(class_metrics=True), *boxes)
run(get('detection.mean_ap', 'MeanAveragePrecision')(iou_thresholds=[0.3, 0.5, 0.75]), *boxes)
run(M.SI_SDR(), *sounds)
run(M.SI_SNR(), *sounds)
run(M.SNR(True), *sounds)
run(M.ScaleInvariantSignalDistortionRatio(), *sounds)
run(M.PIT(F.si_snr, 'min'), *sounds)
run(M.PermutationInvariantTraining(F.signal_noise_ratio, 'min'), *sounds)
F.si_sdr(*sounds, zero_mean=True)
F.snr(*sounds)
F.pit(*sounds, F.si_sdr, 'max')
F.permutation_invariant_training(*sounds, F.signal_noise_ratio, 'min')
run(M.WER(), said, true)
F.wer(predictions=said, references=true)
run(M.CharErrorRate(), said, true)
F.char_error_rate(predictions=said, references=true)
F.bleu_score(words(said), [[each] for each in words(true)], 2)
F.bleu_score([[each] for each in words(true)], words(said), 2, True)
F.bleu_score(said, [[each] for each in true], 2, True)
run(M.BLEUScore(2), [[each] for each in words(true)], words(said))
run(M.BLEUScore(2), said, [[each] for each in true])
run(M.SacreBLEUScore(2), [[each] for each in true], said)
run(M.SacreBLEUScore(2), said, [[each] for each in true])
run(M.CHRFScore(), said, [[each] for each in true])
F.bleu_score(translate_corpus=[[1, 2, 3, 4]], reference_corpus=[[[1, 2, 3, 5], [2, 3, 4]]], n_gram=3)
F.sacre_bleu_score([[each] for each in true], said, 2)
run(M.AverageMeter(), *values)
run(M.MeanMetric(), *values)
run(M.R2Score(3, 0, 'raw_values'), tags[0], tags[0].flip(0))
run(M.R2Score(num_outputs=3), tags[0], tags[0].flip(0))
run(M.PearsonCorrcoef(), *values)
run(M.SpearmanCorrcoef(), *values)
run(M.MeanSquaredError(squared=False), *values)
run(M.MeanSquaredError(False), *values)
run(M.MeanAbsoluteError(compute_on_step=False), *values)
run(M.MeanAbsolutePercentageError(), *values)
run(M.ExplainedVariance(), *values)
run(M.CosineSimilarity(), tags[0], tags[0].flip(0))
run(get('regression.mean_squared_error', 'MeanSquaredError')(), *values)
run(get('classification', 'KLDivergence')(), three[0], three[0].flip(0))
F.kldivergence(three[0], three[0].flip(0))
F.mean_relative_error(*values)
F.embedding_similarity(tags[0].clone())
F.pairwise_manhatten_distance(tags[0] * 1, tags[0] / 2)
run(M.RetrievalPrecision(k=2), *binary, scores[1])
run(M.RetrievalNormalizedDCG(k=2), *binary, scores[1])
run(M.RetrievalMAP(), *binary, scores[1])
run(M.RetrievalMRR(), binary[0] - 0.5, binary[1], scores[1])
run(M.RetrievalRecall(k=2), binary[0] - 0.5, binary[1], scores[1])
F.retrieval_average_precision(binary[0] - 0.5, binary[1])
F.retrieval_precision(binary[0] - 0.5, binary[1], k=9)
F.retrieval_recall(*binary, k=3)
run(M.MetricCollection([M.PSNR(), M.SSIM()]), *images)
run(M.MetricCollection([M.SignalNoiseRatio()]), *sounds)
run(M.PIT(F.si_snr, compute_on_step=False), *sounds)
run(M.MetricCollection([M.SI_SDR(), M.SNR()]), *sounds)
[get('utilities.checks', '_input_format_classification')(*each) for each in (binary, scores, tags, maps, label_maps)]
get('utilities.checks', '_input_format_classification')(*scores, top_k=2)
get('utilities.checks', '_input_format_classification_one_hot')(4, *scores)
get('utilities.checks', '_input_format_classification_one_hot')(3, *tags, multilabel=True)
get('utilities.checks', '_check_classification_inputs')(*maps, 0.5, None, None, None)
get('utilities.data', 'get_num_classes')(*label_maps)
get('utilities.data', 'get_group_indexes')(scores[1])
get('utilities.data', 'apply_to_collection')({'a': [1, 2.0]}, int, str)
get('utilities.imports', '_module_available')('torch.nn')
get('functional.classification.stat_scores', '_stat_scores_update')(*scores, reduce='macro', num_classes=4)
""".strip().splitlines()


def get(module, name):
    return getattr(import_module("torchmetrics." + module), name)


def run(metric, *batch):
    """The value of a batch, and then that of it and a further one."""
    cut = len(batch[0]) * 3 // 4
    first = metric(*(each[:cut] for each in batch))
    metric.update(*(each[cut:] for each in batch))
    return first, metric.compute()


def distance(metric):
    """With more real images than made ones. The draw shows what the metric took from the generator."""
    real, made = _inputs()["images"]
    metric.update(real, real=True)
    metric.update(made[:9], real=False)
    return metric.compute(), torch.rand(1)


def own_sum():
    class Sum(get("metric", "Metric")):
        def __init__(self):
            super().__init__()
            self.add_state("total", torch.zeros(1), "sum")

        def update(self, values):
            self.total += values.sum()

        def compute(self):
            return self.total

    return Sum()


class Features(torch.nn.Module):
    def forward(self, images):
        return images.flatten(1)[:, 5:8].float() * 3


def _values(*shape):
    count = torch.Size(shape).numel()
    return (torch.arange(count, dtype=torch.float64) ** 2 * 0.37 + count).sin().div(2.1).add(0.5).float().reshape(shape)


def _boxes():
    corners, sizes = _values(4, 5, 2) * 80, _values(4, 6, 2)[:, 1:] * 120 + 10
    true, labels = torch.cat([corners, corners + sizes], 2), (_values(4, 5) * 2).long()
    said = true + _values(4, 5, 4) * 9
    preds = [{"boxes": said[row], "scores": _values(5, 5)[row], "labels": labels[row]} for row in range(4)]
    return preds, [{"boxes": true[row, 1:], "labels": labels[row, 1:]} for row in range(4)]


def _inputs():
    bits, labels = (_values(13)[1:] > 0.5).long(), (_values(14)[2:] * 3).long()  # the last of four classes is absent
    label_maps, image = (_values(12, 2, 3) * 4).long(), _values(12, 1, 24, 26) * _values(12, 1, 1, 1)
    return {
        "binary": (_values(12), bits),
        "logits": ((_values(12) - 0.5) * 5, bits),
        "scores": (torch.cat([_values(12, 3), torch.zeros(12, 1)], 1).softmax(1), labels),
        "three": (_values(12, 3).softmax(1), labels),
        "tags": (_values(12, 3), _values(13, 3)[1:].round().long()),
        "maps": (_values(12, 4, 2, 3).softmax(1), label_maps),
        "label_maps": (_values(12, 4, 2, 3).argmax(1), label_maps),
        "values": (_values(12), _values(13)[1:]),
        "images": (image, image * 0.7 + _values(13, 1, 24, 26)[1:] * 0.2),
        "sounds": (_values(4, 2, 30), _values(5, 2, 30)[1:]),
        "boxes": _boxes(),
        "said": ["the cat sat on a mat", "a dog ran off", "it is late now", "we go home"],
        "true": ["the cat sat on the mat", "the dog ran off fast", "it is late", "we all go home"],
    }


def names():
    return {
        **_inputs(),
        **{each.__name__: each for each in (get, run, distance, own_sum, Features)},
        "M": import_module("torchmetrics"),
        "F": import_module("torchmetrics.functional"),
        "words": lambda lines: [line.split() for line in lines],
    }


if __name__ == "__main__" and len(sys.argv) == 3:
    paths = {each: os.pathsep.join([os.path.join(sys.argv[2], each), os.environ["PYTHONPATH"]]) for each in VERSIONS}
    call_records.record(__file__, RECORDED, CALLS, {each: (sys.argv[1], paths[each]) for each in VERSIONS})
elif __name__ == "__main__":
    import_module("scipy.linalg")  # The old FID counted on that.
    call_records.print_results(CALLS, names())
