"""The video functions that `torchvision.io` has lost, and the datasets that read through them."""

from __future__ import annotations

import sys
from functools import partial
from importlib.util import find_spec
from typing import Any

import torch
from torchvision import datasets, io
from torchvision.datasets import video_utils

from compat.drift.patching import Changes, Function
from compat.drift.rerouting import reroute
from compat.drift.vision import video_files
from compat.releases.libraries.torchvision import TorchvisionBehaviour


class Kinetics400(datasets.Kinetics):  # type: ignore[misc]
    """The first form of `Kinetics`, whose root is the folder of one split."""

    __module__ = datasets.kinetics.__name__

    def __init__(
        self,
        root: str,
        frames_per_clip: int,
        step_between_clips: int = 1,
        frame_rate: int | None = None,
        extensions: tuple[str, ...] = ("avi", "mp4"),
        transform: Any = None,
        **kwargs: Any,
    ) -> None:
        clips = {"step_between_clips": step_between_clips, "frame_rate": frame_rate}
        super().__init__(
            root, frames_per_clip, extensions=extensions, transform=transform, _legacy=True, **clips, **kwargs
        )


def apply(changes: Changes, old_vision: TorchvisionBehaviour) -> None:
    for module in datasets, datasets.kinetics:
        changes.add(module, "Kinetics400", Kinetics400)
    if "torchvision.io.video" in sys.modules:  # this torchvision still has them
        return
    read = partial(video_files.read_video, old_vision)
    functions = {"read_video": read, "read_video_timestamps": video_files.read_video_timestamps}
    functions["write_video"] = video_files.write_video
    changes.add_module("torchvision.io.video", **functions)
    for name, function in functions.items():
        changes.add(io, name, function)
        changes.add(video_utils, name, function)
    reroute(changes, video_utils._VideoTimestampsDataset, "__getitem__", partial(_with_pyav, _timestamps))
    reroute(changes, video_utils.VideoClips, "get_clip", partial(_with_pyav, _clip))


def _with_pyav(old: Function, todays: Function, *args: Any, **kwargs: Any) -> Any:
    """Today's datasets read through TorchCodec, which serves where it is installed and PyAV is not."""
    return (todays if find_spec("av") is None and find_spec("torchcodec") else old)(*args, **kwargs)


def _timestamps(self: Any, idx: int) -> Any:
    return io.read_video_timestamps(self.video_paths[idx])


def _clip(self: Any, idx: int) -> tuple[torch.Tensor, torch.Tensor, dict[str, Any], int]:
    if idx >= self.num_clips():
        raise IndexError(f"There is no clip {idx}: the videos have {self.num_clips()} clips.")
    video, clip = self.get_clip_location(idx)
    first, last = self.clips[video][clip][[0, -1]].tolist()
    pictures, sound, info = io.read_video(self.video_paths[video], first, last, output_format=self.output_format)
    if self.frame_rate is not None:
        kept = self.resampling_idxs[video][clip]
        pictures = pictures[kept if isinstance(kept, slice) else kept - kept[0]]
        info["video_fps"] = self.frame_rate
    if len(pictures) != self.num_frames:
        raise RuntimeError(f"{self.video_paths[video]} gave {len(pictures)} frames for a clip of {self.num_frames}.")
    return pictures, sound, info, video
