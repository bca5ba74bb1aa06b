"""The ways in: `prove` for users, `judge` below the parsing, and `holds` for the engines."""

from __future__ import annotations

import math
import time
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from numbers import Real
from typing import Any, NamedTuple

from sympy import Basic, S
from sympy.logic.boolalg import Boolean

from symbounds.algebra.conditions import Conditions, merge
from symbounds.convert.build import Said, as_sympy, as_term, build, in_order
from symbounds.convert.inert import inert
from symbounds.errors import Fault, FaultWarning, InputError, LimitError, SymboundsError
from symbounds.notation.read.scope import Scope
from symbounds.prover import worker
from symbounds.results import Derivation, Verdict
from symbounds.statements.matrices.sizes import UNNAMED
from symbounds.statements.sorts import Misfit
from symbounds.statements.statement import Statement, as_result, stated
from symbounds.statements.terms import Number, Sort, Term, Variable, call, free_in, has, substitute
from symbounds.statements.text import show

_FIXED_WORK = 3000  # about what fits in a few seconds
_BRIEF_WORK = 300
_LATE = "No proof or counterexample was found within the limit."
_TIME_RAN_OUT = {
    "undecided": "Time ran out, so a longer limit may decide it.",
    "refuted": "Time ran out, so a longer limit may give a simpler point or more hints.",
}
_ENTRIES = (
    "It fails if {} are unrelated names, but they may be entries of a sequence. "
    'If they are, write an index in square brackets, or add "for all" to an assumption; if not, rename them.'
)
_PROVISOS = (
    "It fails as a list of claims, but what follows the comma may be a condition. "
    'If it is, make it an assumption; if not, write "and".'
)
_SIZES = tuple("dDmMnNpkK")
_SIZE = (
    'It fails if {0} is any number, but {0} may be the size of the matrices. If it is, assume "dim(A) = {0}".'
)


class Question(NamedTuple):
    """A statement, the same as SymPy to be shown, and any other reading with the words for it."""

    statement: Statement
    claim: Conditions
    conditions: Conditions
    others: tuple[tuple[Statement, str], ...] = ()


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


def read(claim: Any, assume: Any) -> Question:
    scope = Scope(claim, assume, calculus=True)
    assumed = scope.assumed(assume)
    return ask(scope.claim(claim), assumed, scope.results, scope.readings, scope.provisos(claim))


def ask(
    claim: Iterable[Said],
    assumed: Iterable[Said] = (),
    results: Iterable[Derivation] = (),
    readings: Mapping[Variable, Term] | None = None,
    provisos: Sequence[Term] = (),
) -> Question:
    """The claim under a person's assumptions, and under the conditions of some results."""
    try:
        return _asked(list(claim), list(assumed), list(results), readings or {}, provisos)
    except Misfit as misfit:
        raise InputError(misfit.args[0].format(*map(show, misfit.args[1:]))) from None


def _asked(
    claim: list[Said],
    assumed: list[Said],
    results: list[Derivation],
    readings: Mapping[Variable, Term],
    provisos: Sequence[Term],
) -> Question:
    if not claim:
        raise InputError("There is no claim to judge.")
    settled = [
        event
        for result in results
        for event in as_result([inert(S(c)) for c in result.conditions], inert(result.value).free)
    ]
    relations, events = [as_term(x) for x in claim], [as_term(x) for x in assumed]
    statement, values = (
        stated(relations, events, settled),
        _in_doubt(readings, free_in(*relations, *events)),
    )
    reread = ([substitute(x, values) for x in part] for part in (relations, events))
    names, main = ", ".join(sorted(x.name for x in values)), [x for x in relations if x not in provisos]
    others = [(stated(next(reread), next(reread), settled), _ENTRIES.format(names))] if values else []
    if main and len(main) < len(relations):
        others.append((stated(main, [*events, *provisos], settled), _PROVISOS))
    if UNNAMED in statement.names:
        sizes = (
            x for x in statement.names if x.name in _SIZES and (x.kind, x.sort) == ("value", Sort.NUMBER)
        )
        others += [(statement.assuming(call("==", UNNAMED, x)), _SIZE.format(x.name)) for x in sizes]
    if statement.is_typed:
        claims = tuple(map(in_order, statement.claim))
        return Question(statement, claims, merge(map(in_order, statement.assumptions)), tuple(others))
    shown = [as_sympy(x) for x in claim] if not has(relations, "forall") else map(build, statement.claim)
    added = (
        build(x)
        for x in statement.assumptions
        if x.op == "integer" or any(v.tag == "claimed" for v in x.free)
    )
    conditions = merge(*(result.conditions for result in results), map(as_sympy, assumed), added)
    return Question(
        statement, tuple(x for r in shown for x in merge([r]) or [S.true]), conditions, tuple(others)
    )


def _in_doubt(readings: Mapping[Variable, Term], used: frozenset[Variable]) -> dict[Variable, Term]:
    """The names such as `x_n` that may be entries of one sequence, or cases of one definition."""
    found = {x: term for x, term in readings.items() if x in used}
    bases = [term.args[0] for term in found.values() if term.op == "element"]
    elements = [term for term in found.values() if term.op == "element"]
    moving = {
        term.args[0]
        for term in elements
        if elements.count(term) > 1 or not all(isinstance(index, Number) for index in term.args[1:])
    }
    return {
        x: t
        for x, t in found.items()
        if t.op != "element" or (t.args[0] in moving and bases.count(t.args[0]) > 1)
    }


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
    verdict = judge(_own_question(claim, tuple(conditions)), timeout=None, hints=False)
    if verdict.cut_short:
        _warn_of_stop(claim)
    return verdict


def _warn_of_stop(claim: Basic) -> None:
    message = f"The solver z3 crashed or ran out of time on {claim}, so this result may be weaker than usual."
    warnings.warn(message, RuntimeWarning, stacklevel=3)


def _own_question(claim: Basic, conditions: Conditions) -> Question:
    term = inert(claim)
    return Question(
        stated([term], settled=as_result([inert(S(c)) for c in conditions], term.free)), (claim,), conditions
    )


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
            statement, crashes = _own_question(relation, conditions).statement, solver.crashes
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
