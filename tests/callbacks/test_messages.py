"""What the callbacks refuse, and what they must not be warned of."""

import pytest
from callbacks.support import fit

from compat.errors import MisconfigurationException


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("ModelCheckpoint", {"every_n_epochs": 1, "every_n_train_steps": 2}, "a callback for each"),
        ("ModelCheckpoint", {"every_n_train_steps": -1}, "negative"),
        ("ModelCheckpoint", {"save_top_k": 2}, "needs a `monitor`"),
        ("EarlyStopping", {"monitor": "score", "mode": "auto"}, "mode is 'auto'"),
        ("Timer", {"duration": "10 minutes"}, "DD:HH:MM:SS"),
        ("Timer", {"interval": "batch"}, "interval"),
        ("StochasticWeightAveraging", {"swa_lrs": -0.1}, "above 0"),
        ("StochasticWeightAveraging", {"swa_lrs": 0.1, "swa_epoch_start": 0}, "swa_epoch_start"),
        ("GradientAccumulationScheduler", {"scheduling": {0: 0}}, "at least 1"),
        ("BasePredictionWriter", {"write_interval": "step"}, "write_interval"),
        ("ModelPruning", {"pruning_fn": "shears"}, "shears"),
        ("QuantizationAwareTraining", {}, "QuantizationAwareTraining is not supported"),
    ],
)
def test_bad_options_are_refused_with_their_cause(use_release, name, options, cause):
    with pytest.raises(MisconfigurationException, match=cause):
        getattr(use_release("1.7.7").callbacks, name)(**options)


def test_a_misspelt_hook_of_a_lambda_callback_is_refused(use_release):
    with pytest.raises(TypeError, match="on_train_stat"):
        use_release("1.5.10").callbacks.LambdaCallback(on_train_stat=print)


def test_our_own_callbacks_are_not_blamed_for_their_hooks(use_release, recwarn):
    pl = use_release("1.5.10")
    fit(pl, pl.callbacks.Timer(), pl.callbacks.ModelPruning("l1_unstructured"), pl.callbacks.EarlyStopping("score"))
    assert [str(each.message) for each in recwarn if "LC20" in str(each.message)] == []
