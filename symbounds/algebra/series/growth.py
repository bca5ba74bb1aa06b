"""The limit of a derived value as a count, such as the round, or a parameter grows."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from sympy import (
    And,
    Determinant,
    Expr,
    Ge,
    Gt,
    Inverse,
    Le,
    Lt,
    MatMul,
    MatrixBase,
    MatrixExpr,
    Ne,
    Piecewise,
    Pow,
    S,
    Sum,
    Symbol,
    Tuple,
    degree,
    fraction,
    oo,
    ordered,
    sign,
)
from sympy.logic.boolalg import Boolean

from symbounds.algebra.conditions import Conditions, balanced, is_whole, merge
from symbounds.algebra.matrices.functions import determinant
from symbounds.algebra.matrices.words import combination, words, worked_out
from symbounds.algebra.norm import sqnorm
from symbounds.algebra.polynomials import gathered
from symbounds.algebra.rational import Atoms, factored, nonzero, vanishes
from symbounds.algebra.series.continuity import ELEMENTARY, is_indeterminate, is_undefined
from symbounds.algebra.series.expansion import Expander, NoExpansion, Series, Signs, UnknownSign
from symbounds.algebra.series.limits import leading, limit
from symbounds.algebra.signs import pruned
from symbounds.algebra.special import Special
from symbounds.algebra.sums.lucas import Lucas
from symbounds.algebra.sums.normal import normal_form
from symbounds.algebra.sums.recurrence import close_geometric
from symbounds.algebra.tidy import tidy
from symbounds.errors import DomainError, UnsupportedError, brief

_CONTINUOUS = (*ELEMENTARY, sqnorm)


def as_it_grows(value: Expr, conditions: Conditions, count: Symbol) -> tuple[Expr, Conditions]:
    """The limit and its conditions, for a formula that may hold powers `r**count`.

    The conditions gain `-1 < r < 1` for each ratio, and that no leading coefficient vanishes.
    """
    growth = _Limit(count, bool(count.is_integer) or is_whole(count) in conditions)
    whole = Tuple(value, *conditions)
    longer = Tuple(*(total for total in whole.atoms(Sum) if Tuple(*total.limits).has(count)))
    moving = {count, *(x for total in longer.atoms(Sum) for x in total.variables)}
    if sequences := [x for x in ordered(whole.atoms(Lucas)) if x.args[0].has(*moving)]:
        growth.needed += merge(*(x.stability() for x in sequences))
        if S.false in growth.needed:
            raise DomainError(f"The recurrence is not stable here, so no limit in {count} is taken.")
        (value, *rest), ratios = close_geometric(normal_form(whole, conditions), conditions, stable=True)
        conditions = merge(rest, ratios)
    try:
        result = growth.of(_scaled(value, count))
        kept = [growth.eventually(c, result) if count in c.free_symbols else c for c in conditions]
        if result.has(S.NaN, S.ComplexInfinity):
            raise growth.refusal(value)
    except _NoLimit as refusal:
        if S.false not in growth.needed:
            raise UnsupportedError(f"{refusal}: {_advice(value, count)}.") from None
        kept = []
    needed = merge(kept, growth.needed)
    if S.false in needed:
        raise DomainError(f"The result has no limit in {count} here: a power grows, or {count} is bounded.")
    return worked_out(result) if result.is_Matrix else tidy(result, needed), pruned(needed)


def removable(value: Expr, summed: Expr, conditions: Conditions, limit: Expr) -> Conditions:
    """The conditions that only closing the geometric sums of `summed` brought, and the limit does without.

    The sums are polynomials in the ratios, so they tend to the limit also where two ratios meet.
    """
    closed, ratios = close_geometric(normal_form(summed, conditions), conditions)
    if not ratios or not limit.is_rational_function() or limit.has(oo, -oo) or not vanishes(closed - value):
        return ()
    poles = nonzero(factored(fraction(factored(limit))[1]))
    return tuple(c for c in ratios if c not in poles)


def _advice(value: Expr, count: Symbol) -> str:
    """`sb.rate` is named only if it has a series to go by."""
    if value.has(MatrixExpr):
        return "give the matrices with .subs() first"
    try:
        leading(value, count, oo, Signs())
    except NoExpansion:
        return f"put in a large {count} instead"
    except UnknownSign:
        pass
    return "try sb.rate"


def _scaled(value: Expr, count: Symbol) -> Expr:
    """With the leading power of the count outside each determinant and inverse, where it can cancel."""

    def scaled(whole: Determinant | Inverse) -> Expr:
        terms, size = words(whole.arg), whole.arg.rows
        if not all(scale.is_rational_function(count) for scale in terms.values()):
            return whole
        parts = (fraction(factored(scale)) for scale in terms.values())
        power = max(degree(top, count) - degree(bottom, count) for top, bottom in parts)
        if power == 0:
            return whole
        rest = combination({word: factored(scale / count**power) for word, scale in terms.items()}, size)
        if isinstance(whole, Inverse):
            return MatMul(count**-power, Inverse(rest))
        return count ** (power * size) * determinant(rest)

    return value.xreplace({x: scaled(x) for x in value.atoms(Determinant, Inverse) if x.has(count)})


def require_joint_limit(value: Expr, counts: Sequence[Symbol]) -> None:
    """Refuse a limit in several variables that may depend on how fast each one grows."""

    def jointly(part: Expr) -> Expr:
        present = [count for count in counts if count in part.free_symbols]
        if len(present) < 2:
            try:
                return _Limit(present[0]).of(part) if present else part
            except _NoLimit as refusal:
                raise UnsupportedError(f"{refusal}: take one limit after the other.") from None
        if not (part.is_Add or part.is_Mul or part.is_Pow or isinstance(part, _CONTINUOUS)):
            return S.NaN
        limits = list(map(jointly, part.args))
        is_open = any(map(is_undefined, limits)) or is_indeterminate(part, limits)
        found = S.NaN if is_open else part.func(*limits)
        if is_undefined(found) and part.is_rational_function(*present):
            # In the reciprocals it is continuous at 0, unless its denominator vanishes there.
            top, bottom = fraction(factored(part.xreplace({count: 1 / count for count in present})))
            zero = dict.fromkeys(present, S.Zero)
            return top.xreplace(zero) / bottom.xreplace(zero)
        return found

    if sum(count in value.free_symbols for count in counts) > 1 and is_undefined(jointly(value)):
        raise UnsupportedError(
            f"The limit may depend on how {' and '.join(x.name for x in counts)} grow together. Take one "
            "limit after the other, or first put in one as a formula in the other."
        )


class _NoLimit(Exception):
    """The limit of a part is not found. Whoever has the whole formula adds the advice."""


class _Limit(Signs):
    """Goes part by part, which keeps the formula's shape, and leaves `0/0` and the like to the series."""

    def __init__(self, count: Symbol, is_count: bool = False) -> None:
        self.count, self.is_count = count, is_count
        self.needed: list[Boolean] = []

    def refusal(self, part: Expr) -> _NoLimit:
        return _NoLimit(f"Cannot take the limit of {brief(part)} in {self.count}")

    def eventually(self, condition: Boolean, result: Expr) -> Boolean:
        """A condition under which this one holds for all large counts."""
        if condition == is_whole(self.count):
            return S.true
        if isinstance(condition, Ne) and (gap := self.of(condition.lhs - condition.rhs)) != 0:
            return Ne(gap, 0)
        if not isinstance(condition, Ge | Gt | Le | Lt):
            raise self.refusal(condition)
        index, size = (side.as_coeff_Add()[1] for side in (condition.lts, condition.gts))
        if index == self.count != size and size.is_Symbol and self.is_count and not result.has(size):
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
        if expression.is_Pow and expression.exp.has(self.count) and not expression.base.has(self.count):
            return self._power(expression)
        if isinstance(expression, Determinant):
            return determinant(self._regular(expression.arg))
        if expression.is_Matrix:
            return self._of_matrix(expression)
        if self._fades(expression):
            return S.Zero
        if not (
            expression.is_Add
            or expression.is_Mul
            or expression.is_Pow
            or expression.is_Symbol
            or isinstance(expression, _CONTINUOUS)
        ):
            raise self.refusal(expression)
        before = len(self.needed)
        parts = [self.of(argument) for argument in expression.args]
        if expression.is_Mul and oo in parts:
            parts = [part for part in parts if not _is_volume(part.as_base_exp()[0])]
        is_open = is_indeterminate(expression, parts)
        result = S.NaN if is_open else expression.func(*parts) if parts else oo
        if not any(x.has(oo, -oo, S.NaN, S.ComplexInfinity) for x in (result, *parts)):
            if expression.is_Pow and expression.exp.is_negative and not _is_volume(parts[0]):
                self.needed.append(Ne(parts[0], 0))
            return result
        attempted, self.needed = self.needed, self.needed[:before]
        with suppress(NoExpansion, UnknownSign):
            return self._by_series(expression)
        finite = [part for part in parts if expression.is_Mul and not part.has(oo, -oo) and part != 0]
        self.needed = attempted + [Ne(part, 0) for part in finite]
        return result

    def _of_matrix(self, matrix: MatrixExpr) -> MatrixExpr:
        def finite(scale: Expr) -> Expr:
            if (found := self.of(scale)).has(oo, -oo) or is_undefined(found):
                raise self.refusal(matrix)
            return found

        def factor(x: MatrixExpr) -> MatrixExpr:
            if isinstance(x, Inverse):
                return Inverse(self._regular(x.arg))
            if isinstance(x, MatrixBase):
                return x.applyfunc(finite)
            if x.has(self.count):
                raise self.refusal(x)
            return x

        if isinstance(matrix, MatrixBase):
            return factor(matrix)
        terms = ((tuple(map(factor, word)), finite(scale)) for word, scale in words(matrix).items())
        return combination(gathered(terms), matrix.rows)

    def _regular(self, matrix: MatrixExpr) -> MatrixExpr:
        """The limit of a matrix that is inverted, or whose determinant is taken."""
        if not words(found := self._of_matrix(matrix)):
            raise self.refusal(matrix)
        return found

    def _fades(self, x: Expr) -> bool:
        """Whether it is a late term of a sequence, whose stability `as_it_grows` has required."""
        if not isinstance(x, Lucas) or any(weight.has(self.count) for weight in x.args[1:]):
            return False
        slope = x.args[0].diff(self.count)
        return bool(slope.is_positive and not slope.has(self.count))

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

    def _by_series(self, expression: Expr) -> Expr:
        atoms = Atoms()
        powers = {x: atoms.of(x, generic=True) for x in expression.atoms(Pow) if x.exp.has(self.count)}
        # A power that grows is the reciprocal of one that dies away.
        fading = {
            name: _Fading(x, self.count) ** (1 if self._power(x) == 0 else -1)
            for x, name in atoms.items()
            if x.is_Pow and x.exp.has(self.count) and not x.base.has(self.count)
        }
        kept = {x: form for x, form in powers.items() if not x.base.has(self.count)}
        plain = atoms.show(expression.xreplace(kept).xreplace(fading))
        late = {x: _Fading(x, self.count) for x in plain.atoms(Lucas) if self._fades(x)}
        plain = factored(plain.xreplace(late)) if fading or late else plain
        with suppress(UnknownSign):
            return factored(limit(plain, self.count, oo, self))
        ((lead, size),) = leading(plain, self.count, oo, self)[0]
        self.nonzero(lead)
        return sign(factored(lead)) * limit(size, self.count, oo, self)

    def nonzero(self, constant: Expr) -> bool:
        self.needed += nonzero(factored(constant))
        return True


def _is_volume(x: Expr) -> bool:
    """Whether it is the determinant of a matrix that is evidently positive definite."""
    terms = words(x.arg) if isinstance(x, Determinant) else {}
    is_plain = all(len(word) <= 1 and all(m.is_symbol for m in word) for word in terms)
    return bool(terms) and is_plain and all(scale.is_positive for scale in terms.values())


class _Fading(Special):
    """`_Fading(power, count)` is a power that dies away, and so ends up below every power of the count."""

    def _expansion(self, expander: Expander) -> Series | None:
        is_by_powers = expander.expand(self.args[1]).order == -1  # It need not be below an exponential.
        return Series((), S(4 * expander.size)) if is_by_powers else None
