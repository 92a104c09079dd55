"""Migrated steps and epoch ends get the same outputs, and log the same values, as they did on their release."""

import pytest
from migrate.training_alike import TRAINS, fit, module, trains_alike

pytestmark = pytest.mark.slow

VALIDATES = 'def validation_step(self, batch, batch_idx):\n    return {"l": self.loss(batch)}'
NOTES = "def {}_epoch_end(self, outputs):\n    note(type(self).__name__, outputs)"
TWO_OPTIMIZERS = """
def configure_optimizers(self):
    return [torch.optim.SGD([self.a], lr=0.05), torch.optim.SGD([self.b], lr=0.1)]
"""
TAKING_TURNS = """
def configure_optimizers(self):
    first, second = torch.optim.SGD([self.a], lr=0.05), torch.optim.SGD([self.b], lr=0.1)
    return {"optimizer": first, "frequency": 2}, {"optimizer": second, "frequency": 1}
"""


@pytest.mark.parametrize("release", ["0.8.5", "1.6.5"])
def test_heirs_that_override_steps_and_epoch_ends(release):
    heir = """
    def validation_step(self, batch, batch_idx):
        return {**super().validation_step(batch, batch_idx), "n": batch_idx}

    def validation_epoch_end(self, outputs):
        super().validation_epoch_end(outputs[:1])
        note("heir", outputs)

    def training_step(self, batch, batch_idx):
        return {"loss": super().training_step(batch, batch_idx)["loss"] * 2, "n": batch_idx}
    """
    base = "def validation_epoch_end(self, outputs):\n    super().validation_epoch_end(outputs)\n    note(outputs)"
    trains_alike(
        release,
        module(TRAINS, VALIDATES, base, NOTES.format("training")),
        module(heir, name="Heir", bases="Model"),
        fit("Model", "Heir"),
    )


def test_a_mixin_has_the_epoch_end_and_an_heir_has_hooks_of_its_own():
    hooks = """
    def on_validation_epoch_start(self):
        note("start")

    def on_validation_batch_end(self, out, batch, batch_idx, dataloader_idx):
        note("batch", out)

    def on_validation_epoch_end(self):
        note("end")
    """
    trains_alike(
        "1.4.9",
        module(NOTES.format("validation"), name="Mixin", bases=""),
        module(TRAINS, VALIDATES, bases="Mixin, Base"),
        module(hooks, name="Heir", bases="Model"),
        fit("Model", "Heir"),
    )


@pytest.mark.parametrize("release", ["0.7.6", "1.2.4"])
def test_a_test_that_borrows_validation_and_renames_its_keys(release):
    methods = """
    def validation_epoch_end(self, outputs):
        return {"val_loss": mean(outputs, "l"), "log": {"val_loss": mean(outputs, "l")}}

    def test_step(self, batch, batch_idx):
        return self.validation_step(batch, batch_idx)

    def test_epoch_end(self, outputs):
        result = self.validation_epoch_end(outputs)
        result["log"]["test_loss"] = result["log"].pop("val_loss")
        result["test_loss"] = result.pop("val_loss")
        return result
    """
    after = trains_alike(release, module(TRAINS, VALIDATES, methods), fit(tests=True), notes=False)
    assert "log_epoch_output(self, result)" in after


def test_a_test_without_an_epoch_end_had_that_of_validation():
    methods = "test_step = validation_step\n\ndef validation_end(self, outputs):\n    note(outputs)\n    return {}"
    trains_alike("0.7.1", module(TRAINS, VALIDATES, methods), fit(tests=True))


@pytest.mark.parametrize("release", ["0.7.6", "1.0.8"])
def test_dicts_that_another_function_builds(release):
    builder = """
    def report(prefix, loss, logs):
        output = {"loss": loss, f"{prefix}_loss": loss, "progress_bar": {"shown": loss}}
        if logs:
            output["log"] = {f"{prefix}/loss": loss, "shown": loss}
        return output
    """
    methods = """
    def training_step(self, batch, batch_idx):
        return report("train", self.loss(batch), True)

    def validation_epoch_end(self, outputs):
        return report("val", mean(outputs, "l"), self.current_epoch)

    def training_epoch_end(self, outputs):
        note([output.get("log", output)["shown"] for output in outputs], mean(outputs, "loss"))
    """
    trains_alike(release, builder, module(VALIDATES, methods), fit())


