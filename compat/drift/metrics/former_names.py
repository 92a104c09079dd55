"""Where old torchmetrics kept what. Classes are below `torchmetrics`, and functions below its `functional`."""

from __future__ import annotations

from collections.abc import Iterator

from compat.releases.libraries.torchmetrics import TorchmetricsBehaviour

# Each of these names is served in its module, in that module's package and at the root.
_IN_MODULES = {
    "classification.accuracy": "Accuracy accuracy",
    "classification.auc": "AUC auc",
    "classification.auroc": "AUROC auroc",
    "classification.average_precision": "AveragePrecision average_precision",
    "classification.binned_precision_recall": (
        "BinnedAveragePrecision BinnedPrecisionRecallCurve BinnedRecallAtFixedPrecision"
    ),
    "classification.calibration_error": "CalibrationError calibration_error",
    "classification.cohen_kappa": "CohenKappa cohen_kappa",
    "classification.confusion_matrix": "ConfusionMatrix confusion_matrix",
    "classification.dice": "Dice dice dice_score",
    "classification.f_beta": "F1 F1Score FBeta FBetaScore f1 f1_score fbeta fbeta_score",
    "classification.hamming": "HammingDistance hamming_distance",
    "classification.hinge": "Hinge HingeLoss hinge hinge_loss",
    "classification.iou": "IoU iou",
    "classification.jaccard": "JaccardIndex jaccard_index",
    "classification.matthews_corrcoef": "MatthewsCorrcoef MatthewsCorrCoef matthews_corrcoef",
    "classification.precision_recall": "Precision Recall precision recall precision_recall",
    "classification.precision_recall_curve": "PrecisionRecallCurve precision_recall_curve",
    "classification.ranking": (
        "CoverageError LabelRankingAveragePrecision LabelRankingLoss "
        "coverage_error label_ranking_average_precision label_ranking_loss"
    ),
    "classification.roc": "ROC roc",
    "classification.specificity": "Specificity specificity",
    "classification.stat_scores": "StatScores stat_scores",
    "audio.pesq": "PESQ pesq",
    "audio.pit": "PIT pit",
    "audio.sdr": "SDR sdr",
    "audio.si_sdr": "SI_SDR si_sdr",
    "audio.si_snr": "SI_SNR si_snr",
    "audio.snr": "SNR snr",
    "audio.stoi": "STOI stoi",
    "average": "AverageMeter",
    "detection.map": "MAP",
    "image.inception": "IS",
    "image.fid": "FID",
    "image.kid": "KID",
    "image.lpip": "LPIPS",
    "image.psnr": "PSNR psnr PeakSignalNoiseRatio peak_signal_noise_ratio",
    "image.ssim": "SSIM ssim",
    "pairwise.manhatten": "pairwise_manhatten_distance",
    "regression.mean_relative_error": "mean_relative_error",
    "regression.pearson": "PearsonCorrcoef",
    "regression.psnr": "PSNR psnr",
    "regression.r2": "r2score",
    "regression.spearman": "SpearmanCorrcoef",
    "regression.ssim": "SSIM ssim",
    "self_supervised": "embedding_similarity",
    "text.wer": "WER wer",
}
_SIMILARITIES = (
    "StructuralSimilarityIndexMeasure structural_similarity_index_measure "
    "MultiScaleStructuralSimilarityIndexMeasure multiscale_structural_similarity_index_measure"
)
BOX_METRICS = ("MAP", "MeanAveragePrecision")

IN_ONE_MODULE = {
    "": "BERTScore ROUGEScore",
    "classification": "KLDivergence",
    "functional": "bert_score kldivergence",
    "functional.classification": "kl_divergence kldivergence",
    "functional.classification.stat_scores": "_stat_scores_update",
    "retrieval": "RetrievalMetric",
    "text": "BERTScore",
    "utilities.checks": (
        "_check_classification_inputs _input_format_classification _input_format_classification_one_hot _input_squeeze"
    ),
    "utilities.data": "get_group_indexes get_num_classes",
}

