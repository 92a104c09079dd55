"""What a run on a guessed release, or on a range, says of the choice as it ends."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import compat
from compat.detection.aspects import DRAWS
from compat.diagnostics import summary
from compat.launch import verdict
from compat.launch.install import install_with
from compat.releases.versions import PUBLISHED

SCRIPT = """
import pytorch_lightning as pl
import torch
from torch.utils.data import DataLoader, TensorDataset

ROWS = TensorDataset(torch.arange(20.0).reshape(10, 2) / 20)


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(2, 1)

    def training_step(self, batch, batch_idx):
        loss = self.layer(batch[0]).pow(2).mean()
        {in_step}
        return {{"loss": loss}}

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)

    def train_dataloader(self):
        return DataLoader(ROWS, 2, shuffle={shuffle})

    {methods}


if __name__ == "__main__":
    pl.seed_everything(1)
    pl.Trainer(max_epochs=2, logger=False, {options}).fit(Model())
"""
VALIDATES = """def val_dataloader(self):
        return DataLoader(ROWS, 2)

    def validation_step(self, batch, batch_idx):
        self.log("{}", self.layer(batch[0]).mean())
"""
NONE = "None of them would have trained other weights"


def write(in_step="", shuffle=False, methods="", options=""):
    Path("train.py").write_text(SCRIPT.format(in_step=in_step, shuffle=shuffle, methods=methods, options=options))


def between(first, last):
    return PUBLISHED[PUBLISHED.index(first) : PUBLISHED.index(last) + 1]


def differences(release, first, last, torch=None, **script):
    """What a fit in this process finds, with the releases in words."""
    write(**script)
    compat.uninstall()
    install_with(release, {"torch": torch}, fitting=between(first, last))
    path = Path("train.py").absolute()
    exec(compile(path.read_text(), path, "exec"), {"__name__": "__main__"})
    return {what: verdict.spans(versions) for what, versions in summary.differences().items()}


@pytest.fixture(autouse=True)
def _no_seed(monkeypatch):
    monkeypatch.setenv("PL_GLOBAL_SEED", "")
    monkeypatch.delenv("PL_GLOBAL_SEED")


def test_a_plain_fit_is_the_same_under_all_of_1_x(capsys):
    assert differences("1.5.10", "1.1.0", "1.9.5") == {}
    heading = "The project fits Lightning 1.1.0 to 1.9.5. Whether choosing 1.5.10 mattered:"
    assert f"{heading}\n  {NONE}" in capsys.readouterr().err


def test_leftover_batches_matter_only_where_there_are_some():
    assert differences("0.9.0", "0.8.5", "0.9.0", options="checkpoint_callback=False, accumulate_grad_batches=5") == {}
    assert differences("0.9.0", "0.8.5", "0.9.0", options="checkpoint_callback=False, accumulate_grad_batches=2") == {
        "whether the batches left over from accumulation get a step": "0.8.5"
    }


@pytest.mark.parametrize("draws", [{"shuffle": True}, {"in_step": "loss = loss * torch.rand(())"}])
def test_the_sanity_check_matters_only_if_training_draws_random_numbers(draws):
    methods = VALIDATES.format("score")
    assert differences("1.5.10", "1.2.0", "1.9.5", methods=methods) == {}
    found = differences("1.5.10", "1.2.0", "1.9.5", methods=methods, **draws)
    assert found == {DRAWS: "1.2.0 to 1.2.10 and 1.6.0 to 1.9.5"}


def test_the_default_checkpoint_followed_val_loss_up_to_1_3():
    assert differences("1.5.10", "1.2.0", "1.9.5", methods=VALIDATES.format("val_loss")) == {
        "which checkpoint is kept: the latest, or the best by which metric": "1.2.0 to 1.3.8"
    }


def test_a_counter_matters_only_if_training_reads_it():
    script = {"options": "checkpoint_callback=False", "methods": "def training_epoch_end(self, outputs): return {}"}
    assert differences("0.9.0", "0.8.4", "0.9.0", in_step="print(self.global_step)", **script) == {}
    assert differences("0.9.0", "0.8.4", "0.9.0", in_step="loss = loss * self.global_step", **script) == {
        "the value of `global_step`, which the code reads": "0.8.4"
    }


def test_a_hook_matters_only_if_it_may_change_something():
    assert differences("1.7.7", "1.7.0", "1.9.5", methods="def on_epoch_end(self): print(self.current_epoch)") == {}
    assert differences("1.7.7", "1.7.0", "1.9.5", methods="def on_epoch_end(self): self.layer.bias.data.zero_()") == {
        "whether and when the project's hooks are called": "1.8.0 to 1.9.5"
    }


def test_a_hook_that_calls_a_global_object_matters():
    assert differences("1.7.7", "1.7.0", "1.9.5", methods="def on_epoch_end(self): torch.zeros(1)") == {}
    assert differences("1.7.7", "1.7.0", "1.9.5", methods="def on_epoch_end(self): ROWS.tensors.count(None)") == {
        "whether and when the project's hooks are called": "1.8.0 to 1.9.5"
    }


def test_a_hook_that_only_draws_moves_the_order_of_batches():
    hook = "def on_epoch_end(self): print(torch.rand(()))"
    assert differences("1.7.7", "1.7.0", "1.9.5", methods=hook, shuffle=True) == {DRAWS: "1.8.0 to 1.9.5"}


def test_a_fit_that_ctrl_c_ends_is_weighed_too(capsys):
    found = differences("1.5.10", "1.4.9", "1.5.10", in_step="if self.current_epoch: raise KeyboardInterrupt")
    assert found["when a fit that is told to stop does so"].startswith("1.4.9")
    assert "mattered" in capsys.readouterr().err


def test_a_script_that_was_edited_during_the_fit_is_judged_by_what_ran():
    hook = "def on_epoch_end(self): self.layer.bias.data.zero_()"
    edit = "open('train.py', 'w').write(open('edited.py').read())"
    write(methods="def on_epoch_end(self): pass", in_step=edit)
    Path("train.py").rename("edited.py")
    assert "whether and when the project's hooks are called" in differences(
        "1.7.7", "1.7.7", "1.8.6", methods=hook, in_step=edit
    )


def test_the_torch_of_a_release_matters_unless_the_project_pins_one():
    assert differences("1.1.8", "1.0.8", "1.1.8") == {"which torch is imitated, since the project pins none": "1.0.8"}
    assert differences("1.1.8", "1.0.8", "1.1.8", torch="1.7") == {}


def test_a_failure_to_compare_neither_ends_the_script_nor_says_none(monkeypatch, capsys):
    monkeypatch.setattr("compat.legacy.guessing.gathering.describe", lambda *_: 1 / 0)
    assert [*differences("1.5.10", "1.5.9", "1.5.10")] == [
        "ways that are unknown, since comparing failed with ZeroDivisionError('division by zero')"
    ]
    assert NONE not in capsys.readouterr().err


def test_the_list_is_short_and_gives_each_release_a_reason():
    install_with("1.9.5", {}, fitting=between("1.8.0", "1.9.5"))
    summary.count_differences({**{f"way {n}": ["1.8.0", "1.8.1"] for n in range(9)}, "the last way": ["1.8.3"]})
    assert [line.strip() for line in verdict.closing_lines()[1:]] == [
        "1.8.0 to 1.8.1 may differ in way 0; and in way 1; and in way 2; and in way 3; and in way 4.",
        "1.8.3 may differ in the last way.",
        "Some of those may differ in 4 more ways.",
        "1.8.2 and 1.8.4 to 1.9.4 would have trained the same weights, and kept the same best checkpoint.",
        "If you know which release the authors used, pass it with --release, or pin it in requirements.txt.",
    ]


def test_a_pinned_release_gets_no_verdict(capsys):
    Path("requirements.txt").write_text("pytorch-lightning==1.5.10")
    write()
    compat.install()
    exec(Path("train.py").read_text(), {"__name__": "__main__"})
    assert summary.differences() is None
    assert "mattered" not in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.warm
def test_a_run_with_spawned_ranks_ends_with_the_verdict_once():
    Path("requirements.txt").write_text("pytorch-lightning>=1.2.10,<1.4")
    write(options="accelerator='ddp_cpu', num_processes=2", shuffle=True)
    done = subprocess.run([sys.executable, "-m", "compat", "run", "train.py"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    ending = done.stderr.partition("summary of this run on Lightning 1.2.10")[2]
    assert done.stderr.count("mattered") == ending.count("mattered") == 1
    assert re.search(r"1\.3\.0 to 1\.3\.8 may differ in how devices share out the data and the seeds", ending)


def test_a_run_with_parts_of_lightning_2_is_compared_as_its_release():
    found = differences("0.9.0", "0.8.5", "0.9.0", in_step='self.log("seen", loss)')
    assert found["how the parts that are written for Lightning 2 are run"] == "0.8.5"
    assert not any("0.9.0" in versions.replace("0.9.0rc", "") for versions in found.values())
