"""What `run` adds to `python`: its options, its own words, and its refusals."""

import subprocess

import pytest

from compat.diagnostics import codes

pytestmark = pytest.mark.slow

VERSION = "import pytorch_lightning as pl; print(pl.__version__)"
SETTINGS = "from compat.launch.install import current_settings; print(*vars(current_settings()).values())"
USES_AN_OLD_FEATURE = """
    import warnings
    from compat.diagnostics import add_to_summary, codes, warn_deprecated
    warnings.simplefilter("ignore")
    add_to_summary("uncalled", "on_epoch_done")
    warn_deprecated(codes.LOG_DICT, "log")
    print("finished")
"""


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "needs a script"),
        (["-m"], "needs a script"),
        (["absent.py"], "no script 'absent.py'"),
        (["package"], "no __main__.py"),
        (["old.ipynb"], "compat.install()"),
        (["-m", "absent"], "no module 'absent'"),
        (["-m", "absent.train"], "no module 'absent.train'"),
        (["-m", ".train"], "no module '.train'"),
        (["-m", "package"], "no __main__.py"),
        (["-m", "train.py"], "leave out -m"),
        (["-m", "sys"], "no Python code"),
        (["--release", "2.1.0", "train.py"], "2.1.0"),
        (["--release", "latest", "train.py"], "latest"),
        (["--torch", "1.1", "train.py"], "not imitated"),
        (["--accelerator", "tpu", "train.py"], "invalid choice"),
        (["--devices", "0", "train.py"], "not a whole number of at least 1"),
        (["--devices", "0,1", "train.py"], "CUDA_VISIBLE_DEVICES"),
    ],
)
def test_wrong_usage_is_status_2_and_runs_nothing(write, launch, words, cause):
    write("train.py", "print('ran')")
    write("package/__init__.py")
    write("old.ipynb", '{"cells": []}')
    done = launch(*words)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_where_the_release_comes_from(write, launch):
    write("project/requirements.txt", "pytorch-lightning==0.8.5")
    script = write("project/train.py", VERSION)
    pinned = launch(script, release=None)
    assert pinned.stdout == "0.8.5\n"
    assert pinned.stderr.startswith("lightning-compat: Lightning 0.8.5 (")
    assert "requirements.txt" in pinned.stderr
    assert launch("-m", "project.train", release=None).stdout == "0.8.5\n"
    assert launch(script, release=None, env={"COMPAT_RELEASE": "0.7.6"}).stdout == "0.7.6\n"
    assert launch(script, release="1.0.8", env={"COMPAT_RELEASE": "0.7.6"}).stdout == "1.0.8\n"


def test_the_options_outlast_an_install_in_the_script(write, launch):
    script = write("train.py", f"import compat; compat.install(); {SETTINGS}")
    options = "--strict --trust-checkpoints --no-drift --accelerator cpu --devices 2 --precision bf16 --local-loggers"
    assert (
        launch(*options.split(), script).stdout == "0.9.0 True True False None cpu 2 bf16 False None {} False () True\n"
    )
    assert launch(script).stdout == "0.9.0 False False True None None None None False None {} False () False\n"


def test_no_drift(write, launch):
    script = write("train.py", "import collections; print(hasattr(collections, 'Mapping'))")
    assert (launch(script).stdout, launch("--no-drift", script).stdout) == ("True\n", "False\n")


@pytest.mark.parametrize("ending", ["", "raise SystemExit(0)", "import io, sys; sys.stderr = io.StringIO()"])
def test_the_summary_comes_last(write, launch, ending):
    done = launch(write("train.py", f"{USES_AN_OLD_FEATURE}    {ending}"), stderr=subprocess.STDOUT)
    assert done.stdout.splitlines()[1:] == [
        "finished",
        "lightning-compat: summary of this run on Lightning 0.9.0",
        "Old code that works here but not on Lightning 2 (see `lightning-compat explain CODE`):",
        f"  LC101 train.py:5: {codes.LOG_DICT.finding.format('log')}.",
        "Methods that look like hooks, but were never called:",
        "  on_epoch_done",
    ]


def test_after_a_failure_the_error_comes_last(write, launch):
    assert launch(write("train.py", f"{USES_AN_OLD_FEATURE}    raise OSError('full')")).stderr.endswith(
        "OSError: full\n"
    )


def test_other_ranks_say_nothing(write, launch):
    assert launch(write("train.py", USES_AN_OLD_FEATURE), env={"RANK": "1"}).stderr == ""


def test_strict_stops_at_the_users_line_whatever_the_filters(write, launch):
    done = launch("--strict", write("train.py", USES_AN_OLD_FEATURE))
    assert (done.returncode, done.stdout) == (1, "")
    place, line, error = done.stderr.splitlines()[1:]
    assert (place.endswith('train.py", line 5'), line) == (True, '    warn_deprecated(codes.LOG_DICT, "log")')
    assert error.startswith("LegacyDeprecationWarning: [LC101]")


def test_a_users_mistake_has_a_traceback_only_on_request(write, launch):
    script = write("train.py", "\nimport os\nfrom pytorch_lightning import TrainResult")
    done = launch(script, release="0.8.5")
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert 'train.py", line 2' in done.stderr
    assert "0.9.0" in done.stderr.splitlines()[-1]
    assert "Traceback" in launch(script, release="0.8.5", env={"COMPAT_TRACEBACK": "1"}).stderr


def test_a_vendored_copy_is_not_passed_over_in_silence(write, launch):
    write("pytorch_lightning/__init__.py", "__version__ = 'changed'")
    done = launch(write("train.py", VERSION))
    assert done.stdout == "0.9.0\n"
    assert "own copy" in done.stderr


def test_a_missing_gpu_gets_a_hint(write, launch):
    script = write("train.py", "raise AssertionError('Torch not compiled with CUDA enabled')")
    assert launch(script).stderr.endswith("add --accelerator cpu before the script's name.\n")
    assert "does not redirect" in launch("--accelerator", "cpu", script).stderr.splitlines()[-1]


@pytest.mark.parametrize(
    "words",
    [
        ["-c", "import compat; compat.install('0.9.0', accelerator='cpu'); import pytorch_lightning"],
        ["-m", "compat", "--help"],
        ["-m", "compat", "run", "--help"],
        ["-m", "compat", "run", "--accelerator", "cpu", "train.py"],
    ],
)
def test_starting_up_imports_nothing_heavy(write, python, words):
    write("train.py")
    done = python("-X", "importtime", *words)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert imported & {"compat", "torch", "lightning", "numpy"} == {"compat"}


def test_a_pinned_torch_is_imitated_and_named_unless_another_is_asked_for(write, launch):
    write("requirements.txt", "pytorch-lightning==1.1.4\ntorch==1.7.1")
    write("train.py", SETTINGS)
    done = launch("train.py", release=None)
    assert "Lightning 1.1.4 (requirements.txt, line 1), imitating torch 1.7.1 (requirements.txt, line 2)" in done.stderr
    followed = launch("--torch", "1.9.0", "train.py", release=None)
    assert "imitating torch 1.7.1" not in followed.stderr
    assert "1.9.0" in followed.stdout
