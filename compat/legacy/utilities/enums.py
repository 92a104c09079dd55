"""The enumerations of 1.x. A member equals its value in any case of letters."""

from __future__ import annotations

from lightning.fabric.utilities.enums import LightningEnum


class AMPType(LightningEnum):
    APEX = "apex"
    NATIVE = "native"


class PrecisionType(LightningEnum):
    HALF = "16"
    FLOAT = "32"
    FULL = "64"
    BFLOAT = "bf16"
    MIXED = "mixed"


class DeviceType(LightningEnum):
    CPU = "CPU"
    GPU = "GPU"
    IPU = "IPU"
    TPU = "TPU"
    HPU = "HPU"
    MPS = "MPS"


class DistributedType(LightningEnum):
    DP = "dp"
    DDP = "ddp"
    DDP2 = "ddp2"
    DDP_CPU = "ddp_cpu"
    DDP_SPAWN = "ddp_spawn"
    DDP_FORK = "ddp_fork"
    TPU_SPAWN = "tpu_spawn"
    DEEPSPEED = "deepspeed"
    HOROVOD = "horovod"
    DDP_SHARDED = "ddp_sharded"
    DDP_SHARDED_SPAWN = "ddp_sharded_spawn"
    DDP_FULLY_SHARDED = "ddp_fully_sharded"


class ModelSummaryMode(LightningEnum):
    TOP = "top"
    FULL = "full"
