"""`run` against `python` itself, on the same script."""

import os
import py_compile
import signal
import subprocess
import sys
import zipapp
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

NOTICE = "lightning-compat: Lightning 0.9.0 (--release), imitating torch 1.6 (the default)\n"
ABOUT_ITSELF = """
    import atexit, pickle, sys
    import sibling
    class Own: pass
    print(sys.argv, sys.path[0], __name__, __file__, __package__, __spec__ and __spec__.name)
    print(globals().get("__cached__"))
    print(sorted(set(globals()) - {"__annotations__"}), type(__loader__).__name__, sibling.ARGV, sys.stdin.read())
    atexit.register(lambda: print(pickle.loads(pickle.dumps(Own)) is Own))
"""
SIBLING = "import sys; ARGV = list(sys.argv)"


@pytest.fixture
def assert_like_python(python, launch):
    def check(*words, status=0, **options):
        ours, theirs = launch(*words, **options), python(*words, **options)
        assert (ours.returncode, ours.stdout, ours.stderr) == (status, theirs.stdout, NOTICE + theirs.stderr)
        assert theirs.returncode == status

    return check


@pytest.mark.parametrize(
    "arguments", [[], ["--release", "x", "-m", "y", "--help", "--version", "--", "", "a b"], ["--", "--strict"]]
)
def test_a_script(write, assert_like_python, arguments):
    write("my code/sibling.py", SIBLING)
    assert_like_python(write("my code/train.py", ABOUT_ITSELF), *arguments, input="typed")


def test_a_link_finds_the_siblings_of_its_target(write, assert_like_python):
    write("code/sibling.py", SIBLING)
    os.symlink(write("code/train.py", ABOUT_ITSELF), "link")
    assert_like_python("link")


@pytest.mark.parametrize("target", ["app", "app.pyz", "app/compiled.pyc"])
def test_a_folder_a_zip_file_and_bytecode(write, assert_like_python, target):
    write("app/sibling.py", SIBLING)
    py_compile.compile(write("app/__main__.py", ABOUT_ITSELF), "app/compiled.pyc")
    zipapp.create_archive("app")
    assert_like_python(target, "1")


@pytest.mark.parametrize("module", ["top", "package", "package.train"])
def test_a_module(write, assert_like_python, module):
    write("sibling.py", SIBLING)
    write("package/__init__.py", "import sibling")
    for name in "top.py", "package/__main__.py", "package/train.py":
        write(name, ABOUT_ITSELF)
    assert_like_python("-m", module, "--strict", "--", "-m", "x")


@pytest.mark.parametrize("source", [b"\xef\xbb\xbfprint('\xc3\xa9')\r\n", b"# coding: latin-1\nprint('\xe9')"])
def test_encodings(assert_like_python, source):
    Path("train.py").write_bytes(source)
    assert_like_python("train.py")


@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("raise SystemExit(7)", 7),
        ("raise SystemExit('no data')", 1),
        ("def step():\n    return 1 / 0\ntry:\n    step()\nfinally:\n    {}['key']", 1),
        ("raise GeneratorExit", 1),
        ("print('unreached')\nif True print(1)", 1),
        ("import sys\nsys.excepthook = lambda kind, *_: print('hook', kind)\n1 / 0", 1),
        ("import sys\nsys.stdout.close()\nsys.stderr.close()", 0),
        ("import threading\nthreading.Timer(0.05, print, ['late']).start()", 0),
    ],
)
def test_endings(write, assert_like_python, source, status):
    assert_like_python(write("train.py", source), status=status)


def test_ctrl_c_ends_by_the_signal_with_the_scripts_traceback(write, launcher):
    # Short naps, since a signal that comes just ahead of one does not cut it short.
    waits = "for nap in range(6000): nap or print(flush=True); time.sleep(0.01)"
    write("train.py", f"import time\ntry:\n    {waits}\nfinally:\n    print('tidied')")
    with subprocess.Popen(
        [sys.executable, launcher, "run", "--release", "0.9.0", "train.py"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it ignored
    ) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate(timeout=30)
    assert (process.returncode, output) == (-signal.SIGINT, "tidied\n")
    assert (errors.count("File "), errors.count("KeyboardInterrupt")) == (1, 1)
    assert 'train.py", line 3' in errors


def test_a_failed_import_in_a_package_is_the_scripts_error(write, launch):
    write("package/__init__.py", "import missing_dependency")
    done = launch("-m", "package.train")
    assert (done.returncode, done.stderr.count("File ")) == (1, 1)
    assert done.stderr.endswith("ModuleNotFoundError: No module named 'missing_dependency'\n")


def test_python_m_compat_is_the_same_program(write, python, launch):
    write("code/sibling.py", SIBLING)
    script = write("code/train.py", ABOUT_ITSELF)
    done = python("-m", "compat", "run", "--release", "0.9.0", script)
    assert (done.returncode, done.stdout, done.stderr) == (0, launch(script).stdout, NOTICE)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere workers were never forks")
def test_workers_are_forks_as_they_were_until_python_3_14(launch, write):
    script = "import multiprocessing\nmultiprocessing.Process(target=lambda: print('forked')).start()"
    assert launch(write("train.py", script)).stdout == "forked\n"
