"""Relations, chains, lists and declarations: `0 < p, q < 1`, `n integer`, `x in [0, 1)`."""

from __future__ import annotations

from collections.abc import Sequence

from sympy import And, Eq, Expr, Ge, Gt, KroneckerDelta, Le, Lt, Ne, Not, Or, Piecewise, S
from sympy.logic.boolalg import Boolean

from symbounds.algebra.conditions import is_whole
from symbounds.notation.read.functions import relation
from symbounds.notation.read.reader import Reader
from symbounds.notation.read.syntax import Clause, Factor, Term, lone
from symbounds.notation.read.tokens.source import Token, split

_RELATIONS = {"=": Eq, "!=": Ne, "<": Lt, "<=": Le, ">": Gt, ">=": Ge}
_CALLED = {"Eq": Eq, "Ne": Ne, "Lt": Lt, "Le": Le, "Gt": Gt, "Ge": Ge}
_SIGNS = {"positive": Gt, "negative": Lt, "nonnegative": Ge, "nonpositive": Le, "nonzero": Ne}


def is_statement(tokens: Sequence[Token]) -> bool:
    if len(tokens) == 1 and tokens[0].is_bracket("()"):
        return is_statement(tokens[0].inner)
    is_called = len(tokens) == 2 and tokens[0].text in _CALLED
    return is_called or any(token.kind in ("REL", "QUALITY", "AND", "OR") for token in tokens)


def read(reader: Reader, tokens: Sequence[Token], end: int) -> list[Boolean]:
    """All that the text states. `and` binds tighter than `or`, and a comma looser."""
    if any(token.kind == "OR" for token in tokens):
        runs = split(tokens, "COMMA")
        if len(runs) > 1:
            return [condition for run in runs for condition in read(reader, run, end)]
        return [_either(reader, split(tokens, "OR"), end)]
    clauses = reader.clauses(tokens, end)
    stated: list[Boolean] = []
    waiting: list[list[Term]] = []
    opening: Clause | None = None
    for clause in clauses:
        if not clause.relations and not clause.qualities:
            inner = _enclosed(reader, clause)
            if inner is None and (clause is clauses[-1] or not _is_name(clause.sides[0])):
                raise reader.source.error(
                    clause.start, "Expected a relation here, such as x > 0 or n integer."
                )
            stated += inner or []
            waiting += [clause.sides[0]] if inner is None else []
            continue
        if opening and _closes(reader, opening, clause):
            stated += _chain(reader, clause, opening.sides[1])
            for side in (*waiting, clause.sides[0]):
                stated += _chain(reader, Clause([opening.sides[0], side], opening.relations, []))
        for side in (*waiting, clause.sides[0]):
            if waiting and not _is_name(clause.sides[0]):
                raise reader.source.error(clause.start, "Expected a name here, as in x, y > 0.")
            stated += _chain(reader, clause, side)
        waiting, opening = [], clause
    return stated


def _either(reader: Reader, runs: Sequence[Sequence[Token]], end: int) -> Boolean:
    """An alternative needs to be defined only where no other holds."""
    needs, options, own = reader.tally.needs, [], []
    for run in runs:
        kept = len(needs)
        options.append(And(*read(reader, run, end)))
        own.append(needs[kept:])
        del needs[kept:]
    for place, found in enumerate(own):
        needs += [Or(need, *options[:place], *options[place + 1 :]) for need in found]
    return Or(*options)


def _is_name(side: list[Term]) -> bool:
    factor = lone(side)
    return factor is not None and factor.head.kind == "NAME" and not (factor.power or factor.script("SUP"))


def _has_names(side: list[Term]) -> bool:
    return any(token.names for term in side for factor in term.factors for token in factor.tokens())


def _closes(reader: Reader, first: Clause, second: Clause) -> bool:
    """Whether two clauses are the halves of `0 < p, q < 1`, which bounds both names on both sides."""
    signs = [token.text[0] for token in (*first.relations, *second.relations)]
    if signs not in (["<", "<"], [">", ">"]) or len(first.relations) != 1 or not second.joint:
        return False
    if second.joint.kind != "COMMA" or _has_names(first.sides[0]):
        return False
    if not (_is_name(first.sides[1]) and _is_name(second.sides[0])):
        return False
    one, other = (reader.sum(side) for side in (first.sides[1], second.sides[0]))
    if one == other or reader.sum(second.sides[1]).has(one):
        return False
    if _has_names(second.sides[1]):
        left, right = (reader.source.excerpt(clause.start, clause.end) for clause in (first, second))
        raise reader.source.ambiguous(second.joint.start, f"{left} and {right}", "both bounds for each name")
    return True


def _enclosed(reader: Reader, clause: Clause) -> list[Boolean] | None:
    """What `(x > 0)` or `Eq(a, b)` states."""
    terms = clause.sides[0]
    *called, last = terms[0].factors
    if len(terms) > 1 or terms[0].negated or not last.is_bare or last.times or not last.head.is_bracket("()"):
        return None
    if not called and is_statement(last.head.inner):
        return read(reader, last.head.inner, last.end - 1)
    runs = split(last.head.inner, "COMMA")
    if len(called) == 1 and called[0].is_bare and called[0].head.text in _CALLED and len(runs) == 2:
        sides = [reader.expression(run, last.end - 1) for run in runs]
        return [_CALLED[called[0].head.text](*sides, evaluate=False)]
    return None


