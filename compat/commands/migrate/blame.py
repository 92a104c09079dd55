"""The line that probably caused a crash of the migrated code, or a difference in its run."""

from __future__ import annotations

import re
from collections.abc import Iterator

from compat.commands.migrate.attempts import Crash
from compat.commands.migrate.changed_lines import Coverage, Statement
from compat.commands.migrate.report import place
from compat.io.paths import shown
from compat.traces.metrics import bare_name
from compat.traces.verdict import Difference, Quantity

_UPDATES = r"optimizer|\bopt\w*\.|backward|clip|accumulat|zero_grad|requires_grad|freez"
_CHECKPOINTS = r"ModelCheckpoint|ckpt_path|load_from_checkpoint|best_model|\.(test|validate)\("
_DATA = r"DataLoader|[sS]ampler|limit_\w+_batches|random_split|shuffle"
# What the statements that can cause each kind of difference mention, and the functions in which they lie.
_SIGNS = {
    Quantity.FIRST_WEIGHTS: (r"seed|init\.|_init\b|init_|load_state_dict|load_from_checkpoint|ckpt_path", "__init__"),
    Quantity.BATCH: (_DATA, "train_dataloader|setup|__getitem__"),
    Quantity.LOSS: (r"accumulat|\.(train|eval)\(\)|global_step|current_epoch", "training_step|forward"),
    Quantity.UPDATES: (_UPDATES, "training_step|optimizer_step"),
    Quantity.RATES: (r"[sS]chedul|\blr\b|global_step", "configure_optimizers|optimizer_step|lr_scheduler_step"),
    Quantity.WEIGHTS: (_UPDATES, "configure_optimizers|optimizer_step|configure_gradient_clipping"),
    Quantity.LENGTH: (r"EarlyStopping|(max|min)_(epochs|steps)|should_stop", ""),
    Quantity.EVALUATIONS: (r"val_check|check_val|limit_val|\.(test|validate)\(", ""),
    Quantity.EVALUATED_DATA: (_DATA, "(val|test)_dataloader"),
    Quantity.EVALUATED_WEIGHTS: (_CHECKPOINTS, ""),
    Quantity.BEST_CHECKPOINT: (r"ModelCheckpoint|monitor", ""),
    Quantity.METRIC: (r"\.log(_dict|_metrics)?\(", r"\w*epoch_end|(validation|test)_step"),
}
_HOOK = re.compile(r"\b(on_\w+|\w+_(?:step|end|dataloader|optimizers))\b")
_WRONGLY_CALLED = re.compile(r"(\w+)\(\) (?:missing|takes|got)")
_CALLBACK = re.compile(r"ModelCheckpoint|EarlyStopping")
_WIDEST = 110

Suspect = tuple[Statement, int]  # and the line in it


def suspect_of_crash(crash: Crash, coverage: Coverage) -> Suspect | None:
    """The innermost line, unless the error points at a method's parameters, a hook or a callback."""
    frames = [(found, line) for path, line in crash.frames if (found := coverage.at(path, line))]
    message = " ".join(crash.message)
    is_in_lightning = not frames or re.search(r"\.(fit|test|validate|predict)\(", frames[-1][0].text)
    names = _WRONGLY_CALLED.findall(message) + (_HOOK.findall(message) if is_in_lightning else [])
    heads = [each for each in coverage.statements if each.function in names and each.text.lstrip().startswith("def ")]
    suspects = [each for each in heads if each.is_changed] or (heads if is_in_lightning else [])
    if is_in_lightning and (callback := _CALLBACK.search(message)):
        changed = [each for each in coverage.statements if each.is_changed and each.has_run and each.original]
        suspects += [each for name in (callback[0], "Trainer") for each in changed if f"{name}(" in each.text]
    if suspects:
        return suspects[0], suspects[0].lines.start
    in_users_files = [frame for frame in frames if frame[0].original is not None]
    return (in_users_files or frames)[-1] if frames else None


def suspect_of_difference(difference: Difference, coverage: Coverage) -> Suspect | None:
    words, functions = _SIGNS[difference.quantity]
    name = difference.name and re.escape(bare_name(difference.name))
    named = rf"""["']{name}["']|\b{name}=""" if name else r"(?!)"

    def weight(statement: Statement) -> int:
        signs = 4 * bool(re.search(named, statement.text)) + 2 * bool(re.search(words, statement.text))
        signs += bool(functions and re.fullmatch(functions, statement.function))
        return signs + 3 * statement.is_changed * bool(signs) if signs > 1 or statement.is_changed else 0

    ran = [each for each in coverage.statements if each.has_run and not re.match(r"\s*(import|from|def) ", each.text)]
    best = max(ran, key=lambda each: (weight(each), each.original is not None), default=None)
    if best is None or not weight(best):
        return None
    texts = {line: best.source.lines[line - 1] for line in best.lines}
    matching = (line for pattern in (named, words) for line, text in texts.items() if re.search(pattern, text))
    return best, next(matching, best.lines.start)


def described(suspect: Suspect | None) -> Iterator[str]:
    """By its place in the user's file, which has not changed."""
    if suspect is None:
        return
    statement, line = suspect
    original, now = statement.original, statement.source.lines[line - 1].strip()[:_WIDEST]
    if original is None or (old_line := statement.old_line(line)) is None:
        yield f"The cause is probably in a helper that the migration adds to {shown(statement.source.path)}:"
        yield f"    {now}"
    elif statement.is_changed:
        yield f"The cause is probably at {place(original, old_line)}, which the migration changes:"
        before = original.lines[old_line - 1].strip()[:_WIDEST]
        yield from [f"    {now}"] if before == now else [f"  - {before}", f"  + {now}"]
    else:
        yield f"The cause is probably at {place(original, old_line)}, which the migration leaves as it is:"
        yield f"    {now}"
