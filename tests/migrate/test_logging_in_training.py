"""Migrated calls of `self.log`, and Results, give the logger and the callbacks what they gave on their release."""

import pytest
from migrate.training_alike import TRAINS, fit, module, trains_alike

pytestmark = pytest.mark.slow

WATCHES = 'def on_train_end(self):\n    note(self.trainer.callback_metrics["{}"])'


def test_the_first_self_log_keeps_its_bare_curve_and_its_last_batch():
    steps = """
    def training_step(self, batch, batch_idx):
        loss = self.loss(batch)
        self.log("train_loss", loss, on_epoch=True)
        return loss

    def validation_step(self, batch, batch_idx):
        self.log("val_loss", self.loss(batch))
        self.log_dict({"both": self.loss(batch)}, on_step=True)

    def test_step(self, batch, batch_idx):
        self.log("test_loss", self.loss(batch))
    """
    trains_alike("1.0.0", module(steps, WATCHES.format("val_loss")), fit(options="log_every_n_steps=1", tests=True))


@pytest.mark.parametrize("release", ["1.0.8", "1.5.10"])
def test_a_mean_stays_weighted_by_the_string_that_leads_the_batch(release):
    steps = """
    def val_dataloader(self):
        return DataLoader([("n" * (row + 1), torch.tensor([row / 2])) for row in range(5)], batch_size=3)

    def report(self, rows):
        self.log("in_helper", self.loss(rows))

    def validation_step(self, batch, batch_idx):
        names, rows = batch
        self.log("val_loss", self.loss(rows))
        self.report(rows)
    """
    trains_alike(release, module(TRAINS, steps, WATCHES.format("in_helper")), fit())


def test_a_logged_dict_becomes_a_curve_for_each_entry():
    step = """
    def validation_step(self, batch, batch_idx):
        parts = {"b": self.loss(batch) * 2}
        self.log("written", {"a": self.loss(batch)}, prog_bar=True)
        self.log("named", parts)
    """
    trains_alike("1.5.10", module(TRAINS, step), fit(), notes=False)


@pytest.mark.parametrize(
    "end",
    [
        'new = pl.EvalResult(checkpoint_on=-outputs.checkpoint_on); new.log("top", outputs.rows.max()); return new',
        "outputs.val_loss = outputs.val_loss.max(); return outputs",
        'last = outputs; last.log("val_loss", last.rows.max()); last.checkpoint_on = -last.checkpoint_on; return last',
    ],
    ids=["a new one", "the gathered one", "an alias"],
)
@pytest.mark.parametrize("release", ["0.9.0", "0.10.0"])
def test_an_epoch_end_gathers_results_and_returns_one(release, end):
    step = """
    def validation_step(self, batch, batch_idx):
        loss = self.loss(batch)
        result = pl.EvalResult(checkpoint_on=loss)
        result.log("val_loss", loss, prog_bar=True)
        result.rows = batch
        return result
    """
    hook = f"def validation_epoch_end(self, outputs):\n    note(outputs.rows, outputs['val_loss'])\n    {end}"
    trains_alike(release, module(TRAINS, step, hook), fit())


@pytest.mark.parametrize(("release", "interval"), [("0.8.5", "epoch"), ("1.2.10", "epoch"), ("1.0.8", "step")])
def test_hooks_read_the_rate_of_the_step_just_made(release, interval):
    hooks = f"""
    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters(), lr=0.05)
        self.schedule = torch.optim.lr_scheduler.StepLR(optimizer, 1, 0.5)
        return [optimizer], [{{"scheduler": self.schedule, "interval": "{interval}"}}]

    def training_epoch_end(self, outputs):
        note("training", self.trainer.optimizers[0].param_groups[0]["lr"])
        {"return {}" * (release == "0.8.5")}

    def validation_step(self, batch, batch_idx):
        note("validation", self.schedule.get_last_lr())
    """
    trains_alike(release, module(TRAINS, hooks), fit(), "seen.sort()")


@pytest.mark.parametrize(("release", "read"), [("1.2.10", 'outputs[0][0]["minimize"]'), ("1.4.9", 'outputs["loss"]')])
def test_a_callback_gets_the_outputs_in_their_old_form(release, read):
    hook = f"def on_train_batch_end(self, trainer, module, outputs, batch, index, loader):\n    note({read})"
    watcher = module(hook, name="Watcher", bases="pl.Callback")
    trains_alike(release, module(TRAINS), watcher, fit(options="callbacks=[Watcher()], accumulate_grad_batches=3"))


