"""What steps and epoch ends return."""

import pytest
from migrate.rewriting import (
    EPOCH_MEAN,
    FIT,
    HEAD,
    VALIDATES,
    leaves_todo,
    migrate,
    program,
    rewrites,
)
from migrate.training_alike import TRAINS, fit, module, trains_alike

STEP = "def training_step(self, batch, batch_idx):\n    loss, acc = self.run(batch)\n    "
VALIDATION = 'def validation_step(self, batch, batch_idx):\n    return {"l": self.loss(batch)}\n\n'
EPOCH_END = VALIDATION + "def validation_epoch_end(self, outputs):\n    mean = average(outputs).mean()\n    "


@pytest.mark.parametrize(
    ("returned", "wanted"),
    [
        ('return {"loss": loss, "log": {"a": acc}}', 'self.log("a", acc) return {"loss": loss}'),
        (
            'return dict(loss=loss, log={"a": acc, "b": 1}, n=3)',
            'self.log_dict({"a": acc, "b": 1}) return {"loss": loss, "n": 3}',
        ),
        ('return {"loss": loss, "progress_bar": {"a": acc}}', 'self.log("a", acc, prog_bar=True, logger=False)'),
        ('return {"loss": loss, "log": acc, "progress_bar": acc}', "self.log_dict(acc, prog_bar=True) return"),
        (
            'return {"loss": loss, "log": self.logs(), "progress_bar": {"a": acc}}',
            "self.log_dict({name: value for name, value in shown.items() if name not in logs}, prog_bar=True",
        ),
        (
            'logs = {}\n    if acc:\n        logs["b"] = 1\n    '
            'return {"loss": loss, "log": logs, "progress_bar": {"a": acc}}',
            'self.log_dict(logs) self.log("a", acc, prog_bar=True, logger=False)',
        ),
        ('return {"loss": loss, "log": {"a": acc,\n        "b": 1}}', 'self.log("a", acc) self.log("b", 1) return'),
        ('return {"loss": noisy(loss), "log": {"a": noisy(acc)}}', 'loss_2 = noisy(loss) self.log("a", noisy(acc))'),
        (
            'out = {"loss": loss}\n    out["log"] = {"a": acc}\n    return out',
            'self.log_dict(out["log"]) return {"loss": out["loss"]}',
        ),
        (
            'if acc: return {"loss": loss, "log": {"a": acc}}\n    return loss',
            'if acc: self.log("a", acc) return {"loss": loss}',
        ),
    ],
)
def test_a_training_dict_is_logged(returned, wanted):
    rewrites(program(STEP + returned), wanted)


def test_from_0_10_the_loss_is_returned_bare():
    rewrites(program(STEP + 'return {"loss": loss, "log": {"a": acc}}'), "acc) return loss", release="0.10.0")


def test_a_key_of_a_training_dict_is_logged_only_if_something_watches_it():
    step = STEP + 'return {"loss": loss, "acc": acc}'
    rewrites(program(step), without=["self.log"])
    rewrites(program(step, 'pl.callbacks.ModelCheckpoint(monitor="acc")'), 'self.log("acc", acc, logger=False)')


@pytest.mark.parametrize(
    "returned",
    [
        'return {"loss": loss, "log": {"a": {"b": acc}}}',
        'output = {"loss": loss}\n    if acc:\n        output["log"] = acc\n    return output',
        'output = {"loss": loss}\n    output.setdefault("log", {"acc": acc})\n    return output',
    ],
)
def test_a_dict_that_cannot_be_spelled_out_is_logged_at_run_time(returned):
    rewrites(program(STEP + returned), "log_step_output(self, output) return output")


def test_a_dict_without_a_loss_stays():
    leaves_todo(program(STEP + 'return {"cost": loss, "log": acc}'), "LC101", "no `loss`")


def test_code_that_is_not_lightnings_stays():
    text = 'class Mine:\n    def training_step(self, batch):\n        self.hparams = 1\n        return {"log": {}}\n'
    assert migrate(HEAD + text)[1].endswith(text)


