"""What torchvision's named datasets returned and accepted, and the helpers that they have lost."""

from __future__ import annotations

import copy
import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torchvision import datasets
from torchvision.datasets import mnist, utils

from compat.drift.patching import Changes, Function, followed_by
from compat.drift.rerouting import reroute
from compat.io.files import replacing
from compat.io.paths import is_url
from compat.releases.libraries.torchvision import TorchvisionBehaviour


def apply(changes: Changes, old_vision: TorchvisionBehaviour) -> None:
    _add_helpers(changes)
    reroute(changes, datasets.MNIST, "download", partial(_download_digits, old_vision))
    reroute(changes, datasets.ImageNet, "__init__", _make_imagenet)
    reroute(changes, datasets.voc._VOCBase, "__init__", _make_voc)
    if old_vision.fake_labels_are_tensors:
        reroute(changes, datasets.FakeData, "__getitem__", _fake_item)
    if old_vision.stl_folds_wrap_round:
        reroute(changes, datasets.STL10, "_STL10__load_folds", _load_fold)
    if old_vision.celeba_reads_by_pandas or old_vision.celeba_lists_every_file:
        reroute(changes, datasets.CelebA, "__init__", followed_by(partial(_list_celeba, old_vision)))
    if old_vision.voc_unwraps_a_lone_object:
        reroute(changes, datasets.VOCDetection, "parse_voc_xml", _parse_annotation)


def _add_helpers(changes: Changes) -> None:
    for module in utils, mnist, datasets.caltech:
        changes.add(module, "makedir_exist_ok", lambda dirpath: os.makedirs(dirpath, exist_ok=True))
    changes.add(utils, "gen_bar_updater", _progress_hook)
    for module in mnist, datasets.voc:
        changes.add(module, "download_url", utils.download_url)
        changes.add(module, "check_integrity", utils.check_integrity)
    changes.add(datasets.voc, "download_extract", _download_extract)
    for module in datasets.hmdb51, datasets.ucf101, datasets.kinetics:
        changes.add(module, "list_dir", utils.list_dir)
    for kind in datasets.MNIST, datasets.FashionMNIST, datasets.KMNIST:
        changes.add(kind, "urls", _TodaysUrls(kind.mirrors[0] + name for name, _ in kind.resources))


class _TodaysUrls(list[str]):
    """Tells the list that we add from one that a project has set."""


def _progress_hook() -> Function:
    bar = utils.tqdm(total=None)

    def report(count: int, block_size: int, total_size: int) -> None:
        bar.total = total_size or None
        bar.update(count * block_size - bar.n)

    return report


def _download_extract(url: str, root: str, filename: str, md5: str | None) -> None:
    utils.download_and_extract_archive(url, root, filename=filename, md5=md5)


def _download_digits(old_vision: TorchvisionBehaviour, todays: Function, self: Any) -> None:
    """`urls`, and later `resources`, held whole addresses, and many projects set them to reach a mirror."""
    files = self.resources if isinstance(self.urls, _TodaysUrls) else [(url, None) for url in self.urls]
    if all(is_url(url) for url, _ in files) and not self._check_exists():
        for url, md5 in files:
            utils.download_and_extract_archive(url, self.raw_folder, md5=md5)
    else:
        todays(self)
    if old_vision.mnist_writes_processed_files and not self._check_legacy_exist():
        with suppress(OSError):  # today's dataset does without them, so its folder may be read-only
            _write_processed_files(self)


def _write_processed_files(dataset: Any) -> None:
    raw, processed = Path(dataset.raw_folder), Path(dataset.processed_folder)
    for split, name in ("train", dataset.training_file), ("t10k", dataset.test_file):
        images = mnist.read_image_file(str(raw / f"{split}-images-idx3-ubyte"))
        labels = mnist.read_label_file(str(raw / f"{split}-labels-idx1-ubyte"))
        with replacing(processed / name, durable=False) as file:  # another rank may be looking for it
            torch.save((images, labels), file)


def _make_imagenet(
    todays: Function, self: Any, root: Any, split: str = "train", download: Any = None, **kwargs: Any
) -> None:
    if download:
        raise RuntimeError(
            f"ImageNet can no longer be downloaded. Put its archives in {root}, and pass download=False."
        )
    todays(self, root, split, **kwargs)


def _make_voc(todays: Function, self: Any, root: Any, year: str = "2012", *args: Any, **kwargs: Any) -> None:
    todays(self, root, "2007" if year == "2007-test" else year, *args, **kwargs)


def _parse_annotation(todays: Function, node: Any) -> dict[str, Any]:
    parsed = todays(node)
    if node.tag == "annotation" and len(node) and (objects := parsed["annotation"].pop("object")):
        parsed["annotation"]["object"] = objects[0] if len(objects) == 1 else objects
    return parsed


def _fake_item(todays: Function, self: Any, index: int) -> tuple[Any, Any]:
    """Today's takes the number out of whatever `target_transform` returns."""
    transform = self.target_transform
    bare = copy.copy(self)
    bare.target_transform = None
    image, label = todays(bare, index)
    return image, torch.tensor(label) if transform is None else transform(torch.tensor(label))


def _load_fold(_: Function, self: Any, folds: int | None) -> None:
    """The fold's indices were read as bytes, so it drew on the first 256 images only."""
    if folds is not None:
        line = Path(self.root, self.base_folder, self.folds_list_file).read_text().splitlines()[folds]
        chosen = [int(index) % 256 for index in line.split()]
        self.data, self.labels = self.data[chosen], self.labels[chosen]


def _list_celeba(old_vision: TorchvisionBehaviour, self: Any) -> None:
    if old_vision.celeba_lists_every_file:
        self.filename = self._load_csv("list_eval_partition.txt").index
    else:
        self.filename = np.array(self.filename, dtype=object)
        self.attr_names = [name for name in self.attr_names if name]