def test_a_hook_of_a_training_batch_still_logs_the_mean_by_default():
    hook = """
    def on_train_batch_end(self, outputs, batch, batch_idx, dataloader_idx):
        self.log("mean", self.a.sum())
        self.log("both", self.a.sum(), on_step=True)
    """
    trains_alike("1.4.9", module(TRAINS, hook), fit(options="log_every_n_steps=1"), notes=False)


@pytest.mark.parametrize("levels", ["", ", on_epoch=True"])
def test_a_metric_that_training_and_validation_share_is_reset_between_them(levels):
    methods = f"""
    def setup(self, stage):
        self.error = torchmetrics.MeanSquaredError()

    def training_step(self, batch, batch_idx):
        self.error(self.a * batch, batch * 3)
        self.log("train_error", self.error{levels})
        return self.loss(batch)

    def validation_step(self, batch, batch_idx):
        self.error(self.a * batch, batch * 3)
        self.log("val_error", self.error)
    """
    trains_alike("1.3.8", "import torchmetrics", module(methods), fit(), notes=False)


@pytest.mark.parametrize("release", ["1.0.8", "1.2.4", "1.2.10"])
def test_without_an_epoch_end_each_batchs_dict_is_reported(release):
    steps = """
    def validation_step(self, batch, batch_idx):
        return {"val_loss": self.loss(batch) * (self.current_epoch * 99 + 1), "log": {"a": self.loss(batch)}}

    def test_step(self, batch, batch_idx):
        self.log("test_loss", self.loss(batch))
        return {"test_loss": self.loss(batch)}
    """
    trains_alike(release, module(TRAINS, steps), fit(tests=release == "1.2.4"), notes=False)


def test_callbacks_of_1_0_go_by_the_steps_mean_and_hear_nothing_from_other_hooks():
    hooks = """
    def validation_step(self, batch, batch_idx):
        self.log("val_loss", self.loss(batch))
        return self.loss(batch)

    def validation_epoch_end(self, outputs):
        self.log("val_loss", torch.stack(outputs).max())

    def on_validation_epoch_end(self):
        self.log("val_loss", self.a.sum())
    """
    trains_alike("1.0.8", module(TRAINS, hooks, WATCHES.format("val_loss")), fit())


@pytest.mark.parametrize("release", ["1.0.8", "1.2.10"])
def test_the_mean_of_a_name_that_each_optimizer_logs_is_the_last_ones(release):
    methods = """
    def training_step(self, batch, batch_idx, optimizer_idx):
        loss = self.loss(batch) + optimizer_idx
        self.log("mean", loss, on_step=False, on_epoch=True)
        return loss

    def configure_optimizers(self):
        return [torch.optim.SGD([self.a], lr=0.05), torch.optim.SGD([self.b], lr=0.1)]
    """
    trains_alike(release, module(methods), fit(), notes=False)


def test_callbacks_of_1_0_prefer_a_returned_value_to_the_steps_mean():
    hooks = """
    def validation_step(self, batch, batch_idx):
        self.log("val_loss", self.loss(batch))
        return self.loss(batch)

    def validation_epoch_end(self, outputs):
        return {"val_loss": torch.stack(outputs).max()}
    """
    trains_alike("1.0.8", module(TRAINS, hooks, WATCHES.format("val_loss")), fit())


@pytest.mark.parametrize("release", ["0.7.6", "0.8.5", "1.0.8", "1.5.10"])
def test_of_the_evaluations_of_lbfgs_the_same_one_is_logged(release):
    logs = (
        'self.log("train_loss", loss); return loss' if release >= "1" else 'return {"loss": loss, "log": {"a": loss}}'
    )
    methods = f"""
    def training_step(self, batch, batch_idx):
        loss = self.loss(batch)
        {logs}

    def configure_optimizers(self):
        return torch.optim.LBFGS(self.parameters(), lr=0.1, max_iter=3)
    """
    every_step = "log_every_n_steps=1" if release >= "1" else "row_log_interval=1"
    trains_alike(release, module(methods), fit(options=every_step), notes=False)
