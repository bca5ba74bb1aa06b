"""Expectations, probabilities, entropies, informations and divergences."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from symbounds.notation.names import key
from symbounds.notation.read import opaque, ranges, statements
from symbounds.notation.read.calculus.groups import group
from symbounds.notation.read.calculus.survey import Survey
from symbounds.notation.read.calculus.words import Run, heads, is_bar, parted
from symbounds.notation.read.reader import Reader
from symbounds.notation.read.syntax import Factor, Row, beside, bracket_after, lone
from symbounds.notation.read.tokens.source import Foreign, Token, split, walk
from symbounds.statements.calculus import NOTHING, head_of, indicator
from symbounds.statements.terms import Binder, Sort, Term, Variable, call, joined, quotient

AVERAGES = {
    "E": "expectation",
    "P": "probability",
    "Pr": "probability",
    "Var": "variance",
    "Cov": "covariance",
}
AVERAGES |= {"V_bb": "variance", "var": "variance", "cov": "covariance"}
_BARS, _DOUBLE_BARS = ("|", r"\mid"), ("‖", r"\parallel", "|")
_UNIONS = {r"\bigcup": "exists", "⋃": "exists", r"\bigcap": "forall", "⋂": "forall"}


def average(reader: Reader, factor: Factor, row: Row, survey: Survey) -> Term:
    op, bracket = AVERAGES[factor.head.text], bracket_after(row)
    if bracket is None and (op != "expectation" or beside(row) is None):
        raise _unread(reader, factor, f"{reader.shown(factor.head)} needs brackets round its argument.")
    if bracket is None or (op == "expectation" and not bracket.is_bracket("[]") and _goes_on(row)):
        taken = _reach(reader, factor, row)
        _check_law(reader, factor, [token for one in taken for token in one.tokens()], survey)
        return _raised(reader, factor, call(op, reader.product(taken)))
    _check_law(reader, factor, bracket.inner, survey)
    if op == "expectation" and not row[0].is_bare and _takes_its_power(reader, bracket, row[0]):
        return _raised(reader, factor, call(op, reader.product(_reach(reader, factor, row))))
    own, given = _conditioned(reader, bracket)
    if reader.allows_opaque and any(token.text == "=" for token in walk(given)):
        raise _unread(reader, factor, "What is given may have probability 0.")
    end = bracket.end - 1
    runs = split(own, "COMMA") if op == "covariance" else [own]
    if len(runs) != 1 + (op == "covariance"):
        raise _unread(reader, factor, "Write Cov(X, Y).")
    operands = [(event if op == "probability" else Reader.expression)(reader, run, end) for run in runs]
    is_event = (
        any(token.kind == "REL" for token in walk(given)) or op == "probability" and _is_set(given, survey)
    )
    conditions = [event(reader, given, end)] if is_event else group(reader, given, end).args if given else []
    return reader.finish(_raised(reader, factor, call(op, *operands, *conditions)), row.popleft(), row)


def _takes_its_power(reader: Reader, bracket: Token, factor: Factor) -> bool:
    """`E(X - c)^2` is a mean square and `E[X]^2` is not. Books differ on `E(X)^2` and `E[X - c]^2`."""
    own, *given = parted(bracket.inner, *_BARS)
    is_sum, is_round = len(reader.side(own, bracket.end)) > 1, bracket.is_bracket("()")
    if not given and is_sum != is_round and (is_round or reader.source.is_latex):
        inside, after = reader.shown(bracket)[1:-1], reader.source.excerpt(bracket.end, factor.end)
        raise reader.source.ambiguous(bracket.end, f"E[({inside}){after}]", f"(E[{inside}]){after}")
    return is_round and not given


def _is_set(given: Run, survey: Survey) -> bool:
    """In `P(A | B)`, B is an event unless it is known as a random variable."""
    return bool(given) and not survey.holds_random(given)


def _goes_on(row: Row) -> bool:
    """Whether a bracket such as the first in `E (X - a)(Y - b)` is followed by another."""
    return (
        len(row) > 1
        and row[1].times is None
        and row[1].head.is_bracket("()")
        and row[0].head.is_bracket("()")
    )


def _reach(reader: Reader, factor: Factor, row: Row) -> Row:
    """With no brackets, an expectation runs to the next one, or to the end of the term."""
    taken = deque([row.popleft()])
    while row and not (row[0].head.kind == "OPERATOR" and row[0].head.text in AVERAGES):
        if row[0].times and not any(one.head.kind == "BIG" for one in taken):
            one, other = reader.shown(factor, taken[-1]), reader.source.excerpt(taken[-1].end, row[-1].end)
            raise reader.source.ambiguous(row[0].start, f"({one}) {other}", "an expectation of it all")
        taken.append(row.popleft())
    if row and any(one.head.kind in ("BIG", "OPERATOR") for one in taken):
        taken += row
        row.clear()
    return taken


def _raised(reader: Reader, factor: Factor, value: Term) -> Term:
    """The square in `E^2[X]`."""
    exponent = factor.script("SUP")
    if (
        factor.power
        or len(factor.suffixes) > bool(exponent) + bool(factor.script("SUB"))
        or exponent
        and exponent.names
    ):
        raise _unread(reader, factor, f"Cannot interpret {reader.shown(factor)}.")
    return value if exponent is None else call("pow", value, reader.value(exponent))


def _unread(reader: Reader, factor: Factor, reason: str) -> Exception:
    return reader.source.error(factor.start, reason, Foreign)


def _check_law(reader: Reader, factor: Factor, inside: Sequence[Token], survey: Survey) -> None:
    """A subscript is passed over only if the average is then over everything random, under one law."""
    if (script := factor.script("SUB")) is None:
        return
    names, *law = parted(script.contents, r"\sim", "∼")
    over = {key(token.text) for token in heads(names)}
    inner = {key(name) for token in inside for name in token.names}
    is_law = not law and len(names) == 1 and names[0].text[0].isupper() and not over & (survey.random | inner)
    is_named = over <= survey.random or (
        not survey.declared and (bool(law) or all(x.text[0].isupper() for x in heads(names)))
    )
    is_whole = is_law or (is_named and inner & survey.declared <= over)
    is_spelled_out = any(
        t.inner
        or t.text in ("N", "N_cal", "U_cal")
        or len(t.text.partition("_")[0]) > 1
        and t.text[0].isupper()
        for run in law
        for t in run
    )
    is_whole &= not is_spelled_out and script.names.isdisjoint(reader.local)
    if len(survey.laws) > 1 or not is_whole or any(map(is_bar, walk(script.contents))):
        reason = "Only expectations over everything random, under one law, are read. Write a conditional one."
        raise _unread(reader, factor, f"Cannot interpret {reader.shown(factor)}. {reason}")


def _conditioned(reader: Reader, bracket: Token) -> tuple[Run, Run]:
    own, *given = parted(bracket.inner, *_BARS)
    if given[1:] or () in given:
        raise reader.source.error(bracket.start, "Expected one bar, with what is given after it.", Foreign)
    return own, given[0] if given else ()


def event(reader: Reader, tokens: Sequence[Token], end: int) -> Term:
    is_quantified = bool(tokens) and (tokens[0].text in (r"\exists", "∃") or tokens[0].kind == "FORALL")
    for op, signs in (
        () if is_quantified else (("and", ","), ("or", r"or \cup ∪ \vee"), ("and", r"and \cap ∩ \wedge"))
    ):
        if len(runs := parted(tokens, *signs.split())) > 1:
            return joined(op, [event(reader, run, end) for run in runs])
    if tokens and (is_quantified or tokens[0].text in _UNIONS):
        return _over_indices(reader, tokens, end)
    if tokens and tokens[0].text in ("not", r"\neg", r"\lnot", "¬"):
        return call("not", event(reader, tokens[1:], end))
    if any(token.kind == "REL" for token in tokens):
        return joined("and", statements.read(reader, tokens, end))
    if (
        tokens[2:]
        and tokens[-2].kind in ("SUP", "POWER")
        and [t.text for t in tokens[-1].contents] in (["c"], ["c_sf"], [r"\complement"])
    ):
        return call("not", event(reader, tokens[:-2], end))
    if len(tokens) == 1 and (tokens[0].is_bracket("()", "{}", "[]") or tokens[0].kind == "BRACES"):
        return event(reader, tokens[0].inner, tokens[0].end - 1)
    found = replace(reader, allows_opaque=False).expression(tokens, end)
    name = head_of(found)
    if (
        found.op == "apply"
        or not isinstance(name, Variable)
        or not name.name[0].isupper()
        or "_bar" in name.name
    ):
        raise reader.source.error(tokens[0].start, "Expected an event, such as X > t, A or A^c.", Foreign)
    return call("occurs", found)


def _over_indices(reader: Reader, tokens: Sequence[Token], end: int) -> Term:
    """`\\bigcup_{j=1}^m A_j`, and `\\exists j \\in [m]: X_j > t`."""
    if tokens[0].text in _UNIONS:
        op, count = _UNIONS[tokens[0].text], 5 if tokens[3:] and tokens[3].kind in ("SUB", "SUP") else 3
        factor = lone(reader.side([replace(tokens[0], kind="BIG", text="sum"), *tokens[1:count]], end))
        rest = tokens[count:]
    else:
        op, head = (
            "forall" if tokens[0].kind == "FORALL" else "exists",
            parted(tokens[1:], ":", r"\colon", ",")[0],
        )
        below = Token("BRACES", "{}", tokens[0].end, end, head)
        factor, rest = Factor(tokens[0], end, [(Token("SUB", "_", 0, 0), below)]), tokens[len(head) + 2 :]
    if factor is None:
        raise reader.source.error(tokens[0].start, r"Write a union as \bigcup_{j=1}^m A_j.", Foreign)
    inside, variable, guards = ranges.members(reader, factor)
    return Binder(op, (variable,), event(inside, rest, end), guards=guards)


def indicated(reader: Reader, factor: Factor, row: Row) -> Term:
    script, bracket = factor.script("SUB"), bracket_after(row)
    if script is not None and len(factor.suffixes) == 1:
        return indicator(event(reader, script.contents, script.end - 1))
    if bracket is None or not factor.is_bare:
        raise _unread(reader, factor, r"Write an indicator as \mathbb{1}\{X > t\}.")
    return reader.finish(indicator(event(reader, bracket.inner, bracket.end - 1)), row.popleft(), row)


def is_information(name: str, bracket: Token, survey: Survey) -> bool:
    """`H(x + 1)` is a product, and `h(X)` beside an expectation is a function of X."""
    if name == "I":
        return len(parted(bracket.inner, ";")) == 2
    names = {token.text for token in heads(bracket.inner)}
    has_bar, is_random = any(map(is_bar, bracket.inner)), survey.holds_random(bracket.inner)
    if name == "h" and not has_bar and not survey.operators <= {"information", "declaration"}:
        return False
    is_listed = bool(names) and all(x[0].isupper() for x in names) and not names <= {"P", "Q"}
    return has_bar or is_random or is_listed


def information(reader: Reader, factor: Factor, row: Row) -> Term:
    bracket = row[0].head
    own, given = _conditioned(reader, bracket)
    op = {"I": "mutual", "H": "entropy", "h": "differential"}[factor.head.text]
    parts = [group(reader, run, bracket.end - 1) for run in parted(own, ";")]
    if len(parts) != 1 + (op == "mutual") or any(token.kind == "REL" for token in bracket.inner):
        raise _unread(reader, factor, "Write I(X; Y | Z) or H(X | Y), of random variables.")
    condition = group(reader, given, bracket.end - 1) if given else NOTHING
    return reader.finish(_in_units(reader, call(op, *parts, condition)), row.popleft(), row)


def _in_units(reader: Reader, nats: Term) -> Term:
    return nats if reader.log_base is None else quotient(nats, call("log", reader.log_base))


def laws_in(factor: Factor, bracket: Token) -> list[Run] | None:
    """The two laws, if it is a Kullback-Leibler divergence."""
    script = factor.script("SUB")
    spelled = (
        factor.head.text + "".join(token.text for token in script.contents) if script else factor.head.text
    )
    if spelled not in ("D", "KL", "DKL", "Dkl") or len(factor.suffixes) > bool(script) or factor.power:
        return None
    for signs, count in ((_DOUBLE_BARS[:2], 2), (_DOUBLE_BARS[2:], 3), ((",",) * (spelled != "D"), 2)):
        if (
            len(runs := parted(bracket.inner, *signs)) == count
            and all(runs[:: count - 1])
            and not any(runs[1:-1])
        ):
            return runs[:: count - 1]
    return None


def divergence(reader: Reader, factor: Factor, row: Row) -> Term:
    """A law that is more than a name, such as `P_X P_Y`, is one of which nothing is known."""

    def law(run: Run) -> Term:
        is_name = len(run) == 1 or (
            len(run) == 3 and run[1].kind == "SUB" and not any(x[0].isupper() for x in run[2].names)
        )
        found = reader.expression(run, run[-1].end) if is_name and run[0].kind == "NAME" else None
        if found is not None and isinstance(head_of(found), Variable) and found.op != "apply":
            return found
        if not any(token.names for token in run) or (len(run) == 1 and found is not None):
            raise _unread(reader, factor, "A divergence is between two laws, as in D(P || Q).")
        return replace(opaque.atom(reader, run), sort=Sort.LAW)

    found = call("divergence", *map(law, laws_in(factor, row[0].head) or ()))
    return reader.finish(_in_units(reader, found), row.popleft(), row)
