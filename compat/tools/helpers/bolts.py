"""What projects take from `pl_bolts`, which works only with an old Lightning."""

import math
from typing import Any

import torch
import torchvision

_STEPS_INSIDE_CLOSURE = True


class LinearWarmupCosineAnnealingLR(torch.optim.lr_scheduler.LRScheduler):
    """The schedule of pl_bolts: a straight rise to the base rate, and then half a cosine down to `eta_min`."""

    def __init__(
        self,
        optimizer: torch.optim.Optimizer,
        warmup_epochs: int,
        max_epochs: int,
        warmup_start_lr: float = 0.0,
        eta_min: float = 0.0,
        last_epoch: int = -1,
    ) -> None:
        self.warmup_epochs, self.max_epochs = warmup_epochs, max_epochs
        self.warmup_start_lr, self.eta_min = warmup_start_lr, eta_min
        super().__init__(optimizer, last_epoch)

    def _rate(self, base: Any, epoch: int) -> Any:
        if epoch < self.warmup_epochs:
            return self.warmup_start_lr + (base - self.warmup_start_lr) * epoch / max(1, self.warmup_epochs - 1)
        angle = math.pi * (epoch - self.warmup_epochs) / (self.max_epochs - self.warmup_epochs)
        return self.eta_min + (base - self.eta_min) * math.cos(angle / 2) ** 2

    def _next_rate(self, base: Any, current: Any) -> Any:
        """Each rate follows from the current one, so a change that other code made to that carries on."""
        if self.last_epoch in (0, self.warmup_epochs):
            return base if self.last_epoch else self.warmup_start_lr
        before, now = self._rate(base, self.last_epoch - 1), self._rate(base, self.last_epoch)
        if self.last_epoch < self.warmup_epochs or abs(before - self.eta_min) <= 1e-20 * base:
            return current + now - before
        return self.eta_min + (current - self.eta_min) * (now - self.eta_min) / (before - self.eta_min)

    def get_lr(self) -> list[Any]:
        groups = zip(self.base_lrs, self.optimizer.param_groups, strict=False)
        return [self._next_rate(base, group["lr"]) for base, group in groups]

    def _get_closed_form_lr(self) -> list[Any]:
        return [self._rate(base, self.last_epoch) for base in self.base_lrs]


def linear_warmup_decay(warmup_steps: int, total_steps: int, cosine: bool = True, linear: bool = False) -> Any:
    """A factor for `LambdaLR`: it rises from 0 to 1, and then falls along a cosine or a line, or stays."""

    def factor(step: int) -> float:
        if step < warmup_steps:
            return step / max(1, warmup_steps)
        done = (step - warmup_steps) / max(1, total_steps - warmup_steps)
        return math.cos(math.pi * done / 2) ** 2 if cosine else 1 - done if linear else 1.0

    return factor


def imagenet_normalization() -> Any:
    return torchvision.transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])


def cifar10_normalization() -> Any:
    return torchvision.transforms.Normalize([125.3 / 255, 123 / 255, 113.9 / 255], [63 / 255, 62.1 / 255, 66.7 / 255])


def stl10_normalization() -> Any:
    return torchvision.transforms.Normalize([0.43, 0.42, 0.39], [0.27, 0.26, 0.27])


class LARS(torch.optim.Optimizer):
    """SGD in which each parameter with weight decay takes a step in proportion to its own norm."""

    def __init__(
        self,
        params: Any,
        lr: float,
        momentum: float = 0,
        dampening: float = 0,
        weight_decay: float = 0,
        nesterov: bool = False,
        trust_coefficient: float = 0.001,
        eps: float = 1e-8,
    ) -> None:
        of_sgd = {"lr": lr, "momentum": momentum, "dampening": dampening, "nesterov": nesterov}
        super().__init__(
            params, {**of_sgd, "weight_decay": weight_decay, "trust_coefficient": trust_coefficient, "eps": eps}
        )

    def step(self, closure: Any = None) -> Any:
        with torch.enable_grad():
            loss = closure() if closure else None
        with torch.no_grad():
            for group in self.param_groups:
                for weight in (each for each in group["params"] if each.grad is not None):
                    weight -= group["lr"] * self._with_momentum(weight, self._scaled_gradient(weight, group), group)
        return loss

    def _scaled_gradient(self, weight: Any, group: dict[str, Any]) -> Any:
        size, slope, decay = weight.norm(), weight.grad.norm(), group["weight_decay"]
        if not (decay and size and slope):
            return weight.grad
        return (
            (weight.grad + decay * weight) * group["trust_coefficient"] * size / (slope + decay * size + group["eps"])
        )

    def _with_momentum(self, weight: Any, gradient: Any, group: dict[str, Any]) -> Any:
        if not group["momentum"]:
            return gradient
        earlier = self.state[weight].get("momentum_buffer")
        velocity = (
            gradient.clone() if earlier is None else group["momentum"] * earlier + (1 - group["dampening"]) * gradient
        )
        self.state[weight]["momentum_buffer"] = velocity
        return gradient + group["momentum"] * velocity if group["nesterov"] else velocity


