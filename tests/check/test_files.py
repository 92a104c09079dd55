"""Which files are read, however they were saved and whatever is wrong with them."""

import codecs
import json
import os
from pathlib import Path

import pytest

from compat.tools.analysis import sources
from compat.tools.analysis.sources import Source

OLD = "import numpy as np\n\x0c\nname = 'é'; kind = np.int\n"


def places(report):
    return [(each["path"], each["line"], each["column"]) for each in report["findings"]]


def notebook(*cells, language="python"):
    listed = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    metadata = {"kernelspec": {"language": language}}
    return json.dumps({"metadata": metadata, "cells": [{"cell_type": "markdown", "source": "np.int"}, *listed]})


@pytest.mark.parametrize(
    "data",
    [
        OLD.encode(),
        OLD.encode("utf-8-sig"),
        OLD.replace("\n", "\r\n").encode(),
        OLD.replace("\n", "\r").encode(),
        OLD.encode("utf-16"),
        codecs.BOM_UTF16_BE + OLD.encode("utf-16-be"),
        OLD.encode("utf-32"),
        OLD.replace("import numpy as np\n\x0c", "# coding: latin-1\nimport numpy as np").encode("latin-1"),
    ],
)
def test_every_way_of_saving_gives_the_same_place_and_round_trips(write, check, data):
    write({"a.py": data})
    assert places(check()[1]) == [("a.py", 3, 20)]
    source = Source(Path("a.py"), data)
    assert source.encode(source.text) == data


def test_discovery(write, check):
    skipped = "a_old.py data/a.py src/local.py .hidden/a.py env/a.py x/site-packages/a.py lightning_logs/a.py notes.txt"
    write(dict.fromkeys(["a.py", "local.py", "src/keep_old.py", *skipped.split()], OLD))
    write({".gitignore": "*_old.py\r\n/data/\n!\n", "src/.gitignore": "local.py\n!keep_old.py", "env/pyvenv.cfg": ""})
    Path("loop").symlink_to(".")
    Path("same.py").symlink_to("a.py")
    assert [path for path, *_ in places(check(".", "a.py")[1])] == ["a.py", "local.py", "src/keep_old.py"]
    write({"src/b_old.py": OLD})
    assert [path for path, *_ in places(check("src", "data")[1])] == ["data/a.py", "src/keep_old.py"]


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("b.py", "x = 1\nprint 'two'", "line 2 is not valid Python 3"),
        ("b.py", b"x = 1\n\nname = '\xe9'", "Save it as UTF-8"),
        ("b.py", b"# coding: nothing\n", "cannot be decoded"),
        ("b.py", b"# coding: hex\n", "Save it as UTF-8"),
        ("b.py", b"x = 1\0", "null bytes"),
        ("b.py", "(" * 1000 + ")" * 1000, "nested"),
        ("b.py", "-" * 100_000 + "1", "nested"),
        ("b.ipynb", "{", "not a valid notebook"),
        ("b.ipynb", '{"cells": [1]}', "not a valid notebook"),
        ("b.ipynb", "[" * 100_000, "not a valid notebook"),
        ("b.yaml", "trainer: [", "not valid YAML"),
        ("b.yaml", "trainer: " + "[" * 101 + "]" * 101, "limit of 100"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_bad_file_is_reported_and_the_others_are_checked(write, check, name, content, said):
    write({"a.py": OLD, name: content})
    status, report = check()
    assert (status, len(report["findings"])) == (2, 1)
    [error] = report["errors"]
    assert error["path"] == name
    assert said in error["message"]


def test_what_is_missing_too_large_or_no_file_is_reported(write, check, monkeypatch):
    write({"large.py": OLD})
    monkeypatch.setattr(sources, "MAX_BYTES", 10)
    os.mkfifo("pipe.py")
    Path("dangling.py").symlink_to("nowhere")
    status, report = check(".", "missing.py")
    assert status == 2
    assert {each["path"] for each in report["errors"]} == {"large.py", "pipe.py", "dangling.py", "missing.py"}


def test_long_chains_and_other_tools_yaml_are_no_trouble(write, check):
    aliases = "".join(f"x{number + 1} = x{number}\n" for number in range(2000))
    write({
        "a.py": f"import numpy as x0\n{aliases}x2000.real, x1.int\ny = x0{'.real()' * 200}.gpus",
        "chart.yaml": b"{{ if }} \xe9: [",
    })  # fmt: skip
    status, report = check()
    assert (status, places(report)) == (1, [("a.py", 2002, 13)])


def test_notebooks(write, check):
    cells = [
        "%matplotlib inline\n!pip install x \\\n  y\npip install it's\nimport numpy as np\nfiles = !ls\nnp.sum?",
        "%%bash\necho np.int",
        "%%time\nfor _ in files:\n    !echo it's\n    %time np.int",
        "x = (5\n% np.float)\nnp.Inf  # compat: ignore[LC501]",
        "def broken(:",
    ]
    write({"a.ipynb": notebook(*cells), "r.ipynb": notebook("x <- 1 %in% y $", language="R")})
    status, report = check()
    assert [(each["cell"], each["line"], each["column"]) for each in report["findings"]] == [(4, 4, 11), (5, 2, 3)]
    assert (status, [each["message"][:14] for each in report["errors"]]) == (2, ["cell 6: line 1"])
