"""Whether a user takes part in a round."""

from __future__ import annotations

from typing import Any

from symbounds.algebra.special import Special


class Active(Special):
    """`Active(t, k)` is 1 if user `k` is active in round `t`, and otherwise 0."""

    nargs = 2
    is_integer = True
    is_nonnegative = True
    is_number = False

    def _sympystr(self, printer: Any) -> str:
        return "active[{}, {}]".format(*map(printer._print, self.args))

    def _typeset(self, printer: Any) -> str:
        return r"\mathbf{{1}}_{{{1}\in\mathcal{{I}}^{{({0})}}}}".format(*map(printer._print, self.args))
