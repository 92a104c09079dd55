"""The runs in which a release lost work, and that are costly to record from it, are warned."""

import warnings

import pytest
from legacy.support import Slope, ones, quiet_trainer

from compat.diagnostics import ReleaseDifferenceWarning


class Tested(Slope):
    __test__ = False

    def test_step(self, batch, batch_idx):
        return {}

    def test_dataloader(self):
        return ones()


@pytest.mark.parametrize(("release", "only_tested"), [("0.5.2.1", False), ("0.5.3.2", True), ("0.7.1", False)])
def test_a_fit_after_testing_the_fitted_module_is_warned(pl, only_tested):
    module, trainer = Tested(), quiet_trainer()
    trainer.fit(module)
    trainer.test()
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        trainer.fit(module)
    assert any("only tested again" in str(each.message) for each in heard) == only_tested


@pytest.mark.parametrize("release", ["0.9.0"])
def test_ranks_that_raced_on_one_copy_are_warned(pl):
    trainer = quiet_trainer(distributed_backend="ddp_cpu", num_processes=2)
    with warnings.catch_warnings():
        warnings.simplefilter("error", ReleaseDifferenceWarning)
        with pytest.raises(ReleaseDifferenceWarning, match="one shared copy"):
            trainer.fit(Slope())
