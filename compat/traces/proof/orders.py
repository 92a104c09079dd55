"""What `migrate --prove` tells one of its processes, and the files in which that answers."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

SCRIPT_ENDED = "lightning-compat: the script has ended"  # in the log. What follows is Python shutting down


@dataclass(frozen=True)
class Orders:
    folder: str  # for this run's files
    tree: str  # the scratch copy
    words: list[str]  # the script or the module, and then its arguments, as the user gave them
    is_module: bool
    steps: int | None
    options: dict[str, Any] = field(default_factory=dict)  # those of `run`
    resumes_from: str | None = None  # the folder of the run whose checkpoint it takes

    @classmethod
    def load(cls, path: str) -> Orders:
        return cls(**json.loads(Path(path).read_bytes()))

    def save(self) -> Path:
        path = Path(self.folder, "orders.json")
        path.write_text(json.dumps(asdict(self)), "ascii")
        return path

    @property
    def log(self) -> Path:
        return Path(self.folder, "output.log")

    @property
    def trace(self) -> Path:
        return Path(self.folder, "run.trace")

    @property
    def lines(self) -> Path:
        return Path(self.folder, "lines.jsonl")

    @property
    def answers(self) -> Path:
        return Path(self.folder, "answers.json")
