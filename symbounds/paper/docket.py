"""Claims that are with the prover while their file goes on. They are closed in the order that they came."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from symbounds.errors import SymboundsError
from symbounds.paper.claims import Asking
from symbounds.prover import Question, judge
from symbounds.prover.panel import Panel
from symbounds.report.findings import Finding
from symbounds.results import Verdict


@dataclass(frozen=True)
class Postponed:
    """A verdict that this process finds itself, which it does last, while the workers finish."""

    find: Callable[[], Verdict]

    def __call__(self) -> Verdict:
        return self.find()


class Docket:
    def __init__(self, progress: Callable[[str], None]) -> None:
        self._progress, self._panel = progress, Panel()
        self._open: deque[tuple[str, Callable[[], None]]] = deque()

    def __contains__(self, id: str) -> bool:
        return any(id == other for other, _ in self._open)

    def hear(self, asking: Asking[Finding], timeout: float) -> Finding:
        """At once, after the claims before it."""
        self.close()
        return _finished(asking, lambda: next(asking), timeout)

    def add(
        self,
        id: str,
        asking: Asking[Finding],
        timeout: float,
        found: Callable[[Finding], None],
        failed: Callable[[Exception], None],
        postponed: bool,
    ) -> None:
        """Unless postponed, the claim is read now, and its first question goes to the panel."""
        resume: Callable[[], Question] = partial(next, asking)
        try:
            if not postponed:
                first = self._panel.submit(resume(), timeout)
                resume = partial(_resumed, asking, partial(self._panel.result, first))
        except StopIteration as done:
            self._open.append((id, partial(found, done.value)))
            return

        def finish() -> None:
            try:
                found(_finished(asking, resume, timeout))
            except Exception as error:
                failed(error)

        self._open.append((id, finish))

    def close(self) -> None:
        while self._open:
            id, finish = self._open.popleft()
            self._progress(id)
            finish()


def _resumed(asking: Asking[Finding], answer: Callable[[], Verdict]) -> Question:
    try:
        verdict = answer()
    except SymboundsError as error:
        return asking.throw(error)
    return asking.send(verdict)


def _finished(asking: Asking[Finding], first: Callable[[], Question], timeout: float) -> Finding:
    try:
        question = first()
        while True:
            question = _resumed(asking, partial(judge, question, timeout=timeout))
    except StopIteration as done:
        return done.value
