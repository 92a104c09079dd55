"""One rule for each old construct. Each code is a heading in migration_guide.md, and is never reused."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Rule:
    code: str
    name: str
    finding: str  # `{}` stands for the hook, key or argument that was found
    replacement: str  # printed after "Instead: ", unless the finder has a remedy for the very name that it found
    silent: bool = False  # Lightning 2 ignores the construct without an error
    fixable: bool = True  # `migrate` rewrites its usual forms
    first: tuple[str, ...] = ()  # the codes to be rewritten before this one, or together with it
    needs_switch: bool = False  # the replacement does not run on an old release, so it comes with OLD_PACKAGE


RULES: dict[str, Rule] = {}


def _rule(code: str, name: str, finding: str, replacement: str, first: tuple[str, ...] = (), **traits: bool) -> Rule:
    RULES[code] = Rule(code, name, finding, replacement, first=first, **traits)
    return RULES[code]


def _listed_by(code: str) -> str:
    return f"see the table of replacements in `lightning-compat explain {code}`"


LOG_DICT = _rule(
    "LC101",
    "log-dict",
    "Lightning 2 ignores a returned `{}` dict, so its values are not logged",
    "self.log_dict({...})",
    silent=True,
)
BAR_DICT = _rule(
    "LC102",
    "progress-bar-dict",
    "Lightning 2 ignores a returned `{}` dict, so its values are not shown",
    "self.log_dict({...}, prog_bar=True, logger=False)",
    silent=True,
)
MONITOR_KEY = _rule(
    "LC103",
    "returned-monitor",
    "In Lightning 2, checkpoints and early stopping do not see a returned `{}`",
    'log the value with `self.log("name", value)`, and give the callback `monitor="name"`',
    silent=True,
)
TRAIN_RESULT = _rule(
    "LC104", "train-result", "Lightning 2 has no `{}`", "call `self.log(...)` for each metric, and return the loss"
)
EVAL_RESULT = _rule(
    "LC105", "eval-result", "Lightning 2 has no `{}`", "call `self.log(...)` in the step for each metric"
)
HIDDENS = _rule(
    "LC106",
    "hiddens",
    "Lightning 2 has no truncated back-propagation, and ignores `{}`",
    "set `self.automatic_optimization = False`, and split each batch along time yourself in `training_step`",
    silent=True,
    needs_switch=True,
)
NAMED_LOSSES = _rule(
    "LC107",
    "named-losses",
    "Lightning 2 does not let `training_step` return {}",
    "call `self.log_dict(dict(pairs), on_step=True, on_epoch=True)`, and return the sum of the losses",
    fixable=False,
)
_RETURNED = tuple(rule.code for rule in (LOG_DICT, BAR_DICT, MONITOR_KEY, TRAIN_RESULT, EVAL_RESULT))

EPOCH_END = _rule(
    "LC201",
    "epoch-end-hook",
    "Lightning 2 has no `{}` hook, and collects no step outputs",
    "call `self.log(..., on_epoch=True)` in the step, or keep the outputs in a list and read it in `on_*_epoch_end`",
    (*_RETURNED, "LC202"),
)
STEP_END = _rule(
    "LC202", "step-end-hook", "Lightning 2 never calls `{}`", "move the hook's code to the end of the step", silent=True
)
OPTIMIZER_IDX = _rule(
    "LC203",
    "optimizer-idx",
    "Lightning 2 does not call `{}` once for each optimizer",
    "set `self.automatic_optimization = False`, and step each of `self.optimizers()` yourself. With one optimizer, "
    "just remove `optimizer_idx`",
    (*_RETURNED, STEP_END.code),
    needs_switch=True,
)
REMOVED_HOOK = _rule(
    "LC204",
    "removed-hook",
    "Lightning 2 never calls `{}`",
    "use the hook that replaced it, such as `on_train_epoch_end` for `on_epoch_end`",
    silent=True,
    needs_switch=True,
)
HOOK_SIGNATURE = _rule(
    "LC205",
    "hook-signature",
    "Lightning 2 passes other arguments to `{}`",
    "give the hook the parameters that it has in Lightning 2",
    needs_switch=True,
)
DATA_LOADER = _rule("LC206", "data-loader-decorator", "Lightning 2 has no `{}`", "remove the decorator")
HPARAMS = _rule(
    "LC207", "hparams-assignment", "Lightning 2 refuses an assignment to `{}`", "self.save_hyperparameters(hparams)"
)
MODULE_ATTRIBUTE = _rule(
    "LC208",
    "module-attribute",
    "Lightning 2's LightningModule has no `{}`",
    _listed_by("LC208"),
    needs_switch=True,
)
PLATEAU_MONITOR = _rule(
    "LC209",
    "plateau-monitor",
    "Lightning 2 refuses a `{}` that has no `monitor`",
    'return it as `{"scheduler": scheduler, "monitor": "val_loss"}`',
    needs_switch=True,
)
UNCALLED_HOOK = _rule(
    "LC210",
    "uncalled-hook",
    "`{}` looks like a hook, but nothing calls it",
    "remove the method, or rename it to the hook that you meant, which makes its code run",
    silent=True,
    fixable=False,
)
TRAINER_ARGUMENT = _rule(
    "LC301",
    "trainer-argument",
    "Lightning 2's Trainer does not take {}",
    'pass the argument or callback that replaced it, such as `accelerator="gpu", devices=1` for `gpus=1`',
    needs_switch=True,
)
ARGPARSE = _rule(
    "LC302",
    "argparse-helper",
    "Lightning 2 has no `{}`",
    "add each Trainer flag that you use with `parser.add_argument`, and pass its value to `Trainer(...)`",
    needs_switch=True,
)
TRAINER_PROCESSING = _rule(
    "LC303",
    "trainer-output-method",
    "Lightning 2's Trainer has no `{}`",
    "call `compat.process_dict_result` or `compat.reduce_distributed_output`",
    fixable=False,
)
CHECKPOINT_ARGUMENT = _rule(
    "LC304",
    "checkpoint-argument",
    "Lightning 2's ModelCheckpoint does not take {}",
    "pass the argument that replaced it, such as `dirpath` and `filename` for `filepath`",
    needs_switch=True,
)
TRAINER_ATTRIBUTE = _rule(
    "LC305",
    "trainer-attribute",
    "Lightning 2's Trainer has no `{}`",
    _listed_by("LC305"),
    needs_switch=True,
)
LOGGER_ARGUMENT = _rule(
    "LC306",
    "logger-argument",
    "Lightning 2's logger does not take {}",
    _listed_by("LC306"),
    needs_switch=True,
)
CALLBACK_ARGUMENT = _rule(
    "LC307",
    "callback-argument",
    "Lightning 2's callback does not take {}",
    _listed_by("LC307"),
    needs_switch=True,
)
FIT_ARGUMENT = _rule("LC308", "fit-argument", "Lightning 2 does not take {}", _listed_by("LC308"), needs_switch=True)
REMOVED_IMPORT = _rule("LC401", "removed-import", "Lightning 2 has no `{}`", _listed_by("LC401"), needs_switch=True)
OLD_PACKAGE = _rule(
    "LC402",
    "old-package",
    "This code gets the old Lightning API from `{}`",
    "change `pytorch_lightning` to `lightning.pytorch` in every file, after you have fixed the other findings",
    (*RULES, "LC403", "LC404"),
)
OLD_METRICS = _rule(
    "LC403",
    "old-metrics",
    "Lightning 2 has no `{}`",
    "use the same metric from the package `torchmetrics`",
    needs_switch=True,
)
TEST_TUBE = _rule(
    "LC404",
    "test-tube",
    "Lightning 2 does not work with `{}`",
    "log with `TensorBoardLogger` or `CSVLogger`, and parse flags with `argparse`",
)
NUMPY_NAME = _rule(
    "LC501",
    "removed-numpy-name",
    "NumPy 2 has no `{}`",
    "use today's name, which `migrate` or `ruff check --select NPY001,NPY003,NPY201 --fix` writes",
)
LIBRARY_NAME = _rule(
    "LC502",
    "removed-library-name",
    "Today's libraries have no `{}`",
    _listed_by("LC502"),
)
TORCHMETRICS = _rule(
    "LC503",
    "old-torchmetrics",
    "Today's torchmetrics does not take {}",
    _listed_by("LC503"),
)

# From here on, the code also runs on Lightning 2, but means something else there.
STEP_COUNTER = _rule(
    "LC601",
    "step-counter",
    "Lightning 2 counts `{}` differently than the old release did",
    "count batches, for example with `self.trainer.fit_loop.total_batch_idx`",
    silent=True,
    needs_switch=True,
)
RANK_MEAN = _rule(
    "LC602",
    "mean-over-ranks",
    "Lightning 2 averages {} within each process. The old release averaged over all processes",
    "log it with `sync_dist=True`",
    silent=True,
    needs_switch=True,
)
DEFAULT_DEVICE = _rule(
    "LC603",
    "default-accelerator",
    "Lightning 2's {} takes every GPU that it finds. The old one ran on the CPU",
    'pass `accelerator="cpu"`, or the `accelerator` and `devices` that you want',
    silent=True,
    needs_switch=True,
)
TRAIN_MODE = _rule(
    "LC604",
    "training-mode",
    "`{}` leaves layers in eval mode, and Lightning 2 trains them that way. The old Trainer called `train()` on them",
    "call `self.train()` in the hooks `on_train_start` and `on_validation_model_train`",
    silent=True,
    needs_switch=True,
)
MANUAL_SCHEDULER = _rule(
    "LC605",
    "manual-scheduler",
    "Under manual optimization, Lightning 2 does not step `{}` for you. The old release did",
    "call `self.lr_schedulers().step()` in `on_train_epoch_end`, or in `training_step`",
    silent=True,
    needs_switch=True,
)
LIBRARY_MEANING = _rule(
    "LC606",
    "library-meaning",
    "`{}` means something else to today's torch and its libraries than it did to the old ones",
    "ask for the old behaviour explicitly, as `lightning-compat explain LC606` describes",
    silent=True,
    needs_switch=True,
)
