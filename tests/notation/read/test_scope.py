import pickle

import pytest
import sympy as sp
from sympy import Eq, Ge, Gt, Ne, Sum, log

import symbounds as sb
from symbounds.algebra.labels import Opaque
from symbounds.algebra.values import variables
from symbounds.errors import InputError, LimitError
from symbounds.notation.read.scope import Latex, Scope

K, K_a, k, i = sp.symbols("K K_a k i", integer=True, positive=True)
lam, eps = sp.symbols("lam eps", positive=True)
n = sp.IndexedBase("n", integer=True, positive=True)
p, q, x, y = sp.symbols("p q x y", real=True)


def test_a_name_means_the_known_symbol():
    scope = Scope([K, K_a], lam * eps, n[k])
    assert scope.expression(r"K_a K_{a} \lambda \varepsilon n_k") == K_a**2 * lam * eps * n[k]
    assert scope.expression("K_a*lam*n_k*n[k+1]") == K_a * lam * n[k] * n[k + 1]
    assert Scope(eps).expression(r"\epsilon") == eps
    assert scope.new == ()


def test_two_spellings_in_one_syntax_are_two_symbols():
    assert len(sb.parse(r"\epsilon - \varepsilon").free_symbols) == 2
    assert len(sb.parse("lam - lambda").free_symbols) == 2
    scope = Scope()
    assert scope.expression("eps") == scope.expression(r"\varepsilon")


@pytest.mark.parametrize("known", [(), (n[k],)])
def test_a_name_may_be_both_a_symbol_and_a_base(known):
    source = r"\sum_{i=1}^K n_i/n"
    scope = Scope(source, *known)
    found = [v for v in variables(pickle.loads(pickle.dumps(scope.expression(source)))) if v.name == "n"]
    assert sorted(type(v).__name__ for v in found) == ["IndexedBase", "Symbol"]
    assert sp.Symbol("n", real=True) in scope.new


@pytest.mark.parametrize("element", ["s_#", "s^2_#", "{s}_#", "s'_#", r"\hat{s}_#"])
def test_a_later_sum_makes_a_name_indexed(element):
    source = element.replace("#", "k") + r" - \sum_{i=1}^K " + element.replace("#", "i")
    assert len(sb.parse(source).atoms(sp.Indexed)) == 2


def test_a_name_cannot_become_indexed_unnoticed():
    scope = Scope()
    scope.assumptions("w_k > 0")
    with pytest.raises(InputError, match="w_k"):
        scope.expression(r"\sum_{i=1}^K w_i")


def test_a_bound_index_claims_only_what_its_range_gives():
    total = Scope(k).expression(r"\sum_{k=-2}^{2} |k|")
    assert total.doit() == 6


def test_the_range_may_come_from_a_condition():
    result = sb.Derivation(n[k], (k <= K,))
    assert Scope(result).expression(r"\sum_{i\neq k} n_i").limits == ((i, 1, K),)


def test_what_cancels_is_still_needed():
    scope = Scope(lam)
    assert scope.expression("x/x + sqrt(y)**2 + exp(log(p)) + 1/lam") == 1 + y + p + 1 / lam
    assert scope.defined == (Ne(x, 0), Ge(y, 0), Gt(p, 0))


def test_a_need_that_cancels_inside_a_sum_is_kept():
    scope = Scope(K)
    scope.expression(r"\sum_{i=1}^K \frac{w_i}{w_i} + \sum_{i=1}^K \log w_i")
    (need,) = scope.defined
    (w,) = need.atoms(sp.IndexedBase)
    assert sb.Derivation(need.lhs).subs({K: 2, w: [1, 0]}).value == 1
    assert sb.Derivation(need.lhs).subs({K: 2, w: [1, -1]}).value == 0


def test_a_branch_is_needed_only_where_it_is_taken():
    scope = Scope()
    scope.expression("Piecewise((log(x), x > 1), (0, True))")
    (need,) = scope.defined
    assert all(need.subs(x, value) for value in (-1, 0, 2))


def test_e_is_the_constant_unless_declared():
    assert Scope().read("e > 2").lhs == sp.E
    for assumption in ("e > 0", "e integer", "e in (0, 1)"):
        scope = Scope("x < e", assumption)
        scope.assumptions(assumption)
        assert scope.read("x < e").rhs.is_Symbol
        assert scope.expression(r"\mathrm{e}") == sp.E


