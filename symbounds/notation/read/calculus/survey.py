"""What the texts of one call declare, which is known before any of them is read."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from symbounds.notation.names import key
from symbounds.notation.read.calculus.words import Declaration, Run, heads, is_bar, items, parted, worded
from symbounds.notation.read.tokens.source import Source, Token, walk

TRANSPOSE = "transpose"
CALLS = (
    "Var",
    "Cov",
    "KL",
    "norm",
    "dot",
    "grad",
    "trace",
    "tr",
    "Tr",
    TRANSPOSE,
    "sup",
    "maximum",
    "minimum",
    "limit",
    "Integral",
)
_OPERATORS = ("E", "P", "Pr", "int", "sup", "inf", "lim", "nabla", *CALLS)
_INDICES = "ijklmnst"


@dataclass
class Survey:
    """The sets hold the keys of names without their subscripts."""

    random: set[object] = field(default_factory=set)
    declared: set[object] = field(default_factory=set)  # those of the random ones that a declaration names
    arrays: set[object] = field(default_factory=set)
    functions: set[object] = field(default_factory=set)
    sequences: set[str] = field(default_factory=set)
    indices: set[str] = field(default_factory=set)
    operators: set[str] = field(default_factory=set)  # with "declaration" and "information"
    raised: set[object] = field(default_factory=set)  # with a superscript such as t + 1, within a norm
    plain: set[object] = field(default_factory=set)  # somewhere with no superscript, or with a number for one
    laws: set[str] = field(default_factory=set)  # what stands under each expectation or probability

    def copy(self) -> Survey:
        return self

    def holds_random(self, tokens: Iterable[Token]) -> bool:
        return any(key(name) in self.random for token in tokens for name in token.names)

    def is_iterate(self, name: str, script: Token, is_bracketed: bool) -> bool:
        """Whether `w^t` is no power: it is `w^{(t)}`, w is a vector, or w is in a norm and always raised."""
        is_vector = key(name) in self.arrays and name[0].islower()
        return _is_round(script) and (is_bracketed or is_vector or key(name) in self.raised - self.plain)

    def notice(self, tokens: Run, source: Source) -> None:
        tokens = worded(tokens, source)
        if any(token.kind == "DECLARATION" for token in tokens):
            self.operators.add("declaration")
            for item in items(tokens[: [*(t.kind for t in tokens), "FORALL"].index("FORALL")], source):
                if isinstance(item, Declaration):
                    self._declare(item)
        for level in (tokens, *(token.inner for token in walk(tokens) if token.inner)):
            self._notice_level(_joined(level, source), source)

    def _declare(self, said: Declaration) -> None:
        tails = [t for word, tail in said.words if word.text != "is" for t in tail]
        named = {key(token.text) for token in heads(said.subjects)}
        if said.says("convex", "strongly convex", "smooth"):
            self.functions |= named
        elif any(
            word.text not in ("vector", "matrix", "is") and word.kind != "QUALITY" for word, _ in said.words
        ):
            self.declared |= named | {key(token.text) for token in heads(tails)}
            self.random |= self.declared
        self.arrays |= named if said.says("vector", "matrix") else set()
        self._notice_slices([*said.subjects, *tails])
        for sign, script in zip(said.subjects, said.subjects[1:], strict=False):
            if sign.kind == "SUB":
                self.indices |= {name for name in script.names if name in _INDICES}

    def _notice_level(self, level: Run, source: Source) -> None:
        for at, token in enumerate(level):
            after = level[at + 1 : at + 3]
            inside = after[0].inner if after and after[0].is_bracket("()", "[]") else ()
            if token.kind == "OPERATOR" and token.text in _OPERATORS or (token.text in CALLS and inside):
                self.operators.add(token.text)
            elif token.is_bracket("⟨⟩") or (token.is_bracket("‖‖") and not after):
                self.operators.add("norm")
            elif token.text == "P" and any(t.kind in ("REL", "OR", "AND") for t in inside):
                self.operators.add("P")
            elif token.text in ("I", "H", "h") and (
                len(parted(inside, ";")) == 2 or any(map(is_bar, inside))
            ):
                self.operators.add("information")
                self.random |= {key(name.text) for name in heads(inside) if name.text[0].isupper()}
            elif (
                token.text == "E" and [t.kind for t in after] == ["SUB", "INDEX"] and not _is_index(after[1])
            ):
                self.operators.add("E")
            if token.kind == "NAME" and _is_plain(_superscript(level, at)):
                self.plain.add(key(token.text))
            for place, name in enumerate(token.inner if token.is_bracket("‖‖", "⟨⟩") else ()):
                if name.kind == "NAME" and (script := _superscript(token.inner, place)) and _is_round(script):
                    self.raised.add(key(name.text))
            if token.text in ("I", "H", "h"):
                self._notice_slices(inside)
            if token.kind == "OPERATOR" and token.text in ("E", "P", "Pr", "Var", "Cov"):
                script = after[1] if after[1:] and after[0].kind == "SUB" else None
                self.laws.add("".join(t.text for t in walk(script.contents)) if script else "")
            if token.text == "nabla" and after and after[0].kind == "NAME":
                self.functions.add(key(after[0].text))
            if token.text == "grad" and inside:
                self.functions.add(key(inside[0].text))

    def _notice_slices(self, tokens: Sequence[Token]) -> None:
        """`S_{1:n}`, `S^n` and `S_1, \\dots, S_n` make a sequence of S."""
        names = list(heads(tokens))
        for at, token in enumerate(tokens):
            before = [name.text for name in names if name.start < token.start][-1:]
            is_raised = (
                at and tokens[at - 1].kind in ("SUP", "POWER") and token.names and before[0][0].isupper()
            )
            if token.kind == "DOTS" or is_raised or len(parted(token.inner, ":")) == 2:
                self.sequences.update(before)

    def promoted(self, tokens: Run, source: Source) -> Run:
        """With the words, the plain `E[X]` and the transposes that the declarations let us see."""
        found = tuple(self._promoted(worded(tokens, source), source))
        return with_transposes(found, self._holds_array) if self.arrays else found

    def _promoted(self, level: Run, source: Source) -> Iterator[Token]:
        rest = list(_joined(level, source))[::-1]
        while rest:
            token = rest.pop()
            is_index = [t.kind for t in rest[-2:]] == ["INDEX", "SUB"]
            if token.text in ("E", "P", "Var", "Cov") and is_index and self._is_averaged(rest[-2]):
                rest[-2:] = [replace(rest[-2], kind="SQUARE")]
                token = replace(token, kind="OPERATOR")
                self.operators.add(token.text)
            yield replace(token, inner=tuple(self._promoted(token.inner, source))) if token.inner else token

    def _is_averaged(self, index: Token) -> bool:
        """`E[i]` stays an entry of a sequence, and so does `E[K]` if nothing else here is an expectation."""
        is_counted = index.names <= set(_INDICES) and _is_index(index)
        return self.holds_random([index]) or (
            not is_counted and (bool(self.declared) or "E" in self.operators)
        )

    def _holds_array(self, token: Token) -> bool:
        return any(key(name) in self.arrays for name in token.names)


def with_transposes(tokens: Run, is_array: Callable[[Token], bool]) -> Run:
    """With a TRANSPOSE token for each such superscript. A plain T is one only on an array."""
    found = [replace(x, inner=with_transposes(x.inner, is_array)) if x.inner else x for x in tokens]
    base, in_script = None, False
    for at, (token, script) in enumerate(pairwise(tokens)):
        texts = [x.text for x in script.contents] if token.kind in ("SUP", "POWER") else []
        if texts in ([r"\top"], [r"\intercal"], ["T_sf"]) or (texts == ["T"] and base and is_array(base)):
            marked = Token("CONSTANT", TRANSPOSE, script.start, script.end)
            found[at : at + 2] = replace(token, kind="SUP"), marked
        base, in_script = base if in_script or token.kind == "SUB" else token, token.kind == "SUB"
    return tuple(found)


def _superscript(level: Run, at: int) -> Token | None:
    """That of the name at this place, before or after its subscript."""
    kinds = [token.kind for token in level[at + 1 : at + 5]]
    if kinds[:1] == ["SUP"] and kinds[1:]:
        return level[at + 2]
    return level[at + 4] if kinds[:1] == ["SUB"] and kinds[2:3] == ["SUP"] and kinds[3:] else None


def _is_plain(script: Token | None) -> bool:
    return script is None or all(t.kind == "DIGIT" and t.text != "0" for t in script.contents)


def _is_round(script: Token) -> bool:
    """Whether it is one letter that may count rounds, with perhaps a whole number added."""
    return re.fullmatch(r"[ijklmnrst](?:[-+]\d+)?", "".join(t.text for t in script.contents)) is not None


def _is_index(script: Token) -> bool:
    """Whether it has no capital, or is one name and whole numbers to add."""
    is_shift = len(script.names) == 1 and all(t.kind in ("NAME", "NUMBER", "SIGN") for t in script.inner)
    return (
        is_shift
        or not any(name[0].isupper() for name in script.names)
        or any(t.kind == "COMMA" for t in script.inner)
    )


def _joined(level: Run, source: Source) -> Run:
    """In LaTeX the letters of `Var(X)` are three tokens."""
    found = list(level)
    for at in reversed(range(len(level))) if source.is_latex else ():
        for word in ("Var", "Cov", "KL", "tr", "Tr"):
            *letters, bracket = found[at : at + len(word) + 1] or [level[0]]
            is_spelled = [t.text for t in letters] == list(word) and source.text.startswith(
                word, level[at].start
            )
            if (
                is_spelled
                and bracket.is_bracket("()", "[]")
                and not source.text[: level[at].start][-1:].isalpha()
            ):
                found[at : at + len(word)] = [Token("NAME", word, letters[0].start, letters[-1].end)]
    return tuple(found)
