"""A derived value, with where it holds and how it was found."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Real
from typing import Any, NoReturn

from sympy import And, Basic, Expr, IndexedBase, KroneckerDelta, Ne, S, Sum, Symbol, SympifyError, Tuple, oo
from sympy.logic.boolalg import Boolean

from symbounds.algebra.conditions import Conditions, is_whole, merge
from symbounds.algebra.given import flags_as_conditions, resolve, without_infinities
from symbounds.algebra.labels import Replacement
from symbounds.algebra.matrices.words import worked_out
from symbounds.algebra.series.continuity import is_continuous, require_fixed_sizes
from symbounds.algebra.series.growth import as_it_grows, removable, require_joint_limit
from symbounds.algebra.signs import pruned
from symbounds.algebra.substitute import Elements, Values, substitute
from symbounds.algebra.sums.normal import name_indices, normal_form
from symbounds.algebra.tidy import tidy
from symbounds.algebra.values import exact, natural_logs
from symbounds.errors import DomainError, InputError, SymboundsError, UnsupportedError, brief
from symbounds.results.arithmetic import DIFFERENCE, POWER, PRODUCT, QUOTIENT, SUM, Operation, combined
from symbounds.results.comparison import Comparison
from symbounds.results.display import Displayed
from symbounds.results.estimate import Estimate, sampled_parts
from symbounds.results.step import Step, equation


@dataclass(frozen=True)
class Case:
    """The value in a degenerate case. The conditions are complete: they repeat the model's ranges."""

    value: Expr
    conditions: Conditions


