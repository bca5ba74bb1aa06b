"""Relations, chains, lists and declarations: `0 < p, q < 1`, `n integer`, `x in [0, 1)`, `for all k`."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from symbounds.convert.build import build
from symbounds.notation.read.calculus import declarations
from symbounds.notation.read.reader import Reader
from symbounds.notation.read.syntax import Clause, Factor, Summand, lone
from symbounds.notation.read.tokens.source import Token, split
from symbounds.notation.read.vocabulary import quantified
from symbounds.statements.calculus import head_of
from symbounds.statements.statement import for_all
from symbounds.statements.terms import TRUE, Term, Variable, call, free_in, has, joined, number, walk
from symbounds.statements.text import show

_CALLED = {"Eq": "==", "Ne": "!=", "Lt": "<", "Le": "<=", "Gt": ">", "Ge": ">="}


def is_statement(tokens: Sequence[Token]) -> bool:
    if len(tokens) == 1 and tokens[0].is_bracket("()"):
        return is_statement(tokens[0].inner)
    is_called = len(tokens) == 2 and tokens[0].text in _CALLED
    return is_called or any(
        token.kind in ("REL", "QUALITY", "AND", "OR", "FORALL", "DECLARATION") for token in tokens
    )


def read(reader: Reader, tokens: Sequence[Token], end: int) -> list[Term]:
    """All that the text states. `and` binds tighter than `or`, and a comma looser."""
    if any(token.kind == "FORALL" for token in tokens):
        return _for_all(reader, tokens, end)
    if any(token.kind == "DECLARATION" for token in tokens):
        return declarations.read(reader, tuple(tokens), end, lambda run: read(reader, run, end))
    if any(token.kind == "OR" for token in tokens):
        runs = split(tokens, "COMMA")
        if len(runs) > 1:
            return [condition for run in runs for condition in read(reader, run, end)]
        return [_either(reader, split(tokens, "OR"), end)]
    clauses = reader.clauses(tokens, end)
    stated: list[Term] = []
    waiting: list[list[Summand]] = []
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


def _either(reader: Reader, runs: Sequence[Sequence[Token]], end: int) -> Term:
    return joined("or", [joined("and", read(reader, run, end)) for run in runs])


def _for_all(reader: Reader, tokens: Sequence[Token], end: int) -> list[Term]:
    """`... for all i, j in 1..n`. It covers those relations before it that mention its names."""
    place = next(at for at, token in enumerate(tokens) if token.kind == "FORALL")
    word, before = tokens[place], _trimmed(tuple(tokens[:place]))
    names, ranges, rest = quantified(tokens[place + 1 :])
    if not names or not before:
        raise reader.source.error(
            word.start, "Write a relation first and then its names, as in a[k] > 0 for all k."
        )
    inside, variables = reader, []
    for name in names:
        inside, x = inside.binding(name, ("real",))
        variables.append(x)
    events = read(inside, before, word.start)
    guards = read(inside, ranges, end) if any(t.kind not in ("NAME", "COMMA") for t in ranges) else []
    for x in set(variables) - free_in(*events):
        raise reader.source.error(word.start, f"Nothing before this mentions {x.name}.")
    covered = [
        for_all(variables, guards, event) if event.free & set(variables) else event for event in events
    ]
    return covered + (read(reader, rest, end) if rest else [])


def _is_name(side: list[Summand]) -> bool:
    factor = lone(side)
    return factor is not None and factor.head.kind == "NAME" and not (factor.power or factor.script("SUP"))


def _has_names(side: list[Summand]) -> bool:
    return any(token.names for term in side for factor in term.factors for token in factor.tokens())


def _closes(reader: Reader, first: Clause, second: Clause) -> bool:
    """Whether two clauses are the halves of `0 < p, q < 1`, which bounds both names on both sides."""
    signs = [token.text[0] for token in (*first.relations, *second.relations)]
    if signs not in (["<", "<"], [">", ">"]) or len(first.relations) != 1 or not second.joint:
        return False
    if (
        second.joint.kind != "COMMA"
        or second.sides[0][0].factors[0].head.gap == 2
        or _has_names(first.sides[0])
    ):
        return False
    if not (_is_name(first.sides[1]) and _is_name(second.sides[0])):
        return False
    one, other = (reader.sum(side) for side in (first.sides[1], second.sides[0]))
    if one == other or one in {part for part, _ in walk(reader.sum(second.sides[1]))}:
        return False
    if _has_names(second.sides[1]):
        left, right = (reader.source.excerpt(clause.start, clause.end) for clause in (first, second))
        raise reader.source.ambiguous(second.joint.start, f"{left} and {right}", "both bounds for each name")
    return True


def _enclosed(reader: Reader, clause: Clause) -> list[Term] | None:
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
        return [reader.checked(call(_CALLED[called[0].head.text], *sides), last.start)]
    return None


def _chain(reader: Reader, clause: Clause, first: list[Summand] | None = None) -> list[Term]:
    left = reader.sum(first or clause.sides[0])
    stated = [event for word in clause.qualities for event in declarations.quality(left, word.text)]
    if clause.qualities and not left.free:
        raise reader.source.error(clause.qualities[0].start, "Say which name this is about, as in n integer.")
    for sign, side in zip(clause.relations, clause.sides[1:], strict=True):
        if sign.text == "in":
            if [token.text for token in clause.relations[-2:]] == ["in", ".."] and side is clause.sides[-2]:
                return stated + _between(left, reader.sum(side), reader.sum(clause.sides[-1]))
            if side is not clause.sides[-1]:
                raise reader.source.error(sign.start, "A set must end its clause.")
            return stated + _member(reader, left, side)
        if sign.text == "..":
            raise reader.source.error(sign.start, "A range is written k in 1..K.")
        right = reader.sum(side)
        stated.append(reader.checked(call("==" if sign.text == "=" else sign.text, left, right), sign.start))
        left = right
    return stated


def _between(x: Term, first: Term, last: Term) -> list[Term]:
    return [call("integer", x), call(">=", x, first), call("<=", x, last)]


def _member(reader: Reader, x: Term, side: list[Summand]) -> list[Term]:
    factor = lone(side)
    head = factor.head if factor else side[0].factors[0].head
    if factor and head.kind in ("SET", "NAME") and head.text in ("Z", "N", "R"):
        scripts = "".join(t.text for _, script in factor.suffixes if script for t in script.contents)
        bounds = {"": [], ">0": [">"], "++": [">"], ">=0": [">="]} | (
            {"0": [">="]} if head.text == "N" else {}
        )
        if head.text == "N" and scripts in ("", "+"):
            return declarations.quality(x, "natural")
        if scripts == "+":
            raise reader.source.ambiguous(head.start, f"{show(x)} > 0", f"{show(x)} >= 0")
        is_set = head.kind == "SET" or not reader.source.is_latex
        if is_set and scripts in bounds and not factor.power and all(s for _, s in factor.suffixes):
            return [call("integer", x)] * (head.text != "R") + [call(op, x, 0) for op in bounds[scripts]]
    runs = split(head.inner, "COMMA")
    if factor and factor.is_bare and head.is_bracket("()", "[]", "(]", "[)") and len(runs) == 2:
        lower, upper = (reader.expression(run, head.end - 1) for run in runs)
        above = [call(">" if head.text[0] == "(" else ">=", x, lower)] * (lower != call("neg", call("oo")))
        return above + [call("<" if head.text[1] == ")" else "<=", x, upper)] * (upper != call("oo"))
    if factor and factor.is_bare and head.inner and (head.is_bracket("{}") or head.kind == "BRACES"):
        if not any(token.kind == "DOTS" for token in head.inner):
            return [joined("or", [call("==", x, reader.expression(run, head.end - 1)) for run in runs])]
        if len(runs) in (3, 4) and [token.kind for token in runs[-2]] == ["DOTS"]:
            first, *second, last = (reader.expression(run, head.end - 1) for run in (*runs[:-2], runs[-1]))
            if build(first).is_Integer and [*map(build, second)] in ([], [build(first) + 1]):
                return _between(x, first, last)
    has_sets = reader.vocabulary.survey_of_calculus is not None or x.op == "definite"
    if factor and has_sets and (found := _in_set(reader, x, factor)):
        return found
    raise reader.source.error(head.start, r"Expected an interval, a list such as \{1, 2\}, or Z, N or R.")


def _in_set(reader: Reader, x: Term, factor: Factor) -> list[Term]:
    """`[K]` is 1 to K, `R^d` holds vectors, and a capital names a set."""
    head, raised = factor.head, factor.script("SUP")
    if head.is_bracket("[]") and factor.is_bare:
        return _between(x, number(1), reader.value(head))
    if (head.kind, head.text) == ("SET", "R") and raised and len(factor.suffixes) == 1:
        sizes = split(raised.contents, "TIMES")
        is_square = len(sizes) == 2 and [t.text for t in sizes[0]] == [t.text for t in sizes[1]]
        if x.op == "definite" and is_square:
            return [call("==", call("dim", x), reader.expression(sizes[0], raised.end))]
        return [call("is vector" if len(sizes) == 1 else "is matrix", x)] * (len(sizes) == 1 or is_square)
    if head.kind == "NAME" and head.text[0].isupper() and not raised and not factor.power:
        name = replace(reader, allows_opaque=False).item(deque([factor]))
        return [call("member", x, name)] * isinstance(head_of(name), Variable)
    return []


def indicator(reader: Reader, bracket: Token) -> Term:
    condition = joined("and", read(reader, bracket.inner, bracket.end - 1))
    return call("delta", *condition.args) if condition.op == "==" else call("cases", 1, condition, 0, TRUE)


def cases(reader: Reader, group: Token) -> Term:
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
    return _branches(reader, sorted(branches, key=lambda branch: branch[1] is None), group)


def _trimmed(cell: tuple[Token, ...]) -> tuple[Token, ...]:
    return cell[:-1] if cell and cell[-1].text in (",", ".", ";") else cell


def piecewise(reader: Reader, factor: Factor, bracket: Token) -> Term:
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
) -> Term:
    if not 0 < len(branches) <= 20:
        raise reader.source.error(group.start, "Expected from 1 to 20 cases.")
    parts: list[Term] = []
    for value, tokens in branches:
        condition = TRUE if tokens is None else joined("and", read(reader, tokens, group.end - 1))
        parts += [reader.expression(value, group.end - 1), condition]
    if has(parts, "forall"):
        raise reader.source.error(group.start, "The condition of a case cannot have a quantifier.")
    return call("cases", *parts)
