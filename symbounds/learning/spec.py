"""A learning problem as data, and what an engine must answer about it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from sympy import Expr, S, Symbol

from symbounds.algebra.labels import Label
from symbounds.results import Derivation
from symbounds.rules.adapter import Rule
from symbounds.rules.call import Call
from symbounds.rules.sequence import Where

Paradigm = Literal["centralized", "distributed", "federated"]
Schedule = Literal["revealed", "hidden"]
Observer = Literal["output", "server", "transcript"]
# What an information is about: one sample, all of them, or the bits that choose them from a supersample.
Kind = Literal["sample", "dataset", "cmi", "individual_cmi", "icimi"]
# These kinds are about all the samples at once, and the others about one.
WHOLE: tuple[Kind, ...] = ("dataset", "cmi")

RISK = Label("E[L_pi(W)]", r"\mathbb{E}[L_\pi(W)]")
EMPIRICAL_RISK = Label("E[L_S(W)]", r"\mathbb{E}[L_S(W)]")
LEAST_RISK = Label("min_w L_pi(w)", r"\min_w L_\pi(w)")
EXCESS_RISK = Label("excess risk", r"\text{excess risk}")

# A rule hides its symbols until it is called, and an argument's text may name them. So the public call hands
# over a function, which gives the argument as SymPy in the names of the expressions that it is called with.
Reading = Callable[..., Any]


@dataclass(frozen=True)
class Spec:
    """What the user stated. The family's indices are `(i,)`, `(k, i)` or `(t, k, i)`, by paradigm.

    The rules take `local(data)`, and `fusion(models)` unless centralized. Federated rules take the previous
    output as well. `loss` is `None` for squared error. `origin` reads `start` as an expression.
    """

    paradigm: Paradigm
    family: Any
    local: Callable[..., Any]
    fusion: Callable[..., Any] | None = None
    loss: Callable[..., Any] | None = None
    active: Expr | None = None
    start: Any = None
    assumed: Reading = lambda *known: ()
    origin: Reading = lambda *known: S.Zero

    @property
    def indices(self) -> list[Symbol | None]:
        """Those of the round, the user and the sample; `None` for one that the paradigm lacks."""
        return [None, None, *self.family.ranges][-3:]

    @property
    def where(self) -> Where:
        return self.indices[0], self.indices[1]

    def sizes(self, depth: int) -> dict[Symbol, Expr]:
        """The indices over which a rule runs: the round (depth 1), or the round and the user (depth 2)."""
        return {index: self.family.ranges[index] for index in self.indices[:depth] if index is not None}

    def rules(self, around: Call | None = None) -> tuple[Rule, Rule | None, Rule | None]:
        """The local rule, the fusion rule and the loss, ready to be called."""
        first = "The algorithm" if self.paradigm == "centralized" else "The local rule"
        return (
            Rule(first, self.local, around),
            None if self.fusion is None else Rule("The fusion rule", self.fusion, around),
            None if self.loss is None else Rule("The loss", self.loss, around),
        )

    def point(self, *place: int) -> dict[Symbol, Expr]:
        """The values of the indices at a round, or at a round and a user."""
        return {index: S(j) for index, j in zip(self.indices, place, strict=False) if index is not None}


@dataclass(frozen=True)
class Place:
    """Which sample a question is about. `None` leaves that index general, or at its worst for leakage."""

    user: Expr | None = None
    sample: Expr | None = None
    round: Expr | None = None


class Engine(Protocol):
    """Gaussian and finite data each have one. Arguments arrive checked, as SymPy objects."""

    def output(self) -> Expr: ...

    def gen(self, place: Place) -> Derivation: ...

    def risk(self, place: Place) -> Derivation: ...

    def empirical_risk(self, place: Place) -> Derivation: ...

    def excess_risk(self, place: Place, hypotheses: Sequence[Any] | None) -> Derivation: ...

    def information(self, place: Place, schedule: Schedule) -> Derivation: ...

    def loss_cgf(self, lam: Symbol, place: Place) -> Derivation: ...

    def leakage(self, place: Place, schedule: Schedule, observer: Observer) -> Derivation: ...

    def bounds(
        self, place: Place, tails: str, psi_plus: Reading | None, psi_minus: Reading | None
    ) -> tuple[Derivation, Derivation]:
        """`tails` is "exact" or "subgamma". A psi is `None` or the user's envelope in `lam`."""

    def rival_information(self, place: Place, kind: Kind) -> Derivation:
        """Of any kind but "sample", given the schedule. For one in `WHOLE`, `place` has only a round."""

    def rival_bounds(
        self, place: Place, kind: Kind, tails: str, psi_plus: Reading | None, psi_minus: Reading | None
    ) -> tuple[Derivation, Derivation]:
        """As `bounds`, from that information."""
