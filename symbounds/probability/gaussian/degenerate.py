"""Whether a variance is positive, and the simplest condition that says when it is."""

from __future__ import annotations

from functools import lru_cache

from sympy import (
    Add,
    Dummy,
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
    Piecewise,
    S,
    Sum,
    Symbol,
    count_ops,
)
from sympy.logic.boolalg import Boolean

from symbounds.algebra.conditions import Conditions, balanced, evident, is_whole, merge
from symbounds.algebra.polynomials import one_fraction
from symbounds.algebra.rational import factored, vanishes
from symbounds.algebra.sums.normal import has_sum, in_range, normal_form, peel
from symbounds.algebra.sums.recurrence import close_geometric
from symbounds.algebra.values import variables
from symbounds.prover import holds


@lru_cache(maxsize=4096)
def surely_positive(expression: Expr, known: Conditions, strict: bool = True) -> bool:
    """Whether it is above 0 (or at least 0) wherever it is defined. `False` says nothing."""
    if expression.is_positive or (not strict and expression.is_nonnegative):
        return True
    if expression.is_number:
        return False
    if expression.is_Mul and all(surely_positive(part, known, strict) for part in expression.args):
        return True
    if expression.is_Pow and surely_positive(expression.base, known):
        return True
    if expression.is_Pow and expression.exp.is_even and not strict:
        return True
    if evident((Gt if strict else Ge)(expression, 0, evaluate=False), known):
        return True
    bare = _as_signs(expression, known, {})
    forms = (form for form in (bare, one_fraction(bare, expanded=True)) if form is not None)
    return any(form.is_positive if strict else form.is_nonnegative for form in forms)


def _as_signs(expression: Expr, known: Conditions, seen: dict[Expr, Expr]) -> Expr:
    """The expression with each atom written as its least value plus an unknown of known sign."""
    if expression.is_Rational:
        return expression
    if expression.is_Add or expression.is_Mul:
        return expression.func(*(_as_signs(part, known, seen) for part in expression.args))
    if expression.is_Pow and expression.exp.is_Integer:
        return _as_signs(expression.base, known, seen) ** expression.exp
    if expression not in seen:
        seen[expression] = _atom_as_sign(expression, known, seen)
    return seen[expression]


def _atom_as_sign(atom: Expr, known: Conditions, seen: dict[Expr, Expr]) -> Expr:
    slack = Dummy(nonnegative=True)
    if isinstance(atom, Sum):
        term, (index, lower, upper) = peel(atom)
        if not surely_positive(term, known + in_range(index, lower, upper), strict=False):
            return Dummy(real=True)
        for point in (*_indices_within(known, lower, upper), upper, lower):
            if all(evident(condition, known) for condition in in_range(point, lower, upper)):
                one = normal_form(term.xreplace({index: point}), known)
                if surely_positive(one, known):
                    many = evident(Gt(upper, lower), known) and surely_positive(term, known)
                    return _as_signs(one, known, seen) + (Dummy(positive=True) if many else slack)
        return slack
    if isinstance(atom, Piecewise) and all(surely_positive(piece.expr, known, False) for piece in atom.args):
        return Dummy(positive=True) if all(surely_positive(p.expr, known) for p in atom.args) else slack
    if atom.is_integer and evident(Ge(atom, 1), known):
        return (2 if evident(Ge(atom, 2), known) else 1) + slack
    if evident(Gt(atom, 0, evaluate=False), known) or (atom.is_Pow and surely_positive(atom.base, known)):
        return Dummy(positive=True)
    if evident(Ge(atom, 0, evaluate=False), known) or (atom.is_Pow and (atom.exp / 2).is_integer):
        return slack
    return Dummy(real=True)


def _indices_within(known: Conditions, lower: Expr, upper: Expr) -> list[Symbol]:
    """The free indices that the conditions place in this range."""
    below = (c.lts for c in known if c.is_Relational and not isinstance(c, Eq | Ne) and c.gts == upper)
    return [x for x in below if x.is_Symbol and x.is_integer and evident(Ge(x, lower), known)]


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
        lacking = any(total - gap == term.xreplace({index: x}) for x in _indices_within(known, lower, upper))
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
