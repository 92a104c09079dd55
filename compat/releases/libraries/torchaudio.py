"""The torchaudio that a project ran on, and how it behaved. Measured from 0.4 to 0.13."""

from __future__ import annotations

from dataclasses import dataclass

from compat.releases.libraries.pinned import pinned_version
from compat.releases.libraries.torch import TorchBehaviour
from compat.releases.timeline import before, between, changes, values_at


@dataclass(frozen=True, kw_only=True)
class TorchaudioBehaviour:
    # Files

    #: `load`, `save` and `info` use this backend unless another is chosen.
    default_backend: str = changes("sox", {"0.8": "sox_io"})
    #: The backend "soundfile" has the interface of "sox".
    soundfile_has_first_interface: bool = before("0.8")
    #: The backend "soundfile" writes FLAC with this many bits.
    soundfile_flac_bits: int = changes(24, {"0.10": 16})
    #: `load_wav` of "sox_io" normalizes.
    sox_io_load_wav_normalizes: bool = before("0.7")

    # Spectra

    #: A complex spectrum comes as pairs of real numbers by default.
    spectra_are_pairs: bool = before("0.10")
    #: `return_complex` chooses between pairs and complex numbers.
    heeds_return_complex: bool = before("0.11")
    #: Each of a pair is raised to the power, which is right only for 2.
    power_sums_parts: bool = before("0.5")
    #: `top_db` counts from the peak of the whole batch.
    decibels_share_a_peak: bool = before("0.8")
    #: Without `n_stft`, `MelScale` makes its filters for the first input.
    mel_scale_waits_for_input: bool = before("0.10")
    #: `MelSpectrogram` has no argument `power`.
    mel_spectrogram_lacks_power: bool = before("0.6")
    #: `InverseMelScale` works by gradient descent.
    inverts_mels_by_descent: bool = before("2.1")
    #: `GriffinLim` shrinks the momentum, and its function does so again.
    griffin_lim_damps_twice: bool = before("0.13")
    #: `griffinlim` draws its first phases as angles, and takes `normalized`.
    griffin_lim_draws_phases: bool = before("0.9")

    # Masks

    #: Masks count axes from the front, and are independent only for four dimensions.
    masks_count_axes_from_front: bool = before("2.1")
    #: A mask is written into its input.
    masks_in_place: bool = before("0.9")
    #: The bounds of independent masks are not rounded.
    masks_have_fractional_bounds: bool = between("0.6", "0.11")
    #: Independent masks draw even where their width can only be zero.
    empty_masks_draw: bool = before("0.11")

    # Resampling and Kaldi's features

    #: `Resample` keeps no kernel, so it works in the input's dtype, and also between equal rates.
    resamples_without_a_kernel: bool = before("0.9")
    #: Resampling cuts the rates to integers.
    resampling_cuts_rates: bool = between("0.8", "0.10")
    #: The kernel is worked out in float64, and then rounded.
    kernel_phases_are_doubles: bool = before("0.13")
    #: Dither makes each normal number from one uniform draw.
    dither_takes_one_draw: bool = before("0.13")
    #: Kaldi's features dither by default.
    dithers_by_default: bool = before("0.5")


def torchaudio_behaviour(torch: TorchBehaviour) -> TorchaudioBehaviour:
    """That of the pinned torchaudio, or else of the one that went with `torch`."""
    own = torch.version if torch.series >= (2, 0) else f"0.{torch.series[1]}"
    return TorchaudioBehaviour(**values_at(TorchaudioBehaviour, str(pinned_version("torchaudio") or own)))
