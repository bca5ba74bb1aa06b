"""Covariance and mutual information: the arguments are read here, and go to the engine for their kind."""

from __future__ import annotations

from typing import Any

from sympy import Basic

from symbounds.algebra.conditions import Conditions
from symbounds.algebra.values import as_meant, exact
from symbounds.errors import InputError
from symbounds.notation.read.scope import Scope
from symbounds.probability.finite import family as discrete
from symbounds.probability.gaussian.family import Gaussian, Sample, Slice, has_gaussian
from symbounds.probability.gaussian.information import (
    HALF_LOG_RATIO,
    Side,
    conditioned,
    gram_of,
    information,
    information_label,
    side_label,
)
from symbounds.probability.gaussian.joint import Joint, Members
from symbounds.probability.gaussian.normals import with_gaussians
from symbounds.probability.gaussian.result import as_derivation
from symbounds.results import Case, Derivation
from symbounds.results.comparison import Comparison


def read_side(joint: Joint, given: Any) -> Side:
    """An expression, a slice, a whole family, or a list of those."""
    if isinstance(given, list | tuple | set):
        return sum((read_side(joint, item) for item in given), Side())
    if isinstance(given, Gaussian) and given.ranges:
        given = Slice(given, (None,) * len(given.ranges))
    if isinstance(given, Slice):
        for pattern in (given.indices, *given.holes):
            joint.admit(given.family, pattern)
        return Side(bases=(given,))
    if given is None:
        return Side()
    given = with_gaussians(given)
    if isinstance(given, str) or (
        isinstance(given, Basic) and not has_gaussian(given) and given.free_symbols
    ):
        raise InputError(f"{given} is not random: build it from an sb.Gaussian or sb.Discrete family.")
    expression = exact(as_meant(given))
    joint.read(expression)
    return (
        Side(bases=(expression,))
        if isinstance(expression, Sample | Gaussian)
        else Side(vectors=(expression,))
    )


def covariance(x: Any, y: Any = None, given: Any = None, *, assume: Any = ()) -> Derivation:
    """The covariance of one coordinate of `x` with the same one of `y`; the variance if `y` is left out."""
    y = x if y is None else y
    if discrete.has_discrete([x, y]) and given is None:
        return discrete.covariance(x, y)
    joint = Joint(_assumed(assume, x, y, given))
    left, right, known = (read_side(joint, side) for side in (x, y, given))
    pair = (left + right).listed() if len(left) == len(right) == 1 else None
    if pair is None:
        raise InputError("covariance takes one expression on each side, not a list or a slice.")
    gram = gram_of(joint, (*known.vectors, *pair), Members.of(known.bases))
    branches = [
        Case(rest[0][1], own) for rest, own in conditioned(gram, len(known.vectors), joint.ranges, ())
    ]
    label = side_label("Cov", r"\operatorname{Cov}", ",", left, right, known)
    return as_derivation(joint, branches, label, (), "summing over the independent variables that both share")


def mutual_information(x: Any, y: Any, given: Any = None, *, assume: Any = ()) -> Derivation:
    """`I(x; y | given)` in nats. Each argument is an affine expression, a slice, or a list of those."""
    if discrete.has_discrete([x, y, given]):
        return discrete.mutual_information(x, y, given)
    joint = Joint(_assumed(assume, x, y, given))
    left, right, known = (read_side(joint, side) for side in (x, y, given))
    branches, steps = information(joint, left, right, known)
    return as_derivation(joint, branches, information_label(left, right, known), steps, HALF_LOG_RATIO)


def _assumed(assume: Any, *sides: Any) -> Conditions:
    def parts(side: Any) -> list[Basic]:
        if isinstance(side, list | tuple | set):
            return [part for item in side for part in parts(item)]
        side = side.label() if isinstance(side, Slice) else side
        return (
            [side, *(p for f in side.atoms(Gaussian) for p in f.parameters())] if has_gaussian(side) else []
        )

    return Scope(parts(sides), assume).assumptions(assume) if isinstance(assume, Comparison) or assume else ()
