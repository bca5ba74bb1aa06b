"""Bounds that hold for every model: from your own information and envelopes, or as printed, to be judged."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations
from math import comb
from typing import Any, get_args

from sympy import Add, Basic, Dummy, Expr, Ge, Integer, Le, S, Sum, Symbol, Tuple
from sympy.core.relational import Relational

from symbounds import prover
from symbounds.algebra.conditions import Conditions, merge
from symbounds.algebra.labels import Label
from symbounds.algebra.signs import evident
from symbounds.algebra.substitute import substitute
from symbounds.algebra.sums.normal import name_indices, normal_form
from symbounds.algebra.tidy import tidy
from symbounds.algebra.values import exact, variables
from symbounds.convert.inert import inert, variable
from symbounds.convex.names import envelope_label
from symbounds.errors import DomainError, InputError, ModelError, UnsupportedError
from symbounds.learning.bound import DONSKER_VARADHAN, HOEFFDING, SUPERADDITIVITY, Bound, envelope_variable
from symbounds.learning.general.bounded import LAM, envelope, for_any_envelope
from symbounds.learning.general.proof import bound_steps, dataset_steps, proof_steps
from symbounds.learning.general.quantities import (
    Average,
    DatasetInformation,
    Information,
    InverseDual,
    inverse,
)
from symbounds.learning.general.terms import Terms
from symbounds.learning.spec import Kind
from symbounds.notation.read.scope import Scope
from symbounds.probability.family import is_sequence, read_parameter, read_ranges
from symbounds.results import Case, Derivation, Step, Verdict
from symbounds.results.step import equation

_MOST_ACTIVE_SETS = 100_000
_BY_RANGE = "an envelope, by Hoeffding's lemma on the range of the loss"


class _General:
    """What a single pair and a learning problem share."""

    def __init__(self, terms: Terms, assume: Any) -> None:
        self._terms, self._assume = terms, assume

    def psi_plus_inverse(self, u: Any) -> Expr:
        """The inverse dual, at `u`, of any envelope of the upper tail."""
        return self._terms.inverse(1, exact(u))

    def psi_minus_inverse(self, u: Any) -> Expr:
        """The inverse dual, at `u`, of any envelope of the lower tail."""
        return self._terms.inverse(-1, exact(u))

    def _names(self, *things: Any) -> Scope:
        terms = self._terms
        return Scope(*terms.ranges, *terms.ranges.values(), terms.active, terms.loss, self._assume, *things)

    def bounds(
        self,
        information: Any = None,
        *,
        psi_plus: Any = None,
        psi_minus: Any = None,
        assume: Any = (),
        kind: str = "sample",
    ) -> tuple[Derivation, Derivation]:
        """The lower and the upper bound. What is not given stays abstract, unless the loss has a range.

        `information` may be any upper bound on each sample's, and may mention the indices. An envelope is
        an expression in `lam`, taken on trust as one; it may mention the user's index. With `kind="dataset"`,
        `information` is one number, at least `I(S; W)`, and the users' envelopes are averaged.
        """
        terms, whole = self._terms, self._whole(kind)
        scope = self._names(information, psi_plus, psi_minus, assume)
        conditions = merge(terms.conditions, scope.assumptions([self._assume, assume]))
        if information is None:
            amount = terms.information() if whole is None else whole
        else:
            summed = {index: terms.ranges[index] for index in terms.summed}
            amount = read_parameter("the information", information, summed, scope)
            conditions = merge(conditions, self._on_every_sample(Ge(amount, 0), conditions))
        if whole is not None:
            if variables(amount) & set(terms.summed):
                raise InputError(
                    f"I(S; W) is one number for all the samples, but {amount} mentions an index."
                )
            amount /= whole.parts[0]
        lower, upper = (
            self._side(sign, amount, psi, scope, conditions, whole is not None)
            for sign, psi in ((1, psi_plus), (-1, psi_minus))
        )
        for case in information.cases if isinstance(information, Derivation) else ():
            if any(c.has(*terms.summed) for c in set(case.conditions) - set(information.conditions)):
                continue  # That case is about one sample, and a bound is about all of them.
            there = Derivation(case.value, case.conditions)
            pair = self.bounds(there, psi_plus=psi_plus, psi_minus=psi_minus, assume=assume, kind=kind)
            lower, upper = map(_with_case, (lower, upper), pair)
        return lower, upper

    def _whole(self, kind: str) -> Expr | None:
        """The information of all the samples, if that is the kind."""
        if kind not in get_args(Kind):
            raise InputError(f"kind must be 'sample' or 'dataset', not {kind!r}.")
        if kind not in ("sample", "dataset") or (kind == "dataset" and not self._terms.ranges):
            raise UnsupportedError(
                f'{self} has no kind="{kind}". A problem with sb.Discrete data has them all.'
            )
        return self._terms.dataset() if kind == "dataset" else None

    def _on_every_sample(self, condition: Any, known: Conditions) -> Conditions:
        if condition is S.false:
            raise DomainError("Information cannot be negative.")
        return () if evident(condition, known) or prover.holds(condition, known) else (condition,)

    def _side(
        self, sign: int, amount: Expr, psi: Any, scope: Scope, conditions: Conditions, whole: bool
    ) -> Derivation:
        terms, bound = self._terms, Bound(sign, conditions)
        steps = list((dataset_steps if whole else bound_steps)(terms, sign))
        term = inverse(sign, amount) if whole else terms.inverse(sign, amount)
        bound.cite(*[SUPERADDITIVITY] * whole)
        because = "the envelope, as given"
        if psi is None and terms.loss:
            psi, because = envelope(terms.loss[1] - terms.loss[0]), _BY_RANGE
            bound.cite(HOEFFDING)
        if psi is not None:
            formula = scope.expression(psi)
            lam = envelope_variable(formula)
            if whole and variables(formula) & set(terms.summed):
                formula = psi = self._average(formula, conditions)
                because = "the average of the envelopes, as given"
            abstract, term = term, bound.inverse(psi if isinstance(psi, Derivation) else formula, lam)(amount)
            conditions = merge(conditions, bound.conditions)
            steps.append(equation(envelope_label(sign, lam), formula, because))
            steps.append(equation(abstract, term, "its inverse dual"))
        for name in (x.name for x in variables(term) if isinstance(x, Symbol)):
            base, _, subscript = name.partition("_")
            if subscript in map(str, terms.summed):
                raise InputError(
                    f"{name} reads as one number for all {subscript}. Write {base}[{subscript}]."
                )
        summed_over = [Le(index, terms.ranges[index]) for index in terms.summed]
        conditions = tuple(c for c in merge(scope.conditions, conditions) if c not in summed_over)
        value = bound.value(term if whole else self._average(term, conditions))
        steps.append(equation(bound.label, value, "with the given terms"))
        return Derivation(value, conditions, tuple(steps), label=bound.label, rests_on=bound.rests_on)

    def _average(self, term: Expr, conditions: Conditions) -> Expr:
        """With equal sizes, or everyone active, each user has the same share as without any schedule."""
        terms = self._terms
        if not term.has(*terms.summed):
            return term
        if term.has(Label):
            return terms.average(term)
        _, k, i = terms.indices
        if terms.federated and terms.ranges[i].has(k) and terms.active != terms.ranges[k]:
            return self._over_active_sets(term)
        value = normal_form(terms.total(term) / terms.samples, conditions)
        return tidy(name_indices(substitute(value, {}), conditions), conditions)

    def _over_active_sets(self, term: Expr) -> Expr:
        terms = self._terms
        _, k, i = terms.indices
        users, active = terms.ranges[k], exact(terms.active)
        if not (users.is_Integer and active.is_Integer) or comb(users, active) > _MOST_ACTIVE_SETS:
            raise UnsupportedError(
                "With unequal users the bound sums over the active sets: give numbers for the users and for "
                f"`active`, with at most {_MOST_ACTIVE_SETS:,} such sets."
            )
        sizes = [substitute(terms.ranges[i], {k: Integer(j + 1)}) for j in range(users)]
        shares: list[list[Expr]] = [[] for _ in sizes]
        for chosen in combinations(range(users), int(active)):
            share = 1 / (comb(users, active) * Add(*(sizes[j] for j in chosen)))
            for j in chosen:
                shares[j].append(share)
        own = normal_form(Sum(term, (i, 1, terms.ranges[i])))
        return name_indices(
            Add(*(Add(*row) * substitute(own, {k: Integer(j + 1)}) for j, row in enumerate(shares)))
        )

    def prove(self, *claim: Any, assume: Any = ()) -> Verdict:
        """Judge relations among the abstract terms, as a statement about every model and every envelope.

        They are proved only if they follow from the derived bounds, and refuted only by a finite model.
        """
        from symbounds.learning.general.counterexample import counterexample
        from symbounds.prover.general import by_decoupling

        parts = tuple(part for item in claim for part in (item if is_sequence(item) else [item]))
        if not parts or not all(isinstance(part, Relational) for part in parts):
            raise InputError(
                "A general claim is a SymPy relation, such as "
                "problem.gen() <= problem.average(problem.psi_minus_inverse(problem.information())). "
                "Give the two sides of a chain as two relations."
            )
        parts = tuple(map(exact, parts))
        for part in parts:
            self._check(part)
        terms = self._terms
        scope = self._names(*(x for part in parts for x in variables(part)), assume)
        assumed = scope.assumed([self._assume, assume])
        given = [Derivation(S.Zero, terms.conditions), *scope.results]
        question = prover.ask(parts, assumed, given)
        samples = tuple((variable(index), inert(size)) for index, size in terms.ranges.items())
        statement = replace(question.statement, samples=samples)
        verdict, proved = by_decoupling(statement), parts
        for general in for_any_envelope(parts, terms) if verdict is None else ():
            posed = replace(prover.ask(general, assumed, given).statement, samples=samples)
            if (verdict := by_decoupling(posed)) is not None:
                proved, statement = general, posed
                break
        if verdict is None:
            verdict = counterexample(parts, terms, question.conditions, statement)
        elif verdict.status == "proved":
            steps, reason = proof_steps(proved, verdict, terms), "It follows from the decoupling lemma."
            cited = (DONSKER_VARADHAN, *[SUPERADDITIVITY] * any(x.has(DatasetInformation) for x in parts))
            verdict = replace(verdict, steps=steps, rests_on=cited, reason=reason)
            if terms.loss and proved is not parts:
                psi = envelope(terms.loss[1] - terms.loss[0])
                last = [equation(envelope_label(sign, LAM), psi, _BY_RANGE) for sign in (1, -1)]
                last += [Step(part, "the above holds for any envelope, and so for these") for part in parts]
                verdict = replace(verdict, steps=(*steps, *last), rests_on=(*cited, HOEFFDING))
        if verdict is None:
            reason = (
                f"{', '.join(map(str, parts))} was not derived from the lemma, and no small model breaks it."
            )
            verdict = Verdict("undecided", reason=reason)
        return replace(verdict, claim=parts, conditions=question.conditions, statement=statement)

    def _check(self, claim: Basic) -> None:
        terms = self._terms
        for index in terms.parameters(claim) & set(terms.summed):
            raise InputError(f"{claim} leaves the index {index} free: sum over it, or use .average().")
        outside = (
            claim.replace(lambda x: isinstance(x, Average), lambda _: Dummy()) if terms.federated else Tuple()
        )
        for label in claim.atoms(Label):
            if not terms.owns(label):
                raise InputError(f"{label} is not one of this problem's terms.")
            if outside.has(label) and (isinstance(label, InverseDual) or type(label) is Information):
                raise InputError(f"{label} depends on the active set, so it must stand inside .average().")


def _with_case(bound: Derivation, degenerate: Derivation) -> Derivation:
    if degenerate.value.has(S.NaN, S.ComplexInfinity):
        return bound
    return replace(bound, cases=(*bound.cases, Case(degenerate.value, degenerate.conditions)))


class Decoupling(_General):
    """Any pair `(X, Y)` and function `f`: how far `E f` moves when the two are made independent.

    `-psi_+^{*-1}(I(X; Y)) <= gap <= psi_-^{*-1}(I(X; Y))`, where `psi_+(lam)` and `psi_-(lam)` lie above the
    centred CGF of `f` under the product of the marginals, at `lam` and at `-lam`.
    """

    def __init__(self, *, assume: Any = ()) -> None:
        super().__init__(Terms({}), assume)

    def gap(self) -> Expr:
        """`E f(X', Y') - E f(X, Y)`, where `X'` and `Y'` are independent."""
        return self._terms.gen

    def information(self) -> Expr:
        """`I(X; Y)`."""
        return self._terms.information()

    def __repr__(self) -> str:
        return "Decoupling()"


class AnyProblem(_General):
    """Every learning problem of the given sizes, whatever its laws, rules and loss.

    `over` is `{i: n}` for centralized problems, `{k: K, i: n}` for distributed ones, and
    `{t: T, k: K, i: n}` for federated ones, at round `t` with `active` users drawn uniformly.
    `loss=(a, b)` keeps only the problems whose loss lies from `a` to `b`.
    """

    def __init__(
        self, over: Mapping[Symbol, Any], *, active: Any = None, loss: Any = None, assume: Any = ()
    ) -> None:
        scope = Scope(*([*over, *over.values()] if isinstance(over, Mapping) else []), active, loss, assume)
        ranges = read_ranges("AnyProblem", over, scope)
        if not 1 <= len(ranges) <= 3 or (active is not None and len(ranges) < 3):
            raise ModelError(
                "`over` is {i: n}, {k: K, i: n} or {t: T, k: K, i: n}; only the last takes `active`."
            )
        if len(ranges) == 3:
            users = list(ranges.values())[1]
            active = users if active is None else scope.expression(active)
            if active.is_integer is False or S.false in (Ge(active, 1), Le(active, users)):
                raise ModelError(f"active={active} is out of range: it is a whole number from 1 to {users}.")
        super().__init__(Terms(ranges, active, None if loss is None else _range(loss, ranges, scope)), assume)

    def gen(self) -> Expr:
        """The expected generalization error."""
        return self._terms.gen

    def information(self, *, schedule: str = "revealed", kind: str = "sample") -> Expr:
        """`I(one sample; output)`. Federated: given the round's active set, unless the schedule is hidden.

        `kind="dataset"` is `I(S; W)`; federated, of the round's samples, on average over its active sets.
        """
        if schedule not in ("revealed", "hidden"):
            raise InputError(f"schedule must be 'revealed' or 'hidden', not {schedule!r}.")
        if (whole := self._whole(kind)) is None:
            return self._terms.information(schedule == "revealed")
        if schedule == "hidden" and self._terms.federated:
            raise UnsupportedError('kind="dataset" is taken given the active set: drop schedule="hidden".')
        return whole

    def average(self, term: Any) -> Expr:
        """The mean of a term over the samples. Federated: over the active ones, in expectation."""
        return self._terms.average(exact(term))

    def __repr__(self) -> str:
        active = f", active={self._terms.active}" * self._terms.federated
        loss = f", loss={self._terms.loss}" * bool(self._terms.loss)
        return f"AnyProblem({self._terms.ranges}{active}{loss})"


def _range(loss: Any, ranges: Mapping[Symbol, Expr], scope: Scope) -> tuple[Expr, Expr]:
    if isinstance(loss, list | tuple) and len(loss) == 2:
        least, most = map(scope.expression, loss)
        ends = Tuple(least, most)
        is_fixed = not variables(ends) & set(ranges) and not ends.has(S.Infinity, S.NegativeInfinity)
        if is_fixed and (most - least).is_positive is not False:
            return least, most
    raise ModelError(f"loss is a finite range that mentions no index, such as (0, 1), not {loss!r}.")
