"""What keeps the Trainer and the loop in shape, and that neither mypy nor import-linter can see."""

import ast
from pathlib import Path
from typing import get_args

import pytest

import compat
from compat.legacy.trainer import Trainer
from compat.legacy.trainer.running.stages import StageRunner
from compat.loop.epoch import Epoch
from compat.loop.hooks.names import Hook, ModeHook
from compat.loop.prediction import Prediction
from compat.loop.state import LoopState
from compat.releases.behaviour.stages import BatchStage, EpochStage, EvaluationStage, RunStage
from compat.releases.hook_likeness import CALLBACK_HOOKS, MODULE_HOOKS

ROOT = Path(compat.__file__).parent
HOOKS = MODULE_HOOKS | CALLBACK_HOOKS


@pytest.fixture(scope="module")
def nodes():
    files = {path.relative_to(ROOT).as_posix(): ast.parse(path.read_bytes()) for path in ROOT.rglob("*.py")}
    return [(name, node) for name, tree in files.items() for node in ast.walk(tree)]


@pytest.mark.parametrize(
    ("stages", "owner"),
    [(RunStage, StageRunner), (BatchStage, Epoch), (EpochStage, Epoch), (EvaluationStage, Prediction)],
)
def test_each_stage_is_a_hook_or_a_method_of_what_walks_it(stages, owner):
    for stage in get_args(stages):
        assert stage.format("test") in HOOKS if stage.startswith("on_") else callable(getattr(owner, f"_{stage}"))


def test_each_hook_that_the_loop_names_is_one_that_a_release_called():
    named = {*get_args(Hook), *(template.format("test") for template in get_args(ModeHook))}
    assert named - HOOKS == set()


def test_the_trainer_has_one_base():
    assert Trainer.__bases__ == (LoopState,)


def test_only_the_counters_assign_to_global_step(nodes):
    writers = {
        name
        for name, node in nodes
        if isinstance(node, ast.Attribute) and node.attr == "global_step" and isinstance(node.ctx, ast.Store)
    }
    assert writers == {"loop/counters.py"}


def test_no_trainer_is_typed_as_any(nodes):
    untyped = [
        f"{name}:{node.lineno}"
        for name, node in nodes
        if isinstance(node, ast.arg) and node.arg == "trainer" and getattr(node.annotation, "id", None) == "Any"
    ]
    assert untyped == []
