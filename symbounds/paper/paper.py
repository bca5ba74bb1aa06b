"""A paper: claims about what it printed, each with a computed verdict."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from inspect import signature
from typing import Any

from symbounds.errors import InputError
from symbounds.paper.claims import Asking, judge_formula, judge_statement
from symbounds.paper.docket import Docket, Postponed
from symbounds.paper.targets import TIMEOUT
from symbounds.report.findings import Figure, Finding, Report
from symbounds.results import Verdict


@dataclass
class Run:
    """What the command line tells the papers that a file builds, and how it gets hold of them."""

    timeout: float = TIMEOUT
    progress: Callable[[str], None] = lambda message: None
    has_spare_core: bool = True
    papers: list[Paper] = field(default_factory=list)

    @cached_property
    def docket(self) -> Docket:
        return Docket(self.progress)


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

        `derived` is a result, `printed` the paper's formula as text or LaTeX, and `assume` more conditions.
        `note` is shown with the verdict, which is returned. `timeout` is in seconds.
        `where` maps the paper's names to our expressions. `erratum` marks a claim known to be false: it
        changes the exit status, never the verdict. `source=""` cancels the paper's own `source`.
        """
        asking, timeout, keep = self._read(
            id,
            statement,
            derived=derived,
            printed=printed,
            relation=relation,
            where=where,
            assume=assume,
            erratum=erratum,
            source=source,
            note=note,
            timeout=timeout,
        )
        keep(finding := self._run.docket.hear(asking, timeout))
        assert finding.verdict is not None
        return finding.verdict

    def _claim_later(self, failed: Callable[[Exception], None], /, *given: Any, **named: Any) -> None:
        """`claim`, for a caller who does not wait for the verdict. `failed` is told if there is none."""
        try:
            call = signature(self.claim).bind(*given, **named)
        except TypeError as error:
            raise InputError(f"TypeError: Paper.claim(): {error}") from None
        call.apply_defaults()
        postponed = isinstance(call.arguments["statement"], Postponed)
        self._run.docket.add(call.arguments["id"], *self._read(**call.arguments), failed, postponed)
        if not self._run.has_spare_core:  # Working on would only take the prover's time from it.
            self._run.docket.close()

    def _read(
        self,
        id: str,
        statement: Any,
        *,
        derived: Any,
        printed: Any,
        relation: str | None,
        where: Mapping[Any, Any] | None,
        assume: Any,
        erratum: bool,
        source: str | None,
        note: str | None,
        timeout: float | None,
    ) -> tuple[Asking[Finding], float, Callable[[Finding], None]]:
        """The claim's questions, the time for each, and what puts its finding in the report."""
        if not _words("id", id).strip():
            raise InputError("A claim needs an id, such as 'theorem1.upper'.")
        if id in self._run.docket:
            self._run.docket.close()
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
        # The file may go on to change these while the claim is open.
        where, statement, assume = (
            dict(where or {}),
            *(x[:] if isinstance(x, list) else x for x in (statement, assume)),
        )
        if statement is None and derived is not None and printed is not None:
            asking = judge_formula(id, derived, printed, relation, where, assume)
        elif statement is not None and derived is None and printed is None and relation is None:
            asking = judge_statement(id, statement, where, assume)
        else:
            raise InputError("A claim takes either a statement alone, or both derived= and printed=.")
        marked = partial(replace, erratum=erratum, source=source or None, note=note)
        return asking, timeout, lambda finding: self._report.findings.append(marked(finding))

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
        self._run.docket.close()
        return {
            finding.id: finding.verdict for finding in self._report.findings if finding.verdict is not None
        }

    def __repr__(self) -> str:
        from symbounds.report.terminal import report_lines

        self._run.docket.close()
        return "\n".join("".join(words for words, _ in line) for line in report_lines(self._report))


def _words(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise InputError(f"The {name} must be a string, not {type(value).__name__}.")
    return value
