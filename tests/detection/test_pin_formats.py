"""Each place where a project names its release, and each way of writing it."""

import codecs
import json
from pathlib import Path

import pytest

OLD = "import pytorch_lightning as pl\n"
GITHUB = "https://github.com/PyTorchLightning/pytorch-lightning"


def found(choice):
    return choice.release.version, choice.source


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": cell.splitlines(True)} for cell in cells]})


@pytest.mark.parametrize(
    ("line", "version"),
    [
        ("pytorch-lightning==0.8.5", "0.8.5"),
        ("PyTorch_Lightning == 0.8.5  # not 0.9.0", "0.8.5"),
        ("pytorch.lightning===0.8.5", "0.8.5"),
        ("pytorch-lightning[extra]==0.8.5 ; python_version >= '3.6'", "0.8.5"),
        ("pytorch-lightning==0.8.5 \\\n    --hash=sha256:0123", "0.8.5"),
        ("pytorch-lightning\\\n==0.8.5", "0.8.5"),
        ("pytorch\u2011lightning\u00a0\u2265\u00a00.8.5", "0.8.5"),
        ("pytorch-lightning==0.8", "0.8.0"),
        ("pytorch-lightning==0.9.1rc1", "0.9.1rc1"),
        ("pytorch-lightning==0.5.3.2", "0.5.3.2"),
        ("pytorch-lightning>=0.4.6", "0.4.6"),
        ("pytorch-lightning>=0.9.0rc2", "0.9.0rc2"),
        ("pytorch-lightning<0.10.0,>=0.9.0", "0.9.0"),
        ("pytorch-lightning>=0.8.4,!=0.8.4", "0.8.5"),
        ("pytorch-lightning>=0.7.7", "0.8.0"),
        ("pytorch-lightning>0.8.5", "0.9.0"),
        ("pytorch-lightning~=0.8.4", "0.8.4"),
        ("pytorch-lightning==0.9.*", "0.9.0"),
        ("pytorch-lightning==1.0.*", "1.0.8"),
        ("pytorch-lightning<0.9", "0.8.5"),
        ("pytorch-lightning<=0.7.5", "0.7.5"),
        ("pytorch-lightning=0.7.6=pypi_0", "0.7.6"),
        ("pytorch-lightning      0.7.6", "0.7.6"),
        (f"git+{GITHUB}.git@0.9.0", "0.9.0"),
        ("-e git+https://example.org/fork/pytorch-lightning.git@v0.8.5_fixes#egg=pytorch-lightning", "0.8.5"),
        ("git+https://example.org/fork/pl.git@0.7.6#egg=pytorch_lightning", "0.7.6"),
        ("pytorch-lightning @ git+ssh://git@example.org/fork/pl.git@0.7.6", "0.7.6"),
        (f"pytorch-lightning @ {GITHUB}/archive/refs/tags/0.7.5.tar.gz", "0.7.5"),
        ("./wheels/pytorch_lightning-0.7.1-py3-none-any.whl", "0.7.1"),
    ],
)
def test_a_requirement_line(detect, line, version):
    choice = detect({"requirements.txt": f"torch==1.6.0\n\n{line}\nnumpy==1.0.4\n"})
    assert found(choice) == (version, "requirements.txt, line 3")
    assert choice.notes == ()


@pytest.mark.parametrize(
    "line",
    [
        "pytorch-lightning",
        "pytorch-lightning-bolts==0.4.0",
        "pytorch_lightning_spells==0.5.0",
        "my-pytorch-lightning==0.5.0",
        "lightning==0.7.1",
        f"git+{GITHUB}-bolts.git@0.4.0",
        "pytorch-lightning ; python_version >= '0.9'",
    ],
)
def test_what_is_no_pin(detect, line):
    choice = detect({"requirements.txt": line})
    assert choice.source.startswith("the default")
    assert choice.notes == ()


@pytest.mark.parametrize("line", [f"git+{GITHUB}.git@0a9f0e1", f"{GITHUB}/archive/master.zip", "pytorch-lightning<3"])
def test_a_pin_that_names_no_release_is_noted(detect, line):
    choice = detect({"requirements.txt": line, "train.py": "from pytorch_lightning import EvalResult"})
    assert found(choice) == ("0.9.0", "a guess from the API in use: EvalResult in train.py")
    assert "requirements.txt, line 1 is ignored: it asks for" in choice.notes[0]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("requirements.txt", "# caf\u00e9\npytorch-lightning==0.7.6\n"),
        ("Pipfile", '[packages]\npytorch-lightning = "==0.7.6"  # caf\u00e9\n'),
    ],
)
def test_however_it_was_saved(detect, name, text, encoding, ending):
    assert found(detect({name: text.replace("\n", ending).encode(encoding)})) == ("0.7.6", f"{name}, line 2")


