"""What counts as evidence of a release, how firmly, and which releases it leaves open."""

import io
import json
import os
import pickle
import subprocess
import zipfile
from pathlib import Path

import pytest

from compat.detection import other_pins
from compat.releases import find_release
from compat.releases.versions import PUBLISHED

OLD = "import pytorch_lightning as pl\n"
FROM_1_5 = OLD + "pl.Trainer(strategy='ddp')\n"
SAMPLES = Path(__file__).parents[1]


def commit(day):
    dates = {"GIT_AUTHOR_DATE": f"{day}T12:00:00Z", "GIT_CONFIG_GLOBAL": os.devnull}
    for words in ("init -q", "add .", "-c user.name=a -c user.email=a@example.org commit -qm work"):
        subprocess.run(["git", *words.split()], check=True, env=os.environ | dates)


def notebook(source, output):
    return json.dumps({"cells": [{"cell_type": "code", "source": source, "outputs": [output]}]})


@pytest.mark.parametrize(
    "sentence",
    [
        "We used pytorch-lightning 0.9.0.",
        "Avoid pytorch-lightning 0.9.0, which broke our logs.",
        "Avoid pytorch-lightning==0.9.0",
        "pytorch-lightning==0.9.0 has a bug",
        "pytorch-lightning==0.9.0 doesn't work",
    ],
)
def test_a_sentence_in_a_nearer_readme_gives_way_to_a_pin(detect, sentence):
    files = {"requirements.txt": "pytorch-lightning==0.8.5", "demos/README.md": sentence}
    assert detect(files, "demos/fit.py").release.version == "0.8.5"


def test_a_command_in_a_nearer_readme_is_a_pin(detect):
    files = {"requirements.txt": "pytorch-lightning==0.8.5", "demos/README.md": "pip install pytorch-lightning==0.9.0"}
    assert detect(files, "demos/fit.py").release.version == "0.9.0"


def test_an_exact_version_in_the_readme_narrows_a_range(detect):
    files = {"setup.py": "x = 'pytorch-lightning>=1.6.0'", "README.md": "- [pytorch-lightning](https://a.b) == 1.6.4"}
    choice = detect(files)
    assert (choice.headline, choice.fitting) == ("Lightning 1.6.4 (README.md, line 1)", ())


@pytest.mark.parametrize(
    "code",
    [
        "print(pl.__version__)",
        "major = pl.__version__.split('.')[0]",
        "from pytorch_lightning import __version__",
        "NEW = pl.__version__ >= '1.7'\nif NEW:\n    from pytorch_lightning.loggers import Logger",
        "from pytorch_lightning import __version__ as v\nif v > '1.7':\n    pl.Trainer(accelerator='mps')",
    ],
)
def test_reading_the_version_tells_nothing_of_it(detect, code):
    choice = detect({"requirements.txt": "pytorch-lightning>=1.6.4", "train.py": OLD + code})
    assert (choice.release.version, choice.notes) == ("1.6.4", ())


@pytest.mark.parametrize("code", ["other/tool.py", "other/src/tool.py"])
def test_a_pin_of_other_code_is_a_guess(detect, code):
    choice = detect({"other/requirements.txt": "pytorch-lightning==0.7.6\ntorch==1.4.0", code: ""})
    place = f"{Path('other/requirements.txt')}, line 1"
    assert choice.headline == f"Lightning 0.7.6 (a guess from {place}, which may be meant for other code)"
    assert (choice.is_guess, choice.fitting) == (True, PUBLISHED)
    assert other_pins(choice.release, Path("train.py")).torch is None


def test_a_pin_beside_all_of_the_code_is_firm(detect):
    choice = detect({"src/requirements.txt": "pytorch-lightning==0.7.6", "src/train.py": OLD}, ".")
    assert (choice.release.version, choice.is_guess) == ("0.7.6", False)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("env.yml", "dependencies:\n- pytorch-lightning[version='{}']\n- pytorch[version='{}']\n- timm[version='{}']"),
        ("env.yml", 'dependencies:\n- a::pytorch-lightning[build=py_0, version="{}"]\n- "pytorch[version=\'{}\']"\n'
         "- timm[version={},build=py_0]"),
        ("env.yml", "dependencies: [pytorch-lightning[version='{}'], pytorch[version='{}'], timm[version='{}']]"),
        ("setup.sh", "conda install \"pytorch-lightning[version='{}']\" pytorch[version='{}'] timm[version='{}']"),
        ("README.md", "`conda install pytorch-lightning[version='{}'] pytorch[version='{}'] timm[version='{}']`"),
    ],
)  # fmt: skip
@pytest.mark.parametrize("versions", [("1.4.2", "1.8.1", "0.4.5"), (">=1.4.2,<1.5", ">=1.8.1,<1.9", "==0.4.5")])
def test_a_version_in_conda_s_brackets(detect, name, text, versions):
    choice = detect({name: text.format(*versions)})
    pins = other_pins(choice.release, Path("train.py"))
    assert (choice.release.version, pins.torch[:3], pins.libraries["timm"]) == ("1.4.2", "1.8", "0.4.5")


def test_a_range_leaves_open_what_it_allows_and_the_code_fits(detect):
    choice = detect({"requirements.txt": "pytorch-lightning>=1.2,<1.6.1", "train.py": FROM_1_5})
    assert choice.fitting == (*(f"1.5.{patch}" for patch in range(11)), "1.6.0")


