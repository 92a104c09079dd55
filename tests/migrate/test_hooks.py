"""Hooks that get other names or other parameters."""

from pathlib import Path

import pytest
from migrate.rewriting import (
    FIT,
    HEAD,
    SCHEDULED,
    VALIDATES,
    leaves_todo,
    migrate,
    program,
    rewrites,
)

from compat.releases import find_release
from compat.tools.analysis.sources import Source
from compat.tools.check import find


def callback(method):
    return f"{HEAD}class Mine(pl.Callback):\n    {method}\n"


def with_callback(methods):
    return program(VALIDATES, f"class Watch(pl.Callback):\n{methods}")


def test_the_loader_decorator_goes_unless_its_list_is_used():
    loader = "@pl.data_loader\ndef val_dataloader(self):\n    return load()\n\n"
    rewrites(program(loader), without=["data_loader"], release="0.6.0")
    text = program(loader + "def size(self):\n    return len(self.val_dataloader()), self.val_dataloader()[0]")
    leaves_todo(text, "LC206", "list", release="0.6.0")
    rewrites(
        text.replace("load()", "DataLoader()"), "len([self.val_dataloader()]), self.val_dataloader() ", release="0.6.0"
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("on_epoch_start(self)", "on_train_epoch_start(self)"),
        ("on_batch_start(self, data)", "on_train_batch_start(self, data, batch_idx)"),
        ("on_batch_end(self)", "on_train_batch_end(self, outputs, batch, batch_idx)"),
        ("on_train_batch_end(self, b, i, loader)", "on_train_batch_end(self, outputs, b, i)"),
        ("backward(self, trainer, loss, optimizer, optimizer_idx)", "backward(self, loss)"),
        (
            "transfer_batch_to_device(self, batch, device)",
            "transfer_batch_to_device(self, batch, device, dataloader_idx)",
        ),
        ("tng_dataloader(self)", "train_dataloader(self)"),
        ("setup(self, step)", "setup(self, stage)"),
        ("setup(self, stage=None)", "setup(self, stage=None)"),
        ("training_step(self, batch, batch_idx, optimizer_idx=0)", "training_step(self, batch, batch_idx)"),
    ],
)
def test_a_hook_gets_its_new_name_and_parameters(old, new):
    rewrites(program(f"def {old}:\n    return work()"), f"def {new}: return work()")


def test_a_parameter_that_is_gone_keeps_its_value():
    text = callback("def on_train_batch_start(self, t, m, batch, i, loader):\n        print(loader)")
    rewrites(text, "(self, t, m, batch, i): loader = 0 print(loader)")


def test_a_callback_stays_out_of_the_sanity_check_only_if_it_did():
    text = callback("def on_validation_end(self, trainer, model):\n        save(model)")
    rewrites(text, "if trainer.sanity_checking: return save(model)")
    rewrites(text, without=["sanity"], release="0.10.0")


@pytest.mark.parametrize(
    ("methods", "code", "about", "release"),
    [
        ("def on_batch_start(self, batch):\n    return -1", "LC204", "after -1", "0.7.6"),
        (
            SCHEDULED.format("StepLR()") + "def on_epoch_end(self):\n    self.decay(self.warm_up.get_lr())",
            "LC204",
            "next step's rate",
            "0.9.0",
        ),
        ("on_epoch_end = print", "LC205", "by assignment", "0.9.0"),
        (SCHEDULED.format("ReduceLROnPlateau(optimizer)"), "LC209", "nothing logs", "0.9.0"),
    ],
)
def test_a_hook_that_would_act_differently_gets_a_todo(methods, code, about, release):
    leaves_todo(program(methods), code, about, release)


def test_on_epoch_end_also_ran_for_validation():
    text = with_callback("    def on_epoch_end(self, trainer, pl_module):\n        report()")
    calls = [
        f"def on_{stage}_epoch_end(self, trainer, pl_module): self._on_epoch_end(" for stage in ("train", "validation")
    ]
    rewrites(text, *calls, without=["on_test"], release="1.5.10")
    rewrites(text, without=["on_validation"], release="1.1.8")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("on_train_batch_end(self, outputs, batch, batch_idx, dataloader_idx)", "(self, outputs, batch, batch_idx):"),
        ("on_before_optimizer_step(self, optimizer, optimizer_idx)", "on_before_optimizer_step(self, optimizer):"),
        ("lr_scheduler_step(self, scheduler, optimizer_idx, metric=None)", "(self, scheduler, metric):"),
        (
            "configure_gradient_clipping(self, optimizer, i, gradient_clip_val=None, gradient_clip_algorithm=None)",
            "(self, optimizer, gradient_clip_val=None, gradient_clip_algorithm=None):",
        ),
        (
            "optimizer_step(self, epoch, i, optimizer, optimizer_idx, closure, **kwargs)",
            "optimizer, optimizer_closure):",
        ),
    ],
)
def test_a_hook_loses_the_arguments_that_are_gone(old, new):
    rewrites(program(f"def {old}:\n    report()"), new, release="1.6.5")


