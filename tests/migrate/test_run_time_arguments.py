"""Trainers whose arguments only a run can tell: from dicts, flags, configurations and `LightningCLI`."""

import textwrap
from itertools import product

import pytest
import torch
from migrate.rewriting import VALIDATES, fitting, leaves_todo, program, rewrites
from migrate.running_both import assert_same, notes_of_both, toy

from compat.errors import MisconfigurationException
from compat.releases import find_release

BUILDER = "import pytorch_lightning as pl\n\n\ndef build(**options):\n    return pl.Trainer(**options)\n"
SHUFFLED = """
def train_dataloader(self):
    return torch.utils.data.DataLoader(torch.arange(1.0, 7), shuffle={})

def val_dataloader(self):
    return loader(4)

def test_dataloader(self):
    return loader(8)

def validation_step(self, batch, batch_idx):
    note("validated", batch.item())

def validation_epoch_end(self, outputs):
    return {{}}

def test_step(self, batch, batch_idx):
    note("tested", batch.item())
"""
CLI = """
from pytorch_lightning.{module} import LightningCLI

class Cli(LightningCLI):
    def add_arguments_to_parser(self, parser):
        parser.add_argument("--label", default="none")

    def before_fit(self):
        note(self.trainer.max_epochs, torch.initial_seed(), len(self.trainer.callbacks) > 1)

sys.argv[1:] = {start} + ["--config", os.path.join(os.path.dirname(__file__), "settings.yaml"), "--trainer.gpus=0"]
sys.argv += ["--trainer.default_root_dir", "out"]
model = Cli(Model, description="Trains.", trainer_defaults={{"num_sanity_val_steps": 0}}).model
note(saved())
"""
CLI_CONFIG = """
seed_everything: 7
trainer:
  max_epochs: 3
  accelerator: null
  max_steps: {}
  accumulate_grad_batches: 2
  replace_sampler_ddp: false
  callbacks:
    - class_path: pytorch_lightning.callbacks.LearningRateMonitor
      init_args: {{logging_interval: step}}
"""


def migrated(release, text=BUILDER):
    exec(rewrites(text, release=release), names := {})
    return names


@pytest.mark.parametrize(
    ("release", "script"),
    [
        ("0.7.6", 'TRAINER(**read({"max_nb_epochs": 2, "train_percent_check": 0.5, "lr": 3})).fit(model)'),
        (
            "0.9.0",
            """
            def fit(**options):
                TRAINER(**{"max_epochs": 6, "default_root_dir": "out", **options}).fit(model)
            fit(early_stop_callback=EarlyStopping(patience=1), gradient_clip_val=2.5, gpus=None)
            note(saved())
            """,
        ),
        (
            "1.3.8",
            """
            parser = pl.Trainer.add_argparse_args(argparse.ArgumentParser())
            words = "max_steps 5 accumulate_grad_batches 2 flush_logs_every_n_steps 9 accelerator ddp gpus 0".split()
            args = parser.parse_args([word if place % 2 else "-" * 2 + word for place, word in enumerate(words)])
            pl.Trainer.from_argparse_args(args, num_sanity_val_steps=0, default_root_dir="out").fit(model)
            note(saved())
            """,
        ),
        ("1.5.10", 'TRAINER(**read({"max_epochs": 3, "accumulate_grad_batches": None, "logger": None})).fit(model)'),
    ],
)
def test_a_trainer_from_a_dict_or_flags_trains_the_same(release, script, forks, tmp_path):
    assert "**trainer_arguments(" in assert_same(forks, tmp_path, release, toy(release, script))


@pytest.mark.parametrize(
    ("release", "setting", "shuffles"),
    [
        ("0.7.6", "overfit_pct=0.5", False),
        ("0.9.0", "overfit_batches=2", False),
        ("1.4.9", "**read({'overfit_batches': 2})", True),
        ("1.6.5", "overfit_batches=0.5", True),
    ],
)
def test_overfitting_trains_and_evaluates_on_the_same_batches(release, setting, shuffles, forks, tmp_path):
    script = f"""
    trainer = TRAINER(max_epochs=2, checkpoint_callback=False, {setting})
    trainer.fit(model)
    trainer.test(model)
    """
    text = toy(release, script)
    text = text.replace("class Model(", "class Base(").replace(
        "model = Model()",
        "class Model(Base):" + SHUFFLED.format(shuffles).replace("\n", "\n    ") + "\nmodel = Model()",
    )
    text = text[: text.index("    def validation_step")] + text[text.index("    def configure_optimizers") :]
    assert_same(forks, tmp_path, release, text)
    assert any("Overfit(" in path.read_text() for path in (tmp_path / "new").glob("*.py"))


