"""`lightning-compat explain` with two releases."""

from itertools import pairwise

import pytest

from compat.cli import main
from compat.releases import find_release
from compat.releases.differences import differences
from compat.releases.versions import PUBLISHED


def explained(capsys, *releases):
    assert main(["explain", *releases]) == 0
    return " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize("releases", [("0.8.5", "0.9.0"), ("0.9.0", "0.8.5")])
def test_a_sentence_names_the_release_of_which_it_is_true(releases, capsys):
    assert "Only in 0.9.0: The batches that are left over from accumulation" in explained(capsys, *releases)


def test_what_can_move_the_weights_comes_first(capsys):
    serious, _, harmless = explained(capsys, "1.4.9", "1.5.10").partition("Differences that change neither")
    assert "Trainer: Only in 1.5.10: `enable_checkpointing`" in serious
    assert "`log_grad_norm` shows" not in serious + harmless, "both releases did that"
    assert "logs a parameter's norm under this name" in harmless


def test_a_changed_default_is_given_for_both(capsys):
    assert "Trainer: `num_sanity_val_steps` defaults to 5 in 0.7.5, and 2 in 0.7.6" in explained(
        capsys, "0.7.5", "0.7.6"
    )


@pytest.mark.parametrize(
    "said",
    [
        "In 1.4.9: A validation or a test fetches exactly the batches that it uses. "
        "In 1.5.10: A validation or a test fetches each batch one step in advance.",
        "`on_train_batch_start` is given (batch, batch_idx, dataloader_idx) in 1.4.9, and (batch, batch_idx) in 1.5.10",
        "Moved: restoring the module from a checkpoint comes before `prepare_data` in 1.4.9, "
        "and after `setup` in 1.5.10",
        "Logging with `self.log` - ",
    ],
    ids=["word", "hook", "stage", "title"],
)
def test_a_difference_says_what_each_release_did(said, capsys):
    assert said in explained(capsys, "1.4.9", "1.5.10")


def test_releases_without_a_difference_are_said_to_be_alike(capsys):
    assert "behave alike" in explained(capsys, "1.9.4", "v1.9.4")


def test_no_difference_is_listed_without_saying_what_it_is():
    for one, other in pairwise(map(find_release, PUBLISHED)):
        for each in differences(one, other):
            assert each.sentence.startswith("Only in") or each.details, (each.name, other)


@pytest.mark.parametrize(("words", "said"), [(["1.4.9"], "second release"), (["1.4.9", "2.1"], "not supported")])
def test_wrong_usage_says_the_way_out(words, said, capsys):
    assert main(["explain", *words]) == 2
    assert said in capsys.readouterr().err
