"""Letters for subexpressions: the user's own, or ours for what a long formula repeats."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache

from sympy import Add, Basic, Dummy, Expr, Indexed, MatrixSymbol, Mul, Product, Sum, Symbol

from symbounds.algebra.polynomials import length
from symbounds.notation.write.layout import rebuilt

_LETTERS = "ABCDGHMRV"
_MOST_CHOSEN = 5
_SHORTEST = 5.0
_LEAST_SAVED = 10.0


class Shorthand:
    """Each letter is a Dummy. A later entry may use an earlier one's letter."""

    def __init__(self) -> None:
        self._entries: list[tuple[Dummy, Expr]] = []
        self._used: set[Basic] = set()

    def add(self, name: str, value: Expr) -> None:
        self._entries.append((Dummy(name, real=True), self._shortened(value)))

    def apply(self, x: Basic) -> Basic:
        """`x` with the letters in it. They are noted for `definitions`."""
        if not self._entries:
            return x
        x = self._shortened(x)
        self._used |= x.atoms(Dummy)
        return x

    def _shortened(self, x: Basic, first: int = 0) -> Basic:
        for letter, value in self._entries[first:]:
            x = _replaced(x, value, letter)
        return x

    def definitions(self) -> dict[Basic, Basic]:
        """What each letter that was used stands for."""
        values = {letter: self._shortened(value, at + 1) for at, (letter, value) in enumerate(self._entries)}
        needed = set(self._used)
        for _ in values:
            needed |= {x for letter in needed & values.keys() for x in values[letter].atoms(Dummy)}
        return {letter: value for letter, value in values.items() if letter in needed}

    def choose(self, formulas: list[Basic], others: Iterable[Basic]) -> None:
        """Name the parts that the formulas repeat, with letters that neither they nor `others` use."""
        taken = {
            x.name[0]
            for formula in (*formulas, *others)
            for x in formula.atoms(Symbol, MatrixSymbol)
            if x.name
        }
        formulas = [self._shortened(formula) for formula in formulas]
        for name in [letter for letter in _LETTERS if letter not in taken][:_MOST_CHOSEN]:
            saved: dict[Expr, float] = {}
            for formula in formulas:
                for part, count in Counter(_parts(formula, frozenset())).items():
                    saved[part] = saved.get(part, 0) + (count - 1) * (length(part) - 1)
            best = max(saved, key=saved.__getitem__, default=None)
            if best is None or saved[best] < _LEAST_SAVED:
                return
            self.add(name, best)
            formulas = [*(_replaced(formula, best, self._entries[-1][0]) for formula in formulas), best]


def _bound(x: Basic) -> frozenset[Basic]:
    return frozenset(getattr(x, "bound_symbols", ()))


def _parts(x: Basic, bound: frozenset[Basic]) -> Iterator[Expr]:
    if (
        isinstance(x, Add | Sum | Product)
        and not x.is_Matrix
        and length(x) >= _SHORTEST
        and not x.free_symbols & bound
    ):
        yield x
    for part in x.args:
        yield from _parts(part, bound | _bound(x))


@lru_cache(maxsize=1024)
def _shape(x: Basic) -> Basic:
    """The same for two sums that differ only in their index."""
    return x.as_dummy() if x.has(Sum, Product) else x


def _replaced(x: Basic, value: Expr, letter: Dummy) -> Basic:
    if type(x) is type(value) and _shape(x) == _shape(value):
        return letter
    if not x.args or isinstance(x, Indexed) or _bound(x) & value.free_symbols:
        return x
    parts = [_replaced(part, value, letter) for part in x.args]
    if isinstance(x, Add | Mul) and type(x) is type(value) and set(value.args) < set(x.args):
        return x.func(letter, *(new for old, new in zip(x.args, parts, strict=True) if old not in value.args))
    if isinstance(x, Mul) and value.is_Mul and {1 / part for part in value.args} <= set(x.args):
        return _replaced(x * value, value, letter) / letter
    return x if parts == list(x.args) else rebuilt(x, parts)
