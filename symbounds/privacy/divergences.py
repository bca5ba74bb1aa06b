"""KL and Renyi divergences between two laws."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sympy import Abs, Add, Basic, Dummy, Eq, Expr, Piecewise, S, Tuple, cancel, oo

from symbounds.algebra.labels import Label
from symbounds.algebra.norm import sqnorm
from symbounds.errors import InputError, ModelError, UnsupportedError
from symbounds.privacy import pairs
from symbounds.privacy.bounds import Arguments, as_result
from symbounds.probability.family import is_sequence
from symbounds.probability.finite.family import Discrete
from symbounds.probability.finite.laws import ValueReader
from symbounds.probability.gaussian.family import Gaussian, has_matrices
from symbounds.results import Case, Derivation, Step
from symbounds.results.step import equation
from symbounds.rules.values import to_sympy


@dataclass(frozen=True)
class _Continuous:
    """`spread` is a Gaussian's variance, or a Laplace law's scale."""

    kind: str
    centre: Expr
    spread: Expr
    dim: Expr = S.One


def divergence(p: Any, q: Any, alpha: Any = 1, assume: Any = ()) -> Derivation:
    """The Renyi divergence `log E_P[(p/q)^(alpha-1)] / (alpha-1)`: KL at `alpha = 1`, `sup log(p/q)` at `oo`.

    Both laws are Gaussian, both Laplace, or both finite. Each is a `sympy.stats` variable or an `sb.Gaussian`
    with no indices, shifted and scaled at will, or a dict or a list of probabilities.

    The order `alpha` is above 0, and may be a symbol. `assume` holds conditions on symbols. Returns a
    `Derivation`, in nats.
    """
    laws = _law("p", p), _law("q", q)
    parts = [
        list(law.values()) if isinstance(law, Mapping) else [law.centre, law.spread, law.dim] for law in laws
    ]
    given = Arguments(*parts, alpha, assume=assume)
    pair, order = _pair(*laws, given), given.read("The order alpha", alpha, "positive", infinite=True)
    dimension = getattr(pair, "dim", None)
    label = Label("D_#1(P || Q)", r"D_{#1}(P\,\|\,Q)", order)
    if order == 1:
        label = Label("D(P || Q)", r"D(P\,\|\,Q)")
    steps: list[Step] = []
    if order is oo:
        branches, because = [Case(pair.largest_loss(), ())], "the largest value of log(p/q)"
    else:
        general = order if order != 1 else Dummy("alpha", positive=True)
        name = Label("log E_P[(p/q)^(#1)]", r"\log\mathbb{E}_P\left[(p/q)^{#1}\right]", general - 1)
        steps.append(equation(name, pair.log_moment(general, bool(order.is_number and order < 1)), pair.how))
        branches = _branches(pair, order)
        because = "the slope of that at order 1" if order == 1 else "dividing by the order less 1"
    return as_result(Derivation, label, branches, given.conditions, steps, because, dimension=dimension)


def _branches(pair: pairs.Pair, order: Expr) -> list[Case]:
    branches = []
    if (order > 1) is not S.false:
        value = _over(pair.log_moment(order), order - 1)
        branches.append(Case(Piecewise((value, pair.finite(order)), (oo, True)), (order > 1,)))
    if Eq(order, 1) is not S.false:
        branches.append(Case(pair.kl(), (Eq(order, 1),)))
    if (order < 1) is not S.false:
        moment = pair.log_moment(order, below_one=True)
        branches.append(Case(oo if moment is -oo else _over(moment, order - 1), (order < 1,)))
    return branches


def _over(total: Expr, divisor: Expr) -> Expr:
    return Add(*(term / divisor for term in Add.make_args(total)))


def _pair(p: Any, q: Any, given: Arguments) -> pairs.Pair:
    if isinstance(p, Mapping) and isinstance(q, Mapping):
        first, second = _masses("p", p, given), _masses("q", q, given)
        return pairs.FinitePair(tuple((mass, second.get(x, S.Zero)) for x, mass in first.items()))
    kinds = [getattr(law, "kind", "finite") for law in (p, q)]
    if kinds[0] != kinds[1]:
        raise UnsupportedError(f"The two laws must be of one kind, but p is {kinds[0]} and q is {kinds[1]}.")
    if p.dim != q.dim:
        raise ModelError(f"p has dimension {p.dim}, but q has {q.dim}.")
    spreads = [
        given.read("The variance" if p.kind == "Gaussian" else "The scale", x.spread, "positive")
        for x in (p, q)
    ]
    gap = p.centre - q.centre
    if p.kind == "Laplace":
        return pairs.LaplacePair(Abs(gap), *spreads)
    squared = p.dim * gap**2 if p.dim == 1 or gap.is_number else sqnorm(gap)
    return pairs.GaussianPair(squared, spreads[0], spreads[1], given.read("dim", p.dim, "a positive integer"))


def _masses(name: str, law: Mapping[Any, Any], given: Arguments) -> dict[Any, Expr]:
    read = {x: given.scope.expression(mass) if isinstance(mass, str) else mass for x, mass in law.items()}
    masses = ValueReader().law(read, {}, name)
    if any(isinstance(x, Basic) and x.free_symbols for x in masses):
        raise UnsupportedError(
            f"The values of {name} must be numbers, since symbols may or may not be equal."
        )
    return {
        x: given.read(f"The probability of {x}", to_sympy(mass), "positive") for x, mass in masses.items()
    }


def _law(name: str, given: Any) -> Mapping[Any, Any] | _Continuous:
    if isinstance(given, Mapping) and given:
        return given
    if is_sequence(given) and not isinstance(given, Discrete):
        return dict(enumerate(given))
    if isinstance(given, Discrete) and not given.varies_with:
        law = given.law_at(dict.fromkeys(given.ranges, S.One), ValueReader())
        return {x: to_sympy(mass) for x, mass in law.items()}
    atoms = given.atoms(Expr) if isinstance(given, Expr) else ()
    random = [x for x in atoms if isinstance(x, Gaussian) or hasattr(x, "pspace")]
    if len(random) != 1 or getattr(random[0], "ranges", None):
        raise InputError(
            f"{name} must be a dict of probabilities, or be made from one sympy.stats variable or one "
            f"sb.Gaussian with no indices, not {given!r}."
        )
    (variable,), x = random, Dummy(real=True)
    formula = given.xreplace({variable: x})
    if not isinstance(variable, Gaussian) and variable.pspace.is_Finite:
        from sympy.stats import density

        law = getattr(density(given), "dict", density(given))
        if not isinstance(law, Mapping):
            raise UnsupportedError(f"{name} must have a known number of values.")
        return dict(law)
    scale, shift = formula.diff(x), formula.xreplace({x: S.Zero})
    if (
        scale.has(x)
        or Tuple(scale, shift).has(S.NaN, S.ComplexInfinity)
        or cancel(formula - scale * x - shift) != 0
    ):
        raise UnsupportedError(f"{given} is not affine in {variable}.")
    if has_matrices(variable):
        raise UnsupportedError(
            f"{name} has a covariance matrix. Divergences need coordinates that are alike."
        )
    if isinstance(variable, Gaussian):
        return _Continuous(
            "Gaussian", scale * variable.mean + shift, scale**2 * variable.variance, variable.dim
        )
    distribution = variable.pspace.distribution
    kind = type(distribution).__name__.removesuffix("Distribution")
    if kind not in ("Normal", "Laplace"):
        raise UnsupportedError(
            f"Divergences are known for Gaussian, Laplace and finite laws, not for {kind}."
        )
    centre, width = scale * distribution.args[0] + shift, Abs(scale) * distribution.args[1]
    return _Continuous("Gaussian", centre, width**2) if kind == "Normal" else _Continuous(kind, centre, width)
