"""Which hyperparameters of a module and its data module the loggers get."""

import pytest
from utilities.support import linear

from compat import MisconfigurationException
from compat.legacy.module.hparams import to_log


def test_hyperparameters_that_clash_are_refused_unless_one_side_is_not_logged(use_release):
    pl = use_release("1.6.5")

    class Data(pl.LightningDataModule):
        def __init__(self, rate, logger):
            super().__init__()
            self.save_hyperparameters("rate", logger=logger)

    assert to_log(linear(pl)(), Data(0.1, True)) == to_log(linear(pl)(), Data(5, False)) == {"rate": 0.1}
    assert to_log(pl.LightningModule(), None) is None
    with pytest.raises(MisconfigurationException, match="different values as rate"):
        to_log(linear(pl)(), Data(5, True))


@pytest.mark.parametrize(("release", "logged"), [("1.5.6", {}), ("1.5.7", None)])
def test_a_module_that_saved_no_hparams_logged_an_empty_set_at_first(use_release, release, logged):
    assert to_log(use_release(release).LightningModule(), None) == logged
