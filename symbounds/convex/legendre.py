"""The dual of a convex psi, or its inverse, regime by regime.

For the dual the optimum solves `psi' = y`; for the inverse, `lam psi' - psi = y`. Both left sides, the level,
increase with lam. So each smooth piece serves a range of `y`, and so does each kink and the end.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import sympy as sp
from sympy import Eq, Expr, S, Symbol, oo

from symbounds.algebra import rational
from symbounds.algebra.conditions import Conditions
from symbounds.algebra.derivative import derivative
from symbounds.algebra.exponentials import curved_terms, from_one_value
from symbounds.algebra.series.expansion import NoExpansion, UnknownSign
from symbounds.convex.invert import Solution, invert, plain
from symbounds.convex.parameters import Parameters
from symbounds.convex.pieces import Piece, is_linear, is_steep, mixture, value_at
from symbounds.convex.shorten import finished, forms
from symbounds.functions.implicit.duals import Dual, InverseDual
from symbounds.results import Step
from symbounds.results.step import equation


@dataclass(frozen=True)
class Regime:
    """The value and the optimum for `y` up to `top`, from the previous regime's on.

    A regime is `absorbed` if the next one's formula gives its value at `top`. `steps` find its optimum.
    """

    top: Expr
    value: Expr
    optimum: Expr
    closed: bool = True
    absorbed: bool = False
    steps: tuple[Step, ...] = ()


@dataclass
class Transform:
    """One problem. `y` stands for the argument."""

    pieces: list[Piece]
    params: Parameters
    y: Symbol
    inverse: bool

    def level(self, piece: Piece) -> Expr:
        lam = self.params.lam
        slope = derivative(piece.formula, lam)
        return lam * slope - piece.formula if self.inverse else slope

    def _level_at(self, piece: Piece, point: Expr, side: int) -> Expr:
        if side < 0 and is_steep(piece, self.params):
            return oo
        found = value_at(self.level(piece), point, side, self.params)
        return S.Zero if self.params.vanishes(found) else sp.factor_terms(found)

    def _held_at(self, piece: Piece, top: Expr) -> Regime:
        """The regime in which the optimum rests at the end of the piece."""
        lam, end = self.params.lam, piece.end
        if end is not oo:
            psi = sp.factor_terms(value_at(piece.formula, end, -1, self.params))
            value = self.y / end + psi / end if self.inverse else end * self.y - psi
            return Regime(top, value, end, steps=(equation(lam, end, "the optimum is at this end or kink"),))
        slope = derivative(piece.formula, lam)
        value = value_at(slope if self.inverse else lam * slope - piece.formula, oo, -1, self.params)
        step = Step(None, "the optimum is approached as #1 grows without bound", (lam,))
        return Regime(top, value, oo, steps=(step,))

    def regimes(self) -> list[Regime]:
        first, *rest = self._regimes()
        if rest and first.optimum == 0 and rest[0].top != first.top:
            joined = rest[0].value.xreplace({self.y: first.top})
            first = replace(
                first, absorbed=not joined.has(Dual) and self.params.vanishes(joined - first.value)
            )
        return [first, *rest]

    def _regimes(self) -> Iterator[Regime]:
        lam, first = self.params.lam, self.pieces[0]
        slope = value_at(derivative(first.formula, lam), S.Zero, 1, self.params)
        slope = S.Zero if self.params.vanishes(slope) else slope
        reached = S.Zero if self.inverse else slope
        if reached is not -oo:
            steps = (Step(None, "the optimum is approached as #1 falls to 0", (lam,)),)
            yield Regime(reached, slope if self.inverse else S.Zero, S.Zero, steps=steps)
        for piece, following in zip(self.pieces, [*self.pieces[1:], None], strict=True):
            if not is_linear(piece.formula, lam):
                inside = self._inside(piece)
                yield inside
                reached = inside.top
            if reached is oo:
                return
            if following is not None:
                top = self._level_at(following, piece.end, 1)
                if not self.params.vanishes(top - reached):
                    yield self._held_at(piece, top)
                    reached = top
            elif self.inverse or piece.end is not oo:
                yield self._held_at(piece, oo)
            else:
                yield self._held_at(piece, reached)
                yield Regime(
                    oo, oo, oo, steps=(Step(None, "the objective grows without bound in #1", (lam,)),)
                )

    def at_infinity(self) -> Regime:
        """The limit as `y` grows. The inverse's is that of the slope, which is the edge of the support."""
        last = self.pieces[-1]
        if not self.inverse or last.end is not oo or is_steep(last, self.params):
            return Regime(oo, oo, last.end)
        return Regime(oo, value_at(derivative(last.formula, self.params.lam), oo, -1, self.params), oo)

    def _inside(self, piece: Piece) -> Regime:
        """The regime in which the optimum is a stationary point within the piece."""
        lam, level = self.params.lam, self.level(piece)
        because = "the derivative in #1 vanishes; the left side increases"
        stationary = equation(sp.expand_mul(level, deep=False), self.y, because, lam)
        if not self.inverse:
            self._require_both_values(piece)
        solvable = replace(piece, formula=_joined_logs(from_one_value(piece.formula, lam), lam))
        try:
            root = invert(self.level(solvable), self.y, self.params, piece.where(lam))
        except UnknownSign as unknown:
            if self.params.degenerate(unknown.constant):
                raise
            root = None
        found = None if root is None else self._closed_form(solvable, root)
        try:
            # One term of a sum may have its pole at the end, which a threshold's formula would hide.
            summed = piece is self.pieces[-1] and piece.end is not oo and _has_sum(piece.formula, lam)
            top = oo if summed else self._level_at(piece, piece.end, -1)
        except (UnknownSign, NoExpansion):
            if found is not None or piece.end is not oo or not self.inverse:
                raise
            top = oo  # The infimum below is right for every y, so only the threshold goes unstated.
        if found is not None:
            solved = equation(lam, found[1], "the root that is proved to lie in the domain")
            return Regime(top, *found, closed=top is oo or piece.end is not oo, steps=(stationary, solved))
        implicit = Step(None, "no closed form was found for this root, so the optimum stays implicit")
        value = (InverseDual if self.inverse else Dual).of(piece.formula, lam, self.y, piece.start, piece.end)
        return Regime(top, value, value.optimum, closed=top is oo, steps=(stationary, implicit))

    def _require_both_values(self, piece: Piece) -> None:
        """A two-valued law's dual has a closed form once a probability of 0 is treated apart."""
        for part in sp.ordered(piece.formula.atoms(sp.log)):
            weights = mixture(part.args[0], self.params) or {}
            for weight in weights.values() if len(weights) == 2 else ():
                if self.params.sign_on(weight) is None and self.params.degenerate(weight):
                    raise UnknownSign(weight)

    def _closed_form(self, piece: Piece, root: Solution) -> tuple[Expr, Expr] | None:
        """The value and the optimum, if the prover confirms them for every lam of the piece."""
        lam, params, where = self.params.lam, self.params, piece.where(self.params.lam)
        slope = derivative(piece.formula, lam)
        objective = slope if self.inverse else lam * slope - piece.formula
        back = {self.y: plain(self.level(piece))} | {core.symbol: core.meaning for core in root.cores}

        def sign(e: Expr) -> int | None:
            return params.sign_on(e.xreplace(back), where)

        def defined(form: Expr) -> bool:
            """A short form can hide a removable singularity."""
            return all(sign(power.base**2) for power in form.atoms(sp.Pow) if power.exp.is_negative)

        def best(routes: list[Expr], meant: Expr) -> Expr | None:
            found = (form for route in routes for form in forms(root.at(route), root, sign))
            options = {finished(root.opened(form), sign): form for form in dict.fromkeys(found)}
            for shown in sorted(options, key=sp.count_ops):
                form = options[shown]
                if defined(form) and _equal(form.xreplace(back), plain(meant), where, params):
                    return shown
            return None

        for core in root.cores:
            own = (
                core.meaning * sp.exp(core.meaning)
                if core.power is None
                else core.meaning ** (1 / core.power)
            )
            if not _equal(core.base.xreplace(back), own, where, params):
                return None
        value = best([objective] if self.inverse else [lam * self.y - piece.formula, objective], objective)
        optimum = None if value is None else best([lam], lam)
        return None if optimum is None else (value, optimum)


def _joined_logs(f: Expr, lam: Symbol) -> Expr:
    """With logarithms of equal weight as one, whose argument can then be the unknown."""
    terms = curved_terms(f, lam)
    weights = {weight for weight, _ in terms}
    logs = {core for _, core in terms if isinstance(core, sp.log) and not core.args[0].has(sp.log)}
    if not 2 <= len(logs) == len(terms) <= 3 or len(weights) > 1:
        return f
    first, *rest = (core for _, core in terms)
    product = sp.expand_mul(sp.Mul(*(core.args[0] for _, core in terms)))
    return f.xreplace({first: sp.log(product)} | dict.fromkeys(rest, S.Zero))


def _has_sum(f: Expr, lam: Symbol) -> bool:
    return any(total.has(lam) for total in f.atoms(sp.Sum))


def _equal(found: Expr, meant: Expr, where: Conditions, params: Parameters) -> bool:
    found = found.replace(lambda e: isinstance(e, sp.log), lambda e: sp.log(rational.factor(e.args[0])))
    return params.shows(Eq(found, meant, evaluate=False), where)
