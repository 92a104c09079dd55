"""A default that 1.7 changed to that of Lightning 2."""

import pytest
from migrate.rewriting import FIT, program, rewrites

TAKES_GRADIENTS = """
def validation_step(self, batch, batch_idx):
    with torch.enable_grad():
        self.log("slope", self.slope(batch))
"""


@pytest.mark.parametrize(("release", "had_gradients"), [("1.6.5", True), ("1.7.7", False)])
def test_gradients_in_validation_need_inference_mode_off(release, had_gradients):
    after = rewrites(program(TAKES_GRADIENTS, FIT.format("max_epochs=1")), release=release)
    assert ("inference_mode=False" in after) == had_gradients


def test_a_metric_that_adds_in_place_needs_inference_mode_off():
    metric = "import torchmetrics\nclass Sum(torchmetrics.Metric):\n    def update(self, x):\n        self.total += x\n"
    rewrites(program(script=metric + FIT.format("")), "inference_mode=False", release="1.6.5")
