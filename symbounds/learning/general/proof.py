"""The steps by which a general bound follows from the decoupling lemma, sample by sample."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from sympy import Basic, Expr, Ge, Le, Rel, Symbol
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational

from symbounds.algebra.labels import Label
from symbounds.algebra.sums.normal import name_indices, normal_form
from symbounds.convert.build import build
from symbounds.convert.inert import inert
from symbounds.convex.names import envelope_label
from symbounds.learning.general.lemma import lemma_steps
from symbounds.learning.general.quantities import DatasetInformation, inverse
from symbounds.learning.general.terms import Terms
from symbounds.prover.kernel.rules.decoupling import INVERSES, QUANTITIES, Sample
from symbounds.results import Step, Verdict
from symbounds.results.step import equation
from symbounds.statements.terms import Term


def bound_steps(terms: Terms, sign: int) -> tuple[Step, ...]:
    """The derivation of the lower bound (`sign` 1) or the upper one."""
    if not terms.ranges:
        return lemma_steps(sign)
    gap, limit = _sample_gap(terms), terms.inverse(sign, terms.information())
    because = "the lemma, with the sample as #1, the output as #2 and the loss as #3"
    because += ", all given the active set, which is independent of the data" * terms.federated
    order = Ge if sign > 0 else Le
    return (
        *(replace(step, depth=1) for step in lemma_steps(sign)),
        Step(order(gap, -sign * limit, evaluate=False), because, tuple(Label(x, x) for x in "XYf")),
        equation(
            terms.gen, terms.average(gap), "#1 is the loss on a fresh sample less that on this one", gap
        ),
        Step(order(terms.gen, -sign * terms.average(limit), evaluate=False), "averaging over the samples"),
    )


def dataset_steps(terms: Terms, sign: int) -> tuple[Step, ...]:
    """The same from the information of all the samples."""
    *lemma, each, mean, _ = bound_steps(terms, sign)
    whole = terms.dataset()
    level = whole / whole.parts[0]
    order = Ge if sign > 0 else Le
    because = "averaging the lemma at one #1, where #2 is the samples' average envelope"
    lam = Symbol("lambda", positive=True)
    return (
        *lemma,
        each,
        mean,
        Step(
            Le(terms.average(terms.information()), level, evaluate=False),
            "the chain rule, as the samples are independent",
        ),
        Step(
            order(terms.gen, -sign * inverse(sign, level), evaluate=False),
            because,
            (lam, envelope_label(sign, lam)),
        ),
    )


def _sample_gap(terms: Terms) -> Expr:
    slots = ",".join(f"#{place + 1}" for place in range(len(terms.summed)))
    return Label(f"gap[{slots}]", rf"\Delta_{{{slots}}}", *terms.summed) if terms.ranges else terms.gen


def proof_steps(claim: Sequence[Relational], verdict: Verdict, terms: Terms) -> tuple[Step, ...]:
    """For a verdict that the Donsker-Varadhan rule gave."""
    assert verdict.statement is not None
    signs = sorted({INVERSES[used.op] for used in verdict.proof.arguments[0]})
    if any(relation.has(DatasetInformation) for relation in claim):
        steps = [step for sign in signs for step in dataset_steps(terms, sign)]
        steps += [Step(relation, "by the prover, from the lines above") for relation in claim]
        return _once(steps)
    steps = [step for sign in signs for step in bound_steps(terms, sign)]
    for relation in claim:
        if not any(step.statement in (relation, relation.reversed) for step in steps):
            halves = Sample(replace(verdict.statement, claim=(inert(relation),))).relations
            because = "for each sample, by the prover from the lemma"
            steps += [Step(_shown(half, terms), because) for half in halves if terms.ranges]
            steps.append(
                Step(
                    relation, "averaging the above" if terms.ranges else "by the prover, from the lines above"
                )
            )
    return _once(steps)


def _once(steps: Sequence[Step]) -> tuple[Step, ...]:
    return tuple(step for at, step in enumerate(steps) if step.depth or step not in steps[:at])


def _shown(relation: Term, terms: Terms) -> Basic:
    def label(name: str, *parts: Expr) -> Expr:
        if name in INVERSES:
            return terms.inverse(INVERSES[name], parts[0])
        return _sample_gap(terms) if name == "gen" else terms.information(name == "information")

    sides = (
        name_indices(normal_form(build(side), terms.conditions)).replace(
            lambda x: isinstance(x, AppliedUndef) and x.name in QUANTITIES, lambda x: label(x.name, *x.args)
        )
        for side in relation.args
    )
    return Rel(*sides, relation.op, evaluate=False)
