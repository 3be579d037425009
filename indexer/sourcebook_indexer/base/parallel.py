"""Spreads a build's pure-Python work over the machine's cores."""

import io
import multiprocessing
import os
import pickle
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from functools import _lru_cache_wrapper, lru_cache
from types import MethodType
from typing import Any, TypeVar

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.base.isolation import JobStopped, Pool
from sourcebook_indexer.base.platform import can_fork_workers, usable_cores

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

MAX_WORKERS = 8
BATCH_BYTES = 256 * 1024
TRIAL_SECONDS = 0.3
FRESH_WORKERS_SECONDS = 2.0
"""A fresh process must import and be sent all it needs, which pays only if this much work is left."""
BATCH_SECONDS = 24 * 3600

_inherited: tuple[Callable[[Any], Any], Sequence[Any]]
_received: Callable[[Any], Any]


def map_on_cores(
    work: Callable[[Item], Outcome], items: Sequence[Item], size: Callable[[Item], int]
) -> Iterator[Outcome]:
    """`map`, in order, with few results held at once.

    Where workers cannot be forked, they get a copy of `work`. One that does not pickle runs in this process.
    """
    batches = _batches([size(item) for item in items])
    workers = min(usable_cores(), len(batches), MAX_WORKERS)
    try:
        if workers < 2:
            yield from map(work, items)
        elif can_fork_workers():
            yield from _map_in_forks(work, items, batches, workers)
        else:
            yield from _map_in_fresh_processes(work, items, batches, workers)
    except (BrokenExecutor, JobStopped):
        raise SourcebookError(
            "a worker process was killed, most likely for want of memory. Free some and run the build again, "
            "or leave large folders out in sourcebook.yaml."
        ) from None


def _map_in_forks(
    work: Callable[[Item], Outcome], items: Sequence[Item], batches: list[range], workers: int
) -> Iterator[Outcome]:
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _adopt, (work, items))
    try:
        yield from in_order(pool, _run, batches, workers)
    finally:
        pool.shutdown(cancel_futures=True)


def _map_in_fresh_processes(
    work: Callable[[Item], Outcome], items: Sequence[Item], batches: list[range], workers: int
) -> Iterator[Outcome]:
    """Starts in this process, to learn whether the rest is worth starting others for."""
    left, spent, expected = deque(batches), 0.0, 0.0
    while left and (spent < TRIAL_SECONDS or expected < FRESH_WORKERS_SECONDS):
        started = time.process_time()
        outcomes = [work(items[index]) for index in left.popleft()]
        spent += time.process_time() - started
        expected = spent / (len(batches) - len(left)) * len(left)
        yield from outcomes
    if not left:
        return
    if not (copy := _pickled(work)):
        yield from (work(items[index]) for batch in left for index in batch)
        return
    pools: dict[int, Pool] = {}

    def run(batch: range) -> list[Outcome]:
        if (pool := pools.get(threading.get_ident())) is None:
            pool = pools[threading.get_ident()] = Pool(BATCH_SECONDS)
            pool.run(f"{__name__}:_receive", copy, seconds=BATCH_SECONDS)
        sent = [items[index] for index in batch]
        outcomes: list[Outcome] | Exception = pool.run(f"{__name__}:_run_sent", sent, seconds=BATCH_SECONDS)
        if isinstance(outcomes, Exception):
            raise outcomes
        return outcomes

    threads = ThreadPoolExecutor(workers)
    try:
        yield from in_order(threads, run, left, workers)
    finally:
        threads.shutdown(cancel_futures=True)
        for pool in pools.values():
            pool.close()


def in_order(
    pool: Executor, work: Callable[[Item], list[Outcome]], batches: Iterable[Item], workers: int
) -> Iterator[Outcome]:
    """Each batch's outcomes. Only a few batches run ahead of the reader, so that memory stays small."""
    pending: deque[Future[list[Outcome]]] = deque()
    for batch in batches:
        pending.append(pool.submit(work, batch))
        if len(pending) > 4 * workers:
            yield from pending.popleft().result()
    while pending:
        yield from pending.popleft().result()


def _batches(sizes: list[int]) -> list[range]:
    batches, start, filled = [], 0, 0
    for end, size in enumerate(sizes, 1):
        filled += size
        if filled >= BATCH_BYTES or end == len(sizes):
            batches.append(range(start, end))
            start, filled = end, 0
    return batches


def _adopt(work: Callable[[Any], Any], items: Sequence[Any]) -> None:
    global _inherited
    _inherited = work, items
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """An orphan would hold the build lock for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(batch: range) -> list[Any]:
    work, items = _inherited
    return [work(items[index]) for index in batch]


class _Pickler(pickle.Pickler):
    """Also copies views of memory, and a method's cache without its contents."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, memoryview):
            import numpy as np

            return memoryview, (np.array(value),)
        if isinstance(value, _lru_cache_wrapper) and isinstance(value.__wrapped__, MethodType):
            return _cached, (value.__wrapped__, value.cache_info().maxsize)
        return NotImplemented


def _pickled(work: Callable[[Any], Any]) -> bytes | None:
    try:
        _Pickler(copy := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(work)
    except (pickle.PicklingError, AttributeError, TypeError):
        return None
    return copy.getvalue()


def _cached(function: Callable[..., Any], size: int | None) -> Callable[..., Any]:
    return lru_cache(size)(function)


def _receive(copy: bytes) -> None:
    global _received
    _received = pickle.loads(copy)


def _run_sent(items: list[Any]) -> list[Any] | Exception:
    try:
        return list(map(_received, items))
    except (SourcebookError, OSError) as error:
        return error
