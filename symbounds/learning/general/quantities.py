"""The quantities of a general bound, as SymPy terms. The kernel's decoupling rule says what they mean."""

from __future__ import annotations

from sympy import Expr

from symbounds.algebra.labels import Quantity
from symbounds.convex.names import inverse_label
from symbounds.statements.terms import Binder, Term, Variable


class Gen(Quantity):
    op = "gen"


class Information(Quantity):
    """Its parts are the sample's indices."""

    op = "information"


class HiddenInformation(Information):
    """Not given the round's active set."""

    op = "hidden_information"


class DatasetInformation(Quantity):
    """Of all the samples that gen averages over. Its one part is their number."""

    op = "dataset_information"


class InverseDual(Quantity):
    """Its parts are its argument and perhaps a user. `sign` is 1 for the upper tail, and -1 for the lower."""

    sign = 0


class InversePlus(InverseDual):
    op, sign = "inverse_plus", 1


class InverseMinus(InverseDual):
    op, sign = "inverse_minus", -1


class Average(Quantity):
    """Over the active samples. Its parts are the term, the three indices and a user's number of samples."""

    def as_term(self, parts: tuple[Term, ...]) -> Term:
        return Binder("average", tuple(x for x in parts[2:4] if isinstance(x, Variable)), parts[0])


GEN = Gen("gen", r"\mathrm{gen}")
GAP = Gen(
    "(E[f(X', Y')] - E[f(X, Y)])", r"\left(\mathbb{E}[f(\bar{X}, \bar{Y})] - \mathbb{E}[f(X, Y)]\right)"
)
INFORMATION = Information("I(X; Y)", "I(X; Y)")


def inverse(sign: int, u: Expr, user: Expr | None = None) -> Expr:
    return (InversePlus if sign > 0 else InverseMinus)(*inverse_label(sign, u, user).args)
