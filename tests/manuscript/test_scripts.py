"""Names and their scripts, and the reading of a step."""

import pytest

from symbounds.manuscript.comments import Comments
from symbounds.manuscript.facts import other_index
from symbounds.manuscript.questions import posed
from symbounds.manuscript.scripts import is_name, lone_entry
from symbounds.manuscript.source import Directive, Display
from symbounds.manuscript.steps import links_of
from symbounds.notation.tex import tokenize


@pytest.mark.parametrize("side", ["x", r"\hat\sigma_k", r"\lambda^{*}", "a'_{i,j}", r"\mathrm{gen}_{\max}"])
def test_a_name(side):
    assert is_name(side)


@pytest.mark.parametrize("side", ["", "2", "xy", "x^2", "a_{t+1}", r"\sqrt{2}", "f(x)", "x_", "(x"])
def test_no_name(side):
    assert not is_name(side)


@pytest.mark.parametrize(
    ("fact", "step", "entry"),
    [
        (r"a_{t+1} \le a_t", r"a_{t+2} \le a_t", "a_{t+2}"),
        (r"\hat{w}_{t_0 + t} \le 1", r"\hat w_{s} \le 1", r"\hat w_{s}"),
        (r"w_k^{(t)} \le 1", r"w_k^{(t+1)} \le 1", "w_k^{(t+1)}"),
        (r"a_{t+1} \le a_t", r"a_{ t + 1 } \le 2a_{t}", None),
        (r"a_t \le 1 \forall t", r"a_s \le 1", None),
        (r"\sum_{i=1}^n c \le 1", r"\sum_{j=1}^m c \le 1", None),
    ],
)
def test_an_entry_at_which_a_fact_may_be_meant(fact, step, entry):
    assert other_index(fact, step) == entry


def test_a_dressed_letter_has_entries():
    assert lone_entry(r"\hat{w}_{t+1}").name == "w_hat" and lone_entry("w_t + 1") is None


def test_a_step_is_read_again_only_when_the_comments_change():
    comments = Comments()
    (step,) = posed(links_of(Display("equation", list(tokenize("x > 0", "p.tex")), [])), comments, [])
    first = step.question()
    assert step.question() is first and step.assuming("x > 1").question() is step.assuming("x > 1").question()
    comments.obey(Directive("assume", "x > 2", "p.tex", 1))
    assert step.question().conditions and not first.conditions
    comments.obey(Directive("forget", "", "p.tex", 2))
    assert not step.question().conditions
