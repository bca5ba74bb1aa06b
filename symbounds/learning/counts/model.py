"""A problem read as formulas in the counts: the law of its output, and its loss."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from typing import Any, NoReturn

from sympy import (
    Add,
    Basic,
    Dummy,
    Expr,
    Float,
    Ge,
    Lambda,
    Le,
    Mul,
    Ne,
    Or,
    Piecewise,
    Pow,
    S,
    Tuple,
    ordered,
)
from sympy.core.symbol import Str

from symbounds import prover
from symbounds.algebra.conditions import Conditions, balanced, is_whole, merge
from symbounds.algebra.rational import factored
from symbounds.algebra.signs import evident, pruned
from symbounds.algebra.substitute import substitute
from symbounds.algebra.values import variables
from symbounds.errors import ModelError, UnsupportedError, brief
from symbounds.functions.counts.mean import CountMean
from symbounds.learning.counts.arguments import Tally, Totals
from symbounds.learning.counts.trial import hold_against_numbers
from symbounds.learning.finite.rules import Rules, squared_error
from symbounds.learning.spec import Spec
from symbounds.probability.finite.information import ranges
from symbounds.probability.finite.laws import Law, Weights, add_to
from symbounds.rules.adapter import Rule
from symbounds.rules.paths import follow
from symbounds.rules.values import Value, to_sympy

_MOST_VALUES = 16
_MOST_TRIED = 4

# Exactly one of the branches applies.
Branches = list[tuple[Conditions, Any]]


class CountModel:
    """The users' samples are pooled, so there are `size` in all, and `batch` for each of the `users`.

    - `law`: that of a sample.
    - `counts`: a symbol for each value that the rules tell apart. The samples of `other` values are the rest.
    - `branches`: the law of the output, on each way through the rules.
    - `local`: the same for a user's model, in the counts of that user's samples.
    """

    def __init__(self, spec: Spec) -> None:
        if spec.paradigm == "federated":
            _refuse("A symbolic size of finite data needs a centralized or a distributed problem")
        self.spec, self.rules = spec, Rules(spec)
        _, user, sample = spec.indices
        self.users: Expr = S.One if user is None else spec.family.ranges[user]
        self.batch: Expr = spec.family.ranges[sample]
        self.size = self.users * self.batch
        if spec.family.varies_with or user in variables(self.batch):
            _refuse("The users' counts are pooled, so all users need one law and one size")
        self.weights = Weights([self.rules.law(1, 1)])
        self.law = {x: to_sympy(p) for x, p in self.rules.law(1, 1).items()}
        if len(self.law) > _MOST_VALUES:
            _refuse(f"The law has {len(self.law)} values, and counts are kept of at most {_MOST_VALUES}")
        self.counts = {x: _count(j) for j, x in enumerate(self.law)}
        self._every_count = tuple(self.counts.values())
        self._divisions: list[Any] = []
        self._given = merge(
            *([is_whole(x)] * (not x.is_integer) + [Ge(x, 1)] for x in (self.users, self.batch)),
            ranges(self.weights, closed=True),
        )
        name = "The algorithm" if user is None else "The local rule"
        self.local = self._laws(name, spec.local, Tally(self.counts, self.batch, spec.where), self.batch)
        hold_against_numbers(name, spec, self.counts, self.local)
        self.branches = self.local if spec.fusion is None else self._fused(spec.fusion)
        self._drop_counts()
        self.loss = cache(self._loss)
        self._needed = pruned(merge(self._given, self._needs()))

    @property
    def conditions(self) -> Conditions:
        """Those of the model. The loss may add to them, once it is read."""
        return merge(self._needed, (c for c in self._divisions if not evident(c, self._needed)))

    def _follow(self, name: str, function: Any, run: Callable[[Rule], Any], size: Expr) -> Branches:
        def impossible(path: Conditions) -> bool:
            return prover.holds(Or(*(~condition for condition in path)), self.within(size))

        counts = {*self.counts.values(), *variables(self.size)}
        found = []
        for taken, answer, divisors in follow(name, function, counts, run, impossible):
            path = tuple(map(self._exact, taken))
            parts = [*answer, *answer.values()] if isinstance(answer, dict) else [answer]
            for index in variables(*path, *map(as_term, parts)) & self.spec.family.ranges.keys():
                _refuse(f"{name} depends on the index {index}, but counts treat all users and samples alike")
            for divisor in _cancelled(map(self._exact, divisors), Tuple(*path, *map(as_term, parts))):
                self._require_nonzero(name, divisor, path, size)
            found.append((path, answer))
        return found

    def _require_nonzero(self, name: str, divisor: Expr, path: Conditions, size: Expr) -> None:
        counts = self._every_count
        if not divisor.has(*counts):
            self._divisions.append(Or(Ne(divisor, 0), *(~c for c in path if not c.has(*counts))))
        elif not prover.holds(Ne(divisor, 0), merge(self.within(size), path)):
            raise ModelError(
                f"{name} divides by a formula in the counts that cancels, and is not shown never to be 0. "
                "Give that case a branch of its own."
            )

    def _exact(self, condition: Any) -> Any:
        read = self.rules.reader.value
        return condition.xreplace({x: to_sympy(read(x, {}, "A rule")) for x in condition.atoms(Float)})

    def _laws(self, name: str, function: Any, argument: Totals, size: Expr) -> Branches:
        def run(rule: Rule) -> Law:
            law = self.rules.reader.law(rule.at({}, argument), {}, name)
            return {value: to_sympy(p) for value, p in law.items()}

        return self._follow(name, function, run, size)

    def _fused(self, fusion: Callable[..., Any]) -> Branches:
        """A model that is affine in the user's counts adds up to the same function of the pooled counts."""
        counts = list(self.counts.values())

        def total(model: Value) -> Any:
            if isinstance(model, tuple):
                return tuple(map(total, model))
            if isinstance(model, str) or not is_affine(to_sympy(model), counts):
                _refuse(_POOLED)
            return to_sympy(model) + (self.users - 1) * to_sympy(model).xreplace(
                dict.fromkeys(counts, S.Zero)
            )

        if len(self.local) > 1 or len(self.local[0][1]) > 1:
            _refuse(_POOLED)
        pooled = total(*self.local[0][1])
        models = Totals("models", lambda: pooled, self.users, self.spec.where)
        return self._laws("The fusion rule", fusion, models, self.size)

    def _drop_counts(self) -> None:
        """One count is the size less the others. It is chosen to leave the fewest that the rules use."""
        every = Add(*self.counts.values())

        def without(k: Expr) -> tuple[Branches, Branches, dict[Value, Expr]]:
            local = self._put(self.local, {k: self.batch - every + k})
            output = (
                local if self.spec.fusion is None else self._put(self.branches, {k: self.size - every + k})
            )
            used = variables(outcomes(local), outcomes(output))
            return local, output, {x: j for x, j in self.counts.items() if j in used}

        mentioned = variables(outcomes(self.local))
        tried = sorted(self.counts.values(), key=lambda k: k in mentioned)[:_MOST_TRIED]
        self.local, self.branches, counts = min(map(without, tried), key=lambda x: len(x[2]))
        self.counts = counts or dict(list(self.counts.items())[-1:])
        self.other = [x for x in self.law if x not in self.counts]

    def _put(self, branches: Branches, values: dict[Basic, Expr]) -> Branches:
        found: Branches = []
        for path, law in branches:
            conditions = merge(substitute(condition, values) for condition in path)
            if S.false not in conditions and not any(~c in conditions for c in conditions):
                changed: Law = {}
                found.append((conditions, changed))
                for value, p in law.items():
                    add_to(changed, self._value_at(value, values), substitute(p, values))
        return found

    def _value_at(self, value: Value, values: dict[Basic, Expr]) -> Value:
        if isinstance(value, tuple):
            return tuple(self._value_at(part, values) for part in value)
        if not isinstance(value, Expr):
            return value
        value = substitute(value, values)
        is_neat = value.is_Rational or not value.is_rational_function()
        return self.rules.reader.value(value, {}, "A rule") if is_neat else factored(value)

    def within(self, size: Expr) -> Conditions:
        """What is known of the counts of `size` samples, and of the parameters."""
        total = Add(*self.counts.values())
        whole = [Ge(total, size)] * (len(self.counts) == len(self.law))
        return merge(self._given, [Le(total, size), *whole], self.spec.assumed(*self.law.values(), size))

    def corners(self, x: Expr) -> list[Expr]:
        """Its values where all the samples are alike."""
        nothing = dict.fromkeys(self.counts.values(), S.Zero)
        points = [nothing] * bool(self.other) + [{**nothing, k: self.size} for k in nothing]
        return [factored(substitute(x, point)) for point in points]

    def _needs(self) -> Iterable[Any]:
        """That the rules' probabilities are not negative, and that they do not divide by 0."""
        counts, known = list(self.counts.values()), self.within(self.size)
        for path, law in self.branches:
            unless = [~condition for condition in path if not condition.has(*counts)]
            for power in Tuple(outcomes([((), law)]), *path).atoms(Pow):
                if power.exp.is_negative and not power.has(*counts):
                    yield Or(Ne(power.base, 0), *unless)
            for p in map(factored, law.values()):
                if evident(Ge(p, 0), known) or (p.has(*counts) and prover.holds(Ge(p, 0), (*known, *path))):
                    continue
                needed = [balanced(Ge, x) for x in self.corners(p)] if is_affine(p, counts) else [S.false]
                if S.false in needed:
                    raise ModelError(
                        f"A rule gives the probability {brief(p)}, which is not shown to be at least 0 for "
                        "all counts. State what that needs with assume=, or clip it with max and min."
                    )
                yield from (Or(condition, *unless) for condition in needed)

    def _loss(self, sample: Value, output: Value) -> Expr:
        def number(raw: Any) -> Expr:
            return to_sympy(self.rules.reader.number(raw, {}, "The loss"))

        if self.spec.loss is None:
            return number(squared_error(sample, output))
        found = self._follow(
            "The loss", self.spec.loss, lambda f: number(f.at({}, sample, output)), self.size
        )
        return by_branch(found)

    def expected(self, term: Callable[[Value], Expr], size: Expr | None = None) -> Expr:
        """The mean of a function of the output, which may mention the counts too."""
        pieces = [(path, Add(*(p * term(w) for w, p in law.items()))) for path, law in self.branches]
        body = by_branch([(path, factored(x) if x.is_rational_function() else x) for path, x in pieces])
        return self.over(CountMean, body, size=size)

    def over(self, function: type, body: Basic, *more: Expr, size: Expr | None = None) -> Expr:
        """One of the functions of `functions.counts`, on the counts of all the samples or of `size`."""
        chances = Tuple(*(self.law[x] for x in self.counts))
        return function(
            Lambda(tuple(self.counts.values()), body), self.size if size is None else size, chances, *more
        )

    def on_fresh_sample(self, output: Value, then: Callable[[Expr], Expr] = lambda loss: loss) -> Expr:
        """The mean of a function of the loss of that output."""
        return Add(*(p * then(self.loss(x, output)) for x, p in self.law.items()))

    @cached_property
    def risk(self) -> Expr:
        return self.expected(self.on_fresh_sample)

    @cached_property
    def mean_square(self) -> Expr:
        """That of the loss on a fresh sample."""
        return self.expected(lambda w: self.on_fresh_sample(w, lambda loss: loss**2))

    def losses(self, sign: int) -> Tuple:
        """Given the counts, the law of the loss on a fresh sample, times `sign`."""
        return outcomes([(path, self._losses(law, sign)) for path, law in self.branches])

    def _losses(self, outputs: Law, sign: int) -> Law:
        law: Law = {}
        for w, q in outputs.items():
            for x, p in self.law.items():
                add_to(law, sign * self.loss(x, w), p * q)
        return law


