import os
import sys
from importlib import import_module, metadata
from pathlib import Path
from types import ModuleType

import pytest

import compat
from compat.errors import UsageError
from compat.launch import failures


def install_client(name, code=""):
    Path("site-packages", name).mkdir(parents=True)
    Path("site-packages", name, "__init__.py").write_text(code)


@pytest.mark.parametrize("logger", ["WandbLogger", "MLFlowLogger"])
def test_a_missing_client_names_the_option(use_release, monkeypatch, logger):
    kind = getattr(use_release("1.6.5").loggers, logger)
    Path("wandb").mkdir()  # the logs of an earlier run
    monkeypatch.setattr(sys, "path", [os.getcwd()])
    with pytest.raises(ModuleNotFoundError, match=r"pip install .*--local-loggers"):
        kind()


def test_a_missing_import_names_the_option(use_release, capsys):
    use_release("1.6.5")
    failures.give_hint(ModuleNotFoundError("No module named 'comet_ml'", name="comet_ml"))
    assert "--local-loggers" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("message", "is_named"),
    [("No API key configured.", True), ("returned error 401", True), ("Invalid project name.", False)],
)
def test_a_missing_login_names_the_option(use_release, monkeypatch, capsys, message, is_named):
    install_client("wandb", f"run = None\ndef init(**options): raise ValueError({message!r})")
    monkeypatch.syspath_prepend("site-packages")
    monkeypatch.setattr(sys, "excepthook", sys.__excepthook__)  # the real client, in other tests, leaves its own
    with pytest.raises(ValueError, match=message) as caught:
        _ = use_release("0.9.0").loggers.WandbLogger().experiment
    del sys.modules["wandb"]
    failures.report(caught.value, in_full=True)
    shown = capsys.readouterr().err
    assert shown.count("--local-loggers") == is_named
    assert not (is_named and "too new" in shown)


def test_a_client_that_is_already_imported_is_refused(monkeypatch):
    client = ModuleType("wandb")
    client.__file__ = os.path.abspath("site-packages/wandb/__init__.py")
    monkeypatch.setitem(sys.modules, "wandb", client)
    with pytest.raises(RuntimeError, match="The real wandb is already imported"):
        compat.install("1.6.5", local_loggers=True)


def test_a_projects_own_module_keeps_its_name_but_a_copy_of_a_client_does_not(locally, monkeypatch):
    own = dict.fromkeys(["trains/factory.py", "trains/logger.py", "neptune.py"], "own = True")
    for name, code in {**own, "wandb/__init__.py": "1 / 0", "wandb/sdk/a.py": ""}.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(code)
    monkeypatch.syspath_prepend(os.getcwd())
    locally()
    for name in "trains.factory", "trains.logger", "neptune":
        assert import_module(name).own
        del sys.modules[name]
    assert import_module("wandb").run is None


def test_the_stand_ins_go_with_the_option(locally):
    locally()
    assert metadata.version("comet-ml") == import_module("comet_ml").__version__
    assert os.environ["WANDB_MODE"] == os.environ["NEPTUNE_MODE"] == "offline"
    assert os.environ["CLEARML_OFFLINE_MODE"] == os.environ["TRAINS_OFFLINE_MODE"] == os.environ["COMET_OFFLINE"] == "1"
    with pytest.raises(ModuleNotFoundError):
        import_module("wandb.keras")
    compat.install(local_loggers=False)
    assert not {"wandb", "comet_ml"} & sys.modules.keys()
    assert not {"WANDB_MODE", "NEPTUNE_MODE", "COMET_START_ONLINE"} & os.environ.keys()


def test_the_option_can_be_configured():
    Path("pyproject.toml").write_text("[tool.compat]\nlocal-loggers = true")
    with compat.installed("1.6.5"):
        assert import_module("wandb").init().offline
    with compat.installed("1.6.5", local_loggers=False), pytest.raises(compat.MisconfigurationException):
        import_module("pytorch_lightning.loggers").CometLogger()
    Path("pyproject.toml").write_text('[tool.compat]\nlocal-loggers = "true"')
    with pytest.raises(UsageError, match="true or false"):
        compat.install("1.6.5")
