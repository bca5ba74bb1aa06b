"""The terms beyond scalar algebra, and what in a term is random.

A statement with random names is about every probability space. Its assumptions hold surely, and its claim
almost surely. Its expectations and informations are taken to be finite, and so are its suprema, integrals and
series of unknown functions.

- `expectation(x, *given)`, `variance(x, *given)`, `covariance(x, y, *given)`, `probability(event, *given)`,
  where each thing given is a random term or an event;
- `entropy(a, c)`, `differential(a, c)` and `mutual(a, b, c)` of groups `joint(*items)`, the last being given.
  An item is a term or `slice(sequence, first, last)`;
- `divergence(p, q)` of two laws, and `size(set)`;
- `norm`, `dot`, `gradient(function, point)`, `transpose` and `trace`;
- the events `occurs(name)`, `member(x, set)`, `exists` (a binder) and `finite(term)`;
- the binders `integral` and `series` between two limits, `limit` towards one within its guards, the
  `EXTREMES` over their guards, and `sum` over the members of a set;
- the declarations `independent(given, *groups)` and `alike(*groups)`, where a lone `lambda` is a
  family of groups; `markov(*groups)`; `determined(group, by)`; `convex(function, modulus)`;
  `smooth(function, modulus)`; and `densities()`, which says that the random variables have densities.
"""

from __future__ import annotations

from functools import lru_cache

from symbounds.statements.terms import (
    TRUE,
    Binder,
    Call,
    Sort,
    Term,
    Uninterpreted,
    Variable,
    call,
    conjuncts,
    free_in,
    joined,
    number,
    substitute,
    walk,
)

AVERAGES = {"expectation": 1, "variance": 1, "probability": 1, "covariance": 2}  # before what is given
INFORMATIONS = ("entropy", "differential", "mutual")
EXTREMES = {"sup": 1, "maximum": 1, "inf": -1, "minimum": -1}
ANALYSIS = ("integral", "series", "limit", *EXTREMES)
DEPENDENCES = ("independent", "alike", "markov", "determined")
DECLARATIONS = (*DEPENDENCES, "convex", "smooth", "densities")
SORTINGS = ("is random", "is vector", "is matrix")  # They are gone once the names have their sorts.
OPERATIONS = frozenset(
    [*AVERAGES, *INFORMATIONS, *ANALYSIS, *DECLARATIONS, *SORTINGS, "joint", "slice", "divergence", "size"]
    + ["norm", "dot", "gradient", "transpose", "trace", "occurs", "member", "exists", "finite"]
)

INDICES = "indices"  # the tag of a set whose members are subscripts, and so integers
INFINITY = call("oo")
NOTHING = call("joint")


def joint(*items: Term) -> Term:
    return Call("joint", items)


def minus(a: Term, b: Term | int) -> Term:
    return call("add", a, call("neg", b))


def indicator(event: Term) -> Term:
    return call("cases", 1, event, 0, TRUE)


def is_infinite(term: Term) -> bool:
    return term in (INFINITY, call("neg", INFINITY))


def head_of(term: Term) -> Term:
    """The name of which it is an entry, a slice or a value."""
    return head_of(term.args[0]) if term.op in ("element", "slice", "apply") else term


def given_in(term: Term) -> tuple[Term, ...]:
    return term.args[AVERAGES[term.op] :]


@lru_cache(maxsize=16384)
def sources(term: Term) -> frozenset[Term]:
    """Random names, entries and slices of which the term is a function. What we cannot interpret is one."""
    if isinstance(term, Uninterpreted) or (isinstance(term, Variable) and term.random):
        return frozenset([term])
    if term.op in ("element", "slice"):
        return frozenset([term] if sources(term.args[0]) else [])
    if term.op in (*INFORMATIONS, *DEPENDENCES):
        return frozenset()
    parts = [x for x in given_in(term) if x.sort is not Sort.EVENT] if term.op in AVERAGES else term.parts
    found = frozenset().union(*map(sources, parts))
    return frozenset(_over(term, x) for x in found) if isinstance(term, Binder) else found


def _over(binder: Binder, source: Term) -> Term:
    """All that the source stands for as the binder's variables move."""
    if source.free.isdisjoint(binder.variables) or isinstance(source, Uninterpreted):
        return source
    if binder.op in ("sum", "product") and binder.limits and source.args[1:] == binder.variables:
        return call("slice", source.args[0], *binder.limits)
    return head_of(source)


def range_of(binder: Binder) -> tuple[Term, ...]:
    """The events that its variables meet. An integral's ends are left out."""
    if not binder.limits or binder.op == "limit":
        members = (x.args for x in binder.guards if x.op == "member")
        return conjuncts(
            *(call("integer", x) for x, of in members if INDICES in getattr(head_of(of), "tag", "")),
            *binder.guards,
        )
    (x,), (first, last), op = binder.variables, binder.limits, "<" if binder.op == "integral" else "<="
    ends = [call(op, first, x)] * (not is_infinite(first)) + [call(op, x, last)] * (not is_infinite(last))
    return *[call("integer", x)] * (op == "<="), *ends, *binder.guards


def everywhere(over: Term, event: Term) -> Term:
    """The event at each point of an expectation, a sum, an integral or a supremum."""
    return (
        Binder("forall", over.variables, event, guards=range_of(over)) if isinstance(over, Binder) else event
    )


def with_body(over: Term, body: Term) -> Term:
    return over.with_parts([body, *over.parts[1:]])


def somewhere(binder: Binder) -> Term:
    """That its range is not empty."""
    return Binder("exists", binder.variables, TRUE, guards=range_of(binder))


def at(binder: Binder, term: Term, *values: Term) -> Term:
    return substitute(term, dict(zip(binder.variables, values, strict=True)))


def whole_range(binder: Binder) -> tuple[Term, Term] | None:
    """The two bounds, if its guards only keep one integer between them."""
    x, ends = binder.variables[0], dict[int, Term]()
    bounds = [guard for guard in range_of(binder) if guard != call("integer", x)]
    for guard in (guard for guard in bounds if guard.op in ("<=", ">=")):
        below, above = guard.args if guard.op == "<=" else guard.args[::-1]
        ends |= {1: below} if above == x else {-1: above} if below == x else {}
    is_plain = len(binder.variables) == 1 and len(ends) == len(bounds) == 2 < len(range_of(binder))
    return (ends[1], ends[-1]) if is_plain and x not in free_in(*ends.values()) else None


def may_diverge(term: Term) -> bool:
    """Whether it must be shown to have a finite value, as it is spelled out in full."""
    if not isinstance(term, Binder) or term.op not in ANALYSIS or whole_range(term):
        return False
    if any(guard.op == "member" for guard in term.guards):
        return False
    unknown = (x for x, _ in walk(term.body) if x.op in ("element", "apply") or isinstance(x, Uninterpreted))
    return term.op == "limit" or all(x.free.isdisjoint(term.variables) for x in unknown)


def is_taken_finite(term: Term) -> bool:
    """Whether it is finite by convention alone."""
    if isinstance(term, Binder):
        return term.op in ANALYSIS and not may_diverge(term) and not whole_range(term)
    return term.op in (*AVERAGES, *INFORMATIONS, "divergence", "size") and term.op != "probability"


def under_averages(term: Term) -> frozenset[Variable]:
    """The names that stand somewhere in it for a whole random variable, and not for its value."""
    return free_in(*(x for x, _ in walk(term) if x.op in (*AVERAGES, *INFORMATIONS, *DEPENDENCES)))


def total(terms: list[Term]) -> Term:
    return joined("add", terms) if terms else number(0)
