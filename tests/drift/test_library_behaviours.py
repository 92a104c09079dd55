"""The other libraries' behaviours are declared as Lightning's are."""

import inspect
import re
from itertools import pairwise

import pytest

from compat.releases.libraries import companions, pillow, torch, torchaudio, torchmetrics, torchvision
from compat.releases.timeline import opening, timelines

LIBRARIES = [
    companions.Companions,
    pillow.PillowBehaviour,
    torch.TorchBehaviour,
    torchaudio.TorchaudioBehaviour,
    torchmetrics.TorchmetricsBehaviour,
    torchvision.TorchvisionBehaviour,
]


@pytest.mark.parametrize("library", LIBRARIES)
def test_each_is_declared_once_below_a_sentence_and_changes_in_order(library):
    source = "".join(map(inspect.getsource, library.__mro__[:-1]))
    for name, timeline in timelines(library).items():
        assert len(re.findall(rf"^    {name}: ", source, re.MULTILINE)) == 1, name
        assert re.search(rf"#: .*\.\n    {name}: ", source), name
        assert all(opening(a) < opening(b) for a, b in pairwise(timeline.versions)), name
        assert all(a != b for a, b in pairwise(timeline.values)), name
