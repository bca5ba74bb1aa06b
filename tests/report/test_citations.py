from dataclasses import replace

from sympy import symbols

from symbounds.report.citations import Citations
from symbounds.results import Step

A, B, C, D, E = (Step(x > 0, f"why {x}") for x in symbols("a:e"))


def nested(*steps):
    return tuple(replace(step, depth=step.depth + 1) for step in steps)


def after(first, second, models=((), ())):
    citations = Citations()
    assert citations.shortened(first, "one", models[0]) == first
    return citations.shortened(second, "two", models[1])


def test_a_repeated_run_leaves_its_conclusion_at_its_own_depth():
    cited = Step(C.statement, "as in one")
    assert after((A, B, C, D), (A, B, C, E)) == (cited, E)
    assert after((A, B, C), (D, *nested(A, B, C), E)) == (D, *nested(cited), E)
    assert after((D, *nested(A, B, C)), (A, B, C)) == (cited,)


def test_the_longest_run_is_cited_where_it_first_stood():
    citations = Citations()
    for place, steps in enumerate([(A, B, C), (A, B, C, D), (A, B, C, D)]):
        citations.shortened(steps, str(place))
    assert citations.shortened((A, B, C, D, E), "last") == (Step(D.statement, "as in 1"), E)


def test_what_is_short_or_differs_or_leans_on_other_steps_stays():
    for steps in [(A, B, E), (A, replace(B, because="another reason"), C), (E, B, C, D), (E, A, B, C)]:
        assert after((A, B, C, D), steps) == steps


def test_a_run_does_not_end_inside_a_case():
    opening = (A, Step(None, "If so:"), *nested(B, C))
    assert after((*opening, D), (*opening, E)) == (*opening, E)


def test_steps_about_one_model_are_not_cited_in_another():
    assert after((A, B, C), (A, B, C), ((D,), (E,))) == (A, B, C)
    assert len(after((A, B, C), (A, B, C), ((), (E,)))) == 1
