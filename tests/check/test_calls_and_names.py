"""LC3xx, LC4xx and LC5xx. Each line that has no mark is a near miss."""

import pytest


def test_trainer_arguments(marked):
    marked("""
        options = {"max_epochs": 1, "gpus": 1}  # LC301
        options["use_amp"] = True  # LC301
        unused = {"gpus": 1}
        pl.Trainer(
            max_epochs=3,
            early_stop_callback=None,  # LC301
            accelerator="ddp",  # LC301
            accumulate_grad_batches={1: 2},  # LC301
            profiler=True,  # LC301
            **options,
        )
        pl.Trainer(logger)  # LC301
        pl.Trainer(accelerator="gpu", accumulate_grad_batches=2, profiler="simple", precision=16, **unknown)
        pl.Trainer.from_argparse_args(args, gpus=1)  # LC302 LC301

        parser.add_argument("--row-log-interval")
        parser.add_argument("--max_epochs")
        pl.Trainer(**vars(args))  # LC301
    """)


def test_a_subclass_keeps_its_own_arguments_and_passes_on_the_rest(marked):
    marked("""
        class Mine(pl.Trainer):
            def __init__(self, gpus, **kwargs):
                super().__init__(weights_summary=None, **kwargs)  # LC301

            def run_training_epoch(self): ...  # LC305!
            def fit(self, model): ...

        Mine(2, use_amp=True)  # LC301
        Mine(gpus=2)
    """)


def test_trainer_attributes(marked):
    findings = marked("""
        class Model(pl.LightningModule):
            def forward(self, batch):
                print(self.trainer.proc_rank, self.trainer.global_rank, batch.use_dp)  # LC305
                self.trainer.process_output({})  # LC303

        class Watcher(pl.Callback):
            def on_train_end(self, runner, model):
                print(runner.lr_schedulers, model.use_ddp)  # LC305 LC208

        def build():
            return pl.Trainer()

        mine = build()
        mine.max_epochs = 3  # LC305
        mine.resume_from_checkpoint = "last.ckpt"  # LC305!
        mine.notes = mine.max_epochs
        mine.checkpoint_callback.kth_best_model  # LC307
        pl.Trainer.add_argparse_args(parser)  # LC302
    """)
    assert {each.subject: each.remedy for each in findings}["proc_rank"] == "`trainer.global_rank`"


def test_callbacks_and_their_changed_defaults(marked):
    marked("""
        from pytorch_lightning.callbacks import *  # LC402

        ModelCheckpoint(filepath="out", monitor="val_loss", period=2)  # LC304 LC304
        ModelCheckpoint("out/{epoch}", "val_loss")  # LC304!
        ModelCheckpoint(save_last=True)  # LC304!
        ModelCheckpoint(monitor="val_acc")  # LC304!
        ModelCheckpoint(monitor="val_acc", mode="max")
        ModelCheckpoint(save_top_k=-1)
        ModelCheckpoint(**settings)
        EarlyStopping(patience=3)  # LC307
        EarlyStopping("val_loss", mode="auto")  # LC307
        EarlyStopping("val_acc")  # LC307!
        EarlyStopping("val_loss", 0.1, 3)
        ProgressBar(refresh_rate=5)  # LC307
        ProgressBar()  # LC307!
    """)


def test_the_release_decides_which_defaults_have_changed(marked):
    marked("pl.callbacks.ModelCheckpoint()", release="1.0.8")
    marked("pl.callbacks.EarlyStopping('val_loss')  # LC307!", release="0.6.0")


def test_loggers_fit_and_loading(marked):
    marked("""
        class Model(pl.LightningModule):
            def training_step(self, batch, batch_idx):
                self.log("loss", 1, sync_dist_op="sum")  # LC308
                self.logger.agg_and_log_metrics({})  # LC306
                self.manual_backward(loss, optimizer)  # LC308

        pl.loggers.MLFlowLogger("name", "file:runs")  # LC306!
        pl.loggers.MLFlowLogger("name", tracking_uri="file:runs")
        trainer = pl.Trainer()
        trainer.fit(model, train_dataloader=one, val_dataloaders=other)  # LC308
        trainer.test(test_dataloaders=other)  # LC308
        regression.fit(train_dataloader=one)
        Model.load_from_checkpoint("a.ckpt", tags_csv="tags.csv")  # LC308
        Model().cuda().load_from_checkpoint("a.ckpt")  # LC308
        Model.load_from_metrics("a.ckpt", "tags.csv")  # LC308
        Model.load_from_checkpoint("a.ckpt", strict=False)
    """)


