"""A child Python that trades pickled messages with us. It can be killed, and its crash is only a message.

A child runs just the code that it is given, so the caller needs no `__main__` guard. It ends when its pipe
closes, and by an alarm if its caller dies while it is busy.
"""

from __future__ import annotations

import atexit
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import Any

LATE, DIED = ("late", None), ("died", None)

# The collector's thresholds in a process of our own. SymPy's caches make each of its passes long.
RARELY = (400_000, 20, 100)

# What is printed before the mark, as by a sitecustomize.py, is no message. What is printed later is dropped.
_MARK = b"symbounds is listening\n"
_START = f"""
import gc, os, pickle, signal, sys
gc.set_threshold{RARELY}
replies = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)
replies.write({_MARK!r})
signal.signal(signal.SIGINT, signal.SIG_IGN)
alarm = getattr(signal, "alarm", lambda seconds: 0)
def send(message):
    pickle.dump(message, replies)
    replies.flush()
def receive():
    alarm(0)
    try:
        sys.path[:], seconds, message = pickle.load(sys.stdin.buffer)
    except EOFError:
        os._exit(0)
    alarm(int(min(1.1 * seconds, 1e6)) + 2)
    return message
receive()
"""
LONGEST_START = 120

PROVER = "from symbounds.prover.worker import serve\nserve(receive, send)"

_children: set[Child] = set()
_started: dict[str, Child] = {}


class Child:
    """`code` may call `receive()` and `send((kind, content))`. It sees our `sys.path` as of each message."""

    def __init__(self, code: str) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START + code],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._replies: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        _children.add(self)
        self.send(None, LONGEST_START)
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def is_alive(self) -> bool:
        return self in _children and self._process.poll() is None

    def send(self, message: Any, seconds: float) -> None:
        """The child ends itself if the message keeps it busy for much more than `seconds`."""
        assert self._process.stdin
        with suppress(OSError, ValueError):  # It has died, which the listener reports.
            pickle.dump((sys.path, seconds, message), self._process.stdin)
            self._process.stdin.flush()

    def _listen(self) -> None:
        assert self._process.stdout
        with suppress(EOFError, OSError, pickle.UnpicklingError), self._process:
            any(line.endswith(_MARK) for line in self._process.stdout)
            while True:
                self._replies.put(pickle.load(self._process.stdout))
        _children.discard(self)
        self._replies.put(DIED)

    def receive(self, until: float) -> tuple[str, Any]:
        """Its next message, or `DIED`, or `LATE` at that time of `time.monotonic`."""
        try:
            return self._replies.get(timeout=min(max(0.0, until - time.monotonic()), threading.TIMEOUT_MAX))
        except queue.Empty:
            return LATE

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()


def start_ahead(code: str) -> None:
    """Let a child do its imports while this process does its own."""
    if code not in _started:
        _started[code] = Child(code)


def child(code: str) -> Child:
    """The one that was started ahead, or a new one."""
    found = _started.pop(code, None)
    return found if found is not None and found.is_alive else Child(code)


def cores() -> int:
    """How many this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@atexit.register
def stop_all() -> None:
    for child in list(_children):
        child.stop()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_children.clear)
