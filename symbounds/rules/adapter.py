"""The one way in which a user's rule is called, by both engines, the simulator and `iterate`."""

from __future__ import annotations

import pickle
import random
import sys
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Real
from typing import Any

from sympy import Basic, Expr, Integer, S, Symbol

from symbounds.algebra.rational import vanishes
from symbounds.algebra.substitute import Values, substitute
from symbounds.algebra.sums.normal import name_indices, normal_form
from symbounds.algebra.table import by_cases
from symbounds.algebra.values import as_meant, exact
from symbounds.errors import ModelError, SymboundsError, brief
from symbounds.rules.blame import is_ours, line_of
from symbounds.rules.call import CURRENT, DRAWS, NEEDS_COUNT, REMEMBERS, Call, NeedsNumber, Stop, branches
from symbounds.rules.floats import is_coarse
from symbounds.rules.guarded import inward, outward
from symbounds.rules.sequence import RuleArgument
from symbounds.rules.twin import Twin
from symbounds.rules.unrolled import multiplied_out
from symbounds.rules.values import Blurred, Chances, Rounded, fraction_of

# A rule's first calls are made twice, to catch one that reads the clock or a library's random numbers.
_REPEATED_CALLS = 24
# A symbolic rule that branches on its indices is read at each of their values, up to this many.
MOST_PLACES = 64
_CHECKED_AT = ((1, 1), (2, 3), (3, 2))
_KEPT_TWINS = 64
# Each call pays for looking over about this many of the objects that the rule can reach.
_WATCHED_IN_A_CALL = 200

# Indices, each with its size, or `None` if it has no end.
Sizes = Mapping[Symbol, Expr | None]


