"""The order and the grouping in which a person writes a formula, for both printers."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple

from sympy import (
    Abs,
    Add,
    And,
    Basic,
    Contains,
    Dummy,
    Expr,
    Ge,
    Gt,
    Indexed,
    Integer,
    KroneckerDelta,
    Le,
    Lt,
    Max,
    Min,
    Mul,
    Ne,
    NumberSymbol,
    Piecewise,
    Pow,
    Product,
    S,
    Sum,
    Symbol,
    binomial,
    default_sort_key,
    exp,
    latex,
    log,
    sift,
)
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symbounds.algebra.conditions import Conditions
from symbounds.algebra.labels import Label
from symbounds.algebra.polynomials import is_negated
from symbounds.algebra.signs import evident
from symbounds.algebra.sums.normal import name_indices
from symbounds.algebra.sums.ranges import peel
from symbounds.algebra.values import variables
from symbounds.notation.names import is_letter, latex_name, parts

_COUNTS = frozenset("ijkmnKNT")


class Root(NamedTuple):
    """One square root over several factors."""

    radicand: Fraction


class Fraction(NamedTuple):
    """A product as a sign, the factors above the line and those below it, each in order."""

    is_negative: bool
    above: list[Any]
    below: list[Any]


def terms(total: Expr) -> list[Expr]:
    """Simple terms first, as in `1+x`, but never a minus first: `e^x-1-x`. Counts go first: `n+1`."""
    ordered = sorted(total.args, key=_term_key)
    if all(map(_is_count_term, ordered)):
        ordered.sort(key=lambda term: -_weight(term))
    first = next((at for at, term in enumerate(ordered) if not is_negated(term)), 0)
    return [ordered[first], *ordered[:first], *ordered[first + 1 :]]


def _term_key(term: Expr) -> tuple[Any, ...]:
    core = term.as_coeff_Mul()[1]
    return (
        term.is_Order,
        _weight(core),
        [_factor_key(f) for f in sorted(Mul.make_args(core), key=_factor_key)],
    )


def _is_count_term(term: Expr) -> bool:
    powers = [factor.as_base_exp() for factor in Mul.make_args(term) if not factor.is_Number]
    return all(
        (base.is_Symbol or base.is_Indexed)
        and (base.is_integer or base.name in _COUNTS)
        and power.is_Integer
        and power > 0
        for base, power in powers
    )


@lru_cache(maxsize=4096)
def _weight(x: Basic) -> float:
    """Roughly the degree, with any function above a low power."""
    if x.is_Number:
        return 0
    if x.is_Atom or isinstance(x, Indexed | Label):
        return 1 if x.free_symbols else 0.1
    if x.is_Mul:
        return sum(map(_weight, x.args))
    if x.is_Add:
        return max(map(_weight, x.args))
    if x.is_Pow and x.exp.is_Rational:
        return _weight(x.base) * float(min(abs(x.exp), 100))
    return 0.2 if x.is_number else 10 + max((_weight(a) for a in x.args if isinstance(a, Expr)), default=0)


def _factor_key(factor: Any) -> tuple[Any, ...]:
    """Numbers, letters, roots, brackets, exponentials, functions, and last the sums, which reach far."""
    if isinstance(factor, Root):
        inside = [x for x in (*factor.radicand.above, *factor.radicand.below) if isinstance(x, Basic)]
        return (
            4.5 if any(x.has(log) for x in inside) else 0.5 if all(x.is_number for x in inside) else 3,
            "",
            (),
        )
    base, power = factor.as_base_exp() if factor.is_Pow else (factor, S.One)
    if factor.is_Number:
        return (0, "", ())
    if (base.is_Symbol or base.is_Indexed) and power.is_number:
        name = base.base.name if base.is_Indexed else base.name
        core = found.core if (found := parts(name)) else name
        group = (
            "0"
            if len(core) == 1 and core.islower()
            else "1"
            if len(core) == 1
            else "2"
            if is_letter(core)
            else "3"
        )
        return (
            2,
            group + "01"[bool(found and found.sub) and group == "1"] + core + "\0" + name,
            default_sort_key(factor),
        )
    if factor.is_NumberSymbol or (base.is_NumberSymbol and power.is_Rational):
        rank = 1.0
    elif isinstance(base, Sum | Product):
        rank = 8 if factor is base else 7
    elif isinstance(base, Abs):
        rank = 2.5
    elif isinstance(factor, binomial):
        rank = 1.5
    elif base.is_Add and power.is_number:
        rank = 4
    else:
        rank = 5 if isinstance(factor, exp) or not power.is_number else 6
    return (rank, "", (_weight(factor), default_sort_key(factor)))


def fraction(product: Expr, conditions: Conditions = ()) -> Fraction:
    """Roots are joined, as in `sqrt(2 d u)`, where that does not widen the domain."""
    number = S.One
    above: list[Any] = []
    below: list[Any] = []
    roots: list[tuple[Expr, bool]] = []
    for factor in _factors(product):
        if (
            factor.is_Rational
            and number.is_Rational
            and (abs(number) == 1 or abs(factor) == 1 or not factor.is_Integer)
        ):
            number *= factor
        elif factor.is_Pow and factor.exp.is_Rational and abs(factor.exp) == S.Half:
            roots.append((factor.base, factor.exp > 0))
        elif factor.is_Pow and factor.exp.is_Rational and factor.exp < 0:
            below.append(
                factor.base if factor.exp == -1 else factor.func(factor.base, -factor.exp, evaluate=False)
            )
        elif factor.is_Number and factor.is_extended_negative:
            number, above = -number, [*above, -factor]
        else:
            above.append(factor)
    if exp(-1) in above and (below or any(x.is_Add for x in above)):
        above.remove(exp(-1))
        below.append(S.Exp1)
    for at, factor in enumerate(above):
        if factor.is_Add and (quotient := over_one_number(factor)):
            number, above[at] = number / quotient.below[0], quotient.above[0]
    for at, divisor in enumerate(below):
        if (content := _content(divisor)) > 1:  # SymPy multiplies out 2*(1 - x).
            number, below[at] = number / content, divisor / content
    top, bottom = Integer(abs(number.p)), Integer(number.q)
    for at, (radicand, is_above) in enumerate(roots):
        # SymPy keeps 1/sqrt(2) as sqrt(2)/2.
        if is_above and radicand.is_Integer and radicand > 0 and bottom % radicand == 0:
            bottom, roots[at] = bottom // radicand, (radicand, False)
    for root, is_above in _joined(roots, conditions):
        (above if is_above else below).append(root)
    above += [top] * (top != 1)
    below += [bottom] * (bottom != 1)
    return Fraction(bool(number < 0), sorted(above, key=_factor_key), sorted(below, key=_factor_key))


def _content(total: Expr) -> int:
    scales = [term.as_coeff_Mul()[0] for term in total.args] if total.is_Add else [S.One]
    return math.gcd(*(scale.p if scale.is_Rational else 1 for scale in scales))


def over_one_number(total: Expr) -> Fraction | None:
    """`(a + b)/2`, which SymPy keeps as `a/2 + b/2`."""
    scales = {getattr(term.as_coeff_Mul()[0], "q", 1) for term in total.args}
    is_flat = not any(power.exp.is_negative for power in total.atoms(Pow)) and not total.has(log, Sum, Label)
    if len(scales) > 1 or scales == {1} or not is_flat or any(term.is_Order for term in total.args):
        return None
    divisor = Integer(scales.pop())
    return Fraction(False, [Add(*(term * divisor for term in total.args))], [divisor])


def _factors(product: Expr) -> list[Expr]:
    return [part for x in product.args for part in _factors(x)] if product.is_Mul else [product]


def _joined(roots: list[tuple[Expr, bool]], conditions: Conditions) -> list[tuple[Root, bool]]:
    doubtful = [r for r in roots if len(roots) > 1 and not evident(Ge(r[0], 0, evaluate=False), conditions)]
    apart = doubtful if len(doubtful) > 1 else []
    groups = [[root] for root in apart]
    if together := [root for root in roots if root not in apart]:
        if groups and all(radicand.is_number for radicand, _ in together):
            groups[0] += together
        else:
            groups.insert(0, together)
    return [_root(group) for group in groups]


def _root(group: list[tuple[Expr, bool]]) -> tuple[Root, bool]:
    is_above = any(side for _, side in group)
    if len(group) == 1:
        return Root(Fraction(False, [group[0][0]], [])), is_above
    number = S.One
    rest: list[Expr] = []
    for radicand, side in group:
        for factor in _factors(radicand):
            factor = factor if side == is_above else 1 / factor
            number, rest = (number * factor, rest) if factor.is_Rational else (number, [*rest, factor])
    return Root(fraction(Mul(number, *rest, evaluate=False))), is_above


class Ranged(NamedTuple):
    """A sum or a product, with the index values that it leaves out."""

    term: Expr
    index: Symbol
    lower: Expr
    upper: Expr
    skipped: list[Expr]


def ranged(total: Sum | Product) -> Ranged:
    term, (index, lower, upper) = peel(total)
    if (
        isinstance(term, Piecewise)
        and len(term.args) == 2
        and term.args[1] == (int(isinstance(total, Product)), True)
    ):
        value, condition = term.args[0]
        others = [side for side in condition.args if side != index] if isinstance(condition, Ne) else []
        if len(others) == 1 and not others[0].has(index):
            return Ranged(value, index, lower, upper, others)
    skipped, kept = [], []
    for factor in Mul.make_args(term) if isinstance(total, Sum) else [term]:
        delta = 1 - factor if factor.is_Add and len(factor.args) == 2 and isinstance(total, Sum) else None
        if isinstance(delta, KroneckerDelta) and index in delta.args:
            skipped.append(delta.args[1] if delta.args[0] == index else delta.args[0])
        else:
            kept.append(factor)
    if any(point.has(index) for point in skipped):
        return Ranged(term, index, lower, upper, [])
    return Ranged(Mul(*kept) if skipped else term, index, lower, upper, skipped)


def rebuilt(x: Basic, parts: Sequence[Basic]) -> Basic:
    """A copy with other parts, which is only for printing."""
    if isinstance(x, Relational | Min | Max):
        return x.func(*parts, evaluate=False)
    # A class of our own may check its arguments.
    is_sympys = (type(x).__module__ or "sympy.").startswith("sympy.")  # An undefined function has no module.
    return x.func(*parts) if is_sympys else Basic.__new__(type(x), *parts)


def with_clear_indices(expression: Basic) -> Basic:
    """Rename bound indices if one is a Dummy, or shares its name with a free symbol."""
    if not expression.has(Sum, Product) or expression.has(Label):
        return expression
    bound = {index for total in expression.atoms(Sum, Product) for index in total.variables}
    free = {getattr(symbol, "name", "") for symbol in expression.free_symbols}
    if not any(isinstance(index, Dummy) or index.name in free for index in bound):
        return expression
    if expression.is_Relational:
        return expression.func(
            *(name_indices(side, [expression]) for side in expression.args), evaluate=False
        )
    return name_indices(expression) if isinstance(expression, Expr) else expression


def namesakes(expression: Basic) -> dict[Basic, int]:
    """How many primes set apart the free symbols of one name, and those named as a constant beside them."""
    free = [x for x in variables(expression) if x.is_Symbol]
    names = {x.name for x in free}
    numbers = expression.atoms(NumberSymbol, type(S.ImaginaryUnit)) - {S.Exp1}
    constants = {look for x in numbers for look in (str(x), latex(x)) if look != "i"}
    primes: dict[Basic, int] = {}
    for name, alike in sift(free, lambda x: x.name).items():
        first = int(name in constants or latex_name(name) in constants)
        unused = (n for n in count(first) if not n or name + "'" * n not in names)
        ordered = sorted(alike, key=lambda x: (getattr(x, "dummy_index", -math.inf), str(x._assumptions0)))
        primes.update(zip(ordered, unused, strict=False))
    return primes


def readable(conditions: Iterable[Boolean]) -> list[Boolean]:
    """The conditions with the variable on the left: `x > 0`, not `0 < x`."""
    flipped = (
        c.reversed if isinstance(c, Ge | Gt | Le | Lt) and c.lhs.is_number and not c.rhs.is_number else c
        for c in conditions
    )
    return list(dict.fromkeys(flipped))


def whole(condition: Basic) -> Expr | None:
    """The `n` of `is_whole(n)`."""
    return condition.args[0] if isinstance(condition, Contains) and condition.args[1] == S.Integers else None


def is_chain(items: Sequence[Any]) -> bool:
    """Whether each relation starts where the one before it ends, and all point the same way."""
    if len(items) < 2 or not all(getattr(item, "is_Relational", False) for item in items):
        return False
    directions = {item.rel_op[0] for item in items} - {"="}
    linked = all(one.rhs == other.lhs for one, other in zip(items, items[1:], strict=False))
    return linked and len(directions) <= 1 and "!" not in directions


def as_chain(condition: Basic) -> tuple[Basic, ...]:
    """The two relations of an `And` such as `a <= b <= c`, in order, or else nothing."""
    pairs = (
        (condition.args, condition.args[::-1])
        if isinstance(condition, And) and len(condition.args) == 2
        else ()
    )
    return next((pair for pair in pairs if is_chain(pair)), ())


def kept_apart(product: Expr) -> bool:
    """Whether this is a product of products, left unevaluated to show a factor."""
    return product.is_Mul and any(factor.is_Mul for factor in product.args) and -1 not in product.args
