"""What is said where a release lost a row or a logged value."""

import pytest
import torch
from legacy.support import BATCHES, Notebook, Scored, Slope, quiet_trainer

from compat.diagnostics import summary


def differences():
    return [text for topic, text in summary.contents()[1] if topic == "difference"]


class Closing(Notebook):
    def finalize(self, status):
        self.close()


class NotSaving(Notebook):
    def save(self):
        pass


@pytest.mark.parametrize(
    ("release", "kind", "count", "was_lost"),
    [
        ("0.7.3", Notebook, 1, True),
        ("0.7.3", Closing, 1, False),
        ("0.7.6", Notebook, 1, False),
        ("0.8.5", Notebook, 2, True),
        ("0.9.0", Notebook, 2, False),
        ("0.9.0", NotSaving, 1, True),
    ],
)
def test_the_last_row_is_written_and_warned_of_where_the_release_lost_it(use_release, release, kind, count, was_lost):
    use_release(release, drift=False)
    loggers = [kind() for _ in range(count)]
    quiet_trainer(logger=loggers if count > 1 else loggers[0], row_log_interval=1).fit(Slope())
    assert [len(each.column("slope")) for each in loggers] == [BATCHES] * count
    assert ["the last step's metrics" in text for text in differences()] == [True] * was_lost


@pytest.mark.parametrize(("release", "were_empty"), [("0.5.1.2", True), ("0.5.1.3", False)])
def test_rows_that_the_release_emptied_have_their_values(use_release, release, were_empty):
    use_release(release, drift=False)
    logger = Notebook()
    quiet_trainer(logger=logger, row_log_interval=1).fit(Slope())
    assert len(logger.column("slope")) == BATCHES
    assert any("sent the logger no values" in text for text in differences()) == were_empty


@pytest.mark.parametrize("release", ["1.0.8", "1.3.8"])
def test_a_value_that_a_hook_logs_in_vain_is_named_at_its_line(use_release, release):
    class Early(Slope):
        def on_train_batch_start(self, batch, batch_idx, dataloader_idx):
            self.log("early", torch.ones(()))

    use_release(release, drift=False)
    logger = Notebook()
    with pytest.warns(UserWarning, match="`early` reaches no logger.*in on_train_batch_start") as caught:
        quiet_trainer(logger=logger, log_every_n_steps=1).fit(Early())
    assert {each.filename for each in caught if "`early`" in str(each.message)} == {__file__}
    assert logger.column("early") == []


def test_self_log_beside_a_returned_log_is_named(use_release):
    class Both(Slope):
        def training_step(self, batch, batch_idx):
            self.log("beside", torch.ones(()))
            return super().training_step(batch, batch_idx)

    use_release("1.0.8", drift=False)
    with pytest.warns(UserWarning, match="No logger or callback gets `beside`"):
        quiet_trainer().fit(Both())


def test_the_row_of_a_test_is_warned_of_even_if_the_logger_closes_itself(use_release):
    class Tested(Scored):
        def test_epoch_end(self, outputs):
            return {"log": {"score": 1.0}}

    use_release("0.7.3", drift=False)
    logger = Closing()
    quiet_trainer(logger=logger).test(Tested())
    assert logger.column("score") == [1.0]
    assert ["the last step's metrics" in text for text in differences()] == [True]
