"""Two defaults that 1.7 changed to those of Lightning 2."""

import pytest
from migrate.rewriting import FIT, leaves_todo, program, rewrites

TAKES_GRADIENTS = """
def validation_step(self, batch, batch_idx):
    with torch.enable_grad():
        self.log("slope", self.slope(batch))
"""


@pytest.mark.parametrize(("release", "had_gradients"), [("1.6.5", True), ("1.7.7", False)])
def test_gradients_in_validation_need_inference_mode_off(release, had_gradients):
    after = rewrites(program(TAKES_GRADIENTS, FIT.format("max_epochs=1")), release=release)
    assert ("inference_mode=False" in after) == had_gradients


def test_weight_averaging_takes_its_rate_first_from_1_7():
    script = program(script=FIT.format("max_epochs=9, callbacks=[pl.callbacks.StochasticWeightAveraging(0.5)]"))
    leaves_todo(script, "LC307", "by name", release="1.6.5")
    rewrites(script, "StochasticWeightAveraging(0.5)", release="1.7.7")
