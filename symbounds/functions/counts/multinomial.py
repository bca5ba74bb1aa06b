"""What the functions of multinomial counts share: their arguments, and the counts with their masses."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate, count
from math import comb
from operator import mul
from typing import Any

from sympy import Add, Basic, Expr, Lambda, Symbol, Tuple

from symbounds.algebra.special import Evaluate
from symbounds.errors import LimitError
from symbounds.functions.evalf import Evaluable

MOST_TERMS = 200_000

Counts = tuple[int, ...]


class Undecided(Exception):
    """A part is undefined, or this precision cannot tell."""


class OverCounts(Evaluable):
    """Its arguments start with `Lambda(counts, body), size, Tuple(*chances)`.

    Each of `size` samples adds 1 to a count with that count's chance, or else to none of them.
    """

    is_real = True
    is_number = False  # Else SymPy would add up the terms whenever it wonders about a sign.

    @property
    def counts(self) -> tuple[Symbol, ...]:
        return tuple(self.args[0].variables)

    @property
    def body(self) -> Any:
        return self.args[0].expr

    def _enclose(self, evaluate: Evaluate, size: int, chances: list[Any], precision: int) -> Any:
        """The ball. The last of the chances is that of adding to no count."""
        raise NotImplementedError

    def _ball(self, evaluate: Evaluate, precision: int) -> Any:
        from flint import arb

        chances = [evaluate(p) for p in (*self.args[2], 1 - Add(*self.args[2]))]
        try:
            if not all(p >= 0 for p in chances):
                raise Undecided
            return self._enclose(evaluate, whole(evaluate(self.args[1])), chances, precision)
        except Undecided:
            return arb.nan()

    def _outcomes(self, evaluate: Evaluate, counts: Counts) -> Iterator[tuple[Any, Basic]]:
        """For a body of pairs `(weight, value)`, those that can occur. The others may be undefined."""
        point = dict(zip(self.counts, counts, strict=True))
        for weight, value in self.body:
            chance = evaluate(weight, point if weight.args or weight in point else None)
            if not chance.is_finite():
                raise Undecided
            if not chance.is_zero():
                yield chance, value

    def _eval_derivative(self, x: Symbol) -> None:
        """SymPy's chain rule would not look inside the body."""

    def _shown(self) -> tuple[list[Symbol], Any]:
        """The counts under free names, and the body in them."""
        taken = {str(x) for x in self.free_symbols}
        stems = (stem + "'" * primes for primes in count() for stem in "kmj")
        ends = [""] if len(self.counts) == 1 else [f"_{j + 1}" for j in range(len(self.counts))]
        stem = next(stem for stem in stems if taken.isdisjoint(stem + end for end in ends))
        names = [Symbol(stem + end, integer=True, nonnegative=True) for end in ends]
        return names, self.body.xreplace(dict(zip(self.counts, names, strict=True)))

    def _described(self, printer: Any, name: str, latex: bool) -> str:
        """The variable whose law is the body, with the law of the counts."""
        (names, body), show = self._shown(), printer._print
        kind = "Binomial" if len(names) == 1 else "Multinomial"
        counts, parameters = (", ".join(map(show, x)) for x in (names, (self.args[1], *self.args[2])))
        if len(body) == 1:
            law = f"= {show(body[0][1])}"
        elif latex:
            law = r"\sim " + " + ".join(rf"\left({show(p)}\right)\delta_{{{show(x)}}}" for p, x in body)
        else:
            law = "~ {" + ", ".join(f"{show(x)}: {show(p)}" for p, x in body) + "}"
        if latex:
            return rf"{name} {law},\ {counts} \sim \operatorname{{{kind}}}\left({parameters}\right)"
        return f"{name} {law}, {counts} ~ {kind}({parameters})"


def possible(function: Lambda) -> Lambda:
    """A function that gives pairs `(weight, value)`, less those of weight 0, which may be undefined."""
    return Lambda(function.variables, Tuple(*(pair for pair in function.expr if pair[0] != 0)))


def certain(size: Expr, chances: Sequence[Expr]) -> list[Expr] | None:
    """The counts, if they are not random."""
    return [size * p for p in chances] if size == 0 or all(p in (0, 1) for p in chances) else None


def whole(ball: Any) -> int:
    if not (ball.is_exact() and ball.is_integer() and ball >= 0):
        raise Undecided
    return int(ball.unique_fmpz())


def number_of_terms(size: int, chances: Sequence[Any]) -> int:
    return comb(size + len(chances) - sum(p == 0 for p in chances) - 1, size)


def require_few(terms: int) -> None:
    if terms > MOST_TERMS:
        raise LimitError(
            f"A sum over counts is evaluated up to {MOST_TERMS:,} terms, and this one has more. "
            "Use fewer samples, or estimate with .simulate()."
        )


def masses(size: int, chances: Sequence[Any]) -> Iterator[tuple[Counts, Any]]:
    """The counts that can occur, each with its probability. The chances are balls, or expressions."""
    require_few(number_of_terms(size, chances))
    one, live = chances[0] ** 0, [j for j, p in enumerate(chances) if not p == 0]  # noqa: SIM201  (balls)
    if len(live) == 1:
        yield tuple(size * (j in live) for j in range(len(chances) - 1)), one
        return
    powers = {j: list(accumulate([chances[j]] * size, mul, initial=one)) for j in live}

    def spread(j: int, left: int, counts: Counts, mass: Any) -> Iterator[tuple[Counts, Any]]:
        if j == len(chances):
            yield counts[:-1], mass
        elif j not in powers:
            yield from spread(j + 1, left, (*counts, 0), mass)
        elif j == live[-1]:
            yield from spread(j + 1, 0, (*counts, left), mass * powers[j][left])
        else:
            for k in range(left + 1):
                yield from spread(j + 1, left - k, (*counts, k), mass * powers[j][k])
                # In this order the masses of fair bits stay exact, and an information of 0 comes out as 0.
                mass = mass * (left - k) / (k + 1)

    yield from spread(0, size, (), one)
