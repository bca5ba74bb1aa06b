"""The CGF of a quadratic form in Gaussian vectors whose coordinates are alike."""

from __future__ import annotations

from collections.abc import Sequence

from sympy import (
    Add,
    And,
    Dummy,
    Expr,
    Gt,
    KroneckerDelta,
    Lt,
    Mul,
    Piecewise,
    Poly,
    S,
    Symbol,
    expand,
    eye,
    log,
    oo,
    sqrt,
)
from sympy.logic.boolalg import Boolean

from symbounds.algebra.conditions import Conditions, merge
from symbounds.algebra.rational import Atoms, factored
from symbounds.algebra.signs import surely_positive
from symbounds.algebra.sums.largest import largest
from symbounds.algebra.sums.normal import name_indices, normal_form
from symbounds.algebra.sums.ranges import Limit, fresh_index, log_of, sum_over
from symbounds.algebra.sums.recurrence import close_geometric
from symbounds.algebra.table import completed
from symbounds.algebra.tidy import tidy
from symbounds.errors import UnsupportedError
from symbounds.probability.gaussian.degenerate import unsettled
from symbounds.probability.gaussian.joint import Joint
from symbounds.probability.gaussian.quadratic import (
    MOST_COUPLED,
    InnerProduct,
    in_matrices,
    independent,
    inner_products,
    within,
)

# Its sign, its size, and how many times it occurs.
Eigenvalue = tuple[int, Expr, Expr]


def isotropic_forms(
    joint: Joint, expression: Expr, lam: Symbol, *styles: Style
) -> list[tuple[Expr, Boolean]]:
    """The CGF and its domain, with the parameters written in each style. Independent blocks add."""
    blocks = [_Block(joint, lam, pieces) for pieces in independent(joint, inner_products(expression))]
    forms = []
    for style in styles:
        parts = [block.formula(style) for block in blocks]
        formula = name_indices(Add(*(formula for formula, _ in parts)), joint.ranges)
        domain = name_indices(And(*(completed(c) for _, conditions in parts for c in conditions)))
        forms.append((Piecewise((formula, domain), (oo, True)), domain))
    return forms


class Style:
    """How a CGF's parameters are written: here, as they come. `signs` holds what a new form would hide."""

    hides = False  # whether it puts letters for them

    def __init__(self, known: Conditions) -> None:
        self.known = known
        self.signs: Conditions = ()
        self.positive: set[Expr] = set()
        self.nonnegative: set[Expr] = set()

    def is_positive(self, parameter: Expr) -> bool:
        return parameter in self.positive or surely_positive(parameter, self.known)

    def __call__(self, parameter: Expr) -> Expr:
        return parameter


class Closing(Style):
    """Tidy, with the geometric sums closed, which needs the conditions in `ratios`."""

    ratios: Conditions = ()

    def __call__(self, parameter: Expr) -> Expr:
        closed, needed = close_geometric(parameter, self.known)
        closed = tidy(closed, self.known)
        self.ratios = merge(self.ratios, unsettled(needed, self.known))
        if self.is_positive(parameter) and not surely_positive(closed, self.known):
            self.signs = merge(self.signs, [Gt(closed, 0)])
        return closed


