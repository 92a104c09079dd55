"""Early stopping, the rate monitor, the bar, and the Trainer's list of callbacks."""

import math

import torch
from callbacks.stage import console, scene


@scene(
    "0.5.2.1 0.7.1 0.7.6 0.8.5 0.10.0 1.2.10 1.3.8 1.9.5",
    patience={"scores": (3.0, 1.0, 2.0), "min_delta": 0.5},
    not_finite={"scores": (3.0, math.inf)},
    good_enough={"scores": (3.0, 1.0), "stopping_threshold": 1.5},
    diverged={"scores": (3.0, 5.0), "divergence_threshold": 4},
)
def lines_of_a_verbose_stopper(stage, scores, **options):
    with console("val_loss", "early stopping") as lines:
        stopper = stage.callbacks.EarlyStopping("val_loss", patience=2, verbose=True, **options)
        stage.trainer(7, stopper=stopper).fit(stage.module(scores))
    return lines


@scene("1.1.8 1.2.1 1.2.2")
def stop_beside_a_content_stopper(stage):
    module = stage.module(on_train_batch_start=lambda self, *_: setattr(self.trainer, "should_stop", True))
    stage.trainer(stopper=stage.callbacks.EarlyStopping("val_loss", patience=5)).fit(module)
    return module.trained


def logged_rates(stage, module, kind=None, **options):
    rows = []
    kind = kind or getattr(stage.callbacks, "LearningRateMonitor" if stage.since("0.10") else "LearningRateLogger")
    options["log_every_n_steps" if stage.since("0.10") else "row_log_interval"] = 1
    stage.trainer(2, logger=stage.notebook(rows), callbacks=[kind()], **options).fit(module)
    return [[step, row] for step, row in rows if any(name.startswith("lr-") for name in row)]


def stepwise(optimizer):
    return {"scheduler": torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.5), "interval": "step"}


@scene("1.3.8 1.4.9 1.8.6 1.9.5")
def rates_under_manual_optimization(stage):
    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters(), 0.125)
        return [optimizer], [stepwise(optimizer)]

    def training_step(self, batch, batch_idx):
        self.optimizers().step()
        self.lr_schedulers().step()

    methods = {"configure_optimizers": configure_optimizers, "training_step": training_step}
    return logged_rates(stage, stage.module(None, automatic_optimization=False, **methods))


@scene("0.9.0 1.3.2 1.3.8")
def rates_of_two_optimizers_with_groups(stage):
    def configure_optimizers(self):
        groups = [[{"params": [self.weight], "lr": rate}, {"params": []}] for rate in (0.25, 0.5)]
        optimizers = [torch.optim.SGD(each, 0.125) for each in groups]
        return optimizers, [stepwise(each) for each in optimizers]

    def training_step(self, batch, batch_idx, optimizer_idx):
        return {"loss": self(batch).mean()}

    module = stage.module(None, 1, configure_optimizers=configure_optimizers, training_step=training_step)
    return logged_rates(stage, module)


@scene("0.10.0 1.1.8 1.4.9")
def rates_under_names_that_a_subclass_chose(stage):
    class Renaming(stage.callbacks.LearningRateMonitor):
        def on_train_start(self, *args):
            super().on_train_start(*args)
            self.lr_sch_names, self.lrs["lr-mine"] = ["lr-mine"], []

    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters(), 0.125)
        return [optimizer], [stepwise(optimizer)]

    return logged_rates(stage, stage.module(None, 1, configure_optimizers=configure_optimizers), Renaming)


@scene("0.9.0 1.1.8 1.3.8")
def rates_beside_a_scheduler_with_the_default_name(stage):
    def configure_optimizers(self):
        optimizers = [torch.optim.SGD(self.parameters(), rate) for rate in (0.25, 0.5)]
        return optimizers, [{**stepwise(optimizers[0]), "name": "lr-SGD"}, stepwise(optimizers[1])]

    def training_step(self, batch, batch_idx, optimizer_idx):
        return {"loss": self(batch).mean()}

    module = stage.module(None, 1, configure_optimizers=configure_optimizers, training_step=training_step)
    return logged_rates(stage, module)


@scene("1.5.10 1.9.5")
def weight_averaging_without_a_last_epoch(stage):
    module = stage.module(None)
    averaging = stage.callbacks.StochasticWeightAveraging(swa_lrs=0.5)
    stage.trainer(None, callbacks=[averaging], max_steps=5).fit(module)
    return module.weight.detach()


@scene("1.2.10 1.9.5")
def module_without_callbacks_of_its_own(stage):
    module = stage.module(None, configure_callbacks=lambda self: None)
    stage.trainer(1).fit(module)
    return module.trained


@scene("1.5.10")
def bars_that_are_turned_off(stage):
    ended = []
    kind = type("Bar", (stage.callbacks.ProgressBarBase,), {"on_train_epoch_end": lambda *_: ended.append(True)})
    trainer = stage.trainer(1, callbacks=[kind(), kind()])
    trainer.fit(stage.module(None))
    return [trainer.progress_bar_callback, len(ended)]


@scene("0.7.6 0.8.5 0.9.0")
def bar_of_a_dev_run(stage):
    trainer = stage.trainer(fast_dev_run=True, progress_bar_refresh_rate=1)
    bar = trainer.progress_bar_callback
    before = bar.total_train_batches
    trainer.fit(stage.module())
    return [before, bar.total_train_batches, bar.total_val_batches]
