"""The limit of a derived value as a count, such as the round, grows."""

from __future__ import annotations

from sympy import (
    Abs,
    And,
    Expr,
    Ge,
    Gt,
    LambertW,
    Le,
    Lt,
    Max,
    Min,
    Ne,
    Piecewise,
    Poly,
    Pow,
    S,
    Symbol,
    cancel,
    exp,
    fraction,
    log,
    oo,
    sign,
)
from sympy.logic.boolalg import Boolean

from symbounds.algebra.conditions import Conditions, balanced, is_whole, merge
from symbounds.algebra.norm import sqnorm
from symbounds.algebra.rational import Atoms, factored, nonzero
from symbounds.algebra.signs import pruned
from symbounds.algebra.tidy import tidy
from symbounds.errors import DomainError, UnsupportedError

_CONTINUOUS = (log, exp, LambertW, Min, Max, Abs, sqnorm)


def as_it_grows(value: Expr, conditions: Conditions, count: Symbol) -> tuple[Expr, Conditions]:
    """The limit and its conditions, for a continuous function of powers `r**count` and rational functions.

    The conditions gain `-1 < r < 1` for each ratio, and that no leading coefficient vanishes.
    """
    limit = _Limit(count)
    result = limit.of(value)
    kept = [limit.eventually(c, result) if count in c.free_symbols else c for c in conditions]
    needed = merge(kept, limit.needed)
    if S.false in needed:
        raise DomainError(f"The result has no limit in {count} here: a power grows, or {count} is bounded.")
    if result.has(S.NaN, S.ComplexInfinity):
        raise limit.refusal(value)
    return tidy(result, needed), pruned(needed)


class _Limit:
    def __init__(self, count: Symbol) -> None:
        self.count = count
        self.needed: list[Boolean] = []

    def refusal(self, part: Expr) -> UnsupportedError:
        return UnsupportedError(
            f"Cannot take the limit of {part} in {self.count} by continuity: try sb.rate."
        )

    def eventually(self, condition: Boolean, result: Expr) -> Boolean:
        """A condition under which this one holds for all large counts."""
        if condition == is_whole(self.count):
            return S.true
        if not isinstance(condition, Ge | Gt | Le | Lt):
            raise self.refusal(condition)
        if condition.lts == self.count and condition.gts.is_Symbol and not result.has(condition.gts):
            return S.true  # The number of rounds grows with the round.
        gap = self.of(condition.gts - condition.lts)
        if gap == 0:
            raise self.refusal(condition)
        sides = self.of(condition.lts), self.of(condition.gts)
        return Gt(gap, 0) if any(side.has(oo, -oo) for side in sides) else Lt(*sides)

    def of(self, expression: Expr) -> Expr:
        if self.count not in expression.free_symbols:
            return expression
        if isinstance(expression, Piecewise):
            (value, condition), *others = expression.args
            if [piece.args for piece in others] != [(oo, S.true)]:
                raise self.refusal(expression)
            # Within a CGF's open domain nothing divides by 0, so the value's own conditions are not needed.
            for power in (x for x in value.atoms(Pow) if x.exp.has(self.count)):
                self._power(power)
            domain = And(*(self.eventually(part, value) for part in And.make_args(condition)))
            return Piecewise((_Limit(self.count).of(value), domain), (oo, True))
        if expression.is_Pow and expression.exp.has(self.count):
            return self._power(expression)
        if not (
            expression.is_Add
            or expression.is_Mul
            or expression.is_Pow
            or expression.is_Symbol
            or isinstance(expression, _CONTINUOUS)
        ):
            raise self.refusal(expression)
        # Going part by part keeps the formula's shape, but is safe only while no part grows or divides by 0.
        before = len(self.needed)
        parts = [self.of(argument) for argument in expression.args]
        result = expression.func(*parts) if parts else oo
        if not any(x.has(oo, -oo, S.NaN, S.ComplexInfinity) for x in (result, *parts)):
            if expression.is_Pow and expression.exp.is_negative:
                self.needed.append(Ne(parts[0], 0))
            return result
        attempted, self.needed = self.needed, self.needed[:before]
        rational = self._rational(expression)
        if rational is not None:
            return rational
        finite = [part for part in parts if expression.is_Mul and not part.has(oo, -oo) and part != 0]
        self.needed = attempted + [Ne(part, 0) for part in finite]
        return result

    def _power(self, power: Pow) -> Expr:
        slope = power.exp.diff(self.count)
        if (
            power.base.has(self.count)
            or slope.has(self.count)
            or not (slope.is_positive or slope.is_negative)
        ):
            raise self.refusal(power)
        ratio = power.base if slope.is_positive else 1 / power.base
        if ratio.is_Rational and ratio > 1:
            return oo
        self.needed += [balanced(Gt, 1 - ratio), balanced(Gt, 1 + ratio)]
        return S.Zero

    def _rational(self, expression: Expr) -> Expr | None:
        """The limit of a ratio of polynomials in the count and in powers that die away."""
        atoms = Atoms()
        hidden = atoms.of(expression, generic=True)
        varying = {x: atoms.show(x) for x in hidden.free_symbols - {self.count}}
        powers = {x: atom for x, atom in varying.items() if self.count in atom.free_symbols}
        if not all(atom.is_Pow and atom.exp.has(self.count) for atom in powers.values()):
            return None
        # A power that grows is the reciprocal of one that dies away.
        hidden = hidden.xreplace({x: 1 / x for x, atom in powers.items() if self._power(atom) != 0})
        dead = dict.fromkeys(powers, S.Zero)
        top, bottom = (Poly(x.xreplace(dead), self.count) for x in fraction(cancel(hidden)))
        if bottom.is_zero:
            raise self.refusal(expression)
        lead = factored(atoms.show(top.LC() / bottom.LC()))
        self.needed += nonzero(factored(atoms.show(bottom.LC())))
        if top.is_zero or top.degree() < bottom.degree():
            return S.Zero
        if top.degree() == bottom.degree():
            return lead
        self.needed.append(Ne(lead, 0))
        return sign(lead) * oo
