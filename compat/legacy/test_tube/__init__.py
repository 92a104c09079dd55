"""What old scripts import from test-tube 0.7.5, which need not be installed."""

from compat.legacy.test_tube.arguments import HyperOptArgumentParser, TTNamespace
from compat.legacy.test_tube.experiment import Experiment
from compat.legacy.test_tube.workers import SlurmCluster

__all__ = ["Experiment", "HyperOptArgumentParser", "SlurmCluster", "TTNamespace"]
