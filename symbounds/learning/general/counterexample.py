"""A search among small finite models for one that breaks a general bound.

A model's loss has a range of width `b`, so `b^2 lam^2 / 8` is an envelope of both tails.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from sympy import Add, Basic, Expr, IndexedBase, Integer, Le, S, Sum
from sympy.core.relational import Relational

from symbounds.algebra.conditions import Conditions
from symbounds.algebra.labels import Label
from symbounds.algebra.substitute import Values, substitute
from symbounds.algebra.sums.ranges import peel
from symbounds.convert.inert import inert
from symbounds.convex.names import envelope_label
from symbounds.errors import DomainError
from symbounds.learning.bound import HOEFFDING
from symbounds.learning.finite.rivals import mean_information, rounds
from symbounds.learning.finite.tables import Situation
from symbounds.learning.general.bounded import LAM, envelope, inverse
from symbounds.learning.general.models import Model, describe, models, small_sizes
from symbounds.learning.general.proof import bound_steps, dataset_steps
from symbounds.learning.general.quantities import Average, DatasetInformation, Information, InverseDual
from symbounds.learning.general.terms import Terms
from symbounds.numeric.balls.evaluate import truth
from symbounds.probability.finite.information import information
from symbounds.probability.finite.laws import mix
from symbounds.prover.general import by_decoupling
from symbounds.prover.refute.refuter import Witness
from symbounds.prover.refute.report import sides_of
from symbounds.prover.refute.witness import failing
from symbounds.results import Point, Step, Verdict
from symbounds.results.step import equation
from symbounds.rules.values import to_sympy
from symbounds.statements.statement import Statement
from symbounds.statements.terms import call

_PRECISION = 256


def counterexample(
    claim: Sequence[Relational], terms: Terms, conditions: Conditions, statement: Statement
) -> Verdict | None:
    """The refutation by the first model on which the claim is defined and fails."""
    mentioned = set().union(*(terms.parameters(part) for part in (*claim, *(terms.loss or ()))))
    for model in models(small_sizes(terms, conditions, mentioned)):
        if terms.loss:
            least, most = (substitute(end, dict(model.sizes.values)) for end in terms.loss)
            model = replace(model, scale=most - least, offset=least)
        instance = _Instance(model, terms)
        try:
            sides = [[instance.value(side, dict(model.sizes.values)) for side in part.args] for part in claim]
        except DomainError:
            continue
        if any(side.has(S.NaN, S.ComplexInfinity) for pair in sides for side in pair):
            continue
        concrete = (call(part.rel_op, *map(inert, pair)) for part, pair in zip(claim, sides, strict=True))
        point = instance.point()
        given = {inert(x): inert(value) for x, value in point.items()}
        if relation := failing(Statement(tuple(concrete), statement.assumptions), given, lenient=True):
            verdict = instance.refutation(point, sides_of(Witness(given, relation)))
            return _hinted(verdict, claim, statement, terms)
    return None


def _hinted(refuted: Verdict, claim: Sequence[Relational], statement: Statement, terms: Terms) -> Verdict:
    """With the lemma's own bound from each tail that a refuted claim mentions, if the kernel accepts it."""
    because = "from Donsker-Varadhan" + ", with envelopes given the active set" * terms.federated
    for sign in sorted({x.sign for part in claim for x in part.atoms(InverseDual)}, reverse=True):
        whole = any(part.has(DatasetInformation) for part in claim)
        bound = (dataset_steps if whole else bound_steps)(terms, sign)[-1].statement
        verdict = by_decoupling(replace(statement, claim=(inert(bound),)), is_met=True)
        if verdict is not None and verdict.status == "proved":
            refuted = replace(refuted, hints=(*refuted.hints, Step(bound, because)))
        elif verdict is not None and verdict.cut_short:
            refuted = refuted.stopped(verdict.reason)
    return refuted


