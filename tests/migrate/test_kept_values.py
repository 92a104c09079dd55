"""Values that an old release took and Lightning 2 refuses, or gives at another moment, stay as they were."""

import pytest
from migrate.observing import observe
from migrate.rewriting import leaves_todo, migrate, program, rewrites
from migrate.training_alike import TRAINS, fit, module, trains_alike

WATCHES = 'def on_train_end(self):\n    note(self.trainer.callback_metrics["{}"])'
SAVES_LAST = 'def validation_step(self, batch, batch_idx):\n    return {"val_loss": self.loss(batch), "rows": batch}'


@pytest.mark.slow
@pytest.mark.parametrize("release", ["1.2.10", "1.5.10"])
def test_a_logged_tensor_with_several_elements_keeps_its_mean(release):
    steps = """
    def scores(self, batch):
        errors = torch.nn.functional.mse_loss(self.a * batch, batch * 2, reduction="none")
        return errors.flatten(), errors

    def val_dataloader(self):
        return data(6)

    def validation_step(self, batch, batch_idx):
        _, errors = self.scores(batch)
        self.log("val_loss", errors * 2)
        self.log("worst", errors, reduce_fx=torch.max)
        values = {"hits": (batch > 0.3).float(), "count": 2.0}
        self.log_dict(values)
    """
    trains_alike(release, module(TRAINS, steps, WATCHES.format("worst")), fit())


def test_a_tensor_that_is_reduced_before_it_is_logged_stays_as_it_is():
    step = """
    def validation_step(self, batch, batch_idx):
        loss = torch.nn.functional.mse_loss(*batch, reduction="none")
        loss = (loss * self.mask).mean()
        self.log("val_loss", loss)
    """
    rewrites(program(step), without=[".float()"], release="1.2.10")


@pytest.mark.slow
def test_a_run_shows_a_tensor_with_several_elements_that_the_text_does_not():
    methods = """
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(1))

    def loss(self, batch):
        return (self.weight * batch).sum()

    def validation_step(self, batch, batch_idx):
        loss = batch * self.weight
        self.log("val_loss", loss)
        self.log_dict({"rows": batch})
        self.log("sum", self.loss(batch))
    """
    script = "rows = torch.utils.data.DataLoader(torch.ones(4), 2)\npl.Trainer(max_epochs=1).fit(Model(), rows, rows)"
    text = program(methods, script)
    _, after = migrate(text, "1.2.10", run=observe(text, "1.2.10"))
    assert '"val_loss", loss.float().mean()' in after
    assert after.count(".float().mean()") == 2


@pytest.mark.slow
def test_a_returned_collection_still_reaches_the_code_that_reads_it():
    end = """
    def collect(self, outputs):
        saved = {"rows": torch.cat([each["rows"] for each in outputs])}
        return {"val_loss": mean(outputs, "val_loss")}, saved

    def validation_epoch_end(self, outputs):
        log, saved = self.collect(outputs)
        return {"log": log, "saved": saved}
    """
    trains_alike("0.8.5", module(TRAINS, SAVES_LAST, end, WATCHES.format("saved")), fit())


@pytest.mark.slow
def test_the_first_releases_keep_the_curve_of_their_running_loss():
    script = "pl.Trainer(max_nb_epochs=2, add_log_row_interval=1).fit(Model())"
    trains_alike("0.5.0", module(TRAINS), script, notes=False)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("release", "own"),
    [
        ("0.7.6", "def log(self, text):\n    note(text)\n\ndef on_train_start(self):\n    self.log('started')"),
        ("1.1.8", "def __init__(self):\n    super().__init__()\n    self.log_dict = {}\n    note(self.log_dict)"),
    ],
    ids=["method", "attribute"],
)
def test_a_modules_own_log_makes_way_for_lightnings(release, own):
    step = """
    def training_step(self, batch, batch_idx):
        loss = self.loss(batch).exp().log()
        return {"loss": loss, "log": {"once": loss, "twice": loss * 2}}
    """
    assert "self.own_log" in trains_alike(release, module(own, step), fit())


@pytest.mark.slow
def test_an_old_hook_that_its_successor_calls_still_runs_twice():
    hooks = (
        "def on_epoch_end(self):\n    note(1)\n\ndef on_train_epoch_end(self):\n    note(2)\n    self.on_epoch_end()"
    )
    trains_alike("0.9.0", module(TRAINS, hooks), fit())


def test_an_old_hook_that_calls_its_successor_gets_a_todo():
    hooks = "def on_epoch_end(self):\n    self.on_train_epoch_end()\n\ndef on_train_epoch_end(self):\n    work()"
    leaves_todo(program(hooks), "LC204", "calls `on_train_epoch_end` itself")


@pytest.mark.slow
def test_a_module_goes_on_calling_the_hook_of_a_callback_that_it_holds():
    callback = """
    def on_train_batch_end(self, trainer, pl_module, outputs, batch, batch_idx, dataloader_idx):
        note(batch, batch_idx)
    """
    methods = """
    def __init__(self):
        super().__init__()
        self.update = Update()

    def on_train_batch_end(self, outputs, batch, batch_idx, dataloader_idx):
        self.update.on_train_batch_end(self.trainer, self, outputs, batch, batch_idx, dataloader_idx)
    """
    trains_alike("1.1.8", module(callback, name="Update", bases="pl.Callback"), module(TRAINS, methods), fit())


