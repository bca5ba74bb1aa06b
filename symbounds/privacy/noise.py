"""The Gaussian noise that a privacy target needs."""

from __future__ import annotations

from typing import Any

from sympy import Dummy, exp, sqrt

from symbounds.algebra.labels import Label
from symbounds.errors import InputError, UnsupportedError
from symbounds.functions.best_order import ORDERS
from symbounds.functions.gaussian_curve import gaussian_delta, gaussian_mu
from symbounds.functions.sampled_noise import sampled_epsilon, sampled_noise
from symbounds.privacy.bounds import Arguments, UpperBound, as_result
from symbounds.privacy.guarantees import CAPACITY_FACTS, query_variance
from symbounds.privacy.sampling import AMPLIFICATION, WORSE_DIRECTION
from symbounds.results import Case, Derivation, Step
from symbounds.results.step import equation


def gaussian_noise(
    epsilon: Any = None,
    delta: Any = None,
    *,
    rho: Any = None,
    leakage: Any = None,
    sensitivity: Any = 1,
    dim: Any = 1,
    times: Any = 1,
    sampling_rate: Any = 1,
    assume: Any = (),
) -> Derivation:
    """The least `sigma` with which `Privacy.gaussian(sigma, sensitivity, dim).repeat(times)` meets a target.

    The target is `(epsilon, delta)`-DP, `rho`-zCDP, or a `leakage` in nats. `float` rounds it up.
    With a `sampling_rate` each run is subsampled, and the noise is the least that the Renyi curve allows.

    `assume` holds conditions on symbols. Returns a `Derivation`.
    """
    stated = [x is not None for x in (epsilon, delta, rho, leakage)]
    if stated[0] != stated[1] or sum(stated[1:]) != 1:
        raise InputError("Give one target: epsilon and delta, or rho=, or leakage=.")
    given = Arguments(epsilon, delta, rho, leakage, sensitivity, dim, times, sampling_rate, assume=assume)
    gap = given.read("The sensitivity", sensitivity, "positive")
    d, count = given.read("dim", dim, "a positive integer"), given.read("times", times, "a positive integer")
    q = given.read("The sampling rate", sampling_rate, "above 0 and at most 1")
    if q != 1 and epsilon is None:
        raise UnsupportedError("With a sampling rate, the target must be epsilon and delta.")
    steps: list[Step] = []
    facts: tuple[str, ...] = () if count == 1 else ("adaptive composition",)
    if leakage is not None:
        ratio = exp(2 * given.read("The leakage", leakage, "positive") / (count * d)) - 1
        value, because = (
            sqrt(query_variance(gap, d) / ratio),
            "solving the bound on the information for sigma",
        )
        facts += CAPACITY_FACTS
    elif rho is not None:
        value = gap * sqrt(count / (2 * given.read("rho", rho, "positive")))
        because = "solving the KL divergence between neighbours, which is rho, for sigma"
    elif q != 1:
        e, target = (
            given.read("With a sampling rate, epsilon", epsilon, "positive"),
            given.read("delta", delta, "strictly between 0 and 1"),
        )
        z, least = Dummy("z", positive=True), sampled_noise(e, target, q, count)
        reason = f"the improved conversion at the orders {ORDERS}; it falls with #1, and is met at #2"
        steps.append(equation(e, sampled_epsilon(z, target, q, count), reason, z, least))
        value, because = gap * least, "z is the noise in units of the sensitivity"
        facts += (AMPLIFICATION, WORSE_DIRECTION)
    else:
        e, target = (
            given.read("epsilon", epsilon, "at least 0"),
            given.read("delta", delta, "strictly between 0 and 1"),
        )
        mu, largest = Dummy("mu", positive=True), gaussian_mu(e, target)
        steps.append(
            equation(
                target, gaussian_delta(e, mu), "the exact curve rises with #1, and holds at #2", mu, largest
            )
        )
        value, because = gap * sqrt(count) / largest, "mu is the total sensitivity in units of the noise"
    label = Label("sigma", r"\sigma")
    return as_result(UpperBound, label, [Case(value, ())], given.conditions, steps, because, rests_on=facts)
