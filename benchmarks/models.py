"""Models of symbolic size: the time to evaluate a sum over counts, and that deriving ignores the sizes.

Each figure is the least CPU time of three fresh processes, each warmed up on other sizes.
"""

import subprocess
import sys
import time

from sympy import MatrixSymbol, symbols

import symbounds as sb

n, d, i = symbols("n d i", integer=True, positive=True)
p = symbols("p", real=True)
SIZES = {"10": 10, "100": 100, "10^6": 10**6, "symbolic": None}


def bits(size, rule=lambda data: data.mean(), **options):
    return sb.Centralized(sb.Discrete("B", over={i: size or n}, law={0: 1 - p, 1: p}), rule, **options)


MODELS = {
    "Gaussian mean": lambda size: sb.Centralized(
        sb.Gaussian("S", over={i: size or n}, dim=size or d), lambda data: data.mean()
    ),
    "Gaussian mean with a matrix": lambda size: sb.Centralized(
        sb.Gaussian("S", over={i: size or n}, covariance=MatrixSymbol("Sigma", size or d, size or d)),
        lambda data: data.mean() + sb.Gaussian("Z", dim=size or d),
    ),
    "mean of bits": bits,
    "majority vote": lambda size: bits(size, lambda data: data.mean() > 1 / 2, loss=lambda s, w: s != w),
}
WAYS = {
    "float(subs)": lambda result, size: float(result.subs({n: size, p: 0.3})),
    "lambdify": lambda result, size: sb.lambdify([n, p], result)(size, 0.3),
}


def evaluate(way):
    result = bits(None).information()
    WAYS[way](bits(None).gen(), 2)  # The evaluator's own imports are no part of a sum's time.
    start = time.process_time()
    assert abs(WAYS[way](result, 1000) - 0.000500314) < 1e-9
    return time.process_time() - start


def derive(model, size):
    def questions(problem):
        return problem.gen(), problem.information(), problem.leakage(), problem.bounds()

    for warming in (3, 50):  # The engines' imports.
        questions(MODELS[model](warming))
    start = time.process_time()
    questions(MODELS[model](SIZES[size]))
    return time.process_time() - start


def seconds(*arguments):
    runs = (subprocess.run([sys.executable, *arguments], capture_output=True, check=True) for _ in range(3))
    return min(float(run.stdout) for run in runs)


if __name__ == "__main__" and sys.argv[1:]:
    print({"evaluate": evaluate, "derive": derive}[sys.argv[1]](*sys.argv[2:]))
elif __name__ == "__main__":
    baseline = seconds("-c", "import time; import sympy; print(time.process_time())")
    print(f"import sympy: {baseline:.2f} s")
    for way in WAYS:
        ratio = seconds(__file__, "evaluate", way) / baseline
        print(f"I(S_i;W) of the mean of 1,000 bits, by {way}: {ratio:.2f} SymPy imports")
    for model in MODELS:
        times = {size: seconds(__file__, "derive", model, size) for size in SIZES}
        ratios = ", ".join(f"{size}: {times[size] / times['symbolic']:.2f}" for size in list(SIZES)[:-1])
        print(f"{model}: {times['symbolic']:.3f} s with symbolic sizes; against that, at {ratios}")
    print("Ten bits are enumerated, and the larger sizes go by counts.")
