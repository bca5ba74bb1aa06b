"""A sequence of given numbers, and its entries."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from sympy import And, Atom, Eq, Expr, Ge, Le, Or, Piecewise, S

from symbounds.algebra.conditions import Conditions, is_whole
from symbounds.algebra.special import Special
from symbounds.errors import DomainError


class Table(Atom):
    """A sequence of numbers. It is one leaf, so walking an expression does not cost its length."""

    __slots__ = ("name", "values", "_digest")
    name: str
    values: tuple[Expr, ...]
    _digest: int

    def __new__(cls, name: str, values: Sequence[Expr]) -> Table:
        table = super().__new__(cls)
        table.name, (table.values, table._digest) = name, _shared(tuple(values))
        return table

    def __getnewargs__(self) -> tuple[str, tuple[Expr, ...]]:
        return self.name, tuple(self.values)

    def _hashable_content(self) -> tuple[Any, ...]:
        return self.name, self._digest, self.values

    def _sympystr(self, printer: Any) -> str:
        shown = [printer._print(value) for value in self.values[:8]]
        return f"({', '.join(shown)}{', ...' * (len(self.values) > 8)})"

    def _latex(self, printer: Any) -> str:
        return self._sympystr(printer).replace("...", r"\dots")


class _Values(tuple[Expr, ...]):
    """Entries that compare in full but hash at once, and order by their text."""

    def __hash__(self) -> int:
        return len(self)

    def __lt__(self, other: Any) -> bool:
        return self != other and str(self) < str(other)

    def __gt__(self, other: Any) -> bool:
        return self != other and str(self) > str(other)


@lru_cache(maxsize=64)
def _shared(values: tuple[Expr, ...]) -> tuple[_Values, int]:
    """One object for equal entries, which then compare by identity, and their hash."""
    return _Values(values), hash(values)


class Entry(Special):
    """`Entry(table, k)` is the table's entry number `k`, counted from 1."""

    nargs = 2
    is_real = True

    @classmethod
    def eval(cls, table: Table, index: Expr) -> Expr | None:
        return entry(table.name, table.values, index) if index.is_number else None

    def _domain(self) -> Conditions:
        table, index = self.args
        return is_whole(index), Ge(index, 1, evaluate=False), Le(index, len(table.values), evaluate=False)

    def _all(self, flag: str) -> bool | None:
        return all(getattr(value, flag) for value in self.args[0].values) or None

    def _eval_is_positive(self) -> bool | None:
        return self._all("is_positive")

    def _eval_is_nonnegative(self) -> bool | None:
        return self._all("is_nonnegative")

    def _eval_is_integer(self) -> bool | None:
        return self._all("is_integer")

    def _sympystr(self, printer: Any) -> str:
        return f"{printer._print(self.args[0])}[{printer._print(self.args[1])}]"

    def _typeset(self, printer: Any) -> str:
        return f"{printer._print(self.args[0])}_{{{printer._print(self.args[1])}}}"


def entry(name: str, values: Sequence[Expr], index: Expr) -> Expr:
    """`values[index - 1]`, for a concrete or a symbolic index."""
    if index.is_number:
        if not (index.is_Integer and 1 <= index <= len(values)):
            raise DomainError(f"{name}[{index}] is out of range: {name} has {len(values)} entries, from 1.")
        return values[int(index) - 1]
    if all(value.is_number for value in values):
        return Entry(Table(name, values), index)
    return Piecewise(*((value, Eq(index, place)) for place, value in enumerate(values, 1)))


def completed(x: Any) -> Any:
    """With each list fit to stand in a condition, where SymPy needs a default, and is slow to fold cases."""

    def fit(pieces: Piecewise) -> Expr:
        tests = [(test, value) for value, cond in pieces.args for test in Or.make_args(cond)]
        values = {test.rhs: value for test, value in tests if isinstance(test, Eq) and value.is_number}
        is_table = (
            set(values) == set(map(S, range(1, len(tests) + 1))) and len({x.lhs for x, _ in tests}) == 1
        )
        if is_table and len(pieces.args) > 1:
            return entry("variance", [values[place] for place in sorted(values)], tests[0][0].lhs)
        return Piecewise(*pieces.args[:-1], (pieces.args[-1].expr, True))

    return x.xreplace({one: fit(one) for one in x.atoms(Piecewise) if one.args[-1].cond is not S.true})


def by_cases(indices: Sequence[Expr], keys: Iterable[tuple[Any, ...]], values: Sequence[Expr]) -> Expr:
    """One expression for the values at all the keys. It mentions only the indices that matter."""
    table = dict(zip(keys, values, strict=True))
    for place in reversed(range(len(indices))):
        fewer = {key[:place] + key[place + 1 :]: value for key, value in table.items()}
        if all(fewer[key[:place] + key[place + 1 :]] == value for key, value in table.items()):
            table, indices = fewer, [*indices[:place], *indices[place + 1 :]]
    cases: dict[Expr, list[Any]] = {}
    for key, value in table.items():
        cases.setdefault(value, []).append(And(*map(Eq, indices, key)))
    *first, (last, _) = [(value, Or(*places)) for value, places in cases.items()]
    return Piecewise(*first, (last, True)) if first else last
