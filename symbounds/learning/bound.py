"""One side of the bound on gen, assembled in the same way for every kind of model.

The decoupling lemma bounds each sample's gap by the inverse dual of an envelope of its loss, at its
information, and gen is the average of the gaps. A model supplies those three; the rest is here.

The rival bounds change what goes in. An information about all `N` samples is at least the sum of theirs, so
the lemma's `(I_j + psi_j(lam)) / lam`, averaged at one `lam`, gives the inverse dual of the average envelope
at `I / N`. On a supersample the lemma is applied to the choosing bit, and the loss is a difference of two.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sympy import Dummy, Expr, Symbol, oo

from symbounds import convex
from symbounds.algebra.conditions import Conditions, merge
from symbounds.algebra.labels import Label
from symbounds.algebra.substitute import substitute
from symbounds.algebra.values import variables
from symbounds.errors import InputError
from symbounds.learning.spec import Kind
from symbounds.results import Derivation, Step

DONSKER_VARADHAN = "the Donsker-Varadhan variational formula"
HOEFFDING = "Hoeffding's lemma"
SUPERADDITIVITY = "the superadditivity of information over independent variables"

Inverse = Callable[[Expr], Expr]
_U = Dummy("u", nonnegative=True)


def envelope_variable(psi: Expr) -> Symbol:
    """The variable of a user's envelope, which is named `lam` or `lambda`."""
    found = [x for x in variables(psi) if x.name in ("lam", "lambda")]
    if len(found) > 1 or (not found and psi != 0):
        raise InputError(f'An envelope is a function of lam, such as "lam**2/8", not {psi}.')
    return found[0] if found else Symbol("lam", real=True)


def rival_label(kind: Kind, indices: tuple[Expr, ...] = (), scheduled: bool = False) -> Expr:
    """The name of an information. `indices` are the sample's, for the kinds that are about one."""
    slots = ",".join(f"#{place + 1}" for place in range(len(indices)))

    def spelled(own: str, bar: str, schedule: str) -> str:
        secret, *given = {
            "sample": [f"S{own}"],
            "dataset": ["S"],
            "cmi": ["U", "Z"],
            "individual_cmi": [f"U{own}", "Z"],
            "icimi": [f"U{own}", f"Z{own}"],
        }[kind] + [schedule] * scheduled
        return f"I({secret}; W{bar * bool(given)}{', '.join(given)})"

    plain, latex = (
        spelled(f"[{slots}]", " | ", "schedule"),
        spelled(f"_{{{slots}}}", r" \mid ", r"\text{schedule}"),
    )
    return Label(plain, latex, *indices)


class Bound:
    """The lower bound from the upper tail (`sign` 1), or the upper bound from the lower tail (`sign` -1).

    It gathers the steps, the conditions and the textbook results as the work is done.
    """

    def __init__(self, sign: int, known: Conditions = ()) -> None:
        self.sign, self.known = sign, known
        self.name = "lower" if sign > 0 else "upper"
        self.label = Label(self.name, rf"\mathrm{{{self.name}}}")
        self.steps: list[Step] = []
        self.conditions: Conditions = ()
        self.rests_on: tuple[str, ...] = (DONSKER_VARADHAN,)

    def cite(self, *names: str) -> None:
        self.rests_on = tuple(dict.fromkeys((*self.rests_on, *names)))

    def envelope(self, cgf: Derivation, lam: Symbol, psi: Any = None) -> Derivation:
        """A function proved to lie above this side's tail of the CGF: `psi`, or else a simple one."""
        proved = convex.envelope(cgf, lam, "upper" if self.sign > 0 else "lower", psi=psi)
        self.cite(*proved.rests_on)
        return proved

    def inverse(self, envelope: Derivation | Expr, lam: Symbol) -> Inverse:
        """The bound on one sample's gap, as a function of its information, which may be `oo`."""
        found = convex.inverse_dual(envelope, lam, _U, assume=self.known)
        self.conditions = merge(self.conditions, (c for c in found.conditions if not c.has(_U, lam)))
        self.cite(*found.rests_on)

        def at(information: Expr) -> Expr:
            if information is oo:
                return convex.inverse_dual(envelope, lam, oo, assume=self.known).value
            return substitute(found.value, {_U: information})

        return at

    def rival(self, kind: Kind) -> str:
        """Note why the lemma applies to an information of this kind. Returns the reason for the last step."""
        if kind not in ("sample", "dataset"):
            self.steps.append(
                Step(
                    None,
                    "Z holds two candidates for each sample, and the fair bits U choose among them. The "
                    "lemma is applied to each bit, given Z, with the loss on the chosen candidate less that "
                    "on the other. Under a fresh bit that difference is symmetric about 0.",
                )
            )
        if kind not in ("dataset", "cmi"):
            return "the decoupling lemma for each sample, weighted as in the empirical risk"
        self.cite(SUPERADDITIVITY)
        whole = rival_label(kind)
        because = "The N samples are independent, so their own informations add up to at most #1."
        self.steps.append(Step(None, because, (whole,)))
        return "the inverse dual of the samples' average envelope, at the information for each sample"

    def value(self, average: Expr) -> Expr:
        """The bound, from the average over the samples of the inverse duals."""
        return -self.sign * average
