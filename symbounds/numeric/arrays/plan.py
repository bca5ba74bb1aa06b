"""One error analysis for all the points in a box, which gives the bare NumPy operations to run on them.

Each operation here is monotone on either side of 0. So its range, and its worst error unless it cancels, lie
at the corners of its operands' ranges, with 0 counted as one. If those errors are small, all are. A range may
be unbounded, because whoever runs the operations stops at any overflow, underflow or undefined value.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import sympy
from sympy import Basic, Contains, Expr, Ge, Gt, Le, Lt, Mul, S

from symbounds.numeric.arrays import floats
from symbounds.numeric.arrays.floats import Approx
from symbounds.numeric.arrays.functions import FUNCTIONS
from symbounds.numeric.arrays.primitives import Expm1, Log1p
from symbounds.numeric.arrays.rewrite import preferred
from symbounds.numeric.arrays.walk import Frame, factors, free, signed_terms
from symbounds.results import Case

# The type of each variable's array, and bounds on its entries.
Box = Mapping[Basic, tuple[np.dtype, float, float]]


class NotPlain(Exception):
    """Some point may need more care."""


@dataclass(eq=False)
class Node:
    """`operation(*operands, out)`, whose values lie between `ends`. A leaf has a `source` instead."""

    ends: Approx
    operation: Callable[..., Any] | None = None
    operands: tuple[Node, ...] = ()
    source: Basic | None = None


class Plan:
    """How to evaluate a case in the box, while each constant stays within a factor `slack` of that in `root`.

    - `result`: the value, or None if it may lose digits.
    - `guards`: operations that write nothing, and raise `NotPlain` where a condition may fail.
    - `unsettled`: the conditions that neither the box nor a guard settles.
    - `fixed_conditions`: those that are the same at every point.
    - `constants`: the leaves that are the same at every point.
    """

    def __init__(self, case: Case, root: Frame, box: Box, tolerance: float, slack: float = 1) -> None:
        self._root, self._box, self._slack = root, box, slack
        self._nodes: dict[Basic, Node] = {}
        self.guards: list[Node] = []
        self.constants: list[Node] = []
        self.unsettled = [c for c in case.conditions if self._varies(c) and not self._settle(c)]
        self.fixed_conditions = [c for c in case.conditions if not self._varies(c)]
        try:
            result = self._node(case.value)
            self.result = result if result.operation and result.ends.error <= tolerance else None
        except NotPlain:
            self.result = None
        del self._root  # A plan may be kept, and the caller's arrays should not be.

    def suits(self, root: Frame) -> bool:
        """Whether these constants are within what the analysis allowed for."""
        for node in self.constants:
            value = root.value(node.source)
            if not (node.ends.low <= value.x <= node.ends.high and value.error <= node.ends.error):
                return False
        return True

    def _varies(self, expression: Basic) -> bool:
        return not free(expression).isdisjoint(self._box)

    def _settle(self, condition: Basic) -> bool:
        if (
            isinstance(condition, Contains)
            and condition.args[1] == S.Integers
            and condition.args[0] in self._box
        ):
            if self._box[condition.args[0]][0].kind == "f":
                x = self._node(condition.args[0])
                self.guards.append(Node(x.ends, _require_whole, (x,)))
            return True
        if not isinstance(condition, Ge | Gt | Le | Lt):
            return False
        sign, (side, limit) = 1 if isinstance(condition, Ge | Gt) else -1, condition.args
        strict = isinstance(condition, Gt | Lt)
        if not self._varies(side):
            sign, side, limit = -sign, limit, side
        try:
            if limit.is_Number:
                self._bound(side, sign, limit, strict)
            elif side in self._box and not self._varies(limit) and self._node(limit).ends.exact:
                given = self._node(side).operands or (self._node(side),)  # Integers, before any rounding.
                operands = (*given, self._node(limit))
                self.guards.append(Node(given[0].ends, partial(require, sign, strict), operands))
            else:
                return False
        except NotPlain:
            return False
        return True

    def _bound(self, side: Expr, sign: int, limit: Expr, strict: bool) -> None:
        """See to `sign * side >= sign * limit`. What is built on `side` may then count on it."""
        x, edge = self._node(side), self._node(limit).ends
        bound = float(edge.low)
        if side.is_integer and limit.is_Integer and abs(bound) < 1e9:
            bound, strict = bound + sign * strict, False  # Rounding is far less than the step to the next.
        elif not (x.ends.exact and edge.exact):
            bound += sign * abs(bound) * 1e-11
        try:
            require(sign, strict, x.ends.x, bound)
        except NotPlain:
            self.guards.append(Node(x.ends, lambda x, _: require(sign, strict, x, bound), (x,)))
            narrowed = (np.maximum if sign > 0 else np.minimum)(x.ends.x, edge.low)
            x.ends = _range(Approx(narrowed, x.ends.error))

    def _node(self, expression: Expr) -> Node:
        if expression not in self._nodes:
            self._nodes[expression] = self._build(preferred(expression))
        return self._nodes[expression]

    def _build(self, e: Expr) -> Node:
        if not self._varies(e):
            return self._constant(e)
        if e in self._box:
            return _variable(e, *self._box[e])
        if e.is_Add:
            return self._sum(e)
        if e.is_Mul and not factors(e)[2]:
            return self._product(*factors(e)[:2])
        if e.is_Pow:
            return self._power(self._node(e.base), e.exp)
        if type(e) in _UNARY:
            bound = _log1p_bound if isinstance(e, Log1p) else FUNCTIONS[type(e)]
            return _apply(bound, _UNARY[type(e)], self._node(e.args[0]))
        raise NotPlain

    def _constant(self, e: Expr) -> Node:
        value, slack = self._root.value(e), self._slack if free(e) else 1
        ends = np.sort(np.ravel(value.x) * [1 / slack, slack])
        node = Node(Approx(ends, float(value.error) * min(slack, 2)), source=e)
        self.constants.append(node)
        if not (np.isfinite(ends).all() and node.ends.error < 1e-12):
            raise NotPlain
        return node

    def _sum(self, e: Expr) -> Node:
        (sign, first), *rest = signed_terms(e)
        total = self._node(first)
        for other, term in rest:
            operation = np.add if sign == other else np.subtract
            total = _apply(partial(floats.add, sign=sign * other), operation, total, self._node(term))
        return total if sign > 0 else _apply(Approx.__neg__, np.negative, total)

    def _product(self, top: list[Expr], bottom: list[Expr]) -> Node:
        """Factors that do not vary go first, as one, and all square roots are taken together."""
        roots = [
            [f for f in side if f.is_Pow and f.exp == S.Half and self._varies(f)] for side in (top, bottom)
        ]
        if sum(map(len, roots)) > 1 and all(self._node(f.base).ends.low >= 0 for f in roots[0] + roots[1]):
            inside = self._product([f.base for f in roots[0]], [f.base for f in roots[1]])
            merged = [_apply(floats.square_root, np.sqrt, inside)]
            top, bottom = [f for f in top if f not in roots[0]], [f for f in bottom if f not in roots[1]]
        else:
            merged = []
        constant = Mul(
            *(f for f in top if not self._varies(f)), *(1 / f for f in bottom if not self._varies(f))
        )
        above = [self._node(f) for f in top if self._varies(f)] + merged
        below = [self._node(f) for f in bottom if self._varies(f)]
        if constant == -1 and above:
            product = _apply(Approx.__neg__, np.negative, _times(*above))
        else:
            product = _times(*above) if above and constant == 1 else _times(*above, self._node(constant))
        return _over(product, _times(*below)) if below else product

    def _power(self, base: Node, exponent: Expr) -> Node:
        if exponent.is_Rational and exponent < 0:
            return _over(self._node(S.One), self._power(base, -exponent))
        if exponent == 1:
            return base
        if exponent == S.Half:
            return _apply(floats.square_root, np.sqrt, base)
        if exponent.is_Integer and exponent <= 16:
            square = _apply(lambda a: floats.multiply(a, a), np.square, self._power(base, exponent // 2))
            return _times(square, base) if exponent % 2 else square
        if not (exponent.is_Integer or base.ends.low > 0):
            raise NotPlain
        return _apply(floats.power, np.power, base, self._node(exponent))


def _require_whole(x: np.ndarray, _: None) -> None:
    if not (np.rint(x) == x).all():
        raise NotPlain


def least(x: np.ndarray) -> float:
    """The least entry, or nan. `argmin` starts faster than `min`."""
    return x.item(x.argmin())


def require(sign: int, strict: bool, x: np.ndarray, bound: float, _: None = None) -> None:
    """That `sign * x >= sign * bound`, or `>`. Python compares an integer with a float exactly."""
    nearest, bound = sign * x.item(x.argmin() if sign > 0 else x.argmax()), sign * float(bound)
    if not (nearest > bound if strict else nearest >= bound):
        raise NotPlain


# Above this, the rounding of `1 + x` costs its logarithm at most 130 roundings.
_NEAR_ONE = 1 / 128


def _log1p(x: np.ndarray, out: np.ndarray) -> None:
    """`log`, corrected for the rounding of `1 + x`. NumPy's `log1p` takes up to twice as long."""
    if x[0] > _NEAR_ONE and least(x) > _NEAR_ONE:
        np.log(np.add(x, 1, out), out)
        return
    rounded = x + 1
    lost = rounded - 1
    np.subtract(x, lost, out=lost)
    lost /= rounded
    np.log(rounded, out=out)
    out += lost


