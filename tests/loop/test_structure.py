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
from compat.releases import find_release
from compat.releases.behaviour.stages import BatchStage, EpochStage, EvaluationStage, RunStage
from compat.releases.fit_order import fit_order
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


def test_each_stage_that_is_looked_for_in_a_sequence_is_one(nodes):
    kinds = {"after_batch": BatchStage, "after_epoch": EpochStage, "fit_stages": RunStage, "test_stages": RunStage}
    kinds |= {f"{name}_stages": EvaluationStage for name in ("evaluation", "sanity", "prediction")}
    asked = [
        (node.left.value, kinds[node.comparators[0].attr])
        for _, node in nodes
        if isinstance(node, ast.Compare)
        and isinstance(node.left, ast.Constant)
        and getattr(node.comparators[0], "attr", None) in kinds
    ]
    assert asked
    assert [stage for stage, kind in asked if stage not in get_args(kind)] == []


def test_each_moment_of_a_fit_is_a_hook_or_a_stage(nodes):
    known = HOOKS.union(*map(get_args, (RunStage, BatchStage, EpochStage, EvaluationStage)))
    calls = [node for _, node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("runs_before")]
    asked = {each.value for call in calls for each in call.args if isinstance(each, ast.Constant)}
    assert asked
    assert asked | {moment.name for moment in fit_order(find_release("1.5.10"))} <= known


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
