"""TeX source as a stream of tokens that know their file and line.

Macros can open and close environments, so a manuscript has no tree until they are expanded.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

# One command, as a pattern for every reader of TeX.
COMMAND = r"\\(?:[A-Za-z]+|(?s:.))"

_VERBATIM = r"verbatim\*?|Verbatim\*?|lstlisting|minted|comment|filecontents\*?"
_TOKEN = re.compile(
    rf"""(?P<hidden> \\begin\s*\{{(?P<name>{_VERBATIM})\}} (?s:.*?) (?:\\end\s*\{{(?P=name)\}}|\Z)
        | \\(?:verb\*?|lstinline)(?P<fence>[^a-zA-Z\s{{\[]) .{{0,500}}? (?P=fence)
        | \\(?:url|href)\{{[^{{}}\n]{{0,500}}\}} )
    | (?P<comment>%.*) | (?P<word>\\[a-zA-Z@]+)[^\S\n]* | (?P<space>\s+)
    | {COMMAND} | [^\\{{}}$%\#\[\]*=\n]{{1,200}} | .""",
    re.VERBOSE,
)
DIRECTIVE = re.compile(r"%[%\s]{0,80}symbounds\s*:\s*(.*)", re.IGNORECASE)
# A comment that was surely meant as a directive, and must not pass for prose.
_NEAR_DIRECTIVE = re.compile(
    r"%[%\s]{0,80}sym\w{0,2}b\w{3,6}[\s:;,-]+(?:check|given|assume|let|log)\b", re.IGNORECASE
)
HIDDEN = "%hidden"


def commands(names: str) -> frozenset[str]:
    """The commands of these names, which spaces part."""
    return frozenset("\\" + name for name in names.split())


class Token(NamedTuple):
    """A command, a special character, a run of ordinary text, or a comment addressed to us.

    A `frozen` command has its built-in meaning, whatever has been defined under its name since.
    """

    text: str
    file: str = ""
    line: int = 0
    frozen: bool = False

    @property
    def is_word(self) -> bool:
        return self.text[:1] == "\\" and self.text[1:2].isalpha()


def tokenize(source: str, file: str, line: int = 1) -> Iterator[Token]:
    """Other comments are left out. Verbatim text gives one `HIDDEN` token for each directive in it."""
    for match in _TOKEN.finditer(source):
        text, breaks = match["word"] or match[0], match[0].count("\n")
        if match["hidden"]:
            yield from (Token(HIDDEN, file, line) for _ in DIRECTIVE.finditer(text))
        elif match["space"]:
            yield Token(r"\par" if breaks > 1 else " ", file, line, frozen=True)
        elif not match["comment"] or DIRECTIVE.match(text) or _NEAR_DIRECTIVE.match(text):
            yield Token("\\ " if text == "\\\n" else text, file, line)
        line += breaks


def characters(tokens: Iterable[Token]) -> Iterator[Token]:
    """With each run of ordinary text as its single characters."""
    for token in tokens:
        yield from [token] if token.text[0] in "\\%" else (token._replace(text=c) for c in token.text)


def spelled(tokens: Iterable[Token]) -> str:
    """The tokens as source again, with a space wherever a command would run into a letter."""
    pairs = pairwise([*tokens, Token("")])
    return "".join(token.text + " " * (token.is_word and after.text[:1].isalnum()) for token, after in pairs)


class Stream:
    """Tokens still to be read. What is pushed is read first."""

    def __init__(self, tokens: Iterable[Token] = ()) -> None:
        self._stack: list[Token] = []
        self.push(tokens)

    def push(self, tokens: Iterable[Token]) -> None:
        self._stack.extend(reversed(list(tokens)))

    def __iter__(self) -> Iterator[Token]:
        while self._stack:
            yield self._stack.pop()

    def peek(self, spaces: bool = False) -> str:
        """The next token's text, after dropping any spaces unless they are wanted."""
        while not spaces and self._stack and self._stack[-1].text == " ":
            self._stack.pop()
        return self._stack[-1].text if self._stack else ""

    def take(self, text: str, spaces: bool = False) -> bool:
        found = self.peek(spaces) == text
        if found:
            self._stack.pop()
        return found

    def single(self) -> list[Token]:
        """The next command or character, if there is one."""
        if not self.peek():
            return []
        token = self._stack.pop()
        if token.text[0] in "\\%" or len(token.text) == 1:
            return [token]
        if token.text[1:].strip():
            self._stack.append(token._replace(text=token.text[1:].lstrip()))
        return [token._replace(text=token.text[0])]

    def argument(self) -> list[Token]:
        """A macro's argument: a group without its braces, or one command or character."""
        if self.take("{"):
            return self.until("}")
        return [] if self.peek() == "}" else self.single()

    def optional(self) -> list[Token] | None:
        return self.until("]") if self.take("[") else None

    def until(self, closer: str, opener: str = "") -> list[Token]:
        """The tokens before `closer`, outside any braces or pair that `opener` starts.

        Raises `Unclosed` if it never comes.
        """
        depth = 0
        tokens: list[Token] = []
        for token in self:
            if token.text == closer and depth <= 0:
                return tokens
            depth += (token.text in ("{", opener)) - (token.text in ("}", opener and closer))
            tokens.append(token)
        raise Unclosed(closer)


class Unclosed(Exception):
    """The source ended while a closing bracket was awaited."""
