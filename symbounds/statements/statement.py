"""A claim under assumptions, with its quantifiers settled once, where it is read."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from symbounds.statements.calculus import DEPENDENCES, joint, whole_range
from symbounds.statements.domain import needs
from symbounds.statements.matrices import sizes
from symbounds.statements.sorts import Misfit, needs_sorts, typed
from symbounds.statements.terms import (
    TRUE,
    Binder,
    Number,
    Term,
    Uninterpreted,
    Variable,
    call,
    conjuncts,
    free_in,
    joined,
    walk,
)

_SIGNS = {"positive": ">", "negative": "<", "nonnegative": ">=", "nonpositive": "<=", "nonzero": "!="}
_SIGNS |= {"zero": "==", "not zero": "!=", "not positive": "<=", "not negative": ">="}


@dataclass(frozen=True)
class Statement:
    """For all values of the free variables that meet their flags and the assumptions, each relation of the
    claim is defined and true.

    `samples`, in a claim about every learning problem, are its indices with their sizes, outermost first.
    `is_typed` says that it has terms of the calculus or matrices, and `doubt` what keeps a counterexample
    from counting.
    """

    claim: tuple[Term, ...]
    assumptions: tuple[Term, ...] = ()
    samples: tuple[tuple[Variable, Term], ...] | None = None
    is_typed: bool = False
    doubt: str = ""

    @property
    def names(self) -> list[Variable]:
        return sorted(free_in(*self.claim, *self.assumptions), key=lambda x: (x.name, repr(x)))

    @property
    def has_matrices(self) -> bool:
        return any(event.has_matrices for event in (*self.claim, *self.assumptions))

    def assuming(self, *more: Term) -> Statement:
        return replace(self, assumptions=conjuncts(*self.assumptions, *more))


def flag_conditions(flags: Iterable[str], x: Term) -> tuple[Term, ...]:
    """What the flags say of `x`, as events."""
    found = []
    for flag in flags:
        if flag in _SIGNS:
            found.append(call(_SIGNS[flag], x, 0))
        elif flag in ("even", "odd"):
            found.append(call("==", call("mod", x, 2), int(flag == "odd")))
        elif flag != "real":
            bare = flag.removeprefix("not ")
            event = call("integer" if bare == "integer" else f"is {bare}", x)
            found.append(event if bare == flag else call("not", event))
    return tuple(found)


def indices_of(term: Term) -> frozenset[Variable]:
    """The free variables in its subscripts, those of uninterpreted terms included."""
    found: set[Variable] = set()
    for part, bound in walk(term):
        places = part.args[1:] * (part.op in ("element", "slice"))
        places += tuple(part.args[at] for at in part.indices) if isinstance(part, Uninterpreted) else ()
        found |= {x for x in free_in(*places) - bound if x.kind == "value"}
    return frozenset(found)


def generalised(events: Sequence[Term], fixed: Iterable[Variable]) -> tuple[Term, ...]:
    """Each event about `a[k]`, for a `k` that is not fixed, as one about every such integer `k`.

    The other events about `k`, and its flags, say which.
    """
    events = conjuncts(*events)
    general = frozenset().union(*map(indices_of, events)) - set(fixed)
    guards = [event for event in events if event.free & general and not indices_of(event) & general]
    settled = []
    for event in (event for event in events if event not in guards):
        own = event.free & general
        while more := free_in(*(guard for guard in guards if guard.free & own)) & general - own:
            own |= more
        settled.append(for_all(sorted(own), [guard for guard in guards if guard.free & own], event))
    return tuple(settled)


def for_all(variables: Sequence[Variable], guards: Sequence[Term], event: Term) -> Term:
    """The event at every value that meets the guards and the flags. An index is an integer."""
    if not variables:
        return event
    whole = [call("integer", x) for x in variables if x in indices_of(event)]
    flags = [condition for x in variables for condition in flag_conditions(x.flags, x)]
    return Binder("forall", tuple(variables), event, guards=conjuncts(*whole, *flags, *guards))


def as_result(conditions: Sequence[Term], value: Iterable[Variable]) -> tuple[Term, ...]:
    """A result's conditions. Its own indices are those of its value and those that it gives a range.

    Any other index comes from an assumption on the whole model.
    """
    conditions = conjuncts(*conditions)
    ranges = (c for c in conditions if not indices_of(c) and c.op != "integer")
    return generalised(conditions, free_in(*ranges).union(value))


def stated(claim: Sequence[Term], assumed: Sequence[Term] = (), settled: Sequence[Term] = ()) -> Statement:
    """The statement that a person means. The `settled` assumptions already have their quantifiers."""
    relations: list[Term] = []
    ranges: list[Term] = []
    for event in claim:
        while isinstance(event, Binder):  # A claim is about all values of its free variables as it is.
            event = event.clear()
            event = event.renamed([replace(x, flags=("real",), tag="claimed") for x in event.variables])
            ranges += event.guards
            event = event.body
        relations += conjuncts(event) or [TRUE]
    assumptions = conjuncts(*settled, *generalised(assumed, free_in(*relations) | _sizes(assumed)), *ranges)
    if any(event.has_matrices for event in (*relations, *assumptions)):
        sized, assumptions = sizes.settled(relations, assumptions)
        return Statement(sized, _with_counts(sized, assumptions), is_typed=True)
    if not needs_sorts([*relations, *assumptions]):
        return Statement(tuple(relations), _with_counts(relations, assumptions))
    found = typed(relations, [_family(event) for event in assumptions])
    sets = (x for need in needs(joined("and", found.claim)) for x, _ in walk(need) if x.op == "size")
    filled = (call(">=", x, 1) for x in sets if x.free <= free_in(*found.claim))
    assumptions = conjuncts(*_with_counts(found.claim, found.assumptions), *filled)
    return Statement(found.claim, assumptions, is_typed=True, doubt=found.doubt)


def _with_counts(claim: Sequence[Term], assumptions: Sequence[Term]) -> tuple[Term, ...]:
    return conjuncts(*assumptions, *(call("integer", x) for x in sorted(_counts(*claim, *assumptions))))


def _sizes(events: Sequence[Term]) -> frozenset[Variable]:
    """The n of `X[1:n] independent` is one number, though it stands in a subscript."""
    slices = (x for event in events if event.op in DEPENDENCES for x, _ in walk(event) if x.op == "slice")
    alone = free_in(*(i for x, _ in walk(*events) if x.op == "element" for i in x.args[1:]))
    return free_in(*(end for x in slices for end in x.args[1:])) - alone


def _family(event: Term) -> Term:
    """`X[i] independent` is about all the entries together, whether or not the claim has an i."""
    law = event if isinstance(event, Binder) else Binder("forall", (), event)
    said = law.body
    while isinstance(said, Binder):
        said = said.body
    if said.op not in ("independent", "alike") or len(said.args) != 1 + (said.op == "independent"):
        return event
    *given, group = said.args
    if group.args[0].op == "slice":
        (sequence, first, last), index = group.args[0].args, Variable("i", tag="bound family")
        guards = (call("integer", index), call("<=", first, index), call("<=", index, last))
        family = Binder("lambda", (index,), joint(call("element", sequence, index)), guards=guards)
    else:
        indices = tuple(sorted(indices_of(group)))
        whole = (call("integer", x) for x in indices)
        family = Binder("lambda", indices, group, guards=conjuncts(*whole, *law.guards))
    is_plain = all(x.op == "element" and set(x.args[1:]) == set(family.variables) for x in family.body.args)
    if (
        not is_plain
        or said != law.body
        # In `X[k, i] independent for all i`, nothing is said of two values of k.
        or len({x.tag.startswith("bound") for x in family.variables}) > 1
        or not free_in(*given).isdisjoint(family.variables)
        or not set(law.variables) <= set(family.variables)
    ):
        raise Misfit(
            "Cannot tell which variables {} is about. Write X, Y independent, or X[i] independent.", said
        )
    return call(said.op, *given, family)


def _counts(*terms: Term) -> set[Variable]:
    """The free variables that can only be integers, as they pick an element or end a sum."""
    found, sums = set[Term](), []
    for part, bound in walk(*terms):
        counts = part.args[1:] * (part.op in ("element", "slice"))
        if isinstance(part, Binder) and part.op not in ("integral", "limit", "forall", "lambda"):
            counts = part.limits or whole_range(part) or ()
        sums += [(count.args if count.op == "add" else [count], bound) for count in counts]
    for addends, bound in sorted(sums, key=lambda pair: len(free_in(*pair[0]))):
        moving = [x for x in addends if not _is_whole_number(x) and x not in found]
        if len(moving) == 1 and moving[0] not in bound:
            found.update(x for x in moving if isinstance(x, Variable))
    return {x for x in found if isinstance(x, Variable) and "integer" not in x.flags}


def _is_whole_number(term: Term) -> bool:
    term = term.args[0] if term.op == "neg" else term
    return isinstance(term, Number) and term.value.denominator == 1


def linked(events: Sequence[Term]) -> Iterator[tuple[Term, ...]]:
    """The events, in groups that share no name and no uninterpreted term."""
    names = {e: {*e.free, *(x.pieces for x, _ in walk(e) if isinstance(x, Uninterpreted))} for e in events}
    while names:
        group = [next(iter(names))]
        reached = names.pop(group[0])
        while more := [event for event in names if names[event] & reached]:
            reached.update(*map(names.pop, more))
            group += more
        yield tuple(event for event in events if event in group)
