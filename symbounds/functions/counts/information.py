"""The information that an output holds of the samples, when its law depends on their counts alone.

The body is the output's law, as pairs `(weight, value)`. Different counts may give one value, and whether
they do may depend on a parameter. So outputs are grouped by value only when every symbol has its number.
"""

from __future__ import annotations

from collections.abc import Iterable
from operator import add
from typing import Any

from sympy import Basic, Dummy, Expr, Lambda, S, Tuple

from symbounds.algebra.polynomials import gathered
from symbounds.algebra.special import Evaluate
from symbounds.algebra.substitute import substitute
from symbounds.functions.counts.multinomial import (
    Counts,
    OverCounts,
    Undecided,
    certain,
    masses,
    number_of_terms,
    possible,
    require_few,
    whole,
)
from symbounds.numeric.balls.evaluate import rational

# From the name of an output to its probability.
Law = dict[Any, Any]
# A formula for a number, and the counts at which it is meant.
Spot = tuple[Expr, Counts]


class _Information(OverCounts):
    is_nonnegative = True
    continuous_in = (2,)  # Not in the outputs: those that meet only in the limit are told apart until then.

    @classmethod
    def eval(cls, function: Lambda, size: Expr, chances: Tuple, *more: Expr) -> Expr | None:
        kept = possible(function)
        is_blind = not kept.expr.has(*kept.variables)
        is_constant = len({value for _, value in kept.expr}) == 1 and not kept.expr[0][1].has(*kept.variables)
        if is_blind or is_constant or certain(size, chances) is not None:
            return S.Zero
        return None if kept == function else cls(kept, size, chances, *more)

    def _channel(self, evaluate: Evaluate, size: int, chances: list[Any]) -> dict[Counts, Law]:
        """The law of the output at each of the counts, with one name for equal values."""
        rows = {counts: list(self._outcomes(evaluate, counts)) for counts, _ in masses(size, chances)}
        varies = {x: x.has(*self.counts) for _, value in self.body for x in _numbers(value)}

        def spot(x: Expr, counts: Counts) -> Spot:
            return x, counts if varies[x] else (0,) * len(counts)

        spots = (spot(x, counts) for counts, row in rows.items() for _, v in row for x in _numbers(v))
        names = self._names(evaluate, dict.fromkeys(spots))

        def name(value: Basic, counts: Counts) -> Any:
            if isinstance(value, Tuple):
                return tuple(name(part, counts) for part in value)
            return names[spot(value, counts)] if isinstance(value, Expr) else value

        return {counts: gathered((name(v, counts), p) for p, v in row) for counts, row in rows.items()}

    def _names(self, evaluate: Evaluate, spots: Iterable[Spot]) -> dict[Spot, int]:
        """A whole number for each spot, the same exactly for those of equal value."""
        own, other = self.counts, [Dummy(integer=True, nonnegative=True) for _ in self.counts]
        gaps: dict[tuple[Expr, Expr], Expr] = {}

        def is_same(a: Spot, b: Spot) -> bool:
            if (a[0], b[0]) not in gaps:
                gaps[a[0], b[0]] = a[0] - b[0].xreplace(dict(zip(own, other, strict=True)))
            gap, point = gaps[a[0], b[0]], dict(zip((*own, *other), (*a[1], *b[1]), strict=True))
            found = evaluate(gap, point)
            if found.is_zero() or not found.contains(0):
                return bool(found.is_zero())
            # No ball shows that two irrational numbers are equal, but their formulas may.
            given = {x: evaluate(x, point) for x in gap.free_symbols if x.is_Symbol}
            numbers = {x: rational(ball) for x, ball in given.items() if ball.is_exact() and ball.is_finite()}
            if substitute(gap, numbers).expand() == 0:
                return True
            raise Undecided

        balls = {spot: evaluate(spot[0], dict(zip(own, spot[1], strict=True))) for spot in spots}
        if not all(ball.is_finite() for ball in balls.values()):
            raise Undecided
        names: dict[Spot, int] = {}
        near: list[Spot] = []
        for spot in sorted(balls, key=lambda spot: balls[spot].lower()):
            near = [x for x in near if not balls[x] < balls[spot].lower()]
            twin = next((x for x in near if is_same(x, spot)), None)
            names[spot] = len(names) if twin is None else names[twin]
            near += [spot] * (twin is None)
        return names

    def _sympystr(self, printer: Any) -> str:
        return f"I({self._between(printer, latex=False)}, where {self._described(printer, 'W', latex=False)})"

    def _typeset(self, printer: Any) -> str:
        between, law = self._between(printer, latex=True), self._described(printer, "W", latex=True)
        return rf"I\left({between}\ :\ {law}\right)"

    def _between(self, printer: Any, latex: bool) -> str:
        return "S; W"


