"""The manual's commands and Python examples run, in a project such as its reader has.

A block marked `sh`, `console` or `python` is run. One that leaves something out with `...` only has to compile.
The guide's examples are run by test_guide.py, and the core's by core/test_examples.py. `setup` is run
by the tests in environment/.
"""

import ast
import re
import shlex
import shutil
from pathlib import Path

import pytest
from promises.manual import PAGES, ROOT, blocks

from compat.cli import main

pytestmark = pytest.mark.slow

SCRIPT = Path(__file__).with_name("samples") / "train.py"
CHECKPOINT = ROOT / "tests" / "conformance" / "files" / "0.9.0-zip.ckpt"
OTHERS_RUN = ("migration_guide.md", "docs/core.md")

PROGRAM = """
import sys
from compat.cli import main

del sys.modules["pytorch_lightning"]
status = main(sys.argv[1:])
has_findings = status == 1 and sys.argv[1] in ("check", "migrate") and "--write" not in sys.argv
assert status == 0 or has_findings, status
sys.stdout.flush()
"""
PYTEST = """
import pytest

assert pytest.main(["test_example.py", "--compat-update-golden", "-p", "no:hypothesispytest"]) == 0
"""
CLI_SCRIPT = """
from pytorch_lightning.cli import LightningCLI
from pytorch_lightning.demos.boring_classes import BoringModel

assert LightningCLI(BoringModel).trainer.global_step == 3
"""
# What an example may take for granted.
GIVEN = """
import compat
import pytorch_lightning as pl
from compat.traces import recording
from my_project import Classifier as Model

del Model.test_epoch_end, Model.test_dataloader
with recording("before.trace"):
    pl.Trainer(max_epochs=1).fit(Model())
self = module = model = Model()
trainer, callbacks, hparams = pl.Trainer(max_epochs=1), [], {}
"""


@pytest.fixture
def project(tmp_path, page):
    Path(".git").mkdir()
    if page.startswith("examples/"):
        shutil.copytree((ROOT / page).parent, ".", dirs_exist_ok=True)
        return tmp_path
    if page == "docs/lightning-cli.md":
        Path("requirements.txt").write_text("pytorch-lightning==1.9.5\n")
        Path("train.py").write_text(CLI_SCRIPT)
        Path("mnist.yaml").write_text("trainer:\n  limit_train_batches: 1\n  limit_val_batches: 1\n")
        return tmp_path
    Path("requirements.txt").write_text("pytorch-lightning==0.9.0\n")
    if "train_ported.py" in PAGES[page]:
        assert main(["migrate", "--write", shutil.copy(SCRIPT, "train_ported.py")]) == 0
    shutil.copy(SCRIPT, "train.py")
    for name in re.findall(r"epoch=\d+\.ckpt", PAGES[page]):
        shutil.copy(CHECKPOINT, name)
    return tmp_path


def commands(page):
    """Ours, each with the output that the page shows for it."""
    for block in blocks(page, "sh"):
        yield from ((line, "") for line in re.findall(r"^lightning-compat (?!setup)(.+)", block, re.MULTILINE))
    for block in blocks(page, "console"):
        yield from re.findall(r"^\$ lightning-compat (.+)\n((?:[^$].*\n)*)", block, re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if any(commands(page))])
def test_the_commands_of_a_page_in_their_order(page, project, forks):
    program = project / ".program"
    program.write_text(PROGRAM)
    for line, output in commands(page):
        forks.run(program, *shlex.split(line, comments=True))
        assert output in Path(".program.log").read_text()


@pytest.mark.parametrize(
    ("page", "example"),
    [
        pytest.param(page, example, id=f"{page}-{number}")
        for page in PAGES
        for number, example in enumerate(blocks(page, "python"), 1)
        if page not in OTHERS_RUN
    ],
)
def test_a_python_example(page, example, project, forks):
    if any(isinstance(node, ast.Expr) and ast.unparse(node) == "..." for node in ast.walk(ast.parse(example))):
        pytest.skip("The example leaves a part out, so it is only parsed.")
    shutil.copy(SCRIPT, "my_project.py")
    if "def test_" in example:
        Path("test_example.py").write_text(example)
        Path("example.py").write_text(f'import sys\ndel sys.modules["pytorch_lightning"]\n{PYTEST}')
        forks.run(project / "example.py")
    else:
        Path("example.py").write_text(GIVEN + example)
        forks.run(project / "example.py", release="0.9.0")