def test_names_that_moved_or_went(marked):
    findings = marked("""
        from pytorch_lightning.core.lightning import LightningModule  # LC401 LC402
        from pytorch_lightning.callbacks import LearningRateLogger, ModelCheckpoint  # LC401 LC402
        from pytorch_lightning.logging import TestTubeLogger  # LC404 LC402
        from pytorch_lightning import metrics  # LC403 LC402
        import test_tube  # LC404

        pl.logging.TensorBoardLogger("logs")  # LC401
        pl.loggers.TensorBoardLogger("logs")
        pl.metrics.functional.accuracy  # LC403
        pl.utilities.rank_zero.rank_zero_only, pl.strategies.DDPStrategy, pl.__version__
        metrics.Accuracy(), LearningRateLogger()
    """)
    assert [each.remedy for each in findings if each.code == "LC401"] == [
        "`lightning.pytorch.LightningModule`",
        "`callbacks.LearningRateMonitor`",
        "`lightning.pytorch.loggers.TensorBoardLogger`",
    ]


def test_an_import_with_a_fallback_that_works_is_left(marked):
    marked("""
        try:
            from collections import Mapping
        except ImportError:
            from collections.abc import Mapping
        try:
            from collections.abc import Sequence
        except ImportError:
            from collections import Sequence
        try:
            from torch._six import inf  # LC502
        except ImportError:
            inf = None
    """)


def test_other_libraries(marked):
    findings = marked("""
        import collections, yaml
        from numpy import Inf, inf  # LC501
        from PIL import Image
        from torch.optim import lr_scheduler

        np.zeros(3, dtype=np.int), np.int64, np.bool, np.random.random  # LC501
        collections.Mapping, collections.abc.Mapping, collections.OrderedDict  # LC502
        Image.ANTIALIAS, Image.LANCZOS  # LC502
        yaml.load(file), yaml.load(file, Loader=yaml.SafeLoader), yaml.safe_load(file)  # LC502
        torch.load(file), torch.load(file, weights_only=True), torch.load(file, **options)  # LC502
        torch.fft(x, 2), torch.fft.fft(x), torch.linspace(0, 1, 5)  # LC502
        torch.linspace(0, 1), torch.stft(x, 16), torch.stft(x, 16, return_complex=True)  # LC502 LC502
        torch.optim.Adam(weights, betas=(0, 0.9)), torch.optim.Adam(weights, betas=(0.0, 0.9))  # LC502
        lr_scheduler.StepLR(optimizer, 1, verbose=True)  # LC502
        lr_scheduler.ReduceLROnPlateau(optimizer, "min", 0.5, 1, True)  # LC502!
        iter(loader).next(), cursor.next()  # LC502

        def shadowing(np):
            return np.int
    """)
    assert all("NPY201" in each.remedy for each in findings if each.code == "LC501")


def test_a_scheduler_behind_a_warm_up_wrapper(marked):
    findings = marked("""
        from torch.optim import lr_scheduler
        from warmup_scheduler import GradualWarmupScheduler

        class Warm(lr_scheduler.LRScheduler):
            def get_lr(self):
                return self.then.get_lr() if self.last_epoch > 3 else ramp(self)

        class Clamped(lr_scheduler.StepLR):
            def get_lr(self):
                return clamp(super().get_lr())

        class Settled(lr_scheduler.CosineAnnealingLR):
            def get_lr(self):
                return super().get_lr() if self.last_epoch else [each["lr"] for each in self.optimizer.param_groups]

        def packaged(optimizer):
            return GradualWarmupScheduler(optimizer, 1, 5, lr_scheduler.CosineAnnealingLR(optimizer, 9))  # LC502!

        def own(optimizer):
            then = lr_scheduler.ExponentialLR(optimizer, 0.9)  # LC502!
            return Warm(optimizer, then)

        def unchanged(optimizer):
            return Warm(optimizer, lr_scheduler.StepLR(optimizer, 2)), Warm(optimizer, Settled(optimizer, 9))

        def unwrapped(optimizer):
            return Clamped(optimizer, 2), lr_scheduler.CosineAnnealingLR(optimizer, 9)
    """)
    assert all("last_epoch" in each.remedy for each in findings)


def test_yaml(marked):
    marked({
        "train.py": "import lightning",
        "config.yaml": """
            data: {gpus: 1}
            trainer_params:
              max_epochs: 3
              gpus: [0]  # LC301
              accelerator: dp  # LC301
              extra: {use_amp: true}
            runs:
              - _target_: pytorch_lightning.callbacks.ModelCheckpoint  # LC402
                period: 2  # LC304
              - target: pytorch_lightning.loggers.TestTubeLogger  # LC404
              - class_path: pytorch_lightning.Trainer  # LC402
                init_args:
                  weights_summary: null  # LC301
            other_trainer:
              _target_: transformers.Trainer
              gpus: 1
        """,
        "conf/trainer/default.yml": "gpus: 1  # LC301\nuse_amp: true  # compat: ignore[LC301]",
    })  # fmt: skip


