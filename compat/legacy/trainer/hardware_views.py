"""The objects through which scripts for 1.x ask the Trainer about its hardware."""

from __future__ import annotations

from typing import Any

from compat.bridge.strategy import StrategyView
from compat.legacy import strategies
from compat.legacy.renamed import also_named
from compat.legacy.trainer.hardware_request import implied_strategy
from compat.legacy.utilities.enums import DeviceType, DistributedType
from compat.runtime.plan import Plan


class HardwareViews:
    _plan: Plan
    _strategy: strategies.Strategy | None = None  # None up to 1.0
    root_device: Any
    on_gpu: bool
    precision: Any
    scaler: Any

    training_type_plugin = also_named("strategy")
    accelerator_backend = also_named("accelerator")
    _accelerator_connector = also_named("accelerator_connector")

    def _show_strategy(self, given: strategies.Strategy | None) -> None:
        backend = None if self._plan.mode == "single" else self._plan.backend
        implied = implied_strategy(backend, self.root_device)
        self._strategy = given if given is not None and type(implied) in type(given).__mro__ else implied
        if given is not None:
            self._strategy.ddp_options = given.ddp_options
        accelerator = strategies.CUDAAccelerator() if self.on_gpu else strategies.CPUAccelerator()
        self._strategy.accelerator = accelerator
        self._strategy._trainer = accelerator._trainer = self

    @property
    def strategy(self) -> StrategyView:
        return self._strategy or StrategyView(self)

    @property
    def accelerator(self) -> Any:
        """In 1.0 it was another name for `distributed_backend`."""
        return vars(self)["distributed_backend"] if self._strategy is None else self._strategy.accelerator

    @accelerator.setter
    def accelerator(self, backend: Any) -> None:
        vars(self)["distributed_backend"] = backend

    @property
    def accelerator_connector(self) -> Any:
        """The Trainer has what scripts read there: `use_ddp`, `is_distributed`, `replace_sampler_ddp` and so on."""
        return self

    @property
    def is_distributed(self) -> bool:
        return self._plan.is_distributed

    @property
    def precision_plugin(self) -> strategies.PrecisionView:
        return strategies.PrecisionView(self.precision, self.scaler)

    @property
    def num_devices(self) -> int:
        return len(self._plan.devices)

    @property
    def device_ids(self) -> list[int]:
        return list(self._plan.gpu_ids or range(self.num_devices))

    @property
    def distributed_sampler_kwargs(self) -> dict[str, int] | None:
        return getattr(self._strategy, "distributed_sampler_kwargs", None)

    @property
    def _device_type(self) -> DeviceType:
        return DeviceType.GPU if self.on_gpu else DeviceType.CPU

    @property
    def _distrib_type(self) -> DistributedType | None:
        name = getattr(self._strategy, "strategy_name", None)
        return None if self._plan.mode == "single" or name is None else DistributedType(name)
