"""Without `setup`, a library that is too new for the project is named, and so is the way out."""

import sys
from importlib import import_module, metadata
from pathlib import Path

import numpy as np
import pytest
from legacy.support import Slope, quiet_trainer

import compat
from compat.launch.library_errors import hint_for
from compat.releases import find_release

NEEDS_NUMPY_2 = pytest.mark.skipif(np.__version__ < "2", reason="NumPy 1 gives the old numbers")


def hint(code, pins=""):
    Path("requirements.txt").write_text(pins)
    compat.install("0.9.0")
    with pytest.raises(Exception) as caught:  # noqa: PT011
        exec(compile(code, str(Path("train.py").resolve()), "exec"), {"__name__": "train"})
    return hint_for(caught.value, find_release("0.9.0"))


@pytest.mark.parametrize(
    ("code", "library"),
    [
        ("from sklearn.utils import linear_assignment_", "scikit-learn"),
        ("import sklearn.externals.joblib", "scikit-learn"),
        ("from scipy import signal; signal.kaiser", "scipy"),
        ("from scipy.signal import firwin; firwin(5, 1.0, nyq=3.0)", "scipy"),
        ("import pandas; pandas.DataFrame().append", "pandas"),
        ("import pandas\nclass Mine(pandas.DataFrame): pass\nMine().append", "pandas"),
        ("from omegaconf import OmegaConf; OmegaConf.create({}).absent", "omegaconf"),
        ("import numpy; numpy.array([[1], [1, 2]])", "numpy"),
        ("try:\n    from scipy.misc import imread\nexcept ImportError as e:\n    raise RuntimeError from e", "scipy"),
    ],
)
def test_an_error_names_the_library_and_setup(code, library):
    assert hint(code).startswith(f"{library} {metadata.version(library)} may be too new for this project")


def test_the_hint_gives_the_pin_and_is_left_out_where_that_is_installed():
    code = "from scipy import signal; signal.kaiser"
    assert "since it pins 1.5.2. Run `lightning-compat setup`" in hint(code, "scipy==1.5.2")
    compat.uninstall()
    assert hint(code, f"scipy=={metadata.version('scipy')}") is None


def test_a_missing_library_is_named_as_on_the_index():
    assert hint("import skvideo").startswith("sk-video is not installed. Run `lightning-compat setup`")
    compat.uninstall()
    assert hint("import lab_tools", "lab-tools==1.0").startswith("lab-tools is not installed")


@pytest.mark.parametrize(
    "code",
    ["1 / 0", "None.x", "import os; os.absent", "import pandas; pandas.read_csv('absent')", "import torch; torch.x"],
)
def test_other_errors_get_no_hint(code):
    assert hint(code) is None


def test_a_downgrade_by_the_projects_requirements_is_recognised(monkeypatch, tmp_path):
    folder = tmp_path / "site" / "tensorboard-2.2.0.dist-info"
    folder.mkdir(parents=True)
    (folder / "METADATA").write_text("Name: tensorboard\nVersion: 2.2.0\n")
    monkeypatch.syspath_prepend(folder.parent)
    said = hint("raise TypeError('Descriptors cannot be created directly.')")
    assert "this Python has tensorboard 2.2.0" in said
    assert said.endswith("pip install 'tensorboard>=2.15'")


@pytest.mark.slow
def test_the_hint_follows_an_error_that_the_script_printed_itself(write, launch):
    write("train.py", "import sys\ntry:\n    import skvideo\nexcept ImportError:\n    sys.exit(3)")
    done = launch("train.py")
    assert (done.returncode, "sk-video is not installed" in done.stderr) == (3, True)


@NEEDS_NUMPY_2
@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "pins", "options", "is_said"),
    [
        ("import os, numpy as np", "", [], True),
        ("import helper", "", [], True),
        ("__import__('numpy')  # as a library would", "", [], False),
        ("import numpy", "numpy==2.1.0", [], False),
        ("import numpy", "", ["--no-drift"], False),
    ],
)
def test_numpy_2_is_in_the_summary_if_the_project_uses_it(write, launch, script, pins, options, is_said):
    write("helper.py", "def load():\n    from numpy import zeros\nload()")
    write("requirements.txt", pins)
    done = launch(*options, write("train.py", script))
    assert done.returncode == 0
    assert (f"numpy {np.__version__}: since 2.0" in done.stderr) == is_said


@NEEDS_NUMPY_2
def test_it_is_said_once_as_training_starts(use_release, capsys):
    use_release("0.9.0")
    for _ in range(2):
        quiet_trainer().fit(Slope())
    assert capsys.readouterr().err.count(f"numpy {np.__version__}: since 2.0") == 1


def test_metadata_reports_the_served_release_until_it_is_uninstalled(use_release):
    real = metadata.version("pytorch-lightning")
    use_release("1.5.10")
    assert metadata.version("pytorch_lightning") == metadata.version("PyTorch-Lightning") == "1.5.10"
    assert import_module("pkg_resources").get_distribution("pytorch-lightning").version == "1.5.10"
    assert list(metadata.distributions(path=[str(Path.cwd())])) == []
    compat.uninstall()
    assert metadata.version("pytorch-lightning") == real
    assert "pkg_resources" not in sys.modules or sys.modules["pkg_resources"].__path__


@pytest.mark.slow
def test_lightning_loads_beside_a_broken_library_that_only_torchmetrics_asks_for(write, launch):
    write("site/librosa/__init__.py", "raise OSError('sndfile library not found')")
    write("site/librosa-0.8.0.dist-info/METADATA", "Name: librosa\nVersion: 0.8.0\n")
    done = launch(write("train.py", "from pytorch_lightning import Trainer"), env={"PYTHONPATH": "site"})
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
@pytest.mark.cold
def test_a_projects_folder_named_tensorflow_does_not_stop_the_default_logger(write, launch):
    write("tensorflow/port.py", "")
    script = write("train.py", "import pytorch_lightning as pl\npl.Trainer().logger.log_metrics({'loss': 1}, 0)")
    done = launch("--release", "1.1.0", script)
    assert done.returncode == 0, done.stderr
    assert list(Path("lightning_logs").rglob("events.*"))
