import pytest
import torch
from torch import nn
from utilities.support import linear

from compat.legacy.summary import ModelSummary, get_human_readable_count


def model_of(pl, example):
    class Model(pl.LightningModule):
        def __init__(self):
            super().__init__()
            self.net = nn.Sequential(nn.Linear(4, 4), nn.BatchNorm1d(4), nn.Dropout())
            self.head = nn.Linear(4, 300)
            self.example_input_array = example

        def forward(self, x):
            return self.head(self.net(x))

    return Model()


@pytest.mark.parametrize(
    ("release", "mode", "batches_learnt"),
    [("0.4.9", None, 2), ("0.7.6", "full", 2), ("0.7.6", "top", 1), ("0.8.0", "full", 0), ("1.0.8", None, 0)],
)
def test_early_releases_run_the_example_in_training_mode(use_release, release, mode, batches_learnt):
    model = model_of(use_release(release), torch.ones(3, 4))
    random_state = torch.get_rng_state()
    assert ModelSummary(model, mode).out_sizes[-1] == [3, 300]
    assert model.net[1].num_batches_tracked == batches_learnt
    assert torch.equal(random_state, torch.get_rng_state()) == (batches_learnt == 0)
    assert not any(layer._forward_hooks for layer in model.modules())


@pytest.mark.parametrize(("release", "is_training"), [("0.7.6", False), ("0.9.0", True)])
def test_from_0_8_the_summary_wakes_a_layer_in_eval_mode(use_release, release, is_training):
    model = model_of(use_release(release), torch.ones(3, 4))
    model.net.eval()
    ModelSummary(model)
    assert model.net.training is is_training


@pytest.mark.parametrize("example", [torch.ones(3, 4), (torch.ones(3, 4),), {"x": torch.ones(3, 4)}])
def test_the_table(use_release, example):
    assert [line.rstrip() for line in str(ModelSummary(model_of(use_release("0.9.0"), example))).splitlines()] == [
        "  | Name | Type       | Params | In sizes | Out sizes",
        "-----------------------------------------------------------",
        "0 | net  | Sequential | 28     | [3, 4]   | [3, 4]",
        "1 | head | Linear     | 1 K    | [3, 4]   | [3, 300]",
    ]


@pytest.mark.parametrize("release", ["0.7.6", "0.9.0"])
def test_without_an_example_sizes_are_unknown(use_release, release):
    summary = ModelSummary(model_of(use_release(release), None), "top")
    assert (summary.param_nums, summary.in_sizes) == ([28, 1500], ["?", "?"])
    assert "sizes" not in str(summary)


def test_the_first_rewritten_summary_cast_the_example(use_release):
    model = model_of(use_release("0.8.1"), torch.ones(3, 4, dtype=torch.long))
    assert ModelSummary(model).out_sizes == [[3, 4], [3, 300]]


def test_layers_that_do_not_chain_cost_only_their_sizes(use_release):
    model = model_of(use_release("0.7.6"), torch.ones(3, 4))
    model.spare = nn.Linear(4, 1)
    with pytest.warns(UserWarning, match="`spare` cannot take"):
        assert ModelSummary(model, "top").out_sizes == [[3, 4], [3, 300], "?"]


def test_a_failing_example_leaves_the_model_as_it_was(use_release):
    model = model_of(use_release("0.9.0"), torch.ones(3, 5))
    with pytest.raises(RuntimeError):
        ModelSummary(model)
    assert all(layer.training and not layer._forward_hooks for layer in model.modules())


@pytest.mark.parametrize(
    ("release", "texts"),
    [("0.9.0", ["0  ", "999  ", "1 K", "5,000 T"]), ("1.0.8", ["0  ", "999  ", "1.9 K", "5,000 T"])],
)
def test_readable_counts(use_release, release, texts):
    use_release(release)
    assert [get_human_readable_count(count) for count in (0, 999, 1900, 5 * 10**15)] == texts


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_scripted_layers_and_inputs_by_keyword_have_no_size(use_release):
    model = model_of(use_release("0.9.0"), torch.ones(3, 4))
    model.net = torch.jit.script(model.net)
    model.forward = lambda x: model.head(input=model.net(x))
    summary = ModelSummary(model)
    assert (summary.in_sizes, summary.out_sizes) == (["?", "?"], ["?", [3, 300]])


def test_the_summarys_example_passes_the_hooks_of_a_batch(use_release):
    pl = use_release("1.6.5")

    class Hooked(linear(pl)):
        def transfer_batch_to_device(self, batch, device, dataloader_idx):
            return batch["x"].to(device)

        def on_after_batch_transfer(self, batch, dataloader_idx):
            return batch.repeat(2, 1)

        def forward(self, x):
            return self.net(x)

    module = Hooked()
    module.example_input_array = {"x": torch.ones(3, 4)}
    assert pl.utilities.model_summary.summarize(module).out_sizes == [[6, 1]]
