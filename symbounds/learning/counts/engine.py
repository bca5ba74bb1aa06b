"""Exact answers for finite data of any size, by sums over the counts of the values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from sympy import Add, Expr, Ge, Gt, Min, Ne, Piecewise, S, Symbol, exp, log

from symbounds.algebra.conditions import Conditions, merge
from symbounds.algebra.rational import factored
from symbounds.algebra.signs import evident
from symbounds.convex.names import cgf_label
from symbounds.errors import UnsupportedError
from symbounds.functions.counts.information import DatasetInformation, SampleInformation
from symbounds.functions.counts.mean import CountMean
from symbounds.learning.counts.bounds import CountBound
from symbounds.learning.counts.model import Branches, CountModel, as_term, is_affine, outcomes
from symbounds.learning.finite.best import least_risk
from symbounds.learning.finite.names import LEAKAGE, ROUNDED, between, chance_of, sample_label
from symbounds.learning.general.quantities import GEN
from symbounds.learning.spec import (
    EMPIRICAL_RISK,
    EXCESS_RISK,
    LEAST_RISK,
    RISK,
    Kind,
    Observer,
    Place,
    Reading,
    Schedule,
    Spec,
)
from symbounds.probability.finite.information import Amount, derive, ranges
from symbounds.results import Derivation, Step
from symbounds.results.step import equation
from symbounds.rules.values import Value, leaves

_FRESH = "the mean over the counts of the loss on a fresh sample"
_SEEN = "the mean over the counts of each value's loss, times its share of the samples"
_GROUPED = "summing over the counts, with those that give one output taken together"


class CountEngine:
    """The samples are exchangeable, so every sample and every user has the same answer."""

    def __init__(self, spec: Spec) -> None:
        self.spec, self.model = spec, CountModel(spec)

    def output(self) -> Expr:
        raise UnsupportedError("Only a Gaussian problem's output is an expression in its data.")

    def gen(self, place: Place) -> Derivation:
        model = self.model
        steps = [equation(RISK, model.risk, _FRESH), equation(EMPIRICAL_RISK, self._empirical, _SEEN)]
        gap = model.expected(lambda w: model.on_fresh_sample(w) - self._on_counted(w)) - self._on_others
        return self._result(GEN, _neat(gap), "the population risk less the empirical risk", steps)

    def risk(self, place: Place) -> Derivation:
        return self._result(RISK, self.model.risk, _FRESH)

    def empirical_risk(self, place: Place) -> Derivation:
        return self._result(EMPIRICAL_RISK, self._empirical, _SEEN)

    @cached_property
    def _empirical(self) -> Expr:
        return _neat(self.model.expected(self._on_counted) + self._on_others)

    def _on_counted(self, output: Value) -> Expr:
        """The empirical risk from the values whose counts are known."""
        model, counts = self.model, dict(self.model.counts)
        if len(model.other) == 1:
            counts[model.other[0]] = model.size - Add(*counts.values())
        return Add(*(k * model.loss(x, output) for x, k in counts.items())) / model.size

    @cached_property
    def _on_others(self) -> Expr:
        """That from the rest. A sample with such a value leaves the counts to the other samples."""
        model = self.model
        if len(model.other) < 2:
            return S.Zero
        return model.expected(
            lambda w: Add(*(model.law[x] * model.loss(x, w) for x in model.other)), model.size - 1
        )

    def excess_risk(self, place: Place, hypotheses: Sequence[Any] | None) -> Derivation:
        model, risk = self.model, self.model.risk
        outputs = [w for _, law in model.branches for w in law]
        best = least_risk(
            lambda w: _neat(model.on_fresh_sample(w)), outputs, hypotheses, model.rules, self._known()
        )
        steps = [equation(RISK, risk, _FRESH), equation(LEAST_RISK, best.risk, best.because, *best.terms)]
        excess = risk - best.risk if best.risk.has(Min) else _neat(risk - best.risk)
        return self._result(EXCESS_RISK, excess, "the risk less the least risk", steps, best.conditions)

    def loss_cgf(self, lam: Symbol, place: Place) -> Derivation:
        model = self.model
        moment = model.expected(lambda w: model.on_fresh_sample(w, lambda loss: exp(lam * loss)))
        value = log(moment, evaluate=moment == 1) - lam * model.risk
        because = "summing over a sample and the counts of an independent output"
        result = self._result(cgf_label(lam), value, because, place=place)
        return replace(result, domain=S.true)

    def information(self, place: Place, schedule: Schedule) -> Derivation:
        amount, because = self._information(self.model.branches, self.model.size, S.Zero)
        return self._result(between(self._sample(place)), amount, because, place=place)

    def leakage(self, place: Place, schedule: Schedule, observer: Observer) -> Derivation:
        model = self.model
        if observer != "server":
            amount, because = self._information(model.branches, model.size, model.batch - 1)
        elif self.spec.fusion is not None:  # The output adds nothing to the models.
            amount, because = self._information(model.local, model.batch, model.batch - 1)
        else:
            self._require_rational_samples()
            amount, because = _entropy(list(model.law.values())), "the server sees the sample itself"
        return self._result(LEAKAGE, amount, f"given the user's other samples: {because}", place=place)

    def _require_rational_samples(self) -> None:
        if any(isinstance(x, Expr) for value in self.model.law for x in leaves(value)):
            raise UnsupportedError("The entropy of a sample needs its values as rational numbers.")

    def _information(self, branches: Branches, size: Expr, known: Expr) -> tuple[Amount, str]:
        """`I(a sample; output | known other samples)`, and how it was found."""
        model = self.model
        slope = self._slope(branches)
        if slope is None:
            value = model.over(SampleInformation, self._outputs(branches), known, size=size)
            return Amount.plain(value), _GROUPED
        # The output gives the count, and so that among the samples not known.
        ((x, k),), unknown = model.counts.items(), factored(size - known)
        left = S.Zero
        if unknown != 1:
            left = model.over(CountMean, _binary_entropy(k, unknown), size=unknown)
        amount = Amount.combine(lambda h: h - left, _entropy([model.law[x], 1 - model.law[x]]))
        because = "the output is one-to-one in the count, and given that a sample's law is its frequency"
        scale = slope.as_numer_denom()[0].as_content_primitive()[1]
        if evident(Ne(scale, 0), self._known()):
            return amount, because
        amount = Amount.combine(lambda value: Piecewise((value, Ne(scale, 0)), (0, True)), amount)
        return amount, f"unless it is constant, {because}"

    def _slope(self, branches: Branches) -> Expr | None:
        """That of an output which is an affine function of a single count."""
        counts, values = list(self.model.counts.values()), [w for _, law in branches for w in law]
        if len(counts) == len(values) == 1 and isinstance(values[0], Expr) and is_affine(values[0], counts):
            return factored(values[0].diff(counts[0]))
        return None

    def _outputs(self, branches: Branches) -> Any:
        reader, values = self.model.rules.reader, [w for _, law in branches for w in law]
        reader.require_apart(values)
        if reader.rounded and any(isinstance(x, Expr) for value in values for x in leaves(value)):
            raise UnsupportedError(
                "A rule works in floats, so rounding might decide which counts give one output. "
                "Use sympy.exp and the like, which stay exact."
            )
        return outcomes(branches)

    def rival_information(self, place: Place, kind: Kind) -> Derivation:
        label = between(Symbol(self.spec.family.name))
        return self._result(label, self._of_dataset(kind), _GROUPED)

    def _of_dataset(self, kind: Kind) -> Expr:
        if kind != "dataset":
            raise UnsupportedError(
                f"kind={kind!r} enumerates two candidates for each sample, so it needs small sizes as "
                'numbers. By counts, kind is "sample" or "dataset".'
            )
        return self.model.over(DatasetInformation, self._outputs(self.model.branches))

    def bounds(
        self, place: Place, tails: str, psi_plus: Reading | None, psi_minus: Reading | None
    ) -> tuple[Derivation, Derivation]:
        amount, because = self._information(self.model.branches, self.model.size, S.Zero)
        step = equation(between(self._sample(place)), amount.inside, because)
        return self._bounds(amount, step, "sample", tails, psi_plus, psi_minus)

    def rival_bounds(
        self, place: Place, kind: Kind, tails: str, psi_plus: Reading | None, psi_minus: Reading | None
    ) -> tuple[Derivation, Derivation]:
        whole = self._of_dataset(kind)
        step = equation(between(Symbol(self.spec.family.name)), whole, _GROUPED)
        share = whole / self.model.size
        return self._bounds(Amount.plain(share), step, "dataset", tails, psi_plus, psi_minus)

    def _bounds(
        self, information: Amount, step: Step, kind: Kind, tails: str, *psis: Reading | None
    ) -> tuple[Derivation, Derivation]:
        results = []
        for sign, psi in zip((1, -1), psis, strict=True):
            side = CountBound(sign, self.model, self._known())
            because = side.rival(kind)
            amount = side.at(information, tails, psi)
            result = self._result(side.label, amount, because, [step, *side.steps], side.conditions)
            results.append(replace(result, rests_on=side.rests_on))
        return results[0], results[1]

    def _known(self, *expressions: Expr) -> Conditions:
        model = self.model
        names = (*model.law.values(), model.size, outcomes(model.branches), *self.spec.family.ranges)
        return merge(model.conditions, self.spec.assumed(*names, *expressions))

    def _sample(self, place: Place) -> Expr:
        _, user, sample = self.spec.indices
        chosen = ((user, place.user), (sample, place.sample))
        indices = [own if given is None else given for own, given in chosen if own is not None]
        return sample_label(self.spec.family.name, indices)

    def _result(
        self,
        label: Expr,
        value: Expr | Amount,
        because: str,
        steps: Sequence[Step] = (),
        conditions: Conditions = (),
        place: Place | None = None,
    ) -> Derivation:
        model, amount = self.model, value if isinstance(value, Amount) else Amount.plain(value)
        chosen = ((place.user, model.users), (place.sample, model.batch)) if place else ()
        exists = [Ge(size, index) for index, size in chosen if index is not None and index.is_number]
        counted = "The output depends on the samples only through their counts, which are multinomial."
        steps = [Step(None, counted), *steps, equation(label, amount.inside, because)]
        if model.rules.reader.rounded:
            steps.append(ROUNDED)
        closed = ranges(model.weights, closed=True)  # `derive` states these, with their ends apart.
        conditions = tuple(
            c for c in merge(self._known(amount.inside), conditions, exists) if c not in closed
        )
        law = (chance_of(self._sample(Place()), as_term(x), p) for x, p in model.law.items())
        return derive(label, amount, model.weights, steps, conditions, model=tuple(law))


def _neat(x: Expr) -> Expr:
    return x if x.has(CountMean, Piecewise) else factored(x)


def _entropy(chances: Sequence[Expr]) -> Amount:
    chances = [p for p in chances if p != 0]
    guarded = (Piecewise((-p * log(p), Gt(p, 0)), (0, True)) for p in chances)
    return Amount(Add(*(-p * log(p) for p in chances)), Add(*guarded))


def _binary_entropy(k: Expr, size: Expr) -> Expr:
    entropy = log(size) - (k * log(k) + (size - k) * log(size - k)) / size
    return Piecewise((entropy, (k > 0) & (k < size)), (0, True))
