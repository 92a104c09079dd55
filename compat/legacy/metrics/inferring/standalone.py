from compat.legacy.metrics.v1_1.torchmetrics_names import standalone

__all__ = ["standalone"]