def _log1p_bound(a: Approx) -> Approx:
    y = FUNCTIONS[Log1p](a)
    return Approx(y.x, y.error + floats.unit(a.x) * (2 + 1 / max(a.low, _NEAR_ONE)) * (a.high > _NEAR_ONE))


_UNARY: dict[type, Callable[..., Any]] = {
    sympy.exp: np.exp,
    sympy.log: np.log,
    sympy.sinh: np.sinh,
    sympy.cosh: np.cosh,
    sympy.tanh: np.tanh,
    sympy.Abs: np.abs,
    Expm1: np.expm1,
    Log1p: _log1p,
}

# These magnify an error without limit as their operands grow.
_STEEP = (np.exp, np.expm1, np.sinh, np.cosh, np.power)
_ARITHMETIC = (np.add, np.subtract, np.multiply, np.divide)


def _variable(x: Basic, dtype: np.dtype, low: float, high: float) -> Node:
    rounded = dtype.kind in "iu" and dtype.itemsize > 4 and max(-low, high) >= floats.LARGEST_WHOLE
    ends = np.array([low, high], dtype=np.float64)
    leaf = Node(_range(Approx(ends, floats.unit(ends) if rounded else 0.0)), source=x)
    return leaf if dtype == np.float64 else Node(leaf.ends, lambda x, out: np.copyto(out, x), (leaf,))


