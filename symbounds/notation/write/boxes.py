"""LaTeX mathematics as a row of boxes: enough to tell that it is harmless, and how wide it is."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property

from symbounds.notation.names import LETTERS
from symbounds.notation.tex import COMMAND, commands

RELATIONS = frozenset("=<>") | commands(
    "le leq ge geq ne neq in notin sim approx equiv to mid subset subseteq perp ll gg iff implies Rightarrow"
)
OPERATIONS = frozenset("+-*") | commands(
    "cdot times pm cup cap setminus otimes oplus wedge vee circ ast star"
)
FRACTIONS = commands("frac tfrac dfrac binom")
_WORDS = commands(
    "log ln exp min max sup inf lim limsup liminf Pr det dim arg sin cos tan cot sinh cosh tanh coth "
    "arcsin arccos arctan"
)
_LARGE = commands("sum prod int")
_TEXT = commands("text texttt textbf")
_FONTS = commands(
    "mathrm mathbf mathbb mathcal mathsf mathfrak mathit boldsymbol operatorname hat widehat bar overline "
    "tilde widetilde check breve dot ddot vec underline"
)
_OTHERS = commands(
    "infty partial nabla top prime dagger ldots cdots dots langle rangle lfloor rfloor lceil rceil lvert "
    "rvert lVert rVert vert Vert emptyset forall exists { } | , ; : ! quad qquad " + " ".join(LETTERS)
)
_HARMLESS = (
    RELATIONS | OPERATIONS | FRACTIONS | _WORDS | _LARGE | _FONTS | _OTHERS | {r"\sqrt", r"\left", "\\ "}
)
_ARGUMENTS = dict.fromkeys(FRACTIONS, 2) | dict.fromkeys([*_FONTS, r"\sqrt"], 1)

_TOKEN = re.compile(rf"\\(?:begin|end)\{{\w+\}}|{COMMAND}|\S")
_SPACES = {r"\quad": 10.0, r"\qquad": 20.0, r"\,": 1.7, r"\;": 2.8, "\\ ": 3.4, r"\!": 0.0, "&": 10.0}


class Malformed(ValueError):
    pass


@dataclass
class Box:
    """A symbol, a command with its arguments, a group, or a `\\left` bracket with its `closer`."""

    head: str
    source: str = ""
    arguments: list[list[Box]] = field(default_factory=list)
    scripts: dict[str, list[Box]] = field(default_factory=dict)
    brackets: tuple[str, str] = ("", "")
    after: str = ""  # the source of its scripts

    @cached_property
    def width(self) -> float:
        """In points at a size of 10, and a little too large rather than too small."""
        scripts = max((width(script, 0.76) + 0.6 for script in self.scripts.values()), default=0)
        return max(16, scripts) + 3.4 if self.head in (r"\sum", r"\prod") else self._own_width() + scripts

    def _own_width(self) -> float:
        head, inner = self.head, [width(argument) for argument in self.arguments]
        if head in FRACTIONS:
            return max(inner) + (18 if head == r"\binom" else 2.4)
        if head.startswith(r"\begin"):
            rows = [[width(cell) for cell in divide(row, "&")] for row in divide(self.arguments[0], "\\\\")]
            columns = max(map(len, rows))
            return 14 + sum(10 + max(row[at] for row in rows if at < len(row)) for at in range(columns))
        if head in _TEXT:
            return text_width(self.source[len(head) + 1 : len(self.source) - len(self.after) - 1])
        if inner:
            return sum(inner) + {r"\left": 19, r"\sqrt": 10, r"\operatorname": 3.4}.get(head, 0.4)
        if head in RELATIONS or head in OPERATIONS:
            return (
                24
                if head in (r"\iff", r"\implies")
                else 15.6
                if head in RELATIONS and len(head) > 1
                else 13.4
            )
        if head in _WORDS:
            return 5.3 * len(head)
        if head in _SPACES:
            return _SPACES[head]
        if len(head) > 1:
            return (
                13.4 if head.endswith(("dots", "int")) else 10 if head[1].isupper() or "ft" in head else 6.6
            )
        return 11 if head in "MW" else 9 if head.isupper() or head in "mw" else 5.7 if head.isalpha() else 5


def width(row: list[Box], scale: float = 1.0) -> float:
    return scale * sum(box.width for box in row)


def text_width(text: str) -> float:
    """The width of what `escape` wrote."""
    text = re.sub(r"\\allowbreak|[{}]", "", re.sub(r"\\ensuremath\{[^{}]*\}", "M", text))
    narrow = {**dict.fromkeys("ijlft.,;:'()[]! ", 3.8), **dict.fromkeys("MWmw@%", 10.3)}
    return sum(narrow.get(c, 5.4 if c.islower() or c.isdigit() else 7.9) for c in text)


def divide(row: list[Box], head: str) -> list[list[Box]]:
    runs: list[list[Box]] = [[]]
    for box in row:
        if box.head == head:
            runs.append([])
        else:
            runs[-1].append(box)
    return runs


def read(source: str) -> list[Box]:
    """The boxes of the source. Raises `Malformed` where TeX would stop."""
    return _Reader(source).row("")


def is_harmless(source: str) -> bool:
    """Whether the source compiles as mathematics, using only commands that draw something."""
    tokens = _TOKEN.findall(source)
    is_plain = source.isascii() and source.isprintable() and len(source) < 500 and source.count("{") < 30
    if not is_plain or "^^" in source or any(t in '#$%&~\\"`' for t in tokens):
        return False
    if any(len(t) > 1 and t not in _HARMLESS and t != r"\right" for t in tokens):
        return False
    try:
        return bool(read(source))
    except Malformed:
        return False


class _Reader:
    def __init__(self, source: str) -> None:
        self._source, self._at = source, 0

    def _peek(self) -> str:
        match = _TOKEN.search(self._source, self._at)
        return match[0] if match else ""

    def _take(self) -> str:
        match = _TOKEN.search(self._source, self._at)
        if match is None:
            raise Malformed
        self._at = match.end()
        return match[0]

    def row(self, closer: str) -> list[Box]:
        boxes = []
        while self._peek() != closer:
            start = self._at
            box = Box("") if self._peek() in ("^", "_") else self._nucleus()
            middle = self._at
            self._scripts(box)
            box.source, box.after = self._source[start : self._at], self._source[middle : self._at]
            boxes.append(box)
        if closer:
            self._take()
        return boxes

    def _scripts(self, box: Box) -> None:
        previous = ""
        while (sign := self._peek()) in ("^", "_", "'"):
            self._take()
            if sign.replace("'", "^") in box.scripts and (previous != "'" or sign == "_"):
                raise Malformed
            script = [Box("'")] if sign == "'" else self._argument()
            box.scripts.setdefault(sign.replace("'", "^"), []).extend(script)
            previous = sign

    def _argument(self) -> list[Box]:
        start, head = self._at, self._peek()
        if head in ("^", "_", "'", r"\left", r"\sqrt") or head in _WORDS | _LARGE | _FONTS | _SPACES.keys():
            raise Malformed
        box = self._nucleus()
        box.source = self._source[start : self._at]
        return box.arguments[0] if head == "{" else [box]

    def _nucleus(self) -> Box:
        head = self._take()
        if head in ("}", r"\right") or head.startswith(r"\end"):
            raise Malformed
        if head == "{" or head.startswith(r"\begin"):
            return Box(head, arguments=[self.row(head.replace("begin", "end") if head != "{" else "}")])
        if head == r"\left":
            opener, inner = self._delimiter(), self.row(r"\right")
            return Box(head, arguments=[inner], brackets=(opener, self._delimiter()))
        if head in _TEXT:
            depth = 0
            while depth := depth + {"{": 1, "}": -1}.get(self._take(), 0):
                pass
            return Box(head)
        if head == r"\sqrt" and self._peek() == "[":
            self._take()
            return Box(head, arguments=[self.row("]"), self._argument()])
        return Box(head, arguments=[self._argument() for _ in range(_ARGUMENTS.get(head, 0))])

    def _delimiter(self) -> str:
        sign = self._take()
        if not re.fullmatch(r"[()\[\]|.]|\\[{}|]|\\[lr](floor|ceil|angle|[vV]ert)", sign):
            raise Malformed
        return sign
