"""Runs on three `dp` replicas, with uneven shards and batch norm.

As a script, under a real release on torch 1.6, this adds that release's numbers to dp_runs.json. Only the copying
between GPUs is replaced there: the forward, the gather, `*_step_end` and the reductions are the release's own.
"""

import json
import sys
import tempfile
from pathlib import Path

import torch
from torch import nn

RECORDED = Path(__file__).with_suffix(".json")
REPLICAS = 3
STYLES = {
    "0.7.6": ["dict", "step_end"],
    "0.8.5": ["dict", "step_end"],
    "0.9.0": ["dict", "step_end", "numbers", "result"],
    "1.0.8": ["dict", "step_end", "numbers", "bare"],
}


def wave(*shape, phase=0):
    return torch.sin(torch.arange(torch.Size(shape).numel(), dtype=torch.float64) ** 2 + phase).reshape(shape)


def batches():
    """Shards of 3, 3 and 2 rows; of 4, 4 and 3; and of 2 and 2, which leave a replica out."""
    return [[wave(rows, 3, phase=rows), wave(rows, 1, phase=-rows)] for rows in (8, 11, 4)]


def plain(value):
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items() if key != "meta"}
    return value.tolist() if isinstance(value, torch.Tensor) else value


def make_module(pl, style):
    class Net(pl.LightningModule):
        def __init__(self):
            super().__init__()
            self.layers = nn.Sequential(nn.Linear(3, 4, bias=False), nn.BatchNorm1d(4), nn.Tanh(), nn.Linear(4, 1))
            self.unused = nn.Parameter(torch.ones(1))
            self.double()
            for index, weight in enumerate(self.parameters()):
                weight.data = wave(*weight.shape, phase=index + 1)
            self.steps_counted = 0
            self.seen = []

        def forward(self, x):
            return self.layers(x)

        def training_step(self, batch, batch_idx):
            self.steps_counted += 1
            errors = self(batch[0]) - batch[1]
            loss = errors.pow(2).mean()
            if style == "step_end":
                return {"errors": errors}
            if style == "bare":
                return loss
            if style == "result":
                result = pl.TrainResult(loss)
                result.log("size", errors.abs().mean(), on_epoch=True)
                return result
            log = {"size": errors.abs().mean(), **({"rows": len(errors)} if style == "numbers" else {})}
            return {"loss": loss, "log": log}

        def validation_step(self, batch, batch_idx):
            loss = (self(batch[0]) - batch[1]).pow(2).mean()
            if style != "result":
                return {"val_loss": loss}
            result = pl.EvalResult()
            result.log("val_loss", loss)
            return result

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), lr=0.1, momentum=0.5, weight_decay=0.1)

    def training_step_end(self, output):
        self.seen.append(plain(output))
        return {"loss": output["errors"].pow(2).mean()}

    def validation_epoch_end(self, outputs):
        self.seen.extend(map(plain, outputs))
        return {"log": {"val_loss": torch.cat([output["val_loss"] for output in outputs]).mean()}}

    if style == "step_end":
        Net.training_step_end = training_step_end
    if style != "result":
        Net.validation_epoch_end = validation_epoch_end
    return Net()


def state_of(module):
    """Without `num_batches_tracked`, which torch 1.6 assigned and so lost, and today's torch counts in place."""
    return {name: value.tolist() for name, value in module.state_dict().items() if "num_batches" not in name}


def one_step(pl, style, forward, reduce):
    """One step with no Trainer: `forward(module, arguments)` gathers, and `reduce(output)` gives the loss."""
    module = make_module(pl, style)
    output = forward(module, (batches()[0], 0))
    gathered = plain(output)
    loss = reduce(output)
    loss.backward()
    gradients = {name: weight.grad.tolist() for name, weight in module.named_parameters()}
    return {"gathered": gathered, "loss": loss.item(), "gradients": gradients, "state": state_of(module)}


