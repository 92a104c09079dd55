"""A recording leaves the files that it finds as they were."""

import json
import os
import subprocess
import sys
import textwrap
import time
import uuid
from pathlib import Path

import fsspec
import pytest
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.loggers import CSVLogger, TensorBoardLogger
from traces.ports import NewRegression, OldRegression, modern_trainer

from compat.traces import TraceError, recording
from compat.traces.observer import undo

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs signals and links")

CHANGES = {
    "overwritten": "open('run/last.ckpt', 'w').write('new'); assert open('run/last.ckpt').read() == 'new'",
    "appended": "open('run/log.txt', 'a').write('+'); assert open('run/log.txt').read() == 'log+'",
    "edited": "open('run/log.txt', 'r+').write('f'); assert open('run/log.txt').read() == 'fog'",
    "truncated": "os.truncate('run/log.txt', 0)",
    "through a link": "open('run/best.ckpt', 'w').write('new'); assert open('run/last.ckpt').read() == 'new'",
    "link replaced": "os.remove('run/best.ckpt'); os.symlink('log.txt', 'run/best.ckpt')",
    "replaced": "Path('tmp').write_text('new'); os.replace('tmp', 'run/last.ckpt')",
    "deleted": "os.remove('run/last.ckpt'); assert 'last.ckpt' not in os.listdir('run')",
    "renamed and written": "os.rename('run/last.ckpt', 'run/old.ckpt'); open('run/old.ckpt', 'w').write('new')",
    "folder renamed": "os.rename('run', 'backup'); open('backup/log.txt', 'w').write('new'); os.mkdir('run')",
    "folder removed": "shutil.rmtree('run'); assert not os.path.exists('run')",
    "from another folder": "os.chdir('run'); os.remove('log.txt')",
    "by the shell": "assert not os.system('cp run/log.txt run/last.ckpt; mv run/log.txt x && rm -rf run/*')",
    "by the shell, quietly": "assert not os.system('cp run/log.txt run/last.ckpt 2>/dev/null')",
    "by a redirection": "assert not os.system('cd run && echo new >last.ckpt 2>&1')",
    "by a program elsewhere": "subprocess.run(['rm', 'last.ckpt'], cwd='run', check=True)",
    "moved onto another": "Path('last.ckpt').touch(); assert not os.system('mv -t run last.ckpt')",
    "folder turned into a link": "os.rename('run', 'old'); os.symlink('old', 'run'); open('run/log.txt', 'w')",
    "data prepared": "os.rename('run/log.txt', 'run/train.txt'); Path('prepared').touch()",
    "by a child": "subprocess.run([sys.executable, '-c', 'open(\"run/last.ckpt\", \"w\")'], check=True)",
    "by a fork": "os.wait() if os.fork() else (os.remove('run/last.ckpt'), os._exit(0))",
    "at exit": "atexit.register(os.remove, 'run/last.ckpt')",
}
IMPORTS = "import atexit, os, shutil, signal, subprocess, sys; from pathlib import Path\n"


def state():
    """Of all but the script and the trace."""
    paths = [path for path in Path().rglob("*") if path.suffix not in (".py", ".trace")]
    return {
        str(path): None if path.is_dir() else (path.read_bytes(), path.lstat().st_mtime_ns, path.is_symlink())
        for path in paths
    }


@pytest.fixture
def earlier():
    Path("run/empty").mkdir(parents=True)
    Path("run/last.ckpt").write_text("trained")
    Path("run/log.txt").write_text("log")
    Path("run/best.ckpt").symlink_to("last.ckpt")
    return state()


