"""The public names, both ways: none is lost, and none is added without a line here."""

import inspect
import re
from importlib import import_module

import pytest

import compat
from compat.cli import main

NAMES = {
    "compat": """AbstractClosure Closure ClosureResult EvalResult LegacyDeprecationWarning MisconfigurationException
        Result ResultCollection TrainResult active_optimizers adapt build_training_step_kwargs check_finite_loss
        extract_hiddens install installed load_checkpoint process_dict_result reduce_distributed_output uninstall""",
    "compat.legacy": "LightningModule",
    "compat.testing": "FitResult HookCalls assert_all_hooks_called fit golden_trace watching_hooks",
    "compat.traces": "Cause Difference TraceError Verdict compare recording",
}
PARAMETERS = {
    "compat.install": """release strict trust_checkpoints drift torch accelerator devices precision plain_ddp
        local_loggers""",
    "compat.adapt": "module release truncated_bptt_steps",
    "compat.load_checkpoint": "path map_location trust",
    "compat.process_dict_result": "output train distributed num_devices aliases",
    "compat.testing.fit": "module train_dataloader val_dataloaders datamodule test arguments",
    "compat.testing.golden_trace": "path update rtol keep_in",
    "compat.traces.compare": "before after rtol skip_metrics",
    "compat.traces.recording": "path steps",
}
LAUNCH = """--release --trust-checkpoints --no-drift --torch --no-setup --accelerator --devices --precision --plain-ddp
    --local-loggers"""
RUN = f"{LAUNCH} --strict -m"
FLAGS = {
    "setup": "--dry-run --release --with --lock --trust-project",
    "run": RUN,
    "check": "--release --select --format --baseline --write-baseline",
    "explain": "",
    "migrate": f"""--select --write --force-switch --idiomatic --prove --steps --rtol --skip-metric
        --accept-drift --python --hosted-loggers {LAUNCH}""",
    "record": f"-o --output --native --python --steps --keep-files {RUN}",
    "verify": "--rtol --skip-metric --plot",
    "upgrade-checkpoint": """--trust-checkpoints --force --release --global-step --step-schedulers --monitor
        --early-stopping""",
    "trust": "--forget",
}


@pytest.fixture
def help_of(capsys, monkeypatch):
    def read(*command):
        with pytest.raises(SystemExit, match="0"):
            main([*command, "--help"])
        return capsys.readouterr().out

    monkeypatch.setenv("NO_COLOR", "1")
    return read


@pytest.mark.parametrize("package", NAMES)
def test_each_package_exports_just_these(package):
    module = import_module(package)
    assert sorted(module.__all__) == sorted(NAMES[package].split())
    assert all(callable(getattr(module, name)) for name in module.__all__)


def test_completion_offers_no_other_name():
    assert set(dir(compat)) == {*compat.__all__, "__version__", "legacy"}


@pytest.mark.parametrize("function", PARAMETERS)
def test_the_parameters_keep_their_names_and_order(function):
    package, _, name = function.rpartition(".")
    assert list(inspect.signature(getattr(import_module(package), name)).parameters) == PARAMETERS[function].split()


def test_the_commands(help_of):
    assert re.findall(r"^    ([a-z-]+)", help_of(), flags=re.MULTILINE) == list(FLAGS)


@pytest.mark.parametrize("command", FLAGS)
def test_the_flags(command, help_of):
    spellings = " ".join(re.findall(r"^  (-\S+(?: \S+)*)", help_of(command), flags=re.MULTILINE))
    assert set(re.findall(r"(?<!\S)--?[a-z][a-z-]*", spellings)) == {"-h", "--help", *FLAGS[command].split()}


def test_the_pytest_plugin(pytestconfig, request):
    assert pytestconfig.getoption("--compat-release") is None
    assert pytestconfig.getoption("--compat-update-golden") is False
    assert pytestconfig.getini("compat_release") == ""
    assert any(line.startswith("compat_release(") for line in pytestconfig.getini("markers"))
    fixtures = {name for name in vars(import_module("pytest_lightning_compat")) if name.startswith("compat_")}
    assert fixtures == {"compat_release", "compat_fit", "compat_golden"}
