"""The normal form of any term of the calculus, under the equations that are assumed."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import product

from symbounds.prover.kernel.base import Rejected, cached
from symbounds.prover.kernel.calculus.algebra import Algebra
from symbounds.prover.kernel.calculus.dependence import indices_in
from symbounds.prover.kernel.calculus.expectations import as_expectation, of_expectation
from symbounds.prover.kernel.calculus.information import gathered, of_information
from symbounds.prover.kernel.calculus.polynomials import ONE, ZERO, Polynomial, alone, key
from symbounds.prover.kernel.calculus.setting import asserted, is_plain
from symbounds.prover.kernel.calculus.sums import of_binder
from symbounds.statements.calculus import (
    ANALYSIS,
    AVERAGES,
    DEPENDENCES,
    INFORMATIONS,
    head_of,
    minus,
    sources,
)
from symbounds.statements.terms import (
    ARRAYS,
    Binder,
    External,
    Number,
    Term,
    Uninterpreted,
    Variable,
    call,
    conjuncts,
    free_in,
    has,
    walk,
)

_DEEPEST = 40
_depth = 0


def _is_equation(event: Term) -> bool:
    body = asserted(event)
    return body.op == "==" and not has([body], "oo") | has([body], *INFORMATIONS) or _is_value(body)


def _is_value(event: Term) -> bool:
    return event.op == "==" and event.args[0].op in ANALYSIS and not has(event.args[1:], "oo")


def _may_be_replaced(atom: Term) -> bool:
    """A name for a constant number stays, and so do the functions that the rules for numbers know."""
    is_name = isinstance(head_of(atom), Variable) and bool(sources(head_of(atom)))
    return (
        is_name
        or atom.sort in ARRAYS
        or atom.op in ("expectation", "sum", "dot", "trace", "gradient", *ANALYSIS)
    )


class Normal(Algebra):
    """Each equation replaces its largest atom. It is itself read with only the earlier ones."""

    def __init__(self, assumptions: tuple[Term, ...], count: int) -> None:
        super().__init__(assumptions)
        self._equations = list(filter(_is_equation, assumptions))[:count]
        self._count = count
        self._forms: dict[Term, Polynomial] = {}
        self._atoms: dict[Term, Polynomial] = {}

    def assuming(self, *events: Term) -> Normal:
        return _normal(conjuncts(*self.assumptions, *events), self._count)

    def of(self, term: Term) -> Polynomial:
        global _depth
        if term not in self._forms:
            if _depth > _DEEPEST:
                raise Rejected("it is nested too deeply")
            _depth += 1
            try:
                self._forms[term] = self._of(term)
            finally:
                _depth -= 1
        return self._forms[term]

    def _of(self, term: Term) -> Polynomial:
        op, args = term.op, term.args
        if isinstance(term, Number):
            return Polynomial.of(term.value)
        if isinstance(term, Variable | Uninterpreted | External) or op == "size":
            return self.atom(term)
        if isinstance(term, Binder):
            return of_binder(self, term)
        if op in AVERAGES:
            plain = as_expectation(term)
            return of_expectation(self, term) if plain == term else self.of(plain)
        if op in INFORMATIONS:
            return of_information(self, term)
        if op in ("element", "apply", "gradient"):
            head = (
                args[0].with_parts([args[0].args[0], *map(self.term, args[0].args[1:])])
                if args[0].args
                else args[0]
            )
            return self.atom(call(op, head, *map(self.term, args[1:])))
        if op == "divergence":
            return ZERO if args[0] == args[1] else self.atom(term)
        if op in ("oo", "joint", "slice"):
            raise Rejected(f"{op} is not a number")
        return self._of_arithmetic(term)

    def _of_arithmetic(self, term: Term) -> Polynomial:
        args, of = term.args, self.of
        rules = {
            "add": lambda: Polynomial.sum(map(of, args)),
            "mul": lambda: self.product(map(of, args)),
            "neg": lambda: of(*args) * -1,
            "reciprocal": lambda: self.reciprocal(of(*args)),
            "pow": lambda: self.power(*args),
            "exp": lambda: self.exp(of(*args)),
            "e": lambda: self.exp(ONE),
            "transpose": lambda: self.transpose(of(*args)),
            "trace": lambda: self.trace(of(*args)),
            "dot": lambda: self.dot(*args),
            "sqnorm": lambda: self.dot(*args, *args),
            "norm": lambda: self.norm(of(*args)),
            "abs": lambda: self.norm(of(*args)),
            "delta": lambda: self.delta(*args),
            "cases": lambda: self.cases(term),
        }
        return rules[term.op]() if term.op in rules else self.function(term)

    def atom(self, term: Term) -> Polynomial:
        if term not in self._atoms:
            found = (
                next(self._replacements(term), None) if self._equations and _may_be_replaced(term) else None
            )
            self._atoms[term] = Polynomial.of(term) if found is None else found
        return self._atoms[term]

    def _replacements(self, atom: Term) -> Iterator[Polynomial]:
        for place, law in enumerate(self._equations):
            if not {x.name for x in law.free} & {x.name for x in atom.free} and law.free:
                continue
            earlier = _normal(self.assumptions, place)
            for equation in self._instances(law, atom):
                with suppress(Rejected):
                    gap = earlier.of(minus(*equation.args))
                    if self._replaced(earlier, equation, gap) == atom:
                        rest = Polynomial.of(atom) - gap * (1 / gap.terms[alone(atom)])
                        yield self.of(rest.term())

    def _replaced(self, earlier: Normal, equation: Term, gap: Polynomial) -> Term | None:
        """A side that is one atom, or else the largest. One that has a declaration of its own comes last."""
        said = free_in(*(x for x in self.assumptions if x.op in DEPENDENCES))
        sides = [earlier.term(side) for side in equation.args]

        def is_once(atom: Term) -> bool:
            others = (m.term() for m in gap.terms if m != alone(atom))
            return alone(atom) in gap.terms and all(x != atom for x, _ in walk(*others))

        def rank(atom: Term) -> tuple[bool, bool, bool, bool, tuple[int, str]]:
            is_average = atom.op in ("expectation", *ANALYSIS)
            return is_average, head_of(atom) not in said, atom == sides[0], atom == sides[1], key(atom)

        is_random = bool(sources(equation))
        options = (x for x in gap.atoms() if _may_be_replaced(x) and bool(sources(x)) == is_random)
        return max(filter(is_once, options), key=rank, default=None)

    def _instances(self, law: Term, about: Term) -> Iterator[Term]:
        """At the indices and the points that the term has. `w[t + 1]` is defined by `w[t]`, and not back."""
        if not isinstance(law, Binder):
            yield law
            return
        plain = _normal(self.assumptions, 0)
        values = [
            x
            for i in indices_in(about)
            for x in (i, *[plain.term(minus(i, 1))] * (plain.of(i).constant >= 1))
        ]
        points = (
            x.args[1:]
            for x, bound in walk(about)
            if x.op in ("apply", "gradient") and x.free.isdisjoint(bound)
        )
        values += [x for point in points for x in point] * any(
            x.op in ("apply", "gradient") for x, _ in walk(law)
        )
        for chosen in (
            product(dict.fromkeys(values), repeat=len(law.variables)) if len(law.variables) < 4 else ()
        ):
            with suppress(Rejected):
                equation, guards = self.setting.instance(law, chosen)
                yield from [equation] * self.setting.shows(*guards)

    def conditions(self, term: Term) -> Iterator[tuple[Term, ...]]:
        for law in self._equations:
            if any(x.op in AVERAGES and x.args[AVERAGES[x.op] :] for x, _ in walk(law)):
                for equation in self._instances(law, term):
                    sides = (side for side in equation.args if side.op in AVERAGES)
                    yield from (gathered(self, side.args[AVERAGES[side.op] :]) for side in sides)


@cached
def _normal(assumptions: tuple[Term, ...], count: int) -> Normal:
    return Normal(assumptions, count)


def normal_of(assumptions: tuple[Term, ...], equations: bool = True) -> Normal:
    """Only the assumptions that the normal form can use count, so that more statements share one."""
    useful = tuple(x for x in assumptions if _is_useful(x))
    return _normal(useful, sum(map(_is_equation, useful)) * equations)


def _is_useful(event: Term) -> bool:
    body = asserted(event)
    return (
        _is_equation(event)
        or body.op in (*DEPENDENCES, "densities", "member")
        or is_plain(event)
        or has([event], "size")
    )
