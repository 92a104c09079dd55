"""A helper is added once, where each file that calls it can import it."""

import subprocess
import sys
from pathlib import Path

import pytest

from compat.tools.analysis import Project
from compat.tools.analysis.sources import read_sources
from compat.tools.analysis.syntax import CannotRewrite
from compat.tools.editing.editor import Editor
from compat.tools.migrate.helper_module import with_helpers

CODE = '''"""Only what is called is taken."""
import math
from collections import deque

_FACTOR = 3


def unused():
    return deque()


# About it
def scaled(x):
    return math.sqrt(x) * _FACTOR
'''
CALL = "print(old(4))\n"


def migrated(files, code=CODE):
    """Each `old` becomes the helper, and each "old.Name" its dotted name. Returns the files that define it."""
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    paths = sorted(Path().rglob("*.py"))
    project = Project(read_sources(paths)[0], None)
    edit = Editor(project, paths)
    for call in project.calls("old"):
        edit.replace(call.func, edit.helper("scaled", code, call))
    for call in project.calls("locate"):
        edit.replace(call.args[0], repr(edit.helper_path("scaled", code, call)))
    project, created = with_helpers(project.with_files(edit.finish()), edit.helpers, paths)
    for source in *project.sources, *created:
        source.path.write_bytes(source.data)
    return [path.as_posix() for path in sorted(Path().rglob("*.py")) if "def scaled" in path.read_text()]


def printed(*arguments):
    return subprocess.run(
        [sys.executable, "-BES", *arguments], capture_output=True, text=True, check=True
    ).stdout.split()


LAYOUTS = {
    "one file": ({"train.py": CALL}, ["train.py"], ["train.py"]),
    "flat": ({"train.py": f"import model\n{CALL}", "model.py": CALL}, ["lightning_helpers.py"], ["train.py"]),
    "a package": (
        {
            "train.py": f"import net.a\n{CALL}",
            "net/a.py": f"from . import b\n{CALL}",
            "net/b.py": f"import net\n{CALL}",
        },
        ["net/lightning_helpers.py"],
        ["train.py"],
    ),
    "reached through a relative import": (
        {"train.py": f"import net\n{CALL}", "net/__init__.py": "from .deep import a\n", "net/deep/a.py": CALL},
        ["net/lightning_helpers.py"],
        ["train.py"],
    ),
    "imported under two names": (
        {
            "setup.py": "",
            "net/__init__.py": "",
            "net/train.py": "import model\n",
            "net/model.py": f"import loss\n{CALL}",
            "net/loss.py": CALL,
            "tests/test_model.py": "import net.model, net.loss\n",
        },
        ["net/lightning_helpers.py"],
        ["net/train.py"],
    ),
    "scripts in a folder": (
        {"setup.py": "", "tools/train.py": f"import model\n{CALL}", "tools/model.py": CALL},
        ["tools/lightning_helpers.py"],
        ["tools/train.py"],
    ),
    "run as a module": (
        {"setup.py": "", "net/__init__.py": "", "net/train.py": f"from net import a\n{CALL}", "net/a.py": CALL},
        ["net/lightning_helpers.py"],
        ["-m", "net.train"],
    ),
    "unrelated scripts": ({"a/train.py": CALL, "b/train.py": CALL}, ["a/train.py", "b/train.py"], ["b/train.py"]),
    "scripts side by side, run": ({"a/x.py": CALL, "a/y.py": CALL, "b.py": ""}, ["a/lightning_helpers.py"], ["a/x.py"]),
    "scripts side by side, imported": (
        {"a/x.py": CALL, "a/y.py": CALL, "b.py": ""},
        ["a/lightning_helpers.py"],
        ["-m", "a.x"],
    ),
    "the name is taken": (
        {"train.py": f"import model\n{CALL}", "model.py": CALL, "lightning_helpers.py": "mine = 1\n"},
        ["model.py", "train.py"],
        ["train.py"],
    ),
    "named in a string": (
        {"train.py": "from pydoc import locate\nprint(locate('old.Name')(4))\n"},
        ["lightning_helpers.py"],
        ["train.py"],
    ),
}


@pytest.mark.parametrize(("files", "homes", "command"), LAYOUTS.values(), ids=LAYOUTS)
def test_the_project_still_runs_as_it_did(files, homes, command):
    assert migrated(files) == homes
    assert set(printed(*command)) == {"6.0"}
    text = Path(homes[0]).read_text()
    assert "# About it\ndef scaled" in text
    assert "deque" not in text


def test_the_projects_own_names_keep_their_meaning():
    migrated({"train.py": f"_FACTOR = scaled = 5\n{CALL}print(_FACTOR, scaled)\n"})
    assert printed("train.py") == ["6.0", "5", "5"]


def test_an_import_that_would_clash_stays_in_the_module():
    assert migrated({"train.py": f"math = 1\n{CALL}print(math)\n"}) == ["lightning_helpers.py"]
    assert printed("train.py") == ["6.0", "1"]


def test_a_later_migration_adds_to_the_module_and_repeats_nothing():
    migrated({"train.py": f"import model, later, last\n{CALL}", "model.py": CALL, "later.py": "", "last.py": ""})
    migrated({"later.py": CALL})
    migrated({"last.py": CALL}, "import operator\n\n\ndef scaled(x):\n    return operator.neg(x)\n")
    assert printed("train.py") == ["6.0", "6.0", "-4", "6.0"]
    assert Path("lightning_helpers.py").read_text().count("def scaled") == 2


def test_a_configuration_cannot_name_what_no_script_could_import():
    with pytest.raises(CannotRewrite, match="no folder"):
        migrated({"a/train.py": "locate('old.Name')\n", "b/other.py": ""})


def test_a_long_helper_does_not_bury_the_only_script():
    assert migrated({"train.py": CALL}, CODE.replace("    return math", "    x += 0\n" * 20 + "    return math")) == [
        "lightning_helpers.py"
    ]
    assert printed("train.py") == ["6.0"]
