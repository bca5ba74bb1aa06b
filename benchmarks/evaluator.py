"""`sb.lambdify` against the usual tools, in one run: python benchmarks/evaluator.py"""

import math
import time
import tracemalloc

import numpy as np
import sympy as sp
from scipy.optimize import brentq

import symbounds as sb

POINTS = 10**6
random = np.random.default_rng(0)
u, d, n, sigma, lam, p = sp.symbols("u d n sigma lam p", positive=True)


def best(function, *arguments, repeat=5):
    """The least CPU time of a call, after one call to warm up."""
    times = []
    for _ in range(repeat + 1):
        start = time.process_time()
        function(*arguments)
        times.append(time.process_time() - start)
    return min(times[1:])


def race(ours, theirs, *arguments, rounds=12, repeat=(3, 3)):
    """The least CPU times of two functions. They take turns, so that a busy spell slows both."""
    turns = [
        (best(ours, *arguments, repeat=repeat[0]), best(theirs, *arguments, repeat=repeat[1]))
        for _ in range(rounds)
    ]
    return np.min(turns, axis=0)


def report(work, ours, baseline, note=""):
    print(f"{work:44} {1e3 * ours:9.2f} {1e3 * baseline:12.2f} {baseline / ours:8.2f}  {note}")


def worst_error(arguments, result, values, *arrays):
    """Against 30 digits, on every 2,000th point."""
    exact = sb.lambdify(arguments, result, digits=30)(*(array[::2000] for array in arrays))
    return max(abs(float(ours / true - 1)) for ours, true in zip(values[::2000], exact, strict=True))


def lambert():
    points = 10 ** random.uniform(-6, 2, POINTS)
    z = -sp.exp(-1 - u)
    for tail, value in ("upper", -1 - sp.LambertW(z, -1)), ("lower", 1 + sp.LambertW(z)):
        ours, theirs = sb.lambdify([u], value), sp.lambdify([u], value, ["scipy", "numpy"])
        note = f"error {worst_error([u], value, ours(points), points):.0e}"
        times = race(ours, theirs, points, rounds=2, repeat=(2, 1))
        report(f"Lambert inverse dual, {tail} tail", *times, note)


def long_sum():
    K, k = sp.symbols("K k", integer=True, positive=True)
    sizes, scales = sp.IndexedBase("n", integer=True, positive=True), sp.IndexedBase("sigma", positive=True)

    def gen(limit):
        return 2 * d * sp.Sum(sizes[k] * scales[k] ** 2, limit) / sp.Sum(sizes[k], limit) ** 2

    values = 100_000, 3.0, random.integers(1, 1000, 100_000), random.uniform(0.5, 2, 100_000)
    ours = sb.lambdify([K, d, sizes, scales], gen((k, 1, K)))
    theirs = sp.lambdify([K, d, sizes, scales], gen((k, 0, K - 1)), "numpy")
    assert math.isclose(ours(*values), theirs(*values), rel_tol=1e-10)
    report("a sum over 100,000 users", *race(ours, theirs, *values, repeat=(10, 1)))


def inverse_kl():
    inverse = sb.inverse_dual(sp.log(1 - p + p * sp.exp(lam)) - p * lam, lam, u, assume=["p < 1"])
    ours = sb.lambdify([p, u], inverse)
    means = random.uniform(0.01, 0.6, POINTS)
    budgets = 10 ** random.uniform(-6, -0.5, POINTS)

    def excess(q, mean, budget):
        return q * math.log(q / mean) + (1 - q) * math.log((1 - q) / (1 - mean)) - budget

    def theirs(count):
        pairs = zip(means[:count], budgets[:count], strict=True)
        return [brentq(excess, pair[0], 1 - 1e-16, args=pair, xtol=1e-15) - pair[0] for pair in pairs]

    assert np.allclose(ours(means[:100], budgets[:100]), theirs(100), rtol=1e-8)
    baseline = best(theirs, 5000, repeat=1) * POINTS / 5000
    report("inverse binary KL", best(ours, means, budgets, repeat=1), baseline, "brentq on 5,000, scaled")


def against_numpy(work, result, **given):
    """SymPy's function gets the bare formula, and checks none of the conditions."""
    result = result if isinstance(result, sb.Derivation) else sb.Derivation(result)
    symbols = {x.name: x for part in (result.value, *result.conditions) for x in part.free_symbols}
    arguments = [symbols[name] for name in given]
    ours, theirs = sb.lambdify(arguments, result), sp.lambdify(arguments, result.value, "numpy")
    assert np.allclose(ours(*given.values()), theirs(*given.values()), rtol=1e-8, atol=0)
    arrays = ", ".join(f"{name} {x.dtype}" for name, x in given.items() if np.ndim(x))
    report(work[:44], *race(ours, theirs, *given.values()), arrays.replace(" float64", ""))


def plain_formulas():
    arrays = {x.name: random.uniform(2, 100, POINTS) for x in (d, n, sigma, u)}
    gen = 2 * d * sigma**2 / n
    for value in (
        gen,
        2 * sigma**2 * (1 + 1 / n) * (sp.sqrt(d * u) + u),
        d / 2 * sp.log(1 + sigma**2 / n),
        sp.sqrt(2 * sigma**2 * sp.log(n) / u) + sp.exp(-u),
    ):
        against_numpy(str(value), value, **{x: arrays[x] for x in sorted(map(str, value.free_symbols))})
    for name in "d", "sigma", "n":
        against_numpy(str(gen), gen, **{"d": 3.0, "sigma": 1.5, "n": 40.0, name: arrays[name]})


def derived_results():
    K, T, Ka, d, n, k, i, t = sp.symbols("K T K_a d n k i t", integer=True, positive=True)
    problem = sb.Federated(
        sb.Gaussian("S", over={t: T, k: K, i: n}, mean=0, variance=sigma**2, dim=d),
        active=Ka,
        start=0,
        local=lambda batch, previous: batch.mean() / t + (t - 1) / t * previous,
        fusion=lambda models, previous: models.mean(),
    )
    gen, information = problem.gen(), problem.information()
    scalars = {"d": 3, "n": 4, "K_a": 5, "K": 100, "t": 2, "T": 100}
    for names in ["n"], ["K_a"], ["n", "K_a", "t"]:
        given = scalars | {name: random.integers(1 + (name == "n"), 100, POINTS) for name in names}
        against_numpy("federated gen", gen, sigma=1.5, **given)
        against_numpy("federated information", information, **given)


def growth():
    function = sb.lambdify([u], sp.log(1 + u) - u / (1 + u) - 1 - sp.LambertW(-sp.exp(-1 - u), -1))
    figures = []
    for size in POINTS, 10 * POINTS:
        points = random.uniform(0.1, 10, size)
        seconds = best(function, points, repeat=1)
        tracemalloc.start()
        function(points)
        figures.append((seconds, tracemalloc.get_traced_memory()[1]))
        tracemalloc.stop()
    (short, small), (long, large) = figures
    print(f"\nTen times the points: {long / short:.1f} times the time, {large / small:.1f} times the memory.")


if __name__ == "__main__":
    print(f"{'work':44} {'ours, ms':>9} {'baseline, ms':>12} {'speed-up':>8}")
    lambert()
    long_sum()
    inverse_kl()
    plain_formulas()
    derived_results()
    growth()
