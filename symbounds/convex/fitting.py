"""Search for `v` and `c` such that a function is at most `v lam^2 / (2 (1 - c lam))`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

import sympy as sp
from sympy import Expr, Le, Rational, S, Symbol, oo

from symbounds.algebra import rational
from symbounds.algebra.derivative import derivative
from symbounds.algebra.exponentials import curved_terms
from symbounds.algebra.signs import maximal
from symbounds.algebra.sums.largest import largest
from symbounds.algebra.sums.normal import normal_form
from symbounds.algebra.sums.ranges import peel
from symbounds.convex.parameters import Parameters
from symbounds.convex.pieces import Piece, finite_ends, mixture, split, value_at
from symbounds.results import Step

# A finite law with more values is bounded through its support alone, as the prover's work grows quickly.
_MOST_VALUES_TRIED = 3


@dataclass(frozen=True)
class Fit:
    """The envelope with variance factor `v` and scale `c`, and why it holds."""

    v: Expr
    c: Expr
    steps: tuple[Step, ...] = ()
    rests_on: tuple[str, ...] = ()

    def formula(self, lam: Symbol) -> Expr:
        return self.v / 2 * lam**2 / (1 - self.c * lam)

    @property
    def end(self) -> Expr:
        return oo if self.c == 0 else 1 / self.c


def is_below(f: Expr, bound: Piece, params: Parameters) -> bool:
    """Whether `f` is shown to be at most the piece's formula on the piece's range."""
    lam, gap, where = params.lam, bound.formula - f, bound.where(params.lam)
    touches = bound.start == 0 and is_centred(gap, params)
    bends = touches and params.nonnegative(rational.factor(derivative(gap, lam, 2)), where)
    return bends or params.nonnegative(gap, where)


def is_centred(f: Expr, params: Parameters) -> bool:
    """Whether the function and its slope are 0 at 0."""
    return all(params.vanishes(value_at(derivative(f, params.lam, k), S.Zero, 1, params)) for k in (0, 1))


class Fitter:
    """`kind` is "subgaussian", "subgamma" or "either". The function's own variance is tried first."""

    def __init__(self, params: Parameters, kind: str) -> None:
        self.params, self.kind, self.lam = params, kind, params.lam

    def fit(self, pieces: list[Piece]) -> Fit | None:
        if len(pieces) == 1 and (total := self._term_by_term(pieces[0])) is not None:
            return total
        f, end = pieces[0].formula, pieces[-1].end
        if isinstance(end, sp.Min):
            return None
        known = next(self.by_support(f), None) if len(pieces) == 1 and end is oo else None
        law = self._law(f)
        if (
            law is not None
            and known is not None
            and (len(law[1]) > _MOST_VALUES_TRIED or rational.is_costly(f))
        ):
            return known
        v, third = (
            rational.factor(value_at(derivative(f, self.lam, k), S.Zero, 1, self.params)) for k in (2, 3)
        )
        if not self.params.nonnegative(v):
            return known
        tight = [Fit(v, S.Zero)] if end is oo and self.params.nonnegative(-third) else []
        options = tight if known else chain(tight, self._looser(v, third, end))
        return next((option for option in options if self._covers(option, pieces)), known)

    def _covers(self, fit: Fit, pieces: list[Piece]) -> bool:
        bound = Piece(fit.formula(self.lam), S.Zero, fit.end)
        for piece in pieces:
            last = piece.end is oo or (fit.end is not oo and self.params.nonnegative(piece.end - fit.end))
            span = replace(bound, start=piece.start, end=fit.end if last else piece.end)
            if (piece is pieces[-1] and not last) or not is_below(piece.formula, span, self.params):
                return False
            if last:
                break
        return True

    def _looser(self, v: Expr, third: Expr, end: Expr) -> Iterator[Fit]:
        """Near 0 the scale must be at least `f'''/(3 v)`, and for the domain at least `1/end`."""
        if v == 0:
            v, third = S.One, S.Zero
        if self.kind != "subgamma" and end is oo:
            yield from (
                Fit(v * times, S.Zero) for times in (1, Rational(3, 2), 2, 4, 16) if times != 1 or third != 0
            )
        if self.kind == "subgaussian":
            return
        needed = [
            c
            for c in (rational.factor(third / (3 * v)), 1 / end)
            if c.is_finite is not False and self.params.sign_on(c) == 1
        ]
        least = self._largest(needed) if needed else sp.sqrt(v) / 4
        bases = least.args if isinstance(least, sp.Max) else (least,)
        yield from (Fit(v, times * c) for times in (1, Rational(3, 2), 2, 3, 8) for c in bases)
        yield from (Fit(times * v, times * c) for times in (2, 8) for c in bases)

    def _largest(self, values: list[Expr]) -> Expr:
        return sp.Max(*maximal(values, self.params.nonnegative))

    def _term_by_term(self, piece: Piece) -> Fit | None:
        """Variance factors add up, and the largest scale serves all. A positive multiple scales `v` alone."""
        terms = self._terms(piece.formula)
        if len(terms) == 1 and terms[0][0] == 1 and not isinstance(terms[0][1], sp.Sum):
            return None
        cuts, fits = [1 / end for end in finite_ends(piece.end)], []
        for weight, term in terms:
            fit = self._of_sum(term, cuts) if isinstance(term, sp.Sum) else self._of_term(term)
            if fit is None:
                return None
            fits.append(replace(fit, v=weight * fit.v))
        steps = [step for fit in fits for step in fit.steps]
        if len(fits) > 1:
            steps.append(
                Step(None, "term by term: the variance factors add, and the largest scale serves all")
            )
        scales = [c for c in (*cuts, *(fit.c for fit in fits)) if c != 0]
        rests_on = tuple(dict.fromkeys(name for fit in fits for name in fit.rests_on))
        return Fit(
            sp.Add(*(fit.v for fit in fits)), self._largest(scales or [S.Zero]), tuple(steps), rests_on
        )

    def _of_term(self, term: Expr) -> Fit | None:
        """For the term less its tangent at 0."""
        start, slope = (value_at(derivative(term, self.lam, k), S.Zero, 1, self.params) for k in (0, 1))
        if start.has(oo, -oo) or slope.has(oo, -oo):
            return None
        pieces = split(term - start - slope * self.lam, self.params)
        kind = "subgamma" if self.kind == "either" and pieces[-1].end is not oo else self.kind
        return Fitter(self.params, kind).fit(pieces)

    def _of_sum(self, total: sp.Sum, cuts: list[Expr]) -> Fit | None:
        term, (index, lower, upper) = peel(total)
        fit = self._of_term(term) if lower == 1 else None
        if fit is None:
            return None
        c = self._largest([*cuts, fit.c])
        return replace(fit, v=normal_form(sp.Sum(fit.v, (index, lower, upper))), c=largest(c, index, upper))

    def _terms(self, f: Expr) -> list[tuple[Expr, Expr]]:
        """The terms that are not linear, each as a nonnegative weight and the rest."""
        terms = []
        for scale, core in curved_terms(f, self.lam):
            sign = next((sign for sign in (1, -1) if self.params.nonnegative(sign * scale)), None)
            terms.append((S.One, scale * core) if sign is None else (sign * scale, sign * core))
        return terms

    def _law(self, f: Expr) -> tuple[Expr, dict[Expr, Expr]] | None:
        """`(w, {x_j: p_j})` if `f` is `w log(sum p_j exp(x_j lam))` plus a linear part, with `w >= 0`."""
        terms = self._terms(f)
        if len(terms) != 1 or not isinstance(terms[0][1], sp.log):
            return None
        weights = mixture(terms[0][1].args[0], self.params)
        if weights is None:
            return None
        total = rational.factor(sum(weights.values()))
        return terms[0][0], {x: p / total for x, p in weights.items()}

    def by_support(self, f: Expr) -> Iterator[Fit]:
        """For the centred CGF of a finite law, whose second derivative is the variance of the tilted law."""
        law, lam = self._law(f), self.lam
        if law is None or not is_centred(f, self.params):
            return
        weight, masses = law
        top, bottom = self._largest(list(masses)), -self._largest([-x for x in masses])
        width = sp.Add(*masses) - 2 * next(iter(masses)) if len(masses) == 2 else top - bottom
        if self.kind == "subgamma":
            mean = sum(p * x for x, p in masses.items())
            v, edge = (
                weight * rational.factor(sum(p * (x - mean) ** 2 for x, p in masses.items())),
                rational.factor(top - mean),
            )
            if self.params.nonnegative(edge) and self.params.nonzero(edge):
                bend = Le(derivative(f, lam, 2), v * sp.exp(edge * lam), evaluate=False)
                step = Step(
                    bend, "tilting raises no probability by more than this factor; and exp(x) <= (1 - x/3)^-3"
                )
                yield Fit(v, edge / 3, (step,), ("Bernstein's bound for a bounded variable",))
        v = weight * width**2 / 4
        if (
            len(masses) == 2
            and not rational.is_costly(f)
            and is_below(f, Piece(v * lam**2 / 2, S.Zero, oo), self.params)
        ):
            yield Fit(v, S.Zero)
        else:
            step = Step(
                None, "the second derivative is a variance on [#1, #2], so it is at most #3", (bottom, top, v)
            )
            yield Fit(v, S.Zero, (step,), ("Popoviciu's inequality on variances",))
