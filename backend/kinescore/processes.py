"""Worker processes that do not outlive the program that started them."""

import multiprocessing
import os
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor


def workers(count: int | None = None, start: Callable[[], object] = tuple) -> ProcessPoolExecutor:
    """`start` is run once in each."""
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _begin, (start,))


def _begin(start: Callable[[], object]) -> None:
    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    start()
