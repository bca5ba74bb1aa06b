"""Whether a variance is positive, and the simplest condition that says when it is."""

from __future__ import annotations

from sympy import (
    Add,
    Eq,
    Expr,
    Ge,
    Gt,
    Indexed,
    KroneckerDelta,
    Le,
    Lt,
    Mul,
    Ne,
    Or,
    S,
    Sum,
    count_ops,
)
from sympy.logic.boolalg import Boolean

from symbounds.algebra.conditions import Conditions, balanced, is_whole, merge
from symbounds.algebra.matrices.letters import without_letters
from symbounds.algebra.rational import factored, vanishes
from symbounds.algebra.signs import evident, indices_within, surely_positive
from symbounds.algebra.sums.ranges import has_sum, peel
from symbounds.algebra.sums.recurrence import close_geometric
from symbounds.algebra.table import completed
from symbounds.algebra.values import variables
from symbounds.prover import holds


def unsettled(conditions: Conditions, known: Conditions) -> Conditions:
    """Those not shown to hold. The prover is asked only short ones, on a parameter with an assumed range."""
    ranges = (c for c in known if isinstance(c, Ge | Gt | Le | Lt) and _is_short(c))
    assumed = {x for condition in ranges for x in variables(condition) if not x.is_integer}
    assumed -= {x for x in assumed if is_whole(x) in known}
    return tuple(c for c in conditions if not (variables(c) & assumed and _is_short(c) and holds(c, known)))


def _is_short(condition: Boolean) -> bool:
    return not has_sum(condition) and count_ops(condition) <= 16


def alternatives(variance: Expr, known: Conditions) -> list[tuple[bool, Conditions]]:
    """Whether a variance is positive, with the conditions for each possible answer; positive first."""
    variance = completed(without_letters(variance))
    if variance == 0 or vanishes(close_geometric(variance, known)[0]):
        return [(False, ())]
    even, odd, sign = [], [], S.One
    for part in Mul.make_args(factored(variance)):
        base, power = part.args if part.is_Pow and part.exp.is_Integer else (part, S.One)
        if surely_positive(base, known) or evident(Ne(base, 0), known) and power.is_even:
            continue
        if surely_positive(-base, known):
            sign *= S.NegativeOne**power
        elif power.is_odd:
            odd.append(base ** (1 if power > 0 else -1))
        elif power > 0:
            even.append(base)
    gaps = [(Ne, base) for base in even] + [(Gt, sign * Mul(*odd))] * bool(odd)
    needed = merge(_plainly(kind, gap, known) for kind, gap in gaps)
    if S.false in needed:
        return [(False, ())]
    needed = unsettled(needed, known)
    if not needed:
        return [(True, ())]
    return [(True, needed), (False, (_denial(needed),))]


def _plainly(kind: type, gap: Expr, known: Conditions) -> Expr:
    """`kind(gap, 0)`, as a condition on the sizes or the indices where it comes to that."""
    deltas = gap.atoms(KroneckerDelta)
    if len(deltas) == 1 and not gap.has(Sum):
        delta = deltas.pop()
        values = {Ne: gap.xreplace({delta: S.Zero}), Eq: gap.xreplace({delta: S.One})}
        for relation, other in ((Ne, Eq), (Eq, Ne)):
            if vanishes(values[other]) and surely_positive(values[relation], known):
                return relation(*delta.args)
    for total in (x for x in Add.make_args(gap) if isinstance(x, Sum)):
        term, (index, lower, upper) = peel(total)
        lacking = any(total - gap == term.xreplace({index: x}) for x in indices_within(known, lower, upper))
        if lacking and surely_positive(term, known):
            return balanced(Gt, upper - lower)
    return balanced(kind, gap) if gap.is_polynomial() and not gap.has(Sum, Indexed) else kind(gap, 0)


def _denial(conditions: Conditions) -> Expr:
    """That some condition fails. As a variance is never negative, one that is not positive is 0."""
    denials = []
    for condition in conditions:
        if isinstance(condition, Ge) and (condition.lhs - condition.rhs).is_integer:
            denials.append(Eq(condition.lhs, condition.rhs - 1))
        else:
            denials.append(Eq(*condition.args) if isinstance(condition, Gt) else ~condition)
    return Or(*denials)
