"""The comparison is run by hand. This only keeps its generator working."""

import ast
from pathlib import Path

import pytest
from differential.combinations import CHOICES, draw
from differential.compare import judge, shrink
from differential.v1 import choices as v1


def test_a_seed_always_gives_the_same_combination():
    assert draw("0.9.0", 3) == draw("0.9.0", 3) != draw("0.9.0", 4)


@pytest.mark.parametrize(
    ("choices", "releases"),
    [(CHOICES, ("0.6.0", "0.7.6", "0.9.0", "1.0.8")), (v1.CHOICES, ("1.2.10", "1.5.10", "1.9.5"))],
)
def test_every_value_of_every_choice_is_drawn(choices, releases):
    drawn = {str(item) for release in releases for seed in range(400) for item in draw(release, seed).items()}
    assert {str((choice.name, value)) for choice in choices for value in choice.values} == drawn


def test_what_runs_on_the_old_releases_is_python_3_8():
    for file in Path(__file__).parent.rglob("*.py"):
        assert ast.parse(file.read_text(), feature_version=(3, 8)).body


class Scripted:
    """A worker whose weights are wrong where all of the `faulty` choices meet."""

    def __init__(self, *faulty):
        self._faulty = faulty

    def run(self, release, chosen):
        is_wrong = bool(self._faulty) and all(name in chosen for name in self._faulty)
        return {"weights": [0.5 + is_wrong]}, None


def test_a_difference_is_shrunk_to_the_choices_that_show_it():
    chosen = {"rows": 16, "shuffle": "train", "overfit": 0.5, "batch_norm": True, "max_epochs": 2}
    real, ours = Scripted(), Scripted("shuffle", "overfit")
    verdict, found = judge(real, ours, "0.10.0", chosen)
    assert verdict == "differs"
    assert shrink(real, ours, "0.10.0", chosen, found)[0] == {"shuffle": "train", "overfit": 0.5}
