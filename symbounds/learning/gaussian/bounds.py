"""The inverse dual of one tail of a quadratic loss of Gaussian vectors."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from sympy import Basic, Expr, Symbol, oo

from symbounds.algebra.conditions import Conditions
from symbounds.algebra.signs import surely_positive
from symbounds.algebra.substitute import substitute
from symbounds.algebra.sums.normal import instantiate
from symbounds.algebra.values import variables
from symbounds.convex.names import cgf_label, envelope_label, inverse_label
from symbounds.errors import InputError
from symbounds.learning.bound import Bound, Inverse, envelope_variable
from symbounds.learning.spec import Reading
from symbounds.probability.gaussian.joint import Joint
from symbounds.probability.gaussian.quadratic import GAUSSIAN_INTEGRAL, Style, cgf_forms
from symbounds.results import Derivation
from symbounds.results.step import equation

# Inverts the samples' average envelope, from one sample's: its inverse dual, itself in letters, its variable,
# and what the letters stand for.
Pooling = Callable[
    [Callable[[Expr, dict[Symbol, Expr]], Expr], Derivation, Symbol, dict[Symbol, Expr]], Inverse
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
    # The user's envelope is in the model's own symbols, so it must be compared with the CGF in those.
    ((value, domain),) = cgf_forms(joint.assuming(), loss, lam, Style(joint.ranges) if psi else letters)
    relevant = tuple(c for c in joint.ranges if c.free_symbols & value.free_symbols)
    integral = equation(cgf_label(lam), value, GAUSSIAN_INTEGRAL)
    cgf = Derivation(value, relevant, (integral,), domain=domain)
    if psi or tails == "subgamma":
        function = bound.envelope(cgf, lam, own)
    else:
        tail = substitute(value, {lam: bound.sign * lam})
        least = equation(envelope_label(bound.sign, lam), cgf_label(bound.sign * lam), "the least envelope")
        function = replace(cgf, value=tail, domain=None, steps=(integral, least))
    inverse, u = bound.inverse(function, lam), letters.new("u", nonnegative=True)
    joint.require(*(instantiate(condition, letters.meanings) for condition in bound.conditions))
    objective = (u + envelope_label(bound.sign, lam)) / lam
    bound.steps += [
        *(equation(*pair, "a parameter of the loss's law") for pair in letters.meanings.items()),
        *function.steps,
        equation(inverse_label(bound.sign, u), inverse(u), "the infimum over #1 of #2", lam, objective),
    ]

    def at(level: Expr, meanings: dict[Symbol, Expr] = letters.meanings) -> Expr:
        return instantiate(inverse(oo if level is oo else u), {u: level, **meanings})

    return at if pooling is None else pooling(at, function, lam, letters.meanings)