def whole_fit(pl, style, make_trainer):
    rows = []

    class Rows(pl.loggers.LightningLoggerBase):
        experiment, name, version = None, "rows", 0

        def log_hyperparams(self, params):
            pass

        def log_metrics(self, metrics, step=None):
            rows.append({"step": step, **plain(metrics)})

    module = make_module(pl, style)
    interval = "log_every_n_steps" if pl.__version__.startswith("1.") else "row_log_interval"
    quiet = {"checkpoint_callback": False, "progress_bar_refresh_rate": 0, "weights_summary": None}
    trainer = make_trainer(max_epochs=2, logger=Rows(), num_sanity_val_steps=0, **{interval: 1}, **quiet)
    loader = torch.utils.data.DataLoader(batches(), batch_size=None)
    trainer.fit(module, loader, loader)
    return {"rows": rows, "seen": module.seen, "state": state_of(module), "steps_counted": module.steps_counted}


def _replace_gpu_primitives(data_parallel):
    class Broadcast(torch.autograd.Function):
        @staticmethod
        def forward(ctx, *tensors):
            return (*tensors, *(tensor.clone() for _ in range(1, REPLICAS) for tensor in tensors))

        @staticmethod
        def backward(ctx, *gradients):
            count = len(gradients) // REPLICAS
            return tuple(sum(gradients[index::count]) for index in range(count))

    def broadcast(tensors, devices, detach=False):
        if detach:
            return [[tensor.clone() if index else tensor for tensor in tensors] for index in devices]
        copies = Broadcast.apply(*tensors) if tensors else ()
        return [copies[index * len(tensors) : (index + 1) * len(tensors)] for index in devices]

    def apply(replicas, inputs, *_):
        method = "training_step" if replicas[0].training else "validation_step"
        return [getattr(replica, method)(*inputs[index]) for index, replica in enumerate(replicas)]

    def wrap(self, module, device_ids):
        nn.Module.__init__(self)
        self.module, self.device_ids, self.output_device, self.dim = module, device_ids, 0, 0
        self.src_device_obj = torch.device("cpu")

    functions = nn.parallel._functions
    functions.Scatter.apply = lambda devices, sizes, dim, tensor: tensor.chunk(len(devices))
    functions.Gather.apply = lambda device, dim, *parts: torch.cat(
        [part if part.dim() else part[None] for part in parts]
    )
    sys.modules["torch.nn.parallel.replicate"]._broadcast_coalesced_reshape = broadcast
    data_parallel.parallel_apply = apply
    nn.DataParallel.__init__ = wrap
    nn.Module.cuda = lambda module, device=None: module
    torch.cuda.set_device = lambda device: None


def _record():
    import pytorch_lightning as pl
    import pytorch_lightning.loggers
    from pytorch_lightning.overrides import data_parallel

    _replace_gpu_primitives(data_parallel)

    def make_trainer(**options):
        trainer = pl.Trainer(default_root_dir=tempfile.mkdtemp(), **options)
        trainer.use_dp, trainer.data_parallel_device_ids, trainer.root_gpu = True, list(range(REPLICAS)), 0
        return trainer

    def forward(module, arguments):
        return data_parallel.LightningDataParallel(module, list(range(REPLICAS)))(*arguments)

    def reduce(output):
        if isinstance(output, pl.TrainResult):
            output.dp_reduce()
            return output.minimize
        return make_trainer().process_output(output, train=True)[0]

    runs = json.loads(RECORDED.read_text()) if RECORDED.exists() else {}
    for style in STYLES[pl.__version__]:
        runs[f"fit {pl.__version__} {style}"] = whole_fit(pl, style, make_trainer)
        if pl.__version__ == "0.9.0" and style != "step_end":
            runs[f"step {style}"] = one_step(pl, style, forward, reduce)
    lines = [f"{json.dumps(name)}: {json.dumps(runs[name])}" for name in sorted(runs)]
    RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    _record()
