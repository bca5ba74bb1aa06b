"""The checker refuses a law whose premises do not hold, whatever the search proposes."""

from dataclasses import replace

import pytest

from symbounds.errors import InputError
from symbounds.notation.read.scope import Scope
from symbounds.prover import ask
from symbounds.prover.kernel.calculus.rules import law_of
from symbounds.prover.kernel.checker import Proof, check, reduced
from symbounds.statements.calculus import joint, with_body
from symbounds.statements.statement import Statement
from symbounds.statements.terms import Binder, Variable, call, number
from symbounds.statements.text import show


def stated(claim, *assumptions):
    scope = Scope(claim, assumptions, calculus=True)
    assumed = scope.assumed(assumptions)
    return ask(scope.claim(claim), assumed).statement


def test_the_normal_form_proves_an_identity_and_nothing_near_it():
    cancelled = Proof("cancelled")
    assert check(stated("E[X*Y] = E[X]*E[Y]", "X, Y independent"), cancelled)
    assert not check(stated("E[X*Y] = E[X]*E[Y]", "X, Y random"), cancelled)
    assert not check(stated("E[X/X] = 1", "X random"), cancelled)
    assert not check(stated("E[X] < E[X]", "X random"), cancelled)


def test_the_rules_for_numbers_do_not_take_an_expectation():
    assert reduced(stated("E[X] - E[X] = 0", "X random"), "directly", ()) is None


def test_an_information_is_zero_only_as_declared():
    statement = stated("I(X;Y|Z) = 0", "X, Y independent given Z")
    proof = Proof("by_law", ("information", statement.claim[0].args[0], True))
    assert check(statement, proof)
    assert not check(stated("I(X;Y|Z) = 0", "X, Y independent"), proof)


def test_a_family_on_the_diagonal_says_nothing_of_the_other_entries():
    claim = "E[f(Z[{0}])*f(Z[{1}])] = E[f(Z[{0}])]*E[f(Z[{1}])]"
    assert check(stated(claim.format("1,1", "2,2"), "Z[i,i] independent"), Proof("cancelled"))
    assert not check(stated(claim.format("1,2", "2,1"), "Z[i,i] independent"), Proof("cancelled"))


@pytest.mark.parametrize("claim", ["I(Z[1,1];Z[1,2]) = 0", "I(Z[k,1];Z[k+1,1]) = 0"])
def test_a_family_is_over_all_its_indices_or_is_refused(claim):
    with pytest.raises(InputError, match="Cannot tell which variables"):
        stated(claim, "Z[k,i] independent for all i")
    for said in ("Z[k,i] independent", "Z[k,i] independent for all k, i"):
        statement = stated(claim, said)
        assert check(statement, Proof("by_law", ("information", statement.claim[0].args[0], True)))


def test_an_equation_at_some_index_is_not_used_at_every_one():
    statement = stated("E[X[1]] = 0", "X[i] random", "E[X[i]] = 0 for all i")
    assert check(statement, Proof("cancelled"))
    some = (replace(x, op="exists") if x.op == "forall" else x for x in statement.assumptions)
    assert not check(Statement(statement.claim, tuple(some)), Proof("cancelled"))


def test_a_differential_entropy_has_no_sign():
    statement = stated("h(X|Y) >= 0")
    assert not check(statement, Proof("by_law", ("information", statement.claim[0].args[0], False)))


def test_a_constant_of_an_assumption_takes_no_random_value():
    statement = stated("E[X] = 0", "X random", "E[c*X] = 0 for all c")
    law, x = statement.assumptions[0], statement.claim[0].args[0].args[0]
    for value, is_allowed in ((number(2), True), (x, False)):
        fact = call("==", call("expectation", call("mul", value, x)), 0)
        assert (
            reduced(Statement((fact,), statement.assumptions), "by_law", ("instance", law, value)) is not None
        ) == is_allowed


def test_no_case_is_taken_on_a_random_event():
    statement = stated("E[X] >= 0", "X random", "c > 0")
    assert reduced(statement, "cases", (call(">=", statement.claim[0].args[0].args[0], 0),)) is None
    assert reduced(statement, "cases", (call(">=", statement.claim[0].args[0], 1),))


def test_jensen_asks_for_the_tangent_and_the_range():
    statement, x = stated("E[X] >= 0", "X random"), Variable("x", tag="bound curve")
    mean = statement.claim[0].args[0]
    curve = Binder("lambda", (x,), call("pow", x, 3), guards=(call(">=", x, 0),))
    law = law_of(
        statement, "jensen", with_body(mean, joint(number(1), *mean.args)), curve, call("mul", 3, x, x), ">="
    )
    assert show(law.fact) == "E[X**3] >= E[X]**3"
    assert "X >= 0" in map(show, law.premises) and "for all real x, real m" in show(law.premises[-1])


@pytest.mark.parametrize("flags", [("positive",), ("positive", "negative")])
def test_a_new_name_brings_no_flag(flags):
    statement = stated("E[X] >= 0", "X random")
    assert reduced(statement, "first", (call(">", Variable("t", flags), 0), 0)) is None
