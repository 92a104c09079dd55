"""Lite's refusals and overrides, and the names of its packages. The conformance cases hold its numbers."""

import json
from importlib import import_module
from pathlib import Path

import pytest
import torch

from compat import MisconfigurationException, releases

NAMES = json.loads(Path(releases.__file__).with_name("lite_names.json").read_text())


@pytest.mark.parametrize(("release", "package"), [("1.8.6", "lightning_lite"), ("1.9.5", "lightning_fabric")])
def test_each_name_of_the_package_is_served_or_refused_by_name(use_release, release, package):
    use_release(release)
    refusals = []
    for path, names in NAMES[package].items():
        module = import_module(f"{package}.{path}".rstrip("."))
        for name in names.split():
            try:
                getattr(module, name)
            except AttributeError as error:
                refusals.append((f"{module.__name__}.{name} is not supported. ", str(error)))
    assert all(message.startswith(start) for start, message in refusals)
    with pytest.raises(AttributeError, match=f"Lightning {release} has no {package}.is_wrapped"):
        import_module(package).is_wrapped  # noqa: B018


@pytest.mark.filterwarnings("ignore:.*changes its rounding", "ignore:.*runs each batch whole")
def test_the_overrides_reach_lite(use_release):
    use_release("1.6.5", accelerator="cpu", precision=32)
    lite = import_module("pytorch_lightning.lite").LightningLite(gpus=2, strategy="dp", precision=16)
    model = lite.setup(torch.nn.Linear(1, 1))
    assert (lite.device.type, model(torch.ones(2, 1)).shape) == ("cpu", (2, 1))
    assert list(model.state_dict()) == ["_module.module.weight", "_module.module.bias"]


def test_half_precision_scales_the_loss_and_not_the_step(use_release):
    use_release("1.7.7", accelerator="cpu")
    lite, net = import_module("pytorch_lightning.lite").LightningLite(gpus=1, precision=16), torch.nn.Linear(1, 1)
    before = net.bias.item()
    model, optimizer = lite.setup(net, torch.optim.SGD(net.parameters(), lr=1))
    optimizer.step(lambda: lite.backward(model(torch.ones(1)).sum() / 4))
    assert net.bias.item() == pytest.approx(before - 0.25)


def test_a_subclass_keeps_the_names_that_came_later(use_release):
    use_release("1.8.6")
    lite = import_module("lightning_lite").LightningLite()
    lite.logger = lite.strategy = "mine"
    lite.save([torch.ones(1)], "list.pt")
    assert (lite.logger, lite.load("list.pt")) == ("mine", [torch.ones(1)])


def test_mistakes_are_named(use_release):
    use_release("1.9.5")
    package, net = import_module("lightning_fabric"), torch.nn.Linear(1, 1)
    with pytest.raises(MisconfigurationException, match="The ranks have not started"):
        package.Fabric(devices=2).setup(net)
    with pytest.raises(TypeError, match="Spawned ranks need a function"):
        package.Fabric(devices=2, strategy=package.strategies.DDPStrategy(start_method="spawn")).launch()
    with pytest.raises(MisconfigurationException, match="--plain-ddp"):
        package.Fabric(strategy="deepspeed")
    fabric = package.Fabric()
    with pytest.raises(ValueError, match="set up only once"):
        fabric.setup(fabric.setup(net))
    with pytest.raises(TypeError, match="takes DataLoaders, not a list"):
        fabric.setup_dataloaders([1])


def test_calls_without_effect_are_warned_of(use_release):
    use_release("1.9.5", accelerator="cpu")
    callback = type("Mine", (), {"on_step": 1})()
    fabric = import_module("lightning_fabric").Fabric(
        accelerator="gpu", devices=2, strategy="dp", callbacks=(callback,)
    )
    with pytest.warns(UserWarning, match=r"Mine\.on_step is not callable"):
        fabric.call("on_step")
    with pytest.warns(Warning, match="runs each batch whole"):
        model = fabric.setup(torch.nn.Linear(1, 1))
    with pytest.warns(UserWarning, match="no_backward_sync has no effect"):
        fabric.no_backward_sync(model)


def test_a_list_of_optimizers_and_swapped_arguments_are_named(use_release):
    use_release("1.9.5")
    fabric, net = import_module("lightning_fabric").Fabric(), torch.nn.Linear(1, 1)
    optimizers = [torch.optim.SGD(net.parameters(), lr=1)]
    with pytest.raises(TypeError, match=r"write `\*optimizers`"):
        fabric.setup(net, optimizers)
    with pytest.raises(TypeError, match=r"write `\*optimizers`"):
        fabric.setup_optimizers(optimizers)
    with pytest.raises(TypeError, match="takes the content first"):
        fabric.save("state.pt", net.state_dict())
