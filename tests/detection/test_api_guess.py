"""The release of a project that pins none."""

import json

import pytest

from compat.releases import active_release

IMPORT = "import pytorch_lightning as pl\n"


def module(*lines):
    return IMPORT + "class Model(pl.LightningModule):\n" + "".join(f"    {line}\n" for line in lines)


@pytest.mark.parametrize(
    ("code", "version", "reason"),
    [
        ("from pytorch_lightning.models.trainer import Trainer", "0.4.8", "pytorch_lightning.models.trainer"),
        (IMPORT + "pl.Trainer(progress_bar=False)", "0.4.6", "Trainer(progress_bar=)"),
        (module("def training_step(self, b, i): return {'loss': 0, 'prog': {}}"), "0.4.9", 'the key "prog"'),
        (IMPORT + "pl.Trainer(logger=None, max_nb_epochs=1)", "0.5.3.2", "Trainer(max_nb_epochs=)"),
        (module("def validation_end(self, outputs): ...") + "pl.Trainer(max_epochs=1)", "0.6.0", "validation_end"),
        (IMPORT + "options = dict(precision=16, use_amp=True)\npl.Trainer(**options)", "0.7.1", "Trainer(precision=)"),
        (IMPORT + "pl.seed_everything(0)\npl.Trainer(val_percent_check=1)", "0.7.6", "seed_everything"),
        ("from pytorch_lightning import *\nTrainer(tpu_cores=8, print_nan_grads=True)", "0.8.5", "print_nan_grads"),
        ("from pytorch_lightning import TrainResult as Result", "0.9.0", "TrainResult"),
        (module("def f(self): self.log('a', 1)") + "pl.Trainer(early_stop_callback=None)", "0.10.0", "self.log"),
        (module("def f(self): self.log('a', 1)"), "1.6.5", "self.log"),
        (module("def backward(self, loss, optimizer, index): self.log('a', 1)"), "1.6.5", "backward"),
        (IMPORT + "class C(pl.Callback):\n def on_train_batch_end(s, t, m, o, b, i, d): ...", "1.4.9", "on_train_b"),
        (module("def training_step(self, batch, index): return {'loss': 0}"), "0.8.5", "without self.log"),
        (module("def test_epoch_end(self, o): self.log('a', 1); return {'a': 1}"), "1.0.8", "a dict returned"),
        (module("def f(self, h): self.hparams = h; self.log('a', 1)"), "1.2.10", "self.hparams = ..."),
        (IMPORT + "pl.seed_everything(0, workers=True)\npl.Trainer(accelerator='ddp')", "1.4.9", "accelerator=ddp"),
        (IMPORT + "pl.Trainer(strategy='ddp', progress_bar_refresh_rate=1)", "1.5.10", "Trainer(strategy=)"),
        (module("def f(self): self.trainer.estimated_stepping_batches", "def on_epoch_end(self): ..."), "1.6.5", "est"),
        (IMPORT + "pl.Trainer(inference_mode=False)", "1.9.5", "inference_mode"),
    ],
)
def test_the_guess_and_its_reason(detect, code, version, reason):
    choice = detect({"train.py": code})
    assert choice.release.version == version
    assert choice.source.startswith("a guess from the API in use: ")
    assert reason in choice.source
    assert choice.source.endswith(" in train.py")
    assert choice.notes == ()


@pytest.mark.parametrize(
    "code",
    [
        "",
        module("def predict(self, batch): ..."),
        module("def log(self, text): ...", "def f(self): self.log('a')"),
        module("def f(self): self.device = 'cpu'"),
        IMPORT + "'pl.TrainResult'  # pl.TrainResult",
        IMPORT + "if hasattr(pl, 'TrainResult'): pl.TrainResult()",
        "try:\n from pytorch_lightning import logging\nexcept ImportError:\n from pytorch_lightning import loggers",
        "from transformers import Trainer\nTrainer(callbacks=[])",
        "class Other:\n def validation_end(self): self.log('a', 1)",
    ],
)
def test_code_that_does_not_tell_gets_the_default(detect, code):
    choice = detect({"train.py": code})
    assert choice.release.version == active_release().version
    assert choice.source == "the default: neither a pin nor the code points to a release"


def test_what_the_script_imports_outweighs_the_rest_of_the_project(detect):
    files = {
        "train.py": "from nets import Model",
        "nets/__init__.py": "from .model import Model",
        "nets/model.py": module("def f(self): return pl.TrainResult()"),
        "old.py": IMPORT + "pl.Trainer(max_nb_epochs=1, use_amp=True, default_save_path='.')",
    }
    choice = detect(files)
    assert (choice.release.version, choice.notes) == ("0.9.0", ())


def test_a_module_that_is_loaded_by_name_is_found(detect):
    files = {"train.py": "import hydra", "src/nets/model.py": module("def f(self): return pl.TrainResult()")}
    assert detect(files).release.version == "0.9.0"


def test_a_notebook_s_code_counts_for_its_folder(detect):
    cells = [{"cell_type": "code", "source": code} for code in (f"%time x\n{IMPORT}", "x?", "pl.EvalResult()")]
    choice = detect({"paper.ipynb": json.dumps({"cells": cells})}, ".")
    assert choice.source == "a guess from the API in use: EvalResult in paper.ipynb"


def test_clues_that_conflict_are_noted(detect):
    choice = detect({"train.py": IMPORT + "pl.TrainResult, pl.LightningDataModule, pl.data_loader"})
    assert choice.release.version == "0.9.0"
    assert choice.notes == ("no single release fits all of the code: 0.9.0 does not support data_loader in train.py",)


def test_code_for_a_later_lightning_is_noted(detect):
    choice = detect({"train.py": IMPORT + "pl.Trainer(precision='16-mixed')"})
    assert choice.notes == ("no supported Lightning release has Trainer(precision=16-mixed) in train.py",)
