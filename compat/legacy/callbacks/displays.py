from compat.legacy.callbacks.model_summary import ModelSummary

__all__ = ["ModelSummary"]