@pytest.mark.parametrize(
    ("returned", "wanted", "without"),
    [
        ('return {"val_loss": mean, "log": {"val_loss": mean}}', 'self.log("val_loss", mean) def', ["logger=False"]),
        ('return {"avg": mean, "all": torch.cat(outputs)}', 'self.log("avg", mean, logger=False)', ['log("all"']),
        ('return {"val_loss": mean, "log": self.logs}', 'if "val_loss" not in self.logs: self.log("val_loss"', []),
        ("return {key: value.mean() for key, value in mean}", "self.log_dict(output, logger=False)", []),
    ],
)
def test_what_an_epoch_end_returned_is_logged(returned, wanted, without):
    taken_over = "def on_validation_epoch_end(self): outputs, self.validation_outputs = self.validation_outputs, []"
    rewrites(program(EPOCH_END + returned), wanted, taken_over, without=without)


def test_an_epoch_end_that_returns_something_unknown_is_logged_at_run_time():
    text = program(EPOCH_END + "return report(mean)")
    rewrites(text, "log_epoch_output(self, report(mean))")
    leaves_todo(
        text.replace("validation_epoch_end", "validation_end"), "LC101", "cannot tell what this one holds", "0.4.9"
    )


def test_an_epoch_end_that_the_release_never_called_is_not_woken():
    text = program(VALIDATION + "def validation_end(self, outputs):\n    print(outputs)")
    rewrites(text, "def _unused_validation_end(", without=["on_validation"], release="1.0.8")
    marked = text.rstrip() + "\n# compat: written for Lightning 1.0.8\n"
    assert "never called" in migrate(marked, "1.0.8", is_guess=True)[0].left[0].message


def test_several_loaders_keep_their_outputs_apart():
    methods = EPOCH_END.replace("batch_idx)", "batch_idx, dataloader_idx)") + "print(mean)"
    rewrites(program(methods), "self.validation_outputs.setdefault(dataloader_idx, []).append(outputs)")


def test_an_epoch_end_joins_a_hook_that_is_there():
    methods = EPOCH_END + "print(mean)\n\ndef on_validation_epoch_end(self):\n    self.reset()"
    rewrites(program(methods), "def on_validation_epoch_end(self): self._finish_validation_epoch() self.reset()")


@pytest.mark.parametrize(
    ("release", "read", "wanted"),
    [("0.7.6", 'x["a"]', '{"loss": loss, **logs}'), ("0.9.0", 'x["log"]["a"]', 'x["logged"]["a"]')],
)
def test_training_epoch_end_still_finds_what_was_logged(release, read, wanted):
    hook = f"\n\ndef training_epoch_end(self, outputs):\n    print([{read} for x in outputs])"
    text = program(STEP + 'return {"loss": loss, "log": {"a": acc}}' + hook)
    rewrites(text, wanted, "self.training_outputs.append(recursive_detach(output))", release=release)


def test_a_step_end_is_called_by_its_step_unless_it_picks_a_gpus_part():
    hook = 'def training_step_end(self, parts):\n    return {"loss": parts["loss"].sqrt()}'
    rewrites(program(hook), 'return self.finish_training_step({"loss": self.loss(batch)})')
    script = 'pl.Trainer(gpus=2, distributed_backend="dp")'
    leaves_todo(program(hook.replace(".sqrt()", "[1]"), script), "LC202", "whole batch")


RESULT = "def validation_step(self, batch, batch_idx):\n    result = pl.EvalResult()\n    {}\n    return result"


@pytest.mark.parametrize(
    ("release", "line", "wanted"),
    [
        ("0.9.0", 'result.log("a", self.loss(batch))', 'self.log("a", self.loss(batch), batch_size=len(batch))'),
        ("0.9.0", 'result.log("a", batch[0], True)', 'self.log("a", batch[0], prog_bar=True, batch_size=1)'),
        ("0.10.0", 'result.log("a", batch[0], sync_dist=True)', 'self.log("a", batch[0], sync_dist=True) def'),
        ("0.9.0", 'result.log("a", batch[0], reduce_fx=torch.max)', 'self.log("a", batch[0], reduce_fx="max")'),
    ],
)
def test_a_result_keeps_its_weights(release, line, wanted):
    rewrites(program(RESULT.format(line)), wanted, without=["result"], release=release)


