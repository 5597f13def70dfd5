"""Takes that are made in several threads, whose passes of the generator run as one batch. No torch."""

import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future

import numpy as np

from kinescore.motion.skeleton import Array

Graph = Callable[..., Array]
BY_ROW = 3
"""The generator's first inputs have a row for each take. The others are shared."""


class Batcher:
    """A pass waits until each member has asked for one, or has left. Those of one shape then run together."""

    def __init__(self, graph: Callable[[str], Graph], members: int) -> None:
        self._graph, self._members, self._lock = graph, members, threading.Lock()
        self._waiting: list[tuple[str, tuple[Array, ...], Future[Array]]] = []

    def graph(self, name: str) -> Graph:
        def run(*arrays: Array) -> Array:
            with self._lock:
                if name not in ("predict", "steer"):
                    return self._graph(name)(*arrays)
                self._waiting.append((name, arrays, result := Future[Array]()))
                self._run_if_all_wait()
            return result.result()

        return run

    def leave(self) -> None:
        with self._lock:
            self._members -= 1
            self._run_if_all_wait()

    def _run_if_all_wait(self) -> None:
        if len(self._waiting) < self._members:
            return
        groups, waiting, self._waiting = defaultdict(list), self._waiting, []
        for name, arrays, result in waiting:
            groups[name, arrays[BY_ROW].tobytes()].append((arrays, result))
        for (name, _), group in groups.items():
            calls, results = zip(*group, strict=True)
            try:
                rows = [np.concatenate([call[index] for call in calls]) for index in range(BY_ROW)]
                found = self._graph(name)(*rows, *calls[0][BY_ROW:])
            except Exception as error:  # each thread must hear of it, or it would wait for ever
                for result in results:
                    result.set_exception(error)
                continue
            for result, own in zip(results, np.split(found, np.cumsum([len(call[0]) for call in calls])), strict=False):
                result.set_result(own)
