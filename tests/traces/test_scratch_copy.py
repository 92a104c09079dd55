"""The copy in which a proof runs."""

import os
from pathlib import Path

import pytest

from compat.commands.migrate import scratch
from compat.traces.proof.mirror import Mirror


@pytest.fixture
def copied(tmp_path, monkeypatch):
    project = tmp_path.resolve() / "home" / "project"
    names = "train.py pkg/model.py pkg/__pycache__/model.pyc small/a/1.txt weights.bin ../shared/2.txt"
    for name in [*names.split(), *(f"images/cats/{number}.jpg" for number in range(9))]:
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(name * (20 if name == "weights.bin" else 1))
    (project / "alias").symlink_to(project / "pkg")
    (project / "outside").symlink_to("../shared")
    (project / "broken").symlink_to("nowhere")
    monkeypatch.setattr(scratch, "MOST_ENTRIES", 5)
    monkeypatch.setattr(scratch, "LARGEST_COPIED", 100)
    monkeypatch.chdir(project)
    mirror = Mirror(str(tmp_path / "copy"))
    scratch.fill(mirror, project, {project / "train.py": b"new", project / "pkg/model.py": b"newer"})
    return project, Path(mirror.place_of(project)), mirror


def test_only_what_is_small_is_copied(copied):
    _, copy, _ = copied
    assert {path.name for path in copy.iterdir() if path.is_symlink()} == {
        *("images", "weights.bin"),
        *("alias", "outside", "broken"),
    }
    assert not (copy / "small/a/1.txt").is_symlink()
    assert len(list((copy / "images").rglob("*.jpg"))) == 9
    assert not (copy / "pkg/__pycache__").exists()


def test_links_and_relative_paths_lead_where_they_did(copied):
    _, copy, _ = copied
    assert (copy / "alias/model.py").read_text() == "newer"
    assert (copy / "outside/2.txt").read_text() == (copy / "../shared/2.txt").read_text() == "../shared/2.txt"


def test_absolute_paths_into_the_project_lead_into_the_copy(copied):
    project, copy, mirror = copied
    assert mirror.with_copies(f"--out={project}/runs/new") == f"--out={copy}/runs/new"
    assert mirror.with_copies(f"/usr/lib:{project}") == f"/usr/lib:{copy}"
    for text in f"{project}/images/cats", "https://example.org/a", "a/b", "/", "/no/such/folder":
        assert mirror.with_copies(text) == text


def test_a_change_to_a_file_that_was_too_large_to_copy_is_noticed(copied):
    project, copy, mirror = copied
    before = scratch.states_of(scratch.fill(mirror, project, {}))
    assert list(before) == [str(project / "weights.bin")]
    (copy / "weights.bin").write_text("other")
    assert scratch.states_of(before) != before


def test_removing_the_copy_follows_no_link(copied):
    project, copy, mirror = copied
    (copy / "small").chmod(0o500)
    scratch.remove(mirror.tree)
    assert not os.path.lexists(mirror.tree)
    assert len(list(project.rglob("*.jpg"))) == 9