def test_a_hook_hands_its_new_arguments_on_to_its_base():
    hook = "def optimizer_step(self, epoch, i, optimizer, *args, **kwargs):\n    super().optimizer_step({})"
    text = program(hook.format("epoch, i, optimizer, *args, **kwargs"))
    rewrites(text, "super().optimizer_step(epoch, i, optimizer, optimizer_closure)", release="1.7.7")
    leaves_todo(program(hook.format("epoch, i, optimizer, *wrap(args)")), "LC205", "Rewrite it", "1.7.7")


def test_a_callbacks_state_goes_through_state_dict():
    hooks = """
    def on_save_checkpoint(self, trainer, pl_module, checkpoint):
        return {{"best": {}}}

    def on_load_checkpoint(self, trainer, pl_module, state):
        self.best = state["best"]"""
    text = with_callback(hooks.format("self.best"))
    rewrites(text, "def state_dict(self):", "def load_state_dict(self, state):", release="1.5.10")
    listener = "    def on_save_checkpoint(self, trainer, pl_module, checkpoint):\n        checkpoint['a'] = 1"
    rewrites(with_callback(listener), without=["state_dict"], release="1.5.10")


def test_a_bar_dict_that_only_chose_entries_goes():
    hook = "def get_progress_bar_dict(self):\n    items = super().get_progress_bar_dict()\n    {}\n    return items"
    rewrites(program(hook.format('items.pop("v_num")')), without=["get_progress_bar_dict"], release="1.4.9")


def test_rewrites_for_earlier_quirks_do_not_fire():
    hooks = """
def training_step(self, batch, batch_idx):
    self.log("a", self.loss(batch), on_epoch=True)
    return self.loss(batch)

def on_validation_end(self):
    report()

def on_before_zero_grad(self, optimizer):
    report()

def configure_optimizers(self):
    return torch.optim.LBFGS(self.head.parameters())
"""
    text = program(hooks, FIT.format("accelerator='cpu', gradient_clip_val=1.0, accumulate_grad_batches=2"))
    assert migrate(text, "1.5.10")[1] == text.replace("pytorch_lightning", "lightning.pytorch")


def test_a_second_name_for_a_step_becomes_a_method():
    text = program(f"{VALIDATES}\ntest_step = validation_step")
    rewrites(
        text, "def test_step(self, batch, batch_idx): return self.validation_step(batch, batch_idx)", release="1.7.7"
    )
    leaves_todo(program(f"{VALIDATES}\ntest_step = shared"), "LC205", "by assignment", "1.7.7")


def test_an_argument_that_a_default_would_replace_in_silence_gets_a_todo():
    hook = "    def on_train_epoch_end(self, trainer, pl_module, outputs=None):\n        report({})"
    leaves_todo(with_callback(hook.format("outputs")), "LC205", "does not pass `outputs`", "1.3.8")
    rewrites(with_callback(hook.format("trainer")), release="1.3.8")


def test_an_override_hands_an_altered_argument_on():
    hook = (
        "def backward(self, loss, optimizer, index, **more):\n    super().backward(loss / 2, optimizer, index, **more)"
    )
    rewrites(program(hook), "backward(self, loss, **more): super().backward(loss / 2, **more)", release="1.5.10")


def test_of_a_hook_that_is_defined_twice_the_second_stays():
    text = program("def on_epoch_start(self):\n    first()\n\ndef on_epoch_start(self):\n    second()")
    rewrites(text, "def on_train_epoch_start(self): second()", without=["first"])


def test_both_names_of_the_training_loader_become_one():
    text = program("def tng_dataloader(self):\n    return load()\n\ntrain_dataloader = tng_dataloader")
    rewrites(text, "def train_dataloader(self): return load()", without=["tng"], release="0.4.9")


