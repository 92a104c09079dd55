"""The command line: formats, settings, ignore comments, the baseline, and `explain`."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from compat.cli import main
from compat.diagnostics import RULES
from compat.tools import progress

OLD = """\
import pytorch_lightning as pl

class Model(pl.LightningModule):
    def training_step(self, batch, batch_idx):
        return {"loss": "é", "log": {}}

pl.Trainer(gpus=1)
"""


def codes(report):
    return [each["code"] for each in report["findings"]]


@pytest.fixture
def project(write):
    write({"train.py": OLD, "requirements.txt": "pytorch-lightning==0.9.0"})


@pytest.mark.usefixtures("project")
class TestOnAnOldProject:
    def test_json_has_the_silent_findings_first(self, check):
        status, report = check()
        assert (status, report["release"], report["errors"]) == (1, "0.9.0", [])
        assert codes(report) == ["LC101", "LC402", "LC301"]
        first = report["findings"][0]
        assert "self.log_dict" in first.pop("message")
        assert first == {"code": "LC101", "path": "train.py", "line": 5, "column": 30, "silent": True, "fixable": True}

    def test_text_shows_code_place_line_and_remedy(self, capsys):
        assert main(["check", "train.py", "--select", "LC301"]) == 1
        assert capsys.readouterr().out.splitlines() == [
            "train.py:7:12: LC301 Lightning 2's Trainer does not take `gpus`",
            "    pl.Trainer(gpus=1)",
            '    Instead: `accelerator="gpu", devices=...`',
            "",
            "1 finding in 1 file. The code was read as Lightning 0.9.0 (requirements.txt, line 1).",
            "1 may be fixed automatically. To preview the changes: lightning-compat migrate train.py",
            "For an explanation and an example: lightning-compat explain LC301",
        ]

    def test_github_annotations_escape_the_path(self, capsys):
        Path("train.py").rename("a,b%.py")
        main(["check", "--format", "github", "--select", "LC301"])
        assert capsys.readouterr().out.startswith("::error file=a%2Cb%25.py,line=7,col=12,title=LC301::Lightning 2's")

    def test_select_takes_codes_beginnings_and_names(self, check):
        assert codes(check("--select", "lc1, trainer-argument")[1]) == ["LC101", "LC301"]
        assert check("--select", "LC5")[0] == 0

    def test_settings(self, write, check):
        settings = '[tool.compat]\nrelease = "0.8.5"\nignore = ["LC4"]\nexclude = ["old/"]'
        write({"pyproject.toml": settings, "old/train.py": OLD})
        assert (check()[1]["release"], codes(check()[1])) == ("0.8.5", ["LC101", "LC301"])
        assert codes(check("--select", "LC402")[1]) == ["LC402"]
        assert check("old/train.py")[0] == 0

    @pytest.mark.parametrize(
        ("arguments", "settings", "said"),
        [
            (["--select", "LC999"], "", "'LC999' is no rule's code"),
            (["--select", ""], "", "at least one code"),
            (["--release", "3.0"], "", "not supported"),
            (["--baseline", "none.json"], "", "--write-baseline"),
            (["--baseline", "train.py"], "", "is not a baseline file"),
            (["--write-baseline", "train.py"], "", "is not a baseline file"),
            (["--write-baseline", "train.py/inside"], "", "cannot be written"),
            ([], '[tool.compat]\nrelease = "3.0"', "not supported"),
            ([], '[tool.compat]\nexcludes = ["a"]', "no setting 'excludes'"),
            ([], '[tool.compat]\nignore = "LC101"', "list of strings"),
            ([], "[tool.compat]\nignore = [", "cannot be read"),
        ],
    )
    def test_wrong_usage_is_named_and_loses_nothing(self, write, capsys, arguments, settings, said):
        write({"pyproject.toml": settings})
        assert main(["check", *arguments]) == 2
        assert said in capsys.readouterr().err
        assert Path("train.py").read_text(encoding="utf-8") == OLD

    def test_the_baseline_survives_moved_lines_but_not_copies(self, write, check, monkeypatch):
        assert check("--write-baseline", "ci/accepted.json")[0] == 0
        write({"train.py": "# new\n\n" + OLD.replace("pl.Trainer", "if True:\n    pl.Trainer")})
        assert check("--baseline", "ci/accepted.json")[0] == 0
        write({"train.py": OLD + "pl.Trainer(gpus=1)\n"})
        monkeypatch.chdir("ci")
        assert [each["line"] for each in check("..", "--baseline", "accepted.json")[1]["findings"]] == [8]

    def test_writing_a_part_of_the_baseline_keeps_the_rest(self, write, check):
        write({"other.py": OLD, "pyproject.toml": '[tool.compat]\nbaseline = "accepted.json"'})
        check("--write-baseline", "accepted.json")
        check("other.py", "--select", "LC1", "--write-baseline", "accepted.json")
        assert len(json.loads(Path("accepted.json").read_text())["findings"]) == 6
        assert check()[0] == 0

    def test_a_long_run_shows_progress_on_standard_error(self, capsys, monkeypatch):
        monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
        main(["check"])
        assert re.fullmatch(r"Reading 1 of 1 files\n(Checking \d+ of \d+ rules\n)+", capsys.readouterr().err)

    def test_the_pre_commit_hooks_run(self, capsys):
        for hook in yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text()):
            assert main([*hook["entry"].split()[1:], "train.py"]) == 1
            assert "LC101" in capsys.readouterr().out

    @pytest.mark.slow
    def test_a_process_imports_nothing_heavy_and_survives_an_ascii_terminal(self):
        command = [sys.executable, "-X", "importtime", "-m", "compat", "check"]
        result = subprocess.run(
            command, capture_output=True, text=True, env={**os.environ, "PYTHONIOENCODING": "ascii"}
        )
        imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
        assert (result.returncode, "\\xe9" in result.stdout) == (1, True)
        assert "ast" in imported
        assert imported.isdisjoint({"torch", "lightning", "pytorch_lightning", "numpy"})


def test_ignore_comments(marked):
    marked("""
        # compat: ignore-file[LC502]
        torch.load("a")
        np.int  # compat: ignore[LC501]
        np.int  # noqa  # compat: ignore
        np.int  # compat: ignore[LC101, removed-numpy-name] and a reason
        np.int  # compat: ignore[LC101]  # LC501
        np.int  # compat: ignore[LC501  # LC501
        np.int, "# compat: ignore"  # LC501
        # compat: ignore[LC301]
        pl.Trainer(
            gpus=1,
        )
        pl.Trainer(  # compat: ignore[LC301]
            gpus=1,
        )
        pl.Trainer(
            gpus=1,  # compat: ignore[LC301]
            use_amp=True,  # LC301
        )

        class Model(pl.LightningModule):
            def validation_end(self, outputs):  # compat: ignore
                return {"log": {}}  # LC101!
    """)


def test_a_comment_at_the_very_end_covers_nothing_above_it(marked):
    marked("np.int  # LC501\n# compat: ignore")


def test_the_release_is_null_where_nothing_tells(write, check):
    write({"plain.py": "import torch"})
    assert check() == (0, {"release": None, "findings": [], "errors": []})


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_explain_prints_one_section(rule, capsys):
    assert main(["explain", rule.code.lower()]) == 0
    text = capsys.readouterr().out
    assert text.startswith(f"## {rule.code} {rule.name}\n")
    assert "What would silently change" in text
    assert "\n## " not in text


def test_explain_lists_the_codes_and_suggests_a_near_one(capsys):
    assert main(["explain"]) == 0
    assert "LC101 log-dict [silent]" in capsys.readouterr().out
    assert main(["explain", "logdict"]) == 2
    assert "Did you mean LC101" in capsys.readouterr().err


def test_check_imports_no_torch(write):
    write({"model.py": OLD})
    script = "import sys; from compat.cli import main; main(['check']); print({'torch'} & set(sys.modules))"
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "LC101" in printed
    assert printed.endswith("set()\n")
