"""Lightning 2's parts under the old Trainer, and old modules under the stock one.

This is the only place that may use Lightning's private names.
"""
