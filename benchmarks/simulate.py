"""A million simulated runs of three users' weighted mean, against hand-written NumPy with no loop."""

import time
import tracemalloc

import numpy as np
import sympy as sp

import symbounds as sb

RUNS = 1_000_000
SIZES, DEVIATIONS = [2, 3, 4], [1, 2, 0.5]


def by_hand(dim):
    """gen alone, with the population risk in closed form."""
    deviations = np.repeat(DEVIATIONS, SIZES)[:, None]
    data = np.random.default_rng(0).standard_normal((RUNS, len(deviations), dim)) * deviations
    output = data.mean(axis=1, keepdims=True)
    population = dim * (deviations**2).mean() + (output**2).sum(axis=(1, 2))
    gaps = population - ((data - output) ** 2).sum(axis=2).mean(axis=1)
    return f"{gaps.mean():.4f} +- {gaps.std() / RUNS**0.5:.4f}"


def by_symbounds(dim):
    """gen, information and leakage, from the rules."""
    K, d, k, i = sp.symbols("K d k i", integer=True, positive=True)
    n, sigma = sp.IndexedBase("n", integer=True, positive=True), sp.IndexedBase("sigma", positive=True)
    data = sb.Gaussian("S", over={k: K, i: n[k]}, variance=sigma[k] ** 2, dim=d)
    problem = sb.Distributed(data, lambda data: data.mean(), lambda models: models.mean(weights=n[k]))
    return problem.simulate({K: 3, n: SIZES, sigma: DEVIATIONS, d: dim}, runs=RUNS, progress=False).gen


def measure(run, dim):
    """The result, the least CPU time of three runs, and the peak memory in MB."""
    times = []
    for _ in range(3):
        start = time.process_time()
        result = run(dim)
        times.append(time.process_time() - start)
    tracemalloc.start()
    run(dim)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return result, min(times), peak / 1e6


if __name__ == "__main__":
    for dim in (1, 3):
        rows = {run.__name__: measure(run, dim) for run in (by_hand, by_symbounds)}
        for name, (gen, seconds, megabytes) in rows.items():
            print(f"d = {dim}  {name:<13} {seconds:.2f} s  {megabytes:4.0f} MB  gen {gen}")
        print(f"d = {dim}  time ratio    {rows['by_symbounds'][1] / rows['by_hand'][1]:.2f}")
