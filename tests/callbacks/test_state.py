"""What a resumed fit gives back to its callbacks."""

import pytest
from callbacks.support import fit


def test_a_missing_file_starts_afresh_only_up_to_1_2(use_release):
    with pytest.warns(UserWarning, match="no checkpoint at absent.ckpt"):
        assert fit(use_release("1.2.10"), resume_from_checkpoint="absent.ckpt").global_step == 4
    with pytest.raises(FileNotFoundError):
        fit(use_release("1.3.8"), resume_from_checkpoint="absent.ckpt")


def test_state_that_no_callback_takes_up_is_named(use_release):
    pl = use_release("1.7.7")
    fit(pl, pl.callbacks.EarlyStopping("score")).save_checkpoint("saved.ckpt")
    with pytest.warns(UserWarning, match="saved state of EarlyStopping"):
        fit(pl, max_epochs=3, ckpt_path="saved.ckpt")


def test_1_8_refuses_state_from_the_hook_and_1_9_a_shared_key(use_release):
    pl = use_release("1.9.5")
    with pytest.raises(ValueError, match="state_dict"):
        fit(pl, pl.callbacks.LambdaCallback(on_save_checkpoint=lambda *_: {"count": 1}))
    with pytest.raises(RuntimeError, match="state_key"):
        pl.Trainer(callbacks=[pl.callbacks.ModelCheckpoint("a"), pl.callbacks.ModelCheckpoint("b")])


@pytest.mark.parametrize("release", ["1.3.8", "1.9.5"])
def test_a_timer_counts_on_after_a_resume(use_release, release):
    pl = use_release(release)
    fit(pl, first := pl.callbacks.Timer()).save_checkpoint("saved.ckpt")
    fit(pl, second := pl.callbacks.Timer(), max_epochs=3, resume_from_checkpoint="saved.ckpt")
    own = second.end_time() - second.start_time()
    assert second.time_elapsed() == pytest.approx(first.time_elapsed() + own)
