"""The torchmetrics that a project ran on, and how it behaved. Measured on the last patch of each minor version."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from packaging.version import Version

from compat.releases.libraries.companions import companions_of
from compat.releases.libraries.pinned import pinned_version
from compat.releases.release import Release
from compat.releases.timeline import before, behaviours, between, since, values_at
from compat.releases.versions import active_release

_FIRST_TO_NEED_TASKS = "0.11"


@behaviours
class NewerCalls:
    """Without a pin, a call with a `task` or with whole sentences shows that the project ran on a version for it."""

    #: A `task` is overlooked.
    ignores_task: bool = between("0.8", "0.10")
    #: An average takes in the classes that do not occur.
    tasks_count_absent_classes: bool = before("1.0")
    #: The Jaccard index averages over the ignored class too.
    tasks_count_ignored_class: bool = before("0.11")
    #: A precision-recall curve ends where it first reaches full recall.
    tasks_end_curves_at_full_recall: bool = before("1.0")
    #: Without positive targets, recall and average precision are NaN.
    tasks_have_no_recall_without_positives: bool = before("1.4")
    #: Matthews' correlation is 0 where the targets or the predictions have one class.
    tasks_have_no_correlation_for_one_class: bool = before("1.0")
    #: Each of the `top_k` classes counts as a prediction.
    tasks_count_each_of_top_k: bool = before("1.6.1")
    #: BLEU does not split a string into words.
    strings_are_tokens: bool = before("0.7")


@dataclass(frozen=True, kw_only=True)
class TorchmetricsBehaviour(NewerCalls):
    # Every metric

    #: `compute_on_step` has an effect, and comes early among the positional arguments.
    heeds_compute_on_step: bool = before("0.8")
    #: `update`, when it is called by itself, keeps gradients.
    updates_keep_gradients: bool = before("0.7")
    #: A result of one element keeps its dimensions.
    keeps_result_shapes: bool = before("0.7")
    #: An unknown keyword is ignored.
    ignores_unknown_arguments: bool = between("0.8", "1.0")
    #: In a collection, metrics whose states are equal after the first batch share them.
    collections_share_states: bool = since("0.8")
    #: Permutations have no `mode`, a tracker maximizes by default, and the names at the root do not warn.
    has_old_signatures: bool = before("1.0")
    #: `R2Score` takes `num_outputs` first.
    r2_takes_outputs_first: bool = before("1.6")

    # Classification without a `task`

    #: Metrics take the arguments of Lightning 1.2's own.
    has_first_signatures: bool = before("0.3")
    #: A multi-label target gets one curve for all of its labels.
    curves_pool_labels: bool = before("0.3")
    #: Without an average, a class that does not occur scores NaN.
    absent_class_scores_nan: bool = since("0.4")
    #: A macro average leaves out the classes that do not occur.
    skips_absent_classes: bool = since("0.5")
    #: IoU leaves out the samples whose target is the ignored class.
    iou_drops_ignored_rows: bool = since("0.5")
    #: The function `confusion_matrix` counts in floats.
    confusion_counts_are_floats: bool = before("0.4")
    #: The class `ConfusionMatrix` counts in floats.
    confusion_states_are_floats: bool = before("0.7")
    #: Average precision takes `average`, and averages the classes by default.
    average_precision_is_averaged: bool = since("0.6")
    #: An undefined Matthews' correlation is 0, not NaN.
    undefined_correlation_is_zero: bool = since("0.7")
    #: `jaccard_index` takes `num_classes` as its first option.
    jaccard_takes_classes_first: bool = since("0.8")
    #: The Jaccard index takes `average` after `num_classes`.
    jaccard_takes_average: bool = since("0.9")
    #: `dice_score` is the macro average of `dice`.
    dice_score_is_macro_dice: bool = since("0.9")
    #: The calibration error takes scores outside 0 to 1 for logits.
    calibration_takes_logits: bool = since("0.9")

    # Images

    #: SSIM takes `kernel_size` first, and reduces over windows, not over images.
    ssim_takes_window_first: bool = before("0.8")
    #: SSIM pools all batches, for the range of the data and between scales.
    ssim_pools_batches: bool = before("0.10")
    #: SSIM leaves out the windows that reach over the border.
    ssim_skips_borders: bool = before("1.4.2")
    #: The universal quality index of a flat window is NaN.
    quality_index_has_no_epsilon: bool = before("1.0")
    #: Inception resizes its input without antialiasing, as TensorFlow does.
    inception_resizes_like_tensorflow: bool = before("1.8")
    #: FID divides both covariances by the count of real images.
    fid_divides_by_real_count: bool = before("0.9")
    #: FID keeps every image's features, and does not try its network on a random image.
    fid_keeps_features: bool = before("0.10")
    #: Mean average precision matches boxes by itself, not through pycocotools.
    has_own_box_matching: bool = before("1.0")

    # Texts and retrieval

    #: BLEU takes the references before the translations.
    references_come_first: bool = between("0.5", "0.7")
    #: Smoothing of BLEU applies to unigrams too.
    bleu_smooths_unigrams: bool = before("0.3")
    #: A document whose score is not positive can be retrieved.
    retrieves_negative_scores: bool = before("1.7.1")


def serves_old_torchmetrics() -> bool:
    return active_release().metrics_infer_task or pinned_version("torchmetrics") is not None


def torchmetrics_behaviour(*, bundled: bool = False) -> TorchmetricsBehaviour:
    """`bundled` asks for `pytorch_lightning.metrics`, which up to 1.2 had code of its own that no pin changes."""
    pin, release = pinned_version("torchmetrics"), active_release()
    if pin is None or (bundled and not release.metrics_forward_to_torchmetrics):
        return _resolved(companions_of(release.version).torchmetrics, _FIRST_TO_NEED_TASKS)
    return _resolved(pin, pin)


def version_of_its_time(release: Release) -> tuple[int, ...]:
    return Version(companions_of(release.version).torchmetrics).release


@cache
def _resolved(version: Version | str, for_newer_calls: Version | str) -> TorchmetricsBehaviour:
    values = values_at(TorchmetricsBehaviour, str(version)) | values_at(NewerCalls, str(for_newer_calls))
    return TorchmetricsBehaviour(**values)
