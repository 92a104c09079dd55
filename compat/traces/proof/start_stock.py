"""Starts `stock.py` without importing this package by its name: python start_stock.py ORDERS"""

import importlib
import os
import runpy
import sys

if __name__ == "__main__":
    here = os.path.dirname(os.path.realpath(__file__))
    if os.path.realpath(sys.path[0]) == here:
        del sys.path[0]
    recorder = runpy.run_path(os.path.join(here, os.pardir, "observer", "standalone.py"))["load"]("recorder")
    sys.exit(importlib.import_module("..proof.stock", recorder.__package__).main(sys.argv[1]))
