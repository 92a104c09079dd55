"""The metric objects of 0.10 and 1.0, which gather their calls until `compute()`."""