def test_a_known_function_is_called():
    f = sp.Function("f")
    assert Scope(f(y)).expression("f(x+1)**2") == f(x + 1) ** 2


def test_python_values_are_not_claims():
    with pytest.raises(InputError, match="Eq"):
        Scope().claim(x == y)
    assert Scope().claim(sp.true) == [sp.true]
    assert Scope().claim(x < 0.1) == [x < sp.Rational(1, 10)]


def test_the_base_of_a_bare_logarithm():
    assert Scope(log_base=2).expression(r"\log x + \ln y + \log_3 p") == log(x, 2) + log(y) + log(p, 3)


def test_definitions():
    scope = Scope(K)
    scope.define("h(p)", "-p*log(p) - (1-p)*log(1-p)")
    scope.define("c", "p + 1")
    scope.define("g(p)", "p*c")
    scope.define("w_i", "i/K")
    scope.define("S(m)", r"\sum_{i=1}^m i")
    assert scope.defined == ()
    assert scope.expression("h(1/2)") == log(2)
    assert scope.expression("g(q)") == q * (p + 1)
    assert scope.expression(r"\sum_{j=1}^3 w_j").doit() == 6 / K
    assert scope.expression(r"\sum_{i=1}^3 S(i)").doit() == 10
    with pytest.raises(InputError, match="itself"):
        scope.define("a", "a + 1")
    with pytest.raises(InputError, match="1 argument"):
        scope.expression("h(p, q)")


def test_definitions_cannot_blow_up():
    scope = Scope()
    scope.define("f(x)", "x*sin(x) + x")
    scope.define("g(x)", "9**x")
    for source in ("f(" * 30 + "y" + ")" * 30, "g(g(g(9)))"):
        with pytest.raises(LimitError):
            scope.expression(source)


def atoms(source, *known):
    source = Latex(source)
    return {atom.args[0].name for atom in Scope(source, *known, opaque=True).read(source).atoms(Opaque)}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (r"2\mathbb{E}\left[ X_{1} \right] + \mathbb{E}[X_1]x", {r"\mathbb{E}[X_1]"}),
        (r"I(X;Y) \le D(P \| Q) + \Pr\{X > t\}", {"I(X;Y)", r"D(P\|Q)", r"\Pr\{X>t\}"}),
        (r"\mathbb{E} X Y + 1", {r"\mathbb{E}XY"}),
        (r"f(x)^2 + h(1-p) + p(1-p)", {"f(x)^2", "h(1-p)"}),
        (r"n(K-1) = nK - n", set()),
        (r"\mathbf{A}\mathbf{B} - \mathbf{B}\mathbf{A}", {r"\mathbf{A}\mathbf{B}", r"\mathbf{B}\mathbf{A}"}),
        (r"\|x\|_1 + |\mathcal{X}| + x^\top y", {r"\|x\|_1", r"|\mathcal{X}|", r"x^\top y"}),
        (r"\sup_x f(x) + \int g(y)\,dy + 1", {r"\sup_x f(x)", r"\int g(y)dy"}),
    ],
)
def test_opaque_terms(source, expected):
    assert atoms(source) == expected


def test_a_known_scalar_before_a_bracket_is_a_product():
    assert atoms("n(K-1)") == {"n(K-1)"}
    assert atoms("n(K-1)", sp.Symbol("n")) == set()


def test_an_opaque_term_depends_on_the_indices_it_mentions():
    total = Scope(K, opaque=True).expression(r"\sum_{i=1}^K I(S_i;W)")
    assert total == Sum(Opaque("I(S_i;W)", i), (i, 1, K))


@pytest.mark.parametrize(
    "source", [r"O(1/n) - O(1/n) \le 0", r"\sup_x f(x) + g(x)", r"\int f(x) + g(x) dx", r"a \lesssim b"]
)
def test_what_is_not_one_number_is_not_an_atom(source):
    with pytest.raises(InputError):
        Scope(opaque=True).read(source)


def test_an_equation_between_sums_stays_as_typed():
    assert isinstance(Scope().read("Sum(1, (i, 1, K)) == Sum(1, (i, 1, K))"), Eq)