@pytest.mark.parametrize(("release", "more"), [("1.5.10", ""), ("1.6.5", "overfit_batches=4")])
def test_an_epoch_ends_with_the_shortest_loader(release, more, forks, tmp_path):
    script = f"""
    trainer = TRAINER(max_epochs=2, multiple_trainloader_mode="min_size", {more})
    trainer.fit(model, [loader(2), torch.utils.data.DataLoader(torch.arange(1.0, 6), shuffle={bool(more)})])
    """
    assert_same(forks, tmp_path, release, toy(release, script).replace("weight * batch", "weight * sum(batch)"))


@pytest.mark.parametrize("release", ["1.2.10", "1.7.7"])
def test_gradient_norms_keep_their_names_and_values(release, forks, tmp_path):
    script = """
    trainer = TRAINER(max_epochs=1, track_grad_norm=2, log_every_n_steps=1)
    trainer.fit(model)
    note(sorted((name, float(value)) for name, value in trainer.callback_metrics.items() if "norm" in name))
    assert len(seen[0][0]) > 1
    """
    assert_same(forks, tmp_path, release, toy(release, script))


def test_a_loss_that_is_not_finite_ends_the_fit(forks, tmp_path):
    script = """
    rows = torch.utils.data.DataLoader(1 / torch.arange(1.0, -2, -1))
    try:
        TRAINER(max_epochs=1, terminate_on_nan=True).fit(model, rows)
    except ValueError:
        note("stopped")
    """
    assert_same(forks, tmp_path, "1.4.9", toy("1.4.9", script))


@pytest.mark.parametrize(
    ("release", "module", "start", "steps"), [("1.3.8", "utilities.cli", [], "null"), ("1.8.6", "cli", ["fit"], "5")]
)
def test_a_cli_takes_its_old_flags_and_files(release, module, start, steps, forks, tmp_path):
    text = "import sys\n" + toy(release, CLI.format(module=module, start=start))
    after = assert_same(forks, tmp_path, release, text, {"settings.yaml": CLI_CONFIG.format(steps)})
    assert "class Cli(OldStyleCLI):" in after
    assert "_Trainer_" not in after


def test_a_cli_whose_changed_method_is_overridden_needs_a_person():
    script = """
    from pytorch_lightning.utilities.cli import LightningCLI
    class Cli(LightningCLI):
        def instantiate_model(self): ...
    Cli(Model)
    """
    leaves_todo(program(VALIDATES, script), "LC301", "instantiate_model", "1.3.8")


@pytest.mark.parametrize("release", ["0.7.1", "0.9.0", "1.0.8", "1.2.10", "1.4.9", "1.5.10", "1.7.7"])
def test_the_devices_and_the_strategy_are_those_that_the_release_chose(release, use_release, monkeypatch):
    translate = migrated(release)["trainer_arguments"]
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    old = use_release(release)
    names = old.Trainer.default_attributes()
    hardware = [{"gpus": each} for each in (None, 0, 1, 2, -1, "0", "1", "1,3", "-1", [2], [])] + [{"num_processes": 2}]
    hardware += [{"accelerator": kind, "devices": n} for kind in ("cpu", "gpu", "auto") for n in (None, 1, 2)]
    keyword = next(each for each in ("strategy", "distributed_backend") if each in names)
    compared = 0
    for devices, backend in product(hardware, (None, "ddp", "ddp_spawn", "dp")):
        options = {**devices, keyword: backend}
        if not options.keys() <= names.keys() or ("devices" in devices and backend == "dp"):
            continue
        try:
            plan = old.Trainer(**options, logger=False)._hardware.plan
        except MisconfigurationException:
            continue
        compared += 1
        if plan.mode == "dp" and len(plan.gpu_ids) > 1:
            with pytest.raises(ValueError, match="divide the batch size"):
                translate(**options)
        elif plan.gpu_ids or backend != "dp" or "num_processes" not in devices:
            new = translate(**options)
            count = 4 if new["devices"] in (-1, "auto") else new["devices"]
            places = list(range(count)) if isinstance(count, int) else count
            assert (new["accelerator"] != "cpu", places, new["strategy"] != "auto") == (
                bool(plan.gpu_ids),
                list(plan.gpu_ids or range(plan.processes)),
                plan.is_distributed,
            ), options
    assert compared > 30


