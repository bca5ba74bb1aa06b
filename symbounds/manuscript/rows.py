"""Cuts a display into rows, and a row into formulas and words."""

from __future__ import annotations

import re
from collections.abc import Iterator

from symbounds.manuscript.atoms import Atom, source_of

Piece = tuple[list[Atom], list[Atom]]  # the separators before it, and its own atoms

BLANK = ("space", "gap", "tab")
_THICK = ("\\ ", "~", r"\;")
_DOTS = (r"\dots", r"\ldots", r"\cdots", r"\dotsc")
PLAIN_CONDITION = re.compile(
    r"\W*(?:for(?: all| any| every| each)?|if|when|whenever|where|with|since)\W*", re.I
)
CONNECTIVE = re.compile(r"\W*(?:and|so|so that|hence|thus|while|but)\W*", re.I)


def rows_of(atoms: list[Atom]) -> tuple[list[tuple[Atom | None, list[Atom]]], str | None]:
    """Each row with the break before it, and a doubt if brackets do not match. Open ones join their rows."""
    rows: list[tuple[Atom | None, list[Atom]]] = [(None, [])]
    depth = lowest = 0
    marks = [place for place, atom in enumerate(atoms) if atom.kind not in BLANK]
    # `\right. \\ \left.` only carries a bracket over a line break.
    carried = {
        place
        for a, b in zip(marks, marks[1:], strict=False)
        for place, is_half in (
            (a, (atoms[a].text, atoms[b].kind) == (r"\right.", "row")),
            (b, (atoms[a].kind, atoms[b].text) == ("row", r"\left.")),
        )
        if is_half
    }
    for place, atom in enumerate(atoms):
        if place in carried:
            continue
        depth += (atom.kind == "open") - (atom.kind == "close")
        lowest = min(lowest, depth)
        if atom.kind != "row":
            rows[-1][1].append(atom)
        elif depth <= 0:
            rows.append((atom, []))
    return rows, "Its brackets do not match." if depth or lowest else None


def top_level(atoms: list[Atom]) -> Iterator[tuple[int, Atom]]:
    depth = 0
    for place, atom in enumerate(atoms):
        depth -= atom.kind == "close"
        if depth <= 0:
            yield place, atom
        depth += atom.kind == "open"


def has_sign(atoms: list[Atom]) -> bool:
    return any(atom.kind == "sign" for _, atom in top_level(atoms))


def may_be_two(side: list[Atom]) -> bool:
    """Whether a thick space stands between two operands, as in the middle of `f \\ge 0 \\; x > 0`."""
    seen = [atom for _, atom in top_level(side) if atom.kind != "space" or atom.text in _THICK]
    return any(
        b.text in _THICK and a.kind in ("math", "close") and c.kind in ("math", "open")
        for a, b, c in zip(seen, seen[1:], seen[2:], strict=False)
    )


def is_bracketed(piece: list[Atom]) -> bool:
    return [atom.kind for _, atom in top_level(piece)] == ["open", "close"]


def solid(piece: list[Atom]) -> list[Atom]:
    return [a._replace(kind="space", text=" ") if a.kind in ("gap", "tab") else a for a in piece]


def pieces(row: list[Atom]) -> list[Piece]:
    """The formulas and the words of a row."""
    return _with_ranges(list(_cut(row)))


def _cut(row: list[Atom]) -> Iterator[Piece]:
    top = {place for place, _ in top_level(row)}
    signs = [place for place in top if row[place].kind == "sign"]
    first_sign, last_sign = min(signs, default=len(row)), max(signs, default=-1)
    before: list[Atom] = []
    piece: list[Atom] = []
    blanks: list[Atom] = []
    for place, atom in enumerate(row):
        if atom.kind in BLANK or (place in top and (atom.kind == "comma" or _is_full_stop(row, place))):
            blanks.append(atom)
            continue
        if place in top and atom.kind != "close":
            tabs = sum(blank.kind == "tab" for blank in blanks)
            wide = tabs > 0 or sum(2 * (b.kind == "gap") + (b.text in _THICK) for b in blanks) > 1
            after_operand = not piece or piece[-1].kind not in ("operator", "sign")
            is_set_off = wide and after_operand and (piece or first_sign < place)
            is_name = place + 1 < len(row) and row[place + 1].text in ("^", "_")
            is_joining = CONNECTIVE.fullmatch(atom.extra) or PLAIN_CONDITION.fullmatch(atom.extra)
            if atom.kind == "math" and atom.extra and not is_name and (is_set_off or is_joining):
                atom = atom._replace(kind="words")
            splits = {
                "sign": tabs > 1 and first_sign < place,
                "operator": wide and first_sign < place < last_sign and atom.text in "-−",
            }.get(atom.kind, wide)
            stops = any(blank.kind not in BLANK for blank in blanks)
            if piece and (stops or "words" in (atom.kind, piece[-1].kind) or (splits and after_operand)):
                yield before, piece
                piece = []
        if not piece:
            before, blanks = blanks, []
        piece += [*blanks, atom]
        blanks = []
    if piece:
        yield before, piece


def _with_ranges(pieces: list[Piece]) -> list[Piece]:
    """With `k = 1, \\dots, K` at the end of a row as the condition "for 1 <= k <= K"."""
    texts = [source_of(piece) for _, piece in pieces]
    if len(texts) < 4 or texts[-2] not in _DOTS:
        return pieces
    at = len(texts) - 3 - texts[-3].isdigit()
    start = re.fullmatch(r"(\\?[a-zA-Z]+)\s*=\s*(\d+)", texts[at])
    if not at or not start or texts[at + 1] not in (*_DOTS, str(int(start[2]) + 1)):
        return pieces
    separators, (first, *_) = pieces[at]
    between = [first._replace(kind="math", text=x) for x in (start[2], start[1])]
    sign = first._replace(kind="sign", text=r"\le")
    words = [(separators, [first._replace(kind="words", extra="for")])] * (
        pieces[at - 1][1][0].kind != "words"
    )
    return [*pieces[:at], *words, (separators, [between[0], sign, between[1], sign, *pieces[-1][1]])]


def _is_full_stop(row: list[Atom], place: int) -> bool:
    return row[place].text == "." and not (place + 1 < len(row) and row[place + 1].text.isdigit())


def goes_on(above: list[Atom], style: str, piece: list[Atom], ended: bool) -> bool | None:
    """Whether a row goes on with the formula above it, or `None` if it could be read either way."""
    start = piece[0]
    if start.kind == "sign" or above[-1].kind in ("operator", "sign"):
        return True
    if ended:
        return False
    if style.startswith("multline") and not (has_sign(piece) and start.kind != "operator"):
        return True
    if not has_sign(piece):
        return True if start.kind == "operator" else None
    if start.kind != "operator":
        return None if style.startswith("multline") else False
    if start.text not in "-−" or not has_sign(above):
        return True
    # A leading minus is a new left side if the row's sign stands in the column of signs.
    sign = next(place for place, atom in top_level(piece) if atom.kind == "sign")
    return False if any(atom.kind == "tab" for atom in piece[max(sign - 3, 0) : sign + 3]) else None
