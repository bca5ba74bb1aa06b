"""Terms that we cannot interpret: an error, or an atom that stands for some real number.

An atom takes in all that might belong to it. Too large an atom can only lose a proof; too small a one could
make a false proof.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from symbounds.convert.inert import inert
from symbounds.notation.names import MARK_OF, key, parts
from symbounds.notation.read import statements
from symbounds.notation.read.reader import Reader
from symbounds.notation.read.syntax import Factor, Row, beside
from symbounds.notation.read.tokens.source import Foreign, Token, walk
from symbounds.statements.matrices.sizes import is_matrix
from symbounds.statements.terms import Sort, Term, Uninterpreted

ORDERS = (
    "O",
    "o",
    "Theta",
    "Omega",
    "omega",
    "O_cal",
    "O_tilde",
    "O_cal_tilde",
    "Theta_tilde",
    "Omega_tilde",
)


def is_foreign(reader: Reader, factor: Factor) -> bool:
    """Whether the factor's own head or scripts put it beyond arithmetic."""
    head = factor.head
    if head.kind in ("OPERATOR", "FOREIGN", "SET") or _is_derivative(head):
        return True
    if head.is_bracket("‖‖"):
        scripts = {sign.kind: _texts(script) for sign, script in factor.suffixes}
        is_euclidean = scripts in ({"SUP": ["2"]}, {"SUP": ["2"], "SUB": ["2"]})
        return reader.allows_opaque or not is_euclidean
    if head.kind == "FUNCTION":
        return head.text in ("min", "max") and factor.script("SUB") is not None
    if reader.allows_opaque and head.kind != "BIG":
        marked = head.inner[0] if head.is_bracket("||") and head.inner else head
        if marked.kind == "NAME" and re.search("_(bold|vec|cal|bb)", marked.text):
            survey = reader.vocabulary.survey_of_calculus
            is_declared = survey is not None and key(marked.text) in survey.arrays | survey.random
            return not is_declared and marked.text not in reader.vocabulary.definitions
        if head.kind != "NAME" and any(
            s.kind in ("SUB", "PRIME") and _texts(x) != ["+"] for s, x in factor.suffixes
        ):
            return True
    raised = factor.script("SUP")
    return head.kind != "NAME" and raised is not None and is_odd_script(raised) and _texts(raised) != ["+"]


def is_odd_script(script: Token) -> bool:
    """Whether an exponent is no number, as in `A^\\top` or `\\psi^{*-1}`."""
    kinds = [token.kind for token in script.contents]
    return (
        kinds[:1] in (["TIMES"], ["PRIME"], ["MARK"])
        or kinds == ["SIGN"]
        or bool({"OTHER", "COMMA"} & set(kinds))
    )


def _texts(script: Token | None) -> list[str]:
    return [token.text for token in script.contents] if script else []


def _is_derivative(head: Token) -> bool:
    """Nobody writes `\\frac{d}{dx}` for a fraction in which d cancels."""
    if head.kind != "FRAC":
        return False
    above, below = (part.contents for part in head.inner)
    if not above or len(below) < 2 or below[1].kind != "NAME":
        return False
    return (
        above[0].text == below[0].text
        and above[0].text in ("d", "partial")
        and not any(token.kind == "SIGN" for token in below)
    )


def read(reader: Reader, factor: Factor, row: Row) -> Term:
    """An operator takes its square bracket, a norm stands alone, and the rest take the rest of the term."""
    head, following = factor.head, beside(row)
    is_indicator = (
        head.kind == "OPERATOR" and head.text == "1" and factor.is_bare and not reader.allows_opaque
    )
    if is_indicator and following and following.head.is_bracket("{}", "[]", "()"):
        return reader.finish(statements.indicator(reader, following.head), row.popleft(), row)
    vocabulary = reader.vocabulary
    is_word = head.kind == "OPERATOR" and "operatorname" in reader.source.text[head.start : head.end]
    if is_word and any(
        head.text in t for t in (vocabulary.definitions, vocabulary.functions, vocabulary.symbols)
    ):
        row.appendleft(Factor(Token("NAME", head.text, head.start, head.end), factor.end, factor.suffixes))
        return reader.item(row)
    taken = [factor]
    if head.text in ("E", "P", "Pr", "1") and following and following.head.is_bracket("[]", "{}", "()"):
        taken.append(row.popleft())
        if following.head.text != "()" or head.text != "E":
            return of_factors(reader, taken, row)
    elif head.is_bracket("‖‖", "||"):
        return of_factors(reader, taken, row)
    taken += row
    row.clear()
    return of_factors(reader, taken, row)


def of_factors(reader: Reader, factors: list[Factor], row: Row, hint: str = "") -> Term:
    if factors[-1].power and row:  # In `f(x)^g(y)` the exponent's own bracket is still on the row.
        factors = [*factors, *row]
        row.clear()
    if not reader.allows_opaque:
        reason = f"Cannot interpret {reader.shown(factors[0], factors[-1])}. " + (
            hint or "Only arithmetic, sums and the usual functions of real numbers are read."
        )
        raise reader.source.error(factors[0].start, reason, Foreign)
    tokens = [token for factor in factors for token in factor.tokens()]
    found = atom(reader, tokens, factors[-1].end)
    return replace(found, nonnegative=True, sort=Sort.NUMBER) if _is_nonnegative(factors) else found


