import ast
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from traces.ports import NewRegression, OldRegression, record_new

from compat.cli import main
from compat.drift import patching
from compat.traces import compare, observer, recording
from compat.traces.plot import draw
from compat.traces.reading import read_trace

SAMPLES = Path(__file__).with_name("samples")
REAL = str(SAMPLES / "real_0.9.0.trace")
NATIVE = """
import os, sys
assert "torch" not in sys.modules and sys.argv[1:] == ["--steps", "9"]
import compat, torch, lightning.pytorch as L
assert compat.IS_THE_PROJECTS

class Module(L.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(2, 1)
    def training_step(self, batch):
        return self.layer(batch).square().mean()
    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters())

os.chdir("project")
loader = torch.utils.data.DataLoader(torch.randn(8, 2), batch_size=2, shuffle=True)
L.Trainer(max_epochs=2, logger=False, accelerator="cpu").fit(Module(), loader)
"""


def command(*arguments):
    return subprocess.run([sys.executable, "-m", "compat", *arguments], capture_output=True, text=True, check=False)


def record_sample(name, trace):
    default = torch.get_default_dtype()
    try:
        with recording(trace):
            runpy.run_path(str(SAMPLES / name), run_name="__main__")
    finally:
        torch.set_default_dtype(default)
    return trace


@pytest.fixture(scope="module")
def lossy_port(tmp_path_factory):
    kind = type("Lossy", (NewRegression,), {"training_step": OldRegression.training_step})
    return str(record_new(tmp_path_factory.mktemp("traces") / "$lossy$.trace", kind))


@pytest.mark.slow
def test_our_trace_verifies_against_that_of_the_real_release():
    done = command("record", "-o", "ours.trace", "--release", "0.9.0", str(SAMPLES / "everything_random.py"))
    assert done.returncode == 0, done.stderr
    verdict = compare(REAL, "ours.trace", rtol=1e-9)
    assert verdict.matches, str(verdict)
    assert not verdict.notes


def test_a_trace_of_1_x_verifies_against_that_of_the_real_release(use_release):
    use_release("1.5.10")
    verdict = compare(SAMPLES / "real_1.5.10.trace", record_sample("any_1_x.py", "ours.trace"), rtol=1e-6)
    assert verdict.matches, str(verdict)
    assert not verdict.notes


def test_a_release_that_counts_epochs_from_one_gets_the_same_data(use_release):
    for release in "0.8.1", "0.8.5":
        use_release(release)
        record_sample("everything_random.py", release)
    first, second = (read_trace(release).steps for release in ("0.8.1", "0.8.5"))
    assert [(step.epoch, step.data) for step in first] == [(step.epoch, step.data) for step in second]


@pytest.mark.slow
def test_native_says_what_to_do_with_code_that_is_still_old():
    Path("train.py").write_text("from pytorch_lightning import TrainResult")
    done = command("record", "-o", "run.trace", "--native", "train.py")
    assert done.returncode == 1
    assert "finish `lightning-compat migrate`, or drop --native" in done.stderr


@pytest.mark.slow
def test_native_and_another_interpreter_agree_on_an_unseeded_script():
    Path("project").mkdir()
    Path("project/train.py").write_text(NATIVE)
    Path("project/compat.py").write_text("IS_THE_PROJECTS = True")
    for name, how in ("here", ["--native"]), ("there", ["--python", sys.executable]):
        done = command("record", "-o", name, *how, "--steps", "6", "project/train.py", "--steps", "9")
        assert done.returncode == 0, done.stderr
    assert compare("here", "there", rtol=0).matches
    assert len(read_trace("there").steps) == 6


@pytest.mark.slow
@pytest.mark.parametrize("how", [["--release", "0.9.0"], ["--native"], ["--python", sys.executable]])
@pytest.mark.parametrize(
    ("script", "status", "said"),
    [("pass", 2, "no Trainer ran a batch"), ("1 / 0", 1, "ZeroDivisionError"), ("exit(7)", 7, "was not written")],
)
def test_a_run_without_a_result_writes_nothing(how, script, status, said):
    Path("train.py").write_text(script)
    done = command("record", "-o", "out/run.trace", *how, "-m", "train")
    assert (done.returncode, os.listdir("out")) == (status, [])
    assert said in done.stderr


