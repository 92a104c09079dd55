"""The same code is a finding under one release, and none under another."""

import pytest


@pytest.mark.parametrize(("release", "mark"), [("1.1.8", "  # LC304!"), ("1.2.10", "")])
def test_positions_that_lightning_2_reads_alike_pass(marked, release, mark):
    marked(f'pl.callbacks.ModelCheckpoint("saved", monitor="loss"){mark}', release)


@pytest.mark.parametrize(("release", "mark"), [("1.0.8", "  # LC204!"), ("1.5.10", "")])
def test_a_method_named_like_a_hook_of_long_ago_is_ones_own(marked, release, mark):
    code = f"""
    class Model(pl.LightningModule):
        def on_post_performance_check(self):{mark}
            pass

        def report(self):
            self.on_post_performance_check()
    """
    marked(code, release)
