"""Reads a manuscript and the files it inputs, for the displays and the comments addressed to us."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from symbounds.errors import InputError, LimitError, SymboundsError
from symbounds.manuscript.macros import DEFINERS, DISPLAYS, INPUTS, Allowance, Doubtful, Macros, call
from symbounds.notation.tex import DIRECTIVE, HIDDEN, Stream, Token, Unclosed, spelled, tokenize
from symbounds.report.files import read_text
from symbounds.report.findings import Mistake, plural

LONGEST_MANUSCRIPT = 20_000_000
MOST_FILES = 5_000

MARKS = ("check", "given")

_USING = re.compile(r"(?:^|[\s,;]+)using\b:?")
_END_OF_FILE = "%end"
_PACKAGES = {r"\usepackage": ".sty", r"\RequirePackage": ".sty", r"\documentclass": ".cls"}
_NO_MARK = (
    "This mark has no display after it. Put it on the line before one; inline formulas are not checked."
)


@dataclass(frozen=True)
class Directive:
    """A comment such as `% symbounds: let N = n K`. With a `fault`, its text could not be expanded.

    `using` are the labels that a mark cites. `display` names the display that said it, if no comment did.
    """

    verb: str
    text: str
    file: str
    line: int
    fault: str | None = None
    using: tuple[str, ...] = ()
    display: str | None = None


@dataclass(frozen=True)
class Display:
    """A display, with the manuscript's macros expanded. With a `fault`, they could not be."""

    environment: str
    tokens: list[Token]
    marks: list[Directive]
    fault: str | None = None

    @property
    def labels(self) -> list[str]:
        """A `\\tag` is one too, in brackets."""
        found = re.findall(r"\\(label|tag)\s*\{([^{}]*)\}", spelled(self.tokens))
        return [name.strip() if kind == "label" else f"({name.strip()})" for kind, name in found]


@dataclass(frozen=True)
class Prose:
    """The words up to an inline formula, and that formula if there is one, with its macros expanded."""

    words: str
    formula: list[Token]


@dataclass(frozen=True)
class Skipped:
    """Something that the author may expect to be checked, and is not."""

    reason: str
    file: str
    line: int


Event = Directive | Display | Prose | Skipped | Mistake


