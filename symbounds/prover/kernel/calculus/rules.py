"""The rules that take a statement of the calculus to simpler ones. Each claims to be defined too."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from symbounds.prover.kernel.base import Rejected
from symbounds.prover.kernel.calculus import analysis, laws
from symbounds.prover.kernel.calculus.normal import normal_of
from symbounds.prover.kernel.calculus.numbers import in_numbers
from symbounds.prover.kernel.calculus.setting import is_finite, setting_of
from symbounds.prover.kernel.goals import Goal
from symbounds.prover.kernel.problem import goals_of
from symbounds.prover.kernel.rules.basic import require
from symbounds.statements.calculus import minus, sources, total
from symbounds.statements.domain import needs
from symbounds.statements.sorts import Misfit, check
from symbounds.statements.statement import Statement
from symbounds.statements.terms import (
    RELATIONS,
    Binder,
    Sort,
    Term,
    Variable,
    call,
    conjuncts,
    denied,
    free_in,
    number,
    upward,
    walk,
)

Premises = list[Statement | Goal]

LAWS: dict[str, Callable[..., laws.Law]] = {
    law.__name__: law
    for law in (
        *(laws.monotone, laws.positive, laws.one_term, laws.factorwise, laws.telescope),
        *(laws.jensen, laws.holder, laws.triangle, laws.square),
        *(laws.schwarz, laws.information, laws.instance, laws.two_points),
        *(analysis.tends, analysis.antiderivative, analysis.in_pieces),
        *(analysis.summed, analysis.bounded_sums, analysis.dominated),
        *(analysis.least_bound, analysis.value_of),
        *(analysis.reached, analysis.approached, analysis.nearly_reached),
    )
}


def _asking(statement: Statement, *events: Term, given: Iterable[Term] = ()) -> Premises:
    try:
        for event in events:
            check(event)
    except Misfit:
        raise Rejected("its sorts do not fit") from None
    assumptions = conjuncts(*statement.assumptions, *given)
    return [Statement((event,), assumptions) for event in events]


def _claim(statement: Statement) -> Term:
    require(len(statement.claim) == 1, "several claims")
    return statement.claim[0]


def missing(statement: Statement, *terms: Term) -> Iterator[Term]:
    """What the terms need to be defined, that is not plainly so."""
    setting = setting_of(statement.assumptions)
    for need in conjuncts(*(need for term in terms for need in needs(term))):
        if not setting.shows(need) and not (need.op == "finite" and _has_value(statement, need.args[0])):
            yield need


def _has_value(statement: Statement, term: Term) -> bool:
    """Whether an assumption that has no infinite side has the same term, but for the names that it binds."""
    normal = normal_of(statement.assumptions, equations=False)
    finite = (x for x in statement.assumptions if x.op in RELATIONS and is_finite(x))
    others = (need.args[0] for event in finite for need in needs(event) if need.op == "finite")
    return any(other == term or not normal.of(minus(other, term)) for other in others)


def _require_defined(statement: Statement) -> Term:
    require(not any(missing(statement, _claim(statement))), "it is not known to be defined")
    return _claim(statement)


def gap_of(relation: Term) -> Term:
    """What the relation says is positive, or 0."""
    return minus(*relation.args[:: -1 if "<" in relation.op else 1])


def each(statement: Statement) -> Premises:
    """Each of several claims, or both halves of an equation."""
    claims = conjuncts(*statement.claim)
    if len(claims) == 1 and claims[0].op == "==":
        claims = tuple(call(op, *claims[0].args) for op in ("<=", ">="))
    return _asking(statement, *claims)


def assumed(statement: Statement) -> Premises:
    require(
        _claim(statement) in statement.assumptions
        or setting_of(statement.assumptions).shows(_claim(statement)),
        "not assumed",
    )
    return []


def cancelled(statement: Statement) -> Premises:
    """The two sides differ by a number in normal form."""
    relation = _require_defined(statement)
    require(relation.op in RELATIONS, "not a relation")
    gap = normal_of(statement.assumptions).of(gap_of(relation)).number
    allowed = {"==": [0], "!=": [-1, 1]}.get(relation.op, [0, 1] if "=" in relation.op else [1])
    require(gap is not None and (gap > 0) - (gap < 0) in allowed, "the sides differ")
    return []


def numbers(statement: Statement, keeps_sums: bool) -> Premises:
    _require_defined(statement)
    return list(goals_of(in_numbers(statement, keeps_sums)))


def any_value(statement: Statement) -> Premises:
    law = _claim(statement)
    require(isinstance(law, Binder) and law.op == "forall", "not about all values")
    assert isinstance(law, Binder)
    law = setting_of(statement.assumptions).opened(law)
    return _asking(statement, law.body, given=law.guards)


def some_value(statement: Statement, *values: Term) -> Premises:
    event = _claim(statement)
    require(isinstance(event, Binder) and event.op == "exists", "not about some value")
    assert isinstance(event, Binder)
    body, guards = setting_of(statement.assumptions).instance(event, values)
    return _asking(statement, *guards, body)


def either(statement: Statement, place: int) -> Premises:
    require(_claim(statement).op == "or", "not a choice")
    return _asking(statement, _claim(statement).args[place])


def cases(statement: Statement, event: Term) -> Premises:
    """On a relation between constants, which holds either surely or never."""
    require(
        event.op in RELATIONS and event.args[0].sort is Sort.NUMBER and not sources(event),
        "not about constants",
    )
    require(not any(missing(statement, event)) and is_finite(event), "it is not known to be defined")
    _asking(statement, event)
    return [statement.assuming(x) for x in (event, denied(event))]


def turned(statement: Statement) -> Premises:
    relation = _claim(statement)
    require(relation.op in (">", ">="), "not an order")
    return _asking(statement, upward(relation))


def first(statement: Statement, lemma: Term, kept: int) -> Premises:
    """The lemma is proved from so many of the assumptions, and is then one of them."""
    fewer = Statement((), statement.assumptions[:kept])
    return [*_asking(fewer, lemma), Statement(statement.claim, conjuncts(*statement.assumptions, lemma))]


def through(statement: Statement, middle: Term, one: str, other: str) -> Premises:
    """Two links of a chain, with these relations."""
    relation = _claim(statement)
    require(
        relation.op in ("==", "<=", "<") and {one, other} <= {"==", relation.op, relation.op[0] + "="},
        "not a chain",
    )
    require(relation.op != "<" or "<" in (one, other), "neither link is strict")
    return _asking(statement, call(one, relation.args[0], middle), call(other, middle, relation.args[1]))


def combined(statement: Statement, *pairs: tuple[Term, Term]) -> Premises:
    """Multiples of assumed relations are taken off the gap."""
    relation = _claim(statement)
    require(relation.op in RELATIONS and relation.op != "!=", "not an order")
    for _, fact in pairs:
        require(fact in statement.assumptions and fact.op in RELATIONS and fact.op != "!=", "not assumed")
        require(fact.op == "==" or relation.op != "==", "an equation needs equations")
    signs = [call(">=", scale, 0) for scale, fact in pairs if fact.op != "==" and scale != number(1)]
    taken = total([call("mul", scale, gap_of(fact)) for scale, fact in pairs])
    return _asking(statement, *signs, call(relation.op.replace("<", ">"), gap_of(relation), taken))


def law_of(statement: Statement, name: str, *arguments: Any) -> laws.Law:
    try:
        return LAWS[name](normal_of(statement.assumptions), *arguments)
    except (ValueError, KeyError, IndexError):
        raise Rejected("not the arguments of this law") from None


def by_law(statement: Statement, name: str, *arguments: Any) -> Premises:
    """The claim is just what the law gives."""
    law = law_of(statement, name, *arguments)
    require(law.fact == _claim(statement), "the law says something else")
    granted = () if law.converges is None else needs(law.converges)
    require(all(need in granted for need in missing(statement, law.fact)), "it is not known to be defined")
    return [
        x
        for premise in law.premises
        for x in ([premise] if isinstance(premise, Goal) else _asking(statement, premise))
    ]


RULES: dict[str, Callable[..., Premises]] = {
    rule.__name__: rule
    for rule in (
        each,
        assumed,
        cancelled,
        numbers,
        any_value,
        some_value,
        either,
        cases,
        turned,
        first,
        through,
        combined,
        by_law,
    )
}


def apply(statement: Statement, rule: str, arguments: tuple[Any, ...]) -> Premises:
    """A flag is a fact, so only the statement's own names may have one."""
    terms = [x for argument in arguments for x in (argument if type(argument) is tuple else [argument])]
    require(
        all(isinstance(x, Term) or x is None or type(x) in (bool, int, str) for x in terms), "not an argument"
    )
    known = {x for x, _ in walk(*statement.claim, *statement.assumptions) if isinstance(x, Variable)}
    new = free_in(*(x for x in terms if isinstance(x, Term))) - known
    require(all(x.flags == ("real",) for x in new), "not a name of the statement")
    return RULES[rule](statement, *arguments)
