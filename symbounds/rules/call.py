"""One call of a rule: what is known during it, and what the rule did that bears on its answer."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import NoReturn

from sympy import Basic, Expr, Indexed, Symbol
from sympy.logic.boolalg import Boolean

from symbounds.algebra.substitute import Values, substitute
from symbounds.algebra.sums.systems import System
from symbounds.algebra.values import variables
from symbounds.errors import ModelError, SymboundsError, brief

LONGEST_PATH = 32


class NeedsNumber(ModelError):
    """A rule asked of a symbol what only a number can answer."""


class Stop(BaseException):
    """Ends a call that is refused. The rule's own `except Exception` lets it through."""


@dataclass
class Path:
    """One way through a rule's branches. `counts` are the symbols that stand for what the data decide.

    `divisors` are the formulas divided by on the way, which SymPy may have cancelled since.
    """

    counts: frozenset[Basic]
    taken: dict[Boolean, bool] = field(default_factory=dict)
    divisors: set[Expr] = field(default_factory=set)

    def decide(self, condition: Boolean) -> bool:
        """The answer given before on this path, and else yes. Whoever follows the paths comes back for no."""
        if ~condition in self.taken:
            return not self.taken[~condition]
        if condition not in self.taken and len(self.taken) >= LONGEST_PATH:
            current().refuse(f"branches more than {LONGEST_PATH} times in a row on a count or a symbol")
        return self.taken.setdefault(condition, True)


@dataclass
class Call:
    """`point` holds the indices that are numbers. `given` finds the values of an expression's parameters.

    - `symbolic`: the indices that are symbols.
    - `read`: the indices whose value Python has looked at.
    - `keys`: the symbolic expressions that it has hashed, and not since handed over as a dict's keys.
    - `spelled`: the formulas with no value that it has turned into text.
    - `floated`: whether it has worked in floats.
    - `inexact`: whether a float has turned up that stands for no fraction.
    - `lossy`: whether one may have lost the digits that tell two outputs apart.
    - `iterates`: the systems that the rule has handed to `iterate`, nested ones too.
    - `path`: the branches taken so far, if branches on symbols are being followed.
    """

    point: Values = field(default_factory=dict)
    given: Callable[[Basic], Values] = lambda expression: {}
    symbolic: frozenset[Basic] = frozenset()
    read: set[Basic] = field(default_factory=set)
    keys: set[Basic] = field(default_factory=set)
    spelled: set[Basic] = field(default_factory=set)
    floated: bool = False
    inexact: bool = False
    lossy: bool = False
    iterates: tuple[System, ...] = ()
    path: Path | None = None
    refusal: tuple[type[ModelError], str] | None = None

    def value(self, expression: Basic, parameters: bool = True) -> Basic | None:
        """The expression at the point, unless that leaves a symbol or something random."""
        names = variables(expression)
        try:
            values = {**(self.given(expression) if parameters else {}), **self.point}
            if names <= values.keys() and all(
                isinstance(x, Symbol | Indexed) for x in expression.free_symbols
            ):
                return substitute(expression, values) if names else expression
        except SymboundsError:  # A vector, or an entry out of range: whoever evaluates the answer says so.
            pass
        return None

    def refuse(self, why: str, kind: type[ModelError] = ModelError) -> NoReturn:
        if CURRENT.get(None) is None:  # What a rule was handed is used after its call.
            raise kind(f"A rule {why}.")
        self.refusal = self.refusal or (kind, why)
        raise Stop(why)


CURRENT: ContextVar[Call] = ContextVar("call")


def current() -> Call:
    return CURRENT.get(None) or Call()


def branches(on: object) -> str:
    return (
        f"cannot branch on a symbol: Python would take {brief(on)} for true, or false for every value. "
        "Return Piecewise((a, condition), (b, True)), write a lookup as an IndexedBase such as c[data.user], "
        "use sympy's functions and not math's, or give the sizes and parameters as numbers"
    )


def branches_on_data(on: object) -> str:
    return (
        f"needs the value of {brief(on)}, but on Gaussian data a rule may only add and scale its arguments, "
        "as data.mean() does. For other rules, use sb.Discrete data"
    )


NEEDS_COUNT = (
    "needs a formula in the counts or the size as a Python number, but here those are symbols. They may be "
    "compared, and used in arithmetic and in sympy's functions, such as sympy.exp and sympy.floor. For "
    "anything else, give a small size as a number, or use .simulate()"
)
DRAWS = (
    "draws random numbers itself. With Gaussian data, add a member of an sb.Gaussian family. With finite "
    "data, return a dict from values to probabilities, such as {w: 0.9, 1 - w: 0.1}"
)
ASKS_TYPE = (
    "asks whether a number is an int or a float, but it holds exact fractions, which stand for either. "
    "Ask isinstance(x, numbers.Real) for any number, or x == int(x) for a whole one"
)
REMEMBERS = (
    "keeps state between calls, but a rule is called in no fixed order, and many times. "
    "Work it out from the rule's arguments, such as `previous` and data.round"
)
