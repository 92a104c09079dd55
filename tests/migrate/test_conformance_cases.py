"""No conformance case that notes weights is migrated with status 0, and then crashes or trains other weights.

conformance_runs.json says which runs migrate and which get a TODO. A run that it does not list is skipped.
To renew it, run `python -m migrate.test_conformance_cases` in tests/.
"""

import json
import shutil
from pathlib import Path

import pytest
from oracle import FOLDER, RUNS, conform

from compat.diagnostics import RULES
from compat.releases import find_release
from compat.tools.analysis.sources import Source
from compat.tools.migrate import plan
from compat.traces import compare

# They shuffle and drop out, which torch itself has changed, so both sides are recorded with the same draws.
DRAWING = ("drift_same_seed_same_curve", "v1_same_seed_same_curve", "data_overfit_shuffled", "data_overfit_state")

# It sends its own job SIGTERM. An old fit under SLURM ignored that, and Lightning 2 cannot be told to.
LEFT_OUT = ("cluster_requeue",)


def weights_in(trace):
    def is_state(value):
        return isinstance(value, dict) and any(key.rpartition(".")[2].startswith(("weight", "bias")) for key in value)

    return {channel: states for channel, values in trace.items() if (states := list(filter(is_state, values)))}


def expected_weights(name):
    return weights_in(json.loads((FOLDER / "expected" / f"{name}.json").read_text()))


def first_and_last_runs():
    by_case = {}
    for name, run in RUNS.items():
        if run.script.stem in LEFT_OUT:
            continue
        if run.hardware == "cpu" and "probe.weights(" in run.script.read_text() and expected_weights(name):
            by_case.setdefault(run.script, []).append(name)
    return list(dict.fromkeys(name for names in by_case.values() for name in (names[0], names[-1])))


LISTS = Path(__file__).with_name("conformance_runs.json")
MIGRATE, NEED_A_PERSON = ([name for name in names if name in RUNS] for names in json.loads(LISTS.read_text()).values())
SKIPPED = [
    pytest.param(name, marks=pytest.mark.skip(reason="needs a person" if name in NEED_A_PERSON else "is not listed"))
    for name in first_and_last_runs()
    if name not in MIGRATE
]


def planned(name):
    sources = [Source(Path.cwd() / "case.py", RUNS[name].script.read_bytes())]
    for source in sources:  # which grows by the modules beside the cases
        for module in {each.partition(".")[0] for each in source.imports} - {"probe", *(x.path.stem for x in sources)}:
            if (path := FOLDER / f"{module}.py").exists():
                sources.append(Source(Path.cwd() / path.name, path.read_bytes()))
    return sources, plan(sources, find_release(RUNS[name].release), set(RULES))


def migrated(name):
    """The text of each file, or None if a person is needed."""
    sources, result = planned(name)
    assert not result.problems
    assert result.is_switched != bool(result.left)
    files = [*(result.changes.get(each, each) for each in sources), *result.created]
    return {each.path.name: each.text for each in files} if result.is_switched else None


@pytest.mark.slow
@pytest.mark.parametrize("name", MIGRATE + SKIPPED)
def test_a_migrated_case_trains_the_same_weights(name, forks, tmp_path):
    run, texts = RUNS[name], migrated(name)
    assert texts is not None, "it now gets a TODO"
    shutil.copy(FOLDER / "probe.py", tmp_path)
    for file, text in texts.items():
        (tmp_path / file).write_text(text)
    environment = {"PROBE_TRACE": str(tmp_path / "noted"), "PROBE_RELEASE": run.release}
    if run.script.stem in DRAWING:
        for file, text in (run.script.name, run.script.read_text()), ("case.py", texts["case.py"]):
            (tmp_path / file).write_text(text.replace("trunc_normal_", "normal_"))  # torch has changed that too
        forks.run(tmp_path / run.script.name, release=run.release, trace="before", environment=environment)
        forks.run(tmp_path / "case.py", trace="after", environment=environment)
        verdict = compare("before", "after")
        assert verdict.matches, str(verdict)
        return

    forks.run(tmp_path / "case.py", environment=environment)
    noted = {}
    for channel, value in map(json.loads, (tmp_path / "noted").read_text().splitlines()):
        noted.setdefault(channel, []).append(value)
    assert conform.difference(expected_weights(name), weights_in(noted)) is None


@pytest.mark.slow
def test_no_run_loses_its_todo_without_being_trained():
    assert [name for name in NEED_A_PERSON if migrated(name)] == [], f"renew {LISTS.name}"


def test_the_lists_have_not_gone_stale():
    assert len(MIGRATE) >= (len(MIGRATE) + len(SKIPPED)) * 0.6, f"renew {LISTS.name}"


if __name__ == "__main__":
    migrating = [name for name in first_and_last_runs() if migrated(name)]
    others = [name for name in first_and_last_runs() if name not in migrating]
    LISTS.write_text(json.dumps({"migrate": migrating, "need a person": others}, indent=1) + "\n")
