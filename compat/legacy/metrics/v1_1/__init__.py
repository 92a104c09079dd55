"""Metrics that infer their task from their inputs: Lightning's own from 1.1 to 1.4, and torchmetrics' up to 0.10."""
