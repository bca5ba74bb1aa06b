"""psi and its first two derivatives on arrays, less psi's tangent at 0, which would only cancel."""

from __future__ import annotations

from functools import lru_cache
from math import factorial
from typing import Any

import numpy as np
import sympy as sp
from sympy import Expr, S, Symbol

from symbounds.algebra import rational
from symbounds.algebra.derivative import derivative
from symbounds.algebra.exponentials import curved_terms, exponential_weights
from symbounds.algebra.hiding import StandIns, sealed
from symbounds.algebra.series.expansion import GenericSigns, NoExpansion, UnknownSign
from symbounds.algebra.series.limits import limit
from symbounds.algebra.special import Evaluate


class Curve:
    """Any psi. `constants` are the parts free of lam, whose values the methods take in that order."""

    def __init__(self, psi: Expr, lam: Symbol, start: Expr) -> None:
        def at_start(e: Expr) -> Expr:
            short, names = sealed(e, lam) if start == 0 else (e, StandIns())
            try:
                found = limit(short, lam, start, GenericSigns())
                if names and found.is_infinite:  # Its sign, or a cancellation, may be hidden.
                    found = limit(e, lam, start, GenericSigns())
                return names.show(rational.factor(found))
            except (NoExpansion, UnknownSign):
                return S.NaN

        self.lam, self.tangent = lam, at_start(psi.diff(lam)) if start == 0 else S.Zero
        self.from_origin = start == 0 and not self.tangent.has(S.NaN, S.NegativeInfinity)
        self.tangent = self.tangent if self.from_origin else S.Zero
        psi -= self.tangent * lam
        slope, bend = derivative(psi, lam), derivative(psi, lam, 2)
        short, names = sealed(bend, lam)
        self._formulas = (psi, slope, names.show(rational.factor(short)))
        self.first_level = {
            False: at_start(slope),
            True: at_start(lam * slope - psi) if start != 0 else S.Zero,
        }
        self.first_bend = at_start(bend)
        # Each constant part is one symbol, so that the generated code holds no name of a user's.
        names = StandIns()
        summed = any(total.has(lam) for total in psi.atoms(sp.Sum))
        bodies = (
            [S.NaN] * 3
            if summed
            else [names.hide(f, lambda e: e.is_Rational or e.has(lam)) for f in self._formulas]
        )
        self._code = sp.lambdify(
            [lam, *names.values()], bodies, ["scipy", "numpy"], cse=True, docstring_limit=0
        )
        self.constants = tuple(names)

    def plain(self, lam: Any, constants: list[Any]) -> tuple[Any, Any, Any]:
        """Quickly, in plain floats."""
        return self._code(lam, *constants)

    def accurate(self, lam: Any, constants: list[Any], evaluate: Evaluate) -> tuple[Any, Any, Any]:
        psi, slope, bend = (evaluate(e, {self.lam: lam}) for e in self._formulas)
        return psi, slope, bend

    def bend(self, lam: Any, constants: list[Any], evaluate: Evaluate) -> Any:
        return evaluate(self._formulas[2], {self.lam: lam})

    def spread(self, constants: list[Any]) -> Any:
        """The rate at which psi may grow exponentially, or 0 if that is not known."""
        return np.float64(0)


class FiniteLaw(Curve):
    """`w log(1 + sum p_j (exp(z_j lam) - 1 - z_j lam))` with `z_j = x_j - mean`, where nothing cancels."""

    def __init__(self, psi: Expr, lam: Symbol, weight: Expr, masses: dict[Expr, Expr]) -> None:
        total = rational.factor(sum(masses.values()))
        mean = rational.factor(sum(p * x for x, p in masses.items()) / total)
        pairs = [(p / total, rational.factor(x - mean)) for x, p in masses.items()]
        self.tangent = rational.factor(psi.diff(lam).subs(lam, 0))
        self.from_origin = True
        self.first_level = {False: S.Zero, True: S.Zero}
        self.first_bend = weight * sp.Add(*(p * z**2 for p, z in pairs))
        self.constants = (weight, *(part for pair in pairs for part in pair))

    def plain(self, lam: Any, constants: list[Any], series: bool = False) -> tuple[Any, Any, Any]:
        weight, *rest = constants
        excess, first, tilted = 0, 0, []
        for p, z in zip(rest[::2], rest[1::2], strict=True):
            x = z * lam
            grown = np.expm1(x)
            excess, first = (
                excess + p * (_beyond_tangent(x, grown) if series else grown - x),
                first + p * z * grown,
            )
            tilted.append((p * (1 + grown), z))
        total = 1 + excess
        slope = first / total
        bend = sum(mass * (z - slope) ** 2 for mass, z in tilted) / total
        return weight * np.log1p(excess), weight * slope, weight * bend

    def accurate(self, lam: Any, constants: list[Any], evaluate: Evaluate) -> tuple[Any, Any, Any]:
        return self.plain(lam, constants, series=True)

    def bend(self, lam: Any, constants: list[Any], evaluate: Evaluate) -> Any:
        return self.plain(lam, constants)[2]

    def spread(self, constants: list[Any]) -> Any:
        return sum(np.abs(z) for z in constants[2::2])


class FiniteLaws(FiniteLaw):
    """A sum of several of those, such as the average CGF of unlike users."""

    def __init__(self, laws: list[FiniteLaw]) -> None:
        self._laws, self.tangent, self.first_level = laws, laws[0].tangent, laws[0].first_level
        self.from_origin = True
        self.first_bend = sp.Add(*(law.first_bend for law in laws))
        self.constants = tuple(part for law in laws for part in law.constants)

    def _with_own(self, constants: list[Any]) -> list[tuple[FiniteLaw, list[Any]]]:
        rest = iter(constants)
        return [(law, [next(rest) for _ in law.constants]) for law in self._laws]

    def plain(self, lam: Any, constants: list[Any], series: bool = False) -> tuple[Any, Any, Any]:
        parts = (law.plain(lam, own, series) for law, own in self._with_own(constants))
        psi, slope, bend = map(sum, zip(*parts, strict=True))
        return psi, slope, bend

    def spread(self, constants: list[Any]) -> Any:
        return sum(law.spread(own) for law, own in self._with_own(constants))


def _beyond_tangent(x: Any, grown: Any) -> Any:
    """`exp(x) - 1 - x`, by its series where the difference would lose digits."""
    series = 1 / factorial(10)
    for k in range(9, 1, -1):
        series = series * x + 1 / factorial(k)
    return np.where(np.abs(x) < 0.1, series * x * x, grown - x)


@lru_cache(maxsize=64)
def curve_of(function: sp.Lambda, start: Expr) -> Curve:
    (lam,), psi = function.variables, function.expr
    terms = curved_terms(psi, lam)
    if (
        start == 0
        and terms
        and all(isinstance(x, sp.log) and not w.could_extract_minus_sign() for w, x in terms)
    ):
        found = [(weight, exponential_weights(x.args[0], lam)) for weight, x in terms]
        laws = [FiniteLaw(psi, lam, weight, masses) for weight, masses in found if masses is not None]
        if len(laws) == len(terms):
            return laws[0] if len(laws) == 1 else FiniteLaws(laws)
    return Curve(psi, lam, start)
