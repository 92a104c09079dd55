"""`migrate --prove`. A wrong migration is made by spoiling the right one."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from compat.cli import main
from compat.commands import migrate
from compat.tools.editing.parts import with_texts
from compat.tools.progress import status_line

pytestmark = pytest.mark.warm

MODEL = """\
import pytorch_lightning as pl
import torch


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(2, 1)

    def training_step(self, batch, batch_idx):
        loss = self.layer(batch).pow(2).mean()
        return {"loss": loss, "log": {"train_loss": loss}}

    def test_step(self, batch, batch_idx):
        return {"test_loss": self.layer(batch).mean()}

    def test_epoch_end(self, outputs):
        return {"log": {"test_loss": outputs[0]["test_loss"]}}

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)
"""
TRAIN = """\
import os
import sys

import pytorch_lightning as pl
import torch
from net.model import Model

rows = torch.randn(int(open(sys.argv[1]).read()), 2)
trainer = pl.Trainer(max_epochs=2)
trainer.fit(Model(), torch.utils.data.DataLoader(rows, batch_size=2, shuffle=True))
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    for name, text in {"net/model.py": MODEL, "net/__init__.py": "", "train.py": TRAIN, "../rows.txt": "6"}.items():
        path = tmp_path / "project" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    (tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


@pytest.fixture
def prove(capsys):
    def run(*options, program=("train.py", "../rows.txt")):
        status = main(["migrate", "--release", "0.9.0", "--prove", *options, "--", *program])
        return status, " ".join(capsys.readouterr().err.split())

    return run


@pytest.fixture
def spoil(monkeypatch):
    def arrange(right, wrong):
        def spoilt(*args, **options):
            result = plan(*args, **options)
            assert any(right in new.text for new in result.changes.values())
            for old, new in result.changes.items():
                result.changes[old] = with_texts(new, {None: new.text.replace(right, wrong)})
            return result

        plan = migrate.plan
        monkeypatch.setattr(migrate, "plan", spoilt)

    return arrange


def edit(name, old, new):
    assert old in Path(name).read_text()
    Path(name).write_text(Path(name).read_text().replace(old, new))


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_a_right_migration_is_written_and_nothing_else_changes(prove, project):
    Path("lightning_logs/version_0").mkdir(parents=True)
    Path("lightning_logs/version_0/last.ckpt").write_text("precious")
    writes = f'for name in "lightning_logs/version_0/last.ckpt", "../rows.txt", {str(project / "new.txt")!r}:\n'
    Path("../results").mkdir()
    Path("../results/table.txt").write_text("precious too")
    removes = 'os.system("rm -rf ../results/")\n'  # which is a link in the copy
    Path("train.py").write_text(f'{TRAIN}{writes}    open(name, "w").write("1")\n{removes}')
    before = files_in(project.parent)

    status, said = prove("--write")

    assert status == 0, said
    assert "trains as the old code did, over 6 steps" in said
    assert "resumes from its own checkpoint" in said
    after = files_in(project.parent)
    assert {path.name for path in before.keys() | after.keys() if before.get(path) != after.get(path)} - {
        "lightning_helpers.py"
    } == {"train.py", "model.py"}
    lines = Path("net/model.py").read_text().splitlines()
    ranges = said.partition("new files: net/model.py:")[2].split()
    unreached = lines[int(ranges[0].strip(",").split("-")[0]) - 1]
    assert "def " in unreached
    assert "test" in unreached


def test_a_difference_is_shown_with_its_line_and_nothing_is_written(prove, spoil, project):
    spoil("lr=0.1", "lr=0.2")
    before = files_in(project)
    status, said = prove("--write", "--steps", "2")
    assert (status, files_in(project)) == (1, before)
    assert "first differ at step 1 (epoch 0, batch 0), in the learning rate" in said
    assert "probably at net/model.py:21, which the migration changes" in said
    assert (Path(said.split()[-1]) / "new" / "run.trace").exists()


@pytest.mark.parametrize("options", [(), ("--accelerator", "cpu")])
def test_the_migrated_code_cannot_import_this_package(prove, spoil, options):
    spoil("rows = ", "from compat.legacy import LightningModule; rows = ")
    status, said = prove("--steps", "2", *options)
    assert status == 1, said
    assert "No module named 'compat'" in said
    assert "probably at train.py:8" in said


def test_a_checkpoint_that_is_chosen_by_another_rule_is_found_in_one_epoch(prove, spoil):
    edit(
        "train.py",
        "max_epochs=2",
        'max_epochs=2, checkpoint_callback=pl.callbacks.ModelCheckpoint(monitor="train_loss")',
    )
    spoil('monitor="train_loss"', 'monitor="train_loss", mode="max"')
    status, said = prove("--steps", "4")
    assert status == 1, said
    assert "keeps the checkpoint with the lowest `train_loss`" in said
    assert "migrated code the checkpoint with the highest" in said


def test_code_that_cannot_resume_is_refused(prove, spoil):
    """It is resumed by its own means, which open only a checkpoint of plain values."""
    edit("train.py", "max_epochs=2", 'max_epochs=2, resume_from_checkpoint=os.environ.get("RESUME_FROM")')
    hook = "def on_save_checkpoint(self, checkpoint):\n        checkpoint['odd'] = iter([])\n\n    "
    spoil("def configure_optimizers", f"{hook}def configure_optimizers")
    before = files_in(".")
    status, said = prove("--write")
    assert status == 1, said
    assert "cannot resume from its own checkpoint: _pickle.UnpicklingError" in said
    assert files_in(".") == before


def test_a_module_that_is_imported_from_the_real_folder_is_the_migrated_one(prove, project, monkeypatch):
    """As under an editable install. The script also moves to another folder, as Hydra does."""
    Path("src").mkdir()
    Path("net").rename("src/net")
    edit("train.py", "from net", f"sys.path.append({str(project / 'src')!r})\nfrom net")
    edit("train.py", "trainer = ", 'os.mkdir("outputs")\nos.chdir("outputs")\ntrainer = ')
    status, said = prove("--steps", "2", program=("-m", "train", str(project.parent / "rows.txt")))
    assert status == 0, said
    assert "would change" in said
    assert not Path("outputs").exists()
    assert Path("src/net/model.py").read_text() == MODEL


def test_a_script_for_several_gpus_and_a_hosted_logger_is_proved_without_either(prove, monkeypatch):
    edit("train.py", "rows = ", 'import wandb\nwandb.init(config={"a": 1})\nassert "compat" in wandb.__file__\nrows = ')
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    edit("train.py", "max_epochs=2", 'max_epochs=2, gpus=2, distributed_backend="ddp", precision=16')
    edit("train.py", "Model()", "Model().cuda()")
    Path("net/compat").mkdir()
    Path("net/compat/names.py").write_text("ONE = 1")
    Path("net/__init__.py").write_text("from .compat.names import ONE")
    status, said = prove("--steps", "4")
    assert status == 0, said
    assert "Both versions ask for 2 GPUs in precision 16. They were run on the CPU" in said


def test_other_hardware_is_a_difference_though_both_runs_use_the_cpu(prove, spoil):
    edit("train.py", "max_epochs=2", 'max_epochs=2, gpus=2, distributed_backend="ddp", sync_batchnorm=True')
    spoil("sync_batchnorm=True", "sync_batchnorm=False")
    status, said = prove("--steps", "1", "--accelerator", "cpu")
    assert status == 1, said
    assert "asks for 2 GPUs with sync_batchnorm, and the migrated one's for 2 GPUs." in said


def test_a_rule_of_the_old_torch_is_named_and_can_be_accepted(prove):
    edit("net/model.py", ".pow(2).mean()", '.pow(2).mean() + getattr(torch, "argmax")(torch.zeros(3))')
    status, said = prove("--steps", "2")
    assert status == 1, said
    assert "The drift patch `ties`" in said
    assert "net/model.py:11" in said
    status, said = prove("--steps", "2", "--accept-drift", "ties")
    assert status == 0, said


def test_a_metric_that_differs_by_chance_is_left_out_and_a_script_may_catch_its_early_end(prove):
    Path("train.py").write_text(TRAIN.replace("trainer.fit", "try:\n    trainer.fit") + "except:\n    sys.exit(3)\n")
    edit("net/model.py", '"train_loss": loss', '"train_loss": loss, "process": float(__import__("os").getpid())')
    status, said = prove("--steps", "2", "--rtol", "1e-9")
    assert status == 0, said
    assert "Two runs of the old code already differ in `process`" in said


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("trainer.fit(Model(), ", "trainer.test(Model(), ", "no optimizer made a step"),
        ("trainer.fit(", "print(", "no Trainer ran a batch"),
        ("rows = ", "rows = 1 / 0 + ", "ZeroDivisionError: division by zero at train.py:8"),
        ("rows = ", "rows = os.getpid() % 997 / 997 + ", "two runs of the old code differ from each other"),
    ],
)
def test_a_run_that_can_show_nothing_is_no_proof(prove, old, new, reason):
    edit("train.py", old, new)
    status, said = prove("--write", "--steps", "2")
    assert status == 2, said
    assert reason in said
    assert Path("net/model.py").read_text() == MODEL


