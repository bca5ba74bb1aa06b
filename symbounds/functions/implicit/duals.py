"""Legendre duals and their inverses that have no closed form, as SymPy functions.

Each takes `(Lambda(lam, psi), y, start, end)`, for a `psi` that is smooth and strictly convex on
`start < lam < end`. Derivatives and series are those of an optimum strictly inside that interval.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import sympy as sp
from sympy import Basic, Dummy, Expr, Ge, Lambda, S, Symbol, oo

from symbounds.algebra.conditions import Conditions
from symbounds.algebra.derivative import derivative
from symbounds.algebra.hiding import sealed
from symbounds.algebra.series.expansion import (
    SMALL,
    Expander,
    GenericSigns,
    NoExpansion,
    Series,
    Signs,
    UnknownSign,
)
from symbounds.algebra.series.limits import limit, taylor
from symbounds.algebra.special import Evaluate
from symbounds.functions.evalf import Evaluable
from symbounds.functions.implicit.reversion import expand_implicit, revert

# One bound variable for all, so that equal functions look equal.
BOUND = Dummy("lambda", positive=True, dummy_index=-1000)
_OUTER = Dummy(positive=True)


class _Implicit(Evaluable):
    nargs = 4
    is_operator = True
    is_extended_real = True

    # Whether the optimum solves `lam psi' - psi = y`, as for an inverse, or `psi' = y`, as for a dual.
    inverse: bool

    @classmethod
    def of(cls, psi: Expr, lam: Symbol, y: Expr, start: Expr = S.Zero, end: Expr = oo) -> Expr:
        return cls(Lambda(BOUND, psi.xreplace({lam: BOUND})), y, start, end)

    @classmethod
    def eval(cls, function: Lambda, y: Expr, start: Expr, end: Expr) -> Expr | None:
        if cls.inverse and y == 0 and start == 0:
            return cls._at_end(function, S.Zero)
        if y is oo:
            return cls._at_end(function, end)
        return None

    @classmethod
    def _at_end(cls, function: Lambda, end: Expr) -> Expr | None:
        return end

    @property
    def is_number(self) -> bool:
        return not self.free_symbols

    @property
    def lam(self) -> Symbol:
        return self.args[0].variables[0]

    @property
    def psi(self) -> Expr:
        return self.args[0].expr

    @property
    def level(self) -> Expr:
        """The increasing function of `lam` that equals `y` at the optimum."""
        slope = derivative(self.psi, self.lam)
        return self.lam * slope - self.psi if self.inverse else slope

    @property
    def growth(self) -> Expr:
        """The derivative of the level."""
        return derivative(self.psi, self.lam, 2) * (self.lam if self.inverse else 1)

    @property
    def optimum(self) -> Expr:
        return (InverseOptimum if self.inverse else DualOptimum)(*self.args)

    def _partials(self, x: Symbol) -> tuple[Expr, Expr]:
        """The derivatives by `y` and by a parameter `x` of psi, as functions of the optimal `lam`."""
        raise NotImplementedError

    def _at_optimum(self) -> Expr:
        """The value, as a function of the optimal `lam`."""
        raise NotImplementedError

    def _enclose(self, evaluate: Evaluate, low: Any, high: Any) -> Any:
        """A ball for the value, given that the optimum lies between two exact points."""
        raise NotImplementedError

    def fdiff(self, argindex: int = 2) -> Expr:
        if argindex != 2:
            raise sp.core.function.ArgumentIndexError(self, argindex)
        return self._partials(Dummy())[0].subs(self.lam, self.optimum)

    def _eval_derivative(self, x: Symbol) -> Expr:
        return self.fdiff() * self.args[1].diff(x) + self._partials(x)[1].subs(self.lam, self.optimum)

    def _ball(self, evaluate: Evaluate, precision: int) -> Any:
        from flint import arb

        from symbounds.functions.crossing import bracket

        y, start, end = map(evaluate, self.args[1:])
        if self.inverse and y.is_zero() and start.is_zero():
            at_zero = self._at_end(self.args[0], S.Zero)
            return arb.nan() if at_zero is None else evaluate(at_zero)
        if not (y.is_finite() and start < end):
            return arb.nan()
        level = self.level
        if not self.inverse and y <= evaluate(level, {self.lam: start}):  # The supremum is at the start.
            return start if isinstance(self, _Optimum) else start * y - evaluate(self.psi, {self.lam: start})
        growth = self.growth
        low, high = bracket(
            lambda x: evaluate(level, {self.lam: x}) - y,
            lambda x: evaluate(growth, {self.lam: x}),
            start,
            end,
            precision,
        )
        if low is None or evaluate(growth, {self.lam: low}) < 0:
            return arb.nan()
        return self._enclose(evaluate, low, high)

    def _array(self, evaluate: Evaluate) -> Any:
        from symbounds.functions.implicit.arrays import on_arrays

        return on_arrays(self, evaluate, optimum=isinstance(self, _Optimum))

    def near_start(self, count: int, signs: Signs) -> list[Expr]:
        """The first terms in rising powers of `sqrt(y)` for an inverse, or of `y - psi'(0)` for a dual."""
        lam, y = self.lam, self.args[1]
        # The series in `lam` uses the small quantity too, so an outer one is set aside meanwhile.
        short, names = sealed(self.psi, lam)
        back = names.back | {_OUTER: SMALL}
        coefficients = taylor(short.xreplace({SMALL: _OUTER}), lam, count + 1, GenericSigns())
        if self.args[2] != 0 or signs.sign(sp.factor(coefficients[2]).xreplace(back)) <= 0:
            raise NoExpansion(f"{self} has no expansion in powers there.")
        for k, c in enumerate(coefficients):
            if c.has(_OUTER):  # It will be expanded, so simplifying it through the reversion is wasted work.
                coefficients[k] = Dummy(real=True)
                back[coefficients[k]] = c.xreplace(back)
        psi = sp.Add(*(c * lam**k for k, c in enumerate(coefficients)))
        plain = self.func(Lambda(lam, psi), *self.args[1:], evaluate=False)
        return [term.xreplace(back) for term in revert(plain.level, plain._at_optimum(), lam, y, count)]

    def _is_continuous(self, limits: Mapping[int, Basic]) -> bool:
        return set(limits) == {1} and (limits[1] is oo or not limits[1].has(oo, -oo))

    def _expansion(self, expander: Expander) -> Series:
        return expand_implicit(self, expander)

    def _eval_nseries(self, x: Symbol, n: int, logx: Any, cdir: int = 0) -> Expr:
        y = self.args[1]
        gap = y if self.inverse else y - taylor(self.psi, self.lam, 1, GenericSigns())[1]
        if self.args[0].has(x) or gap.subs(x, 0) != 0:
            return sp.Add(*(self.diff(x, k).subs(x, 0) * x**k / sp.factorial(k) for k in range(n))) + sp.O(
                x**n
            )
        order = gap.leadterm(x)[1] / (2 if self.inverse else 1)
        return sp.Add(*self.near_start(int(n / order) + 1, GenericSigns()))._eval_nseries(x, n, logx) + sp.O(
            x**n
        )

    def _eval_as_leading_term(self, x: Symbol, logx: Any = None, cdir: int = 0) -> Expr:
        return self._eval_nseries(x, 3, logx).removeO().as_leading_term(x)

    def _shown(self) -> tuple[Symbol, Expr]:
        """The bound variable under a free name, and psi in it."""
        taken = {symbol.name for symbol in self.free_symbols if symbol.is_Symbol}
        names = ("lambda", "tau", "theta", *(f"lambda_{k}" for k in range(len(taken))))
        lam = Symbol(next(name for name in names if name not in taken), positive=True)
        return lam, self.psi.subs(self.lam, lam)

    def _objective(self, lam: Symbol, psi: Expr) -> Expr:
        y = self.args[1]
        return (y + psi) / lam if self.inverse else lam * y - psi

    def _operator(self) -> str:
        return "inf" if self.inverse else "sup"

    def _sympystr(self, printer: Any) -> str:
        lam, psi = self._shown()
        span = f"{printer._print(self.args[2])} < {printer._print(lam)} < {printer._print(self.args[3])}"
        return f"{self._operator()}({printer._print(self._objective(lam, psi))}, {span})"

    def _typeset(self, printer: Any) -> str:
        lam, psi = self._shown()
        name, start, end = map(printer._print, (lam, *self.args[2:]))
        span = f"{name} > {start}" if self.args[3] is oo else f"{start} < {name} < {end}"
        operator = self._operator().replace("arg", "arg\\")
        return rf"\{operator}_{{{span}}}\left\{{{printer._print(self._objective(lam, psi))}\right\}}"


class InverseDual(_Implicit):
    """`inf (y + psi(lam)) / lam` over `start < lam < end`. At `y = oo` it is its limit."""

    inverse = True

    @classmethod
    def eval(cls, function: Lambda, y: Expr, start: Expr, end: Expr) -> Expr | None:
        slope = function.expr / function.variables[0]
        if start == 0 and not slope.has(*function.variables):  # A parameter's value has made psi linear.
            return slope if end is oo else slope + y / end
        return super().eval(function, y, start, end)

    @classmethod
    def _at_end(cls, function: Lambda, end: Expr) -> Expr | None:
        if end not in (0, oo):
            return oo if end.is_finite else None
        return _slope_at(function, end)

    def _is_continuous(self, limits: Mapping[int, Basic]) -> bool:
        """In psi too, while that stays finite on a range that does not shrink to a point."""
        start, end = (limits.get(place, self.args[place]) for place in (2, 3))
        is_finite = not any(x.has(oo, -oo) for place, x in limits.items() if place != 3 or x is not oo)
        return super()._is_continuous(limits) or (is_finite and start != end)

    def _partials(self, x: Symbol) -> tuple[Expr, Expr]:
        return 1 / self.lam, self.psi.diff(x) / self.lam

    def _at_optimum(self) -> Expr:
        return derivative(self.psi, self.lam)

    def _enclose(self, evaluate: Evaluate, low: Any, high: Any) -> Any:
        # psi lies above its tangent at `low`, and touches it there.
        slack = evaluate(self.args[1]) - evaluate(self.level, {self.lam: low})
        inverse = (1 / low).union(1 / high if high.is_finite() else 0 * low)
        return evaluate(self._at_optimum(), {self.lam: low}) + slack * inverse

    def _domain(self) -> Conditions:
        return (Ge(self.args[1], 0),)

    def _facts(self) -> Conditions:
        first = self._at_end(self.args[0], S.Zero) if self.args[2] == 0 else None
        return () if first is None else (sp.Or(self.args[1] < 0, Ge(self, first, evaluate=False)),)


class CentredInverseDual(InverseDual):
    """That of a centred CGF, which is flat at 0."""

    @classmethod
    def _at_end(cls, function: Lambda, end: Expr) -> Expr | None:
        return S.Zero if end == 0 else super()._at_end(function, end)


class Dual(_Implicit):
    """`sup lam y - psi(lam)` over `start < lam < end`."""

    inverse = False

    @classmethod
    def _at_end(cls, function: Lambda, end: Expr) -> Expr | None:
        return oo

    def _partials(self, x: Symbol) -> tuple[Expr, Expr]:
        return self.lam, -self.psi.diff(x)

    def _at_optimum(self) -> Expr:
        return self.lam * self.level - self.psi

    def _enclose(self, evaluate: Evaluate, low: Any, high: Any) -> Any:
        y, point = evaluate(self.args[1]), {self.lam: low}
        slack = y - evaluate(self.level, point)
        return low * y - evaluate(self.psi, point) + slack * (high - low).union(0 * low)

    def _domain(self) -> Conditions | None:
        """It is finite over a bounded range of lam, and otherwise below the slope that psi tends to."""
        if self.args[3].is_finite:
            return ()
        slope = _slope_at(self.args[0], oo)
        return None if slope is None else (sp.Lt(self.args[1], slope),)

    def _facts(self) -> Conditions:
        return (Ge(self, 0, evaluate=False),) if self.args[2] == 0 else ()


class _Optimum(_Implicit):
    def _partials(self, x: Symbol) -> tuple[Expr, Expr]:
        return 1 / self.growth, -self.level.diff(x) / self.growth

    def _at_optimum(self) -> Expr:
        return self.lam

    def _enclose(self, evaluate: Evaluate, low: Any, high: Any) -> Any:
        return low.union(high)

    def _operator(self) -> str:
        return "argmin" if self.inverse else "argmax"


class InverseOptimum(_Optimum):
    """The `lam` at which `InverseDual` is reached."""

    inverse = True


class DualOptimum(_Optimum):
    """The `lam` at which `Dual` is reached."""

    inverse = False


@lru_cache(maxsize=512)
def _slope_at(function: Lambda, end: Expr) -> Expr | None:
    """The limit of `psi(lam) / lam` at 0 or `oo`, if the flags of the parameters settle it."""
    (lam,), psi = function.variables, function.expr
    short, names = sealed(psi, lam)
    try:
        return names.show(limit(short / lam, lam, end, GenericSigns() if end == 0 else Signs()))
    except (NoExpansion, UnknownSign):
        return None
