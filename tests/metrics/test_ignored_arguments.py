"""A metric says so when its release took an argument and did not use it."""

import pytest
import torch


@pytest.mark.parametrize("release", ["0.9.0", "0.9.1rc4"])
def test_iou_warns_that_it_ignores_sample_weights(use_release, release):
    use_release(release)
    from pytorch_lightning.metrics import IoU

    labels = torch.tensor([0, 1, 1])
    with pytest.warns(UserWarning, match="sample_weight"):
        IoU()(labels, labels, torch.ones(3))
