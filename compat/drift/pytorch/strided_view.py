"""Since torch 1.7 a result keeps the layout of a transposed input, so a `view` that used to work may not.

The best-known case is `correct[:k].view(-1)`, in the top-k accuracy that most vision code copied.
"""

from __future__ import annotations

import functools
import sys
from types import ModuleType
from typing import Any

from compat.diagnostics import is_users_frame, warn_user
from compat.drift.patching import Changes
from compat.releases.libraries.torch import TorchBehaviour


def apply(torch: ModuleType, changes: Changes, old_torch: TorchBehaviour) -> None:
    if not old_torch.serves_spellings_of_1_6:
        return
    todays = torch.Tensor.view

    @functools.wraps(todays)
    def view(self: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            return todays(self, *args, **kwargs)
        except RuntimeError as error:
            if "view size is not compatible" not in str(error) or not is_users_frame(sys._getframe(1)):
                raise
        warn_user(
            "Today's torch cannot `view` this tensor, because it is no longer contiguous, so it was copied as by "
            "`reshape`. The values are the same, but writing to the result will not change the original."
        )
        return todays(self.contiguous(), *args, **kwargs)

    changes.replace(torch.Tensor, "view", view)
