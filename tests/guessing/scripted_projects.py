"""Random projects as source text that holds only what was chosen, and is the same under every release.

Those of tests/differential branch on their choices as they run, so their code seems to do everything at once.
"""

import random

# Each choice: how often it is made, and its values.
CHOICES = {
    "validation": (0.7, ["logged", "logged", "returned", "epoch_end", "metric_object", "forked", "summed"]),
    "shuffle": (0.35, [True]),
    "noise": (0.3, ["dropout", "items", "loader", "hook"]),
    "seed": (0.5, ["everything"]),
    "rows": (0.4, [16, 22]),
    "stream": (0.08, [True]),
    "sampler": (0.05, [True]),
    "workers": (0.02, [1]),
    "optimizer": (0.4, ["adam", "momentum"]),
    "optimizers": (0.1, [2]),
    "scheduler": (0.45, ["epoch", "epoch", "step", "plateau", "second_epoch"]),
    "accumulate_grad_batches": (0.25, [2, 4, 5]),
    "gradient_clip_val": (0.2, [0.1]),
    "max_steps": (0.15, [4, 7, 10]),
    "min_epochs": (0.08, [3]),
    "limit_train_batches": (0.12, [2, 0.5]),
    "limit_val_batches": (0.12, [1, 0.7, 0]),
    "val_check_interval": (0.12, [2, 0.5]),
    "check_val_every_n_epoch": (0.12, [2, 3]),
    "num_sanity_val_steps": (0.25, [0, 1]),
    "checkpoint": (0.5, ["none", "best", "best", "unmonitored", "training", "accuracy"]),
    "early_stopping": (0.25, [1, 2]),
    "batch_norm": (0.15, [True]),
    "eval_mode": (0.08, [True]),
    "example": (0.08, [True]),
    "habit": (0.35, [
        *("warm_up", "skips", "decay_at_epoch_end", "decay_at_epoch_start", "average", "logs_step", "rate_by_hand"),
        *("stops", "counts_validations", "reads_metrics", "scales_gradients", "steps_in_hook", "uses_outputs"),
    ]),
    "then": (0.08, ["new_trainer", "fresh"]),
}  # fmt: skip
_PASSED_ON = """accumulate_grad_batches gradient_clip_val max_steps min_epochs limit_train_batches limit_val_batches
val_check_interval check_val_every_n_epoch num_sanity_val_steps"""
_NEED_VALIDATION = ("early_stopping", "limit_val_batches", "val_check_interval", "check_val_every_n_epoch")

_SHRINK = "self.last.weight.data.mul_(0.9)"
_HABITS = {
    "decay_at_epoch_end": f"def on_epoch_end(self):\n        {_SHRINK}",
    "decay_at_epoch_start": f"def on_train_epoch_start(self):\n        {_SHRINK}",
    "average": f"def on_train_batch_end(self, *_):\n        {_SHRINK}",
    "rate_by_hand": "def training_epoch_end(self, _):\n        self.trainer.optimizers[0].param_groups[0]['lr'] *= 2",
    "stops": "def on_train_epoch_start(self):\n        self.trainer.should_stop = self.current_epoch == 1",
    "counts_validations": "def on_validation_epoch_end(self):\n        self.scale *= 0.9",
    "reads_metrics": "def on_train_epoch_start(self):\n        self.scale = 1 + len(self.trainer.callback_metrics) / 9",
    "scales_gradients": "def on_after_backward(self):\n        self.last.weight.grad *= 0.5",
    "steps_in_hook": "def on_train_epoch_start(self):\n        self.scale = 1 + self.global_step / 50",
    "uses_outputs": "def training_epoch_end(self, steps):\n        self.scale = 1 + len(steps) / 50",
}
_IN_STEP = {
    "warm_up": "loss = loss * min(1, (self.global_step + 1) / 8)",
    "skips": "if batch_idx == 1:\n            return None",
    "logs_step": "print(self.global_step)",
}
_SCORES = {
    "logged": "self.log('val_loss', loss)",
    "forked": "self.log('val_loss', loss, on_step=True, on_epoch=True)",
    "summed": "self.log('val_loss', loss, reduce_fx=torch.sum)",
    "metric_object": "self.error(self(x), y)\n        self.log('val_loss', self.error)",
    "epoch_end": "return loss\n\n    def validation_epoch_end(self, losses):\n"
    "        self.log('val_loss', torch.stack(losses).mean())",
    "returned": "return {'val_loss': loss}\n\n    def validation_epoch_end(self, outputs):\n"
    "        return {'val_loss': torch.stack([each['val_loss'] for each in outputs]).mean()}",
}
_SCHEDULERS = {
    "epoch": "StepLR(optimizers[0], 1, 0.7)",
    "step": "{'scheduler': StepLR(optimizers[0], 1, 0.9), 'interval': 'step'}",
    "second_epoch": "{'scheduler': StepLR(optimizers[0], 1, 0.7), 'frequency': 2}",
    "plateau": "{'scheduler': ReduceLROnPlateau(optimizers[0], patience=0, factor=0.7), 'monitor': 'val_loss'}",
}
_CHECKPOINTS = {
    "best": "monitor='val_loss'",
    "unmonitored": "",
    "training": "monitor='train_loss'",
    "accuracy": "monitor='val_acc'",
}
_OPTIMIZERS = {None: "SGD(each, 0.1)", "momentum": "SGD(each, 0.1, 0.8)", "adam": "Adam(each, 0.05)"}
_ROWS = """
class Rows(Dataset):
    def __init__(self, rows):
        self.rows = rows

    def __len__(self):
        return len(self.rows)

    def __getitem__(self, index):
        x, y = self.rows[index]
        return x + torch.rand(()) / 9, y


class Stream(IterableDataset):
    def __init__(self, rows):
        self.rows = rows

    def __iter__(self):
        return (self.rows[index] for index in range(len(self.rows)))
"""


