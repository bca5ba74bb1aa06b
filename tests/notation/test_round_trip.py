"""What we print reads back as the same value, and no text does worse than raise one of our errors."""

import random
from contextlib import suppress

import pytest
import sympy as sp

import symbounds as sb
from symbounds.algebra.substitute import substitute
from symbounds.algebra.sums.ranges import sum_except
from symbounds.notation.read.scope import Scope
from symbounds.notation.write import boxes
from symbounds.notation.write.text import text

NAMES = "x y c o s l n e lam eps sigma_0 K_a Ka x_hat y' W lam_star"
SYMBOLS = [sp.Symbol(name, **{("positive", "real")[at % 2]: True}) for at, name in enumerate(NAMES.split())]
K, k, i = sp.symbols("K k i", integer=True, positive=True)
w = sp.IndexedBase("w", positive=True)
POINT = {x: sp.Rational(3 + 2 * at, -11 if at % 4 == 1 else 11) for at, x in enumerate(SYMBOLS)} | {
    K: sp.S(3),
    k: sp.S(2),
}
POINT[w] = (sp.S.Half, sp.S(2), sp.Rational(5, 3))


def formula(rng, depth, leaves):
    if depth == 0:
        numbers = [sp.S(2), sp.S(3), sp.S(10), sp.S.Half, sp.Rational(-2, 3), sp.S(-1), sp.pi, sp.E]
        return rng.choice(leaves if rng.random() < 0.7 else numbers)

    def part(more=()):
        return formula(rng, rng.randrange(depth), [*leaves, *more])

    def ranged():
        return w[i] * part([w[i], i] * 5)

    return rng.choice(
        [
            *[lambda: part() + part(), lambda: part() - part(), lambda: part() * part() * part()] * 3,
            *[lambda: part() / part(), lambda: part() * sp.log(part()), lambda: sp.sqrt(part())] * 2,
            lambda: part() ** rng.choice([2, 3, -1, -2, sp.Rational(3, 2), sp.Rational(-1, 2), sp.S(1) / 3]),
            lambda: part() ** rng.choice(leaves),
            lambda: sp.exp(-part() / 9),
            lambda: sp.log(part(), 2),
            lambda: rng.choice([sp.Abs, sp.tanh, sp.sin, sp.LambertW, sp.erf, sp.floor, sp.asinh])(part()),
            lambda: rng.choice([sp.Max, sp.Min])(part(), part(), evaluate=False),
            lambda: sp.binomial(K, k) * sp.factorial(K) * part(),
            lambda: sp.Piecewise((part(), rng.choice(leaves) < 1), (part(), True)),
            lambda: rng.choice([sp.Sum, sp.Product])(ranged(), (i, 1, K)),
            lambda: sum_except(ranged(), (i, 1, K), k),
        ]
    )()


def value(expression):
    """The value at one point, where new symbols take the value of their namesakes."""
    return substitute(expression, POINT).evalf(30)


def is_real_throughout(expression):
    parts = [x for x in sp.preorder_traversal(expression) if x.is_Pow or x.is_Function]
    return all(value(x).is_real for x in parts if isinstance(x, sp.Expr) and i not in x.free_symbols)


def samples(seed, count):
    rng = random.Random(seed)
    while count:
        with suppress(TypeError, ValueError):  # SymPy refuses to order what is not real.
            expression = formula(rng, 4, [*rng.sample(SYMBOLS, 5), K, w[k]])
            if is_real_throughout(expression) and value(expression).is_real:
                count -= 1
                yield expression


@pytest.mark.parametrize("seed", range(4))
def test_parsing_what_we_print_gives_the_same_value(seed):
    for expression in samples(seed, 40):
        boxes.read(sb.latex(expression))
        for printed in (sb.latex(expression), text(expression)):
            again = value(sb.parse(printed, expression))
            assert abs(again - value(expression)) <= 1e-20 * (1 + abs(again)), (expression, printed)


_PIECES = r"""
x y n e 1 2 0 . , + - * / ^ _ ** ( ) [ ] { } | ! ' = < <= ; & \\ \{ \} \| \frac \sqrt \log \exp \sum
\prod _{i=1}^n _i ^2 \left( \right) \left. \right| \bigg \over \hat \mathrm \mathbb{E} \text{if} \rm
\infty \in \neq \max \sup \int \dots \quad \overset \operatorname \begin{cases} \end{cases} \binom
log( max( Sum( Piecewise( (i,1,n) (x) {x} {} () oo integer and or in σ ² ≤ √ ∑ $ % W_0 \substack
"""
PIECES = _PIECES.split()


@pytest.mark.parametrize("opaque", [False, True])
def test_fuzzing_gives_only_results_or_our_errors(opaque):
    rng = random.Random(opaque)
    seeds = [sb.latex(x) for x in samples(9, 15)] + [text(x) for x in samples(10, 15)]
    read = 0
    for _ in range(2000):
        if rng.random() < 0.7:
            source = rng.choice(["", " "]).join(rng.choices(PIECES, k=rng.randint(1, 7)))
        else:
            source = rng.choice(seeds)
            at = rng.randrange(len(source))
            source = source[:at] + rng.choice(["", *PIECES]) + source[at + rng.randrange(3) :]
        with suppress(sb.SymboundsError):
            result = Scope(source, opaque=opaque).read(source)
            assert text(result) and boxes.read(sb.latex(result)), source
            read += 1
    assert read > 100
