"""Spreads a build's pure-Python work over the machine's cores."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from typing import Any, TypeVar

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.base.platform import can_fork_workers, usable_cores

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

MAX_WORKERS = 8
BATCH_BYTES = 256 * 1024

_inherited: tuple[Callable[[Any], Any], Sequence[Any]]


def map_on_cores(
    work: Callable[[Item], Outcome], items: Sequence[Item], size: Callable[[Item], int]
) -> Iterator[Outcome]:
    """`map`, in order, with few results held at once. Workers inherit `work` and `items` by forking."""
    batches = _batches([size(item) for item in items])
    workers = min(usable_cores(), len(batches), MAX_WORKERS) if can_fork_workers() else 1
    if workers < 2:
        yield from map(work, items)
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _adopt, (work, items))
    try:
        yield from in_order(pool, _run, batches, workers)
    except BrokenExecutor:
        raise SourcebookError(
            "a worker process was killed, most likely for want of memory. Free some and run the build again, "
            "or leave large folders out in sourcebook.yaml."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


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
