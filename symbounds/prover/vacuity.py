"""Whether the assumptions can all hold. A proof from assumptions that cannot is no proof of anything."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import sympy as sp
from sympy import Basic, Dummy, Expr, S
from sympy.core.function import AppliedUndef

from symbounds.algebra.conditions import Conditions, merge
from symbounds.algebra.labels import Opaque
from symbounds.algebra.norm import sqnorm
from symbounds.algebra.sums.ranges import peel
from symbounds.algebra.table import Entry
from symbounds.algebra.values import variables
from symbounds.numeric.balls.functions import EXTENDED, FUNCTIONS
from symbounds.prover.kernel.base import Rejected
from symbounds.prover.kernel.problem import Problem
from symbounds.prover.kernel.terms import size
from symbounds.prover.refute.refuter import EFFORTS, Refuter
from symbounds.prover.search.budget import Budget, Exhausted
from symbounds.prover.search.deepening import DEEPEST, is_proved

_EVALUATED = (*EXTENDED, *FUNCTIONS, sp.Piecewise, sp.LambertW, sp.Sum, sp.Product, Entry)
_ELEMENTS = (sp.Indexed, sp.IndexedBase)
_MOST_DENIED = 3
_WORK = 600  # for each attempt at a contradiction
_MOST_REMEMBERED = 4096

_met: set[Problem] = set()


class Contradiction(Exception):
    """The assumptions are proved to contradict each other."""


def unmet(problem: Problem, budget: Budget) -> tuple[Conditions, Conditions]:
    """The assumptions that no point is found to meet, and those that no point could be checked against."""
    doubted: list[Basic] = []
    unchecked: list[Basic] = []
    for group in _groups(problem.assumptions):
        absurd = problem.asking(S.false, group)
        if absurd in _met or _is_met(absurd, budget, 1) or _is_met(absurd, budget, 2):
            if len(_met) < _MOST_REMEMBERED:
                _met.add(absurd)
            continue
        if _is_proved(absurd, budget):
            raise Contradiction
        plain = tuple(c for c in group if _is_checkable(c, absurd))
        if _is_met_at_last(absurd.asking(S.false, plain), budget):
            unchecked += [c for c in group if c not in plain]
        else:
            doubted += group
    return tuple(doubted), tuple(unchecked)


def _groups(conditions: Conditions) -> Iterator[Conditions]:
    """The conditions, in groups that share no name."""
    names = {c: variables(c) | c.atoms(Opaque) | {f.func for f in c.atoms(AppliedUndef)} for c in conditions}
    while names:
        group = [next(iter(names))]
        reached = set(names.pop(group[0]))
        while more := [c for c in names if names[c] & reached]:
            reached.update(*map(names.pop, more))
            group += more
        yield tuple(c for c in conditions if c in group)


def _is_met(absurd: Problem, budget: Budget, efforts: int) -> bool:
    """Whether a point is found. Constant sequences go first, for they make a sum of any length cheap."""
    values: dict[Basic, Expr] = {}
    constant = absurd._replace(assumptions=merge(_constant(c, values) for c in absurd.assumptions))
    return any(
        all(_is_checkable(c, tried) for c in tried.assumptions) and _is_refuted(tried, budget, efforts)
        for tried in dict.fromkeys((constant, absurd))
    )


def _is_met_at_last(absurd: Problem, budget: Budget) -> bool:
    """Deny one assumption: a counterexample to that meets them all, and a proof of it is a contradiction."""
    if _is_met(absurd, budget, 3):
        return True
    relations = sorted((c for c in absurd.readings()[0] if isinstance(c, sp.Rel)), key=size, reverse=True)
    for relation in relations[:_MOST_DENIED]:
        others = tuple(c for c in absurd.assumptions if c != relation)
        denial = absurd.asking(relation.negated, others)
        if _is_refuted(denial, budget, 2):
            return True
        if _is_proved(denial, budget):
            raise Contradiction
        if isinstance(relation, sp.Eq) and _is_crossed(relation, absurd, others, budget):
            return True
        if _is_refuted(denial, budget, EFFORTS):
            return True
    return False


def _is_crossed(equation: sp.Eq, absurd: Problem, others: Conditions, budget: Budget) -> bool:
    """An equation in real numbers may have no root that can be written down. A change of sign will do."""
    whole = absurd.context().whole
    return any(x not in whole and not x.is_integer for x in variables(equation)) and all(
        _is_met_at_last(absurd.asking(S.false, (*others, kind(*equation.args, evaluate=False))), budget)
        for kind in (sp.Le, sp.Ge)
    )


def _is_refuted(problem: Problem, budget: Budget, efforts: int) -> bool:
    with suppress(Rejected, Exhausted):
        refuter = Refuter(problem, Budget(deadline=budget.deadline))
        return any(refuter.find(effort) for effort in range(efforts))
    return False


def _is_proved(problem: Problem, budget: Budget) -> bool:
    return is_proved(problem, Budget(_WORK, budget.deadline), DEEPEST)


def _constant(e: Basic, values: dict[Basic, Expr]) -> Basic:
    """With one variable for each sequence and each unknown function."""
    if isinstance(e, sp.Indexed | AppliedUndef | Opaque | sqnorm):
        name = e.func if isinstance(e, AppliedUndef) else e if isinstance(e, sqnorm) else e.args[0]
        flags = ("integer", "positive", "negative", "nonnegative", "nonpositive", "nonzero")
        return values.setdefault(name, Dummy(real=True, **{f: True for f in flags if getattr(e, f"is_{f}")}))
    if isinstance(e, sp.Sum | sp.Product):
        body, (index, *ends) = peel(e)
        body, first, last = (_constant(part, values) for part in (body, *ends))
        if index in body.free_symbols:
            return e.func(body, (index, first, last))
        count = sp.Max(0, sp.floor(last - first + 1), evaluate=False)
        return (sp.Mul if isinstance(e, sp.Sum) else sp.Pow)(body, count, evaluate=False)
    args = tuple(_constant(part, values) for part in e.args)
    if args == e.args:
        return e
    unevaluated = isinstance(e, (sp.Rel, sp.Contains, sp.Piecewise, *EXTENDED))
    return e.func(*args, evaluate=False) if unevaluated else e.func(*args)


def _is_checkable(condition: Basic, problem: Problem) -> bool:
    """Whether finitely many numbers can settle it: it has no unknown function, and is no recurrence."""
    general = set(problem.general_indices())
    return not any(
        (isinstance(e, Expr) and e.args and not isinstance(e, _EVALUATED + _ELEMENTS))
        or (isinstance(e, sp.Indexed) and any(i.args and i.free_symbols & general for i in e.indices))
        for e in sp.preorder_traversal(condition)
    )
