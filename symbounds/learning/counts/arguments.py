"""What a rule is handed in place of its samples, or of the users' models: their totals."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from sympy import Expr

from symbounds.rules.call import current
from symbounds.rules.guarded import inward
from symbounds.rules.sequence import RuleArgument, Where
from symbounds.rules.values import Exact, Value, to_sympy


class Totals(RuleArgument):
    """A sequence of which only the sum and the length are known."""

    is_concrete = True
    _allowed = ("sum()", "mean()", "size")

    def __init__(self, name: str, total: Callable[[], Any], size: Expr, where: Where) -> None:
        self.name, self.where, self._total, self._size = name, where, total, size

    @property
    def size(self) -> Any:
        return _held(self._size)

    def sum(self, weights: Any = None, **numpy_options: None) -> Any:
        return self._divided(1, weights, numpy_options)

    def mean(self, weights: Any = None, **numpy_options: None) -> Any:
        return self._divided(self._size, weights, numpy_options)

    def _divided(self, by: Any, weights: Any, numpy_options: dict[str, None]) -> Any:
        if any(option is not None for option in (weights, *numpy_options.values())):
            self._refuse(f"gives weights or options to a sum of {self.name}")

        def divided(total: Any) -> Any:
            return tuple(map(divided, total)) if isinstance(total, tuple) else _held(total / by)

        return divided(self._total())

    def count(self, value: Any) -> Any:
        self._refuse(f"counts the {self.name} of one value")

    def __len__(self) -> int:
        if not self._size.is_Integer:
            current().refuse(f"calls len({self.name}), which cannot be a symbol. Write {self.name}.size")
        return int(self._size)

    def __bool__(self) -> bool:
        return True

    def __contains__(self, value: Any) -> bool:
        return bool(self.count(value) > 0)

    def __getitem__(self, place: Any) -> NoReturn:
        self._refuse(f"looks at {self.name}[{place}]")

    def __iter__(self) -> NoReturn:
        self._refuse(f"goes through {self.name} one by one")

    __reversed__ = __iter__

    def __array__(self, *arguments: Any, **options: Any) -> NoReturn:
        self._refuse(f"makes an array of {self.name}")

    @property
    def indices(self) -> NoReturn:
        self._refuse(f"asks for {self.name}.indices")

    def __repr__(self) -> str:
        if current().path:
            self._refuse(f"turns {self.name} into text")
        return self.name

    def _refuse(self, what: str) -> NoReturn:
        *first, last = (f"{self.name}.{x}" for x in self._allowed)
        current().refuse(
            f"{what}, but with a size that is symbolic or too large to enumerate it may use only "
            f"{', '.join(first)} and {last}. Otherwise give small sizes as numbers, or use .simulate()"
        )


class Tally(Totals):
    """Samples, of which it is known how many have each value."""

    _allowed = ("sum()", "mean()", "count(x)", "size")  # type: ignore[assignment]

    def __init__(self, counts: Mapping[Value, Expr], size: Expr, where: Where) -> None:
        super().__init__("data", lambda: _total(list(counts), list(counts.values())), size, where)
        self._counts = counts

    def __repr__(self) -> str:
        return f"{super().__repr__()} with the counts {dict(self._counts)}"

    def count(self, value: Any) -> Any:
        return _held(to_sympy(sum(k for x, k in self._counts.items() if inward(x) == value)))


def _total(values: Any, counts: list[Expr]) -> Any:
    if all(isinstance(x, tuple) and len(x) == len(values[0]) for x in values):
        return tuple(_total(column, counts) for column in zip(*values, strict=True))
    if any(isinstance(x, str | tuple) for x in values):
        current().refuse("adds up samples that are not numbers, or tuples of one shape. Use data.count(x)")
    return sum(to_sympy(x) * k for x, k in zip(values, counts, strict=True))


def _held(x: Expr) -> Any:
    return Exact(x.p, x.q) if x.is_Rational else inward(x)
