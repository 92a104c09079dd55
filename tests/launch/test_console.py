"""What an ordinary run looks like on a terminal, and in a log."""

import fcntl
import os
import pty
import re
import struct
import subprocess
import sys
import termios
from contextlib import suppress

import pytest

from compat.diagnostics import RULES, summary
from compat.launch import verdict
from compat.launch.install import install_with
from compat.releases.versions import PUBLISHED

TRAINS = """
    import warnings
    import pytorch_lightning as pl
    import torch

    class Net(pl.LightningModule):
        def __init__(self):
            super().__init__()
            self.layer = torch.nn.Linear(1, 1)
        def training_step(self, batch, batch_idx):
            warnings.warn("from a library")
            loss = self.layer(batch).sum()
            return {"loss": loss, "log": {"loss": loss}, "progress_bar": {"batch": batch_idx}}
        def validation_step(self, batch, batch_idx):
            return {}
        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), lr=0.1)

    loader = torch.utils.data.DataLoader(torch.ones(3, 1))
    pl.Trainer(max_epochs=2, logger=False, checkpoint_callback=False, weights_summary=None).fit(Net(), loader, loader)
"""
RUN = [sys.executable, "-m", "compat", "run", "--release", "0.9.0"]


@pytest.mark.slow
def test_on_a_terminal_no_warning_runs_into_the_bar(write):
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    with subprocess.Popen([*RUN, write("train.py", TRAINS)], stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # Linux raises it once the run has closed the terminal.
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    during, _, ending = shown.decode().partition("lightning-compat: summary")
    assert process.returncode == 0, during
    assert re.search(r"Epoch 1: 100%\|", during)
    assert "LegacyDeprecationWarning" not in during
    (warning,) = (piece for piece in re.split(r"[\r\n]", during) if "UserWarning: from a library" in piece)
    assert "Epoch" not in warning
    assert "LC101 train.py:9: " in ending
    assert max(map(len, ending.splitlines())) <= 80


@pytest.mark.slow
def test_a_log_gets_one_plain_line_for_each_epoch(write):
    done = subprocess.run([*RUN, write("train.py", TRAINS)], capture_output=True)
    assert done.returncode == 0, done.stderr
    assert not re.search(rb"\r|\x1b", done.stdout + done.stderr)
    first, second = done.stdout.decode().splitlines()
    assert re.fullmatch(r"Epoch 0: 100% 6/6 \[.*batch=2\]", first)
    assert second.startswith("Epoch 1: 100% 6/6 ")


@pytest.mark.slow
@pytest.mark.parametrize(("option", "is_shown"), [("", False), ("ignore::UserWarning", False), ("default", True)])
def test_legacy_warnings_are_printed_on_request(write, launch, option, is_shown):
    script = "from compat.diagnostics import codes, warn_deprecated; warn_deprecated(codes.LOG_DICT, 'log')"
    done = launch(write("train.py", script), env={"PYTHONWARNINGS": option})
    assert ("train.py:1: LegacyDeprecationWarning: [LC101]" in done.stderr) == is_shown
    assert "LC101 train.py:1: " in done.stderr


@pytest.mark.slow
def test_a_script_can_still_catch_them(write, launch):
    script = """
        import warnings
        from compat.diagnostics import codes, warn_deprecated
        with warnings.catch_warnings(record=True) as caught:
            warn_deprecated(codes.LOG_DICT, "log")
        print(caught[0].message.code)
    """
    assert launch(write("train.py", script)).stdout == "LC101\n"


def test_a_crowded_summary_fits_on_a_screen_and_keeps_what_no_warning_said(monkeypatch):
    monkeypatch.setattr(os, "get_terminal_size", lambda _: os.terminal_size((80, 24)))
    install_with("1.9.5", {}, fitting=PUBLISHED[-30:])
    rules = list(RULES.values())[:10]
    for rule in rules:
        summary.count_use(rule, rule.finding, ("train.py", 1))
    for number in range(12):
        summary.add_to_summary("difference", f"Difference {number}.")
        summary.count_differences({f"way {number}, which takes a good many words to say": [PUBLISHED[-2 - number]]})
    quirks = [f"Quirk {number}." for number in range(5)]
    for quirk in quirks:
        summary.add_to_summary("quirk", quirk)
    lines = verdict.closing_lines()
    assert len(lines) <= 22
    assert max(map(len, lines)) <= 80
    text = "\n".join(lines)
    assert all(word in text for word in (*quirks, *(rule.code for rule in rules), "There are 11 more", "--release"))
