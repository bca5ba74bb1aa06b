"""Linear recurrences in several variables."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from sympy import Add, Expr, ImmutableMatrix, KroneckerDelta, Matrix, S, Sum, Symbol
from sympy.utilities.iterables import strongly_connected_components

from symbounds.algebra.sums.lucas import matrix_power
from symbounds.algebra.sums.normal import instantiate
from symbounds.algebra.sums.ranges import fresh_index
from symbounds.algebra.sums.recurrence import carried, unroll
from symbounds.algebra.values import variables
from symbounds.errors import LimitError, UnsupportedError, brief

MOST_COUPLED = 4


@dataclass(frozen=True)
class System:
    """`x[t] = factors(t) x[t-1] + increments(t)` from `x[0] = starts`, where `t` is the index."""

    factors: ImmutableMatrix
    increments: tuple[Expr, ...]
    starts: tuple[Expr, ...]
    index: Symbol

    def first(self) -> list[Expr]:
        """The states after step 1."""
        one = {self.index: S.One}
        return [
            instantiate(increment, one)
            + Add(*(instantiate(self.factors[row, j], one) * x for j, x in enumerate(self.starts)))
            for row, increment in enumerate(self.increments)
        ]

    def unrolled(self) -> tuple[Expr, ...]:
        """The states after step `index`, from step 1 on. States that feed one another are solved together."""
        places = list(range(len(self.starts)))
        feeds = [(row, j) for row in places for j in places if self.factors[row, j] != 0]
        solved: dict[int, Expr] = {}
        for group in strongly_connected_components((places, feeds)):
            solved |= zip(sorted(group), self._together(sorted(group), solved), strict=True)
        return tuple(solved[place] for place in places)

    def _together(self, group: list[int], solved: dict[int, Expr]) -> Sequence[Expr]:
        index, own = self.index, Matrix(self.factors.extract(group, group))
        self._require_closed(own)
        earlier = {j: instantiate(x, {index: index - 1}) for j, x in solved.items()}
        fed = [Add(*(self.factors[row, j] * x for j, x in earlier.items())) for row in group]
        if len(group) == 1 and fed == [0]:
            return [unroll(own[0], self.increments[group[0]], self.starts[group[0]], index)]
        # The formulas of the states that feed these need not hold at step 0, so step 1 is taken by hand.
        begin, known = (S.One, self.first()) if any(x != 0 for x in fed) else (S.Zero, self.starts)
        step, last = fresh_index(), fresh_index()

        def carry(after: Expr) -> Matrix:
            if len(group) > 1:
                return matrix_power(own, last - after)
            factor = instantiate(own[0], {index: last})
            return Matrix([KroneckerDelta(last, after) if factor == 0 else carried(factor, after, last)])

        added = [
            instantiate(self.increments[row] + x, {index: step}) for row, x in zip(group, fed, strict=True)
        ]
        opening, later = carry(begin), carry(step)
        states = []
        for row in range(len(group)):
            term = Add(*(later[row, j] * x for j, x in enumerate(added)))
            total = Sum(term, (step, begin + 1, last)) if term != 0 else S.Zero
            total += Add(*(opening[row, j] * known[place] for j, place in enumerate(group)))
            states.append(total.xreplace({last: index}))
        return states

    def _require_closed(self, own: Matrix) -> None:
        if own.rows > MOST_COUPLED:
            raise LimitError(
                f"{own.rows} states feed one another, which is past the limit of {MOST_COUPLED}."
            )
        for factor in (x for x in own if own.rows > 1 and self.index in variables(x)):
            raise UnsupportedError(
                f"States that feed one another need coefficients that are the same at every step, but "
                f"{brief(factor)} varies with {self.index}. For a fixed number of steps, write a Python loop."
            )
