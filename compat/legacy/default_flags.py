"""The flags that the examples of the first releases shared."""

from __future__ import annotations

import os
from argparse import ArgumentParser
from collections.abc import Callable
from typing import Any

from compat.io.files import PathLike
from compat.releases import active_release

_DEFAULT_FLAGS: dict[Callable[[str], Any], dict[str, Any]] = {
    int: {
        "check_val_every_n_epoch": 1,
        "max_nb_epochs": 200,
        "min_nb_epochs": 2,
        "log_save_interval": 100,
        "add_log_row_interval": 100,
        "early_stop_patience": 3,
        "gradient_clip": -1,
        "track_grad_norm": -1,
        "nb_hopt_trials": 1,
    },
    float: {
        **dict.fromkeys(("train_percent_check", "val_percent_check", "test_percent_check"), 1.0),
        "val_check_interval": 0.95,
        "overfit": -1,
    },
    str: {
        **dict.fromkeys(("model_load_weights_path", "gpus", "lr_scheduler_milestones")),
        "early_stop_metric": "val_acc",
        "early_stop_mode": "min",
        "model_save_monitor_value": "val_acc",
        "model_save_monitor_mode": "max",
        "default_tensor_type": "torch.cuda.FloatTensor",
        "amp_level": "O2",
    },
}
_DEFAULT_SWITCHES = """eval_test_set log_stdout single_run_gpu use_amp check_grad_nans on_cluster fast_dev_run
    enable_tqdm interactive debug local"""


def add_default_args(
    parser: ArgumentParser,
    root_dir: PathLike,
    rand_seed: int | None = None,
    possible_model_names: list[str] | None = None,
) -> None:
    """Add the flags that the examples of 0.4 to 0.7.1 shared to `parser`."""
    names = active_release().default_flag_names
    for read, defaults in _DEFAULT_FLAGS.items():
        for name, default in defaults.items():
            parser.add_argument(f"--{names.get(name, name)}", type=read, default=default)
    for name in _DEFAULT_SWITCHES.split():
        parser.add_argument(f"--{name}", action="store_true")
    getattr(parser, "opt_list", parser.add_argument)("--accumulate_grad_batches", type=int, default=1)
    parser.add_argument("--disable_early_stop", action="store_false", dest="enable_early_stop")
    parser.add_argument("--enable_single_run", action="store_true", dest="single_run")
    parser.add_argument("--model_save_path", default=f"{root_dir}/model_weights")
    parser.add_argument("--tt_save_path", default=os.path.join(root_dir, "test_tube_logs"))
    parser.add_argument("--tt_name", "-en", default="pt_test")
    parser.add_argument("--tt_description", "-td", default="pytorch lightning test")
    if possible_model_names is not None:
        parser.add_argument("--model_name", default="", help=f"one of {', '.join(possible_model_names)}")
    if rand_seed is not None:
        parser.add_argument("--random_seed", type=int, default=rand_seed)