def start(code, name="train", **options):
    """Record a script that needs no torch. It runs no batch, so the status of a whole run is 2."""
    Path(f"{name}.py").write_text(IMPORTS + code)
    elsewhere = Path(undo.__file__).with_name("standalone.py")
    command = [sys.executable, elsewhere, f"{name}.trace", "0", "remove", "script", f"{name}.py"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(command, text=True, **pipes, **options)


@pytest.mark.parametrize("change", CHANGES)
def test_the_script_sees_its_change_and_it_is_undone(change, earlier):
    _, said = start(CHANGES[change]).communicate()
    assert "no Trainer ran a batch" in said
    assert "undid the recording's changes" in said
    assert state() == earlier


@pytest.mark.parametrize("end", ["os.killpg(0, signal.SIGKILL)", "os.kill(os.getpid(), signal.SIGTERM)", "os._exit(0)"])
def test_a_killed_recording_is_undone(end, earlier):
    _, said = start(f"{CHANGES['folder renamed']}; {end}", start_new_session=True).communicate()
    assert "undid the recording's changes" in said
    assert state() == earlier


def test_two_recordings_at_once_both_put_back_the_original(earlier):
    runs = []
    for name in "first", "second":
        runs.append(start(f"{CHANGES['overwritten']}; print(flush=True); input()", name))
        runs[-1].stdout.readline()
    for run in runs:
        run.communicate("\n")
    assert state() == earlier


def test_the_originals_cannot_be_deleted(earlier):
    _, said = start("shutil.rmtree('.')").communicate()
    assert "keeps the originals of your files here" in said
    assert state() == earlier


def test_where_there_are_no_hard_links_originals_are_copied(earlier):
    _, said = start(
        f"def link(*_, **__): raise PermissionError\nos.link = link\n{CHANGES['overwritten']}"
    ).communicate()
    assert "1 put back" in said
    assert state() == earlier


def test_after_a_power_cut_the_next_run_puts_back_what_has_not_changed_since(earlier, capfd):
    """The journal is spelt out, as a sample of its format."""
    folder = Path(".lightning-compat-undo-sample").resolve()
    folder.mkdir(0o700)
    lines = [{"version": 1, "trace": "a.trace", "unfinished": "a.partial", "keeps_new": False, "ends": True}]
    for path in map(os.path.realpath, ("run/last.ckpt", "run/log.txt")):
        os.rename(path, undo.Journal(str(folder)).original(path))
        Path(path).write_text("recorded")
        lines.append({"path": path, "was": "file", "role": "result"})
    (folder / "journal").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    undo.undo_abandoned(".")
    assert folder.exists()  # its guard may be alive

    for path in folder / "journal", "run/log.txt":
        os.utime(path, (time.time() - 60,) * 2)
    Path("train.py").write_text("print(open('run/log.txt').read())")
    subprocess.run([sys.executable, "-m", "compat", "run", "--release", "0.9.0", "train.py"], check=True)
    assert capfd.readouterr().out == "log\n"
    assert Path("run/last.ckpt").read_text() == "recorded"
    assert Path("run/last.ckpt.before-recording").read_text() == "trained"
    assert not folder.exists()


def train_old(pl, epochs, **options):
    module = type("Old", (OldRegression, pl.LightningModule), {})()
    saver = pl.callbacks.ModelCheckpoint("kept/{epoch}", monitor="val_loss", save_last=True)
    loggers = [kind("logs", version=0) for kind in (pl.loggers.CSVLogger, pl.loggers.TensorBoardLogger)]
    trainer = pl.Trainer(max_epochs=epochs, checkpoint_callback=saver, logger=loggers, row_log_interval=1, **options)
    trainer.fit(module)
    return module


def train_new(_, epochs, resume_from_checkpoint=None):
    saver = ModelCheckpoint("kept", "{epoch}", monitor="epoch", mode="max", save_last=True)
    loggers = [kind("logs", version=0) for kind in (CSVLogger, TensorBoardLogger)]
    trainer = modern_trainer(max_epochs=epochs, callbacks=[saver], logger=loggers, log_every_n_steps=1)
    trainer.fit(module := NewRegression(), ckpt_path=resume_from_checkpoint)
    return module


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("train", [train_old, train_new])
def test_a_resumed_fit_leaves_the_checkpoints_and_logs_of_the_first(train, use_release):
    pl = use_release("0.9.0") if train is train_old else None
    torch.save(train(pl, 1).state_dict(), "final.pt")
    before, epoch = state(), torch.load("kept/last.ckpt", weights_only=False)["epoch"]

    with recording("run.trace"):
        weights = train(pl, 3, resume_from_checkpoint="kept/last.ckpt").state_dict()
        torch.save(weights, "final.pt")
        torch.testing.assert_close(torch.load("final.pt"), weights)
        assert torch.load("kept/last.ckpt", weights_only=False)["epoch"] == epoch + 2
    assert state() == before


@pytest.mark.filterwarnings("ignore")
def test_a_block_that_is_cut_short_leaves_no_rows_to_be_written_later(use_release):
    pl = use_release("0.9.0")
    train_old(pl, 1)
    before, module = state(), type("Old", (OldRegression, pl.LightningModule), {})()
    logger = pl.loggers.CSVLogger("logs", version=0)
    with recording("run.trace", steps=3):
        pl.Trainer(logger=logger, row_log_interval=1, checkpoint_callback=False).fit(module)
    logger.experiment.save()  # as happens when the process ends
    assert state() == before


def test_nothing_is_put_back_through_a_link(earlier):
    Path("other").mkdir()
    Path("other/last.ckpt").write_text("another run")
    before = state()
    start("shutil.rmtree('run'); os.symlink('other', 'run')").communicate()
    assert state() == before


def test_a_block_keeps_new_data_beside_old():
    Path("train.csv").touch()
    with recording("run.trace"):
        Path("val.csv").touch()
        train_new(None, 1)
    assert Path("val.csv").exists()


def test_a_block_keeps_what_it_writes_in_a_folder_of_its_own():
    with recording("run.trace"):
        train_new(None, 1)
    assert sorted(os.listdir("kept")) == ["epoch=0.ckpt", "last.ckpt"]
    assert "COMPAT_UNDO_FOLDER" not in os.environ
    assert "observer" not in os.environ.get("PYTHONPATH", "")


@pytest.mark.slow
def test_the_command_removes_its_results_and_keeps_the_data(earlier):
    script = """
        import pathlib, pytorch_lightning as pl, torch
        pathlib.Path("download.zip").touch()

        class Module(pl.LightningModule):
            def __init__(self):
                super().__init__()
                self.layer = torch.nn.Linear(1, 1)
            def prepare_data(self):
                torch.save(torch.ones(1, 1), "prepared.pt")
            def training_step(self, batch, batch_idx):
                return self.layer(batch).sum()
            def configure_optimizers(self):
                return torch.optim.SGD(self.parameters(), 0.1)

        saver = pl.callbacks.ModelCheckpoint("run", save_last=True)
        pl.Trainer(max_epochs=9, callbacks=[saver]).fit(Module(), torch.utils.data.DataLoader(torch.ones(1, 1)))
    """
    Path("train.py").write_text(textwrap.dedent(script))
    command = ["record", "-o", "run.trace", "--steps", "2", "--release", "1.6.5", "train.py"]
    subprocess.run([sys.executable, "-m", "compat", *command], check=True)
    for data in "download.zip", "prepared.pt":
        Path(data).unlink()
    assert state() == earlier


@pytest.mark.filterwarnings("ignore:Checkpoint directory")
def test_a_remote_folder_with_checkpoints_is_refused_before_the_first_step():
    folder = f"memory://{uuid.uuid4().hex}"

    def record():
        with recording("run.trace"):
            for _ in range(2):
                modern_trainer(max_epochs=1, callbacks=[ModelCheckpoint(folder)]).fit(NewRegression())

    record()
    before = fsspec.filesystem("memory").cat(f"{folder}/*")
    with pytest.raises(TraceError, match="remote folder"):
        record()
    assert fsspec.filesystem("memory").cat(f"{folder}/*") == before


def test_what_another_job_adds_to_a_shared_table_is_not_lost(earlier, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("temporary")
    script = "open('run/log.txt', 'a').write('+ours'); print(flush=True); input()"
    process = start(script, env=os.environ | {"TMPDIR": str(elsewhere)})
    process.stdout.readline()
    with open("run/log.txt", "a") as table:
        table.write("+theirs")
    _, said = process.communicate("\n")
    (kept,) = elsewhere.glob("*/*log.txt")
    assert kept.read_text() == "log+ours+theirs"
    assert str(kept.parent) in said
    assert state() == earlier
