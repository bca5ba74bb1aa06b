"""Steps that use a given display, a definition or a lemma of the same manuscript."""

import pytest

from symbounds.manuscript import ahead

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


@pytest.mark.parametrize(
    ("then", "step", "now"),
    [
        ("X random", r"\mathbb{E}[cX] = c\mathbb{E}[X]", "X, c random"),
        ("", "AB = BA", "A, B matrices"),
    ],
)
def test_a_lemma_is_not_used_of_another_kind_of_thing(verify, then, step, now):
    lemma = display(f"check {then}", step, "eq:a")
    assert last(verify, lemma, display(f"check {now} using eq:a", step))[0] != P


@pytest.mark.parametrize(("top", "status"), [("K", P), ("2K", S)])
def test_a_range_with_dots_bounds_a_fact(verify, top, status):
    given = display("given", r"a_k \le b, \quad k = 1, \ldots, K")
    assert (
        last(verify, given, display("check K >= 1", rf"\sum_{{k=1}}^{{{top}}} a_k \le {top} b"))[0] == status
    )


@pytest.mark.parametrize(
    ("fact", "step"),
    [
        (r"c := x \quad \text{for } x \ge 0", "2c = 2x"),
        (r"x \le x^2, \quad x \ge 1", r"2x \ge 2"),
        (r"e^{(t+1)} \le \rho\, e^{(t)}", r"2\rho \ge 4"),
        (r"a_{t+1} \le \rho a_t", r"\rho a_{t+1} + a_{t+2} \le 2\rho^2 a_t"),
    ],
)
def test_a_given_display_is_not_taken_for_more_or_less_than_it_says(verify, fact, step):
    assert last(verify, display("given", fact), display("check", step))[0] in (S, U)


def test_what_a_cited_display_rests_on_is_named_too(verify):
    chain = display("given", r"b := 2c", "eq:c") + display(None, r"a \le b", "eq:a")
    chain += display("check using eq:a", r"a + 1 \le b + 1", "eq:b")
    status, rests_on = last(verify, chain, display("check using eq:b", r"2a \le 4c"))
    assert (status, sorted(rests_on)) == (P, ["eq:a (not checked)", "eq:b (not proved)", "eq:c (given)"])


@pytest.mark.parametrize(
    ("over", "status"), [(r"\text{(A1)}", P), (r"\eqref{eq:later}", S), (r"\eqref{eq:b}--\eqref{eq:c}", S)]
)
def test_a_citation_is_followed_or_takes_back_the_refutation(verify, over, status):
    before = (
        display(None, r"c \le 1", "eq:b")
        + display(None, r"a \le b \tag{A1}")
        + display(None, "d = 1", "eq:c")
    )
    assert last(verify, before, display("check", rf"2a \overset{{{over}}}{{\le}} 2b"))[0] == status


@pytest.mark.parametrize(("new", "old"), [("^{(t+1)}", "^{(t)}"), ("^{t+1}", "^t"), ("_{t+1}", "_t")])
def test_iterates(verify, new, old):
    given = f"% symbounds: assume w{new}, w{old}, g{old} vectors\n" + display(
        "given", rf"w{new} := w{old} - \eta g{old}"
    )
    steps = (
        display("check", rf"\|w{new} - w{old}\|^2 = {scale} \|g{old}\|^2") for scale in (r"\eta^2", r"\eta")
    )
    assert verify("p.tex", given + "".join(steps)).statuses == [P, R]


def test_the_report_does_not_call_a_proved_lemma_unproved(verify, tmp_path):
    lemma = display("check", r"\|v\|^2 \ge 0", "lemma")
    verify("p.tex", lemma + display("check using lemma", r"\|v\|^2 + 1 > 0"), "--latex", "out.tex")
    written = (tmp_path / "out.tex").read_text()
    assert "This rests on lemma." in written and r"\right\rVert^2" in written


@pytest.mark.parametrize("mark", ["given", "check"])
def test_a_definition_whose_end_is_unclear_defines_nothing(verify, mark):
    found = verify("p.tex", display(mark, r"N := n \quad K") + display("check", "2N = 2n"))
    assert found.statuses == [S, S] and "It is not clear how K belongs" in found.claims[0]["reason"]


def test_reading_ahead_changes_nothing(verify, monkeypatch):
    """The scout uses the false lemma, and so sends the wrong question about the step after it."""
    source = r"""
    % symbounds: assume x > 0
    % symbounds: check
    \begin{equation}\label{a} x^2 \ge 2x \end{equation}
    % symbounds: check using a
    \[ x^2 + 1 \ge 2x + 1 \]
    % symbounds: check
    \[ \log(1+x) \le x \le e^x \]
    """
    sent, send = [], ahead.Ahead._send
    monkeypatch.setattr(ahead.Ahead, "_send", lambda *given: (sent.append(given), send(*given)))
    monkeypatch.setattr(ahead, "cores", lambda: 1)
    alone = verify("a.tex", source)
    assert not sent and alone.statuses[0] == "refuted" and alone.statuses[1] != "proved"
    monkeypatch.setattr(ahead, "cores", lambda: 2)
    monkeypatch.setattr(ahead, "_LONG", 0)
    assert verify("a.tex", source).claims == alone.claims and sent
