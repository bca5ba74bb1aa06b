"""What a name stands for: a symbol, an element, a constant, a definition or a function."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from sympy import Expr, S

from symbounds.errors import InputError
from symbounds.notation.names import Name, is_letter, key, parts
from symbounds.notation.read import calls, opaque
from symbounds.notation.read.functions import FUNCTIONS
from symbounds.notation.read.reader import Reader
from symbounds.notation.read.syntax import Factor, Row, beside, lone
from symbounds.notation.read.tokens.source import Token, Uninterpreted, split
from symbounds.notation.read.vocabulary import Definition, subscript_text

CONSTANTS = {"e": S.Exp1, "pi": S.Pi}
_ALSO_VARIABLES = ("gamma", "sign", "root", "floor", "harmonic", "binomial", "sum", "prod", "Sum", "Product")
_RAISED_MARKS = {"*": "star", "star": "star", "dagger": "dagger", "'": "prime"}

Suffixes = list[tuple[Token, Token | None]]


def read(reader: Reader, factor: Factor, row: Row) -> Expr:
    following = beside(row)
    bracket = following if following and following.head.is_bracket("()", "[]") else None
    if _is_builtin(reader, factor, bracket):
        return calls.read(reader, factor, row)
    try:
        stem, script, rest = _decorations(reader, factor)
    except Uninterpreted:
        return opaque.read(reader, factor, row)
    name = _subscripted(stem, script)
    vocabulary, is_latex = reader.vocabulary, reader.source.is_latex
    definition = None if name in reader.local else vocabulary.definitions.find(name, is_latex)
    function: Any = vocabulary.functions.find(name, is_latex) if bracket else None
    if function is not None or (definition and definition.parameters):
        if not bracket or rest or factor.power:
            raise reader.source.error(factor.end, f"{name} is a function: its arguments must come next.")
        values = calls.arguments(reader, bracket.head)
        value = _expand(reader, definition, values) if definition else function(*values)
        return reader.finish(value, row.popleft(), row)
    if bracket and not definition:
        branch = {"W": 0, "W_0": 0, "W_(-1)": -1}.get(name)
        is_free = not vocabulary.is_scalar(name) and not vocabulary.is_indexed("W") and not rest
        if (
            branch is not None
            and is_free
            and _is_one_value(bracket.head)
            and (script or not reader.allows_opaque)
        ):
            value = reader.apply(FUNCTIONS["LambertW"], reader.value(bracket.head), S(branch))
            return reader.finish(value, row.popleft(), row)
        is_exponential = name == "e" and bool(rest)
        if not factor.power and not is_exponential and _may_be_call(reader, stem, name, bracket.head):
            hint = f"{name} is not a known function. If this is a product, write {name}*(...)."
            return opaque.of_factors(reader, [factor, row.popleft()], row, hint)
    if reader.allows_opaque and following and not definition and _may_be_operator(reader, name):
        return opaque.read(reader, factor, row)
    value = _expand(reader, definition, []) if definition else _variable(reader, stem, script)
    return reader.finish(value, factor, row, rest)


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
            if len(inner) == 1 and inner[0].is_bracket("()") and factor.head.text != "e":
                sup = f"({subscript_text(replace(inner[0], kind='BRACES'))})"
                if len(inner[0].inner) != 1 or inner[0].inner[0].inner or inner[0].names & set(reader.local):
                    raise Uninterpreted
            elif len(inner) == len(argument.contents) and not opaque.is_odd_script(argument):
                rest.append((sign, argument))
            elif inner and all(token.kind == "DIGIT" for token in inner):
                rest.append((sign, replace(argument, inner=tuple(inner))))
            elif inner:
                raise Uninterpreted
    if script and (
        not script.contents or {"OTHER", "BAR", "REL", "DOTS"} & {t.kind for t in script.contents}
    ):
        raise Uninterpreted
    return Name(factor.head.text, tuple(marks), "", sup), script, rest


def _is_one_value(bracket: Token) -> bool:
    return not {"COMMA", "OTHER", "BAR", "REL", "DOTS"} & {token.kind for token in bracket.inner}


def _may_be_call(reader: Reader, stem: Name, name: str, bracket: Token) -> bool:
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
    if is_scalar or is_element:
        return False
    found = parts(name)
    is_word = found is None or not is_letter(found.core)
    return is_lone or is_word or "prime" in stem.marks or name in ("O", "o", "O_cal", "O_tilde")


def _given(reader: Reader, stem: Name) -> bool:
    return reader.vocabulary.bases.find(str(stem), reader.source.is_latex) not in reader.vocabulary.new


def _may_be_operator(reader: Reader, name: str) -> bool:
    """`\\mathrm{Var} X` and `\\Delta x` need not be products."""
    found = parts(name)
    is_word = found is None or not is_letter(found.core)
    return (is_word and reader.source.is_latex or name == "Delta") and name not in reader.vocabulary.symbols


def _expand(reader: Reader, definition: Definition, values: list[Expr]) -> Expr:
    if not definition.body:
        raise InputError(f"{definition.name} is defined by itself.")
    if len(values) != len(definition.parameters):
        raise InputError(
            f"{definition.name} takes {len(definition.parameters)} arguments, not {len(values)}."
        )
    local = reader.indices | dict(zip(definition.parameters, values, strict=True))
    inner = replace(reader, source=definition.source, local=local)
    return inner.expression(definition.body, len(definition.source.text))


def _variable(reader: Reader, stem: Name, script: Token | None) -> Expr:
    vocabulary, is_latex = reader.vocabulary, reader.source.is_latex
    name = _subscripted(stem, script)
    if name in reader.local:
        return reader.spend(reader.local[name])
    if script is not None:
        return _element(reader, stem, script)
    alike = [other for other in reader.local if key(other) == key(name)]
    if alike and name not in vocabulary.symbols and {name, alike[0]} != {"epsilon", "varepsilon"}:
        return reader.spend(reader.local[alike[0]])
    if name in CONSTANTS and name not in vocabulary.symbols and name not in vocabulary.declared:
        vocabulary.constants_used.add(name)
        return CONSTANTS[name]
    return vocabulary.symbol(name, is_latex)


def _element(reader: Reader, stem: Name, script: Token) -> Expr:
    """`n_k` is `n[k]` if a sum binds k, or if n is indexed and no symbol has that whole name."""
    vocabulary, is_latex = reader.vocabulary, reader.source.is_latex
    base, name = str(stem), _subscripted(stem, script)
    runs = split(script.contents, "COMMA")
    is_bound = bool(script.names & set(reader.local))
    if is_bound and (family := vocabulary.families.find(base, is_latex)):
        return _expand(reader, family, _indices(reader, runs, script))
    if len(runs) > 1 and len(runs[0]) == 1 and f"{base}_{runs[0][0].text}" in vocabulary.bases:
        return vocabulary.base(f"{base}_{runs[0][0].text}", is_latex)[
            tuple(_indices(reader, runs[1:], script))
        ]
    if script.kind != "INDEX" and not is_bound:
        symbol = vocabulary.symbols.find(name, is_latex)
        if symbol is not None and symbol not in vocabulary.new:
            return symbol
        if _is_label(reader, script):
            return vocabulary.symbol(name, is_latex)
        if not vocabulary.is_indexed(base):
            vocabulary.unindexed[key(base)] = name
            return vocabulary.symbol(name, is_latex)
    return vocabulary.base(base, is_latex)[tuple(_indices(reader, runs, script))]


def _is_label(reader: Reader, script: Token) -> bool:
    """Whether the subscript is a word or a sign, as in `n_{\\max}` and `b_+`."""
    tokens = script.contents
    if len(tokens) == 1:
        is_word = tokens[0].kind == "NAME" and not is_letter(tokens[0].text.split("_")[0])
        return tokens[0].kind in ("SIGN", "TIMES", "MARK", "FUNCTION", "CONSTANT", "OPERATOR") or (
            is_word and tokens[0].text not in reader.vocabulary.symbols
        )
    return len(tokens) > 2 and all(
        t.kind == "NAME" and t.text not in reader.vocabulary.symbols for t in tokens
    )


def _indices(reader: Reader, runs: list[tuple[Token, ...]], script: Token) -> list[Expr]:
    if len(runs) == 1 and reader.source.is_latex and all(token.kind == "NAME" for token in runs[0]):
        runs = [(token,) for token in runs[0]]  # `a_{ij}` has two indices.
    return [reader.expression(run, script.end - 1) for run in runs]