def test_utf_16_appended_to_a_plain_file(detect):
    data = b"numpy\r\n" + codecs.BOM_UTF16_LE + "pytorch-lightning==0.7.6\r\n".encode("utf-16-le")
    assert found(detect({"requirements.txt": data})) == ("0.7.6", "requirements.txt, line 2")


@pytest.mark.parametrize("include", ["-r lib/a.txt", "-rlib/a.txt", "--requirement=lib/a.txt  # all", "-c lib\\a.txt"])
def test_includes_are_followed_and_may_loop(detect, include):
    files = {"requirements.txt": include, "lib/a.txt": "-r ../requirements.txt\n-r b.txt"}
    choice = detect({**files, "lib/b.txt": "pytorch-lightning==0.7.3"})
    assert found(choice) == ("0.7.3", f"{Path('lib/b.txt')}, line 1")
    assert choice.notes == ()


def test_includes_that_cannot_be_had_are_noted(detect):
    choice = detect({"requirements.txt": "-r gone.txt\n-r https://example.org/a.txt\npytorch-lightning==0.7.3"})
    assert choice.release.version == "0.7.3"
    assert choice.notes == (
        "gone.txt was not read: there is no such file",
        "https://example.org/a.txt, which requirements.txt includes, was not fetched",
    )


POETRY_LOCK = """\
[[package]]
name = "optuna"
version = "0.9.0"
[package.dependencies]
pytorch-lightning = ">=0.7.1"
[[package]]
name = "pytorch-lightning"
version = "0.8.5"
"""
PIPFILE_LOCK = json.dumps({"default": {"pytorch-lightning": {"hashes": [], "version": "==0.8.5"}}}, indent=1)


@pytest.mark.parametrize(
    ("name", "text", "position"),
    [
        ("requirement.txt", "pytorch-lightning==0.8.5", "line 1"),
        ("Requirements-GPU.TXT", "pytorch-lightning==0.8.5", "line 1"),
        ("requirements/base.txt", "pytorch-lightning==0.8.5", "line 1"),
        ("misc/setup/requirements.txt", "pytorch-lightning==0.8.5", "line 1"),
        ("paper.yaml", "dependencies:\n  - python=3.7\n  - pip:\n    - pytorch-lightning==0.8.5", "line 4"),
        ("environment.yml", "dependencies:\n- conda-forge::pytorch-lightning=0.8.5=py_0", "line 2"),
        ("environment.yml", "dependencies: [pytorch-lightning=0.8, torch=1.6]", "line 1"),
        ("spec-file.txt", "@EXPLICIT\nhttps://example.org/noarch/pytorch-lightning-0.8.5-py_0.tar.bz2", "line 2"),
        ("setup.py", "setup(\n  install_requires=['torch', 'pytorch_lightning>=0.8.5'])", "line 2"),
        ("setup.py", "V = '0.8.5'\nsetup(install_requires=[f'pytorch-lightning=={V}'])", "line 2"),
        ("setup.py", "V = '0.8.5'\nsetup(install_requires=['pytorch-lightning==%s' % V])", "line 2"),
        ("setup.py", "NEEDS = '''\ntorch\npytorch-lightning==0.8.5\n'''.split()", "line 3"),
        ("setup.py", "print 'old'\nsetup(install_requires=['pytorch-lightning==0.8.5'])", "line 2"),
        ("setup.cfg", "[options]\ninstall_requires =\n    pytorch-lightning >= 0.8.5, < 0.9", "line 3"),
        ("pyproject.toml", '[project]\ndependencies = [\n  "pytorch-lightning==0.8.5",\n]', "line 3"),
        ("pyproject.toml", '[tool.poetry.dependencies]\npytorch_lightning = "^0.8.5"', "line 2"),
        ("pyproject.toml", '[tool.poetry.dependencies]\npytorch-lightning = {version = "~0.8.5"}', "line 2"),
        ("pyproject.toml", '[tool.poetry.dependencies.pytorch-lightning]\ngit = "x"\ntag = "0.8.5"', "line 1"),
        ("pyproject.toml", '[tool.poetry.dependencies]\npytorch-lightning\u00a0= "0.8.5"', "line 2"),
        ("poetry.lock", POETRY_LOCK, "line 7"),
        ("Pipfile", '[packages]\npytorch-lightning = "==0.8.5"', "line 2"),
        ("Pipfile.lock", PIPFILE_LOCK, "line 3"),
        ("docker/Dockerfile.gpu", "RUN pip install \\\n  torch \\\n  # why\n  pytorch-lightning==0.8.5", "line 4"),
        ("Dockerfile", "ARG PL=0.8.5\nRUN pip install pytorch-lightning==${PL}", "line 2"),
        ("install.sh", "python -m pip install 'pytorch-lightning>=0.8.5' torch==1.6.0", "line 1"),
        ("paper.egg-info/requires.txt", "pytorch-lightning==0.8.5", "line 1"),
    ],
)
def test_a_kind_of_file(detect, name, text, position):
    choice = detect({name: text})
    assert found(choice) == ("0.8.5", f"{Path(name)}, {position}")
    assert choice.notes == ()