class LARSWrapper(torch.optim.Optimizer):
    """Scales each gradient by its parameter's norm and adds the weight decay, ahead of another optimizer's step."""

    def __init__(self, optimizer: Any, eta: float = 0.02, clip: bool = True, eps: float = 1e-8) -> None:
        super().__init__(optimizer.param_groups, optimizer.defaults)
        self.optim, self.eta, self.clip, self.eps = optimizer, eta, clip, eps
        self.param_groups, self.state = optimizer.param_groups, optimizer.state

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.optim.load_state_dict(state_dict)
        self.param_groups, self.state = self.optim.param_groups, self.optim.state

    def step(self, closure: Any = None) -> Any:
        if not _STEPS_INSIDE_CLOSURE:
            with torch.enable_grad():
                loss = closure() if closure else None
        decays = [group.get("weight_decay", 0) for group in self.param_groups]
        for group, decay in zip(self.param_groups, decays, strict=True):
            group["weight_decay"] = 0
            for weight in (each for each in group["params"] if each.grad is not None):
                self._scale(weight.data, weight.grad.data, decay, group["lr"])
        if _STEPS_INSIDE_CLOSURE:
            # As in pl_bolts, the closure computes this batch's gradients too late for them to be scaled.
            loss = self.optim.step(closure=closure)
        else:
            self.optim.step()
        for group, decay in zip(self.param_groups, decays, strict=True):
            group["weight_decay"] = decay
        return loss

    def _scale(self, weight: torch.Tensor, gradient: torch.Tensor, decay: float, rate: float) -> None:
        size, slope = weight.norm(), gradient.norm()
        if size and slope:
            trust = self.eta * size / (slope + decay * size + self.eps)
            gradient.add_(weight, alpha=decay).mul_((trust / rate).clamp(max=1) if self.clip else trust)


class Flatten(torch.nn.Module):
    """One row for each sample, even of a batch that has one dimension."""

    def forward(self, input_tensor: torch.Tensor) -> torch.Tensor:
        return input_tensor.reshape(len(input_tensor), -1)


def mean(res: Any, key: str) -> torch.Tensor:
    """Of the values under `key` in a list of dicts. Each inner list counts as one value."""
    values = [each[key] if isinstance(each, dict) else mean(each, key) for each in res]
    return torch.stack(values).mean()


def precision_at_k(output: torch.Tensor, target: torch.Tensor, top_k: Any = (1,)) -> list[torch.Tensor]:
    """For each k, the percentage of the rows whose target is among the k best scores."""
    hits = output.topk(max(top_k), dim=1).indices == target.reshape(-1, 1)
    return [hits[:, :k].float().sum().reshape(1) * (100 / len(target)) for k in top_k]


class SSLEvaluator(torch.nn.Module):
    """A classifier on flattened features, with one hidden layer unless `n_hidden` is None."""

    def __init__(self, n_input: int, n_classes: int, n_hidden: int | None = 512, p: float = 0.1) -> None:
        super().__init__()
        self.n_input, self.n_classes, self.n_hidden = n_input, n_classes, n_hidden
        layers: list[torch.nn.Module] = [torch.nn.Flatten(), torch.nn.Dropout(p)]
        if n_hidden is not None:
            layers += [torch.nn.Linear(n_input, n_hidden, bias=False), torch.nn.BatchNorm1d(n_hidden)]
            layers += [torch.nn.ReLU(), torch.nn.Dropout(p)]
        self.block_forward = torch.nn.Sequential(*layers, torch.nn.Linear(n_hidden or n_input, n_classes))

    def forward(self, x: torch.Tensor) -> Any:
        return self.block_forward(x)
