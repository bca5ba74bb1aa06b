"""The centred CGF of a quadratic form in Gaussian vectors, as a result."""

from __future__ import annotations

from collections.abc import Sequence

from sympy import (
    And,
    Expr,
    Symbol,
)
from sympy.logic.boolalg import Boolean

from symbounds.algebra.conditions import merge
from symbounds.algebra.labels import Label
from symbounds.algebra.matrices.letters import without_letters
from symbounds.algebra.norm import sqnorm
from symbounds.algebra.values import as_meant, exact
from symbounds.probability.gaussian.family import has_matrices
from symbounds.probability.gaussian.isotropic import Closing, Style, isotropic_forms
from symbounds.probability.gaussian.joint import Joint
from symbounds.probability.gaussian.result import describe
from symbounds.probability.gaussian.spectral import spectral_forms
from symbounds.results import Case, Derivation, Step
from symbounds.results.step import equation

GAUSSIAN_INTEGRAL = "the Gaussian integral of a quadratic exponent, finite while that stays concave"


def quadratic_cgf(expression: Expr, lam: Symbol) -> Derivation:
    """The centred CGF of a quadratic form, non-central and weighted ones included."""
    return cgf_in(Joint(), exact(as_meant(expression)), lam, expression)


def cgf_forms(joint: Joint, expression: Expr, lam: Symbol, *styles: Style) -> list[tuple[Expr, Boolean]]:
    """The CGF and its domain, with the parameters written in each style."""
    return (spectral_forms if has_matrices(expression) else isotropic_forms)(joint, expression, lam, *styles)


def cgf_in(joint: Joint, expression: Expr, lam: Symbol, name: Expr, steps: Sequence[Step] = ()) -> Derivation:
    """The same within a model."""
    closed, as_summed = Closing(joint.ranges), Style(joint.ranges)
    (value, domain), *others = cgf_forms(joint, expression, lam, closed, as_summed)
    cases = (Case(others[0][0], (*joint.ranges, ~And(*closed.ratios))),) if closed.ratios else ()
    label = Label("CGF[#1](#2)", r"\Lambda_{#1}(#2)", name, lam)
    return Derivation(
        value,
        merge(joint.ranges, closed.ratios, map(without_letters, closed.signs)),
        (*steps, equation(label, value, GAUSSIAN_INTEGRAL)),
        cases,
        label,
        domain=domain,
        dimension=joint.dimension if value.has(sqnorm) else None,
        model=describe(joint.families),
    )
