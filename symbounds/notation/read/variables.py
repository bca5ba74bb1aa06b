"""What a name stands for: a symbol, an element, a constant, a definition or a function."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from symbounds.convert.inert import inert, variable
from symbounds.errors import InputError, SymboundsError
from symbounds.notation.names import Name, is_letter, is_word, key, parts
from symbounds.notation.read import calls, opaque
from symbounds.notation.read.calculus import functions
from symbounds.notation.read.definitions import but_for_entries, expand, with_argument
from symbounds.notation.read.functions import FUNCTIONS
from symbounds.notation.read.reader import Reader
from symbounds.notation.read.syntax import Factor, Row, beside, lone
from symbounds.notation.read.tokens.source import Foreign, Token, split
from symbounds.notation.read.vocabulary import subscript_text
from symbounds.statements.terms import Term, Variable, call, number

CONSTANTS = ("e", "pi")
_ALSO_VARIABLES = ("gamma", "sign", "root", "floor", "harmonic", "binomial", "sum", "prod", "Sum", "Product")
_RAISED_MARKS = {"*": "star", "star": "star", "dagger": "dagger", "'": "prime"}

Suffixes = list[tuple[Token, Token | None]]


def read(reader: Reader, factor: Factor, row: Row) -> Term:
    following = beside(row)
    bracket = following if following and following.head.is_bracket("()", "[]") else None
    if _is_builtin(reader, factor, bracket):
        return calls.read(reader, factor, row)
    try:
        stem, script, rest = _decorations(reader, factor)
    except Foreign:
        return opaque.read(reader, factor, row)
    stem = with_argument(reader, stem, script, _subscripted(stem, script))
    name = _subscripted(stem, script)
    vocabulary, is_latex = reader.vocabulary, reader.source.is_latex
    definition = None if name in reader.local else vocabulary.definitions.find(name, is_latex)
    function: Any = vocabulary.functions.find(name, is_latex) if bracket else None
    if function is not None or (definition and definition.parameters):
        if not bracket or rest or factor.power:
            raise reader.source.error(factor.end, f"{name} is a function: its arguments must come next.")
        values = calls.arguments(reader, bracket.head)
        value = (
            expand(reader, definition, values) if definition else call("apply", variable(function), *values)
        )
        return reader.finish(value, row.popleft(), row)
    if bracket and not definition:
        branch = {"W": 0, "W_0": 0, "W_(-1)": -1}.get(name)
        is_free = not (vocabulary.is_scalar(name) or vocabulary.is_indexed("W") or rest)
        is_free &= "W" not in vocabulary.families and not _is_declared(reader, "W")
        if (
            branch is not None
            and is_free
            and _is_one_value(bracket.head)
            and (script or not reader.allows_opaque)
        ):
            value = call("lambertw", reader.value(bracket.head), branch)
            return reader.finish(value, row.popleft(), row)
        is_exponential = name == "e" and bool(rest)
        if (
            not factor.power
            and not is_exponential
            and _may_be_call(reader, stem, name, bracket.head, bool(rest))
        ):
            survey = vocabulary.survey_of_calculus
            if (
                survey
                and survey.operators
                and not (reader.allows_opaque or rest)
                and name not in opaque.ORDERS
            ):
                return functions.applied(reader, factor, row)
            hint = f"{name} is not a known function. If this is a product, write {name}*(...)."
            return opaque.of_factors(reader, [factor, row.popleft()], row, hint)
    if reader.allows_opaque and following and not definition and _may_be_operator(reader, name):
        return opaque.read(reader, factor, row)
    value = expand(reader, definition, []) if definition else _variable(reader, stem, script)
    if definition and script and script.names & set(reader.indices):  # `p_i = 1/K` speaks of every entry.
        indices = _indices(reader, str(stem), split(script.contents, "COMMA"), script)
        value = but_for_entries(reader, str(stem), indices, value, definition)
    return reader.finish(value, factor, row, rest)


def _is_declared(reader: Reader, name: str) -> bool:
    survey = reader.vocabulary.survey_of_calculus
    return survey is not None and key(name) in survey.random | survey.arrays


def plain_name(reader: Reader, factor: Factor | None) -> str | None:
    """The name that a factor consists of, if it is no more than a name."""
    if factor is None or factor.head.kind != "NAME" or factor.power:
        return None
    stem, script, rest = _decorations(reader, factor)
    return None if rest else _subscripted(stem, script)


def _subscripted(stem: Name, script: Token | None) -> str:
    return str(stem._replace(sub=subscript_text(script)) if script else stem)


def _is_builtin(reader: Reader, factor: Factor, bracket: Factor | None) -> bool:
    name, vocabulary = factor.head.text, reader.vocabulary
    if name in vocabulary.definitions or name in vocabulary.functions or name in reader.local:
        return False
    is_called = bracket is not None and factor.is_bare and not vocabulary.is_scalar(name)
    if name == "Gamma" or reader.source.is_latex or not reader.source.text[factor.start].isascii():
        return name == "Gamma" and is_called and not reader.allows_opaque
    if name in _ALSO_VARIABLES:
        return is_called
    if factor.script("SUB") and not bracket:
        return False
    return (name in FUNCTIONS or name == "Piecewise") and (
        bracket is not None or name not in vocabulary.symbols
    )


def _decorations(reader: Reader, factor: Factor) -> tuple[Name, Token | None, Suffixes]:
    """The name with its primes and stars, its subscript, and the suffixes that are arithmetic."""
    marks: list[str] = []
    rest: Suffixes = []
    script, sup = None, ""
    for sign, argument in factor.suffixes:
        if rest and (sign.kind != "SUB" or rest[-1][0].kind == "BANG") or sign.kind == "BANG":
            rest.append((sign, argument))
        elif argument is None:
            marks.append("prime")
        elif sign.kind == "SUB":
            if script is not None:
                raise reader.source.error(sign.start, "A name takes one subscript. Part indices by commas.")
            script = argument
        else:
            inner = list(argument.contents)
            while inner and inner[0].text in _RAISED_MARKS and inner[0].kind != "NAME":
                marks.append(_RAISED_MARKS[inner.pop(0).text])
            if counter := _counter(reader, factor.head.text, argument, inner):
                sup = counter
            elif len(inner) == len(argument.contents) and not opaque.is_odd_script(argument):
                rest.append((sign, argument))
            elif inner and all(token.kind == "DIGIT" for token in inner):
                rest.append((sign, replace(argument, inner=tuple(inner))))
            elif inner:
                raise Foreign
    if script and (
        not script.contents or {"OTHER", "BAR", "REL", "DOTS"} & {t.kind for t in script.contents}
    ):
        raise Foreign
    if script and reader.source.is_latex and [t.is_bracket("()", "{}") for t in script.contents] == [True]:
        raise Foreign  # `x_{(i)}` is an order statistic.
    return Name(factor.head.text, tuple(marks), "", sup), script, rest


def _counter(reader: Reader, head: str, argument: Token, inner: list[Token]) -> str:
    """A superscript that is part of the name, as in `w^{(t)}`, or "" for any other. `inner` has no stars."""
    survey = reader.vocabulary.survey_of_calculus if reader.allows_opaque else None
    is_bracketed = len(inner) == 1 and inner[0].is_bracket("()")
    count = replace(inner[0], kind="BRACES") if is_bracketed else argument
    is_name = is_bracketed and len(count.contents) == 1 and not count.contents[0].inner
    if survey is not None and survey.is_iterate(head, count, is_bracketed):
        is_name |= key(head) not in survey.plain
    elif not is_bracketed or head == "e":
        return ""
    if not is_name or head == "e" or any(map(reader.is_index, count.names)):
        raise Foreign
    return f"({subscript_text(count).strip('()')})"


def _is_one_value(bracket: Token) -> bool:
    return not {"COMMA", "OTHER", "BAR", "REL", "DOTS"} & {token.kind for token in bracket.inner}


def _may_be_call(reader: Reader, stem: Name, name: str, bracket: Token, is_raised: bool) -> bool:
    """Whether `name(...)` might not be a product. Nobody brackets a lone name, as in `f(x)`, to multiply."""
    if not bracket.inner or not _is_one_value(bracket):
        return True
    inside = lone(reader.side(bracket.inner, bracket.end - 1)) if len(bracket.inner) < 5 else None
    is_lone = (
        inside is not None
        and inside.head.kind in ("NAME", "NUMBER")
        and all(sign.kind in ("SUB", "PRIME") for sign, _ in inside.suffixes)
    )
    vocabulary = reader.vocabulary
    is_element = name != str(stem) and vocabulary.is_indexed(str(stem))
    is_scalar = name in reader.local or vocabulary.is_scalar(name)
    if reader.allows_opaque:
        return is_lone or not (
            is_scalar or (is_element and str(stem) in vocabulary.bases and _given(reader, stem))
        )
    if (
        is_lone
        and inside
        and _is_declared(reader, inside.head.text)
        and name not in reader.local
        and not is_raised
    ):
        return True
    if name in reader.local or is_element or vocabulary.is_surely_scalar(name):
        return False
    if reader.is_judged and not is_raised and name not in CONSTANTS:  # `f(x + y)`, with f nowhere a number
        return True
    if is_scalar and not reader.is_judged:
        return False
    return is_lone or is_word(name) or "prime" in stem.marks or name in ("O", "o", "O_cal", "O_tilde")


def _given(reader: Reader, stem: Name) -> bool:
    return reader.vocabulary.bases.find(str(stem), reader.source.is_latex) not in reader.vocabulary.new


def _may_be_operator(reader: Reader, name: str) -> bool:
    """`\\mathrm{Var} X` and `\\Delta x` need not be products."""
    is_named = is_word(name) and reader.source.is_latex or name == "Delta"
    return is_named and name not in reader.vocabulary.symbols


def _variable(reader: Reader, stem: Name, script: Token | None) -> Term:
    vocabulary, name = reader.vocabulary, _subscripted(stem, script)
    if name in reader.local:
        return reader.spend(reader.local[name])
    if script is not None:
        return _element(reader, stem, script)
    alike = [other for other in reader.local if key(other) == key(name)]
    if alike and name not in vocabulary.symbols and {name, alike[0]} != {"epsilon", "varepsilon"}:
        return reader.spend(reader.local[alike[0]])
    found = parts(name)
    if (
        reader.is_judged
        and found
        and found.sub
        and name not in vocabulary.symbols
        and vocabulary.is_indexed(name)
    ):
        raise InputError(
            f"{name} may be an entry of {found.core}. Write {found.core}[{found.sub}], or rename it."
        )
    if name in CONSTANTS and name not in vocabulary.symbols and name not in vocabulary.declared:
        vocabulary.constants_used.add(name)
        return call(name)
    return _named(reader, stem, None)


def _named(reader: Reader, stem: Name, script: Token | None) -> Term:
    """One variable, script and all. What else the text may mean by it is noted."""
    vocabulary = reader.vocabulary
    symbol = vocabulary.symbol(_subscripted(stem, script), reader.source.is_latex)
    x = _typed(reader, symbol)
    if (
        symbol in vocabulary.new
        and x not in vocabulary.readings
        and (stem.sup or (script and not _is_label(reader, script)))
    ):
        with suppress(SymboundsError):
            vocabulary.readings[x] = _as_element(replace(reader, vocabulary=vocabulary.copy()), stem, script)
    return x


def _as_element(reader: Reader, stem: Name, script: Token | None) -> Term:
    indices = _indices(reader, stem.core, split(script.contents, "COMMA"), script) if script else []
    if script and (family := reader.vocabulary.families.find(str(stem), reader.source.is_latex)):
        return expand(reader, family, indices)
    if raised := stem.sup[1:-1]:
        name, shift = re.split(r"(?=[-+]\d+$)|$", raised, maxsplit=1)
        index = number(int(name)) if name.isdigit() else inert(reader.vocabulary.symbol(name, True))
        indices.append(call("add", index, int(shift)) if shift else index)
    return call(
        "element",
        Variable(str(stem._replace(sup="")), kind="sequence", tag="raised" * bool(raised)),
        *indices,
    )


def _typed(reader: Reader, symbol: Any) -> Variable:
    """A bold capital that the text brings in is a matrix, and another bold letter a vector."""
    is_new = symbol in reader.vocabulary.new
    return replace(variable(symbol), sort=opaque.sort_of(symbol.name)) if is_new else variable(symbol)


def _element(reader: Reader, stem: Name, script: Token) -> Term:
    """`n_k` is `n[k]` if k is an index, or if n is indexed and no symbol has that whole name."""
    vocabulary, is_latex = reader.vocabulary, reader.source.is_latex
    base, name = str(stem), _subscripted(stem, script)
    runs = split(script.contents, "COMMA")
    if any(other.startswith(f"{base}_") for other in reader.local) and script.names & set(reader.indices):
        raise InputError(f"{name} may be one of the definition's parameters. Write the sum out.")
    is_bound = bool(script.names & set(reader.local))
    is_index = any(map(reader.is_index, script.names))
    is_place = is_index or script.kind == "INDEX" or not (script.names or _is_label(reader, script))
    if is_place and (family := vocabulary.families.find(base, is_latex)):
        indices = _indices(reader, base, runs, script)
        return but_for_entries(reader, base, indices, expand(reader, family, indices))
    if len(runs) > 1 and len(runs[0]) == 1 and f"{base}_{runs[0][0].text}" in vocabulary.bases:
        base, runs = f"{base}_{runs[0][0].text}", runs[1:]
    elif script.kind != "INDEX" and not is_bound:
        symbol = vocabulary.symbols.find(name, is_latex)
        if symbol is not None and symbol not in vocabulary.new:
            return inert(symbol)
        _refuse_hidden_index(reader, base, script)
        if not is_index and _is_label(reader, script):
            return _named(reader, stem, script)
        if not is_index and not vocabulary.is_indexed(base):
            vocabulary.unindexed[key(base)] = name
            return _named(reader, stem, script)
    sequence, indices = _typed(reader, vocabulary.base(base, is_latex)), _indices(reader, base, runs, script)
    return but_for_entries(reader, base, indices, call("element", sequence, *indices))


def _refuse_hidden_index(reader: Reader, base: str, script: Token) -> None:
    """In plain text `a_ij` and `a_i_j` are single names, which is not meant where i is an index."""
    for word in script.names if not reader.source.is_latex else ():
        letters = (
            word.split("_") if "_" in word else [] if is_letter(word) else re.findall(r"[A-Za-z]|\d+", word)
        )
        found = [reader.is_index(letter) for letter in letters if not letter.isdigit()]
        if any(found) and (all(found) or len(letters) == 2 or "_" in word):
            raise reader.source.ambiguous(
                script.start, f"{base}[{', '.join(letters)}]", "a name with no index in it"
            )


def _is_label(reader: Reader, script: Token) -> bool:
    """Whether the subscript is a word or a sign, as in `n_{\\max}` and `b_+`."""
    tokens = script.contents
    if len(tokens) == 1:
        is_spelled = tokens[0].kind == "NAME" and not is_letter(tokens[0].text.split("_")[0])
        return tokens[0].kind in ("SIGN", "TIMES", "MARK", "FUNCTION", "CONSTANT", "OPERATOR") or (
            is_spelled and tokens[0].text not in reader.vocabulary.symbols
        )
    return len(tokens) > 2 and all(
        t.kind == "NAME" and t.text not in reader.vocabulary.symbols for t in tokens
    )


def _indices(reader: Reader, base: str, runs: list[tuple[Token, ...]], script: Token) -> list[Term]:
    """`a_{ij}` has two indices, and beside it so have `a_{2j}` and `a_{12}`."""
    if len(runs) == 1 and script.kind != "INDEX":
        first, *others = tokens = runs[0]
        if first.text.isdigit() and not others and reader.vocabulary.has_arity(base, len(first.text)):
            return [number(int(digit)) for digit in first.text]
        kinds = {token.kind for token in tokens}
        is_several = kinds == {"NAME"} or reader.vocabulary.has_arity(base, len(tokens))
        if reader.source.is_latex and kinds <= {"NAME", "DIGIT"} and is_several:
            return [reader.value(token) for token in tokens]
        if reader.source.is_latex and others and reader.vocabulary.has_arity(base, 2):
            raise reader.source.error(script.start, f"{base} has two indices. Part them by a comma here.")
    return [reader.expression(run, script.end - 1) for run in runs]
