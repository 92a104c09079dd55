import functools
import gzip
import http.server
import io
import os
import pickle
import tarfile
import threading
import uuid
from pathlib import Path

import fsspec
import pytest
import torch
from checkpoint_files.support import RELEASE_FILES, Vocabulary, from_elsewhere, leaves_a_mark

from compat.checkpoints.errors import UnreadableCheckpoint, UntrustedCheckpoint
from compat.checkpoints.loading import load_checkpoint
from compat.checkpoints.writing import write_checkpoint
from compat.errors import is_user_error

OLD = RELEASE_FILES / "0.9.0-nonzip.ckpt"


@pytest.fixture
def server(tmp_path, monkeypatch):
    """The address of a loopback server of the working folder."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


@pytest.fixture(params=["path", "file URL", "memory URL"])
def folder(request, tmp_path):
    return {
        "path": str(tmp_path / "new"),
        "file URL": (tmp_path / "new").as_uri(),
        "memory URL": f"memory://{uuid.uuid4().hex}/new",
    }[request.param]


def listing(folder):
    filesystem, path = fsspec.core.url_to_fs(folder)
    return [name.rpartition("/")[2] for name in filesystem.ls(path, detail=False)]


class TestReading:
    def test_file_objects(self):
        after_a_header = io.BytesIO(b"header" + OLD.read_bytes())
        after_a_header.seek(6)
        reading, writing = os.pipe()
        with open(writing, "wb") as pipe:
            pipe.write(OLD.read_bytes())

        with OLD.open("rb") as file, open(reading, "rb") as pipe:
            for source in file, after_a_header, pipe:
                assert load_checkpoint(source)["global_step"] == 6
                assert not source.closed

    def test_http_is_never_stale(self, server):
        for epoch in 1, 2:
            from_elsewhere({"epoch": epoch}, "last.ckpt")
            assert load_checkpoint(f"{server}/last.ckpt") == {"epoch": epoch}

    def test_a_download_is_untrusted(self, server):
        with pytest.raises(UntrustedCheckpoint) as caught:
            load_checkpoint(f"{server}/{from_elsewhere({'x': leaves_a_mark()})}?token=secret")
        assert "secret" not in str(caught.value)
        assert not Path("mark").exists()

    def test_what_is_missing_is_named(self, server):
        for missing in "missing.ckpt", "memory://missing.ckpt", f"{server}/missing.ckpt":
            with pytest.raises(OSError, match=r"missing\.ckpt") as caught:
                load_checkpoint(missing)
            assert is_user_error(caught.value)

    def test_what_is_no_source(self):
        with pytest.raises(TypeError, match="not None"):
            load_checkpoint(None)
        with pytest.raises(TypeError, match="'rb'"):
            load_checkpoint(io.StringIO("text"))


class TestBadFiles:
    @pytest.mark.parametrize("trust", [False, True])
    @pytest.mark.parametrize(
        ("content", "verdict"),
        [
            (b"", "is empty"),
            (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
            (b"\n<!DOCTYPE html>", "web page"),
            (gzip.compress(b"x", mtime=0), "gzip"),
            (pickle.dumps(leaves_a_mark()), "plain pickle"),
            (b"rate: 0.1\n", "not a checkpoint"),
            (b"PK\x03\x04 and no more", "cut short"),
        ],
    )
    def test_other_files(self, content, verdict, trust):
        Path("bad.ckpt").write_bytes(content)
        with pytest.raises(UnreadableCheckpoint, match=f"bad.ckpt .*{verdict}"):
            load_checkpoint("bad.ckpt", trust=trust)
        assert not Path("mark").exists()

    @pytest.mark.parametrize("kind", ["zip", "nonzip"])
    def test_cut_anywhere(self, kind):
        content = (RELEASE_FILES / f"0.9.0-{kind}.ckpt").read_bytes()
        for length in [*range(0, len(content), 23), len(content) - 1]:
            Path("cut.ckpt").write_bytes(content[:length])
            for source in "cut.ckpt", io.BytesIO(content[:length]):
                with pytest.raises(UnreadableCheckpoint):
                    load_checkpoint(source)

    def test_a_tensor_is_no_checkpoint(self):
        with pytest.raises(UnreadableCheckpoint, match="holds a Tensor"):
            load_checkpoint(from_elsewhere(torch.ones(1)))

    def test_the_oldest_format_needs_trust(self):
        with tarfile.open("old.pth", "w") as archive:
            archive.addfile(tarfile.TarInfo("pickle"))
        with pytest.raises(UntrustedCheckpoint, match="tar archive"):
            load_checkpoint("old.pth")


class TestWriting:
    def test_replaces_and_reloads(self, folder):
        for word in "first", "second":
            write_checkpoint({"words": Vocabulary(word)}, f"{folder}/epoch=1[a].ckpt")
        assert load_checkpoint(f"{folder}/epoch=1[a].ckpt")["words"].words == ("second",)
        assert listing(folder) == ["epoch=1[a].ckpt"]

    def test_a_failure_keeps_the_old_file(self, folder):
        write_checkpoint({"epoch": 1}, f"{folder}/last.ckpt")
        with pytest.raises(TypeError, match="pickle"):
            write_checkpoint({"epoch": 2, "lock": threading.Lock()}, f"{folder}/last.ckpt")
        assert load_checkpoint(f"{folder}/last.ckpt") == {"epoch": 1}
        assert listing(folder) == ["last.ckpt"]

    def test_plain_content_needs_only_torch(self):
        write_checkpoint({"weight": torch.ones(2)}, Path("plain.ckpt"))
        assert torch.load("plain.ckpt", weights_only=True)["weight"].tolist() == [1, 1]
