import sys
from types import SimpleNamespace

import pytest

from compat.errors import MisconfigurationException
from compat.legacy.callbacks.gpu_stats import GPUStatsMonitor, GpuUsageLogger
from compat.legacy.utilities.memory import get_memory_profile

pytestmark = pytest.mark.slow

# Three GPUs, without fans. GPU n reports 10 * (n + 1) for everything else.
NVIDIA_SMI = """
import sys
options = dict(word[2:].split("=") for word in sys.argv[1:])
for gpu in options.get("id", "0,1,2").split(","):
    fields = options["query-gpu"].split(",")
    print(", ".join("[N/A]" if field == "fan.speed" else str(10 * int(gpu) + 10) for field in fields))
"""


@pytest.fixture(autouse=True)
def nvidia_smi(tmp_path, monkeypatch):
    program = tmp_path / "nvidia-smi"
    program.write_text(f"#!{sys.executable} -S{NVIDIA_SMI}")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    return program


def logged(callback, batches=1, **attributes):
    rows = []
    logger = SimpleNamespace(log_metrics=lambda row, step: rows.append((step, row)))
    trainer = SimpleNamespace(logger=logger, on_gpu=True, data_parallel_device_ids=[2], row_log_interval=2)
    vars(trainer).update(should_stop=False, fast_dev_run=False, **attributes)
    callback.on_train_start(trainer, None)
    callback.on_train_epoch_start(trainer, None)
    for step in range(batches):
        trainer._counters = SimpleNamespace(accumulated_steps=step)
        callback.on_train_batch_start(trainer, None, None, step, 0)
        callback.on_train_batch_end(trainer, None, None, step, 0)
    return rows


@pytest.mark.parametrize(
    ("release", "mode", "profile"),
    [
        ("0.6.0", "min_max", {"gpu_0": 10, "gpu_2": 30}),
        ("0.9.0", "min_max", {"min_gpu_mem": 10, "max_gpu_mem": 30}),
        ("0.9.0", "all", {"gpu_0": 10, "gpu_1": 20, "gpu_2": 30}),
        ("1.0.8", "all", {f"gpu_id: {n}/memory.used (MB)": 10 * n + 10 for n in range(3)}),
    ],
)
def test_memory_profiles(use_release, release, mode, profile):
    use_release(release)
    assert get_memory_profile(mode) == profile


def test_the_monitor_reads_the_runs_gpus_around_each_batch(use_release):
    use_release("0.10.0")
    load = {"gpu_id: 2/utilization.gpu (%)": 30}
    rows = logged(GPUStatsMonitor(memory_utilization=False, fan_speed=True))
    assert rows == [(0, load), (0, load | {"gpu_id: 2/fan.speed (%)": 0})]


def test_the_last_releases_follow_the_logging_interval(use_release):
    use_release("1.0.8")
    rows = logged(GPUStatsMonitor(False, False, intra_step_time=True, inter_step_time=True), batches=3)
    assert [(step, *row) for step, row in rows] == [(1, f"batch_time/{span}_step (ms)") for span in ("inter", "intra")]


def test_the_first_logger_has_its_own_names_and_reads_every_gpu(use_release):
    use_release("0.9.0")
    rows = logged(GpuUsageLogger(memory_utilisation=False, gpu_utilisation=False, temperature=True), on_gpu=False)
    fields = ("temperature.gpu", "temperature.memory")
    assert rows == [(0, {f"GPU_{field}/gpu_id_{n} (degrees C)": 10 * n + 10 for field in fields for n in range(3)})]


@pytest.mark.parametrize(("lack", "advice"), [({"logger": None}, "a logger"), ({"on_gpu": False}, "Set `gpus`")])
def test_the_monitor_needs_a_logger_and_a_gpu(lack, advice):
    with pytest.raises(MisconfigurationException, match=advice):
        logged(GPUStatsMonitor(), **lack)


def test_a_run_that_is_kept_on_the_cpu_logs_only_its_times(use_release, nvidia_smi):
    use_release("0.10.0", accelerator="cpu")
    nvidia_smi.unlink()
    with pytest.warns(UserWarning, match="no readings of GPUs"):
        rows = logged(GPUStatsMonitor(intra_step_time=True), on_gpu=False)
    assert [(step, *row) for step, row in rows] == [(0, "batch_time/intra_step (ms)")]


def test_a_failing_or_missing_program_is_named(nvidia_smi):
    nvidia_smi.write_text(f"#!{sys.executable} -S\nraise SystemExit('no driver')")
    with pytest.raises(RuntimeError, match="no driver"):
        get_memory_profile("all")
    nvidia_smi.unlink()
    with pytest.raises(MisconfigurationException, match="not on the PATH"):
        GPUStatsMonitor()
