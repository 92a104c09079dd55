"""Mixed precision against torch's own recipe, on the CPU and, where there is one, on a GPU."""

import pytest
import torch
from bridge.parts import fitted, loader
from hardware.half_models import QUIET, Manual, NewStep, OwnLossHook, OwnScaling, OwnStep, Single
from torch.nn.functional import layer_norm

from compat import MisconfigurationException

pytestmark = pytest.mark.filterwarnings("ignore:16-bit floats are slow", "ignore:torch's autocast takes")
DEVICES = pytest.mark.parametrize(
    "device",
    [
        "cpu",
        pytest.param(
            "cuda", marks=[pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")]
        ),
    ],
)


def by_torchs_recipe(device):
    module = Single().to(device)
    optimizer, scaler = module.configure_optimizers(), torch.amp.GradScaler(device)
    for batch in [*loader()] * 3:
        with torch.autocast(device, torch.float16):
            loss = module.loss([part.to(device) for part in batch])
        scaler.scale(loss).backward()
        scaler.unscale_(optimizer)
        torch.nn.utils.clip_grad_norm_(module.parameters(), 2.0)
        scaler.step(optimizer)
        scaler.update()
        optimizer.zero_grad()
    return module.cpu(), scaler.get_scale()


@DEVICES
@pytest.mark.parametrize(
    ("release", "kind", "options"),
    [
        ("0.5.3.2", Single, {"use_amp": True, "amp_level": "O2", "early_stop_callback": False}),
        ("0.7.6", OwnScaling, {"precision": 16}),
        ("0.9.0", Single, {"precision": 16, "amp_backend": "apex"}),
        ("0.9.0", OwnStep, {"precision": 16}),
        ("0.9.0", OwnLossHook, {"precision": 16}),
        ("0.9.0", Manual, {"precision": 16}),
        ("1.0.8", Single, {"precision": 16}),
        ("1.0.8", NewStep, {"precision": 16}),
    ],
)
def test_sixteen_bits_follow_torchs_recipe(use_release, device, release, kind, options):
    trainer = use_release(release).Trainer(gpus=int(device == "cuda"), gradient_clip_val=2.0, **options, **QUIET)
    module = fitted(trainer, kind())
    expected, scale = by_torchs_recipe(device)
    assert module.seen == torch.float16
    assert trainer.scaler.get_scale() == scale < 2**16
    assert not torch.equal(module.net[0].weight, Single().net[0].weight)
    torch.testing.assert_close(module.state_dict(), expected.state_dict())


def test_the_scale_is_saved_and_resumed(use_release):
    pl = use_release("0.9.0")
    first = pl.Trainer(precision=16, **QUIET)
    first.fit(Single())
    first.save_checkpoint("model.ckpt")
    resumed = pl.Trainer(
        precision=16, resume_from_checkpoint="model.ckpt", **QUIET | {"max_epochs": 4, "max_steps": 11}
    )
    resumed.fit(Single())
    assert resumed.scaler.get_scale() <= first.scaler.get_scale() < 2**15


@pytest.mark.parametrize(("override", "dtype"), [("32", torch.float32), ("bf16", torch.bfloat16)])
def test_the_override_wins_and_says_so(use_release, override, dtype):
    with pytest.warns(UserWarning, match=f"sets the precision to {override} where the script asks for 16"):
        trainer = use_release("0.9.0", precision=override).Trainer(precision=16, **QUIET)
    assert fitted(trainer, Single()).seen == dtype
    assert trainer.scaler is None


def test_apex_level_zero_is_full_precision(use_release):
    assert fitted(use_release("0.6.0").Trainer(use_amp=True, amp_level="O0", **QUIET), Single()).seen == torch.float32


def test_lbfgs_is_refused(use_release):
    class Model(Single):
        def configure_optimizers(self):
            return torch.optim.LBFGS(self.parameters())

    with pytest.raises(MisconfigurationException, match="LBFGS"):
        use_release("0.9.0").Trainer(precision=16, **QUIET).fit(Model())


def test_the_cpu_keeps_in_float32_what_a_gpu_does(use_release):
    class Model(Single):
        def loss(self, batch):
            output = self(batch[0].float())
            self.kept = [(output + 12).exp(), output.sum(), output.softmax(0), output**2, layer_norm(output, [1])]
            return super().loss(batch)

    kept = fitted(use_release("1.4.9").Trainer(precision=16, **QUIET), Model()).kept
    assert {each.dtype for each in kept} == {torch.float32}
    assert kept[0].isfinite().all()
    with torch.autocast("cpu", torch.bfloat16):
        assert torch.ones(1, dtype=torch.bfloat16).exp().dtype == torch.bfloat16