class Manuscript:
    """`events()` reads it once, in order. After that `unmarked`, `notes` and `inputs` are complete.

    They hold the displays that have a mark or a label. With `whole` they hold all, and the prose too.
    """

    def __init__(self, path: Path, whole: bool = False) -> None:
        self._whole = whole
        self._words: list[Token] = []
        self._formula: list[Token] = []
        self.unmarked = 0
        self.notes: list[str] = []
        self.inputs: list[Path] = []
        self._path = path
        self._stream, self._macros, self._budget = Stream(), Macros(), Allowance(200_000)
        self._open: list[Path] = []
        self._characters = self._hidden = self._conditionals = 0
        self._packages: set[str] = set()
        self._marks: list[Directive] = []
        self._prose = self._inline = self._preamble = False
        self._last: tuple[Token, str, list[Token]] | None = None  # An unmarked display, and where it ended.
        self._enter(path)

    def events(self) -> Iterator[Event]:
        previous = ""
        for token in self._stream:
            try:
                yield from self._read(token, previous)
            except Unclosed as error:
                message = f"The {error} that should close this {token.text} never comes."
                yield Mistake(message, token.file, token.line)
            except SymboundsError as error:
                yield Mistake(str(error), token.file, token.line)
                if isinstance(error, LimitError):
                    break
            previous = previous if token.text == " " else token.text
        yield from self._said()
        yield from self._drop_marks()
        if self._hidden:
            comments = plural(self._hidden, "symbounds comment")
            self.notes.append(f"Ignored {comments} in verbatim text, or in text that TeX leaves out.")

    def _read(self, token: Token, previous: str) -> Iterator[Event]:
        text = token.text
        if self._whole and text[0] != "%":
            yield from self._listen(token)
        if text[0] == "%":
            yield from self._comment(token)
        elif self._expand(token):
            return
        elif text in DEFINERS:
            self._macros.define(text, self._stream, previous == r"\global", self._conditionals > 0)
        elif text in (r"\begin", r"\end"):
            yield from self._environment(token)
        elif text == r"\[" or (text == "$" and not self._inline and self._stream.take("$", spaces=True)):
            yield from self._display(token, "$$" if text == "$" else r"\]")
        elif text in ("$", r"\("):
            self._inline = text == "$" and not self._inline
            if not self._prose:
                yield from self._drop_marks()
        elif text == r"\par":
            self._inline = False
            if self._prose:
                yield from self._drop_marks()
        elif text in ("{", r"\begingroup", r"\bgroup"):
            is_argument = previous in ("}", "]") or (previous[:1] == "\\" and previous != r"\par")
            self._macros.open_group(text == "{" and is_argument)
        elif text in ("}", r"\endgroup", r"\egroup"):
            self._macros.close_group()
        elif text in INPUTS or text in _PACKAGES:
            yield from self._input(token)
        elif text[0] == "\\":
            self._flow(text)
        elif text[0].isalpha():
            self._prose = True

    def _listen(self, token: Token) -> Iterator[Prose]:
        if token.text in ("$", r"\(", r"\)", r"\par") and (self._formula or token.text != r"\par"):
            if self._formula:
                yield from self._said()
            elif token.text == r"\(" or (token.text == "$" and self._stream.peek(spaces=True) != "$"):
                self._formula.append(token._replace(text=" "))
        else:
            (self._formula or self._words).append(token)

    def _said(self) -> Iterator[Prose]:
        words, formula, self._words, self._formula = self._words, self._formula, [], []
        if words or formula:
            try:
                formula = self._macros.expand(formula)
            except SymboundsError:
                formula = []
            yield Prose(spelled(words), formula)

    def _expand(self, token: Token) -> bool:
        """Outside marked displays, only a macro that shapes the document needs expanding."""
        macro = self._macros.get(token)
        if macro and macro.structural:
            self._budget.spend(token, call(token, macro, self._stream))
        for name in macro.redefines if macro and not macro.structural else ():
            self._macros.distrust(name, f"{token.text} redefines it")
        return bool(macro and macro.structural)

    def _flow(self, text: str) -> None:
        if text == r"\newif":
            self._stream.single()
        elif text == r"\iffalse":
            self._skip_false_branch()
        elif self._opens_conditional(text):
            self._conditionals += 1
        elif text == r"\fi":
            self._conditionals = max(self._conditionals - 1, 0)
        elif text == r"\endinput" and not self._conditionals:
            self._leave_file()

    def _opens_conditional(self, text: str) -> bool:
        return text.startswith(r"\if") and text != r"\iff" and self._stream.peek() != "{"

    def _skip_false_branch(self) -> None:
        depth = 1
        for token in self._stream:
            if token.text == _END_OF_FILE:
                self._stream.push([token])
                raise Unclosed(r"\fi")
            self._hidden += token.text[0] == "%"
            depth += self._opens_conditional(token.text) - (token.text == r"\fi")
            if depth == 0 or (depth == 1 and token.text == r"\else"):
                self._conditionals += depth
                return

    def _leave_file(self) -> None:
        for token in self._stream:
            if token.text == _END_OF_FILE:
                self._open.pop()
                return
            self._hidden += token.text[0] == "%"

    def _comment(self, token: Token) -> Iterator[Event]:
        if token.text == _END_OF_FILE:
            self._open.pop()
        elif token.text == HIDDEN:
            self._hidden += 1
        elif (directive := self._directive(token)).verb not in MARKS:
            yield directive
        elif self._last and self._last[0][1:3] == token[1:3]:  # It trails a display on the same line.
            self.unmarked -= 1
            yield self._marked(*self._last[1:], [directive])
        else:
            self._marks.append(directive)
            self._prose = False

    def _directive(self, token: Token) -> Directive:
        addressed = DIRECTIVE.match(token.text)
        if not addressed:
            return Directive("", token.text, token.file, token.line)
        words = re.split(r"(?<!\\)%", addressed[1])[0]
        verb = re.match(r"[a-zA-Z]*", words)[0]  # type: ignore[index]
        text = words[len(verb) :].strip().lstrip(":").strip()
        using: list[str] = []
        if verb.lower() == "check" and len(halves := _USING.split(text, maxsplit=1)) == 2:
            cited = re.sub(r"\\\w*ref\s*\{([^{}]*)\}", r"\1", halves[1])
            text, using = halves[0], [label.strip() for label in re.split(r",|\sand\s", cited)]
        try:
            expanded = self._macros.expand_text(text).replace("$", "")
        except SymboundsError as error:
            return Directive(verb.lower(), text, token.file, token.line, str(error))
        return Directive(verb.lower(), expanded, token.file, token.line, using=tuple(using))

    def _drop_marks(self) -> Iterator[Skipped]:
        marks, self._marks = self._marks, []
        return (Skipped(_NO_MARK, mark.file, mark.line) for mark in marks)

    def _environment_name(self, token: Token) -> str | None:
        """The name after `\\begin` or `\\end`, or `None` if it was the manuscript's own and is expanded."""
        name = spelled(self._stream.argument()).strip()
        if name.rstrip("*") not in DISPLAYS and self._expand(token._replace(text=f"{token.text} {name}")):
            return None
        return name

    def _environment(self, token: Token) -> Iterator[Event]:
        name, begins = self._environment_name(token), token.text == r"\begin"
        if name is None:
            return
        if self._whole:
            (self._formula or self._words).append(token._replace(text=f"{{{name}}}"))
        if name == "document":
            self._preamble = False
            if not begins:
                self._leave_file()
        elif begins and name.rstrip("*") in DISPLAYS:
            yield from self._display(token, name)
        elif begins:
            self._macros.open_group()
        else:
            self._macros.close_group()

    def _display(self, opener: Token, closer: str) -> Iterator[Event]:
        if self._open and self._open[-1].suffix in _PACKAGES.values():
            return
        yield from self._said()
        marks, self._marks, self._last = self._marks, [], None
        tokens: list[Token] = []
        for token in self._stream:
            if token.text == _END_OF_FILE or (token.text == r"\par" and closer == "$$" and not marks):
                self._stream.push([token])
                break
            if token.text[0] == "%":
                yield from self._comment(token)
                marks, self._marks = marks + self._marks, []
            elif self._expand(token):
                continue
            elif self._closes(token, closer, tokens):
                environment = closer.rstrip("*") if closer[0].isalpha() else "equation"
                if marks:
                    yield self._marked(environment, tokens, marks)
                else:
                    self.unmarked, self._last = self.unmarked + 1, (token, environment, tokens)
                    if self._whole or any(t.text in (r"\label", r"\tag") for t in tokens):
                        yield self._unmarked(environment, tokens)
                return
        if marks or closer != "$$":  # Two dollar signs may have been something else.
            wanted = rf"\end{{{closer}}}" if closer[0].isalpha() else closer
            raise InputError(f"This display is never closed: {wanted} is missing.")

    def _closes(self, token: Token, closer: str, tokens: list[Token]) -> bool:
        """Whether the token ends the display. If not, it joins `tokens`."""
        if token.text not in (r"\begin", r"\end"):
            if token.text == closer == r"\]":
                return True
            if token.text == "$" and closer == "$$" and self._stream.take("$", spaces=True):
                return True
            tokens.append(token._replace(text=" ") if token.text == r"\par" else token)
            return False
        name = self._environment_name(token)
        if name is not None and (token.text, name) != (r"\end", closer):
            tokens += [token, *(token._replace(text=text) for text in ("{", name or " ", "}"))]
        return (token.text, name) == (r"\end", closer)

    def _unmarked(self, environment: str, tokens: list[Token]) -> Display:
        try:
            return Display(environment, self._macros.expand(tokens), [])
        except SymboundsError as error:
            return Display(environment, tokens, [], str(error))

    def _marked(self, environment: str, tokens: list[Token], marks: list[Directive]) -> Event:
        self._last = None
        try:
            return Display(environment, self._macros.expand(tokens), marks)
        except Doubtful as error:
            return Display(environment, tokens, marks, str(error))
        except LimitError as error:
            return Mistake(str(error), marks[0].file, marks[0].line)

    def _input(self, token: Token) -> Iterator[Event]:
        stream, suffix = self._stream, _PACKAGES.get(token.text)
        if suffix:
            self._preamble |= suffix == ".cls"
            stream.optional()
            names = [name.strip() + suffix for name in spelled(stream.argument()).split(",")]
            for name in reversed([name for name in names if name not in self._packages]):
                self._packages.add(name)
                if found := self._find(token, [name]):  # Else it is a package of the TeX distribution.
                    self._enter(found)
            return
        if stream.peek() == "{":
            parts = [stream.argument() for _ in range(1 + token.text.endswith("import"))]
            name = os.path.join(*(self._macros.expand_text(spelled(part)).strip(' "') for part in parts))
        else:
            name = next(iter(stream), token).text.split()[0]
        if found := self._find(token, [name + ".tex", name]):
            self._enter(found)
        elif self._preamble or token.text == r"\InputIfFileExists":
            self.notes.append(f"{token.file}:{token.line}: {name} was not found, so its macros are unknown.")
        else:
            yield Skipped(
                f"The file {name} was not found, so nothing in it is checked.", token.file, token.line
            )

    def _find(self, token: Token, names: list[str]) -> Path | None:
        """TeX looks beside the main file. The import packages look beside the file that asks."""
        folders = [self._path.parent, Path(token.file).parent]
        if token.text == r"\subimport":
            folders.reverse()
        return next(
            (folder / name for folder in folders for name in names if os.path.isfile(folder / name)), None
        )

    def _enter(self, path: Path) -> None:
        if path.resolve() in self._open:
            cycle = [*self._open[self._open.index(path.resolve()) :], path]
            raise InputError(
                f"These files input each other in a cycle: {' -> '.join(p.name for p in cycle)}."
            )
        source = read_text(path)
        if not self.inputs and not source.strip():
            raise InputError("The file is empty.")
        self._characters += len(source)
        self.inputs.append(path)
        if self._characters > LONGEST_MANUSCRIPT or len(self.inputs) > MOST_FILES:
            limits = f"{LONGEST_MANUSCRIPT:,} characters and {MOST_FILES:,} files"
            raise LimitError(f"With its inputs, the manuscript is past the limit of {limits}.")
        self._open.append(path.resolve())
        self._budget.left += 10 * len(source)
        self._stream.push([*tokenize(source, str(path)), Token(_END_OF_FILE)])