def _range(corners: Approx) -> Approx:
    error = float(np.max(corners.error))
    if not (corners.low <= corners.high and error < 1e-12):
        raise NotPlain
    middle = [0.0] if corners.low < 0 < corners.high else []
    return Approx(np.array([corners.low, *middle, corners.high]) + 0.0, error)


def _times(product: Node, *rest: Node) -> Node:
    for factor in rest:
        product = _apply(floats.multiply, np.multiply, product, factor)
    return product


def _over(top: Node, bottom: Node) -> Node:
    quotient = _apply(floats.divide, np.divide, top, bottom)
    if bottom.ends.low < 0 <= bottom.ends.high:  # The corner at 0 stands only for values just above it.
        quotient.ends = _range(Approx(np.array([-np.inf, np.inf]), quotient.ends.error))
    return quotient


def _apply(bound: Callable[..., Approx], operation: Callable[..., Any], *operands: Node) -> Node:
    exact = all(x.ends.exact for x in operands)
    unbounded = not all(np.isfinite(x.ends.x).all() for x in operands)
    if operation in _STEEP and unbounded and not exact:
        raise NotPlain
    corners = bound(
        *(Approx(x.ends.x.reshape((-1,) + (1,) * at), x.ends.error) for at, x in enumerate(operands))
    )
    if operation in _ARITHMETIC and not (undefined := np.isnan(corners.x)).all():
        # Near a corner such as inf/inf, the values lie between those at the corners next to it.
        corners = Approx(corners.x[~undefined], corners.error)
    ends = _range(corners)
    if unbounded and operation not in (np.negative, np.abs):
        # The corners may all be 0 or infinite, where nothing is rounded and no error is passed on.
        ends.error = max(ends.error, *(x.ends.error + 4 * floats.unit(ends.x) for x in operands))
    if operation in (np.add, np.subtract, np.log) and not exact and ends.low < 0 < ends.high:
        raise NotPlain
    return Node(ends, operation, operands)
