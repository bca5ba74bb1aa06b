"""What a model of a statement must give values to, once the limits of its sums and its indices have them."""

from __future__ import annotations

from flint import fmpq

from symbounds.prover.refute.witness import are_alike, combinations, laws_of, meaning, used_indices
from symbounds.statements.meaning import MOST_INSTANCES, Model
from symbounds.statements.reals import Unsettled
from symbounds.statements.statement import Statement
from symbounds.statements.terms import Binder, Call, External, Term, Variable, call, free_in

_NEARBY = (*range(1, 21), 0, -1, -2)


class Missing(Exception):
    """A limit or an index depends on a variable that has no value yet."""

    def __init__(self, variable: Term) -> None:
        self.variable = variable


def unknowns(statement: Statement, fixed: Model) -> list[Term]:
    """The variables, elements and norms, less the fixed variables."""
    found: dict[Term, None] = {}
    laws = laws_of(statement)
    for event in (*statement.claim, *statement.assumptions):
        _gather(event, fixed, found)
    spans = {}
    for law in () if are_alike(laws) else laws:
        for x in sorted(
            x for x in free_in(*law.guards) - set(law.variables) if x.kind == "value" and x not in fixed
        ):
            raise Missing(x)
        spans[law] = meaning(fixed).span(law)
    for law in (
        sorted(laws, key=lambda law: spans.get(law) is None) * 2
    ):  # One law may add indices for another.
        nearby = (combinations(law, [index, index + 1]) for index in _NEARBY)
        for tried in (spans.get(law) or combinations(law, used_indices({**fixed, **found})), *nearby):
            inside = [
                at for at in tried if meaning({**fixed, **at}).truth(Call("and", law.guards)) is not False
            ]
            for at in inside if tried is spans.get(law) or used_indices({**fixed, **found}) else inside[:1]:
                _gather(law.body, {**fixed, **at}, found)
            if inside:
                break
    return list(found)


def _gather(term: Term, known: Model, found: dict[Term, None]) -> None:
    if len(found) > MOST_INSTANCES:
        raise Unsettled
    if term.op == "sqnorm":
        inner: dict[Term, None] = {}
        _gather(term.args[0], known, inner)
        found.update(dict.fromkeys(call("sqnorm", x) for x in inner))
    elif isinstance(term, Variable):
        found.update({term: None} if term.kind == "value" and term not in known else {})
    elif term.op == "element":
        found[call("element", term.args[0], *(_whole(index, known) for index in term.args[1:]))] = None
    elif isinstance(term, Binder) and term.limits and any(x.kind == "sequence" for x in term.free):
        first, last = (_whole(limit, known) for limit in term.limits)
        if last - first > MOST_INSTANCES:
            raise Unsettled
        for at in ({**known, term.variables[0]: fmpq(place)} for place in range(first, last + 1)):
            for part in (*term.guards, term.body):
                _gather(part, at, found)
    elif isinstance(term, Binder):
        scalars = (x for x in sorted(term.free) if x.kind == "value")
        for part in scalars if term.op != "forall" else (x for x in scalars if x in free_in(*term.guards)):
            _gather(part, known, found)
    else:
        reads = term.at(term.declared.reads) if isinstance(term, External) else ()
        for part in (*reads, *(x for x in term.args if not x.free <= free_in(*reads))):
            _gather(part, known, found)


def _whole(term: Term, known: Model) -> int:
    needed: dict[Term, None] = {}
    _gather(term, known, needed)
    for x in (x for x in needed if x not in known):
        raise Missing(x)
    return meaning(known).whole(term)
