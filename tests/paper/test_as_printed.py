"""A paper's claim is about all that it printed, and in every case that its assumptions admit."""

import pytest
import sympy as sp
from sympy import IndexedBase, Lt, oo

import symbounds as sb

i, j, k, n, d, K = sp.symbols("i j k n d K", integer=True, positive=True)
sigma, sizes = sp.Symbol("sigma", positive=True), IndexedBase("n", integer=True, positive=True)


@pytest.fixture(scope="module")
def mean():
    return sb.Centralized(sb.Gaussian("S", over={i: n}, variance=sigma**2, dim=d), lambda s: s.mean())


def status(**arguments):
    return sb.Paper("p").claim("c", **arguments).status


def test_a_power_on_the_left_is_part_of_the_claim(mean):
    assert status(derived=mean.gen(), printed=r"\mathrm{gen}^3 = \frac{8d^3\sigma^6}{n^3}") == "proved"
    assert status(derived=mean.gen(), printed=r"\mathrm{gen}^3 = \frac{2d\sigma^2}{n}") == "refuted"


@pytest.mark.parametrize(
    "left", [r"2\mathrm{gen}", r"\sqrt{\mathrm{gen}}", "n*gen", "gen + 1", "gen^t", "log(gen)"]
)
def test_any_other_left_side_is_refused(mean, left):
    with pytest.raises(sb.SymboundsError, match="not just a name"):
        status(derived=mean.gen(), printed=f"{left} = 1")


@pytest.mark.parametrize(
    ("assume", "expected"),
    [([], "proved"), (["d >= 2"], "proved"), (["n >= 2"], "proved"), (["n <= 5"], "refuted")],
)
def test_a_degenerate_case_is_judged_if_the_assumptions_admit_it(mean, assume, expected):
    assert status(derived=mean.information(), printed="2*d/n", relation="<=", assume=assume) == expected


def test_a_renamed_family_captures_no_index():
    where = {"r_j": sizes[j] / sizes[k]}
    assert status(derived=K, printed=r"\sum_{k=1}^K r_k", where=where) == "refuted"
    total = sp.Sum(sizes[j], (j, 1, K)) / sizes[k]
    assert status(derived=total, printed=r"\sum_{k=1}^K r_k", where=where) == "proved"


def test_a_general_bound_keeps_guards_and_infinite_information():
    problem, weight = sb.AnyProblem({i: n}), IndexedBase("w", real=True)
    bound = problem.gen() <= problem.average(weight[i] * problem.psi_minus_inverse(problem.information()))
    proved = problem.prove(bound, assume=[weight[i] >= 2])
    assert (proved.status, proved.proof.rule) == ("proved", "donsker_varadhan")
    assert problem.prove(bound, assume=[weight[i] >= 2, i >= 3]).status != "proved"
    assert (
        problem.prove(Lt(problem.average(problem.information()) / 2, oo, evaluate=False)).status != "proved"
    )


STEP = "% symbounds: let g(q) = \\begin{{cases}} 3 & q = 1 \\\\ q & \\text{{otherwise}} \\end{{cases}}\n"
STEP += "% symbounds: check {}\n\\[ {} \\]\n"


@pytest.mark.parametrize(
    ("assume", "display", "expected"),
    [
        ("", "g(1) = 3", "proved"),
        ("", "g(1) + 1 = 2", "refuted"),
        (r"m \ge 1, c_t = H(X_t)", r"\sum_{t=1}^m c_t = m c_1", "undecided"),
        (r"m \ge 1", r"\sum_{t=1}^m H(X_t) = \sum_{s=1}^m H(X_s)", "proved"),
        (r"m \ge 1", r"\sum_{t=1}^m H(X) = m H(X)", "proved"),
        (r"m \ge 1", r"\sum_{t=1}^m \Pr(\text{$t$ fails}) = m \Pr(\text{$t$ fails})", "undecided"),
        ("", r"\mathbf{U}\mathbf{V} - \mathbf{V}\mathbf{U} = 0", "undecided"),
        (r"t \ge 1", r"w^{t+1} - w^t \le 1", "skipped"),
    ],
)
def test_a_step_of_a_manuscript(verify, assume, display, expected):
    assert verify("x.tex", STEP.format(assume, display), "--timeout", "2").statuses == [expected]


@pytest.mark.parametrize("left", [r"nI(S_i;W)", r"d(\mathrm{gen})", r"\mathrm{gen}(2n)", r"G_{n+1}", "M"])
def test_a_left_side_that_hides_a_factor_or_a_shift_is_refused(mean, left):
    with pytest.raises(sb.SymboundsError, match="not just a name"):
        status(derived=mean.gen(), printed=left + r" = \frac{2d\sigma^2}{n}", where={"M": n})


def test_the_cases_of_a_result_in_where_are_judged(mean):
    where = {"J": mean.information()}
    assert status(derived=d, relation=">=", printed="J", where=where) == "proved"
    assert status(derived=d, relation=">=", printed="J", where=where, assume="n >= 1") == "refuted"
    assert sb.Paper("p").claim("c", "J <= d", where=where, assume="n >= 1").status == "refuted"