@dataclass(frozen=True, repr=False)
class Derivation(Displayed):
    """`value` holds wherever all of `conditions` do.

    - `cases`: the value at other points of the model, such as `oo` at one sample. The first that fits counts.
    - `label`: the quantity's name, for the left-hand side.
    - `domain`: for a CGF or a dual, where the value is finite.
    - `optimum`: for a dual or its inverse, the optimal lambda.
    - `dimension`: the length of the vectors under `sqnorm`.
    - `known`: for a quantity with no closed form, proved relations between it and closed forms.
    - `rests_on`: the textbook results used without proof.
    - `model`: the statements that define the model, for a report.

    `steps` says how it was found. Results combine by `+ - * / **`, and `<=` and the like give a statement for
    `sb.prove`. `float` gives the number once every symbol has a value.
    """

    value: Expr
    conditions: Conditions = ()
    steps: tuple[Step, ...] = ()
    cases: tuple[Case, ...] = ()
    label: Expr | None = None
    domain: Boolean | None = None
    optimum: Expr | None = None
    dimension: Expr | None = None
    known: Conditions = ()
    rests_on: tuple[str, ...] = ()
    model: tuple[Step, ...] = ()

    def __post_init__(self) -> None:
        if isinstance(self.value, Basic):
            object.__setattr__(self, "value", natural_logs(self.value))

    def expressions(self) -> list[Basic]:
        """Every formula that the result depends on, leaving out the steps."""
        branches = [part for case in self._branches() for part in (case.value, *case.conditions)]
        return branches + [x for x in (self.domain, self.optimum, self.dimension) if x is not None]

    def _branches(self) -> tuple[Case, ...]:
        return (Case(self.value, self.conditions), *self.cases)

    def subs(self, values: Mapping[Any, Any] | Any, value: Any = None) -> Derivation:
        """Specialise the result. An indexed base takes a scalar, or a sequence whose element 0 is index 1.

        Keys are symbols or their names, or elements: `{n[1]: 5}`, or `{n[k]: 2*k}` for every k.
        A matrix symbol takes a positive definite matrix, which gives its size too.
        A degenerate point gives its true value, and one outside the model raises.
        `oo` takes the limit. Several at once are refused if their rates could matter.

        `values` is a dict, or one key with its `value`. Returns a new `Derivation`.
        """
        if not isinstance(values, Mapping) and value is None:
            raise InputError("subs takes a dict, such as {K: 3, n: [1, 2, 3]}.")
        given = resolve(values if value is None else {values: value}, self.expressions(), self.dimension)
        rest, growing = without_infinities(given)
        result = self._at(rest) if rest or not growing else self
        for x in growing:
            require_fixed_sizes(result.expressions(), x, result.dimension)
        require_joint_limit(result.value, growing)
        for x in reversed(growing):
            is_direct = not (x in given and self._is_count(x)) and result._reaches_its_limit(x)
            result = result._at({x: oo}) if is_direct else result._in_the_limit(x)
        return result

    def _at(self, given: Values) -> Derivation:
        def put(expression: Any) -> Any:
            return None if expression is None else substitute(expression, given, self.dimension)

        def failed(case: Case) -> Boolean | None:
            return next((condition for condition in case.conditions if put(condition) is S.false), None)

        possible: list[Case] = []
        still_open: list[set[Boolean]] = []
        for case in self._branches():
            # One that needs all that an earlier one still does can never be the first to fit.
            if not any(needs <= set(case.conditions) for needs in still_open) and failed(case) is None:
                possible.append(case)
                still_open.append({x for x in case.conditions if put(x) is not S.true})
        if not possible:
            raise DomainError(f"That point is outside the model: it needs {failed(self._branches()[0])}.")

        def specialised(case: Case) -> Case:
            conditions = merge(map(put, case.conditions))
            flags = flags_as_conditions(given, (case.value, *case.conditions), conditions)
            if S.false in flags:
                raise DomainError("That point is outside the model: a value breaks its symbol's flags.")
            conditions = pruned(merge(conditions, flags))
            # As a whole less one term, a sum over `i != k` needs no deltas once it is written out.
            whole = normal_form(case.value, case.conditions) if case.value.has(KroneckerDelta) else case.value
            value = put(whole)
            if value.is_Matrix:
                return Case(worked_out(value), conditions)
            reshaped = whole is not case.value or any(
                isinstance(x, Elements) or getattr(x, "free_symbols", None) for x in given.values()
            )
            if reshaped and value.free_symbols and self.domain is None:
                value = tidy(value, conditions)
            return Case(name_indices(value) if whole is not case.value else value, conditions)

        main, *others = map(specialised, possible)
        if main.value.has(S.NaN, S.ComplexInfinity):
            raise DomainError(f"{brief(self.value)} is not defined at that point.")
        regular = possible[0] == self._branches()[0]
        now_exact = sampled_parts(self.value) and not sampled_parts(main.value)
        values, terms = _listed(given)
        note = f"putting in {values}" if regular else f"a degenerate case, at {values}"
        return replace(
            self,
            value=main.value,
            conditions=main.conditions,
            cases=tuple(others) if main.conditions else (),
            steps=(*self.steps, _step(self.label, main.value, note, *terms)),
            domain=put(self.domain),
            optimum=put(self.optimum) if regular else None,
            dimension=put(self.dimension),
            known=merge(map(put, self.known)) if regular and not now_exact else (),
        )

    def _is_count(self, x: Basic) -> bool:
        return bool(x.is_Symbol and (x.is_integer or is_whole(x) in self.conditions))

    def _reaches_its_limit(self, x: Symbol) -> bool:
        """Whether `oo` can be put in like a number, which keeps the cases and the optimum."""
        return all(
            all(is_continuous(condition, x, oo) for condition in case.conditions)
            and (
                any(substitute(condition, {x: oo}) is S.false for condition in case.conditions)
                or is_continuous(case.value, x, oo)
            )
            for case in self._branches()
        )

    def _in_the_limit(self, count: Symbol) -> Derivation:
        value, conditions = as_it_grows(self.value, self.conditions, count)
        if self.cases and self.cases[0].value.has(Sum) and any(isinstance(c, Ne) for c in conditions):
            summed = self.cases[0]
            shared = tuple(c for c in summed.conditions if c in self.conditions)
            if spare := removable(self.value, summed.value, shared, value):
                value, conditions = as_it_grows(
                    self.value, tuple(c for c in self.conditions if c not in spare), count
                )
        step = Step(value, "in the limit #1", (Replacement("#1 -> oo", r"#1\to\infty", count),))
        domain = value.args[0].cond if self.domain is not None and value.is_Piecewise else self.domain
        return replace(
            self,
            value=value,
            conditions=conditions,
            steps=(*self.steps, step),
            cases=(),
            domain=domain,
            optimum=None,
            known=(),
        )

    def map(self, function: Callable[[Expr], Any]) -> Derivation:
        """A new result with `function`, such as `sympy.log`, applied to the value and to each case.

        The conditions are kept, and none is added for the function's own domain.
        """

        def mapped(value: Expr) -> Expr:
            try:
                return exact(function(value))
            except SymboundsError:
                raise
            except Exception as error:  # The function is the user's.
                raise InputError(
                    f"The function given to map failed on {brief(value)}: {type(error).__name__}: "
                    f"{brief(error)}. It gets a formula, so use sympy's functions and not math's or numpy's."
                ) from error

        value = mapped(self.value)
        cases = (replace(case, value=mapped(case.value)) for case in self.cases)
        return replace(
            self,
            value=value,
            cases=tuple(case for case in cases if not case.value.has(S.NaN, S.ComplexInfinity)),
            steps=(*self.steps, Step(value, "a function of the value above")),
            label=None,
            optimum=None,
        )

    def estimate(self, seed: int = 0) -> Estimate:
        """The value and its error, once every symbol has a value. It samples what has no closed form.

        Returns an `Estimate`, `(value, error)`, in which the error is four standard errors. `seed` fixes the
        draws.
        """
        return Estimate.of(self.value, seed)

    def __float__(self) -> float:
        if sampled_parts(self.value) and not self.value.free_symbols:
            raise InputError("This quantity is known only by sampling: use .estimate().")
        return self.estimate().value

    def _sympy_(self) -> NoReturn:
        # Without this, SymPy would read a result through `__float__`, and lose its exactness and conditions.
        raise _NotSympy("A SymPy function would drop a result's conditions: use .map(), or .value.")

    # NumPy's numbers then leave an operation to the methods below.
    __array_ufunc__ = None

    def __add__(self, other: Any) -> Derivation:
        return _combine(SUM, self, other)

    def __radd__(self, other: Any) -> Derivation:
        return _combine(SUM, other, self)

    def __sub__(self, other: Any) -> Derivation:
        return _combine(DIFFERENCE, self, other)

    def __rsub__(self, other: Any) -> Derivation:
        return _combine(DIFFERENCE, other, self)

    def __mul__(self, other: Any) -> Derivation:
        return _combine(PRODUCT, self, other)

    def __rmul__(self, other: Any) -> Derivation:
        return _combine(PRODUCT, other, self)

    def __truediv__(self, other: Any) -> Derivation:
        return _combine(QUOTIENT, self, other)

    def __rtruediv__(self, other: Any) -> Derivation:
        return _combine(QUOTIENT, other, self)

    def __pow__(self, other: Any) -> Derivation:
        return _combine(POWER, self, other)

    def __rpow__(self, other: Any) -> Derivation:
        return _combine(POWER, other, self)

    def __neg__(self) -> Derivation:
        return self * -1

    def __pos__(self) -> Derivation:
        return self

    def __le__(self, other: Any) -> Comparison[Derivation]:
        return _compare(self, "<=", other)

    def __lt__(self, other: Any) -> Comparison[Derivation]:
        return _compare(self, "<", other)

    def __ge__(self, other: Any) -> Comparison[Derivation]:
        return _compare(self, ">=", other)

    def __gt__(self, other: Any) -> Comparison[Derivation]:
        return _compare(self, ">", other)


