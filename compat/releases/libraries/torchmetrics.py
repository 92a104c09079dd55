"""The torchmetrics that a project ran on, and how it behaved. Measured on the last patch of each minor version."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from packaging.version import Version

from compat.releases.libraries.pinned import pinned_version
from compat.releases.release import Release
from compat.releases.versions import Span, active_release

# Without a pin: the torchmetrics for the releases before each of these.
_OF_ITS_TIME = {"1.3.0": "0.2.0", "1.5.0": "0.5.1", "1.6.0": "0.7.3", "1.8.0": "0.10.3"}
_FOR_THE_LAST_RELEASES = "0.11.4"
_FIRST_TO_NEED_TASKS = (0, 11)


@dataclass(frozen=True, kw_only=True)
class TorchmetricsBehaviour:
    # Every metric.
    heeds_compute_on_step: bool  # which also came early among the positional arguments
    updates_keep_gradients: bool  # when `update` is called by itself
    keeps_result_shapes: bool  # later, a result of one element has no dimensions
    ignores_unknown_arguments: bool
    collections_share_states: bool  # between metrics whose states are equal after the first batch
    has_old_signatures: bool  # no `mode` for permutations, a tracker that maximizes, and no warnings at the root
    r2_takes_outputs_first: bool

    # Classification without a `task`.
    ignores_task: bool
    has_first_signatures: bool  # those of Lightning 1.2's own metrics
    curves_pool_labels: bool  # one curve for all of a multi-label target
    absent_class_scores_nan: bool
    skips_absent_classes: bool  # in a macro average
    iou_drops_ignored_rows: bool
    confusion_counts_are_floats: bool
    confusion_states_are_floats: bool
    average_precision_is_averaged: bool
    undefined_correlation_is_zero: bool
    jaccard_takes_classes_first: bool
    jaccard_takes_average: bool
    dice_score_is_macro_dice: bool
    calibration_takes_logits: bool

    # Classification with a `task`.
    tasks_count_absent_classes: bool
    tasks_count_ignored_class: bool  # in the Jaccard index
    tasks_end_curves_at_full_recall: bool
    tasks_have_no_recall_without_positives: bool
    tasks_have_no_correlation_for_one_class: bool
    tasks_count_each_of_top_k: bool  # as a prediction

    # Images.
    ssim_takes_window_first: bool  # and reduces over windows, not over images
    ssim_pools_batches: bool  # for the range of the data, and between scales
    ssim_skips_borders: bool
    quality_index_has_no_epsilon: bool
    inception_resizes_like_tensorflow: bool
    fid_divides_by_real_count: bool
    fid_keeps_features: bool  # and does not try its network on a random image
    has_own_box_matching: bool  # not that of pycocotools

    # Texts and retrieval.
    strings_are_tokens: bool  # to BLEU, which did not split them
    references_come_first: bool
    bleu_smooths_unigrams: bool
    retrieves_negative_scores: bool


def serves_old_torchmetrics() -> bool:
    return active_release().metrics_infer_task or pinned_version("torchmetrics") is not None


def torchmetrics_behaviour(*, bundled: bool = False) -> TorchmetricsBehaviour:
    """`bundled` asks for `pytorch_lightning.metrics`, which up to 1.2 had code of its own that no pin changes."""
    pin = pinned_version("torchmetrics")
    if pin is None or (bundled and not active_release().metrics_forward_to_torchmetrics):
        return _habits_of(version_of_its_time(active_release()), is_pinned=False)
    return _habits_of(pin.release, is_pinned=True)


def version_of_its_time(release: Release) -> tuple[int, ...]:
    """The torchmetrics that a project without a pin is taken to have run on."""
    if release.version not in _known:
        fitting = (version for end, version in _OF_ITS_TIME.items() if release in Span(before=end))
        _known[release.version] = Version(next(fitting, _FOR_THE_LAST_RELEASES)).release
    return _known[release.version]


_known: dict[str, tuple[int, ...]] = {}


@cache
def _habits_of(version: tuple[int, ...], *, is_pinned: bool) -> TorchmetricsBehaviour:
    """Without a pin, a call that only a later version took shows that the project ran on a later one."""
    with_tasks = version if is_pinned else _FIRST_TO_NEED_TASKS
    return TorchmetricsBehaviour(
        heeds_compute_on_step=version < (0, 8),
        updates_keep_gradients=version < (0, 7),
        keeps_result_shapes=version < (0, 7),
        ignores_unknown_arguments=(0, 8) <= version < (1, 0),
        collections_share_states=version >= (0, 8),
        has_old_signatures=version < (1, 0),
        r2_takes_outputs_first=version < (1, 6),
        ignores_task=(0, 8) <= with_tasks < (0, 10),
        has_first_signatures=version < (0, 3),
        curves_pool_labels=version < (0, 3),
        absent_class_scores_nan=version >= (0, 4),
        skips_absent_classes=version >= (0, 5),
        iou_drops_ignored_rows=version >= (0, 5),
        confusion_counts_are_floats=version < (0, 4),
        confusion_states_are_floats=version < (0, 7),
        average_precision_is_averaged=version >= (0, 6),
        undefined_correlation_is_zero=version >= (0, 7),
        jaccard_takes_classes_first=version >= (0, 8),
        jaccard_takes_average=version >= (0, 9),
        dice_score_is_macro_dice=version >= (0, 9),
        calibration_takes_logits=version >= (0, 9),
        tasks_count_absent_classes=with_tasks < (1, 0),
        tasks_count_ignored_class=with_tasks < (0, 11),
        tasks_end_curves_at_full_recall=with_tasks < (1, 0),
        tasks_have_no_recall_without_positives=with_tasks < (1, 4),
        tasks_have_no_correlation_for_one_class=with_tasks < (1, 0),
        tasks_count_each_of_top_k=with_tasks < (1, 6, 1),
        ssim_takes_window_first=version < (0, 8),
        ssim_pools_batches=version < (0, 10),
        ssim_skips_borders=version < (1, 4, 2),
        quality_index_has_no_epsilon=version < (1, 0),
        inception_resizes_like_tensorflow=version < (1, 8),
        fid_divides_by_real_count=version < (0, 9),
        fid_keeps_features=version < (0, 10),
        has_own_box_matching=version < (1, 0),
        strings_are_tokens=is_pinned and version < (0, 7),
        references_come_first=(0, 5) <= version < (0, 7),
        bleu_smooths_unigrams=version < (0, 3),
        retrieves_negative_scores=version < (1, 7, 1),
    )
