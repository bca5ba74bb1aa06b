"""A paper: claims about what it printed, each with a computed verdict."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any

from symbounds.errors import InputError
from symbounds.paper.targets import TIMEOUT
from symbounds.report.findings import Figure, Report
from symbounds.results import Verdict


@dataclass
class Run:
    """What the command line tells the papers that a file builds, and how it gets hold of them."""

    timeout: float = TIMEOUT
    progress: Callable[[str], None] = lambda message: None
    papers: list[Paper] = field(default_factory=list)


current_run: ContextVar[Run | None] = ContextVar("current_run", default=None)


class Paper:
    """The claims of one paper. `symbounds verify FILE.py` reports on every paper that the file builds.

    `source` says where the formulas come from if they are not quoted from print, such as
    "our statement of a known result". It is the default for each claim.
    """

    def __init__(self, title: str, *, source: str | None = None) -> None:
        self.title = _words("title", title)
        self._source = source and _words("source", source)
        self._report = Report(title)
        self._simulations: list[tuple[Any, Mapping[Any, Any], int | None, int]] = []
        self._run = current_run.get() or Run()
        self._run.papers.append(self)

    def claim(
        self,
        id: str,
        statement: Any = None,
        *,
        derived: Any = None,
        printed: Any = None,
        relation: str | None = None,
        where: Mapping[Any, Any] | None = None,
        assume: Any = (),
        erratum: bool = False,
        source: str | None = None,
        note: str | None = None,
        timeout: float | None = None,
    ) -> Verdict:
        """Judge `derived <relation> printed`, an equality by default, or else a `statement`.

        `where` maps the paper's names to our expressions. `erratum` marks a claim known to be false: it
        changes the exit status, never the verdict. `source=""` cancels the paper's own `source`.
        """
        from symbounds.paper.claims import judge_formula, judge_statement

        if not _words("id", id).strip():
            raise InputError("A claim needs an id, such as 'theorem1.upper'.")
        if any(finding.id == id for finding in self._report.findings):
            raise InputError(f"There is already a claim {id}. Give each claim its own id.")
        if not isinstance(erratum, bool):
            raise InputError("erratum is True or False. Put any words about it in note=.")
        source = self._source if source is None else _words("source", source)
        note = note and _words("note", note)
        if where is not None and not isinstance(where, Mapping):
            raise InputError("where is a dict from the paper's names to ours, such as {'n': N}.")
        timeout = self._run.timeout if timeout is None else timeout
        if not isinstance(timeout, int | float) or not timeout > 0:
            raise InputError("timeout is a positive number of seconds.")
        self._run.progress(id)
        if statement is None and derived is not None and printed is not None:
            finding = judge_formula(id, derived, printed, relation, where or {}, assume, timeout)
        elif statement is not None and derived is None and printed is None and relation is None:
            finding = judge_statement(id, statement, where or {}, assume, timeout)
        else:
            raise InputError("A claim takes either a statement alone, or both derived= and printed=.")
        self._report.findings.append(replace(finding, erratum=erratum, source=source or None, note=note))
        assert finding.verdict is not None
        return finding.verdict

    def figure(self, figure: Any, caption: str = "") -> None:
        """Add a matplotlib figure to the LaTeX report. A function is called only when one is written."""
        if not callable(figure) and not hasattr(figure, "savefig"):
            raise InputError("figure takes what sb.plot returns, or a function of no arguments that does.")
        self._report.figures.append(Figure(figure, _words("caption", caption), sys._getframe(1).f_lineno))

    def simulation(self, problem: Any, values: Mapping[Any, Any], *, runs: int | None = None) -> None:
        """Have `verify --simulate` run `problem` on sampled data at these values of its symbols."""
        if not hasattr(problem, "simulate") or not isinstance(values, Mapping):
            raise InputError("simulation takes a problem and a dict of values, such as {n: 4, d: 2}.")
        self._simulations.append((problem, dict(values), runs, sys._getframe(1).f_lineno))

    @property
    def verdicts(self) -> dict[str, Verdict]:
        """Each claim's verdict, by id."""
        return {
            finding.id: finding.verdict for finding in self._report.findings if finding.verdict is not None
        }

    def __repr__(self) -> str:
        from symbounds.report.terminal import report_lines

        return "\n".join("".join(words for words, _ in line) for line in report_lines(self._report))


def _words(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise InputError(f"The {name} must be a string, not {type(value).__name__}.")
    return value
