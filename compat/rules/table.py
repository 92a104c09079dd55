"""One entry for each old construct. A code is never reused, and is a heading in migration_guide.md."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Rule:
    code: str
    name: str
    finding: str  # `{}` stands for the hook, key or argument that was found
    replacement: str
    silent: bool  # Lightning 2 ignores the construct without an error


RULES: dict[str, Rule] = {}


def _rule(code: str, name: str, finding: str, replacement: str, *, silent: bool = False) -> Rule:
    RULES[code] = Rule(code, name, finding, replacement, silent)
    return RULES[code]


LOG_DICT = _rule(
    "LC101",
    "log-dict",
    "Lightning 2 drops a returned `{}` dict without a word",
    "self.log_dict({...})",
    silent=True,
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
)
NAMED_LOSSES = _rule(
    "LC107",
    "named-losses",
    "Lightning 2 refuses {}",
    "self.log_dict(dict(pairs), on_step=True, on_epoch=True), and return the sum",
)
EPOCH_END = _rule(
    "LC201",
    "epoch-end-hook",
    "Lightning 2 does not hand the steps' outputs to `{}`",
    "self.log(..., on_epoch=True) in the step, or a list of your own that on_*_epoch_end reads",
)
STEP_END = _rule(
    "LC202", "step-end-hook", "Lightning 2 never calls `{}`", "the same code at the end of the step", silent=True
)
OPTIMIZER_IDX = _rule(
    "LC203",
    "optimizer-idx",
    "Lightning 2 does not call `{}` once for each optimizer",
    "self.automatic_optimization = False, and step each of self.optimizers() yourself",
)
REMOVED_HOOK = _rule(
    "LC204", "removed-hook", "Lightning 2 never calls `{}`", "the on_train_* or on_validation_* hook", silent=True
)
HOOK_SIGNATURE = _rule(
    "LC205", "hook-signature", "Lightning 2 passes other arguments to `{}`", "the signature in the guide"
)
DATA_LOADER = _rule("LC206", "data-loader-decorator", "Lightning 2 has no `{}`", "the same method, undecorated")
HPARAMS = _rule(
    "LC207", "hparams-assignment", "Lightning 2 refuses an assignment to `{}`", "self.save_hyperparameters(hparams)"
)
TRAINER_ARGUMENT = _rule(
    "LC301", "trainer-argument", "Lightning 2's Trainer does not take {}", "the arguments in the guide's table"
)
ARGPARSE = _rule(
    "LC302", "argparse-helper", "Lightning 2 has no `{}`", "the flags that you use, added to the parser by hand"
)
TRAINER_PROCESSING = _rule(
    "LC303",
    "trainer-output-method",
    "Lightning 2's Trainer has no `{}`",
    "compat.process_dict_result or compat.reduce_distributed_output",
)
CHECKPOINT_ARGUMENT = _rule(
    "LC304",
    "checkpoint-argument",
    "Lightning 2's ModelCheckpoint does not take {}",
    "dirpath, filename, every_n_epochs and save_top_k",
)
