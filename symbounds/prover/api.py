"""The ways in: `prove` for users, `judge` below the parsing, and `holds` for the engines."""

from __future__ import annotations

import math
import time
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from numbers import Real
from typing import Any

from sympy import Basic
from sympy.logic.boolalg import Boolean

from symbounds.algebra.conditions import Conditions, merge
from symbounds.errors import Fault, FaultWarning, InputError, LimitError, SymboundsError
from symbounds.prover import worker
from symbounds.prover.question import Question, own_question, read
from symbounds.results import Verdict
from symbounds.statements.statement import Statement

_FIXED_WORK = 3000  # about what fits in a few seconds
_BRIEF_WORK = 300
_LATE = "No proof or counterexample was found within the limit."
_TIME_RAN_OUT = {
    "undecided": "Time ran out, so a longer limit may decide it.",
    "refuted": "Time ran out, so a longer limit may give a simpler point or more hints.",
}


def prove(claim: Any, assume: Any = (), timeout: float | None = 10, where_defined: bool = False) -> Verdict:
    """Prove or refute an identity, an inequality or a chain of them, for all real values that meet `assume`.

    - `claim`: plain text, LaTeX or SymPy, such as `"log(1 + x) <= x"`.
    - `assume`: one assumption or a list, such as `["x > -1", "n integer", "X, Y independent"]`.
    - `timeout`: seconds, after which the work is stopped. `None` allows a fixed amount of work instead, in
      this process.
    - `where_defined`: add what the claim needs to be defined to the conditions, and judge it there.

    The `Verdict` has a `status` of "proved" (see `.steps`), "refuted" (see `.counterexample` and `.hints`) or
    "undecided" (see `.reason`). It is the same in every run, unless `.cut_short` says that time ran out.
    Input that cannot be read, or assumptions that contradict each other, raise a `SymboundsError`.

    >>> prove("log(1 + x) <= x", assume="x > -1").status
    'proved'
    >>> prove("x**2 >= x", assume="x > 0").counterexample
    {x: 1/2}
    """
    began = time.monotonic()
    _check(timeout)
    if timeout is not None:
        worker.start()
    question = read(claim, assume)
    if timeout is not None:
        timeout = max(timeout - (time.monotonic() - began), 0.05 * timeout)
    return _answer(question, timeout, where_defined, hints=True, patient=False)


def judge(
    question: Question,
    *,
    timeout: float | None = 10,
    hints: bool = True,
    where_defined: bool = False,
    work: float = math.inf,
) -> Verdict:
    """The time counts once the worker is up. `work` makes the search a shorter one, on any machine."""
    _check(timeout)
    return _answer(question, timeout, where_defined, hints, work)


def glance(question: Question, timeout: float) -> Verdict:
    """A brief search for a counterexample to a claim about numbers, and none for a proof."""
    return _answer(question, timeout, False, False, _BRIEF_WORK, briefly=True)


def verdict_on(claim: Basic, conditions: Iterable[Boolean]) -> Verdict:
    """The full verdict on an engine's own question, on a fixed amount of work."""
    verdict = judge(own_question(claim, tuple(conditions)), timeout=None, hints=False)
    if verdict.cut_short:
        _warn_of_stop(claim)
    return verdict


def _warn_of_stop(claim: Basic) -> None:
    message = f"The solver z3 crashed or ran out of time on {claim}, so this result may be weaker than usual."
    warnings.warn(message, RuntimeWarning, stacklevel=3)


def holds(relation: Basic | bool, conditions: Iterable[Boolean] = ()) -> bool:
    """Whether the relation is quickly proved, in this process. `False` only means that it is not."""
    if isinstance(relation, bool):
        return relation
    from symbounds.prover.kernel.clock import OutOfTime

    try:
        return _holds(relation, tuple(conditions))
    except OutOfTime:  # It has passed through the cache, which so keeps nothing.
        _warn_of_stop(relation)
        return False