def _chain(reader: Reader, clause: Clause, first: list[Term] | None = None) -> list[Boolean]:
    left = reader.sum(first or clause.sides[0])
    stated = [condition for quality in clause.qualities for condition in _quality(left, quality.text)]
    if clause.qualities and left.is_number:
        raise reader.source.error(clause.qualities[0].start, "Say which name this is about, as in n integer.")
    for sign, side in zip(clause.relations, clause.sides[1:], strict=True):
        if sign.text == "in":
            if side is not clause.sides[-1]:
                raise reader.source.error(sign.start, "A set must end its clause.")
            return stated + _member(reader, left, side)
        right = reader.sum(side)
        with reader.at(sign.start):
            stated.append(_RELATIONS[sign.text](left, right, evaluate=False))
        left = right
    return stated


def _quality(x: Expr, word: str) -> list[Boolean]:
    if word == "natural":  # From 1. The conditions show it.
        return [is_whole(x), relation(Ge, x, 1)]
    return [is_whole(x)] if word == "integer" else [relation(_SIGNS[word], x)] if word in _SIGNS else []


def _member(reader: Reader, x: Expr, side: list[Term]) -> list[Boolean]:
    factor = lone(side)
    head = factor.head if factor else side[0].factors[0].head
    if factor and head.kind in ("SET", "NAME") and head.text in ("Z", "N", "R"):
        scripts = "".join(t.text for _, script in factor.suffixes if script for t in script.contents)
        bounds = {"": [], ">0": [Gt], "++": [Gt], ">=0": [Ge]} | ({"0": [Ge]} if head.text == "N" else {})
        if head.text == "N" and scripts in ("", "+"):
            return _quality(x, "natural")
        if scripts == "+":
            raise reader.source.ambiguous(head.start, f"{x} > 0", f"{x} >= 0")
        is_set = head.kind == "SET" or not reader.source.is_latex
        if is_set and scripts in bounds and not factor.power and all(s for _, s in factor.suffixes):
            return [is_whole(x)] * (head.text != "R") + [relation(kind, x) for kind in bounds[scripts]]
    runs = split(head.inner, "COMMA")
    if factor and factor.is_bare and head.is_bracket("()", "[]", "(]", "[)") and len(runs) == 2:
        lower, upper = (reader.expression(run, head.end - 1) for run in runs)
        above = [(Gt if head.text[0] == "(" else Ge)(x, lower, evaluate=False)] * (lower != -S.Infinity)
        return above + [(Lt if head.text[1] == ")" else Le)(x, upper, evaluate=False)] * (upper != S.Infinity)
    if factor and factor.is_bare and head.inner and (head.is_bracket("{}") or head.kind == "BRACES"):
        if not any(token.kind == "DOTS" for token in head.inner):
            return [Or(*(Eq(x, reader.expression(run, head.end - 1)) for run in runs))]
        if len(runs) in (3, 4) and [token.kind for token in runs[-2]] == ["DOTS"]:
            first, *second, last = (reader.expression(run, head.end - 1) for run in (*runs[:-2], runs[-1]))
            if first.is_Integer and second in ([], [first + 1]):
                return [is_whole(x), Ge(x, first, evaluate=False), Le(x, last, evaluate=False)]
    raise reader.source.error(head.start, r"Expected an interval, a list such as \{1, 2\}, or Z, N or R.")


def indicator(reader: Reader, bracket: Token) -> Expr:
    condition = And(*read(reader, bracket.inner, bracket.end - 1))
    if isinstance(condition, Eq):
        return KroneckerDelta(*condition.args)
    return Piecewise((1, condition), (0, True))


def cases(reader: Reader, group: Token) -> Expr:
    """LaTeX's `cases`."""
    branches = []
    for row in filter(None, split(group.inner, "ROW")):
        cells = [_trimmed(cell) for cell in split(row, "CELL")]
        if len(cells) != 2:
            raise reader.source.error(row[0].start, "Each case needs a value, then &, then its condition.")
        value, condition = cells
        is_rest = [token.text.rstrip(",.") for token in condition] in (["otherwise"], ["else"])
        has_word = bool(condition) and condition[0].text in ("if", "for", "when")
        branches.append((value, None if is_rest else condition[has_word:]))
    return _branches(reader, branches, group)


def _trimmed(cell: tuple[Token, ...]) -> tuple[Token, ...]:
    return cell[:-1] if cell and cell[-1].text in (",", ".", ";") else cell


def piecewise(reader: Reader, factor: Factor, bracket: Token) -> Expr:
    """`Piecewise((value, condition), ..., (value, True))`."""
    branches = []
    for run in split(bracket.inner, "COMMA"):
        pair = split(run[0].inner, "COMMA") if len(run) == 1 and run[0].is_bracket("()") else []
        if len(pair) != 2:
            raise reader.source.error(factor.start, "Write Piecewise((value, condition), (value, True)).")
        branches.append((pair[0], None if [token.text for token in pair[1]] == ["True"] else pair[1]))
    return _branches(reader, branches, bracket)


def _branches(
    reader: Reader, branches: Sequence[tuple[Sequence[Token], Sequence[Token] | None]], group: Token
) -> Expr:
    """A branch needs to be defined only where it is taken, and some branch must be."""
    if not 0 < len(branches) <= 20:
        raise reader.source.error(group.start, "Expected from 1 to 20 cases.")
    pieces: list[tuple[Expr, Boolean]] = []
    needs = reader.tally.needs
    for value, tokens in branches:
        earlier = [condition for _, condition in pieces]
        kept = len(needs)
        condition = S.true if tokens is None else And(*read(reader, tokens, group.end - 1))
        needs[kept:] = [Or(need, *earlier) for need in needs[kept:]]
        kept = len(needs)
        pieces.append((reader.expression(value, group.end - 1), condition))
        needs[kept:] = [Or(need, Not(condition).to_nnf(simplify=False), *earlier) for need in needs[kept:]]
    needs.append(Or(*(condition for _, condition in pieces)))
    return Piecewise(*pieces)
