"""Work in another process, which can be killed: nothing else stops a long call into FLINT."""

from __future__ import annotations

import pickle
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from symbounds.errors import Fault, SymboundsError, UnsupportedError
from symbounds.processes import DIED, LONGEST_START, PROVER, child, cores

_idle: list[_Worker] = []


class _Worker:
    def __init__(self) -> None:
        self.child, self._ready = child(PROVER), False

    def is_ready(self, until: float) -> bool:
        """Whether it has started by that time."""
        if not self._ready:
            if (reply := self.child.receive(until)) == DIED:
                raise UnsupportedError(
                    f"The prover's process did not start under {sys.executable}; timeout=None needs none."
                )
            self._ready = reply[0] == "ready"
        return self._ready


class Outcome(NamedTuple):
    """The last value that a task gave, if any, and whether its process then died or its time ran out."""

    last: Any = None
    died: bool = False
    late: bool = False


def _take() -> _Worker:
    with suppress(IndexError):
        while not (worker := _idle.pop()).child.is_alive:
            pass
        return worker
    return _Worker()


def start() -> None:
    """Start a worker ahead of its task."""
    _idle.append(_take())


def run(
    task: Callable[..., Iterator[Any]], arguments: tuple[Any, ...], timeout: float, patient: bool = False
) -> Outcome:
    """Run `task(*arguments, seconds)` until it ends or its time does. If `patient`, a start is not timed."""
    from symbounds.prover.transport import dumps

    deadline, message, latest = time.monotonic() + timeout, dumps((task, arguments)), None
    worker, kind = _take(), "late"
    try:
        if patient:
            worker.is_ready(time.monotonic() + LONGEST_START)
            deadline = time.monotonic() + timeout
        if not worker.is_ready(deadline):
            kind = "done"  # It is kept, or no call with a short limit would ever get one.
            return Outcome(late=True)
        seconds = deadline - time.monotonic()
        worker.child.send((message, seconds), seconds)
        while (reply := worker.child.receive(deadline + 0.05 * timeout))[0] == "result":
            latest = reply[1]
        kind = reply[0]
        if kind == "error":
            raise pickle.loads(reply[1])
    finally:
        if kind in ("done", "error") and len(_idle) < cores():
            _idle.append(worker)
        else:
            worker.child.stop()
    return Outcome(latest and pickle.loads(latest), kind == "died", kind == "late")


def serve(receive: Callable[[], Any], send: Callable[[Any], None]) -> None:
    from symbounds.prover.kernel import solver

    solver.start()
    import symbounds.prover.readings  # noqa: F401
    from symbounds.prover.transport import dumps

    send(("ready", None))
    while True:
        message, seconds = receive()
        try:
            task, arguments = pickle.loads(message)
            for result in task(*arguments, seconds):
                send(("result", dumps(result)))
            send(("done", None))
        except (SymboundsError, Fault) as error:
            send(("error", dumps(error)))
