"""Expected quadratic losses, from the mean and the variance of the sample and of the hypothesis."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from sympy import Add, Dummy, Expr, S

from symbounds.algebra.norm import sqnorm
from symbounds.algebra.sums.ranges import sum_over
from symbounds.algebra.values import variables
from symbounds.errors import ModelError, brief
from symbounds.probability.gaussian.affine import split_previous
from symbounds.probability.gaussian.family import Placeholder
from symbounds.probability.gaussian.joint import Joint
from symbounds.probability.gaussian.quadratic import constant_part, inner_products


class Moments(NamedTuple):
    """A mean vector, and the variance of each coordinate."""

    mean: Expr
    variance: Expr = S.Zero


class _Vector(NamedTuple):
    """`of_sample * s + of_model * w + offset`."""

    of_sample: Expr
    of_model: Expr
    offset: Expr

    def mean(self, sample: Expr, model: Expr) -> Expr:
        return self.of_sample * sample + self.of_model * model + self.offset


@dataclass(frozen=True)
class SampleRisk:
    """The risk on one fresh sample. At a fixed `w` it is `curvature |w|^2 + <slope, w>` plus a constant."""

    joint: Joint
    sample: Moments
    constant: Expr
    products: tuple[tuple[Expr, _Vector, _Vector, tuple[tuple[Expr, Expr, Expr], ...]], ...]

    @staticmethod
    def of(joint: Joint, loss: Expr, s: Placeholder, w: Placeholder, sample: Moments) -> SampleRisk:
        def split(vector: Expr | None) -> _Vector:
            if vector is None:
                if joint.dimension != 1:
                    raise ModelError(
                        f"The loss has a term that is a vector of dimension {joint.dimension}, and a risk "
                        "needs a number: build the loss from sb.sqnorm and products, or use dim=1."
                    )
                return _Vector(S.Zero, S.Zero, S.One)
            of_sample, rest = split_previous(vector, s)
            return _Vector(of_sample, *split_previous(rest, w))

        products = tuple((p.scale, split(p.left), split(p.right), p.limits) for p in inner_products(loss))
        constant = constant_part(loss)
        numbers = [
            constant,
            *(x for scale, left, right, _ in products for x in (scale, *left[:2], *right[:2])),
        ]
        joint.note_scalars(*(x.replace(sqnorm, lambda _: Dummy()) for x in numbers))
        if joint.dimension != 1:
            for x in numbers:
                for vector in variables(x.replace(sqnorm, lambda _: Dummy())) & joint.vectors():
                    raise ModelError(
                        f"The loss uses {brief(x)} as a number, but {vector} is a vector: use sb.sqnorm."
                    )
        return SampleRisk(joint, sample, constant, products)

    def at(self, model: Moments) -> Expr:
        """For a hypothesis that is independent of the sample: `E<x, y> = tr Cov(x, y) + <E x, E y>`."""
        terms = [self.constant]
        for scale, x, y, limits in self.products:
            covariance = x.of_sample * y.of_sample * self.sample.variance
            covariance += x.of_model * y.of_model * model.variance
            means = self._inner(*(vector.mean(self.sample.mean, model.mean) for vector in (x, y)))
            terms.append(sum_over(scale * (self.joint.trace(covariance) + means), limits))
        return Add(*terms)

    def _inner(self, x: Expr, y: Expr) -> Expr:
        if self.joint.dimension == 1 or x == 0 or y == 0:
            return x * y
        return self.joint.norm(x) if x == y else (self.joint.norm(x + y) - self.joint.norm(x - y)) / 4

    @property
    def curvature(self) -> Expr:
        return Add(*(sum_over(c * x.of_model * y.of_model, limits) for c, x, y, limits in self.products))

    @property
    def slope(self) -> Expr:
        at = self.sample.mean, S.Zero
        return Add(
            *(
                sum_over(c * (x.of_model * y.mean(*at) + y.of_model * x.mean(*at)), limits)
                for c, x, y, limits in self.products
            )
        )
