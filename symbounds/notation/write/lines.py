"""Breaking a formula into lines, at the places where a person would."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from symbounds.notation.names import LETTERS
from symbounds.notation.write import boxes
from symbounds.notation.write.boxes import Box

NEVER = 100
_MOST_ROWS = 16


class Chunk(NamedTuple):
    """Something unbroken. `cost` says how bad a break just before it is, and `lead` comes after one."""

    source: str
    width: float
    cost: int
    lead: str = ""


def chunks(source: str, room: float) -> list[Chunk]:
    """The formula in pieces. A bracket, a fraction or a root that is wider than `room` is opened up."""
    try:
        return list(_chunks(boxes.read(source), room, 0))
    except boxes.Malformed:  # Another class's own `_latex` may use what we cannot measure.
        return [Chunk(source, min(room, 3.0 * len(source)), 0)]


def words(escaped: str) -> list[Chunk]:
    """Escaped text in pieces. `join` puts neighbours back into one `\\text`."""
    parts = filter(None, re.split(r"(?<= )|\\allowbreak\{\}", escaped))
    return [Chunk(f"\1{part}\2", boxes.text_width(part), 0) for part in parts]


def _chunks(row: list[Box], room: float, depth: int) -> Iterator[Chunk]:
    previous, inside = None, 0
    for box in row:
        cost, lead = _cost(previous, box)
        opened = _opened(box, room, depth + inside + 1) if box.width > room else []
        first, *others = opened or [Chunk(box.source, box.width, 0)]
        yield first._replace(cost=cost + 4 * (depth + inside), lead=lead)
        yield from others
        previous, inside = box, max(0, inside + (box.head in ("(", "[")) - (box.head in (")", "]")))


def _cost(previous: Box | None, box: Box) -> tuple[int, str]:
    """How bad a break between two boxes is, and what must start the new line."""
    if previous is None or previous.head in boxes.RELATIONS | boxes.OPERATIONS | {"(", "[", "/"}:
        return NEVER, ""
    if previous.head in ("\\ ", r"\quad") or box.head == r"\text":
        return 0, ""
    if box.head in boxes.RELATIONS | boxes.OPERATIONS:
        return (1 if box.head in boxes.RELATIONS else 2), ""
    if previous.head.isdigit() and box.head.isdigit():
        return 30, ""
    is_factor = previous.head in (r"\left", r"\frac", r"\sqrt", r"\binom", ")") or previous.head.isalnum()
    if not (is_factor or previous.head[1:] in LETTERS):
        return (20 if previous.head in (",", ";", r"\text", r"\,") else NEVER), ""
    if box.head in (r"\left", r"\frac", r"\sqrt", r"\sum", r"\prod", r"\log", r"\exp", "(", "e"):
        # `f` and then `(x)` may be a call, which no sign may come between.
        is_sure = (
            previous.head[0] in "\\)" and previous.head[1:] not in LETTERS or box.head not in (r"\left", "(")
        )
        return (5, r"\times ") if is_sure else (25, "")
    return (30 if box.head.isalpha() or box.head[1:] in LETTERS else NEVER), ""


def _opened(box: Box, room: float, depth: int) -> list[Chunk]:
    def enclosed(row: list[Box], opener: str = "(", closer: str = ")", after: str = "") -> list[Chunk]:
        size = r"\bigg" if any(re.search(r"\\(frac|sum|prod)", b.source) for b in row) else r"\big"
        closing = Chunk(f"{size}r{closer}{after}", 9 + boxes.width(boxes.read("{}" + after)), NEVER)
        return [Chunk(f"{size}l{opener} ", 9, NEVER), *_chunks(row, room, depth), closing]

    if box.head == r"\left":
        return enclosed(box.arguments[0], *box.brackets, box.after)
    if box.head == r"\frac":
        above, below = (list(_chunks(x, room, depth)) if len(x) == 1 else enclosed(x) for x in box.arguments)
        whole = [*above, Chunk(r"\Big/", 9, 4 * depth - 3), *below]
        return [Chunk(r"\biggl[", 7, 0), *whole, Chunk(r"\biggr]" + box.after, 16, NEVER)]
    if box.head == r"\sqrt" and len(box.arguments) == 1 and not box.after:
        return enclosed(box.arguments[0], after="^{1/2}")
    if box.head == r"\begin{cases}":
        return _cases(box, room)
    if box.head == r"\text" and not box.after:
        return words(box.source.strip()[len(box.head) + 1 : -1])
    return list(_chunks(box.arguments[0], room, depth)) if box.head == "{" and not box.after else []


def _cases(box: Box, room: float) -> list[Chunk]:
    """Cases in one column: each value, and its condition beside it or under it."""
    rows: list[str] = []
    flat: list[Chunk] = []
    inner = max(room - 30, 80)
    for case in boxes.divide(box.arguments[0], "\\\\"):
        value, *conditions = (list(_chunks(cell, inner - 30, 0)) for cell in boxes.divide(case, "&"))
        for condition in filter(None, conditions):
            value += [Chunk(r"\quad ", 10, -2), condition[0]._replace(cost=NEVER), *condition[1:]]
        flat += [*value, Chunk(r";\quad ", 15, NEVER)]
        first, *others = wrap(value, inner) or [""]
        rows += [first, *(r"\quad{}" + line for line in others)]
    if len(rows) > _MOST_ROWS:  # A page cannot break inside the brace.
        return [Chunk(r"\bigl\{", 7, 0), *flat[:-1], Chunk(r"\bigr\}" + box.after, 16, NEVER)]
    return [Chunk(r"\begin{cases} " + r" \\ ".join(rows) + r" \end{cases}" + box.after, inner + 25, 0)]


def wrap(row: list[Chunk], room: float, indent: float = 20) -> list[str]:
    """Lines no wider than `room`, as few as can be, and broken at the best places."""
    best: list[tuple[float, int]] = [(0.0, 0)]  # the badness up to a piece, and where its line starts
    for end in range(1, len(row) + 1):
        options: list[tuple[float, int]] = []
        used = 0.0
        for start in range(end - 1, -1, -1):
            used += row[start].width
            free = room - (indent + 14 * bool(row[start].lead) if start else 0)
            if used > room and options:
                break
            slack = 0 if end == len(row) else 3 * (1 - used / free) ** 2
            badness = 4 + slack + (row[start].cost if start else 0) + 1000 * (used > free)
            options.append((best[start][0] + badness, start))
        best.append(min(options))
    lines, end = [], len(row)
    while end:
        start = best[end][1]
        lines.append((row[start].lead if start else "") + join(row[start:end]))
        end = start
    return lines[::-1]


def join(row: list[Chunk]) -> str:
    source = "\0".join(piece.source for piece in row).replace("\2\0\1", "")
    source = re.sub(r"(\\[A-Za-z]+)\0(?=[A-Za-z])", r"\1 ", source).replace("\0", "")
    return source.replace("\1", r"\text{").replace("\2", "}").lstrip()