def _is_nonnegative(factors: list[Factor]) -> bool:
    """Bars may be a determinant, and `P(f)` with no event in it an expectation, so those do not count."""
    head, last = factors[0].head, factors[-1]
    if any(factor.power for factor in factors) or any(s.kind not in ("SUB", "SUP") for s, _ in last.suffixes):
        return False
    if len(factors) == 1:
        return head.is_bracket("‖‖")
    if len(factors) > 2 or head.kind != "OPERATOR" or not last.head.is_bracket("[]", "{}", "()"):
        return False
    return head.text == "Pr" or (head.text == "P" and any(token.kind == "REL" for token in last.head.inner))


def atom(reader: Reader, tokens: Sequence[Token], end: int | None = None) -> Uninterpreted:
    source, everything = reader.source, list(walk(tokens))
    for token, following in zip(everything, [*everything[1:], None], strict=True):
        is_order = token.text in ORDERS and following and following.is_bracket("()")
        is_order = is_order and not re.search(r"[_^]\s*\{?\s*$", source.text[: token.start][-8:])
        if token.text in (r"\pm", r"\mp", "±") or (is_order and not reader.vocabulary.is_scalar(token.text)):
            raise source.error(token.start, f"{reader.shown(token)} does not stand for one value.")
    places = sorted(
        (t for t in everything if t.kind == "NAME" and reader.is_index(t.text)), key=lambda t: t.start
    )
    places = [t for t in places if re.fullmatch(r"\\?\w+", source.text[t.start : t.end])]
    cuts = [tokens[0].start, *(at for t in places for at in (t.start, t.end)), end or tokens[-1].end]
    text = "\0".join(source.text[a:b] for a, b in zip(cuts[::2], cuts[1::2], strict=True))
    names = [token.text for token in places] + _unseen(reader, [t for t in everything if t not in places])
    args = [
        reader.local.get(name) or inert(reader.vocabulary.symbol(name, source.is_latex)) for name in names
    ]
    if any(map(is_matrix, args)):  # Its text would be the same for every matrix that is put in.
        shown = source.excerpt(cuts[0], cuts[-1])
        raise source.error(cuts[0], f"Cannot interpret {shown}, so it cannot take a matrix as an argument.")
    indices = tuple(
        at for at, name in enumerate(names) if name in reader.indices or reader.vocabulary.is_index(name)
    )
    pieces = tuple(_normal_text(text, source.is_latex).split("\0"))
    return Uninterpreted(pieces, tuple(args), indices, _sort(tokens, everything, args))


def _unseen(reader: Reader, tokens: list[Token]) -> list[str]:
    """The indices that may hide in a definition, in a decorated letter, or in words such as "user $i$"."""
    candidates = sorted({*reader.local, *reader.vocabulary.indices})
    if any(
        t.text in reader.vocabulary.definitions or t.text in reader.vocabulary.families
        for t in tokens
        if t.kind == "NAME"
    ):
        return candidates
    texts = [reader.source.text[t.start : t.end] for t in tokens if not t.inner]
    words = {word for text in texts for word in re.findall(r"[^\W\d_]+", text)}
    words.update(*(text for text in texts if "$" in text or "_" in text or r"\(" in text))
    return [name for name in candidates if name in words or any(t.text == name for t in tokens)]


def _sort(tokens: Sequence[Token], everything: list[Token], args: list[Term]) -> Sort:
    """What has a bold letter in it may be a matrix or a vector, unless it is plainly a number."""
    head = tokens[0]
    is_number = len(tokens) == 1 and head.is_bracket("‖‖", "⟨⟩")
    if is_number or (
        head.text in ("det", "tr", "Tr", "I", "H") and [t.kind for t in tokens[1:]] == ["GROUP"]
    ):
        return Sort.NUMBER
    sorts = {sort_of(t.text) for t in everything if t.kind == "NAME"} | {x.sort for x in args}
    sorts |= {
        Sort.MATRIX for t in everything if t.kind == "FOREIGN" and MARK_OF.get(t.text) in ("bold", "vec")
    }
    return next((sort for sort in (Sort.MATRIX, Sort.VECTOR) if sort in sorts), Sort.NUMBER)


def sort_of(name: str) -> Sort:
    found = parts(name)
    if found is None or not {"bold", "vec"} & set(found.marks):
        return Sort.NUMBER
    return Sort.MATRIX if found.core[0].isupper() else Sort.VECTOR


def _normal_text(text: str, is_latex: bool) -> str:
    """The text without spaces, the sizes of brackets, or braces round one character."""
    text = re.sub(r"\\(?:m?left|m?right|middle|[bB]igg?[lrm]?)(?![A-Za-z])\.?|\\[,;:! ]|~", " ", text)
    text = re.sub(r"(\\[A-Za-z]+)\s+(?=[A-Za-z\0])|\s+", lambda m: m[1] + " " if m[1] else "", text)
    text = re.sub(r"([_^])\{([A-Za-z0-9\0])\}", r"\1\2", text)
    return re.sub(r"([_^][A-Za-z0-9\0])(?=[A-Za-z0-9\0])", r"\1 ", text) if is_latex else text
