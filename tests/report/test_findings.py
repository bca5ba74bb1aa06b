"""Whose mistake an exception is."""

import pytest
from sympy import Symbol, exp

import symbounds as sb
from symbounds.report.findings import mistake
from symbounds.results import derivation

RESULT = sb.Derivation(Symbol("x"))


def caught(work):
    try:
        work()
    except Exception as error:
        return error


@pytest.mark.parametrize(
    "work",
    [lambda: 1 / 0, lambda: RESULT.subs(), lambda: exp(RESULT), lambda: exp(1, 2), lambda: RESULT.subs(3)],
)
def test_the_files_own_exception_is_its_mistake(work):
    assert mistake(caught(work), __file__).line == work.__code__.co_firstlineno


def test_a_failure_inside_symbounds_is_raised_again(monkeypatch):
    monkeypatch.setattr(derivation, "resolve", divmod)
    with pytest.raises(TypeError, match="divmod"):
        mistake(caught(lambda: RESULT.subs({"x": 1})), __file__)
