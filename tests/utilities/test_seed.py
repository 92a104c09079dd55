"""Seeding the generators."""

import os
import random
from unittest import mock

import numpy as np
import pytest
import torch

from compat.legacy.utilities.seed import seed_everything


@pytest.fixture
def environment():
    with mock.patch.dict(os.environ):
        os.environ.pop("PL_GLOBAL_SEED", None)
        yield os.environ


@pytest.mark.parametrize(("release", "variable"), [("0.9.0", "PYTHONHASHSEED"), ("1.0.8", "PL_GLOBAL_SEED")])
def test_every_generator_is_seeded(use_release, environment, release, variable):
    use_release(release)
    assert seed_everything("42") == 42
    draws = random.random(), np.random.rand(), torch.rand(1, dtype=torch.float32).item()  # noqa: NPY002
    assert draws == pytest.approx((0.6394268, 0.3745401, 0.8822693))
    assert environment[variable] == "42"


def test_1_0_repeats_the_seed_in_the_environment(use_release, environment):
    use_release("1.0.8")
    environment["PL_GLOBAL_SEED"] = "7"
    assert seed_everything() == 7


@pytest.mark.parametrize("seed", [None, -1, 2**32, "many", float("inf")])
def test_an_unusable_seed_is_replaced_and_the_replacement_is_named(environment, seed):
    with pytest.warns(UserWarning, match="so it picked") as caught:
        picked = seed_everything(seed)
    assert str(picked) in str(caught[0].message)
    assert torch.initial_seed() == picked


def test_isolate_rng_takes_draws_back(use_release):
    seed = use_release("1.6.5").utilities.seed
    with seed.isolate_rng():
        inside = random.random(), np.random.rand(), torch.rand(())  # noqa: NPY002
    assert (random.random(), np.random.rand(), torch.rand(())) == inside  # noqa: NPY002


@pytest.mark.parametrize(("torch_version", "seed"), [("1.6", 1680532402), ("1.12", 8733498810466755506)])
def test_a_workers_seed_is_as_wide_as_the_projects_torch_took_it(use_release, torch_version, seed):
    """The numbers are those of the real 1.3.8, on torch 1.6.0 and 1.12.1."""
    pl = use_release("1.3.8", torch=torch_version)
    torch.manual_seed(8)
    pl.utilities.seed.pl_worker_init_function(1, 0)
    assert (torch.initial_seed(), random.random()) == (seed, 0.8982812817634417)
