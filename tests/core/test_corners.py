"""Small promises of the core that no larger test depends on."""

from types import SimpleNamespace

import torch
from core.helpers import plain
from torchmetrics import SumMetric

from compat import ResultCollection, build_training_step_kwargs, reduce_distributed_output
from compat.core.entry import holds_metric_objects


def test_a_lone_optimizers_index_is_passed_on():
    module = SimpleNamespace(training_step=lambda batch, batch_idx, optimizer_idx: None)
    assert build_training_step_kwargs(module, [object()], "batch", 0, 1, None)["optimizer_idx"] == 1


def test_a_list_of_vectors_is_no_list_of_replicas():
    assert plain(reduce_distributed_output({"rows": [torch.ones(2), torch.zeros(2)]}, 2)) == {"rows": [[1, 1], [0, 0]]}


def test_a_metric_object_is_found_inside_a_dict():
    assert holds_metric_objects({"plain": 1, "inner": {"sum": SumMetric()}})
    assert not holds_metric_objects({"plain": 1})


def test_a_logged_value_of_shape_one_counts_towards_the_epoch():
    results = ResultCollection(training=False)
    for value in 1.0, 3.0:
        results.log_step_output("validation_step", {"log": {"error": torch.tensor([value])}})
    assert plain(results.metrics(False)["log"]) == {"error": 2}
