"""Reading and writing video through PyAV, as torchvision did."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from fractions import Fraction
from itertools import islice, takewhile
from typing import Any

import numpy as np
import torch

from compat.diagnostics import warn_user
from compat.errors import user_error
from compat.releases.libraries.torchvision import TorchvisionBehaviour

_REORDERED = 5  # how many frames a decoder may hand over out of order
Span = tuple[Any, Any]  # a first and a last time, in a stream's own units


def _av() -> Any:
    try:
        import av
    except ImportError:
        raise user_error(ImportError("torchvision's video functions need PyAV. Run `pip install av`.")) from None
    return av


def read_video(
    old_vision: TorchvisionBehaviour,
    filename: Any,
    start_pts: Any = 0,
    end_pts: Any = None,
    pts_unit: str = "pts",
    output_format: str = "THWC",
) -> tuple[torch.Tensor, torch.Tensor, dict[str, Any]]:
    end_pts = math.inf if end_pts is None else end_pts
    if output_format.upper() not in ("THWC", "TCHW"):
        raise ValueError(f"output_format must be 'THWC' or 'TCHW', not {output_format!r}.")
    if end_pts < start_pts:
        raise ValueError(f"end_pts is {end_pts}, which is before start_pts, {start_pts}.")
    if isinstance(filename, (str, os.PathLike)) and not os.path.exists(filename):
        raise RuntimeError(f"There is no file {filename}.")
    pictures, sound, info = torch.empty(0, 1, 1, 3, dtype=torch.uint8), torch.empty(1, 0, dtype=torch.float32), {}
    unit = Fraction(1) if pts_unit == "sec" else None  # without one, each stream reads the times in its own units
    for container in _opened(filename):
        for stream in container.streams.video[:1]:
            if frames := _frames(container, stream, _span(stream, start_pts, end_pts, unit)):
                pictures = torch.from_numpy(np.stack([frame.to_ndarray(format="rgb24") for frame in frames]))
            if stream.average_rate is not None:
                info["video_fps"] = float(stream.average_rate)
            unit = unit or (stream.time_base if old_vision.sound_follows_picture else None)
        for stream in container.streams.audio[:1]:
            span = _span(stream, start_pts, end_pts, unit)
            if frames := _frames(container, stream, span):
                sound = _samples(frames, (start_pts, end_pts) if old_vision.trims_sound_by_given_numbers else span)
            info["audio_fps"] = stream.rate
    return pictures.permute(0, 3, 1, 2) if output_format.upper() == "TCHW" else pictures, sound, info


def read_video_timestamps(filename: Any, pts_unit: str = "pts") -> tuple[list[Any], float | None]:
    times, rate = [], None
    for container in _opened(filename):
        for stream in container.streams.video[:1]:
            # FFmpeg's own encoders put one frame in each packet, which saves decoding.
            items = container.demux(stream) if b"Lavc" in (stream.codec_context.extradata or b"") else None
            scale = stream.time_base if pts_unit == "sec" else 1
            times = sorted(each.pts * scale for each in items or _decoded(container, stream) if each.pts is not None)
            rate = float(stream.average_rate)
    return times, rate


def write_video(
    filename: Any,
    video_array: Any,
    fps: float,
    video_codec: str = "libx264",
    options: dict[str, Any] | None = None,
    audio_array: Any = None,
    audio_fps: float | None = None,
    audio_codec: str | None = None,
    audio_options: dict[str, Any] | None = None,
) -> None:
    av = _av()
    pictures = torch.as_tensor(video_array).detach().to("cpu", torch.uint8).contiguous().numpy()
    with av.open(os.fspath(filename), "w") as container:
        stream = container.add_stream(video_codec, rate=round(fps), options=options)
        stream.height, stream.width = pictures.shape[1:3]
        stream.pix_fmt = "rgb24" if video_codec == "libx264rgb" else "yuv420p"
        if audio_array is not None:
            track = container.add_stream(audio_codec, rate=audio_fps, options=audio_options)
            samples = torch.as_tensor(audio_array).detach().to("cpu", torch.float32).contiguous().numpy()
            sound = av.AudioFrame.from_ndarray(samples, "fltp", "stereo" if len(samples) > 1 else "mono")
            sound.sample_rate = audio_fps
            container.mux([*track.encode(sound), *track.encode()])
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode())


def _opened(filename: Any) -> Iterator[Any]:
    """The container, or nothing for a damaged file, which datasets pass over."""
    av = _av()
    try:
        container = av.open(os.fspath(filename) if isinstance(filename, os.PathLike) else filename)
    except av.error.FFmpegError as error:
        warn_user(f"{filename} could not be opened, so it counts as a video without frames: {error}")
        return
    with container:
        yield container


def _decoded(container: Any, stream: Any) -> Iterator[Any]:
    try:
        yield from container.decode(stream)
    except _av().error.FFmpegError as error:
        warn_user(f"{container.name} is damaged, so only the frames before the damage are read: {error}")


def _span(stream: Any, start: Any, end: Any, unit: Fraction | None) -> Span:
    if unit is None:
        return start, end
    ticks = unit / stream.time_base
    return math.floor(start * ticks), end if end == math.inf else math.ceil(end * ticks)


def _frames(container: Any, stream: Any, span: Span) -> list[Any]:
    """Those within `span`, and the one before if none falls on its start."""
    start, end = span
    container.seek(max(int(start) - 1 - _REORDERED, 0), stream=stream)
    decoded = _decoded(container, stream)
    found = {}
    for frame in decoded:
        found[frame.pts] = frame
        if frame.pts >= end:
            break
    found |= {frame.pts: frame for frame in islice(decoded, _REORDERED)}
    times = sorted(found)
    first = max(takewhile(lambda time: time <= start, times), default=start) if start > 0 else start
    return [found[time] for time in times if first <= time <= end]


def _samples(frames: list[Any], span: Span) -> torch.Tensor:
    samples = np.concatenate([frame.to_ndarray() for frame in frames], 1)
    ticks_per_sample = (frames[-1].pts - frames[0].pts + 1) / samples.shape[1]
    early, late = max(span[0] - frames[0].pts, 0), max(frames[-1].pts - span[1], 0)
    return torch.from_numpy(samples[:, int(early / ticks_per_sample) : -int(late / ticks_per_sample) if late else None])
