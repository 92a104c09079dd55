"""Whether a fit drew random numbers, which is told from the generators' states and so costs its steps nothing."""

from __future__ import annotations

import pickle
import random
from dataclasses import dataclass

import numpy as np
import torch


@dataclass(frozen=True)
class RandomStates:
    of_torch: torch.Tensor
    others: bytes

    @classmethod
    def now(cls) -> RandomStates:
        gpus = [state.tolist() for state in torch.cuda.get_rng_state_all()] if torch.cuda.is_initialized() else []
        _, words, *rest = np.random.get_state()  # noqa: NPY002 (old scripts draw from the global generator)
        return cls(torch.get_rng_state(), pickle.dumps((random.getstate(), np.asarray(words).tolist(), rest, gpus)))

    def drew_since(self, earlier: RandomStates, passes: int = 0) -> bool:
        """Whether random numbers were drawn since `earlier`, beyond the one seed that each pass over a loader takes."""
        generator = torch.Generator()
        generator.set_state(earlier.of_torch)
        for _ in range(passes):
            torch.empty((), dtype=torch.int64, device="cpu").random_(generator=generator)
        return self.others != earlier.others or not torch.equal(generator.get_state(), self.of_torch)
