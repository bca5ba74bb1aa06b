"""The labels and the words that enumeration and counts share."""

from __future__ import annotations

from collections.abc import Sequence

from sympy import Basic, Expr, Symbol

from symbounds.algebra.labels import Label
from symbounds.results import Step
from symbounds.results.step import equation

OUTPUT = Label("W", "W")
LEAKAGE = Label("leakage", r"\mathrm{priv}")
ROUNDED = Step(None, "The model holds rounded floats, so this is only as accurate as they are.")


def sample_label(name: str, indices: Sequence[Expr]) -> Expr:
    slots = [f"#{place + 2}" for place in range(len(indices))]
    return Label(f"#1[{', '.join(slots)}]", f"{{#1}}_{{{','.join(slots)}}}", Symbol(name), *indices)


def between(data: Expr, seen: Expr = OUTPUT) -> Expr:
    return Label("I(#1; #2)", "I(#1; #2)", data, seen)


def chance_of(sample: Expr, value: Basic, probability: Expr) -> Step:
    """One line of the samples' law."""
    return equation(
        Label("P(#1 = #2)", r"\mathbb{P}(#1 = #2)", sample, value), probability, "independent samples"
    )