def draw(seed, logs):
    """`logs` says whether the releases have `self.log`."""
    generator = random.Random(seed)
    drawn = (
        (name, generator.random() < chance, generator.choice(values)) for name, (chance, values) in CHOICES.items()
    )
    chosen = {name: value for name, is_made, value in drawn if is_made}
    if "validation" not in chosen:
        needy = ("best", "accuracy", "plateau", "counts_validations")
        chosen = {name: value for name, value in chosen.items() if name not in _NEED_VALIDATION and value not in needy}
    elif not logs:
        chosen["validation"] = "returned"
    return chosen | {"logs": logs}


def _loader(chosen, split):
    rows = f"Rows({split}_rows)" if chosen.get("noise") == "items" else f"{split}_rows"
    if chosen.get("noise") == "loader":
        rows = f"Subset({rows}, torch.randperm(len({rows})).tolist())"
    if split == "val":
        return f"DataLoader({rows}, 4)"
    if "stream" in chosen:
        return f"DataLoader(Stream({rows}), 4)"
    if "sampler" in chosen:
        return f"DataLoader({rows}, 4, sampler=DistributedSampler({rows}, 1, 0))"
    return f"DataLoader({rows}, 4, shuffle={'shuffle' in chosen}, num_workers={chosen.get('workers', 0)})"


def _validation(chosen):
    score = _SCORES[chosen["validation"]]
    if chosen.get("checkpoint") == "accuracy":
        score = f"self.log('val_acc', 1 / loss)\n        {score}" if chosen["logs"] else score
    return f"""
    def val_dataloader(self):
        return {_loader(chosen, "val")}

    def validation_step(self, batch, batch_idx):
        x, y = batch
        loss = ((self(x) - y).pow(2).mean() * 40).sin() + 2
        {score}
"""


def _trainer(chosen):
    options = [f"{name}={chosen[name]}" for name in _PASSED_ON.split() if name in chosen]
    stopper = f"EarlyStopping('val_loss', patience={chosen['early_stopping']})" if "early_stopping" in chosen else None
    kind = chosen.get("checkpoint")
    saver = f"ModelCheckpoint({_CHECKPOINTS[kind]})" if kind in _CHECKPOINTS else None
    if chosen["logs"]:
        options.append(f"callbacks=[{', '.join(filter(None, [stopper, saver]))}]")
    else:
        options += [f"early_stop_callback={stopper}"] * bool(stopper) + [f"checkpoint_callback={saver}"] * bool(saver)
    options += ["checkpoint_callback=False"] * (kind == "none")
    return f"pl.Trainer(max_epochs=4, logger=False, {', '.join(options)})"


def source(chosen):
    noise, habit, count = chosen.get("noise"), chosen.get("habit"), chosen.get("optimizers", 1)
    returned = "self.log('train_loss', loss)\n        return loss"
    norm = "nn.BatchNorm1d(3), " * ("batch_norm" in chosen)
    second = {"new_trainer": "model", "fresh": "Model()"}.get(chosen.get("then"))
    return f"""
import probe
import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import EarlyStopping, ModelCheckpoint
from torch import nn
from torch.optim import SGD, Adam
from torch.optim.lr_scheduler import ReduceLROnPlateau, StepLR
from torch.utils.data import DataLoader, Dataset, DistributedSampler, IterableDataset, Subset
{"from torchmetrics import MeanSquaredError" * (chosen.get("validation") == "metric_object")}

train_rows, val_rows = probe.dataset({chosen.get("rows", 20)}), probe.dataset(10, seed=1)
{_ROWS}

class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.first, self.last, self.scale = nn.Linear(4, 3), nn.Linear(3, 1), 1
        self.middle = nn.Sequential({norm}nn.Dropout({0.3 * (noise == "dropout")}))
        {"self.error = MeanSquaredError()" * (chosen.get("validation") == "metric_object")}
        {"self.example_input_array = probe.values(3, 4)" * ("example" in chosen)}
        probe.init(self)
        {"self.middle.eval()" * ("eval_mode" in chosen)}

    def forward(self, x):
        return self.last(self.middle(self.first(x).tanh()))

    def train_dataloader(self):
        return {_loader(chosen, "train")}

    def training_step(self, batch, batch_idx{", optimizer_idx" * (count > 1)}):
        x, y = batch
        loss = (self(x) - y).pow(2).mean() * self.scale
        {_IN_STEP.get(habit, "")}
        {returned if chosen["logs"] else "return {'loss': loss, 'log': {'train_loss': loss}}"}

    def configure_optimizers(self):
        groups = [list(self.parameters())[index::{count}] for index in range({count})]
        optimizers = [{_OPTIMIZERS[chosen.get("optimizer")]} for each in groups]
        return optimizers, [{_SCHEDULERS.get(chosen.get("scheduler"), "")}]

    {_HABITS.get(habit, "")}

    {"def on_epoch_start(self): print(torch.rand(()))" * (noise == "hook")}
{_validation(chosen) if "validation" in chosen else ""}

{"pl.seed_everything" if "seed" in chosen else "torch.manual_seed"}(7)
model = Model()
{_trainer(chosen)}.fit(model)
{f"{_trainer(chosen)}.fit({second})" * bool(second)}
"""
