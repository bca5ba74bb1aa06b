"""The integer points that meet a condition, as a signed sum of cells that a lattice sum can count."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

from sympy import (
    Abs,
    And,
    Basic,
    Dummy,
    Eq,
    Expr,
    Ge,
    Gt,
    Le,
    Lt,
    Max,
    Min,
    Ne,
    Not,
    Or,
    Piecewise,
    S,
    Sum,
    Symbol,
    ceiling,
    count_ops,
    expand_mul,
    floor,
    ordered,
)
from sympy.logic.boolalg import Boolean

from symbounds.algebra.conditions import Conditions, balanced, merge
from symbounds.algebra.polynomials import length
from symbounds.algebra.rational import factored
from symbounds.algebra.signs import evident, impossible
from symbounds.algebra.substitute import substitute
from symbounds.algebra.sums.lattice import lattice_sum, slope_in
from symbounds.algebra.sums.normal import normal_form
from symbounds.algebra.sums.ranges import Limit, in_range, peel, sum_over
from symbounds.algebra.values import variables
from symbounds.errors import InputError, LimitError

MOST_CELLS = 64
_LONGEST_CLAIM = 50


@dataclass(frozen=True)
class Cell:
    """The points at which the `gaps` are at least 0, the `zeros` are 0, and the other `tests` hold.

    A gap or a zero is an integer, and linear in the indices, with slope 1 or -1 in the innermost.
    """

    gaps: frozenset[Expr] = frozenset()
    zeros: frozenset[Expr] = frozenset()
    tests: frozenset[Boolean] = frozenset()

    def __and__(self, other: Cell) -> Cell:
        return Cell(self.gaps | other.gaps, self.zeros | other.zeros, self.tests | other.tests)

    def total(
        self,
        term: Expr,
        limits: Sequence[Limit],
        equalities: Sequence[tuple[Expr, Expr]],
        known: Conditions,
        at: Mapping[Symbol, Expr],
    ) -> Expr:
        """A `lattice_sum` over the points whose indices, which `at` gives, lie in the cell."""
        zeros = [(zero.xreplace(at), S.Zero) for zero in ordered(self.zeros)]
        gaps = [gap.xreplace(at) for gap in ordered(self.gaps)]
        term *= _only_if(S.One, And(*self.tests).xreplace(at))
        return lattice_sum(term, limits, [*zeros, *equalities], known, gaps)

    def written(self, term: Expr, limits: Sequence[Limit]) -> Expr:
        """The sum over the cell as one would write it: a fixed cut takes the place of the range's end.

        So it is right only if the term is defined within the cuts, which its reader must require.
        """
        gaps, zeros = list(ordered(self.gaps)), list(ordered(self.zeros))
        term, indices = _only_if(term, And(*self.tests)), [index for index, _, _ in limits]
        for index, lower, upper in reversed(limits):
            pin = next((zero for zero in zeros if slope_in(zero, index) in (1, -1)), None)
            if pin is not None:
                point = index - slope_in(pin, index) * pin
                zeros.remove(pin)
                if all(_is_fixed(gap, indices) for gap in (point - lower, upper - point)):
                    term = term.xreplace({index: point})
                    gaps, zeros = (
                        [expand_mul(x.xreplace({index: point})) for x in xs] for xs in (gaps, zeros)
                    )
                    continue
                gaps += [pin, -pin]
            ends = []
            for side, end in ((1, lower), (-1, upper)):
                cuts = [index - side * gap for gap in gaps if slope_in(gap, index) == side]
                is_replaced = any(_is_fixed(side * (cut - end), indices) for cut in cuts)
                ends.append((Max if side > 0 else Min)(*cuts, *[end] * (not is_replaced)))
            rest = [Ge(gap, 0) for gap in gaps if slope_in(gap, index) not in (-1, 0, 1)]
            term = _only_if(term, And(*rest, *(Eq(zero, 0) for zero in zeros if zero.has(index))))
            gaps, zeros = ([x for x in xs if not x.has(index)] for xs in (gaps, zeros))
            first, last = ends
            if (
                last == upper
                and first != lower
                and _is_fixed(upper + 1 - first, indices)
                and not first.has(Max)
            ):
                # As the whole less its beginning, it is closed without a case for an empty range.
                term = Sum(term, (index, lower, upper)) - Sum(term, (index, lower, first - 1))
            else:
                term = sum_over(term, [(index, first, last)])
        return _only_if(term, And(*(balanced(Ge, x) for x in gaps), *(balanced(Eq, x) for x in zeros)))

    def cuts(self, index: Symbol, indices: Sequence[Symbol]) -> Iterator[Expr]:
        """The values after which the cell begins or ends along the index, where no other index moves them."""
        for gap in ordered(self.gaps | self.zeros):
            slope = slope_in(gap, index)
            if slope in (1, -1) and not (end := index - slope * gap).has(*indices):
                yield from (end - 1, end) if gap in self.zeros else (end - 1 if slope > 0 else end,)


EVERYWHERE = Cell()


def _is_fixed(gap: Expr, indices: Sequence[Symbol]) -> bool:
    """Whether `gap >= 0` can be asked of the parameters."""
    return not gap.has(*indices) and not impossible(Ge(gap, 0), ())


def _only_if(term: Expr, condition: Boolean) -> Expr:
    return Piecewise((term, condition), (0, True))


def cells(condition: Boolean, indices: Sequence[Symbol]) -> dict[Cell, int]:
    """Weighted cells that add up to the condition's indicator. The indices come outermost first."""
    if condition in (S.true, S.false):
        return {EVERYWHERE: 1} if condition else {}
    if isinstance(condition, And):
        return reduce(_both, (cells(part, indices) for part in condition.args))
    if isinstance(condition, Or):
        return _outside(reduce(_both, (_outside(cells(part, indices)) for part in condition.args)))
    if isinstance(condition, Not | Ne):
        return _outside(cells(~condition, indices))
    if not isinstance(condition, Eq | Ge | Gt | Le | Lt):
        raise InputError(f"A condition is made of comparisons, with And, Or and Not, but {condition} is not.")
    return {_cell(condition, indices): 1}


