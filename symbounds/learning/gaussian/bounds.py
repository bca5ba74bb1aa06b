"""The inverse dual of one tail of a quadratic loss of Gaussian vectors."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sympy import Basic, Expr, MatrixExpr, S, Symbol, oo

from symbounds.algebra.conditions import Conditions
from symbounds.algebra.signs import surely_positive
from symbounds.algebra.substitute import substitute
from symbounds.algebra.sums.normal import instantiate
from symbounds.algebra.values import variables
from symbounds.convex.names import cgf_label, envelope_label, inverse_label
from symbounds.convex.question import infinite_outside
from symbounds.errors import InputError, UnsupportedError
from symbounds.functions.implicit.duals import CentredInverseDual
from symbounds.learning.bound import Bound, Inverse, envelope_variable
from symbounds.learning.spec import Reading
from symbounds.probability.gaussian.cgf import GAUSSIAN_INTEGRAL, cgf_forms
from symbounds.probability.gaussian.family import has_matrices
from symbounds.probability.gaussian.isotropic import Style
from symbounds.probability.gaussian.joint import Joint
from symbounds.probability.gaussian.spectral import SpectralForm
from symbounds.results import Derivation, Step
from symbounds.results.step import equation

SUBGAMMA = "the sub-gamma tails of a Gaussian quadratic form"

# Inverts the samples' average envelope, from one sample's: its inverse dual, itself in letters, its variable,
# what the letters stand for, and where it stops being finite if that is known.
Pooling = Callable[
    [Callable[[Expr, dict[Symbol, Expr]], Expr], Derivation, Symbol, dict[Symbol, Expr], Expr | None], Inverse
]


class _Letters(Style):
    """A letter for each compound parameter of known sign, so one inversion serves every model."""

    hides = True

    def __init__(self, known: Conditions, taken: set[str]) -> None:
        super().__init__(known)
        self.taken = taken
        self.meanings: dict[Symbol, Expr] = {}

    def new(self, name: str, **flags: bool) -> Symbol:
        free = next(
            x for x in (name, *(f"{name}_{j}" for j in range(len(self.taken)))) if x not in self.taken
        )
        self.taken.add(free)
        return Symbol(free, **flags)

    def __call__(self, parameter: Expr) -> Expr:
        signed = parameter in self.nonnegative
        positive = not signed and self.is_positive(parameter)
        if parameter.is_number or not (
            signed or positive or surely_positive(parameter, self.known, strict=False)
        ):
            return parameter
        letter = self.new("s", positive=True) if positive else self.new("D", nonnegative=True)
        self.meanings[letter] = parameter
        return letter


def loss_inverse(
    bound: Bound,
    joint: Joint,
    loss: Expr,
    names: set[Basic],
    tails: str,
    psi: Reading | None,
    pooling: Pooling | None = None,
) -> Inverse:
    """From the loss's own CGF, a simple envelope or the user's. `names` are the model's variables."""
    letters = _Letters(joint.ranges, {x.name for x in names})
    own = psi and psi(*names)
    lam = letters.new("lam", real=True)
    lam = lam if own is None else envelope_variable(own.value if isinstance(own, Derivation) else own)
    if lam.name in {x.name for x in variables(loss)}:
        raise InputError("An envelope is written in lam, which the model uses too: rename the model's.")
    u, end = letters.new("u", nonnegative=True), None
    if psi or not has_matrices(loss):
        function = _envelope(bound, joint, loss, lam, Style(joint.ranges) if psi else letters, tails, own)
    else:
        form = SpectralForm(joint.assuming(), loss, Style(joint.ranges))
        function = _spectral_envelope(bound, form, lam, letters, tails)
        end = form.end(bound.sign) if tails == "exact" else None
    if end is None:
        inverse = bound.inverse(function, lam)
    else:
        inverse = partial(_implicit, function.value, lam, end, form.reach(bound.sign))
    joint.require(*(instantiate(condition, letters.meanings) for condition in bound.conditions))
    objective = (u + envelope_label(bound.sign, lam)) / lam
    bound.steps += [
        *(equation(*pair, "a parameter of the loss's law") for pair in letters.meanings.items()),
        *function.steps,
        equation(inverse_label(bound.sign, u), inverse(u), "the infimum over #1 of #2", lam, objective),
    ]

    def at(level: Expr, meanings: dict[Symbol, Expr] = letters.meanings) -> Expr:
        return instantiate(inverse(oo if level is oo else u), {u: level, **meanings})

    return at if pooling is None else pooling(at, function, lam, letters.meanings, end)


def _envelope(
    bound: Bound,
    joint: Joint,
    loss: Expr,
    lam: Symbol,
    style: Style,
    tails: str,
    own: Derivation | Expr | None,
) -> Derivation:
    """The user's own is in the model's symbols, so it must be compared with the CGF in those."""
    ((value, domain),) = cgf_forms(joint.assuming(), loss, lam, style)
    if value.has(MatrixExpr):
        raise UnsupportedError(
            "Your own envelope can be proved only if the matrices and the means are concrete."
        )
    relevant = tuple(c for c in joint.ranges if c.free_symbols & value.free_symbols)
    integral = equation(cgf_label(lam), value, GAUSSIAN_INTEGRAL)
    cgf = Derivation(value, relevant, (integral,), domain=domain)
    if own is not None or tails == "subgamma":
        return bound.envelope(cgf, lam, own)
    tail = substitute(value, {lam: bound.sign * lam})
    return replace(cgf, value=tail, domain=None, steps=(integral, _least(bound, lam)))


def _implicit(psi: Expr, lam: Symbol, end: Expr, reach: Expr, level: Expr) -> Expr:
    """A CGF is convex, and this one has no closed inverse."""
    return reach if level is oo else CentredInverseDual.of(psi, lam, level, S.Zero, end)


def _least(bound: Bound, lam: Symbol) -> Step:
    return equation(envelope_label(bound.sign, lam), cgf_label(bound.sign * lam), "the least envelope")


def _spectral_envelope(
    bound: Bound, form: SpectralForm, lam: Symbol, letters: _Letters, tails: str
) -> Derivation:
    """Along its eigenvectors the loss is a sum of independent squares, whose envelopes add."""
    if tails == "exact":
        integral = equation(cgf_label(lam), form.cgf(lam), GAUSSIAN_INTEGRAL)
        return Derivation(form.cgf(bound.sign * lam), steps=(integral, _least(bound, lam)))
    bound.cite(SUBGAMMA)
    variance, scale = letters.new("v", positive=True), form.scale(bound.sign)
    letters.meanings[variance] = form.variance()
    if scale != 0:
        scale = letters.new("c", positive=True)
        letters.meanings[scale] = form.scale(bound.sign)
    value = variance * lam**2 / (2 * (1 - scale * lam))
    because = "the loss's variance, and twice the largest weight of a square in that tail"
    return Derivation(
        value if scale == 0 else infinite_outside(value, lam < 1 / scale),
        steps=(equation(envelope_label(bound.sign, lam), value, because),),
    )
