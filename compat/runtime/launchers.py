"""Starting the other ranks of a node, and ending them all when one fails."""

from __future__ import annotations

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from torch.multiprocessing.spawn import ProcessException, ProcessRaisedException, start_processes

from compat.errors import user_error
from compat.runtime.ranks import RANK_FOLDER, RankInfo

_PARENT = "COMPAT_RANK_PARENT"
_POLL_SECONDS = 0.1
_SECONDS_TO_NOTICE = 3  # A connection to a failed rank breaks before that rank exits.
_SECONDS_FOR_GLOO = 0.1
_SECONDS_TO_END = 15  # NCCL never notices by itself that a rank has failed.
_SECONDS_AFTER_SCRIPT = 120


def record_failure(rank: int, error: BaseException) -> None:
    if RANK_FOLDER in os.environ:
        with suppress(OSError):
            text = f"Rank {rank} failed.\n\n{''.join(traceback.format_exception(error))}"
            Path(os.environ[RANK_FOLDER], f"{time.time_ns()}-{rank}.error").write_text(text.rstrip(), encoding="utf-8")


def _first_failure(folder: str) -> str | None:
    """The earliest error of any rank. The other ranks fail later, only because that one is gone."""
    first = min(Path(folder).glob("*.error"), default=None)
    return None if first is None else first.read_text(encoding="utf-8")


