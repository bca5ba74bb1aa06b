import math
import pickle

import pytest
import sympy as sp
from sympy import log

import symbounds as sb
from symbounds.errors import InputError, LimitError, ModelError
from symbounds.probability.finite.family import cgf, covariance, has_discrete, mutual_information

k, i, n = sp.symbols("k i n", integer=True, positive=True)
p, lam = sp.symbols("p lam", real=True)
FAIR = {0: 0.5, 1: 0.5}
S = sb.Discrete("S", over={i: 3}, law=FAIR)


def test_a_parity_tells_nothing_until_the_rest_is_known():
    parity = sp.Mod(sp.Sum(S[i], (i, 1, 3)), 2)
    assert mutual_information(S[1], parity).value == 0
    assert mutual_information(S[1], parity, S[:].without(1)).value == log(2)


def test_the_chain_rule():
    X = sb.Discrete("X", over={i: 2}, law={0: 0.2, 1: 0.3, 3: 0.5})
    y = sp.Max(X[1], X[2]) + S[1]
    parts = mutual_information(X[1], y).value + mutual_information(X[2], y, X[1]).value
    assert sp.expand(mutual_information(X[:], y).value - parts) == 0


def test_entropy_of_a_symbolic_bit():
    X = sb.Discrete("X", over={i: 1}, law={0: "1 - p", 1: "p"})
    entropy = mutual_information(X[1], X[1])
    assert [entropy.subs({"p": x}).value for x in (0, 0.5, 1)] == [0, log(2), 0]


def test_families_of_one_name_are_independent():
    assert mutual_information(S[1], sb.Discrete("S", over={i: 3}, law=FAIR)[1]).value == 0


def test_the_cgf_of_a_sum():
    expected = 2 * math.log(math.cosh(1.5))
    assert float(cgf(S[1] + S[2], lam).subs({lam: 3})) == pytest.approx(expected)


def test_a_result_survives_pickling():
    result = pickle.loads(pickle.dumps(mutual_information(S[1], S[1] + S[2])))
    assert (str(result.label), result.value) == ("I(S[1]; S[1] + S[2])", log(2) / 2)


def test_has_discrete():
    assert has_discrete([p, S[1] + 1]) and has_discrete(S[:]) and not has_discrete([p, None])


@pytest.mark.parametrize(
    ("over", "law", "cause"),
    [
        ({i: 2}, {0: p, 1: p}, "add up to"),
        ({i: 2}, {0: 0.5, 1: 0.4}, "add up to 9/10"),
        ({i: 2}, {0: 2, 1: -1}, "negative"),
        ({i: 2}, [0.5, 0.5], "maps values"),
        ({k: 3, i: 2}, [FAIR, FAIR], "one for each user"),
    ],
)
def test_a_faulty_family_is_named(over, law, cause):
    with pytest.raises(ModelError, match=cause):
        sb.Discrete("S", over=over, law=law)


def test_what_cannot_be_enumerated_is_refused():
    with pytest.raises(ModelError, match="out of range"):
        S[4]
    with pytest.raises(InputError, match="numbers for their indices"):
        mutual_information(S[i], S[1])
    many = sb.Discrete("S", over={i: 50}, law=FAIR)
    with pytest.raises(LimitError):
        mutual_information(many[1], many[:])


def test_covariance():
    X = sb.Discrete("X", over={i: 2}, law={0: 1 - p, 1: p})
    assert sp.expand(covariance(X[1], 3 * X[1] + X[2]).value - 3 * p * (1 - p)) == 0


def test_the_members_of_a_family_of_symbolic_size_are_not_enumerated():
    with pytest.raises(ModelError, match="must be a number"):
        sb.Discrete("S", over={i: n}, law=FAIR)[:]
