"""One entry for each old construct. A code is never reused, and is a heading in migration_guide.md."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Rule:
    code: str
    name: str
    finding: str  # `{}` stands for the hook, key or argument that was found
    replacement: str
    silent: bool = False  # Lightning 2 ignores the construct without an error
    fixable: bool = True  # `migrate` rewrites its usual forms
    first: tuple[str, ...] = ()  # the codes to be rewritten before this one, or together with it
    needs_switch: bool = False  # the replacement does not run on an old release, so it comes with OLD_PACKAGE


RULES: dict[str, Rule] = {}


def _rule(code: str, name: str, finding: str, replacement: str, first: tuple[str, ...] = (), **traits: bool) -> Rule:
    RULES[code] = Rule(code, name, finding, replacement, first=first, **traits)
    return RULES[code]


LOG_DICT = _rule(
    "LC101", "log-dict", "Lightning 2 drops a returned `{}` dict without a word", "self.log_dict({...})", silent=True
)
BAR_DICT = _rule(
    "LC102",
    "progress-bar-dict",
    "Lightning 2 drops a returned `{}` dict without a word",
    "self.log_dict({...}, prog_bar=True, logger=False)",
    silent=True,
)
MONITOR_KEY = _rule(
    "LC103",
    "returned-monitor",
    "Lightning 2 shows no callback a returned `{}`",
    'self.log("name", value), and monitor="name" on the callback',
    silent=True,
)
TRAIN_RESULT = _rule("LC104", "train-result", "Lightning 2 has no `{}`", "self.log(...), and return the loss")
EVAL_RESULT = _rule("LC105", "eval-result", "Lightning 2 has no `{}`", "self.log(...) in the step")
HIDDENS = _rule(
    "LC106",
    "hiddens",
    "Lightning 2 has no truncated back-propagation, and ignores `{}`",
    "a loop over the splits in training_step, under manual optimization",
    silent=True,
    needs_switch=True,
)
NAMED_LOSSES = _rule(
    "LC107",
    "named-losses",
    "Lightning 2 refuses {}",
    "self.log_dict(dict(pairs), on_step=True, on_epoch=True), and return the sum",
    fixable=False,
)
_RETURNED = tuple(rule.code for rule in (LOG_DICT, BAR_DICT, MONITOR_KEY, TRAIN_RESULT, EVAL_RESULT))

EPOCH_END = _rule(
    "LC201",
    "epoch-end-hook",
    "Lightning 2 does not hand the steps' outputs to `{}`",
    "self.log(..., on_epoch=True) in the step, or a list of your own that on_*_epoch_end reads",
    (*_RETURNED, "LC202"),
)
STEP_END = _rule(
    "LC202", "step-end-hook", "Lightning 2 never calls `{}`", "the same code at the end of the step", silent=True
)
OPTIMIZER_IDX = _rule(
    "LC203",
    "optimizer-idx",
    "Lightning 2 does not call `{}` once for each optimizer",
    "self.automatic_optimization = False, and step each of self.optimizers() yourself (with one optimizer, "
    "just drop the parameter)",
    (*_RETURNED, STEP_END.code),
    needs_switch=True,
)
REMOVED_HOOK = _rule(
    "LC204",
    "removed-hook",
    "Lightning 2 never calls `{}`",
    "its successor in the guide's table, such as on_train_epoch_end for on_epoch_end",
    silent=True,
    needs_switch=True,
)
HOOK_SIGNATURE = _rule(
    "LC205",
    "hook-signature",
    "Lightning 2 passes other arguments to `{}`",
    "the parameters that Lightning 2 passes",
    needs_switch=True,
)
DATA_LOADER = _rule("LC206", "data-loader-decorator", "Lightning 2 has no `{}`", "the same method, undecorated")
HPARAMS = _rule(
    "LC207", "hparams-assignment", "Lightning 2 refuses an assignment to `{}`", "self.save_hyperparameters(hparams)"
)
MODULE_ATTRIBUTE = _rule(
    "LC208",
    "module-attribute",
    "Lightning 2's LightningModule has no `{}`",
    "the attribute in the guide's table",
    needs_switch=True,
)
PLATEAU_MONITOR = _rule(
    "LC209",
    "plateau-monitor",
    "Lightning 2 refuses a `{}` that names no monitor",
    '{"scheduler": scheduler, "monitor": "val_loss"}',
    needs_switch=True,
)
UNCALLED_HOOK = _rule(
    "LC210",
    "uncalled-hook",
    "`{}` looks like a hook, and nothing calls it",
    "the name of the hook that was meant, or no such method",
    silent=True,
    fixable=False,
)
TRAINER_ARGUMENT = _rule(
    "LC301",
    "trainer-argument",
    "Lightning 2's Trainer does not take {}",
    "the new name or a callback, as in the guide's table, such as accelerator and devices for gpus",
    needs_switch=True,
)
ARGPARSE = _rule(
    "LC302",
    "argparse-helper",
    "Lightning 2 has no `{}`",
    "the flags that you use, added to the parser by hand",
    needs_switch=True,
)
TRAINER_PROCESSING = _rule(
    "LC303",
    "trainer-output-method",
    "Lightning 2's Trainer has no `{}`",
    "compat.process_dict_result or compat.reduce_distributed_output",
    fixable=False,
)
CHECKPOINT_ARGUMENT = _rule(
    "LC304",
    "checkpoint-argument",
    "Lightning 2's ModelCheckpoint does not take {}",
    "dirpath, filename, every_n_epochs and save_top_k",
    needs_switch=True,
)
TRAINER_ATTRIBUTE = _rule(
    "LC305",
    "trainer-attribute",
    "Lightning 2's Trainer has no `{}`",
    "the attribute in the guide's table",
    needs_switch=True,
)
LOGGER_ARGUMENT = _rule(
    "LC306",
    "logger-argument",
    "Lightning 2's logger does not take {}",
    "the argument in the guide's table",
    needs_switch=True,
)
CALLBACK_ARGUMENT = _rule(
    "LC307",
    "callback-argument",
    "Lightning 2's callback does not take {}",
    "the argument in the guide's table",
    needs_switch=True,
)
FIT_ARGUMENT = _rule(
    "LC308", "fit-argument", "Lightning 2 does not take {}", "the argument in the guide's table", needs_switch=True
)
REMOVED_IMPORT = _rule(
    "LC401", "removed-import", "Lightning 2 has no `{}`", "the name in the guide's table", needs_switch=True
)
OLD_PACKAGE = _rule(
    "LC402",
    "old-package",
    "`{}` stands for the old API",
    "lightning.pytorch, once nothing else is left",
    (*RULES, "LC403", "LC404"),
)
OLD_METRICS = _rule("LC403", "old-metrics", "Lightning 2 has no `{}`", "torchmetrics", needs_switch=True)
TEST_TUBE = _rule(
    "LC404",
    "test-tube",
    "Lightning 2 does not work with `{}`",
    "TensorBoardLogger or CSVLogger, and argparse",
)
NUMPY_NAME = _rule(
    "LC501",
    "removed-numpy-name",
    "NumPy 2 has no `{}`",
    "today's name, which `migrate` or `ruff check --select NPY001,NPY003,NPY201 --fix` writes",
)
LIBRARY_NAME = _rule(
    "LC502",
    "removed-library-name",
    "Today's libraries have no `{}`",
    "the spelling in the guide's table",
)
TORCHMETRICS = _rule(
    "LC503",
    "old-torchmetrics",
    "Today's torchmetrics does not take {}",
    "the spelling in the guide's table",
)

# From here on, the code is right for Lightning 2 too, but means something else there.
STEP_COUNTER = _rule(
    "LC601",
    "step-counter",
    "Lightning 2 counts `{}` in another way",
    "a count of batches, such as trainer.fit_loop.total_batch_idx",
    silent=True,
    needs_switch=True,
)
RANK_MEAN = _rule(
    "LC602",
    "mean-over-ranks",
    "Lightning 2 averages {} over one process, where this release took in all of them",
    "sync_dist=True",
    silent=True,
    needs_switch=True,
)
DEFAULT_DEVICE = _rule(
    "LC603",
    "default-accelerator",
    "Lightning 2's {} takes every GPU that it finds, where this one ran on the CPU",
    'accelerator="cpu", or the devices that you mean',
    silent=True,
    needs_switch=True,
)
TRAIN_MODE = _rule(
    "LC604",
    "training-mode",
    "Lightning 2 trains in eval mode what `{}` leaves so, where this release switched every layer back",
    "self.train() in on_train_start and on_validation_model_train",
    silent=True,
    needs_switch=True,
)
MANUAL_SCHEDULER = _rule(
    "LC605",
    "manual-scheduler",
    "Under manual optimization Lightning 2 does not step `{}`, where this release did",
    "self.lr_schedulers().step() in on_train_epoch_end, or in the step",
    silent=True,
    needs_switch=True,
)
LIBRARY_MEANING = _rule(
    "LC606",
    "library-meaning",
    "Today's torch and its libraries read `{}` in another way",
    "the argument or the call that says what was meant",
    silent=True,
    needs_switch=True,
)
