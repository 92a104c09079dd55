"""What old scripts import from test-tube 0.7.5, which need not be installed."""

from compat.legacy.test_tube.arguments import HyperOptArgumentParser, TTNamespace
from compat.legacy.test_tube.cluster import SlurmCluster
from compat.legacy.test_tube.experiment import Experiment

__all__ = ["Experiment", "HyperOptArgumentParser", "SlurmCluster", "TTNamespace"]
