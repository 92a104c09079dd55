"""For the callbacks of 1.1 to 1.9 that write rows of their own."""

from __future__ import annotations

from typing import Any


def row_is_due(trainer: Any) -> bool:
    return bool((trainer.windows_done + 1) % trainer.log_every_n_steps == 0 or trainer.should_stop)
