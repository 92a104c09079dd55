"""What torchaudio has removed."""

import hashlib
import pathlib
import subprocess
import tempfile
import types
import zipfile
from typing import Any

import soundfile
import torch
import torchaudio


def download_url(
    url: str,
    download_folder: Any,
    filename: str | None = None,
    hash_value: str | None = None,
    hash_type: str = "sha256",
) -> None:
    """It never replaces a file, and checks the hash if there is one."""
    path = pathlib.Path(download_folder, filename or url.rpartition("/")[2])
    if path.exists():
        raise RuntimeError(f"{path} is there already. Delete it to download it again.")
    torch.hub.download_url_to_file(url, str(path))
    digest = hashlib.new(hash_type)
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    if hash_value and digest.hexdigest() != hash_value:
        raise RuntimeError(f"{path} has another hash than {hash_value}. Delete it, and download it again.")


def extract_archive(from_path: str, to_path: str | None = None, overwrite: bool = False) -> list[str]:
    utils = torchaudio.datasets.utils
    return (utils._extract_zip if zipfile.is_zipfile(from_path) else utils._extract_tar)(from_path, to_path, overwrite)


def audio_info(filepath: Any) -> Any:
    """The rate, the length and the channels that `torchaudio.info` gave. It needs the package soundfile."""
    found = soundfile.info(filepath)
    return types.SimpleNamespace(sample_rate=found.samplerate, num_frames=found.frames, num_channels=found.channels)


def load_audio(
    filepath: Any, frame_offset: int = 0, num_frames: int = -1, normalize: bool = True, channels_first: bool = True
) -> tuple[torch.Tensor, int]:
    """The old `torchaudio.load`. Without `normalize`, a WAV file of integers gives those, which today's never does."""
    with soundfile.SoundFile(filepath) as file:
        is_raw = not normalize and file.format.startswith("WAV") and file.subtype.startswith("PCM")
        dtype = "float32" if not is_raw else "int16" if file.subtype in ("PCM_16", "PCM_U8") else "int32"
        file.seek(int(frame_offset))
        signal = torch.from_numpy(file.read(int(num_frames), dtype, always_2d=True))
        if is_raw and file.subtype == "PCM_U8":
            signal = (signal // 256 + 128).byte()
        return signal.T.contiguous() if channels_first else signal, file.samplerate


def save_audio(
    filepath: Any, src: torch.Tensor, sample_rate: int, channels_first: bool = True, bits_per_sample: int | None = None
) -> None:
    """The old `torchaudio.save`. By default a WAV file keeps the tensor's type, where today's rounds to 16 bits."""
    frames = src.detach().cpu().clamp(-1, 1) if src.is_floating_point() else src.cpu()
    is_wave, bits = str(filepath).lower().endswith(".wav"), bits_per_sample or 8 * frames.element_size()
    subtype = ("FLOAT" if bits >= 32 and frames.is_floating_point() else f"PCM_{bits}") if is_wave else None
    if str(filepath).lower().endswith(".flac"):
        subtype = f"PCM_{bits_per_sample or 24}"
    soundfile.write(filepath, (frames.t() if channels_first else frames).numpy(), int(sample_rate), subtype)


def apply_sox_effects(
    tensor: torch.Tensor, sample_rate: int, effects: Any, channels_first: bool = True
) -> tuple[torch.Tensor, int]:
    """The old `apply_effects_tensor`, for floats. It runs the program `sox`, which has to be installed."""
    names = {effect[0] for effect in effects}
    if "reverb" in names or (names & {"speed", "pitch"} and "rate" not in names):
        raise ValueError(
            "These effects are not supported: the program sox gives another result than the old torchaudio for "
            "reverb, and for speed or pitch without rate. Leave out reverb, and follow speed or pitch with rate."
        )
    with tempfile.TemporaryDirectory() as folder:
        source, result = f"{folder}/source.wav", f"{folder}/result.wav"
        save_audio(source, tensor.float(), sample_rate, channels_first)
        words = [str(word) for effect in effects for word in effect]
        subprocess.run(["sox", "--no-dither", "-R", "-V1", source, result, *words], check=True)
        signal, rate = load_audio(result, channels_first=channels_first)
    return signal.to(tensor.dtype), rate
