"""Lightning: fit with callbacks, metrics and a TensorBoard log, then resume, test and predict."""

import json
import sys

import lightning
import torch
from lightning.pytorch.callbacks import EarlyStopping, LearningRateMonitor, ModelCheckpoint
from lightning.pytorch.loggers import TensorBoardLogger
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch import nn
from torch.utils.data import DataLoader, TensorDataset, random_split
from torchmetrics.classification import MulticlassAccuracy


class Classifier(lightning.LightningModule):
    def __init__(self, width=16, lr=0.02):
        super().__init__()
        self.save_hyperparameters()
        self.net = nn.Sequential(nn.Linear(6, width), nn.GELU(), nn.Linear(width, 3))
        self.accuracy = MulticlassAccuracy(3)
        self.example_input_array = torch.zeros(2, 6)

    def forward(self, x):
        return self.net(x)

    def training_step(self, batch):
        loss = nn.functional.cross_entropy(self(batch[0]), batch[1])
        self.log("loss", loss)
        return loss

    def validation_step(self, batch):
        logits = self(batch[0])
        self.accuracy(logits, batch[1])
        loss = nn.functional.cross_entropy(logits, batch[1])
        self.log_dict({"val_loss": loss, "accuracy": self.accuracy})

    test_step = validation_step

    def predict_step(self, batch):
        return self(batch[0]).softmax(-1)

    def configure_optimizers(self):
        optimizer = torch.optim.AdamW(self.parameters(), self.hparams.lr)
        return [optimizer], [torch.optim.lr_scheduler.StepLR(optimizer, 1, 0.8)]


def trainer(epochs):
    return lightning.Trainer(
        max_epochs=epochs,
        logger=TensorBoardLogger("logs", version=0),
        callbacks=[
            ModelCheckpoint(monitor="val_loss", save_last=True),
            EarlyStopping("val_loss"),
            LearningRateMonitor(),
        ],
        accumulate_grad_batches=2,
        gradient_clip_val=1.0,
        log_every_n_steps=1,
    )


# Lightning probes mpi4py, which the tests install, and fails if that finds no libmpi.so.
sys.modules["mpi4py.MPI"] = None
lightning.seed_everything(0)
points = torch.randn(160, 6)
train, held_out = random_split(TensorDataset(points, points[:, :3].argmax(1)), [128, 32])
loaders = DataLoader(train, 16, shuffle=True), DataLoader(held_out, 16)
first, second = trainer(2), trainer(3)
first.fit(Classifier(), *loaders)
second.fit(Classifier(), *loaders, ckpt_path=first.checkpoint_callback.last_model_path)
best = Classifier.load_from_checkpoint(second.checkpoint_callback.best_model_path)
[results] = second.test(best, loaders[1])
results["predictions"] = second.predict(best, loaders[1])[0][:4].flatten().tolist()
log = EventAccumulator(second.logger.log_dir).Reload()
results["losses"] = [event.value for event in log.Scalars("loss")]
print()
print(json.dumps(results))
