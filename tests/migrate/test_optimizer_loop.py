"""Migrated optimization on stock Lightning 2, against the old code under this package."""

import textwrap

import pytest
from migrate.optimizing_scripts import HEAD, Script, difference, outcome
from migrate.rewriting import migrate
from migrate.training_alike import fit, module, trains_alike

GAN = """
def training_step(self, batch, batch_idx, optimizer_idx):
    return {"loss": self(batch) * (1 + 0.1 * self.global_step)}

def configure_optimizers(self):
    optimizers = [SGD([self.first, self.third], lr=0.1, momentum=0.5), SGD([self.second], lr=0.1)]
    return optimizers, [lr_scheduler.StepLR(each, 1, 0.5) for each in optimizers]
"""
ONE = """
def training_step(self, batch, batch_idx):
    return {"loss": self(batch)}

def configure_optimizers(self):
    return SGD(self.parameters(), lr=0.1)
"""
VALIDATES = """
def val_dataloader(self):
    return rows(1)

def validation_step(self, batch, batch_idx):
    self.log("val_loss", self(batch))
"""


def script(methods, lines):
    return f"{HEAD.format(init='')}{textwrap.indent(methods, '    ')}\n\nmodel = Model()\n{textwrap.dedent(lines)}\n"


@pytest.mark.parametrize("seed", range(24))
def test_a_random_way_of_optimizing_trains_the_same(seed):
    old = Script(seed)
    assert difference(old.text, old.release) == "", old.text


@pytest.mark.parametrize("release", ["1.0.8", "1.3.8", "1.5.10", "1.7.7"])
def test_mixed_precision_clips_gradients_that_are_not_scaled(release):
    text = script(GAN, "pl.Trainer(max_epochs=2, gradient_clip_val=0.1).fit(model)")
    plugin = 'pl.plugins.MixedPrecision("16-mixed", "cpu", torch.amp.GradScaler("cpu"))'
    scaled = migrate(text, release)[1].replace("max_epochs=2,", f"max_epochs=2, plugins=[{plugin}],")
    assert plugin in scaled
    assert outcome(scaled.replace("float64", "float32"))[0] == pytest.approx(outcome(text, release)[0], abs=1e-4)


@pytest.mark.parametrize("release", ["1.2.10", "1.3.8", "1.5.10", "1.7.7"])
@pytest.mark.parametrize("clipping", ["0", "0.3"])
def test_a_resumed_fit_goes_on_as_it_did(release, clipping):
    lines = """
        saver = pl.callbacks.ModelCheckpoint("saved", save_top_k=-1)
        pl.Trainer(max_epochs=2, gradient_clip_val=0.3, callbacks=[saver]).fit(model)
        model = Model()
        pl.Trainer(max_epochs=4, gradient_clip_val=0.3, resume_from_checkpoint=saver.best_model_path).fit(model)
    """
    methods = f"{GAN}{VALIDATES}    SEEN.extend([self.global_step] * (self.current_epoch > 2))\n"
    assert difference(script(methods, lines.replace("0.3", clipping)), release) == ""


@pytest.mark.parametrize("release", ["1.3.8", "1.4.9"])
def test_a_resumed_plateau_has_seen_the_epochs_that_it_had(release):
    plateau = 'dict(scheduler=lr_scheduler.ReduceLROnPlateau(each, patience=0, threshold=0.9), monitor="val_loss")'
    lines = """
        saver = pl.callbacks.ModelCheckpoint("saved", save_top_k=-1)
        pl.Trainer(max_epochs=2, callbacks=[saver]).fit(model)
        model = Model()
        pl.Trainer(max_epochs=4, resume_from_checkpoint=saver.best_model_path).fit(model)
    """
    methods = GAN.replace("lr_scheduler.StepLR(each, 1, 0.5)", plateau) + VALIDATES
    assert difference(script(methods, lines), release) == ""


def test_a_trainer_keeps_its_settings_and_callbacks_for_the_next_module():
    lines = """
        trainer = pl.Trainer(max_epochs=1, gradient_clip_val=0.3, accumulate_grad_batches=2)
        before = len(trainer.callbacks)
        trainer.fit(model)
        SEEN.append((trainer.gradient_clip_val, trainer.accumulate_grad_batches, len(trainer.callbacks) - before))
    """
    assert difference(script(GAN, lines), "1.7.7") == ""