class _NotSympy(SympifyError, TypeError):
    """On a `SympifyError`, SymPy's operators give way to those of the other operand."""

    def __str__(self) -> str:
        return str(self.expr)


def _operands(*things: Any) -> list[Derivation]:
    """Each as a result, or none at all if one is no number or formula."""
    if not all(isinstance(x, Derivation | Expr | Real | Decimal) for x in things):
        return []
    results = [x if isinstance(x, Derivation) else Derivation(exact(x)) for x in things]
    for result in results:
        if not isinstance(result.value, Expr) or result.value.is_Matrix:
            raise InputError(f"{brief(result.value)} is not a number.")
        if result.known and result.value.is_Symbol:
            raise UnsupportedError(
                f"{result.value} is known only through the bounds in .known. "
                "Use those, or judge it with paper.claim(derived=..., printed=...)."
            )
    if len({x.dimension for x in results} - {None}) > 1:
        raise UnsupportedError("The results hold vectors of different dimensions: put those in with .subs().")
    return results


def _compare(left: Derivation, op: str, right: Any) -> Any:
    sides = _operands(left, right)
    return Comparison(sides[0], op, sides[1]) if sides else NotImplemented


def _combine(operation: Operation, left: Any, right: Any) -> Any:
    if not (sides := _operands(left, right)):
        return NotImplemented
    a, b = sides
    known = merge(a.known, b.known)
    ours, theirs = ([(case.value, case.conditions) for case in x._branches()] for x in sides)
    # Tidying could reshape a term that the known bounds speak of.
    (value, conditions), *cases = combined(operation, ours, theirs, neat=not known)
    domains = [x.domain for x in sides if x.domain is not None]
    keeps_domain = domains and operation is not POWER and (operation is not QUOTIENT or b.domain is None)
    step = Step(value, operation.words, tuple(x.value if x.label is None else x.label for x in sides))
    return Derivation(
        value,
        conditions,
        (*a.steps, *(x for x in b.steps if x not in a.steps), step),
        tuple(Case(*case) for case in cases),
        domain=And(*domains) if keeps_domain else None,
        dimension=b.dimension if a.dimension is None else a.dimension,
        known=known,
        rests_on=tuple(dict.fromkeys(a.rests_on + b.rests_on)),
        model=(*a.model, *(x for x in b.model if x not in a.model)),
    )


def _step(label: Expr | None, value: Expr, because: str, *terms: Basic) -> Step:
    return Step(value, because, terms) if label is None else equation(label, value, because, *terms)


def _listed(given: Values) -> tuple[str, list[Basic]]:
    """A substitution as the words and the terms of a step, in full if a step has room for it."""
    values = {
        x: Tuple(*v) if isinstance(v, tuple) and len(v) <= 9 and _all_formulas(v) else v
        for x, v in given.items()
    }
    if not 0 < len(values) <= 9 or not _all_formulas(values.values()):
        return "#1", [Replacement("the given values", r"\text{the given values}")]
    every, one = ("#1[...] -> #2", r"{#1}_{\bullet}\mapsto{#2}"), ("#1 -> #2", r"#1\mapsto{#2}")
    terms = [Replacement(*(every if isinstance(x, IndexedBase) else one), x, v) for x, v in values.items()]
    return ", ".join(f"#{place}" for place in range(1, len(terms) + 1)), terms


def _all_formulas(values: Iterable[Any]) -> bool:
    return all(isinstance(value, Expr | Tuple) for value in values)
