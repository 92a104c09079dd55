"""Code that is right for Lightning 2 too, but meant something else in its release."""

import pytest

COUNTING = """
class Gan(pl.LightningModule):
    def training_step(self, batch, batch_idx):
        first, second = self.optimizers()
        return self.global_step{0}

class Plain(pl.LightningModule):
    def training_step(self, batch, batch_idx):
        return self.global_step
    def validation_step(self, batch, batch_idx):
        return self.trainer.global_step{0}

pl.Trainer(max_steps=9){0}
pl.Trainer(max_steps=-1)
"""


@pytest.mark.parametrize(("release", "mark"), [("1.5.10", "  # LC601!"), ("1.6.5", "")])
def test_the_counter_changed_in_1_6(marked, release, mark):
    marked(COUNTING.format(mark), release)


MEANS = """
class Model(pl.LightningModule):
    def training_step(self, batch, batch_idx):
        self.log("step", 1)
        self.log("epoch", 1, on_epoch=True){0}
    def validation_step(self, batch, batch_idx):
        self.log("loss", 1){0}
        self.log("synced", 1, sync_dist=True), self.log("object", self.accuracy)

pl.Trainer(accelerator="gpu", devices={1})
"""


@pytest.mark.parametrize(
    ("release", "devices", "mark"), [("1.4.9", 2, "  # LC602!"), ("1.4.9", 1, ""), ("1.3.8", 2, ""), ("1.7.7", 2, "")]
)
def test_means_covered_every_rank_from_1_4_to_1_6(marked, release, devices, mark):
    marked(MEANS.format(mark, devices), release)


def test_the_default_accelerator(marked):
    marked("pl.Trainer()  # LC603!\npl.Trainer(accelerator='auto'), pl.Trainer(**options)", "1.9.5", ignore=())


def test_parts_that_start_in_eval_mode(marked):
    marked(
        """
        class Model(pl.LightningModule):
            def __init__(self):
                self.words = AutoTokenizer.from_pretrained("a")
                self.net = AutoModel.from_pretrained("a")  # LC604!
            def training_step(self, batch, batch_idx): ...

        class Frozen(pl.LightningModule):
            def __init__(self):
                self.teacher.eval()
            def training_step(self, batch, batch_idx):
                self.teacher.eval()
        """,
        "1.9.5",
    )


@pytest.mark.parametrize(("release", "mark"), [("1.2.10", "  # LC605!"), ("1.3.8", "")])
def test_the_trainer_stepped_manual_schedulers_up_to_1_2(marked, release, mark):
    marked(
        f"""
        class Model(pl.LightningModule):
            def training_step(self, batch, batch_idx):
                self.manual_backward(batch)
            def configure_optimizers(self):
                return [self.sgd], [torch.optim.lr_scheduler.StepLR(self.sgd, 1)]{mark}
        """,
        release,
    )
