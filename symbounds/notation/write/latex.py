"""LaTeX for a result: its value, or an `align` of its steps. It needs only amsmath and amssymb."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from sympy import Basic, Indexed, IndexedBase, Symbol, Tuple

from symbounds.algebra.conditions import Conditions
from symbounds.algebra.sums.normal import name_indices
from symbounds.errors import InputError
from symbounds.notation.escape import escape
from symbounds.notation.names import latex_name, parts
from symbounds.notation.read.scope import Scope
from symbounds.notation.write import layout, lines
from symbounds.notation.write.formula import RELATIONS, Printer, as_mathematics
from symbounds.notation.write.shorthand import Shorthand
from symbounds.notation.write.text import in_words
from symbounds.results import Case, Derivation, Step, Verdict
from symbounds.results.comparison import Comparison

__all__ = ["display", "escape", "latex", "notebook"]

WIDTH = 345.0  # points at a size of 10: the narrowest usual text block, and under 16 cm at a size of 12
_QUAD = 10.0


def latex(
    thing: Any,
    steps: bool = False,
    *,
    lhs: Any = None,
    names: Mapping[Any, Any] | None = None,
    conditions: bool = False,
    width: float = WIDTH,
) -> str:
    """Write a formula, or how it was derived, in LaTeX that needs only amsmath and amssymb.

    - `thing`: a result, a verdict, a step, a SymPy expression, or a string as `parse` reads it.
    - `steps`: write the whole derivation or proof, with a reason for each step.
    - `lhs`: a left-hand side, as a string or an expression. `True` takes the result's own name.
    - `names`: your names for symbols and for subexpressions, such as `{lam: "s", Sum(...): "N"}`.
    - `conditions`: add where the result holds. The steps always say so.
    - `width`: the longest line of the steps, in points at a font size of 10, from 150 to 5000.

    Returns a string to go between dollars, or with `steps` an `align*` environment.
    """
    if not isinstance(width, int | float) or not 150 <= width <= 5000:
        raise InputError(f"width is in points, from 150 to 5000, but is {width}.")
    if isinstance(thing, str):
        thing = Scope(thing).read(thing)
    writer = _Writer(thing, names or {}, escape)
    if steps:
        return _environment("align*", writer.steps(thing, lhs, width))
    shown = writer.statement(thing, lhs)
    if conditions and getattr(thing, "conditions", None):
        shown += r" \quad\text{for } " + writer.formula(thing.conditions)
    definitions = writer.definitions()
    return shown + (r" \quad\text{where } " + r",\ ".join(definitions) if definitions else "")


def display(thing: Any, *, lhs: Any = None, width: float = WIDTH) -> str:
    """One formula, a chain or a list of conditions as an `align*`, broken into lines if it is long."""
    writer = _Writer(thing, {}, escape)
    writer.shorten([thing], width)
    return _environment("align*", writer.broken(thing, lhs, width) + writer.glossary("where", width))


def notebook(thing: Any) -> str:
    """What Jupyter shows: the statement and its conditions, in what MathJax and KaTeX both know."""
    writer = _Writer(thing, {}, _for_mathjax)
    writer.shorten([thing, *getattr(thing, "cases", ())], 1.5 * WIDTH)
    rows = [writer.statement(thing, True)]
    if getattr(thing, "conditions", ()):
        rows.append(r"\quad\text{for } " + writer.formula(thing.conditions))
    rows += [r"\quad " + lines.join(note) for note in writer.notes(thing, 2 * WIDTH)]
    rows += [r"\quad\text{where } " + definition for definition in writer.definitions()]
    return "$\\displaystyle " + _environment("aligned", [f"&{row}" for row in rows]) + "$"


def _for_mathjax(text: str) -> str:
    """MathJax shows what is in `\\text` as it stands, but for these few characters."""
    return re.sub(r"[\\{}$%#&_^~]", lambda m: chr(ord(m[0]) + 0xFEE0), re.sub(r"[\s\0-\x1f]+", " ", text))


def _environment(name: str, rows: Sequence[str]) -> str:
    return f"\\begin{{{name}}}\n" + " \\\\\n".join(rows) + f"\n\\end{{{name}}}"


def _rows(pieces: list[lines.Chunk], width: float, indent: int) -> list[str]:
    first, *others = lines.wrap(pieces, width - indent * _QUAD) or [""]
    margin = "&" + r"\qquad " * (indent // 2) + r"\quad " * (indent % 2)
    return [
        margin + first,
        *(margin + r"\qquad " + "{}" * line.startswith(("+", "-", r"\times")) + line for line in others),
    ]


class _Writer:
    def __init__(self, thing: Any, names: Mapping[Any, Any], words: Callable[[str], str]) -> None:
        if not isinstance(names, Mapping):
            raise InputError('names takes a dict, such as {"lam": "s"}.')
        self._words, self._shorthand = words, Shorthand()
        self._letters: dict[str, str] = {}
        # A verdict's claim is shown as it was made: its conditions must not change how it looks.
        known: Conditions = thing.conditions if isinstance(thing, Derivation) else ()
        self._printer = Printer(known, self._letters, words)
        if names:
            scope = Scope(thing)
            for old, new in names.items():
                self._rename(old, self._chosen(new), scope, _formulas(thing))

    def _chosen(self, name: Any) -> str:
        text = name.name if isinstance(name, Symbol | IndexedBase) else name
        if not isinstance(text, str):
            raise InputError(f"A name must be a string or a symbol, but got {name}.")
        is_name = "\\" not in text and parts(text) is not None
        return latex_name(text) if is_name else as_mathematics(text, self._words)

    def _rename(self, old: Any, shown: str, scope: Scope, around: list[Basic]) -> None:
        if isinstance(old, str) and old.isidentifier():
            self._letters[old] = shown
        old = scope.expression(old)
        if isinstance(old, Indexed) and not any(index.is_number for index in old.indices):
            old = old.base
        if isinstance(old, Symbol | IndexedBase):
            self._letters[old.name] = shown
        else:
            name = f"A {len(self._letters)}"
            self._letters[name] = shown
            self._shorthand.add(name, name_indices(old, around))

    def shorten(self, things: Iterable[Any], width: float) -> None:
        """Give letters to the parts that are repeated in formulas of much more than a line."""
        formulas = [x for thing in things for x in _formulas(thing)]
        sources = ((x, self._printer.formula(x)) for x in formulas)
        long = [
            x for x, source in sources if sum(p.width for p in lines.chunks(source, math.inf)) > 1.2 * width
        ]
        chosen = [Symbol(letter) for shown in self._letters.values() for letter in shown]
        self._shorthand.choose(long, [*formulas, *chosen])

    def formula(self, x: Any) -> str:
        if isinstance(x, Comparison):
            return self.formula(x.relation)
        if isinstance(x, Basic):
            return self._printer.formula(self._shorthand.apply(x))
        if isinstance(x, Mapping):
            return r",\ ".join(f"{self._side(name)} = {self.formula(value)}" for name, value in x.items())
        if isinstance(x, Iterable) and not isinstance(x, str | bytes):
            items = list(x)
            return self._chain(items if layout.is_chain(items) else layout.readable(items))
        return self._side(x) if isinstance(x, str) else self.formula(Scope().expression(x))

    def _side(self, x: Any) -> str:
        return self._chosen(x) if isinstance(x, str) else self.formula(x)

    def _chain(self, items: Sequence[Any]) -> str:
        shown = ""
        for at, item in enumerate(items):
            whole = self.formula(item)
            if at and layout.is_chain(items[at - 1 : at + 1]):
                shown += f" {RELATIONS[item.rel_op]} {self.formula(item.rhs)}"
            else:
                shown += r",\ " * bool(at) + whole
        return shown

    def definitions(self) -> list[str]:
        """What the letters in the formulas so far stand for."""
        entries = self._shorthand.definitions().items()
        return [" = ".join(map(self._printer.formula, entry)) for entry in entries]

    def glossary(self, word: str, width: float) -> list[str]:
        rows = []
        for at, entry in enumerate(self.definitions()):
            lead = lines.words("and " if at else f"{word} ")
            first, *others = lines.chunks(entry, width - 5 * _QUAD)
            rows += _rows([*lead, first._replace(cost=lines.NEVER), *others], width, 0)
        return rows

    def statement(self, thing: Any, lhs: Any = None) -> str:
        if isinstance(thing, Verdict):
            return self._chain(thing.claim) + rf" \quad\text{{({thing.status})}}"
        if isinstance(thing, Step):
            words = lines.join(self._reason(thing, WIDTH))
            return words if thing.statement is None else self.formula(thing.statement)
        lhs = getattr(thing, "label", None) if lhs is True else lhs
        return ("" if lhs is None or lhs is False else f"{self._side(lhs)} = ") + self.formula(thing)

    def broken(self, thing: Any, lhs: Any, width: float) -> list[str]:
        return _rows(lines.chunks(self.statement(thing, lhs), width - 5 * _QUAD), width, 0)

    def _sentence(self, room: float, *parts: Any) -> list[lines.Chunk]:
        row: list[lines.Chunk] = []
        for part in parts:
            if isinstance(part, str):
                row += lines.words(self._words(part))
            else:
                first, *others = lines.chunks(self.formula(part), room - 6 * _QUAD) or [lines.Chunk("", 0, 0)]
                row += [first._replace(cost=0), *(piece._replace(cost=piece.cost + 7) for piece in others)]
        return row

    def _reason(self, step: Step, room: float) -> list[lines.Chunk]:
        return self._sentence(room, *step.pieces())

    def notes(self, thing: Any, room: float) -> list[list[lines.Chunk]]:
        """What is said after a result: its degenerate cases, a counterexample, what it rests on."""
        notes: list[tuple[Any, ...]] = []
        for case in thing.cases if isinstance(thing, Derivation) else ():
            own = [condition for condition in case.conditions if condition not in thing.conditions]
            notes.append(("It is ", case.value, *((" if ", own) if own else (" otherwise",)), "."))
        if isinstance(thing, Verdict):
            notes += [(f"{label} {words}.",) for label, words in in_words(thing)]
            if thing.counterexample:
                notes.append(("It fails at ", thing.counterexample, "."))
            if thing.probabilities:
                notes.append(("The outcomes have the probabilities ", Tuple(*thing.probabilities), "."))
            if thing.sides:
                notes.append(
                    ("The left side is ", thing.sides[0], " and the right side ", thing.sides[1], ".")
                )
            if thing.status == "undecided" and thing.reason:
                notes.append((thing.reason,))
            for hint in thing.hints:
                shown = () if hint.statement is None else (hint.statement, ", ")
                notes.append(("Hint: ", *shown, *hint.pieces()))
        if getattr(thing, "rests_on", ()):
            notes.append((f"This rests on {', '.join(thing.rests_on)}.",))
        return [self._sentence(room, *note) for note in notes]

    def steps(self, thing: Any, lhs: Any, width: float) -> list[str]:
        items = thing if isinstance(thing, list | tuple) else [thing]
        steps = getattr(thing, "steps", [item for item in items if isinstance(item, Step)])
        self.shorten([thing, *steps, *getattr(thing, "cases", ())], width)
        conditions = getattr(thing, "conditions", ())
        has_heading = isinstance(thing, Verdict) or not steps
        rows = self.broken(thing, True if lhs is None else lhs, width) if has_heading else []
        if conditions and has_heading:
            rows += _rows(self._sentence(width - 2 * _QUAD, "for ", conditions), width, 2)
        for step in steps:
            rows += self._step(step, width)
        if not has_heading and lhs is not None:
            rows += self.broken(thing, lhs, width)
        if conditions and not has_heading:
            rows += _rows(self._sentence(width, "This holds for ", conditions, "."), width, 0)
        for note in self.notes(thing, width):
            rows += _rows(note, width, 0)
        return self.glossary("Write", width) + rows

    def _step(self, step: Step, width: float) -> list[str]:
        """The reason goes beside the statement if both fit on a line, and else under it."""
        indent = min(step.depth, 8)
        room = width - indent * _QUAD
        if step.statement is None:
            return _rows(self._reason(step, room), width, indent)
        statement = lines.chunks(self.formula(step.statement), room - 5 * _QUAD)
        if not step.because:
            return _rows(statement, width, indent)
        reason = self._sentence(room - 2 * _QUAD, "(", *step.pieces(), ")")
        reason[-1], reason[1] = reason[-1]._replace(cost=lines.NEVER), reason[1]._replace(cost=lines.NEVER)
        if sum(piece.width for piece in (*statement, *reason)) + 2 * _QUAD <= room:
            return _rows([*statement, lines.Chunk(r" \qquad ", 2 * _QUAD, 0), *reason], width, indent)
        return _rows(statement, width, indent) + _rows(reason, width, indent + 2)


def _formulas(thing: Any) -> list[Basic]:
    if isinstance(thing, list | tuple):
        return [x for item in thing for x in _formulas(item)]
    if isinstance(thing, Comparison):
        return _formulas([thing.relation, thing.conditions])
    if isinstance(thing, Derivation | Case | Step | Verdict):
        return _formulas(
            [getattr(thing, field, None) for field in ("value", "statement", "claim", "conditions")]
        )
    return [thing] if isinstance(thing, Basic) else []
