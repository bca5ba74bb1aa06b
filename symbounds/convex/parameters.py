"""The parameters of one call, as plain symbols that carry their signs, and what is known of them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any

import sympy as sp
from sympy import Basic, Expr, Ge, Gt, Lt, Ne, S, Symbol
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symbounds.algebra import rational
from symbounds.algebra.conditions import Conditions, merge
from symbounds.algebra.hiding import StandIns
from symbounds.algebra.series.expansion import Signs, UnknownSign
from symbounds.algebra.signs import evident, evident_sign
from symbounds.algebra.sums.largest import Largest
from symbounds.algebra.sums.normal import normal_form
from symbounds.algebra.values import variables
from symbounds.errors import DomainError, UnsupportedError
from symbounds.functions.implicit.duals import BOUND
from symbounds.prover import holds
from symbounds.results import Step

_TRANSPARENT = (sp.Add, sp.Mul, sp.Pow, sp.exp, sp.log, Relational, sp.And, sp.Or)
_SMALL_BRACKET = 6


class Parameters(Signs):
    """`inward` turns a user's formula into one on `lam > 0` with flagged symbols; `outward` turns it back.

    A sum, an element such as `n[k]`, or a bracket of known sign that is large or shares no symbol,
    becomes one symbol, so the work does not grow with the size of the model.
    """

    def __init__(self, expressions: Sequence[Expr], lam: Symbol, conditions: Conditions) -> None:
        self.given = conditions
        self._taken = {x.name for x in variables(*expressions, *conditions)} | {lam.name}
        self.lam = Symbol(lam.name, positive=True)
        self._user_lam = lam
        self._inner = StandIns()
        self._inner[lam] = self.lam
        self._compound = False
        expressions = [self._pulled_out(e) for e in expressions]
        for leaf in sp.ordered({leaf for e in expressions for leaf in self._leaves(e)}):
            self._inner[leaf] = self._stand_in(leaf, self._flags(leaf))
        multiples: dict[Basic, Basic] = {}
        for bracket, written in self._brackets(expressions):
            if flags := self._flags(bracket):
                symbol = self._inner[bracket] = self._stand_in(bracket, flags)
                multiples |= {form: form.primitive()[0] / bracket.primitive()[0] * symbol for form in written}
        self._outer = self._inner.back
        self._inner.update(multiples)
        self.conditions = merge(
            self.inward(condition) for condition in (*conditions, *self._under_maxima(expressions))
        )
        if S.false in self.conditions:
            raise DomainError(f"The assumptions cannot all hold: {', '.join(map(str, conditions))}.")

    def _pulled_out(self, e: Basic) -> Basic:
        """With the variable moved out of those sums that it can leave altogether."""
        forms = {total: normal_form(total, self.given) for total in e.atoms(sp.Sum) if self._varies(total)}
        return e.xreplace(
            {old: new for old, new in forms.items() if not any(map(self._varies, new.atoms(sp.Sum)))}
        )

    def _under_maxima(self, expressions: Sequence[Basic]) -> Iterator[Boolean]:
        """A maximum over the range of a sum is at least the term at the sum's own index."""
        sums = {total for e in expressions for total in e.atoms(sp.Sum) if self._varies(total)}
        limits = {limit for total in sums for limit in total.limits}
        for top in (leaf for leaf in self._inner if isinstance(leaf, Largest)):
            for index in {limit[0] for limit in limits}:
                if {limit[1:] for limit in limits if limit[0] == index} == {(1, top.args[1])}:
                    yield Ge(top, top.args[0](index), evaluate=False)

    def _varies(self, e: Basic) -> bool:
        return isinstance(e, sp.Lambda) or not {self._user_lam, BOUND}.isdisjoint(e.free_symbols)

    def _leaves(self, e: Basic) -> Iterator[Expr]:
        if e.is_number or e in (self._user_lam, BOUND):
            return
        if e.is_Matrix:
            raise UnsupportedError(
                f"{self._user_lam} multiplies a matrix here: give that with .subs() first."
            )
        if isinstance(e, sp.Sum) and self._varies(e):
            yield from (x for x in variables(e) if x.is_Symbol and not self._varies(x))
        elif isinstance(e, Expr) and not isinstance(e, _TRANSPARENT) and not self._varies(e):
            yield e
        else:
            yield from (leaf for part in e.args for leaf in self._leaves(part))

    def _brackets(self, expressions: Sequence[Basic]) -> Iterator[tuple[Expr, set[Expr]]]:
        """Each with the multiples of it that occur, since SymPy multiplies a number into a bracket."""

        def outermost(e: Basic) -> Iterator[Expr]:
            if e.is_Add and not self._varies(e) and not e.is_number:
                yield e
            elif e not in self._inner and not isinstance(e, sp.Sum):
                yield from (
                    found for part in (e.args[:1] if e.is_Pow else e.args) for found in outermost(part)
                )

        groups = sp.sift({found for e in expressions for found in outermost(e)}, lambda x: x.primitive()[1])
        for key in sp.ordered(groups):
            bracket = min(groups[key], key=lambda form: form.primitive()[0])
            hidden = dict.fromkeys(groups[key], sp.Dummy())
            elsewhere = (x for e in expressions for x in self._leaves(e.xreplace(hidden)))
            if sp.count_ops(bracket) > _SMALL_BRACKET or set(self._leaves(bracket)).isdisjoint(elsewhere):
                yield bracket, set(hidden)

    def _flags(self, e: Expr) -> dict[str, bool]:
        if isinstance(e, Largest) and e.args[0].expr.is_positive:
            return {"positive": True}
        cheap = e.is_Symbol or isinstance(e, sp.Indexed)
        for flag, kind in {"positive": Gt, "negative": Lt, "nonnegative": Ge, "nonzero": Ne}.items():
            claim = kind(e, 0, evaluate=False)
            if getattr(e, f"is_{flag}") or evident(claim, self.given):
                return {flag: True}
            if not cheap and kind in (Gt, Ge) and holds(claim, self.given):
                return {flag: True}
        return {}

    def _stand_in(self, e: Expr, flags: dict[str, bool]) -> Symbol:
        flags = {**flags, **({"integer": True} if e.is_integer else {})}
        if e.is_Symbol and not e.is_Dummy and all(x.name != e.name for x in self._inner.values()):
            return Symbol(e.name, real=True, **flags)
        self._compound |= not e.is_Symbol
        return self.fresh("s", **flags)

    def fresh(self, name: str, **flags: bool) -> Symbol:
        """A real symbol whose name the call does not use yet."""
        letters = (name + suffix for suffix in ("", *map(str, range(len(self._taken) + 1))))
        name = next(letter for letter in letters if letter not in self._taken)
        self._taken.add(name)
        return Symbol(name, real=True, **flags)

    def inward(self, e: Any) -> Any:
        return self._pulled_out(e).xreplace(self._inner)

    def outward(self, e: Any, also: dict[Basic, Basic] | None = None) -> Any:
        """Back in the user's symbols. A relation stays as written."""
        rule = {**self._outer, **(also or {})}
        if isinstance(e, Step):
            statement = None if e.statement is None else self.outward(e.statement, also)
            return Step(statement, e.because, tuple(self.outward(x, also) for x in e.terms), e.depth)
        if isinstance(e, Relational):
            return e.func(e.lhs.xreplace(rule), e.rhs.xreplace(rule), evaluate=False)
        return e.xreplace(rule)

    def shows(self, claim: Boolean, where: Conditions = ()) -> bool:
        """Whether the prover shows the claim. `where` adds conditions, such as the range of `lam`."""
        return self._shows_inside(claim, where) or self._shows_outside(claim, where)

    def _shows_inside(self, claim: Boolean, where: Conditions) -> bool:
        if claim in (S.true, S.false):
            return bool(claim)
        known = relevant(claim, merge(self.conditions, where))
        return evident(claim, known) or holds(claim, known)

    def _shows_outside(self, claim: Boolean, where: Conditions) -> bool:
        """In the user's own terms, which is slow, but sees what the symbols for them hide."""
        keep = {self.lam: self.lam}
        return (
            self._compound
            and claim is not S.false
            and holds(self.outward(claim, keep), merge(self.given, (self.outward(c, keep) for c in where)))
        )

    def sign_on(self, e: Expr, where: Conditions = ()) -> int | None:
        """The one strict sign that `e` is shown to have, 0 if it is 0, and otherwise `None`."""
        if (seen := evident_sign(e)) is not None:
            return seen
        sign = 1
        for factor in sp.Mul.make_args(rational.factor(e)):
            base, power = factor.as_base_exp() if factor.is_Pow else (factor, S.One)
            own = evident_sign(factor)
            if own is None:
                own = self._proved_sign(base, where)
                if power.is_even and (own or self.shows(Ne(base, 0), where)):
                    own = 1
                elif own == -1 and not power.is_odd:
                    own = None
            if own is None:
                return None if base == e else self._proved_sign(e, where)
            sign *= own
        return sign

    def _proved_sign(self, e: Expr, where: Conditions) -> int | None:
        if (seen := evident_sign(e, merge(self.conditions, where))) is not None:
            return seen
        for shows, (sign, kind) in product((self._shows_inside, self._shows_outside), ((1, Gt), (-1, Lt))):
            if shows(kind(e, 0, evaluate=False), where):
                return sign
        return 0 if not e.has(self.lam) and self.shows(sp.Eq(e, 0, evaluate=False), where) else None

    def nonnegative(self, e: Expr, where: Conditions = ()) -> bool:
        return self.shows(Ge(e, 0, evaluate=False), where)

    def vanishes(self, constant: Expr) -> bool:
        """Whether the constant is shown to be 0."""
        if constant == 0 or constant.has(S.Infinity, S.NegativeInfinity, S.NaN, S.ComplexInfinity):
            return constant == 0
        return not evident_sign(constant) and (
            rational.cancel(constant) == 0 or self.shows(sp.Eq(constant, 0, evaluate=False))
        )

    def sign(self, constant: Expr) -> int:
        sign = self.sign_on(constant)
        if sign is None:
            raise UnknownSign(constant)
        return sign

    def nonzero(self, constant: Expr) -> bool:
        if constant.is_nonzero or evident(Ne(constant, 0, evaluate=False), self.conditions):
            return True
        return self.sign(constant**2) != 0

    def degenerate(self, constant: Expr) -> tuple[Expr, Expr, Boolean] | None:
        """If the constant lacks only a strict sign: `(x, value, rest)`, to split into `x = value` and `rest`.

        All three are in the user's symbols.
        """
        if not (self.nonnegative(constant) or self.nonnegative(-constant)):
            return None
        symbols = sorted(constant.free_symbols, key=str)
        gaps = [x for x in symbols if x.is_nonnegative and not x.is_positive]
        gaps += [c.gts - c.lts for c in self.conditions if isinstance(c, Ge | sp.Le)]
        options = [(gap, Gt) for gap in gaps if self.sign_on(gap) is None]
        factors = [f.as_base_exp() for f in sp.Mul.make_args(rational.factor(constant))]
        options += [(base, Ne) for base, power in factors if power.is_even and not self.sign_on(base**2)]
        bases = {sign * base for base, _ in factors for sign in (1, -1)}
        for gap, kind in sorted(options, key=lambda option: option[0] not in bases):
            for x in symbols:
                slope = gap.diff(x)
                if slope.is_number and slope != 0:
                    value = sp.expand(x - gap / slope)
                    return self.outward(x), self.outward(value), self.outward(kind(gap, 0, evaluate=False))
        return None


def relevant(claim: Basic, conditions: Iterable[Boolean]) -> Conditions:
    """The conditions linked to the claim through shared symbols."""
    conditions, symbols = tuple(conditions), set(claim.free_symbols)
    while True:
        linked = tuple(c for c in conditions if c.free_symbols & symbols)
        grown = symbols.union(*(c.free_symbols for c in linked))
        if grown == symbols:
            return linked
        symbols = grown
