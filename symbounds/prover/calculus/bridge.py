"""SymPy as a source of guesses: derivatives, primitives, roots and fractions in lowest terms."""

from __future__ import annotations

from typing import Any

import sympy as sp

from symbounds.convert.build import build
from symbounds.convert.inert import inert, symbol
from symbounds.prover.calculus.site import Site
from symbounds.prover.kernel.base import Rejected
from symbounds.statements.calculus import OPERATIONS
from symbounds.statements.terms import (
    Binder,
    External,
    Term,
    Uninterpreted,
    Variable,
    call,
    has,
    rewritten,
    substitute,
)

_SIZES = ("entropy", "mutual", "divergence", "norm", "sqnorm", "variance", "probability")
FAILURES = (Rejected, ArithmeticError, NotImplementedError, TypeError, ValueError, sp.PolynomialError)


class Bridge:
    """Each name, and each term that SymPy lacks, crosses as a symbol. With a site, 0 counts as positive."""

    def __init__(self, site: Site | None = None) -> None:
        self._site, self._names = site, dict[Term, Variable]()

    def name(self, term: Term, flag: str = "") -> Any:
        if term not in self._names:
            is_positive = self._site is not None and (
                term.op in _SIZES or self._site.normal.setting.shows(call(">=", term, 0))
            )
            self._names[term] = Variable(
                f"x{len(self._names)}", (flag or ("positive" if is_positive else "real"),)
            )
        return symbol(self._names[term])

    def there(self, term: Term) -> Any:
        def hidden(x: Term) -> Term | None:
            is_ours = x.op in (*OPERATIONS, "element", "apply", "sqnorm")
            if is_ours or isinstance(x, Variable | Binder | Uninterpreted | External):
                self.name(x)
                return self._names[x]
            return None

        return build(rewritten(term, hidden))

    def back(self, expression: Any) -> Term:
        if expression.has(sp.I, sp.nan, sp.zoo) or has([term := inert(expression)], External):
            raise Rejected("it has no real closed form")
        return substitute(term, {name: original for original, name in self._names.items()})
