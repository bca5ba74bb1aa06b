"""Steps that use a given display, a definition or a lemma of the same manuscript."""

import pytest

P, R, U, S = "proved", "refuted", "undecided", "skipped"


def display(comment, body, label=None):
    mark = "" if comment is None else f"% symbounds: {comment}\n"
    return mark + r"\begin{align}" + body + (rf"\label{{{label}}}" if label else "") + "\\end{align}\n"


def last(verify, *displays):
    claim = verify("p.tex", "".join(displays)).claims[-1]
    return claim["status"], claim["rests_on"]


@pytest.mark.parametrize(
    ("fact", "step", "status"),
    [
        (r"a + b \le 1", r"e^{a + b} \le e", P),
        (r"a + b \le 1", r"a + b \le 1/2", R),
        (r"0 \le a \le b", r"\sqrt{a} \le \sqrt{b}", P),
        (r"a_i \le b_i \quad \text{for all } i", r"a_1 + a_2 \le b_1 + b_2", P),
        (r"N := 2n + 1", r"N - n = n + 1", P),
        (r"2n + 1 =: N", r"N - n = n + 2", R),
        (r"h(p) = p(1 - p)", r"h(x/2) \le 1/4", P),
        (r"x_{t+1} = 2 x_t \quad \forall t", r"x_{t+2} = 4 x_t", P),
    ],
)
def test_a_given_display_is_used_and_not_judged(verify, fact, step, status):
    found = verify("p.tex", display("given", fact, "eq:a") + display("check", step))
    assert (found.statuses, found.claims[0]["rests_on"]) == ([status], ["eq:a (given)"])


def test_a_fact_is_applied_under_a_sum_and_an_expectation(verify):
    each = display("given", r"a_i \le b_i \quad \forall i", "eq:a")
    assert last(verify, each, display("check n >= 1", r"\sum_{j=1}^n a_j \le \sum_{j=1}^n b_j"))[0] == P
    surely = "% symbounds: assume X, Y random\n" + display("given", r"X \le Y", "eq:a")
    assert last(verify, surely, display("check", r"\mathbb{E}[X] \le \mathbb{E}[Y]"))[0] == P


def test_a_fact_at_one_index_decides_nothing_at_another(verify):
    given = display("given", r"x_{t+1} = 2 x_t")
    assert last(verify, given, display("check", r"x_{t+2} = 4 x_t"))[0] in (S, U)


def test_a_proof_does_not_rest_on_a_display_that_it_can_do_without(verify):
    assert last(verify, display("given", r"a + b \le 1"), display("check", r"2ab \le a^2 + b^2")) == (P, [])


@pytest.mark.parametrize(
    ("comment", "step"),
    [
        ("check using eq:a", r"2(a + b) \le 2"),
        (r"check a > 0 using \eqref{eq:a}", r"b \le 1"),
        ("check", r"2(a + b) \overset{\eqref{eq:a}}{\le} 2"),
        ("check", r"2(a + b) &\le 2 && \text{by \eqref{eq:a}}"),
    ],
)
def test_an_unmarked_display_is_used_once_it_is_cited(verify, comment, step):
    fact = display(None, r"a + b \le 1", "eq:a")
    assert last(verify, fact, display(comment, step)) == (P, ["eq:a (not checked)"])
    assert last(verify, fact, display("check", r"2(a + b) \le 2")) == (R, [])


def test_a_refuted_display_is_never_used(verify):
    wrong = display("check", r"(a + b)^2 \le a^2 + b^2", "eq:a")
    found = verify("p.tex", wrong + display("check using eq:a", r"2ab \le 0"))
    assert found.statuses == [R, S] and "eq:a is not used: it is refuted" in found.claims[1]["reason"]


def test_a_display_that_was_not_proved_is_said_to_be_so(verify):
    open_ = display("check", r"f(x) \le x", "eq:a") + display("check using eq:a", r"2f(x) \le 2x", "eq:b")
    found = verify("p.tex", open_ + display("check using eq:a, eq:b", r"2f(x) \le 2x + 1"))
    assert found.statuses == [U, P, P]
    assert found.claims[2]["rests_on"] == ["eq:a (not proved)", "eq:b (not proved)"]


def test_a_lemma_is_used_only_within_its_conditions(verify):
    lemma = display("check x >= 1", r"x \le x^2", "eq:a")
    assert last(verify, lemma, display("check x > 2 using eq:a", r"x \le x^2 + 1")) == (P, ["eq:a"])
    assert last(verify, lemma, display("check x > 0 using eq:a", r"2x \le 2x^2"))[0] == R
    open_ = display("check x >= 1", r"f(x) \le x", "eq:a")
    assert last(verify, open_, display("check x > 0 using eq:a", r"2f(x) \le 2x")) == (U, [])


def test_a_display_is_not_used_once_a_name_in_it_means_something_else(verify):
    before = "% symbounds: let c = 1\n" + display("check", r"c \le 1 + x^2", "eq:a")
    after = "% symbounds: let c = 3\n" + display("check using eq:a", r"2c \le 2 + 2x^2")
    assert last(verify, before, after)[0] == S


@pytest.mark.parametrize("fact", [r"a \le b \quad \text{for large } n", r"a \le b \quad \text{if } c > 0"])
def test_what_cannot_be_taken_as_given_takes_back_later_refutations(verify, fact):
    assert verify("p.tex", display("given", fact) + display("check", r"2a \le 2b")).statuses == [S, S]


@pytest.mark.parametrize("comment", ["check using eq:later", "check using", "given x > 0"])
def test_a_mark_that_cannot_be_obeyed_is_an_error(verify, comment):
    found = verify("p.tex", display(comment, "x = x") + display(None, "y = y", "eq:later"))
    assert found.code == 2 and "p.tex:1" in found.err


def test_each_row_has_its_own_condition(verify):
    rows = r"""x^2 &\le x \quad \text{for } x \in (0, 1), \\ x &\le x^2 \quad \text{for } x > 1, \\
        x^3 &\le x \quad \text{for } x > 0."""
    assert verify("p.tex", display("check", rows)).statuses == [P, P, R]


def test_an_arrow_skips_only_what_follows_it(verify):
    rows = r"2a &= a \\ \implies a &= 0, \\ 3a &= 2a, \\ a^2 &\ge 0"
    assert verify("p.tex", display("check", rows)).statuses == [R, S, S, P]


def test_a_refutation_names_the_base_that_mends_it(verify):
    found = verify("p.tex", display("check", r"\log 8 = 3") + display("check", r"\log 8 = 4"))
    assert ["it holds in base 2" in claim["hints"] for claim in found.claims] == [True, False]


def test_a_line_break_redefined_for_bookmarks_loses_nothing(verify):
    preamble = "\\pdfstringdefDisableCommands{\\def\\\\{ }}\n"
    assert verify("p.tex", preamble + display("check", r"2x &= x + x \\ &< 2x + 1")).statuses == [P, P]


@pytest.mark.parametrize(("other", "status"), [("2", P), ("3", S)])
def test_a_macro_that_both_branches_define_alike_is_trusted(verify, other, status):
    preamble = rf"\ifcsundef{{two}}{{\newcommand{{\two}}{{2}}}}{{\renewcommand{{\two}}{{{other}}}}}" + "\n"
    assert verify("p.tex", preamble + display("check", r"\two x = x + x")).statuses == [status]