class DatasetInformation(_Information):
    """`DatasetInformation(Lambda(counts, law), size, chances)` is `I(all the samples; output)`."""

    nargs = 3

    def _enclose(self, evaluate: Evaluate, size: int, chances: list[Any], precision: int) -> Any:
        channel = self._channel(evaluate, size, chances)
        return _mutual([(mass, channel[counts]) for counts, mass in masses(size, chances)])


class SampleInformation(_Information):
    """`SampleInformation(Lambda(counts, law), size, chances, known)` is `I(a sample; output)`, given
    `known` of the other samples."""

    nargs = 4

    def _enclose(self, evaluate: Evaluate, size: int, chances: list[Any], precision: int) -> Any:
        known = whole(evaluate(self.args[3]))
        if known >= size:
            raise Undecided
        require_few(number_of_terms(known, chances) * number_of_terms(size - 1 - known, chances))
        channel = self._channel(evaluate, size, chances)
        hidden, samples = list(masses(size - 1 - known, chances)), list(masses(1, chances))

        def output(seen: Counts) -> Law:
            rows = ((mass, channel[_plus(seen, counts)]) for counts, mass in hidden)
            return gathered((name, mass * p) for mass, row in rows for name, p in row.items())

        return sum(
            mass * _mutual([(p, output(_plus(counts, sample))) for sample, p in samples])
            for counts, mass in masses(known, chances)
        )

    def _between(self, printer: Any, latex: bool) -> str:
        text = "S_1; W" if latex else "S[1]; W"
        if self.args[3] == 0:
            return text
        last = printer._print(self.args[3] + 1)
        return rf"{text} \mid S_2, \dots, S_{{{last}}}" if latex else f"{text} | S[2], ..., S[{last}]"


def _plus(a: Counts, b: Counts) -> Counts:
    return tuple(map(add, a, b))


def _numbers(value: Basic) -> list[Expr]:
    if isinstance(value, Tuple):
        return [x for part in value for x in _numbers(part)]
    return [value] if isinstance(value, Expr) else []


def _mutual(rows: list[tuple[Any, Law]]) -> Any:
    """`I(X; Y)`, from the probability of each `x` and the law of `Y` given it."""
    from flint import arb

    marginal = gathered((y, weight * p) for weight, law in rows for y, p in law.items())
    total = arb(0)
    if len(marginal) == 1 or all(law == rows[0][1] for _, law in rows[1:]):  # Only exact balls are equal.
        return total
    # Where one output is nearly sure, its ratio is nearly 1, and only the other outputs hold the digits.
    usual = max(marginal, key=lambda y: marginal[y].mid())
    unusual = sum(p for y, p in marginal.items() if y != usual)
    for weight, law in rows:
        for y, p in law.items():
            if y == usual and p > 0.5:
                gap = unusual - sum(q for z, q in law.items() if z != usual)
                total += weight * p * (gap / marginal[y]).log1p()
            else:
                total += weight * p * (p / marginal[y]).log()
    return total if total > 0 or not total.is_finite() else total.nonnegative_part()