@pytest.mark.parametrize("release", ["0.8.5", "1.5.10"])
def test_several_loaders_with_an_index_of_another_name(release):
    methods = """
    def val_dataloader(self):
        return [data(), data(4)]

    def validation_step(self, batch, batch_idx, loader):
        if batch_idx:
            return self.loss(batch) + loader
    """
    trains_alike(release, module(TRAINS, methods, NOTES.format("validation")), fit())


@pytest.mark.parametrize(
    ("release", "skips"),
    [("0.7.6", ""), ("0.9.0", ""), ("1.2.10", "1"), ("1.4.9", "1"), ("1.5.10", "1"), ("1.9.5", "1")],
)
def test_the_outputs_of_two_optimizers_keep_their_nesting(release, skips):
    step = f"""
    def training_step(self, batch, batch_idx, optimizer_idx):
        loss = self.loss(batch)
        {"if optimizer_idx == 0 and batch_idx == 1: return None" * bool(skips)}
        return {{"loss": loss, "turn": optimizer_idx}}
    """
    trains_alike(release, module(step, TWO_OPTIMIZERS, NOTES.format("training")), fit())


@pytest.mark.parametrize("release", ["1.2.10", "1.5.10"])
def test_outputs_keep_their_scale_under_accumulation(release):
    step = "def training_step(self, batch, batch_idx):\n    return [self.loss(batch)][0]"
    trains_alike(release, module(step, NOTES.format("training")), fit(options="accumulate_grad_batches=3"))


@pytest.mark.parametrize("release", ["1.0.8", "1.5.10"])
def test_a_step_end_of_a_base_follows_the_steps_of_its_heirs(release):
    base = """
    def validation_step_end(self, output):
        return {"l": output["l"] * 2}

    def training_step_end(self, output):
        return {"loss": output["loss"].sqrt()}
    """
    shared = "def test_step(self, batch, batch_idx):\n    return self.validation_step(batch, batch_idx)"
    trains_alike(
        release,
        module(TRAINS, name="Plain"),
        module(base, NOTES.format("validation"), NOTES.format("test"), name="Finishing", bases="Plain"),
        module(VALIDATES, shared, bases="Finishing"),
        fit("Plain"),
        fit(tests=True),
    )


@pytest.mark.parametrize("release", ["0.9.0", "1.1.8"])
def test_without_an_epoch_end_callbacks_go_by_the_last_batch(release):
    logs = 'self.log("val_loss", loss)' * (release != "0.9.0")
    steps = f"""
    def validation_step(self, batch, batch_idx):
        loss = self.loss(batch)
        {logs}
        return {{"val_loss": loss}}

    def test_step(self, batch, batch_idx):
        return {{"test_loss": self.loss(batch)}}

    def on_train_end(self):
        note(self.trainer.callback_metrics["val_loss"])
    """
    trains_alike(release, module(TRAINS, steps), fit(tests=release != "0.9.0"))


def test_a_resumed_fit_ends_each_epoch_once():
    hooks = """
    def training_epoch_end(self, outputs):
        note(self.current_epoch, len(outputs))

    def validation_step(self, batch, batch_idx):
        self.log("val_loss", self.loss(batch))
    """
    script = """
    import glob, os
    folder = os.path.basename(__file__) + ".runs"
    pl.Trainer(max_epochs=2, check_val_every_n_epoch=2, default_root_dir=folder).fit(Model())
    saved = glob.glob(folder + "/**/*.ckpt", recursive=True)[0]
    pl.Trainer(max_epochs=4, check_val_every_n_epoch=2, resume_from_checkpoint=saved).fit(Model())
    """
    trains_alike("1.6.5", module(TRAINS, hooks), script)


