"""Steps side by side: while one takes long, a scout reads on and sends later ones to other workers.

The scout guesses that no step is refuted. A verdict is used only for the very question that it answers, so
a wrong guess costs time, and changes nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait

from symbounds.errors import SymboundsError
from symbounds.processes import cores
from symbounds.prover import Question
from symbounds.prover.panel import Panel
from symbounds.results import Verdict

_LONG, _MOST_AHEAD = 0.05, 8

# A step's place, and its question.
Key = tuple[str, Question]


class Ahead:
    """`scout` takes a function to send steps to, and yields each time that it has read a little further."""

    def __init__(
        self, timeout: float, scout: Callable[[Callable[[str, Question], None]], Iterator[None]]
    ) -> None:
        self._timeout, self._panel = timeout, Panel()
        self._scout = scout(self._send) if cores() > 1 else iter(())
        self._sent: dict[Key, Future[Verdict]] = {}
        self._passed: set[str] = set()

    def verdict(self, place: str, question: Question) -> Verdict:
        self._passed.add(place)
        future = self._sent.pop((place, question), None)
        for key in [key for key in self._sent if key[0] in self._passed]:
            self._sent.pop(key).cancel()
        future = future or self._panel.submit(question, self._timeout, first=True)
        wait([future], _LONG)
        while not future.done() and len(self._sent) < _MOST_AHEAD and self._read_on():
            pass
        return self._panel.result(future)

    def close(self) -> None:
        for future in self._sent.values():
            future.cancel()

    def _read_on(self) -> bool:
        try:
            return next(self._scout, True) is None
        except SymboundsError:  # The checker will meet it too.
            return False

    def _send(self, place: str, question: Question) -> None:
        if place not in self._passed:
            self._sent[place, question] = self._panel.submit(question, self._timeout)