def test_a_class_that_text_names_counts_as_an_import(marked):
    marked("""
        make({"target": "pytorch_lightning.callbacks.ModelCheckpoint"})  # LC402
        make({"target": "pytorch_lightning.loggers.TestTubeLogger"})  # LC404
        patch("pytorch_lightning.Trainer.fit")  # LC402
        print("pytorch_lightning", "pytorch_lightning.txt", "pytorch_lightning.callbacks", "pytorch_lightning.Trainer?")
    """)


def test_a_configuration_is_still_checked_after_the_switch(marked):
    marked({
        "train.py": "import lightning.pytorch",
        "forgotten.yaml": "_target_: pytorch_lightning.callbacks.EarlyStopping  # LC402",
        "switched.yaml": "_target_: lightning.pytorch.callbacks.ModelCheckpoint\nperiod: 2  # LC304",
    })  # fmt: skip


def test_yaml_beside_code_without_lightning_is_left(marked):
    marked({"train.py": "import torch", "config.yaml": "trainer:\n  gpus: 1"})


def test_arguments_attributes_and_imports_that_came_after_1_0(marked):
    findings = marked(
        """
        from pytorch_lightning.plugins import DDPPlugin  # LC401 LC402
        from pytorch_lightning.utilities.cli import LightningCLI  # LC401 LC402
        from pytorch_lightning.strategies import DDPStrategy  # LC402
        from pytorch_lightning.utilities.rank_zero import rank_zero_only  # LC402

        pl.seed_everything()  # LC308!
        pl.seed_everything(1, workers=True)
        pl.Trainer(strategy="dp")  # LC301
        pl.Trainer(strategy=None)  # LC301
        pl.Trainer(plugins=[DDPPlugin()])  # LC301
        pl.callbacks.ModelCheckpoint("out", "{epoch}", "val_acc")
        pl.callbacks.EarlyStopping("val_acc")
        pl.callbacks.ModelCheckpoint(every_n_val_epochs=1)  # LC304
        pl.callbacks.StochasticWeightAveraging()  # LC307
        trainer = pl.Trainer(accelerator="gpu", devices=2, strategy="ddp", precision=16, enable_progress_bar=False)
        trainer.validate(val_dataloaders=None)  # LC308
        trainer.precision == 16  # LC305!
        trainer.precision in (16, "16-mixed")
        trainer.val_dataloaders[0]  # LC305
        trainer.train_dataloader.loaders  # LC305
        trainer.training_type_plugin  # LC305
        trainer.logger.experiment[0]  # LC306
        trainer.logger.experiment["name"], trainer.loggers[0], trainer.estimated_stepping_batches
        """,
        "1.5.10",
    )
    assert "`lightning.pytorch.cli.LightningCLI`" in [each.remedy for each in findings]


@pytest.mark.parametrize(("release", "mark"), [("1.0.8", "  # LC304!"), ("1.3.8", "  # LC304!"), ("1.4.9", "")])
def test_a_checkpoint_fell_back_to_val_loss(marked, release, mark):
    marked(f"name = 'val_loss'\npl.callbacks.ModelCheckpoint(dirpath='out'){mark}", release)


def test_torchmetrics(marked):
    marked(
        """
        import torchmetrics
        from torchmetrics import F1  # LC503
        from torchmetrics.functional import accuracy

        torchmetrics.Accuracy()  # LC503
        torchmetrics.Precision(3)  # LC503
        accuracy(a, b)  # LC503
        torchmetrics.MeanSquaredError(compute_on_step=False)  # LC503
        torchmetrics.Accuracy("binary"), torchmetrics.Accuracy(**options), accuracy(a, b, task=kind)
        torchmetrics.classification.BinaryAccuracy(), torchmetrics.Accuracy(config.task)
        """,
        "1.5.10",
    )


def test_schedulers(marked):
    marked(
        """
        from torch.optim.lr_scheduler import ReduceLROnPlateau, _LRScheduler

        isinstance(scheduler, _LRScheduler)  # LC502!
        ReduceLROnPlateau(optimizer, "min", 0.5, 1, threshold)
        class Own(_LRScheduler): ...
        """,
        "1.5.10",
    )


def test_a_configuration_that_names_an_old_metric_or_a_verbose_scheduler(marked):
    text = """
    scheduler:
      _target_: torch.optim.lr_scheduler.ReduceLROnPlateau
      verbose: true  # LC502
    stopping:
      verbose: true
    metric:
      _target_: torchmetrics.Accuracy  # LC503
    """
    marked({"model.yaml": text})
