"""A statement printed back as it was judged, in the plain syntax, with nothing simplified."""

from __future__ import annotations

import re
from decimal import Decimal
from itertools import groupby

from symbounds.statements.calculus import (
    AVERAGES,
    EXTREMES,
    INFORMATIONS,
    is_taken_finite,
)
from symbounds.statements.spelling import spelling
from symbounds.statements.statement import Statement, flag_conditions
from symbounds.statements.terms import (
    RELATIONS,
    TRUE,
    Binder,
    External,
    Number,
    Sort,
    Term,
    Uninterpreted,
    Variable,
    call,
    has,
    walk,
)

_OR, _AND, _RELATION, _SUM, _PRODUCT, _POWER, _ATOM = range(7)
_PLACE = re.compile(r"#(\()?(\d)(?(1)\))")
_TAKEN_FINITE = {
    **dict.fromkeys(["expectation", "variance", "covariance"], "expectations"),
    **dict.fromkeys([*INFORMATIONS, "divergence"], "informations"),
    **dict.fromkeys(EXTREMES, "suprema and infima"),
    **{"integral": "integrals", "series": "series", "size": "sets"},
}
_CALLED = {
    "lambertw": "LambertW",
    "delta": "KroneckerDelta",
    "mod": "Mod",
    "sum": "Sum",
    "product": "Product",
}


def show(term: Term, level: int = _OR) -> str:
    """In brackets, if it binds less tightly than `level`."""
    text, own = _shown(term)
    return f"({text})" if own < level else text


def _listed(terms: tuple[Term, ...]) -> str:
    return ", ".join(map(show, terms))


def _shown(term: Term) -> tuple[str, int]:
    op, args = term.op, term.args
    if isinstance(term, Number):  # Decimal, as str(int) refuses past 4,300 digits.
        above, below = (str(Decimal(x)) for x in term.value.as_integer_ratio())
        text = above if below == "1" else f"{above}/{below}"
        return text, _SUM if term.value < 0 else _ATOM if below == "1" else _PRODUCT
    if isinstance(term, Variable):
        return term.name, _ATOM
    if form := spelling(term.clear() if isinstance(term, Binder) else term):
        parts = form.parts
        text = _PLACE.sub(lambda m: show(parts[int(m[2]) - 1], _POWER if m[1] else _OR), form.plain)
        return text, _RELATION if term.sort is Sort.EVENT else _ATOM
    if isinstance(term, Binder):
        return _bound(term.clear())
    if isinstance(term, External):
        return term.declared.shown([show(x, _ATOM) for x in args]), _ATOM
    if isinstance(term, Uninterpreted):
        if meant := term.filled():
            return _shown(meant)
        return spelled(term.pieces, [show(x, _ATOM) for x in args]), _POWER
    if op in RELATIONS:
        return f"{show(args[0], _SUM)} {op.replace('==', '=')} {show(args[1], _SUM)}", _RELATION
    if op in ("and", "or"):
        text = f" {op} ".join(show(x, _RELATION) for x in args) or str(op == "and")
        return text, _ATOM if not args else _AND if op == "and" else _OR
    if op == "integer" or op.startswith("is "):
        return f"{show(args[0], _SUM)} {op.removeprefix('is ')}", _RELATION
    if op == "add":
        first, *rest = (show(x, _PRODUCT if x.op == "add" else _SUM) for x in args)
        return first + "".join(f" - {x[1:]}" if x[0] == "-" else f" + {x}" for x in rest), _SUM
    if op == "neg":
        return f"-{show(args[0], _PRODUCT)}", _SUM
    if op in ("mul", "reciprocal"):
        factors = args if op == "mul" else (term,)
        text = "".join(
            f"/{show(x.args[0], _POWER)}"
            if x.op == "reciprocal"
            else f"*{show(x, _POWER if place else _PRODUCT)}"
            for place, x in enumerate(factors)
        )
        return f"1{text}" if text[0] == "/" else text[1:], _PRODUCT
    if op == "pow":
        return f"{show(args[0], _ATOM)}**{show(args[1], _ATOM)}", _POWER
    if op in ("element", "apply"):
        return ("{}[{}]" if op == "element" else "{}({})").format(show(args[0]), _listed(args[1:])), _ATOM
    if op == "cases":
        return (
            f"Piecewise({', '.join(f'({_listed(args[j : j + 2])})' for j in range(0, len(args), 2))})",
            _ATOM,
        )
    return f"{_CALLED.get(op, op)}({_listed(args)})" if args else op, _ATOM


