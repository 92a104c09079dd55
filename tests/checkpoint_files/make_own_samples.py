"""Writes samples/own-*.ckpt. Run it from an empty folder, with lightning-compat 0.1.0 first on PYTHONPATH."""

from argparse import Namespace
from pathlib import Path

import torch

import compat

SAMPLES = Path(__file__).with_name("samples")
SCORES, LABELS = torch.tensor([0, 1, 1, 2]), torch.tensor([0, 1, 2, 2])
IMAGE = torch.linspace(0, 1, 256).view(1, 1, 16, 16)


class Block(torch.nn.Linear):
    """A layer from before `is_causal`, whose encoder gets a class of ours."""

    def forward(self, src, src_mask=None, src_key_padding_mask=None):
        return super().forward(src)


def of_0_9(pl):
    """Scripts put a Trainer's arguments among the hyperparameters. The callback then leads to the whole Trainer."""
    parts = {
        "logger": pl.loggers.TensorBoardLogger("logs", version="a"),
        "saver": pl.callbacks.ModelCheckpoint("saved/x"),
    }
    pl.Trainer(logger=parts["logger"], checkpoint_callback=parts["saver"], default_root_dir=".")
    functions = {"metric": pl.metrics.Accuracy(), "score": pl.metrics.functional.accuracy}
    return {"hyper_parameters": Namespace(**parts, **functions, rates=pl.callbacks.LearningRateLogger())}


def of_1_2(pl):
    metrics = {"accuracy": pl.metrics.Accuracy(), "iou": pl.metrics.IoU(3), "ssim": pl.metrics.SSIM()}
    metrics["accuracy"].update(SCORES, LABELS)
    metrics["iou"].update(SCORES, LABELS)
    metrics["ssim"].update(IMAGE, IMAGE.square())
    values = {name: float(metric.clone().compute()) for name, metric in metrics.items()}
    encoder = torch.nn.TransformerEncoder(Block(2, 2), 1)
    encoder.layers[0] = torch.nn.Identity()  # so that the file names nothing of this script
    return {"metrics": metrics, "values": values, "encoder": encoder, "callbacks": {pl.callbacks.LambdaCallback: {}}}


if __name__ == "__main__":
    for release, content in ("0.9.0", of_0_9), ("1.2.10", of_1_2):
        with compat.installed(release):
            import pytorch_lightning

            torch.save(content(pytorch_lightning), SAMPLES / f"own-{release}.ckpt")