@pytest.mark.parametrize("release", ["0.9.0", "1.7.7"])
def test_callbacks_still_follow_the_epoch_ends_that_they_read(release):
    says = 'return {{"log": {{"{0}": self.mean}}}}' if release == "0.9.0" else 'self.log("{0}", self.mean)'
    ends = [
        f'def {stage}_epoch_end(self, outputs):\n    self.mean = mean(outputs, "{key}")\n    {says.format(stage)}'
        for stage, key in (("training", "loss"), ("validation", "l"))
    ]
    watcher = """
    def on_train_epoch_end(self, trainer, pl_module):
        note(trainer.callback_metrics["training"])

    def on_validation_epoch_end(self, trainer, pl_module):
        note(pl_module.mean)
    """
    trains_alike(
        release,
        module(TRAINS, VALIDATES, *ends),
        module(watcher, name="Watcher", bases="pl.Callback"),
        fit(options="callbacks=[Watcher()]"),
    )


@pytest.mark.parametrize("release", ["1.2.10", "1.3.8"])
def test_an_epoch_still_ends_before_the_validation_that_depends_on_it(release):
    hooks = """
    def training_epoch_end(self, outputs):
        self.log("mean", mean(outputs, "loss"))
        self.a.data.mul_(0.5)

    def validation_step(self, batch, batch_idx):
        self.log("val_loss", self.loss(batch))
    """
    shrinker = "def on_train_epoch_end(self, trainer, pl_module, outputs):\n    pl_module.a.data.add_(0.1)"
    callbacks = "callbacks=[Shifter()]" * (release == "1.2.10")
    parts = [module(shrinker, name="Shifter", bases="pl.Callback")] * bool(callbacks)
    trains_alike(release, module(TRAINS, hooks), *parts, fit(options=callbacks), notes=False)


def test_removed_hooks_of_bases_and_heirs_keep_their_order():
    base = 'def on_epoch_start(self):\n    super().on_epoch_start()\n    note("base")'
    heir = """
    def on_epoch_start(self):
        super().on_epoch_start()
        note("heir")

    def on_train_epoch_start(self):
        note("training")
    """
    trains_alike("1.4.9", module(TRAINS, VALIDATES, base), module(heir, name="Heir", bases="Model"), fit("Heir"))


def test_an_epoch_end_under_the_older_name_overrules_the_newer_that_calls_it():
    methods = """
    def validation_end(self, outputs):
        note(outputs)
        return {"val_loss": mean(outputs, "l"), "log": {"step": self.current_epoch, "a": mean(outputs, "l")}}

    def validation_epoch_end(self, outputs):
        return self.validation_end(outputs)

    def on_sanity_check_start(self):
        note("sanity check")

    test_step, test_epoch_end = validation_step, validation_end
    """
    trains_alike("0.8.5", module(TRAINS, VALIDATES, methods), fit(tests=True))


@pytest.mark.parametrize(
    ("release", "optimizers", "options"),
    [
        ("1.6.5", TWO_OPTIMIZERS, "accumulate_grad_batches=3"),
        ("1.3.8", TAKING_TURNS, ""),
    ],
    ids=["accumulation", "frequencies"],
)
def test_the_outputs_of_optimizers_that_accumulate_or_take_turns(release, optimizers, options):
    step = "def training_step(self, batch, batch_idx, optimizer_idx):\n    return self.loss(batch)"
    trains_alike(release, module(step, optimizers, NOTES.format("training")), fit(options=options))


def test_the_outputs_of_a_sequences_splits_stay_together():
    methods = """
    def train_dataloader(self):
        return DataLoader([(torch.arange(4.0).view(4, 1) + row,) for row in range(4)], batch_size=2)

    def training_step(self, batch, batch_idx, hiddens):
        return {"loss": self.loss(batch[0]) / 9, "hiddens": None}

    def training_epoch_end(self, outputs):
        note([[split["loss"] for split in batch] for batch in outputs])
    """
    trains_alike("1.2.10", module(methods), fit(options="truncated_bptt_steps=2"))
