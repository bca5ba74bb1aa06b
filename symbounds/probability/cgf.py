"""The centred cumulant generating function of a random quantity, with its domain."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import Any

import sympy as sp
from sympy import Add, And, Basic, Dummy, Eq, Expr, Ge, Le, Lt, S, Symbol, exp, log, oo
from sympy.logic.boolalg import Boolean

from symbounds.algebra.conditions import Conditions, is_whole, merge
from symbounds.algebra.signs import evident
from symbounds.algebra.values import exact
from symbounds.convex.names import cgf_label
from symbounds.convex.question import infinite_outside, require_possible
from symbounds.errors import InputError, LimitError, ModelError, UnsupportedError
from symbounds.notation.read.scope import Scope
from symbounds.probability import laws
from symbounds.probability.finite import family as discrete
from symbounds.probability.finite.information import centred_cgf
from symbounds.probability.gaussian import family as gaussian
from symbounds.results import Derivation, Step
from symbounds.results.step import equation

MOST_OUTCOMES = 20_000


class Copies(Expr):
    """The sum of `count` independent copies of `variable`. The mark keeps two such sums apart."""

    is_commutative = True
    is_real = True
    is_number = False

    def _sympystr(self, printer: Any) -> str:
        return f"copies({printer._print(self.args[0])}, {printer._print(self.args[1])})"

    def _latex(self, printer: Any) -> str:
        variable, count = map(printer._print, self.args[:2])
        return rf"\left(\sum_{{j=1}}^{{{count}}} \left({variable}\right)^{{(j)}}\right)"


def copies(variable: Any, count: Any) -> Expr:
    """The sum of `count` independent copies of a random quantity, independent of everything else too.

    `copies(X, n) / n` is a sample mean. The count may be a symbol.

    Returns an expression, for `sb.cgf`.
    """
    variable = exact(variable)
    number = Scope(variable, count).expression(count)
    if number.is_integer is False or number.is_positive is False or _sources(number):
        raise InputError(f"The number of copies must be a positive integer or a symbol, not {number}.")
    return Copies(variable, number, sp.core.symbol.Str(str(Dummy().dummy_index)))


def cgf(variable: Any, lam: Any, assume: Any = ()) -> Derivation:
    """The centred CGF `log E exp(lam (X - E X))`, as a `Derivation` that is `oo` outside its `.domain`.

    `variable` is `X`: a dict of probabilities, or an expression in `sympy.stats` variables, in our families
    and in `copies`. `lam` is a symbol or a name. `assume` is a condition on the parameters, or a list of
    them, such as `"0 < eta < 2"`.
    """
    if isinstance(variable, str):
        raise InputError("A random variable cannot be given as text: build it with sympy.stats or a family.")
    if isinstance(variable, Mapping):
        variable = discrete.Discrete("X", law=variable)[()]
    variable = exact(variable)
    if not isinstance(variable, Expr):
        raise InputError(f"{variable} is not a number-valued quantity. For an event, use Piecewise.")
    parameters = list(_parameters(variable))
    scope = Scope(parameters, lam, assume)
    symbol, assumed = scope.symbol(lam), scope.assumptions(assume)
    if any(symbol in parameter.free_symbols for parameter in parameters):
        raise InputError(
            f"{symbol} is already a parameter of {variable}: give the CGF's variable another name."
        )
    if not _sources(variable) and (own := _of_families(variable, symbol)) is not None:
        return replace(own, conditions=merge(own.conditions, assumed)) if assumed else own
    part = _Builder(symbol, assumed).whole(variable)
    conditions = merge(assumed, (c for c in part.conditions if not evident(c, assumed)))
    require_possible(conditions if assumed or S.false in conditions else ())
    label, value = cgf_label(symbol), infinite_outside(part.formula, part.domain)
    steps = (
        *part.steps,
        equation(label, value, "the CGFs of independent terms add up, where all are finite"),
    )
    return Derivation(value, conditions, steps, label=label, domain=part.domain)


def _of_families(variable: Expr, lam: Symbol) -> Derivation | None:
    if gaussian.has_gaussian(variable):
        from symbounds.probability.gaussian.cgf import quadratic_cgf

        return quadratic_cgf(variable, lam)
    return discrete.cgf(variable, lam) if discrete.has_discrete(variable) else None


def _sources(e: Basic) -> set[Expr]:
    """The independent things that the quantity is a function of, other than our families."""
    if isinstance(e, Copies) or hasattr(type(e), "pspace"):
        return {e}
    return {source for part in e.args for source in _sources(part)}


def _parameters(e: Basic) -> Iterator[Basic]:
    """Plain formulas that hold every parameter's symbol."""
    sources = _sources(e)
    yield e.xreplace(dict.fromkeys(sources, Dummy()))
    for source in sources:
        inner = source.args[:2] if isinstance(source, Copies) else _distribution(source).args
        for part in inner:
            yield from _parameters(part) if isinstance(part, Expr) else part.free_symbols


