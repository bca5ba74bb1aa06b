"""Cuts a display into steps, one for each relation sign. Where the layout has two readings, it says so."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from symbounds.errors import InputError, SymboundsError
from symbounds.manuscript.asides import Aside, aside_of, bearing, may_restrict, takes_a_formula
from symbounds.manuscript.atoms import COMPARISONS, DEFINITIONS, HENCE, LOGIC, Atom, atoms, source_of
from symbounds.manuscript.rows import (
    BLANK,
    CONNECTIVE,
    goes_on,
    has_sign,
    is_bracketed,
    may_be_two,
    pieces,
    rows_of,
    solid,
    top_level,
)
from symbounds.manuscript.source import Display

_STYLE = re.compile(
    r"\\(?:text\w*|math(?:rm|sf|it|clap)|mbox|rm|tiny|small|\w+size|script\w*style)\b|\\[ ,;!]|[{}~$]"
)
_LABEL = re.compile(
    r"\(\w{1,4}(?:\.\w{1,3})?\)|\(?(?:\\(?:eq|c|C|auto)?ref\b.*|[?!*]|\\(?:star|ast|dagger)|\d+)\)?"
)
_NAMED = re.compile(r"\(?(?:by )?[A-Z][\w'.-]+(?: (?:\w+|\\\w*ref.*))*\)?")
_REFERENCE = re.compile(r"\\(?:eq|c|C|auto)?ref\s*\{([^{}]*)\}")
_SPAN = re.compile(r"ref\s*\{([^{}]*)\}(?=[^,]{0,12}?[-–][^,]{0,12}?ref\s*\{([^{}]*)\})")
_UNCLEAR_ROW = "It is not clear whether two rows are one formula. End a formula with a comma."


@dataclass
class Link:
    """One relation with its two sides. With a `doubt` it must not be judged.

    - `beside`: it stands beside another on its row, and may be a side condition rather than a claim.
    - `is_part`: it is a part of a statement with an arrow or a quantifier, which is its only doubt.
    - `inferred`: an arrow above it may make it part of a conclusion.
    - `own`: the plain conditions on its row, or on the only row of its chain that has any.
    - `others`: whatever else in the display may restrict it.
    - `labels`: those of its chain.
    - `reasons`: the other words on its row.
    """

    left: str
    sign: Atom
    right: str
    beside: bool = False
    doubt: str | None = None
    is_part: bool = False
    inferred: bool = False
    own: list[Aside] = field(default_factory=list)
    others: list[Aside] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    reasons: list[Aside] = field(default_factory=list)

    @property
    def conditions(self) -> list[str]:
        return [aside.condition for aside in self.own if aside.condition and not aside.is_bare]

    @property
    def place(self) -> str:
        return f"{self.sign.origin.file}:{self.sign.origin.line}"

    @property
    def cited(self) -> list[str]:
        """The labels that are referred to over its sign, or by `\\eqref` beside it. A span is one label."""
        beside = (x.text for x in self.reasons if "eqref" in x.text)
        words = " ".join([self.sign.extra, *beside])
        spans = [f"{a}--{b}" for a, b in _SPAN.findall(words)]
        return [
            *(label.strip() for labels in _REFERENCE.findall(words) for label in labels.split(",")),
            *spans,
        ]

    @property
    def tag(self) -> str:
        """What is over its sign, which may be the `\\tag` of a display."""
        return _plain(self.sign.extra)

    @property
    def source(self) -> str:
        return f"{self.left} {source_of([self.sign])} {self.right}".strip()


@dataclass
class _Chain:
    """Atoms that read as one formula. `doubts` marks the places where they may not."""

    atoms: list[Atom]
    beside: bool = False
    doubts: dict[int, str] = field(default_factory=dict)
    arrow: Atom | None = None
    rows: dict[int, int] = field(default_factory=dict)  # where in `atoms` each of its rows begins

    def doubt_end(self, why: str) -> None:
        self.doubts.setdefault(len(self.atoms) - 1, why)


class Layout:
    """The `links` and `asides` of one display."""

    def __init__(self, atoms: list[Atom]) -> None:
        self.asides: list[Aside] = []
        self._chains: list[_Chain] = []
        self._main: _Chain | None = None
        self._ended = self._crowded = False
        self._labels = {_plain(atom.extra) for atom in atoms if atom.kind == "sign"}
        rows, doubt = rows_of(atoms)
        self._named = [[a.extra for a in row if a.kind == "space" and a.extra] for _, row in rows]
        self._arrow: Atom | None = None
        self._row = 0
        for self._row, (before, row) in enumerate(rows):
            self._add_row(before, row)
        self.links: list[Link] = []
        inferred = False
        for chain in self._chains:
            self.links += (replace(link, inferred=inferred) for link in self._links(chain))
            inferred |= chain.arrow is not None
        logic = next((link.sign.text for link in self.links if link.sign.text in LOGIC), None)
        for link in self.links:
            if logic:
                link.doubt = f"The display is a statement with {logic}, whose parts are not claims."
            link.is_part = not doubt and (link.is_part or bool(logic))
            link.doubt = doubt or link.doubt

    def _add_row(self, before: Atom | None, row: list[Atom]) -> None:
        if before and "text" in before.text:
            self._add_words(before.extra, [])
        words: Atom | None = None
        first, start = True, next((at for at, atom in enumerate(row) if atom.kind not in BLANK), None)
        if start is not None and row[start].text in HENCE and self._main and has_sign(self._main.atoms):
            self._arrow, self._main, row = row[start], None, row[start + 1 :]
        for separators, piece in pieces(row):
            if piece[0].kind == "words":
                if words:
                    self._add_words(words.extra, [])
                if not CONNECTIVE.fullmatch(piece[0].extra):
                    words = piece[0]
            elif words and takes_a_formula(words.extra):
                self._add_words(words.extra, piece)
                # After a step, "for x > 0, y > 0" runs to the end of the row. Before one, it cannot.
                words = None if first and words.extra == "for all" else words._replace(text="")
            else:
                if words:
                    self._add_words(words.extra, [])
                    words = None
                self._add_first(before, piece) if first else self._add_beside(separators, piece)
                first = False
        if words and words.text:
            self._add_words(words.extra, [])
        if not first:
            last = next(atom for atom in reversed(row) if atom.kind not in BLANK)
            self._ended = last.kind == "comma" or last.text == "."

    def _add_words(self, words: str, piece: list[Atom]) -> None:
        self.asides += filter(None, [aside_of(words, piece, self._row)])

    def _add_first(self, before: Atom | None, piece: list[Atom]) -> None:
        """The first formula of a row continues the row above, or starts a chain."""
        main, crowded, self._crowded = self._main, self._crowded, False
        doubt = None
        if main is not None and before is not None:
            continues = goes_on(main.atoms, before.extra, piece, self._ended)
            if continues and not (crowded and piece[0].kind != "sign"):
                if crowded:
                    main.doubts[len(main.atoms)] = (
                        "It is not clear which formula of the row above it continues."
                    )
                main.rows[self._row] = len(main.atoms)
                main.atoms += solid(piece)
                return
            if continues is not False:
                doubt = _UNCLEAR_ROW
                main.doubt_end(doubt)
        self._main = _Chain(solid(piece), False, {0: doubt} if doubt else {}, self._arrow, {self._row: 0})
        self._arrow = None
        self._chains.append(self._main)

    def _add_beside(self, separators: list[Atom], piece: list[Atom]) -> None:
        assert self._main is not None
        bare = piece[1:-1] if is_bracketed(piece) else piece
        if not has_sign(bare):
            if bare is not piece and len(bare) == 1:  # A label such as (a), or a factor set far off.
                self.asides.append(Aside(source_of(piece), restricts=True, row=self._row))
            else:
                self._chains[-1].doubt_end(f"It is not clear how {source_of(solid(piece))} belongs to it.")
            return
        if bare is not piece:
            self._add_words("for", bare)
            return
        is_column = any(atom.kind == "tab" for atom in separators) and any(a.kind == "tab" for a in piece)
        chain, self._crowded = (
            _Chain(solid(piece), not is_column, {}, self._main.arrow, {self._row: 0}),
            True,
        )
        if piece[0].kind in ("operator", "sign"):
            why = "It is not clear where one formula of this row ends and the next begins."
            self._chains[-1].doubt_end(why)
            chain.doubts[0] = why
        elif not has_sign(self._chains[-1].atoms):  # As in "a, b > 0".
            chain.doubts[0] = f"It is not clear how {source_of(self._chains[-1].atoms)} belongs to it."
        self._chains.append(chain)

    def _links(self, chain: _Chain) -> Iterator[Link]:
        signs = [place for place, atom in top_level(chain.atoms) if atom.kind == "sign"]
        if not signs:
            origin, words = chain.atoms[0].origin, source_of(chain.atoms)
            yield Link(
                words, Atom("sign", "", origin), "", doubt="There is no relation sign in this formula."
            )
        edges = [-1, *signs, len(chain.atoms)]
        for start, place, end in zip(edges, edges[1:], edges[2:], strict=False):
            inner = (start, place), (place, end)
            left, right = (source_of(chain.atoms[a + 1 : b]) for a, b in inner)
            doubts = (chain.doubts[at] for at in range(start + 1, end) if at in chain.doubts)
            doubt = self._sign_doubt(chain.atoms[place]) or next(doubts, None)
            if any(may_be_two(chain.atoms[a + 1 : b]) for a, b in inner if a >= 0 and b < len(chain.atoms)):
                doubt = doubt or "A space between two signs may part two formulas. If so, add a comma."
            if not (left and right):
                doubt = doubt or f"The {'right' if left else 'left'} side is empty."
            if chain.arrow:
                doubt = f"It is a conclusion, after {chain.arrow.text}, and no claim by itself."
            link = Link(left, chain.atoms[place], right, chain.beside, doubt, chain.arrow is not None)
            self._surround(link, chain, place, end)
            yield link

    def _surround(self, link: Link, chain: _Chain, place: int, end: int) -> None:
        first = max(row for row, at in chain.rows.items() if at <= place)
        rows = [row for row, at in chain.rows.items() if row >= first and at < end - 1 or row == first]
        apart = {row for other in self._chains for row in other.rows} - {*chain.rows}
        link.own, link.others, link.reasons = bearing(self.asides, rows, chain.rows, apart)
        link.labels = [label for row in chain.rows for label in self._named[row]]

    def _sign_doubt(self, sign: Atom) -> str | None:
        label = _plain(sign.extra)
        if is_definition(sign):
            return None
        if sign.text not in COMPARISONS:
            return f"The relation {sign.text} is not an equality or an inequality of numbers."
        in_distribution = label == "(d)" and sign.text == "=" and not self._labels & {"(c)", "(e)"}
        is_name = _NAMED.fullmatch(label) and not may_restrict(label)
        if label and (in_distribution or not (_LABEL.fullmatch(label) or is_name)):
            return f"With {sign.extra} on it, {sign.text} may not be a plain comparison."
        return None


def links_of(display: Display) -> list[Link]:
    """Raises `InputError`, with the reason, if there are none."""
    if display.fault:
        raise InputError(display.fault)
    try:
        links = Layout(atoms(display)).links
    except SymboundsError as error:
        raise InputError(f"The display cannot be read. {error}") from None
    if not links:
        raise InputError("The marked display has no step in it.")
    return links


def is_definition(sign: Atom) -> bool:
    return sign.text in DEFINITIONS or bool(
        re.match(r"\(?(?:def|\\Delta|\\\w*triangle)", _plain(sign.extra), re.I)
    )


def _plain(label: str) -> str:
    return _STYLE.sub("", _REFERENCE.sub(r"\\ref 1", label)).strip()
