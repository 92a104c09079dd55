"""The functions and constants of the old `pytorch_lightning.utilities`."""
