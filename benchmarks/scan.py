"""`symbounds scan`: its time in SymPy imports for 1,000 steps, and how it grows.

Every step has a range in the prose and is tried, and one in fifty is wrong.
"""

import tempfile
from pathlib import Path

from verify import measure

PARAGRAPH = r"""
Let $0 < u < 1$ and $n \ge %(k)d$, and recall that $\delta = u/n$. Then
\begin{align}
  \frac{(u + %(k)d)^2}{n} &= \frac{u^2 + %(twice)d u + %(square)d}{n} \\
    &\le \frac{u + %(twice)d u + %(square)d}{n} \\
    &= \frac{(%(twice)d + 1) u}{n} + \frac{%(square)d}{n} \\
    &\le \frac{(%(twice)d + 1)(e^u - 1)}{n} + \frac{%(square)d}{n} \\
    &= \frac{(%(twice)d + 1) e^u + %(rest)d}{n}.
\end{align}
"""


def manuscript(folder, steps):
    numbers = (
        {"k": k, "twice": 2 * k, "square": k * k, "rest": k * k - 2 * k - 1 + (k % 10 == 0)}
        for k in range(3, 3 + steps // 5)
    )
    path = Path(folder) / f"{steps}.tex"
    path.write_text("".join(PARAGRAPH % x for x in numbers))
    return path


def main():
    baseline, _ = measure("-c", "import sympy")
    with tempfile.TemporaryDirectory() as folder:
        small, large = (
            measure("-m", "symbounds", "scan", str(manuscript(folder, n)))[0] for n in (100, 1000)
        )
    print(f"1,000 steps: {large / baseline:.0f} imports, {large / small:.1f} times 100 steps")


if __name__ == "__main__":
    main()
