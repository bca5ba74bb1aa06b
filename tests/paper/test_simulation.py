import pytest

from symbounds.report.findings import Comparison

MODEL = """
import symbounds as sb
from sympy import IndexedBase, symbols
K, T, Ka, k, i, t, m = symbols("K T K_a k i t m", integer=True, positive=True)
n, sigma = IndexedBase("n", integer=True, positive=True), symbols("sigma", positive=True)
paper = sb.Paper("Mine")
paper.claim("a", "1 < 2")
S = sb.Gaussian("S", over={k: K, i: n[k]}, variance=sigma**2)
problem = sb.Distributed(S, local=lambda data: data.mean(), fusion=lambda models: models.mean(weights=n[k]))
"""
FEDERATED = """
problem = sb.Federated(sb.Gaussian("S", over={t: T, k: K, i: m}), active=Ka, start=0,
                       local=lambda batch, previous: batch.mean() / t + (t - 1) / t * previous,
                       fusion=lambda models, previous: models.mean())
"""


def test_registered_values_are_simulated_beside_the_derived_ones(verify):
    source = MODEL + "paper.simulation(problem, {K: 2, n: [1, 3], sigma: 2}, runs=20_000)"
    assert verify("a.py", source).simulations == []
    (simulation,) = verify("a.py", source, "--simulate").simulations
    gen = simulation["comparisons"][0]
    assert (gen["quantity"], gen["derived"], simulation["runs"]) == ("gen", 2, 20_000)
    assert gen["estimate"] == pytest.approx(2, abs=5 * gen["standard_error"]) and gen["standard_error"] < 0.1


def test_problems_are_found_and_given_values_without_registration(verify):
    simulations = verify("a.py", MODEL + FEDERATED, "--simulate").simulations
    assert [len(simulation["comparisons"]) >= 3 for simulation in simulations] == [True, True]
    for simulation in simulations:
        assert all(row["agrees"] for row in simulation["comparisons"][:2])


def test_an_infinite_quantity_is_valid_json(verify):
    source = MODEL + 'alone = sb.Centralized(sb.Gaussian("X", over={i: 2}), lambda data: data.mean())\n'
    source += "paper.simulation(alone, {})"
    leakage = verify("a.py", source, "--simulate").simulations[0]["comparisons"][2]
    assert (leakage["quantity"], leakage["derived"], leakage["agrees"]) == ("leakage", "oo", True)


def test_values_outside_the_model_are_an_error_at_their_line(verify):
    found = verify("a.py", MODEL + "paper.simulation(problem, {K: 2})", "--simulate")
    assert (found.code, found.statuses, found.errors[0]["line"]) == (2, ["proved"], 9)


def test_a_disagreement_is_shown():
    assert Comparison("gen", 1.0, 1.1, 0.01).remark == "differs"
    assert Comparison("leakage", float("inf"), float("inf"), 0.0).remark == "agrees"
