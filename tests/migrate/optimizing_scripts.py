"""Random old scripts that mix the ways of optimizing, and a comparison of each with its migrated form.

To try more of them than the tests do, run `python -m migrate.optimizing_scripts FIRST LAST` in tests/.
"""

import contextlib
import io
import logging
import os
import random
import runpy
import sys
import tempfile
import textwrap
import warnings
from pathlib import Path

import torch
from migrate.rewriting import migrate

import compat
from compat.releases import find_release

RELEASES = """0.5.3.2 0.6.0 0.7.1 0.7.3 0.7.6 0.8.1 0.8.4 0.8.5 0.9.0 0.10.0 1.0.3 1.0.4 1.0.5 1.0.6 1.0.8 1.1.1
1.1.2 1.1.5 1.1.8 1.2.1 1.2.10 1.3.1 1.3.8 1.4.9 1.5.10 1.6.5 1.7.7 1.9.5"""
HEAD = """import pytorch_lightning as pl
import torch
from torch.optim import SGD, lr_scheduler
from torch.utils.data import DataLoader, TensorDataset

SEEN = []


def rows(count):
    return DataLoader(TensorDataset(torch.arange(count * 8.0, dtype=torch.float64).view(count, 4, 2).sin()))


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.first = torch.nn.Parameter(torch.tensor([0.5, -1.0], dtype=torch.float64))
        self.second = torch.nn.Parameter(torch.tensor([1.5, 0.3], dtype=torch.float64))
        self.third = torch.nn.Parameter(torch.tensor(0.7, dtype=torch.float64))
{init}
    def forward(self, batch):
        return ((batch[0] * self.first).tanh() * self.second + self.third - batch[0].flip(-1)).pow(2).mean()

    def train_dataloader(self):
        return rows(5)
"""
_HEIR = """class Heir(Model):
    def training_step(self, batch, *indices):
        return super().training_step([batch[0] * 2], *indices)
"""