def spelled(pieces: tuple[str, ...], arguments: list[str]) -> str:
    """The text of an uninterpreted term."""
    return pieces[0] + "".join(x + piece for x, piece in zip(arguments, pieces[1:], strict=False))


def _bound(binder: Binder) -> tuple[str, int]:
    if binder.op == "forall":
        whole = [x for x in binder.variables if call("integer", x) in binder.guards]
        names = ", ".join(f"{_sort(x.sort, x in whole)} {x.name}" for x in binder.variables)
        guards = [show(g, _RELATION) for g in binder.guards if g not in [call("integer", x) for x in whole]]
        return f"{show(binder.body)} for all {names}" + f" with {' and '.join(guards)}" * bool(guards), _OR
    span = f"({_listed((*binder.variables, *binder.limits))})"
    parts = ", ".join([show(binder.body), span, *map(show, binder.guards)])
    return f"{_CALLED.get(binder.op, binder.op)}({parts})", _ATOM


def _sort(sort: Sort, is_whole: bool) -> str:
    return sort.value if sort != Sort.NUMBER else "integer" if is_whole else "real"


def declarations(statement: Statement) -> list[str]:
    """Each name's sort and the range that its flags give it, and the terms that are taken as unknown."""
    suffixes = {"value": "", "sequence": "[...]", "function": "(...)"}
    return [
        f"{', '.join(x.name + suffixes[x.kind] for x in names)} {words}".lstrip()
        for names, words in declared(statement)
    ]


def declared(statement: Statement) -> list[tuple[list[Variable], str]]:
    """The declarations as names and what is said of them. One about a term has no names."""
    everything = (*statement.claim, *statement.assumptions)
    vectors = {
        part.args[0]
        for part, _ in walk(*everything)
        if part.op == "sqnorm" and (statement.has_matrices or not statement.is_typed)
    }
    sizes = {x.args[0]: show(x.args[-1], _ATOM) for x, _ in walk(*everything) if x.op == "definite"}
    is_random = any(x.random for x in statement.names) or has(everything, *AVERAGES)
    vectors |= {x.args[0] for x in vectors if x.op == "element"}

    def described(x: Variable) -> str:
        if x in sizes:
            return f"{sizes[x]} by {sizes[x]} matrix"
        flags = x.flags + ("integer",) * (call("integer", x) in statement.assumptions)
        sort = Sort.VECTOR if x in vectors else x.sort
        ranges = [
            show(c).removeprefix(x.name + " ") for c in flag_conditions(x.flags, x) if c.op != "integer"
        ]
        if "integer" in flags:
            ranges = [{"> 0": ">= 1", "< 0": "<= -1"}.get(one, one) for one in ranges]
        chance = ["random" if x.random else "constant"] * is_random
        return " ".join([*chance, _sort(sort, "integer" in flags), *ranges])

    groups = groupby(sorted(statement.names, key=described), key=described)
    found = [(list(names), words) for words, names in groups]
    unknown = [part for part, _ in walk(*everything) if isinstance(part, Uninterpreted) and part.finite]
    sorts = {Sort.NUMBER: "finite and real"}
    terms = dict.fromkeys(
        f"{show(x)} {sorts.get(x.sort, x.sort.value)}" + " >= 0" * x.nonnegative for x in unknown
    )
    kinds = dict.fromkeys(_TAKEN_FINITE.get(x.op) for x, _ in walk(*everything) if is_taken_finite(x))
    return found + [([], words) for words in (*terms, *(f"{kind} finite" for kind in kinds if kind))]


def claimed(statement: Statement) -> str:
    return " and ".join(show(relation, _RELATION) for relation in statement.claim or [TRUE])


def assumed(statement: Statement) -> list[str]:
    return [show(event) for event in statement.assumptions]
