"""What is known from a statement's assumptions, and the goals that its claim comes to."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from sympy import Basic, S

from symbounds.prover.kernel.base import GT, Fact, Rejected, cached
from symbounds.prover.kernel.facts import assume, conditions
from symbounds.prover.kernel.goals import Context, Goal, Law
from symbounds.prover.kernel.signs import shows
from symbounds.prover.kernel.terms import Apply
from symbounds.prover.kernel.translate import Translator, by_signs, enclosure
from symbounds.statements.statement import Statement, flag_conditions
from symbounds.statements.terms import Binder, Call, External, Term, call, conjuncts, walk

_MOST_DECLARED = 50  # A function's facts may bring in other functions, without end.


@cached
def context_of(statement: Statement) -> Context:
    flags = (c for x in statement.names if x.kind == "value" for c in flag_conditions(x.flags, x))
    given = conjuncts(*flags, *statement.assumptions)
    whole = frozenset(term for event in given for term in _whole(event))
    translator, facts, laws = Translator(whole), [], list[Law]()
    for event in given:
        with suppress(Rejected):  # An assumption may always be left unused.
            if isinstance(event, Binder) and event.op == "forall":
                laws += _laws(event, translator)
            elif event.op != "integer" or not translator.term(event.args[0]).is_Symbol:
                facts.append(translator.fact(event))
    context = assume(Context((), whole, tuple(laws)), *facts)
    for fact in facts:
        needs = [goal for goal in conditions(fact.term, context) if goal.context == context]
        context = assume(context, *(Fact(term, signs) for _, term, signs in needs if not term.is_Rational))
    return _with_declared(context, statement.assumptions)


def _whole(event: Term) -> Iterator[Basic]:
    """The term that an assumption makes an integer, or the head of a sequence of nothing but integers."""
    with suppress(Rejected):
        if event.op == "integer":
            yield Translator().term(event.args[0])
        elif isinstance(event, Binder) and event.op == "forall" and event.body.op == "integer":
            inner, indices = Translator().inside(event)
            term, unguarded = inner.term(event.body.args[0]), {call("integer", x) for x in event.variables}
            if isinstance(term, Apply) and term.args[1:] == indices and unguarded >= set(event.guards):
                yield term.args[0]


def _laws(
    law: Binder, outer: Translator, indices: tuple[Basic, ...] = (), guards: tuple[Fact, ...] = ()
) -> Iterator[Law]:
    translator, own = outer.inside(law)
    for guard in (g for g in law.guards if not (g.op == "integer" and g.args[0] in law.variables)):
        fact = translator.fact(guard)
        needs = conditions(fact.term, translator.known)  # An index meets a guard only if that is defined.
        if any(need.context != translator.known for need in needs):
            raise Rejected("a guard has too intricate a domain")
        guards += (*(Fact(term, signs) for _, term, signs in needs), fact)
    for event in conjuncts(law.body):
        if isinstance(event, Binder) and event.op == "forall":
            yield from _laws(event, translator, indices + own, guards)
        else:
            yield Law(indices + own, guards, translator.fact(event))


def _evaluated(terms: Sequence[Term]) -> Iterator[External]:
    """The special functions that have a value wherever the terms do, the inner ones first."""
    for term in terms:
        if isinstance(term, External):
            yield from (*_evaluated(term.at(term.declared.operands)), term)
        elif isinstance(term, Call) and term.op not in ("cases", "and", "or"):
            yield from _evaluated(term.args)


def _domain(f: External) -> tuple[Term, ...]:
    return () if enclosure(f) else f.at(f.declared.domain or ())


def _with_declared(context: Context, terms: Sequence[Term]) -> Context:
    """With what the special functions say of themselves, each fact only within its function's domain."""
    translator, pending, seen = Translator(context.whole), list(terms), set[Term]()
    for term in islice(pending, len(terms) + _MOST_DECLARED):
        for f, bound in walk(term):
            if isinstance(f, External) and f not in seen and f.free.isdisjoint(bound):
                seen.add(f)
                said = enclosure(f) + (f.at(f.declared.facts) if _may_speak(f, translator, context) else ())
                pending += said
                for event in said:
                    with suppress(Rejected):
                        context = assume(
                            context, _within_domain(f, translator.fact(event), translator, context)
                        )
    return context


def _may_speak(f: External, translator: Translator, context: Context) -> bool:
    """A constant may have a ball outside its domain, where its facts need not hold."""
    if not enclosure(f):
        return f.declared.domain is not None
    with suppress(Rejected):
        return all(shows(*translator.fact(c), context) for c in f.at(f.declared.domain or ()))
    return False


def _within_domain(f: External, fact: Fact, translator: Translator, context: Context) -> Fact:
    if all(shows(term, signs, known) for known, term, signs in conditions(translator.term(f), context)):
        return fact
    holds = by_signs(*fact, S.One, S.Zero)
    inside = call("and", *(call("==", x, x) for x in f.at(f.declared.operands)), *_domain(f))
    return Fact(translator.where(inside, True, holds, S.One), GT)


@cached
def goals_of(statement: Statement) -> tuple[Goal, ...]:
    """What makes the claim defined, innermost first, and then its relations. Each may use earlier ones."""
    known = context_of(statement)
    asker, goals = Translator(known.whole, to_prove=True), []

    def need(wanted: Sequence[Goal]) -> None:
        nonlocal known
        start = known
        for goal in wanted:
            if goal.context != start:
                goals.append(goal)
            elif not shows(goal.term, goal.signs, known):
                goals.append(goal._replace(context=known))
                known = assume(known, Fact(goal.term, goal.signs))

    for f in dict.fromkeys(_evaluated(statement.claim)):
        for operand in f.at(f.declared.operands) if _domain(f) else ():
            need(conditions(asker.term(operand), known))
        for fact in map(asker.fact, _domain(f)):
            need([*conditions(fact.term, known), Goal(known, *fact)])
        known = _with_declared(known, [f])
    known = _with_declared(known, statement.claim)
    claims = [asker.fact(relation) for relation in statement.claim]
    for fact in claims:
        need(conditions(fact.term, known))
    return (*dict.fromkeys(goals), *(Goal(known, *fact) for fact in claims))