class Script:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.release = self.random.choice(RELEASES.split())
        self.rules = find_release(self.release)
        self.count = self.random.choice([1, 1, 1, 2, 2, 3])
        self.is_manual = self.since("1.0.3") and self.chance(0.15)
        self.truncates = self.since("0.7.1") and not self.is_manual and self.chance(0.1)
        self.skips = self.since("0.10.0") and not self.truncates and self.chance(0.15)
        self.validates = self.chance(0.5)
        self.options, self.init, self.methods = {}, [], []
        for part in self._settings, self._step, self._optimizers, self._validation, self._hooks, self._counters:
            part()
        self.has_heir = self.since("1.0.0") and not (self.truncates or self.is_manual) and self.chance(0.15)

    def since(self, version):
        return [*map(int, self.release.split("."))] >= [*map(int, version.split("."))]

    def chance(self, share):
        return self.random.random() < share

    def add(self, header, *body):
        self.methods.append(f"def {header}:\n" + textwrap.indent("\n".join(body), "    "))

    def _settings(self):
        options, old = self.options, "" if self.since("0.6.0") else "nb_"
        options |= {f"max_{old}epochs": 3, "logger": False, "weights_summary": None}
        options["enable_checkpointing" if self.since("1.5.0") else "checkpoint_callback"] = False
        if self.since("1.5.0"):
            del options["weights_summary"]
            options["enable_progress_bar"] = False
        else:
            options |= {"progress_bar_refresh_rate": 0} if self.since("0.7.3") else {"show_progress_bar": False}
        if not self.since("0.7.1"):
            options["early_stop_callback"] = False
        is_free = not (self.is_manual and self.since("1.5.0"))
        stays_frozen = self.count > 1 and not self.rules.unfreezes_while_accumulating  # and then the release fails
        if is_free and not stays_frozen and self.chance(0.45):
            options["accumulate_grad_batches"] = self.random.choice([2, 3, *[{2: 2}] * (not self.is_manual)])
        if is_free and self.chance(0.35):
            options["gradient_clip_val"] = 0.2
        if self.since("0.7.1") and self.chance(0.2):
            options["max_steps"] = 7
        if self.is_manual and self.since("1.2.0"):
            self.init.append("self.automatic_optimization = False")
        elif self.is_manual:
            options["automatic_optimization"] = False
        if self.truncates and self.since("1.5.0"):
            self.init.append("self.truncated_bptt_steps = 2")
        elif self.truncates:
            options["truncated_bptt_steps"] = 2
        if self.count > 1 and self.chance(0.2):
            self.init.append("self.spare = torch.nn.Parameter(torch.ones(1), requires_grad=False)")
            self.init.append("self.spare.requires_grad = False")

    def _step(self):
        takes_index = self.count > 1 and not (self.is_manual and self.since("1.3.0"))
        header = f"training_step(self, batch, batch_idx{', optimizer_idx' * takes_index}{', hiddens' * self.truncates})"
        body = ["loss = self(batch)"]
        if self.chance(0.4):
            body.append("loss = loss * (1 + 0.1 * self.global_step + 0.1 * self.current_epoch)")
        if self.count < 3 and self.chance(0.2):
            body += ["if batch_idx % 2:", "    loss = (self.first * self.second).sum().pow(2) / 10"]
        if self.is_manual:
            self._manual_step(header, body)
            return
        if self.skips:
            body += ["if batch_idx == 1:", "    return None"]
        if self.truncates:
            body.append("loss = loss * (1 if hiddens is None else 1 + hiddens)")
            body.append('return {"loss": loss, "hiddens": loss.detach()}')
        else:
            body.append("return loss" if self.since("1.0.0") else 'return {"loss": loss}')
        self.add(header, *body)

    def _manual_step(self, header, body):
        each = ["self.manual_backward(loss)" if self.since("1.3.0") else "self.manual_backward(loss, optimizer)"]
        each += self.random.choice([["optimizer.step()", "optimizer.zero_grad()"], ["optimizer.step()"]])
        if self.count == 1:
            self.add(header, "optimizer = self.optimizers()", *body, *each)
        else:
            self.add(header, "for optimizer in self.optimizers():", *(f"    {line}" for line in (*body, *each)))

    def _optimizers(self):
        groups = ["self.parameters()"] if self.count == 1 else ["[self.first, self.third]", "[self.second]"]
        groups += ["[self.third]"] * (self.count == 3)
        if self.count == 1 and self.chance(0.2):
            groups = ["[self.first, self.third]"]
        self.is_lbfgs = self.since("0.6.0") and not (self.is_manual or self.skips) and self.chance(0.07)
        made = "torch.optim.LBFGS({}, lr=0.05, max_iter=2)" if self.is_lbfgs else "SGD({}, lr=0.1, momentum=0.5)"
        body = [f"optimizer_{index} = {made.format(each)}" for index, each in enumerate(groups)]
        kinds = [None, None, "lr_scheduler.StepLR({}, 1, 0.7)"]
        if self.since("0.7.1"):
            kinds.append('{{"scheduler": lr_scheduler.StepLR({}, 1, 0.9), "interval": "step"}}')
            kinds.append('{{"scheduler": lr_scheduler.StepLR({}, 1, 0.5), "interval": "epoch", "frequency": 2}}')
        if self.validates and self.since("0.7.1"):
            plateau = "lr_scheduler.ReduceLROnPlateau({}, factor=0.5, patience=0, threshold=0.5)"
            kinds.append(f'{{{{"scheduler": {plateau}, "monitor": "val_loss"}}}}' if self.since("0.10.0") else plateau)
        kind, names = self.random.choice(kinds), [f"optimizer_{index}" for index in range(self.count)]
        self.has_plateau = "Plateau" in (kind or "")
        if self.since("0.7.6") and not self.is_manual and self.chance(0.3):
            takes_turns = self.count > 1 and self.chance(0.6)
            frequencies = [f', "frequency": {each}' * takes_turns for each in (2, 1, 1)]
            entries = [
                f'{{"optimizer": {name}{frequency}' + (f', "lr_scheduler": {kind.format(name)}}}' if kind else "}")
                for name, frequency in zip(names, frequencies, strict=False)
            ]
            body.append(f"return [{', '.join(entries)}]")
        else:
            body.append(f"return [{', '.join(names)}], [{', '.join(kind.format(name) for name in names if kind)}]")
        self.add("configure_optimizers(self)", *body)

    def _validation(self):
        if not self.validates:
            return
        self.add("val_dataloader(self)", "return rows(1)")
        seen = ['SEEN.append(("validation", self.global_step, self.current_epoch))'] * self.chance(0.5)
        self.options["num_sanity_val_steps" if self.since("0.6.0") else "nb_sanity_val_steps"] = 1
        if self.since("0.10.0"):
            self.add("validation_step(self, batch, batch_idx)", *seen, 'self.log("val_loss", self(batch))')
        else:
            self.add("validation_step(self, batch, batch_idx)", *seen, 'return {"val_loss": self(batch)}')
            name = "validation_epoch_end" if self.since("0.7.1") else "validation_end"
            self.add(f"{name}(self, outputs)", 'return {"val_loss": outputs[0]["val_loss"]}')
        if self.chance(0.3):
            self.options["val_check_interval"] = 3
        elif self.chance(0.3) and not (self.has_plateau and self.since("0.10.0")):
            self.options["check_val_every_n_epoch"] = 2

    def _hooks(self):
        if self.is_manual:
            return
        if not self.is_lbfgs and self.chance(0.35):
            self._optimizer_step()
        if self.chance(0.2):
            self.add("on_after_backward(self)", "if self.third.grad is not None:", "    self.third.grad.add_(0.01)")
        if self.since("0.7.6") and self.chance(0.15):
            self.add("on_before_zero_grad(self, optimizer)", "self.first.data.mul_(0.98)")
        if self.since("0.8.4") and self.chance(0.1):
            header = "optimizer_zero_grad(self, epoch, batch_idx, optimizer, optimizer_idx)"
            self.add(header, "if batch_idx % 2 == optimizer_idx:", "    optimizer.zero_grad()")
        if self.since("1.3.0" if self.truncates else "0.7.1") and self.chance(0.1):
            header = f"backward(self, {'' if self.since('1.0.0') else 'trainer, '}loss, optimizer, optimizer_idx)"
            self.add(header, "(loss / (2 + optimizer_idx)).backward()")
        if self.since("1.5.0") and self.chance(0.2):
            header = "on_before_optimizer_step(self, optimizer, optimizer_idx)"
            self.add(header, "if self.third.grad is not None:", "    self.third.grad.add_(optimizer_idx + 0.3)")

    def _optimizer_step(self):
        takes_closure = self.rules.steps_inside_closure
        closure = "optimizer_closure" if takes_closure else "second_order_closure=None"
        flags = ", on_tpu=False, using_native_amp=False, using_lbfgs=False" * self.since("0.8.4")
        rate = 'optimizer.param_groups[0]["lr"] = 0.02 * (1 + self.trainer.global_step + optimizer_idx + epoch)'
        step = "optimizer.step(closure=optimizer_closure)" if takes_closure else "optimizer.step()"
        by_hand = ["optimizer_closure()"] * takes_closure
        bodies = [
            [rate, step, "optimizer.zero_grad()"],
            [step, "optimizer.zero_grad()", rate],
            [rate, step],
            [*by_hand, "if batch_idx % 2:", "    optimizer.step()", "    optimizer.zero_grad()"],
            [*by_hand, "torch.nn.utils.clip_grad_value_(self.parameters(), 0.1)", "optimizer.step()"],
        ]
        header = f"optimizer_step(self, epoch, batch_idx, optimizer, optimizer_idx, {closure}{flags})"
        self.add(header, *self.random.choice(bodies))

    def _counters(self):
        seen = 'SEEN.append(("{}", self.global_step, self.trainer.global_step, self.current_epoch))'
        if self.since("1.5.0") and self.chance(0.3):
            self.add("on_train_batch_end(self, *arguments)", seen.format("batch"))
        elif not self.since("1.0.0") and self.chance(0.3):
            self.add("on_batch_end(self)", seen.format("batch"))
        if self.since("0.7.3") and self.chance(0.3):
            self.add(
                "training_epoch_end(self, outputs)", seen.format("epoch"), *["return {}"] * (not self.since("0.10.0"))
            )
        if self.since("0.9.0") and self.chance(0.2):
            self.add("on_train_epoch_start(self)", seen.format("start"))
        if self.since("0.6.0") and self.chance(0.2):
            self.add("on_train_end(self)", seen.format("end"))
        self.after = 'SEEN.append(("after", trainer.global_step, trainer.current_epoch))\n' * self.chance(0.3)

    @property
    def text(self):
        head = HEAD.format(init="".join(f"        {line}\n" for line in self.init))
        methods = "".join(f"\n{textwrap.indent(each, '    ')}\n" for each in self.methods)
        options = ", ".join(f"{name}={value}" for name, value in self.options.items())
        if self.has_heir:
            methods += f"\n\n{_HEIR}"
        model = f"model = {'Heir' if self.has_heir else 'Model'}()"
        return f"{head}{methods}\n\n{model}\ntrainer = pl.Trainer({options})\ntrainer.fit(model)\n{self.after}"


