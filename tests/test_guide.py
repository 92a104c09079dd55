"""migration_guide.md agrees with the table of rules, and its examples do what it says."""

import inspect
import pkgutil
import re
import warnings
from pathlib import Path

import lightning.pytorch
import pytest
import torch
import yaml
from traced import TRACED

import compat
from compat.diagnostics import RULES
from compat.releases import find_release
from compat.tools.analysis.sources import Source
from compat.tools.check import find, guide
from compat.tools.constructs import (
    attribute_tables,
    callback_arguments,
    checkpoint_arguments,
    hook_signatures,
    loggers,
    removed_hooks,
    trainer_arguments,
)
from compat.tools.registry import REMEDIES, names_in, remedy_for

GUIDE = (Path(__file__).parents[1] / "migration_guide.md").read_text(encoding="utf-8")
OPENING, *_BODIES = re.split(r"^## ", GUIDE, flags=re.MULTILINE)
SECTIONS = {body.split()[0]: body.split("\n### ")[0] for body in _BODIES}
# The further examples that end a section, by their headings.
WORKED = {part.splitlines()[0]: (body.split()[0], part) for body in _BODIES for part in body.split("\n### ")[1:]}
PARTS = ["What it finds.", "Before", "After", "What would silently change."]
# Step 3 of the opening says that these can be rewritten first, under the old release.
AHEAD_OF_THE_SWITCH = ["LC101", "LC102", "LC103", "LC104", "LC105", "LC107", "LC201", "LC202", "LC206", "LC207"]
# These have no warning at run time.
FOUND_BY_CHECK_ALONE = {"LC208", "LC209", "LC210", *(code for code in RULES if code >= "LC305")}


def release_of(text):
    return re.search(r"\*\*Before\*\* \((.+?)\)", text)[1]


def blocks(text, language="python"):
    return re.findall(rf"^```{language}\n(.*?)^```", text, flags=re.MULTILINE | re.DOTALL)


def old_names(code):
    """What the first column of a section's table has between backticks."""
    cells = re.findall(r"^\|(.*?)\|", SECTIONS[code], flags=re.MULTILINE)
    return set(re.findall(r"`(\w+)", " ".join(cells)))


def table_rows(code):
    """For each row, the remedy of each name in its first column. Where both columns list as many, they go in pairs."""
    for row in re.findall(r"^\|(.*)\|$", SECTIONS[code], flags=re.MULTILINE)[2:]:
        old, *_, new = row.split("|")
        names, items = dict.fromkeys(re.findall(r"`([\w.]+)", old)), re.split(r"(?<=`)(?:,| or) (?=`)", new.strip())
        are_paired = len(items) == len(names) and all(re.fullmatch("`[^`]*`", item) for item in items)
        yield dict(zip(names, items, strict=True)) if are_paired else dict.fromkeys(names, new.strip())


def test_there_is_one_section_for_each_rule_in_order():
    assert [body.splitlines()[0] for body in _BODIES] == [f"{rule.code} {rule.name}" for rule in RULES.values()]
    assert set(re.findall(r"LC\d+", GUIDE)) == set(RULES)


def test_explain_reads_this_very_file():
    assert guide.opening() + "".join(map(guide.section, RULES)) == GUIDE


@pytest.mark.parametrize("code", RULES)
def test_each_section_has_the_same_parts(code):
    assert re.findall(r"^\*\*(.+?)\*\*", SECTIONS[code], flags=re.MULTILINE) == PARTS
    assert len(blocks(SECTIONS[code])) == 2


@pytest.mark.parametrize(
    ("code", "modern"), [("LC301", lightning.pytorch.Trainer), ("LC304", lightning.pytorch.callbacks.ModelCheckpoint)]
)
def test_the_tables_list_every_removed_argument(code, modern):
    old = {name for release in TRACED.values() for name in release.signatures[modern.__name__].names}
    assert old - set(inspect.signature(modern).parameters) <= old_names(code)


def test_the_table_lists_every_removed_event_hook():
    removed = set()
    for release in TRACED.values():
        removed |= {name for name in release.module_hooks if not hasattr(lightning.pytorch.LightningModule, name)}
        removed |= {name for name in release.callback_hooks if not hasattr(lightning.pytorch.Callback, name)}
    assert {name for name in removed if name.startswith("on_")} <= old_names("LC204")


@pytest.mark.parametrize("code", sorted(RULES.keys() - {"LC205"}))
def test_the_table_has_the_remedies_that_check_prints(code):
    rule, rows = RULES[code], [row for row in table_rows(code) if row and "collections.Mapping" not in row]
    for name in names_in(REMEDIES[rule]):
        assert remedy_for(rule, name) in [row[name] for row in rows if name in row], name
    assert [row for row in rows if not any(remedy_for(rule, name) for name in row)] == []


