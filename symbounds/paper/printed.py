"""The left side of a printed formula, which names the derived value."""

from __future__ import annotations

import re
from collections.abc import Collection
from contextlib import suppress

from sympy import Symbol

from symbounds.convert.build import build
from symbounds.errors import InputError, SymboundsError
from symbounds.notation.names import key
from symbounds.notation.read.scope import Latex, Scope
from symbounds.notation.read.tokens.source import Source
from symbounds.results import Derivation
from symbounds.statements.terms import Term, Variable

_SIGN = re.compile(r"[<>=≤≥≠]|!=|\\(?:[lg]eq?|[lg]eqslant|neq?)(?![a-zA-Z])")


_GROUP = r"\{\0*\}"


_SCRIPT = rf"\s*(?:[_^]|\*\*)\s*(?:{_GROUP}|\(\0*\)|\\[a-zA-Z]+|[^\W_]+|[-+*])"
# A superscript that is part of a name: a round in brackets, a word, or a mark such as the star of a dual.
_MARK = re.compile(
    r"\([a-zA-Z][^()]*\)|\\(?:text|math)[a-z]*\{[A-Za-z ]+\}|[-+]|(?:\*|\\(?:ast|star|prime|dagger))+(?:-1)?"
)
# Matched against text whose bracketed parts are blanked: a name with scripts, then at most one argument list.
_QUANTITY = re.compile(
    rf"\s*(?P<head>\\[a-zA-Z]+\s*{_GROUP}|\\?[^\W\d_]+)(?:{_SCRIPT}|'){{0,4}}"
    rf"\s*(?:\\!)?(?:\\left|\\[bB]igg?l?)?(?:[(\[]\0*[)\]])?(?:{_SCRIPT})?\s*&?\s*"
)


def without_name(printed: str) -> tuple[str, str | None, Term | None]:
    """`I(S;W)^2 = f` as `0 = f`, `I(S;W)` and the exponent. Only a bare name is set aside."""
    is_latex = Source.of(printed).is_latex
    printed = printed.strip().strip("$")
    depth, outline = 0, []
    for character in printed:
        depth -= character in ")]}"
        outline.append("\0" if depth > 0 else character)
        depth += character in "([{"
    sign = _SIGN.search("".join(outline))
    kind = Latex if is_latex else str
    if not sign:
        return kind(printed), None, None
    left = printed[: sign.start()]
    name = _QUANTITY.fullmatch("".join(outline[: sign.start()]))
    if not name or not _is_name(left[name.start("head") : name.end("head")]):
        raise _not_a_name(left)
    exponent = None
    for script in reversed(list(re.finditer(_SCRIPT, "".join(outline[: sign.start()])))):
        mark, raised = re.split(
            r"(?<=\^)|(?<=\*\*)|(?<=_)", left[script.start() : script.end()].strip(), maxsplit=1
        )
        if mark != "_" and not _MARK.fullmatch(re.sub(r"^\{|\}$|\s", "", raised.strip())):
            if exponent is not None:
                raise _not_a_name(left)
            exponent, left = _exponent(kind(raised), left), left[: script.start()] + left[script.end() :]
    return kind("0" + printed[sign.start() :]), kind(left), exponent


def _exponent(raised: str, left: str) -> Term:
    """A letter may be a round, and -1 may be an inverse function, so only another number is a power."""
    with suppress(SymboundsError):
        term = Scope().term(raised)
        if not term.free and build(term) != -1:
            return term
    raise _not_a_name(left)


def _is_name(head: str) -> bool:
    if head.startswith((r"\mathbb", r"\Pr")):
        return True
    try:
        return isinstance(Scope().expression(head.replace("operatorname", "mathrm")), Symbol)
    except SymboundsError:
        return False


def check_name(name: str, derived: Derivation, taken: Collection[object]) -> None:
    """`n(K-1)`, `nI(S;W)` and `floor(gen)` only look like a quantity with its argument.

    `taken` has the keys of the names that mean something else.
    """
    word = re.match(r"\s*([A-Za-z]*)", name)[1]  # type: ignore[index]
    for letters, rest in ((word[:cut], word[cut:]) for cut in range(1, len(word))):
        is_quantity = rest in ("I", "H", "D", "gen") or (letters.islower() and rest[0].isupper())
        if is_quantity and all(key(letter) in taken for letter in letters):
            raise _not_a_name(name)
    places = re.findall(r"(?<!\^\{)(?:_\{|\()([^(){},;|]*)[)}]", name.replace(r"\right", ""))
    if any(_is_shifted(type(name)(place), taken) for place in places):
        raise _not_a_name(name)
    scope = Scope(derived)
    try:
        term = scope.term(name)
    except SymboundsError:
        return
    if term.op == "identity":  # On the left, I is an information.
        return
    factors = term.args[:1] if term.op == "mul" and "(" in name else [term]
    is_taken = any(isinstance(x, Variable) and key(x.name) in taken for x in factors)
    if is_taken or not scope.new or term.op not in ("", "element", "mul"):
        raise _not_a_name(name)


def _is_shifted(place: str, taken: Collection[object]) -> bool:
    """Whether it is arithmetic on the model's names, as in `gen(2n)`, which is not the value at n."""
    try:
        term = Scope().term(place)
    except SymboundsError:
        return False
    return (
        term.op in ("add", "mul")
        and bool(re.search(r"[-+\d]", place))
        and any(key(x.name) in taken for x in term.free)
    )


def _not_a_name(left: str) -> InputError:
    return InputError(
        f'The left side of the printed formula, "{left.strip()}", is not just a name for the derived value. '
        "Give the right side alone, or make the whole of it a statement."
    )
