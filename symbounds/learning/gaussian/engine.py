"""Gaussian problems with affine rules: what all paradigms share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from sympy import Basic, Expr, Ge, Gt, Le, S, Symbol

from symbounds.algebra.conditions import merge
from symbounds.algebra.labels import Label
from symbounds.algebra.norm import sqnorm
from symbounds.algebra.rational import factored
from symbounds.algebra.signs import impossible, surely_positive
from symbounds.algebra.substitute import substitute
from symbounds.algebra.sums.normal import name_indices
from symbounds.algebra.sums.ranges import in_range, sum_over
from symbounds.algebra.values import variables
from symbounds.errors import InputError, ModelError, UnsupportedError, brief
from symbounds.learning.bound import Bound
from symbounds.learning.gaussian import dataset
from symbounds.learning.gaussian.bounds import loss_inverse
from symbounds.learning.gaussian.leakage import Leaks
from symbounds.learning.gaussian.risk import Moments, SampleRisk
from symbounds.learning.gaussian.run import Run
from symbounds.learning.spec import (
    EMPIRICAL_RISK,
    EXCESS_RISK,
    LEAST_RISK,
    RISK,
    Kind,
    Place,
    Reading,
    Spec,
)
from symbounds.probability.gaussian.affine import require_scalars, split_previous
from symbounds.probability.gaussian.cgf import cgf_in
from symbounds.probability.gaussian.family import Gaussian, Placeholder, Sample
from symbounds.probability.gaussian.information import (
    HALF_LOG_RATIO,
    Side,
    information,
    information_label,
    variance_label,
)
from symbounds.probability.gaussian.joint import Joint, mentions
from symbounds.probability.gaussian.normals import with_gaussians
from symbounds.probability.gaussian.quadratic import inner_products
from symbounds.probability.gaussian.result import as_derivation, describe, lift
from symbounds.results import Case, Derivation, Step
from symbounds.results.step import equation
from symbounds.rules.adapter import Rule

OUTPUT = Label("W", r"\widehat{W}")
_FROM_MOMENTS = "the loss's mean on a fresh sample, from the means and variances, averaged over the samples"


class GaussianEngine:
    GEN = Label("gen", r"\operatorname{gen}")

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.family: Gaussian = spec.family
        self.leaks = Leaks(self.family)
        self._local_rule, self._fusion_rule, self._loss_rule = spec.rules()

    def run(self, place: Place, *, alike: Sequence[Expr] = ()) -> Run:
        """The model at that place. Users count as interchangeable only if `alike` is the same for all."""
        raise NotImplementedError

    def output(self) -> Expr:
        run = self.run(Place())
        if run.scope[0][2] != list(self.family.ranges.values())[-len(run.scope)] or run.random:
            raise UnsupportedError("The output depends on who is active, so it is no one expression.")
        return name_indices(run.output)

    def _rules(self) -> tuple[Step, ...]:
        raise NotImplementedError

    def _apply(self, rule: Rule | None, depth: int, *arguments: Any) -> Expr:
        """A rule as one expression, in the round (depth 1) or the round and the user (depth 2)."""
        assert rule is not None
        sizes = self.spec.sizes(depth)
        value = with_gaussians(rule.read(sizes, *arguments), sizes)
        require_scalars(value)
        for index in (x for x in self.spec.indices[depth:] if x is not None and mentions(value, x)):
            raise ModelError(
                f"{rule.name} returns {brief(value)}, which still depends on the index {index}: sum over it."
            )
        return value

    def _joint(self, *things: Any) -> Joint:
        return Joint(self.spec.assumed(*things, *self.family.ranges, *self.family.parameters()))

    def as_derivation(
        self, run: Run, cases: Sequence[Case], label: Expr, steps: Sequence[Step], why: str, **more: Any
    ) -> Derivation:
        run.joint.release(*run.random)
        return as_derivation(run.joint, cases, label, steps, why, model=self._model(run.joint), **more)

    def _model(self, joint: Joint) -> tuple[Step, ...]:
        return (*describe(joint.families), *self._definitions)

    @cached_property
    def _definitions(self) -> tuple[Step, ...]:
        loss, s, w = self._loss_form
        shown = loss.xreplace({s: Symbol("s"), w: Symbol("w")})
        return (*self._rules(), equation(Label("loss(s, w)", r"\ell(s,w)"), shown, "the loss"))

    @cached_property
    def _loss_form(self) -> tuple[Expr, Placeholder, Placeholder]:
        s, w = Placeholder("s", real=True), Placeholder("w", real=True)
        loss = sqnorm(s - w) if self.spec.loss is None else self._apply(self._loss_rule, 2, s, w)
        if loss.has(Gaussian):
            raise ModelError(f"The loss {loss} may depend on the sample and the output alone.")
        return loss, s, w

    def _cross_term(self) -> Expr:
        """The coefficient of `<s, w>` in the loss: no other term feels their dependence."""
        loss, s, w = self._loss_form
        total = S.Zero
        for piece in inner_products(loss):
            if piece.right is not None:
                (a, b), (c, e) = ([split_previous(v, x)[0] for x in (s, w)] for v in piece.vectors())
                total += sum_over(piece.scale * (a * e + b * c), piece.limits)
        return total

    def gen(self, place: Place) -> Derivation:
        run = self.run(place, alike=[self._cross_term()])
        value, steps = self._gap(run)
        return self._averaged(run, run.average(value), self.GEN, steps, "averaging over the samples")

    def _averaged(self, run: Run, value: Expr, label: Expr, steps: Sequence[Step], why: str) -> Derivation:
        if any(all(x.is_integer for x in variables(norm)) for norm in value.atoms(sqnorm)):
            value = substitute(value, {}, run.joint.dimension)  # A listed mean is every coordinate's.
        return self.as_derivation(run, [Case(value, ())], label, steps, why)

    def _gap(self, run: Run) -> tuple[Expr, list[Step]]:
        """gen, given the schedule."""
        joint, sample = run.joint, Sample(self.family, *run.general())
        cross = self.family.at(self._cross_term(), sample.indices)
        everything = sum_over(run.present * -cross * sample, run.scope)
        value = factored(joint.trace(joint.covariance(everything, run.output)) / run.count())
        one = joint.assuming(merge(*(in_range(*limit) for limit in run.scope))).covariance(sample, run.output)
        covariance = Label("Cov(#1, #2)", r"\operatorname{Cov}\left(#1,\,#2\right)", sample, OUTPUT)
        traced = Label("tr(#1)", r"\operatorname{tr}#1", covariance)
        gap = Label(
            "E loss(copy of #1, #2) - E loss(#1, #2)",
            r"\mathbb{E}\,\ell(\overline{#1},#2)-\mathbb{E}\,\ell(#1,#2)",
            sample,
            OUTPUT,
        )
        steps = [
            equation(
                gap,
                -cross * (traced if joint.has_matrices else joint.dimension * covariance),
                "only the cross term of the loss feels the dependence",
            ),
            equation(covariance, one, "the sample's weight in the output, times its variance"),
        ]
        return value, steps

    def _risk_parts(self, place: Place) -> tuple[Run, SampleRisk, Moments, list[Step]]:
        """The risk on any one fresh sample, and the output's moments given the schedule."""
        run, family = self.run(place, alike=self.loss_parameters()), self.family
        joint, indices, (loss, s, w) = run.joint, run.general(), self._loss_form
        output = Moments(joint.mean(run.output), joint.covariance(run.output, run.output))
        sample = Moments(family.at(family.mean, indices), family.at(family.variance, indices))
        steps = [
            equation(Label("E #1", r"\mathbb{E}\,#1", OUTPUT), output.mean, "putting in the means"),
            equation(
                variance_label(OUTPUT, Side()), output.variance, "summing over the independent variables"
            ),
        ]
        return run, SampleRisk.of(joint, family.at(loss, indices), s, w, sample), output, steps

    def risk(self, place: Place) -> Derivation:
        run, one, output, steps = self._risk_parts(place)
        return self._averaged(run, run.average(run.mean(one.at(output))), RISK, steps, _FROM_MOMENTS)

    def empirical_risk(self, place: Place) -> Derivation:
        run, one, output, steps = self._risk_parts(place)
        risk, (gap, more) = run.mean(one.at(output)), self._gap(run)
        steps += [equation(RISK, run.average(risk), _FROM_MOMENTS), *more]
        steps.append(equation(self.GEN, run.average(gap), "averaging over the samples"))
        return self._averaged(run, run.average(risk - gap), EMPIRICAL_RISK, steps, "the risk less gen")

    def excess_risk(self, place: Place, hypotheses: Sequence[Any] | None) -> Derivation:
        if hypotheses is not None:
            raise UnsupportedError(
                "With Gaussian data the best w is sought among all vectors: drop hypotheses=."
            )
        run, one, output, steps = self._risk_parts(place)
        joint, curvature = run.joint, self._curvature(run, one)
        best = factored(-run.overall_mean(one.slope) / (2 * curvature))
        why = "the risk of a fixed w is a convex quadratic, least where its gradient is 0"
        steps.append(equation(Label("w*", "w^*"), best, why))
        if run.random and (run.varies(one.curvature) or run.varies(one.slope)):
            # The output and the users who judge it depend on one schedule, so no square completes.
            risk = run.average(run.mean(one.at(output)))
            least = run.overall_mean(one.at(Moments(S.Zero))) - curvature * joint.norm(best)
            steps += [equation(RISK, risk, _FROM_MOMENTS), equation(LEAST_RISK, least, "the risk of that w")]
            return self._averaged(run, risk - least, EXCESS_RISK, steps, "the risk less the least risk")
        value = curvature * (joint.trace(output.variance) + joint.norm(output.mean - best))
        why = "completing the square leaves the output's variance and its squared bias"
        return self._averaged(run, run.average(value), EXCESS_RISK, steps, why)

    def _curvature(self, run: Run, one: SampleRisk) -> Expr:
        """The weight of `|w|^2` in the risk of a fixed `w`, which is required to be positive."""
        joint, curvature = run.joint, run.overall_mean(one.curvature)
        inside = merge(joint.ranges, *(in_range(*limit) for limit in run.scope))
        if not surely_positive(factored(one.curvature), inside):
            if impossible(Gt(curvature, 0), joint.ranges) or mentions(curvature, *run.random):
                raise UnsupportedError(
                    f"Excess risk needs one best w, but the weight of |w|^2 in the risk, {brief(curvature)}, "
                    "is not known to be positive."
                )
            joint.require(Gt(curvature, 0))
        return curvature

    def information_at(self, run: Run, indices: tuple[Expr, ...]) -> tuple[list[Case], list[Step]]:
        run.joint.admit(self.family, indices)
        sample = Side(bases=(Sample(self.family, *indices),))
        return information(run.joint, sample, Side(vectors=(run.output,)), Side(), OUTPUT)

    def information_label(self, indices: tuple[Expr, ...]) -> Expr:
        return information_label(
            Side(bases=(Sample(self.family, *indices),)), Side(vectors=(OUTPUT,)), Side()
        )

    def decoupled_loss(self, run: Run, indices: tuple[Expr, ...]) -> Expr:
        """The loss of the output on a fresh sample, drawn like the one at these indices."""
        family = self.family
        run.joint.admit(family, indices[:-1] + (None,))
        mean, variance = (family.at(parameter, indices) for parameter in (family.mean, family.variance))
        copy = Gaussian(f"{family.name[:30]}_fresh", mean=mean, variance=variance, dim=family.dim)
        loss, s, w = self._loss_form
        return family.at(loss, indices).xreplace({s: copy, w: run.output})

    def loss_parameters(self) -> list[Expr]:
        """What the law of the loss depends on, beyond the covariances."""
        return [self.family.mean, self._loss_form[0]]

    def loss_cgf(self, lam: Symbol, place: Place) -> Derivation:
        run = self.run(place, alike=self.loss_parameters())
        if any(mentions(x, lam) for x in (run.output, *self.family.ranges, *self.family.parameters())):
            raise InputError(f"{lam} is already a parameter of the model: give the CGF another variable.")
        loss, joint = self.decoupled_loss(run, run.indices), run.joint
        variance = name_indices(joint.covariance(run.output, run.output))
        step = equation(variance_label(OUTPUT, Side()), variance, "summing over the independent variables")
        result = cgf_in(joint.assuming(), loss, lam, Label("loss", r"\ell"), [step])
        return replace(result, model=self._model(joint))

    def bounds(
        self, place: Place, tails: str, psi_plus: Reading | None, psi_minus: Reading | None
    ) -> tuple[Derivation, Derivation]:
        return self._bounds(place, "sample", tails, psi_plus, psi_minus)

    def rival_information(self, place: Place, kind: Kind) -> Derivation:
        dataset.require(kind)
        run = self.run(place)
        cases, steps = dataset.information_of(run, self.family, OUTPUT)
        cases = lift(run.joint, cases, run.average, *run.random)
        return self.as_derivation(run, cases, dataset.label(run), steps, HALF_LOG_RATIO)

    def rival_bounds(
        self, place: Place, kind: Kind, tails: str, psi_plus: Reading | None, psi_minus: Reading | None
    ) -> tuple[Derivation, Derivation]:
        dataset.require(kind)
        return self._bounds(place, kind, tails, psi_plus, psi_minus)

    def _bounds(
        self, place: Place, kind: Kind, tails: str, *psis: Reading | None
    ) -> tuple[Derivation, Derivation]:
        """Both sides share the information and the law of the loss."""
        run = self.run(place, alike=self.loss_parameters())
        if kind == "dataset":
            cases, steps = dataset.information_of(run, self.family, OUTPUT)
            steps.append(equation(dataset.label(run), cases[0].value, HALF_LOG_RATIO))
        run = replace(run, joint=run.joint.assuming(merge(*(in_range(*limit) for limit in run.scope))))
        loss = self.decoupled_loss(run, run.general())
        if kind == "sample":
            cases, steps = self.information_at(run, run.general())
            steps.append(
                equation(self.information_label(run.general()), cases[0].value, "the sample's information")
            )

        def side(bound: Bound, psi: Reading | None) -> Derivation:
            own = replace(run, joint=run.joint.assuming())
            because = "averaging over the samples" if kind == "sample" else bound.rival(kind)
            bound_from = _by_sample if kind == "sample" else dataset.bound_from
            values = bound_from(bound, own, cases, loss, _names(own.joint, loss), tails, psi)
            label = Label(f"{bound.name} bound", rf"\text{{{bound.name} bound}}")
            relation = (Ge if bound.sign > 0 else Le)(self.GEN, label, evaluate=False)
            shown = [*bound.steps, *steps, Step(relation, "Donsker-Varadhan, sample by sample")]
            return self.as_derivation(own, values, label, shown, because, rests_on=bound.rests_on)

        return side(Bound(1), psis[0]), side(Bound(-1), psis[1])


def _by_sample(
    bound: Bound,
    run: Run,
    cases: Sequence[Case],
    loss: Expr,
    names: set[Basic],
    tails: str,
    psi: Reading | None,
) -> list[Case]:
    """The average of the samples' own bounds, in each case of the information."""
    inverse, summed = (
        loss_inverse(bound, run.joint, loss, names, tails, psi),
        [index for index, _, _ in run.scope],
    )
    terms, count = [replace(case, value=inverse(case.value)) for case in cases], run.count()
    values = lift(
        run.joint, terms, lambda term: bound.value(run.average(run.total(term) / count)), *summed, *run.random
    )
    run.joint.release(*summed)
    return values


def _names(joint: Joint, loss: Expr) -> set[Basic]:
    """The variables that a user's envelope may mention."""
    return variables(loss, *(x for family in joint.families for x in family.parameters()))
