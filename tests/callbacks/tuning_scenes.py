"""What a search prints, finds, and leaves for the fit after it."""

from argparse import Namespace

from callbacks.stage import console, scene


def bowl(stage, most=None, **options):
    """Its loss diverges at high rates. Batches of more than `most` rows run out of memory."""

    def training_step(self, batch, batch_idx):
        if most is not None and len(batch) > most:
            raise RuntimeError("CUDA out of memory.")
        self.trained.append([self.current_epoch, self.global_step, len(batch)])
        return {"loss": (self(batch) - 1).pow(2).mean() * 20}

    module = stage.module(None, training_step=training_step, **options)
    module.lr = 0.01
    if not stage.since("0.8"):  # tuning looked in `hparams` alone
        module.hparams = Namespace(lr=module.lr, batch_size=1)
        type(module).lr = property(lambda self: self.hparams.lr)
        type(module).batch_size = property(lambda self: self.hparams.batch_size)
    return module


def tune_and_fit(stage, trainer, module):
    """What the fit after the search trained."""
    type(module).on_train_start = lambda self: self.trained.clear()
    if stage.since("0.10"):
        trainer.tune(module)
    trainer.fit(module)
    return {"first": module.trained[:1], "steps": len(module.trained), "weight": module.weight.detach()}


@scene("0.7.5 0.7.6 0.8.1 0.9.0 1.0.4 1.0.8 1.1.3 1.2.5 1.3.1 1.4.8 1.4.9 1.7.2 1.7.7 1.9.5")
def fit_after_a_sweep(stage):
    module = bowl(stage, batches=60)
    with console("LR finder") as lines:
        fitted = tune_and_fit(stage, stage.trainer(2, auto_lr_find=True), module)
    return [lines, module.lr, fitted]


@scene("1.3.8 1.5.10")
def sweep_after_scaling(stage):
    module, trainer = bowl(stage, batches=200), stage.trainer(3)
    trainer.tuner.scale_batch_size(module, init_val=1, max_trials=1)
    finder = trainer.tuner.lr_find(module)
    return [finder.results["loss"][:2], len(finder.results["lr"]), trainer.current_epoch, trainer.global_step]


@scene("0.7.6 1.9.5")
def line_with_the_rate_found(stage):
    module = bowl(stage, batches=60)
    with console("Learning rate set to ") as lines:
        tune_and_fit(stage, stage.trainer(2, auto_lr_find=True), module)
    return [float(line.split()[4]) for line in lines]


@scene(
    "0.7.6 0.9.0 1.0.4 1.1.3 1.5.10 1.7.4 1.9.5",
    power={"mode": "power", "most": 11},
    binsearch={"mode": "binsearch", "most": 11},
)
def fit_after_scaling(stage, mode, most):
    module = bowl(stage, most, batches=40)
    with console("Batch size", "batch size finder") as lines:
        fitted = tune_and_fit(stage, stage.trainer(2, auto_scale_batch_size=mode), module)
    return [lines, module.batch_size, fitted]


@scene("0.10.0 1.3.8 1.6.5 1.9.5")
def fit_after_scaling_to_the_whole_set(stage):
    return fit_after_scaling(stage, "power", None)


def with_test(stage, most):
    """Its test takes batches of up to 20 rows, and logs their mean size."""

    def test_step(self, batch, batch_idx):
        if len(batch) > 20:
            raise RuntimeError("CUDA out of memory.")
        self.log("rows", float(len(batch)))

    return bowl(stage, most, batches=40, test_step=test_step, test_dataloader=lambda self: self.train_dataloader())


@scene("1.8.6 1.9.5")
def scaling_for_a_test(stage):
    module = with_test(stage, 5)
    return [stage.trainer(1).tuner.scale_batch_size(module, method="test"), module.batch_size]