def test_the_table_of_hooks_has_the_parameters_that_check_prints():
    listed = {name: parameters for row in table_rows("LC205") for name, parameters in row.items()}
    del listed["write_on_epoch_end"]  # its parameters are the same, and only what they hold has changed
    assert listed == {name: hook_signatures.described_parameters(name) for name in listed}


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("LC204", names_in(*removed_hooks.REMOVED.values())),
        ("LC301", trainer_arguments.GONE),
        ("LC304", checkpoint_arguments.GONE),
        ("LC306", names_in(*(gone for gone, _ in loggers.CHANGES.values()))),
        (
            "LC307",
            names_in(
                *(gone for gone, _ in callback_arguments.CHANGES.values()), attribute_tables.GONE["EarlyStopping"]
            ),
        ),
    ],
)
def test_each_removed_name_has_a_remedy(code, names):
    assert names - names_in(REMEDIES[RULES[code]]) == set()


@pytest.mark.parametrize("code", RULES)
def test_check_finds_before_and_passes_after(code):
    def codes(package, example):
        text = f"import {package} as pl\n{blocks(OPENING)[0]}{example}"
        return {each.code for each in find([Source(Path("example.py"), text.encode())], release)}

    release = find_release(release_of(SECTIONS[code]))
    before, after = blocks(SECTIONS[code])
    assert code in codes("pytorch_lightning", before)
    assert not codes("lightning.pytorch", after)


def instantiate(config):
    """What Hydra, which the tests do not install, builds from a config."""
    if isinstance(config, list):
        return [instantiate(each) for each in config]
    if not (isinstance(config, dict) and "_target_" in config):
        return config
    arguments = {key: instantiate(value) for key, value in config.items() if key != "_target_"}
    return pkgutil.resolve_name(config["_target_"])(**arguments)


def train(pl, example):
    """The weights and the callback metrics that `example` ends with, and the codes of its legacy warnings."""
    torch.manual_seed(0)
    names = {"pl": pl, "instantiate": instantiate, "__name__": __name__}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        exec(blocks(OPENING)[0] + example, names)
        model = names["model"] if "model" in names else names.get("Model", names["Base"])()
        trainer = names["trainer"] if "trainer" in names else pl.Trainer(max_epochs=2)
        if ".fit(" not in example:
            trainer.fit(model)
    codes = {each.message.code for each in caught if each.category is compat.LegacyDeprecationWarning}
    return model.state_dict(), {name: float(value) for name, value in trainer.callback_metrics.items()}, codes


@pytest.fixture
def on_the_cpu(monkeypatch):
    monkeypatch.setattr(lightning.pytorch.accelerators.CUDAAccelerator, "is_available", staticmethod(lambda: False))
    monkeypatch.setattr(lightning.pytorch.accelerators.MPSAccelerator, "is_available", staticmethod(lambda: False))


@pytest.mark.usefixtures("on_the_cpu")
@pytest.mark.parametrize("code", RULES)
def test_before_warns_and_after_trains_the_same_on_stock_lightning(code, use_release):
    before, after = blocks(SECTIONS[code])
    new_weights, new_metrics, new_codes = train(lightning.pytorch, after)
    pl = use_release(release_of(SECTIONS[code]))
    weights, metrics, codes = train(pl, before)

    assert code in codes | FOUND_BY_CHECK_ALONE
    assert not new_codes
    torch.testing.assert_close(new_weights, weights)
    for name in metrics.keys() & new_metrics.keys():
        assert new_metrics[name] == pytest.approx(metrics[name], rel=1e-5), name
    if code in AHEAD_OF_THE_SWITCH:
        halfway_weights, halfway_metrics, halfway_codes = train(pl, after)
        assert code not in halfway_codes
        torch.testing.assert_close(halfway_weights, weights)
        assert {name: halfway_metrics[name] for name in new_metrics} == pytest.approx(new_metrics, rel=1e-5)


@pytest.mark.usefixtures("on_the_cpu")
@pytest.mark.parametrize("heading", WORKED)
def test_each_worked_example_trains_the_same_on_stock_lightning(heading, use_release):
    code, text = WORKED[heading]
    before, after = blocks(text) or [f"trainer = instantiate({yaml.safe_load(each)})" for each in blocks(text, "yaml")]
    new_weights, _, new_codes = train(lightning.pytorch, after)
    weights, _, codes = train(use_release(release_of(text)), before)

    assert code in codes
    assert not new_codes
    torch.testing.assert_close(new_weights, weights)


@pytest.mark.usefixtures("on_the_cpu")
@pytest.mark.parametrize(
    ("heading", "release", "written", "advised"),
    [
        ("Optimizer frequencies", "1.3.8", r"batch_idx(?= %)", "self.trainer.fit_loop.total_batch_idx"),
        (
            "Clipping with several optimizers",
            "1.1.8",
            r"self\.clip_gradients.*",
            "torch.nn.utils.clip_grad_norm_(self.parameters(), 0.1)",
        ),
    ],
)
def test_the_advice_for_earlier_releases_trains_the_same(heading, release, written, advised, use_release):
    _, text = WORKED[heading]
    before, after = blocks(text)
    new_weights, _, _ = train(lightning.pytorch, re.sub(written, advised, after))
    weights, _, _ = train(use_release(release), before)

    assert f"`{advised}`" in text
    torch.testing.assert_close(new_weights, weights)
