"""`install`, `uninstall` and what the import hook serves, in one process."""

import os
import pickle
import sys
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

import pytest

import compat
from compat.launch.install import Settings, current_settings


def served_version():
    return import_module("pytorch_lightning").__version__


@pytest.mark.parametrize("users_path", [None, os.pathsep.join(["one", "two"])])
def test_uninstall_leaves_nothing_behind(monkeypatch, users_path):
    monkeypatch.setenv("PYTHONPATH", users_path) if users_path else monkeypatch.delenv("PYTHONPATH", raising=False)
    before = dict(os.environ), list(sys.meta_path), list(sys.path)
    compat.install("0.8.5", accelerator="cpu")
    compat.install("0.9.0")
    import_module("pytorch_lightning.callbacks.base")
    compat.uninstall()
    compat.uninstall()
    assert (dict(os.environ), sys.meta_path, sys.path) == before
    assert [name for name in sys.modules if name.startswith("pytorch_lightning")] == []
    assert "compat" not in find_spec("pytorch_lightning").origin.split(os.sep)[-3:]


def test_blocks_nest_and_survive_an_error():
    with compat.installed("0.7.6", strict=True):
        with pytest.raises(KeyError), compat.installed("1.0.8", strict=False, precision=16):  # noqa: PT012
            assert (served_version(), current_settings()) == ("1.0.8", Settings("1.0.8", precision="16"))
            raise KeyError
        assert (served_version(), current_settings()) == ("0.7.6", Settings("0.7.6", strict=True))
    assert current_settings() is None


def test_installing_again_changes_nothing(use_release):
    assert use_release("0.9.0", devices=2) is use_release(None)


def test_without_a_release_it_is_found_and_named(write, capsys):
    write("requirements.txt", "pytorch_lightning>=0.8.5")
    compat.install()
    assert served_version() == "0.8.5"
    assert "Lightning 0.8.5 (" in capsys.readouterr().err


@pytest.mark.parametrize(
    "options",
    [
        {"release": "2.0"},
        {"accelerator": "cuda"},
        {"devices": 0},
        {"devices": [0]},
        {"devices": True},
        {"precision": 8},
    ],
)
def test_a_bad_value_is_named_and_leaves_the_installation_alone(options):
    compat.install("0.9.0")
    with pytest.raises(ValueError, match=str(*options.values()).strip("[]")):
        compat.install(**options)
    assert current_settings() == Settings("0.9.0")


def test_installing_after_the_real_package_says_what_to_do(monkeypatch):
    monkeypatch.setitem(sys.modules, "pytorch_lightning", ModuleType("pytorch_lightning"))
    with pytest.raises(RuntimeError, match="restart the kernel"):
        compat.install("0.9.0")
    assert current_settings() is None


def test_nothing_of_the_real_package_shows_through(use_release):
    assert use_release("0.9.0").__path__ == []
    with pytest.raises(ModuleNotFoundError):
        import_module("pytorch_lightning.strategies")


def test_a_module_of_another_release(use_release):
    use_release("0.7.6")
    assert find_spec("pytorch_lightning.core.step_result") is None
    with pytest.raises(ModuleNotFoundError, match=r"it is in 0\.9\.0"):
        import_module("pytorch_lightning.core.step_result")


def test_pickle_resolves_old_paths(use_release):
    pl = use_release("0.9.0")
    assert pickle.loads(b"cpytorch_lightning.core.step_result\nTrainResult\n.") is pl.TrainResult


@pytest.mark.slow
def test_one_cell_in_a_jupyter_kernel(write, tmp_path):
    manager = pytest.importorskip("jupyter_client.manager")
    write("requirements.txt", "pytorch-lightning==0.9.0")
    kernel = manager.KernelManager(transport="ipc", ip="kernel", connection_file=str(tmp_path / "kernel.json"))
    kernel.kernel_spec.argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    kernel.start_kernel(env={**os.environ, "IPYTHONDIR": str(tmp_path / "ipython")})
    client = kernel.client()

    def run_cell(code):
        messages = []
        reply = client.execute_interactive(code, timeout=120, output_hook=messages.append)["content"]
        assert reply["status"] == "ok", reply
        return "".join(message["content"].get("text", "") for message in messages)

    try:
        client.start_channels()
        client.wait_for_ready(timeout=60)
        assert "Lightning 0.9.0 (" in run_cell("import compat; compat.install()")
        run_cell("import pytorch_lightning as pl, torch")
        assert run_cell("import compat; compat.install()") == ""
        shown = run_cell("loss = torch.ones(1, requires_grad=True) * 2\nprint(pl.TrainResult(loss).minimize.item())")
        assert "2.0\n" in shown
        assert ".py:2: LegacyDeprecationWarning" in shown
    finally:
        client.stop_channels()
        kernel.shutdown_kernel(now=True)


@pytest.mark.parametrize(("given", "meant"), [("16-mixed", "16"), ("bf16-mixed", "bf16"), ("64-true", "64")])
def test_install_takes_lightning_2s_spellings_of_a_precision(given, meant):
    with compat.installed("1.9.5", precision=given):
        assert current_settings().precision == meant
