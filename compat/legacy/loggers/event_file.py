"""A `SummaryWriter` that writes each event before it returns.

torch's own hands events to a thread. That thread computes checksums in Python, so it overlaps with little, and passing
the interpreter's lock to and fro costs more than the writing. A process that is killed also loses what is queued.
"""

from __future__ import annotations

import itertools
import os
import socket
import time
from collections.abc import Mapping
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter
from torch.utils.tensorboard import FileWriter, SummaryWriter

from compat.io.files import naming
from compat.io.paths import is_url

_serial_numbers = itertools.count()


class _EventFile:
    """The file is open only during a write, so a fork inherits nothing and a mounted bucket sees each event."""

    def __init__(self, folder: str) -> None:
        os.makedirs(folder, exist_ok=True)
        self._folder = folder
        # The last part keeps it apart from the file of a stock writer, which has serial numbers of its own.
        name = f"events.out.tfevents.{int(time.time()):010d}.{socket.gethostname()}.{os.getpid()}"
        self._path = os.path.abspath(os.path.join(folder, f"{name}.{next(_serial_numbers)}.0"))
        self.add_event(Event(wall_time=time.time(), file_version="brain.Event:2"))

    def get_logdir(self) -> str:
        return self._folder

    def add_event(self, event: Event) -> None:
        with naming(self._path), open(self._path, "ab") as file:
            RecordWriter(file).write(event.SerializeToString())

    def flush(self) -> None:
        """Nothing waits to be written."""

    def close(self) -> None:
        """Nothing is held open."""


class _DirectFileWriter(FileWriter):
    def __init__(self, folder: str) -> None:
        self.event_writer = _EventFile(folder)


class DirectSummaryWriter(SummaryWriter):
    file_writer: Any
    all_writers: Any

    def _get_file_writer(self) -> Any:
        if self.file_writer is None and self.purge_step is None and not self.filename_suffix:
            self.file_writer = _DirectFileWriter(self.log_dir)
            self.all_writers = {self.log_dir: self.file_writer}
        return super()._get_file_writer()


def writer_for(folder: str, options: Mapping[str, Any]) -> SummaryWriter:
    """torch's own writer is kept for a URL, and where the script has set the writer's options."""
    kind = SummaryWriter if options or is_url(folder) else DirectSummaryWriter
    return kind(log_dir=folder, **options)
