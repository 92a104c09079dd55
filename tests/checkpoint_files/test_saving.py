"""What a save does to the file that is there, and to what other saves left."""

import errno
import io
import os
import stat
import subprocess
import sys
import time
import uuid
from datetime import timedelta
from pathlib import Path

import fsspec
import pytest
import torch

import compat
from compat.checkpoints.loading import load_checkpoint
from compat.checkpoints.writing import write_checkpoint
from compat.io import files
from compat.io.files import replacing, write_text

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs pipes, locks and file modes")

SLOW_SAVE = """
import sys
from compat.io.files import replacing
with replacing("slow.ckpt") as file:
    file.write(b"whole")
    print(flush=True)
    sys.stdin.readline()
"""


@pytest.fixture
def slow_save():
    """Another process, in the middle of a save."""
    with subprocess.Popen([sys.executable, "-c", SLOW_SAVE], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield process
        process.kill()


def make_old(path):
    os.utime(path, (time.time() - 7200,) * 2)


def test_a_write_protected_file_is_kept():
    Path("paper.ckpt").write_text("precious")
    Path("paper.ckpt").chmod(0o444)
    Path("link.ckpt").symlink_to("paper.ckpt")
    for name in "paper.ckpt", "link.ckpt":
        with pytest.raises(PermissionError, match=f"write-protected.*{name}"):
            write_checkpoint({}, name)
    assert Path("paper.ckpt").read_text() == "precious"
    assert sorted(os.listdir()) == ["link.ckpt", "paper.ckpt"]


def test_a_private_file_is_private_while_it_is_written():
    Path("own.ckpt").touch(0o600)
    with replacing("own.ckpt") as file:
        assert stat.S_IMODE(os.fstat(file.fileno()).st_mode) == 0o600
    assert stat.S_IMODE(os.stat("own.ckpt").st_mode) == 0o600


def test_a_pipe_is_written_to():
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_checkpoint({"epoch": 1}, "pipe")
        assert load_checkpoint(io.BytesIO(reader.read())) == {"epoch": 1}
    assert Path("pipe").is_fifo()


def test_a_redirected_stream_is_written_to():
    with open("out.txt", "w+") as out:
        write_text(f"/dev/fd/{out.fileno()}", "report")
        assert out.read() == "report"


@pytest.mark.parametrize("obstacle", ["closed folder", "mounted file"])
def test_a_file_that_cannot_be_replaced_is_written_once_the_content_is_whole(obstacle, monkeypatch):
    def busy(source, target):
        raise OSError(errno.EBUSY, "Device or resource busy")

    Path("last.ckpt").write_text("old")
    inode = os.stat("last.ckpt").st_ino
    if obstacle == "closed folder":
        monkeypatch.setattr(files, "_may_write", Path.is_file)
    else:
        monkeypatch.setattr(Path, "replace", busy)
    with replacing("last.ckpt") as file:
        file.write(b"new")
        file.flush()
        assert Path("last.ckpt").read_text() == "old"
    assert (Path("last.ckpt").read_text(), os.stat("last.ckpt").st_ino, os.listdir()) == ("new", inode, ["last.ckpt"])


def test_the_next_save_removes_what_a_killed_one_left(slow_save):
    slow_save.kill()
    slow_save.wait()
    assert len(os.listdir()) == 1
    Path("download.partial").touch()
    make_old("download.partial")
    write_checkpoint({}, "last.ckpt")
    assert sorted(os.listdir()) == ["download.partial", "last.ckpt"]


def test_a_live_save_is_left_alone_however_slow(slow_save):
    make_old(*os.listdir())
    write_checkpoint({}, "last.ckpt")
    slow_save.communicate(b"\n")
    assert (slow_save.returncode, Path("slow.ckpt").read_text()) == (0, "whole")


def test_another_machines_save_goes_only_when_it_is_old():
    partial = Path(".00000000-0123456789ab.partial")
    partial.touch()
    write_checkpoint({}, "last.ckpt")
    assert partial.exists()
    make_old(partial)
    write_checkpoint({}, "last.ckpt")
    assert not partial.exists()


@pytest.mark.parametrize("values", [1, 2**20], ids=["small", "large"])
@pytest.mark.parametrize("saver", ["trainer", "script"])
def test_a_full_disk_names_the_file(saver, values):
    resource = pytest.importorskip("resource")
    compat.install("0.9.0")
    save = write_checkpoint if saver == "trainer" else torch.save
    write_checkpoint({"epoch": 1}, "last.ckpt")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, usual[1]))
    try:
        with pytest.raises(OSError, match=r"File too large: 'last\.ckpt'"):
            save({"weights": torch.ones(values)}, "last.ckpt")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert os.listdir() == ["last.ckpt"]
    assert saver == "script" or load_checkpoint("last.ckpt") == {"epoch": 1}


@pytest.mark.parametrize("name", ["plain", "sizes=[64,32]", "what?", "all*"])
def test_a_remote_folder_may_have_any_name_and_loses_old_leftovers(name):
    store, folder = fsspec.filesystem("memory"), f"/{uuid.uuid4().hex}/{name}"
    old, live = (f"{folder}/.00000000-{digit * 12}.partial" for digit in "01")
    for partial in old, live:
        store.pipe_file(partial, b"")
    store.store[old].modified -= timedelta(hours=2)
    for epoch in 1, 2:
        write_checkpoint({"epoch": epoch}, f"memory://{folder}/last.ckpt")
    assert load_checkpoint(f"memory://{folder}/last.ckpt") == {"epoch": 2}
    assert sorted(store.ls(folder, detail=False)) == [live, f"{folder}/last.ckpt"]


def test_a_failed_write_in_place_keeps_the_new_content(monkeypatch, tmp_path_factory):
    def full_at_first(source, target):
        monkeypatch.setattr(files.shutil, "copyfileobj", copy)
        raise OSError(errno.ENOSPC, "No space left on device")

    copy, elsewhere = files.shutil.copyfileobj, tmp_path_factory.mktemp("rescued")
    Path("last.ckpt").write_text("old")
    monkeypatch.setattr(files, "_may_write", Path.is_file)
    monkeypatch.setattr(files.shutil, "copyfileobj", full_at_first)
    monkeypatch.setattr(files.tempfile, "tempdir", str(elsewhere))
    with pytest.raises(OSError, match=elsewhere.name), replacing("last.ckpt") as file:
        file.write(b"new")
    assert [each.read_text() for each in elsewhere.iterdir()] == ["new"]