@pytest.mark.parametrize("release", ["1.4.9", "1.5.10", "1.7.7", "1.9.5"])
def test_a_test_of_the_best_checkpoint_sees_the_counters_that_it_saw(release):
    step = "\ndef test_step(self, batch, batch_idx):\n    SEEN.append((self.current_epoch, self.global_step))\n"
    lines = """
        trainer = pl.Trainer(max_epochs=3, callbacks=[pl.callbacks.ModelCheckpoint(monitor="val_loss", mode="max")])
        trainer.fit(model)
        trainer.test(dataloaders=rows(1), ckpt_path="best")
    """
    assert difference(script(ONE + VALIDATES + step, lines), release) == ""


@pytest.mark.parametrize("release", ["0.9.0", "1.3.8", "1.5.10"])
def test_a_schedule_that_reads_the_step_gives_the_same_rates(release):
    schedule = (
        '{"scheduler": lr_scheduler.LambdaLR(sgd, lambda _: 1 / (1 + self.trainer.global_step)), "interval": "step"}'
    )
    methods = ONE.replace(
        "return SGD(self.parameters(), lr=0.1)", f"sgd = SGD(self.parameters(), lr=0.1)\n    return [sgd], [{schedule}]"
    )
    assert difference(script(methods, "pl.Trainer(max_epochs=2).fit(model)"), release) == ""


def test_an_estimate_of_steps_is_the_old_one():
    hook = "\ndef on_train_start(self):\n    SEEN.append(self.trainer.estimated_stepping_batches)\n"
    lines = "pl.Trainer(max_steps=7, accumulate_grad_batches=2).fit(model)"
    assert difference(script(ONE + hook, lines), "1.6.5") == ""


def test_a_plateau_from_a_function_is_given_its_monitor():
    methods = ONE.replace(
        "return SGD(self.parameters(), lr=0.1)", "sgd = SGD(self.parameters(), lr=0.1)\n    return [sgd], [made(sgd)]"
    )
    validates = """
def val_dataloader(self):
    return rows(1)

def validation_step(self, batch, batch_idx):
    return {"val_loss": self(batch)}

def validation_epoch_end(self, outputs):
    return {"val_loss": outputs[0]["val_loss"]}
"""
    lines = """
        def made(sgd):
            return lr_scheduler.ReduceLROnPlateau(sgd, patience=0, threshold=0.9)

        pl.Trainer(max_epochs=4).fit(model)
    """
    assert difference(script(methods + validates, lines), "0.7.6") == ""


def test_a_length_that_only_the_run_knows_truncates_as_it_did():
    step = """
def training_step(self, batch, batch_idx, hiddens):
    SEEN.append((batch[0].shape[1], self.trainer.split_idx, hiddens is None))
    return {"loss": self(batch), "hiddens": self.third * 1}

def configure_optimizers(self):
    return SGD(self.parameters(), lr=0.1)
"""
    lines = "trainer = pl.Trainer(max_epochs=1, truncated_bptt_steps=len('abc'))\ntrainer.fit(model)"
    assert difference(script(step, lines), "1.2.10") == ""


def test_the_trainers_flag_for_manual_optimization_moves_to_the_module():
    step = """
def training_step(self, batch, batch_idx):
    optimizer = self.optimizers()
    self.manual_backward(self(batch), optimizer)
    optimizer.step()

def configure_optimizers(self):
    return SGD(self.parameters(), lr=0.1)
"""
    lines = "pl.Trainer(max_epochs=1, automatic_optimization=False).fit(model)"
    assert difference(script(step, lines), "1.1.8") == ""


@pytest.mark.parametrize("release", ["1.1.3", "1.5.10", "1.6.5"])
def test_an_optimizer_that_takes_the_place_of_another_steps_if_it_did(release):
    hook = """
def on_train_epoch_start(self):
    self.trainer.optimizers[0] = SGD(self.parameters(), lr=0.01 * (1 + self.current_epoch))
"""
    assert difference(script(ONE + hook, "pl.Trainer(max_epochs=2).fit(model)"), release) == ""


@pytest.mark.parametrize("release", ["0.8.5", "0.9.0"])
def test_a_gradient_that_is_nan_spreads_only_where_it_did(release):
    hook = '\ndef on_after_backward(self):\n    self.third.grad.fill_(float("nan"))\n'
    lines = "pl.Trainer(max_steps=1, gradient_clip_val=0.1).fit(model)"
    assert difference(script(ONE + hook, lines), release) == ""


