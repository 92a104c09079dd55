"""Fetching the other ranks' shares of optimizer state with no collective call, so that one rank can save alone.

On each rank a thread answers requests through the process group's key-value store, whatever the main thread is
waiting for. A rank that stops training leaves its share in the store.
"""

from __future__ import annotations

import io
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import nullcontext, suppress
from typing import Any

import torch
from torch import distributed
from torch._C._distributed_c10d import PrefixStore

from compat.errors import user_error

_POLL_SECONDS = 0.02
_CHUNK_BYTES = 4 * 2**20  # The store refuses a value above 8 MiB.
_SECONDS_FOR_ANSWER = 1800
_SECONDS_FOR_FIRST_RANK = 20


class LostShareError(RuntimeError):
    """A rank has failed, and its share of the state with it."""


class StateExchange:
    """Every rank builds one at the same moment. `share` gives this rank's tensors."""

    def __init__(self, device: torch.device, share: Callable[[], Any]) -> None:
        self._rank, self._world_size = distributed.get_rank(), distributed.get_world_size()
        name = [uuid.uuid4().hex]
        distributed.broadcast_object_list(name)
        self._store = PrefixStore(f"compat/{name[0]}", distributed.distributed_c10d._get_default_store())
        self._device, self._share = device, share
        # The main stream may be waiting in a collective call for the very rank that asks, so copies take another.
        self._stream = torch.cuda.Stream(device) if device.type == "cuda" else None
        self._updated = torch.cuda.Event() if device.type == "cuda" else None
        self._updates = self._requests_made = 0
        self._saves = self._answers_to_first_rank = 0  # since the last update
        self._progress, self._stopped = threading.Condition(), threading.Event()
        self._thread = threading.Thread(target=self._answer_requests, name="compat-optimizer-state", daemon=True)
        self._thread.start()

    # A step

    def wait_for_all_ranks(self) -> None:
        """No share changes until every rank is here, so a rank that is anywhere else fetches those of one step."""
        arrived = torch.zeros(1, device=self._device)
        distributed.all_reduce(arrived)
        arrived.item()

    def count_update(self) -> None:
        if self._updated is not None:
            self._updated.record(torch.cuda.current_stream(self._device))
        with self._progress:
            self._updates += 1
            self._saves = self._answers_to_first_rank = 0

    # Asking

    def fetch(self, seconds_to_begin: float = _SECONDS_FOR_ANSWER) -> list[Any]:
        """The shares of the other ranks, on the CPU."""
        self._requests_made += 1
        request, others = f"{self._rank}/{self._requests_made}", set(range(self._world_size)) - {self._rank}
        try:
            for rank in others:
                number = self._store.add(f"requests/{rank}", 1)
                self._store.set(f"request/{rank}/{number}", f"{request} {self._updates}")
            deadline = time.monotonic() + seconds_to_begin
            return [self._answer_of(rank, request, deadline) for rank in others]
        except distributed.DistError as error:
            raise _lost("The other ranks cannot be reached") from error

    def wait_until_fetched(self) -> None:
        """During a save, wait until rank 0 has fetched this rank's share, which later hooks might change."""
        with self._progress:
            self._saves += 1
            self._progress.wait_for(lambda: self._answers_to_first_rank >= self._saves, _SECONDS_FOR_FIRST_RANK)

    def _answer_of(self, rank: int, request: str, deadline: float) -> Any:
        answer, left = f"answer/{rank}/{request}", f"left/{rank}"
        while (key := next((each for each in (answer, left) if self._store.check([each])), None)) is None:
            has_begun = self._store.check([f"{answer}/begun"]) or self._store.check([f"{left}/begun"])
            if time.monotonic() > deadline + (_SECONDS_FOR_ANSWER if has_begun else 0):
                raise _lost(f"Rank {rank} does not answer")
            time.sleep(_POLL_SECONDS)
        updates, share = self._read(key)
        if key == answer:
            self._delete(key)
        if updates is None:
            raise _lost(f"Rank {rank} could not send its share ({share})")
        if updates != self._updates:
            raise _lost(f"Rank {rank} stopped at another step")
        return share

    # Answering

    def _answer_requests(self) -> None:
        number = 1
        with suppress(distributed.DistError):  # The store ends with the first rank's process.
            while not self._stopped.wait(_POLL_SECONDS):
                if not self._store.check([key := f"request/{self._rank}/{number}"]):
                    continue
                request, updates = self._store.get(key).decode().split()
                if self._updates < int(updates):  # This rank is still in that update.
                    continue
                answered_after = self._updates
                self._write(f"answer/{self._rank}/{request}")
                self._store.delete_key(key)
                number += 1
                with self._progress:
                    self._answers_to_first_rank += request.startswith("0/") and answered_after == self._updates
                    self._progress.notify_all()

    def stop(self) -> None:
        """Stop answering, and leave this rank's share for those that ask later."""
        if not self._stopped.is_set():
            self._stopped.set()
            self._thread.join()
            with suppress(distributed.DistError):
                self._write(f"left/{self._rank}")

    def clear(self) -> None:
        """Free the store, once every rank has stopped and has fetched what it needs."""
        self.wait_for_all_ranks()
        if self._rank == 0:  # The others cannot count on its store any longer.
            for rank in range(self._world_size):
                self._delete(f"left/{rank}")

    # The store

    def _write(self, key: str) -> None:
        self._store.set(f"{key}/begun", "")
        try:
            if self._updated is not None:
                self._updated.synchronize()
            with nullcontext() if self._stream is None else torch.cuda.stream(self._stream):
                torch.save((self._updates, self._share()), content := io.BytesIO())
        except Exception as error:  # The rank that asks must not be left waiting.
            torch.save((None, repr(error)), content := io.BytesIO())
        content.seek(0)
        chunks = 0
        while chunk := content.read(_CHUNK_BYTES):
            self._store.set(f"{key}/{chunks}", chunk)  # type: ignore[arg-type]
            chunks += 1
        self._store.set(key, str(chunks))

    def _chunks_of(self, key: str) -> list[str]:
        return [f"{key}/{index}" for index in range(int(self._store.get(key)))]

    def _read(self, key: str) -> Any:
        content = io.BytesIO(b"".join(map(self._store.get, self._chunks_of(key))))
        return torch.load(content, map_location="cpu", weights_only=True)

    def _delete(self, key: str) -> None:
        for each in (*self._chunks_of(key), f"{key}/begun", key):
            self._store.delete_key(each)


def _lost(cause: str) -> LostShareError:
    return user_error(LostShareError(f"{cause}, so a part of the sharded optimizers' state is lost."))
