"""The names of a CGF, its envelopes and their duals. `sign` is 1 for the upper tail, -1 for the lower."""

from __future__ import annotations

from sympy import Expr

from symbounds.algebra.labels import Label


def cgf_label(lam: Expr) -> Expr:
    return Label("Lambda(#1)", r"\Lambda(#1)", lam)


def envelope_label(sign: int, lam: Expr) -> Expr:
    mark = "+" if sign > 0 else "-"
    return Label(f"psi_{mark}(#1)", rf"\psi_{{{mark}}}(#1)", lam)


def inverse_label(sign: int, u: Expr, user: Expr | None = None) -> Expr:
    """`psi^{*-1}(u)` for one tail, of one user's loss if given."""
    mark = "#2" * (user is not None) + ("+" if sign > 0 else "-")
    latex = rf"\psi_{{{mark}}}^{{\ast-1}}\left(#1\right)"
    return Label(f"psi_{mark}^(*-1)(#1)", latex, u, *([] if user is None else [user]))


def dual_label(function: Expr | None, lam: Expr, y: Expr, inverse: bool) -> Expr:
    """The dual at `y`, or its inverse, of what has the label `function`. An envelope's keeps its tail."""
    for sign, mark in ((1, "+"), (-1, "-")):
        if function == envelope_label(sign, lam):
            own = Label(f"psi_{mark}*(#1)", rf"\psi_{{{mark}}}^{{*}}(#1)", y)
            return inverse_label(sign, y) if inverse else own
    return Label("psi*^-1(#1)", r"\psi^{*-1}(#1)", y) if inverse else Label("psi*(#1)", r"\psi^{*}(#1)", y)
