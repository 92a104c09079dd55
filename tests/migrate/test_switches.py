"""Helpers that are cut down to one project's needs."""

import ast
import builtins
import random
import re

import pytest

from compat.tools.editing.helpers import stock
from compat.tools.emit.switches import specialized

MODULES = ("accumulation", "counters", "loop_events", "optimizer_loop", "schedulers")
SWITCHES = sorted({name for each in MODULES for name in re.findall(r"\b([A-Z][A-Z_]+) = ", stock(each))})


@pytest.mark.parametrize("module", MODULES)
def test_any_choice_of_switches_leaves_code_that_reads_none_of_them(module):
    for seed in range(20):
        draw = random.Random(seed)
        tree = ast.parse(specialized(module, {name: draw.random() < 0.5 for name in SWITCHES}))
        read = {each.id for each in ast.walk(tree) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Load)}
        assert not read.difference(dir(builtins)).intersection(SWITCHES)


def test_a_switch_chooses_its_branch():
    off = dict.fromkeys(SWITCHES, False)
    assert "self._factor" in specialized("accumulation", off | {"WAITS_AN_EPOCH": True})
    assert "self._factor" not in specialized("accumulation", off)
    assert "num_training_batches" in specialized("accumulation", off | {"STEPS_ON_LEFTOVERS": True})
    assert "num_training_batches" not in specialized("accumulation", off)
