"""What `setup` takes a project to need. Nothing here asks the index."""

import json
import subprocess
from datetime import date
from pathlib import Path

import pytest
from environment.projects import write_project

from compat.detection.reading import Reader
from compat.environment.needs import read_needs, top_of_project
from compat.environment.period import period_of
from compat.errors import UsageError
from compat.releases import find_release

WANTED = {"einops": "==0.3.0", "scipy": ""}


def needs_of(files, folder=".", *additions, **options):
    write_project(Path(), files)
    return read_needs(Path(folder).resolve(), Reader(), additions, **options)


def libraries(*arguments, **options):
    return {name: str(each.specifier) for name, each in needs_of(*arguments, **options).libraries.items()}


@pytest.mark.parametrize(
    "files",
    [
        {"requirements.txt": "einops==0.3.0  # shapes\nSciPy\ndataclasses\npkg-resources==0.0.0"},
        {"requirements.txt": "\ufeffeinops == 0.3.0\r\nscipy\r\n".encode()},
        {"requirements.txt": "einops==0.3.0\nscipy\n".encode("utf-16")},
        {"requirements.txt": "einops==0.3.0 \\\n  --hash=sha256:00\nscipy\npywin32; sys_platform == 'nowhere'"},
        {"requirements.txt": "-r more/base.txt\n-c limits.txt", "more/base.txt": "einops\nscipy"}
        | {"limits.txt": "einops==0.3.0\nkornia==0.5.0"},
        {"requirements.txt": "einops==0.3.0\nscipy @ file:///tmp/build/80754af9/scipy_1597686649129/work"},
        {"requirements.txt": "einops==0.3.0\nscipy", "requirements-dev.txt": "black==20.8b1"},
        {"environment.yml": "dependencies:\n- python=3.8\n- mkl=2020\n- scipy\n- pip:\n  - einops==0.3.0"},
        {"setup.py": "BASE = ['scipy']\nsetup(install_requires=BASE + ['einops==0.3.0'], tests_require=['x>1'])"},
        {"setup.cfg": "[options]\ninstall_requires =\n    einops==0.3.0\n    scipy"},
        {"pyproject.toml": '[project]\ndependencies = ["einops==0.3.0", "scipy"]'},
        {"pyproject.toml": '[tool.poetry.dependencies]\npython = "^3.8"\neinops = "==0.3.0"\nscipy = "*"'},
        {"Pipfile": '[packages]\neinops = {version = "==0.3.0"}\nscipy = "*"\n[dev-packages]\nblack = "*"'},
        {"Pipfile": '[packages]\neinops = "*"\nscipy = "*"'}
        | {"poetry.lock": '[[package]]\nname = "einops"\nversion = "0.3.0"'},
        {"Dockerfile": "RUN pip install --no-cache-dir einops==0.3.0 \\\n  scipy && echo done"},
        {"Dockerfile": "RUN pip install --progress-bar off --cache-dir cache -t ./lib einops==0.3.0 --compile scipy"},
        {"requirements.txt": 'einops==0.3.0; python_version < "3.9"\nscipy\nbackports.zoneinfo; python_version < "3.9"'}
        | {"train.py": "import einops"},
        {"requirements.txt": "einops==0.3.0\nscipy", "demo/requirements.txt": "scipy==1.13.0"},
        {"requirements.txt": "einops==0.3.0\nscipy", "README.md": "Do not run `pip install scipy==1.1.0`."},
        {"README.md": "Run `pip install einops==0.3.0 scipy` and then pip install the rest"},
        {"train.py": "import einops, scipy.signal"}
        | {"a.ipynb": json.dumps({"cells": [{"cell_type": "code", "source": "!pip install einops==0.3.0 gdown"}]})},
    ],
)
def test_each_kind_of_file(files):
    assert libraries(files) == WANTED


def test_an_import_that_no_file_lists_is_added_only_if_its_name_is_certain():
    code = (
        "import cv2, os, mystery, utils\nfrom sklearn import svm\ntry:\n    import wandb\nexcept ImportError:\n    pass"
    )
    needs = needs_of({"train.py": code, "tests/test_it.py": "import pytest", "net.yaml": "_target_: timm.create_model"})
    assert set(needs.libraries) == {"opencv-python-headless", "scikit-learn", "timm"}
    assert needs.unexplained_imports == ["mystery"]


