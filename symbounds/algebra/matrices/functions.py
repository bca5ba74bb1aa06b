"""Numbers that belong to a symmetric matrix."""

from __future__ import annotations

from symbounds.algebra.special import Special


class top_eigenvalue(Special):
    """The largest eigenvalue of a symmetric matrix."""

    nargs = 1


class quadratic_form(Special):
    """`v^T M v`, for a vector and a matrix."""

    nargs = 2
