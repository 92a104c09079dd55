"""No argument of the Trainer is left unaccounted for, and a bad one is refused."""

import inspect
import re
from pathlib import Path
from unittest import mock

import pytest
from legacy import test_argument_effects, test_output_arguments  # noqa: F401 (their marks fill SHOWN)
from legacy.arguments_shown import SHOWN, having
from legacy.support import BATCHES, fitted, quiet_trainer
from traced import TRACED

from compat.errors import MisconfigurationException, is_user_error

TESTS = Path(__file__).parents[1]
MANUAL = (TESTS.parent / "docs" / "trainer.md").read_text(encoding="utf-8")
ARGUMENTS = {name for release in TRACED.values() for name in release.signatures["Trainer"].names}
HARDWARE = {
    *("gpus", "auto_select_gpus", "log_gpu_memory", "num_nodes", "num_processes", "distributed_backend"),
    *("accelerator", "precision", "use_amp", "amp_backend", "amp_level", "sync_batchnorm", "replace_sampler_ddp"),
    *("prepare_data_per_node", "devices", "strategy", "plugins", "cluster_environment"),
}
IN_GPU_CASES = {"move_metrics_to_cpu"}


def listed_under(heading):
    """The names in the first column of that section's tables."""
    section = re.search(rf"^## {heading}\n(.*?)^## ", MANUAL, re.DOTALL | re.MULTILINE)[1]
    return {name for cell in re.findall(r"^\|(.*?)\|", section, re.MULTILINE) for name in re.findall(r"`(\w+)`", cell)}


REFUSED = listed_under("Arguments that are refused")
IDLE = listed_under("Arguments that cannot matter today")


def test_each_argument_has_an_effect_or_is_documented_as_having_none():
    assert SHOWN | HARDWARE | IN_GPU_CASES | REFUSED | IDLE == ARGUMENTS
    assert not (REFUSED | IDLE) & (SHOWN | HARDWARE | IN_GPU_CASES)


def test_the_hardware_tests_use_each_hardware_argument():
    text = "".join(path.read_text(encoding="utf-8") for path in (TESTS / "hardware").glob("*.py"))
    assert HARDWARE - set(re.findall(r"\w+", text)) == set()


def test_the_cases_for_a_gpu_use_each_of_their_arguments():
    text = "".join(path.read_text(encoding="utf-8") for path in (TESTS / "conformance" / "cases").glob("gpu_*.py"))
    assert IN_GPU_CASES - set(re.findall(r"\w+", text)) == set()


def test_the_manual_lists_each_argument():
    assert listed_under("Arguments") == ARGUMENTS - REFUSED - IDLE


@pytest.mark.parametrize("name", sorted(REFUSED))
def test_what_the_manual_calls_refused_is(use_release, name):
    use_release(having(name, TRACED)[-1], drift=False)
    with pytest.raises(MisconfigurationException, match=r"not (supported|served)"):
        quiet_trainer(**{name: 1})


def test_arguments_by_position_follow_the_releases_order(pl):
    parameters = inspect.signature(pl.Trainer).parameters
    ahead = list(parameters)[: list(parameters).index("accumulate_grad_batches")]
    assert pl.Trainer(*(parameters[name].default for name in ahead), 3).accumulate_grad_batches == 3
    with pytest.raises(TypeError, match="an argument twice"):
        pl.Trainer(None, **{ahead[0]: None})
    with pytest.raises(TypeError, match="too many"):
        pl.Trainer(*[None] * 99)


def test_an_unknown_argument_is_never_silent(pl, release):
    if release.startswith("0.7"):
        with pytest.warns(UserWarning, match="ignores `max_epoch`"):
            pl.Trainer(max_epoch=3)
    else:
        with pytest.raises(TypeError, match=r"unexpected keyword argument 'max_epoch'.*Did you mean `max_"):
            pl.Trainer(max_epoch=3)


@pytest.mark.parametrize("release", ["0.7.6"])
def test_a_scripts_own_flag_is_not_taken_for_a_newer_releases_argument(pl):
    with pytest.warns(UserWarning, match="ignores `limit_train_batches`, `data_dir`"):
        assert fitted(limit_train_batches=1, data_dir=".").steps == BATCHES


@pytest.mark.parametrize("release", ["0.9.0"])
@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("limit_train_batches", -1),
        ("limit_val_batches", 2.5),
        ("limit_test_batches", "all"),
        ("overfit_batches", 1.5),
        ("val_check_interval", 0),
        ("check_val_every_n_epoch", 0),
        ("row_log_interval", 0),
        ("max_epochs", "3"),
        ("max_steps", "3"),
        ("min_steps", "3"),
        ("num_sanity_val_steps", "2"),
        ("gradient_clip_val", "0.5"),
        ("progress_bar_refresh_rate", "1"),
        ("truncated_bptt_steps", 0),
        ("track_grad_norm", "two"),
        ("accumulate_grad_batches", 2.5),
        ("accumulate_grad_batches", 0),
        ("weights_summary", "all"),
        ("profiler", "fast"),
    ],
)
def test_a_bad_value_is_refused_by_name(pl, name, value):
    with pytest.raises((MisconfigurationException, TypeError, ValueError), match=name) as caught:
        fitted(**{name: value})
    assert is_user_error(caught.value)


def test_the_constructor_can_be_mocked_with_its_signature(pl):
    with mock.patch.object(pl.Trainer, "__init__", autospec=True, return_value=None) as constructor:
        trainer = pl.Trainer(fast_dev_run=True)
    constructor.assert_called_once_with(trainer, fast_dev_run=True)
    assert pl.Trainer(fast_dev_run=True).fast_dev_run


def test_values_that_a_release_took_for_off_are_not_refused(use_release):
    early = use_release("0.7.6")
    assert early.Trainer(overfit_pct=-1, train_percent_check=0.5).train_percent_check == 0.5
    assert early.Trainer(overfit_pct=0.25, train_percent_check=-1).train_percent_check == 0.25
    assert use_release("1.3.8").Trainer(truncated_bptt_steps=0).truncated_bptt_steps is None