@pytest.mark.slow
def test_a_batch_hook_reads_the_rates_of_the_step_just_made():
    methods = """
    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters(), lr=0.05)
        self.scheduler = torch.optim.lr_scheduler.StepLR(optimizer, 2, 0.5)
        return [optimizer], [{"scheduler": self.scheduler, "interval": read("step")}]

    def on_batch_end(self):
        note(self.scheduler.get_lr(), self.scheduler.get_last_lr())
    """
    trains_alike("0.9.0", "read = str", module(TRAINS, methods), fit())


@pytest.mark.slow
@pytest.mark.parametrize("release", ["0.7.6", "1.5.10"])
def test_an_epoch_end_collects_the_outputs_of_steps_that_are_out_of_sight(release):
    ends = """
    def training_epoch_end(self, outputs):
        note(mean(outputs, "loss"))
        return {}

    def validation_epoch_end(self, outputs):
        note(mean(outputs, "val_loss"))
        return {}
    """.replace("{}", "{}" if release == "0.7.6" else "None")
    hidden = f"exec({module(TRAINS, SAVES_LAST, bases='Ends')!r})"
    trains_alike(release, module(ends, name="Ends"), hidden, fit())


def test_a_plateau_scheduler_that_its_release_refused_too_names_the_way_out():
    hook = "def configure_optimizers(self):\n    return [self.adam], [ReduceLROnPlateau(self.adam)]"
    leaves_todo(program(hook), "LC209", "0.9 or earlier", "1.1.1")


@pytest.mark.parametrize("base", ["torchmetrics.Metric", "pl.metrics.Metric"])
def test_an_old_metric_keeps_the_shape_of_a_single_value(base):
    script = f"""
    import copy, torchmetrics

    class Total({base}):
        def __init__(self):
            super().__init__()
            self.add_state("total", torch.zeros(1), "sum")

        def update(self, rows):
            self.total += rows.sum()

        def compute(self):
            return self.total

    metric = copy.deepcopy(Total())
    result = [each.tolist() for each in (metric(torch.ones(2)), metric(torch.ones(3)), metric.compute())]
    """
    exec(rewrites(program(script=script), release="1.3.8"), names := {})
    assert names["result"] == [[2.0], [3.0], [5.0]]


@pytest.mark.parametrize(("release", "weights"), [("0.9.0", [2.7, 3.6]), ("1.2.10", [2.4, 3.2])])
def test_the_lars_wrapper_scales_gradients_only_where_they_were_ready(release, weights):
    """The norms are 5 and 10, so the trust is 1 * 5 / (10 + 2 * 5), for a gradient of 4 times the weight."""
    script = """
    from pl_bolts.models.self_supervised.evaluator import Flatten
    from pl_bolts.optimizers.lars_scheduling import LARSWrapper
    weight = torch.nn.Parameter(torch.tensor([3.0, 4.0]))
    optimizer = LARSWrapper(torch.optim.SGD([weight], 0.1, weight_decay=2), eta=1, clip=False)
    optimizer.load_state_dict(optimizer.state_dict())
    wrapped = pl.core.optimizer.LightningOptimizer(optimizer)
    optimizer.step(lambda: Flatten()(weight).square().sum().backward())
    """
    exec(rewrites(program(script=script), release=release), names := {})
    assert names["weight"].tolist() == pytest.approx(weights)
    assert names["wrapped"].param_groups[0]["weight_decay"] == 2


@pytest.mark.slow
def test_a_script_reads_the_counters_of_the_file_that_it_has_tested():
    steps = """
    def validation_step(self, batch, batch_idx):
        self.log("val_loss", -self.loss(batch))

    def test_step(self, batch, batch_idx):
        self.log("test_loss", self.loss(batch))
    """
    options = "callbacks=[pl.callbacks.ModelCheckpoint(monitor='val_loss')]"
    script = fit(options=options) + '\ntrainer.test(ckpt_path="best")\nnote(trainer.global_step, trainer.current_epoch)'
    trains_alike("1.5.10", module(TRAINS, steps), script)


@pytest.mark.slow
@pytest.mark.parametrize("rest", ["", ", **self.more(loss)"], ids=["written out", "at run time"])
def test_values_of_any_kind_from_steps_and_epoch_ends_reach_callback_metrics(rest):
    methods = f"""
    def more(self, loss):
        return getattr(self, "extra", {{}})

    def training_step(self, batch, batch_idx):
        loss = self.loss(batch)
        scores, size = batch * self.a, loss * 2
        return {{"loss": loss, "scores": scores, "size": size, "log": {{"once": loss}}{rest}}}

    def validation_epoch_end(self, outputs):
        rows, loss = outputs[0]["rows"], mean(outputs, "val_loss")
        return {{"val_loss": loss, "first": rows{rest}}}

    def on_train_end(self):
        shown = self.trainer.callback_metrics
        note(shown["scores"].detach(), shown["size"].detach(), shown["first"])
    """
    trains_alike("0.8.5", module(SAVES_LAST, methods), fit())
