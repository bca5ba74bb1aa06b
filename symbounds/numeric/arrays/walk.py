"""Evaluate an expression on arrays by walking it. No code is generated, so any name is safe."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import lru_cache, reduce
from operator import eq, ge, gt, le, lt, ne
from typing import Any, NamedTuple

import numpy as np
from sympy import (
    Add,
    And,
    Basic,
    Contains,
    Eq,
    Expr,
    Heaviside,
    Indexed,
    IndexedBase,
    KroneckerDelta,
    Max,
    Min,
    Mul,
    Ne,
    Not,
    Or,
    Piecewise,
    Pow,
    Product,
    S,
    Sum,
    binomial,
    factorial,
    gamma,
)
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symbounds.algebra.special import Special
from symbounds.algebra.sums.largest import Largest
from symbounds.algebra.table import Entry
from symbounds.numeric.arrays import floats, primitives, ranges, rewrite
from symbounds.numeric.arrays.floats import Approx, add, multiply
from symbounds.numeric.arrays.functions import FUNCTIONS, LAMBERT_GAP, binomial_mass, log_gamma, remainder
from symbounds.numeric.arrays.inputs import as_approx, table_values

# How many numbers are worked on at once: few enough to stay in the processor's cache.
BLOCK = 1 << 15

# Other forms are tried for values with a relative error above this.
_POOR = 1e-14


class Truth(NamedTuple):
    """Where a condition surely holds, and where it surely fails."""

    yes: Any
    no: Any


class Frame:
    """Exact values of some variables, as arrays that broadcast, within a frame that gives the others.

    A subexpression is evaluated once, in the outermost frame that has all its variables. `tries` is how
    deep other forms of it may be nested, and `crowd` is how many poor values it takes to try them.
    `accurate(expression, frame)` serves `_array` methods.
    """

    def __init__(
        self,
        given: Mapping[Basic, Any],
        parent: Frame | None = None,
        *,
        dtype: Any = np.float64,
        tries: int = 0,
        crowd: int = 1,
        accurate: Callable[[Expr, Frame], Any] | None = None,
    ) -> None:
        self.given, self.parent = given, parent
        self.dtype: Any = parent.dtype if parent else dtype
        self.tries: int = parent.tries if parent else tries
        self.crowd: int = parent.crowd if parent else crowd
        self.accurate: Any = parent.accurate if parent else accurate
        self.depth: int = max([parent.depth if parent else 0, *map(len, _point_shapes(given))])
        self.runs: dict[Basic, range] = {}  # An index that counts up by one, for which a slice will do.
        self._known: dict[Basic, Approx] = {}
        self._names = {key.args[0] if isinstance(key, IndexedBase) else key for key in given}

    def variables(self, expression: Basic) -> dict[Basic, Any]:
        """The arrays that the expression depends on."""
        outer = self.parent.variables(expression) if self.parent else {}
        return outer | {x: a for x, a in self.given.items() if getattr(x, "label", x) in free(expression)}

    def shape(self, expression: Basic) -> tuple[int, ...]:
        return np.broadcast_shapes(*_point_shapes(self.variables(expression)))

    def value(self, expression: Basic) -> Approx:
        if isinstance(expression, Indexed) and expression.args[1] in self.runs:
            return self._direct(expression)  # A slice costs less than comparing two elements does.
        if (known := self._known.get(expression)) is not None:
            return known
        if self.parent is not None and self._names.isdisjoint(free(expression)):
            return self.parent.value(expression)
        if expression in self.given:
            result = as_approx(self.given[expression], self.dtype)
        else:
            form = rewrite.preferred(expression)
            result = (
                self._direct(expression) if form is expression or form == expression else self.value(form)
            )
            if self.tries and expression.args:
                result = self._improved(expression, result)
            if result.whole == math.inf and _is_integer(expression):
                result = floats.as_whole(result)
        self._known[expression] = result
        return result

    def within(self, given: Mapping[Basic, Any]) -> Frame:
        return Frame(given, self)

    def _improved(self, expression: Expr, best: Approx) -> Approx:
        # Another form may be defined where this one is not, so nan stands, unless it came from 0 * inf.
        defined = np.True_ if isinstance(expression, Mul | Sum) else ~np.isnan(best.x)
        others = rewrite.alternatives(expression)
        while (
            np.count_nonzero(defined & ~best.within(_POOR)) >= self.crowd
            and (form := next(others, None)) is not None
        ):
            self.tries -= 1
            other = self._direct(form) if form is expression else self.value(form)
            self.tries += 1
            better = (other.error < best.error) | np.isnan(best.x + best.error) | other.within(0)
            better &= defined & ~np.isnan(other.x) & (other.error < np.inf) & ~best.within(0)
            best = floats.choose(better, other, best)
        return best

    def _direct(self, expression: Any) -> Approx:
        kind = type(expression)
        if kind in _OPERATIONS:
            return _OPERATIONS[kind](self, expression)
        if kind in FUNCTIONS and len(expression.args) == 1:
            return FUNCTIONS[kind](self.value(expression.args[0]))
        if (expression.is_Number or expression.is_NumberSymbol) and expression is not S.NaN:
            return floats.constant(expression, self.dtype)
        if isinstance(expression, Special):
            return self._own_method(expression)
        return floats.unknown(self.dtype)

    def _own_method(self, expression: Any) -> Approx:
        def evaluate(part: Expr, extra: Mapping[Basic, Any] | None = None) -> Any:
            return self.accurate(
                part, Frame({x: np.asarray(v) for x, v in extra.items()}, self) if extra else self
            )

        if (found := expression._array(evaluate)) is None:
            return floats.unknown(self.dtype)
        x = np.asarray(found, dtype=self.dtype)
        faint = (np.abs(x) < 1e-300) & (x != 0)
        return floats.bounded(x, np.where(faint, np.inf, 2e-14))

    def truth(self, condition: Boolean) -> Truth:
        if isinstance(condition, Relational):
            a, b = map(self._as_given, condition.args)
            if a is not None and b is not None and {type(a), type(b)} != {float, np.ndarray}:
                holds = np.bool_(_TESTS[condition.rel_op](a, b))
                return Truth(holds, ~holds)
            return compare(condition.rel_op, self.value(condition.lhs), self.value(condition.rhs))
        if condition is S.true or condition is S.false:
            return Truth(np.bool_(bool(condition)), np.bool_(not condition))
        if isinstance(condition, Not):
            return Truth(*reversed(self.truth(condition.args[0])))
        if isinstance(condition, And | Or):
            yes, no = zip(*map(self.truth, condition.args), strict=True)
            both, either = np.logical_and, np.logical_or
            if isinstance(condition, And):
                return Truth(reduce(both, yes), reduce(either, no))
            return Truth(reduce(either, yes), reduce(both, no))
        if isinstance(condition, Contains) and condition.args[1] == S.Integers:
            return self._integrality(condition.args[0])
        if isinstance(condition, Boolean) and condition.args and (simple := condition.to_nnf()) != condition:
            return self.truth(simple)
        return Truth(np.False_, np.False_)

    def _as_given(self, x: Basic) -> int | float | np.ndarray | None:
        """One number, or an array of integers. These compare exactly, with no rounding to allow for."""
        if x.is_Integer:
            return x.p
        if (array := self.given.get(x)) is None:
            return self.parent._as_given(x) if self.parent and x.is_Symbol else None
        if array.dtype.kind in "iu":
            return array if array.ndim else array.item()
        return (
            array.item() if not array.ndim and array.dtype == np.float64 and not math.isnan(array) else None
        )

    def _integrality(self, x: Expr) -> Truth:
        if isinstance(self._as_given(x), int | np.ndarray) or (a := self.value(x)).whole < math.inf:
            return Truth(np.True_, np.False_)
        off = np.abs(a.x - np.rint(a.x))
        return Truth((off == 0) & (a.error == 0), off > np.abs(a.x) * a.error)


def _point_shapes(given: Mapping[Basic, Any]) -> list[tuple[int, ...]]:
    return [array.shape for x, array in given.items() if not isinstance(x, IndexedBase)]


@lru_cache(maxsize=1 << 14)
def free(expression: Basic) -> frozenset[Basic]:
    return frozenset(expression.free_symbols)


@lru_cache(maxsize=1 << 14)
def _is_integer(expression: Expr) -> bool:
    if isinstance(expression, binomial | factorial):
        return all(argument.is_integer for argument in expression.args)
    return bool(expression.is_integer)


_TESTS = {"==": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}


def compare(relation: str, a: Approx, b: Approx) -> Truth:
    if relation in (">", ">="):
        relation, a, b = relation.replace(">", "<"), b, a
    test, exact = _TESTS[relation], a.exact and b.exact
    if exact and not a.x.ndim and not b.x.ndim and a.x == a.x and b.x == b.x:
        return Truth(test(a.x, b.x), ~test(a.x, b.x))
    if a.uniform and b.uniform and relation != "==":
        top, bottom = (a.high, b.low) if exact else (a.high + abs(a.high) * 1e-9, b.low - abs(b.low) * 1e-9)
        if a.error + b.error < 1e-10 and (top < bottom or (exact and relation == "<=" and top == bottom)):
            return Truth(np.True_, np.False_)
    sure = add(a, b, -1).within(0.5) if not exact else ~(np.isnan(a.x) | np.isnan(b.x))
    sure = sure | np.isinf(a.x) & np.isinf(b.x) & (a.error + b.error < 1)
    holds = test(a.x, b.x)
    return Truth(holds & sure, ~holds & sure)


@lru_cache(maxsize=4096)
def signed_terms(total: Add) -> list[tuple[int, Expr]]:
    """The terms with their signs, those that are added first."""
    terms = [(-1, -term) if term.as_coeff_Mul()[0] == -1 else (1, term) for term in total.args]
    return sorted(terms, key=lambda pair: -pair[0])


def _add(frame: Frame, total: Add) -> Approx:
    (sign, first), *rest = signed_terms(total)
    result = frame.value(first)
    for other, term in rest:
        result = add(result, frame.value(term), sign * other)
    return result if sign > 0 else -result


@lru_cache(maxsize=4096)
def factors(product: Mul) -> tuple[list[Expr], list[Expr], list[Boolean]]:
    """The factors above and below the line, and the conditions that Kronecker deltas stand for."""
    top, bottom, conditions = [], [], []
    for factor in product.args:
        if isinstance(factor, KroneckerDelta):
            conditions.append(Eq(*factor.args[:2], evaluate=False))
        elif factor.is_Add and isinstance(1 - factor, KroneckerDelta):
            conditions.append(Ne(*(1 - factor).args[:2], evaluate=False))
        elif factor.is_Pow and factor.exp.is_Rational and factor.exp < 0:
            bottom.append(factor.base if factor.exp == -1 else Pow(factor.base, -factor.exp, evaluate=False))
        else:
            top.append(factor)
    return top or [S.One], bottom, conditions


def _multiply(frame: Frame, product: Mul) -> Approx:
    top, bottom, conditions = factors(product)
    steps = [(multiply, frame.value(f)) for f in top] + [(floats.divide, frame.value(f)) for f in bottom]
    (_, result), *rest = steps
    for operation, factor in sorted(rest, key=lambda step: step[1].x.size):
        result = operation(result, factor)
    # A term that a delta removes counts as 0 even where it is undefined, as in a sum over i != k.
    for condition in conditions:
        result = _select(frame.truth(condition), result, frame.value(S.Zero))
    return result


def _select(truth: Truth, a: Approx, b: Approx) -> Approx:
    result = floats.choose(truth.yes, a, b)
    sure = truth.yes | truth.no
    return result if sure.all() else floats.choose(sure, result, floats.unknown(a.x.dtype.type))


def _power(frame: Frame, expression: Pow) -> Approx:
    base, exponent = frame.value(expression.base), expression.exp
    if exponent.is_Rational and exponent.q <= 2 and 0 < abs(exponent.p) <= 16:
        result = floats.whole_power(base if exponent.q == 1 else floats.square_root(base), abs(exponent.p))
        return result if exponent.p > 0 else floats.divide(frame.value(S.One), result)
    return floats.power(base, frame.value(exponent))


def _pieces(frame: Frame, expression: Piecewise, start: int = 0) -> Approx:
    for place, (value, condition) in enumerate(expression.args[start:], start):
        truth = frame.truth(condition)
        if truth.yes.all():
            return frame.value(value)
        if not truth.no.all():
            return _select(truth, frame.value(value), _pieces(frame, expression, place + 1))
    return floats.unknown(frame.dtype)


def _binomial(frame: Frame, expression: binomial) -> Approx:
    n, k = expression.args
    whole, first, second = (log_gamma(frame.value(m + 1)) for m in (n, k, n - k))
    result = floats.exponential(add(whole, add(first, second), -1))
    if k.is_integer and n.is_integer:
        outside = And(n >= 0, Or(k < 0, k > n))
        result = _select(frame.truth(outside), frame.value(S.Zero), result)
    return result


_OPERATIONS: dict[type, Callable[[Frame, Any], Approx]] = {
    Add: _add,
    Mul: _multiply,
    Pow: _power,
    Piecewise: _pieces,
    Sum: ranges.total,
    Product: ranges.total,
    Largest: ranges.largest,
    binomial: _binomial,
    factorial: lambda frame, e: frame.value(gamma(e.args[0] + 1, evaluate=False)),
    Max: lambda frame, e: reduce(floats.larger, map(frame.value, e.args)),
    primitives.Larger: lambda frame, e: floats.larger(*map(frame.value, e.args)),
    Min: lambda frame, e: -reduce(floats.larger, (-frame.value(x) for x in e.args)),
    Heaviside: lambda frame, e: frame.value(e.rewrite(Piecewise)),
    KroneckerDelta: lambda frame, e: _multiply(frame, Mul(e, 1, evaluate=False)),
    Indexed: lambda frame, e: ranges.element(frame, frame.value(e.base), e.indices),
    Entry: lambda frame, e: ranges.element(frame, table_values(e.args[0], frame.dtype), e.args[1:]),
    primitives.LambertGap: lambda frame, e: LAMBERT_GAP[int(e.args[1])](frame.value(e.args[0])),
    primitives.BinomialMass: lambda frame, e: binomial_mass(*map(frame.value, e.args)),
    primitives.Remainder: lambda frame, e: remainder(frame.value(e.args[0]), e.args[1].name, int(e.args[2])),
}