@pytest.mark.parametrize(
    ("files", "day", "version", "newest"),
    [
        ({"train.py": FROM_1_5}, "2021-12-10", "1.5.5", "1.5.5"),
        ({"train.py": OLD}, "2019-09-20", "0.4.9", "0.4.9"),
        ({"requirements.txt": "pytorch-lightning~=1.7.0"}, "2022-08-20", "1.7.2", "1.7.2"),
        ({"requirements.txt": "pytorch-lightning<2"}, "2022-07-20", "1.6.5", "1.6.5"),
        ({"requirements.txt": "pytorch-lightning>=1.5.2"}, "2022-07-20", "1.5.2", "1.6.5"),
        ({"requirements.txt": "pytorch-lightning==1.7.*"}, "2001-01-01", "1.7.7", "1.7.7"),
    ],
)
def test_no_release_postdates_the_last_commit(detect, files, day, version, newest):
    detect(files)
    commit(day)
    choice = detect({}, ".")
    assert choice.release.version == version
    assert (choice.fitting or (version,))[-1] == newest


@pytest.mark.parametrize(
    ("sample", "version"),
    [
        ("conformance/files/0.8.5-nonzip.ckpt", "0.8.5"),
        ("conformance/files/0.9.0-zip.ckpt", "0.9.0"),
        ("checkpoint_files/samples/fit-1.4.9.ckpt", "1.4.9"),
    ],
)
@pytest.mark.parametrize("place", ["weights/best.ckpt", "lightning_logs/version_0/checkpoints/epoch=3.ckpt"])
def test_a_shipped_checkpoint_names_its_release(detect, sample, version, place):
    choice = detect({place: (SAMPLES / sample).read_bytes(), ".gitignore": "weights"})
    assert choice.headline == f"Lightning {version} (a guess from {Path(place)}, which that release wrote)"


def test_a_checkpoint_that_the_code_does_not_fit_is_passed_over(detect):
    choice = detect({"a.ckpt": (SAMPLES / "conformance/files/0.9.0-zip.ckpt").read_bytes(), "train.py": FROM_1_5})
    assert choice.source.startswith("a guess from the API")
    assert choice.notes == ("a.ckpt is ignored: it names 0.9.0, which does not support Trainer(strategy=) in train.py",)


def test_a_checkpoint_narrows_a_range_but_not_a_pin(detect):
    files = {"a.ckpt": (SAMPLES / "checkpoint_files/samples/fit-1.4.9.ckpt").read_bytes()}
    for written, version in {">=1.2": "1.4.9", ">=1.5": "1.5.0", "==1.2.3": "1.2.3"}.items():
        assert detect({**files, "requirements.txt": f"pytorch-lightning{written}"}).release.version == version


def test_a_checkpoint_of_a_run_through_us_is_no_evidence(detect):
    import torch

    saved = io.BytesIO()
    torch.save({"pytorch-lightning_version": "1.2.3"}, saved)
    assert detect({"last.ckpt": saved.getvalue()}).source.startswith("the default")


def test_a_checkpoint_is_never_unpickled_and_may_be_broken(detect):
    class Harmful:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    pickled, packed = pickle.dumps({"a": Harmful(), "pytorch-lightning_version": "1.2.3"}, 4), io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("archive/data.pkl", pickled)
    assert detect({"cut.ckpt": packed.getvalue()[:-30], "empty.pt": b""}).source.startswith("the default")
    assert detect({"whole.ckpt": packed.getvalue()}).release.version == "1.2.3"
    assert not os.path.exists("ran")


def test_the_packages_of_most_earlier_runs_name_the_release_and_its_torch(detect):
    runs = enumerate(["1.3.1", "1.4.5", "1.4.5", "2.6.0", "2.6.0", "2.6.0"])
    choice = detect({f"wandb/run-{n}/files/requirements.txt": f"pytorch-lightning=={v}\ntorch==1.9.0" for n, v in runs})
    assert choice.release == find_release("1.4.5")
    assert choice.source.endswith("the packages of an earlier run")
    assert other_pins(choice.release, Path("train.py"), freeze=choice.freeze).torch == "1.9.0"


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("!pip install pytorch-lightning", {"text": ["Successfully installed a-1 pytorch-lightning-1.3.5 b-2\n"]}),
        ("!pip install -r r.txt", {"text": "Requirement already satisfied: pytorch_lightning in /usr/lib (1.3.5)\n"}),
        ("!pip list", {"text": ["pytorch-lightning-bolts 0.3.2\n", "pytorch-lightning   1.3.5\n"]}),
        (OLD + "pl.__version__", {"data": {"text/plain": ["'1.3.5'"]}}),
        (OLD + "print(pl.__version__)", {"text": ["1.3.5\n"]}),
    ],
)
def test_a_notebook_s_output_names_the_release(detect, source, output):
    choice = detect({"demo.ipynb": notebook(source, output)})
    assert choice.headline == "Lightning 1.3.5 (a guess from demo.ipynb, cell 1, whose output names it)"


@pytest.mark.parametrize("folder", ["build/lib", "outputs/2021-01-01/10-00-00", "scratch", "module"])
def test_what_is_not_the_project_s_own_gives_no_pin_and_no_clue(detect, folder):
    files = {f"{folder}/requirements.txt": "pytorch-lightning==0.7.6", f"{folder}/a.py": FROM_1_5}
    choice = detect({**files, ".gitignore": "scratch", ".gitmodules": '[submodule "m"]\n\tpath = module'})
    assert choice.source.startswith("the default")