_POOLED = (
    "The users' counts are pooled, so the local rule must be affine in its counts, with no branch and no "
    "randomness, as data.mean() is"
)


def _cancelled(divisors: Iterable[Expr], answer: Basic) -> list[Expr]:
    """The factors of the divisors that are no poles of the answer. At those, nothing else would object."""

    def zeros(x: Expr) -> set[Expr]:
        powers = (factor.as_base_exp() for factor in Mul.make_args(factored(x)))
        bases = (base for base, power in powers if not power.is_negative and not base.is_nonzero)
        return {-base if base.could_extract_minus_sign() else base for base in bases}

    def lowest(x: Basic) -> Basic:
        return Tuple(*map(lowest, x)) if isinstance(x, Tuple) else factored(x) if isinstance(x, Expr) else x

    found = {zero for x in divisors if not x.is_number for zero in zeros(x)}
    poles = (x.base for x in lowest(answer).atoms(Pow) if x.exp.is_negative) if found else ()
    return list(ordered(found.difference(*map(zeros, poles))))


def _refuse(reason: str) -> NoReturn:
    raise UnsupportedError(f"{reason}. Otherwise give small sizes as numbers, or use .simulate().")


@cache
def _count(place: int) -> Dummy:
    """The same symbols for every model, so that equal results look equal."""
    return Dummy(f"k_{place}", integer=True, nonnegative=True, dummy_index=-2000 - place)