@lru_cache(maxsize=4096)
def _holds(relation: Basic, conditions: Conditions) -> bool:
    from symbounds.prover.kernel import clock, solver
    from symbounds.prover.kernel.base import forget_everything
    from symbounds.prover.matrices import is_quickly_proved
    from symbounds.prover.search.budget import QUICK_WORK, Budget
    from symbounds.prover.search.deepening import is_proved

    try:
        with clock.alone():
            statement, crashes = own_question(relation, conditions).statement, solver.crashes
            attempt = is_quickly_proved if statement.has_matrices else is_proved
            found = attempt(statement, Budget(QUICK_WORK))
            if solver.crashes > crashes:
                forget_everything()
                raise clock.OutOfTime
            return found
    except (InputError, LimitError):  # The engines ask about anything.
        return False
    except SymboundsError:
        raise
    except Exception as error:  # It shows nothing either way, but it is a fault, and the tests fail on it.
        warnings.warn(f"The prover failed on {relation}: {error!r}", FaultWarning, stacklevel=2)
        return False


def _check(timeout: Any) -> None:
    if timeout is not None and (
        isinstance(timeout, bool) or not isinstance(timeout, Real) or not float(timeout) > 0
    ):
        raise InputError(f"timeout must be a positive number of seconds, or None; got {timeout!r}.")


def _answer(
    question: Question,
    timeout: float | None,
    where_defined: bool,
    hints: bool,
    work: float = math.inf,
    briefly: bool = False,
    patient: bool = True,
) -> Verdict:
    work = min(work, _FIXED_WORK) if timeout is None else work
    arguments = (question.statement, question.others, where_defined, hints, briefly, work)
    if timeout is None:
        outcome = worker.Outcome([None, *_verdicts(*arguments, math.inf)][-1])
    else:
        outcome = worker.run(_verdicts, arguments, min(float(timeout), 1e6), patient)
    found = Verdict("undecided", reason=_LATE) if outcome.last is None else outcome.last
    if outcome.died:
        found = _failed(found, hints, "The prover's process died, perhaps for want of memory.")
    elif outcome.late:
        found = _out_of_time(found, hints)
    conditions, statement = (
        merge(question.conditions, found.conditions),
        found.statement or question.statement,
    )
    return replace(found, claim=question.claim, conditions=conditions, statement=statement)


def _is_final(verdict: Verdict, hints: bool) -> bool:
    return verdict.status == "proved" or (verdict.status == "refuted" and not hints)


def _out_of_time(verdict: Verdict, hints: bool, why: str = "") -> Verdict:
    return verdict if _is_final(verdict, hints) else verdict.stopped(why or _TIME_RAN_OUT[verdict.status])


def _failed(verdict: Verdict, hints: bool, why: str) -> Verdict:
    if verdict.status == "undecided":
        return replace(verdict, reason=why, cut_short=True)
    return _out_of_time(verdict, hints, why)


def _verdicts(
    statement: Statement,
    others: Sequence[tuple[Statement, str]],
    where_defined: bool,
    hints: bool,
    briefly: bool,
    work: float,
    seconds: float,
) -> Iterator[Verdict]:
    from symbounds.prover.kernel import clock, solver
    from symbounds.prover.kernel.base import forget_everything
    from symbounds.prover.readings import refutations, verdicts
    from symbounds.prover.search.budget import Budget

    solver.require_z3()
    with clock.alone(0.95 * seconds):
        forget_everything()  # So that no earlier claim has a say.
        latest, crashes, budget = Verdict("undecided", reason=_LATE), solver.crashes, Budget(work)
        try:
            found = verdicts(statement, others, budget, where_defined, hints)
            for latest in refutations(statement, budget) if briefly else found:
                yield latest
        except clock.OutOfTime as stop:
            yield (latest := _out_of_time(latest, hints, str(stop)))
        except (SymboundsError, Fault):
            raise
        except Exception as error:  # The boundary of the search: a failure in SymPy or FLINT decides nothing.
            warnings.warn(f"The prover failed: {error!r}", FaultWarning, stacklevel=2)
            failed = Verdict(
                "undecided", reason=f"The search failed on this claim, with {type(error).__name__}."
            )
            latest = failed if latest.status == "undecided" else latest
            yield latest
        if solver.crashes > crashes:
            forget_everything()  # Or a later question would take the crash for an answer.
            why = "The solver z3 failed on this claim: it crashed."
            yield _failed(latest, hints, why).stopped(why)
