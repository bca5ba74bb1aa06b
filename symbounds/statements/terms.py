"""Terms, and the one walk and the one substitution that know what a binder binds.

A `Call` names one of these operations. All are real, and undefined where an operand is.

- `add` and `mul` of any number of operands, `neg`, `reciprocal`, `pow`, and the constants `pi`, `e` and `oo`;
- the functions of `reals.FUNCTIONS`, and `sqnorm`;
- `element(sequence, *indices)` and `apply(function, *operands)`;
- `cases(value, condition, ...)`: the first value whose condition holds;
- the events `==`, `!=`, `<`, `<=`, `>`, `>=`, `integer`, `not`, `and`, `or`, and `is <flag>`;
- the expectations, informations, products of vectors and declarations that `calculus.py` lists;
- the positive definite matrices, and the numbers taken of them, that `matrices/sizes.py` lists;
- the quantities of a learning problem, which `prover/kernel/rules/decoupling.py` lists.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from enum import Enum
from fractions import Fraction
from functools import cache, cached_property
from typing import Any, Literal, Protocol

RELATIONS = ("==", "!=", "<", "<=", ">", ">=")
DENIED = dict(zip(RELATIONS, ("!=", "==", ">=", ">", "<=", "<"), strict=True))
_EVENTS = (*RELATIONS, "integer", "not", "and", "or", "forall", "exists", "occurs", "member", "finite")
_NUMBERS: tuple[str, ...] = (
    "sqnorm",
    "norm",
    "dot",
    "trace",
    "size",
    "variance",
    "covariance",
    "probability",
)
_NUMBERS += ("entropy", "differential", "mutual", "divergence", "det", "logdet", "top", "dim")


class Sort(Enum):
    NUMBER = "number"
    VECTOR = "vector"
    ROW = "row"
    MATRIX = "matrix"
    EVENT = "event"
    SET = "set"
    LAW = "law"


TRANSPOSED = {Sort.VECTOR: Sort.ROW, Sort.ROW: Sort.VECTOR}
PRODUCTS = {
    (Sort.ROW, Sort.VECTOR): Sort.NUMBER,
    (Sort.VECTOR, Sort.ROW): Sort.MATRIX,
    (Sort.ROW, Sort.MATRIX): Sort.ROW,
    (Sort.MATRIX, Sort.VECTOR): Sort.VECTOR,
    (Sort.MATRIX, Sort.MATRIX): Sort.MATRIX,
}
ARRAYS = (Sort.MATRIX, Sort.VECTOR, Sort.ROW)


@cache
def _field_names(kind: Any) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind))


class Term:
    """`parts` are the terms just inside this one. `op` is empty for a leaf."""

    op: str = ""
    args: tuple[Term, ...] = ()

    @cached_property
    def _key(self) -> tuple[Any, ...]:
        return tuple([getattr(self, name) for name in _field_names(type(self))])  # type: ignore[arg-type]

    @cached_property
    def _kinds(self) -> frozenset[object]:
        return frozenset((self.op, type(self))).union(*[part._kinds for part in self.parts])

    @cached_property
    def _hash(self) -> int:
        return hash(self._key)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: Any) -> bool:
        return self is other or (
            type(self) is type(other) and self._hash == other._hash and self._key == other._key
        )

    def __lt__(self, other: Term) -> bool:
        return repr(self) < repr(other)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._key  # A hash is good for one process only.

    @property
    def parts(self) -> tuple[Term, ...]:
        return self.args

    def with_parts(self, parts: Sequence[Term]) -> Term:
        return replace(self, args=tuple(parts)) if parts else self  # type: ignore[type-var]

    @cached_property
    def free(self) -> frozenset[Variable]:
        return frozenset().union(*(part.free for part in self.parts))

    @cached_property
    def has_matrices(self) -> bool:
        """Whether it speaks of positive definite matrices."""
        return self.op in ("definite", "identity", "det", "top", "dim") or any(
            x.has_matrices for x in self.parts
        )

    @cached_property
    def sort(self) -> Sort:
        if self.op in ("definite", "identity"):
            return Sort.MATRIX
        if self.op in _EVENTS or self.op.startswith("is "):
            return Sort.EVENT
        if self.op in _NUMBERS:
            return Sort.NUMBER
        if self.op in ("element", "apply", "expectation") or isinstance(self, Binder):
            return self.parts[0].sort
        if self.op == "transpose":
            return TRANSPOSED.get(self.args[0].sort, self.args[0].sort)
        sorts = [part.sort for part in self.parts if part.sort in ARRAYS]
        if self.op == "mul" and (shape := shape_of(sorts)):
            return shape
        return next((sort for sort in ARRAYS if sort in sorts), Sort.NUMBER)


def shape_of(factors: Sequence[Sort]) -> Sort | None:
    """That of a product of arrays, if they fit."""
    found: Sort | None = Sort.NUMBER
    for sort in factors:
        found = sort if found is Sort.NUMBER else found and PRODUCTS.get((found, sort))
    return found


@dataclass(frozen=True, eq=False)
class Number(Term):
    value: Fraction


@dataclass(frozen=True, eq=False)
class Variable(Term):
    """`flags` such as "integer" or "not zero" hold of its value, or of each one of a sequence or a function.

    They say nothing of a bound variable. `tag` sets apart two variables of one name.
    """

    name: str
    flags: tuple[str, ...] = ("real",)
    kind: Literal["value", "sequence", "function"] = "value"
    tag: str = ""
    sort: Sort = Sort.NUMBER
    random: bool = False

    @cached_property
    def free(self) -> frozenset[Variable]:
        return frozenset([self])


@dataclass(frozen=True, eq=False)
class Call(Term):
    op: str = ""
    args: tuple[Term, ...] = ()


@dataclass(frozen=True, eq=False)
class Binder(Term):
    """`body` at each value of the `variables` that meets the `guards`. The `limits` are outside its scope.

    `sum` and `product` run over the integers between two limits, and are empty if the last is the smaller.
    `forall` and `lambda` have no limits. `calculus.py` lists the other kinds.
    """

    op: str = ""
    variables: tuple[Variable, ...] = ()
    body: Term = Call("and")
    limits: tuple[Term, ...] = ()
    guards: tuple[Term, ...] = ()

    @property
    def parts(self) -> tuple[Term, ...]:
        return self.body, *self.guards, *self.limits

    def with_parts(self, parts: Sequence[Term]) -> Term:
        cut = 1 + len(self.guards)
        return replace(self, body=parts[0], guards=tuple(parts[1:cut]), limits=tuple(parts[cut:]))

    @cached_property
    def free(self) -> frozenset[Variable]:
        inside = self.body.free.union(*(guard.free for guard in self.guards)) - set(self.variables)
        return inside.union(*(limit.free for limit in self.limits))

    def renamed(self, variables: Sequence[Variable]) -> Binder:
        """With other variables, none of which may be free in it."""
        names = dict(zip(self.variables, variables, strict=True))
        body, *guards = (substitute(part, names) for part in (self.body, *self.guards))
        return replace(self, variables=tuple(variables), body=body, guards=tuple(guards))

    def clear(self) -> Binder:
        """With a prime on each variable that has the name of one that is free here, to be shown."""
        taken, variables = {x.name for x in self.free}, []
        for x in self.variables:
            while x.name in taken:
                x = replace(x, name=x.name + "'")
            variables.append(x)
        return self if tuple(variables) == self.variables else self.renamed(variables)


@dataclass(frozen=True, eq=False)
class Uninterpreted(Term):
    """A term whose meaning we do not know. It may help prove a claim, and never refutes one.

    It is some function of `args`, which stand in its text between the `pieces`. Any further ones are indices
    on which it may depend unseen. If we made it, `shown` is what it stands for, with a `place` for each arg.
    """

    pieces: tuple[str, ...] = ()
    args: tuple[Term, ...] = ()
    indices: tuple[int, ...] = ()  # the places of the args that are subscripts
    sort: Sort = Sort.NUMBER
    nonnegative: bool = False
    finite: bool = True
    shown: Term | None = None

    def filled(self) -> Term | None:
        """What it stands for, with no factor of 1. It is for display alone."""

        def tidy(term: Term) -> Term | None:
            factors = [rewritten(x, tidy) for x in term.args if x != number(1)] if term.op == "mul" else []
            return joined("mul", factors) if factors else None

        values = {place(at): x for at, x in enumerate(self.args)}
        return self.shown and rewritten(substitute(self.shown, values), tidy)


def place(at: int) -> Variable:
    return Variable(f"#{at}", tag="place")


class Declaration(Protocol):
    """What a function outside this language says of itself, in terms of its `parameters`."""

    @property
    def parameters(self) -> tuple[Variable, ...]: ...

    @property
    def operands(self) -> tuple[Term, ...]:
        """It is defined only where these are."""

    @property
    def reads(self) -> tuple[Term, ...]:
        """Terms that between them read every entry of a sequence that it does."""

    @property
    def domain(self) -> tuple[Term, ...] | None:
        """Where it is finite, if that is known."""

    @property
    def facts(self) -> tuple[Term, ...]:
        """What holds within its domain."""

    @property
    def flags(self) -> tuple[str, ...]:
        """Those of its value, within its domain."""

    def shown(self, arguments: Sequence[str]) -> str: ...


@dataclass(frozen=True, eq=False)
class External(Term):
    """A special function, with `args` for its declaration's parameters."""

    declared: Declaration
    args: tuple[Term, ...] = ()

    def at(self, terms: Sequence[Term]) -> tuple[Term, ...]:
        """Terms of the declaration, at these arguments."""
        values = dict(zip(self.declared.parameters, self.args, strict=True))
        return tuple(substitute(term, values) for term in terms)


