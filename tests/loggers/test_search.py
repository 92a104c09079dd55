import os
import pickle
import random
from argparse import Namespace
from pathlib import Path

import numpy as np
import pytest

from compat.legacy.test_tube import HyperOptArgumentParser


def layers(strategy="grid_search", options=(1, 2, 3)):
    parser = HyperOptArgumentParser(strategy=strategy)
    parser.opt_list("--layers", default=1, type=int, options=options, tunable=True)
    return parser


@pytest.mark.parametrize(
    ("strategy", "expected"),  # from test-tube 0.7.5
    [
        ("grid_search", [(1, 0.00443, 53), (1, 0.00443, 36), (1, 0.01398, 53)]),
        ("random_search", [(3, 0.01398, 36), (3, 0.00443, 53), (2, 0.00643, 36)]),
    ],
)
def test_a_seeded_search_finds_test_tubes_trials(strategy, expected):
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    parser = layers(strategy)
    parser.opt_range("--lr", type=float, low=1e-4, high=1e-1, nb_samples=3, log_base=10, tunable=True)
    parser.opt_range("--drop", type=float, low=0, high=1, nb_samples=2)
    parser.opt_range("--hidden-size", type=int, low=8, high=64, nb_samples=2, tunable=True)
    trials = list(parser.parse_args(["--drop", "0.5"]).trials(3))
    assert [(trial.layers, round(trial.lr, 5), trial.hidden_size) for trial in trials] == expected
    assert {trial.drop for trial in trials} == {0.5}


def test_a_random_search_ends_when_it_has_tried_everything():
    trials = layers("random_search", [1, 1, 2]).parse_args([]).generate_trials(10)
    assert sorted(trial.layers for trial in trials) == [1, 2]


def test_parsed_arguments_hold_only_values():
    parsed = layers().parse_args(["--hpc_exp_number", "3", "--test_tube_from_cluster_hopt"])
    values = {"layers": 1, "hpc_exp_number": 3, "test_tube_from_cluster_hopt": True}
    assert vars(parsed) == values
    assert pickle.dumps(parsed).count(b"compat") == 0
    assert pickle.loads(pickle.dumps(parsed)) == Namespace(**values)


def test_a_json_file_wins_over_the_command_line():
    Path("c.json").write_text('{"layers": 7}', encoding="utf-8-sig")
    parser = layers()
    parser.json_config("--config-file")
    assert parser.parse_args(["--layers", "2", "--config-file", "c.json"]).layers == 7


@pytest.mark.parametrize(("words", "cause"), [(["--depth", "2"], "--depth 2"), (["-c", "absent"], "file absent")])
def test_a_bad_command_line_is_refused(capsys, words, cause):
    parser = layers()
    parser.json_config("-c")
    with pytest.raises(SystemExit):
        parser.parse_args(words)
    assert cause in capsys.readouterr().err


def test_an_unknown_strategy_is_refused():
    with pytest.raises(ValueError, match="no strategy 'bayes'"):
        layers("bayes").parse_args([]).generate_trials(1)


def train(trial, gpus=None):
    if gpus and trial.layers == 2:
        raise MemoryError
    return trial.layers * 10, gpus and os.environ["CUDA_VISIBLE_DEVICES"]


@pytest.mark.slow
def test_trials_in_pools(use_release):
    use_release("0.5.3.2")  # which has workers fork on any Python
    parsed = layers().parse_args([])
    on_cpus = parsed.optimize_parallel_cpu(train, nb_trials=2, nb_workers=2)
    assert [(trial.layers, result) for trial, result in on_cpus] == [(1, (10, None)), (2, (20, None))]
    on_gpus = parsed.optimize_parallel_gpu(train, gpu_ids=["0,1"])
    assert [result for _, result in on_gpus] == [(10, "0,1"), None, (30, "0,1")]


@pytest.mark.slow
def test_trials_in_forks():
    def mark(trial, slot):
        Path(f"{trial.layers}-{slot}").touch()
        raise SystemExit(trial.layers == 3)

    with pytest.warns(UserWarning, match="Trial 2 failed"):
        layers().parse_args([]).optimize_parallel(mark, nb_trials=3, nb_parallel=2)
    assert sorted(os.listdir()) == ["1-0", "2-1", "3-0"]
