"""test-tube's argument parser, which also knows the values that a search may try."""

from __future__ import annotations

import copy
import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from typing import Any

from compat.errors import user_error
from compat.legacy.hparams_files import MOST_BYTES, number_or_flag
from compat.legacy.loggers import storage
from compat.legacy.test_tube import search, workers

# What parsed arguments offer, and the parser's method behind each.
_SEARCH_METHODS = {
    "trials": "opt_trials",
    "generate_trials": "generate_trials",
    "optimize_parallel": "optimize_parallel",
    "optimize_parallel_cpu": "optimize_parallel_cpu",
    "optimize_parallel_gpu": "optimize_parallel_gpu",
    "optimize_trials_parallel_gpu": "optimize_trials_parallel_gpu",
}
# Job scripts that test-tube generated pass these.
_CLUSTER_FLAGS = (
    "--test_tube_from_cluster_hopt",
    "--test_tube_slurm_cmd_path",
    "--test_tube_do_checkpoint_load",
    "--hpc_exp_number",
)


class TTNamespace(Namespace):
    """Parsed arguments. The search methods are not among `vars()`, so they stay out of logs and checkpoints."""

    __slots__ = ("_parser",)

    def __getattr__(self, name: str) -> Any:
        if name in _SEARCH_METHODS and hasattr(self, "_parser"):
            return getattr(self._parser, _SEARCH_METHODS[name])
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def __str__(self) -> str:
        return "Hyperparameters:\n" + "".join(f"{name:20}: {value}\n" for name, value in vars(self).items())

    def __reduce__(self) -> tuple[Any, ...]:
        # A plain Namespace opens anywhere. test-tube left callables out too, so a lambda may be a default.
        return Namespace, (), {name: value for name, value in vars(self).items() if not callable(value)}


class HyperOptArgumentParser(ArgumentParser):
    """An `ArgumentParser` whose tunable arguments span a "grid_search" or a "random_search"."""

    def __init__(self, strategy: str = "grid_search", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.strategy = strategy
        self.parsed_args: dict[str, Any] = {}
        self.json_config_arg_name: str | None = None
        self._options: dict[str, Sequence[Any]] = {}

    def opt_list(self, *flags: str, options: Any = None, tunable: bool = False, **kwargs: Any) -> None:
        """Add an argument that a search sets to each of `options`."""
        if tunable and options is None:
            raise user_error(TypeError(f"{flags[-1]} is tunable, so opt_list needs its `options`."))
        self.add_argument(*flags, **kwargs)
        if tunable:
            # Each spelling is an axis of its own in test-tube, which decides the order and number of trials.
            self._options.update({_attribute(flag): list(options) for flag in flags})

    def opt_range(
        self,
        *flags: str,
        low: Any = None,
        high: Any = None,
        nb_samples: int = 10,
        tunable: bool = False,
        log_base: float | None = None,
        **kwargs: Any,
    ) -> None:
        """Add an argument that a search sets to `nb_samples` random values from `low` up to `high`."""
        self.add_argument(*flags, **kwargs)
        values = search.sample_range(low, high, kwargs.get("type", float), nb_samples, log_base)
        if tunable:
            self._options[_attribute(flags[-1])] = values

    def json_config(self, *flags: str, **kwargs: Any) -> None:
        """Add an argument that names a JSON file, whose entries win over the command line."""
        self.json_config_arg_name = self.add_argument(*flags, **kwargs).dest

    def parse_args(self, args: Any = None, namespace: Any = None) -> Any:
        known, rest = self.parse_known_args(args, namespace)
        values = vars(known)
        if unknown := _take_leftovers(rest, values):
            self.error(f"unrecognized arguments: {' '.join(unknown)}")
        values.setdefault("hpc_exp_number", None)
        if self.json_config_arg_name and values[self.json_config_arg_name]:
            values.update(self._read_config(values[self.json_config_arg_name]))
        self.parsed_args = copy.deepcopy(values)
        parsed = TTNamespace(**values)
        parsed._parser = self
        return parsed

    def generate_trials(self, nb_trials: int | None) -> list[TTNamespace]:
        trials = search.choose_trials(self.strategy, self._options, nb_trials)
        return [TTNamespace(**{**tuned, **self.parsed_args, **tuned}) for tuned in trials]  # tuned names lead

    def opt_trials(self, num: int | None) -> Iterator[TTNamespace]:
        yield from self.generate_trials(num)

    def optimize_parallel(self, train_function: workers.Train, nb_trials: int, nb_parallel: int = 4) -> None:
        workers.run_in_forks(train_function, self.generate_trials(nb_trials), nb_parallel)

    def optimize_parallel_cpu(
        self, train_function: workers.Train, nb_trials: int, nb_workers: int = 4
    ) -> list[list[Any]]:
        return workers.run_on_cpus(train_function, self.generate_trials(nb_trials), nb_workers)

    def optimize_parallel_gpu(
        self, train_function: workers.Train, gpu_ids: Sequence[str], max_nb_trials: int | None = None
    ) -> list[list[Any]]:
        return workers.run_on_gpus(train_function, self.generate_trials(max_nb_trials), gpu_ids)

    def optimize_trials_parallel_gpu(
        self,
        train_function: workers.Train,
        nb_trials: int,
        trials: Sequence[Any],
        gpu_ids: Sequence[str],
        nb_workers: int = 4,
    ) -> list[list[Any]]:
        """Run all of `trials`. As in test-tube, `nb_trials` does not limit them."""
        return workers.run_on_gpus(train_function, list(trials), gpu_ids[:nb_workers])

    def _read_config(self, path: str) -> dict[str, Any]:
        try:
            config = json.loads(storage.read_text(path, most_bytes=MOST_BYTES))
        except (OSError, ValueError, RecursionError) as error:
            self.error(f"cannot read the JSON file {path}: {error}")
        if not isinstance(config, dict):
            self.error(f'{path} must hold one JSON object, such as {{"rate": 0.1}}')
        return config


def _attribute(flag: str) -> str:
    return flag.strip("-").replace("-", "_")


def _take_leftovers(words: list[str], values: dict[str, Any]) -> list[str]:
    """Move the cluster's flags into `values`, and return the words that test-tube would not have let pass."""
    unknown = []
    tolerated = {"True", "False", *values, *(value for value in values.values() if isinstance(value, str))}
    for previous, word in zip([None, *words], words, strict=False):
        if word in _CLUSTER_FLAGS:
            values[_attribute(word)] = True
        elif previous in _CLUSTER_FLAGS and not word.startswith("--"):
            values[_attribute(previous)] = number_or_flag(word)
        elif word.removeprefix("--") not in tolerated:
            unknown.append(word)
    return unknown
