# releases: 1.2.10 1.3.8 1.4.9 1.5.10 1.6.5 1.7.7 1.8.6 1.9.5
"""BackboneFinetuning, a BaseFinetuning of the user's own, and ModelPruning."""

import probe
import pytorch_lightning as pl
import torch
from torch.nn import functional as F
from pytorch_lightning.callbacks import BackboneFinetuning, BaseFinetuning, ModelCheckpoint, ModelPruning
from torch import nn


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.backbone = probe.init(nn.Sequential(nn.Linear(4, 3), nn.BatchNorm1d(3), nn.Linear(3, 3)))
        self.head = probe.init(nn.Linear(3, 1), seed=7)

    def training_step(self, batch, batch_idx):
        return F.mse_loss(self.head(self.backbone(batch[0])), batch[1])

    def configure_optimizers(self):
        return torch.optim.SGD([each for each in self.parameters() if each.requires_grad], lr=0.1, momentum=0.5)


class Thawing(BaseFinetuning):
    def freeze_before_training(self, pl_module):
        self.freeze(pl_module.backbone, train_bn=False)

    def finetune_function(self, pl_module, epoch, optimizer, opt_idx):
        if epoch == 1:
            self.unfreeze_and_add_param_group(pl_module.backbone[2], optimizer, initial_denom_lr=4)


def fit(name, callback, **options):
    model, saver = Model(), ModelCheckpoint(name, "{epoch}", save_top_k=-1)
    trainer = pl.Trainer(max_epochs=4, logger=False, callbacks=[callback, saver], **options)
    trainer.fit(model, probe.loader())
    probe.note(name, [[group["lr"], len(group["params"])] for group in trainer.optimizers[0].param_groups])
    probe.weights(model, name)


fit("backbone", BackboneFinetuning(1, backbone_initial_ratio_lr=0.375))
fit("own", Thawing())
if probe.at_least("1.3"):
    fit("own, resumed", Thawing(), resume_from_checkpoint="own/epoch=1.ckpt")
if probe.at_least("1.4"):
    fit("resumed", BackboneFinetuning(1, backbone_initial_ratio_lr=0.375), resume_from_checkpoint="backbone/epoch=1.ckpt")
    fit("pruned", ModelPruning("l1_unstructured", amount=lambda epoch: 0.25 * (epoch % 2), parameter_names=["weight"]))
    probe.note("pruned", torch.load("pruned/epoch=2.ckpt")["state_dict"])
