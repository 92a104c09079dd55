"""What torchvision has removed for reading video. It needs the package av."""

import math
from typing import Any

import av
import numpy as np
import torch


def read_video_frames(
    filename: Any, start_pts: Any = 0, end_pts: Any = None, pts_unit: str = "pts", output_format: str = "THWC"
) -> tuple[torch.Tensor, None, dict[str, Any]]:
    """The old `torchvision.io.read_video`, without the sound."""
    with av.open(str(filename)) as container:
        stream: Any = container.streams.video[0]
        scale = 1 / stream.time_base if pts_unit == "sec" else 1
        start, end = math.floor(start_pts * scale), math.inf if end_pts is None else math.ceil(end_pts * scale)
        pictures: list[Any] = []
        for frame in container.decode(stream):
            if frame.pts > end:
                break
            if frame.pts <= start:  # only the last of these is still on the screen at the start
                pictures.clear()
            pictures.append(frame.to_ndarray(format="rgb24"))
        info = {"video_fps": float(stream.average_rate)}
    video = torch.from_numpy(np.stack(pictures)) if pictures else torch.empty(0, 1, 1, 3, dtype=torch.uint8)
    return video.permute(0, 3, 1, 2) if output_format.upper() == "TCHW" else video, None, info


def read_video_timestamps(filename: Any, pts_unit: str = "pts") -> tuple[list[Any], float]:
    """The time of each frame, and the frames per second."""
    with av.open(str(filename)) as container:
        stream: Any = container.streams.video[0]
        ticks = sorted(frame.pts for frame in container.decode(stream))
        return [each * stream.time_base for each in ticks] if pts_unit == "sec" else ticks, float(stream.average_rate)