@pytest.mark.parametrize(
    ("parameters", "end"),
    [("", "super().step()"), (", closure=None", "super().step(closure)"), (", **options", "super().step(**options)")],
)
def test_an_optimizer_that_needs_its_gradients_at_once_still_has_them(parameters, end):
    lines = f"""
        class Halving(SGD):
            def step(self{parameters}):
                for each in self.param_groups[0]["params"]:
                    each.grad.div_(2)
                {end}

        pl.Trainer(max_epochs=1, gradient_clip_val=0.1).fit(model)
    """
    assert difference(script(ONE.replace("SGD", "Halving"), lines), "0.9.0") == ""


def test_a_scheduler_that_was_wrongly_declared_a_plateau_is_not_given_a_metric():
    entry = '{"scheduler": lr_scheduler.StepLR(sgd, 1, 0.5), "reduce_on_plateau": True, "monitor": "val_loss"}'
    methods = ONE.replace("return SGD(", "sgd = SGD(") + f"    return [sgd], [{entry}]\n"
    assert difference(script(methods + VALIDATES, "pl.Trainer(max_epochs=3).fit(model)"), "1.3.8") == ""


@pytest.mark.parametrize("release", ["1.1.5", "1.1.7", "1.1.8"])
def test_a_parameter_that_two_of_three_optimizers_share_trains_as_it_did(release):
    methods = """
def training_step(self, batch, batch_idx, optimizer_idx):
    return self(batch) * self.fourth.sum()

def configure_optimizers(self):
    own = [self.first, self.third], [self.second], [self.fourth, self.third]
    return [SGD(each, lr=0.1) for each in own]
"""
    lines = "model.fourth = torch.nn.Parameter(torch.ones(1))\npl.Trainer(max_epochs=1).fit(model)"
    assert difference(script(methods, lines), release) == ""


@pytest.mark.parametrize("release", ["1.3.8", "1.7.7"])
def test_a_subclass_that_steps_its_optimizers_itself_goes_on_doing_so(release):
    lines = """
        class Manual(Model):
            @property
            def automatic_optimization(self):
                return False

            def training_step(self, batch, batch_idx):
                for optimizer in self.optimizers():
                    optimizer.zero_grad()
                    self.manual_backward(self(batch))
                    optimizer.step()

        pl.Trainer(max_epochs=2).fit(model)
        trained, model = model, Manual()
        model.load_state_dict(trained.state_dict())
        pl.Trainer(max_steps=12).fit(model)
    """
    assert difference(script(GAN, lines), release) == ""


@pytest.mark.parametrize("release", ["1.0.8", "1.2.10", "1.4.9", "1.8.6"])
def test_the_traces_of_two_optimizers_that_accumulate_and_log_match(release):
    methods = """
        def training_step(self, batch, batch_idx, optimizer_idx):
            loss = self.loss(batch)
            self.log(["a", "b"][optimizer_idx], loss, on_step=False, on_epoch=True)
            return loss

        def training_epoch_end(self, outputs):
            note([[each["loss"] for each in inner] for inner in outputs])

        def validation_step(self, batch, batch_idx):
            self.log("val_loss", self.loss(batch) * self.global_step)

        def configure_optimizers(self):
            return [torch.optim.SGD([each], lr=0.05) for each in self.parameters()]
    """
    options = "accumulate_grad_batches=2, gradient_clip_val=0.5"
    assert "OptimizerLoop" in trains_alike(release, module(methods), fit(options=options))


@pytest.mark.parametrize(
    "flags", ["--max_steps 7", "--max_epochs 2 --accumulate_grad_batches 2 --gradient_clip_val 0.1"]
)
def test_flags_that_the_project_never_mentions_keep_their_meaning(flags, monkeypatch):
    lines = """
        import argparse
        import os

        parser = pl.Trainer.add_argparse_args(argparse.ArgumentParser())
        pl.Trainer.from_argparse_args(parser.parse_args(os.environ["FLAGS"].split())).fit(model)
    """
    monkeypatch.setenv("FLAGS", flags)
    assert difference(script(GAN, lines), "1.5.10") == ""


@pytest.mark.parametrize("release", ["0.8.5", "1.0.8", "1.5.10"])
def test_loaders_that_are_built_for_each_epoch_see_the_counters_that_they_saw(release):
    methods = (
        ONE
        + "\ndef build(self):\n    SEEN.append((self.current_epoch, self.trainer.global_step))\n    return rows(2)\n"
    )
    text = script(methods, "pl.Trainer(max_epochs=3, reload_dataloaders_every_epoch=True).fit(model)")
    text = text.replace("return rows(5)", "return self.build()")
    before, after = outcome(text, release)[1], outcome(migrate(text, release)[1])[1]
    assert before[-2:] == after[-2:]  # the releases differ in how often they asked ahead of the first epoch