def test_a_todo_is_listed_at_its_line_in_the_unchanged_file(prove):
    Path("other.py").write_text(text := "import pytorch_lightning as pl\n\npl.Trainer(truncated_bptt_steps=2)\n")
    status, said = prove("--write", "--steps", "2")
    assert (status, Path("other.py").read_text()) == (1, text)
    assert "other.py:3: LC" in said


def test_ctrl_c_leaves_everything_as_it_was(project):
    outside = project.parent / "rows.txt"
    edit("train.py", "trainer = ", f'open({str(outside)!r}, "w").close()\n__import__("time").sleep(60)\ntrainer = ')
    before = files_in(project.parent)
    command = [sys.executable, "-m", "compat", "migrate", "--release", "0.9.0", "--write", "--prove", "--"]
    starting = {"env": {**os.environ, "TMPDIR": tempfile.gettempdir()}, "start_new_session": True, "text": True}
    with subprocess.Popen([*command, "train.py", "../rows.txt"], stderr=subprocess.PIPE, **starting) as process:
        while process.poll() is None and outside.read_text():
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGINT)
        said = process.communicate()[1]
    assert (process.returncode, said.splitlines()[-1]) == (130, "Interrupted. No file was changed.")
    assert files_in(project.parent) == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--prove", "needs the command that trains"),
        ("--prove -- missing.py", "there is no script 'missing.py'"),
        ("--prove -- train.sh", "Name the Python script"),
        ("--prove --devices 2 -- train.py", "one device"),
        (". --prove --python nowhere -- python train.py", "--python nowhere cannot be run"),
        ("--steps 3", "--steps is an option of --prove"),
    ],
)
def test_wrong_usage_is_refused_before_anything_runs(arguments, cause, capsys):
    assert main(["migrate", "--release", "0.9.0", *arguments.split()]) == 2
    assert cause in capsys.readouterr().err


def test_progress_is_shown_on_a_terminal_alone(capsys, monkeypatch):
    for is_terminal, expected in (False, ""), (True, "step 10\rstep 2 \r      \r"):
        monkeypatch.setattr(sys.stderr, "isatty", lambda answer=is_terminal: answer)
        with status_line() as show:
            for line in "step 10", "step 10", "step 2":
                show(line)
        assert capsys.readouterr().err == expected
