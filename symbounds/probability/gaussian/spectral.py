"""The CGF of a quadratic form in Gaussian vectors that have covariance matrices."""

from __future__ import annotations

from functools import partial

from sympy import (
    Add,
    And,
    Expr,
    Gt,
    ImmutableMatrix,
    Inverse,
    Lt,
    MatMul,
    Matrix,
    Max,
    Piecewise,
    S,
    Symbol,
    eye,
    log,
    oo,
)
from sympy.logic.boolalg import Boolean

from symbounds.algebra.matrices.functions import quadratic_form, top_eigenvalue
from symbounds.algebra.matrices.letters import (
    SEVERAL,
    Letter,
    as_matrix,
    commute,
    determinant_of,
    top_of,
    trace_of,
    user_by_user,
)
from symbounds.algebra.rational import Atoms, factored
from symbounds.algebra.signs import surely_positive
from symbounds.algebra.substitute import substitute
from symbounds.algebra.sums.normal import name_indices
from symbounds.errors import UnsupportedError
from symbounds.probability.gaussian.isotropic import Style
from symbounds.probability.gaussian.joint import Joint
from symbounds.probability.gaussian.quadratic import in_matrices, independent, inner_products, within


def spectral_forms(joint: Joint, expression: Expr, lam: Symbol, *styles: Style) -> list[tuple[Expr, Boolean]]:
    """The CGF and its domain, with the covariances written in each style."""
    forms = []
    for style in styles:
        form = SpectralForm(joint, expression, style)
        domain = name_indices(And(*(form.finite_while(side, lam) for side in (1, -1))))
        forms.append((Piecewise((name_indices(form.cgf(lam), joint.ranges), domain), (oo, True)), domain))
    return forms


class SpectralForm:
    """`Y'AY + b'Y` in independent blocks, each with its covariance `C` and with `g = 2 A mean + b`.

    A block's entries are letters' polynomials. One of a single vector is a function of one matrix, its
    covariance. A larger one must be so as a whole, and then each eigenvector's direction is a scalar problem.
    """

    def __init__(self, joint: Joint, expression: Expr, style: Style) -> None:
        pieces = inner_products(expression)
        if any(piece.limits for piece in pieces):
            raise UnsupportedError("With a covariance matrix, give the sum of squares a concrete length.")
        self.joint = within(joint, *pieces)
        blocks = (in_matrices(self.joint, block) for block in independent(joint, pieces))
        self.blocks = [(form, spread.applyfunc(style), slope) for form, spread, slope in blocks]
        if not all(form.rows == 1 or commute(*spread) for form, spread, _ in self.blocks):
            raise UnsupportedError(SEVERAL)

    def cgf(self, lam: Symbol) -> Expr:
        """With `M = I - 2 lam C A`, it is `-1/2 log det M - lam tr(CA) + lam^2/2 g' M^-1 C g`."""
        total, size = S.Zero, self.joint.dimension
        for form, spread, slope in self.blocks:
            atoms = Atoms()
            matrix = (eye(form.rows) - 2 * lam * spread * form).applyfunc(atoms.hide)
            volume = atoms.show(matrix.det(method="berkowitz"))
            weights = matrix.adjugate(method="berkowitz").applyfunc(atoms.show) * spread
            total += -log(determinant_of(volume, size)) / 2 - lam * trace_of((spread * form).trace(), size)
            total += lam**2 / 2 * self._between(slope, weights, volume)
        return total

    def variance(self) -> Expr:
        """`2 tr((CA)^2) + g'Cg`."""
        size = self.joint.dimension
        return Add(
            *(
                2 * user_by_user(partial(trace_of, size=size), ((spread * form) ** 2).trace())
                + self._between(slope, spread, S.One)
                for form, spread, slope in self.blocks
            )
        )

    def _between(self, slope: Matrix, weights: Matrix, divisor: Expr) -> Expr:
        """`g' (weights / divisor) g`, in which each entry of the symmetric weights stands for a matrix."""
        total = S.Zero
        for a in range(slope.rows):
            total += self._square(slope[a], weights[a, a], divisor)
            for b in range(a):
                total += (
                    sum(s * self._square(slope[a] + s * slope[b], weights[a, b], divisor) for s in (1, -1))
                    / 2
                )
        return total

    def _square(self, vector: Expr, weight: Expr, divisor: Expr) -> Expr:
        if factored(vector) == 0 or factored(weight) == 0:
            return S.Zero
        scale, rest = self.joint.split(vector)

        def of(top: Expr, bottom: Expr) -> Expr:
            above, below = (as_matrix(x, self.joint.dimension) for x in (top, bottom))
            matrix = above if bottom == 1 else MatMul(above, Inverse(below))
            return substitute(quadratic_form(rest, matrix, evaluate=False), {})

        return factored(scale**2) * user_by_user(of, weight, divisor)

    def scale(self, side: int) -> Expr:
        """Twice the top eigenvalue of `side C A`, or 0. The CGF at `side lam` is finite below 1 over it."""
        found, known, size = [], self.joint.ranges, self.joint.dimension
        for form, spread, _ in self.blocks:
            if form.is_diagonal() and all(surely_positive(-side * x, known, strict=False) for x in form):
                continue
            if form.rows == 1:
                largest = side * form[0] * top_of(spread[0], size)
                is_signed = surely_positive(side * form[0], known, strict=False)
            else:
                # A covariance that grows in every direction can only lose finiteness, so the top one decides.
                at_top = spread.applyfunc(lambda x: x.replace(Letter, lambda m: top_of(Letter(m), size)))
                largest = top_eigenvalue(ImmutableMatrix(side * at_top * form))
                is_signed = any(surely_positive(side * x, known) for x in form.diagonal())
                is_signed = is_signed or surely_positive(-form.det(), known) and form.rows == 2
            found += [largest] if is_signed else [largest, S.Zero]
        return 2 * Max(*found) if found else S.Zero

    def reach(self, side: int) -> Expr:
        """How far the form can go from its mean on that side. A sum of squares can fall only to 0."""
        if self.scale(side) != 0:
            return oo
        terms = (
            (form[a, a], self.joint.trace(spread[a, a]), slope[a] / (2 * form[a, a]))
            for form, spread, slope in self.blocks
            for a in range(form.rows)
            if form[a, a] != 0
        )
        return -side * Add(*(weight * (variance + self.joint.norm(mean)) for weight, variance, mean in terms))

    def end(self, side: int) -> Expr:
        """Where the CGF at `side lam` stops being finite."""
        scale = self.scale(side)
        if scale == 0:
            return oo
        return 1 / scale if self._is_positive(scale) else Piecewise((1 / scale, scale > 0), (oo, True))

    def finite_while(self, side: int, lam: Symbol) -> Boolean:
        scale = self.scale(side)
        if self._is_positive(scale):
            return (Lt if side > 0 else Gt)(lam, side / scale)
        return Lt(side * scale * lam, 1)

    def _is_positive(self, x: Expr) -> bool:
        return surely_positive(x, self.joint.ranges)
