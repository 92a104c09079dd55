"""The torchaudio that a project ran on, and how it behaved. Measured from 0.4 to 0.13."""

from __future__ import annotations

from dataclasses import dataclass

from compat.releases.libraries.pinned import pinned_version
from compat.releases.libraries.torch import TorchBehaviour


@dataclass(frozen=True, kw_only=True)
class TorchaudioBehaviour:
    # Files.
    default_backend: str
    soundfile_has_first_interface: bool  # that of the backend "sox"
    soundfile_flac_bits: int
    sox_io_load_wav_normalizes: bool

    # Spectra.
    spectra_are_pairs: bool  # of real numbers, unless `return_complex` says otherwise
    heeds_return_complex: bool
    power_sums_parts: bool  # each of the pair is raised to the power, which is right only for 2
    decibels_share_a_peak: bool  # `top_db` counts from the peak of the whole batch
    mel_scale_waits_for_input: bool
    mel_spectrogram_lacks_power: bool
    inverts_mels_by_descent: bool
    griffin_lim_damps_twice: bool  # the transform shrinks the momentum, and the function does so again
    griffin_lim_draws_phases: bool  # and takes `normalized`

    # Masks.
    masks_count_axes_from_front: bool  # and are independent only for four dimensions
    masks_in_place: bool
    masks_have_fractional_bounds: bool  # the independent ones
    empty_masks_draw: bool

    # Resampling and Kaldi's features.
    resamples_without_a_kernel: bool  # so in the input's dtype, and also between equal rates
    resampling_cuts_rates: bool  # to integers
    kernel_phases_are_doubles: bool
    dither_takes_one_draw: bool
    dithers_by_default: bool


def torchaudio_behaviour(torch: TorchBehaviour) -> TorchaudioBehaviour:
    """Those of the pinned torchaudio, or else of the one that went with the imitated torch."""
    if pin := pinned_version("torchaudio"):
        version = (pin.major, pin.minor)
    else:
        version = torch.series if torch.series >= (2, 0) else (0, torch.series[1])
    return TorchaudioBehaviour(
        default_backend="sox" if version < (0, 8) else "sox_io",
        soundfile_has_first_interface=version < (0, 8),
        soundfile_flac_bits=24 if version < (0, 10) else 16,
        sox_io_load_wav_normalizes=version < (0, 7),
        spectra_are_pairs=version < (0, 10),
        heeds_return_complex=version < (0, 11),
        power_sums_parts=version < (0, 5),
        decibels_share_a_peak=version < (0, 8),
        mel_scale_waits_for_input=version < (0, 10),
        mel_spectrogram_lacks_power=version < (0, 6),
        inverts_mels_by_descent=version < (2, 1),
        griffin_lim_damps_twice=version < (0, 13),
        griffin_lim_draws_phases=version < (0, 9),
        masks_count_axes_from_front=version < (2, 1),
        masks_in_place=version < (0, 9),
        masks_have_fractional_bounds=(0, 6) <= version < (0, 11),
        empty_masks_draw=version < (0, 11),
        resamples_without_a_kernel=version < (0, 9),
        resampling_cuts_rates=(0, 8) <= version < (0, 10),
        kernel_phases_are_doubles=version < (0, 13),
        dither_takes_one_draw=version < (0, 13),
        dithers_by_default=version < (0, 5),
    )
