import pytest
import sympy as sp
from flint import arb
from sympy import Eq, IndexedBase, KroneckerDelta, LambertW, Le, Piecewise, Sum, exp, log, oo, sqrt

import symbounds as sb
from symbounds.algebra.labels import Opaque
from symbounds.algebra.special import Special
from symbounds.errors import DomainError, InputError
from symbounds.functions.activity_entropy import ActivityEntropy
from symbounds.functions.implicit.duals import Dual
from symbounds.prover import holds

K, k, j, d = sp.symbols("K k j d", integer=True, positive=True)
n = IndexedBase("n", integer=True, positive=True)
sigma = IndexedBase("sigma", positive=True)
x, mu = sp.symbols("x mu", real=True)
u = sp.Symbol("u", nonnegative=True)
A = Sum(n[j] * sigma[j] ** 2, (j, 1, K))


def prove(claim, *assume, **options):
    return sb.prove(claim, assume, timeout=None, **options)


def equal(a, b):
    return Eq(a, b, evaluate=False)


def at_most(a, b):
    return Le(a, b, evaluate=False)


def test_a_counterexample_is_small_and_shows_both_sides():
    verdict = prove("log(n/(n-1)) <= 1/n", "n integer", "n >= 2")
    assert verdict.counterexample == {"n": 2}
    assert [float(side) for side in verdict.sides] == pytest.approx([0.693147, 0.5])


def test_the_sides_have_digits_enough_to_differ():
    left, right = prove("eps*tanh(eps/2) == eps", "eps >= 50").sides
    assert left < right


def test_a_tie_may_be_at_an_irrational_point():
    assert prove("log(x) < x/e", "x > 0").counterexample == {"x": sp.E}


@pytest.mark.parametrize(
    ("claim", "assume", "hint"),
    [
        ("log(1+x) >= x", ["x > 0"], "reversed"),
        ("log(1+x) < x", ["x > -1"], "equality"),
        ("2*d/(t*A) == 2*d/(t*K)", ["d > 0", "t > 0", "A > 0", "K > 0"], "factor K/A"),
        ("exp(x) >= 1 + x + x**2/2", [], "for x >= 0"),
    ],
)
def test_a_refuted_claim_says_how_it_misses(claim, assume, hint):
    assert hint in prove(claim, *assume).hints[0].reason


@pytest.mark.parametrize(
    ("claim", "need"), [("log(x) <= x - 1", "x > 0"), ("x/x == 1", "x != 0"), ("sqrt(x)**2 == x", "x >= 0")]
)
def test_a_claim_that_holds_only_where_defined(claim, need):
    verdict = prove(claim)
    assert verdict.status == "undecided"
    assert need in verdict.reason
    assert prove(claim, where_defined=True).conditions == (sb.parse(need),)


@pytest.mark.parametrize("assume", [("x > 1", "x < 0"), ("exp(x) < 1 + x",), ("x integer", "x > 0", "x < 1")])
def test_impossible_assumptions_are_an_error(assume):
    with pytest.raises(DomainError, match="cannot all hold"):
        prove("x > 5", *assume)


def test_a_claim_defined_nowhere_is_an_error():
    with pytest.raises(DomainError, match="defined nowhere"):
        prove("log(x) > 0", "x < 0")


def test_a_power_of_a_negative_base_is_defined_somewhere():
    assert prove("x**y != 0", "x < 0").status == "undecided"


def test_every_link_of_a_chain_is_judged():
    assert prove("x/(1+x) <= log(1+x) <= x", "x > -1").status == "proved"
    assert prove("x/(1+x) <= log(1+x) <= x/2", "x > -1").status == "refuted"


@pytest.mark.parametrize("timeout", [0, -1, "10", float("nan"), True])
def test_a_bad_timeout_is_refused(timeout):
    with pytest.raises(InputError, match="timeout"):
        sb.prove("x**2 >= 0", timeout=timeout)


def test_a_sum_less_one_term_is_positive_if_another_is_left():
    rest = A - sigma[k] ** 2
    identity = equal(log(A / rest), log(1 + sigma[k] ** 2 / rest))
    assert holds(identity, [k <= K, K >= 2])
    assert holds(identity, [k <= K, rest > 0])
    assert not holds(identity, [k <= K])
    assert not holds(identity, [K >= 2])


def test_a_counterexample_gives_the_elements():
    point = prove(at_most(A, K * n[k] * sigma[k] ** 2), k <= K).counterexample
    terms = [point[n[i]] * point[sigma[i]] ** 2 for i in range(1, point[K] + 1)]
    assert sum(terms) > point[K] * terms[point[k] - 1]


@pytest.mark.parametrize(
    ("claim", "assume", "status"),
    [
        (r"\sum_{i=1}^K x_i \le K", ["x_i <= y_i", "y_i <= 1", "K >= 1"], "proved"),
        (r"\sum_{i=1}^K x_i \le K", ["x_i <= y_i", "y_i <= 2", "K >= 1"], "refuted"),
        (r"\sum_{i=1}^K x_i \ge 0", ["x_i >= 0", "i <= 3", "K >= 1"], "refuted"),
        (r"\sum_{i=1}^K x_i \ge 0", ["x_k >= 0", "k >= 1", "k <= K"], "proved"),
        (r"\sum_{i=1}^K x_i \ge x_k", ["x_k >= 0", "k >= 1", "k <= K"], "refuted"),
    ],
)
def test_assumptions_about_all_indices(claim, assume, status):
    assert prove(claim, *assume).status == status