def test_the_old_defaults_hold_for_a_trainer_that_a_dict_builds():
    trainer = migrated("0.7.3")["build"](max_steps=5, logger=False)
    assert (trainer.max_epochs, trainer.log_every_n_steps, trainer.num_sanity_val_steps) == (1000, 10, 5)
    assert trainer.strategy.root_device.type == "cpu"


@pytest.mark.parametrize(
    ("setting", "off", "on"), [("truncated_bptt_steps", None, 2), ("auto_lr_find", False, True), ("tpu_cores", None, 8)]
)
def test_a_setting_that_cannot_be_kept_is_refused_by_name(setting, off, on):
    build = migrated("0.9.0")["build"]
    build(**{setting: off}, logger=False)
    with pytest.raises(ValueError, match=f"given {setting}={on}"):
        build(**{setting: on})


def test_a_setting_that_the_project_uses_and_that_cannot_be_kept_gets_a_todo():
    leaves_todo(f"{BUILDER}\nbuild(auto_lr_find=True)\n", "LC301", "Tuner", "0.9.0")
    rewrites(f"{BUILDER}\nbuild(auto_lr_find=False)\n")


def test_a_dict_that_lightning_2_reads_alike_stays_as_it_is():
    options = 'checks = {}\nif often:\n    checks["val_check_interval"] = 9\n'
    options += "else:\n    checks.update(check_val_every_n_epoch=2)"
    after = rewrites(fitting("max_epochs=3, **checks", options), release="1.9.5", without=["trainer_arguments"])
    assert "**checks" in after
    assert 'accelerator="cpu"' in after
    rewrites(fitting("max_epochs=3, **checks", f"{options}\nextend(checks)"), "trainer_arguments(", release="1.9.5")


def test_the_comments_among_the_arguments_stay():
    text = fitting("\n    # as in the paper\n    max_epochs=3,  # no more\n    **config.trainer,\n")
    wanted = "pl.Trainer(**trainer_arguments( # as in the paper max_epochs=3, # no more **config.trainer, ))"
    rewrites(text, wanted, release="1.5.10")


@pytest.mark.parametrize(
    "release", ["0.4.6", "0.5.3.2", "0.7.1", "0.7.6", "0.8.5", "0.10.0", "1.1.8", "1.2.10", "1.4.9", "1.5.10", "1.9.5"]
)
def test_every_argument_of_a_release_is_taken_at_its_default(release):
    """As `Trainer(**vars(args))` passes them."""
    signature = find_release(release).signatures["Trainer"]
    trainer = migrated(release)["build"](**{name: signature.defaults[name] for name in signature.names})
    assert (trainer.max_steps, trainer.precision, trainer.num_devices) == (-1, "32-true", 1)


def test_settings_that_are_picked_by_the_trainers_signature_keep_their_old_names():
    script = """
    import inspect

    def build(**options):
        known = inspect.signature(pl.Trainer.__init__).parameters
        return pl.Trainer(**{name: value for name, value in options.items() if name in known})
    """
    text = "import pytorch_lightning as pl\n" + textwrap.dedent(script)
    assert migrated("1.4.9", text)["build"](num_processes=2, rate=0.1, logger=False).num_devices == 2
    leaves_todo(text.replace("name in known", "known[name].default"), "LC301", "other parameters", "1.4.9")


def test_a_setting_that_the_rules_took_to_be_off_is_refused():
    text = BUILDER + "\n\ndef train(model):\n    trainer = build()\n    trainer.tune(model)\n"
    text = text.replace("trainer = build()", "trainer = pl.Trainer(**model.settings)")
    with pytest.raises(ValueError, match="auto_lr_find"):
        migrated("1.5.10", text)["build"](auto_lr_find=True)