def number(value: int | Fraction) -> Number:
    return Number(Fraction(value))


def call(op: str, *args: Term | int) -> Term:
    return Call(op, tuple(number(x) if isinstance(x, int) else x for x in args))


def joined(op: str, args: Sequence[Term]) -> Term:
    """`add`, `mul`, `and` or `or` of the operands, or the only one."""
    return args[0] if len(args) == 1 else Call(op, tuple(args))


def quotient(above: Term, below: Term) -> Term:
    return call("mul", above, call("reciprocal", below))


def denied(event: Term) -> Term:
    return Call(DENIED[event.op], event.args) if event.op in DENIED else call("not", event)


def upward(relation: Term) -> Term:
    """The same relation, with its lesser side first."""
    return Call(relation.op.replace(">", "<"), relation.args[::-1]) if ">" in relation.op else relation


def conjuncts(*events: Term) -> tuple[Term, ...]:
    """In order, with each `and` opened and repeats dropped."""
    opened = (x for event in events for x in (conjuncts(*event.args) if event.op == "and" else [event]))
    return tuple(dict.fromkeys(opened))


TRUE, FALSE = call("and"), call("or")


def walk(*terms: Term) -> Iterator[tuple[Term, frozenset[Variable]]]:
    """Each part once, the inner ones first, with the variables that are bound where it stands."""
    seen: set[tuple[Term, frozenset[Variable]]] = set()

    def visit(term: Term, bound: frozenset[Variable]) -> Iterator[tuple[Term, frozenset[Variable]]]:
        if (term, bound) not in seen:
            seen.add((term, bound))
            scoped = 1 + len(term.guards) if isinstance(term, Binder) else 0
            inner = bound.union(term.variables) if isinstance(term, Binder) else bound
            for at, part in enumerate(term.parts):
                yield from visit(part, inner if at < scoped else bound)
            yield term, bound

    for term in terms:
        yield from visit(term, frozenset())


