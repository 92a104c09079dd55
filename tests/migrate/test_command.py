"""The command, and the safety of users' files."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from migrate.rewriting import program

from compat.cli import main

OLD = program(
    """
    # above
    def training_step(self, batch, batch_idx):  # beside
        loss = self.loss(batch, "é")
        return {
            "loss": loss,  # inside
            "log": {"a": loss},
        }  # after
    """,
    "trainer = pl.Trainer(\n    gpus=0,  # on the CPU\n    amp_level='O1',  # unused\n)",
)
STUCK = OLD + "tuned = pl.Trainer(auto_lr_find=True)\n"


def migrate(*arguments):
    return main(["migrate", "--release", "0.9.0", *arguments])


def saved(text, name="model.py"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return Path(name)


@pytest.fixture(scope="module")
def migrated(tmp_path_factory):
    path = saved(OLD, tmp_path_factory.mktemp("clean") / "model.py")
    assert migrate(str(path), "--write") == 0
    return path.read_text(encoding="utf-8")


def test_without_write_it_prints_a_diff(capsys):
    path = saved(OLD)
    assert migrate() == 1
    out, err = capsys.readouterr()
    assert "+import lightning.pytorch as pl\n" in out
    assert "random numbers" not in err, "the script sets no seed"
    assert path.read_text(encoding="utf-8") == OLD


def test_a_comment_stays_unless_its_code_is_gone(migrated):
    assert all(migrated.count(f"# {word}\n") == 1 for word in ("above", "beside", "inside", "after", "on the CPU"))
    assert "# unused" not in migrated


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: f"# coding: latin-1\n{text}".encode("latin-1"),
        lambda text: text.rstrip("\n").encode(),
    ],
    ids=["crlf", "bom", "utf-16", "latin-1", "no last line end"],
)
def test_a_file_stays_as_it_was_saved(save, migrated):
    path = saved(save(OLD))
    assert migrate("--write") == 0
    assert path.read_bytes() == save(migrated)


def test_tabs_stay_tabs():
    path = saved(program("def on_epoch_end(self):\n    self.bert.eval()").replace("    ", "\t"))
    assert migrate("--write") == 0
    assert "\tdef on_train_start(self):\n\t\tself.train()" in path.read_text()


def test_a_link_and_a_mode_survive(migrated):
    target = saved(OLD, "real.txt")
    target.chmod(0o750)
    Path("model.py").symlink_to(target)
    assert migrate("--write") == 0
    assert Path("model.py").is_symlink()
    assert (target.read_text(encoding="utf-8"), target.stat().st_mode & 0o777) == (migrated, 0o750)


def test_a_notebook_changes_only_in_its_sources():
    head, _, rest = OLD.partition("class ")
    sources = [f"%matplotlib inline\n{head}", f"class {rest}if x:\n    !ls \\\n     -l"]
    cells = [{"cell_type": "code", "outputs": ["OUTPUT"], "source": each.splitlines(keepends=True)} for each in sources]
    notebook = {"cells": [{"cell_type": "markdown", "source": "pl.Trainer(gpus=1)"}, *cells]}
    path = saved(json.dumps(notebook, indent=1).replace('"OUTPUT"', "1.50e0"), "a.ipynb")
    assert migrate("--write") == 0
    text = path.read_text()
    words, first, second = ("".join(cell["source"]) for cell in json.loads(text)["cells"])
    assert (words, text.count("1.50e0")) == ("pl.Trainer(gpus=1)", 2)
    assert first.startswith("%matplotlib inline\nimport lightning.pytorch as pl\n")
    assert 'self.log("a", loss)' in second
    assert second.endswith("if x:\n    !ls \\\n     -l")


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"print 'old'\n", "not valid Python"), (b"\xff = 1\n", "UTF-8"), (b"x = " + b"(" * 500, "not valid Python")],
    ids=["python 2", "bytes", "nested"],
)
def test_a_bad_file_is_reported_and_the_others_are_handled(data, cause, capsys):
    bad, good = saved(data + b"  # lightning\n", "bad.py"), saved(OLD)
    assert migrate("--write", ".", "bad.py") == 2
    assert cause in capsys.readouterr().err.partition("error: bad.py: ")[2]
    assert bad.read_bytes() == data + b"  # lightning\n"
    assert "self.log" in good.read_text(encoding="utf-8")


def test_a_deeply_nested_expression_does_not_hold_up_its_file(migrated):
    path = saved(OLD + (deep := "x = " + " + ".join(["y"] * 600) + "\n"))
    assert migrate("--write") == 0
    assert path.read_text(encoding="utf-8") == migrated + deep


def test_one_read_only_file_leaves_all_as_they_are(capsys):
    saved(OLD, "locked.py").chmod(0o444)
    other = saved(OLD)
    assert migrate("--write") == 2
    assert "read-only" in capsys.readouterr().err
    assert other.read_text(encoding="utf-8") == OLD


def test_a_todo_holds_the_switch_until_it_is_settled(migrated, capsys):
    path = saved(STUCK)
    assert migrate("--write") == 1
    half = path.read_text(encoding="utf-8")
    line = next(n for n, text in enumerate(half.splitlines(), 1) if text.startswith("# TODO(compat LC301): "))
    assert f"model.py:{line}: LC301" in capsys.readouterr().err
    assert "self.log" in half
    assert "import pytorch_lightning" in half
    saved(half.replace("auto_lr_find=True", ""))
    assert migrate("--write") == 0
    assert "TODO" not in path.read_text(encoding="utf-8")


def test_a_forced_switch_keeps_its_todos():
    path = saved(STUCK)
    for _ in range(2):
        assert migrate("--write", "--force-switch") == 1
        text = path.read_text(encoding="utf-8")
        assert (text.count("TODO"), "pytorch_lightning" in text) == (1, False)


def test_an_ignored_line_is_left_alone():
    path = saved(program("def reset(self, new):\n    self.hparams = new  # compat: ignore[LC207]"))
    assert migrate("--write") == 0
    assert "self.hparams = new" in path.read_text()


@pytest.mark.parametrize(("selection", "missing"), [("LC402", "LC101"), ("LC301", "LC402")])
def test_an_order_that_would_not_run_is_refused(selection, missing, capsys):
    path = saved(OLD)
    assert migrate("--write", "--select", selection) == 2
    assert missing in capsys.readouterr().err
    assert path.read_text(encoding="utf-8") == OLD


def test_a_script_waits_for_the_module_that_it_imports():
    model, script = saved(OLD), saved("import pytorch_lightning as pl\nfrom model import Model\n", "train.py")
    assert migrate("train.py", "--write") == 1
    assert (model.read_text(encoding="utf-8"), "import pytorch_lightning" in script.read_text()) == (OLD, True)
    assert migrate("--write") == 0


def test_a_project_of_a_later_release_is_refused(capsys):
    saved(OLD)
    saved("pytorch-lightning==2.1.0\n", "requirements.txt")
    assert main(["migrate"]) == 2
    assert "--release" in capsys.readouterr().err


def test_after_the_switch_the_requirement_to_change_is_named(capsys):
    saved(OLD)
    saved("torch\npytorch-lightning==1.2.10\n", "requirements.txt")
    assert main(["migrate", "--write"]) == 0
    assert "requirements.txt, line 2 still asks for the old package" in capsys.readouterr().err


@pytest.mark.slow
def test_it_imports_neither_torch_nor_lightning():
    saved(OLD)
    code = "import sys, compat.cli; compat.cli.main(['migrate']); assert not {'torch', 'lightning'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


def test_code_with_no_sign_of_an_old_release_is_left_alone():
    path = saved(text := "import pytorch_lightning as pl\n\npl.Trainer(devices=1)\n")
    assert (main(["migrate", "--write"]), path.read_text()) == (0, text)


def test_a_guessed_release_is_remembered_until_the_switch(capsys):
    old = program(
        "@pl.data_loader\ndef train_dataloader(self):\n    pass",
        "pl.Trainer(max_nb_epochs=2, early_stop_callback=None)",
    )
    path = saved(old)
    assert main(["migrate", "--write"]) == 0
    at_once = path.read_text()
    saved(old)
    assert main(["migrate", "--write", "--select", "LC206"]) == 1
    assert "# compat: written for Lightning 0." in path.read_text()
    assert main(["migrate", "--write"]) == 0
    assert path.read_text() == at_once


def test_a_package_that_is_imported_through_a_link_is_migrated_once():
    for folder in "shared", "task":
        Path(folder).mkdir()
    model = saved(OLD, "shared/__init__.py")
    Path("task/shared").symlink_to("../shared")
    saved("import pytorch_lightning as pl\nfrom shared import Model\n", "task/train.py")
    assert migrate("--write") == 0
    assert "import lightning.pytorch as pl" in model.read_text(encoding="utf-8")


def test_a_switch_without_a_proof_says_that_nothing_was_run(capsys):
    saved(OLD)
    assert migrate("--write") == 0
    assert "has not been run" in capsys.readouterr().err