def is_affine(x: Expr, counts: Sequence[Expr]) -> bool:
    return bool(x.is_polynomial(*counts)) and not any(x.diff(k).has(*counts) for k in counts)


def by_branch(branches: Branches) -> Expr:
    """One test at each level. SymPy would multiply out the whole paths, which takes exponential time."""
    path, first = min(branches, key=lambda branch: bool(branch[0]))
    if not path or all(x == first for _, x in branches):
        return first

    def given(test: Any) -> Branches:
        return [(tuple(c for c in rest if c != test), x) for rest, x in branches if ~test not in rest]

    yes, no = given(path[0]), given(~path[0])
    no = [(rest, x) for rest, x in no if path[0] not in rest]
    return Piecewise((by_branch(yes), path[0]), (by_branch(no), True)) if no else by_branch(yes)


def as_term(value: Value) -> Basic:
    """A value in SymPy, where a string is no symbol."""
    if isinstance(value, tuple):
        return Tuple(*map(as_term, value))
    return Str(value) if isinstance(value, str) else to_sympy(value)


def outcomes(branches: Branches) -> Tuple:
    """Pairs `(weight, value)`, with the weight 0 off the branches that give the value."""
    values = dict.fromkeys(value for _, law in branches for value in law)
    weights = (by_branch([(path, law.get(value, S.Zero)) for path, law in branches]) for value in values)
    return Tuple(*(Tuple(weight, as_term(value)) for weight, value in zip(weights, values, strict=True)))
