"""`symbounds dual`: finds which name in a typed psi is its variable."""

from __future__ import annotations

from symbounds.algebra.values import variables
from symbounds.convex import dual, inverse_dual
from symbounds.errors import InputError
from symbounds.notation.names import key
from symbounds.notation.read.scope import Scope
from symbounds.results import Derivation


def dual_of(
    psi: str, inverse: bool, assume: list[str], variable: str | None, at: str | None, upper: str | None
) -> Derivation:
    scope = Scope(psi, assume)
    names = sorted(x.name for x in variables(scope.expression(psi)))
    if variable is None:
        variable = next((name for name in names if key(name) == key("lam")), names[0] if names else "lam")
        if len(names) > 1 and key(variable) != key("lam"):
            raise InputError(f"Which of {', '.join(names)} is the variable? Call it lam, or give --variable.")
    elif names and key(scope.symbol(variable).name) not in map(key, names):
        raise InputError(f"psi does not mention {variable}. Its names are {', '.join(names)}.")
    if at is None:
        at = next((name for name in ("uyz" if inverse else "xyz") if name not in names), "x_0")
    return (inverse_dual if inverse else dual)(psi, variable, at, assume=assume, upper=upper)
