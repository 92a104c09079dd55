"""The stored sample is in format 1, and has to stay readable."""

import json
from pathlib import Path

import pytest

from compat.cli import main
from compat.traces import TraceError, compare
from compat.traces.reading import LONGEST_LINE, read_trace

SAMPLE = Path(__file__).with_name("samples") / "real_0.9.0.trace"
LINES = SAMPLE.read_text().splitlines(keepends=True)
STEPS = [line for line in LINES if '"event":"step"' in line]


def test_the_stored_sample():
    trace = read_trace(SAMPLE)
    assert LINES[0] == '{"format":"lightning-compat trace","version":1}\n'
    assert trace.stack.startswith("Lightning 0.9.0, torch 1.6.0, Python 3.8")
    assert [step.rates[0][0] for step in trace.steps] == [0.05] * 4 + [0.025] * 4 + [0.0125] * 4
    assert {name: len(curve) for name, curve in trace.metrics.items()} == {
        "train_loss": 12,
        "val_loss": 3,
        "test_loss": 1,
    }


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_trace_that_windows_has_saved(encoding):
    Path("saved").write_text("".join(LINES) + "\n", encoding=encoding, newline="\r\n")
    assert compare(SAMPLE, "saved", rtol=0).matches


BAD = {
    "nothing": ("", "is empty"),
    "blank": ("\n\n", "is empty"),
    "no batch": (LINES[0] + '{"event":"end","steps":0,"cut_short":false}\n', "is empty"),
    "only a header": (LINES[0], "is truncated"),
    "no end": ("".join(LINES[:-1]), "is truncated: it breaks off after step 12"),
    "half a line": ("".join(LINES[:4])[:-20], "is truncated"),
    "a script": ("import torch\n", "is not a trace"),
    "other JSON": ('{"version": 1}\n', "is not a trace"),
    "a list": ("[1]\n", "is not a trace"),
    "binary": ("PK\x03\x04\x80\xff", "is not a trace"),
    "deep": ("[" * 100_000, "is not a trace"),
    "long": ("x" * (LONGEST_LINE + 1), "more than 4194304 characters"),
    "newer": ("".join(LINES).replace('"version":1', '"version":2'), "format 2.*Upgrade"),
    "a step removed": ("".join(line for line in LINES if line != STEPS[3]), "is damaged at line"),
    "the last step removed": ("".join(line for line in LINES if line != STEPS[-1]), "is damaged at line"),
    "a merge conflict": ("".join([*LINES[:2], "<<<<<<< HEAD\n", *LINES[2:]]), "is damaged at line 3"),
    "a wrong type": ("".join(LINES).replace('"losses":[', '"losses":[null,'), "is damaged at line 3"),
    "two traces": ("".join(LINES * 2), "is damaged"),
}


@pytest.mark.parametrize("kind", BAD)
def test_an_unfit_trace_is_refused_and_never_matches(kind, capsys):
    text, complaint = BAD[kind]
    Path("bad.trace").write_text(text, encoding="latin-1")
    with pytest.raises(TraceError, match=f"bad.trace.* {complaint}" if kind != "newer" else complaint):
        compare("bad.trace", "bad.trace")
    assert main(["verify", str(SAMPLE), "bad.trace"]) == 2
    assert capsys.readouterr().err.startswith("lightning-compat: error: bad.trace ")


@pytest.mark.parametrize("path", ["missing.trace", "."])
def test_an_unreadable_trace(path):
    with pytest.raises(TraceError, match="cannot be read"):
        compare(SAMPLE, path)


@pytest.mark.parametrize("field", ["losses", "weights"])
def test_nan_differs_from_a_number_and_agrees_with_itself(field):
    step = json.loads(STEPS[5])
    step[field][0] = float("nan")
    Path("nan.trace").write_text("".join(LINES).replace(STEPS[5], json.dumps(step) + "\n"))
    assert compare(SAMPLE, "nan.trace", rtol=0.5).difference.step == 6
    assert compare("nan.trace", "nan.trace").matches
