"""What we rely on in Fabric, and in the private parts of Lightning and torch.

When a new version of theirs breaks us, the failure here names the place.
"""

import ast
import inspect
from importlib import import_module
from operator import attrgetter
from pathlib import Path

import lightning.pytorch as L
import pytest
import torch
from bridge.parts import New, stock_trainer
from lightning.fabric.plugins.environments import LightningEnvironment
from lightning.fabric.plugins.precision import MixedPrecision
from lightning.fabric.strategies import DDPStrategy, SingleDeviceStrategy
from lightning.pytorch.core.optimizer import LightningOptimizer
from torchmetrics import MeanMetric

import compat

CPU = torch.device("cpu")


def test_every_name_that_we_import_is_there():
    """Some imports are inside functions, which only a rare run reaches."""
    missing = []
    for path in Path(compat.__file__).parent.rglob("*.py"):
        text = path.read_text(encoding="utf-8")
        for node in ast.walk(ast.parse(text)) if "from lightning" in text or "from torchmetrics" in text else ():
            if isinstance(node, ast.ImportFrom) and node.module.startswith(("lightning", "torchmetrics")):
                module = __import__(node.module, fromlist=[each.name for each in node.names])
                missing += [
                    (path.name, node.module, each.name) for each in node.names if not hasattr(module, each.name)
                ]
    assert not missing


def test_fabric_on_one_device_leaves_values_alone():
    strategy, value = SingleDeviceStrategy(CPU), object()
    assert strategy.broadcast(value) is value
    assert list(inspect.signature(strategy.module_to_device).parameters) == ["module"]


def test_fabrics_ddp_takes_its_seat_from_our_environment_and_passes_options_to_torch():
    class Third(LightningEnvironment):
        def local_rank(self):
            return 2

        def global_rank(self):
            return 6

        def world_size(self):
            return 8

    strategy = DDPStrategy(parallel_devices=[CPU] * 3, cluster_environment=Third(), find_unused_parameters=True)
    assert (strategy.local_rank, strategy.global_rank, strategy.world_size, strategy.root_device) == (2, 6, 8, CPU)
    assert strategy._ddp_kwargs == {"find_unused_parameters": True}
    assert list(inspect.signature(strategy.reduce_boolean_decision).parameters) == ["decision", "all"]


@pytest.mark.filterwarnings("ignore:.*GradScaler")
@pytest.mark.parametrize(
    ("name", "dtype", "scales"), [("bf16-mixed", torch.bfloat16, False), ("16-mixed", torch.half, True)]
)
def test_fabrics_precision_is_autocast_with_a_scaler_for_half(name, dtype, scales):
    precision = MixedPrecision(name, "cpu")
    with precision.forward_context():
        assert (torch.ones(1, 1) @ torch.ones(1, 1)).dtype == dtype
    assert (precision.scaler is not None) == scales


def test_a_module_keeps_its_trainer_device_and_type_in_private_attributes():
    module, trainer = L.LightningModule(), object()
    module._trainer, module._device, module._dtype = trainer, torch.device("meta"), torch.half
    assert (module.trainer, module.device.type, module.dtype) == (trainer, "meta", torch.half)
    assert module._log_hyperparams is False


def test_the_optimizer_wrapper_asks_only_optimizer_step_of_its_strategy():
    class Strategy:
        def optimizer_step(self, optimizer, closure):
            calls.append((optimizer, closure))

    calls, optimizer = [], torch.optim.SGD([torch.zeros(1)], lr=1)
    wrapper = LightningOptimizer(optimizer)
    wrapper._strategy = Strategy()
    wrapper.step(closure=print)
    assert calls == [(optimizer, print)]


def test_the_stock_loop_counts_and_logs_where_adapt_reaches_in():
    class Reaching(New):
        def training_step(self, batch, batch_idx):
            stock = self.trainer
            [optimizer] = stock.strategy._lightning_optimizers
            optimizer.step()
            steps = stock.fit_loop.epoch_loop.manual_optimization.optim_step_progress.total
            seen.append((steps.completed, stock.fit_loop.total_batch_idx, stock._logger_connector.should_update_logs))
            assert stock.fit_loop._skip_backward is False
            assert stock.fit_loop.epoch_loop._should_check_val_fx(stock.fit_loop._data_fetcher) is False
            assert stock.fit_loop.epoch_loop.batch_progress.is_last_batch == (batch_idx == 2)
            assert stock.fit_loop._data_source.instance is self
            steps.ready = steps.completed = steps.completed + 10

    seen, module = [], Reaching()
    module.automatic_optimization = False
    trainer = stock_trainer(max_epochs=1, log_every_n_steps=2, limit_val_batches=0)
    trainer.fit(module)
    assert seen == [(1, 0, False), (12, 1, True), (23, 2, False)]
    assert trainer.global_step == 33


def test_a_metric_keeps_its_last_batchs_value():
    metric = MeanMetric()
    metric(1.0)
    metric(3.0)
    assert metric._forward_cache == 3


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("torch", "nn.Module._replicate_for_data_parallel"),
        ("torch", "_VF.dropout"),
        ("torch.utils.data._utils.fetch", "_MapDatasetFetcher.fetch"),
        ("torch.utils.data._utils.fetch", "_IterableDatasetFetcher.fetch"),
        ("torch.utils.tensorboard", "SummaryWriter._get_file_writer"),
    ],
)
def test_private_functions_of_torch(module, name):
    assert callable(attrgetter(name)(import_module(module)))
