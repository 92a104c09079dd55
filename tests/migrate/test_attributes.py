"""Removed attributes of the Trainer, the module and the data module."""

from operator import attrgetter

import pytest
from migrate.rewriting import leaves_todo, program, rewrites
from migrate.running_both import assert_same, toy

from compat.tools.constructs.trainer_parts import KEPT


def reading(expression, arguments=""):
    return program(f"def report(self):\n    print({expression})", f"pl.Trainer({arguments}).fit(Model())")


@pytest.mark.parametrize(
    ("old", "arguments", "new"),
    [
        ("len(self.trainer.gpus)", "gpus=gpus", "len(self.trainer.device_ids)"),
        ("max(1, self.trainer.gpus)", "gpus=gpus", "max(1, self.trainer.num_devices if"),
        ("self.trainer.gpus", "gpus=[0]", "print(self.trainer.device_ids if"),
        ("self.trainer.truncated_bptt_steps", "", "print(None)"),
        ("self.precision == 16", "", 'self.trainer.precision == "16-mixed"'),
        ("self.trainer.fit_loop.epoch_loop.batch_loop.manual_loop", "", "epoch_loop.manual_optimization)"),
        ("self.trainer is None", "", "self._trainer is None"),
        ("self.trainer.logger_connector.callback_metrics", "", "print(self.trainer.callback_metrics)"),
        ("self.trainer.accelerator.barrier()", "", "self.trainer.strategy.barrier()"),
        (
            "config.trainer.gpus, config.trainer.max_steps or 1",
            "",
            "config.trainer.gpus, config.trainer.max_steps or 1",
        ),
    ],
)
def test_an_attribute_becomes_what_has_the_same_value(old, arguments, new):
    rewrites(reading(old, arguments), new, release="1.2.10")


@pytest.mark.parametrize(
    ("old", "arguments", "about"),
    [
        ("self.trainer.gpus", "gpus=gpus", "count or a list"),
        ("self.trainer._stop_training", "", "`trainer._stop_training`"),
        ("self.trainer.accelerator.training_type_plugin", "", "`trainer.accelerator.training_type_plugin`"),
        ("self.trainer.fit_loop.epoch_loop.batch_loop.running_loss", "", "epoch_loop.batch_loop`"),
        ("self.trainer.running_loss.mean()", "accumulate_grad_batches=2", "accumulation"),
    ],
)
def test_an_attribute_without_a_sure_successor_gets_a_todo(old, arguments, about):
    leaves_todo(reading(old, arguments), "LC305", about, "1.2.10")


def test_the_trainers_parts_have_what_is_left_alone():
    import lightning.pytorch as pl

    trainer = pl.Trainer(accelerator="cpu", strategy="ddp", logger=False)
    for path, names in KEPT.items():
        assert set(names) - set(dir(attrgetter(path)(trainer) if path else trainer)) == set()


def test_a_data_module_declares_what_it_reads():
    data = """
    class Data(pl.LightningDataModule):
        def __init__(self, flip):
            super().__init__(train_transforms=flip)

        def setup(self, stage=None):
            print(self.val_transforms, self.size(0))

    print(Data(1).has_setup_fit)
    """
    wanted = "super().__init__() self.train_transforms = flip", "val_transforms = None", "dims = ()", "def size("
    rewrites(program(script=data), *wanted, 'self.has_setup_fit |= stage in (None, "fit")')


@pytest.mark.slow
def test_the_attributes_have_their_old_values(forks, tmp_path):
    methods = """
    @property
    def steps(self):
        if self.trainer.max_steps:
            return self.trainer.max_steps
        devices = max(1, self.trainer.num_gpus, self.trainer.num_processes)
        if self.trainer.tpu_cores:
            devices = max(devices, self.trainer.tpu_cores)
        return len(self.train_dataloader()) // devices * self.trainer.max_epochs

    def get_progress_bar_dict(self):
        entries = super().get_progress_bar_dict()
        del entries["loss"]
        return dict(entries, steps=self.steps)

    def on_train_end(self):
        trainer = self.trainer
        note(self.steps, len(trainer.val_dataloaders[0]), trainer.precision, trainer.on_gpu, trainer.disable_validation)
        note([each["interval"] for each in trainer.lr_schedulers], float(trainer.train_loop.running_loss.mean()))
    """
    script = "model.summarize()\nTRAINER(max_epochs=2).fit(model, loader(3))"
    assert_same(forks, tmp_path, "1.2.10", toy("1.2.10", script, methods=methods, schedulers="StepLR(optimizer, 1)"))


@pytest.mark.slow
def test_a_loader_that_is_asked_for_as_an_epoch_starts_serves_when_it_did(forks, tmp_path):
    script = """
    class Curriculum(pl.Callback):
        def on_train_epoch_start(self, trainer, pl_module):
            trainer.logger_connector.log_metrics({"rows": 4.0})
            if trainer.current_epoch == 1:
                trainer.reset_train_dataloader(pl_module)

    TRAINER(max_epochs=4, callbacks=[Curriculum()]).fit(model)
    """
    growing = "torch.utils.data.DataLoader(torch.ones(4) * (1 + self.current_epoch))"
    assert_same(forks, tmp_path, "1.5.10", toy("1.5.10", script).replace("loader(4)", growing))


def test_the_logger_connectors_methods_get_their_successors():
    old = "self.trainer.logger_connector.log_metrics(a, {}), self.trainer.logger_connector.add_progress_bar_metrics(a)"
    wanted = "self.trainer._logger_connector.log_metrics(a), self.trainer.progress_bar_metrics.update(a)"
    rewrites(reading(old), wanted, release="1.1.8")


@pytest.mark.parametrize("parameters", ["self", "self, stage"])
def test_a_scripts_own_call_of_setup_still_needs_no_stage(parameters):
    data = f"class Data(pl.LightningDataModule):\n    def setup({parameters}):\n        self.parts = random_split(a, b)"
    text = program(script=f"{data}\n\ndata = Data()\ndata.setup()\npl.Trainer().fit(Model(), data)")
    rewrites(text, "def setup(self, stage=None):", "None in self.stages_set_up", release="1.5.10")
