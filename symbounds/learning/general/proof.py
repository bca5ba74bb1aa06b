"""Whether a general bound follows from the decoupling lemma, sample by sample.

gen is the average of the samples' gaps. If each side of a claim is an average too, it is enough that the
claim holds for one sample, given only what the lemma says of that sample. The prover decides that.
"""

from __future__ import annotations

from sympy import Abs, Add, Basic, Dummy, Expr, Ge, Le, Lt, Mul, Sum
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symbounds import prover
from symbounds.algebra.conditions import Conditions, merge
from symbounds.algebra.labels import Label
from symbounds.algebra.sums.normal import freshen, name_indices, normal_form
from symbounds.learning.general.lemma import lemma_steps
from symbounds.learning.general.terms import Terms
from symbounds.results import Step
from symbounds.results.step import equation


class _NotAnAverage(Exception):
    """The claim has a form that cannot be taken sample by sample."""


def bound_steps(terms: Terms, sign: int) -> tuple[Step, ...]:
    """The derivation of the lower bound (`sign` 1) or the upper one."""
    if not terms.ranges:
        return lemma_steps(sign)
    gap, inverse = _sample_gap(terms), terms.inverse(sign, terms.information())
    because = "the lemma, with the sample as X, the output as Y and the loss as f"
    because += ", all given the active set, which is independent of the data" * terms.federated
    order = Ge if sign > 0 else Le
    return (
        *(Step(step.statement, step.because, step.terms, depth=1) for step in lemma_steps(sign)),
        Step(order(gap, -sign * inverse, evaluate=False), because),
        equation(
            terms.gen, terms.average(gap), "#1 is the loss on a fresh sample less that on this one", gap
        ),
        Step(order(terms.gen, -sign * terms.average(inverse), evaluate=False), "averaging over the samples"),
    )


def _sample_gap(terms: Terms) -> Expr:
    slots = ",".join(f"#{place + 1}" for place in range(len(terms.summed)))
    return Label(f"gap[{slots}]", rf"\Delta_{{{slots}}}", *terms.summed) if terms.ranges else terms.gen


def follows(claim: Relational, terms: Terms, conditions: Conditions) -> tuple[Step, ...] | None:
    """The steps of a proof, or `None` if there is none of this kind."""
    if claim.rel_op in ("<", "<=", ">", ">=") and isinstance(claim.lts, Abs):
        order = Le if "=" in claim.rel_op else Lt
        halves = [order(sign * claim.lts.args[0], claim.gts, evaluate=False) for sign in (1, -1)]
        first, second = (follows(half, terms, conditions) for half in halves)
        return first and second and (*dict.fromkeys(first + second), Step(claim, "from both signs"))
    one = _OneSample(terms, conditions)
    try:
        sides = [one.averaged(freshen(side)) for side in claim.args]
        goal = claim.func(*map(one.plain, sides), evaluate=False)
    except _NotAnAverage:
        return None
    # An average keeps `<=`, `<` and `=`, but not `!=`.
    if claim.rel_op == "!=" or not prover.holds(goal, merge(conditions, one.facts)):
        return None
    steps = [step for sign in sorted(one.signs) for step in bound_steps(terms, sign)]
    if any(step.statement in (claim, claim.reversed) for step in steps):
        return tuple(steps)
    if terms.ranges:
        count = {one.count: name_indices(terms.samples, [claim])}
        shown = claim.func(*(side.xreplace(count) for side in sides), evaluate=False)
        steps.append(Step(shown, "for each sample, by the prover from the lemma"))
    because = "averaging the line above" if terms.ranges else "by the prover, from the lines above"
    return (*dict.fromkeys(steps), Step(claim, because))


class _OneSample:
    """Real variables for one sample's abstract terms, and the facts that the lemma gives about them."""

    def __init__(self, terms: Terms, conditions: Conditions) -> None:
        self.terms, self.conditions = terms, conditions
        self.count = Dummy("N", positive=True) if terms.samples.has(Sum) else terms.samples
        self.facts: list[Boolean] = [Ge(self.count, 1)]
        self.signs: set[int] = set()
        self._gap, self._information = Dummy("gap", real=True), Dummy("I", nonnegative=True)
        self._names: dict[Basic, Expr] = {
            _sample_gap(terms): self._gap,
            terms.information(): self._information,
        }
        self._names.setdefault(terms.information(revealed=False), Dummy("I", nonnegative=True))

    def averaged(self, side: Expr) -> Expr:
        """The term whose average over the samples is `side`."""
        terms = self.terms
        if not terms.ranges:
            return side
        if not side.has(Label):
            return self._constant(side)
        if side == terms.gen:
            return _sample_gap(terms)
        if isinstance(side, Add):
            return Add(*map(self.averaged, side.args))
        if isinstance(side, Mul):
            first, *others = (factor for factor in side.args if factor.has(Label))
            if not others:
                return self._constant(Mul(*(x for x in side.args if x != first))) * self.averaged(first)
        if terms.is_average(side):
            return self._summand(side.args[2])
        if isinstance(side, Sum) and isinstance(side.function, Mul):
            inner = next((x for x in side.function.args if isinstance(x, Sum) and x.has(Label)), None)
            if inner is not None:  # Bound indices are all distinct, so a factor may move inside.
                factor = Mul(*(x for x in side.function.args if x != inner))
                side = Sum(factor * inner.function, *inner.limits, *side.limits)
        if isinstance(side, Sum) and len(side.limits) == len(terms.ranges) and not terms.federated:
            renamed = side.xreplace(
                {limit[0]: own for limit, own in zip(side.limits, reversed(terms.summed), strict=True)}
            )
            if renamed.limits == terms.total(side.function).limits[-len(side.limits) :]:
                return self.count * self._summand(renamed.function)
        raise _NotAnAverage

    def _summand(self, term: Expr) -> Expr:
        if term.has(self.terms.gen):
            raise _NotAnAverage
        return self._constant(term) if term.has(Sum) else term

    def _constant(self, expression: Expr) -> Expr:
        """With the number of samples, however its sum is written, as one variable."""

        def is_count(part: Basic) -> bool:
            plain = isinstance(part, Sum) and not part.has(Label)
            return plain and normal_form(part, self.terms.conditions) == self.terms.samples

        return expression.replace(is_count, lambda _: self.count)

    def plain(self, term: Basic) -> Basic:
        if term in self._names or not term.has(Label):
            return self._names.get(term, term)
        sign = self.terms.sign_of(term)
        if sign and term == self.terms.inverse(sign, term.args[2]):
            self._names[term] = self._inverse(sign, self.plain(term.args[2]))
            return self._names[term]
        if isinstance(term, Label | Sum):
            raise _NotAnAverage
        return term.func(*map(self.plain, term.args))

    def _inverse(self, sign: int, u: Expr) -> Expr:
        """As the infimum of `(u + psi(lam)) / lam` with `psi >= 0`, it is at least 0 and rises with `u`."""
        known, value = merge(self.conditions, self.facts), Dummy("inverse", nonnegative=True)
        if u == self._information or prover.holds(Ge(u, self._information, evaluate=False), known):
            self.facts.append(Le(-sign * self._gap, value))
            self.signs.add(sign)
        elif not prover.holds(Ge(u, 0, evaluate=False), known):
            raise _NotAnAverage
        return value
