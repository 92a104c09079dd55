"""What a 1.x combination passes to `self.log`, from its steps, its hooks and a callback."""

import pytorch_lightning as pl
import torch
from probe import at_least

if at_least("1.3.0"):
    from torchmetrics import Metric
else:
    from pytorch_lightning.metrics import Metric

WHEN = {"both": {"on_step": True, "on_epoch": True}, "only": {"on_step": False, "on_epoch": True}}
STYLES = {"sync_dist": {"sync_dist": True}, "graph": {"enable_graph": True}, "hidden": {"logger": False}}
LOGGING_HOOKS = {
    "batch": ("on_train_batch_start", "on_train_batch_end", "on_validation_batch_end"),
    "epoch": ("on_train_epoch_start", "on_train_epoch_end", "on_validation_epoch_start", "on_validation_epoch_end"),
    "backward": ("on_after_backward", "on_before_zero_grad"),
}


class RootMeanSquare(Metric):
    """No mean of its batches' values gives its value for the epoch."""

    def __init__(self):
        super().__init__()
        self.add_state("squares", default=torch.zeros((), dtype=torch.float64), dist_reduce_fx="sum")
        self.add_state("count", default=torch.tensor(0), dist_reduce_fx="sum")

    def update(self, value):
        self.squares = self.squares + value.pow(2).sum()
        self.count = self.count + 1

    def compute(self):
        return (self.squares / self.count).sqrt()


def log_loss(module, name, loss, **options):
    chosen, style = module.chosen, module.chosen.get("log_style")
    options.update(STYLES.get(style, {}))
    if "reduce_fx" in chosen:
        options["reduce_fx"] = getattr(torch, chosen["reduce_fx"])
    if chosen.get("batch_size"):
        options["batch_size"] = 1 + int(10 * loss.detach().nan_to_num()) % 3
    if style == "log_dict":
        module.log_dict({name: loss, f"{name}_twice": 2 * loss}, **options)
    else:
        module.log(name, loss.item() if style == "floats" else loss, **options)
    if chosen.get("logs_twice"):
        module.log(name, loss + 1, **options)
    if style == "nested":
        module.log(f"{name}_parts", {"half": loss / 2, "third": loss / 3})


def feed_metric_object(module, split, loss, **options):
    use = module.chosen.get("metric_object")
    if use is None:
        return
    metric = getattr(module, f"{split}_rms")
    if use == "updated":
        metric.update(loss.detach())
        module.log(f"{split}_rms", metric, on_step=False, on_epoch=True)
        return
    value = metric(loss.detach())
    if use in ("in_steps", "batch_value"):
        module.log(f"{split}_rms", metric if use == "in_steps" else value, **options)


def close_metric_object(module, split):
    use = module.chosen.get("metric_object")
    if use in ("in_epoch_end", "by_hand", "never_reset"):
        metric = getattr(module, f"{split}_rms")
        module.log(f"{split}_rms", metric if use == "in_epoch_end" else metric.compute())
        if use == "by_hand":
            metric.reset()


def log_training(module, loss, optimizer_idx):
    options = WHEN.get(module.chosen.get("on_epoch"), {})
    log_loss(module, "train_loss", loss, **options)
    module.log(f"root_{optimizer_idx}", loss.sqrt(), prog_bar=True)
    feed_metric_object(module, "train", loss, **options)
    if module.chosen.get("logs_now_and_then") and module.batch_idx % 3 == 1:
        module.log("rare", loss, **options)
    if module.chosen.get("logs_step") == "training":
        module.log("step", 10.0 * module.global_step)


def log_evaluation(module, split, loss):
    if module.chosen.get("shares_name"):
        module.log("train_loss", loss)
    if module.chosen.get("names_loaders"):
        module.log(f"{split}_own_{module.loader_idx}", loss, add_dataloader_idx=False)
    if module.chosen.get("evaluation_epoch_end") not in ("alone", "returns"):
        log_loss(module, f"{split}_loss", loss, prog_bar=True)
    on_step = module.chosen.get("validation_logs_steps", False)
    module.log(f"{split}_acc", 1 / (1 + loss), on_step=on_step, on_epoch=True)
    feed_metric_object(module, split, loss)
    if module.chosen.get("logs_now_and_then") and module.evaluations % 2 and module.batch_idx:
        module.log(f"{split}_rare", loss)
    if module.chosen.get("logs_step") == "validation":
        module.log("step", float(module.current_epoch))


def _reading(module):
    return module.last.bias.detach().sum() + module.batch_idx


def logging_hooks(chosen):
    def logging(hook):
        return lambda self, *arguments, **named: self.log(hook, _reading(self))

    return {hook: logging(hook) for hook in LOGGING_HOOKS.get(chosen.get("logs_in_hooks"), ())}


def logging_callback(group):
    def logging(hook):
        return lambda self, trainer, module, *arguments, **named: module.log(f"callback_{hook}", _reading(module))

    return type("Logging", (pl.Callback,), {hook: logging(hook) for hook in LOGGING_HOOKS[group]})()
