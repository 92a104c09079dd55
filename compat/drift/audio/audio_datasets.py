"""The helpers of `torchaudio.datasets`, from which people built data sets of their own."""

from __future__ import annotations

import csv
import hashlib
import os
import sys
import zipfile
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from compat.drift.patching import Changes
from compat.errors import user_error


def apply(torchaudio: ModuleType, changes: Changes) -> None:
    datasets = torchaudio.datasets

    def extract_archive(from_path: str, to_path: str | None = None, overwrite: bool = False) -> list[str]:
        extract = datasets.utils._extract_zip if zipfile.is_zipfile(from_path) else datasets.utils._extract_tar
        return extract(from_path, to_path, overwrite)

    def load_librispeech_item(fileid: str, path: str, ext_audio: str, ext_txt: str) -> tuple[Any, ...]:
        file, _, *labels = datasets.librispeech._get_librispeech_metadata(fileid, path, "", ext_audio, ext_txt)
        return *torchaudio.load(os.path.join(path, file)), *labels

    def load_speechcommands_item(filepath: str, path: str) -> tuple[Any, ...]:
        return *torchaudio.load(filepath), *datasets.speechcommands._get_speechcommands_metadata(filepath, path)[2:]

    for function in (extract_archive, download_url, walk_files, unicode_csv_reader, bg_iterator):
        changes.add(datasets.utils, function.__name__, function)
    changes.add(datasets.utils, "makedir_exist_ok", partial(os.makedirs, exist_ok=True))
    changes.add(datasets, "bg_iterator", bg_iterator)
    changes.add(datasets.librispeech, "load_librispeech_item", load_librispeech_item)
    changes.add(datasets.speechcommands, "load_speechcommands_item", load_speechcommands_item)


def download_url(
    url: str,
    download_folder: str,
    filename: str | None = None,
    hash_value: str | None = None,
    hash_type: str = "sha256",
    progress_bar: bool = True,
    resume: bool = False,
) -> None:
    """To resume is to fetch the whole file again."""
    path = Path(download_folder, filename or url.rpartition("/")[2])
    if path.exists() and not resume:
        raise user_error(RuntimeError(f"{path} is already there. Delete it to download it again."))
    torch.hub.download_url_to_file(url, str(path), progress=progress_bar)
    digest = hashlib.new(hash_type)
    with path.open("rb") as file:
        while hash_value and (block := file.read(1 << 20)):
            digest.update(block)
    if hash_value and digest.hexdigest() != hash_value:
        raise user_error(RuntimeError(f"{path} does not have the expected hash. Delete it and try again."))


def walk_files(root: str, suffix: Any, prefix: bool = False, remove_suffix: bool = False) -> Iterator[str]:
    for folder, below, names in os.walk(os.path.expanduser(root)):
        below.sort()
        for name in sorted(each for each in names if each.endswith(suffix)):
            kept = name[: -len(suffix)] if remove_suffix else name
            yield os.path.join(folder, kept) if prefix else kept


def unicode_csv_reader(unicode_csv_data: Iterable[str], **kwargs: Any) -> Iterator[list[str]]:
    csv.field_size_limit(min(sys.maxsize, 2**31 - 1))
    return csv.reader(unicode_csv_data, **kwargs)


def bg_iterator(iterable: Iterable[Any], maxsize: int) -> Iterator[Any]:
    """The same items, though no thread fetches them ahead."""
    return iter(iterable)
