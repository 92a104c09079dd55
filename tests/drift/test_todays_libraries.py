"""What is written for today's stack keeps working beside the patches."""

import copy
import pickle
import random

import numpy as np
import pandas as pd
import pytest
import torch
import torchmetrics
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from torch import nn
from torch.nn import functional as F

import compat

pytestmark = pytest.mark.filterwarnings("ignore:.*(torch.jit|window was not provided)")


def scikit_learn():
    rows = np.random.default_rng(0).normal(size=(40, 3))
    models = [LogisticRegression(), RandomForestClassifier(3, random_state=0)]
    return [cross_val_score(model, rows, rows[:, 0] > 0, cv=2, scoring="roc_auc").tolist() for model in models]


def pandas():
    frame = pd.DataFrame({"kind": list("abab"), "score": [1, None, 3, 4], "flag": [True, False, True, True]})
    return frame.sample(4, random_state=0).groupby("kind").agg(["mean", "count"]).astype(object).to_csv()


def metrics():
    torch.manual_seed(0)
    scores, labels, images = torch.rand(20), torch.randint(2, (20,)), torch.rand(2, 1, 1, 16, 16)
    kinds = [torchmetrics.AUROC("binary", thresholds=5), torchmetrics.F1Score("binary")]
    return [
        *(pickle.loads(pickle.dumps(metric))(scores, labels).item() for metric in kinds),
        torchmetrics.functional.image.structural_similarity_index_measure(*images).item(),
        torchmetrics.functional.audio.signal_distortion_ratio(*torch.rand(2, 600)).item(),
    ]


def todays_torch():
    signal, net = torch.arange(32.0), nn.Linear(1, 1)
    spectrum = torch.stft(signal, 8, return_complex=True)
    net(signal[:1]).backward()
    net.zero_grad(set_to_none=True)
    with torch.device("meta"):
        device = torch.linspace(0, 1, 3).device
    twice = sorted(torch.utils.data.RandomSampler(range(3), num_samples=6))
    return [torch.istft(spectrum, 8).tolist(), torch.fft.fft(signal).tolist(), net.bias.grad, device, twice]


@pytest.mark.parametrize("work", [scikit_learn, pandas, metrics, todays_torch])
def test_results_are_the_same(work):
    before = work()
    compat.install("0.9.0")
    assert work() == before


class Touching(nn.Module):
    """Calls patched functions of each kind."""

    def forward(self, x):
        y = F.dropout(x).masked_fill(x > 5, 0.0) + torch.linspace(0, 1, 4) + torch.fft.rfft(x).abs().mean()
        return F.binary_cross_entropy(y.sigmoid(), x.round(), reduction="none")


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning")
@pytest.mark.parametrize(
    "compiler",
    [
        lambda net: torch.jit.script(net),
        torch.fx.symbolic_trace,
        lambda net: torch.jit.trace(net, torch.rand(50, 4), check_trace=False),
        lambda net: torch.vmap(net, randomness="different"),
        lambda net: torch.compile(net, backend="eager", fullgraph=True),
    ],
    ids=["script", "fx", "trace", "vmap", "compile"],
)
def test_compiled_code_draws_a_new_mask_each_time(compiler):
    compat.install("0.9.0")
    net, x = compiler(Touching()), torch.rand(50, 4)
    assert not torch.equal(net(x), net(x))


def test_torchs_own_layers_can_be_scripted():
    compat.install("0.9.0")
    x = torch.rand(3, 2, 4)
    assert torch.jit.script(nn.Sequential(nn.LSTM(4, 4, 2, dropout=0.3)))(x)[0].shape == x.shape
    assert torch.jit.script(nn.MultiheadAttention(4, 2, dropout=0.3))(x, x, x)[0].shape == x.shape


def test_a_module_that_holds_patched_functions_can_be_copied():
    compat.install("0.9.0")
    held = [torch.linspace, torch.stft, torch.load, F.dropout, F.binary_cross_entropy, torch.rfft]
    assert pickle.loads(pickle.dumps(held)) == copy.deepcopy(held) == held
    assert pickle.loads(pickle.dumps(random.sample))({7}, 1) == [7]
