"""Which files `ImageFolder` and its kin found, and the methods by which their subclasses changed that."""

from __future__ import annotations

import inspect
import os
from functools import partial
from typing import Any

from torchvision.datasets import folder

from compat.drift.patching import Changes, Function
from compat.drift.rerouting import Overlay, reroute
from compat.releases.libraries.torchvision import TorchvisionBehaviour


def apply(changes: Changes, old_vision: TorchvisionBehaviour) -> None:
    reroute(changes, folder, "make_dataset", partial(_list_samples, old_vision))
    reroute(changes, folder.DatasetFolder, "__init__", partial(_make_folder, old_vision))
    if old_vision.folders_may_be_empty:
        changes.add(folder.DatasetFolder, "_find_classes", lambda self, dir: folder.find_classes(dir))
        reroute(changes, folder.DatasetFolder, "find_classes", lambda _, self, directory: self._find_classes(directory))
    if old_vision.folders_skip_inner_links:
        changes.replace(folder, "os", Overlay(os, walk=lambda top, followlinks: os.walk(top)))


def _list_samples(
    old_vision: TorchvisionBehaviour, todays: Function, *args: Any, **kwargs: Any
) -> list[tuple[str, int]]:
    renamed = {"directory" if name == "dir" else name: value for name, value in kwargs.items()}
    given = inspect.signature(todays).bind(*args, **renamed).arguments
    if old_vision.folders_may_be_empty:
        given["allow_empty"] = True
    if old_vision.folders_check_bare_names and (is_valid := given.get("is_valid_file")):
        given["is_valid_file"] = lambda path: is_valid(os.path.basename(path))
    return todays(**given)


def _make_folder(old_vision: TorchvisionBehaviour, todays: Function, self: Any, *args: Any, **kwargs: Any) -> None:
    """A subclass's `make_dataset` was called by position, and without `allow_empty`."""
    own = self.make_dataset
    if "allow_empty" not in inspect.signature(own).parameters:
        self.make_dataset = lambda root, allow_empty, **options: own(root, *options.values())
    try:
        todays(self, *args, **kwargs)
    finally:
        vars(self).pop("make_dataset", None)
    if old_vision.folders_may_be_empty and not self.samples:
        raise RuntimeError(f"None of the folders in {self.root} holds a file of the kind that the dataset reads.")
