"""What a Python loop builds: few operations, each used many times, and so a huge tree for SymPy to walk."""

from __future__ import annotations

from functools import cache, cached_property
from math import prod
from typing import Any

from sympy import QQ, Add, Basic, Expr, Mul, Rational, default_sort_key

from symbounds.algebra.values import as_meant, exact
from symbounds.errors import LimitError

MOST_NODES, MOST_TERMS = 1_000_000, 20_000
_SMALL_TREE = 2_000


class Combination:
    """A sum as its terms' rational coefficients. SymPy would build every term anew at each step of a loop."""

    def __init__(self, scales: dict[Expr, Any]) -> None:
        self.scales = scales

    @staticmethod
    def of(expression: Expr) -> Combination:
        terms = (term.as_coeff_Mul(rational=True) for term in Add.make_args(expression))
        return Combination({term: QQ(scale.p, scale.q) for scale, term in terms if scale})

    def times(self, number: Rational) -> Combination:
        factor = QQ(number.p, number.q)
        return Combination({term: factor * scale for term, scale in self.scales.items() if factor})

    def plus(self, other: Combination) -> Combination:
        fewer, more = sorted((self.scales, other.scales), key=len)
        scales = dict(more)
        for term, scale in fewer.items():
            if total := scales.pop(term, 0) + scale:
                scales[term] = total
        return Combination(scales)

    @cached_property
    def expression(self) -> Expr:
        return Add(*(QQ.to_sympy(scale) * term for term, scale in self.scales.items()))


def multiplied_out(expression: Expr) -> Expr:
    """The expression itself, or a polynomial in its other parts if that is far smaller than its tree."""
    sizes: dict[Basic, int] = {}
    order = _parts_first(expression)
    for part in order:
        sizes[part] = 1 + sum(sizes[x] for x in part.args)
    if sizes[expression] <= max(_SMALL_TREE, 20 * len(sizes)):
        return expression
    import flint

    order = _parts_first(expression, _is_polynomial)
    atoms = [x for x in order if not _is_polynomial(x) and not x.is_Number]
    if (largest := max((sizes[x] for x in atoms), default=0)) > MOST_NODES:
        raise LimitError(f"A rule's answer has a part with {largest:,} nodes; the limit is {MOST_NODES:,}.")
    atoms.sort(key=default_sort_key)
    ring = flint.fmpq_mpoly_ctx.get(("x", len(atoms)), "lex")
    found: dict[Basic, Any] = dict(zip(atoms, ring.gens(), strict=True))
    for part in (x for x in order if x not in found):
        if part.is_Number:
            number = exact(as_meant(part))
            if not number.is_Rational:
                return number
            found[part] = ring.constant(flint.fmpq(number.p, number.q))
            continue
        operands = [found[part.base]] * int(part.exp) if part.is_Pow else [found[x] for x in part.args]
        join: Any = sum if part.is_Add else prod
        count = join(map(len, operands))
        if count > 50 * MOST_TERMS or len(total := join(operands)) > MOST_TERMS:
            raise LimitError(
                f"Multiplied out, a rule's answer has {count:,} terms, and the limit is {MOST_TERMS:,}. "
                "Use fewer steps, give the step sizes as numbers, or use sb.iterate."
            )
        found[part] = total
    return _gathered(found[expression], atoms)


def _is_polynomial(x: Basic) -> bool:
    return bool(x.is_Add or x.is_Mul or (x.is_Pow and x.exp.is_Integer and 1 < x.exp <= 64))


def _parts_first(expression: Basic, is_open: Any = lambda x: True) -> list[Basic]:
    """Each different part once, after its own parts."""
    done: dict[Basic, None] = {}
    stack = [expression]
    while stack:
        waiting = [x for x in stack[-1].args if x not in done] if is_open(stack[-1]) else []
        stack += waiting
        if not waiting:
            done[stack.pop()] = None
    return list(done)


def _gathered(polynomial: Any, atoms: list[Expr]) -> Expr:
    """With the terms grouped by their parts that are no plain symbols, such as the data."""
    power = cache(lambda atom, times: atom ** int(times))
    groups: dict[Expr, list[Expr]] = {}
    for exponents, scale in polynomial.terms():
        factors = [(x, power(x, n)) for x, n in zip(atoms, exponents, strict=True) if n]
        plain = (factor for x, factor in factors if x.is_Symbol and not x.is_Dummy)
        core = Mul(*(factor for x, factor in factors if not x.is_Symbol or x.is_Dummy))
        groups.setdefault(core, []).append(Mul(Rational(int(scale.p), int(scale.q)), *plain))
    return Add(*(Add(*terms) * core for core, terms in groups.items()))
