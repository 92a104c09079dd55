"""Code as it was written for torch 1.7 to 1.12. Under the patches, each function must return what it returned there.

Run from `tests` as `python -m drift.idioms_by_torch` on one of those, this records its results in idioms_by_torch.json.
"""

import json
from pathlib import Path

import torch
from drift import old_idioms
from drift.old_idioms import digest, ramp, rates_under
from torch import nn
from torch.optim import lr_scheduler
from torch.utils import data

RECORD = Path(__file__).with_suffix(".json")


def optimizer():
    made = torch.optim.SGD([torch.zeros(1, requires_grad=True)], 0.1)
    made.param_groups[0]["initial_lr"] = 0.1
    return made


def schedulers():
    for kind in lr_scheduler.StepLR, lr_scheduler.ReduceLROnPlateau:
        made = kind(optimizer(), 2) if kind is lr_scheduler.StepLR else kind(optimizer(), "min", 0.5, 1, 0.25)
        yield isinstance(made, lr_scheduler._LRScheduler), getattr(made, "threshold", None)
    yield lr_scheduler.ReduceLROnPlateau(optimizer(), "min", 0.5, 1, 0.25, "abs", 0, 0, 1e-8, True).verbose
    yield lr_scheduler.StepLR(optimizer(), 2).print_lr(False, 0, 0.1)


def chained_schedulers():
    if hasattr(lr_scheduler, "LinearLR"):
        yield rates_under(lr_scheduler.LinearLR(optimizer(), 0.1, total_iters=9, last_epoch=3))
        shared = optimizer()
        parts = [lr_scheduler.LinearLR(shared, 0.1, total_iters=3), lr_scheduler.CosineAnnealingLR(shared, 6)]
        sequence = lr_scheduler.SequentialLR(shared, parts, [3])
        sequence.optimizer = shared  # which 1.10 left out
        yield rates_under(sequence)


def truncated_normal():
    yield nn.init.trunc_normal_(torch.empty(20), std=0.02), nn.init.trunc_normal_(torch.empty(20), 1, 2, 0.5, b=3)


class Mixer(nn.Module):
    def forward(self, src, src_mask=None, src_key_padding_mask=None):
        return src.cumsum(0).sin()


class Reader(nn.Module):
    def forward(self, tgt, memory, tgt_mask, memory_mask, tgt_key_padding_mask, memory_key_padding_mask):
        return tgt * memory.mean()


def own_transformer_layers():
    yield digest(nn.TransformerEncoder(Mixer(), 2, nn.LayerNorm(4))(ramp(3, 2, 4)))
    yield digest(nn.TransformerDecoder(Reader(), 2)(ramp(3, 2, 4), ramp(2, 2, 4)))


def arguments():
    yield list(data.DataLoader(range(2), prefetch_factor=2)), data.dataset.T_co.__covariant__
    padding = torch.tensor([[0, 0, 1]], dtype=torch.uint8)
    yield digest(nn.MultiheadAttention(4, 2)(*[ramp(3, 1, 4)] * 3, key_padding_mask=padding)[0])
    try:
        yield torch.distributions.Bernoulli(torch.tensor(0.3)).log_prob(torch.tensor(0.5))
    except ValueError:
        yield "refused"


_SHARED = "shuffle_order zero_grad dropout dropout_in_attention scheduler_start multinomial numpy_in_workers"
IDIOMS = {
    **{name: old_idioms.IDIOMS[name] for name in _SHARED.split()},
    **{each.__name__: each for each in (schedulers, chained_schedulers, truncated_normal, own_transformer_layers)},
    "arguments": arguments,
}

if __name__ == "__main__":
    old_idioms.claim_an_intel_cpu()
    series = ".".join(torch.__version__.split(".")[:2])
    recorded = json.loads(RECORD.read_text()) if RECORD.exists() else {}
    for name in IDIOMS:
        result = old_idioms.outcome(name, IDIOMS)
        if result[0]:  # or else this torch lacks what it uses
            recorded[f"{name}@{series}"] = result
    RECORD.write_text("{\n" + ",\n".join(f'"{key}": {json.dumps(recorded[key])}' for key in sorted(recorded)) + "\n}\n")
