"""The values of `trainer.state`."""

from enum import Enum


class TrainerState(str, Enum):
    INITIALIZING = "INITIALIZING"
    RUNNING = "RUNNING"
    FINISHED = "FINISHED"
    INTERRUPTED = "INTERRUPTED"
