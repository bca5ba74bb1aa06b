"""From characters to a flat list of tokens, for plain text and for LaTeX."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace

from symbounds.notation.escape import GREEK
from symbounds.notation.names import parts
from symbounds.notation.read.tokens.source import Source, Token
from symbounds.notation.read.tokens.words import LATEX_WORDS, PLAIN_WORDS, QUALITY, SIGNS, SPACES
from symbounds.notation.tex import COMMAND

_SHARED = (
    rf"(?P<blank>[\s\u200b\ufeff\u2061\u2062]+)|(?P<words>{QUALITY})"
    r"|(?P<forall>∀|(?:\\forall|for\s+(?:all|every|each))(?![A-Za-z]))|(?P<range>\.\.(?!\.))"
    r"|(?P<raised>[⁰¹²³⁴-⁹⁺⁻ⁿⁱ]+)|(?P<lowered>[₀-₉₊₋ₐₑₖₘₙₜᵢⱼ]+)"
)
# These two are left for `re` to compile on first use, as each takes milliseconds.
_PLAIN = (
    _SHARED + r"|(?P<number>(?:[0-9]+(?:_[0-9]{3})*(?:\.(?!\.)[0-9]*)?|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)"
    r"|(?P<name>[A-Za-z][A-Za-z0-9]*(?:_[A-Za-z0-9]+)*)|(?P<sign>\*\*|[<>=!]=|\.\.\.|&&|.)"
)
_DELIMITER = r"\\[A-Za-z]+|\\[{}|]|[^\s{}\\]"
_LATEX = (
    _SHARED + r"|(?P<unseen>\\(?:label|tag\*?|vphantom|mathopen(?=\{\})|mathclose(?=\{\}))\s*\{[^{}]*\})"
    r"|(?P<thousands>(?<=[0-9])(?<!(?<![0-9])0)\{,\}(?=[0-9]{3}))"
    r"|(?P<row>\\\\\*?(?:\[[^\]]*\]|\s+\[[-+\d.\s]+[a-z]{2}\s*\]))"
    r"|(?P<wide>\\(?:hspace\*?|h?phantom)\s*\{[^{}]*\})"
    r"|(?P<between>\\m?left\s*(?P<bar>\\?\||\\[vV]ert)\s*\\m?right\s*\.|\\m?left\s*\.\s*\\m?right\s*(?P<mid>\\?\|))"
    r"|(?P<fenced>\{\s*(?P<fence>\\[lr][vV]ert)\s*\})"
    r"|(?P<sized>\\m?(?P<size>left|right|middle|[bB]igg?[lrm]?)(?![A-Za-z])\s*"
    rf"(?:\{{\s*(?P<braced>{_DELIMITER})\s*\}}|(?P<delimiter>{_DELIMITER})))"
    r"|(?P<cases>\\(?:begin|end)\s*\{d?cases\})|(?P<letters>[A-Za-z]+)|(?P<digit>[0-9]|\.(?=[0-9]))"
    rf"|(?P<sign>\\operatorname\*|\\not\s*=|{COMMAND}|[<>=]=|(?<=\s)!=|\.\.\.|.)"
)
_MATH_MODE = re.compile(r"\s*(?:(\$\$?)(.*)\1|\\\[(.*)\\\]|\\\((.*)\\\))[\s.,;]*", re.DOTALL)
# After these, the a of "a integer" is a name and no article.
_BEFORE_A_NAME = ("COMMA", "AND", "OR", "REL", "FORALL", "SIGN", "TIMES", "SUB", "POWER", "SUP")
_ESCAPES = dict(zip("\a\b\f\v\t\n\r", "abfvtnr", strict=True))
_MORE_COMMANDS = [
    r"\to",
    r"\top",
    r"\triangleq",
    r"\tag",
    r"\not",
    r"\notin",
    r"\neg",
    r"\right",
    r"\rightarrow",
]
_ACCENTS = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0305": "bar"}


def scan(source: Source) -> list[Token]:
    """The tokens of the text, less its spaces and the punctuation that ends it."""
    _refuse_lost_backslash(source)
    start, end = 0, len(source.text)
    if (wrapped := _MATH_MODE.fullmatch(source.text)) and wrapped.lastindex:
        start, end = wrapped.span(wrapped.lastindex)
    tokens: list[Token] = []
    gap = 0
    pattern = re.compile(_LATEX if source.is_latex else _PLAIN, re.DOTALL)
    for match in pattern.finditer(source.text, start, end):
        if match.lastgroup in ("blank", "unseen", "thousands"):
            continue
        if match.lastgroup == "wide" or (source.is_latex and _space(match[0]) in SPACES):
            gap = max(gap, SPACES.get(_space(match[0]), 2))
        elif match[0] in _ACCENTS and tokens and tokens[-1].kind == "NAME":
            tokens[-1] = replace(tokens[-1], text=f"{tokens[-1].text}_{_ACCENTS[match[0]]}", end=match.end())
        else:
            is_name = (
                match.lastgroup == "words"
                and re.match(r"a\s", match[0])
                and (not tokens or tokens[-1].kind in _BEFORE_A_NAME)
            )
            tokens += [Token("NAME", "a", match.start(), match.start() + 1)] if is_name else []
            for token in _tokens(match, source):
                if token.text == "-" and tokens and tokens[-1].text == "-" and not source.is_typed:
                    raise source.ambiguous(token.start, "a plus", "one minus, repeated after a line break")
                tokens.append(replace(token, gap=gap) if gap else token)
                gap = 0
    while tokens and tokens[-1].text in (",", ".", ";", "\\\\"):
        tokens.pop()
    return tokens


def _refuse_lost_backslash(source: Source) -> None:
    """Without the r prefix, Python reads `\\frac` as a form feed and `rac`, and `\\tau` as a tab and `au`."""
    for match in re.finditer(r"([\0-\x1f])([A-Za-z]*)" if source.is_typed else r"(\0)()", source.text):
        command = f"\\{_ESCAPES.get(match[1], '')}{match[2]}"
        if match[1] not in "\t\n\r" or command in SIGNS or command in SPACES or command in _MORE_COMMANDS:
            meant = f", where {command} may be meant" * (match[1] in _ESCAPES and bool(match[2]))
            reason = (
                f'There is a control character here{meant}. In Python, give LaTeX the r prefix: r"\\frac12".'
            )
            raise source.error(match.start(), reason)


def _space(text: str) -> str:
    return "\\ " if text[1:].isspace() else text


def _tokens(match: re.Match[str], source: Source) -> Iterator[Token]:
    group, text, (start, end) = match.lastgroup, match[0], match.span()
    if group == "words":
        word = "definite" if re.search("definite|succ|≻", text) else match["quality"].replace("-", "")
        yield Token("QUALITY", word, start, end)
    elif group in ("forall", "range"):
        yield Token(*(("FORALL", "for all") if group == "forall" else ("REL", "..")), start, end)
    elif group in ("raised", "lowered"):
        inner = (_sign(unicodedata.normalize("NFKC", c), at, at + 1) for at, c in enumerate(text, start))
        yield Token("SUP" if group == "raised" else "SUB", "^" if group == "raised" else "_", start, start)
        yield Token("BRACES", "{}", start, end, tuple(inner))
    elif group in ("number", "digit"):
        yield Token(group.upper(), text.replace("_", "").replace("−", "-"), start, end)
    elif group == "name":
        yield from _plain_name(text, start, source.text[end : end + 1] == "[")
    elif group == "letters":
        yield from _letters(text, start, source.text)
    elif group == "sized":
        yield from _sized(match["size"], match["braced"] or match["delimiter"], start, end)
    elif group in ("between", "fenced"):  # One bar, however it is dressed.
        yield _sign(match["bar"] or match["mid"] or match["fence"], start, end)
    elif group == "row":  # with the space to leave under it
        yield _sign("\\\\", start, end)
    elif group == "cases":
        yield Token("OPEN" if "begin" in text else "CLOSE", "cases", start, end)
    elif text in ("^", "**"):
        is_script = source.is_latex or source.text.startswith("^*", start)
        yield Token("SUP" if is_script else "POWER", "^", start, end)
    elif text in ("&", "&&"):
        yield Token("CELL" if source.is_latex else "AND", "&", start, end)
    elif text in "½⅓¼¾⅔⅛":
        yield Token("NUMBER", unicodedata.normalize("NFKC", text).replace("⁄", "/"), start, end)
    else:
        yield _sign("!=" if re.fullmatch(r"\\not\s*=", text) else text.removesuffix("*") or text, start, end)


def _sign(text: str, start: int, end: int) -> Token:
    if text in SIGNS:
        return Token(*SIGNS[text], start, end)
    # A PDF's italic letters are letters of their own in Unicode. Its bold and script ones mean other things.
    is_italic = len(text) == 1 and re.match(
        "MATHEMATICAL ITALIC|PLANCK CONSTANT$", unicodedata.name(text, "")
    )
    letter = unicodedata.normalize("NFKC", text) if is_italic else text
    if letter in GREEK or (letter.isascii() and letter.isalpha()):
        return Token("NAME", GREEK.get(letter, letter), start, end)
    return Token("DIGIT" if letter.isascii() and letter.isdigit() else "OTHER", text, start, end)


def _plain_name(text: str, start: int, is_base: bool) -> Iterator[Token]:
    end, found = start + len(text), parts(text)
    if text in PLAIN_WORDS:
        yield Token(*PLAIN_WORDS[text], start, end)
    elif is_base or found is None or not found.sub or not text.endswith(f"_{found.sub}"):
        yield Token("NAME", text, start, end)
    else:
        cut = end - len(found.sub)
        yield Token("NAME", text[: cut - start - 1], start, cut - 1)
        yield Token("SUB", "_", cut - 1, cut)
        yield Token("NUMBER" if found.sub.isdigit() else "NAME", found.sub, cut, end)


def _letters(text: str, start: int, whole: str) -> Iterator[Token]:
    end = start + len(text)
    if text in LATEX_WORDS:
        yield Token(*LATEX_WORDS[text], start, end)
    elif text == "ln" and whole[end : end + 1] == "(":
        yield Token("FUNCTION", text, start, end)
    elif text in ("in", "or", "if") and whole[start - 1 : start] == " " == whole[end : end + 1]:
        yield Token("OTHER", text, start, end)
    else:
        yield from (Token("NAME", letter, at, at + 1) for at, letter in enumerate(text, start))


def _sized(size: str, delimiter: str, start: int, end: int) -> Iterator[Token]:
    if delimiter == ".":  # It only balances a bracket that a line break cut in two.
        return
    side = (
        "OPEN" if size == "left" or size[-1] == "l" else "CLOSE" if size == "right" or size[-1] == "r" else ""
    )
    token = _sign({"<": "⟨", ">": "⟩"}.get(delimiter, delimiter), start, end)
    yield replace(token, kind=side) if side and token.kind == "BAR" else token