def test_an_assumption_that_shifts_its_index_never_helps_refute():
    assert prove("x[1] >= 0", "x[i + 1] >= 0").status != "refuted"


def test_lambert_envelopes_with_a_compound_scale():
    s, z = sigma[k] ** 2 + A / Sum(n[j], (j, 1, K)) ** 2, -exp(-1 - 2 * u / d)
    upper, lower = -d * s * (1 + LambertW(z, -1)), d * s * (1 + LambertW(z))
    assert prove(at_most(upper, 0), k <= K).status == "refuted"
    assert prove(at_most(upper, 2 * s * (sqrt(d * u) + u)), k <= K).status == "proved"
    assert prove(at_most(lower, 2 * s * sqrt(d * u)), k <= K).status == "proved"


def test_a_long_sum_of_numbers_is_evaluated():
    assert prove("Sum(1/j**2, (j, 1, 1000)) < 1.644").status == "proved"
    assert prove("Sum(1/j**2, (j, 1, 1000)) < 1.6439").status == "refuted"


def test_a_counterexample_keeps_to_every_flag():
    m = sp.Symbol("m", even=True, positive=True)
    assert prove(at_most(m**2, m)).counterexample == {m: 2}
    assert prove(at_most(3, m)).counterexample == {m: 2}


def test_infinity_and_pieces():
    assert holds(equal(oo, oo))
    assert holds(at_most(d, oo))
    assert prove(equal(oo, d / 2)).status == "refuted"
    assert holds(
        equal(Piecewise((oo, Eq(K, 1)), (1 / (K - 1), True)), Piecewise((1 / (K - 1), K > 1), (oo, True)))
    )
    assert holds(equal(KroneckerDelta(j, k) ** 2, KroneckerDelta(j, k)))


@pytest.mark.parametrize("term", [Opaque("E[X]"), sp.Function("f")(x)])
def test_an_unknown_term_proves_and_never_refutes(term):
    assert prove(at_most(2 * term, term**2 + 1)).status == "proved"
    assert prove(at_most(term, 1)).status == "undecided"


def test_a_norm_has_a_free_value_only_if_its_vector_is_free():
    assert holds(at_most(0, sb.sqnorm(mu - 1)))
    assert prove(at_most(sb.sqnorm(mu), 1)).counterexample == {sb.sqnorm(mu): 2}
    assert prove(at_most(sb.sqnorm(mu), sb.sqnorm(mu + 1))).status == "undecided"


def test_a_function_gives_its_facts_and_its_ball():
    class share(Special):
        def _domain(self):
            return (at_most(-1, self.args[0] ** 2),)

        def _facts(self):
            return (at_most(self, 1),)

        def _ball(self, evaluate, precision):
            return arb(1) / (1 + evaluate(self.args[0]) ** 2)

    assert holds(at_most(share(x), 2))
    assert holds(at_most(share(3), sp.Rational(11, 100)))
    assert sb.prove(at_most(share(x), sp.S.Half), timeout=None).status == "refuted"


def test_an_unsupported_function_is_not_taken_to_be_defined():
    assert not holds(equal(sp.zeta(x), sp.zeta(x)))


def test_the_steps_end_in_the_claim_and_print():
    verdict = prove("log(1 - p + p*exp(x)) - p*x <= x**2/8", "0 <= p <= 1")
    assert verdict.steps[-1].statement == verdict.claim[0]
    assert "derivative" in sb.latex(verdict, steps=True)


def test_an_assumption_keeps_the_points_where_it_is_infinite():
    assert prove("x <= 0", "x <= exp(y*oo)").status == "refuted"
    assert prove("x > 5", "abs(oo) + 1 <= abs(oo)").status == "refuted"
    assert prove("-1 <= x <= 1", "max(-1, -oo) <= x", "x <= min(1, oo)").status == "proved"


def test_an_assumption_may_hold_outside_a_declared_domain():
    dual = Dual.of(log((1 + exp(u)) / 2), u, x)  # It is log(2) at 1, and oo beyond.
    assert not holds(x < 1, [at_most(dual, 1)])
    assert not holds(x < 1, [at_most(1, dual)])
    assert holds(at_most(dual, 2), [at_most(dual, 1), x < 1])
    assert prove(x < -5, at_most(Dual.of(log((1 + exp(mu * u)) / 2), u, x), 1)).status != "proved"


def test_a_constant_gives_no_facts_outside_its_domain():
    assert not holds(at_most(5, ActivityEntropy(sp.S.Half, -1, 1)))


def test_a_function_that_is_whole_at_integers_need_not_be_elsewhere():
    f, law = sp.Function("f", real=True), ["f(m) integer for all integer m"]
    assert prove(equal(f(2), sp.floor(f(2))), *law).status == "proved"
    assert prove(equal(f(sp.S.Half), sp.floor(f(sp.S.Half))), *law).status != "proved"