class _Block:
    """Pieces that depend on one another."""

    def __init__(self, joint: Joint, lam: Symbol, pieces: list[InnerProduct]) -> None:
        self.outer, self.joint, self.lam, self.pieces = joint, within(joint, *pieces), lam, pieces

    def formula(self, short: Style) -> tuple[Expr, list[Boolean]]:
        piece = self.pieces[0]
        if len(self.pieces) == 1 and piece.left == piece.right:
            return self._squares(piece, short)
        if any(piece.limits for piece in self.pieces):
            raise UnsupportedError(_SYMBOLIC_SUMS)
        return self._matrix(short)

    def _chi_square(self, degrees: Expr, scale: Expr, shift: Expr) -> Expr:
        """The centred CGF of `scale` times a chi-square, to whose mean a mean vector adds `shift`."""
        lam, rest = self.lam, 1 - Mul(2, scale, self.lam)
        drift = S.Zero if shift == 0 else Mul(2, scale, shift, lam**2, 1 / rest)
        return -Mul(degrees, scale, lam) - degrees / 2 * log_of(rest) + drift

    def _finite_while(self, scale: Expr, signs: Conditions = ()) -> Boolean:
        for side, kind in ((1, Lt), (-1, Gt)):
            if surely_positive(side * scale, self.joint.ranges + signs):
                return kind(self.lam, S.Half / scale)
        return Lt(Mul(2, scale, self.lam), 1)

    def _squares(self, piece: InnerProduct, short: Style) -> tuple[Expr, list[Boolean]]:
        joint, d = self.joint, self.joint.dimension
        scale = normal_form(piece.scale, joint.ranges) * joint.covariance(piece.left, piece.left)
        shift = piece.scale * joint.norm(joint.mean(piece.left))
        shared = self._shared_covariance(piece)
        indices = [index for index, _, _ in piece.limits]
        varies = any(x.has(*indices) for x in (scale, shift))
        if shared != 0:
            if len(indices) > 1 or any(
                x.has(*indices) for x in (shared, piece.scale, joint.mean(piece.left), scale)
            ):
                raise UnsupportedError(_SYMBOLIC_SUMS)
            count = piece.limits[0][2] - piece.limits[0][1] + 1
            self.outer.require(count >= 2)
            own = short(factored(scale - piece.scale * shared))
            common = short(factored(own + count * piece.scale * shared))
            formula = self._chi_square((count - 1) * d, own, S.Zero) + self._chi_square(
                d, common, count * shift
            )
            return formula, [self._finite_while(own), self._finite_while(common)]
        hidden = not indices and not surely_positive(scale, joint.ranges)
        if hidden and surely_positive(piece.scale, joint.ranges) and joint.is_noisy(piece.left):
            short.positive.add(scale)
        scale, shift = short(scale), short(shift)
        self.outer.require(*(Gt(upper + 1, lower) for _, lower, upper in piece.limits[:1]))
        if not varies:
            count = normal_form(sum_over(S.One, piece.limits), self.outer.ranges)
            return self._chi_square(count * d, scale, count * shift), [self._finite_while(scale, short.signs)]
        worst = scale * self.lam
        if surely_positive(scale, joint.ranges):
            domain = Lt(self.lam, S.Half / _largest(scale, piece.limits))
        else:
            domain = Lt(2 * _largest(worst, piece.limits), 1)
        return sum_over(self._chi_square(d, scale, shift), piece.limits), [domain]

    def _shared_covariance(self, piece: InnerProduct) -> Expr:
        """The covariance of two different terms of a sum."""
        if not piece.limits:
            return S.Zero
        twin = {index: fresh_index(lower) for index, lower, _ in piece.limits}
        limits = tuple((twin[i], a.xreplace(twin), b.xreplace(twin)) for i, a, b in piece.limits)
        other = InnerProduct(S.One, piece.left.xreplace(twin), None, limits)
        both = within(self.outer, piece, other).covariance(piece.left, other.left)
        apart = [factored(both.xreplace({KroneckerDelta(*pair): S.Zero})) for pair in twin.items()]
        if any(x.has(*twin.values()) for x in apart):
            raise UnsupportedError(_SYMBOLIC_SUMS)
        return next((x for x in apart if x != 0), S.Zero)

    def _matrix(self, short: Style) -> tuple[Expr, list[Boolean]]:
        """For `Y'AY + b'Y` with covariance `C` and `g = 2 A mean + b`, and with `M = I - 2 lam C A`:

        `-d/2 log det M - d lam tr(CA) + lam^2/2 g' M^-1 C g`.
        """
        joint, lam = self.joint, self.lam
        form, spread, slope = in_matrices(joint, self.pieces)
        size = form.rows
        atoms = Atoms()
        matrix = (eye(size) - 2 * lam * spread * form).applyfunc(atoms.hide)
        determinant = factored(matrix.det(method="berkowitz"))
        weights = matrix.adjugate(method="berkowitz").applyfunc(atoms.show) * spread
        determinant = atoms.show(determinant)
        drift = sum(
            weights[a, b] * (joint.norm(slope[a] + slope[b]) - joint.norm(slope[a] - slope[b])) / 4
            for a in range(size)
            for b in range(size)
        )
        factors = [
            ([factored(c / factor.xreplace({lam: 0})) for c in Poly(factor, lam).all_coeffs()], power)
            for factor, power in (x.as_base_exp() for x in Mul.make_args(determinant) if x.has(lam))
        ]
        extra = factored(drift / determinant)
        if short.hides and (roots := self._eigenvalues(factors, extra)):
            return self._diagonal(roots, extra, size, short)
        logs, domain, trace = S.Zero, [], S.Zero
        for plain, power in factors:
            # Letters would hide what ties the coefficients to each other and to the rest.
            coefficients = plain if short.hides and extra.has(lam) else list(map(short, plain))
            trace -= power * coefficients[-2] / 2
            logs += power * log(Add(*(c * lam**j for j, c in enumerate(reversed(coefficients)))))
            domain += self._before_first_root(coefficients)
        trace = trace if short.hides else short(factored(trace))
        extra = extra if short.hides and extra.has(lam) else short(extra)
        return -joint.dimension * (trace * lam + logs / 2) + extra * lam**2 / 2, domain

    def _eigenvalues(self, factors: list[tuple[list[Expr], Expr]], extra: Expr) -> list[Eigenvalue]:
        """Those of `C A` that are not 0, if no two have one sign. A symmetric pair is best left joined."""
        found: list[Eigenvalue] = []
        for coefficients, power in factors:
            *_, second, first, _ = S.Zero, *coefficients
            if len(coefficients) == 2:
                found += [(s, -s * first / 2, power) for s in (1, -1) if self._is_positive(-s * first)]
            elif len(coefficients) == 3 and self._is_positive(-second) and (first != 0 or extra != 0):
                root = sqrt(factored(first**2 - 4 * second))
                found += [(s, (root - s * first) / 4, power) for s in (1, -1)]
        is_all = len(found) == sum(len(coefficients) - 1 for coefficients, _ in factors)
        return found if is_all and len({side for side, _, _ in found}) == len(found) else []

    def _is_positive(self, x: Expr) -> bool:
        return surely_positive(x, self.joint.ranges)

    def _diagonal(
        self, roots: list[Eigenvalue], extra: Expr, size: int, short: Style
    ) -> tuple[Expr, list[Boolean]]:
        """A sum of independent chi-squares and a Gaussian, whose weights are the residues of `extra`."""
        lam = self.lam
        top = factored(extra * factored(expand(Mul(*(1 - 2 * side * e * lam for side, e, _ in roots)))))
        formula, domain, rest = S.Zero, [], extra.xreplace({lam: S.Zero})
        for side, e, power in roots:
            others = Mul(*(1 + other / e for own, other, _ in roots if own != side))
            weight = top.xreplace({lam: side / (2 * e)}) / others
            short.positive.add(e)
            short.nonnegative.add(weight)
            scale, rest = side * short(e), rest - weight
            formula += self._chi_square(power * self.joint.dimension, scale, S.Zero)
            formula += short(weight) * lam**2 / (2 - 4 * scale * lam)
            domain.append((Lt if side > 0 else Gt)(lam, S.Half / scale))
        if sum(power for _, _, power in roots) < size:
            short.nonnegative.add(rest)
            formula += short(rest) * lam**2 / 2
        return formula, domain

    def _before_first_root(self, coefficients: list[Expr]) -> list[Boolean]:
        """That lam lies between the roots around 0, for a real-rooted polynomial that is 1 at 0."""
        if len(coefficients) == 2:
            return [self._finite_while(-coefficients[0] / 2)]
        if len(coefficients) == 3:
            second, first, _ = coefficients
            root = sqrt(factored(first**2 - 4 * second))
            return [self._finite_while((side * root - first) / 4) for side in (1, -1)]
        # Every factor 1 - 2 e lam is positive exactly when all their elementary symmetric functions are.
        x = Dummy()
        degree = len(coefficients) - 1
        shifted = sum(c * self.lam ** (degree - j) * (x + 1) ** j for j, c in enumerate(coefficients))
        return [Gt(c, 0) for c in Poly(shifted, x).all_coeffs()]


_SYMBOLIC_SUMS = (
    "In a sum of symbolic length, the squares must be independent, or all alike and equally correlated. "
    f"Otherwise give the sum a concrete length of at most {MOST_COUPLED}."
)


def _largest(term: Expr, limits: Sequence[Limit]) -> Expr:
    for index, lower, upper in reversed(limits):
        term = largest(term.xreplace({index: index + lower - 1}), index, upper - lower + 1)
    return term
