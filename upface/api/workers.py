"""Spreads work over processes. One small picture is too little work for several of torch's threads."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

import cv2
import torch

from upface.errors import UpfaceError

Item = TypeVar("Item")
Made = TypeVar("Made")
_work: Callable[[Any], Any]  # of this worker


@contextmanager
def mapped(work: Callable[[Item], Made], items: Iterable[Item], workers: int, chunk: int) -> Iterator[Iterator[Made]]:
    """As `map`. Each worker gets one copy of `work`, and `chunk` items in a row."""
    if workers == 1:
        yield map(work, items)
        return
    # A forked copy of torch's thread pool can hang.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start, (work,))
    try:
        yield pool.map(_do, items, chunksize=chunk)
    except BrokenProcessPool as error:
        raise UpfaceError(
            "A worker process died: memory ran out, or a script lacks `if __name__ == '__main__':`. "
            "Run it again with --workers 1 (in Python, workers=1)."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # otherwise Ctrl-C only ends the present item
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """The worker of a killed parent would wait for items for ever."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _do(item: Any) -> Any:
    return _work(item)
