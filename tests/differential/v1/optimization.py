"""Manual optimization as each period wrote it, and overrides of the optimization hooks."""

from probe import at_least, note
from project_optimization import build_optimizer, configure_optimizers
from torch.nn.utils import clip_grad_value_
from torch.optim.lr_scheduler import ReduceLROnPlateau


def listed(one_or_many):
    return one_or_many if isinstance(one_or_many, list) else [] if one_or_many is None else [one_or_many]


def _step_by_hand(module, batch, optimizer, index):
    how = module.chosen["manual"]

    def backward():
        loss = module.loss_of(batch)
        module.manual_backward(*([loss] if at_least("1.3.0") else [loss, optimizer]))
        return loss

    if how == "toggles":
        module.toggle_optimizer(optimizer, index)
    if how in ("zeroes_first", "closure", "toggles", "bare"):
        optimizer.zero_grad()
    if how == "closure":
        optimizer.step(closure=backward)
        return
    backward()
    if how != "accumulates" or module.batch_idx % 2:
        optimizer.step()
        if how in ("zeroes_last", "accumulates"):
            optimizer.zero_grad()
    if how == "toggles" and hasattr(module, "untoggle_optimizer"):
        module.untoggle_optimizer(index)


def optimize_by_hand(module, batch):
    bare = {"use_pl_optimizer": False} if module.chosen["manual"] == "bare" and at_least("1.1.4") else {}
    for index, optimizer in enumerate(listed(module.optimizers(**bare))):
        _step_by_hand(module, batch, optimizer, index)
    if at_least("1.3.0") and module.batch_idx == 1:
        for scheduler in listed(module.lr_schedulers()):
            scheduler.step(*[1.0] * isinstance(scheduler, ReduceLROnPlateau))


def change_optimization(self, batch, batch_idx, *more):
    if (self.current_epoch, batch_idx) != (1, 1):
        return
    if self.chosen.get("turns_automatic"):
        self.automatic_optimization = True
    how, (first, *others) = self.chosen.get("replaces_optimizer"), self.trainer.optimizers
    new = build_optimizer({"optimizer": "momentum"}, first.param_groups[0]["params"])
    if how == "in_place":
        self.trainer.optimizers[0] = new
    elif how is not None:
        (self.trainer if how == "on_trainer" else self.trainer.accelerator).optimizers = [new, *others]


def configure(self):
    if self.chosen.get("estimates_steps"):
        note("estimated steps", self.trainer.estimated_stepping_batches)
    configured = configure_optimizers(self)
    if "optimizer_dicts" not in self.chosen or not isinstance(configured, tuple):
        return configured
    entries = [{"optimizer": optimizer} for optimizer in configured[0]]
    for entry, scheduler in zip(entries, configured[1]):  # noqa: B905 (Python 3.8)
        entry["lr_scheduler"] = scheduler
    return entries if entries[1:] else entries[0]


def optimizer_step(self, epoch, batch_idx, optimizer, optimizer_idx, optimizer_closure, *more, **flags):
    how, step = self.chosen["own_optimizer_step"], self.trainer.global_step
    note("optimizer_step", [epoch, batch_idx, optimizer_idx, step])
    if how == "warm_up" and step < 4:
        optimizer.param_groups[0]["lr"] = 0.02 * (step + 1)
    if how == "closure_by_hand":
        optimizer_closure()
        optimizer.step()
        optimizer.zero_grad()
    elif how == "warm_up" or batch_idx % 2 == optimizer_idx % 2:
        optimizer.step(closure=optimizer_closure)
    else:
        optimizer_closure()


def optimizer_zero_grad(self, epoch, batch_idx, optimizer, optimizer_idx):
    if self.chosen["own_zeroing"] == "to_none":
        optimizer.zero_grad(set_to_none=True)
    elif batch_idx % 2:
        optimizer.zero_grad()


def backward(self, loss, optimizer, optimizer_idx, *more, **named):
    note("backward", loss)
    (0.5 * loss).backward()


def configure_gradient_clipping(self, optimizer, optimizer_idx, gradient_clip_val=None, gradient_clip_algorithm=None):
    if optimizer_idx == 0:
        self.clip_gradients(optimizer, gradient_clip_val or 0.3, gradient_clip_algorithm)
    else:
        clip_grad_value_(self.parameters(), 0.2)


def lr_scheduler_step(self, scheduler, optimizer_idx, metric):
    note("lr_scheduler_step", [self.current_epoch, self.global_step, optimizer_idx, metric])
    scheduler.step(*[metric] * (metric is not None))


def optimization_methods(chosen):
    overrides = {
        "own_optimizer_step": optimizer_step,
        "own_zeroing": optimizer_zero_grad,
        "own_backward": backward,
        "own_clipping": configure_gradient_clipping,
        "own_scheduler_step": lr_scheduler_step,
    }
    methods = {method.__name__: method for name, method in overrides.items() if name in chosen}
    if chosen.get("watches_hooks"):
        methods["on_after_backward"] = lambda self: note("on_after_backward", self.last.bias.grad)
        methods["on_before_zero_grad"] = lambda self, optimizer: note("on_before_zero_grad", self.last.bias.grad)
    return {"configure_optimizers": configure, **methods}
