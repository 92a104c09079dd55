"""How the datapipes of each torch shuffled. Measured on 1.11 to 1.13, which is as today's."""

from __future__ import annotations

from dataclasses import dataclass

from compat.releases.libraries.torch import TorchBehaviour


@dataclass(frozen=True, kw_only=True)
class DatapipeBehaviour:
    shuffles_the_remainder: bool  # what is left in the buffer at the end, all at once
    has_no_seeds: bool  # a shuffler drew from `random`, and a DataLoader neither seeded nor sharded its pipe


def datapipe_behaviour(torch: TorchBehaviour) -> DatapipeBehaviour:
    return DatapipeBehaviour(shuffles_the_remainder=torch.series < (1, 13), has_no_seeds=torch.series < (1, 12))