class Rule:
    """A user's function, whose answer depends on its arguments and its indices alone, or is refused.

    `around` holds what is known outside it: a simulation's parameters, or the indices of an enclosing rule.
    With `part=(j, count)` the function returns `count` expressions, and this reads the one at place `j`.
    """

    def __init__(
        self,
        name: str,
        function: Callable[..., Any],
        around: Call | None = None,
        part: tuple[int, int] | None = None,
    ) -> None:
        self.name, self._function, self._around = name, function, around or Call()
        self._twins: dict[tuple[Any, ...], Twin] = {}
        self._logs: set[int] = set()
        self._calls = 0
        self._checked, self._part, self.iterates = False, part, Call().iterates

    def at(self, point: Values, *arguments: Any) -> Any:
        """The answer when the indices of `point` are numbers. It may still mention them."""
        self._calls += 1
        if self._calls > _REPEATED_CALLS:
            return self._on_numbers(point, arguments)
        with self._not_drawing():
            first, second = (self._on_numbers(point, arguments) for _ in range(2))
        if first != second and _named(first) != _named(second):
            raise ModelError(f"{self.name} gave two answers on the same input, so it {DRAWS}.")
        return first

    def expression(self, answer: Any) -> Expr:
        """An answer on Gaussian data."""
        if self._part:
            if not isinstance(answer, tuple) or len(answer) != self._part[1]:
                raise ModelError(f"{self.name} must return {self._part[1]} expressions, one for each start.")
            answer = answer[self._part[0]]
        if not isinstance(answer, Expr | Real) or isinstance(answer, bool):
            what = f"all of {answer.name}" if isinstance(answer, RuleArgument) else brief(repr(answer))
            raise ModelError(f"{self.name} must return one expression, such as data.mean(), not {what}.")
        value = exact(as_meant(multiplied_out(answer) if isinstance(answer, Expr) else answer))
        if value.has(S.NaN, S.ComplexInfinity):
            raise ModelError(f"{self.name} returns {brief(value)}, which is not defined: it divides by 0.")
        return value

    def read(self, sizes: Sizes, *arguments: Any) -> Expr:
        """The answer as one expression in the indices, each of which runs from 1 to its size."""
        try:
            with self._not_drawing():
                reading = self.expression(self._once({}, arguments, symbolic=sizes))
        except NeedsNumber as error:
            if not sizes or not (places := _places(sizes)):
                if sizes and all(size is not None and size.is_Integer for size in sizes.values()):
                    limit = f"A rule is read index by index only up to {MOST_PLACES} places."
                    raise NeedsNumber(f"{error} {limit}") from None
                raise
            answers = [self.expression(self.at(point, *arguments)) for point in places]
            keys = [tuple(point.values()) for point in places]
            return by_cases(list(sizes), keys, list(map(name_indices, answers)))
        if not self._checked:
            self._check(reading, sizes, arguments)
            self._checked = True
        return reading

    def _check(self, reading: Expr, sizes: Sizes, arguments: tuple[Any, ...]) -> None:
        """Hold the symbolic reading against calls with numbers for the indices."""
        for point in _places(sizes) or _some_places(sizes):
            try:
                found = self.expression(self._on_numbers(point, arguments))
            except ModelError as error:
                if isinstance(error.__cause__, ArithmeticError):  # The reading is undefined there too.
                    continue
                raise
            if name_indices(found) == name_indices(reading):
                continue
            if not vanishes(normal_form(substitute(found, point) - substitute(reading, point))):
                where = ", ".join(f"{index} = {number}" for index, number in point.items())
                if not point:
                    raise ModelError(f"{self.name} gave two answers on the same input, so it {DRAWS}.")
                raise ModelError(
                    f"{self.name} gives {brief(found)} at {where}, but {brief(reading)} on symbols. "
                    "Write what depends on an index as a Piecewise, or as an IndexedBase like c[data.user]."
                )

    def _on_numbers(self, point: Values, arguments: tuple[Any, ...]) -> Any:
        try:
            return self._once(point, arguments)
        except ModelError as error:
            if not point or isinstance(error.__cause__, ArithmeticError):
                raise
            try:  # A rule that treats its indices as symbols throughout holds at every point.
                return self._once({}, arguments, symbolic=point)
            except ModelError:
                raise error from error.__cause__

    def _once(self, point: Values, arguments: tuple[Any, ...], symbolic: Any = ()) -> Any:
        outer = {x: value for x, value in self._around.point.items() if x not in symbolic}
        symbols = (self._around.symbolic | frozenset(symbolic)) - point.keys()
        call, key = Call({**outer, **point}, self._around.given, symbols), tuple(point.items())
        call.path = self._around.path
        token = CURRENT.set(call)
        try:
            if key not in self._twins:
                if len(self._twins) == _KEPT_TWINS:
                    del self._twins[next(iter(self._twins))]
                self._twins[key] = Twin(self._function, self._logs)
            twin = self._twins[key]
            answer = self._answer(call, twin, arguments)
        except BaseException:
            self._twins.pop(key, None)
            raise
        finally:
            CURRENT.reset(token)
        is_due = self._calls <= _REPEATED_CALLS or not self._calls % (1 + twin.size // _WATCHED_IN_A_CALL)
        if changed := is_due and twin.changed():
            self._twins.clear()
            if not all(isinstance(x, list | set | dict | deque) and id(x) not in self._logs for x in changed):
                raise ModelError(f"{self.name} {REMEMBERS}.")
            self._logs |= set(map(id, changed))
            return self._once(point, arguments, symbolic)
        if asked := (call.keys - twin.keys) | call.spelled | (call.read & set(symbolic)):
            raise NeedsNumber(f"{self.name} {branches(min(asked, key=str))}.")
        self.iterates = call.iterates or self.iterates
        return answer

    def _answer(self, call: Call, twin: Twin, arguments: tuple[Any, ...]) -> Any:
        held = [x if isinstance(x, RuleArgument) and x.is_concrete else inward(x) for x in arguments]
        try:
            answer = twin.rule(*held)
            answer = tuple(answer) if isinstance(answer, Iterator) else answer
            call.lossy |= call.floated and twin.is_coarse
            answer = _plain(answer)
        except (Exception, Stop) as error:
            if call.refusal:
                raise call.refusal[0](f"{self.name}{line_of(error)} {call.refusal[1]}.") from None
            if isinstance(error, SymboundsError) or is_ours(error):
                raise
            path, call.path = call.path, None  # On a path, the totals refuse to be turned into text.
            shown, why = brief(", ".join(map(repr, arguments))), f"{type(error).__name__}: {brief(error)}"
            hint = f" It {branches('a value')}." * ("truth value" in str(error))
            if path and not hint and isinstance(error, TypeError | AttributeError):
                hint = f" Perhaps it {NEEDS_COUNT}."
            raise ModelError(f"{self.name}{line_of(error)} failed on {shown}: {why}.{hint}") from error
        if call.refusal:  # The rule caught the refusal, and went on.
            raise call.refusal[0](f"{self.name} {call.refusal[1]}.")
        return answer

    @contextmanager
    def _not_drawing(self) -> Iterator[None]:
        before = _generators()
        yield
        if _generators()[: len(before)] != before:
            raise ModelError(f"{self.name} {DRAWS}.")


def _plain(answer: Any) -> Any:
    """An answer without guards. A float is the fraction that it stands for, or else marked as rounded."""
    if isinstance(answer, float):
        fraction = fraction_of(answer)
        if CURRENT.get().lossy:
            return Blurred(answer)
        return Rounded(answer) if fraction is None else fraction
    if isinstance(answer, Mapping):
        outward(dict.fromkeys(answer))  # These keys are values, and not looked up.
        return Chances((_plain(value), _plain(chance)) for value, chance in answer.items())
    if hasattr(type(answer), "tolist"):
        CURRENT.get().lossy |= is_coarse(getattr(getattr(answer, "dtype", None), "type", None))
        return _plain(answer.tolist())
    if isinstance(answer, tuple | list | Iterator):
        return tuple(map(_plain, answer))
    return answer if hasattr(type(answer), "denominator") else outward(answer)


def _named(answer: Any) -> Any:
    """What two equal answers share, though their sums have indices of their own."""
    return name_indices(answer) if isinstance(answer, Expr) else repr(answer)


def _generators() -> list[Any]:
    """The states of the random generators that any library may draw from."""
    numpy = sys.modules.get("numpy.random")
    return [random.getstate(), *([pickle.dumps(numpy.get_state(legacy=False))] if numpy else [])]


def _places(sizes: Sizes) -> list[Values]:
    """Every value of the indices; none if a size is symbolic, or if there are too many."""
    points: list[Values] = [{}]
    for index, size in sizes.items():
        counts = [S.NaN if size is None else substitute(size, point) for point in points]
        if not all(count.is_Integer for count in counts) or sum(counts) > MOST_PLACES:
            return []
        pairs = zip(points, counts, strict=True)
        points = [{**point, index: Integer(j + 1)} for point, count in pairs for j in range(count)]
    return points


def _some_places(sizes: Sizes) -> Iterator[Values]:
    for numbers in _CHECKED_AT:
        point: dict[Basic, Expr] = {}
        for (index, size), number in zip(sizes.items(), numbers, strict=False):
            count = S.NaN if size is None else substitute(size, point)
            point[index] = Integer(min(number, count) if count.is_Integer else number)
        yield point