def outcome(text, release=None):
    """The weights that a script trains, and what it has put into SEEN. Without `release`, on stock Lightning."""
    quiet = io.StringIO()
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        stack.callback(os.chdir, os.getcwd())
        os.chdir(folder)
        for manager in contextlib.redirect_stdout(quiet), contextlib.redirect_stderr(quiet), warnings.catch_warnings():
            stack.enter_context(manager)
        warnings.simplefilter("ignore")
        if release:
            stack.enter_context(compat.installed(release))
        Path(folder, "script.py").write_text(text)
        names = runpy.run_path(str(Path(folder, "script.py")))
    return torch.cat([each.detach().flatten() for each in names["model"].parameters()]).tolist(), names["SEEN"]


def _hook_of(value):
    """Hooks may change places, as long as each sees what it saw."""
    return value[0] if isinstance(value, tuple) and isinstance(value[0], str) else ""


def difference(text, release):
    """What `migrate` leaves or gets wrong. Empty if the result trains the same weights and sees the same values."""
    weights, seen = outcome(text, release)
    result, migrated = migrate(text, release)
    if result.left:
        return f"TODO: {result.left[0].message}"
    new_weights, new_seen = outcome(migrated)
    if not torch.allclose(torch.tensor(weights), torch.tensor(new_weights), atol=2e-6, equal_nan=True):
        return f"weights: {weights} became {new_weights}"
    seen, new_seen = (sorted(each, key=_hook_of) for each in (seen, new_seen))
    return "" if seen == new_seen else f"seen: {seen} became {new_seen}"


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    for seed in range(*map(int, sys.argv[1:])):
        script = Script(seed)
        try:
            found = difference(script.text, script.release)
        except Exception as error:
            found = repr(error)
        if found:
            print(seed, script.release, found[:250], flush=True)
