"""Ordinary scripts need no person, and verify equal: when half migrated, and on stock Lightning."""

import shutil
from pathlib import Path

import pytest

from compat.cli import main
from compat.traces import compare

SCRIPTS = Path(__file__).with_name("scripts")
FLAGS = "--max_epochs 3 --lr 0.2 --gradient_clip_val 0.3 --accumulate_grad_batches 2 --progress_bar_refresh_rate 0"
BEFORE_THE_SWITCH = "LC101,LC102,LC103,LC104,LC105,LC201,LC202,LC206,LC207"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "release", "arguments", "selections"),
    [
        ("dict_logs", "0.7.6", "", ["LC207", "LC101,LC102,LC103", "LC201"]),
        ("dict_logs", "0.9.0", "", ["LC101,LC102,LC103", "LC201"]),
        ("results", "0.9.0", "", ["LC105", "LC104"]),
        ("results", "0.10.0", "", [BEFORE_THE_SWITCH]),
        ("gan", "0.7.6", "", [BEFORE_THE_SWITCH]),
        ("gan", "0.9.0", "", []),
        ("flags", "0.8.5", FLAGS, ["LC202", BEFORE_THE_SWITCH]),
        ("early_era", "0.6.0", "", [BEFORE_THE_SWITCH]),
        ("dict_logs_v1", "1.1.8", "", [BEFORE_THE_SWITCH]),
        ("self_log", "1.2.10", "--max_epochs 6 --gradient_clip_val 0.3", []),
        ("self_log", "1.7.7", "--max_epochs 6 --accumulate_grad_batches 2 --accelerator cpu", []),
        ("gan_v1", "1.5.10", "", []),
        ("gan_v1", "1.6.5", "", []),
    ],
)
def test_a_script_keeps_its_numbers_at_each_stage(name, release, arguments, selections, forks, tmp_path):
    script = tmp_path / "train.py"
    shutil.copy(SCRIPTS / f"{name}.py", script)

    def record(stage, release):
        folder = tmp_path / stage
        folder.mkdir()
        for file in script, SCRIPTS / "toy.py", *tmp_path.glob("lightning_helpers.py"):
            shutil.copy(file, folder)
        forks.run(folder / script.name, *arguments.split(), release=release, trace=folder / "trace")
        return folder / "trace"

    original = record("original", release)
    for stage, selection in enumerate([*selections, None]):
        before = script.read_text()
        status = main(
            ["migrate", str(script), "--release", release, "--write", *["--select", selection] * bool(selection)]
        )
        assert (status, "TODO" in script.read_text()) == (1 if selection else 0, False)
        assert script.read_text() != before
        after = record(f"stage{stage}", release if selection else None)
        verdict = compare(original, after)
        assert verdict.matches, f"after {selection}: {verdict}"

    migrated = script.read_text()
    assert main(["migrate", str(script), "--release", release]) == 0
    assert main(["check", str(script), "--release", release]) == 0
    assert script.read_text() == migrated
