"""Child processes, and projects with modules of their own called `compat` or `lightning`."""

import ast
import os
from pathlib import Path

import pytest

import compat

pytestmark = pytest.mark.slow

VERSION = "import pytorch_lightning as pl; print(pl.__version__)"
STARTS_PYTHON = "import subprocess, sys; sys.exit(subprocess.call([sys.executable, *sys.argv[1:]]))"


def test_children_and_grandchildren_get_the_release(write, launch):
    parent = write("parent.py", STARTS_PYTHON)
    done = launch(parent, parent, "-c", VERSION, release="0.7.6")
    assert (done.stdout, done.stderr.count("lightning-compat")) == ("0.7.6\n", 1)


def test_a_nested_run_keeps_the_parents_settings(write, launch):
    write("requirements.txt", "pytorch-lightning==1.0.8")
    shown = "s = current_settings(); print(s.release, s.strict, s.drift, s.devices, s.precision, s.pins)"
    child = write("child.py", f"from compat.launch.install import current_settings; {shown}")
    done = launch("--strict", "--devices", "2", write("parent.py", STARTS_PYTHON), "-m", "compat", "run", child)
    assert done.stdout == "0.9.0 True True 2 None {'pytorch-lightning': '1.0.8'}\n"


@pytest.mark.parametrize("method", ["spawn", "forkserver", "fork"])
def test_multiprocessing(write, launch, method):
    write("compat.py", "NAME = 'theirs'")
    script = """
        import multiprocessing, sys
        import compat, pytorch_lightning as pl
        def describe():
            return pl.__version__, compat.NAME
        if __name__ == "__main__":
            with multiprocessing.get_context(sys.argv[1]).Pool(1) as pool:
                print(*pool.apply_async(describe).get(30))
    """
    assert launch(write("train.py", script), method).stdout == "0.9.0 theirs\n"


def test_another_sitecustomize_still_runs(write, launch):
    write("site/sitecustomize.py", "MARK = 'theirs'")
    child = f"import sitecustomize; print(sitecustomize.MARK); {VERSION}"
    done = launch(write("parent.py", STARTS_PYTHON), "-c", child, env={"PYTHONPATH": os.path.abspath("site")})
    assert done.stdout == "theirs\n0.9.0\n"


def test_a_broken_sitecustomize_does_not_cost_the_child_its_release(write, launch):
    write("site/sitecustomize.py", "raise OSError('broken')")
    done = launch(write("parent.py", STARTS_PYTHON), "-c", VERSION, env={"PYTHONPATH": os.path.abspath("site")})
    assert done.stdout == "0.9.0\n"


def test_a_child_without_lightning_is_left_alone(write, launch):
    child = "import site, sys; site.execsitecustomize(); print('sitecustomize' in sys.modules, 'compat' in sys.modules)"
    done = launch(write("parent.py", STARTS_PYTHON), "-S", "-c", child)
    assert (done.stdout, done.stderr.count("\n")) == ("True False\n", 1)


@pytest.mark.parametrize("file", ["compat.py", "compat/__init__.py", "lib/compat.py"])
def test_the_projects_own_compat_wins(write, launch, file):
    write(file, "import pytorch_lightning as pl; NAME = pl.__version__")
    script = write("train.py", "import sys; sys.path.insert(0, 'lib'); from compat import NAME; print(NAME)")
    assert launch(script).stdout == "0.9.0\n"


def test_the_projects_compat_runs_only_once_the_script_imports_it(write, launch):
    write("compat.py", "from pytorch_lightning import Trainer; print('theirs')")
    script = "import sys, torch, test_tube; from pytorch_lightning import Trainer; print('script'); import compat"
    assert launch(write("train.py", script)).stdout == "script\ntheirs\n"


def test_without_one_the_name_is_still_this_package(write, launch):
    script = "import compat, compat.diagnostics; compat.uninstall(); print(compat.__spec__.loader is compat.__loader__)"
    assert launch(write("train.py", script)).stdout == "True\n"


def test_what_a_script_loads_never_needs_the_name_compat():
    package = Path(compat.__file__).parent
    found = [
        f"{path.relative_to(package)}:{node.lineno}"
        for part in ("checkpoints", "core", "drift", "legacy", "loop", "runtime")
        for path in (package / part).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if (isinstance(node, ast.ImportFrom) and node.module == "compat")
        or (isinstance(node, ast.Import) and any(alias.name.partition(".")[0] == "compat" for alias in node.names))
    ]
    assert found == []


def test_an_awkward_project_trains(write, launch):
    """Both namesakes, a broken torchvision, a hard-coded GPU and a spawned worker: in one run, since each is slow."""
    write("compat.py", "RATE = 0.5")
    write("torchvision/__init__.py", "raise RuntimeError('built for another torch')")
    write("torchvision-0.7.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: torchvision\nVersion: 0.7.0")
    write(
        "lightning.py",
        """
        import pytorch_lightning as pl, torch
        from compat import RATE

        class Net(pl.LightningModule):
            def __init__(self):
                super().__init__()
                self.weight = torch.nn.Parameter(torch.zeros(1, device="cuda"))
            def training_step(self, batch, batch_idx):
                print(*batch["version"], self.device)
                return {"loss": self.weight * batch["x"].cuda(), "log": {"one": 1}}
            def configure_optimizers(self):
                return torch.optim.SGD(self.parameters(), RATE)
        """,
    )
    write(
        "train.py",
        """
        import pytorch_lightning as pl, torch

        class Rows(torch.utils.data.Dataset):
            def __len__(self):
                return 1
            def __getitem__(self, index):
                return {"version": pl.__version__, "x": torch.cuda.FloatTensor([3])}

        if __name__ == "__main__":
            from lightning import Net
            net = Net().cuda()
            loader = torch.utils.data.DataLoader(Rows(), num_workers=1, multiprocessing_context="spawn")
            pl.Trainer(gpus=1, max_epochs=1, progress_bar_refresh_rate=0).fit(net, loader)
            print(net.weight.item())
        """,
    )
    done = launch("--accelerator", "cpu", "train.py")
    assert (done.returncode, done.stdout) == (0, "0.9.0 cpu\n-1.5\n"), done.stderr
    assert "LC101 lightning.py:8: " in done.stderr.partition("summary of this run")[2]


def test_a_shell_script_gives_each_python_the_release(write, launch, python, launcher):
    write("train.py", "import sys, pytorch_lightning as pl\nprint(pl.__version__, sys.argv[1])")
    write("scripts/sweep.sh", 'for rate in "$@"; do python train.py "$rate"; done\nexit 3')
    done = launch("scripts/sweep.sh", "0.1", "a b", env={"PATH": "/usr/bin:/bin"})
    assert (done.returncode, done.stdout) == (3, "0.9.0 0.1\n0.9.0 a b\n")
    assert "follows one Python process" in python(launcher, "record", "-o", "a.trace", "scripts/sweep.sh").stderr
