"""Methods that look like hooks, and that nothing calls."""

import pytest


def test_near_misses_are_found_and_helpers_are_not(marked):
    marked(
        """
        class Model(pl.LightningModule):
            def training_batch_end(self, outputs): ...  # LC210!
            def on_train_epoch_ends(self): ...  # LC210!
            def validation_end(self, outputs): ...  # LC210!
            def on_epoch_finish(self):  # LC210!
                super().on_epoch_finish()
            def on_train_epoch_end(self):
                self.on_new_best()
            def on_new_best(self): ...
            def on_named(self): ...
            def predict(self, image): ...
            def train_step(self): ...
            @property
            def on_cpu(self): ...

        class Watcher(pl.Callback):
            @rank_zero_only
            def on_val_end(self, trainer, pl_module): ...  # LC210!

        class Dispatching(pl.Callback):
            def on_train_end(self, trainer, pl_module):
                getattr(self, f"on_{trainer.state.fn}_done")()
            def on_fit_done(self): ...

        class Plain:
            def on_click(self): ...

        run("on_named")
        """,
        release="1.9.5",
    )


def test_a_base_in_another_package_may_call_it(marked):
    code = """
        from toolkit import Task

        class Model(Task, pl.LightningModule):
            def on_task_start(self): ...
        """
    marked(code, release="1.9.5")


@pytest.mark.parametrize(
    ("release", "step", "mark"),
    [("0.8.5", "pass", "  # LC210!"), ("0.8.5", "self.log('a', 1)", ""), ("1.5.10", "pass", "")],
)
def test_a_hook_from_after_the_release_is_dead_until_the_code_shows_lightning_2(marked, release, step, mark):
    code = f"""
        class Model(pl.LightningModule):
            def training_step(self, batch, batch_idx):
                {step}
            def on_train_epoch_start(self): ...{mark}
        """
    marked(code, release=release)
