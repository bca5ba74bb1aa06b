"""Information inequalities at 10 and 12 variables, beside PSITIP.

    pip install psitip
    python benchmarks/shannon.py

PSITIP is needed here alone. Each side is warmed up at 4 variables, and then timed by the clock on the wall.
Ours includes reading the text, replaying the proof and writing its steps. PSITIP only says true or false.
"""

import time

import psitip

import symbounds as sb


def processing(count):
    xs = [f"X{k}" for k in range(count)]
    ours = f"I({xs[0]};{xs[-1]}) <= I({xs[1]};{xs[-2]})", " -> ".join(xs)
    x = psitip.rv_array("X", 0, count)
    return ours, psitip.markov(*x) >> (psitip.I(x[0] & x[count - 1]) <= psitip.I(x[1] & x[count - 2]))


def individual_samples(count):
    zs = [f"Z{k}" for k in range(count - 1)]
    ours = " + ".join(f"I({z};W)" for z in zs) + f" <= I({', '.join(zs)};W)", ", ".join(zs) + " independent"
    z, w = psitip.rv_array("Z", 0, count - 1), psitip.rv("W")
    return ours, psitip.indep(*z) >> (sum(psitip.I(one & w) for one in z) <= psitip.I(sum(z) & w))


def seconds(task):
    start = time.perf_counter()
    assert task()
    return time.perf_counter() - start


def compared(problem, count):
    (claim, assumption), theirs = problem(count)
    own = seconds(lambda: sb.prove(claim, assumption, timeout=None).status == "proved")
    return own, seconds(theirs.check)


if __name__ == "__main__":
    for problem in (processing, individual_samples):
        compared(problem, 4)
        for count in (10, 12):
            own, other = compared(problem, count)
            print(f"{problem.__name__} {count}: {own:.2f} s against {other:.2f} s, {other / own:.1f} times")