def _cell(relation: Boolean, indices: Sequence[Symbol]) -> Cell:
    gap = expand_mul(relation.lhs - relation.rhs) * (-1 if isinstance(relation, Le | Lt) else 1)
    slopes = [slope for index in indices if (slope := slope_in(gap, index)) != 0]
    if slopes and None not in slopes and not gap.has(S.Infinity, S.NegativeInfinity):
        fixed, moving = expand_mul(gap / Abs(slopes[-1])).as_independent(*indices, as_Add=True)
        if moving.is_integer and not isinstance(relation, Eq):
            whole = ceiling(fixed) - 1 if isinstance(relation, Gt | Lt) else floor(fixed)
            return Cell(gaps=frozenset([moving + whole]))
        if moving.is_integer and fixed.is_integer:
            return Cell(zeros=frozenset([moving + fixed]))
    return Cell(tests=frozenset([relation]))


def _both(one: dict[Cell, int], other: dict[Cell, int]) -> dict[Cell, int]:
    shared: Counter[Cell] = Counter()
    for mine, weight in one.items():
        for theirs, scale in other.items():
            shared[mine & theirs] += weight * scale
    if len(shared) > MOST_CELLS:
        raise LimitError(f"The condition splits into more than {MOST_CELLS} overlapping parts: use ranges.")
    return {cell: weight for cell, weight in shared.items() if weight}


def _outside(region: dict[Cell, int]) -> dict[Cell, int]:
    rest = Counter({EVERYWHERE: 1})
    rest.subtract(region)
    return {cell: weight for cell, weight in rest.items() if weight}


def open_comparison(expression: Basic, known: Conditions) -> Boolean | None:
    """A comparison of parameters on which a case, a maximum or a minimum in the expression turns."""
    bound = {index for total in expression.atoms(Sum) for index in total.variables}
    for part in ordered(expression.atoms(Piecewise, Max, Min)):
        if isinstance(part, Piecewise):
            tests = [test for piece in part.args for test in ordered(piece.cond.atoms(Ge, Gt, Le, Lt))]
        else:
            tests = [balanced(Ge, part.args[0] - part.args[1])]
        for test in tests:
            if not variables(test) & bound and not evident(test, known) and not impossible(test, known):
                return test
    return None


def follows(claim: Boolean, known: Conditions) -> bool:
    """Whether the claim is evident once each known count, such as `K - C`, is a variable of its own."""
    if not _is_short(claim):
        return False
    known = tuple(filter(_is_short, known))
    for place in range(len(known)):
        if evident(claim, known):
            return True
        if (
            not isinstance(known[place], Ge | Le)
            or not (gap := known[place].gts - known[place].lts).is_integer
        ):
            continue
        for x in [x for x in ordered(variables(gap)) if x.is_Symbol and slope_in(gap, x) == 1][:1]:
            if len(variables(gap)) > 1 or not x.is_nonnegative:
                value = {x: x - gap + Dummy(integer=True, nonnegative=True)}
                claim, known = substitute(claim, value), tuple(substitute(c, value) for c in known)
    return evident(claim, known)


def _is_short(claim: Boolean) -> bool:
    return not claim.has(Piecewise, Max, Min) and count_ops(claim) <= _LONGEST_CLAIM


def decided(expression: Expr, known: Conditions) -> Expr:
    """With the cases that the conditions settle chosen, and a sum less its beginning as one sum."""
    tests = {test for part in expression.atoms(Piecewise) for test in part.atoms(Ge, Gt, Le, Lt)}
    settled = {test: S.true for test in tests if evident(test, known)}
    settled |= {test: S.false for test in tests if impossible(test, known)}
    expression = normal_form(expression.xreplace(settled), known) if settled else expression
    sums = [(total, *peel(total)) for total in ordered(expression.atoms(Sum))]
    for whole, term, (index, lower, upper) in sums:
        for part, same, (_, first, cut) in sums:
            inside = merge(in_range(cut, lower - 1, upper)) if same == term and first == lower else [S.false]
            if part != whole and all(evident(condition, known) for condition in inside):
                rest = normal_form(Sum(term, (index, cut + 1, upper)), known)
                joined = factored(expression.xreplace({whole: part + rest}))
                expression = min(expression, joined, key=length)
    return expression
