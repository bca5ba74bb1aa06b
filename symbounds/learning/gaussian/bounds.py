"""The bound on gen from each sample's information and one tail of the loss."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sympy import Expr, Ge, Le, Symbol, oo

from symbounds.algebra.conditions import Conditions, merge
from symbounds.algebra.labels import Label
from symbounds.algebra.signs import surely_positive
from symbounds.algebra.substitute import substitute
from symbounds.algebra.sums.normal import instantiate
from symbounds.algebra.sums.ranges import in_range
from symbounds.algebra.values import variables
from symbounds.convex import envelope, inverse_dual
from symbounds.errors import InputError
from symbounds.learning.spec import Place
from symbounds.notation.read.scope import Scope
from symbounds.probability.gaussian.quadratic import GAUSSIAN_INTEGRAL, Style, cgf_forms
from symbounds.probability.gaussian.result import lift
from symbounds.results import Derivation, Step
from symbounds.results.step import equation

if TYPE_CHECKING:
    from symbounds.learning.gaussian.engine import GaussianEngine


class _Letters(Style):
    """A letter for each compound parameter of known sign, so one inversion serves every model."""

    def __init__(self, known: Conditions, taken: set[str]) -> None:
        super().__init__(known)
        self.taken = taken
        self.meanings: dict[Symbol, Expr] = {}

    def new(self, name: str, **flags: bool) -> Symbol:
        free = next(
            x for x in (name, *(f"{name}_{j}" for j in range(len(self.taken)))) if x not in self.taken
        )
        self.taken.add(free)
        return Symbol(free, **flags)

    def __call__(self, parameter: Expr) -> Expr:
        positive = self.is_positive(parameter)
        if parameter.is_number or not (positive or surely_positive(parameter, self.known, strict=False)):
            return parameter
        letter = self.new("s", positive=True) if positive else self.new("D", nonnegative=True)
        self.meanings[letter] = parameter
        return letter


def bound(engine: GaussianEngine, place: Place, side: int, tails: str, psi: Any) -> Derivation:
    """`side` times the mean over the samples of `psi^{*-1}(I)`. The upper bound (1) uses the lower tail."""
    run = engine.run(place, alike=engine.loss_parameters())
    run = replace(run, joint=run.joint.assuming(merge(*(in_range(*limit) for limit in run.scope))))
    joint, indices = run.joint, run.general()
    loss = engine.decoupled_loss(run, indices)
    cases, steps = engine.information_at(run, indices)
    letters = _Letters(joint.ranges, {x.name for x in variables(loss, *engine.family.parameters())})
    lam = letters.new("lam", real=True) if psi is None else Scope(psi).symbol("lam")
    if lam.name in {x.name for x in variables(loss)}:
        raise InputError("An envelope is written in lam, which the model uses too: rename the model's.")
    # The user's envelope is in the model's own symbols, so it must be compared with the CGF in those.
    ((value, domain),) = cgf_forms(
        joint.assuming(), loss, lam, letters if psi is None else Style(joint.ranges)
    )
    relevant = tuple(c for c in joint.ranges if c.free_symbols & value.free_symbols)
    cgf = Derivation(
        value,
        relevant,
        (equation(Label("CGF(#1)", r"\Lambda(#1)", lam), value, GAUSSIAN_INTEGRAL),),
        domain=domain,
    )
    if psi is not None or tails == "subgamma":
        function = envelope(cgf, lam, "lower" if side > 0 else "upper", psi=psi)
    else:
        function = replace(cgf, value=substitute(value, {lam: -side * lam}), domain=None)
    u = letters.new("u", nonnegative=True)
    inverse = inverse_dual(function, lam, u)
    joint.require(*(instantiate(condition, letters.meanings) for condition in inverse.conditions))

    def at(level: Expr) -> Expr:
        formula = inverse_dual(function, lam, oo).value if level == oo else inverse.value
        return instantiate(formula, {u: level, **letters.meanings})

    count = run.count()
    summed = [index for index, _, _ in run.scope]
    averaged = lift(
        joint,
        [replace(case, value=at(case.value)) for case in cases],
        lambda value: side * run.average(run.total(value) / count),
        *summed,
        *run.random,
    )
    joint.release(*summed)
    sign, name = ("-", "upper") if side > 0 else ("+", "lower")
    label = Label(f"{name} bound", rf"\text{{{name} bound}}")
    dual = Label(f"psi_{sign}*^-1(#1)", rf"\psi_{{{sign}}}^{{*-1}}(#1)", u)
    shown = [
        *(equation(*pair, "a parameter of the loss's law") for pair in letters.meanings.items()),
        *function.steps,
        equation(dual, inverse.value, "the infimum over #1 of (#2 + psi)/#1", lam, u),
        *steps,
        equation(engine.information_label(indices), cases[0].value, "the sample's information"),
        Step(
            (Le if side > 0 else Ge)(engine.GEN, label, evaluate=False), "Donsker-Varadhan, sample by sample"
        ),
    ]
    rests_on = tuple(dict.fromkeys(("the Donsker-Varadhan variational formula", *inverse.rests_on)))
    return engine.as_derivation(run, averaged, label, shown, "averaging over the samples", rests_on=rests_on)