@pytest.mark.parametrize(
    ("line", "about"),
    [('result.write("a", batch)', "counterpart"), ('result.log("a", 1, reduce_fx=torch.std)', "reduces only")],
)
def test_a_result_with_no_counterpart_stays(line, about):
    assert "pl.EvalResult()" in leaves_todo(program(RESULT.format(line)), "LC105", about)


def test_truncated_back_propagation_points_to_the_guide():
    leaves_todo(program(script="pl.Trainer(truncated_bptt_steps=2)"), "LC106", "explain LC106")


def test_a_step_that_a_test_shares_keeps_its_dict():
    methods = EPOCH_END.replace('{"l":', '{"log": {}, "val_loss":') + 'return {"val_loss": mean}\n\n'
    methods += "def test_step(self, batch, batch_idx):\n    return self.validation_step(batch, batch_idx)\n\n"
    methods += "def test_epoch_end(self, outputs):\n    return self.validation_epoch_end(outputs)"
    rewrites(
        program(methods),
        "self.validation_outputs.append(self.evaluation_step(batch, batch_idx))",
        "self.summarize_validation(outputs)",
    )


def test_a_returned_log_that_the_release_ignored_is_not_logged():
    step = (
        'def training_step(self, batch, batch_idx):\n    loss = f(batch)\n    return {"loss": loss, "log": {"a": loss}}'
    )
    rewrites(program(step), 'self.log("a", loss)', release="1.2.10")
    rewrites(program(step), without=["self.log"], release="1.3.8")


def test_a_val_loss_that_no_checkpoint_saw_is_kept_from_them():
    end = 'def validation_epoch_end(self, outputs):\n    return {"log": {"val_loss": mean(outputs)}}'
    steps = f"def validation_step(self, batch, batch_idx):\n    return f(batch)\n\n{end}"
    text = program(steps, "trainer = pl.Trainer()\ntrainer.fit(Model())\ntrainer.test()")
    rewrites(text, "tell_callbacks=False)", without=['monitor="val_loss"'], release="1.2.10")
    rewrites(text, 'monitor="val_loss"', release="1.1.8")


def test_outputs_keep_the_loss_that_accumulation_divided():
    text = program(EPOCH_MEAN, FIT.format("accumulate_grad_batches=2"))
    rewrites(text, "def on_train_batch_end(self, outputs, batch, batch_idx): if outputs:", release="1.5.10")
    rewrites(text, without=["on_train_batch_end"], release="1.4.9")


def test_a_step_end_keeps_its_default_and_the_steps_output():
    text = program('def training_step_end(self, output):\n    self.log("a", output["loss"])')
    rewrites(text, "on_step=False, on_epoch=True", release="1.3.8")
    rewrites(text, "self.finish_training_step(output) return output", without=["on_epoch"], release="1.4.9")


def test_an_epoch_end_that_needs_a_results_own_methods_stays():
    end = "\n\ndef validation_epoch_end(self, outputs):\n    print(outputs.get_batch_sizes())"
    leaves_todo(program(RESULT.format('result.log("a", batch)') + end), "LC105", "no `get_batch_sizes`")


def test_an_epoch_end_keeps_the_defaults_of_its_other_parameters():
    methods = """
    def validation_step(self, batch, batch_idx):
        return {"loss": self.loss(batch)}

    def test_step(self, batch, batch_idx):
        return {"loss": self.loss(batch)}

    def validation_epoch_end(self, outputs, prefix="val", *, scale=2, **others):
        note(prefix, scale * mean(outputs, "loss"), others)
        return {"log": {f"{prefix}_loss": mean(outputs, "loss")}}

    def test_epoch_end(self, outputs):
        return self.validation_epoch_end(outputs, prefix="test")
    """
    trains_alike("0.9.0", module(TRAINS, methods), fit(tests=True))


def test_a_rewrite_that_loses_a_name_holds_up_the_switch(monkeypatch):
    monkeypatch.setattr("compat.tools.constructs.epoch_end._defaults_as_variables", lambda job, hook: [])
    hook = "def validation_epoch_end(self, outputs, prefix='val'):\n    print(prefix)"
    leaves_todo(program(VALIDATES + hook), "LC402", "`prefix` would have no value", release="1.5.10")
