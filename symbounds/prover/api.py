"""The ways in: `prove` for users, `judge` below the parsing, and `holds` for the engines."""

from __future__ import annotations

import math
import time
import warnings
from collections.abc import Iterable, Iterator
from functools import lru_cache
from numbers import Real
from typing import Any

import sympy as sp
from sympy import Basic, Symbol
from sympy.logic.boolalg import Boolean

from symbounds.algebra.conditions import Conditions, is_whole, merge
from symbounds.algebra.signs import evident
from symbounds.algebra.values import exact, variables
from symbounds.errors import FaultWarning, InputError, SymboundsError
from symbounds.prover import worker
from symbounds.results import Verdict

_FIXED_WORK = 3000  # about what fits in a few seconds


def prove(claim: Any, assume: Any = (), timeout: float | None = 10, where_defined: bool = False) -> Verdict:
    """Prove or refute an identity, an inequality or a chain of them, for all real values that meet `assume`.

    After `timeout` seconds the verdict is undecided; `None` allows a fixed amount of work instead. With
    `where_defined`, what the claim needs to be defined is added to the verdict's conditions.
    """
    from symbounds.notation.read.scope import Scope

    began = time.monotonic()
    _check(timeout)
    if timeout is not None:
        worker.start()
    scope = Scope(claim, assume)
    assumptions = merge(scope.assumptions(assume), scope.conditions)
    implied = scope.defined  # an assumption that holds is defined
    relations = scope.claim(claim)
    defined = [condition for condition in scope.defined if condition not in implied]
    conditions = merge(scope.conditions, assumptions, (c for c in implied if not evident(c, assumptions)))
    if timeout is not None:
        timeout = max(timeout - (time.monotonic() - began), 0.05 * timeout)
    return _judge(_parts(relations, conditions, defined), timeout, where_defined, hints=True)


def judge(
    claim: Iterable[Basic],
    conditions: Iterable[Boolean] = (),
    *,
    defined: Iterable[Boolean] = (),
    timeout: float | None = 10,
    where_defined: bool = False,
    hints: bool = True,
) -> Verdict:
    """The verdict on some relations. `defined` is what the claim as typed needs, and SymPy has cancelled.

    The time counts from when the worker has started, so that a paper's verdicts do not depend on their order.
    """
    _check(timeout)
    parts = _parts(claim, conditions, defined)
    if timeout is not None:
        worker.start(wait=True)
    return _judge(parts, timeout, where_defined, hints)


def _check(timeout: Any) -> None:
    if timeout is not None and (
        isinstance(timeout, bool) or not isinstance(timeout, Real) or not float(timeout) > 0
    ):
        raise InputError(f"timeout must be a positive number of seconds, or None; got {timeout!r}.")


def _judge(parts: tuple[Conditions, ...], timeout: float | None, where_defined: bool, hints: bool) -> Verdict:
    if timeout is None:
        found = None
        for found in _verdicts(parts, where_defined, hints, None):  # noqa: B007
            pass
    else:
        found = worker.last_result(_verdicts, (parts, where_defined, hints), min(float(timeout), 1e6))
    if found is not None:
        return found
    return Verdict(
        "undecided", parts[0], parts[1], reason="No proof or counterexample was found within the limit."
    )


def holds(relation: Basic | bool, conditions: Iterable[Boolean] = ()) -> bool:
    """Whether the relation is quickly proved, in this process. `False` only means that it is not."""
    if isinstance(relation, bool):
        return relation
    return _holds(relation, tuple(conditions))


@lru_cache(maxsize=4096)
def _holds(relation: Basic, conditions: Conditions) -> bool:
    from symbounds.numeric.balls.evaluate import LOCK
    from symbounds.prover.decide import QUICK_WORK
    from symbounds.prover.kernel.problem import Problem
    from symbounds.prover.search.budget import Budget
    from symbounds.prover.search.deepening import is_proved

    try:
        with LOCK:
            claim, given, _ = _parts([relation], conditions, ())
            return is_proved(Problem(claim, given), Budget(QUICK_WORK))
    except SymboundsError:
        return False
    except Exception as error:  # It shows nothing either way, but it is a fault, and the tests fail on it.
        warnings.warn(f"The prover failed on {relation}: {error!r}", FaultWarning, stacklevel=2)
        return False


def _parts(claim: Iterable[Any], conditions: Iterable[Any], defined: Iterable[Any]) -> tuple[Conditions, ...]:
    relations = tuple(part for relation in claim for part in merge([_exact(relation)]) or (sp.true,))
    if not relations:
        raise InputError("There is no claim to judge.")
    given = merge(map(_exact, conditions))
    everything = sp.Tuple(*relations, *given)
    for x in sorted(variables(everything), key=str):
        if x.is_real is False or x.is_commutative is False:
            raise InputError(f"The flags of {x} say that it is not a real number. Only those are judged.")
    # A symbol that counts the terms of a sum, or picks an element, can only be an integer.
    counts = [x for over in everything.atoms(sp.Sum, sp.Product) for limit in over.limits for x in limit[1:]]
    counts += [index for element in everything.atoms(sp.Indexed) for index in element.indices]
    free = sp.Tuple(*relations).free_symbols
    implied = {x for count in counts for x in _bare(count) if x in free and not x.is_integer}
    return relations, merge(given, map(is_whole, sorted(implied, key=str))), merge(map(_exact, defined))


def _bare(count: Basic) -> list[Symbol]:
    rest = count.as_coeff_Add()
    return [rest[1]] if isinstance(rest[1], Symbol) and rest[0].is_Integer else []


def _exact(condition: Any) -> Basic:
    """With each decimal read as a fraction, and the relation left as it is."""
    if isinstance(condition, bool):
        return sp.true if condition else sp.false
    if isinstance(condition, sp.Rel) and condition.has(sp.Float):
        return condition.func(*map(exact, condition.args), evaluate=False)
    return exact(condition)


def _verdicts(
    parts: tuple[Conditions, ...], where_defined: bool, hints: bool, seconds: float | None
) -> Iterator[Verdict]:
    from symbounds.numeric.balls.evaluate import LOCK
    from symbounds.prover.decide import verdicts
    from symbounds.prover.kernel.problem import Problem
    from symbounds.prover.search.budget import Budget

    budget = Budget(_FIXED_WORK) if seconds is None else Budget(math.inf, time.monotonic() + 0.95 * seconds)
    decided = False
    with LOCK:
        try:
            for verdict in verdicts(Problem(parts[0], parts[1], parts[2]), budget, where_defined, hints):
                decided = verdict.status != "undecided"
                yield verdict
        except SymboundsError:
            raise
        except (
            Exception
        ) as error:  # the boundary of the search: a failure in SymPy, FLINT or z3 decides nothing
            reason = f"The search failed on this claim, with {type(error).__name__}."
            yield from [] if decided else [Verdict("undecided", parts[0], parts[1], reason=reason)]
