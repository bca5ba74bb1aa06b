"""A comment means what it meant where it stands, under any name that a step uses."""

import pytest

P, R, U, S = "proved", "refuted", "undecided", "skipped"

CASES = [
    ([r"let V(u) = \sum_{r=1}^2 u_r^2"], r"V(y) = y_1^2 + y_2^2", P),
    ([r"let B(u,v) = \sum_{r=1}^2 u_r v_r^2"], "B(u,v) = B(v,u)", R),
    ([r"let B(u) = \sum_{r=1}^2 u_r"], "B(2u) = B(u)", S),
    ([r"let g(u) = \tilde{u}"], r"g(y) - \tilde{y} = 0", P),
    (["let g(u) = u - u_0"], "g(y) + u_0 = y", P),
    (["let c_m = 3m", "let c_0 = 5"], r"\sum_{r=0}^2 c_r = c_0 + c_1 + 6", P),
    (["let c_0 = 5", "let c_m = 3m"], r"\sum_{r=0}^2 c_r = 9", R),
    (["let c_r = 1/2", "let c_1 = 0"], r"\sum_{r=1}^2 c_r = 1", R),
    (["let c_M = 0"], r"\sum_{r=1}^M c_r = \sum_{r=1}^{M-1} c_r", S),
    (["let c_r = r", "let c_s = 2s"], r"\sum_{r=1}^2 c_r = 6", P),
    (["let P_e = e^{-m}"], "2P_1 = 2", R),
    (["let m = 4"], "y_m - y_4 = 0", U),
    (["let v = 1-u", "assume 0 < v < 1"], r"u^3 \le u", P),
    (["assume M > 0", "let M = L^3", "let L = -u"], r"2u \le u", P),
    (["let g(y) = y", "assume g(u) > 0", "let g(y) = -y"], "2u < 0", S),
    (["let c = 1", "let b = 2c", "let c = 3"], "b - c = 3", S),
    (["let c = 1", "let b = 2c", "let c = 3", "let b = 2c"], "b - c = 3", P),
    ([r"let g(y) = \log y", "log base 2"], "g(4) = 2", S),
    ([r"let g(y) = \ln y", "log base 2"], r"g(e) + \log 4 = 3", P),
    ([], r"u + v = u - \\ - v", S),
]


@pytest.mark.parametrize("comments, step, expected", CASES)
def test_a_step_under_standing_comments(verify, comments, step, expected):
    lines = [f"% symbounds: {comment}" for comment in (*comments, "check")]
    found = verify("p.tex", "\n".join([*lines, r"\begin{multline}", step, r"\end{multline}"]))
    assert found.statuses == [expected] and not found.errors