def _share_cores(processes: int) -> dict[str, str]:
    return {"OMP_NUM_THREADS": os.environ.get("OMP_NUM_THREADS") or str(max(1, torch.get_num_threads() // processes))}


def spawn(
    work: Callable[..., Any],
    arguments: tuple[Any, ...],
    rank_info: RankInfo,
    processes: int,
    meeting_point: Mapping[str, str],
    *,
    forks: bool,
    on_gpu: bool,
) -> Any:
    """Call `work(local_rank, *arguments)` in new interpreters. Returns what the node's first one returned."""
    if forks and on_gpu and torch.cuda.is_initialized():
        raise user_error(
            RuntimeError(
                "This process has used a GPU, so it cannot fork its ranks. Keep tensors and the module on the CPU "
                'until the fit (in a notebook, restart the kernel first), or use "ddp_spawn" or "ddp" in a script.'
            )
        )
    with tempfile.TemporaryDirectory(prefix="compat-ranks-") as folder:
        variables = {**meeting_point, **_share_cores(processes), RANK_FOLDER: folder}
        method = "fork" if forks else "spawn"
        handed = (work, arguments, variables, rank_info.rank)
        context = start_processes(_spawned, handed, processes, join=False, start_method=method)
        try:
            with suppress(KeyboardInterrupt):  # the ranks got it too, and wind down by themselves
                while not context.join():
                    pass
            while not context.join():
                pass
        except ProcessException as failure:
            recorded = _first_failure(folder) if isinstance(failure, ProcessRaisedException) else None
            message = recorded or f"Rank {rank_info.rank + failure.error_index} failed: {failure}"
            raise user_error(RuntimeError(message)) from None
        finally:
            for process in context.processes:
                process.kill()
                process.join()
        result = Path(folder, "result")
        if not result.exists():  # torch lets an interrupted rank end in silence
            raise KeyboardInterrupt
        return torch.load(result, map_location="cpu", weights_only=False)


def _spawned(
    local_rank: int, work: Callable[..., Any], arguments: tuple[Any, ...], variables: Mapping[str, str], first_rank: int
) -> None:
    os.environ.update(variables, LOCAL_RANK=str(local_rank), RANK=str(first_rank + local_rank))
    torch.set_num_threads(int(variables["OMP_NUM_THREADS"].partition(",")[0]))
    result = work(local_rank, *arguments)
    if local_rank == 0:
        torch.save(result, Path(variables[RANK_FOLDER], "result"))
    _disconnect()


def _disconnect() -> None:
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()
        # Gloo's threads outlive the group. One that is still busy as Python shuts down may abort the process.
        time.sleep(_SECONDS_FOR_GLOO)


class _Reruns:
    """The other ranks of this node, each a run of the whole script. They last as long as it does."""

    def __init__(self, rank_info: RankInfo, processes: int, meeting_point: Mapping[str, str]) -> None:
        self._first_rank = rank_info.rank
        self._folder = tempfile.mkdtemp(prefix="compat-ranks-")
        self._is_ending = False
        self.seconds_after_script = _SECONDS_AFTER_SCRIPT
        os.environ.update(meeting_point)
        shared = {**os.environ, **_share_cores(processes), RANK_FOLDER: self._folder, _PARENT: str(os.getpid())}
        shared |= {"WORLD_SIZE": str(rank_info.world_size), "NODE_RANK": str(rank_info.node_rank)}
        torch.set_num_threads(int(shared["OMP_NUM_THREADS"].partition(",")[0]))
        command, folder = _own_command()
        self._children = [
            subprocess.Popen(
                command, cwd=folder, env=shared | {"LOCAL_RANK": str(local), "RANK": str(rank_info.rank + local)}
            )
            for local in range(1, processes)
        ]
        threading.Thread(target=self._watch, name="compat-ranks", daemon=True).start()
        atexit.register(self._finish)

    def failure(self, patience: float = 0) -> str | None:
        deadline = time.monotonic() + patience
        while True:
            for rank, child in enumerate(self._children, self._first_rank + 1):
                if child.poll():
                    recorded = _first_failure(self._folder) if child.returncode > 0 else None
                    return recorded or f"Rank {rank} ended with status {child.returncode}."
            if time.monotonic() >= deadline:
                return _first_failure(self._folder)
            time.sleep(_POLL_SECONDS)

    def end(self) -> None:
        self._is_ending = True
        for child in self._children:
            child.kill()
            child.wait()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _watch(self) -> None:
        while not self._is_ending and self.failure() is None:
            time.sleep(_POLL_SECONDS)
        time.sleep(_SECONDS_TO_END)
        self._exit_if_failed()

    def _finish(self) -> None:
        if not self._is_ending:
            _disconnect()  # which frees a rank that waits for this one
            with suppress(subprocess.TimeoutExpired):
                for child in self._children:
                    child.wait(self.seconds_after_script)
            self._exit_if_failed()
            self.end()

    def _exit_if_failed(self) -> None:
        failure = None if self._is_ending else self.failure()
        if failure is not None:
            self.end()
            sys.stdout.flush()
            print(failure, file=sys.stderr, flush=True)
            os._exit(1)


_reruns: _Reruns | None = None


def rerun_script(rank_info: RankInfo, processes: int, meeting_point: Mapping[str, str]) -> bool:
    """Start this node's other ranks. False means that an earlier fit already has."""
    global _reruns
    if _reruns is not None:
        return False
    _reruns = _Reruns(rank_info, processes, meeting_point)
    return True


def end_reruns(error: BaseException) -> None:
    """This rank has failed. If another failed first, raise that one's error instead."""
    global _reruns
    reruns, _reruns = _reruns, None
    if reruns is not None:
        failure = reruns.failure(_SECONDS_TO_NOTICE if isinstance(error, RuntimeError) else 0)
        reruns.end()
        if failure is not None and isinstance(error, Exception):
            raise user_error(RuntimeError(failure)) from None


def expect_stuck_reruns() -> None:
    """Shorten the wait after Ctrl-C. A rank that waits for this one's gradients misses the signal, and hangs."""
    if _reruns is not None:
        _reruns.seconds_after_script = _SECONDS_TO_END


def follow_parent() -> None:
    """In a rerun: end when the rank that started this one is gone, even by SIGKILL."""
    parent = os.environ.pop(_PARENT, None)

    def watch() -> None:
        while str(os.getppid()) == parent:
            time.sleep(10 * _POLL_SECONDS)
        os._exit(1)

    if parent is not None:
        threading.Thread(target=watch, name="compat-parent", daemon=True).start()
        atexit.register(_disconnect)


def _own_command() -> tuple[list[str], str | None]:
    """The command that runs this script again, and the folder that it started in, which Hydra leaves."""
    main = sys.modules["__main__"]
    if not hasattr(main, "__file__"):
        raise user_error(
            RuntimeError(
                '"ddp" starts the other ranks by running the script again, but a notebook or an interactive session '
                'has no script file. Put the code in a file and run that, or use "dp".'
            )
        )
    target = ["-m", main.__spec__.name] if main.__spec__ else [os.path.abspath(main.__file__ or "")]
    folder = None
    with suppress(AttributeError, KeyError, ValueError):
        folder = sys.modules["hydra.utils"].get_original_cwd()
    return [sys.executable, *target, *sys.argv[1:]], folder