def test_the_rarer_hooks_of_a_callback_join_their_successors():
    hooks = """
    def on_init_start(self, trainer):
        print("starting")

    def on_init_end(self, trainer):
        {}

    def on_keyboard_interrupt(self, trainer, pl_module):
        save()"""
    after = rewrites(
        with_callback(hooks.format('print("done")')),
        "self._on_init_start(trainer)",
        "self._on_init_end(trainer)",
        "if isinstance(exception, KeyboardInterrupt): self._on_keyboard_interrupt(trainer, pl_module)",
        release="1.4.9",
    )
    assert after.count("def setup") == 1
    leaves_todo(with_callback(hooks.format("trainer.seen = []")), "LC204", "after the Trainer is built", "1.4.9")


def test_new_code_reaches_an_heir_that_overrides_its_hook_unless_that_hands_on_only_at_times():
    base = "def __init__(self):\n    self.teacher.eval()"
    heir = "class Heir(Model):\n    def on_train_start(self):\n        {}"
    assert rewrites(program(base, heir.format("work()"))).count("self.train()") == 2
    assert rewrites(program(base, heir.format("super().on_train_start()"))).count("self.train()") == 1
    leaves_todo(program(base, heir.format("if ready(): super().on_train_start()")), "LC604", "on every path")


def test_check_reports_each_layer_for_which_the_mode_is_restored():
    text = program(script="model = Model()\nmodel.norm.eval()\npl.Trainer().fit(model)")
    rewrites(text, "def on_train_start(self): self.train()", release="1.2.5")
    assert [each.code for each in find([Source(Path("model.py"), text.encode())], find_release("1.2.5"))].count(
        "LC604"
    ) == 1
    undone = text.replace("eval()", "eval()\nmodel.norm.train()")
    rewrites(undone, without=["on_train_start"], release="1.2.5")


def test_a_configure_ddp_goes_if_it_only_builds_the_usual_wrapper():
    hook = (
        "def configure_ddp(self, model, ids):\n    return LightningDistributedDataParallel(model, device_ids=ids, {})"
    )
    rewrites(program(hook.format("find_unused_parameters=False")), without=["configure_ddp"])
    leaves_todo(program(hook.format("broadcast_buffers=False")), "LC204", "DDPStrategy")


def test_an_own_grad_norm_is_logged_only_if_the_trainer_tracked_norms():
    hook = 'def grad_norm(self, order):\n    return {"total": total(self, order)}'
    rewrites(program(hook, FIT.format("track_grad_norm=2")), "self.log_dict(self.gradient_norms(2))", release="1.2.10")
    rewrites(program(hook, FIT.format("")), without=["on_before_optimizer_step"], release="1.2.10")


def test_a_hook_that_unknown_objects_may_have_too_keeps_its_name():
    hook = "    def on_before_accelerator_backend_setup(self, trainer, pl_module):\n        work()\n"
    other = f"\n\nclass Own:\n{hook.replace('work()', 'pl_module.on_before_accelerator_backend_setup(1, 2)')}"
    wanted = "def setup(self, trainer, pl_module, stage): self.on_before_accelerator_backend_setup(trainer, pl_module)"
    rewrites(with_callback(hook) + other.replace("pl_module.on", "other.on"), wanted, release="1.4.9")


def test_a_seeded_split_that_each_request_for_a_loader_draws_anew_gets_a_todo():
    loader = "def val_dataloader(self):\n    return DataLoader(random_split(rows, [8, 4]{})[1])"
    leaves_todo(program(loader.format(""), "torch.manual_seed(0)"), "LC206", "picks other samples", "0.8.5")
    rewrites(program(loader.format(", generator=own"), "torch.manual_seed(0)"), release="0.8.5")
    rewrites(program(loader.format("")), release="0.8.5")


@pytest.mark.parametrize(
    ("hook", "call", "wanted"),
    [
        ("setup(self)", "setup()", "setup(self, stage=None)"),
        ("setup(self, step=None)", "setup()", "setup(self, stage=None)"),
        (
            "transfer_batch_to_device(self, batch, device)",
            "transfer_batch_to_device(1, 2)",
            "device, dataloader_idx=0)",
        ),
        ("on_train_batch_start(self, batch, index, loader)", "on_train_batch_start(1, 2, 0)", "batch_start(1, 2)"),
        ("on_train_batch_start(self, batch, index, loader)", "on_train_batch_start(*given)", None),
    ],
)
def test_the_projects_own_calls_of_a_hook_go_on_working(hook, call, wanted):
    text = program(f"def {hook}:\n    work()", f"model = Model()\nmodel.{call}")
    if wanted:
        rewrites(text, wanted, release="1.3.8")
    else:
        leaves_todo(text, "LC205", "also calls it", "1.3.8")