def test_a_conda_file_includes_requirements(detect):
    files = {"env.yml": "dependencies:\n- pip:\n  - -r file:a.txt", "a.txt": "pytorch-lightning==0.7.1"}
    assert found(detect(files)) == ("0.7.1", "a.txt, line 1")


def test_other_yaml_is_no_conda_file(detect):
    assert detect({"config.yaml": "title: pytorch-lightning 0.7.1"}).source.startswith("the default")


def test_setup_py_is_not_run_and_its_prose_is_no_pin(detect):
    text = """
        "pytorch-lightning==0.6.0 is too old"
        open("ran", "w")
        setup(description="Faster than pytorch-lightning==0.7.1", install_requires=["pytorch-lightning==0.9.0"])
    """
    choice = detect({"setup.py": text})
    assert (choice.release.version, choice.notes) == ("0.9.0", ())
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    "line",
    [
        "pip install pytorch-lightning==0.7.6",
        "- pytorch-lightning = 0.7.6",
        "conda install pytorch-lightning=0.7.6 -c conda-forge",
        "* PyTorch Lightning 0.7.6",
        "Tested with Pytorch-Lightning (v0.7.6).",
        "We use PyTorch Lightning version 0.7.6.",
        "- `pytorch_lightning` >= 0.7.6",
        "- **pytorch\\_lightning**: 0.7.6+",
        "<li>pytorch-lightning &gt;= 0.7.6</li>",
        f"- [PyTorch Lightning]({GITHUB}) 0.7.6",
        "| pytorch-lightning | 0.7.6 |",
        "- PyTorch Lightning 0.7.x",
        "It does not work with pytorch-lightning==0.9.0; use pytorch-lightning==0.7.6",
    ],
)
def test_a_readme(detect, line):
    choice = detect({"README.md": f"# Paper\n{line}\n"})
    assert found(choice) == ("0.7.6", "README.md, line 2")
    assert choice.notes == ()


@pytest.mark.parametrize(
    "line",
    [
        "Built with PyTorch Lightning. 0.9 is our accuracy.",
        "| PyTorch Lightning | 93.5 |",
        "PyTorch Lightning, torch 1.0.1",
        "This doesn't run on PyTorch Lightning 1.0.",
        f"See {GITHUB}/issues/1023",
        "pip install pytorch-lightning-bolts==0.4.0",
    ],
)
def test_a_readme_that_names_none(detect, line):
    assert detect({"README.md": line}).source.startswith("the default")


def test_a_notebook_that_installs_it(detect):
    files = {"paper.ipynb": notebook("import os", "!pip install -q pytorch-lightning==0.8.1")}
    assert found(detect(files, ".")) == ("0.8.1", "paper.ipynb, cell 2")


@pytest.mark.parametrize(
    ("written", "version"),
    [
        ("==1.5.*", "1.5.10"),
        ("==1.*", "1.9.5"),
        (">=1.2", "1.2.0"),
        (">1.0.8", "1.1.0"),
        ("~=1.6.3", "1.6.3"),
        ("~=1.7.0", "1.7.7"),
        ("~=1.7.0,!=1.7.7", "1.7.6"),
        ("~1.7", "1.7.7"),
        ("~=1.7", "1.7.0"),
        ("<2", "1.9.5"),
        ("<2.0.0", "1.9.5"),
        ("<=1.7.4", "1.7.4"),
        (">=1.4,<2", "1.4.0"),
        ("^1.6", "1.6.0"),
        ("=1.8", "1.8.6"),
        ("=1.5.10=pyhd8ed1ab_0", "1.5.10"),
        ("==1.3.7.post0", "1.3.7.post0"),
        ("==1.8.3post1", "1.8.3.post1"),
        ("[extra]==1.4.0rc1", "1.4.0rc1"),
    ],
)
def test_a_specifier_chooses_among_the_releases_of_1_x(detect, written, version):
    choice = detect({"requirements.txt": f"pytorch-lightning{written}"})
    assert (choice.release.version, choice.notes) == (version, ())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("requirements.txt", "lightning[extra]==1.9.4"),
        ("environment.yml", "dependencies:\n  - lightning=1.9.4"),
        ("pyproject.toml", '[tool.poetry.dependencies]\nlightning = "^1.9.4"'),
        ("setup.py", "setup(install_requires=['lightning>=1.9.4,<2'])"),
    ],
)
def test_the_unified_package_counts_for_either_name(detect, name, text):
    assert detect({name: text, "train.py": OLD}).release.version == "1.9.4"
    choice = detect({name: text, "train.py": "import lightning.pytorch as pl"})
    assert choice.release.version == "1.9.4"
    assert choice.source.startswith(name)
