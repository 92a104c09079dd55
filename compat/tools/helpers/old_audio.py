"""What torchaudio has removed."""

import hashlib
import pathlib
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