def has(terms: Sequence[Term], *kinds: str | type) -> bool:
    """Whether any part is one of these operations, or of these classes."""
    return any(not term._kinds.isdisjoint(kinds) for term in terms)


def free_in(*terms: Term) -> frozenset[Variable]:
    return frozenset().union(*(term.free for term in terms))


def rewritten(term: Term, rule: Callable[[Term], Term | None]) -> Term:
    """With each outermost part for which the rule gives a term replaced. It must bring in no bound name."""
    return rule(term) or term.with_parts([rewritten(part, rule) for part in term.parts])


def substitute(term: Term, values: Mapping[Variable, Term]) -> Term:
    """Put terms in for free variables, all at once and with no capture. A sequence may take a `lambda`."""
    values = {x: value for x, value in values.items() if x in term.free and value != x}
    if not values or isinstance(term, Variable):
        return next(iter(values.values()), term)
    if isinstance(term, Binder):
        taken, variables = free_in(term, *values.values()).union(values), []
        for x in term.variables:
            while x in taken:
                x = replace(x, tag=x.tag + "'")
            variables.append(x)
        term = term.renamed(variables)
    parts = [substitute(part, values) for part in term.parts]
    if term.op == "element" and isinstance(family := parts[0], Binder):
        return substitute(family.body, dict(zip(family.variables, parts[1:], strict=True)))
    return term.with_parts(parts)
