"""A statement of the calculus as one about numbers alone, in which each of its own terms is some unknown."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from symbounds.prover.kernel.base import Rejected, cached
from symbounds.prover.kernel.calculus.normal import Normal, normal_of
from symbounds.prover.kernel.calculus.setting import is_finite, is_plain
from symbounds.statements.calculus import (
    EXTREMES,
    OPERATIONS,
    at,
    everywhere,
    is_infinite,
    range_of,
    sources,
    whole_range,
)
from symbounds.statements.domain import needs
from symbounds.statements.statement import Statement
from symbounds.statements.terms import (
    RELATIONS,
    Binder,
    Sort,
    Term,
    Uninterpreted,
    Variable,
    call,
    conjuncts,
    rewritten,
    walk,
)

_CONNECTIVES = ("and", "or", "not")


@cached
def in_numbers(statement: Statement, keeps_sums: bool) -> Statement:
    """It implies the statement, wherever that is defined. A random name is its value at one outcome."""
    normal, hiding = normal_of(statement.assumptions), _Hiding(keeps_sums)
    claim = tuple(hiding.term(_event(normal, relation)) for relation in statement.claim)
    assumed: list[Term] = []
    for event in (x for x in statement.assumptions if is_finite(x) or is_plain(x)):
        with suppress(Rejected):  # An assumption may always be left unused.
            assumed.append(hiding.term(_event(normal, event)))
    while hiding.met:
        for event in _properties(normal, hiding.met.pop(0), hiding):
            with suppress(Rejected):
                assumed.append(hiding.term(_event(normal, event)))
    idle = [x for x in assumed if x.op == "==" and x.args[0] == x.args[1]]
    return Statement(claim, conjuncts(*(x for x in assumed if x not in idle)))


def _event(normal: Normal, event: Term) -> Term:
    if event.op in _CONNECTIVES:
        return event.with_parts([_event(normal, x) for x in event.args])
    if (
        isinstance(event, Binder)
        and event.op == "forall"
        and all(x.sort is Sort.NUMBER for x in event.variables)
    ):
        law = normal.setting.opened(event)
        return replace(law, body=_event(normal.assuming(*law.guards), law.body))
    if event.op in (*RELATIONS, "integer", "member") and all(
        x.sort in (Sort.NUMBER, Sort.SET) for x in event.args
    ):
        return event.with_parts([x if is_infinite(x) else normal.term(x) for x in event.args])
    raise Rejected(f"it has no rule for {event.op}")


def _properties(normal: Normal, atom: Term, hiding: _Hiding) -> Iterator[Term]:
    """What holds of an atom by its definition."""
    if atom.op == "norm":
        square = normal.term(call("sqnorm", *atom.args))
        yield call("==", call("pow", hiding.term(atom), 2), square)
    elif isinstance(atom, Binder) and atom.op in EXTREMES and whole_range(atom):
        place = Uninterpreted((f"where {atom!r} is reached",))
        yield from (at(atom, event, place) for event in range_of(atom))
        yield call("==", atom, at(atom, atom.body, place))
        yield everywhere(atom, call("<=" if EXTREMES[atom.op] > 0 else ">=", atom.body, atom))


class _Hiding:
    def __init__(self, keeps_sums: bool) -> None:
        self.keeps_sums = keeps_sums
        self.met: list[Term] = []
        self._seen: set[Term] = set()

    def term(self, term: Term, bound: frozenset[Variable] = frozenset(), is_sure: bool = True) -> Term:
        """`is_sure` says that the term has a value if the event that it stands in has one."""
        if isinstance(term, Variable):
            if term.sort is not Sort.NUMBER:
                raise Rejected(f"{term.name} is not a number")
            return replace(term, random=False, tag=f"random {term.tag}") if term.random else term
        if term.op in ("occurs", "member", "exists"):
            return call(">", self._unknown(term, bound), 0)
        is_kept = term.op == "forall" or (self.keeps_sums and term.op in ("sum", "product"))
        if isinstance(term, Binder) and is_kept and (term.limits or term.op == "forall"):
            inner = bound.union(term.variables)
            return term.with_parts([self.term(part, inner, False) for part in term.parts])
        is_ours = (
            term.op in OPERATIONS
            or isinstance(term, Binder)
            or any(x.sort is not Sort.NUMBER for x in term.args if x.sort is not Sort.EVENT)
        )
        if is_ours or term.op == "sqnorm" or (term.op == "apply" and term.args[0].args):
            is_sure |= term.op == "norm" and not needs(term)
            if is_sure and term.free.isdisjoint(bound) and term not in self._seen:
                self._seen.add(term)
                self.met.append(term)
            return self._unknown(term, bound)
        is_sure &= term.op not in ("cases", *_CONNECTIVES)
        return term.with_parts([self.term(part, bound, is_sure) for part in term.args])

    def _unknown(self, atom: Term, bound: frozenset[Variable]) -> Term:
        """A function of its indices, and of the variables that are bound outside it."""
        own = {x for part, _ in walk(atom) if isinstance(part, Binder) for x in part.variables}
        indices: dict[Term, Term] = {}

        def placed(index: Term) -> Term:
            if not index.free.isdisjoint(own):
                return rewritten(index, opened)
            return indices.setdefault(index, Variable(f"#{len(indices)}", tag="place"))

        def opened(x: Term) -> Term | None:
            if x.op in ("element", "slice") or (x.op == "member" and not sources(x)):
                args = enumerate(x.args)
                return x.with_parts(
                    [placed(y) if bool(at) != (x.op == "member") else rewritten(y, opened) for at, y in args]
                )
            return placed(x) if x in bound and x not in own else None

        if not own.isdisjoint(atom.free):
            raise Rejected("a name is both bound and free")
        pattern = rewritten(atom, opened)
        is_square = atom.op == "dot" and atom.args[0] == atom.args[1]
        is_signed = is_square or atom.op in ("norm", "sqnorm", "size", "divergence")
        return Uninterpreted(
            (repr(pattern),), tuple(self.term(x, bound, False) for x in indices), nonnegative=is_signed
        )
