"""Settings and attributes that only some releases had."""

import pytest
from migrate.rewriting import fitting, leaves_todo, program, rewrites
from migrate.running_both import assert_same, toy

from compat.tools.editing.helpers import stock

READS_DEVICE = "def forward(self, x):\n    return x.to(self.device)\n\n"


def test_a_modules_own_device_gets_another_name():
    methods = READS_DEVICE + "def __init__(self, device):\n    super().__init__()\n    self.device = device"
    text = program(methods, "model = Model('cpu')\nprint(model.device)")
    rewrites(text, "self.own_device = device", "x.to(self.own_device)", "print(model.own_device)", release="0.7.1")


def test_a_device_that_is_set_only_at_times_is_left_to_a_person():
    methods = READS_DEVICE + "def move(self, device):\n    self.device = device"
    leaves_todo(program(methods), "LC208", "refuses an assignment to `device`", "0.7.6")


def test_a_profiler_switch_is_rewritten_whatever_the_release():
    rewrites(fitting("profiler=True"), 'profiler="simple"', release="1.3.8")


@pytest.mark.parametrize(
    ("name", "about"),
    [
        ("early_stop_callback", "as an argument of `Trainer(...)`"),
        ("checkpoint_callback", "as an argument of `Trainer(...)`"),
        ("train_percent_check", "as an argument of `Trainer(...)`"),
        ("lr_schedulers", "lr_scheduler_configs"),
    ],
)
def test_an_assignment_that_would_lose_its_effect_holds_up_the_switch(name, about):
    leaves_todo(fitting("", after=f"trainer.{name} = value"), "LC305", about, "0.7.6")


@pytest.mark.slow
@pytest.mark.parametrize("limit", ["max_nb_epochs=2", "**json.loads('{\"max_nb_epochs\": 2}')"])
def test_the_first_releases_validate_ahead_of_an_epochs_end(limit, forks, tmp_path):
    text = toy("1.0.8", f"pl.Trainer(nb_sanity_val_steps=0, {limit}).fit(model)")
    text = text.replace('self.log("val_loss", score)', 'note("validated", self.weight.item())')
    text = text.replace(
        'self.log("val_acc", score)', "return {}\n\n    def validation_end(self, _):\n        return {}"
    )
    for name in "tng", "val", "test":
        text = text.replace(f"def {name.replace('tng', 'train')}_data", f"@pl.data_loader\n    def {name}_data")
    assert_same(forks, tmp_path, "0.4.6", text)


@pytest.mark.slow
def test_hyperparameters_may_hold_a_defaultdict(forks, tmp_path):
    script = """
from omegaconf import OmegaConf
config = OmegaConf.create({"a": 1})
allow_in_checkpoints({"config": config})
config._metadata.resolver_cache["now"]["key"] = 2
torch.save([config, collections.defaultdict(dict, key={})], "saved")
assert torch.load("saved", weights_only=True) == [{"a": 1}, {"key": {}}]
"""
    (tmp_path / "save.py").write_text(stock("hyperparameters") + script)
    forks.run(tmp_path / "save.py")
