"""`check` and `migrate` agree on each construct, and follow the release's own behaviours."""

import inspect
from dataclasses import replace
from pathlib import Path

import pytest
from migrate.rewriting import MANUAL, STEP_LR, VALIDATES, migrate, program

import compat
from compat.cli import main
from compat.diagnostics import RULES
from compat.legacy.trainer.trainer import Trainer
from compat.releases import find_release
from compat.tools import registry
from compat.tools.analysis import Source
from compat.tools.analysis.facts import results
from compat.tools.analysis.facts.trainers import OLD_RUN_KEYWORDS, RUN_PARAMETERS
from compat.tools.check import find
from compat.tools.migrate import plan

PRETRAINED = program("def __init__(self):\n    self.bert = Bert.from_pretrained('a')")
ON_TWO_GPUS = program(VALIDATES, "pl.Trainer(gpus=2).fit(Model())")
COUNTING = program("def on_train_batch_end(self, outputs, batch, batch_idx):\n    self.tau = 1 / self.global_step")


def findings(text, release, code):
    return [each for each in find([Source(Path("model.py"), text.encode())], release) if each.code == code]


@pytest.mark.parametrize(
    ("code", "release", "text", "added"),
    [
        ("LC602", "1.5.10", ON_TWO_GPUS, "sync_dist=True"),
        ("LC603", "1.9.5", program(script="pl.Trainer()"), 'accelerator="cpu"'),
        ("LC604", "1.9.5", PRETRAINED, "self.train()"),
        ("LC605", "1.2.10", program(MANUAL + STEP_LR), "self.lr_schedulers().step()"),
    ],
)
def test_a_comment_on_the_line_that_check_reports_stops_the_rewrite(code, release, text, added):
    assert added in migrate(text, release)[1]
    assert added not in migrate(text, release, codes=RULES.keys() - {code})[1]
    lines = text.split("\n")
    for finding in findings(text, find_release(release), code):
        lines[finding.line - 1] += f"  # compat: ignore[{code}]"
    result, after = migrate("\n".join(lines), release)
    assert result.is_switched
    assert added not in after


def test_the_step_counter_is_rewritten_under_its_own_code():
    assert "- 1" in migrate(COUNTING, "1.5.10", codes=RULES.keys() - {"LC305"})[1]
    assert "- 1" not in migrate(COUNTING, "1.5.10", codes=RULES.keys() - {"LC601"})[1]


@pytest.mark.parametrize(
    ("setting", "is_kept"), [('select = ["LC1", "LC2", "LC3", "LC4"]', True), ('ignore = ["LC604"]', False)]
)
def test_the_switch_keeps_a_changed_meaning_unless_it_is_ignored(setting, is_kept):
    Path("pyproject.toml").write_text(f'[tool.compat]\nrelease = "1.9.5"\n{setting}\n')
    Path("model.py").write_text(PRETRAINED)
    assert main(["migrate", "--write"]) == 0
    assert ("self.train()" in Path("model.py").read_text()) == is_kept


@pytest.mark.parametrize("covers_all_ranks", [True, False])
def test_one_behaviour_moves_both_tools(covers_all_ranks):
    release = replace(find_release("1.7.7"), epoch_values_cover_all_ranks=covers_all_ranks)
    source = Source(Path("model.py"), ON_TWO_GPUS.encode())
    assert bool(findings(ON_TWO_GPUS, release, "LC602")) == covers_all_ranks
    assert ("sync_dist=True" in plan([source], release, set(RULES)).changes[source].text) == covers_all_ranks


def test_a_result_is_read_by_the_parameters_that_it_has_in_a_run():
    for name, positional in results.CONSTRUCTORS.items():
        assert tuple(inspect.signature(getattr(compat, name)).parameters) == positional


@pytest.mark.parametrize("method", RUN_PARAMETERS)
def test_a_call_of_the_trainer_is_read_by_the_parameters_that_it_has_in_a_run(method):
    _, *parameters = inspect.signature(getattr(Trainer, method)).parameters.values()
    positional = [each.name for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD]
    if method == "fit":
        positional[4] = "ckpt_path"  # a run takes a path in that place for one
    assert tuple(OLD_RUN_KEYWORDS[method].get(name, name) for name in positional) == RUN_PARAMETERS[method]


def test_fixers_run_by_phase_and_after_those_that_they_name(monkeypatch):
    monkeypatch.setattr(registry, "_FIXERS", {})

    def declare(module, phase=registry.Phase.MAIN, after=()):
        def rewrite(job): ...

        rewrite.__module__ = module
        return registry.fixer(phase, after=after)(rewrite)

    declare("b")
    declare("a", after=[declare("c")])
    early = declare("z", registry.Phase.HOOKS)
    assert [each.__module__ for each in registry.fixers_in(*registry.Phase)] == ["z", "c", "a", "b"]
    with pytest.raises(ValueError, match="another phase"):
        declare("d", after=[early])
