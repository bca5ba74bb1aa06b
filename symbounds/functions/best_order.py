"""The best of a fixed list of Renyi orders, for a curve whose derivatives are too dear to follow."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from sympy import Expr, Lambda, Rational, Symbol, oo

from symbounds.algebra.special import Evaluate
from symbounds.functions.evalf import Evaluable
from symbounds.functions.implicit.duals import BOUND

# Each is an order less 1. They are the customary ones, so that results compare with other accountants'.
WHOLE = tuple(map(Rational, (*range(1, 63), 127, 255, 511, 1023)))
TENTHS = tuple(Rational(k, 10) for k in range(1, 101))
ORDERS = "1.1 to 11 in tenths, 12 to 63, 128, 256, 512 and 1024"


class BestOrder(Evaluable):
    """`BestOrder(Lambda(lam, f), end)`: the least `f` at `end` and at the listed `lam` below it.

    The search takes `f` to fall and then rise, as a Chernoff bound does. Any `lam` gives a true bound.
    """

    nargs = 2
    is_operator = True
    is_extended_real = True
    continuous_in = (0,)

    @classmethod
    def of(cls, objective: Expr, lam: Symbol, end: Expr = oo) -> Expr:
        return cls(Lambda(BOUND, objective.xreplace({lam: BOUND})), end)

    @property
    def is_number(self) -> bool:
        return not self.free_symbols

    def _ball(self, evaluate: Evaluate, precision: int) -> Any:
        function, end = self.args[0], evaluate(self.args[1])

        @cache
        def at(lam: Expr) -> Any:
            return evaluate(function.expr, {function.variables[0]: evaluate(lam)})

        # Whole orders are cheap, so they narrow the search first.
        whole = _least(at, [x for x in WHOLE if evaluate(x) <= end] or [self.args[1]])
        centre = evaluate(whole)
        near = [x for x in TENTHS if abs(evaluate(x) - centre) < 1 and evaluate(x) <= end]
        found = at(whole).min(at(_least(at, near or [whole])))
        return found.min(at(self.args[1])) if end < WHOLE[-1].p else found

    def _shown(self, printer: Any) -> tuple[str, str, str]:
        taken = {symbol.name for symbol in self.free_symbols if symbol.is_Symbol}
        names = ("lambda", *(f"lambda_{k}" for k in range(len(taken))))
        lam = Symbol(next(name for name in names if name not in taken), positive=True)
        function, end = self.args
        body = function.expr.xreplace({function.variables[0]: lam})
        return printer._print(lam), printer._print(body), "" if end is oo else printer._print(end)

    def _sympystr(self, printer: Any) -> str:
        lam, body, end = self._shown(printer)
        return f"min({body}, 1 + {lam} in orders{end and f', {lam} <= {end}'})"

    def _typeset(self, printer: Any) -> str:
        lam, body, end = self._shown(printer)
        limit = end and rf",\ {lam} \le {end}"
        return rf"\min_{{1 + {lam} \in \mathrm{{orders}}{limit}}}\left\{{{body}\right\}}"


def _least(at: Callable[[Expr], Any], points: Sequence[Expr]) -> Expr:
    def rises(k: int) -> bool:
        return not at(points[k + 1]).mid() < at(points[k]).mid()

    return points[bisect_left(range(len(points) - 1), True, key=rises)]
