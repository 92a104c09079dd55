"""Projects whose Trainer, callbacks and loggers are named in YAML or in strings."""

from pathlib import Path

import pytest
from migrate import rewriting
from migrate.rewriting import VALIDATES, leaves_todo, program, rewrites

from compat.cli import main

CONFIG = """\
# é, as pytorch_lightning.Trainer takes it
trainer:
  _target_: {0}.Trainer  # beside
  callbacks: [{{é: 1, _target_: "{0}.callbacks.{1}"}}, {{_target_: &stop {0}.callbacks.EarlyStopping}}]
kept: pytorch_lightning.Callback  # compat: ignore[LC402]
notes: pytorch_lightning.txt
"""
OLD = CONFIG.format("pytorch_lightning", "ProgressBar")
NEW = CONFIG.format("lightning.pytorch", "TQDMProgressBar")


def migrate(config, encoding="utf-8"):
    Path(".git").mkdir(exist_ok=True)
    Path("lightning_helpers.py").unlink(missing_ok=True)
    Path("model.py").write_text(program(VALIDATES, "import hydra\ntrainer = hydra.utils.instantiate(config.trainer)"))
    Path("config.yaml").write_bytes(config.encode(encoding))
    status = main(["migrate", "--release", "1.4.9", "--write"])
    return status, Path("config.yaml").read_bytes().decode(encoding)


@pytest.mark.parametrize(("end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")])
def test_the_switch_takes_yaml_along(end, encoding):
    assert migrate(OLD.replace("\n", end), encoding) == (0, NEW.replace("\n", end))
    assert (
        "pl.Trainer(**hydra.utils.instantiate(config.trainer, _target_=trainer_arguments))"
        in Path("model.py").read_text()
    )
    assert main(["check", "--release", "1.4.9"]) == 0


def test_yaml_stays_while_anything_holds_the_switch(capsys):
    config = OLD + "accelerator: dp\ngpus: 2\n"
    assert migrate(config) == (1, config)
    assert "no dp" in capsys.readouterr().err


def test_a_name_that_cannot_be_rewritten_in_place_holds_the_switch(capsys):
    config = "_target_: >-\n  pytorch_lightning.Callback\n"
    assert migrate(config) == (1, config)
    assert "config.yaml:1: LC402" in capsys.readouterr().err
    assert "import pytorch_lightning" in Path("model.py").read_text()


def test_means_stay_over_all_ranks_where_a_configuration_has_several(capsys):
    migrate(OLD)
    assert "sync_dist" not in Path("model.py").read_text()
    assert "takes sync_dist=True" in capsys.readouterr().err
    migrate(OLD + "ddp: {devices: 4}\n")
    assert "sync_dist=True" in Path("model.py").read_text()


def test_names_in_strings():
    script = """
    make({'target': 'pytorch_lightning.callbacks.LearningRateLogger'})
    logging.getLogger("pytorch_lightning").setLevel(0)
    setup(install_requires=["pytorch_lightning"])
    """
    wanted = "'lightning.pytorch.callbacks.LearningRateMonitor'", 'getLogger("lightning.pytorch")'
    rewrites(program(script=script), *wanted, '["pytorch_lightning"]')
    leaves_todo(program(script='make("pytorch_lightning.Trainer")'), "LC301", "was not found")
    leaves_todo(program(script='make(f"pytorch_lightning.callbacks.{name}")'), "LC402", "Write its path")


def test_an_old_hydra_needs_our_patches():
    result, _ = rewriting.migrate(program(script="import hydra\nhydra.utils.instantiate(config)"))
    assert any("Hydra before 1.3" in note for note in result.notes)


@pytest.mark.parametrize(
    ("path", "is_trusted"),
    [
        ("trainer.checkpoint_callback.best_model_path\nif not path:\n    path = None", True),
        ("trainer.checkpoint_callback.best_model_path or None", True),
        ("config.path or trainer.checkpoint_callback.best_model_path", False),
        ("None", False),
    ],
)
def test_the_runs_own_checkpoint_may_hold_a_configurations_objects(path, is_trusted):
    saves = "def __init__(self, optimizer):\n    super().__init__()\n    self.save_hyperparameters()"
    script = f"trainer = pl.Trainer()\ntrainer.fit(model)\npath = {path}\ntrainer.test(model, ckpt_path=path)"
    assert ("weights_only=False" in rewrites(program(saves, script), release="1.6.5")) is is_trusted


def test_the_calls_of_a_configured_trainer_are_rewritten():
    script = """
    from hydra.utils import instantiate
    trainer: pl.Trainer = instantiate(config.trainer)
    trainer.fit(model, train_dataloader=loader, datamodule=data)
    trainer.test()
    print(trainer.get_model())
    """
    wanted = "train_dataloaders=loader", 'trainer.test(ckpt_path="best", datamodule=data)', "trainer.lightning_module"
    rewrites(program(VALIDATES, script), *wanted, release="1.2.10")
    foreign = script.replace("instantiate(", "Trainer(").replace(
        "hydra.utils import instantiate", "other import Trainer"
    )
    rewrites(program(VALIDATES, foreign), "trainer.test()", release="1.2.10")


def test_settings_that_the_code_reads_one_by_one_stay_in_the_configuration():
    Path("model.py").write_text(program(VALIDATES, "pl.Trainer(gpus=config.trainer.gpus).fit(Model())"))
    Path("config.yaml").write_text("trainer:\n  gpus: 1\n")
    assert main(["check", "--release", "1.4.9", "config.yaml"]) == 1
    assert main(["migrate", "--release", "1.4.9", "--write"]) == 0
    assert main(["check", "--release", "1.4.9"]) == 0


def test_hydras_keywords_are_translated_with_its_configuration():
    Path("trainer.yaml").write_text("_target_: pytorch_lightning.Trainer\nmax_epochs: 1\nlogger: false\n")
    script = """
    from hydra.utils import instantiate
    trainer: pl.Trainer = instantiate(config, weights_summary=None, _convert_="all")
    other = instantiate(config.model, weights_summary=None)
    """
    Path("model.py").write_text(program(VALIDATES, script))
    assert main(["migrate", "--release", "1.4.9", "--write"]) == 0
    after = rewriting.squeezed(Path("model.py").read_text())
    assert 'config, enable_model_summary=False, _convert_="all", _target_=trainer_arguments' in after
    assert "other = instantiate(config.model, weights_summary=None)" in after


def test_a_configuration_for_an_old_hydra_needs_a_person(capsys):
    config = "trainer:\n  _target_: pytorch_lightning.Trainer\n  params: {gpus: 1}\n"
    assert migrate(config) == (1, config)
    assert "was not found" in capsys.readouterr().err