def test_the_projects_own_module_hides_a_library_of_its_name():
    assert libraries({"train.py": "import datasets", "datasets/cifar.py": ""}) == {}
    assert libraries({"train.py": "import datasets", "datasets/cifar.py": "", "README.md": "pip install datasets"})


def test_a_project_in_a_subfolder_ignores_its_neighbours_imports():
    files = {"python/requirements.txt": "einops==0.3.0", "python/train.py": "import scipy", "bench/a.py": "import timm"}
    assert libraries(files, "python") == WANTED


def test_the_top_of_a_project_is_the_nearest_folder_that_lists_libraries(tmp_path):
    write_project(
        tmp_path, {"envs/gpu.yml": "dependencies:\n- scipy", "src/a.py": "", "demo/requirements.txt": "scipy"}
    )
    assert top_of_project(tmp_path / "src", Reader()) == tmp_path
    assert top_of_project(tmp_path / "demo", Reader()) == tmp_path / "demo"


def test_urls_and_index_options_are_set_apart():
    text = "--extra-index-url https://example.org/simple\n-e git+https://example.org/lab/CLIP.git@main\n"
    needs = needs_of({"requirements.txt": text})
    assert needs.libraries == {}
    assert [(each.name, each.is_editable) for each in needs.located] == [("clip", True)]
    assert [each.index_option for each in needs.index_options] == [("--extra-index-url", "https://example.org/simple")]


@pytest.mark.parametrize(
    ("owner", "follows_urls", "expected"),
    [("rwightman", False, {"timm": ""}), ("rwightman", True, {}), ("a", False, {})],
)
def test_the_index_stands_in_only_for_the_makers_own_repository(owner, follows_urls, expected):
    files = {"requirements.txt": f"git+https://github.com/{owner}/pytorch-image-models.git"}
    assert libraries(files, follows_urls=follows_urls) == expected


def test_a_tag_in_such_a_url_is_a_pin():
    text = "git+https://github.com/huggingface/transformers.git@v3.0.2"
    assert libraries({"requirements.txt": text}) == {"transformers": "==3.0.2"}


@pytest.mark.parametrize(
    ("index", "held_back"), [("https://example.org/simple", {"lab-tools"}), ("https://download.pytorch.org/whl", set())]
)
def test_a_name_that_may_be_private_is_not_asked_of_the_public_index(index, held_back):
    files = {"requirements.txt": f"--extra-index-url {index}\nlab-tools==1.0\nscipy"}
    assert needs_of(files).held_back == held_back
    assert needs_of(files, ".", "lab-tools").held_back == needs_of(files, follows_urls=True).held_back == set()


def test_an_addition_wins_over_the_project():
    assert libraries({"requirements.txt": "einops==9"}, ".", "einops==0.3.0", "scipy") == WANTED


@pytest.mark.parametrize(("addition", "why"), [("torch==1.6", "cannot change torch"), ("./folder", "names no library")])
def test_a_wrong_addition_is_refused(addition, why):
    with pytest.raises(UsageError, match=why):
        libraries({}, ".", addition)


def test_the_projects_time_is_its_last_commit_to_code_that_is_not_mere_upkeep():
    def commit(name, day):
        Path(name).write_text(day)
        subprocess.run(["git", "add", name], check=True)
        author = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        subprocess.run(["git", *author, "commit", "-qm", name, "--date", f"{day}T12:00:00"], check=True)

    release = find_release("0.9.0")
    subprocess.run(["git", "init", "-q"], check=True)
    assert period_of(Path(), release).day == date(2020, 10, 7)
    for name, day in ("train.py", "2020-09-01"), ("README.md", "2021-03-01"), ("train.py", "2025-01-01"):
        commit(name, day)
    assert period_of(Path(), release).day == date(2020, 9, 1)


@pytest.mark.parametrize(("listed", "asked"), [("", ""), ("jsonargparse==3.9.0", "==3.9.0")])
def test_lightning_cli_brings_its_parser(listed, asked):
    code = "from pytorch_lightning.cli import LightningCLI\nLightningCLI(parser_kwargs={'parser_mode': 'omegaconf'})"
    found = needs_of({"train.py": code, "requirements.txt": listed}).libraries
    wanted = {each.requirement(each.specifier) for each in found.values()}
    assert wanted == {f"jsonargparse[signatures]{asked}", "omegaconf"}