# Names that stand for today's metric as it is, and where that is.
RENAMED = {
    "AverageMeter": "aggregation.MeanMetric",
    "BERTScore": "text.bert.BERTScore",
    "IS": "image.inception.InceptionScore",
    "KID": "image.kid.KernelInceptionDistance",
    "KLDivergence": "regression.kl_divergence.KLDivergence",
    "LPIPS": "image.lpip.LearnedPerceptualImagePatchSimilarity",
    "PESQ": "audio.pesq.PerceptualEvaluationSpeechQuality",
    "PIT": "audio.pit.PermutationInvariantTraining",
    "PearsonCorrcoef": "regression.pearson.PearsonCorrCoef",
    "ROUGEScore": "text.rouge.ROUGEScore",
    "RetrievalMetric": "retrieval.base.RetrievalMetric",
    "SDR": "audio.sdr.SignalDistortionRatio",
    "SI_SDR": "audio.sdr.ScaleInvariantSignalDistortionRatio",
    "SI_SNR": "audio.snr.ScaleInvariantSignalNoiseRatio",
    "SNR": "audio.snr.SignalNoiseRatio",
    "STOI": "audio.stoi.ShortTimeObjectiveIntelligibility",
    "SpearmanCorrcoef": "regression.spearman.SpearmanCorrCoef",
    "WER": "text.wer.WordErrorRate",
    "bert_score": "functional.text.bert.bert_score",
    "kl_divergence": "functional.regression.kl_divergence.kl_divergence",
    "kldivergence": "functional.regression.kl_divergence.kl_divergence",
    "mean_relative_error": "functional.regression.mape.mean_absolute_percentage_error",
    "pairwise_manhatten_distance": "functional.pairwise.manhattan.pairwise_manhattan_distance",
    "pesq": "functional.audio.pesq.perceptual_evaluation_speech_quality",
    "pit": "functional.audio.pit.permutation_invariant_training",
    "sdr": "functional.audio.sdr.signal_distortion_ratio",
    "si_sdr": "functional.audio.sdr.scale_invariant_signal_distortion_ratio",
    "si_snr": "functional.audio.snr.scale_invariant_signal_noise_ratio",
    "snr": "functional.audio.snr.signal_noise_ratio",
    "stoi": "functional.audio.stoi.short_time_objective_intelligibility",
    "wer": "functional.text.wer.word_error_rate",
}

_MOVED_WITH_THEIR_FUNCTIONS = {
    "classification.hamming_distance": "classification.hamming",
    "classification.kl_divergence": "regression.kl_divergence",
    "classification.recall_at_fixed_precision": "classification.recall_fixed_precision",
    "regression.mean_absolute_error": "regression.mae",
    "regression.mean_absolute_percentage_error": "regression.mape",
    "regression.mean_squared_error": "regression.mse",
    "regression.mean_squared_log_error": "regression.log_mse",
    "regression.r2score": "regression.r2",
    "regression.symmetric_mean_absolute_percentage_error": "regression.symmetric_mape",
}
# Modules that have another name today.
MOVED = {
    **_MOVED_WITH_THEIR_FUNCTIONS,
    **{f"functional.{old}": f"functional.{new}" for old, new in _MOVED_WITH_THEIR_FUNCTIONS.items()},
    "classification.avg_precision": "classification.average_precision",
    "functional.image.ms_ssim": "functional.image.ssim",
    "functional.image_gradients": "functional.image.gradients",
    "functional.nlp": "functional.text.bleu",
    "image.lpip_similarity": "image.lpip",
    "retrieval.mean_average_precision": "retrieval.average_precision",
    "retrieval.mean_reciprocal_rank": "retrieval.reciprocal_rank",
    "retrieval.retrieval_fallout": "retrieval.fall_out",
    "retrieval.retrieval_metric": "retrieval.base",
    **{
        f"retrieval.retrieval_{name}": f"retrieval.{name}"
        for name in ("hit_rate", "ndcg", "precision", "r_precision", "recall")
    },
}


def by_module(old_metrics: TorchmetricsBehaviour) -> Iterator[tuple[str, str]]:
    """With the names that today's torchmetrics has too, but for another value."""
    yield from _IN_MODULES.items()
    if old_metrics.bleu_smooths_unigrams:
        yield "text.bleu", "bleu_score"
    if old_metrics.ssim_skips_borders:
        yield "image.ssim", _SIMILARITIES
    if old_metrics.fid_keeps_features:
        yield "image.fid", "FrechetInceptionDistance"
    if old_metrics.has_own_box_matching:
        yield from (("detection.map", "MeanAveragePrecision"), ("detection.mean_ap", "MeanAveragePrecision"))
