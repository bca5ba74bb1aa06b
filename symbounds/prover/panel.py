"""Questions that are judged in the background, each in a worker process, while the caller goes on."""

from __future__ import annotations

import threading
import time
from collections import deque
from concurrent.futures import Future, wait

from symbounds.processes import cores
from symbounds.prover.api import judge
from symbounds.prover.question import Question
from symbounds.results import Verdict

_WORTH_A_WORKER = 0.4  # seconds, about what one takes to start
_MOST_WORKERS = 4  # Each holds a SymPy of its own.


class Panel:
    """Takes questions in the order given. A thread only waits on its worker, and ends when none is left."""

    def __init__(self) -> None:
        self._waiting: deque[tuple[Question, float, Future[Verdict]]] = deque()
        self._lock, self._threads, self._waited = threading.Lock(), 0, 0.0

    def submit(self, question: Question, timeout: float, first: bool = False) -> Future[Verdict]:
        """One core is left to the caller. With `first`, it goes before those that wait."""
        future: Future[Verdict] = Future()
        (self._waiting.appendleft if first else self._waiting.append)((question, timeout, future))
        self._staff(max(cores() - 1, 1))
        return future

    def result(self, future: Future[Verdict]) -> Verdict:
        """Once the caller has had long to wait, its core is put to work too."""
        began = time.monotonic()
        if wait([future], max(_WORTH_A_WORKER - self._waited, 0)).not_done:
            self._staff(cores())
        self._waited += time.monotonic() - began
        return future.result()

    def _staff(self, most: int) -> None:
        with self._lock:
            for _ in range(min(min(most, _MOST_WORKERS) - self._threads, len(self._waiting))):
                self._threads += 1
                threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._threads -= 1
                    return
                question, timeout, future = self._waiting.popleft()
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(judge(question, timeout=timeout))
                except BaseException as error:  # It is raised in the caller's thread.
                    future.set_exception(error)
