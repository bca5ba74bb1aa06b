"""The part of the normal form that knows numbers, vectors and events, and the place at which it works.

A term's normal form has the term's value wherever the term is defined, and is defined there.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from fractions import Fraction
from functools import reduce
from typing import Self

from symbounds.prover.kernel.base import Rejected
from symbounds.prover.kernel.calculus.dependence import dependence_of
from symbounds.prover.kernel.calculus.polynomials import (
    ONE,
    ZERO,
    Monomial,
    Polynomial,
    Power,
    alone,
    key,
    transposed,
)
from symbounds.prover.kernel.calculus.setting import setting_of
from symbounds.statements.calculus import indicator, minus, sources, whole_range, with_body
from symbounds.statements.terms import DENIED, TRUE, Binder, Number, Sort, Term, call, joined, number, upward

_MOST_POWER = 12


def is_indicator(term: Term) -> bool:
    return term.op == "delta" or (term.op == "cases" and term == indicator(term.args[1]))


class Algebra(ABC):
    def __init__(self, assumptions: tuple[Term, ...]) -> None:
        self.assumptions = assumptions
        self.setting, self.dependence = setting_of(assumptions), dependence_of(assumptions)

    @abstractmethod
    def of(self, term: Term) -> Polynomial: ...

    @abstractmethod
    def assuming(self, *events: Term) -> Self: ...

    @abstractmethod
    def atom(self, term: Term) -> Polynomial:
        """A term whose parts are in normal form, or what an assumed equation makes of it."""

    @abstractmethod
    def conditions(self, term: Term) -> Iterable[tuple[Term, ...]]:
        """What is given in the expectations that assumed equations know, at the indices of the term."""

    def term(self, term: Term) -> Term:
        return self.of(term).term()

    def product(self, factors: Iterable[Polynomial]) -> Polynomial:
        found = ONE
        for factor in factors:
            found = Polynomial.sum(self._reduced(m) * scale for m, scale in (found * factor).terms.items())
        return found

    def _reduced(self, monomial: Monomial) -> Polynomial:
        reducible = (pair for pair in monomial.powers if pair[1] > 1 or pair[0].op == "dot")
        for atom, power in sorted(reducible, key=lambda pair: key(pair[0])):
            if is_indicator(atom):
                less, instead = 1, ONE
            elif atom.op in ("norm", "abs", "sqrt"):
                less, instead = 2, self.of(atom.args[0] if atom.op == "sqrt" else call("sqnorm", *atom.args))
            elif power > 0 and atom.op == "dot" and self.atom(atom).atoms() != [atom]:
                less, instead = 1, self.atom(atom)
            else:
                continue
            divisor = Polynomial.of(alone(atom, -less))
            return self.product([Polynomial.of(monomial) * divisor, instead])
        return Polynomial.of(monomial)

    def reciprocal(self, x: Polynomial) -> Polynomial:
        if not x:
            raise Rejected("it divides by 0")
        scale, rest = x.primitive()
        if len(x) > 1:
            return Polynomial.of(alone(rest.term(), -1)) * (1 / scale)
        powers = next(iter(rest))[0].powers
        sums = (self.of(atom) for atom, power in powers if atom.op == "add" for _ in range(int(-power)))
        inverse = Monomial(frozenset((atom, -power) for atom, power in powers if atom.op != "add"))
        return self.product([Polynomial.of(inverse), *sums]) * (1 / scale)

    def power(self, base: Term, exponent: Term) -> Polynomial:
        n = self.of(exponent).number
        if base.op in ("e", "exp"):
            return self.exp(self.of(call("mul", exponent, *base.args)))
        if n is not None and n.denominator == 1 and abs(n) <= _MOST_POWER:
            factor = self.of(base) if n >= 0 else self.reciprocal(self.of(base))
            return self.product([factor] * abs(int(n)))
        if n == Fraction(1, 2):
            return self.of(call("sqrt", base))
        return (
            ONE if self.of(base).number == 1 else self.atom(call("pow", self.term(base), self.term(exponent)))
        )

    def exp(self, x: Polynomial) -> Polynomial:
        return Polynomial.of(
            Monomial(frozenset((call("exp", m.term()), scale) for m, scale in x.terms.items()))
        )

    def transpose(self, x: Polynomial) -> Polynomial:
        return Polynomial((m._replace(word=transposed(m.word)), scale) for m, scale in x.terms.items())

    def dot(self, u: Term, v: Term) -> Polynomial:
        return self.product([self.transpose(self.of(u)), self.of(v)])

    def norm(self, x: Polynomial) -> Polynomial:
        """Of a number, its absolute value. A common factor comes out."""
        scale, rest = x.primitive()
        if rest.number is not None:
            return Polynomial.of(abs(x.constant))
        common = frozenset.intersection(*(monomial.powers for monomial in rest.terms))
        sizes = [self._size(atom, power) for atom, power in sorted(common, key=lambda pair: key(pair[0]))]
        more, rest = Polynomial(
            (m._replace(powers=m.powers - common), s) for m, s in rest.terms.items()
        ).primitive()
        own = (
            ONE
            if rest.number
            else self.atom(call("abs" if rest.term().sort is Sort.NUMBER else "norm", rest.term()))
        )
        return self.product([*sizes, own]) * abs(scale * more)

    def _size(self, atom: Term, power: Power) -> Polynomial:
        is_signed = power % 2 == 0 or atom.op in ("exp", "sqrt", "norm", "abs") or is_indicator(atom)
        is_signed = is_signed or self.setting.shows(call(">=", atom, 0))
        return Polynomial.of(alone(atom if is_signed else call("abs", atom), power))

    def trace(self, x: Polynomial) -> Polynomial:
        parts = (
            (Polynomial.of(Monomial(m.powers)) * scale, self._trace(m.word)) for m, scale in x.terms.items()
        )
        return Polynomial.sum(map(self.product, parts))

    def _trace(self, word: tuple[Term, ...]) -> Polynomial:
        turns = [one[at:] + one[:at] for one in (word, transposed(word)) for at in range(len(word))]
        for turn in turns:
            if turn[0].sort is Sort.ROW:
                return self.product(map(Polynomial.of, turn))
            if len(turn) == 1 and turn[0].op in ("expectation", "sum"):
                return self.of(with_body(turn[0], call("trace", turn[0].parts[0])))
        return (
            self.atom(call("trace", joined("mul", min(turns, key=lambda x: list(map(key, x))))))
            if word
            else ONE
        )

    def delta(self, a: Term, b: Term) -> Polynomial:
        gap = self.of(minus(a, b)).primitive()[1]
        if gap.number is not None or self.setting.shows(call("!=", a, b)):
            return ZERO if gap else ONE
        return self.atom(call("delta", gap.term(), 0))

    def indicator(self, event: Term) -> Polynomial:
        op, args = event.op, event.args
        if op == "not" or op == "!=":
            return ONE - self.indicator(args[0] if op == "not" else call("==", *args))
        if op == "==":
            return self.delta(*args)
        if op in DENIED:
            return self._comparison(event)
        if op in ("and", "or") and all(map(self.setting.is_total, args)):
            parts = list(map(self.indicator, args))
            return self.product(parts) if op == "and" else ONE - self.product(ONE - part for part in parts)
        if isinstance(event, Binder) and (ends := whole_range(event)) and self.setting.at_most(*ends):
            extreme = "maximum" if op == "exists" else "minimum"
            return self.of(Binder(extreme, event.variables, indicator(event.body), guards=event.guards))
        return self.atom(
            indicator(event.with_parts([self.term(x) for x in args]) if op in ("occurs", "member") else event)
        )

    def _comparison(self, event: Term) -> Polynomial:
        """Of an event and its denial, the one that has its last random term on the greater side is kept."""
        gap = self.of(minus(*upward(event).args[::-1]))
        op = ">=" if "=" in event.op else ">"
        if gap.number is not None:
            return Polynomial.of(int(gap.number > 0 or (gap.number == 0 and op == ">=")))
        scale = max(gap, key=lambda pair: (bool(sources(pair[0].term())), key(pair[0].term())))[1]
        kept = (gap * (1 / scale)).term()
        found = self.atom(indicator(call(op if scale > 0 else {">": ">=", ">=": ">"}[op], kept, 0)))
        return found if scale > 0 else ONE - found

    def function(self, term: Term) -> Polynomial:
        """Of an operation of which nothing is known but its values at 0 and 1."""
        args = [self.term(x) for x in term.args]
        if term.op in ("max", "min"):
            args = sorted(set(args), key=key)
            if all(self.of(x).number is not None for x in args) or len(args) == 1:
                return reduce(
                    lambda a, b: a if ((a - b).constant > 0) == (term.op == "max") else b, map(self.of, args)
                )
        if term.op == "log" and args[1:]:
            return self.of(call("mul", call("log", args[0]), call("reciprocal", call("log", args[1]))))
        if (
            term.op == "log"
            and all(x.op == "exp" for x in self.of(args[0]).atoms())
            and list(self.of(args[0]).terms.values()) == [1]
        ):
            powers = next(iter(self.of(args[0]).terms)).powers
            return Polynomial.sum(self.of(atom.args[0]) * power for atom, power in powers)
        if term.op == "sqrt" and isinstance(args[0], Number) and args[0].value in (0, 1):
            return self.of(args[0])
        return self.atom(term.with_parts(args))

    def cases(self, term: Term) -> Polynomial:
        if term.args[::2] == (number(1), number(0)) and term.args[3] == TRUE:
            return self.indicator(term.args[1])
        return self.atom(term)
