"""Quadratic forms in Gaussian vectors. A product of two vectors is their inner product."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from sympy import (
    Add,
    Expr,
    Matrix,
    Mul,
    Piecewise,
    S,
    Sum,
    zeros,
)
from sympy.utilities.iterables import connected_components

from symbounds.algebra.conditions import merge
from symbounds.algebra.norm import sqnorm
from symbounds.algebra.rational import vanishes
from symbounds.algebra.sums.normal import freshen
from symbounds.algebra.sums.ranges import Limit, fresh_index, in_range, peel, sum_over
from symbounds.errors import LimitError, ModelError, UnsupportedError, brief
from symbounds.probability.gaussian.affine import is_affine
from symbounds.probability.gaussian.family import has_gaussian
from symbounds.probability.gaussian.joint import Joint

MOST_COUPLED = 6


@dataclass(frozen=True)
class InnerProduct:
    """`scale * <left, right>` summed over `limits`. A linear piece has no `right`."""

    scale: Expr
    left: Expr
    right: Expr | None = None
    limits: tuple[Limit, ...] = ()

    def vectors(self) -> tuple[Expr, ...]:
        return (self.left,) if self.right is None else (self.left, self.right)


def inner_products(expression: Expr) -> list[InnerProduct]:
    """The random part of an expression of degree at most 2."""
    if not has_gaussian(expression):
        return []
    if is_affine(expression):
        return [InnerProduct(S.One, expression)]
    if expression.is_Add:
        return [piece for part in expression.args for piece in inner_products(part)]
    if isinstance(expression, Piecewise) and not any(has_gaussian(case.cond) for case in expression.args):
        return _by_cases(expression)
    if isinstance(expression, Sum):
        term, (old, lower, upper) = peel(expression)
        if (upper - lower).is_Integer and upper - lower < MOST_COUPLED:
            return inner_products(Add(*(freshen(term).xreplace({old: j}) for j in range(lower, upper + 1))))
        index = fresh_index(lower)
        inner = inner_products(freshen(term).xreplace({old: index}))
        return [replace(piece, limits=((index, lower, upper), *piece.limits)) for piece in inner]
    random = [factor for factor in Mul.make_args(expression) if has_gaussian(factor)]
    scale = Mul(*(factor for factor in Mul.make_args(expression) if factor not in random))
    if len(random) == 1 and scale != 1:
        return [replace(piece, scale=scale * piece.scale) for piece in inner_products(random[0])]
    if isinstance(expression, sqnorm) or (expression.is_Pow and expression.exp == 2):
        random = [expression.args[0]] * 2
    if len(random) == 2 and all(map(is_affine, random)):
        return [InnerProduct(scale, *random)]
    raise UnsupportedError(
        f"{brief(expression)} is not quadratic in the Gaussian vectors: build it from sb.sqnorm."
    )


def constant_part(expression: Expr) -> Expr:
    """What `inner_products` leaves out: the terms that are added outside every product."""
    if not has_gaussian(expression):
        return expression
    if is_affine(expression):
        return S.Zero
    if expression.is_Add:
        return Add(*map(constant_part, expression.args))
    if isinstance(expression, Piecewise) and not any(has_gaussian(case.cond) for case in expression.args):
        return Piecewise(*((constant_part(case.expr), case.cond) for case in expression.args))
    if isinstance(expression, Sum):
        term, limit = peel(expression)
        return S.Zero if constant_part(term) == 0 else sum_over(constant_part(term), (limit,))
    random = [factor for factor in Mul.make_args(expression) if has_gaussian(factor)]
    if expression.is_Mul and len(random) == 1:
        return Mul(*(constant_part(factor) for factor in expression.args))
    return S.Zero


def _by_cases(cases: Piecewise) -> list[InnerProduct]:
    """Each inner product once, with the cases in its scale."""
    scales: dict[InnerProduct, list[Expr]] = {}
    for place, case in enumerate(cases.args):
        for piece in inner_products(case.expr):
            scales.setdefault(replace(piece, scale=S.One), [S.Zero] * len(cases.args))[place] += piece.scale
    conditions = [case.cond for case in cases.args]
    return [
        replace(piece, scale=Piecewise(*zip(values, conditions, strict=True)))
        for piece, values in scales.items()
    ]


def within(joint: Joint, *pieces: InnerProduct) -> Joint:
    """The model with the pieces' indices free, and in range."""
    for piece in pieces:
        for vector in piece.vectors():
            joint.read(sum_over(vector, piece.limits))
    for piece in (piece for piece in pieces if piece.right is None and joint.dimension != 1):
        raise ModelError(
            f"{piece.left} is a vector of dimension {joint.dimension}, and a CGF needs a number: "
            "take sb.sqnorm of it, or use dim=1."
        )
    return joint.assuming(merge(*(in_range(*limit) for piece in pieces for limit in piece.limits)))


def independent(joint: Joint, pieces: list[InnerProduct]) -> list[list[InnerProduct]]:
    """The pieces in groups that do not depend on one another."""
    edges = []
    for (a, one), (b, other) in combinations(enumerate(pieces), 2):
        inner = within(joint, one, other)
        if not all(vanishes(inner.covariance(x, y)) for x in one.vectors() for y in other.vectors()):
            edges += [(a, b), (b, a)]
    return [[pieces[j] for j in group] for group in connected_components((list(range(len(pieces))), edges))]


def in_matrices(joint: Joint, pieces: Sequence[InnerProduct]) -> tuple[Matrix, Matrix, Matrix]:
    """For `Y'AY + b'Y`, with `Y` the pieces' vectors: `A`, the covariance of `Y`, and `2 A mean + b`."""
    vectors = list(dict.fromkeys(vector for piece in pieces for vector in piece.vectors()))
    size = len(vectors)
    if size > MOST_COUPLED:
        raise LimitError(f"The form couples {size} vectors, past the limit of {MOST_COUPLED}.")
    form, linear = zeros(size), zeros(size, 1)
    for piece in pieces:
        row = vectors.index(piece.left)
        if piece.right is None:
            linear[row] += piece.scale
        else:
            form[row, vectors.index(piece.right)] += piece.scale
    form = (form + form.T) / 2
    spread = Matrix(size, size, lambda a, b: joint.covariance(vectors[a], vectors[b]))
    return form, spread, 2 * form * Matrix([joint.mean(vector) for vector in vectors]) + linear
