"""What the device monitors of 1.x log. The oracles have no GPU and no psutil, so the names are from their source."""

import pytest
from callbacks.stage import Stage


@pytest.mark.parametrize(("release", "stages"), [("1.8.6", {"train"}), ("1.9.5", {"train", "validation"})])
def test_device_stats_cover_validation_from_1_9(use_release, monkeypatch, release, stages):
    stage, rows = Stage(use_release(release), release), []
    monkeypatch.setattr("compat.legacy.callbacks.device_stats.get_cpu_stats", lambda: {"cpu_percent": 3.0})
    monitor = stage.callbacks.DeviceStatsMonitor()
    stage.trainer(1, logger=stage.notebook(rows), callbacks=[monitor], log_every_n_steps=1).fit(stage.module())
    assert {name.split("_")[1] for _, row in rows for name in row if name.endswith("cpu_percent")} == stages


@pytest.mark.parametrize(("release", "label"), [("1.3.8", "gpu_id"), ("1.4.9", "device_id")])
def test_gpu_readings_are_named_by_device_from_1_4(use_release, monkeypatch, release, label):
    monkeypatch.setattr("compat.legacy.callbacks.gpu_stats.nvidia_smi", lambda: "nvidia-smi")
    monkeypatch.setattr("compat.legacy.callbacks.gpu_stats.query_gpus", lambda *_: [[30.0]])
    stage, rows = Stage(use_release(release), release), []
    monitor = stage.callbacks.GPUStatsMonitor(memory_utilization=False)
    trainer = stage.trainer(1, logger=stage.notebook(rows), callbacks=[monitor], log_every_n_steps=1)
    trainer.on_gpu, trainer.data_parallel_device_ids = True, [0]
    trainer.fit(stage.module(None, batches=1))
    assert rows[0] == [0, {f"{label}: 0/utilization.gpu (%)": 30.0}]
