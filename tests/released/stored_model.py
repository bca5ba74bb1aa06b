"""A derivation file as a user of the first release wrote it."""

from sympy import IndexedBase, Sum, symbols

import symbounds as sb

i, k, K, d = symbols("i k K d", integer=True, positive=True)
n = IndexedBase("n", integer=True, positive=True)
sigma = symbols("sigma", positive=True)

S = sb.Gaussian("S", over={k: K, i: n[k]}, variance=sigma**2, dim=d)
problem = sb.Distributed(S, local=lambda data: data.mean(), fusion=lambda models: models.mean(weights=n[k]))
total = {"N": Sum(n[k], (k, 1, K))}

paper = sb.Paper("Weighted averaging", source="our statement of a known result")
paper.claim("gen", derived=problem.gen(), printed=r"\mathrm{gen} = \frac{2d\sigma^2}{N}", where=total)
paper.claim("half", derived=problem.gen, printed="d*sigma**2/N", where=total, erratum=True, note="A slip.")
paper.claim("sign", derived=problem.gen(), printed="0", relation=">", source="", timeout=30)
paper.claim("step", "log(1+x) <= x", assume=["x > -1"])
paper.simulation(problem, {K: 2, n: [2, 3], d: 1, sigma: 1}, runs=200)