def test_a_step_limit_on_the_command_line_still_counts_batches(forks, tmp_path):
    methods = """
    def training_step(self, batch, batch_idx, optimizer_idx):
        note(batch_idx, optimizer_idx)
        return (self.weight * self.other * batch).sum()

    def configure_optimizers(self):
        return [torch.optim.SGD([self.weight], lr=0.1), torch.optim.SGD([self.other], lr=0.1)], []
    """
    script = """
    parser = pl.Trainer.add_argparse_args(argparse.ArgumentParser())
    args = parser.parse_args(["-" * 2 + "max_steps", "3"])
    pl.Trainer.from_argparse_args(args, num_sanity_val_steps=0).fit(model)
    """
    text = toy("1.5.10", script, methods=methods, init="self.other = torch.nn.Parameter(torch.ones(1))")
    for start, end in ("training_step", "validation_step"), ("configure_optimizers", "train_dataloader"):
        text = text[: text.index(f"    def {start}")] + text[text.index(f"    def {end}") :]
    before, after, _ = notes_of_both(forks, tmp_path, "1.5.10", text)
    assert after == before
    assert after[:-1] == [[batch, optimizer] for batch in range(3) for optimizer in range(2)]


def test_a_trainer_that_a_function_builds_by_its_name_takes_the_old_arguments(forks, tmp_path):
    script = """
    import pydoc, yaml

    def build(settings, **more):
        return pydoc.locate(settings.pop("type"))(**settings, **more)

    config = yaml.safe_load(open(os.path.join(os.path.dirname(__file__), "settings.yaml")))
    trainer = build(config["trainer"], checkpoint_callback=ModelCheckpoint("out", monitor="val_loss"))
    trainer.fit(model)
    note(saved())
    """
    config = "trainer:\n  type: pytorch_lightning.Trainer\n  gpus: 0\n  max_epochs: 3\n  terminate_on_nan: true\n"
    assert_same(forks, tmp_path, "1.0.8", toy("1.0.8", script), {"settings.yaml": config})
    assert "type: lightning_helpers.ConfiguredTrainer" in (tmp_path / "new/settings.yaml").read_text()


def test_a_partial_trainer_takes_the_old_arguments():
    text = "import functools\nimport pytorch_lightning as pl\n\nbuild = functools.partial(pl.Trainer, gpus=0)\n"
    trainer = migrated("0.9.0", text)["build"](row_log_interval=3, logger=False)
    assert (trainer.log_every_n_steps, trainer.max_epochs) == (3, 1000)


def test_all_gpus_under_dp_are_refused_only_if_they_are_several(monkeypatch):
    text = "import pytorch_lightning as pl\n\n\ndef build():\n    return pl.Trainer(gpus=-1)\n"
    choose = migrated("0.7.1", text)["device_arguments"]
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    assert choose(gpus=-1)["strategy"] == "auto"
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    with pytest.raises(ValueError, match="On 2 GPUs, dp"):
        choose(gpus=-1)


def test_processes_that_slurm_has_started_spawn_no_others(monkeypatch):
    text = "import pytorch_lightning as pl\n\n\ndef under_slurm():\n    return pl.Trainer(gpus=2)\n"
    choose = migrated("1.3.8", text)["device_arguments"]
    assert choose(gpus=2)["strategy"] == "ddp_spawn_find_unused_parameters_true"
    monkeypatch.setenv("SLURM_NTASKS", "2")
    assert choose(gpus=2)["strategy"] == "ddp_find_unused_parameters_true"


def test_a_cluster_environment_with_the_old_methods_needs_a_person():
    own = "class Own(pl.plugins.environments.ClusterEnvironment):\n    def master_port(self): ..."
    leaves_todo(program(script=own), "LC301", "main_port", "1.3.8")


def test_overfitting_on_a_shuffled_loader_that_validation_shared_needs_a_person():
    leaves_todo(fitting("overfit_batches=2", "rows = DataLoader(data, shuffle=True)"), "LC301", "loader itself")