class _Instance:
    """The abstract terms' exact values in one model."""

    def __init__(self, model: Model, terms: Terms) -> None:
        self.model, self.terms, self.tables = model, terms, model.tables()
        self.situations = self.tables.situations(1, True)
        population, empirical = self.tables.risks(1)
        self.gen = population - empirical
        self.informations: dict[Basic, Expr] = {}

    def value(self, e: Basic, point: Values, situation: Situation | None = None) -> Expr:
        terms = self.terms
        if not e.has(Label):
            return substitute(e, point)
        if e == terms.gen:
            return self.gen
        if isinstance(e, Average):
            _, k, i = terms.indices
            parts = (
                to_sympy(share) * self.value(e.args[2], {**point, k: Integer(user), i: Integer(sample)}, one)
                for share, one, user, sample in self.tables.samples(1, True)
            )
            return Add(*parts)
        if isinstance(e, Information):
            return self._information(e, point, situation)
        if isinstance(e, DatasetInformation):
            if e not in self.informations:
                self.informations[e] = mean_information(rounds(self.tables, 1, "dataset"), "dataset").inside
            return self.informations[e]
        if isinstance(e, InverseDual):
            u = self.value(e.args[2], point, situation)
            if u != 0 and truth(Le(0, u, evaluate=False), {}, _PRECISION) is not True:
                raise DomainError("An inverse dual is not defined below 0.")
            return inverse(self.model.scale, u)
        if isinstance(e, Sum):
            term, (index, *limits) = peel(e)
            first, last = (self.value(limit, point) for limit in limits)
            if not (first.is_Integer and last.is_Integer):
                raise DomainError("A sum needs whole limits.")
            return Add(
                *(self.value(term, {**point, index: Integer(j)}, situation) for j in range(first, last + 1))
            )
        return e.func(*(self.value(argument, point, situation) for argument in e.args))

    def _information(self, label: Expr, point: Values, situation: Situation | None) -> Expr:
        terms, sizes = self.terms, self.model.sizes.samples
        places = [substitute(part, point) for part in label.args[2:]]
        k, i = [S.One, S.One, *places][-2:]
        if k not in range(1, len(sizes) + 1) or i not in range(1, sizes[k - 1] + 1):
            raise DomainError("There is no such sample.")
        if terms.federated and label.args[2] != terms.indices[0]:
            raise DomainError("The model stands for one round only.")
        given = [situation] if situation and type(label) is Information else self.situations
        joint = mix((one.probability, self.tables.joint(1, one, int(k), int(i))) for one in given)
        chance = to_sympy(sum(one.probability for one in given))
        value = information([joint], self.tables.weights).inside / chance
        self.informations.setdefault(label.func(*label.args[:2], *places), value)
        return value

    def point(self) -> Point:
        point, sizes = Point(), self.model.sizes
        for unknown, value in sizes.values:
            count = len(value) if isinstance(value, tuple) else max(len(sizes.samples), *sizes.samples)
            entries = (
                [unknown[k + 1] for k in range(count)] if isinstance(unknown, IndexedBase) else [unknown]
            )
            point.update({x: substitute(x, {unknown: value}) for x in entries})
        return point

    def refutation(self, point: Point, sides: tuple[Expr, Expr] | None) -> Verdict:
        model, terms = self.model, self.terms
        sample, output = ("the sample", "the output") if terms.ranges else ("X", "Y")
        story = self._story(sample, output)
        psi = envelope(model.scale)
        because = "an envelope, by Hoeffding's lemma"
        steps = [Step(None, story), *(equation(envelope_label(s, LAM), psi, because) for s in (1, -1))]
        steps += [
            equation(label, x, "by enumeration")
            for label, x in [*self.informations.items(), (terms.gen, self.gen)]
        ]
        point[terms.gen] = self.gen
        return Verdict(
            "refuted",
            counterexample=point,
            sides=sides,
            steps=tuple(steps),
            rests_on=(HOEFFDING,),
            reason=f"It fails with psi_+ = psi_- = {psi} on a finite model. {story}",
        )

    def _story(self, sample: str, output: str) -> str:
        model, sizes = self.model, self.model.sizes
        count = max(sizes.samples)
        names = [f"sample {j + 1}" for j in range(count)] if count > 1 else [sample]
        fusion = describe(model.fusion, [f"model {j + 1} of those sent" for j in range(sizes.active)])
        if len(self.terms.ranges) > 1:
            padding = " (0 for a sample that a user lacks)" * (min(sizes.samples) < count)
            rule = f"a user's model is {describe(model.local, names)}{padding}; {output} is {fusion}"
        else:
            rule = f"{output} is {describe(tuple(model.fusion[bit] for bit in model.local), names)}"
        noise = f", flipped with probability {model.flip}" * (model.flip != 0)
        loss = (
            "1 if they differ and else 0"
            if model.loss == (0, 1, 1, 0)
            else describe(model.loss, [sample, output])
        )
        scale = f"{model.offset} plus " * (model.offset != 0) + f"{model.scale} times: " * (model.scale != 1)
        return (
            f"{sample[0].upper()}{sample[1:]} is 1 with probability {model.bias} and else 0; "
            f"{rule}{noise}; "
            f"the loss of {sample} and {output} is {scale}{loss}."
        )