def _distribution(variable: Any) -> Any:
    from sympy.stats.rv import RandomSymbol, SinglePSpace

    space = variable.pspace
    plain = type(variable) is RandomSymbol and isinstance(space, SinglePSpace)
    if not plain or _sources(space.distribution):
        raise UnsupportedError(f"{variable} must be one variable whose law has fixed parameters.")
    return space.distribution


@dataclass(frozen=True)
class _Part:
    """A centred CGF on its domain. The mean is `None` if it was not needed to find it."""

    formula: Expr
    mean: Expr | None
    domain: Boolean = S.true
    conditions: Conditions = ()
    steps: tuple[Step, ...] = ()


def _joined(parts: list[_Part], formula: Expr, mean: Expr | None, conditions: Conditions = ()) -> _Part:
    steps = tuple(dict.fromkeys(step for part in parts for step in part.steps))
    conditions = merge(*(part.conditions for part in parts), conditions)
    return _Part(formula, mean, And(*(part.domain for part in parts)), conditions, steps)


class _Builder:
    def __init__(self, lam: Symbol, known: Conditions) -> None:
        self.lam, self.known = lam, known

    def whole(self, e: Expr) -> _Part:
        """Split into groups of terms that share no source."""
        held = {source: Dummy(real=True) for source in sp.ordered(_sources(e))}
        back = {symbol: source for source, symbol in held.items()}
        flat = e.xreplace(held).replace(lambda x: isinstance(x, sp.Sum) and x.has(*back), lambda x: x.doit())
        groups: list[tuple[set[Any], Expr]] = []
        for term in _terms(flat, list(back)):
            used: set[Any] = term.free_symbols & set(back)
            used |= {kind for kind in (gaussian.has_gaussian, discrete.has_discrete) if kind(term)}
            linked = [group for group in groups if group[0] & used]
            groups = [group for group in groups if group not in linked]
            groups.append((used.union(*(group[0] for group in linked)), Add(term, *(g[1] for g in linked))))
        parts = [self._group(total, {x: back[x] for x in back if x in used}) for used, total in groups]
        means = [part.mean for part in parts]
        return _joined(parts, Add(*(part.formula for part in parts)), None if None in means else Add(*means))

    def _group(self, e: Expr, sources: dict[Symbol, Expr]) -> _Part:
        shown = e.xreplace(sources)
        if not sources:
            own = _of_families(e, self.lam)
            if own is None:
                return _Part(S.Zero, e)
            formula = own.value if own.domain in (None, S.true) else own.value.args[0].expr
            return _Part(
                formula, None, S.true if own.domain is None else own.domain, own.conditions, own.steps
            )
        if gaussian.has_gaussian(e) or discrete.has_discrete(e):
            raise UnsupportedError(f"{shown} ties a family to another variable. They can only be added.")
        (x, source), *others = sources.items()
        if not others and e.is_polynomial(x) and not e.diff(x).has(x):
            part = self._scaled(source, sp.factor(e.diff(x)), e.subs(x, 0))
            if part is not None:
                return part
        finite = {x: law for x, source in sources.items() if (law := _masses(source)) is not None}
        if finite:
            return self._conditioned(e, finite, sources)
        if not others and not isinstance(source, Copies):
            laws.refuse_if_heavy(shown, source, self.known)
            if laws.base_law(_distribution(source)) is None:
                raise laws.unknown_law(source)
        normal = all(_name(source) == "NormalDistribution" for source in sources.values())
        if normal and e.is_polynomial(*sources) and sp.Poly(e, *sources).total_degree() <= 2:
            return self._quadratic(e, sources)
        raise UnsupportedError(
            f"No CGF was found for {shown}. Use affine maps and sums of independent variables, any function "
            "of finite ones, or a quadratic in normal ones."
        )

    def _scaled(self, source: Expr, scale: Expr, shift: Expr) -> _Part | None:
        if isinstance(source, Copies):
            one, count = self.whole(scale * source.args[0]), source.args[1]
            mean = None if one.mean is None else count * one.mean + shift
            step = Step(None, "the sum of #1 independent copies has #1 times the CGF of one", (count,))
            part = _Part(S.Zero, None, steps=(step,))
            return _joined([one, part], count * one.formula, mean, (is_whole(count), Ge(count, 1)))
        law = laws.base_law(_distribution(source))
        if law is None:
            return None
        known = merge(self.known, law.conditions)
        sides = [self._below(sign * scale, end, known) for sign, end in ((-1, -law.lower), (1, law.upper))]
        formula = law.cgf(scale * self.lam)
        step = Step(formula, "the centred CGF of #1", (scale * source,))
        return _Part(formula, scale * law.mean + shift, And(*sides), law.conditions, (step,))

    def _below(self, scale: Expr, end: Expr, known: Conditions) -> Boolean:
        """The condition `scale * lam < end`, solved for lam if the scale's sign is plain."""
        if end is oo or scale == 0:
            return S.true
        if evident(sp.Gt(scale, 0), known):
            return Lt(self.lam, end / scale)
        return sp.Gt(self.lam, end / scale) if evident(Lt(scale, 0), known) else Lt(scale * self.lam, end)

    def _conditioned(
        self, e: Expr, finite: dict[Symbol, dict[Expr, Expr]], sources: dict[Symbol, Expr]
    ) -> _Part:
        """Average over the outcomes of the finite variables."""
        size = prod(map(len, finite.values())) * (1 if len(finite) == len(sources) else 200)
        if size > MOST_OUTCOMES:
            raise LimitError(f"{e.xreplace(sources)} has too many outcomes to enumerate.")
        law: dict[Expr, Expr] = {}
        for outcome in product(*(masses.items() for masses in finite.values())):
            value = e.xreplace({x: v for x, (v, _) in zip(finite, outcome, strict=True)})
            if value.has(S.NaN, S.ComplexInfinity, oo, -oo) or (value.is_number and value.is_real is False):
                raise ModelError(f"{e.xreplace(sources)} is not a real number at every outcome.")
            law[value] = law.get(value, S.Zero) + sp.Mul(*(p for _, p in outcome))
        weights = [p for masses in finite.values() for p in masses.values()]
        conditions = merge(
            [Le(1 - p, 1) if (1 - p).is_Symbol else Ge(p, 0) for p in weights],
            [Eq(sp.cancel(sum(m.values())), 1) for m in finite.values()],
        )
        parts = [
            self.whole(value.xreplace(sources)) if value.has(*sources) else _Part(S.Zero, value)
            for value in law
        ]
        if any(part.mean is None for part in parts):
            raise UnsupportedError(f"{e.xreplace(sources)} ties a family to another variable.")
        mean = sp.factor(Add(*(p * part.mean for p, part in zip(law.values(), parts, strict=True))))
        if len(finite) == len(sources):
            formula = centred_cgf({x: p for x, p in law.items() if p != 0}, self.lam)
        else:
            # An outcome that cannot occur would narrow the domain for nothing.
            conditions = merge(
                conditions,
                (sp.Gt(p, 0) for p, q in zip(law.values(), parts, strict=True) if q.domain != S.true),
            )
            terms = (p * exp(q.formula + self.lam * q.mean) for p, q in zip(law.values(), parts, strict=True))
            formula = log(Add(*terms)) - self.lam * mean
        step = Step(formula, f"averaging over the {len(law)} cases of #1", (e.xreplace(sources),))
        return _joined([*parts, _Part(S.Zero, None, steps=(step,))], formula, mean, conditions)

    def _quadratic(self, e: Expr, sources: dict[Symbol, Expr]) -> _Part:
        """For `z' A z + b' z` with standard normal `z`, by completing the square."""
        normals = {x: tuple(map(exact, _distribution(source).args)) for x, source in sources.items()}
        form = sp.expand(e.xreplace({x: mean + deviation * x for x, (mean, deviation) in normals.items()}))
        z, lam = list(sources), self.lam
        origin = dict.fromkeys(z, S.Zero)
        a, b = sp.hessian(form, z) / 2, sp.Matrix([form.diff(x).xreplace(origin) for x in z])
        values = sp.roots(a.charpoly()) if len(z) <= 12 else {}
        if sum(values.values()) < len(z) or any(value.has(sp.I) for value in values):
            raise UnsupportedError(
                f"The eigenvalues of the form {e.xreplace(sources)} have no plain formula."
            )
        formula = Add(*(-m * (log(1 - 2 * value * lam) / 2 + value * lam) for value, m in values.items()))
        if any(b):
            formula += lam**2 * sp.factor(b.dot((sp.eye(len(z)) - 2 * lam * a).LUsolve(b)) / 2)
        conditions = merge(sp.Gt(deviation, 0) for _, deviation in normals.values())
        domain = And(*(self._below(2 * value, S.One, merge(self.known, conditions)) for value in values))
        step = Step(formula, "completing the square in #1", (e.xreplace(sources),))
        return _Part(formula, a.trace() + form.xreplace(origin), domain, conditions, (step,))


def _terms(e: Expr, sources: list[Symbol]) -> Iterator[Expr]:
    """The terms of a sum, with constant factors multiplied in."""
    scale, core = e.as_independent(*sources, as_Add=False) if sources else (S.One, e)
    if core.is_Add:
        yield from (scale * term for part in core.args for term in _terms(part, sources))
    else:
        yield e


def _name(source: Expr) -> str:
    return "" if isinstance(source, Copies) else type(_distribution(source)).__name__


def _masses(source: Any) -> dict[Expr, Expr] | None:
    """The law of a variable with a fixed, finite number of values."""
    if isinstance(source, Copies) or not source.pspace.is_Finite:
        return None
    distribution = _distribution(source)
    if distribution.is_symbolic:
        return None
    if (
        type(distribution).__name__ in ("DieDistribution", "BinomialDistribution")
        and distribution.args[0] > MOST_OUTCOMES
    ):
        raise LimitError(f"{source} has more than {MOST_OUTCOMES:,} values.")
    return {exact(x): exact(p) for x, p in exact(distribution).dict.items() if p != 0}
