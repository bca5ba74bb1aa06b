"""Which names are random, and which are vectors, matrices, events, sets or laws."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from symbounds.errors import InputError
from symbounds.statements import calculus
from symbounds.statements.calculus import AVERAGES, DEPENDENCES, INFORMATIONS, SORTINGS, head_of, sources
from symbounds.statements.terms import (
    ARRAYS,
    RELATIONS,
    TRUE,
    Binder,
    Number,
    Sort,
    Term,
    Uninterpreted,
    Variable,
    call,
    conjuncts,
    free_in,
    has,
    number,
    shape_of,
    substitute,
    walk,
)

_OF_ARGUMENTS = {"divergence": (Sort.LAW, Sort.LAW), "size": (Sort.SET,), "occurs": (Sort.EVENT,)}
_OF_ARGUMENTS |= {"is vector": (Sort.VECTOR,), "is matrix": (Sort.MATRIX,)}
_OF_VECTORS = ("norm", "sqnorm", "dot")
_LINEAR = ("neg", "expectation", "sum", "integral", "series")
_ACCENT = "hat|bar|star|tilde|bold|cal"


class Misfit(InputError):
    """Terms whose sorts do not fit. The first argument is the message, with a `{}` for each term after it."""


class Typed(NamedTuple):
    """`doubt` says what to declare before a counterexample can count."""

    claim: tuple[Term, ...]
    assumptions: tuple[Term, ...]
    doubt: str


def needs_sorts(terms: Sequence[Term]) -> bool:
    return any(x.op in calculus.OPERATIONS or _is_series(x) for x, _ in walk(*terms))


def _is_series(term: Term) -> bool:
    return isinstance(term, Binder) and term.op == "sum" and term.limits[1:] == (calculus.INFINITY,)


def typed(claim: Sequence[Term], assumptions: Sequence[Term]) -> Typed:
    names = _Names(claim, assumptions)
    assumed = conjuncts(*map(names.retyped, assumptions), *[call("densities")] * names.has("differential"))
    found = Typed(tuple(map(names.retyped, claim)), assumed, next(names.doubts(claim), ""))
    if names.has("differential") and names.has("entropy"):
        raise InputError("H is for discrete variables and h for densities. One claim cannot have both.")
    for event in (*found.claim, *found.assumptions):
        check(event)
    return found


def _name(term: Term) -> object:
    return term.pieces if isinstance(term, Uninterpreted) else term


def _listed(names: set[Variable] | frozenset[Variable]) -> str:
    return ", ".join(sorted({x.name for x in names}))


class _Names:
    def __init__(self, claim: Sequence[Term], assumptions: Sequence[Term]) -> None:
        terms, self._assumptions, self._claimed = [*claim, *assumptions], assumptions, free_in(*claim)
        self.terms, self.parts = terms, [x for x, _ in walk(*terms)]
        self.sorts: dict[object, Sort] = {}
        for x in self.parts:
            sorts = (Sort.NUMBER, Sort.SET) if x.op == "member" else _OF_ARGUMENTS.get(x.op, ())
            self.sorts |= {
                _name(head_of(a)): s for a, s in zip(x.args, sorts, strict=False) if s is not Sort.NUMBER
            }
        self.declared = set(self.sorts)
        self.index_sets = {
            head_of(guard.args[1])
            for over in self.parts
            if isinstance(over, Binder)
            for guard in over.guards
            if guard.op == "member"
            and any(x.op == "element" and guard.args[0] in x.args for x, _ in walk(over.body))
        }
        self._find_random()
        by_name = {
            x.name: sort for x, sort in self.sorts.items() if isinstance(x, Variable) and sort in ARRAYS
        }
        bound = (x for part in self.parts if isinstance(part, Binder) for x in part.variables)
        functions = (x for x in free_in(*terms) if x.kind == "function" or x.tag == "functions")
        self.sorts |= {x: by_name[x.name] for x in (*bound, *functions) if x.name in by_name}
        while self._infer():
            pass

    def has(self, *ops: str) -> bool:
        return any(x.op in ops for x in self.parts)

    def _find_random(self) -> None:
        places = [i for x in self.parts if x.op in ("element", "slice") for i in x.args[1:]]
        places += [limit for x in self.parts if isinstance(x, Binder) for limit in x.limits]
        groups = [item for x in self.parts if x.op == "joint" for item in x.args]
        said = [x.args[0] for x in self.parts if x.op == "is random"]
        said += [
            i
            for x in self.parts
            if x.op in DEPENDENCES
            for j, _ in walk(x)
            if j.op == "joint"
            for i in j.args
        ]
        free = free_in(*self.terms)
        self.named = {x for x in map(head_of, said) if isinstance(x, Variable)}
        functions = {
            head_of(x.args[0]) for x in self.parts if x.op in ("apply", "gradient", "convex", "smooth")
        }
        self.functions = {x for x in free & functions if x.name in {y.name for y in self.named}}
        self.named |= self.functions
        given = [g for x in self.parts if x.op in AVERAGES for g in calculus.given_in(x)]
        events = [x.args[0] for x in self.parts if x.op == "occurs"]
        plain = (head_of(x) for x in (*groups, *given, *events) if x.op != "apply")
        self.random = self.named | {x for x in plain if isinstance(x, Variable)}
        self.unsure: set[Variable] = set()
        inside = free_in(*(x for x in self.parts if x.op in AVERAGES))
        if not self.named:
            inside |= {x for x in free_in(*groups) if x.kind != "function" and x.name[0].isupper()}
            self.unsure = set(inside & free - self.random)
        else:  # Beside a random X, neither X' nor X_1 is meant for a constant.
            alike = (
                x for x in inside & free - self.random - self.declared if _stem(x) in map(_stem, self.named)
            )
            self.unsure = set(alike)
        self.unsure -= free_in(*places)
        self._follow_equations(free_in(*places))
        # A name such as W_S or L_S is a function of S.
        letters = {x.name for x in self.random | self.unsure}
        self.hidden = {x for x in free if letters & set(re.split(r"[_(),|]", x.name)[1:])} - self.named
        self.random |= self.unsure | self.hidden
        self.ranges = {
            (x.args[0], *over.limits)
            for over in self.parts
            if isinstance(over, Binder) and over.op == "sum" and over.limits
            for x, _ in walk(over.body)
            if x.op == "element" and x.args[1:] == over.variables
        }
        sliced = {x.args[0] for x in self.parts if x.op == "slice"}
        self.ranges = {x for x in self.ranges if x[0] not in sliced}
        self.wholes = {x for x in groups if isinstance(x, Variable) and any(_is_entry(y, x) for y in free)}

    def _follow_equations(self, counts: frozenset[Variable]) -> None:
        """What is assumed equal to a random term is random."""
        assumed = [x.body if isinstance(x, Binder) else x for x in self._assumptions]
        for equation in [x for x in assumed if x.op == "=="] * len(assumed):
            names, lone = (
                _outside([equation]) - counts,
                {head_of(x) for x in equation.args if x.op in ("", "element")},
            )
            if names & (self.random | self.unsure):
                self.named |= (defined := {x for x in names - self.random if x in lone})
                self.random |= defined
                self.unsure |= {
                    x
                    for x in names - self.random
                    if not lone & names and x.name[0].isupper() and x.kind != "function"
                }

    def _infer(self) -> bool:
        """Take for vectors the names that can be nothing else."""
        before = len(self.sorts)
        for x in self.parts:
            is_joined = x.op in ("add", "==") and any(self._sort(a) is Sort.VECTOR for a in x.args)
            for operand in x.args if is_joined or x.op in _OF_VECTORS else ():
                self._as_vector(operand)
        taken = [x.args for x in self.parts if x.op in ("apply", "gradient") and len(x.args) == 2]
        of_vectors = {head_of(function) for function, point in taken if self._sort(point) is Sort.VECTOR}
        for function, point in taken:
            if head_of(function) in of_vectors:
                self._as_vector(point)
        return len(self.sorts) > before

    def _sort(self, term: Term) -> Sort:
        return self.retyped(term).sort

    def _as_vector(self, term: Term) -> None:
        head = head_of(term)
        if self._sort(term) is not Sort.NUMBER:
            return
        if isinstance(head, Variable | Uninterpreted):
            self.sorts[_name(head)] = Sort.VECTOR
        elif term.op in (*_LINEAR, "add", "gradient"):
            for part in term.args if term.op == "add" else [term.parts[-(term.op == "gradient")]]:
                self._as_vector(part)
        elif term.op == "mul" and len(factors := [x for x in term.args if self._may_be_vector(x)]) == 1:
            self._as_vector(factors[0])

    def _may_be_vector(self, term: Term) -> bool:
        if term.op in (*_LINEAR, "add", "mul"):
            return (all if term.op == "add" else any)(map(self._may_be_vector, term.args or term.parts[:1]))
        ordered = (a for x in self.parts if x.op in (*RELATIONS[2:], "reciprocal", "pow") for a in x.args)
        is_named = isinstance(head_of(term), Variable | Uninterpreted)
        return term.op == "gradient" or (is_named and head_of(term) not in map(head_of, ordered))

    def retyped(self, term: Term) -> Term:
        if term.op in SORTINGS:
            return TRUE
        if isinstance(term, Variable):
            tag = calculus.INDICES if term in self.index_sets else term.tag
            return replace(term, tag=tag, sort=self.sorts.get(term, term.sort), random=term in self.random)
        if term.op == "joint":
            return term.with_parts([self.retyped(self._whole(item) or item) for item in term.args])
        term = term.with_parts([self.retyped(part) for part in term.parts])
        if isinstance(term, Uninterpreted):
            return replace(term, sort=self.sorts.get(term.pieces, term.sort))
        if term.op == "abs" and term.args[0].sort is Sort.SET:
            return call("size", *term.args)
        if term.op in AVERAGES:  # What is given may be known as an event from elsewhere.
            is_named = [x.sort is Sort.EVENT and x.op in ("", "element") for x in term.args]
            return term.with_parts(
                [call("occurs", x) if f else x for x, f in zip(term.args, is_named, strict=True)]
            )
        if not isinstance(term, Binder):
            return term
        if term.op == "forall" and term.body == TRUE:
            return TRUE
        variables = tuple(replace(x, sort=self.sorts.get(x, x.sort)) for x in term.variables)
        op = "series" if _is_series(term) else term.op
        guards = conjuncts(*self._of_namesake(term, op), *term.guards)
        return replace(term, op=op, variables=variables, guards=guards)

    def _of_namesake(self, binder: Binder, op: str) -> Iterator[Term]:
        """What is assumed of the name that a supremum binds, if the claim has no other use for that name."""
        x = binder.variables[0]
        others = (
            y for y in free_in(*self._assumptions) - self._claimed if (y.name, y.kind) == (x.name, "value")
        )
        for y, event in product(others if op in calculus.ANALYSIS else (), self._assumptions):
            is_tied = y in event.free and bool(event.free & binder.body.free - {y})
            if is_tied and (event.op == "==" or op == "limit"):
                raise Misfit("{} binds {}, on which {} makes more depend. Put that in.", binder, x, event)
            if event.free == {y} and op in calculus.EXTREMES and (event.op == "integer" or not binder.guards):
                yield from [substitute(event, {y: x})] * (event.op in (*RELATIONS, "integer"))

    def _whole(self, item: Term) -> Term | None:
        """Beside a sum over the S_i, a bare S is all of them."""
        found = [x for x in self.ranges if item in self.wholes and _is_entry(x[0], item)]
        if len(found) != 1:
            return None
        self.random.add(found[0][0])  # type: ignore[arg-type]
        return call("slice", *found[0])

    def doubts(self, claim: Sequence[Term]) -> Iterator[str]:
        if self.unsure:
            example = min(x.name for x in self.unsure)
            yield f'Any of {_listed(self.unsure)} may be random. Declare which, as in "{example} random".'
        arrays = {x for x in free_in(*self.terms) if self.sorts.get(x, x.sort) in ARRAYS} - self.declared
        if arrays := {x for x in arrays if x.kind != "function"}:
            yield f'Declare the vectors and matrices among {_listed(arrays)}, as in "u, v vectors".'
        sorted_ = {x: self.sorts.get(x, x.sort) for x in free_in(*self.terms)}
        numbers, arrays = ({x for x in sorted_ if (sorted_[x] in ARRAYS) == side} for side in (False, True))
        if entries := {
            x
            for x in numbers
            for y in arrays
            if _is_entry(x, y) or (_stem(x) == "I" and sorted_[y] is Sort.MATRIX)
        }:
            yield f"{_listed(entries)} is taken for a number of its own, as coordinates and I are not read."
        if loose := self.wholes:
            yield f"{_listed(loose)} may stand for all its entries. If so, write a slice such as S[1:n]."
        if self.functions:
            yield f"No model is sought for the random function {_listed(self.functions)}."
        if self.hidden:
            yield f"{_listed(self.hidden)} may depend on the random name in its subscript. If not, rename it."
        if loose := (self.random - self.named) & _outside(claim):
            yield f"{_listed(loose)} stands both for a random variable and for a number."
        if fields := {x for x in self.random if "_cal" in x.name and self.sorts.get(x) is not Sort.EVENT}:
            yield f'Say what {_listed(fields)} determines, as in "W function of {_listed(fields)}".'
        ranged = {head_of(x.args[1]) for x in self.parts if x.op == "member"}
        if sets := {head_of(x.args[0]) for x in self.parts if x.op == "size"} - ranged:
            yield f"Nothing is known of the set {_listed(free_in(*sets))}. Assume what its size bounds."
        if has(self.terms, Uninterpreted):
            yield "It has a term that cannot be interpreted."


def _stem(x: Variable) -> str:
    """The name without its primes and its subscript. A hat, a bar or a star makes another."""
    return re.sub(rf"'|\^.*|_(?!{_ACCENT})[^_]*$|(?<=[A-Z])\d+$", "", x.name)


def _is_entry(name: Term, whole: Term) -> bool:
    """Whether the name is a sequence, or has a subscript, and is otherwise the same as the other."""
    assert isinstance(name, Variable) and isinstance(whole, Variable)
    if name.name == whole.name:
        return name.kind == "sequence"
    return re.match(rf"{re.escape(whole.name)}_(?!{_ACCENT})", name.name) is not None


def _outside(terms: Sequence[Term]) -> set[Variable]:
    """The names that stand outside every expectation and information."""
    kept = [x for x in terms if x.op not in (*AVERAGES, *INFORMATIONS)]
    return {x for x in kept if isinstance(x, Variable)}.union(*(_outside(x.parts) for x in kept))


@lru_cache(maxsize=16384)
def check(term: Term) -> None:
    """Raises `Misfit` unless the sorts fit, and no index, limit or range is random."""
    for part in term.parts:
        check(part)
    fixed = term.args[1:] if term.op in ("element", "slice") else ()
    if isinstance(term, Binder):
        fixed = (*term.variables, *term.limits, *term.guards)
    for x in filter(sources, fixed):
        raise Misfit("An index or a range cannot be random, but {} may be.", x)
    if not _fits(term, [x.sort for x in term.args]):
        hint = " For an inner product write dot(u, v) or \\langle u, v\\rangle." * (term.op == "mul")
        raise Misfit(
            "The numbers, vectors and matrices in {} do not fit. Declare each vector and matrix." + hint, term
        )


def _fits(term: Term, sorts: list[Sort]) -> bool:
    op, values = term.op, (Sort.NUMBER, *ARRAYS)
    if isinstance(term, Binder):
        is_event = op in ("forall", "exists", "lambda")
        return is_event or term.body.sort in (values if op in _LINEAR else values[:1])
    if op in ("add", "==", "cases", "dot", "covariance"):
        operands = term.args[::2] if op == "cases" else term.args[: AVERAGES.get(op)]
        shapes = {x.sort for x in operands if x != number(0)}
        allowed = {"dot": (Sort.NUMBER, Sort.VECTOR), "covariance": values[:1]}.get(op, values)
        return len(shapes) < 2 and shapes <= set(allowed)
    if op == "mul":
        return set(sorts) <= set(values) and shape_of([s for s in sorts if s in ARRAYS]) is not None
    if op == "pow" and sorts[0] is Sort.MATRIX:
        return isinstance(n := term.args[1], Number) and n.value in range(1, 13)
    first = {
        **dict.fromkeys(["norm", "sqnorm"], (Sort.NUMBER, Sort.VECTOR)),
        **dict.fromkeys(["neg", "expectation"], values),
        **{"transpose": ARRAYS, "trace": (Sort.NUMBER, Sort.MATRIX), "variance": values[:1]},
    }
    if op in first:
        return sorts[0] in first[op]
    if op == "joint":
        return Sort.LAW not in sorts
    if op == "gradient":
        return sorts[0] is Sort.NUMBER and sorts[1] in (Sort.NUMBER, Sort.VECTOR)
    if op in ("element", "slice", "convex", "smooth"):
        return all(sort is Sort.NUMBER for sort in sorts[op in ("element", "slice") :])
    if not op or op in calculus.OPERATIONS or op in ("apply", "and", "or", "not"):
        return True
    return all(sort is Sort.NUMBER for sort in sorts)