@pytest.mark.slow
def test_an_earlier_trace_is_not_passed_off_as_new(capsys):
    Path("run.trace").write_text(Path(REAL).read_text())
    Path("train.py").write_text("import os; os._exit(0)")
    assert main(["record", "-o", "run.trace", "--python", sys.executable, "train.py"]) == 2
    assert "ended without writing a trace" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "record needs a script"),
        (["absent.py"], "there is no script"),
        (["--native", "--release", "0.9.0", "train.py"], "--release cannot apply"),
        (["--python", "./no-python", "train.py"], "cannot be run"),
        (["-o", "train.py", "train.py"], "exists and is not a trace"),
        (["-o", "train.py/run.trace", "train.py"], "cannot be written"),
    ],
)
def test_wrong_usage_of_record(arguments, said, capsys):
    Path("train.py").write_text("pass")
    assert main(["record", "-o", "run.trace", *arguments]) == 2
    assert said in capsys.readouterr().err


@pytest.mark.parametrize("option", [["--rtol", "nan"], ["--rtol", "-1"], ["--rtol", "x"], ["--plot", "a.trace"]])
def test_wrong_usage_of_verify(option):
    with pytest.raises(SystemExit, match="2"):
        main(["verify", REAL, REAL, *option])


def test_the_exit_status_and_report_of_verify(old_regression, lossy_port, capsys):
    assert main(["verify", REAL, REAL]) == 0
    assert "The runs match over 12 steps, within rtol 1e-05." in capsys.readouterr().out
    assert main(["verify", str(old_regression), lossy_port, "--plot", "plots/curves.png"]) == 1
    assert "first differ at step 1 (epoch 0, batch 0), in the metric `train_loss`" in capsys.readouterr().out
    assert Path("plots/curves.png").read_bytes().startswith(b"\x89PNG")


def test_the_plot_overlays_both_runs(old_regression, lossy_port):
    verdict = compare(old_regression, lossy_port)
    panels = {axes.get_title(): axes for axes in draw(verdict).axes}
    assert {"loss", "learning rate", "train_loss (none after)", "val_loss", "test_loss"} < set(panels)
    before, after, mark = panels["loss"].lines
    assert list(before.get_ydata()) == list(after.get_ydata()) == [step.loss for step in verdict.before.steps]
    assert mark.get_xdata()[0] == 1


@pytest.mark.slow
def test_verify_imports_no_torch():
    code = (
        f"import sys, compat.cli; assert compat.cli.main(['verify', {REAL!r}, {REAL!r}]) == 0;"
        "assert not {'torch', 'lightning', 'numpy', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


@pytest.mark.parametrize(
    "path", [*sorted(Path(observer.__file__).parent.glob("*.py")), Path(patching.__file__)], ids=lambda path: path.name
)
def test_the_observer_parses_on_python_3_8_and_stands_alone(path):
    for node in ast.walk(ast.parse(path.read_text(), feature_version=(3, 8))):
        if isinstance(node, ast.ImportFrom) and node.level > 1:
            assert node.module == "drift.patching"
        elif isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0):
            root = (getattr(node, "module", None) or node.names[0].name).partition(".")[0]
            assert root in {*sys.stdlib_module_names, "numpy", "torch"}


@pytest.mark.warm
def test_a_native_recording_takes_the_hardware_from_the_command_line():
    script = NATIVE.partition("assert compat.IS_THE_PROJECTS")[2].replace('os.chdir("project")', "")
    script = script.replace('accelerator="cpu"', 'accelerator="gpu", devices=4, strategy="ddp_spawn"')
    Path("train.py").write_text(
        "import torch, lightning.pytorch as L" + script.replace("Module(),", "Module().cuda(),")
    )
    done = command("record", "-o", "run.trace", "--native", "--accelerator", "cpu", "train.py")
    assert done.returncode == 0, done.stderr
    assert len(read_trace("run.trace").steps) == 8
